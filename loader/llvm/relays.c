/* Between two barriers a warp often does less than a call costs. So a kernel whose warp has stepped, or
 * exited, goes on to further warps by itself; see ABI_STEPPED. */
#include "loader/llvm/emit.h"

bool emit_suits_relays(const struct emitter *e) {
    if (build_is_bytecode() || e->takes_over || e->variant.checked || e->variant.debugged) return false;
    FOR_EACH_BLOCK (e->function, block)
        if (block->steps) return true;
    return false;
}

static value renewed(value first, LLVMBasicBlockRef before) {
    value phi = LLVMBuildPhi(builder, LLVMTypeOf(first), "");
    LLVMAddIncoming(phi, &first, &before, 1);
    return phi;
}

static value step_of(value warp) { return v_load_fixed(t_pointer(), V_FIELD(warp, struct abi_warp, step)); }

/* A warp that starts is resumed at point 0. */
void emit_start_relay(struct emitter *e) {
    LLVMBasicBlockRef given = build_here(), starts = build_block("starts"), before = build_block("first");
    build_branch(LLVMBuildIsNull(builder, e->resumed, ""), starts, before);
    build_at(starts);
    value step = step_of(e->warp);
    v_store(v_i32(0), V_FIELD(step, struct abi_strand, point), 4);
    build_jump(before);
    build_at(before);
    value resumed = v_phi(e->resumed, given, step, starts);
    e->relay.top = build_block("warp");
    e->relay.stepped = build_block("stepped");
    build_jump(e->relay.top);
    build_at(e->relay.top);
    e->warp = renewed(e->warp, before);
    e->given_mask = renewed(e->given_mask, before);
    e->resumed = renewed(resumed, before);
    e->frame = renewed(e->frame, before);
    e->relay.left = renewed(LLVMGetParam(e->self, 4), before);
}

void emit_end_step(const struct emitter *e) {
    if (e->relay.top)
        build_jump(e->relay.stepped);
    else
        LLVMBuildRet(builder, v_i32(ABI_STEPPED));
}

static value next_warp(const struct emitter *e) {
    return v_load_fixed(t_pointer(), V_FIELD(e->warp, struct abi_warp, beside));
}

static value lanes_of_next(const struct emitter *e) {
    return v_load(t_int(32), V_FIELD(next_warp(e), struct abi_warp, alive), 4);
}

static void go_on_unless(const struct emitter *e, value stays, uint32_t outcome, LLVMBasicBlockRef again) {
    LLVMBasicBlockRef goes_on =
        build_rarely(v_or(stays, v_or(v_is_zero(e->relay.left), v_is_zero(lanes_of_next(e)))));
    LLVMBuildRet(builder,
                 v_or_n(v_mul_n(v_sub(LLVMGetParam(e->self, 4), e->relay.left), ABI_PASSED), outcome));
    build_at(goes_on);
    build_jump(again);
}

void emit_finish_relay(struct emitter *e) {
    LLVMBasicBlockRef again = build_block("again");
    build_at(e->relay.stepped);
    go_on_unless(e, v_int(1, false), ABI_STEPPED, again);
    build_at(e->leave);
    go_on_unless(e, v_is_set(emit_alive(e)), 0, again);

    build_at(again);
    emit_clear_registers(e);
    value next = next_warp(e);
    value phis[] = {e->warp, e->given_mask, e->resumed, e->frame, e->relay.left};
    value values[] = {next, lanes_of_next(e), step_of(next),
                      v_load_fixed(t_pointer(), V_FIELD(next, struct abi_warp, frame)),
                      v_sub_n(e->relay.left, 1)};
    for (size_t i = 0; i < sizeof phis / sizeof *phis; i++) LLVMAddIncoming(phis[i], &values[i], &again, 1);
    build_jump(e->relay.top);
}
