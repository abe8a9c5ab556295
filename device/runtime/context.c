#include "device/runtime/context.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/clock.h"
#include "device/engine/exec.h"
#include "device/runtime/handle.h"
#include "device/runtime/memory.h"
#include "device/runtime/observer.h"
#include "device/runtime/outside.h"
#include "device/runtime/pool.h"
#include "device/runtime/stream.h"
#include "device/runtime/system.h"
#include "device/runtime/texture_object.h"

#define FAULT_DELAY_NS 100000000
#define STACK_UNIT_BYTES 16
#define MAX_L2_FETCH_BYTES 128
/* The L2 is set aside in sixteenths, at first three of them. */
#define L2_PARTS 16
#define PERSISTING_L2_PARTS 3

const struct handle_type context_type;

static pthread_cond_t unpinned = PTHREAD_COND_INITIALIZER;

static uint64_t allocate(void *owner, size_t bytes, bool is_heap) {
    struct allocation *allocation = memory_allocate(owner, MEMORY_DEVICE, ORIGIN_INTERNAL, bytes);
    if (allocation) allocation->is_heap = is_heap;
    return allocation ? allocation->address : 0;
}

static const struct texture *find_texture(void *owner, enum object_kind kind, uint64_t name) {
    return texture_object_for_kernel(owner, kind, name);
}

static bool get_attribute(int ordinal, int number, int *value) {
    return system_device_attribute(system_device(ordinal), number, value);
}

static enum status get_limit(void *owner, int number, size_t *value) {
    return context_get_limit(owner, (enum context_limit)number, value);
}

static int get_cache_preference(void *owner) { return ((const struct context *)owner)->cache_preference; }

enum status context_start(struct context *context) {
    static uint64_t last_generation;
    if (context->generation) return STATUS_OK;
    if (!context_is_primary(context) && !context->handle.value) return STATUS_CONTEXT_DESTROYED;
    if (!context->handle.value && !handle_open(&context->handle, &context_type, NULL))
        return STATUS_OUT_OF_MEMORY;
    if (context->device->fault) return STATUS_DEVICE_UNAVAILABLE;
    const struct profile *profile = system_profile();
    struct exec_host host = {
        .owner = context,
        .pages = region_page_table(context->device->ordinal),
        .translate = memory_translate_registered,
        .find_nearest = memory_find_nearest,
        .allocate = allocate,
        .find_texture = find_texture,
        .find_actor = outside_find_actor,
        .sm_count = profile->sm_count,
        .threads_per_sm = profile->max_threads_per_sm,
        .blocks_per_sm = profile->max_blocks_per_sm,
        .reserved_shared_bytes = profile->reserved_shared_memory_per_block,
        .clock_khz = profile->clock_khz,
        .profile = profile,
        .ordinal = context->device->ordinal,
        .device_count = system_device_count(),
        .get_attribute = get_attribute,
        .get_limit = get_limit,
        .get_cache_preference = get_cache_preference,
    };
    if (!region_charge(context->device->ordinal, profile->context_bytes)) return STATUS_OUT_OF_MEMORY;
    context->engine = exec_context_create(&host);
    context->legacy_stream = context->engine ? stream_create(context, true, 0) : NULL;
    if (!context->legacy_stream) {
        if (context->engine) exec_context_destroy(context->engine);
        region_refund(context->device->ordinal, profile->context_bytes);
        return STATUS_OUT_OF_MEMORY;
    }
    context->charged_bytes = profile->context_bytes;
    context->l2_fetch_bytes = profile->l2_fetch_bytes;
    context->persisting_l2_bytes = profile->l2_cache_size / L2_PARTS * PERSISTING_L2_PARTS;
    context->generation = ++last_generation;
    OBSERVE(started, context);
    return STATUS_OK;
}

bool context_is_primary(const struct context *context) { return context == &context->device->primary; }

bool context_generation_runs(const struct device *device, uint64_t generation) {
    const struct context *context = &device->primary;
    while (context && context->generation != generation) context = context->next;
    return context;
}

static bool runs_alone(const struct context *context) {
    for (const struct context *other = &context->device->primary; other; other = other->next)
        if (other != context && other->generation) return false;
    return true;
}

