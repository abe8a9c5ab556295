/* Calls, the stack, and the ways in which a thread ends badly.
 *
 * A call is a host call with the active lanes. If some of them park in the callee, it returns without them,
 * and the caller parks a strand for them too, which the engine resumes as they come back. */
#include "loader/llvm/emit.h"

static value call_plane(const struct emitter *e, uint64_t plane) {
    value planes = v_load_fixed(t_pointer(), V_FIELD(e->warp, struct abi_warp, call_planes));
    return v_offset_n(planes, (int64_t)plane * LANE_PLANE_BYTES);
}

/* `third` is what a function takes as its strand, or a dispatcher as the address. */
static value call(struct emitter *e, value callee, value third, value lanes, value stack) {
    value frame = LLVMConstNull(t_pointer());
    if (e->block->waits) frame = emit_service(e, "service_open_frame", 0);
    emit_line(e);
    value arguments[] = {e->warp, lanes, third, frame, stack};
    value returned = LLVMBuildCall2(builder, LLVMGlobalGetValueType(callee), callee, arguments, 5, "");
    if (!e->block->waits) return returned;

    value parked = v_and(v_and(lanes, v_not(returned)), emit_alive(e));
    LLVMBasicBlockRef all_back = build_rarely(v_is_set(parked)), after = build_block("called");
    v_store(frame, V_FIELD(emit_park(e, WAIT_CALLEE, parked), struct abi_strand, callee_frame), 8);
    emit_service_on(e, "service_adopt_frame", parked, frame, v_i64(0));
    build_jump(after);
    build_at(all_back);
    emit_service_on(e, "service_close_frame", lanes, frame, v_i64(0));
    build_jump(after);
    build_at(after);
    return returned;
}

static void fill_dispatcher(const struct emitter *e, value dispatcher) {
    const struct ir_call *site = e->instruction->call;
    value arguments[5];
    LLVMGetParams(dispatcher, arguments);
    value address = arguments[2];
    arguments[2] = LLVMConstNull(t_pointer());
    build_at(LLVMAppendBasicBlock(dispatcher, ""));
    LLVMBasicBlockRef in_window = build_block("in_window"), stray = build_block("stray");
    uint64_t window = site->callee_count ? site->callees[0]->symbol->address / ABI_WINDOW_BYTES : 0;
    build_branch(v_icmp_n(LLVMIntEQ, v_lshr_n(address, 32), window), in_window, stray);
    build_at(stray);
    V_CALL("service_fault", t_pointer(), arguments[0], arguments[1], LLVMConstNull(t_pointer()),
           v_i64(FAULT_BAD_FUNCTION));
    LLVMBuildUnreachable(builder);
    build_at(in_window);
    value choice = LLVMBuildSwitch(builder, v_zext(address, 32), stray, (unsigned)site->callee_count);
    for (size_t i = 0; i < site->callee_count; i++) {
        value callee = e->llvm_functions[site->callees[i]->index];
        build_at(build_block("callee"));
        LLVMAddCase(choice, v_i32((uint32_t)site->callees[i]->symbol->address), build_here());
        LLVMBuildRet(builder,
                     LLVMBuildCall2(builder, LLVMGlobalGetValueType(callee), callee, arguments, 5, ""));
    }
}

/* A function that calls the one at an address. All sites that may reach the same ones share it. */
static value dispatcher_of(const struct emitter *e) {
    value *dispatcher = &e->llvm_functions[e->function->kernel->function_count + e->instruction->call->index];
    if (*dispatcher) return *dispatcher;
    LLVMTypeRef parameters[] = {t_pointer(), t_int(32), t_int(64), t_pointer(), t_int(32)};
    *dispatcher = emit_declare_private(LLVMFunctionType(t_int(32), parameters, 5, false));
    LLVMBasicBlockRef here = build_here();
    fill_dispatcher(e, *dispatcher);
    build_at(here);
    return *dispatcher;
}

/* Calls each function that some lanes point to, with those lanes. */
static value call_indirectly(struct emitter *e, value stack) {
    value addresses = v_spread(emit_source_as(e, 0, TYPE_U64));
    value left_slot = emit_slot(e, t_int(32)), returned_slot = emit_slot(e, t_int(32));
    LLVMBuildStore(builder, e->mask, left_slot);
    LLVMBuildStore(builder, v_i32(0), returned_slot);
    LLVMBasicBlockRef again = build_block("next_callee"), done = build_block("all_called");
    build_jump(again);
    build_at(again);
    value left = v_load(t_int(32), left_slot, 4),
          address = v_extract(addresses, v_count_zeros("llvm.cttz", left));
    value lanes = v_and(left, v_to_mask(v_icmp(LLVMIntEQ, addresses, address)));
    value returned =
        v_or(call(e, dispatcher_of(e), address, lanes, stack), v_load(t_int(32), returned_slot, 4));
    LLVMBuildStore(builder, returned, returned_slot);
    LLVMBuildStore(builder, v_xor(left, lanes), left_slot);
    build_branch(v_icmp(LLVMIntEQ, left, lanes), done, again);
    build_at(done);
    return returned;
}

static void go_on_with(struct emitter *e, value lanes) {
    LLVMBasicBlockRef some = build_rarely(v_is_zero(lanes));
    emit_run_others(e);
    build_at(some);
    emit_set_mask(e, lanes);
}

void emit_call(struct emitter *e) {
    const struct ir_call *site = e->instruction->call;
    if (site->service) {
        value planes = e->function->kernel->call_planes ? call_plane(e, 0) : e->planes;
        emit_service_on(e, site->service, e->mask, planes, v_i64(site->service_detail));
        go_on_with(e, v_and(e->mask, emit_alive(e)));
        return;
    }
    value stack = emit_first_active(e, emit_source_as(e, 1, TYPE_U32), WHOLE_WARP);
    value returned = site->indirect ? call_indirectly(e, stack)
                                    : call(e, e->llvm_functions[site->callees[0]->index],
                                           LLVMConstNull(t_pointer()), e->mask, stack);
    if (site->indirect || site->callees[0]->exits || e->block->waits) go_on_with(e, returned);
    if (!e->block->waits) return;
    LLVMBasicBlockRef at_once = build_here();
    emit_resume(e);
    emit_rejoin(e, at_once);
}

void emit_reserve(struct emitter *e) {
    emit_put_plane(e, 0, emit_source_as(e, 0, TYPE_U64));
    emit_put_plane(e, 1, v_zext(emit_source(e, 1), 64));
    emit_service(e, "service_reserve_stack", e->instruction->detail);
    emit_result(e, 0, v_load(t_int(64), emit_plane(e, 0), 8));
    emit_result(e, 1, v_load(t_int(64), emit_plane(e, 1), 8));
}

void emit_put(struct emitter *e) {
    emit_store_active(e, v_zext(v_as_int(emit_source(e, 0)), 64), call_plane(e, e->instruction->detail));
}

void emit_get(struct emitter *e) {
    emit_result(e, 0, v_load(t_lanes(t_int(64)), call_plane(e, e->instruction->detail), 32));
}

void emit_trap(struct emitter *e) { emit_service(e, "service_fault", FAULT_TRAP); }
