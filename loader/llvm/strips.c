/* A short kernel spends as long on being called as on its work. So one with no loop, call or wait goes on to
 * further warps by itself; see abi_kernel.runs_strips. */
#include "loader/llvm/emit.h"

enum { MOST_LEGS = 64 }; /* The bits of a path; see abi_warp.turns. */

static bool suits(const struct ir_instruction *instruction, union variant variant) {
    for (uint32_t n = 0; n < instruction->source_count; n++) {
        const struct ir_operand *source = &instruction->sources[n];
        /* Of all that tells blocks apart, only %ctaid.x is kept up. */
        if (source->kind == OPERAND_SPECIAL &&
            (source->index == SPECIAL_SMID || source->index == SPECIAL_CLUSTERID_X))
            return false;
    }
    return !instruction->call && !(variant.measured && instruction->op == OP_NANOSLEEP);
}

bool emit_suits_strips(const struct ir_kernel *kernel, union variant variant) {
    const struct ir_function *function = kernel->functions[0];
    if (function->waits || kernel->spins || kernel->reads_clock || variant.checked || variant.debugged)
        return false;
    if (variant.measured && function->block_count > MOST_LEGS) return false;
    FOR_EACH_BLOCK (function, block) {
        if (block->loop_head) return false;
        FOR_EACH_INSTRUCTION (block, instruction)
            if (!suits(instruction, variant)) return false;
    }
    return true;
}

value emit_strip_loop(struct emitter *e) {
    LLVMBasicBlockRef before = build_here(), again = build_block("again"), top = build_block("warp"),
                      done = build_block("done");
    build_jump(top);
    build_at(top);
    value warp = LLVMBuildPhi(builder, t_pointer(), ""), left = LLVMBuildPhi(builder, t_int(32), "");
    build_at(e->leave);
    e->warp = warp;
    if (e->variant.measured) emit_probe_path(e);
    build_branch(v_is_set(left), again, done);
    build_at(done);
    LLVMBuildRet(builder, v_i32(0));

    build_at(again);
    value x = V_FIELD(e->abi_block, struct abi_block, index);
    v_store(v_add(v_load(t_int(32), x, 4), v_load_fixed(t_int(32), V_FIELD(warp, struct abi_warp, ends_row))),
            x, 4);
    LLVMBasicBlockRef from[] = {before, again};
    LLVMAddIncoming(warp,
                    (value[]){LLVMGetParam(e->self, 0),
                              v_load_fixed(t_pointer(), V_FIELD(warp, struct abi_warp, beside))},
                    from, 2);
    LLVMAddIncoming(left, (value[]){LLVMGetParam(e->self, 4), v_sub_n(left, 1)}, from, 2);
    build_jump(top);

    build_at(top);
    return e->variant.whole_rows && !e->variant.partial_warp
               ? v_i32(ABI_ALL_LANES)
               : v_load_fixed(t_int(32), V_FIELD(warp, struct abi_warp, lanes));
}
