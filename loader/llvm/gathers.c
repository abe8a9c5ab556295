/* Gathers without a service, where all active lanes lie in a window or in the extent that was met
 * last. Whatever fails that check goes to the service, which also finds the fault. */
#include <sys/param.h>

#include "loader/llvm/access.h"

enum { WORD_BYTES = 4, LARGEST_SCALE = 8, FARTHEST_BEFORE = 1 << 16 };
enum { PROBED_LANE = 3 }; /* Near enough to the first for a quick look. */

static value extent_field(const struct emitter *e, LLVMTypeRef type, size_t offset) {
    return v_load(type, v_offset_n(EMIT_BLOCK_FIELD(e, t_pointer(), extent), (int64_t)offset), 8);
}
#define EXTENT(e, type, field) extent_field(e, type, offsetof(struct extent, field))

/* A service may meet another, but this one stays true. So a block's gathers can share their sums. */
struct window access_extent(struct emitter *e, value *address) {
    if (!e->extent.host || e->extent.epoch != e->epoch) {
        e->extent.address = EXTENT(e, t_int(64), address);
        e->extent.bytes = EXTENT(e, t_int(64), bytes);
        e->extent.host = EXTENT(e, t_pointer(), host);
        e->extent.epoch = e->epoch;
    }
    *address = e->extent.address;
    return (struct window){e->extent.host, e->extent.bytes};
}

/* Loads take whole words or records, which must not leave the window either. Shared memory has a margin. */
static value less_overreach(const struct access *access, value bytes) {
    unsigned touched = MAX(access->bytes, access->span);
    if (!access->stores && access->space != SPACE_SHARED)
        touched = access->span > WORD_BYTES ? ACCESS_RECORD_BYTES : MAX(touched, WORD_BYTES);
    return touched > access->bytes ? V_MATH("llvm.usub.sat", bytes, v_lit(bytes, touched - access->bytes))
                                   : bytes;
}

/* Idle lanes get offset 0, which is in range if any other is. */
static value if_active(const struct emitter *e, value offsets) {
    return v_select(v_from_mask(e->mask), offsets, v_i32(0));
}

/* Without mask registers, it takes less to fold the vectors into one than to make a mask of each. */
static value any_reaches(const struct emitter *e, value numbers, value limit) {
    if (build_level->has_mask_registers)
        return v_is_set(v_and(v_to_mask(v_icmp(LLVMIntUGE, numbers, limit)), e->mask));
    unsigned count = ABI_LANES;
    for (numbers = if_active(e, numbers); count > build_level->vector_bits / 32; count /= 2)
        numbers = v_max(v_slice(numbers, 0, 1, count / 2), v_slice(numbers, count / 2, 1, count / 2), false);
    return v_is_set(LLVMBuildBitCast(builder, v_icmp(LLVMIntUGE, numbers, limit), t_int(count), ""));
}

static struct places in_array(struct emitter *e, const struct access *access, struct indexing form) {
    value address;
    struct window extent = access_extent(e, &address);
    value first = v_sub(form.base, address);
    int64_t before = -e->instruction->sources[0].offset;
    if (before > 0 && before <= FARTHEST_BEFORE &&
        form.addressing == BY_INDICES) { /* The array may start the extent. */
        value steps =
            v_select(v_icmp_n(LLVMIntSLT, first, 0), v_i32(howmany((uint64_t)before, form.scale)), v_i32(0));
        first = v_add(first, v_mul_n(v_zext(steps, 64), form.scale));
        form.indices = v_sub(form.indices, steps);
    }
    value bytes =
        v_min(V_MATH("llvm.usub.sat", extent.bytes, first), v_i64(INT32_MAX - FARTHEST_BEFORE), false);
    value count = v_binary(LLVMUDiv, less_overreach(access, v_zext(bytes, 32)), v_i32(form.scale));
    count = v_select(v_is_set(v_and_n(first, access->bytes - 1)), v_i32(0), count);
    if (form.room) count = v_select(v_icmp_n(LLVMIntULT, form.room, ABI_LANES - 1), v_i32(0), count);
    bool scales_itself = form.scale <= LARGEST_SCALE && __builtin_popcountll(form.scale) == 1;
    return (struct places){v_offset(extent.start, first),
                           scales_itself ? form.indices : v_mul_n(form.indices, form.scale),
                           scales_itself ? (unsigned)form.scale : 1, any_reaches(e, form.indices, count)};
}

