/* What becomes of control flow: short branches turn into predicates, and small counted loops are unrolled.
 * Loops that only wait are marked, since how often they turn here says nothing about a GPU. */
#include "loader/sheet/sheet.h"

enum { MOST_PREDICATED = 7, MOST_UNROLLED = 34, UNROLLING = 4 };

static double issues_of(const struct ir_block *block) {
    double issues = 0;
    FOR_EACH_INSTRUCTION (block, instruction)
        issues += recipe_issues(&recipes[instruction->note->recipe]) * instruction->note->times;
    return issues;
}

static bool is_straight(const struct ir_block *block) {
    FOR_EACH_INSTRUCTION (block, instruction) {
        const struct recipe *recipe = &recipes[instruction->note->recipe];
        if (recipe->stalls || recipe->warpgroup_tensor || instruction->op == OP_CLOCK) return false;
    }
    return true;
}

static struct ir_block *block_after(const struct ir_function *function, const struct ir_block *block) {
    return block && block->index + 1 < function->block_count ? function->blocks[block->index + 1] : NULL;
}

static bool leads_to(const struct ir_block *block, const struct ir_block *successor) {
    return block->successors[0] == successor || block->successors[block->successor_count - 1] == successor;
}

static bool is_arm(const struct ir_block *fork, const struct ir_block *arm) {
    return arm && leads_to(fork, arm) && arm->note->predecessors == 1 && arm->successor_count == 1 &&
           !arm->loop_head && is_straight(arm) && issues_of(arm) <= MOST_PREDICATED;
}

/* Returns the last of the one or two arms that follow the fork as predicated code, or NULL. */
static struct ir_block *predicate(const struct ir_function *function, struct ir_block *fork) {
    struct ir_block *first = block_after(function, fork), *second = block_after(function, first),
                    *last = first;
    if (fork->successor_count != 2 || !is_arm(fork, first)) return NULL;
    struct ir_block *join = first->successors[0];
    if (is_arm(fork, second) && second->successors[0] == join)
        last = second;
    else if (!leads_to(fork, join))
        return NULL;
    if (!join || join != block_after(function, last)) return NULL;
    first->note->leg.issued_with = last->note->leg.issued_with = fork->index;
    fork->note->leg.flows_on = first->note->leg.flows_on = true;
    last->note->leg.flows_on = join->note->predecessors == 2 && !join->note->leg.latch;
    return last;
}

static void settle_branch(const struct ir_function *function, struct ir_block *block, union variant variant) {
    struct ir_instruction *terminator = ir_terminator(block);
    if (terminator->op != OP_BRA || block->loop_head) return;
    struct ir_block *next = block_after(function, block), *only = block->successors[0];
    if (leads_to(block, NULL))
        terminator->note->recipe = RECIPE_EXIT;
    else if (block->successor_count == 1 && only == next)
        block->note->leg.flows_on = next->note->predecessors == 1 && next->instructions->op != OP_CLOCK;
    else if (block->successor_count == 1 || branches_together(function, block, variant) ||
             (next && next->loop_head))
        terminator->note->recipe = RECIPE_BRANCH;
    else
        terminator->note->recipe = RECIPE_DIVERGENT_BRANCH;
}

static bool steps_by_constant(const struct ir_instruction *instruction) {
    return instruction->op == OP_ADD && type_is_integer(instruction->types[0]) &&
           instruction->sources[0].kind == OPERAND_REGISTER &&
           instruction->sources[0].index == instruction->results[0].index &&
           instruction->sources[1].kind == OPERAND_CONSTANT;
}

static bool is_counted(const struct ir_block *body, const struct ir_instruction *test) {
    FOR_EACH_INSTRUCTION (body, step)
        if (steps_by_constant(step) && test->sources[0].kind == OPERAND_REGISTER &&
            test->sources[0].index == step->results[0].index)
            return true;
    return false;
}

