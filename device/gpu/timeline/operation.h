/* What goes into the timeline and what comes out. Operations are plain data: they can be logged and read
 * back. They are numbered from 1 in the order in which the timeline takes them, and 0 names none. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "device/gpu/cost.h"

/* In each of these tables a row has the name in records, and then the same in words. */
#define OPERATION_KINDS(X)                                                                                 \
    X(MARK, "mark", "ordering point") /* Takes its place in the order, and no time. */                     \
    X(KERNEL, "kernel", "kernel")                                                                          \
    X(COPY, "copy", "copy")                                                                                \
    X(FILL, "fill", "fill")                                                                                \
    X(PREFETCH, "prefetch", "prefetch")                                                                    \
    X(MIGRATION, "migration", "page faults") /* The host's, on managed memory. It has no call. */          \
    X(HOST_FUNCTION, "host_function", "host function")                                                     \
    X(RECORD, "record", "event record")                                                                    \
    X(STREAM_WAIT, "stream_wait", "wait for an event")                                                     \
    X(GRAPH, "graph", "graph launch")                /* Its nodes follow, and then a mark that ends it. */ \
    X(SYNCHRONIZE, "synchronize", "synchronisation") /* The host waits for its dependencies. */            \
    X(QUERY, "query", "successful query")            /* The same, but the call itself is free. */

#define OPERATION_ROUTES(X)                          \
    X(NONE, "none", "")                              \
    X(UPLOAD, "upload", "host to device")            \
    X(DOWNLOAD, "download", "device to host")        \
    X(WITHIN, "within", "within the device")         \
    X(PEER, "peer", "to a peer")                     \
    X(VIA_HOST, "via_host", "to a device, via host") \
    X(HOST, "host", "host to host")

#define TIMELINE_ENGINES(X)                                                                     \
    X(NONE, "none", "")                                                                         \
    X(SMS, "sms", "SMs")                                                                        \
    X(FRONT, "front", "front end")       /* Tiny transfers, which travel with the commands. */  \
    X(UPLOAD, "upload", "copy engine 1") /* A device with only one does all its copies here. */ \
    X(DOWNLOAD, "download", "copy engine 2")                                                    \
    X(PEER, "peer", "copy engine 3")                                                            \
    X(HOST, "host", "host functions")

/* Why an operation started no sooner. Those from STREAM to LOADING are also the reasons for dependencies. */
#define TIMELINE_REASONS(X)                                                             \
    X(HOST, "host", "the host had only then issued it")                                 \
    X(STREAM, "stream", "it follows earlier work in its stream")                        \
    X(EVENT, "event", "it waited for an event")                                         \
    X(DEFAULT_STREAM, "default_stream", "the legacy default stream orders it")          \
    X(GRAPH, "graph", "it follows other work of its graph")                             \
    X(SYNCHRONIZE, "synchronize", "the host waited for the device")                     \
    X(MEMORY, "memory", "it reuses memory that another stream frees")                   \
    X(LOADING, "loading", "its first launch loads it, which follows all earlier work")  \
    X(QUEUE, "queue", "work of another stream was ahead of it in its hardware queue")   \
    X(ENGINE, "engine", "its engine was busy")                                          \
    X(SM_ROOM, "sm_room", "the SMs had no room for its blocks")                         \
    X(KERNEL_LIMIT, "kernel_limit", "the device was running as many kernels as it can") \
    X(QUEUE_FULL, "queue_full", "its hardware queue was full")

/* Why a GPU waits for all earlier work: in the first case the kernel does, and else its call. A row has the
 * kind of its finding, what waits, and how to avoid that. */
#define HIDDEN_WAITS(X)                                                                             \
    X(FIRST_LAUNCH, "lazy_loading", "loading a kernel at its first launch",                         \
      "Load it before other work starts, with cudaFuncGetAttributes or CUDA_MODULE_LOADING=EAGER.") \
    X(FIRST_USE, "module_loading", "loading the program's own device code at its first use",        \
      "Load it before other work starts, with cudaFuncGetAttributes or CUDA_MODULE_LOADING=EAGER.") \
    X(LOAD, "module_loading", "loading a module", "Load it before other work starts.")              \
    X(UNLOAD, "module_unloading", "unloading a module", "Unload it after the last work is issued.") \
    X(STACK, "local_memory_growth", "enlarging the threads' local memory",                          \
      "Set cudaLimitStackSize to the largest need before other work starts.")