static struct places in_window(const struct emitter *e, const struct access *access, value host,
                               value offsets, value bytes) {
    value beyond = v_int(1, false);
    offsets = v_spread(offsets);
    if (v_bits(offsets) == 64) { /* The halves take half as many vectors. */
        value halves = LLVMBuildBitCast(builder, offsets, LLVMVectorType(t_int(32), 2 * ABI_LANES), "");
        offsets = v_slice(halves, 0, 2, ABI_LANES);
        beyond = any_reaches(e, v_slice(halves, 1, 2, ABI_LANES), v_i32(1));
    }
    value indices = access_in_elements(access, offsets),
          count = v_lshr_n(less_overreach(access, v_zext(bytes, 32)), (uint64_t)__builtin_ctz(access->bytes));
    bool scales_itself = access->bytes <= LARGEST_SCALE;
    return (struct places){host, scales_itself ? indices : offsets, scales_itself ? access->bytes : 1,
                           v_or(beyond, any_reaches(e, indices, count))};
}

struct places access_places(struct emitter *e, const struct access *access) {
    struct indexing form;
    if (access->space <= SPACE_GLOBAL && access_find_indexing(e, access, &form))
        return in_array(e, access, form);
    value addresses = emit_address_in_space(e, 0, access->space);
    if (access->space <= SPACE_GLOBAL) {
        value first;
        struct window extent = access_extent(e, &first);
        return in_window(e, access, extent.start, v_sub(addresses, first),
                         v_min(extent.bytes, v_i64(INT32_MAX), false));
    }
    struct window window = access_window(e, access->space);
    if (access->space == SPACE_SHARED && e->function->kernel->uses_clusters)
        addresses = v_sub(addresses, EMIT_BLOCK_FIELD(e, t_int(32), shared_base));
    return in_window(e, access, window.start, addresses, window.bytes);
}

static value by_instruction(const struct emitter *e, struct places places) {
    unsigned width = build_level->vector_bits / 32;
    LLVMTypeRef type = LLVMVectorType(t_int(32), width);
    value active = v_from_mask(e->mask), parts[ABI_LANES];
    for (unsigned first = 0; first < ABI_LANES; first += width)
        parts[first / width] = V_CALL(build_level->gather_32, type, LLVMConstNull(type), places.host,
                                      v_slice(places.offsets, first, 1, width),
                                      v_slice(active, first, 1, width), v_i32(places.scale));
    return v_concatenate(parts, ABI_LANES / width);
}

/* Loads `bits` for every `step`th lane from `lane` on. Assembly keeps the IR short. */
static value load_lanes(struct emitter *e, struct places places, unsigned bits, unsigned lane,
                        unsigned step) {
    const struct host_element_loads *loads = build_level->element_loads;
    unsigned piece_bits = bits < 128 ? 128 : build_level->vector_bits, count = 0;
    value pieces[ABI_LANES];
    while (lane < ABI_LANES) {
        const char *text = "";
        for (unsigned n = 0; n < piece_bits / bits; n++, lane += step) {
            char lines[128];
            loads->write(lines, sizeof lines, n, bits, piece_bits, lane * WORD_BYTES, places.scale);
            text = arena_format(e->function->kernel->arena, "%s%s", text, lines);
        }
        pieces[count++] = v_assembly(text, loads->constraints, LLVMVectorType(t_int(32), piece_bits / 32),
                                     (value[]){places.host, emit_plane(e, 0)}, 2);
    }
    return v_concatenate(pieces, count);
}

void access_load_records(struct emitter *e, struct places places, value *vectors) {
    enum { VECTORS = ACCESS_RECORD_BYTES / WORD_BYTES };
    emit_put_plane(e, 0, if_active(e, places.offsets));
    for (unsigned n = 0; n < VECTORS; n++)
        vectors[n] = load_lanes(e, places, 8 * ACCESS_RECORD_BYTES, n, VECTORS);
}

static value by_loads(struct emitter *e, struct places places, unsigned bits) {
    emit_put_plane(e, 0, if_active(e, places.offsets));
    return LLVMBuildBitCast(builder, load_lanes(e, places, bits, 0, 1), t_lanes(t_int(bits)), "");
}

/* Where CPUs of one level differ in which way is faster, the code has both, so that one image serves them
 * all. */
value access_load_words(struct emitter *e, struct places places) {
    if (!build_level->gather_32) return by_loads(e, places, 32);
    LLVMBasicBlockRef loading = build_block("by_loads"), gathering = build_block("by_instruction"),
                      after = build_block("either_way");
    build_branch(v_is_set(v_and(EMIT_BLOCK_FIELD(e, t_int(32), loading_lanes), e->mask)), loading, gathering);
    build_at(loading);
    value loaded = by_loads(e, places, 32);
    build_jump(after);
    build_at(gathering);
    value gathered = by_instruction(e, places);
    build_jump(after);
    build_at(after);
    return v_phi(loaded, loading, gathered, gathering);
}

static value gather(struct emitter *e, const struct access *access, struct places places) {
    value loaded = access->bytes > WORD_BYTES ? by_loads(e, places, 64) : access_load_words(e, places);
    return v_cast(LLVMBitCast, v_zext(loaded, 8 * access->bytes), emit_type(access->type));
}

