#include "device/observe/timing/timing.h"

#include <stdlib.h>
#include <utlist.h>

#include "device/gpu/model/model.h"
#include "device/observe/timing/clocks.h"
#include "device/observe/timing/describe.h"
#include "device/observe/timing/feed.h"
#include "device/observe/timing/host_time.h"
#include "device/runtime/system.h"

/* Less of the host's time than this would add more noise to the program's events than truth. */
#define LONG_HOST_NS 2000000

static uint64_t last_serial;
static size_t tip_count; /* In all contexts. */

struct timing *timing_retain(struct timing *timing) {
    if (timing) timing->references++;
    return timing;
}

void timing_release(struct timing *timing) {
    if (!timing || --timing->references) return;
    feed_drop_inputs(timing);
    free(timing);
}

struct context_times *timing_context(const struct context *context) {
    static struct context_times *all;
    struct context_times *found;
    LL_SEARCH_SCALAR(all, found, context, context);
    if (found || !(found = calloc(1, sizeof *found))) return found;
    found->context = context;
    LL_APPEND(all, found);
    return found;
}

static struct timing *allocate(const struct context *context, size_t capacity) {
    struct context_times *owner = timing_context(context);
    struct timing *timing = owner ? malloc(sizeof *timing + capacity * sizeof *timing->before) : NULL;
    if (!timing) {
        feed_give_up();
        return NULL;
    }
    *timing = (struct timing){.operation.device = (uint8_t)context->device->ordinal,
                              .owner = owner,
                              .serial = ++last_serial,
                              .references = 1};
    return timing;
}

static struct timing *create_for_call(struct context *context, const struct stream *stream, size_t capacity) {
    static uint32_t thread_count;
    static __thread uint32_t thread; /* Its number plus one. */
    struct timing *timing = model_level() == MODEL_OFF ? NULL : allocate(context, capacity);
    if (!timing) return NULL;
    if (!thread) thread = ++thread_count;
    timing->operation.thread = thread - 1;
    timing->clocked = clocks_are_read();
    wall_note_call(timing);
    if (!stream) return timing;
    timing->operation.stream = stream->serial;
    timing->operation.queue = stream->queue;
    timing->operation.priority = stream->priority;
    timing->operation.flags = stream_is_legacy(stream) ? OPERATION_LEGACY : 0;
    return timing;
}

struct timing *timing_create(const struct stream *stream, const struct work *work, size_t capacity) {
    struct timing *timing = create_for_call(stream_context(stream), stream, capacity);
    if (!timing) return NULL;
    timing->note = feed_note_call();
    describe_work(timing, work);
    return timing;
}

static void inherit(struct timing *timing, const struct timing *outer) {
    timing->operation.thread = outer->operation.thread;
    timing->operation.stream = outer->operation.stream;
    timing->operation.queue = outer->operation.queue;
    timing->operation.flags |= OPERATION_IN_GRAPH | (outer->operation.flags & OPERATION_LEGACY);
    timing->note = outer->note;
    timing->wall = outer->wall;
    timing->clocked = outer->clocked;
    if (timing->work.kind != WORK_KERNEL) timing->operation.priority = outer->operation.priority;
}

struct timing *timing_create_within(const struct timing *outer, struct context *context,
                                    const struct work *work, size_t capacity) {
    struct timing *timing = outer ? allocate(context, capacity + 1) : NULL;
    if (timing) describe_work(timing, work);
    return timing;
}

void timing_follow(struct timing *timing, struct timing *before, enum timeline_reason reason) {
    if (!timing || !before) return;
    timing->before[timing->operation.dependency_count++] =
        (struct prerequisite){&timing_retain(before)->span, reason};
}

size_t timing_count_tips(const struct context *context) {
    const struct context_times *owner = timing_context(context);
    const struct timing *tip;
    size_t count;
    DL_COUNT2(owner ? owner->tips : NULL, tip, count, next_tip);
    return count;
}

void timing_follow_tips(struct timing *timing, enum timeline_reason reason) {
    if (!timing) return;
    uint32_t known = timing->operation.dependency_count;
    struct timing *tip;
    DL_FOREACH2(timing->owner->tips, tip, next_tip) {
        uint32_t i = 0;
        while (i < known && timing->before[i].span != &tip->span) i++;
        if (i == known) timing_follow(timing, tip, reason);
    }
}

static void add_tip(struct timing *timing) {
    DL_APPEND2(timing->owner->tips, timing, prev_tip, next_tip);
    timing_retain(timing);
    tip_count++;
}

/* To wait for a device is to wait for its tips, so only work of the same context can stand for one, and only
 * if its task really follows it. */
static void cover_tips(struct timing *timing) {
    for (uint32_t i = 0; i < timing->operation.dependency_count; i++) {
        struct timing *tip = timing_of(timing->before[i].span);
        if (!tip->prev_tip || tip->owner != timing->owner || timing->before[i].reason == REASON_LOADING)
            continue;
        DL_DELETE2(tip->owner->tips, tip, prev_tip, next_tip);
        tip->prev_tip = NULL;
        tip->references--; /* The dependency has another. */
        tip_count--;
    }
    timing->sole = !tip_count;
}

static struct timing *enclose(struct timing *start, struct timing *outer) {
    struct timing *end = allocate(start->owner->context, 1);
    feed_enter(start, outer);
    if (end) {
        inherit(end, start);
        end->unknown = true;
        timing_follow(end, start, REASON_GRAPH);
    }
    timing_release(start);
    return end;
}

static void take_host_time(struct timing *timing) {
    timing->host_ns = host_time_take();
    if (timing->host_ns < LONG_HOST_NS) return;
    timing->operation.host_ns = timing->host_ns;
    clocks_host_pass(timing->host_ns);
}

