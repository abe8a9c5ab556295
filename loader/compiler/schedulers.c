/* Which of LLVM's schedulers order a kernel's instructions. PTX lists one long chain of arithmetic after the
 * other, since a GPU has other warps to run meanwhile, but a CPU looks only so far ahead. */
#include <llvm-c/Support.h>
#include <sys/param.h>

#include "loader/compiler/compiler.h"
#include "loader/passes/passes.h"

enum { LONG_CHAIN = 40, STEPS_OF_A_FUNCTION = 8 };

struct link {
    const struct ir_block *block;
    uint32_t depth; /* Of the floating-point arithmetic in that block which gave a register its value. */
};

static uint32_t steps_of(const struct ir_instruction *instruction) {
    if (!type_is(instruction->types[0], CLASS_FLOAT) || ir_effects(instruction)) return 0;
    switch (instruction->op) {
    case OP_MOV: return 0;
    case OP_DIV:
    case OP_RCP:
    case OP_SQRT:
    case OP_RSQRT:
    case OP_SIN:
    case OP_COS:
    case OP_LG2:
    case OP_EX2:
    case OP_TANH: return STEPS_OF_A_FUNCTION;
    default: return 1;
    }
}

static bool has_long_chain(const struct ir_block *block, struct link *links) {
    FOR_EACH_INSTRUCTION (block, instruction) {
        uint32_t depth = 0;
        for (uint32_t n = 0; n < instruction->source_count; n++) {
            const struct ir_operand *source = &instruction->sources[n];
            if (source->kind == OPERAND_REGISTER && links[source->index].block == block)
                depth = MAX(depth, links[source->index].depth);
        }
        depth += steps_of(instruction);
        if (depth >= LONG_CHAIN) return true;
        for (uint32_t n = 0; n < instruction->result_count; n++)
            if (instruction->results[n].kind == OPERAND_REGISTER)
                links[instruction->results[n].index] = (struct link){block, depth};
    }
    return false;
}

static bool has_long_chains(const struct ir_kernel *kernel) {
    for (size_t i = 0; i < kernel->function_count; i++) {
        struct link *links = ARENA_NEW(kernel->arena, struct link, kernel->functions[i]->register_count);
        FOR_EACH_BLOCK (kernel->functions[i], block)
            if (has_long_chain(block, links)) return true;
    }
    return false;
}

/* To save registers, the machine scheduler would also make one chain after the other of a value's parts. */
void schedulers_choose(const struct ir_kernel *kernel, union variant variant) {
    static const char *const options[] = {"softwarp-compile", "-enable-misched=false",
                                          "-pre-RA-sched=list-ilp"};
    if (variant.debugged) return;
    if (has_long_chains(kernel))
        LLVMParseCommandLineOptions(3, options, NULL);
    else if (variant.basic_vectors)
        LLVMParseCommandLineOptions(2, options, NULL);
}
