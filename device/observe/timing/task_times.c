#include "device/observe/timing/task_times.h"

#include <math.h>

#include "device/gpu/model/model.h"
#include "device/observe/timing/clocks.h"
#include "device/observe/timing/describe.h"
#include "device/observe/timing/feed.h"
#include "device/observe/timing/host_time.h"
#include "device/runtime/memory.h"
#include "device/runtime/observer.h"
#include "device/runtime/system.h"

static struct observer observer;

struct task_times *task_times_of(const struct task *task) { return observer_notes(&observer, task); }

static struct timing *timing_of_task(const struct task *task) { return task_times_of(task)->timing; }

static struct timing *following(struct timing *timing, const struct precedence *before, size_t count) {
    for (size_t i = 0; timing && i < count; i++)
        timing_follow(timing, timing_of_task(before[i].task), before[i].reason);
    return timing;
}

static bool unfolds(const struct task *task) {
    return task->work.kind == WORK_CUSTOM && task->work.custom.unfolds;
}

static void time_call(struct task *task, struct task_times *times, const struct placement *placement) {
    if (model_level() != MODEL_OFF) {
        timing_note_touches(task->context);
        bool loads = task->work.kind == WORK_KERNEL && task->work.kernel.loads &&
                     timing_holds_up(task->context, HIDDEN_FIRST_LAUNCH);
        struct timing *timing =
            timing_create(placement->stream, &task->work,
                          placement->count + (loads ? timing_count_tips(task->context) : 0));
        following(timing, placement->before, placement->count);
        if (loads) timing_follow_tips(timing, REASON_LOADING);
        times->timing = timing_submit(timing, placement->mode, unfolds(task));
    }
    times->start_ns = clocks_host_submit();
}

/* The stream's own work comes last in the list. If the host has waited for that, nothing new needs a mark. */
static void time_orphans(struct task *task, struct task_times *times, const struct placement *placement) {
    times->only_stands_for = !timing_is_pending(timing_of_task(placement->before[placement->count - 1].task));
    if (times->only_stands_for) {
        if (placement->count > 1) times->timing = timing_retain(timing_of_task(placement->before[0].task));
        return;
    }
    struct timing *mark = timing_create(placement->stream, &task->work, placement->count);
    if (mark) mark->operation.flags |= OPERATION_NO_CALL;
    times->timing =
        timing_submit(following(mark, placement->before, placement->count), SUBMIT_ASYNCHRONOUS, false);
}

static void time_part(struct task *task, struct task_times *times, const struct placement *placement) {
    struct task_times *outer = task_times_of(placement->outer);
    times->start_ns = outer->start_ns;
    if (placement->role == ROLE_LAST_PART) times->ends = outer;
    if (!outer->timing) return;
    struct timing *timing = placement->twin ? timing_retain(task_times_of(placement->twin)->of_twin) : NULL;
    if (!timing) timing = timing_create_within(outer->timing, task->context, &task->work, placement->count);
    times->timing = timing_submit_within(following(timing, placement->before, placement->count),
                                         outer->timing, unfolds(task));
    if (times->ends) timing_conclude(outer->timing, times->timing);
}

static void time_early(struct task *task, struct task_times *times, const struct placement *placement) {
    struct timing *timing = timing_create(placement->stream, &task->work, placement->twin_count + 2);
    times->of_twin = following(timing, placement->before, placement->count);
    if (task->work.kind == WORK_RECORD) times->timing = timing_retain(timing);
}

static void created(struct task *task, const struct placement *placement) {
    static void (*const by_role[])(struct task *, struct task_times *,
                                   const struct placement *) = {[ROLE_CALL] = time_call,
                                                                [ROLE_ORPHANS] = time_orphans,
                                                                [ROLE_PART] = time_part,
                                                                [ROLE_LAST_PART] = time_part,
                                                                [ROLE_EARLY] = time_early};
    if (by_role[placement->role]) by_role[placement->role](task, task_times_of(task), placement);
    task_times_of(task)->is_visible = host_time_is_measured() && describe_is_visible(&task->work);
    if (task_times_of(task)->is_visible) host_time_begin_visible();
}

static void follows(struct task *task, const struct task *before) {
    const struct task_times *earlier = task_times_of(before);
    struct task_times *times = task_times_of(task);
    times->start_ns = fmax(times->start_ns, fmax(earlier->start_ns, earlier->end_ns));
}

static void launches(struct task *task, struct exec_launch *launch) {
    struct task_times *times = task_times_of(task);
    clocks_begin(times);
    launch->measures = times->timing;
    launch->start_ns = (uint64_t)ceil(times->start_ns);
}

