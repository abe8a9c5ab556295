/* Waits of the host that the program has asked for, and by which it learns that work is done. */
#pragma once

#include "device/runtime/task.h"

enum { WAIT_MOST_OBSERVERS = 8 };

enum host_wait_kind {
    HOST_WAIT_SYNCHRONIZE,
    HOST_WAIT_QUERY,         /* One that succeeds, so all its tasks are done. */
    HOST_WAIT_OWN_TASK,      /* A synchronous call waits for the work that it has submitted. */
    HOST_WAIT_CONTEXT,       /* For all of a context, so it lists no tasks, */
    HOST_WAIT_CONTEXT_ASIDE, /* and the same in a call that is there for something else, as cudaFree is. */
};

struct host_wait {
    enum host_wait_kind kind;
    struct context *context;
    const struct stream
        *stream; /* The one that the call names, or NULL. It may be gone once the wait has begun. */
    const struct precedence *tasks;
    size_t count;
    void *notes[WAIT_MOST_OBSERVERS]; /* By an observer's index. */
};

/* Waits. */
void wait_perform(struct host_wait *wait);
/* For a call in which a GPU's driver waits for all of the context's work. Observers are told, and may wait.
 * The call itself waits only for the kernels that have begun, since a deadlock among those is reported. The
 * program learns nothing by it. */
void wait_hidden(struct context *context, enum hidden_wait why);
/* Waits for the work of every context, unless all that is left is kernels that wait for something else. */
void wait_for_all_but_spinners(void);
