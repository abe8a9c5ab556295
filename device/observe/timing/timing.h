/* Timings: the operations of the timeline, as a running process makes them.
 *
 * A task has one beside it once the model is on, and so has each wait of the host. They are fed to the
 * timeline in the order of submission, each as soon as its cost is known, so how fast the tasks really run
 * changes nothing. Every function here takes NULL for a timing, which is all there is while the model is off.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "device/gpu/model/native.h"
#include "device/gpu/timeline/timeline.h"
#include "device/observe/timing/wall.h"
#include "device/runtime/context.h"
#include "device/runtime/space/touches.h"
#include "device/runtime/stream.h"

struct measurement;

enum timing_state {
    TIMING_OUTSIDE, /* It joins the queue when its task is done, if it has not before. */
    TIMING_QUEUED,
    TIMING_BEHIND, /* It joins the queue again when a dependency that left it has been fed. */
    TIMING_FED,
};

/* What the timings of one context share. */
struct context_times {
    const struct context *context;
    struct timing *tips;     /* Those that nothing in the context follows, and the host has not waited for. */
    uint64_t drained_serial; /* The host has waited for all timings up to this one. */
    double latest_end_ns;    /* Of its finished tasks, by the clocks that kernels read. */
    uint64_t wall_end_ns;    /* Of its timings that have been fed; see wall.h. */
    bool may_run_kernels;    /* One has been submitted since it last had no tips. */
    struct context_times *next;
};

/* NULL when out of memory. */
struct context_times *timing_context(const struct context *context);

enum { TIMING_MOST_FLAGS = 4 };

struct timing {
    struct operation operation;
    struct span span;
    struct context_times *owner;
    uint64_t serial, note;
    unsigned references;
    enum timing_state state;
    bool unknown; /* It cannot be fed before its task is done. */
    bool seen;    /* The host has waited for it. */
    bool sole;    /* All that was submitted before it must be done before it can start. */
    bool clocked; /* A kernel may read a clock that depends on it. */
    double clock_start_ns, clock_end_ns; /* See clocks.h. */
    double host_ns;                      /* As measured. The operation has it only if it is long. */
    double native_alone_ns;              /* Of native work, with no regard to the caches. */
    struct wall_times wall;

    /* These last until it is fed. The work has no parameters, arguments or event. */
    struct work work;
    struct measurement *measurement;
    struct operation_range *ranges;
    struct native_traffic *traffic; /* Of native work: one for each of its ranges. */
    struct host_touches touches;    /* Of a mark. */
    /* Of a kernel: the small managed allocations that it is given, which a sample of its accesses may miss.
     */
    uint64_t flags[TIMING_MOST_FLAGS];

    struct timing *prev, *next; /* In the queue, or among those behind another. */
    struct timing *behind;
    struct timing *prev_tip, *next_tip; /* Among those of its context that nothing follows yet. */
    struct prerequisite before[];       /* Each holds a reference, until it is fed. */
};

struct timing *timing_retain(struct timing *timing);
void timing_release(struct timing *timing);

static inline struct timing *timing_of(const struct span *span) {
    return (struct timing *)((const char *)span - offsetof(struct timing, span));
}

/* Makes a timing with room for `capacity` dependencies. The work is a call's, or a node's of the graph that
 * `outer` stands for. Work that unfolds gets only the start of its timing: see timing_submit. */
struct timing *timing_create(const struct stream *stream, const struct work *work, size_t capacity);
struct timing *timing_create_within(const struct timing *outer, struct context *context,
                                    const struct work *work, size_t capacity);
void timing_follow(struct timing *timing, struct timing *before, enum timeline_reason reason);
/* To follow these is to follow all of the context's work. */
size_t timing_count_tips(const struct context *context);
void timing_follow_tips(struct timing *timing, enum timeline_reason reason);

/* These two queue a timing, and trade the caller's reference for one to the timing that its task must keep.
 * For work that unfolds that is a new one, which ends it, and which its nodes are `within`. */
struct timing *timing_submit(struct timing *timing, enum submit_mode mode, bool unfolds);
struct timing *timing_submit_within(struct timing *timing, struct timing *outer, bool unfolds);
/* One unfolding of `outer` ends with `last`. */
void timing_conclude(struct timing *outer, struct timing *last);

/* Its task is done. Takes over the measurement, which may be NULL. */
void timing_complete(struct timing *timing, struct measurement *measurement);
/* Whether the host has waited for all that it has submitted. */
bool timing_is_idle(void);
/* Whether it has yet to wait for this. */
bool timing_is_pending(const struct timing *timing);
/* Managed memory has been freed, so no device has it any more. */
void timing_forget_managed(struct context *context, uint64_t address, uint64_t bytes);
/* Before a call's own timing: queues what the host has touched of managed memory, if anything. */
void timing_note_touches(struct context *context);

/* A wait of the host is made before the real one, and ended after it. The stream may be NULL. */
struct timing *timing_begin_wait(struct context *context, const struct stream *stream,
                                 enum operation_kind kind, size_t capacity);
struct timing *timing_begin_drain(struct context *context, bool implied);
void timing_end_wait(struct timing *wait);
/* Whether the context has work for which a GPU has been seen to wait there. */
bool timing_holds_up(const struct context *context, enum hidden_wait why);
/* A wait that need not really happen. It does wait, as feed_settle does. */
void timing_wait_hidden(struct context *context, enum hidden_wait why);