/* For a context whose tasks up to this one are done. */
static void forget_orphans(struct context *context, uint64_t serial) {
    for (struct task **orphans = context->orphans; orphans < context->orphans + 2; orphans++) {
        if (!*orphans || (*orphans)->serial > serial) continue;
        task_release(*orphans);
        *orphans = NULL;
    }
}

void context_stop(struct context *context) {
    uint64_t drained_serial;
    do {
        if (context->pins) system_wait(&unpinned);
        drained_serial = context->latest_serial;
        context_drain(context);
        OBSERVE(stopping, context);
    } while (context->tasks || context->pins || context->latest_serial != drained_serial);
    if (context->generation) {
        context_flush(context);
        handle_destroy_all(context);
        forget_orphans(context, context->latest_serial);
        if (context->modules) context->unload(context->modules);
        exec_context_destroy(context->engine);
        memory_release_all(context);
        pool_shrink_all();
        if (runs_alone(context)) region_forget_peers(context->device->ordinal);
        region_refund(context->device->ordinal, context->charged_bytes);
    }
    *context = (struct context){.handle = context->handle,
                                .device = context->device,
                                .next = context->next,
                                .retains = context->retains};
}

enum status context_create(struct device *device, struct context **created) {
    struct context **place = &device->primary.next;
    while (*place && ((*place)->handle.value || (*place)->generation)) place = &(*place)->next;
    if (!*place && !(*place = calloc(1, sizeof **place))) return STATUS_OUT_OF_MEMORY;
    struct context *context = *created = *place;
    context->device = device;
    if (!handle_open(&context->handle, &context_type, NULL)) return STATUS_OUT_OF_MEMORY;
    enum status status = context_start(context);
    if (status) handle_close(&context->handle);
    return status;
}

void context_destroy(struct context *context) {
    context->closed_handle = context->handle.value;
    handle_close(&context->handle);
    context_stop(context);
}

void context_pin(struct context *context) { context->pins++; }

void context_unpin(struct context *context) {
    /* Time spent compiling would not have passed on a GPU. */
    if (context->fault) context->fault_real_ns = clock_real_ns();
    if (!--context->pins) pthread_cond_broadcast(&unpinned);
}

static void drain(struct context *context, enum host_wait_kind kind) {
    uint64_t latest_serial = context->latest_serial;
    wait_perform(&(struct host_wait){kind, .context = context});
    forget_orphans(context, latest_serial);
}

void context_drain(struct context *context) { drain(context, HOST_WAIT_CONTEXT_ASIDE); }

void context_set_fault(struct context *context, enum status fault) {
    if (context->device->fault) return;
    context->device->fault = fault;
    for (struct context *each = &context->device->primary; each; each = each->next) {
        if (!each->generation) continue;
        each->fault = fault;
        each->fault_real_ns = clock_real_ns();
    }
}

enum status context_notice(struct context *context) {
    if (!context->fault) return STATUS_OK;
    for (struct context *each = &context->device->primary; each; each = each->next)
        each->sticky = each->fault;
    return context->sticky;
}

enum status context_sticky_error(struct context *context) {
    bool overdue = context->fault && clock_real_ns() - context->fault_real_ns > FAULT_DELAY_NS;
    return overdue ? context_notice(context) : context->sticky;
}

void context_flush(struct context *context) {
    if (context->generation) exec_context_flush_output(context->engine);
}

enum status context_observe(struct context *context) {
    context_flush(context);
    return context_notice(context);
}

enum status context_synchronize(struct context *context) {
    drain(context, HOST_WAIT_CONTEXT);
    pool_shrink_all();
    return context_observe(context);
}

/* Returns EXEC_LIMIT_COUNT for a limit that the engine does not keep. */
static enum exec_limit engine_limit(enum context_limit limit) {
    switch (limit) {
    case CONTEXT_LIMIT_STACK: return EXEC_LIMIT_STACK;
    case CONTEXT_LIMIT_PRINTF: return EXEC_LIMIT_PRINTF;
    case CONTEXT_LIMIT_HEAP: return EXEC_LIMIT_HEAP;
    case CONTEXT_LIMIT_PENDING_LAUNCHES: return EXEC_LIMIT_PENDING_LAUNCHES;
    default: return EXEC_LIMIT_COUNT;
    }
}

