#include "device/observe/timing/describe.h"

#include <stdlib.h>
#include <string.h>

#include "device/gpu/model/managed_cost.h"
#include "device/observe/timing/feed.h"
#include "device/runtime/event.h"
#include "device/runtime/memory.h"
#include "device/runtime/system.h"

static void add_range(struct timing *timing, uint64_t address, uint64_t bytes, unsigned flags) {
    if (!timing->ranges) return;
    const struct allocation *allocation = memory_find_even_dormant(address);
    if (!allocation || allocation->kind != MEMORY_DEVICE) flags |= RANGE_HOST;
    if (allocation && allocation->origin == ORIGIN_INTERNAL) flags |= RANGE_VARIABLE;
    timing->ranges[timing->operation.range_count++] = (struct operation_range){address, bytes, flags};
}

/* Only a reader has a use for ranges. */
static void reserve_ranges(struct timing *timing, size_t count) {
    if (count && feed_has_reader()) timing->ranges = malloc(count * sizeof *timing->ranges);
}

/* Pointers hide in structs, so any aligned word counts that is an address in an allocation. */
static void describe_kernel(struct timing *timing, const struct work *work) {
    const struct work_kernel *kernel = &work->kernel;
    timing->operation.kind = OPERATION_KERNEL;
    timing->operation.priority = kernel->priority;
    timing->unknown = true;
    timing->work = *work;
    timing->work.kernel.parameters = NULL;
    if (work->hold.object) work->hold.retain(work->hold.object);
    uint64_t word;
    reserve_ranges(timing, kernel->parameter_bytes / sizeof word);
    bool looks = timing->ranges || region_watches_any();
    for (size_t at = 0, flags = 0; looks && at + sizeof word <= kernel->parameter_bytes; at += sizeof word) {
        memcpy(&word, (const char *)kernel->parameters + at, sizeof word);
        const struct allocation *allocation = memory_find_even_dormant(word);
        if (!allocation) continue;
        add_range(timing, word, allocation->address + allocation->bytes - word,
                  RANGE_POINTED | RANGE_READ | RANGE_WRITTEN);
        if (region_watches_any() && allocation->kind == MEMORY_MANAGED &&
            allocation->bytes <= MANAGED_PIECE_BYTES && flags < TIMING_MOST_FLAGS)
            timing->flags[flags++] = word;
    }
}

bool describe_is_visible(const struct work *work) {
    if (work->kind != WORK_KERNEL) return work->kind == WORK_HOST;
    uint64_t word;
    for (size_t at = 0; at + sizeof word <= work->kernel.parameter_bytes; at += sizeof word) {
        memcpy(&word, (const char *)work->kernel.parameters + at, sizeof word);
        const struct allocation *allocation = word ? memory_find(word) : NULL;
        if (allocation && allocation->kind != MEMORY_DEVICE) return true;
    }
    return false;
}

enum { PLACE_PAGEABLE = -2, PLACE_PINNED = -1 };

/* One of those, or a device. Managed memory counts as the copying device's. */
static int place_of(const struct timing *timing, uint64_t address) {
    const struct allocation *allocation = memory_find_even_dormant(address);
    if (!allocation) return PLACE_PAGEABLE;
    if (allocation->kind == MEMORY_MANAGED) return timing->operation.device;
    return allocation->kind == MEMORY_DEVICE ? allocation->device : PLACE_PINNED;
}

static enum operation_route route_between(int from, int to) {
    if (from < 0) return to < 0 ? ROUTE_HOST : ROUTE_UPLOAD;
    if (to < 0) return ROUTE_DOWNLOAD;
    if (from == to) return ROUTE_WITHIN;
    return region_has_peer(from, to) || region_has_peer(to, from) ? ROUTE_PEER : ROUTE_VIA_HOST;
}

