/* The passes, in the order in which passes_run applies them. Each file says what it assumes and leaves. */
#pragma once

#include "loader/code/variant.h"
#include "loader/ir/ir.h"

/* Prints the IR to `dump` after each pass, unless that is NULL. */
void passes_run(struct ir_kernel *kernel, union variant variant, FILE *dump);

void add_tallies(struct ir_function *function);
void trace_variables(struct ir_function *function);
void mark_copy_waits(struct ir_function *function);
void lower_symbols(struct ir_function *function);
void lower_guards(struct ir_function *function);
void split_into_pieces(struct ir_function *function);
void lower_parameters(struct ir_function *function);
void build_blocks(struct ir_function *function);
void order_blocks(struct ir_function *function);
void follow_quirks(struct ir_function *function);
void propagate_invariants(struct ir_function *function);
void fuse_products(struct ir_function *function);
void canonicalize_nans(struct ir_function *function);
void remove_dead_code(struct ir_function *function);
void find_tentative_loads(struct ir_function *function);
void find_struct_copies(struct ir_function *function);
void mark_joins(struct ir_function *function);
void mark_product_hazards(struct ir_kernel *kernel);
void find_pointer_origins(struct ir_kernel *kernel);
void find_written_parameters(struct ir_kernel *kernel);
void mark_spin_loops(struct ir_kernel *kernel);
void find_live_registers(struct ir_function *function);
void split_counters(struct ir_function *function, union variant variant);
void find_shapes(struct ir_function *function, union variant variant);
void find_waits(struct ir_function *function);
void find_late_sums(struct ir_kernel *kernel);
void find_solo_spans(struct ir_function *function, union variant variant);
void find_thinned_blocks(struct ir_function *function, union variant variant);

/* shapes.c. What find_shapes would find if no lanes ever needed an old value. */
void find_hopeful_shapes(struct ir_function *function, union variant variant);

/* solos.c */
enum { SOLO_MOST_EXITS = 4 };
/* Lanes enter it at the end of the block that holds it: a tail's latch, or the block before the first. */
struct solo_span {
    uint32_t first, last; /* Blocks. */
    bool is_tail;
    struct ir_block *exits[SOLO_MOST_EXITS];
    size_t exit_count;
    /* Registers: those that it needs, those that its blocks change, and of those the ones that what follows
     * needs. */
    struct set inputs, changed, outputs;
    struct set stepping; /* Those that it changes, but not by what it loads. */
};

/* Fills in each register's definitions and uses. */
void count_registers(struct ir_function *function);
/* The register's only definition, or NULL if the operand is no such register. Needs fresh counts. */
struct ir_instruction *sole_definition(const struct ir_function *function, const struct ir_operand *operand);
/* Whether an instruction, or a function that it calls, can park lanes. Such a one begins its block. */
bool may_park(const struct ir_instruction *instruction);
/* Whether it is a barrier that all threads of the block must reach by this instruction. */
bool is_block_barrier(const struct ir_instruction *instruction);

/* frontier.c. One step towards each block's `frontier` and `live_waiting`. Returns whether any grew. */
bool widen_frontiers(struct ir_function *function, union variant variant);
/* Whether the lanes that end the block all go the same way. */
bool branches_together(const struct ir_function *function, const struct ir_block *block,
                       union variant variant);

/* result_shapes.c */
struct shape shape_of_operand(const struct ir_function *function, const struct ir_operand *operand,
                              union variant variant);
struct shape shape_of_results(const struct ir_function *function, const struct ir_instruction *instruction,
                              union variant variant);
/* For an instruction that widens a source with a stride: which source it is. Otherwise -1. */
int widened_source(const struct ir_function *function, const struct ir_instruction *instruction,
                   union variant variant);

static inline bool shape_is_uniform(struct shape shape) {
    return shape.kind <= SHAPE_SAME_ROWS && !shape.stride && !shape.jump;
}
static inline bool shape_varies(struct shape shape) { return shape.kind == SHAPE_VARYING; }