enum status context_get_limit(struct context *context, enum context_limit limit, size_t *value) {
    switch (limit) {
    case CONTEXT_LIMIT_SYNC_DEPTH: return STATUS_UNSUPPORTED_LIMIT;
    case CONTEXT_LIMIT_L2_FETCH: *value = context->l2_fetch_bytes; return STATUS_OK;
    case CONTEXT_LIMIT_PERSISTING_L2: *value = context->persisting_l2_bytes; return STATUS_OK;
    default:
        if (engine_limit(limit) == EXEC_LIMIT_COUNT) return STATUS_INVALID_VALUE;
        *value = exec_context_limit(context->engine, engine_limit(limit));
        return STATUS_OK;
    }
}

/* The device holds a stack for every thread that can be resident. */
static bool charge_stacks(struct context *context, size_t stack_bytes) {
    const struct profile *profile = system_profile();
    uint64_t threads = (uint64_t)profile->sm_count * profile->max_threads_per_sm;
    uint64_t old_bytes = threads * exec_context_limit(context->engine, EXEC_LIMIT_STACK);
    uint64_t bytes = context->charged_bytes + threads * stack_bytes;
    bytes -= MIN(old_bytes, bytes);
    if (bytes < context->charged_bytes)
        region_refund(context->device->ordinal, context->charged_bytes - bytes);
    else if (!region_charge(context->device->ordinal, bytes - context->charged_bytes))
        return false;
    context->charged_bytes = bytes;
    return true;
}

static size_t fit(size_t value, size_t least, size_t most, size_t unit) {
    return value >= most ? most : MIN(roundup(MAX(value, least), unit), most);
}

/* The bounds and units are the hardware's. */
enum status context_set_limit(struct context *context, enum context_limit limit, size_t value) {
    const struct profile *profile = system_profile();
    switch (limit) {
    case CONTEXT_LIMIT_SYNC_DEPTH: return STATUS_UNSUPPORTED_LIMIT;
    case CONTEXT_LIMIT_L2_FETCH:
        if (value > MAX_L2_FETCH_BYTES) return STATUS_INVALID_VALUE;
        context->l2_fetch_bytes = value;
        return STATUS_OK;
    case CONTEXT_LIMIT_PERSISTING_L2:
        if (value > (size_t)profile->max_persisting_l2_cache_size) return STATUS_INVALID_VALUE;
        context->persisting_l2_bytes = value ? roundup(value, (size_t)profile->l2_cache_size / L2_PARTS) : 0;
        return STATUS_OK;
    case CONTEXT_LIMIT_STACK:
        if (value > (size_t)profile->max_stack_bytes) return STATUS_INVALID_VALUE;
        value = roundup(value, STACK_UNIT_BYTES);
        break;
    case CONTEXT_LIMIT_PRINTF: value = fit(value, 512 << 10, 2ul << 30, 256); break;
    case CONTEXT_LIMIT_HEAP: value = fit(value, 4 << 20, 17681179680, 64 << 10); break;
    case CONTEXT_LIMIT_PENDING_LAUNCHES: value = MAX(value, 32); break;
    default: return STATUS_INVALID_VALUE;
    }
    if (value != exec_context_limit(context->engine, engine_limit(limit))) {
        context_pin(context);
        if (limit == CONTEXT_LIMIT_STACK) wait_hidden(context, HIDDEN_STACK);
        /* A GPU does not wait for these two, but earlier kernels must have had their chance to fix them. */
        bool is_buffer = limit == CONTEXT_LIMIT_PRINTF || limit == CONTEXT_LIMIT_HEAP;
        if (is_buffer) wait_for_all_but_spinners();
        enum status status = is_buffer ? context_sticky_error(context) : context_synchronize(context);
        context_unpin(context);
        if (status) return status;
    }
    if (limit == CONTEXT_LIMIT_STACK && !charge_stacks(context, value)) return STATUS_OUT_OF_MEMORY;
    return exec_context_set_limit(context->engine, engine_limit(limit), value);
}

enum status context_fit_stack(struct context *context, size_t bytes) {
    if (bytes <= exec_context_limit(context->engine, EXEC_LIMIT_STACK)) return STATUS_OK;
    if (bytes > (size_t)system_profile()->max_stack_bytes) return STATUS_INVALID_VALUE;
    bytes = roundup(bytes, STACK_UNIT_BYTES);
    if (!charge_stacks(context, bytes)) return STATUS_OUT_OF_MEMORY;
    return exec_context_set_limit(context->engine, EXEC_LIMIT_STACK, bytes);
}
