/* What the model says about a launch. Plain data, with no pointers: it can be logged and read back. */
#pragma once

#include <stdint.h>

/* What can bound a kernel: its name in records, and in words. */
#define MODEL_BOUNDS(X)                         \
    X(LATENCY, "latency", "latency")            \
    X(DISPATCH, "dispatch", "block dispatch")   \
    X(ISSUE, "issue", "instruction issue")      \
    X(FP32, "fp32", "FP32 arithmetic")          \
    X(FP64, "fp64", "FP64 arithmetic")          \
    X(INTEGER, "integer", "integer arithmetic") \
    X(SFU, "sfu", "special functions")          \
    X(TENSOR, "tensor", "tensor cores")         \
    X(TEXTURE, "texture", "texture units")      \
    X(CONSTANT, "constant", "constant cache")   \
    X(L1, "l1", "L1 and shared memory")         \
    X(L2, "l2", "L2 bandwidth")                 \
    X(ATOMICS, "atomics", "contended atomics")  \
    X(DRAM, "dram", "DRAM bandwidth")           \
    X(LINK, "link", "PCIe or a peer link")      \
    X(FAULTS, "page_faults", "page faults")

enum bound {
#define X(name, ...) BOUND_##name,
    MODEL_BOUNDS(X)
#undef X
        BOUND_COUNT
};

/* All that the timeline needs to run a launch beside others. */
struct kernel_demand {
    double alone_ns; /* From its setup to its last block's end, with the device to itself. */
    double block_ns; /* The life of a single block: no sharing can make a wave shorter. */
    /* For how long it would keep all SMs' busiest pipe, the L2 or DRAM, and the link fully busy. */
    double sm_ns, memory_ns, link_ns;
    uint64_t blocks;
    uint32_t blocks_per_sm; /* A block takes the inverse of this of an SM. */
    /* Parts of alone_ns: what overlaps its start-up, and its faults on managed memory. */
    float setup_ns, fault_ns;
    float migrated_bytes;
};

struct kernel_cost {
    struct kernel_demand demand;
    /* What its alone_ns would be with every global access coalesced, with no bank conflict, and with its
     * threads' work spread over enough blocks to fill the device. */
    double coalesced_ns, conflict_free_ns, spread_ns;
    double busy_ns[BOUND_COUNT]; /* How long it would take if each were its only limit. */
    uint32_t bound;              /* enum bound: the largest of those. */
    double fp32_operations, fp64_operations, tensor_operations; /* A multiply-add counts as two. */
    double l1_bytes, shared_bytes, link_bytes;                  /* Moved, beside what the counters say. */
    struct {
#define COUNTER(field, ...) double field;
#include "device/gpu/counters.def"
    } counters;
};

/* Adds time that no change to the kernel's code would save. */
static inline void kernel_cost_lengthen(struct kernel_cost *cost, double ns) {
    cost->demand.alone_ns += ns;
    cost->coalesced_ns += ns;
    cost->conflict_free_ns += ns;
    cost->spread_ns += ns;
}

/* What one source line did in a launch. */
struct line_cost {
    uint32_t file, line; /* For model_file_name. Line 0 stands for all code built without -lineinfo. */
    double instructions, thread_instructions;
    double sectors, needed_sectors;       /* Of global memory; needed if the same bytes lay side by side. */
    double wavefronts, needed_wavefronts; /* Of shared memory; needed if no bank were asked twice. */
};
