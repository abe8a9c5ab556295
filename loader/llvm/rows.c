/* Inline loads and stores of whole rows of lanes. Where the check of a global access fails, the same code
 * runs on a copy in the planes, which a service fills or empties lane by lane. */
#include <sys/param.h>

#include "loader/llvm/access.h"

/* Only an access that is itself wider may step by more. */
enum { WIDEST_STRIDE = 16, MOST_SLOTS = WIDEST_STRIDE * ABI_LANES };
/* Loading a member of such structs by whole vectors and shuffles still beats a gather. */
enum { WIDEST_STRUCT = 32 };

bool access_fits_rows(const struct access *access) {
    int64_t stride = access->shape.stride;
    if (shape_varies(access->shape) || access->space == SPACE_LOCAL || access->space == SPACE_CLUSTER)
        return false;
    if (access->ordered && access->bytes > 8) return false; /* Must not tear. */
    if (access->bytes > WIDEST_STRIDE) return stride == access->bytes;
    if (!stride) {
        /* A generic address that all lanes share may still be each one's own local memory. */
        return access->space != SPACE_GENERIC && !access->shape.jump &&
               (!access->stores || access->rows == 1);
    }
    if (stride < 0 || stride % access->bytes || access->space > SPACE_SHARED) return false;
    if (access->stores || access->element_bytes < 4)
        return stride <= WIDEST_STRIDE && stride / access->element_bytes <= 4;
    return stride <= WIDEST_STRUCT;
}

value access_row_lanes(const struct emitter *e, const struct access *access, unsigned row) {
    value mask = v_lshr_n(e->mask, (uint64_t)row * e->row_lanes);
    for (unsigned lanes = ABI_LANES / 2; access->rows == 1 && lanes >= e->row_lanes; lanes /= 2)
        mask = v_or(mask, v_lshr_n(mask, lanes));
    return v_and_n(mask, (UINT64_C(1) << e->row_lanes) - 1);
}

static value copy_of_row(struct emitter *e, const struct access *access, unsigned row) {
    emit_plane(e, (unsigned)MAX(WIDEST_STRIDE, access->shape.stride) * ABI_LANES / LANE_PLANE_BYTES);
    return v_offset_n(emit_plane(e, 1),
                      (int64_t)row *
                          (access->shape.stride ? access->shape.stride * e->row_lanes : WIDEST_STRIDE));
}

static void call_row_service(struct emitter *e, const struct access *access) {
    value rows = emit_plane(e, 0);
    for (unsigned row = 0; row < access->rows; row++) {
        value base =
            v_add_n(emit_source_base(e, 0, row, TYPE_U64), (uint64_t)e->instruction->sources[0].offset);
        v_store(base, v_offset_n(V_FIELD(rows, struct abi_rows, bases), 8 * (int64_t)row), 8);
        v_store(emit_source_room(e, 0, row),
                v_offset_n(V_FIELD(rows, struct abi_rows, rooms), 4 * (int64_t)row), 4);
    }
    if (access->shape.jump) v_store(v_i64(access->shape.jump), V_FIELD(rows, struct abi_rows, jump), 8);
    emit_service_on(e, access->stores ? "service_scatter_rows" : "service_gather_rows",
                    access->rows < e->rows ? access_row_lanes(e, access, 0) : e->mask, e->planes,
                    v_i64(access_detail(e, access).bits));
}

static unsigned slots_of(const struct access *access) {
    return (unsigned)access->shape.stride / access->element_bytes;
}

static value load(const struct access *access, LLVMTypeRef type, value pointer) {
    value loaded = v_load(type, pointer, 1);
    LLVMSetVolatile(loaded, access->ordered);
    return loaded;
}

