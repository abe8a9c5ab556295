/* Cuts the parser's single block into basic blocks. Leaves no labels, guards or `ret`: a return is a NULL
 * successor. An instruction that may park lanes begins a block, so that it can be resumed there. So does
 * a read of the clock, which goes by the blocks that have run.
 * The first block has no predecessor. */
#include "loader/passes/passes.h"

struct cutter {
    struct ir_function *function;
    struct ir_block *current; /* NULL after a terminator. */
};

static struct ir_block *new_block(struct ir_function *function) {
    struct ir_block *block = ARENA_NEW(function->kernel->arena, struct ir_block, 1);
    ARENA_PUSH(function->kernel->arena, function->blocks, function->block_count, block);
    return block;
}

static void add_successor(struct cutter *state, struct ir_block *successor) {
    ARENA_PUSH(state->function->kernel->arena, state->current->successors, state->current->successor_count,
               successor);
}

static void jump(struct cutter *state, const struct ir_instruction *origin, struct ir_block *target) {
    ir_insert_before(state->current, NULL,
                     ir_new(state->function, origin, OP_BRA, TYPE_NONE, IR_NOTHING, NULL, 0));
    add_successor(state, target);
    state->current = target;
}

static struct ir_block *block_at(struct ir_function *function, struct ir_label *label) {
    if (!label->block) label->block = new_block(function);
    label->block->stays_rolled = label->stays_rolled;
    return label->block;
}

static void end_with_branch(struct cutter *state, struct ir_instruction *branch) {
    struct ir_label *label = branch->sources[--branch->source_count].label;
    if (branch->op == OP_BRA) add_successor(state, label->block);
    for (size_t i = 0; i < label->target_count; i++) add_successor(state, label->targets[i]->block);
    struct ir_block *next = NULL;
    if (branch->guard.kind) {
        ir_add_operand(state->function, &branch->sources, &branch->source_count, branch->guard);
        branch->guard = IR_NOTHING;
        next = new_block(state->function);
        add_successor(state, next);
    }
    state->current = next;
}

/* The whole warp meets for one of these, and so is still there for the next in the same block. */
static bool works_on_fragments(const struct ir_instruction *instruction) {
    return instruction->op >= OP_WMMA_LOAD && instruction->op <= OP_MMA_ORDERED;
}

static void append(struct cutter *state, struct ir_instruction *instruction) {
    struct ir_function *function = state->function;
    if (instruction->op == OP_LABEL) {
        struct ir_block *labelled = instruction->sources[0].label->block;
        if (labelled && state->current) jump(state, instruction, labelled);
        if (labelled) state->current = labelled;
        return;
    }
    if (!state->current) return;
    if (instruction->op == OP_RET || (instruction->op == OP_EXIT && function->symbol->is_kernel)) {
        jump(state, instruction, NULL);
        return;
    }
    bool parks =
        (ir_effects(instruction) & (MEETS | WAITS)) || (instruction->call && !instruction->call->service);
    const struct ir_instruction *first = state->current->instructions;
    if (first && works_on_fragments(first) && works_on_fragments(instruction)) parks = false;
    if (parks || instruction->op == OP_CLOCK) jump(state, instruction, new_block(function));
    ir_insert_before(state->current, NULL, instruction);
    if (instruction->op == OP_BRA || instruction->op == OP_BRX)
        end_with_branch(state, instruction);
    else if (instruction->op == OP_EXIT)
        state->current = NULL;
}

/* Lanes that branch to a bare return leave at once, and so never count as waiting. */
static struct ir_block *skip_empty(const struct ir_function *function, struct ir_block *block) {
    for (uint32_t steps = 0; block && steps < function->block_count; steps++) {
        if (block->instructions->op != OP_BRA || block->successor_count != 1) break;
        block = block->successors[0];
    }
    return block;
}

void build_blocks(struct ir_function *function) {
    struct ir_block *whole = function->blocks[0];
    function->block_count = 0;
    struct cutter state = {function, new_block(function)};
    FOR_EACH_INSTRUCTION (whole, instruction) {
        if (instruction->op == OP_BRA) block_at(function, instruction->sources[0].label);
        const struct ir_label *list = instruction->op == OP_BRX ? instruction->sources[1].label : NULL;
        for (size_t i = 0; list && i < list->target_count; i++) block_at(function, list->targets[i]);
    }
    FOR_EACH_INSTRUCTION (whole, instruction) append(&state, instruction);
    FOR_EACH_BLOCK (function, block)
        for (size_t i = 0; i < block->successor_count; i++)
            block->successors[i] = skip_empty(function, block->successors[i]);
}
