/* An instruction's view of its operands: sources in the type that it wants, and results fitted to registers.
 */
#include <stdlib.h>

#include "loader/llvm/emit.h"

LLVMTypeRef emit_type(enum type type) {
    return (type_is(type, CLASS_FLOAT) ? t_float : t_int)(type_bits(type));
}

unsigned emit_first_source(const struct emitter *e, unsigned group) {
    unsigned first;
    ir_group(e->instruction, group, &first);
    return first;
}

bool emit_is_signed(const struct emitter *e) { return type_is(e->instruction->types[0], CLASS_SIGNED); }

struct shape emit_source_shape(const struct emitter *e, unsigned n) {
    return shape_of_operand(e->function, &e->instruction->sources[n], e->variant);
}

static value fit(value v, enum type type, bool is_signed) {
    if (type == TYPE_PRED) return v_bits(v) == 1 ? v : v_is_set(v_as_int(v));
    if (v_bits(v) != type_bits(type)) v = v_resize(v_as_int(v), type_bits(type), is_signed && v_bits(v) > 1);
    return v_cast(LLVMBitCast, v, emit_type(type));
}

static value read_computed_special(const struct emitter *e, enum special special, int row) {
    if (special == SPECIAL_STACK) return e->stack;
    value lane = e->lane             ? e->lane
                 : row == WHOLE_WARP ? v_lane_numbers(32)
                                     : v_i32((uint64_t)row * e->row_lanes);
    value own = v_shl(v_i32(1), lane), below = v_sub_n(own, 1);
    switch (special) {
    case SPECIAL_LANEMASK_EQ: return own;
    case SPECIAL_LANEMASK_LT: return below;
    case SPECIAL_LANEMASK_LE: return v_or(below, own);
    case SPECIAL_LANEMASK_GE: return v_not(below);
    case SPECIAL_LANEMASK_GT: return v_not(v_or(below, own));
    default: return lane;
    }
}

static value read_special(const struct emitter *e, enum special special, int row) {
    const struct special_row *source = &special_table[special];
    LLVMTypeRef type = t_int(source->bits);
    bool narrow_rows = e->rows > 1;
    switch (source->source) {
    case FROM_BLOCK:
        if (special == SPECIAL_NTID_X && narrow_rows) return v_i32(e->row_lanes);
        if (special == SPECIAL_CTAID_X && e->runs_strips)
            return v_load(type, V_FIELD(e->abi_block, struct abi_block, index), 4);
        return v_load_fixed(type, v_offset_n(e->abi_block, (int64_t)source->offset));
    case FROM_WARP: return v_load_fixed(type, v_offset_n(e->warp, (int64_t)source->offset));
    case FROM_THREAD: {
        if (e->lane)
            return v_load_fixed(type, v_offset(V_FIELD(e->warp, struct abi_warp, thread),
                                               v_mul_n(v_add_n(e->lane, source->offset * ABI_LANES), 4)));
        if (special == SPECIAL_TID_X && narrow_rows && row != WHOLE_WARP) return v_i32(0);
        size_t lane = source->offset * ABI_LANES + (row == WHOLE_WARP ? 0 : (size_t)row * e->row_lanes);
        value pointer = v_offset_n(e->warp, (int64_t)(offsetof(struct abi_warp, thread) + 4 * lane));
        return v_load_fixed(row == WHOLE_WARP ? t_lanes(type) : type, pointer);
    }
    case FROM_CODE: return read_computed_special(e, special, row);
    default: return LLVMConstNull(type);
    }
}

static value read_parameter(const struct emitter *e, const struct ir_operand *operand) {
    LLVMBasicBlockRef here = e->lane ? build_before_end(e->before_lanes) : NULL;
    value loaded =
        v_load_fixed(emit_type(operand->literal),
                     v_offset_n(EMIT_BLOCK_FIELD(e, t_pointer(), parameters), (int64_t)operand->value));
    if (here) build_at(here);
    return loaded;
}

static value read_raw(struct emitter *e, unsigned n, int row, enum type type) {
    const struct ir_operand *operand = &e->instruction->sources[n];
    struct shape shape = emit_source_shape(e, n);
    if (row == WHOLE_WARP && shape_is_uniform(shape)) row = 0;
    if (row != WHOLE_WARP) row %= (int)emit_row_count(e, shape);
    switch (operand->kind) {
    case OPERAND_REGISTER: {
        struct contents *contents = emit_read_register(e, operand->index);
        return row == WHOLE_WARP ? emit_expand(e, contents, shape) : contents->bases[row];
    }
    case OPERAND_CONSTANT: return v_int(type_bits(type), ir_constant_bits(operand, type));
    case OPERAND_SPECIAL: {
        value special = read_special(e, operand->index, row);
        return operand->value ? v_add_n(v_zext(special, 64), operand->value) : special;
    }
    case OPERAND_PARAMETER: return read_parameter(e, operand);
    case OPERAND_NONE: return v_int(type_bits(type), 0);
    default: ir_fail(e->function, e->instruction, "has an operand that is no value");
    }
}