static void describe_ranges(struct timing *timing, const struct work *work) {
    struct task_range spare[2];
    const struct task_range *ranges;
    size_t count = work_ranges(work, spare, &ranges);
    reserve_ranges(timing, count);
    for (const struct task_range *range = ranges; range < ranges + count; range++) {
        uint64_t bytes;
        if (!transfer_span(range->end, range->box, &bytes)) continue;
        if (bytes != transfer_bytes(range->box) && !work_is_launch(work))
            timing->operation.flags |= OPERATION_PITCHED;
        add_range(timing, range->end.address, bytes,
                  (range->use & USE_READ ? RANGE_READ : 0) | (range->use & USE_WRITE ? RANGE_WRITTEN : 0));
    }
}

/* The device that has the source does the copy, or else the one that has the destination. */
static void describe_copy(struct timing *timing, const struct transfer_copy *copy) {
    struct operation *operation = &timing->operation;
    int from = place_of(timing, copy->from.address), to = place_of(timing, copy->to.address);
    operation->kind = OPERATION_COPY;
    operation->route = route_between(from, to);
    operation->transfer.bytes = transfer_bytes(copy->box);
    if (from >= 0 || to >= 0) operation->device = (uint8_t)(from >= 0 ? from : to);
    if (from == PLACE_PAGEABLE || to == PLACE_PAGEABLE) {
        operation->flags |= OPERATION_PAGEABLE;
        operation->transfer.host_address = from == PLACE_PAGEABLE ? copy->from.address : copy->to.address;
    }
    timing->work = (struct work){WORK_COPY, .copy = *copy};
}

static void describe_native(struct timing *timing, const struct work_native *native) {
    struct operation *operation = &timing->operation;
    const struct task_range *ranges = native_ranges(native);
    if (!(timing->traffic = malloc((native->range_count + 1) * sizeof *timing->traffic))) {
        feed_give_up();
        return;
    }
    for (uint32_t i = 0; i < native->range_count; i++) {
        unsigned use = ranges[i].use & USE_SCATTERED ? 0 : ranges[i].use;
        timing->traffic[i] =
            (struct native_traffic){ranges[i].end.address, transfer_bytes(range_joined(ranges[i]).box),
                                    use & USE_READ, use & USE_WRITE};
    }
    timing->work = (struct work){
        WORK_NATIVE, .native = {native->name, NULL, native->demand, .range_count = native->range_count}};
    if (native->demand.engine == NATIVE_FILL) {
        operation->kind = OPERATION_FILL;
        operation->route = place_of(timing, ranges->end.address) < 0 ? ROUTE_DOWNLOAD : ROUTE_WITHIN;
        operation->transfer.bytes = transfer_bytes(ranges->box);
        return;
    }
    struct kernel_cost cost;
    operation->kind = OPERATION_KERNEL;
    native_cost(NULL, system_profile(), &native->demand, timing->traffic, native->range_count, &cost);
    timing->native_alone_ns = cost.demand.alone_ns;
    timing->unknown = native->demand.gathers_offset;
}

static void describe_prefetch(struct timing *timing, const struct work_prefetch *prefetch) {
    timing->operation.kind = OPERATION_PREFETCH;
    if (prefetch->device >= 0) timing->operation.device = (uint8_t)prefetch->device;
    timing->work.prefetch = *prefetch;
    reserve_ranges(timing, 1);
    add_range(timing, prefetch->address, prefetch->bytes, RANGE_READ | RANGE_WRITTEN);
}

void describe_work(struct timing *timing, const struct work *work) {
    struct operation *operation = &timing->operation;
    describe_ranges(timing, work);
    switch (work->kind) {
    case WORK_KERNEL: describe_kernel(timing, work); break;
    case WORK_COPY: describe_copy(timing, &work->copy); break;
    case WORK_NATIVE: describe_native(timing, &work->native); break;
    case WORK_HOST:
        operation->kind = OPERATION_HOST_FUNCTION;
        timing->unknown = true;
        break;
    case WORK_WAIT: operation->kind = OPERATION_STREAM_WAIT; break;
    case WORK_RECORD:
        operation->kind = OPERATION_RECORD;
        if (work->event->timed) operation->flags |= OPERATION_TIMED;
        break;
    case WORK_NOTHING:
        if (work->prefetch.bytes) describe_prefetch(timing, &work->prefetch);
        break;
    default: break;
    }
}
