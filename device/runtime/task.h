/* Tasks: work that has been submitted, and runs once the tasks that it depends on are done.
 *
 * There is no scheduler thread. Whoever finishes a task starts the ones that waited for it: kernels and
 * native work go to the engine, host functions and large copies to their device's runners, and the rest
 * happens on the spot. So a chain of launches and small copies never leaves the workers. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "device/engine/exec.h"
#include "device/engine/jobs.h"
#include "device/gpu/timeline/operation.h"
#include "device/runtime/context.h"
#include "device/runtime/work.h"

/* Work on up to this many bytes costs less than handing it to another thread. */
#define TASK_BRIEF_BYTES 65536

enum submit_mode {
    SUBMIT_ASYNCHRONOUS,
    SUBMIT_STAGED,   /* A copy whose source is read before the call returns. */
    SUBMIT_PAGEABLE, /* An asynchronous copy that blocks all the same, as its memory is pageable. */
    SUBMIT_BLOCKING, /* Returns when the work is done. */
};

/* A task that another follows, and why. The task is not NULL, but may be done or of another context. */
struct precedence {
    struct task *task;
    enum timeline_reason reason;
};

enum task_role {
    ROLE_CALL,      /* The work of a call, in `stream`. */
    ROLE_ASIDE,     /* The runtime's own, in no stream. It follows nothing, and takes no time. */
    ROLE_ORPHANS,   /* Stands for the work of `stream`, which is being destroyed, and of those before it. */
    ROLE_PART,      /* A node of the running task `outer`. */
    ROLE_LAST_PART, /* Ends one round of `outer`. */
    ROLE_EARLY,     /* A node's use of an event, made by the call that launches its graph in `stream`. */
};

/* Where a task stands among the others. With its work, this is all that there is to know about it. */
struct placement {
    enum task_role role;
    struct context *context;
    const struct stream *stream;
    enum submit_mode mode;
    const struct precedence *before;
    size_t count;
    struct task *outer;
    struct task *twin; /* Of a part: the early task of the same node, or NULL. */
    size_t twin_count; /* Of an early task: how many others its twin will follow. */
    uint64_t graph,
        node; /* Of a part: the serial of the program's graph, and its node's place in the order. */
    uint64_t freed_address; /* Of memory that the task gives up in its turn, or 0. */
};

struct task_edge {
    struct task *dependent;
    struct task_edge *next;
};

struct task {
    struct work work; /* Dropped when the task is done. */
    struct context *context;
    struct stream *stream; /* To be told when it is done, or NULL. */
    uint64_t serial;
    unsigned references;
    unsigned blockers; /* Unfinished dependencies, and one more until it is started. */
    atomic_bool done;
    bool awaited;
    /* Set while it runs and waits for another process or for a word of memory: says whether it still must. */
    bool (*is_blocked)(const struct task *task);
    uint32_t shared_record; /* Which record of a shared event it makes or waits for. */
    void *staging;
    char *notes; /* The observers'. */
    union {
        struct exec_launch launch;
        struct job job;
    };

    struct task *prev, *next; /* Among its context's unfinished tasks. */
    struct task *next_ready;
    struct task_edge *dependents;
    struct task_edge edges[]; /* One for each dependency, linked into that task's list. */
};

/* Makes a task of a copy of the work, with one reference for the caller, who must start it. An event is
 * recorded here. To allocate and free is left to streams. Returns NULL when out of memory. */
struct task *task_create(const struct work *work, const struct placement *placement);
/* Adds a task to a list of those to follow, unless it is NULL. */
static inline void task_list(struct precedence *list, size_t *count, struct task *task,
                             enum timeline_reason reason) {
    if (task) list[(*count)++] = (struct precedence){task, reason};
}
/* Reads the source of a copy that has not been started, so that the program may reuse it. Returns false if
 * there is no room. */
bool task_stage(struct task *task);
void task_start(struct task *task);
/* For an observer of its creation: it needs one more task_start before it can run. */
static inline void task_hold(struct task *task) { task->blockers++; }
/* For deferred.c. */
void task_begin_deferred(struct task *task);
/* Starts a task and waits for it. A copy that can begin at once is made by the calling thread. */
void task_start_and_wait(struct task *task);
/* Waits, and tells no observer: wait.h is for what the program has asked. NULL counts as done, here and
 * below. */
void task_wait(struct task *task);

static inline bool task_is_running(const struct task *task) { return !task->blockers && !task->done; }
static inline bool task_is_done(const struct task *task) { return !task || task->done; }

/* How many tasks of the process have been kernels. Needs no lock. */
uint64_t task_count_kernels(void);

struct task *task_retain(struct task *task);
void task_release(struct task *task);

/* Ends a running task. A failure becomes its context's fault. */
void task_finish(struct task *task, enum status status);
/* Runs a copy, a host function or interpreted work with the lock let go, and finishes it. */
void task_run(struct task *task);