static void function_entered(struct task *task) {
    if (timing_of_task(task)) stopwatch_start(&task_times_of(task)->watch);
}

static void function_left(struct task *task) {
    if (timing_of_task(task)) stopwatch_stop(&task_times_of(task)->watch);
}

static void ended(struct task *task, enum status status) {
    struct task_times *times = task_times_of(task);
    struct timing *timing = times->only_stands_for ? NULL : times->timing;
    struct measurement *measurement = NULL;
    if (task->work.kind == WORK_KERNEL) {
        measurement = task->launch.measurement;
        task->launch.measurement = NULL;
    }
    if (timing && task->work.kind == WORK_HOST) timing->operation.slow_function_ns = times->watch.slow_ns;
    if (timing && timing->unknown && timing->state != TIMING_FED && task->work.kind == WORK_NATIVE)
        timing->work.native.demand.gathers = task->work.native.demand.gathers;
    if (times->ends && !status) times->ends->start_ns = times->start_ns;
    if (times->is_visible) host_time_end_visible();
    feed_note_progress();
    clocks_complete(times, timing, measurement);
    struct context_times *context = timing_context(task->context);
    if (context) context->latest_end_ns = fmax(context->latest_end_ns, times->end_ns);
}

static void released(struct task *task) {
    timing_release(task_times_of(task)->timing);
    timing_release(task_times_of(task)->of_twin);
}

static void wait_begun(struct host_wait *wait) {
    struct timing *timing = NULL;
    if (wait->kind != HOST_WAIT_QUERY && wait->kind != HOST_WAIT_OWN_TASK) timing_note_touches(wait->context);
    if (wait->kind >= HOST_WAIT_CONTEXT)
        timing = timing_begin_drain(wait->context, wait->kind == HOST_WAIT_CONTEXT_ASIDE);
    else if (wait->kind != HOST_WAIT_OWN_TASK)
        timing = timing_begin_wait(wait->context, wait->stream,
                                   wait->kind == HOST_WAIT_QUERY ? OPERATION_QUERY : OPERATION_SYNCHRONIZE,
                                   wait->count);
    wait->notes[observer.index] = following(timing, wait->tasks, wait->count);
}

/* Managed memory may be older than the model's start. A thread that stands in the way may be a brief one. */
static void watch_older_memory(void) {
    static int tries_left = 16;
    if (!tries_left || model_level() == MODEL_OFF || !timing_is_idle() || system_has_tasks()) return;
    tries_left--;
    host_touches_watch_all();
}

static void wait_ended(struct host_wait *wait) {
    const struct context_times *context =
        wait->kind >= HOST_WAIT_CONTEXT ? timing_context(wait->context) : NULL;
    if (context) clocks_host_reach(context->latest_end_ns);
    for (size_t i = 0; i < wait->count; i++) clocks_host_reach(task_times_of(wait->tasks[i].task)->end_ns);
    timing_end_wait(wait->notes[observer.index]);
    watch_older_memory();
}

static void hidden_wait(struct context *context, enum hidden_wait why, bool *is_in_vain) {
    if (!*is_in_vain) timing_wait_hidden(context, why);
}

/* What shares a region with others leaves its pages where they are. */
static void memory_freed(const struct allocation *allocation) {
    const struct region *region = allocation->region;
    if (allocation->context && allocation->kind == MEMORY_MANAGED && region &&
        region->used <= memory_room(allocation->bytes))
        timing_forget_managed(allocation->context, region->address, region->bytes);
}

void task_times_subscribe(void) {
    observer = (struct observer){.created = created,
                                 .follows = follows,
                                 .launches = launches,
                                 .function_entered = function_entered,
                                 .function_left = function_left,
                                 .ended = ended,
                                 .released = released,
                                 .wait_begun = wait_begun,
                                 .wait_ended = wait_ended,
                                 .submitted = feed_relieve,
                                 .hidden_wait = hidden_wait,
                                 .stopping = feed_settle_context,
                                 .memory_freed = memory_freed,
                                 .advising = feed_settle_all,
                                 .task_bytes = sizeof(struct task_times)};
    observer_subscribe(&observer);
}

enum status task_times_elapsed(const struct task *first, const struct task *last, double *elapsed_ns) {
    struct timing *start = timing_retain(timing_of_task(first)), *end = timing_retain(timing_of_task(last));
    bool known = start && end && feed_settle(start) && feed_settle(end);
    if (known) *elapsed_ns = end->span.start_ns - start->span.start_ns;
    timing_release(start);
    timing_release(end);
    return known ? STATUS_OK : STATUS_OUT_OF_MEMORY;
}
