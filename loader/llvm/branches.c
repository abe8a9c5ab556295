/* Control flow. Each block has a mask of pending lanes. A branch adds its lanes to its successors' masks, and
 * the warp goes on at the first block that may have any (see passes/order.c and passes/frontier.c), which
 * passes the turn on if it has none. A mask is kept up only while its block is in the frontier, so uniform
 * code has none of this: it compiles to plain jumps. */
#include "loader/llvm/emit.h"

void emit_set_mask(struct emitter *e, value mask) {
    e->mask = mask;
    LLVMBuildStore(builder, mask, e->mask_slot);
}

/* Ends the LLVM block. `certain` is a candidate known to have lanes, or NULL. */
static void run_first(struct emitter *e, const struct set *candidates, const struct ir_block *certain) {
    uint32_t first = set_next(candidates, 0);
    if (first == SET_END) {
        build_jump(e->leave);
        return;
    }
    const struct ir_block *next = e->function->blocks[first];
    for (uint32_t index = 0; (index = set_next_outside(&next->frontier, candidates, index)) != SET_END;
         index++)
        LLVMBuildStore(builder, v_i32(0), e->blocks[index].pending);
    build_jump(next == certain ? e->blocks[first].body : e->blocks[first].test);
}

void emit_run_others(struct emitter *e) { run_first(e, &e->block->frontier, NULL); }

static value pending_at(const struct emitter *e, const struct ir_block *block) {
    return v_load(t_int(32), e->blocks[block->index].pending, 4);
}

void emit_block_entry(struct emitter *e) {
    const struct block_state *state = &e->blocks[e->block->index];
    build_at(state->test);
    LLVMBasicBlockRef skip = build_block("skip");
    build_branch(emit_is_full(e) ? v_int(1, true) : v_is_set(pending_at(e, e->block)), state->body, skip);
    build_at(skip);
    /* Otherwise LLVM would think that old values live on through here, around whole loops. */
    FOR_EACH_INSTRUCTION (e->block, instruction)
        for (uint32_t i = 0; i < instruction->result_count; i++) {
            uint32_t index = instruction->results[i].index;
            if (instruction->results[i].kind == OPERAND_REGISTER && set_has(&e->block->live_out, index) &&
                !set_has(&e->block->live_waiting, index))
                emit_fill_register(e, index, LLVMGetUndef);
        }
    emit_run_others(e);
    build_at(state->body);
    emit_set_mask(e, emit_is_full(e) ? v_i32(ABI_ALL_LANES) : pending_at(e, e->block));
}

static void end_lanes(const struct emitter *e, value lanes) {
    if (e->runs_strips) return; /* Nothing there asks who is alive. */
    v_store(v_and(emit_alive(e), v_not(lanes)), V_FIELD(e->warp, struct abi_warp, alive), 4);
}

static void send(const struct emitter *e, const struct ir_block *to, value lanes, struct set *candidates) {
    if (to) {
        if (set_has(candidates, to->index)) lanes = v_or(lanes, pending_at(e, to));
        LLVMBuildStore(builder, lanes, e->blocks[to->index].pending);
        set_add(e->function->kernel->arena, candidates, to->index);
    } else if (e->function->symbol->is_kernel) {
        end_lanes(e, lanes);
    } else {
        LLVMBuildStore(builder, v_or(v_load(t_int(32), e->returned_slot, 4), lanes), e->returned_slot);
    }
}

static struct set *copy_frontier(struct emitter *e) {
    set_copy(e->function->kernel->arena, &e->candidates, &e->block->frontier);
    return &e->candidates;
}

static void send_all(struct emitter *e, const struct ir_block *to) {
    struct set *candidates = copy_frontier(e);
    send(e, to, e->mask, candidates);
    run_first(e, candidates, to);
}

void emit_leave_span(struct emitter *e, struct ir_block *const *exits, const value *lanes, size_t count) {
    struct set *candidates = copy_frontier(e);
    for (size_t i = 0; i < count; i++) send(e, exits[i], lanes[i], candidates);
    run_first(e, candidates, NULL);
}

/* `choice` is the number of each lane's successor; for `bra` it is a predicate, and false takes the branch.
 */
static void branch(struct emitter *e, value choice) {
    const struct ir_block *block = e->block;
    if (!branches_together(e->function, block, e->variant)) {
        struct set *candidates = copy_frontier(e);
        value rest = e->mask;
        for (size_t i = 0; i < block->successor_count; i++) {
            value lanes = i + 1 == block->successor_count
                              ? rest
                              : v_and(rest, v_to_mask(v_icmp_n(LLVMIntEQ, choice, i)));
            rest = v_xor(rest, lanes);
            send(e, block->successors[i], lanes, candidates);
        }
        run_first(e, candidates, NULL);
        return;
    }
    LLVMBasicBlockRef last = build_block("edge");
    value table = LLVMBuildSwitch(builder, choice, last, (unsigned)block->successor_count);
    for (size_t i = 0; i < block->successor_count; i++) {
        LLVMBasicBlockRef edge = i + 1 == block->successor_count ? last : build_block("edge");
        if (edge != last) LLVMAddCase(table, v_lit(choice, i), edge);
        build_at(edge);
        send_all(e, block->successors[i]);
    }
}

void emit_terminator(struct emitter *e) {
    const struct ir_instruction *instruction = e->instruction;
    value choice = NULL;
    if (instruction->op == OP_BRX) {
        choice = emit_source_as(e, 0, TYPE_U32);
        value beyond = v_and(v_to_mask(v_icmp_n(LLVMIntUGE, choice, e->block->successor_count)), e->mask);
        emit_fault_if(e, v_is_set(beyond), FAULT_BAD_JUMP);
    } else if (instruction->source_count) {
        choice = v_not(emit_source_as(e, 0, TYPE_PRED));
    }
    emit_flush_registers(e);
    if (e->block->solo) emit_solo_span(e);
    if (instruction->op == OP_EXIT) {
        end_lanes(e, e->mask);
        emit_run_others(e);
    } else if (choice) {
        branch(e, choice);
    } else {
        send_all(e, e->block->successors[0]);
    }
}
