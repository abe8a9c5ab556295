/* Integer arithmetic, with carries (PTX ISA 9.7.1 and 9.7.2). */
#include <math.h>

#include "loader/llvm/emit.h"

static value high_product(value a, value b, bool is_signed) {
    unsigned bits = v_bits(a);
    if (bits < 64 || (!v_is_vector(a) && !v_is_vector(b) && !build_is_bytecode()))
        return v_zext(v_lshr(v_mul(v_resize(a, 2 * bits, is_signed), v_resize(b, 2 * bits, is_signed)),
                             v_int(2 * bits, bits)),
                      bits);
    /* No CPU has 128-bit lanes, so this is long multiplication. */
    value a_low = v_and_n(a, UINT32_MAX), b_low = v_and_n(b, UINT32_MAX), a_high = v_lshr_n(a, 32),
          b_high = v_lshr_n(b, 32);
    value first = v_add(v_mul(a_high, b_low), v_lshr_n(v_mul(a_low, b_low), 32));
    value second = v_add(v_mul(a_low, b_high), v_and_n(first, UINT32_MAX));
    value high = v_add(v_mul(a_high, b_high), v_add(v_lshr_n(first, 32), v_lshr_n(second, 32)));
    return is_signed ? v_sub(high, v_add(v_and(v_ashr_n(a, 63), b), v_and(v_ashr_n(b, 63), a))) : high;
}

static value product(const struct emitter *e, value a, value b) {
    bool is_signed = emit_is_signed(e);
    if (e->instruction->part == DOT_HI) return high_product(a, b, is_signed);
    unsigned bits = v_bits(a) * (e->instruction->part == DOT_WIDE ? 2 : 1);
    return v_mul(v_resize(a, bits, is_signed), v_resize(b, bits, is_signed));
}

static value product24(const struct emitter *e, value a, value b) {
    value (*shift)(value, uint64_t) = emit_is_signed(e) ? v_ashr_n : v_lshr_n;
    a = shift(v_shl_n(a, 8), 8);
    b = shift(v_shl_n(b, 8), 8);
    if (e->instruction->part != DOT_HI) return v_mul(a, b);
    return v_zext(v_lshr_n(v_mul(v_resize(a, 64, emit_is_signed(e)), v_resize(b, 64, emit_is_signed(e))), 16),
                  32);
}

static value sum(const struct emitter *e, value a, value b) {
    return e->instruction->saturates ? V_MATH("llvm.sadd.sat", a, b) : v_add(a, b);
}

/* A float of twice the width holds the quotient closely enough. So does a product with the reciprocal of a
 * uniform divisor, if that is a little too great: by more than rounding takes off a whole quotient, and by
 * less than any other quotient lacks to the next whole one. */
static value divide_as_floats(value a, value b, bool is_signed) {
    unsigned bits = v_bits(a);
    LLVMOpcode to_float = is_signed ? LLVMSIToFP : LLVMUIToFP;
    value x = v_cast(to_float, a, t_float(2 * bits)), y = v_cast(to_float, b, t_float(2 * bits));
    value quotient =
        v_is_vector(b) ? v_fdiv(x, y) : v_fmul(x, v_fdiv(v_real(y, 1 + ldexp(1, -(int)bits - 4)), y));
    return v_cast(is_signed ? LLVMFPToSI : LLVMFPToUI, quotient, t_int(bits));
}

/* Dividing by 0 gives all ones, and the least integer divided by -1 wraps; neither traps. */
static value divide(struct emitter *e, value a, value b, bool remainder) {
    bool is_signed = emit_is_signed(e), vectors = v_is_vector(a) || v_is_vector(b);
    unsigned bits = v_bits(a);
    value by_zero = v_is_zero(b),
          by_minus_one = is_signed ? v_icmp_n(LLVMIntEQ, b, UINT64_MAX) : v_int(1, false);
    value safe = v_select(v_or(by_zero, by_minus_one), v_lit(b, 1), b), quotient;
    if (!vectors || (LLVMIsConstant(b) && bits < 64)) {
        quotient = v_binary(is_signed ? LLVMSDiv : LLVMUDiv, a, safe);
    } else if (bits < 64) {
        quotient = divide_as_floats(a, safe, is_signed);
    } else {
        emit_put_plane(e, 0, a);
        emit_put_plane(e, 1, safe);
        emit_service(e, v_is_vector(b) ? "service_divide" : "service_divide_alike", is_signed);
        quotient = emit_get_plane(e, 0, t_int(64));
    }
    quotient = v_select(by_minus_one, v_neg(a), quotient);
    return v_select(by_zero, v_lit(a, UINT64_MAX), remainder ? v_sub(a, v_mul(quotient, b)) : quotient);
}

