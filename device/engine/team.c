/* A team's memory, and the rounds in which its warps take turns. A worker reuses a team for block after
 * block. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/shuffle.h"
#include "device/engine/engine.h"
#include "device/engine/stash.h"
#include "device/gpu/model/meter.h"

enum { ALIGNMENT = 128 };

/* Lays out a team's one allocation: first to measure it, with no base, and then for real. */
struct layout {
    char *base;
    size_t bytes;
};

static void *take(struct layout *layout, size_t bytes) {
    size_t offset = layout->bytes;
    layout->bytes += (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    return layout->base ? layout->base + offset : NULL;
}

static void number_threads(const struct grid *grid, struct warp *warps) {
    uint32_t position[3] = {0};
    for (uint32_t thread = 0; thread < grid->block_warps * ABI_LANES; thread++) {
        struct warp *warp = &warps[thread / ABI_LANES];
        for (int axis = 0; axis < 3; axis++) warp->abi.thread[axis][thread % ABI_LANES] = position[axis];
        warp->abi.lanes |= (uint32_t)(thread < grid->block_threads) << thread % ABI_LANES;
        for (int axis = 0; axis < 3 && ++position[axis] == grid->model.threads[axis]; axis++)
            position[axis] = 0;
    }
}

static inline void split_index(uint64_t index, const uint32_t extents[3], uint32_t position[3]) {
    for (int axis = 0; axis < 3; axis++) {
        assert(extents[axis]);
        position[axis] = (uint32_t)(index < extents[axis] ? index : index % extents[axis]);
        index = index < extents[axis] ? 0 : index / extents[axis];
    }
}

static void lay_out_block(struct layout *layout, struct grid *grid, struct team *team, uint32_t rank) {
    const struct abi_kernel *code = grid->code;
    size_t shared_bytes = grid->model.shared_bytes + 2 * ABI_SHARED_MARGIN;
    size_t local_bytes = (size_t)grid->model.local_bytes * ABI_LANES;
    size_t call_bytes = code->call_planes * sizeof(union abi_plane);
    /* Warps that never wait run one after the other, and can share all that is theirs. */
    size_t warp_bytes =
        (code->frame_bytes + call_bytes + local_bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    char *shared = take(layout, shared_bytes),
         *private = take(layout, warp_bytes * (code->waits ? grid->block_warps : 1));
    struct warp *warps = take(layout, grid->block_warps * sizeof *warps);
    size_t step_bytes = roundup(sizeof(struct abi_strand) + code->scalar_count * sizeof(uint64_t), ALIGNMENT);
    char *steps = take(layout, code->waits ? grid->block_warps * step_bytes : 0);
    if (!team) return;

    struct block *block = &team->blocks[rank];
    *block = (struct block){.abi = grid->model, .team = team, .warps = warps};
    block->abi.shared = (char *)memset(shared, 0, shared_bytes) + ABI_SHARED_MARGIN;
    block->abi.extent = team->extents;
    block->abi.rank = rank;
    block->abi.shared_base = code->uses_clusters ? rank << ABI_RANK_SHIFT : 0;
    split_index(rank, grid->model.cluster, block->abi.index_in_cluster);
    for (uint32_t index = 0; index < grid->block_warps; index++, private += code->waits ? warp_bytes : 0) {
        char *planes = private + code->frame_bytes;
        warps[index] = (struct warp){.block = block,
                                     .abi = {.block = &block->abi,
                                             .frame = private,
                                             .index = index,
                                             .call_planes = (union abi_plane *)planes,
                                             .local = planes + call_bytes}};
        warps[index].abi.beside = &warps[index + 1 < grid->block_warps ? index + 1 : 0].abi;
        if (code->waits) warps[index].abi.step = (struct abi_strand *)(steps + index * step_bytes);
    }
    number_threads(grid, warps);
    if (code->runs_strips) strips_link(grid, warps);
}

static struct team *lay_out(struct layout *layout, struct grid *grid) {
    struct team *team = take(layout, sizeof *team);
    struct block *blocks = take(layout, grid->model.cluster_blocks * sizeof *blocks);
    size_t tally_bytes = grid->code->tally_count * sizeof(uint64_t);
    uint64_t *tallies = take(layout, tally_bytes);
    if (team)
        *team = (struct team){.grid = grid,
                              .blocks = blocks,
                              .frames.bytes = grid->code->callee_frame_bytes,
                              .strands.bytes =
                                  sizeof(struct strand) + grid->code->scalar_count * sizeof(uint64_t)};
    if (team) memset(tallies, 0, tally_bytes);
    for (uint32_t rank = 0; rank < grid->model.cluster_blocks; rank++) {
        lay_out_block(layout, grid, team, rank);
        if (team) blocks[rank].abi.tallies = tallies;
    }
    return team;
}

static bool add_meter(struct grid *grid, struct block *block) {
    if (!(block->meter = meter_create(grid->measurement, strips_longest(grid)))) return false;
    for (uint32_t index = 0; index < grid->block_warps; index++)
        block->warps[index].abi.turns =
            (grid->code->runs_strips ? meter_paths : meter_turns)(block->meter, index);
    return true;
}

struct team *team_create(struct grid *grid) {
    struct layout measured = {0};
    lay_out(&measured, grid);
    struct layout layout = {aligned_alloc(ALIGNMENT, measured.bytes), 0};
    struct team *team = layout.base ? lay_out(&layout, grid) : NULL;
    if (team && grid->watch) watcher->team_create(team);
    for (uint32_t rank = 0; team && grid->measurement && rank < grid->model.cluster_blocks; rank++) {
        if (add_meter(grid, &team->blocks[rank])) continue;
        team_destroy(team);
        return NULL;
    }
    return team;
}

static void hand_in_tallies(const struct team *team) {
    _Atomic uint64_t *sums = team->grid->launch->kernel->tallies;
    const uint64_t *own = team->blocks->abi.tallies;
    for (uint32_t i = 0; sums && i < team->grid->code->tally_count; i++)
        if (own[i]) sums[i] += own[i];
}

void team_destroy(struct team *team) {
    hand_in_tallies(team);
    for (uint32_t rank = 0; rank < team->grid->model.cluster_blocks; rank++) {
        meter_destroy(team->blocks[rank].meter);
        free(team->blocks[rank].stash);
    }
    if (team->watch) watcher->team_destroy(team);
    spares_destroy(&team->strands);
    spares_destroy(&team->frames);
    output_discard(&team->draft);
    free(team);
}

static void poison(struct team *team) {
    const struct grid *grid = team->grid;
    const struct abi_block *model = &grid->model;
    for (struct block *block = team->blocks; block < team->blocks + model->cluster_blocks; block++) {
        shuffle_poison(block->abi.shared + model->reserved_shared_bytes,
                       model->shared_bytes - model->reserved_shared_bytes);
        for (uint32_t index = 0; grid->code->waits && index < grid->block_warps; index++)
            shuffle_poison(block->warps[index].abi.local, (size_t)model->local_bytes * ABI_LANES);
    }
}

void team_start(struct team *team, uint64_t index) {
    const struct grid *grid = team->grid;
    const struct abi_block *model = &grid->model;
    team->cluster_missing = team->live_warps = model->cluster_blocks * grid->block_warps;
    team->cluster_phase = 0;
    if (team->watch) watcher->team_start(team, index);
    if (grid->shuffles) {
        team->shuffle_salt = shuffle_draw(model->grid_id, index);
        poison(team);
    }
    for (struct block *block = team->blocks; block < team->blocks + model->cluster_blocks; block++) {
        struct abi_block *abi = &block->abi;
        if (block->stash) stash_clear(block->stash);
        split_index(index, model->clusters, abi->cluster_index);
        for (int axis = 0; axis < 3; axis++)
            abi->index[axis] = abi->cluster_index[axis] * model->cluster[axis] + abi->index_in_cluster[axis];
        abi->sm = (uint32_t)(index * model->cluster_blocks + abi->rank) % model->sm_count;
        if (block->meter)
            abi->burst = meter_start_block(block->meter, index * model->cluster_blocks + abi->rank);
        block->live_warps = grid->block_warps;
        block->passed_phase = block->needed_phase = 0;
        FOR_EACH_LANE (block->barriers_in_use, barrier) block->barriers[barrier] = (struct barrier){0};
        block->barriers_in_use = 0;
        for (struct warp *warp = block->warps; warp < block->warps + grid->block_warps; warp++) {
            warp->abi.alive = warp->abi.lanes;
            warp->started = false;
            warp->awaiting_lanes = 0;
            warp->cluster_phase = 0;
            warp->erring_lanes = warp->launching_lanes = 0;
        }
    }
}

static inline bool take_turn(const struct grid *grid, struct warp *warp) {
    if (grid->code->waits) return warp->abi.alive && !warp->arrived && warp_run(warp);
    grid->code->entry(&warp->abi, warp->abi.lanes, NULL, NULL, 0);
    return false;
}

static bool run_shuffled_round(struct team *team) {
    const struct grid *grid = team->grid;
    uint64_t count = (uint64_t)grid->model.cluster_blocks * grid->block_warps, salt = team->shuffle_salt++;
    bool ran = false;
    for (uint64_t turn = 0; turn < count; turn++) {
        uint64_t number = shuffle_permute(turn, count, salt);
        struct warp *warp = &team->blocks[number / grid->block_warps].warps[number % grid->block_warps];
        if (!grid->code->waits) shuffle_poison(warp->abi.local, (size_t)grid->model.local_bytes * ABI_LANES);
        ran |= take_turn(grid, warp);
    }
    return ran;
}

static bool run_round(struct team *team) {
    const struct grid *grid = team->grid;
    if (grid->shuffles) return run_shuffled_round(team);
    bool ran = false;
    for (struct block *block = team->blocks; block < team->blocks + grid->model.cluster_blocks; block++) {
        if (grid->code->runs_strips) {
            grid->code->entry(&block->warps->abi, 0, NULL, NULL, grid->block_warps - 1);
            continue;
        }
        for (struct warp *warp = block->warps; warp < block->warps + grid->block_warps; warp++)
            ran |= take_turn(grid, warp);
    }
    return ran;
}

static void end_measuring(struct team *team) {
    const struct grid *grid = team->grid;
    for (struct block *block = team->blocks; block < team->blocks + grid->model.cluster_blocks; block++) {
        if (grid->code->runs_strips) {
            strip_end_measuring(block, 1);
            continue;
        }
        uint64_t idle_cycles = 0;
        for (struct warp *warp = block->warps; team->timed && warp < block->warps + grid->block_warps;
             warp++) {
            idle_cycles = MAX(idle_cycles, warp->clock.idle_cycles);
            warp->clock = (struct warp_clock){0};
        }
        meter_end_block(block->meter, idle_cycles, block->latest_cycles);
        block->latest_cycles = 0;
    }
}

static enum outcome run_rounds(struct team *team) {
    const struct grid *grid = team->grid;
    enum outcome unfinished = TEAM_SPINS_IN_VAIN;
    if (grid->code->waits && !grid->started_ns && !grid->shuffles && grid->model.cluster_blocks == 1 &&
        !team->blocks->warps->started)
        lockstep_run(team->blocks);
    for (uint32_t round = 0; team->live_warps && !grid->context->fault; round++) {
        team->progressed = false;
        team->rounds = round + 1;
        bool ran = run_round(team);
        if (!grid->code->waits || !team->live_warps) break;
        if (!ran && !barriers_release_abandoned(team)) {
            if (fault_record(grid->context,
                             grid->context->asserted ? STATUS_ASSERT : STATUS_LAUNCH_TIMEOUT) &&
                !grid->context->asserted)
                deadlock_report(team, false, "all threads of a block wait for each other");
            break;
        }
        if (team->progressed) unfinished = TEAM_SPINS;
        if (grid->code->spins && (!team->progressed || round == ENGINE_MOST_ROUNDS)) return unfinished;
    }
    if (grid->measurement) end_measuring(team);
    return TEAM_DONE;
}

static enum outcome run_timed_rounds(struct team *team) {
    uint64_t start_ns = clock_real_ns();
    enum outcome outcome = run_rounds(team);
    if (outcome != TEAM_SPINS_IN_VAIN)
        team->grid->code->note_run(team->grid->code, clock_real_ns() - start_ns);
    return outcome;
}

enum outcome team_run(struct team *team) {
    team->host_stack_floor = (const char *)__builtin_frame_address(0) - ENGINE_RECURSION_BYTES;
    if (_setjmp(team->escape)) return TEAM_DONE;
    return team->grid->code->note_run ? run_timed_rounds(team) : run_rounds(team);
}
