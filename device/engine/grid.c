/* A launch, from its submission to its report. */
#include <stdlib.h>
#include <utlist.h>

#include "base/host/cpu.h"
#include "base/settings.h"
#include "base/shuffle.h"
#include "device/engine/children.h"
#include "device/engine/debugger.h"
#include "device/engine/engine.h"
#include "device/gpu/model/measurement.h"
#include "device/gpu/model/model.h"

/* A GPU hands out shared memory in these steps, and faults only past what it handed out. */
enum { SHARED_GRANULE = 128 };
/* Nor does it fault on a small overrun of a local array. */
enum { STACK_SLACK = 1024 };

static uint32_t round_up(uint32_t bytes, uint32_t step) { return (bytes + step - 1) / step * step; }

static void describe_memory(struct grid *grid) {
    const struct exec_launch *launch = grid->launch;
    const struct exec_module *module = launch->kernel->module;
    const struct abi_kernel *code = grid->code;
    struct abi_block *model = &grid->model;
    model->pages = grid->context->host.pages;
    static const _Alignas(16) char zeros[16];
    model->zeros = zeros;
    model->constants = module->constants;
    model->constant_bytes = (uint32_t)module->constant_bytes;
    model->parameters = launch->parameters;
    model->parameter_bytes = launch->parameter_bytes;
    for (int segment = 0; segment < SEGMENT_COUNT; segment++)
        model->segments[segment] = module->segments[segment];
    model->reserved_shared_bytes = grid->context->host.reserved_shared_bytes;
    model->dynamic_shared_bytes = launch->dynamic_shared_bytes;
    model->used_shared_bytes = code->dynamic_shared_offset + launch->dynamic_shared_bytes;
    model->shared_bytes = round_up(model->used_shared_bytes, SHARED_GRANULE);
    model->total_shared_bytes = model->shared_bytes - model->reserved_shared_bytes;
    uint32_t limit = (uint32_t)exec_context_limit(grid->context, EXEC_LIMIT_STACK);
    model->local_bytes =
        code->grows_stack || code->stack_bytes
            ? round_up(ABI_STACK_START + code->stack_bytes + (code->grows_stack ? limit : STACK_SLACK), 16)
            : 0;
    model->grid_barrier_high = ABI_GRID_WINDOW >> 32;
}

struct grid *grid_create(struct exec_launch *launch) {
    struct grid *grid = calloc(1, sizeof *grid);
    if (!grid) return NULL;
    const struct exec_host *host = &launch->context->host;
    *grid = (struct grid){.launch = launch,
                          .context = launch->context,
                          .code = launch->kernel->code,
                          .block_threads = 1,
                          .shuffles = shuffle_is_on(),
                          .team_count = 1};
    struct abi_block *model = &grid->model;
    *model = (struct abi_block){.grid_id = ++launch->context->grids_launched,
                                .explicit_cluster = launch->cluster[0] != 0,
                                .cluster_blocks = 1,
                                .sm_count = host->sm_count,
                                .warps_per_sm = host->threads_per_sm / ABI_LANES};
    if (host_gathers_fast() == settings_debug_has("other-gathers")) model->loading_lanes = ABI_ALL_LANES;
    for (int axis = 0; axis < 3; axis++) {
        model->threads[axis] = launch->block[axis];
        model->grid[axis] = launch->grid[axis];
        model->cluster[axis] = launch->cluster[axis] ? launch->cluster[axis] : 1;
        model->clusters[axis] = launch->grid[axis] / model->cluster[axis];
        model->cluster_blocks *= model->cluster[axis];
        grid->block_threads *= launch->block[axis];
        grid->team_count *= model->clusters[axis];
    }
    grid->block_warps = round_up(grid->block_threads, ABI_LANES) / ABI_LANES;
    grid->most_resident = round_up(launch->resident_blocks, model->cluster_blocks) / model->cluster_blocks;
    describe_memory(grid);
    if (grid->code->sites) watcher->grid_create(grid);
    grid->prepared = !launch->measures && !grid->code->sheet;
    return grid;
}

/* A kernel that was first launched before time mattered has plain code. */
void grid_prepare(struct grid *grid) {
    const struct exec_launch *launch = grid->launch;
    const struct exec_host *host = &grid->context->host;
    enum status status =
        grid->code->sheet ? STATUS_OK : launch->kernel->module->find_measured(launch->kernel, &grid->code);
    if (!status) {
        struct launch_facts facts = {.profile = host->profile,
                                     .sheet = grid->code->sheet,
                                     .blocks = grid->team_count * grid->model.cluster_blocks,
                                     .block_warps = grid->block_warps,
                                     .blocks_per_sm = launch->resident_blocks / host->sm_count,
                                     .registers = launch->registers,
                                     .shared_bytes = grid->model.shared_bytes,
                                     .local_bytes = grid->code->stack_bytes};
        if (launch->estimate.most) {
            facts.registers = facts.sheet->thread_registers;
            launch_fit_estimate(host->profile, launch->estimate, facts.block_warps, &facts.registers,
                                &facts.blocks_per_sm);
        }
        if (recall_find(grid, &facts)) return;
        grid->measurement = measurement_create(&facts, grid->code->reads_clock);
        status = grid->measurement ? STATUS_OK : STATUS_OUT_OF_MEMORY;
    }
    if (status) {
        fault_record(grid->context, status);
        return;
    }
    grid->model.measures = true;
    grid->model.sample_limit = grid->measurement->sample_limit;
    if (grid->code->reads_clock) grid->started_ns = clock_real_ns();
}

void grid_report(struct grid *grid) {
    struct exec_launch *launch = grid->launch;
    enum status status = grid->context->fault;
    struct measurement *measurement = grid->recalled ? grid->recalled : grid->measurement;
    launch->measurement = status ? NULL : measurement;
    if (status) measurement_free(measurement);
    if (grid->key) recall_keep(grid, launch->measurement);
    free(grid);
    launch->done(launch, status);
}

void grid_finish(struct grid *grid) {
    struct team *team, *next;
    if (grid->traced) debugger_forget_grid(grid);
    DL_CONCAT(grid->idle, grid->spinning);
    DL_FOREACH_SAFE (grid->idle, team, next) team_destroy(team);
    if (grid->watch) watcher->grid_destroy(grid);
    if (grid->context->asserted) fault_record(grid->context, STATUS_ASSERT);
    if (grid->family)
        children_finish(grid);
    else
        grid_report(grid);
}
