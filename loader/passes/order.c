/* Puts the blocks in the order in which a warp prefers them.
 *
 * A warp always runs the first block that has lanes pending. If every edge points forward, lanes reconverge
 * as early as they can, with no stack. So each loop is made contiguous and gets a new last block, its latch,
 * that takes all its back edges and is the only block to jump backwards. Loops are found as nested strongly
 * connected components (Bourdoncle's weak topological order), which serves irreducible ones too.
 * Drops unreachable blocks, and numbers the rest. */
#include "loader/passes/passes.h"

struct node {
    struct ir_block *block;
    struct node **predecessors;
    size_t predecessor_count;
    uint32_t region; /* The set of nodes now being ordered that this one is in. */
};

struct ordering {
    struct ir_function *function;
    struct arena *arena;
    struct node **stack;
    uint32_t regions;
};

/* Numbers the reachable blocks in reverse postorder, and returns them in it. */
static struct node *reverse_postorder(struct ordering *state, uint32_t *count) {
    struct ir_function *function = state->function;
    struct visit {
        struct ir_block *block;
        size_t next;
    } *path = ARENA_NEW(state->arena, struct visit, function->block_count);
    struct node *nodes = ARENA_NEW(state->arena, struct node, function->block_count);
    uint32_t depth = 0, first = function->block_count;
    FOR_EACH_BLOCK (function, block) block->index = 0;
    path[depth++].block = function->blocks[0];
    while (depth) {
        struct visit *visit = &path[depth - 1];
        if (visit->next == visit->block->successor_count) {
            nodes[--first].block = visit->block;
            depth--;
            continue;
        }
        struct ir_block *successor = visit->block->successors[visit->next++];
        if (!successor || successor->index) continue;
        successor->index = 1;
        path[depth++] = (struct visit){successor, 0};
    }
    nodes += first;
    *count = function->block_count - first;
    for (uint32_t i = 0; i < *count; i++) nodes[i].block->index = i;
    for (struct node *node = nodes; node < nodes + *count; node++)
        for (size_t i = 0; i < node->block->successor_count; i++) {
            struct node *to = node->block->successors[i] ? &nodes[node->block->successors[i]->index] : NULL;
            if (to) ARENA_PUSH(state->arena, to->predecessors, to->predecessor_count, node);
        }
    return nodes;
}

/* Moves the nodes of head's region that reach it into a new region (the second half of Kosaraju's algorithm).
 * Returns how many they are, or 0 if head lies on no cycle. */
static uint32_t claim_component(struct ordering *state, struct node *head) {
    uint32_t outer = head->region, size = 1, depth = 0;
    bool cyclic = false;
    head->region = ++state->regions;
    state->stack[depth++] = head;
    while (depth) {
        const struct node *node = state->stack[--depth];
        for (size_t i = 0; i < node->predecessor_count; i++) {
            struct node *from = node->predecessors[i];
            cyclic |= from == head;
            if (from->region != outer) continue;
            from->region = head->region;
            state->stack[depth++] = from;
            size++;
        }
    }
    return cyclic ? size : 0;
}

static void add_latch(struct ordering *state, uint32_t head_position) {
    struct ir_function *function = state->function;
    struct ir_block *head = function->blocks[head_position],
                    *latch = ARENA_NEW(state->arena, struct ir_block, 1);
    for (uint32_t at = head_position; at < function->block_count; at++)
        for (size_t i = 0; i < function->blocks[at]->successor_count; i++)
            if (function->blocks[at]->successors[i] == head) function->blocks[at]->successors[i] = latch;
    latch->loop_head = head;
    ir_insert_before(latch, NULL,
                     ir_new(function, head->instructions, OP_BRA, TYPE_NONE, IR_NOTHING, NULL, 0));
    ARENA_PUSH(state->arena, latch->successors, latch->successor_count, head);
    ARENA_PUSH(state->arena, function->blocks, function->block_count, latch);
    for (uint32_t at = head_position; at < function->block_count; at++) {
        struct ir_block *block = function->blocks[at];
        if (!block->in_loop) block->latch = latch;
        block->in_loop = true;
    }
}

/* Appends the `size` nodes of a region, the first of which is `node` or follows it. */
static void order_region(struct ordering *state, struct node *node, uint32_t region, uint32_t size) {
    struct ir_function *function = state->function;
    for (; size; node++) {
        if (node->region != region) continue;
        uint32_t position = function->block_count, loop_size = claim_component(state, node);
        ARENA_PUSH(state->arena, function->blocks, function->block_count, node->block);
        size -= loop_size ? loop_size : 1;
        if (!loop_size) continue;
        uint32_t inner = node->region;
        node->region = ++state->regions;
        order_region(state, node + 1, inner, loop_size - 1);
        add_latch(state, position);
    }
}

void order_blocks(struct ir_function *function) {
    struct ordering state = {.function = function, .arena = function->kernel->arena};
    uint32_t count;
    struct node *nodes = reverse_postorder(&state, &count);
    state.stack = ARENA_NEW(state.arena, struct node *, count);
    function->block_count = 0;
    order_region(&state, nodes, 0, count);
    for (uint32_t i = 0; i < function->block_count; i++) function->blocks[i]->index = i;
}