/* Whether the warp is whole, and each row reads neighbouring elements. */
static value are_consecutive(const struct emitter *e, struct places places) {
    int firsts[ABI_LANES];
    for (unsigned lane = 0; lane < ABI_LANES; lane++) firsts[lane] = (int)(lane - lane % e->row_lanes);
    value expected = v_add(v_shuffle(places.offsets, NULL, firsts, ABI_LANES),
                           v_and_n(v_lane_numbers(32), e->row_lanes - 1));
    return v_icmp_n(LLVMIntEQ, v_and(v_to_mask(v_icmp(LLVMIntEQ, places.offsets, expected)), e->mask),
                    ABI_ALL_LANES);
}

/* Indices that were clamped or wrapped around mostly still count up by one. */
static value load_or_gather(struct emitter *e, const struct access *access, struct places places) {
    if (places.scale != access->bytes || !shape_varies(access->shape)) return gather(e, access, places);
    LLVMBasicBlockRef likely = build_block("likely"), loading = build_block("consecutive"),
                      gathering = build_block("apart"), after = build_block("either_way");
    value width = v_sub(v_extract(places.offsets, v_i32(PROBED_LANE)), v_extract(places.offsets, v_i32(0)));
    build_branch(v_icmp_n(LLVMIntEQ, width, PROBED_LANE), likely, gathering);
    build_at(likely);
    build_branch(are_consecutive(e, places), loading, gathering);
    build_at(loading);
    value rows[ABI_MOST_ROWS];
    for (unsigned row = 0; row < e->rows; row++)
        rows[row] = v_load(
            LLVMVectorType(emit_type(access->type), e->row_lanes),
            v_offset(places.host,
                     v_mul_n(v_zext(v_extract(places.offsets, v_i32((uint64_t)row * e->row_lanes)), 64),
                             places.scale)),
            1);
    value loaded = v_concatenate(rows, e->rows);
    build_jump(after);
    build_at(gathering);
    value gathered = gather(e, access, places);
    gathering = build_here();
    build_jump(after);
    build_at(after);
    return v_phi(loaded, loading, gathered, gathering);
}

/* A CPU that gathers fast scatters fast too. */
bool access_scatter(struct emitter *e, const struct access *access) {
    if (!build_level->scatter_32 || !access->stores || access->space != SPACE_SHARED ||
        access->elements > 1 || access->bytes != WORD_BYTES || !emit_take_shortcut(e))
        return false;
    struct places places = access_places(e, access);
    LLVMBasicBlockRef served = build_block("by_service"), scattering = build_block("by_instruction"),
                      after = build_block("scattered");
    build_branch(v_or(places.failed, v_is_set(EMIT_BLOCK_FIELD(e, t_int(32), loading_lanes))), served,
                 scattering);
    build_at(served);
    access_by_service(e, access);
    build_jump(after);
    build_at(scattering);
    value words = v_as_int(v_spread(access->values[0]));
    if (e->rows == 1) {
        LLVMBasicBlockRef storing = build_block("consecutive"), apart = build_block("apart");
        build_branch(are_consecutive(e, places), storing, apart);
        build_at(storing);
        v_store(words, v_offset(places.host, v_mul_n(v_extract(places.offsets, v_i32(0)), places.scale)), 1);
        build_jump(after);
        build_at(apart);
    }
    for (unsigned first = 0, width = build_level->vector_bits / 32; first < ABI_LANES; first += width)
        V_CALL(build_level->scatter_32, LLVMVoidType(), places.host,
               v_slice(v_from_mask(e->mask), first, 1, width), v_slice(places.offsets, first, 1, width),
               v_slice(words, first, 1, width), v_i32(places.scale));
    build_jump(after);
    build_at(after);
    return true;
}

static bool suits(const struct access *access) {
    if (access->stores || access->elements > 1 || access->bytes > 8) return false;
    if (access->ordered) return access->space == SPACE_SHARED; /* No other worker touches that. */
    if (access->space == SPACE_GENERIC) return shape_varies(access->shape);
    return access->space != SPACE_CLUSTER && access->space != SPACE_LOCAL;
}

bool access_gather(struct emitter *e, const struct access *access) {
    if (!build_level->element_loads || !suits(access) || !emit_take_shortcut(e)) return false;
    struct places places = access_places(e, access);
    LLVMBasicBlockRef usual = build_rarely(places.failed), after = build_block("gathered");
    access_by_service(e, access);
    value served = emit_get_plane(e, 1, emit_type(access->type));
    LLVMBasicBlockRef rare = build_here();
    build_jump(after);
    build_at(usual);
    value gathered = load_or_gather(e, access, places);
    usual = build_here();
    build_jump(after);
    build_at(after);
    emit_result(e, 0, v_phi(gathered, usual, served, rare));
    return true;
}