static void load_uniform(struct emitter *e, const struct access *access, const value *pointers) {
    LLVMTypeRef element = emit_type(access->type);
    for (e->row = 0; e->row < (int)access->rows; e->row++) {
        value whole = access->ordered
                          ? load(access, LLVMVectorType(element, access->elements), pointers[e->row])
                          : NULL;
        for (unsigned n = 0; n < access->elements; n++)
            emit_result(e, n,
                        whole ? v_extract(whole, v_i32(n))
                              : load(access, element,
                                     v_offset_n(pointers[e->row], (int64_t)n * access->element_bytes)));
    }
    e->row = WHOLE_WARP;
}

static void load_stepping(struct emitter *e, const struct access *access, const value *pointers) {
    value rows[ABI_MOST_ROWS] = {0};
    LLVMTypeRef type = LLVMVectorType(emit_type(access->type), e->row_lanes * slots_of(access));
    for (unsigned row = 0; row < e->rows; row++)
        rows[row] = row < access->rows ? load(access, type, pointers[row]) : rows[0];
    value all = v_concatenate(rows, e->rows);
    for (unsigned n = 0; n < access->elements; n++)
        emit_result(e, n, v_slice(all, n, slots_of(access), ABI_LANES));
}

static void store_uniform(const struct emitter *e, const struct access *access, value pointer) {
    value whole = LLVMGetPoison(LLVMVectorType(emit_type(access->type), access->elements));
    for (unsigned n = 0; n < access->elements; n++)
        whole = LLVMBuildInsertElement(builder, whole, emit_first_active(e, access->values[n], WHOLE_WARP),
                                       v_i32(n), "");
    LLVMSetVolatile(v_store(access->elements > 1 ? whole : v_extract(whole, v_i32(0)), pointer, 1),
                    access->ordered);
}

/* One row of the values and of their predicate, as they lie in memory. */
static void lay_out_row(const struct emitter *e, const struct access *access, unsigned row, value *values,
                        value *predicate) {
    int value_indices[MOST_SLOTS], lane_indices[MOST_SLOTS];
    unsigned slots = slots_of(access), count = e->row_lanes * slots;
    for (unsigned i = 0; i < count; i++) {
        unsigned lane = row * e->row_lanes + i / slots, element = i % slots;
        value_indices[i] = (int)(element % access->elements * ABI_LANES + lane);
        lane_indices[i] = (int)(element < access->elements ? lane : ABI_LANES);
    }
    value elements[ACCESS_MOST_ELEMENTS];
    for (unsigned n = 0; n < access->elements; n++) elements[n] = v_spread(access->values[n]);
    *values = v_shuffle(v_concatenate(elements, access->elements), NULL, value_indices, count);
    *predicate = v_shuffle(v_from_mask(e->mask), v_from_mask(v_i32(0)), lane_indices, count);
}

static bool has_masked_stores(const struct access *access) {
    return access->element_bytes >= build_level->least_masked_store_bytes;
}

static void store_rows(const struct emitter *e, const struct access *access, const value *pointers,
                       bool whole) {
    for (unsigned row = 0; row < e->rows; row++) {
        value values, predicate;
        lay_out_row(e, access, row, &values, &predicate);
        /* No other thread touches shared memory, so it can be read back and blended. */
        bool blends = access->space == SPACE_SHARED;
        if (blends) values = v_select(predicate, values, v_load(LLVMTypeOf(values), pointers[row], 1));
        if (whole || blends)
            v_store(values, pointers[row], 1);
        else
            v_store_masked(values, pointers[row], predicate);
    }
}

static value is_partial(const struct emitter *e, const struct access *access) {
    return slots_of(access) > access->elements ? v_int(1, true) : v_icmp_n(LLVMIntNE, e->mask, ABI_ALL_LANES);
}

static void store_stepping(const struct emitter *e, const struct access *access, const value *pointers) {
    if (access->space == SPACE_SHARED || !has_masked_stores(access)) {
        store_rows(e, access, pointers, access->space != SPACE_SHARED && !has_masked_stores(access));
        return;
    }
    /* Masked stores are slow on some CPUs. */
    LLVMBasicBlockRef partial = build_block("partial"), whole = build_block("whole"),
                      after = build_block("stored");
    build_branch(is_partial(e, access), partial, whole);
    for (int is_whole = 0; is_whole < 2; is_whole++) {
        build_at(is_whole ? whole : partial);
        store_rows(e, access, pointers, is_whole);
        build_jump(after);
    }
    build_at(after);
}

