#include "device/observe/timing/costing.h"

#include <math.h>
#include <sys/param.h>

#include "device/engine/exec.h"
#include "device/gpu/model/model.h"
#include "device/observe/timing/migration.h"
#include "device/runtime/system.h"

static struct model *models[SYSTEM_MAX_DEVICES];

static void cost_kernel(struct model *model, struct timing *timing, struct kernel_cost *cost,
                        struct timed_operation *timed) {
    const struct work_kernel *kernel = &timing->work.kernel;
    *cost = (struct kernel_cost){0};
    if (timing->measurement) {
        timed->line_count = model_cost(model, timing->measurement, cost, &timed->lines);
        /* A profiler's clock runs from the kernel's turn. */
        cost->counters.duration_ns = cost->demand.alone_ns + system_profile()->kernel_start_ns;
    }
    timed->name = kernel->code->name;
    timed->shape = &kernel->shape;
    timed->traits = &kernel->traits;
    timed->cost = cost;
    timed->measurement = timing->measurement;
    timed->faulted = !timing->measurement;
}

/* What a GPU's library would launch is unknown, so it has no shape and no traits. */
static void cost_native(struct model *model, struct timing *timing, struct kernel_cost *cost,
                        struct timed_operation *timed) {
    const struct work_native *native = &timing->work.native;
    native_cost(model, system_profile(), &native->demand, timing->traffic, native->range_count, cost);
    *timed = (struct timed_operation){.name = native->name, .cost = cost};
}

static uint64_t touch_copy(struct model *model, const struct operation *operation,
                           const struct transfer_copy *copy) {
    uint64_t bytes = operation->transfer.bytes, dram_bytes = 0;
    if (operation->route == ROUTE_HOST) return 0;
    if (operation->route != ROUTE_UPLOAD)
        dram_bytes += model_touch(model, copy->from.address, bytes, PASS_READ);
    if (operation->route == ROUTE_UPLOAD || operation->route == ROUTE_WITHIN)
        dram_bytes += model_touch(model, copy->to.address, bytes,
                                  operation->route == ROUTE_UPLOAD ? PASS_UPLOAD : PASS_WRITE);
    return dram_bytes;
}

bool costing_complete(struct timing *timing, struct kernel_cost *cost, struct timed_operation *timed) {
    struct operation *operation = &timing->operation;
    struct transfer_demand *transfer = &operation->transfer;
    const struct work *work = &timing->work;
    struct model **model = &models[operation->device];
    if (!*model && !(*model = model_create(system_profile(), operation->device, migration_state())))
        return false;
    switch (operation->kind) {
    case OPERATION_KERNEL:
        (work->kind == WORK_NATIVE ? cost_native : cost_kernel)(*model, timing, cost, timed);
        migration_cost_launch(timing, cost);
        /* A GPU's trace has a kernel's setup. */
        if (!timed->faulted) cost->demand.setup_ns = (float)timeline_setup_ns(system_profile());
        kernel_cost_lengthen(cost, cost->demand.setup_ns);
        operation->kernel = cost->demand;
        break;
    case OPERATION_COPY: transfer->dram_bytes = touch_copy(*model, operation, &work->copy); break;
    case OPERATION_FILL:
        if (operation->route == ROUTE_WITHIN)
            transfer->dram_bytes = model_touch(*model, timing->traffic->address, transfer->bytes, PASS_WRITE);
        break;
    default: break;
    }
    migration_cost_other(timing);
    return true;
}
