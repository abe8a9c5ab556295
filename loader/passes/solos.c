/* Finds the spans of blocks that lanes may also run one by one, in scalar code. That wins where they share
 * little: each goes its own way through memory, for its own number of turns. There are two kinds:
 *
 *   A tail is an innermost loop that lanes leave one by one. Its last few lanes finish it alone.
 *   A trial is a run of loops that gather or scatter. The engine times whether all lanes should run it alone.
 *
 * The way must not show in the results. So a span has nothing by which lanes could tell their order, even in
 * a program that relies on a warp keeping in step: no lane loads what another stores, and atomics commute.
 * Assumes waits and pointer origins. */
#include <stdlib.h>
#include <sys/param.h>

#include "loader/passes/passes.h"

/* These bound the code, and what a trial can cost. */
enum { MOST_INSTRUCTIONS = 400, MOST_INSTRUCTIONS_A_GATHER = 24 };
enum { WIDEST_NEAR_STRIDE = 32, NEAR_BYTES = 16, MOST_TURNS_OF_A_REST = 3 };

struct survey {
    bool suits;
    uint32_t instructions, gathers;
    bool streams;        /* Neighbouring lanes go through neighbouring words of global memory. */
    bool loads_together; /* All lanes load one word of global memory, which another block may be changing. */
};

struct finder {
    struct ir_function *function;
    union variant variant;
    uint32_t *earliest_sources; /* By block: the first that leads to it, */
    bool *heads_loop;           /* and whether a loop starts there. */
    struct set small_numbers;   /* Registers that get MOST_TURNS_OF_A_REST or less. */
};