static void store(struct emitter *e, const struct access *access, struct reach reach) {
    if (reach.failed && access->shape.stride && !has_masked_stores(access))
        reach.failed = v_or(reach.failed, is_partial(e, access));
    for (unsigned row = 0; reach.failed && row < access->rows; row++)
        reach.pointers[row] = v_select(reach.failed, copy_of_row(e, access, row), reach.pointers[row]);
    if (access->shape.stride)
        store_stepping(e, access, reach.pointers);
    else
        store_uniform(e, access, reach.pointers[0]);
    if (!reach.failed) return;
    LLVMBasicBlockRef after = build_rarely(reach.failed);
    call_row_service(e, access);
    build_jump(after);
    build_at(after);
}

static value reversed(const struct emitter *e, value vector) {
    int indices[ABI_LANES];
    for (unsigned lane = 0; lane < ABI_LANES; lane++) indices[lane] = (int)(lane ^ (e->row_lanes - 1));
    return v_shuffle(v_spread(vector), NULL, indices, ABI_LANES);
}

bool access_backwards(struct emitter *e, const struct access *access) {
    if (shape_varies(access->shape) || access->shape.stride != -(int64_t)access->bytes ||
        access->elements > 1 || access->space != SPACE_GLOBAL || access->ordered || access->rows < e->rows ||
        !emit_take_shortcut(e))
        return false;
    struct access forwards = *access;
    forwards.shape.stride = access->bytes;
    struct reach reach = access_reach_rows(e, &forwards, access->shape.stride * (e->row_lanes - 1));
    if (access->stores) reach.failed = v_or(reach.failed, v_icmp_n(LLVMIntNE, e->mask, ABI_ALL_LANES));
    LLVMBasicBlockRef usual = build_rarely(reach.failed), rare = build_here(),
                      after = build_block("reversed");
    access_by_service(e, access);
    value served = access->stores ? NULL : emit_get_plane(e, 1, emit_type(access->type)), rows[ABI_MOST_ROWS];
    build_jump(after);
    build_at(usual);
    for (unsigned row = 0; row < e->rows; row++)
        rows[row] =
            access->stores
                ? v_store(v_slice(reversed(e, access->values[0]), row * e->row_lanes, 1, e->row_lanes),
                          reach.pointers[row], 1)
                : v_load(LLVMVectorType(emit_type(access->type), e->row_lanes), reach.pointers[row], 1);
    value loaded = served ? reversed(e, v_concatenate(rows, e->rows)) : NULL;
    build_jump(after);
    build_at(after);
    if (loaded) emit_result(e, 0, v_phi(loaded, usual, served, rare));
    return true;
}

void access_rows(struct emitter *e, const struct access *access) {
    const struct reach *foreseen = access_foreseen(e);
    struct reach reach = foreseen ? *foreseen : access_reach(e, access);
    if (!reach.repeats && !(foreseen && e->runs_strips)) access_prefetch(e, access, reach.pointers);
    if (access->stores) {
        store(e, access, reach);
        return;
    }
    if (reach.failed && !foreseen) {
        LLVMBasicBlockRef direct = build_here(), after = build_rarely(reach.failed), copied = build_here();
        value copies[ABI_MOST_ROWS];
        for (unsigned row = 0; row < access->rows; row++) copies[row] = copy_of_row(e, access, row);
        call_row_service(e, access);
        build_jump(after);
        build_at(after);
        for (unsigned row = 0; row < access->rows; row++)
            reach.pointers[row] = v_phi(reach.pointers[row], direct, copies[row], copied);
    }
    (access->shape.stride ? load_stepping : load_uniform)(e, access, reach.pointers);
}
