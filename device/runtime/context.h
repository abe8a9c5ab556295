/* Contexts: what a program has on one device, and all that a reset takes away. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/status.h"
#include "device/runtime/handle.h"

struct module_context;

/* Numbered as CUDA numbers them. */
enum context_limit {
    CONTEXT_LIMIT_STACK,
    CONTEXT_LIMIT_PRINTF,
    CONTEXT_LIMIT_HEAP,
    CONTEXT_LIMIT_SYNC_DEPTH,
    CONTEXT_LIMIT_PENDING_LAUNCHES,
    CONTEXT_LIMIT_L2_FETCH,
    CONTEXT_LIMIT_PERSISTING_L2,
};

/* The structure is never freed, so a thread that has waited can always look at it. */
struct context {
    struct handle handle; /* A primary context's outlives a reset, like the next three. */
    struct device *device;
    struct context *next; /* A device's contexts follow its primary one. */
    unsigned retains;     /* Of a primary context, through the driver API. */
    bool serves_runtime;  /* The runtime API holds it too. */
    uint64_t generation;  /* New at each start, and 0 while stopped. */
    void *closed_handle;  /* What its handle was, while it is being destroyed. */
    unsigned flags;
    int cache_preference;
    uint64_t charged_bytes; /* What it takes of the device's memory, allocations apart. */
    size_t l2_fetch_bytes, persisting_l2_bytes;

    struct exec_context *engine;
    struct module_context *modules;          /* Made on demand by the layer above, */
    void (*unload)(struct module_context *); /* which also says how to end it. */

    struct stream *streams, *legacy_stream;
    unsigned partition_count;
    /* Made on demand; see partition.h. One records events for all streams, and all follow the other. */
    struct stream *recorder, *gate;
    struct task *tasks;     /* Unfinished, oldest first. */
    uint64_t latest_serial; /* Of any task of its. */
    /* What stands for the work of destroyed streams, by whether those were blocking. Either may be NULL. */
    struct task *orphans[2];
    unsigned pins;

    /* A kernel's fault ends all later work at once, in every context of its device. The program learns of it
     * when it next waits or queries, or after a long while, so that the call which reports it does not depend
     * on how fast this machine is. From then on it is `sticky`. */
    enum status fault, sticky;
    uint64_t fault_real_ns;
};

extern const struct handle_type context_type;

/* Starts a context beside the device's primary one. */
enum status context_create(struct device *device, struct context **created);
/* Stops such a context for good. Waits. */
void context_destroy(struct context *context);
bool context_is_primary(const struct context *context);
/* Whether that generation of any of the device's contexts still runs. */
bool context_generation_runs(const struct device *device, uint64_t generation);

/* Does nothing to a running context. A device that has faulted never starts another. */
enum status context_start(struct context *context);
/* Waits, then frees all that the context owns. It can be started again. */
void context_stop(struct context *context);

/* Keep the context from stopping while a thread uses it without the lock. */
void context_pin(struct context *context);
void context_unpin(struct context *context);

/* Waits for the work submitted so far. */
void context_drain(struct context *context);
void context_set_fault(struct context *context, enum status fault);
/* The fault that the program must be told of, if any. */
enum status context_sticky_error(struct context *context);
/* Makes a fault sticky and returns it, as a query does. */
enum status context_notice(struct context *context);
/* Writes out what kernels have printed. */
void context_flush(struct context *context);
/* Flushes and notices, as a synchronisation does. */
enum status context_observe(struct context *context);
/* Drains, lets pools shrink, and observes. */
enum status context_synchronize(struct context *context);

enum status context_get_limit(struct context *context, enum context_limit limit, size_t *value);
/* Waits. */
enum status context_set_limit(struct context *context, enum context_limit limit, size_t value);
/* Raises the stack limit to what a kernel is known to need. */
enum status context_fit_stack(struct context *context, size_t bytes);
