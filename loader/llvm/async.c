/* Asynchronous copies and stores, and the mbarriers that track them (PTX ISA 9.7.9.25 and 9.7.13.15). */
#include "loader/llvm/emit.h"

/* Returns each lane's result. */
static value call_mbarrier(struct emitter *e, enum abi_mbarrier operation, value address, value operand) {
    union abi_mbarrier_detail detail = {.operation = operation,
                                        .space = e->instruction->space,
                                        .drops = e->instruction->op == OP_MBARRIER_DROP ||
                                                 e->instruction->op == OP_MBARRIER_DROP_EXPECT};
    emit_put_plane(e, 0, address);
    emit_put_plane(e, 1, v_zext(operand, 64));
    emit_service(e, "service_mbarrier", detail.bits);
    return emit_get_plane(e, 1, t_int(64));
}

static enum abi_mbarrier operation_of(const struct ir_instruction *instruction) {
    switch (instruction->op) {
    /* The copies are complete. Without .noinc, the arrival only undoes its own increment. */
    case OP_CP_ARRIVE: return instruction->keeps_count ? MBARRIER_ARRIVE : MBARRIER_CHECK;
    case OP_MBARRIER_INIT: return MBARRIER_INIT;
    case OP_MBARRIER_EXPECT: return MBARRIER_EXPECT;
    case OP_MBARRIER_COMPLETE: return MBARRIER_COMPLETE;
    case OP_MBARRIER_ARRIVE:
    case OP_MBARRIER_DROP: return MBARRIER_ARRIVE;
    case OP_MBARRIER_ARRIVE_EXPECT:
    case OP_MBARRIER_DROP_EXPECT: return MBARRIER_EXPECT_AND_ARRIVE;
    default: return MBARRIER_CHECK;
    }
}

/* The operand, where there is none, is a count of 1. */
void emit_mbarrier(struct emitter *e) {
    enum abi_mbarrier operation = operation_of(e->instruction);
    value operand = e->instruction->source_count < 2 ? v_i32(1) : emit_source_as(e, 1, TYPE_U32);
    emit_result(e, 0, call_mbarrier(e, operation, emit_address(e, 0, e->instruction->space), operand));
}

struct phase_test {
    value done, parks;
};

/* Lanes that all ask the same send one of them. */
static struct phase_test test_phase(struct emitter *e, bool may_park) {
    bool by_parity = e->instruction->by_parity;
    union abi_mbarrier_detail detail = {.operation = by_parity ? MBARRIER_TEST_PARITY : MBARRIER_TEST_TOKEN,
                                        .space = e->instruction->space,
                                        .may_park = may_park};
    value address = emit_address(e, 0, detail.space);
    value operand = v_zext(emit_source_as(e, 1, by_parity ? TYPE_U32 : TYPE_B64), 64);
    bool alike = !v_is_vector(address) && !v_is_vector(operand);
    emit_put_plane(e, 0, address);
    emit_put_plane(e, 1, operand);
    value lanes = alike ? v_and(e->mask, v_neg(e->mask)) : e->mask;
    value parks = emit_service_on(e, "service_mbarrier", lanes, e->planes, v_i64(detail.bits));
    value first = v_offset(emit_plane(e, 1), v_shl_n(v_zext(v_count_zeros("llvm.cttz", lanes), 64), 3));
    return (struct phase_test){
        v_is_set(alike ? v_load(t_int(64), first, 8) : emit_get_plane(e, 1, t_int(64))),
        LLVMBuildIsNotNull(builder, parks, "")};
}

void emit_mbarrier_wait(struct emitter *e) {
    struct phase_test first = test_phase(e, true);
    LLVMBasicBlockRef at_once = build_rarely(first.parks);
    v_store(v_i32(false), V_FIELD(emit_park(e, WAIT_TURN, e->mask), struct abi_strand, writes), 4);
    emit_run_others(e);
    emit_resume(e);
    struct phase_test second = test_phase(e, false);
    LLVMBasicBlockRef resumed = build_here();
    emit_rejoin(e, at_once);
    emit_forget_registers(e);
    emit_result(e, 0, v_phi(first.done, at_once, second.done, resumed));
}

void emit_pending_count(struct emitter *e) {
    emit_put_plane(e, 0, emit_source(e, 0));
    emit_service(e, "service_mbarrier_pending", 0);
    emit_result(e, 0, emit_get_plane(e, 0, t_int(64)));
}

static bool counts_up(const struct emitter *e, unsigned n, uint64_t bytes) {
    struct shape shape = emit_source_shape(e, n);
    return !shape_varies(shape) && (uint64_t)shape.stride == bytes;
}

