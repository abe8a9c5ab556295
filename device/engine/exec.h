/* The execution engine: runs compiled kernels over grids, on one pool of worker threads for the process. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/status.h"
#include "device/abi/segment.h"
#include "device/engine/texture/texture.h"
#include "device/gpu/launch.h"

struct abi_kernel;
struct exec_context;
struct exec_kernel;
struct measurement;

/* What the engine needs from the context that owns it. Workers make the calls, holding no engine lock
 * but, for `find_actor`, that of the workers. */
struct exec_host {
    void *owner;
    char *const *pages; /* See device/abi/pages.h. */
    /* Asked where the page table has no entry (registered host memory). NULL means an illegal address. */
    char *(*translate)(uint64_t address, size_t bytes, bool stores);
    /* For the report of a fault: the program's allocation that is nearest to an address, if it has any. */
    bool (*find_nearest)(uint64_t address, uint64_t *start, uint64_t *bytes);
    /* Device memory that lives until the context ends. 0 means that there is none. */
    uint64_t (*allocate)(void *owner, size_t bytes, bool is_heap);
    /* NULL for a wrong name. The result lasts as long as the kernel. */
    const struct texture *(*find_texture)(void *owner, enum object_kind kind, uint64_t name);
    /* Names something outside the device that may yet change what a kernel polls, or returns NULL. */
    const char *(*find_actor)(void);
    uint32_t sm_count, threads_per_sm, blocks_per_sm, reserved_shared_bytes, clock_khz;
    /* For the runtime calls of device code. Attributes and limits are numbered as CUDA numbers them. */
    const struct profile *profile;
    int ordinal, device_count;
    bool (*get_attribute)(int ordinal, int number, int *value);
    enum status (*get_limit)(void *owner, int number, size_t *value);
    int (*get_cache_preference)(void *owner);
};

enum exec_limit {
    EXEC_LIMIT_STACK,
    EXEC_LIMIT_PRINTF,
    EXEC_LIMIT_HEAP,
    EXEC_LIMIT_PENDING_LAUNCHES,
    EXEC_LIMIT_COUNT
};

/* Returns NULL when out of memory. */
struct exec_context *exec_context_create(const struct exec_host *host);
/* No launch of the context may be in flight. */
void exec_context_destroy(struct exec_context *context);
size_t exec_context_limit(struct exec_context *context, enum exec_limit limit);
/* Refuses to resize the heap or the printf buffer once a kernel has used it. */
enum status exec_context_set_limit(struct exec_context *context, enum exec_limit limit, size_t value);
/* Writes what kernels have printed to stdout, and their failed assertions to stderr. */
void exec_context_flush_output(struct exec_context *context);

/* What device code can learn about a kernel, and what its launches are checked against. */
struct exec_description {
    struct launch_traits traits;
    uint32_t parameter_bytes, constant_bytes, local_bytes, ptx_version, binary_version;
};

/* One module as loaded into one context. The loader owns it and its kernels, and frees them only when
 * no launch uses them. */
struct exec_module {
    uint64_t segments[SEGMENT_COUNT]; /* Device addresses. */
    const char *constants;            /* Host address of the constant segment. */
    uint64_t constant_bytes;
    uint64_t serial; /* The engine's own, and 0 at first. */
    /* For launches from device code: the kernel that a device function pointer names, ready for `block`. */
    enum status (*find_kernel)(struct exec_module *module, uint64_t function_address, const uint32_t block[3],
                               const struct exec_kernel **kernel);
    /* The measured code for the same kernel and blocks. It may wait for the compiler. */
    enum status (*find_measured)(const struct exec_kernel *kernel, const struct abi_kernel **code);
    enum status (*describe_kernel)(struct exec_module *module, uint64_t function_address,
                                   struct exec_description *description);
};

struct exec_kernel {
    const char *name;
    const struct abi_kernel *code; /* Compiled for the shape of the launch's blocks. */
    struct exec_module *module;
    _Atomic uint64_t *tallies; /* Each launch of covered code adds its own to these, unless they are NULL. */
};

/* The submitter owns a launch, and keeps it and all it points to unchanged until `done` is called. */
struct exec_launch {
    struct exec_context *context;
    const struct exec_kernel *kernel;
    uint32_t grid[3], block[3];
    uint32_t cluster[3]; /* All 0 for a launch that names no cluster. */
    uint32_t dynamic_shared_bytes;
    uint32_t resident_blocks;        /* How many blocks the device holds at once; at least 1. */
    uint32_t registers;              /* Of each thread. */
    struct register_bounds estimate; /* As in its traits. */
    bool measures;                   /* The model wants a measurement. */
    struct checked_task *checked;    /* Under `softwarp check`: the task that it is, or is a part of. */
    uint64_t start_ns;               /* Virtual: where the clocks that it reads begin. */
    const void *parameters;          /* Packed at the offsets of the kernel's declaration. */
    uint32_t parameter_bytes;
    /* Called once, on a worker that holds no engine lock, after the grid and its child grids have ended.
     * It may submit more. After a fault, every other launch of the context ends with the same status. */
    void (*done)(struct exec_launch *launch, enum status status);
    /* Out, for the submitter to free (device/gpu/model/model.h). NULL after a fault, and unless it `measures`
     * or reads a clock. */
    struct measurement *measurement;
};

/* Returns at once. Launches in flight run side by side, and may wait for each other through memory.
 * `done` is never called from within this call; if the result is an error, it is never called at all. */
enum status exec_submit(struct exec_launch *launch);

/* Whether every spinning block has had two turns since anything happened that one might wait for. */
bool exec_is_stalled(void);

/* The stricter question, for a host that must not wait in vain: whether every block in flight has been seen
 * waiting since the last call of the first function, or since anything else happened in the engine. */
void exec_look_afresh(void);
bool exec_only_waits(void);
/* The same, unless a block still changes while it waits, and so may be counting towards giving up. */
bool exec_is_stuck(void);

/* Brackets a host thread's wait for the device, in which it is passive (base/activity.h). Kernels that spin
 * in vain count as deadlocked only while some thread waits like this, and nothing else can act. The second
 * takes what the first returned. */
bool exec_host_wait_begin(void);
void exec_host_wait_end(bool was_passive);
