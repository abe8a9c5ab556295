/* Since Volta every thread makes progress, so a loop may wait for another lane, warp, block or the host.
 * This finds the loops that could: they poll (a volatile load, an atomic, a fence, a clock), and a branch in
 * them depends on something polled. The last block of each, its latch, gets an OP_YIELD. It also finds which
 * functions poll, wait or exit. */
#include "loader/passes/bitset.h"
#include "loader/passes/passes.h"

/* After one of these, even a plain load may see something new. */
static bool refreshes(const struct ir_instruction *instruction) {
    return instruction->op == OP_MEMBAR || instruction->op == OP_FENCE || instruction->op == OP_NANOSLEEP;
}

static bool polls(const struct ir_instruction *instruction) {
    if (instruction->call && instruction->call->polls) return true;
    if (refreshes(instruction)) return true;
    if (!(ir_effects(instruction) & POLLS) && !(instruction->op == OP_LD && instruction->detail))
        return false;
    for (uint32_t i = 0; i < instruction->result_count; i++)
        if (instruction->results[i].kind) return true;
    return false;
}

bool may_park(const struct ir_instruction *instruction) {
    if (instruction->call && instruction->call->waits) return true;
    return ir_effects(instruction) & (MEETS | WAITS);
}

static bool exits(const struct ir_instruction *instruction) {
    if (instruction->call && instruction->call->exits) return true;
    return instruction->op == OP_EXIT || (instruction->call && instruction->call->service);
}

struct flag {
    size_t of_function, of_call;
};
#define FLAG(name) ((struct flag){offsetof(struct ir_function, name), offsetof(struct ir_call, name)})

static bool *flag_in(void *owner, size_t offset) { return (bool *)owner + offset; }

/* Sets a flag of each function in which an instruction passes the test, and of each call that may reach one;
 * the test looks at the calls' flags. */
static void spread(struct ir_kernel *kernel, struct flag flag, bool (*test)(const struct ir_instruction *)) {
    struct arena *arena = kernel->arena;
    struct list {
        uint32_t *at, count;
    } *callers = ARENA_NEW(arena, struct list, kernel->call_count),
      *calls = ARENA_NEW(arena, struct list, kernel->function_count), due = {0};
    for (uint32_t n = 0; n < kernel->call_count; n++)
        for (size_t i = 0; i < kernel->calls[n]->callee_count; i++) {
            struct list *own = &calls[kernel->calls[n]->callees[i]->index];
            ARENA_PUSH(arena, own->at, own->count, n);
        }
    for (uint32_t i = 0; i < kernel->function_count; i++) {
        bool passes = false;
        FOR_EACH_BLOCK (kernel->functions[i], block)
            FOR_EACH_INSTRUCTION (block, instruction) {
                passes |= test(instruction);
                struct list *own = instruction->call ? &callers[instruction->call->index] : NULL;
                if (own) ARENA_PUSH(arena, own->at, own->count, i);
            }
        if (passes) ARENA_PUSH(arena, due.at, due.count, i);
    }
    for (uint32_t next = 0; next < due.count; next++) {
        uint32_t index = due.at[next];
        if (*flag_in(kernel->functions[index], flag.of_function)) continue;
        *flag_in(kernel->functions[index], flag.of_function) = true;
        for (const uint32_t *n = calls[index].at; n < calls[index].at + calls[index].count; n++) {
            if (*flag_in(kernel->calls[*n], flag.of_call)) continue;
            *flag_in(kernel->calls[*n], flag.of_call) = true;
            for (uint32_t i = 0; i < callers[*n].count; i++)
                ARENA_PUSH(arena, due.at, due.count, callers[*n].at[i]);
        }
    }
}

struct taint {
    uint64_t *registers;
    bool memory; /* Something polled was stored or passed on, so any load or call may bring it back. */
};

static bool reads_taint(const struct taint *taint, const struct ir_instruction *instruction) {
    for (uint32_t i = 0; i < instruction->source_count; i++)
        if (instruction->sources[i].kind == OPERAND_REGISTER &&
            bitset_has(taint->registers, instruction->sources[i].index))
            return true;
    return false;
}

/* A value is "tainted" if it depends on something polled. One set under a tainted branch is tainted too, but
 * a loop that has such a branch counts already. */
static bool taint_results(struct taint *taint, const struct ir_instruction *instruction) {
    bool loads = instruction->op == OP_GET || instruction->op == OP_LD;
    if (!polls(instruction) && !reads_taint(taint, instruction) && !(loads && taint->memory)) return false;
    bool grown = !taint->memory && (instruction->op == OP_ST || instruction->op == OP_PUT ||
                                    instruction->call || refreshes(instruction));
    taint->memory |= grown;
    for (uint32_t i = 0; i < instruction->result_count; i++) {
        const struct ir_operand *result = &instruction->results[i];
        if (result->kind != OPERAND_REGISTER || bitset_has(taint->registers, result->index)) continue;
        bitset_add(taint->registers, result->index);
        grown = true;
    }
    return grown;
}

static bool moves_on(const struct ir_instruction *access, const struct ir_block *latch,
                     const uint32_t *written_in) {
    return access->sources[0].kind == OPERAND_REGISTER &&
           written_in[access->sources[0].index] == latch->index;
}

