/* What the engine finds out about a launch. All of it is sums of integers, or belongs to one block, so it
 * does not depend on which worker ran what.
 *
 * Turns of legs are counted in every warp. Addresses are looked at in a sample of blocks, which stand for
 * those that one SM would get; and in all blocks for a sample of lines, which stand for the L2's. */
#pragma once

#include <stddef.h>

#include "device/gpu/model/request.h"

/* Of one access of the sheet, over the turns that were looked at. */
#define TALLY_FIELDS(X)  \
    X(turns)             \
    X(requests)          \
    X(sectors)           \
    X(needed_sectors)    \
    X(local_requests)    \
    X(local_sectors)     \
    X(transactions)      \
    X(passes)            \
    X(shared_requests)   \
    X(wavefronts)        \
    X(needed_wavefronts) \
    X(slow_paths)

/* Requests and sectors are global ones. Transactions, and passes through L1, count local ones too. For
 * constant memory, wavefronts are distinct addresses. */
struct tally {
#define X(field) uint64_t field;
    TALLY_FIELDS(X)
#undef X
};

struct leg_tally {
    uint64_t turns;         /* Of all warps. */
    uint64_t longest_turns; /* Of each block's busiest warp. */
    uint64_t seen_turns, seen_lanes;
};

enum { TRACE_ACCESS_BITS = 14, LOCAL_LINES = 1 << 20 /* Lines under this are of a warp's local memory. */ };

/* A line that a request asked of L1. */
struct trace_entry {
    uint64_t line : 40, sectors : 4, access : TRACE_ACCESS_BITS;
    uint64_t repeats : 5; /* An atomic's passes over these sectors, less one. */
    uint64_t ends_request : 1;
};

/* A sampled block's entries, warp after warp. */
struct trace {
    struct trace_entry *entries;
    uint32_t *ends; /* For each warp. They share the entries' allocation. */
};

/* A block's use of a sampled line. */
struct touch {
    uint64_t line : 62, reads : 1, writes : 1;
    uint32_t words;
};

struct touch_run {
    uint64_t block;
    size_t count;
    struct touch_run *next;
    struct touch touches[];
};

struct block_size {
    uint64_t work, path; /* Instructions of all warps; nominal cycles of the slowest. */
};

/* What a launch's children took, in whole numbers. */
struct offspring {
    uint64_t count, longest_ns, tails_ns, sm_ns, memory_ns, instructions;
    struct child_stream *streams;
};

struct launch_facts {
    const struct profile *profile;
    const struct sheet *sheet;
    uint64_t blocks;
    uint32_t block_warps, blocks_per_sm;
    uint32_t registers, shared_bytes, local_bytes;
};

struct measurement {
    struct launch_facts launch;
    _Atomic uint32_t sharers; /* Beside its first owner. */
    size_t bytes;             /* Without its traces and runs. */
    uint32_t sample_limit;    /* Of a line's phase; 0 if the device has no L2. */
    uint32_t sample_blocks;   /* One of each so many, as evenly as can be. */
    uint32_t burst;
    bool exact;
    uint64_t first_sized; /* Sizes are kept for the last waves. */
    double *clock_cycles; /* For each leg, if the kernel reads a clock. */

    /* Sums. The calls that add to them, meter_destroy and measurement_adopt, must come one at a time. */
    struct leg_tally *legs;
    uint64_t *warp_turns;        /* For each warp of a block, for each leg; if the sheet has queues. */
    struct tally *sampled, *all; /* The second only if `exact`. */
    struct trace *traces;
    struct touch_run *runs;
    size_t run_count, sample_bytes; /* The second counts traces and runs. */
    uint64_t touches_kept, touches_dropped;
    struct block_size *sizes, total_size, largest_size;
    uint64_t idle_cycles, clock_span_cycles; /* Spent waiting for time; the latest that a clock has shown. */
    struct offspring offspring;

    struct l1_outcome *l1_outcomes; /* Its costing keeps them here for the next, if they will be the same. */
};

/* Returns NULL when out of memory. */
struct measurement *measurement_create(const struct launch_facts *launch, bool reads_clock);
/* For a finished one, which nothing changes any more. Each who has it calls measurement_free. */
struct measurement *measurement_share(struct measurement *measurement);
static inline size_t measurement_bytes(const struct measurement *measurement) {
    return measurement->bytes + measurement->sample_bytes;
}
/* The first sampled block from `block` on, and its number among them; or UINT64_MAX. */
uint64_t measurement_next_sample(const struct measurement *measurement, uint64_t block, int *number);
/* Takes in what a child took, and frees its measurement. Children of one `stream` run in turn, unless it is
 * 0. */
void measurement_adopt(struct measurement *parent, struct measurement *child, uint64_t stream, bool is_tail);

/* The share of lines that are sampled, as a limit on their phase. */
uint32_t measurement_sample_limit(const struct profile *profile);
