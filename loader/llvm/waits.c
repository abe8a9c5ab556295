/* Parking and resuming lanes (see device/abi/abi.h), and the instructions that do nothing else.
 * An instruction that waits is first in its block, so every live register is at home. */
#include "loader/llvm/emit.h"

/* Turns of a loop with the same lanes before they let others run. */
enum { PATIENCE = 24 };

#define STRAND_FIELD(strand, field) V_FIELD(strand, struct abi_strand, field)

static void save_scalar(value home, value slot) {
    v_store(v_zext(v_as_int(LLVMBuildLoad2(builder, LLVMGetAllocatedType(home), home, "")), 64), slot, 8);
}

static void restore_scalar(value home, value slot) {
    LLVMTypeRef type = LLVMGetAllocatedType(home);
    LLVMBuildStore(builder, type == t_int(1) ? v_zext(v_load(t_int(8), slot, 8), 1) : v_load(type, slot, 8),
                   home);
}

static uint32_t move_scalars(struct emitter *e, value strand, void (*move)(value home, value slot)) {
    uint32_t count = 0;
    FOR_EACH_MEMBER (&e->block->live_in, index) {
        value homes[2 * ABI_MOST_ROWS];
        for (unsigned i = 0, n = emit_scalar_homes(e, index, homes); i < n; i++)
            move(homes[i], v_offset_n(STRAND_FIELD(strand, scalars), 8 * (int64_t)count++));
    }
    return count;
}

static void save_place(struct emitter *e, value strand) {
    uint32_t count = move_scalars(e, strand, save_scalar);
    if (count > e->most_scalars) e->most_scalars = count;
    v_store(v_i32(++e->resume_points), STRAND_FIELD(strand, point), 4);
    v_store(v_i32(count), STRAND_FIELD(strand, scalar_count), 4);
    v_store(v_i32(e->instruction->line), STRAND_FIELD(strand, line), 4);
}

value emit_park(struct emitter *e, enum abi_wait wait, value lanes) {
    value strand = emit_service_on(e, "service_park", lanes, e->planes, v_i64(wait));
    save_place(e, strand);
    v_store(e->self, STRAND_FIELD(strand, function), 8);
    v_store(e->frame, STRAND_FIELD(strand, frame), 8);
    v_store(e->function->symbol->is_kernel ? v_i32(0) : e->stack_argument, STRAND_FIELD(strand, stack), 4);
    return strand;
}

void emit_resume(struct emitter *e) {
    LLVMBasicBlockRef resume = build_block("resume");
    LLVMAddCase(e->resume_switch, v_i32(e->resume_points), resume);
    build_at(resume);
    move_scalars(e, e->resumed, restore_scalar);
    FOR_EACH_MEMBER (&e->block->frontier, index) LLVMBuildStore(builder, v_i32(0), e->blocks[index].pending);
    emit_set_mask(e, e->block->steps && emit_is_full(e) ? v_i32(ABI_ALL_LANES) : e->given_mask);
    emit_forget_registers(e);
}

void emit_rejoin(struct emitter *e, LLVMBasicBlockRef other) {
    LLVMBasicBlockRef joined = build_block("rejoin");
    build_jump(joined);
    build_at(other);
    build_jump(joined);
    build_at(joined);
    e->mask = v_load(t_int(32), e->mask_slot, 4);
}

static value strand_word(const struct emitter *e, size_t offset) {
    return v_load(t_int(32), v_offset_n(e->resumed, (int64_t)offset), 4);
}

static struct meeting meet(struct emitter *e, value members, value offered) {
    struct meeting here = {offered ? v_spread(offered) : NULL, e->mask};
    if (!e->block->waits || e->instruction != e->block->instructions) return here;
    value absent = v_is_set(v_and(members, v_and(emit_alive(e), v_not(e->mask))));
    LLVMBasicBlockRef all_here =
        build_rarely(v_is_vector(absent) ? v_is_set(v_and(v_to_mask(absent), e->mask)) : absent);
    emit_store_active(e, members, V_FIELD(e->warp, struct abi_warp, members));
    if (offered)
        emit_store_active(e, v_zext(v_as_int(offered), 64), V_FIELD(e->warp, struct abi_warp, offered));
    emit_park(e, WAIT_LANES, e->mask);
    emit_run_others(e);