struct timing *timing_submit(struct timing *timing, enum submit_mode mode, bool unfolds) {
    if (!timing) return NULL;
    bool blocks = mode == SUBMIT_BLOCKING;
    if (!(timing->operation.flags & OPERATION_NO_CALL)) take_host_time(timing);
    if (!timing->owner->tips) timing->owner->may_run_kernels = false;
    timing->owner->may_run_kernels |= unfolds || timing->operation.kind == OPERATION_KERNEL;
    cover_tips(timing);
    if (unfolds) {
        bool sole = timing->sole;
        timing->operation.kind = OPERATION_GRAPH;
        if (!(timing = enclose(timing, NULL))) return NULL;
        timing->sole = sole;
    }
    if (blocks) timing->operation.flags |= OPERATION_BLOCKS;
    timing->seen = blocks;
    if (!blocks) add_tip(timing);
    /* What other threads submit while this one waits for a transfer does not come after it. */
    if (mode < SUBMIT_PAGEABLE || timing->unknown) feed_enter(timing, NULL);
    return timing;
}

struct timing *timing_submit_within(struct timing *timing, struct timing *outer, bool unfolds) {
    if (!timing || !outer) return timing;
    inherit(timing, outer);
    bool is_root = true;
    for (uint32_t i = 0; i < timing->operation.dependency_count; i++)
        is_root &= timing->before[i].reason != REASON_GRAPH;
    if (is_root) timing_follow(timing, timing_of(outer->before[0].span), REASON_GRAPH);
    if (unfolds) timing = enclose(timing, outer);
    if (timing) feed_enter(timing, outer);
    return timing;
}

void timing_conclude(struct timing *outer, struct timing *last) {
    if (!outer || !last) return;
    timing_release(timing_of(outer->before[0].span));
    outer->before[0].span = &timing_retain(last)->span;
}

void timing_complete(struct timing *timing, struct measurement *measurement) {
    if (!timing || timing->state == TIMING_FED) {
        measurement_free(measurement);
        return;
    }
    timing->measurement = measurement;
    timing->unknown = false;
    if (timing->state == TIMING_OUTSIDE)
        feed_enter(timing, NULL);
    else
        feed_pump();
}

bool timing_is_idle(void) { return !tip_count; }

bool timing_is_pending(const struct timing *timing) {
    return timing && !timing->seen && timing->serial > timing->owner->drained_serial;
}

void timing_forget_managed(struct context *context, uint64_t address, uint64_t bytes) {
    struct timing *mark = create_for_call(context, NULL, 0);
    if (!mark) return;
    mark->note = feed_note_call();
    mark->operation.flags = OPERATION_NO_CALL;
    mark->work.prefetch = (struct work_prefetch){address, bytes, -1};
    feed_enter(mark, NULL);
    timing_release(mark);
}

void timing_note_touches(struct context *context) {
    if (runner_is_current()) return;
    struct host_touches touches = host_touches_take();
    struct timing *mark = touches.count ? create_for_call(context, NULL, 0) : NULL;
    if (!mark) {
        free(touches.runs);
        return;
    }
    mark->note = feed_note_call();
    mark->operation.flags = OPERATION_NO_CALL;
    mark->touches = touches;
    take_host_time(mark);
    feed_enter(mark, NULL);
    timing_release(mark);
}

struct timing *timing_begin_wait(struct context *context, const struct stream *stream,
                                 enum operation_kind kind, size_t capacity) {
    struct timing *wait = runner_is_current() ? NULL : create_for_call(context, stream, capacity);
    if (wait) wait->operation.kind = kind;
    return wait;
}

struct timing *timing_begin_drain(struct context *context, bool implied) {
    struct timing *wait = timing_begin_wait(context, NULL, OPERATION_SYNCHRONIZE, timing_count_tips(context));
    if (!wait) return NULL;
    wait->operation.flags = implied ? OPERATION_IMPLIED : 0;
    timing_follow_tips(wait, REASON_SYNCHRONIZE);
    wait->owner->drained_serial = wait->serial;
    return wait;
}

/* A program may poll any number of times, so a query that tells the host nothing new is no operation. */
static void enter_wait(struct timing *wait) {
    bool counts =
        wait->operation.kind == OPERATION_SYNCHRONIZE && !(wait->operation.flags & OPERATION_IMPLIED);
    for (uint32_t i = 0; i < wait->operation.dependency_count; i++) {
        struct timing *awaited = timing_of(wait->before[i].span);
        counts |= !awaited->seen;
        awaited->seen = true;
    }
    if (wait->operation.kind == OPERATION_QUERY) host_time_note_answer();
    if (!counts) return;
    take_host_time(wait);
    wait->note = feed_note_call();
    cover_tips(wait);
    feed_enter(wait, NULL);
    if (wait->operation.hidden_wait) feed_settle(wait);
    if (wait->sole && wait->state == TIMING_FED) clocks_host_reach(wait->span.return_ns);
}

void timing_end_wait(struct timing *wait) {
    if (wait) enter_wait(wait);
    timing_release(wait);
}

bool timing_holds_up(const struct context *context, enum hidden_wait why) {
    const struct context_times *owner = timing_context(context);
    return owner && owner->tips && (owner->may_run_kernels || why == HIDDEN_LOAD || why == HIDDEN_UNLOAD);
}

void timing_wait_hidden(struct context *context, enum hidden_wait why) {
    if (!timing_holds_up(context, why)) return;
    timing_note_touches(context);
    struct timing *wait = timing_begin_drain(context, true);
    if (wait) wait->operation.hidden_wait = why;
    timing_end_wait(wait);
}
