/* Work: a description of one thing that a stream can do. It says nothing of when, so it can be kept in a
 * graph and run any number of times. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/status.h"
#include "device/gpu/launch.h"
#include "device/runtime/native.h"

struct task;

enum work_kind {
    WORK_NOTHING, /* Only takes its place in the order. */
    WORK_KERNEL,
    WORK_COPY,
    WORK_NATIVE,
    WORK_HOST,
    WORK_RECORD,
    WORK_WAIT,
    WORK_ALLOCATE,
    WORK_FREE,
    WORK_CUSTOM,
};

struct work_kernel {
    const void *function; /* What the front knows the kernel by. */
    const struct exec_kernel *code;
    struct launch_shape shape;
    struct launch_traits traits;
    uint32_t resident_blocks;
    int priority;
    void *parameters;
    uint32_t parameter_bytes;
    bool loads; /* A GPU would load it now, after all earlier work of its context. Nothing really waits. */
};

typedef void work_callback(void *stream, enum status status, void *argument);

/* Has one of the two functions. Only a callback runs after a fault, and is told of it. */
struct work_host {
    void (*function)(void *argument);
    work_callback *callback;
    void *stream, *argument;
};

struct work_memory {
    struct pool *pool; /* To allocate from. */
    uint64_t bytes;
    uint64_t address; /* To free; or where submitting an allocation puts its result. */
};

/* Managed memory has one copy here, so to move it only takes time. */
struct work_prefetch {
    uint64_t address, bytes;
    int device; /* Where it goes; -1 for the host. */
};

struct work_custom {
    /* Called under the system lock when the task's turn comes, unless its context has faulted. It must not
     * wait. It sees to it that task_finish is called, now or later. */
    void (*start)(struct task *task, void *argument);
    void *argument;
    uint64_t number; /* For the use of `start`. */
    /* If set, the task follows the one there, which may be NULL, and takes its place with a reference. */
    struct task **chain;
    bool unfolds;    /* Into tasks within it. */
    bool interprets; /* Some of which are NATIVE_INTERPRETED. */
};

/* Something that must live as long as any copy of the work, such as a kernel's module. */
struct work_hold {
    void *object;
    void (*retain)(void *object), (*release)(void *object);
};

struct work {
    enum work_kind kind;
    struct work_hold hold;
    union {
        struct work_kernel kernel;
        struct transfer_copy copy;
        struct work_native native;
        struct work_host host;
        struct event *event; /* To record or to wait for. */
        struct work_memory memory;
        struct work_custom custom;
        struct work_prefetch prefetch; /* Of WORK_NOTHING, if it has bytes. */
    };
};

/* A description borrows what it points to. A copy owns its parameters, arguments and ranges, and holds
 * references, until it is dropped. Returns false when out of memory. */
bool work_copy(struct work *copy, const struct work *work);
void work_drop(struct work *copy);

/* Whether it reads or writes the device's memory when it runs. */
static inline bool work_touches_memory(const struct work *work) {
    return work->kind == WORK_KERNEL || work->kind == WORK_COPY || work->kind == WORK_NATIVE;
}

static inline bool work_needs_interpreter(const struct work *work) {
    return (work->kind == WORK_NATIVE && work->native.place == NATIVE_INTERPRETED) ||
           (work->kind == WORK_CUSTOM && work->custom.interprets);
}

/* Whether a GPU would run it as kernels. */
static inline bool work_is_launch(const struct work *work) {
    return work->kind == WORK_KERNEL ||
           (work->kind == WORK_NATIVE && work->native.demand.engine == NATIVE_KERNELS);
}

/* The bytes that it is known to use, which for a kernel are none. They last as long as the work and `spare`.
 */
size_t work_ranges(const struct work *work, struct task_range spare[2], const struct task_range **ranges);