static void copy_by_rows(struct emitter *e, uint64_t bytes) {
    const struct ir_operand *sources = e->instruction->sources;
    value from = emit_plane(e, 0), to = emit_plane(e, 1);
    for (unsigned row = 0; row < e->rows; row++) {
        v_store(v_add_n(emit_source_base(e, 1, row, TYPE_U64), (uint64_t)sources[1].offset),
                v_offset_n(V_FIELD(from, struct abi_rows, bases), 8 * (int64_t)row), 8);
        v_store(emit_source_room(e, 1, row),
                v_offset_n(V_FIELD(from, struct abi_rows, rooms), 4 * (int64_t)row), 4);
        v_store(v_add_n(emit_source_base(e, 0, row, TYPE_U32), (uint64_t)sources[0].offset),
                v_offset_n(to, 4 * (int64_t)row), 4);
    }
    uint64_t jump = emit_source_shape(e, 1).jump;
    if (jump) v_store(v_i64(jump), V_FIELD(from, struct abi_rows, jump), 8);
    emit_service(
        e, "service_copy_rows",
        (union abi_access){.element_bytes = (uint8_t)bytes, .row_lanes = (uint8_t)e->row_lanes}.bits);
}

void emit_copy(struct emitter *e) {
    const struct ir_instruction *instruction = e->instruction;
    uint64_t bytes = instruction->sources[2].value;
    bool fills = instruction->source_count > 3U + e->instruction->has_policy;
    bool is_whole = !fills || (instruction->sources[3].kind == OPERAND_CONSTANT &&
                               instruction->sources[3].value == bytes);
    if (is_whole && counts_up(e, 0, bytes) && counts_up(e, 1, bytes)) {
        copy_by_rows(e, bytes);
        return;
    }
    emit_put_plane(e, 0, v_zext(emit_address(e, 0, SPACE_SHARED), 32));
    emit_put_plane(e, 1, emit_address(e, 1, SPACE_GLOBAL));
    emit_put_plane(e, 2, emit_source_as(e, fills ? 3 : 2, TYPE_U32));
    emit_service(e, "service_copy", bytes);
}

void emit_bulk_copy(struct emitter *e) {
    const struct ir_instruction *instruction = e->instruction;
    enum space to = instruction->space;
    union abi_bulk_detail detail = {.to_space = to,
                                    .from_space = instruction->source_space == SPACE_GLOBAL ? SPACE_GLOBAL
                                                                                            : SPACE_SHARED,
                                    .multicasts = e->instruction->multicasts};
    if (instruction->op == OP_CP_REDUCE) {
        detail.element_bytes = (uint8_t)(type_bits(instruction->types[0]) / 8);
        detail.atomic = emit_atomic_operation(e);
        detail.format = emit_format(instruction->types[0]);
    }
    emit_put_plane(e, 0, emit_address(e, 0, to));
    emit_put_plane(e, 1, emit_address(e, 1, detail.from_space));
    emit_put_plane(e, 2, emit_source_as(e, 2, TYPE_U32));
    if (to != SPACE_GLOBAL) emit_put_plane(e, 3, emit_address(e, 3, to));
    if (detail.multicasts) emit_put_plane(e, 4, v_zext(emit_source_as(e, 4, TYPE_B16), 32));
    emit_service(e, "service_copy_bulk", detail.bits);
}

/* st.async and red.async: the plain access, and then its bytes complete on the barrier. */
void emit_tracked_access(struct emitter *e) {
    const struct ir_instruction *instruction = e->instruction;
    enum type type = instruction->types[0];
    bool reduces = instruction->op == OP_RED_ASYNC;
    unsigned elements = ir_vector(instruction), bytes = elements * type_bits(type) / 8;
    union abi_access access = {.space = instruction->space,
                               .element_bytes = (uint8_t)(bytes / elements),
                               .elements = (uint8_t)elements,
                               .atomic = reduces ? emit_atomic_operation(e) : 0,
                               .format = emit_format(type)};
    emit_put_plane(e, 0, (reduces ? emit_address : emit_address_in_space)(e, 0, instruction->space));
    for (unsigned n = 1; n <= elements; n++) emit_put_plane(e, n, emit_source(e, n));
    emit_service(e, reduces ? "service_atomic" : "service_scatter", access.bits);
    call_mbarrier(e, MBARRIER_COMPLETE, emit_address(e, elements + 1, instruction->space), v_i32(bytes));
}

/* clusterlaunchcontrol (PTX ISA 9.7.13.17 and 18). */
void emit_cancellation(struct emitter *e) {
    union abi_bulk_detail detail = {.to_space = e->instruction->space,
                                    .multicasts = e->instruction->tells_cluster};
    for (unsigned n = 0; n < 2; n++) emit_put_plane(e, n, emit_address(e, n, detail.to_space));
    emit_service(e, "service_try_cancel", detail.bits);
}

/* A response is four words: a block's coordinates, and whether it was cancelled. */
void emit_cancellation_query(struct emitter *e) {
    const struct ir_instruction *instruction = e->instruction;
    bool asks_whether = instruction->types[0] == TYPE_PRED;
    unsigned first = asks_whether ? 3 : instruction->coordinate ? instruction->coordinate - DOT_FIRST_X : 0;
    value response = emit_source_as(e, 0, TYPE_B128);
    for (unsigned n = 0; n < instruction->result_count; n++) {
        value word = v_zext(v_lshr_n(response, (uint64_t)(first + n) * 32), 32);
        emit_result(e, n, asks_whether ? v_is_set(word) : word);
    }
}
