/* Finds the instructions that ptxas folds into those that use them: an addition takes three operands, one of
 * them scaled; logic takes any three; a comparison also combines its result with a predicate; logic also
 * tests for zero, and a minimum or maximum also adds. */
#include "loader/sheet/sheet.h"

static bool is_integer(const struct ir_instruction *instruction, enum op op) {
    return instruction->op == op && type_is_integer(instruction->types[0]);
}

static bool is_sum(const struct ir_instruction *instruction) {
    return is_integer(instruction, OP_ADD) || is_integer(instruction, OP_SUB);
}

static bool is_logic(const struct ir_instruction *instruction) {
    return instruction->op >= OP_AND && instruction->op <= OP_NOT;
}

static bool shifts_by_constant(const struct ir_instruction *instruction) {
    return instruction->op == OP_SHL && instruction->sources[1].kind == OPERAND_CONSTANT;
}

static bool scales(const struct ir_instruction *instruction) {
    return shifts_by_constant(instruction) ||
           (is_integer(instruction, OP_MUL) && type_bits(instruction->types[0]) < 64 &&
            instruction->note->recipe != RECIPE_FREE);
}

/* Returns whether `user` takes in the work of `maker`, which it may do for several users of a scaled index.
 */
static bool absorbs(struct ir_instruction *user, const struct ir_instruction *maker, bool is_only_user) {
    if (is_sum(user) && scales(maker) && (is_only_user || type_bits(user->types[0]) == 64)) {
        if (maker->op == OP_MUL) user->note->recipe = maker->note->recipe;
        return true;
    }
    if (!is_only_user || maker->note->absorbed) return false;
    if (shifts_by_constant(user)) return maker->op == OP_CVT && type_is_integer(maker->types[1]);
    if (is_integer(user, OP_MIN) || is_integer(user, OP_MAX)) return is_sum(maker);
    if (is_integer(user, OP_SETP))
        return is_logic(maker) && user->sources[1].kind == OPERAND_CONSTANT && !user->sources[1].value;
    if (is_sum(user)) return is_sum(maker) || is_integer(maker, OP_NEG);
    return is_logic(user) && is_logic(maker);
}

static void fold_sources(const struct ir_function *function, struct ir_instruction *user) {
    struct sheet_note *note = user->note;
    for (uint32_t i = 0; i < user->source_count && !note->absorbed; i++) {
        const struct ir_operand *source = &user->sources[i];
        if (is_integer(user, OP_ADD) && source->kind == OPERAND_CONSTANT && !source->value) {
            note->recipe = RECIPE_FREE;
            return;
        }
        struct ir_instruction *maker = sole_definition(function, source);
        if (!maker ||
            (maker->note->block != note->block && !(maker->op == OP_MUL && maker->part == DOT_WIDE)))
            continue;
        bool is_only_user = function->registers[source->index].uses == 1;
        if (is_logic(user) && user->types[0] == TYPE_PRED && maker->op == OP_SETP) {
            note->recipe = RECIPE_FREE;
            return;
        }
        if (!absorbs(user, maker, is_only_user)) continue;
        maker->note->recipe = RECIPE_FREE;
        note->absorbed = !shifts_by_constant(user);
    }
}

static bool same_word(const struct ir_operand *a, const struct ir_operand *b) {
    return a->kind == b->kind && a->index == b->index && (uint32_t)a->value == (uint32_t)b->value;
}

/* A divisor's reciprocal is worked out once, and outside any loop that does not change it. */
static bool has_reciprocal(const struct ir_function *function, const struct ir_instruction *division) {
    const struct ir_block *block = division->note->block;
    const struct ir_operand *divisor = &division->sources[1];
    const struct ir_instruction *maker = sole_definition(function, divisor);
    if (block->note->in_loop &&
        (divisor->kind != OPERAND_REGISTER || (maker && !maker->note->block->note->in_loop)))
        return true;
    for (const struct ir_instruction *earlier = block->instructions; earlier != division;
         earlier = earlier->next)
        if (earlier->note->recipe == RECIPE_DIVIDE && same_word(&earlier->sources[1], divisor)) return true;
    return false;
}

/* One wide product gives both halves. */
static void join_halves(struct ir_instruction *product) {
    enum { FARTHEST_LOOK = 8 };
    if (!is_integer(product, OP_MUL) || type_bits(product->types[0]) != 32 || product->part == DOT_WIDE)
        return;
    struct ir_instruction *other = product->next;
    for (int looked = 0; other && looked < FARTHEST_LOOK; other = other->next, looked++) {
        if (!is_integer(other, OP_MUL) || type_bits(other->types[0]) != 32 || other->part == DOT_WIDE ||
            (other->part == DOT_HI) == (product->part == DOT_HI))
            continue;
        const struct ir_operand *a = product->sources, *b = other->sources;
        if ((same_word(a, b) && same_word(a + 1, b + 1)) || (same_word(a, b + 1) && same_word(a + 1, b)))
            (other->part == DOT_HI ? product : other)->note->recipe = RECIPE_FREE;
    }
}

static unsigned count_constants(const struct ir_instruction *instruction) {
    unsigned count = 0;
    for (uint32_t i = 0; i < instruction->source_count; i++)
        count += instruction->sources[i].kind != OPERAND_REGISTER && instruction->sources[i].value;
    return count;
}

void sheet_fold(struct ir_function *function) {
    FOR_EACH_BLOCK (function, block)
        FOR_EACH_INSTRUCTION (block, instruction) {
            join_halves(instruction);
            fold_sources(function, instruction);
            if (instruction->note->recipe == RECIPE_FP32_FMA && !block->note->in_loop &&
                count_constants(instruction) > 1)
                instruction->note->recipe = RECIPE_FP32_FMA_OF_CONSTANTS;
            if (instruction->note->recipe == RECIPE_DIVIDE && has_reciprocal(function, instruction))
                instruction->note->recipe = RECIPE_DIVIDE_AGAIN;
        }
}
