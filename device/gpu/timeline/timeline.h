/* The timeline: a discrete-event simulation of host threads, hardware queues, engines and links.
 *
 * It is a pure function of a profile and a sequence of operations, and knows nothing of real time. A process
 * feeds it as it goes, and a report feeds it the same operations again, or changed ones. docs/timeline.md
 * describes the mechanisms. Calls on one timeline must not overlap. */
#pragma once

#include <stddef.h>

#include "device/gpu/profiles/profile.h"
#include "device/gpu/timeline/operation.h"

#define TIMELINE_MAX_DEVICES 32
#define TIMELINE_MAX_QUEUES 1024
/* A pageable source up to this size fits the driver's staging buffers, so the host need not wait. */
#define TIMELINE_STAGED_BYTES (2 << 20)

struct timeline;

/* `ended`, which may be NULL, is told when an operation on a device has ended, which can be before the call
 * that adds it returns. It must not call the timeline. Returns NULL when out of memory. */
struct timeline *timeline_create(const struct profile *profile, void (*ended)(struct span *span));
void timeline_destroy(struct timeline *timeline);

/* What an operation waits for. */
struct prerequisite {
    const struct span *span;
    enum timeline_reason reason;
};

/* Makes the operation's call, which moves its thread's clock. `before` has its dependency_count entries. The
 * span must stay in place until it is final. Returns false when out of memory, having added nothing. */
bool timeline_add(struct timeline *timeline, const struct operation *operation,
                  const struct prerequisite *before, struct span *span);
/* Lets all that was added come to its end. */
void timeline_finish(struct timeline *timeline);

/* When a kernel would start if it were added now, and when an operation will end, without moving the device
 * on. They are exact for work that runs one thing at a time, and estimates for the rest. */
double timeline_forecast_start(const struct timeline *timeline, const struct operation *kernel,
                               const struct prerequisite *before);
double timeline_forecast_end(const struct span *span);

/* Times a whole run. `dependencies` has those of each operation in turn, and operation N gets spans[N - 1].
 * `host_ns`, unless it is NULL, has a host_ns for each to take the place of its own.
 * Returns false when out of memory, or if an operation is not valid. */
bool timeline_run(const struct profile *profile, const struct operation *operations, size_t count,
                  const struct dependency *dependencies, const double *host_ns, struct span *spans);

/* From its turn to its end, with nothing in its way and nothing in the host's cache. */
double timeline_alone_ns(const struct profile *profile, const struct operation *operation);
/* The part of that before its span begins. */
double timeline_lead_ns(const struct profile *profile, const struct operation *operation);
/* What a kernel's start takes even in a graph is the device's own setup of its grid, and a tracer counts that
 * as the kernel's time. */
double timeline_setup_ns(const struct profile *profile);
/* What a pinned copy reaches over the link to the host, in bytes per nanosecond. */
double timeline_link_gbps(const struct profile *profile, bool upload);
