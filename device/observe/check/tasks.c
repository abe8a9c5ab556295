#include "device/observe/check/tasks.h"

#include <string.h>
#include <sys/param.h>
#include <utlist.h>

#include "device/abi/abi.h"
#include "device/observe/check/calls.h"
#include "device/observe/check/explain.h"
#include "device/observe/check/flags.h"
#include "device/observe/check/guards.h"
#include "device/observe/check/hidden_waits.h"
#include "device/observe/check/unfinished.h"
#include "device/observe/check/uses.h"
#include "device/runtime/memory.h"
#include "device/runtime/observer.h"

struct context_order {
    const struct context *context;
    struct order ended;
    struct context_order *next;
};

static struct observer observer;
static struct context_order *contexts;
static struct order host;
static size_t unfinished_host_functions;

static struct checked_task **notes_of(const struct task *task) { return observer_notes(&observer, task); }
static struct checked_task *checked_of(const struct task *task) { return *notes_of(task); }

struct origin tasks_origin(const struct task *task) { return checked_of(task)->origin; }

static struct context_order *order_of(const struct context *context) {
    struct context_order *found;
    LL_SEARCH_SCALAR(contexts, found, context, context);
    if (found) return found;
    found = check_allocate(sizeof *found);
    found->context = context;
    LL_PREPEND(contexts, found);
    return found;
}

static void tell_host(const struct order *order) {
    order_join(&host, order);
    guards_lift(&host);
    if (!unfinished_has_tasks()) footprints_settle(&host);
}

static void prepare_allocation(struct checked_task *checked, const struct work_memory *memory) {
    const struct allocation *allocation = memory_find_even_dormant(memory->address);
    if (!allocation) return;
    checked->allocated = tracked_create(memory->address, memory->bytes, allocation->kind, checked->origin);
    checked->allocated->stream_ordered = true;
}

/* The program has lost the memory already, though its stream has not. */
static void note_free(const struct checked_task *checked) {
    struct tracked *tracked = tracked_find(checked->freed_address);
    if (tracked && !tracked->freed.call) tracked->freed = checked->origin;
    tracked_release(tracked);
}

static void created(struct task *task, const struct placement *placement) {
    const struct task *outer = placement->outer;
    const struct work *work = &task->work;
    struct checked_task *checked = *notes_of(task) = check_allocate(sizeof *checked);
    *checked =
        (struct checked_task){.references = 1, .serial = task->serial, .lock = PTHREAD_MUTEX_INITIALIZER};
    if (outer) (checked->outer = checked_of(outer))->references++;
    pieces_begin_task(&checked->moment, outer ? &checked_of(outer)->moment : NULL);
    guards_join_polled(&host);
    order_join(&checked->order, outer ? &checked_of(outer)->order : &host);
    if (placement->freed_address ||
        (work->kind != WORK_NOTHING && work->kind != WORK_RECORD && work->kind != WORK_WAIT))
        checked->origin.call = outer ? checked_of(outer)->origin.call : calls_site();
    if (work->kind == WORK_KERNEL) checked->origin.kernel = check_require(strdup(work->kernel.code->name));
    if (work->kind == WORK_ALLOCATE) prepare_allocation(checked, &work->memory);
    checked->freed_address = placement->freed_address;
    if (checked->freed_address && !outer) note_free(checked);
    unfinished_add_task();
    unfinished_host_functions += work->kind == WORK_HOST;
    finding_note_work();
    if (placement->role == ROLE_CALL) hidden_waits_check_launch(task);
}

static void follows(struct task *task, const struct task *before) {
    order_join(&checked_of(task)->order, &checked_of(before)->order);
}

/* A host function may fill or read the buffer in its turn, or let another thread do so. */
static void left_in_flight(struct task *task) {
    if (!unfinished_host_functions) guards_add(checked_of(task), &task->work);
}

static void free_in_order(uint64_t address, struct origin origin, const struct order *order) {
    struct tracked *tracked = tracked_find(address);
    if (tracked && tracked->state == TRACKED_LIVE) {
        tracked->stream_ordered = true;
        if (!tracked->freed.call) tracked->freed = origin;
        footprints_free(tracked, order);
        tracked_free(address, 1, origin);
        footprints_forget(tracked);
    }
    tracked_release(tracked);
}

static void memory_freed_now(uint64_t address) {
    free_in_order(address, (struct origin){.call = calls_site()}, &host);
}

