/* Calls and kernels that wait for all earlier work because they load code or enlarge local memory. */
#include <math.h>

#include "cli/findings/study.h"

static bool is_wait_for(const struct operation *operation, enum hidden_wait why) {
    return operation->kind == OPERATION_SYNCHRONIZE && operation->hidden_wait == why;
}

static bool is_held_by(const struct study *study, size_t index, enum hidden_wait why) {
    return why == HIDDEN_FIRST_LAUNCH ? study->process->spans[index].reason == REASON_LOADING
                                      : is_wait_for(&study->process->operations[index], why);
}

static void drop(struct replay *replay, void *fix) {
    enum hidden_wait why = *(enum hidden_wait *)fix;
    if (!blame_holds(replay->study, replay->index)) return;
    if (is_wait_for(&replay->operation, why)) replay_drop_wait(replay);
    for (size_t i = replay->operation.dependency_count; why == HIDDEN_FIRST_LAUNCH && i--;)
        if (replay->before[i].reason == REASON_LOADING) replay_drop(replay, i);
}

void find_hidden_waits(struct study *study) {
#define X(name, ...) [HIDDEN_##name] = {__VA_ARGS__},
    static const struct {
        const char *kind, *what, *advice;
    } waits[] = {HIDDEN_WAITS(X)};
#undef X
    for (enum hidden_wait why = HIDDEN_NONE + 1; why < HIDDEN_COUNT; why++) {
        blame_clear(study);
        for (size_t i = 0; i < study->process->count; i++) {
            const struct span *span = &study->process->spans[i];
            if (is_held_by(study, i, why))
                blame_add(study, i, fmax(span->start_ns, span->return_ns) - span->call_ns);
        }
        if (!blame_settle(study)) continue;
        blame_report(
            study, waits[why].kind,
            run_text(study->run, "Here %s waits for all earlier work, in every stream.", waits[why].what),
            waits[why].advice, replay_saving_ns(study, NULL, drop, &why));
    }
}