static value binary(struct emitter *e, value a, value b) {
    bool is_signed = emit_is_signed(e);
    switch (e->instruction->op) {
    case OP_ADD: return sum(e, a, b);
    case OP_SUB: return e->instruction->saturates ? V_MATH("llvm.ssub.sat", a, b) : v_sub(a, b);
    case OP_MUL: return product(e, a, b);
    case OP_MUL24: return product24(e, a, b);
    case OP_DIV: return divide(e, a, b, false);
    case OP_REM: return divide(e, a, b, true);
    default: {
        value extreme = (e->instruction->op == OP_MIN ? v_min : v_max)(a, b, is_signed);
        return e->instruction->rectifies ? v_max(extreme, v_lit(a, 0), true) : extreme;
    }
    }
}

static value binary_in_halves(struct emitter *e, value a, value b) {
    value low = binary(e, v_zext(a, 16), v_zext(b, 16)),
          high = binary(e, v_zext(v_lshr_n(a, 16), 16), v_zext(v_lshr_n(b, 16), 16));
    return v_or(v_zext(low, 32), v_shl_n(v_zext(high, 32), 16));
}

static value field(value word, unsigned bits, unsigned n, enum type type) {
    return (type_is(type, CLASS_SIGNED) ? v_ashr_n : v_lshr_n)(v_shl_n(word, 32 - bits * (n + 1)), 32 - bits);
}

static value dot_product(struct emitter *e, unsigned terms) {
    const enum type *types = e->instruction->types;
    value total = emit_source(e, 2);
    for (unsigned n = 0; n < terms; n++)
        total =
            v_add(total,
                  v_mul(field(emit_source(e, 0), 32 / terms, n, types[0]),
                        field(emit_source(e, 1), 8, n + (e->instruction->part == DOT_HI ? 2 : 0), types[1])));
    return total;
}

/* As in the hardware, a subtraction adds the complement, so its flag means "no borrow". */
static value with_carry(struct emitter *e) {
    enum op op = e->instruction->op;
    bool subtracts = op == OP_SUB_CC || op == OP_SUBC, multiplies = op == OP_MAD_CC || op == OP_MADC;
    value a = multiplies ? product(e, emit_source(e, 0), emit_source(e, 1)) : emit_source(e, 0);
    value b = emit_source(e, multiplies ? 2 : 1);
    value carry = ir_effects(e->instruction) & READS_CARRY
                      ? emit_source_as(e, e->instruction->source_count - 1, TYPE_PRED)
                      : v_int(1, subtracts);
    value partial = v_add(a, subtracts ? v_not(b) : b), total = v_add(partial, v_zext(carry, v_bits(a)));
    emit_result(e, 1, v_or(v_icmp(LLVMIntULT, partial, a), v_icmp(LLVMIntULT, total, partial)));
    return total;
}

static value multiply_add(struct emitter *e) {
    value term =
        (e->instruction->op == OP_MAD ? product : product24)(e, emit_source(e, 0), emit_source(e, 1));
    return sum(e, term, emit_source_as(e, 2, type_sized(CLASS_BITS, v_bits(term))));
}

void emit_integer(struct emitter *e) {
    enum type type = e->instruction->types[0];
    value result;
    switch (e->instruction->op) {
    case OP_ADD:
    case OP_SUB:
    case OP_MUL:
    case OP_MUL24:
    case OP_DIV:
    case OP_REM:
    case OP_MIN:
    case OP_MAX:
        result = (type_is_packed(type) ? binary_in_halves : binary)(e, emit_source(e, 0), emit_source(e, 1));
        break;
    case OP_MAD:
    case OP_MAD24: result = multiply_add(e); break;
    case OP_SAD: {
        value a = emit_source(e, 0), b = emit_source(e, 1);
        result =
            v_add(v_sub(v_max(a, b, emit_is_signed(e)), v_min(a, b, emit_is_signed(e))), emit_source(e, 2));
        break;
    }
    case OP_ABS: result = v_max(emit_source(e, 0), v_neg(emit_source(e, 0)), true); break;
    case OP_NEG: result = v_neg(emit_source(e, 0)); break;
    case OP_DP4A: result = dot_product(e, 4); break;
    case OP_DP2A: result = dot_product(e, 2); break;
    case OP_ADD_CC:
    case OP_SUB_CC:
    case OP_MAD_CC:
    case OP_ADDC:
    case OP_SUBC:
    case OP_MADC: result = with_carry(e); break;
    default: emit_unexpected(e);
    }
    emit_result(e, 0, result);
}
