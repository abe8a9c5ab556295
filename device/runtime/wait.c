#include "device/runtime/wait.h"

#include "base/clock.h"
#include "device/abi/abi.h"
#include "device/runtime/deferred.h"
#include "device/runtime/interpreter.h"
#include "device/runtime/observer.h"
#include "device/runtime/runner.h"
#include "device/runtime/system.h"

#define NAP_NS 200000

static void wait_for_context(struct context *context) {
    uint64_t last = context->tasks ? context->tasks->prev->serial : 0;
    /* The newest task mostly ends last, so waiting for it first saves wake-ups. */
    while (context->tasks && context->tasks->serial <= last) {
        struct task *task = context->tasks->prev;
        while (task->serial > last) task = task->prev;
        task_wait(task);
    }
}

void wait_perform(struct host_wait *wait) {
    for (size_t i = 0; i < wait->count; i++) task_retain(wait->tasks[i].task);
    OBSERVE(wait_begun, wait);
    if (wait->kind >= HOST_WAIT_CONTEXT) wait_for_context(wait->context);
    for (size_t i = 0; i < wait->count; i++) task_wait(wait->tasks[i].task);
    OBSERVE(wait_ended, wait);
    for (size_t i = 0; i < wait->count; i++) task_release(wait->tasks[i].task);
}

static void wait_for_running_kernels(struct context *context) {
    uint64_t last = context->latest_serial;
    for (struct task *task = context->tasks; task && task->serial <= last;) {
        bool runs = task->work.kind == WORK_KERNEL && task_is_running(task);
        if (runs) task_wait(task);
        task = runs ? context->tasks : task->next;
    }
}

void wait_hidden(struct context *context, enum hidden_wait why) {
    if (runner_is_current()) return;
    context_pin(context);
    void *interpreter_state = context->tasks ? interpreter_wait_begin() : NULL;
    bool is_in_vain = false;
    OBSERVE(hidden_wait, context, why, &is_in_vain);
    interpreter_wait_end(interpreter_state);
    if (!is_in_vain) wait_for_running_kernels(context);
    context_unpin(context);
}

static bool may_be_spinning(void) {
    bool spins = false;
    for (int i = 0; i < system_device_count(); i++)
        for (const struct context *context = &system_device(i)->primary; context; context = context->next)
            for (const struct task *task = context->tasks; task; task = task->next) {
                bool is_kernel = task->work.kind == WORK_KERNEL;
                if (!is_kernel && task->work.kind != WORK_RECORD && task->work.kind != WORK_NOTHING)
                    return false;
                spins |= is_kernel && task->work.kernel.code->code->spins;
            }
    return spins;
}

void wait_for_all_but_spinners(void) {
    void *interpreter_state = interpreter_wait_begin();
    bool stands = false;
    for (exec_look_afresh(); may_be_spinning() && !(stands = exec_only_waits());) {
        deferred_run_one();
        system_unlock();
        clock_sleep_ns(NAP_NS);
        system_lock();
    }
    interpreter_wait_end(interpreter_state);
    if (!stands) system_drain();
}
