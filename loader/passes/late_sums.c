/* Finds the atomic sums that may reach memory late (device/engine/late_sums.c), and gives them a `detail`
 * of 1. Nothing in the kernel can tell, if their results go unused, no thread waits for another, and all that
 * follows them leaves global memory alone. Assumes waits. */
#include "loader/passes/passes.h"

static bool is_blind_sum(const struct ir_instruction *instruction) {
    return (instruction->op == OP_ATOM || instruction->op == OP_RED) && instruction->operation == DOT_ADD &&
           instruction->space == SPACE_GLOBAL && instruction->scope != DOT_SYS &&
           type_is_integer(instruction->types[0]) && type_bits(instruction->types[0]) == 32 &&
           ir_is_blind_update(instruction);
}

static bool may_notice(const struct ir_instruction *instruction) {
    if (instruction->op == OP_LD) return instruction->space <= SPACE_GLOBAL && !instruction->is_read_only;
    return ir_effects(instruction) & (ACTS | READS_MEMORY) && instruction->op != OP_BRA &&
           instruction->op != OP_EXIT && !is_blind_sum(instruction);
}

void find_late_sums(struct ir_kernel *kernel) {
    const struct ir_function *function = kernel->functions[0];
    if (function->waits || kernel->spins) return;
    const struct ir_instruction *last_noticing = NULL;
    uint32_t first = 0; /* The first block that neither holds such a one nor leads back to one. */
    FOR_EACH_BLOCK (function, block) {
        FOR_EACH_INSTRUCTION (block, instruction)
            if (may_notice(instruction)) {
                last_noticing = instruction;
                first = block->index + 1;
            }
        if (block->loop_head && block->loop_head->index < first) {
            last_noticing = ir_terminator(block);
            first = block->index + 1;
        }
    }
    FOR_EACH_BLOCK (function, block)
        FOR_EACH_INSTRUCTION (block, instruction) {
            if (!last_noticing && is_blind_sum(instruction)) instruction->detail = 1;
            if (instruction == last_noticing) last_noticing = NULL;
        }
}