static void unroll(const struct ir_function *function, struct ir_block *body) {
    struct ir_instruction *branch = ir_terminator(body);
    if (body->note->leg.latch != body->index + 1 || body->stays_rolled || !branch->source_count ||
        !is_straight(body) || issues_of(body) > MOST_UNROLLED)
        return;
    struct ir_instruction *test = sole_definition(function, &branch->sources[0]);
    if (!test || test->op != OP_SETP || !is_counted(body, test)) return;
    body->note->leg.unrolled = UNROLLING;
    test->note->times = branch->note->times = 1.0F / UNROLLING;
    FOR_EACH_INSTRUCTION (body, step)
        if (steps_by_constant(step)) step->note->times = 1.0F / UNROLLING;
}

struct loop_habits {
    bool works; /* It stores, counts, calls or meets a barrier, and so does more than wait. */
    bool draws; /* It takes its next job from a counter in global memory. */
    bool reads_memory;
};

/* As one does that probes a table. */
static bool moves_on(const struct ir_function *function, const struct ir_block *latch,
                     const struct ir_instruction *access) {
    const struct ir_instruction *maker = sole_definition(function, &access->sources[0]);
    uint32_t at = maker ? maker->note->block->index : UINT32_MAX;
    return at >= latch->loop_head->index && at <= latch->index;
}

static void note_habits(struct loop_habits *habits, const struct ir_function *function,
                        const struct ir_block *latch, const struct ir_instruction *instruction) {
    const struct sheet_note *note = instruction->note;
    bool adds = (instruction->op == OP_ATOM || instruction->op == OP_RED) &&
                (instruction->operation == DOT_ADD || instruction->operation == DOT_INC ||
                 instruction->operation == DOT_DEC) &&
                (instruction->sources[1].kind != OPERAND_CONSTANT || instruction->sources[1].value);
    habits->draws |= adds && note->accesses[0].access.blocks && instruction->space <= SPACE_GLOBAL;
    habits->works |=
        adds || instruction->call || (instruction->op >= OP_BAR && instruction->op <= OP_BARRIER_CLUSTER);
    habits->works |= instruction->op == OP_ATOM && moves_on(function, latch, instruction);
    habits->reads_memory |= instruction->op != OP_CLOCK && ir_effects(instruction) & POLLS;
    for (unsigned i = 0; i < note->access_count; i++) {
        const struct sheet_access *access = &note->accesses[i].access;
        habits->works |= access->action == ACCESS_STORE && access->space != SPACE_LOCAL;
        habits->reads_memory |= access->space < SPACE_LOCAL;
    }
}

static void mark_waiting(const struct ir_function *function, const struct ir_block *latch,
                         struct sheet *sheet) {
    struct loop_habits habits = {0};
    for (uint32_t at = latch->loop_head->index; at <= latch->index; at++)
        FOR_EACH_INSTRUCTION (function->blocks[at], instruction)
            note_habits(&habits, function, latch, instruction);
    sheet->balances |= habits.draws;
    if (habits.works) return;
    sheet->awaits = true;
    unsigned branches = 0;
    for (uint32_t at = latch->loop_head->index; at <= latch->index; at++)
        branches += function->blocks[at]->successor_count > 1;
    for (uint32_t at = latch->loop_head->index; at <= latch->index; at++) {
        function->blocks[at]->note->has_deadline =
            !habits.reads_memory && branches == 1 && function->blocks[at]->successor_count > 1;
        function->blocks[at]->note->leg.awaits = true;
        function->blocks[at]->note->only_clock = !habits.reads_memory;
    }
}

void sheet_shape_flow(struct ir_function *function, union variant variant, struct sheet *sheet) {
    FOR_EACH_BLOCK (function, block) {
        block->note->leg.issued_with = block->index;
        block->note->leg.unrolled = 1;
        if (block->ends_by_polling) mark_waiting(function, block, sheet);
    }
    for (struct ir_block *block = function->blocks[0]; block; block = block_after(function, block)) {
        unroll(function, block);
        struct ir_block *last_arm = predicate(function, block);
        if (last_arm)
            block = last_arm;
        else
            settle_branch(function, block, variant);
    }
}