static bool steps(const struct ir_block *block, const struct ir_operand *counter) {
    FOR_EACH_INSTRUCTION (block, step)
        if (step->op == OP_ADD && counter->kind == OPERAND_REGISTER && ir_writes(step, counter->index) &&
            step->sources[0].kind == OPERAND_REGISTER && step->sources[0].index == counter->index &&
            step->sources[1].kind == OPERAND_CONSTANT)
            return true;
    return false;
}

/* Whether the load only gives the bound of a counter. After a `break`, no compiler may hoist that. */
static bool bounds_counter(const struct ir_function *function, const struct ir_block *block,
                           const struct ir_instruction *load) {
    const struct ir_instruction *branch = ir_terminator(block),
                                *test =
                                    branch->source_count ? sole_definition(function, branch->sources) : NULL;
    for (int n = 0; test && test->op == OP_SETP && test->source_count == 2 && n < 2; n++)
        if (sole_definition(function, &test->sources[n]) == load && load->result_count == 1 &&
            function->registers[load->results[0].index].uses == 1 && steps(block, &test->sources[1 - n]))
            return true;
    return false;
}

/* A compiler hoists a load of a fixed address out of a loop that stores nothing, unless it was told not to.
 * Atomics that move on count as stores. The loads that are left get a `detail` of 1. */
static void mark_repeated_loads(const struct ir_function *function, const struct ir_block *latch,
                                uint32_t *written_in) {
    for (uint32_t at = latch->loop_head->index; at < latch->index; at++)
        FOR_EACH_INSTRUCTION (function->blocks[at], instruction) {
            if (instruction->op == OP_ST || instruction->call) return;
            for (uint32_t i = 0; i < instruction->result_count; i++)
                if (instruction->results[i].kind == OPERAND_REGISTER)
                    written_in[instruction->results[i].index] = latch->index;
        }
    for (uint32_t at = latch->loop_head->index; at < latch->index; at++)
        FOR_EACH_INSTRUCTION (function->blocks[at], atomic)
            if ((atomic->op == OP_ATOM || atomic->op == OP_RED) && !polls(atomic) &&
                moves_on(atomic, latch, written_in))
                return;
    for (uint32_t at = latch->loop_head->index; at < latch->index; at++)
        FOR_EACH_INSTRUCTION (function->blocks[at], load)
            if (load->op == OP_LD && load->space <= SPACE_CLUSTER && !load->is_read_only)
                load->detail |= !moves_on(load, latch, written_in) &&
                                !bounds_counter(function, function->blocks[at], load);
}

static bool ends_by_polling(const struct ir_function *function, const struct taint *taint,
                            const struct ir_block *latch) {
    for (uint32_t at = latch->loop_head->index; at < latch->index; at++) {
        const struct ir_block *block = function->blocks[at];
        for (size_t i = 0; i < block->successor_count && reads_taint(taint, ir_terminator(block)); i++)
            if (!block->successors[i] || block->successors[i]->index > latch->index) return true;
    }
    return false;
}

static void mark_loops(struct ir_function *function) {
    struct taint taint = {bitset_new(function->kernel->arena, function->register_count), false};
    for (bool grown = true; grown;) {
        grown = false;
        FOR_EACH_BLOCK (function, block)
            FOR_EACH_INSTRUCTION (block, instruction) grown |= taint_results(&taint, instruction);
    }
    int64_t last_poll = -1, last_branch = -1, last_store = -1;
    FOR_EACH_BLOCK (function, block) {
        FOR_EACH_INSTRUCTION (block, instruction) {
            if (polls(instruction)) last_poll = block->index;
            if (instruction->op == OP_ST && instruction->space <= SPACE_GLOBAL) last_store = block->index;
        }
        if (reads_taint(&taint, ir_terminator(block))) last_branch = block->index;
        if (!block->loop_head || last_poll < block->loop_head->index || last_branch < block->loop_head->index)
            continue;
        struct ir_instruction *yield =
            ir_new(function, block->instructions, OP_YIELD, TYPE_NONE, IR_NOTHING, NULL, 0);
        yield->detail = last_store >= block->loop_head->index;
        ir_insert_before(block, block->instructions, yield);
        block->ends_by_polling = ends_by_polling(function, &taint, block);
        function->kernel->spins = true;
    }
}

void mark_spin_loops(struct ir_kernel *kernel) {
    for (size_t i = 0; i < kernel->function_count; i++) {
        count_registers(kernel->functions[i]);
        uint32_t *written_in = ARENA_NEW(kernel->arena, uint32_t, kernel->functions[i]->register_count);
        FOR_EACH_BLOCK (kernel->functions[i], block)
            if (block->loop_head) mark_repeated_loads(kernel->functions[i], block, written_in);
    }
    spread(kernel, FLAG(polls), polls);
    for (size_t i = 0; i < kernel->function_count; i++)
        if (kernel->functions[i]->polls) mark_loops(kernel->functions[i]);
    spread(kernel, FLAG(waits), may_park);
    spread(kernel, FLAG(exits), exits);
}
