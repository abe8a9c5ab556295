/* Small services of the emitter that concern the active lanes. */
#include "loader/llvm/emit.h"

enum { MOST_SHORTCUTS = 32 };

value emit_slot(struct emitter *e, LLVMTypeRef type) {
    LLVMBasicBlockRef here = build_here();
    LLVMPositionBuilder(builder, e->prologue, LLVMGetFirstInstruction(e->prologue));
    value slot = LLVMBuildAlloca(builder, type, "");
    build_at(here);
    return slot;
}

value emit_zeroed_slot(struct emitter *e, LLVMTypeRef type) {
    value slot = emit_slot(e, type);
    LLVMBasicBlockRef here = build_before_end(e->prologue);
    LLVMBuildStore(builder, LLVMConstNull(type), slot);
    build_at(here);
    return slot;
}

bool emit_take_shortcut(struct emitter *e) { return !build_is_bytecode() && e->shortcuts++ < MOST_SHORTCUTS; }

bool emit_alone(const struct emitter *e) { return !e->block->split && set_is_empty(&e->block->frontier); }

bool emit_is_full(const struct emitter *e) { return emit_alone(e) && !e->block->thinned; }

value emit_row_mask(const struct emitter *e, unsigned row) {
    return v_and_n(e->mask, ((UINT64_C(1) << e->row_lanes) - 1) << (row * e->row_lanes));
}

value emit_first_active(const struct emitter *e, value v, int row) {
    if (!v_is_vector(v)) return v;
    value lanes = row == WHOLE_WARP ? e->mask : emit_row_mask(e, (unsigned)row);
    return v_extract(v, v_and_n(v_count_zeros("llvm.cttz", lanes), ABI_LANES - 1));
}

void emit_store_active(const struct emitter *e, value vector, value pointer) {
    vector = v_spread(vector);
    if (!emit_alone(e))
        vector = v_select(v_from_mask(e->mask), vector, v_load(LLVMTypeOf(vector), pointer, 32));
    v_store(vector, pointer, 32);
}

value emit_alive(const struct emitter *e) {
    return v_load(t_int(32), V_FIELD(e->warp, struct abi_warp, alive), 4);
}
