/* Prefetching for the blocks to come. A worker runs block after block, so an access outside all loops steps
 * by the same distance from each block to the next. But a tile touches a line or two in each of many rows,
 * and the CPU's own prefetchers follow neither so many streams nor such long steps. So each warp remembers
 * where such an access was in the block before. A strip goes along rows, so it simply looks ahead.
 *
 * A loop that strides over the grid takes long steps too, so there an access looks some turns ahead. */
#include "device/abi/pages.h"
#include "loader/llvm/access.h"

enum { BLOCKS_AHEAD = 2, TURNS_AHEAD = 8, LINE_BYTES = 64, LARGEST_ELEMENT_BYTES = 32 };

static void prefetch(const struct emitter *e, const struct access *access, const value *pointers, value ahead,
                     enum locality locality) {
    for (unsigned row = 0; row < access->rows; row++)
        for (int64_t at = 0; at < access->shape.stride * e->row_lanes; at += LINE_BYTES)
            v_prefetch(v_offset(pointers[row], v_add_n(ahead, (uint64_t)at)), locality);
}

void access_prefetch_along(const struct emitter *e, const struct access *access, const value *pointers,
                           bool into_l1) {
    prefetch(e, access, pointers, v_zext(EMIT_BLOCK_FIELD(e, t_int(32), strip_ahead), 64),
             into_l1 ? INTO_L1 : INTO_L2);
}

static void in_strip(struct emitter *e, void (*each)(struct emitter *, bool), const struct access *access,
                     const value *pointers) {
    LLVMBasicBlockRef ways[] = {build_block("into_l2"), build_block("into_l1")},
                      after = build_block("prefetched");
    build_branch(v_is_set(EMIT_BLOCK_FIELD(e, t_int(32), strip_fills_l1)), ways[true], ways[false]);
    for (int into_l1 = 0; into_l1 < 2; into_l1++) {
        build_at(ways[into_l1]);
        if (each)
            each(e, into_l1);
        else
            access_prefetch_along(e, access, pointers, into_l1);
        build_jump(after);
    }
    build_at(after);
}

void access_prefetch_in_strip(struct emitter *e, void (*each)(struct emitter *, bool)) {
    in_strip(e, each, NULL, NULL);
}

static value by_trail(struct emitter *e, value here) {
    value trail = v_offset_n(V_FIELD(e->warp, struct abi_warp, trails), 8 * (int64_t)e->trails++);
    value ahead =
        v_mul_n(v_sub(here, v_load(t_int(64), trail, 8)), e->block->in_loop ? TURNS_AHEAD : BLOCKS_AHEAD);
    v_store(here, trail, 8);
    return ahead;
}

static bool may_prefetch(const struct emitter *e, const struct access *access) {
    return access->space == SPACE_GLOBAL && e->function->symbol->is_kernel && e->trails < ABI_TRAILS &&
           !build_is_bytecode() && (!e->block->in_loop || e->knows_grid);
}

void access_prefetch(struct emitter *e, const struct access *access, const value *pointers) {
    if (!may_prefetch(e, access) || !access->shape.stride) return;
    if (e->runs_strips)
        in_strip(e, NULL, access, pointers);
    else
        prefetch(e, access, pointers, by_trail(e, LLVMBuildPtrToInt(builder, pointers[0], t_int(64), "")),
                 INTO_L2);
}

/* nvcc unrolls a loop over the grid by first running each lane's odd turns. After that the indices are no
 * longer sure to count up, though in nearly all warps they do. */
void access_prefetch_indexed(struct emitter *e, const struct access *access) {
    struct indexing form;
    if (!may_prefetch(e, access) || !e->block->in_loop || e->block->stays_rolled || e->rows > 1 ||
        !shape_varies(access->shape) || !access_find_indexing(e, access, &form) ||
        form.scale > LARGEST_ELEMENT_BYTES || (uint64_t)e->instruction->sources[0].offset % form.scale)
        return;
    value first = v_extract(form.indices, v_i32(0)), last = v_extract(form.indices, v_i32(ABI_LANES - 1));
    LLVMBasicBlockRef counting = build_block("counting_up"), after = build_block("prefetched");
    build_branch(v_icmp_n(LLVMIntEQ, v_sub(last, first), ABI_LANES - 1), counting, after);
    build_at(counting);
    value here = v_add(form.base, v_mul_n(v_resize(first, 64, form.is_signed), form.scale));
    value later = v_add(here, by_trail(e, here));
    value entry = v_shl_n(v_and_n(v_lshr_n(later, PAGE_SHIFT), PAGE_COUNT - 1), 3);
    value page = v_load_fixed(t_pointer(), v_offset(EMIT_BLOCK_FIELD(e, t_pointer(), pages), entry));
    prefetch(e, &(struct access){.rows = 1, .shape.stride = (int64_t)form.scale}, &page,
             v_and_n(later, PAGE_BYTES - 1), INTO_L2);
    build_jump(after);
    build_at(after);
}
