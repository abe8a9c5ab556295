/* Writing a kernel's sheet (device/abi/sheet.h) from its analysed IR. The IR keeps its meaning;
 * instructions and blocks only get notes. */
#pragma once

#include "device/abi/sheet.h"
#include "loader/passes/passes.h"

enum { NOTE_MOST_ACCESSES = 2 };

struct noted_access {
    struct sheet_access access;
    uint32_t source; /* The instruction's source that holds the address. */
    /* The first access through a slot fills it. Those that follow reach from `low` to `high` past it. */
    bool fills_slot;
    int64_t low, high;
};

struct sheet_note {
    enum recipe_name recipe;
    float times;
    enum recipe_name beside; /* Takes turns to issue, and lies on no chain. */
    float beside_times;
    bool absorbed; /* Another instruction has been folded into it. */
    struct ir_block *block;
    struct noted_access accesses[NOTE_MOST_ACCESSES];
    unsigned access_count;
    struct ir_instruction *merged_into; /* The wider access that does this one's work. */
};

struct block_note {
    struct sheet_leg leg;
    uint32_t number; /* Among the kernel's legs. */
    uint32_t predecessors, slot_bytes;
    bool in_loop;
    bool only_clock;   /* It awaits nothing but time, */
    bool has_deadline; /* and its branch is the only one in the loop. */
};

/* Returns the sheet, which has `bytes` bytes. */
const struct sheet *sheet_write(struct ir_kernel *kernel, union variant variant, size_t *bytes);

/* steering.c. After that; see abi_kernel.is_oblivious. */
bool sheet_is_oblivious(const struct ir_kernel *kernel, uint64_t *steering_parameters);

/* The steps of sheet_write for one function, in their order. */
/* recipes.c. Gives each instruction its note and recipe. */
void sheet_choose_recipes(struct ir_function *function, union variant variant);
/* folds.c */
void sheet_fold(struct ir_function *function);
/* accesses.c */
void sheet_find_accesses(struct ir_function *function, union variant variant);
/* merges.c */
void sheet_merge_accesses(struct ir_function *function);
/* flow.c. Predicates, unrolls, and finds the loops that wait. */
void sheet_shape_flow(struct ir_function *function, union variant variant, struct sheet *sheet);

/* registers.c. After those, for the whole kernel. */
uint32_t sheet_estimate_registers(const struct ir_kernel *kernel);
/* batches.c. In the finished sheet. */
void sheet_find_batches(struct arena *arena, struct sheet *sheet);
