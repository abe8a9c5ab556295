/* Finds what steers a kernel: the values that decide its branches, waits and addresses. If those come from
 * its parameters and launch shape alone, so does all that is measured. Assumes notes. */
#include <sys/param.h>

#include "loader/sheet/sheet.h"

enum { MOST_ROUNDS = 8, LAST_WORD = 63 };

struct steering {
    bool *registers;
    uint64_t parameters;
    bool grown, by_data;
};

static void steer_by(struct steering *steering, const struct ir_operand *operands, uint32_t count) {
    for (const struct ir_operand *operand = operands; operand < operands + count; operand++) {
        steering->by_data |= operand->kind == OPERAND_SPECIAL && operand->index == SPECIAL_GRIDID;
        if (operand->kind == OPERAND_REGISTER && !steering->registers[operand->index])
            steering->registers[operand->index] = steering->grown = true;
        for (unsigned byte = 0; operand->kind == OPERAND_PARAMETER && 8 * byte < type_bits(operand->literal);
             byte++)
            steering->parameters |= UINT64_C(1) << MIN((operand->value + byte) / 4, LAST_WORD);
    }
}

static void follow_access(struct steering *steering, const struct ir_instruction *instruction,
                          const struct noted_access *noted) {
    unsigned first, count = noted->access.form == SLOT_TILE ? ir_group(instruction, 2, &first) : 0;
    steer_by(steering, &instruction->sources[noted->source], 1);
    if (count) steer_by(steering, &instruction->sources[first], count);
    steering->by_data |= noted->access.form == SLOT_SPAN || noted->access.form == SLOT_BOX ||
                         (instruction->op >= OP_TEX && instruction->op <= OP_SURED);
}

static void follow(struct steering *steering, const struct ir_instruction *instruction) {
    unsigned effects = ir_effects(instruction);
    bool steers = false;
    for (uint32_t n = 0; n < instruction->result_count; n++)
        steers |= instruction->results[n].kind == OPERAND_REGISTER &&
                  steering->registers[instruction->results[n].index];
    steering->by_data |= (steers && effects) || instruction->call || instruction->op == OP_NANOSLEEP;
    if (steers || !instruction->next || (effects & WAITS))
        steer_by(steering, instruction->sources, instruction->source_count);
    else if ((effects & (MEETS | ALIGNED)) == MEETS)
        steer_by(steering, &instruction->sources[instruction->source_count - 1], 1);
    for (unsigned i = 0; i < instruction->note->access_count; i++)
        follow_access(steering, instruction, &instruction->note->accesses[i]);
}

bool sheet_is_oblivious(const struct ir_kernel *kernel, uint64_t *steering_parameters) {
    const struct ir_function *function = kernel->functions[0];
    struct steering steering = {.registers = ARENA_NEW(kernel->arena, bool, function->register_count),
                                .grown = true,
                                .by_data = kernel->spins || kernel->reads_clock};
    for (int round = 0; round < MOST_ROUNDS && steering.grown && !steering.by_data; round++) {
        steering.grown = false;
        for (uint32_t at = function->block_count; at--;) {
            const struct ir_instruction *last = ir_terminator(function->blocks[at]), *instruction = last;
            do follow(&steering, instruction);
            while ((instruction = instruction->prev) != last);
        }
    }
    *steering_parameters = steering.parameters;
    return !steering.grown && !steering.by_data;
}