#define FOR_EACH_IN_SPAN(function, first, last, instruction)                                  \
    for (uint32_t at_##instruction = (first); at_##instruction <= (last); at_##instruction++) \
        FOR_EACH_INSTRUCTION ((function)->blocks[at_##instruction], instruction)

static bool writes(const struct ir_instruction *instruction) {
    return instruction->op == OP_ST || instruction->op == OP_ATOM || instruction->op == OP_RED;
}

static bool commutes(const struct ir_instruction *atomic) {
    return atomic->operation != DOT_INC && atomic->operation != DOT_DEC && atomic->operation <= DOT_XOR &&
           type_is_integer(atomic->types[0]) && ir_is_blind_update(atomic);
}

static bool suits(const struct ir_instruction *instruction) {
    if (instruction->op != OP_LD && !writes(instruction))
        return instruction->op == OP_BRA || !(ir_effects(instruction) & ~(READS_CARRY | WRITES_CARRY));
    if (instruction->space == SPACE_CLUSTER || (!instruction->space && writes(instruction))) return false;
    if (instruction->op == OP_ATOM || instruction->op == OP_RED) return commutes(instruction);
    return !instruction->order && !instruction->caching;
}

static bool lies_apart(struct shape address) {
    return shape_varies(address) || llabs(address.stride) > WIDEST_NEAR_STRIDE;
}

static bool is_written(const struct ir_function *function, uint32_t first, uint32_t last,
                       const struct ir_operand *operand) {
    FOR_EACH_IN_SPAN (function, first, last, instruction)
        if (operand->kind == OPERAND_REGISTER && ir_writes(instruction, operand->index)) return true;
    return false;
}

static struct survey survey_of(const struct finder *finder, uint32_t first, uint32_t last) {
    struct survey survey = {0};
    FOR_EACH_IN_SPAN (finder->function, first, last, instruction) {
        if (!suits(instruction) || ++survey.instructions > MOST_INSTRUCTIONS) return survey;
        if (instruction->op != OP_LD && !writes(instruction)) continue;
        struct shape address = shape_of_operand(finder->function, instruction->sources, finder->variant);
        survey.gathers += lies_apart(address);
        if (lies_apart(address) || instruction->space > SPACE_GLOBAL) continue;
        survey.streams |= address.stride && is_written(finder->function, first, last, instruction->sources);
        survey.loads_together |= instruction->op == OP_LD && !address.stride && !instruction->is_read_only;
    }
    survey.suits = true;
    return survey;
}

static bool is_dense(struct survey survey) {
    return survey.suits && survey.gathers * MOST_INSTRUCTIONS_A_GATHER >= survey.instructions;
}

/* Different parameters are taken for different arrays. Lanes that pass values on do so through one. */
static bool may_overlap(const struct ir_instruction *a, const struct ir_instruction *b) {
    if (a->space == SPACE_LOCAL || a->is_read_only || (a->space && b->space && a->space != b->space))
        return false;
    return a->space > SPACE_GLOBAL || !a->parameters || !b->parameters || a->parameters & b->parameters;
}

/* Whether a lane loads from global memory only to write there, or right beside it. */
static bool is_update(const struct finder *finder, const struct ir_instruction *load,
                      const struct ir_instruction *write) {
    const struct ir_operand *from = load->sources, *to = write->sources;
    return load->space <= SPACE_GLOBAL && from->kind == OPERAND_REGISTER && to->kind == OPERAND_REGISTER &&
           from->index == to->index && llabs(from->offset - to->offset) <= NEAR_BYTES &&
           lies_apart(shape_of_operand(finder->function, from, finder->variant));
}

static bool passes_values_on(const struct finder *finder, uint32_t first, uint32_t last) {
    FOR_EACH_IN_SPAN (finder->function, first, last, load) {
        if (load->op != OP_LD) continue;
        bool overlaps = false, updates = false;
        FOR_EACH_IN_SPAN (finder->function, first, last, write) {
            overlaps |= writes(write) && may_overlap(load, write);
            updates |= writes(write) && is_update(finder, load, write);
        }
        if (overlaps && !updates) return true;
    }
    return false;
}

static bool add_exits(struct solo_span *span, const struct ir_block *block) {
    for (size_t n = 0; n < block->successor_count; n++) {
        struct ir_block *to = block->successors[n];
        size_t i = 0;
        while (i < span->exit_count && span->exits[i] != to) i++;
        if (i < span->exit_count || (to && to->index >= span->first && to->index <= span->last)) continue;
        if (i == SOLO_MOST_EXITS) return false;
        span->exits[span->exit_count++] = to;
    }
    return true;
}

static void add_live(struct arena *arena, struct set *to, const struct ir_operand *operands, uint32_t count,
                     const struct set *live) {
    for (uint32_t n = 0; n < count; n++)
        if (operands[n].kind == OPERAND_REGISTER && (!live || set_has(live, operands[n].index)))
            set_add(arena, to, operands[n].index);
}

static void find_registers(const struct ir_function *function, const struct ir_block *from,
                           struct solo_span *span) {
    struct arena *arena = function->kernel->arena;
    add_live(arena, &span->inputs, ir_terminator(from)->sources, ir_terminator(from)->source_count, NULL);
    for (uint32_t at = span->first; at <= span->last; at++) {
        const struct ir_block *block = function->blocks[at];
        FOR_EACH_INSTRUCTION (block, instruction) {
            add_live(arena, &span->inputs, instruction->sources, instruction->source_count, &from->live_out);
            add_live(arena, &span->inputs, instruction->results, instruction->result_count, &from->live_out);
            add_live(arena, &span->changed, instruction->results, instruction->result_count,
                     &block->live_out);
        }
    }
    FOR_EACH_MEMBER (&span->changed, index)
        for (size_t i = 0; i < span->exit_count; i++)
            if (span->exits[i] && set_has(&span->exits[i]->live_in, index))
                set_add(arena, &span->outputs, index);
}

static void find_stepping(const struct ir_function *function, struct solo_span *span) {
    struct arena *arena = function->kernel->arena;
    struct set loaded = {0};
    for (int round = 0; round < 2; round++) /* The second sees what comes round a loop. */
        FOR_EACH_IN_SPAN (function, span->first, span->last, instruction) {
            bool depends = instruction->op == OP_LD;
            for (uint32_t n = 0; n < instruction->source_count; n++)
                depends |= instruction->sources[n].kind == OPERAND_REGISTER &&
                           set_has(&loaded, instruction->sources[n].index);
            if (depends || round)
                add_live(arena, depends ? &loaded : &span->stepping, instruction->results,
                         instruction->result_count, NULL);
        }
}

/* The shapes and frontiers after the span must hold, whichever way it ran. */
static bool fits_what_follows(const struct ir_function *function, const struct ir_block *from,
                              const struct solo_span *span, struct survey survey) {
    FOR_EACH_MEMBER (&span->outputs, index) {
        struct shape shape = function->registers[index].shape;
        if (!shape_varies(shape) && (shape.stride || shape.jump || survey.loads_together)) return false;
    }
    struct set pending = {0};
    set_copy(function->kernel->arena, &pending, &from->frontier);
    for (size_t i = 0; i < span->exit_count; i++)
        if (span->exits[i]) set_add(function->kernel->arena, &pending, span->exits[i]->index);
    uint32_t next = set_next(&pending, 0);
    return next == SET_END ||
           (next > span->last &&
            set_next_outside(&pending, &function->blocks[next]->frontier, next + 1) == SET_END);
}

static bool add_span(const struct finder *finder, struct ir_block *from, struct solo_span span) {
    const struct ir_function *function = finder->function;
    struct survey survey = survey_of(finder, span.first, span.last);
    if (!survey.suits || ir_terminator(from)->op != OP_BRA || !add_exits(&span, from) ||
        passes_values_on(finder, span.first, span.last))
        return false;
    for (uint32_t at = span.first; at <= span.last; at++)
        if (!add_exits(&span, function->blocks[at])) return false;
    find_registers(function, from, &span);
    if (!span.exit_count || !fits_what_follows(function, from, &span, survey)) return false;
    find_stepping(function, &span);
    *(from->solo = ARENA_NEW(function->kernel->arena, struct solo_span, 1)) = span;
    return true;
}

/* Whether the loop holds no other, and lanes may part in it. */
static bool is_uneven(const struct finder *finder, const struct ir_block *latch) {
    bool parts = false;
    for (uint32_t at = latch->index; at-- > latch->loop_head->index;) {
        const struct ir_block *block = finder->function->blocks[at];
        if (block->loop_head) return false;
        parts |= !branches_together(finder->function, block, finder->variant);
    }
    return parts;
}

/* What an unrolled loop leaves over takes a few turns in vectors. Alone, each lane would mispredict its end.
 */
static bool is_uneven_rest(const struct finder *finder, const struct ir_block *latch) {
    if (!latch->loop_head->stays_rolled || !is_uneven(finder, latch)) return false;
    FOR_EACH_IN_SPAN (finder->function, latch->loop_head->index, latch->index, step)
        if (step->op == OP_ADD && step->sources[0].kind == OPERAND_REGISTER &&
            ir_writes(step, step->sources[0].index) &&
            set_has(&finder->small_numbers, step->sources[0].index))
            return true;
    return false;
}

static void note_small_numbers(struct finder *finder, const struct ir_block *block) {
    FOR_EACH_INSTRUCTION (block, instruction)
        if (instruction->op == OP_AND && instruction->sources[1].kind == OPERAND_CONSTANT &&
            instruction->sources[1].value <= MOST_TURNS_OF_A_REST)
            add_live(finder->function->kernel->arena, &finder->small_numbers, instruction->results, 1, NULL);
}

static void add_tail(const struct finder *finder, struct ir_block *latch) {
    uint32_t first = latch->loop_head->index;
    if (is_uneven(finder, latch) && is_dense(survey_of(finder, first, latch->index)))
        add_span(finder, latch, (struct solo_span){.first = first, .last = latch->index, .is_tail = true});
}

/* Takes in as many of the loops before this one as it can, such as the parts of one that was unrolled.
 * Returns the block before the span, or NULL. */
static struct ir_block *add_trial(const struct finder *finder, const struct ir_block *latch) {
    struct ir_block **blocks = finder->function->blocks, *best = NULL;
    uint32_t entered_from = latch->index;
    bool has_gained = false;
    for (uint32_t last = latch->index;;) {
        const struct ir_block *head = blocks[last]->loop_head;
        uint32_t first = head ? head->index : last;
        struct survey survey = survey_of(finder, first, last);
        if (!first || !survey_of(finder, first, latch->index).suits ||
            (head && (survey.streams || !is_dense(survey) || is_uneven_rest(finder, blocks[last]))))
            return best;
        has_gained |= head != NULL;
        for (uint32_t at = first; at <= last; at++)
            entered_from = MIN(entered_from, finder->earliest_sources[at]);
        struct ir_block *from = blocks[last = first - 1];
        if (has_gained && entered_from == last && !from->loop_head &&
            add_span(finder, from, (struct solo_span){.first = first, .last = latch->index})) {
            if (best) best->solo = NULL;
            best = from;
            has_gained = false;
        }
        if (finder->heads_loop[last]) return best;
    }
}

void find_solo_spans(struct ir_function *function, union variant variant) {
    struct arena *arena = function->kernel->arena;
    struct finder finder = {.function = function,
                            .variant = variant,
                            .earliest_sources = ARENA_NEW(arena, uint32_t, function->block_count),
                            .heads_loop = ARENA_NEW(arena, bool, function->block_count)};
    for (uint32_t at = function->block_count; at--;) {
        struct ir_block *block = function->blocks[at];
        for (size_t i = 0; i < block->successor_count; i++)
            if (block->successors[i]) finder.earliest_sources[block->successors[i]->index] = at;
        note_small_numbers(&finder, block);
        if (!block->loop_head) continue;
        finder.heads_loop[block->loop_head->index] = true;
        add_tail(&finder, block);
    }
    for (uint32_t at = function->block_count; at--;) {
        const struct ir_block *from =
            function->blocks[at]->loop_head ? add_trial(&finder, function->blocks[at]) : NULL;
        if (from) at = from->index;
    }
}
