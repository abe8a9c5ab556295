/* A kernel's cost is known only when it has really run, and all that was submitted after it queues behind it.
 * So a program that asks the time may have to wait for a kernel that it has not waited for itself.
 *
 * That kernel may in turn be waiting for the host. When all that runs is found waiting (standstill.h), the
 * kernel leaves the queue, and so does all that depends on it. They are
 * timed as if they had been submitted when it was done, which is after whatever released it. */
#include "device/observe/timing/feed.h"

#include <stdlib.h>
#include <sys/param.h>
#include <utlist.h>

#include "base/clock.h"
#include "device/gpu/model/model.h"
#include "device/observe/timing/clocks.h"
#include "device/observe/timing/costing.h"
#include "device/observe/timing/reader.h"
#include "device/observe/timing/standstill.h"
#include "device/runtime/deferred.h"
#include "device/runtime/system.h"

#define MOST_QUEUED 8192
#define NAP_NS 50000
#define LONGEST_NAP_NS 2000000

static const struct timed_reader *reader;
static struct timeline *timeline;
static struct timing *queue;
static size_t queued_count;
static uint64_t moves;    /* How often the queue's head has changed. */
static unsigned awaiting; /* Threads in await_move. */
static bool broken;

void timed_reader_set(const struct timed_reader *new_reader) { reader = new_reader; }
bool feed_has_reader(void) { return reader; }
uint64_t feed_note_call(void) { return reader ? reader->calling() : 0; }

void feed_give_up(void) {
    if (!broken) message_error("there is no memory left to model time");
    broken = true;
}

void feed_drop_inputs(struct timing *timing) {
    for (uint32_t i = 0; i < timing->operation.dependency_count; i++)
        timing_release(timing_of(timing->before[i].span));
    timing->operation.dependency_count = 0;
    free(timing->ranges);
    free(timing->traffic);
    free(timing->touches.runs);
    timing->touches = (struct host_touches){0};
    measurement_free(timing->measurement);
    timing->ranges = NULL;
    timing->traffic = NULL;
    timing->measurement = NULL;
    work_drop(&timing->work);
}

static void append(struct timing *timing) {
    DL_APPEND(queue, timing);
    timing->state = TIMING_QUEUED;
    queued_count++;
}

static struct timing *take_head(enum timing_state state) {
    struct timing *head = queue;
    DL_DELETE(queue, head);
    head->state = state;
    queued_count--;
    moves++;
    return head;
}

void feed_enter(struct timing *timing, struct timing *outer) {
    append(timing_retain(timing));
    if (outer && outer->state == TIMING_QUEUED) {
        DL_DELETE(queue, timing);
        DL_PREPEND_ELEM(queue, outer, timing);
    }
    feed_pump();
}

static bool report(const struct timing *timing, struct timed_operation *timed) {
    uint32_t count = timing->operation.dependency_count;
    struct dependency *dependencies = malloc((count + 1) * sizeof *dependencies);
    if (!dependencies) return false;
    for (uint32_t i = 0; i < count; i++)
        dependencies[i] = (struct dependency){timing->before[i].span->number, timing->before[i].reason};
    timed->number = timing->span.number;
    timed->note = timing->note;
    timed->host_ns = timing->host_ns;
    timed->operation = &timing->operation;
    timed->dependencies = dependencies;
    timed->ranges = timing->ranges;
    reader->report(timed);
    free(dependencies);
    return true;
}

static void ended(struct span *span) { timing_release(timing_of(span)); }

static bool feed(struct timing *timing) {
    struct kernel_cost cost;
    struct timed_operation timed = {0};
    if (!timeline && !(timeline = timeline_create(system_profile(), ended))) return false;
    if (!costing_complete(timing, &cost, &timed)) return false;
    if (!operation_is_wait(&timing->operation)) timing_retain(timing); /* Until it has ended. */
    if (!timeline_add(timeline, &timing->operation, timing->before, &timing->span)) return false;
    clocks_note_fed(timing);
    wall_note_fed(timing);
    return !reader || report(timing, &timed);
}

/* A kernel does not really wait for its loading, so for that it is not put behind work that has left the
 * queue. */
static struct timing *find_unfed_dependency(struct timing *timing) {
    uint32_t *count = &timing->operation.dependency_count;
    for (uint32_t i = 0; i < *count;) {
        struct timing *before = timing_of(timing->before[i].span);
        if (before->state == TIMING_FED) {
            i++;
            continue;
        }
        if (timing->before[i].reason != REASON_LOADING) return before;
        timing->before[i] = timing->before[--*count];
        timing_release(before);
    }
    return NULL;
}

static void feed_head(void) {
    struct timing *timing = take_head(TIMING_FED), *other, *next;
    if (!broken && !feed(timing)) feed_give_up();
    DL_FOREACH_SAFE (timing->behind, other, next) append(other);
    timing->behind = NULL;
    feed_drop_inputs(timing);
    timing_release(timing);
}

void feed_pump(void) {
    static bool pumping; /* Letting go of a module can end more tasks. */
    if (pumping) return;
    pumping = true;
    while (queue) {
        struct timing *before = find_unfed_dependency(queue);
        if (before) {
            struct timing *timing = take_head(TIMING_BEHIND);
            DL_APPEND(before->behind, timing);
        } else if (queue->unknown) {
            break;
        } else {
            feed_head();
        }
    }
    pumping = false;
}

void feed_note_progress(void) {
    if (awaiting) exec_look_afresh();
}

/* Lets the lock go until the queue has moved on. */
static void await_move(void) {
    uint64_t seen = moves;
    awaiting++;
    exec_look_afresh();
    for (long nap_ns = NAP_NS; moves == seen; nap_ns = MIN(2 * nap_ns, LONGEST_NAP_NS)) {
        deferred_run_one();
        if (moves == seen && standstill_has_come()) {
            timing_release(take_head(TIMING_OUTSIDE));
            feed_pump();
            break;
        }
        system_unlock();
        clock_sleep_ns(nap_ns);
        system_lock();
    }
    awaiting--;
}

static bool is_final(const struct timing *timing) {
    return timing->state == TIMING_FED && !timing->span.node;
}

bool feed_settle(const struct timing *timing) {
    while (queue && !is_final(timing)) await_move();
    return !broken && is_final(timing);
}

static bool holds_kernel_of(const struct context *context) {
    const struct timing *timing;
    DL_FOREACH (queue, timing)
        if (timing->owner->context == context && timing->operation.kind == OPERATION_KERNEL) return true;
    return false;
}

void feed_settle_context(struct context *context) {
    while (holds_kernel_of(context)) await_move();
}

void feed_settle_all(void) {
    while (queue) await_move();
}

void feed_relieve(void) {
    if (queued_count <= MOST_QUEUED) return;
    while (queued_count > MOST_QUEUED / 2) await_move();
}

bool feed_forecast(const struct timing *timing, double *start_ns) {
    if (broken || queue != timing) return false;
    if (!timeline && !(timeline = timeline_create(system_profile(), ended))) return false;
    *start_ns = timeline_forecast_start(timeline, &timing->operation, timing->before);
    return true;
}
