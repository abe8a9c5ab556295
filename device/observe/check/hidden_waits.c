#include "device/observe/check/hidden_waits.h"

#include "base/activity.h"
#include "base/clock.h"
#include "base/thread.h"
#include "device/abi/abi.h"
#include "device/observe/check/calls.h"
#include "device/observe/check/finding.h"
#include "device/observe/check/tasks.h"
#include "device/observe/timing/standstill.h"
#include "device/runtime/deferred.h"
#include "device/runtime/outside.h"
#include "device/runtime/system.h"

#define NAP_NS 2000000
/* For how many naps nothing must move, how often meanwhile we ask whether something can, and for how many a
 * kernel is held back while something can. */
enum { STILL_NAPS = 100, NAPS_PER_SEARCH = 10, PATIENT_NAPS = 250 };

static bool may_wait(const struct task *task) {
    return task->work.kind == WORK_KERNEL ? task->work.kernel.code->code->spins
                                          : task->is_blocked && task->is_blocked(task);
}

static const struct task *find_waiter(const struct context *context, uint64_t last_serial) {
    for (const struct task *task = context->tasks; task && task->serial <= last_serial; task = task->next)
        if (may_wait(task)) return task;
    return NULL;
}

/* Lets the lock go. Returns false if it was asked to search, and has found something that can still act. */
static bool nap(bool searches) {
    system_unlock();
    bool was_passive = activity_set_passive(true);
    clock_sleep_ns(NAP_NS);
    bool is_alone = !searches || !outside_find_actor();
    activity_set_passive(was_passive);
    system_lock();
    return is_alone;
}

/* Waits, and returns the task up to that serial that will never end, if there is one. Gives up when something
 * has been able to act for `patience` naps. */
static const struct task *find_stuck(const struct context *context, uint64_t last_serial, int patience) {
    const struct task *waiter;
    exec_look_afresh();
    for (int still = 0; (waiter = find_waiter(context, last_serial));) {
        bool stands = standstill_has_come();
        if (stands && ++still > STILL_NAPS) break;
        if (!stands) deferred_run_one();
        if (nap(stands && still % NAPS_PER_SEARCH == 1)) continue;
        if (!patience--) return NULL;
        still = 0;
    }
    bool has_kernels = waiter && (waiter->work.kind == WORK_KERNEL || exec_only_waits());
    return has_kernels && !exec_is_stuck() ? NULL : waiter;
}

static void report(struct origin origin, const struct task *waiter, enum hidden_wait why) {
#define X(name, kind, what, advice) [HIDDEN_##name] = {what, advice},
    static const char *const texts[][2] = {HIDDEN_WAITS(X)};
#undef X
    struct finding finding;
    if (!finding_begin(&finding, CHECK_HIDDEN_WAIT, origin.call, NULL)) return;
    finding_add(&finding, origin,
                "on a GPU, %s waits here for all earlier work, which waits for what comes later. %s",
                texts[why][0], texts[why][1]);
    finding_add(&finding, tasks_origin(waiter), "the work that never ends is issued here");
    finding_write(&finding);
}

void hidden_waits_check(struct context *context, enum hidden_wait why, bool *is_in_vain) {
    if (!check_is_on(CHECK_HIDDEN_WAIT)) return;
    const struct task *waiter = find_stuck(context, UINT64_MAX, 0);
    if (waiter) report((struct origin){.call = calls_site()}, waiter, why);
    *is_in_vain |= waiter != NULL;
}

/* The host goes on meanwhile, and may be what the earlier work waits for. */
static void *await_turn(void *argument) {
    struct task *task = argument;
    system_lock();
    const struct task *waiter = find_stuck(task->context, task->serial - 1, PATIENT_NAPS);
    if (waiter) report(tasks_origin(task), waiter, HIDDEN_FIRST_LAUNCH);
    task_start(task);
    system_unlock();
    return NULL;
}

void hidden_waits_check_launch(struct task *task) {
    if (task->work.kind == WORK_KERNEL && task->work.kernel.loads && check_is_on(CHECK_HIDDEN_WAIT) &&
        find_waiter(task->context, task->serial - 1) && thread_start("softwarp-load", await_turn, task, 0))
        task_hold(task);
}