    emit_resume(e);
    struct meeting later = {NULL, strand_word(e, offsetof(struct abi_strand, met))};
    if (ir_effects(e->instruction) & ALIGNED)
        emit_fault_if(e, v_is_set(v_and(emit_alive(e), v_not(e->mask))), FAULT_PARTIAL_WARP);
    if (offered) {
        value wide = v_load(t_lanes(t_int(64)), STRAND_FIELD(e->resumed, offered), 32);
        later.offered = v_cast(LLVMBitCast, v_zext(wide, v_bits(offered)), t_element(offered));
    }
    LLVMBasicBlockRef resumed = build_here();
    emit_rejoin(e, all_here);
    here.met = v_phi(here.met, all_here, later.met, resumed);
    if (offered) here.offered = v_phi(here.offered, all_here, later.offered, resumed);
    return here;
}

struct meeting emit_meet(struct emitter *e, value members, value offered) {
    struct meeting meeting = meet(e, members, offered);
    emit_watch_met(e);
    return meeting;
}

/* Lanes that leave the loop one by one, as in a contested compare-and-swap, are making progress. */
void emit_yield(struct emitter *e) {
    value last_mask = emit_zeroed_slot(e, t_int(32)), turns_slot = emit_zeroed_slot(e, t_int(32));
    e->blocks[e->block->index].last_mask = last_mask;
    e->blocks[e->block->index].turns = turns_slot;

    value same = v_icmp(LLVMIntEQ, v_load(t_int(32), last_mask, 4), e->mask);
    value turns = v_select(same, v_add_n(v_load(t_int(32), turns_slot, 4), 1), v_i32(0));
    LLVMBuildStore(builder, e->mask, last_mask);
    LLVMBuildStore(builder, turns, turns_slot);
    LLVMBasicBlockRef patient = build_rarely(v_icmp_n(LLVMIntUGE, turns, PATIENCE));
    v_store(v_i32(e->instruction->detail), STRAND_FIELD(emit_park(e, WAIT_TURN, e->mask), writes), 4);
    emit_run_others(e);
    emit_resume(e);
    emit_rejoin(e, patient);
}

void emit_barrier_wait(struct emitter *e, value barrier, value threads, value votes) {
    value strand = emit_park(e, e->instruction->only_arrives ? WAIT_BARRIER_ARRIVE : WAIT_BARRIER, e->mask);
    v_store(barrier, STRAND_FIELD(strand, barrier), 4);
    v_store(threads, STRAND_FIELD(strand, barrier_threads), 4);
    v_store(votes, STRAND_FIELD(strand, votes), 4);
    emit_run_others(e);
    emit_resume(e);
}

void emit_block_barrier(struct emitter *e) {
    bool reduces = e->instruction->op == OP_BAR_RED || e->instruction->op == OP_BARRIER_RED;
    if (e->block->steps) {
        emit_line(e);
        save_place(e, v_load_fixed(t_pointer(), V_FIELD(e->warp, struct abi_warp, step)));
        emit_end_step(e);
        emit_resume(e);
        return;
    }
    unsigned numbers = e->instruction->source_count - reduces;
    value barrier = emit_first_active(e, emit_source_as(e, 0, TYPE_U32), WHOLE_WARP);
    value threads = numbers > 1 ? emit_first_active(e, emit_source_as(e, 1, TYPE_U32), WHOLE_WARP) : v_i32(0);
    value votes = reduces ? v_and(v_to_mask(emit_source_as(e, numbers, TYPE_PRED)), e->mask) : v_i32(0);
    emit_barrier_wait(e, v_and_n(barrier, ABI_NAMED_BARRIERS - 1), threads, votes);
    if (!reduces) return;
    value yes = strand_word(e, offsetof(struct abi_strand, yes_votes));
    if (e->instruction->operation == DOT_AND)
        yes = v_icmp(LLVMIntEQ, yes, strand_word(e, offsetof(struct abi_strand, arrivals)));
    emit_result(e, 0, yes);
}

void emit_warp_barrier(struct emitter *e) { emit_meet(e, emit_source_as(e, 0, TYPE_B32), NULL); }

void emit_cluster_barrier(struct emitter *e) {
    emit_park(e, e->instruction->only_arrives ? WAIT_CLUSTER_ARRIVE : WAIT_CLUSTER, e->mask);
    emit_run_others(e);
    emit_resume(e);
}

/* Any time from 0 up is allowed, and a loop around it yields anyway. */
void emit_sleep(struct emitter *e) { (void)e; }
