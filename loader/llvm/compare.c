/* Comparisons (PTX ISA 9.7.6). */
#include "loader/llvm/emit.h"

static bool compares_signed(const struct emitter *e, enum type type) {
    return type_is(type, CLASS_SIGNED) && ir_relation(e->instruction) == e->instruction->comparison;
}

value emit_comparison(const struct emitter *e, value a, value b, enum type type) {
    static const struct {
        LLVMRealPredicate real;
        LLVMIntPredicate with_sign, without_sign;
    } predicates[] = {
        [DOT_EQ] = {LLVMRealOEQ, LLVMIntEQ, LLVMIntEQ},
        [DOT_NE] = {LLVMRealONE, LLVMIntNE, LLVMIntNE},
        [DOT_LT] = {LLVMRealOLT, LLVMIntSLT, LLVMIntULT},
        [DOT_LE] = {LLVMRealOLE, LLVMIntSLE, LLVMIntULE},
        [DOT_GT] = {LLVMRealOGT, LLVMIntSGT, LLVMIntUGT},
        [DOT_GE] = {LLVMRealOGE, LLVMIntSGE, LLVMIntUGE},
        [DOT_EQU] = {.real = LLVMRealUEQ},
        [DOT_NEU] = {.real = LLVMRealUNE},
        [DOT_LTU] = {.real = LLVMRealULT},
        [DOT_LEU] = {.real = LLVMRealULE},
        [DOT_GTU] = {.real = LLVMRealUGT},
        [DOT_GEU] = {.real = LLVMRealUGE},
        [DOT_NUM] = {.real = LLVMRealORD},
        [DOT_NAN] = {.real = LLVMRealUNO},
    };
    enum ir_comparison relation = ir_relation(e->instruction);
    if (!type_is_integer(type)) return v_fcmp(predicates[relation].real, a, b);
    return v_icmp(
        compares_signed(e, type) ? predicates[relation].with_sign : predicates[relation].without_sign, a, b);
}

value emit_combine(struct emitter *e, value holds) {
    static const LLVMOpcode opcodes[] = {[DOT_AND] = LLVMAnd, [DOT_OR] = LLVMOr, [DOT_XOR] = LLVMXor};
    enum ir_operation operation = e->instruction->operation;
    return operation ? v_binary(opcodes[operation], holds, emit_source_as(e, 2, TYPE_PRED)) : holds;
}

value emit_compare_sources(struct emitter *e, enum type type) {
    value a = emit_source_as(e, 0, type), b = emit_source_as(e, 1, type);
    bool flushes = type == TYPE_F32 && e->instruction->flushes;
    return emit_comparison(e, flushes ? emit_flush(a) : a, flushes ? emit_flush(b) : b, type);
}

/* The lanes whose first source is less than the second plus `more`. */
static value lanes_below(struct emitter *e, enum type type, uint64_t more) {
    bool is_signed = compares_signed(e, type);
    value mask = v_i64(0);
    for (unsigned row = 0; row < e->rows; row++) {
        value count = v_sub(v_add_n(v_resize(emit_source_base(e, 1, row, type), 64, is_signed), more),
                            v_resize(emit_source_base(e, 0, row, type), 64, is_signed));
        count = v_min(v_max(count, v_i64(0), true), v_i64(e->row_lanes), true);
        mask = v_or(mask, v_shl_n(v_sub_n(v_shl(v_i64(1), count), 1), (uint64_t)row * e->row_lanes));
    }
    return v_zext(mask, 32);
}

/* Comparing a thread's index with a bound is counting, which beats making a mask from vectors.
 * An index that starts each row at a multiple of its width cannot wrap around within it.
 * Returns NULL for other operands. */
static value compare_by_counting(struct emitter *e, enum type type) {
    struct shape index = emit_source_shape(e, 0), bound = emit_source_shape(e, 1);
    uint64_t in_row = e->row_lanes - 1;
    if (build_is_bytecode() || e->row != WHOLE_WARP || e->rows > 2 || !type_is_integer(type) ||
        type_bits(type) != 32 || shape_varies(index) || index.stride != 1 || index.jump ||
        (index.zeros & in_row) != in_row || shape_varies(bound) || bound.stride || bound.jump ||
        e->instruction->sources[0].negated)
        return NULL;
    switch (ir_relation(e->instruction)) {
    case DOT_LT: return v_from_mask(lanes_below(e, type, 0));
    case DOT_LE: return v_from_mask(lanes_below(e, type, 1));
    case DOT_GT: return v_from_mask(v_not(lanes_below(e, type, 1)));
    case DOT_GE: return v_from_mask(v_not(lanes_below(e, type, 0)));
    default: {
        value equal = v_xor(lanes_below(e, type, 0), lanes_below(e, type, 1));
        return v_from_mask(e->instruction->comparison == DOT_EQ ? equal : v_not(equal));
    }
    }
}

void emit_compare(struct emitter *e) {
    const enum type *types = e->instruction->types;
    if (type_is(types[0], CLASS_NARROW) || type_is(types[1], CLASS_NARROW)) {
        emit_narrow_arithmetic(e);
        return;
    }
    if (e->instruction->op == OP_SETP) {
        value holds = emit_compare_sources(e, types[0]), counted = compare_by_counting(e, types[0]);
        if (counted) holds = counted;
        emit_result(e, 0, emit_combine(e, holds));
        if (e->instruction->result_count > 1) emit_result(e, 1, emit_combine(e, v_not(holds)));
        return;
    }
    value holds = emit_combine(e, emit_compare_sources(e, types[1]));
    emit_result(e, 0,
                type_is_integer(types[0]) ? v_resize(holds, type_bits(types[0]), true)
                                          : v_cast(LLVMUIToFP, holds, emit_type(types[0])));
}