static void give_stamp(struct checked_task *checked) {
    checked->stamp = order_extend(&checked->order);
    flags_begin(checked);
}

void tasks_signal_host(struct checked_task *checked) {
    flags_follow(checked, &host);
    tell_host(&checked->order);
}

void tasks_may_signal_host(struct checked_task *checked) {
    flags_follow(checked, &host);
    guards_lift(&checked->order);
}

static void signals(struct task *task, uint64_t address, uint64_t bytes, bool writes) {
    struct checked_task *checked = checked_of(task);
    give_stamp(checked);
    uses_touch(checked, &(struct task_range){{address, bytes, bytes}, {bytes, 1, 1}, .use = USE_ANY_DEVICE},
               writes ? TOUCH_SIGNAL : TOUCH_POLL);
    if (writes) {
        tracked_mark_written(address, bytes);
        if (flags_meet_host(checked)) tasks_signal_host(checked);
        return;
    }
    guards_drop_waiting();
    /* Footprints are empty unless stream races are sought, and the other checks need this order too. */
    const struct context_order *each;
    LL_FOREACH (contexts, each) order_join(&checked->order, &each->ended);
}

static void begun(struct task *task) {
    struct checked_task *checked = checked_of(task);
    const struct work *work = &task->work;
    if (work_touches_memory(work) || checked->allocated) give_stamp(checked);
    checked->computes = unfinished_computes(work);
    guards_begin(checked);
    if (checked->computes) unfinished_begin_computing(checked->origin);
    if (checked->allocated) {
        checked->allocated->made_at = checked->stamp;
        tracked_make_live(checked->allocated);
    }
    if (checked->freed_address) free_in_order(checked->freed_address, checked->origin, &checked->order);
    if (work->kind == WORK_HOST) tell_host(&checked->order);
    if (work->kind == WORK_HOST) guards_drop_waiting();
}

static void launches(struct task *task, struct exec_launch *launch) { launch->checked = checked_of(task); }

static void uses(struct task *task, const struct task_range *ranges, size_t count) {
    uses_check(checked_of(task), &task->work, ranges, count);
}

static void ended(struct task *task, enum status status) {
    struct checked_task *checked = checked_of(task);
    struct finding finding;
    if (status && checked->is_blamed) finding_note_fault();
    if (status && !task->context->fault && work_is_launch(&task->work) && !finding_explains_fault() &&
        finding_begin(&finding, CHECK_FAULT, checked->origin.call, NULL)) {
        finding_add(&finding, checked->origin, "the kernel that is launched here ended with error %d",
                    status);
        finding_write(&finding);
    }
    if (checked->listens) guards_drop_waiting();
    guards_end(checked);
    flags_follow(checked, &host);
    if (checked->stamp.number) flags_end(checked);
    footprints_end(checked);
    pieces_end_task(&checked->moment);
    tracked_release(checked->allocated);
    checked->allocated = NULL;
    if (checked->outer) order_join(&checked->outer->order, &checked->order);
    order_join(&order_of(task->context)->ended, &checked->order);
    unfinished_host_functions -= task->work.kind == WORK_HOST;
    if (checked->computes) unfinished_end_computing();
    unfinished_remove_task();
}

static void released(struct task *task) { footprints_release_task(checked_of(task)); }

static void wait_ended(struct host_wait *wait) {
    if (wait->kind >= HOST_WAIT_CONTEXT) tell_host(&order_of(wait->context)->ended);
    for (size_t i = 0; i < wait->count; i++) tell_host(&checked_of(wait->tasks[i].task)->order);
}

void tasks_subscribe(void) {
    observer = (struct observer){.created = created,
                                 .follows = follows,
                                 .left_in_flight = left_in_flight,
                                 .begun = begun,
                                 .launches = launches,
                                 .uses = uses,
                                 .signals = signals,
                                 .ended = ended,
                                 .released = released,
                                 .wait_ended = wait_ended,
                                 .hidden_wait = hidden_waits_check,
                                 .memory_adopted = tracked_note_adopted,
                                 .memory_released = tracked_note_released,
                                 .memory_abandoned = tracked_note_abandoned,
                                 .memory_freed_now = memory_freed_now,
                                 .memory_exported = tracked_note_exported,
                                 .free_refused = explain_refused_free,
                                 .transfer_refused = explain_refused_transfer,
                                 .task_bytes = sizeof(struct checked_task *)};
    observer_subscribe(&observer);
}
