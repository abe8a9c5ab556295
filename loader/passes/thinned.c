/* Finds the blocks that a warp may reach with fewer than 32 live lanes. In the others, a mask is a constant
 * wherever no lanes are pending or parked. Assumes waits and solo spans. */
#include "loader/passes/passes.h"

static bool mark(struct ir_block *block) {
    bool grown = block && !block->thinned;
    if (grown) block->thinned = true;
    return grown;
}

/* Whether some lanes may exit in the block while others go on. A span tries all its exits in turn. */
static bool thins(const struct ir_function *function, const struct ir_block *block, union variant variant) {
    FOR_EACH_INSTRUCTION (block, instruction)
        if (instruction->call) return true;
    if (block->solo && (block->solo->exit_count > 1 || !block->solo->exits[0])) return true;
    bool exits = ir_terminator(block)->op == OP_EXIT;
    for (size_t i = 0; i < block->successor_count; i++) exits |= !block->successors[i];
    return exits && (!set_is_empty(&block->frontier) || !branches_together(function, block, variant));
}

static bool mark_next(const struct ir_function *function, const struct ir_block *block) {
    bool grown = false;
    for (size_t i = 0; i < block->successor_count; i++) grown |= mark(block->successors[i]);
    /* The rest of the frontier is in that of its first block. */
    if (!set_is_empty(&block->frontier)) grown |= mark(function->blocks[set_next(&block->frontier, 0)]);
    return grown;
}

void find_thinned_blocks(struct ir_function *function, union variant variant) {
    function->blocks[0]->thinned =
        !function->symbol->is_kernel || !variant.whole_rows || variant.partial_warp || variant.debugged;
    FOR_EACH_BLOCK (function, block)
        if (block->split || thins(function, block, variant)) mark_next(function, block);
    for (bool grown = true; grown;) {
        grown = false;
        FOR_EACH_BLOCK (function, block) grown |= block->thinned && mark_next(function, block);
    }
}
