/* Finds the addresses that are one of the kernel's parameters plus numbers. So checked code knows an access
 * which jumps into another allocation to be wrong, and solos.c tells arrays apart. Each register gets the
 * 8-byte words of the parameters that it may be such a sum of. Assumes that propagate_invariants has made the
 * parameters operands. */
#include "loader/passes/passes.h"

/* It may be a pointer from elsewhere. */
#define UNKNOWN UINT64_MAX

static uint64_t words_of(const uint64_t *registers, const struct ir_operand *operand) {
    switch (operand->kind) {
    case OPERAND_REGISTER: return registers[operand->index];
    case OPERAND_CONSTANT: return (int64_t)operand->value != (int32_t)operand->value ? UNKNOWN : 0;
    case OPERAND_PARAMETER:
        if (type_bits(operand->literal) < 64) return 0;
        return operand->value % 8 || operand->value / 8 >= 64 ? UNKNOWN : UINT64_C(1) << operand->value / 8;
    default: return UNKNOWN;
    }
}

/* Of a result of 64 bits. Products and widened values are numbers. */
static uint64_t words_of_result(const uint64_t *registers, const struct ir_instruction *instruction) {
    const struct ir_operand *sources = instruction->sources;
    switch (instruction->op) {
    case OP_MUL:
    case OP_SHL: return 0;
    case OP_CVT: return type_bits(instruction->types[1]) < 64 ? 0 : words_of(registers, sources);
    case OP_MOV:
    case OP_CVTA: return instruction->source_count == 1 ? words_of(registers, sources) : UNKNOWN;
    case OP_ADD:
    case OP_SELP: return words_of(registers, &sources[0]) | words_of(registers, &sources[1]);
    case OP_SUB: return words_of(registers, &sources[1]) ? UNKNOWN : words_of(registers, sources);
    case OP_AND: return sources[1].kind == OPERAND_CONSTANT && !words_of(registers, sources) ? 0 : UNKNOWN;
    case OP_MAD: return words_of(registers, &sources[2]);
    default: return UNKNOWN;
    }
}

static bool spread(const struct ir_function *function, const struct ir_instruction *instruction,
                   uint64_t *registers) {
    bool changed = false;
    for (const struct ir_operand *result = instruction->results;
         result < instruction->results + instruction->result_count; result++) {
        if (result->kind != OPERAND_REGISTER || type_bits(function->registers[result->index].type) < 64)
            continue;
        uint64_t words = words_of_result(registers, instruction);
        changed |= (words & ~registers[result->index]) != 0;
        registers[result->index] |= words;
    }
    return changed;
}

void find_pointer_origins(struct ir_kernel *kernel) {
    const struct ir_function *function = kernel->functions[0];
    uint64_t *registers = ARENA_NEW(kernel->arena, uint64_t, function->register_count);
    for (bool changed = true; changed;) {
        changed = false;
        FOR_EACH_BLOCK (function, block)
            FOR_EACH_INSTRUCTION (block, instruction) changed |= spread(function, instruction, registers);
    }
    FOR_EACH_BLOCK (function, block)
        FOR_EACH_INSTRUCTION (block, instruction) {
            enum op op = instruction->op;
            if (op != OP_LD && op != OP_ST && op != OP_ATOM && op != OP_RED) continue;
            uint64_t words = words_of(registers, instruction->sources);
            instruction->parameters = words == UNKNOWN ? 0 : words;
        }
}
