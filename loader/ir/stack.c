/* How deep a kernel's stack gets, and which of its functions and calls are recursive. */
#include <sys/param.h>

#include "loader/ir/ir.h"

/* A function in a depth-first walk of the calls, which does not recurse as a chain may be of any length. It
 * finds the circles as Tarjan's algorithm does. */
struct stop {
    struct ir_function *function;
    struct stop *caller;
    struct ir_instruction **sites;
    struct fork **awaiting; /* Those that came upon it before it was finished. */
    size_t site_count, followed, awaiting_count;
    int64_t depth; /* Of its deepest callee; once finished, with its own frame. */
    bool finished;
    /* A stop is open until the first of its circle is finished. The open ones are numbered from 1. */
    size_t place, lowest_place;
    struct stop *open_before;
};

/* An ir_call, whose callees are gone through once for all its sites. */
struct fork {
    size_t followed;
    int64_t depth;
    const struct stop *first_open;
};

struct walk {
    struct arena *arena;
    struct stop *stops, *at, *last_open;
    struct fork *forks;
};

static void enter(struct walk *walk, struct ir_function *function) {
    struct stop *stop = &walk->stops[function->index];
    size_t place = walk->last_open ? walk->last_open->place + 1 : 1;
    *stop = (struct stop){function, walk->at, .place = place, .lowest_place = place,
                          .open_before = walk->last_open};
    walk->at = walk->last_open = stop;
    FOR_EACH_BLOCK (function, block)
        FOR_EACH_INSTRUCTION (block, instruction)
            if (instruction->call) ARENA_PUSH(walk->arena, stop->sites, stop->site_count, instruction);
}

static void finish(struct walk *walk) {
    struct stop *stop = walk->at;
    stop->depth += stop->function->stack_bytes + stop->function->stack_alignment - IR_STACK_ALIGNMENT;
    stop->finished = true;
    for (size_t i = 0; i < stop->awaiting_count; i++)
        stop->awaiting[i]->depth = MAX(stop->awaiting[i]->depth, stop->depth);
    if ((walk->at = stop->caller)) walk->at->lowest_place = MIN(walk->at->lowest_place, stop->lowest_place);
    for (bool closes = stop->lowest_place == stop->place; closes && stop->place;
         walk->last_open = walk->last_open->open_before)
        walk->last_open->place = 0;
}

static size_t place_of(const struct stop *stop) { return stop && stop->place ? stop->place : SIZE_MAX; }

/* Returns a callee that has to be entered first, or NULL. Each circle of calls gets a function marked. */
static struct ir_function *follow(struct walk *walk, struct ir_instruction *site) {
    struct fork *fork = &walk->forks[site->call->index];
    for (; fork->followed < site->call->callee_count; fork->followed++) {
        struct ir_function *callee = site->call->callees[fork->followed];
        struct stop *next = &walk->stops[callee->index];
        if (!next->function) return callee;
        callee->recursive |= !next->finished;
        if (next->finished)
            fork->depth = MAX(fork->depth, next->depth);
        else
            ARENA_PUSH(walk->arena, next->awaiting, next->awaiting_count, fork);
        if (place_of(next) < place_of(fork->first_open)) fork->first_open = next;
    }
    site->recurses = place_of(fork->first_open) != SIZE_MAX;
    walk->at->lowest_place = MIN(walk->at->lowest_place, place_of(fork->first_open));
    walk->at->depth = MAX(walk->at->depth, fork->depth);
    walk->at->followed++;
    return NULL;
}

static int64_t stack_depth(const struct ir_kernel *kernel) {
    struct walk walk = {kernel->arena, ARENA_NEW(kernel->arena, struct stop, kernel->function_count),
                        .forks = ARENA_NEW(kernel->arena, struct fork, kernel->call_count)};
    for (enter(&walk, kernel->functions[0]); walk.at;) {
        if (walk.at->followed == walk.at->site_count) {
            finish(&walk);
            continue;
        }
        struct ir_function *callee = follow(&walk, walk.at->sites[walk.at->followed]);
        if (callee) enter(&walk, callee);
    }
    return walk.stops->depth;
}

uint32_t ir_kernel_stack_bytes(const struct ir_kernel *kernel) {
    int64_t depth = stack_depth(kernel);
    if (depth > IR_MOST_STACK_BYTES)
        arena_fail(kernel->arena, STATUS_INVALID_PTX, "%s needs over %d bytes of stack",
                   kernel->functions[0]->place, IR_MOST_STACK_BYTES);
    return (uint32_t)depth;
}
