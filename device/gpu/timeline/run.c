/* Timing a run that was read from a file, and so may hold anything. */
#include <stdlib.h>

#include "device/gpu/timeline/timeline.h"

#define MOST_THREADS (1 << 24)
#define LONGEST_NS 1e18

static bool is_time(double time_ns) { return time_ns >= 0 && time_ns <= LONGEST_NS; }

static bool is_valid(const struct operation *operation) {
    const struct kernel_demand *kernel = &operation->kernel;
    if (operation->kind >= OPERATION_KIND_COUNT || operation->route >= ROUTE_COUNT ||
        operation->device >= TIMELINE_MAX_DEVICES || operation->thread >= MOST_THREADS ||
        !is_time(operation->host_ns))
        return false;
    if (operation_is_wait(operation)) return operation->hidden_wait < HIDDEN_COUNT;
    if (operation->kind == OPERATION_HOST_FUNCTION) return is_time(operation->slow_function_ns);
    if (operation_moves_bytes(operation)) return is_time(operation->transfer.managed_ns);
    return operation->kind != OPERATION_KERNEL ||
           (is_time(kernel->alone_ns) && is_time(kernel->setup_ns) && is_time(kernel->block_ns) &&
            is_time(kernel->sm_ns) && is_time(kernel->memory_ns) && is_time(kernel->link_ns));
}

static bool resolve(const struct dependency *dependencies, size_t count, const struct span *spans,
                    size_t known, struct prerequisite *before) {
    for (size_t i = 0; i < count; i++) {
        if (dependencies[i].operation - 1 >= known || dependencies[i].reason >= REASON_COUNT) return false;
        before[i] = (struct prerequisite){&spans[dependencies[i].operation - 1],
                                          (enum timeline_reason)dependencies[i].reason};
    }
    return true;
}

bool timeline_run(const struct profile *profile, const struct operation *operations, size_t count,
                  const struct dependency *dependencies, const double *host_ns, struct span *spans) {
    size_t most = 1;
    for (size_t i = 0; i < count; i++)
        if (operations[i].dependency_count > most) most = operations[i].dependency_count;
    struct prerequisite *before = calloc(most, sizeof *before);
    struct timeline *timeline = timeline_create(profile, NULL);
    bool good = before && timeline;
    for (size_t i = 0; good && i < count; dependencies += operations[i++].dependency_count) {
        struct operation operation = operations[i];
        if (host_ns) operation.host_ns = host_ns[i];
        good = is_valid(&operation) && resolve(dependencies, operation.dependency_count, spans, i, before) &&
               timeline_add(timeline, &operation, before, &spans[i]);
    }
    timeline_destroy(timeline);
    free(before);
    return good;
}