static value read(struct emitter *e, unsigned n, int row, enum type type) {
    if (n >= e->instruction->source_count) ir_fail(e->function, e->instruction, "has too few operands");
    value v = fit(read_raw(e, n, row, type), type, type_is(type, CLASS_SIGNED));
    if (!e->instruction->sources[n].negated) return v;
    if (type_is(type, CLASS_NARROW)) return v_xor_n(v, type_is_packed(type) ? 0x80008000 : 0x8000);
    /* Machine code has the negation in its fma, which leaves a NaN's sign alone. */
    if (type == TYPE_F64 && build_is_bytecode()) return v_select(v_is_nan(v), v, v_fneg(v));
    return type == TYPE_PRED ? v_not(v) : type_is(type, CLASS_FLOAT) ? v_fneg(v) : v_neg(v);
}

value emit_source_as(struct emitter *e, unsigned n, enum type type) { return read(e, n, e->row, type); }
value emit_source(struct emitter *e, unsigned n) { return emit_source_as(e, n, e->instruction->types[0]); }
value emit_source_base(struct emitter *e, unsigned n, unsigned row, enum type type) {
    return read(e, n, (int)row, type);
}

value emit_source_room(struct emitter *e, unsigned n, unsigned row) {
    struct shape shape = emit_source_shape(e, n);
    if (!shape.jump) return v_i32(UINT32_MAX);
    return emit_read_register(e, e->instruction->sources[n].index)->rooms[row % emit_row_count(e, shape)];
}

void emit_result(struct emitter *e, unsigned n, value result) {
    const struct ir_instruction *instruction = e->instruction;
    if (n >= instruction->result_count || instruction->results[n].kind != OPERAND_REGISTER) return;
    enum type type = e->function->registers[instruction->results[n].index].type;
    e->results[n][e->row == WHOLE_WARP ? 0 : e->row] = fit(result, type, emit_is_signed(e));
}

/* The last lane of the row whose value has not wrapped around. */
static value room_of_result(struct emitter *e, unsigned row) {
    int widened = widened_source(e->function, e->instruction, e->variant);
    if (widened < 0) {
        unsigned n = 0;
        while (!emit_source_shape(e, n).jump) n++;
        return emit_source_room(e, n, row);
    }
    enum type type = e->instruction->types[e->instruction->op == OP_CVT];
    int32_t stride = (int32_t)emit_source_shape(e, (unsigned)widened).stride;
    uint32_t flip = (type_is(type, CLASS_SIGNED) ? UINT32_C(1) << 31 : 0) ^ (stride > 0 ? UINT32_MAX : 0);
    value distance = v_xor_n(emit_source_base(e, (unsigned)widened, row, type), flip);
    return v_binary(LLVMUDiv, distance, v_i32((uint64_t)abs(stride)));
}

void emit_commit_results(struct emitter *e) {
    const struct ir_instruction *instruction = e->instruction;
    struct shape shape = instruction->shape;
    if (ir_effects(instruction) & WRITES_IN_PLACE) return;
    for (uint32_t n = 0; n < instruction->result_count; n++) {
        if (instruction->results[n].kind != OPERAND_REGISTER) continue;
        value *computed = e->results[n];
        if (!computed[0]) ir_fail(e->function, instruction, "has too many results");
        struct contents contents = {.vector = shape_varies(shape) ? v_spread(computed[0]) : NULL};
        unsigned rows = shape_varies(shape) ? 0 : emit_row_count(e, shape);
        for (unsigned row = 0; row < rows; row++) {
            contents.bases[row] = emit_first_active(e, computed[row] ? computed[row] : computed[0],
                                                    rows > 1 ? (int)row : WHOLE_WARP);
            if (shape.jump) contents.rooms[row] = room_of_result(e, row);
        }
        emit_write_register(e, instruction->results[n].index, contents, shape);
        for (unsigned row = 0; row < ABI_MOST_ROWS; row++) computed[row] = NULL;
    }
}
