/* Most blocks wait for nothing but __syncthreads, with whole warps. Then a barrier needs no bookkeeping: it
 * is open when each warp has had its turn. At the first wait of any other kind, the block goes on with
 * strands. */
#include "device/engine/engine.h"

enum { ROUNDS_A_CALL = 64 }; /* Between looks at whether another block has faulted. */

static void hand_over(struct block *block, uint32_t warps, enum abi_wait wait) {
    FOR_EACH_LANE (warps, index) strand_from_step(&block->warps[index], wait);
}

static uint32_t warps_alive(const struct block *block, uint32_t count) {
    uint32_t live = 0;
    for (uint32_t index = 0; index < count; index++)
        live |= (uint32_t)(block->warps[index].abi.alive != 0) << index;
    return live;
}

/* The last warps to leave have nobody to release. */
static void retire(struct block *block, uint32_t warps, bool are_last) {
    bool is_plain = are_last && !block->team->watch && !block->needed_phase;
    FOR_EACH_LANE (warps, index) {
        block->warps[index].started = true;
        if (!is_plain || block->warps[index].strands) warp_retire(&block->warps[index]);
    }
    if (is_plain) block->team->live_warps = block->live_warps = 0;
}

/* The warp at `stray` waits for something else. */
static void leave_step(struct block *block, uint32_t live, uint32_t stray, uint32_t round) {
    uint32_t earlier = live & ((1U << stray) - 1), later = live & ~earlier & ~(1U << stray);
    FOR_EACH_LANE (round ? live : live & ~later, index) block->warps[index].started = true;
    hand_over(block, earlier, WAIT_BARRIER);
    if (round) hand_over(block, later, WAIT_NOTHING);
}

void lockstep_run(struct block *block) {
    const struct grid *grid = block->team->grid;
    uint32_t count = grid->block_warps, live = ABI_ALL_LANES >> (ABI_LANES - count);
    uint32_t turns = grid->code->spins ? count : ROUNDS_A_CALL * count;
    for (uint32_t index = 0; index < count; index++) block->warps[index].abi.step->point = 0;
    for (uint32_t index = 0, round = 0; !grid->context->fault;) {
        struct abi_warp *first = &block->warps[index].abi;
        uint32_t outcome = grid->code->entry(first, first->alive, round ? first->step : NULL, first->frame,
                                             turns - 1 - index);
        uint32_t left = warps_alive(block, count);
        retire(block, live & ~left, !left);
        if (!(live = left)) return;
        for (index += outcome / ABI_PASSED; index >= count; index -= count) round += round < UINT32_MAX;
        if (live >> index & 1 && !(outcome & ABI_STEPPED)) {
            leave_step(block, live, index, round);
            return;
        }
        uint32_t later = live & ~1U << index;
        index = (uint32_t)__builtin_ctz(later ? later : live);
        if (later) continue;
        if (block->team->watch) watcher->step(block, live);
        round += round < UINT32_MAX;
        if (grid->code->spins && round == ENGINE_MOST_ROUNDS) {
            FOR_EACH_LANE (live, warp) block->warps[warp].started = true;
            hand_over(block, live, WAIT_NOTHING);
            return;
        }
    }
}
