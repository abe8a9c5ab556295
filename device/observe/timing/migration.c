#include "device/observe/timing/migration.h"

#include <math.h>
#include <sys/param.h>

#include "device/gpu/model/measurement.h"
#include "device/runtime/advice.h"
#include "device/runtime/memory.h"
#include "device/runtime/system.h"

/* Advice may differ from page to page. A piece goes by that of its first. */
static struct place locate_piece(const struct allocation *allocation, uint64_t address, int side) {
    uint64_t start = address / MANAGED_PIECE_BYTES * MANAGED_PIECE_BYTES;
    struct place piece = {MAX(start, allocation->address),
                          MIN(start + MANAGED_PIECE_BYTES, allocation->address + allocation->bytes),
                          .kind = PLACE_MANAGED,
                          .is_known = allocation->region && allocation->region->was_always_watched};
    struct advice advice = advice_at(allocation, piece.start);
    int own = ADVICE_FIRST_DEVICE + side;
    piece.is_read_mostly = advice.read_mostly;
    piece.is_mapped = side != MANAGED_HOST && advice.accessed_by >> own & 1;
    piece.prefers_host = advice.preferred == ADVICE_HOST || advice.preferred == ADVICE_HOST_NODE;
    piece.prefers_side = side == MANAGED_HOST ? piece.prefers_host : advice.preferred == own;
    return piece;
}

static struct place locate(uint64_t address, int ordinal) {
    bool is_device_memory = region_is_device_address(address);
    if (is_device_memory && settings_get()->gpus == 1) return (struct place){.kind = PLACE_OWN};
    /* A line can begin before the registered memory that it holds. */
    const struct allocation *allocation = memory_find(address);
    if (!allocation) return (struct place){.kind = region_owns_address(address) ? PLACE_OWN : PLACE_HOST};
    if (allocation->kind == MEMORY_MANAGED) return locate_piece(allocation, address, ordinal);
    struct place place = {allocation->address, allocation->address + allocation->bytes, .kind = PLACE_HOST};
    if (is_device_memory) place.kind = allocation->device == ordinal ? PLACE_OWN : PLACE_PEER;
    return place;
}

static struct managed managed = {.locate = locate};

struct managed *migration_state(void) { return &managed; }

void migration_cost_launch(const struct timing *timing, struct kernel_cost *cost) {
    const struct measurement *measurement = timing->measurement;
    int device = timing->operation.device;
    if (timing->work.kind == WORK_NATIVE)
        for (uint32_t i = 0; i < timing->work.native.range_count; i++)
            managed_want(&managed, timing->traffic[i].address, timing->traffic[i].bytes, device,
                         timing->traffic[i].writes ? MANAGED_WRITE : MANAGED_READ);
    if (measurement && measurement->sample_blocks < measurement->launch.blocks)
        for (int i = 0; i < TIMING_MOST_FLAGS && timing->flags[i]; i++)
            managed_want(&managed, timing->flags[i], 1, device, MANAGED_READ);
    struct managed_moves moves = managed_settle(&managed, system_profile(), device, USER_KERNEL);
    managed.clock_ns += cost->demand.alone_ns;
    if (!moves.ns) return;
    double bytes = (double)moves.bytes, ns = cost->demand.fault_ns = (float)moves.ns;
    cost->demand.migrated_bytes = (float)bytes;
    cost->demand.link_ns += bytes / timeline_link_gbps(system_profile(), true);
    cost->link_bytes += bytes;
    cost->counters.duration_ns += ns;
    kernel_cost_lengthen(cost, ns);
    if ((cost->busy_ns[BOUND_FAULTS] = ns) > cost->busy_ns[cost->bound]) cost->bound = BOUND_FAULTS;
}

/* A copy engine faults as a kernel does, so managed memory at either end comes to the device. `from` may be
 * 0. */
static void cost_transfer(struct operation *operation, uint64_t from, uint64_t to) {
    struct transfer_demand *transfer = &operation->transfer;
    if (operation->route == ROUTE_HOST) return;
    if (from) managed_want(&managed, from, transfer->bytes, operation->device, MANAGED_READ);
    managed_want(&managed, to, transfer->bytes, operation->device, MANAGED_WRITE);
    struct managed_moves moves = managed_settle(&managed, system_profile(), operation->device, USER_TRANSFER);
    if (managed.chunks) managed.clock_ns += timeline_alone_ns(system_profile(), operation);
    transfer->managed_ns = moves.ns;
    transfer->migrated_bytes = moves.bytes;
}

static void cost_prefetch(struct operation *operation, const struct work_prefetch *prefetch) {
    bool is_down = prefetch->device == MANAGED_HOST;
    managed_want(&managed, prefetch->address, prefetch->bytes, prefetch->device, MANAGED_PREFETCH);
    struct managed_moves moves = managed_settle(&managed, system_profile(), prefetch->device,
                                                is_down ? USER_PREFETCH_DOWN : USER_PREFETCH_UP);
    operation->transfer = (struct transfer_demand){MIN(moves.bytes, prefetch->bytes), .managed_ns = moves.ns};
    if (moves.bytes) operation->route = is_down ? ROUTE_DOWNLOAD : ROUTE_UPLOAD;
}

/* The host's measured time has this machine's own faults on the same pages in it, which are taken off. */
static void cost_touches(struct timing *timing) {
    struct operation *operation = &timing->operation;
    for (size_t i = 0; i < timing->touches.count; i++)
        managed_want(&managed, timing->touches.runs[i].address, timing->touches.runs[i].bytes, MANAGED_HOST,
                     MANAGED_READ);
    struct managed_moves moves = managed_settle(&managed, system_profile(), MANAGED_HOST, USER_HOST);
    double watching_ns =
        round(timing->touches.ns + (double)moves.fresh_pages * timing->touches.fresh_page_ns);
    timing->host_ns = fmax(timing->host_ns - watching_ns, 0);
    operation->host_ns = fmax(operation->host_ns - watching_ns, 0);
    if (!moves.ns) return;
    operation->kind = OPERATION_MIGRATION;
    operation->route = moves.bytes ? ROUTE_DOWNLOAD : ROUTE_NONE;
    operation->flags |= OPERATION_BLOCKS;
    operation->transfer = (struct transfer_demand){moves.bytes, .managed_ns = moves.ns};
}

void migration_cost_other(struct timing *timing) {
    struct operation *operation = &timing->operation;
    const struct work *work = &timing->work;
    switch (operation->kind) {
    case OPERATION_COPY: cost_transfer(operation, work->copy.from.address, work->copy.to.address); break;
    case OPERATION_FILL: cost_transfer(operation, 0, timing->traffic->address); break;
    case OPERATION_PREFETCH: cost_prefetch(operation, &work->prefetch); break;
    case OPERATION_MARK:
        managed_forget(&managed, work->prefetch.address, work->prefetch.bytes);
        if (timing->touches.count) cost_touches(timing);
        break;
    default: break;
    }
    managed.has_just_prefetched = operation->kind == OPERATION_PREFETCH;
}
