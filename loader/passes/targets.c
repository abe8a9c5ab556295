/* For checked code: finds the parameters that a kernel may write through, so that the reads of other
 * allocations need not be remembered. Each register gets the 8-byte words of the parameters that its value
 * may come from, whatever the path. Assumes that propagate_invariants has made the parameters operands. */
#include "loader/passes/passes.h"

#define ANY_WORD UINT64_MAX

static uint64_t words_of(const uint64_t *registers, const struct ir_operand *operand) {
    if (operand->kind == OPERAND_REGISTER) return registers[operand->index];
    if (operand->kind != OPERAND_PARAMETER || type_bits(operand->literal) < 64) return 0;
    return operand->value / 8 < 64 ? UINT64_C(1) << operand->value / 8 : ANY_WORD;
}

/* Whether a wide result could be a pointer of unknown origin: loaded, another lane's, or put together. */
static bool hides_origin(const struct ir_instruction *instruction) {
    return ir_effects(instruction) || instruction->op == OP_INSERT || instruction->op == OP_BFI ||
           instruction->op == OP_OR || (instruction->op == OP_MOV && instruction->source_count > 1);
}

static bool spread(const struct ir_function *function, const struct ir_instruction *instruction,
                   uint64_t *registers) {
    uint64_t words = 0;
    for (uint32_t n = 0; n < instruction->source_count; n++)
        if (!instruction->sources[n].is_address) words |= words_of(registers, &instruction->sources[n]);
    bool changed = false;
    for (uint32_t n = 0; n < instruction->result_count; n++) {
        if (instruction->results[n].kind != OPERAND_REGISTER) continue;
        uint32_t index = instruction->results[n].index;
        bool is_unknown = type_bits(function->registers[index].type) >= 64 && hides_origin(instruction);
        uint64_t joined = is_unknown ? ANY_WORD : registers[index] | words;
        changed |= joined != registers[index];
        registers[index] = joined;
    }
    return changed;
}

static uint64_t targets_of(const uint64_t *registers, const struct ir_instruction *instruction) {
    enum op op = instruction->op;
    if (op == OP_CALL) return ANY_WORD;
    if (!(ir_effects(instruction) & ACTS) || op == OP_LD || instruction->space > SPACE_GLOBAL) return 0;
    if (op == OP_ST || op == OP_ATOM || op == OP_RED) {
        uint64_t words = words_of(registers, &instruction->sources[0]);
        return words ? words : ANY_WORD;
    }
    for (uint32_t n = 0; n < instruction->source_count; n++)
        if (instruction->sources[n].is_address) return ANY_WORD;
    return 0;
}

void find_written_parameters(struct ir_kernel *kernel) {
    const struct ir_function *function = kernel->functions[0];
    uint64_t *registers = ARENA_NEW(kernel->arena, uint64_t, function->register_count);
    for (bool changed = true; changed;) {
        changed = false;
        FOR_EACH_BLOCK (function, block)
            FOR_EACH_INSTRUCTION (block, instruction) changed |= spread(function, instruction, registers);
    }
    FOR_EACH_BLOCK (function, block)
        FOR_EACH_INSTRUCTION (block, instruction)
            kernel->written_parameters |= targets_of(registers, instruction);
}