#define X(name, ...) HIDDEN_##name,
enum hidden_wait { HIDDEN_NONE, HIDDEN_WAITS(X) HIDDEN_COUNT };
#undef X
#define X(name, ...) OPERATION_##name,
enum operation_kind { OPERATION_KINDS(X) OPERATION_KIND_COUNT };
#undef X
#define X(name, ...) ROUTE_##name,
enum operation_route { OPERATION_ROUTES(X) ROUTE_COUNT };
#undef X
#define X(name, ...) ENGINE_##name,
enum timeline_engine { TIMELINE_ENGINES(X) ENGINE_COUNT };
#undef X
#define X(name, ...) REASON_##name,
enum timeline_reason { TIMELINE_REASONS(X) REASON_COUNT };
#undef X

enum operation_flag {
    OPERATION_BLOCKS = 1,    /* The call is a synchronous one: it returns when the operation has ended. */
    OPERATION_PAGEABLE = 2,  /* Of a copy: its end on the host is not pinned. */
    OPERATION_PITCHED = 4,   /* Of a copy: its rows do not lie side by side. */
    OPERATION_TIMED = 8,     /* Of a record. */
    OPERATION_NO_CALL = 16,  /* It costs the host nothing: it is part of another operation's call. */
    OPERATION_IN_GRAPH = 32, /* It has no call either, and takes no place in a hardware queue. */
    OPERATION_LEGACY = 64,   /* Its stream is the legacy default stream. */
    OPERATION_IMPLIED = 128, /* Of a synchronisation: the call is there for something else, as cudaFree is. */
};

struct transfer_demand {
    uint64_t bytes;
    uint64_t dram_bytes;     /* Read and written, for a fill or a copy within the device. */
    uint64_t host_address;   /* Of pageable memory. */
    double managed_ns;       /* What the driver takes to bring managed memory, by a prefetch or by faults. */
    uint64_t migrated_bytes; /* What faults bring before a copy or a fill. */
};

struct operation {
    uint8_t kind, route, flags; /* enum operation_kind, operation_route, operation_flag */
    uint8_t device;
    int32_t priority; /* Lower goes first. */
    uint32_t thread;  /* The host's threads are numbered from 0. */
    uint32_t queue;   /* Which of the hardware queues its stream has. */
    uint64_t stream;  /* Its stream's serial number, or 0. */
    uint32_t dependency_count;
    uint32_t range_count; /* The timeline itself has no use for ranges. */
    double host_ns;       /* What its thread spends in the program's own code before the call. */
    union {
        struct kernel_demand kernel;
        struct transfer_demand transfer; /* Of a copy, a fill, a prefetch or a migration. */
        double slow_function_ns;         /* What a host function really took, if that was long; else 0. */
        uint8_t hidden_wait;             /* Of a synchronisation: enum hidden_wait */
    };
};

static inline bool operation_is_wait(const struct operation *operation) {
    return operation->kind == OPERATION_SYNCHRONIZE || operation->kind == OPERATION_QUERY;
}

static inline bool operation_moves_bytes(const struct operation *operation) {
    return operation->kind == OPERATION_COPY || operation->kind == OPERATION_FILL ||
           operation->kind == OPERATION_PREFETCH || operation->kind == OPERATION_MIGRATION;
}

struct dependency {
    uint64_t operation; /* An earlier one, and never a synchronisation or a query. */
    uint64_t reason;    /* enum timeline_reason */
};

enum range_flag {
    RANGE_READ = 1,
    RANGE_WRITTEN = 2,
    RANGE_POINTED = 4,  /* From where a kernel's parameter points to the end of that allocation. */
    RANGE_HOST = 8,     /* The host can reach it too. */
    RANGE_VARIABLE = 16 /* Kernels can reach it with no pointer: a variable, or a texture's array. */
};

/* Memory that an operation uses. */
struct operation_range {
    uint64_t address, bytes;
    uint64_t flags; /* enum range_flag */
};

/* When an operation ran, in nanoseconds of virtual time, and why. */
struct span {
    double call_ns, return_ns; /* Its call, on its host thread. The two are equal if it has none. */
    /* On its engine. A timed event's time is its start. A synchronisation's are those of its call. */
    double start_ns, end_ns;
    /* What held it up last. With REASON_HOST the cause is the operation of its thread's previous call, if
     * any. With REASON_QUEUE it had to see the cause start, and with other reasons end or make room. */
    uint64_t cause;
    uint64_t number;
    struct node *node;   /* The timeline's own. NULL once the operation has ended and all else is final. */
    uint8_t reason;      /* enum timeline_reason */
    uint8_t engine;      /* enum timeline_engine */
    uint8_t last_engine; /* Its own, or if it needs none, that of the work before it. */
    bool held_host;      /* Its call returned only when it had ended, be it synchronous or pageable. */
};
