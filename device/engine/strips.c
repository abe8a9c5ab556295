/* For short kernels, starting a block costs as much as running a warp. If their warps are independent, a
 * strip of blocks along x runs as one.
 *
 * A block with several rows touches a little of each of several rows of an array. Some cores get the most
 * from memory with many such streams at once, prefetched into L1. On others, each row of warps goes through
 * the whole strip before the next one starts, so that memory is read in order, and L2 is the better place. */
#include <sys/param.h>

#include "base/host/cpu.h"
#include "device/engine/engine.h"
#include "device/gpu/model/meter.h"

enum { LONGEST_STRIP = 256, AHEAD_BYTES = 3072, LEAST_AHEAD_BYTES = 512 };

bool strips_suit(const struct grid *grid) {
    const struct abi_kernel *code = grid->code;
    return code->runs_strips && !code->note_run && !grid->watch && !grid->shuffles &&
           grid->model.cluster_blocks == 1 && !code->static_shared_bytes && !grid->model.dynamic_shared_bytes;
}

uint32_t strips_longest(const struct grid *grid) {
    return strips_suit(grid) ? MIN(grid->model.grid[0], LONGEST_STRIP) : grid->code->runs_strips;
}

static bool goes_by_rows(const struct grid *grid) { return strips_suit(grid) && !host_likes_many_streams(); }

/* Those that run before the strip steps to the next block. Without strips, a call still runs a whole block.
 */
static uint32_t warps_of_row(const struct grid *grid) {
    uint32_t width = grid->model.threads[0];
    if (!goes_by_rows(grid)) return grid->block_warps;
    return width % ABI_LANES == 0 ? width / ABI_LANES : width > ABI_LANES ? grid->block_warps : 1;
}

void strips_link(const struct grid *grid, struct warp *warps) {
    bool by_rows = goes_by_rows(grid);
    uint32_t row = warps_of_row(grid), streams = by_rows ? 1 : grid->block_threads / grid->model.threads[0];
    warps->abi.block->strip_ahead = MAX(AHEAD_BYTES / streams, LEAST_AHEAD_BYTES);
    warps->abi.block->strip_fills_l1 = !by_rows;
    for (uint32_t index = 0; index < grid->block_warps; index++) {
        warps[index].abi.ends_row = (index + 1) % row == 0;
        warps[index].abi.beside = &warps[index + 1 - (warps[index].abi.ends_row ? row : 0)].abi;
    }
}

void strip_end_measuring(struct block *block, uint32_t count) {
    meter_end_strip(block->meter, count);
    for (uint32_t index = 0; index < block->team->grid->block_warps; index++)
        block->warps[index].abi.turns -= count;
}

static __attribute__((noinline)) uint32_t run_rows(struct team *team, uint64_t most) {
    const struct grid *grid = team->grid;
    struct block *block = team->blocks;
    uint32_t first = block->abi.index[0], row = warps_of_row(grid);
    if (block->meter) most = MIN(most, meter_strip_room(block->meter));
    uint32_t count = (uint32_t)MIN(MIN(most, LONGEST_STRIP), block->abi.grid[0] - first);
    for (uint32_t index = 0; index < grid->block_warps; index += row) {
        block->abi.index[0] = first;
        grid->code->entry(&block->warps[index].abi, 0, NULL, NULL, count * row - 1);
    }
    if (block->meter) strip_end_measuring(block, count);
    return count;
}

uint64_t strip_run(struct team *team, uint64_t most) {
    if (_setjmp(team->escape)) return 1;
    return run_rows(team, most);
}
