/* A kernel's sheet: what its machine code would look like on a GPU, as far as time depends on it. The
 * compiler writes it into the image, and it holds for every device.
 *
 * A leg is a basic block. Measured code counts how often each warp runs each leg, and leaves the
 * addresses of the leg's accesses in slots for service_probe. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "device/abi/abi.h"

/* What goes on beside the warp that starts it. Of the first three, a warp commits groups and waits for those.
 */
enum sheet_queue { NO_QUEUE, QUEUE_PRODUCTS, QUEUE_COPIES, QUEUE_BULK_STORES, QUEUE_BULK_LOADS, QUEUE_COUNT };

struct recipe {
    double fp32, half, fp64, integer, multiply, sfu, tensor;
    double warpgroup_tensor; /* wgmma has a rate of its own, and needs no turns to issue. */
    double wide;   /* Of `multiply`, those with a product of 64 bits, which hold the pipe twice as long. */
    double either; /* Can go to the integer or the multiply pipe. */
    double other;  /* Takes only its turn to issue. */
    double passes; /* Through shared memory's crossbar. */
    double chain, fp64_chain, sfu_chain, shared_chain, l2_chain, barriers, jumps;
    double fp32_operations, fp64_operations;
    uint8_t commits, drains; /* enum sheet_queue */
    bool stalls;             /* Nothing after it starts before it ends: it branches, or may. */
};

enum recipe_name {
#define RECIPE(name, ...) RECIPE_##name,
#include "device/abi/recipes.def"
    RECIPE_COUNT
};

extern const struct recipe recipes[RECIPE_COUNT];

static inline double recipe_issues(const struct recipe *r) {
    return r->fp32 + r->half + r->fp64 + r->integer + r->multiply + r->sfu + r->tensor + r->either + r->other;
}

/* Adds the instructions and operations of `added`. */
void recipe_add(struct recipe *sum, const struct recipe *added, double times);

enum { STEP_SOURCES = 3, TENSOR_UNIT = 2048 /* Multiply-adds of FP16. */ };

struct sheet_step {
    uint32_t result, sources[STEP_SOURCES]; /* Registers; 0 is none. */
    uint32_t access; /* For RECIPE_ACCESS. For one that drains, the groups that it leaves. */
    uint32_t line;   /* In sheet_lines. */
    uint32_t recipe;
    float times;
};

enum access_action {
    ACCESS_LOAD,
    ACCESS_STORE,
    ACCESS_ATOMIC,
    ACCESS_FETCH,   /* From a texture. */
    ACCESS_OPERAND, /* Of no memory: its "addresses" are the top words of what a division or root starts from.
                     */
};

enum slot_form {
    SLOT_ROWS,    /* A 64-bit address for each row; lanes follow at `stride`. */
    SLOT_LANES,   /* A 64-bit address for each lane, */
    SLOT_OFFSETS, /* or a 32-bit one. */
    SLOT_TILE,    /* An address and a pitch, for `rows` rows of `stride` bytes. */
    SLOT_SPAN,    /* An address and a length. */
    SLOT_BOX,     /* A struct tensor_box, which its copy fills in. */
};

struct sheet_access {
    int64_t offset, stride; /* The offset is added to each address. */
    uint32_t slot;          /* In bytes. */
    uint32_t lanes;         /* Those that take part if they are active. */
    uint32_t batch;         /* The first of those that are in flight together with it. */
    uint32_t line;
    uint8_t form, rows, action, space, bytes;
    uint8_t queue; /* enum sheet_queue */
    bool skips_l1;
    bool of_root;  /* An operand that is not a division's. */
    bool combined; /* An atomic that ptxas has one lane do for all, or whose lanes a bank counts at once. */
    bool retries;  /* An atomic that shared memory does by compare-and-swap. */
    bool blocks;   /* The warp can use its result; an asynchronous copy's is waited for elsewhere. */
};

struct sheet_leg {
    struct recipe sum; /* Of its steps. */
    uint32_t first_step, step_count, first_access, access_count;
    uint32_t latch;       /* In a loop's first leg: its last. Otherwise 0. */
    uint32_t issued_with; /* Itself, unless it is predicated: then it issues whenever this one runs. */
    uint32_t weight, nominal_cycles; /* For comparing blocks: instructions, and a guess at its latency. */
    uint8_t unrolled;                /* How many turns ptxas makes one of. */
    bool flows_on;                   /* ptxas schedules the next leg together with it. */
    bool starts_function;
    bool drains; /* Some step does. */
    bool awaits; /* In a loop that waits for another thread or the clock. Only its first turn is billed. */
};

struct sheet_line {
    uint32_t file, line; /* The file is an offset into the names. */
};

/* The arrays follow in this order, and then the names. */
struct sheet {
    uint32_t access_count, leg_count, step_count, line_count;
    uint32_t register_count, row_lanes;
    uint32_t thread_registers; /* An estimate of how many ptxas would give each thread. */
    bool awaits;               /* Some leg does. */
    bool balances; /* Its threads draw their work from a counter, so it does not matter which of ours did it.
                    */
    bool has_atomics, has_barriers;
    bool has_queues, has_products; /* Some step uses a queue; and that of products. */
    _Alignas(8) struct sheet_access accesses[];
};

static inline const struct sheet_leg *sheet_legs(const struct sheet *sheet) {
    return (const struct sheet_leg *)(sheet->accesses + sheet->access_count);
}
static inline const struct sheet_step *sheet_steps(const struct sheet *sheet) {
    return (const struct sheet_step *)(sheet_legs(sheet) + sheet->leg_count);
}
static inline const struct sheet_line *sheet_lines(const struct sheet *sheet) {
    return (const struct sheet_line *)(sheet_steps(sheet) + sheet->step_count);
}
static inline const char *sheet_names(const struct sheet *sheet) {
    return (const char *)(sheet_lines(sheet) + sheet->line_count);
}

/* The L2 is modelled for a sample of addresses: the lines whose phase is under a limit. The phase rises by
 * this with each byte and wraps about every 104 KB, so a sample is short runs of lines, evenly spread, and
 * one comparison tells whether a range meets it. Being 2^16 over the golden ratio, it suits power-of-two
 * strides. */
#define SAMPLE_STEP UINT32_C(40503)
enum { LINE_SHIFT = 7, LINE_BYTES = 1 << LINE_SHIFT, SECTOR_BYTES = 32 };

static inline uint32_t sample_phase(uint64_t address) { return (uint32_t)address * SAMPLE_STEP; }

/* Of a sampled warp, only the first turns of a leg in each period are looked at. */
enum { BURST_PERIOD = 2048 };
