/* Estimates, from below, what a recursive function saves on a GPU's stack, so that runaway recursion
 * overflows here too. Our own registers live on the host's stack, which the program's limit does not bound.
 *
 * Each level holds every value that it needs after the call that recurses. ptxas
 * may compute a value again, or combine several before the call. So only those count that came from memory
 * which the call may change, and only by half. Assumes live registers, and ir_kernel_stack_bytes. */
#include "loader/passes/saves.h"

#include <sys/param.h>

#include "loader/passes/bitset.h"
#include "loader/passes/liveness.h"

enum { REGISTER_BYTES = 4 };

static bool reads_changing_memory(const struct ir_instruction *instruction) {
    return instruction->op == OP_ATOM ||
           (instruction->op == OP_LD && instruction->space <= SPACE_CLUSTER && !instruction->is_read_only);
}

/* The registers that anything else writes. */
static uint64_t *find_computed(const struct ir_function *function) {
    uint64_t *computed = bitset_new(function->kernel->arena, function->register_count);
    FOR_EACH_BLOCK (function, block)
        FOR_EACH_INSTRUCTION (block, instruction)
            for (uint32_t i = 0; i < instruction->result_count && !reads_changing_memory(instruction); i++)
                if (instruction->results[i].kind == OPERAND_REGISTER)
                    bitset_add(computed, instruction->results[i].index);
    return computed;
}

static uint32_t count_saved(const struct ir_function *function, const struct set *live,
                            const uint64_t *computed) {
    uint32_t count = 0;
    FOR_EACH_MEMBER (live, index)
        count += !bitset_has(computed, index) && !set_has(&function->blocks[0]->live_in, index) &&
                 type_bits(function->registers[index].type) >= 8 * REGISTER_BYTES;
    return count;
}

uint32_t saves_estimate_bytes(const struct ir_function *function) {
    const uint64_t *computed = find_computed(function);
    struct arena *arena = function->kernel->arena;
    struct set live = {0};
    uint32_t most = 0;
    FOR_EACH_BLOCK (function, block) {
        set_copy(arena, &live, &block->live_out);
        const struct ir_instruction *instruction = block->instructions;
        do {
            instruction = instruction->prev;
            if (instruction->recurses) most = MAX(most, count_saved(function, &live, computed));
            liveness_step_back(arena, &live, instruction);
        } while (instruction != block->instructions);
    }
    return most * REGISTER_BYTES / 2;
}
