/* The .approx instructions (PTX ISA 9.7.3), within their documented errors but not the hardware's last bits.
 * The polynomials are Taylor series, cut off where the rest is below single precision on the reduced range.
 */
#include <math.h>

#include "loader/llvm/emit.h"

static value scaled(value x, double factor) { return v_fmul(x, v_real(x, factor)); }
static value plus(value x, double term) { return v_fadd(x, v_real(x, term)); }
static value reciprocal(value x) { return v_fdiv(v_real(x, 1), x); }
static value size_of(value x) { return V_MATH("llvm.fabs", x); }

static value polynomial(value x, const double *coefficients, int count) {
    value total = v_real(x, coefficients[count - 1]);
    for (int n = count - 2; n >= 0; n--) total = V_MATH("llvm.fma", total, x, v_real(x, coefficients[n]));
    return total;
}

static value power_of_two(value exponent) { return v_as_float(v_shl_n(v_add_n(exponent, 127), 23)); }

/* 2^x is the result times 2 to the power of `whole`, which is x rounded. */
static value exponential_parts(value x, value *whole) {
    enum { TERMS = 8 };
    double coefficients[TERMS] = {1};
    for (int n = 1; n < TERMS; n++) coefficients[n] = coefficients[n - 1] * M_LN2 / n;
    value rounded = plus(x, 0x1.8p23);
    *whole = v_sub(v_as_int(rounded), v_as_int(v_real(x, 0x1.8p23)));
    return polynomial(v_fsub(x, plus(rounded, -0x1.8p23)), coefficients, TERMS);
}

static value exponential(value x) {
    /* Written so that a NaN passes through both bounds. */
    x = v_select(v_fcmp_n(LLVMRealOLT, x, -160), v_real(x, -160), x);
    x = v_select(v_fcmp_n(LLVMRealOGT, x, 130), v_real(x, 130), x);
    value whole, fraction = exponential_parts(x, &whole), half = v_ashr_n(whole, 1);
    return v_fmul(v_fmul(fraction, power_of_two(half)), power_of_two(v_sub(whole, half)));
}

/* Without denormals, scaling only adds to the exponent. */
static value flushed_exponential(value x) {
    value whole, fraction = exponential_parts(x, &whole);
    value result = v_as_float(v_add(v_as_int(fraction), v_shl_n(whole, 23)));
    result = v_select(v_fcmp_n(LLVMRealOLT, x, -126), v_real(x, 0), result);
    return v_select(v_fcmp_n(LLVMRealOLT, x, 128), result, plus(x, INFINITY));
}

/* With m in [sqrt(1/2), sqrt(2)) and s = (m - 1) / (m + 1), ln m = 2 (s + s^3/3 + s^5/5 ...). */
static value logarithm(value x) {
    enum { TERMS = 5, ROOT_OF_HALF = 0x3f3504f3 };
    double coefficients[TERMS];
    for (int n = 0; n < TERMS; n++) coefficients[n] = 2 / M_LN2 / (2 * n + 1);
    value tiny = v_fcmp_n(LLVMRealOLT, x, 0x1p-126), bits = v_as_int(v_select(tiny, scaled(x, 0x1p24), x));
    value exponent = v_ashr_n(v_sub_n(bits, ROOT_OF_HALF), 23),
          m = v_as_float(v_sub(bits, v_shl_n(exponent, 23)));
    value s = v_fdiv(plus(m, -1), plus(m, 1));
    value whole = v_cast(LLVMSIToFP, v_sub(exponent, v_select(tiny, v_i32(24), v_i32(0))), t_float(32));
    value result = V_MATH("llvm.fma", s, polynomial(v_fmul(s, s), coefficients, TERMS), whole);
    result = v_select(v_fcmp_n(LLVMRealOLT, x, INFINITY), result, x);
    result = v_select(v_fcmp_n(LLVMRealOLT, x, 0), v_real(x, NAN), result);
    return v_select(v_fcmp_n(LLVMRealOEQ, x, 0), v_real(x, -INFINITY), result);
}

/* Like the hardware, this works in turns, so a large angle loses accuracy. */
static value sine(value x, bool cosine) {
    enum { TERMS = 7 };
    double coefficients[TERMS] = {2 * M_PI};
    for (int n = 1; n < TERMS; n++)
        coefficients[n] = -coefficients[n - 1] * 4 * M_PI * M_PI / (2 * n * (2 * n + 1));
    value turns = scaled(x, 0.5 / M_PI);
    turns = v_fsub(turns, V_MATH("llvm.rint", turns));
    value size = size_of(turns), mirrored = v_fsub(v_real(x, 0.5), size);
    value reduced =
        cosine ? v_fsub(v_real(x, 0.25), size)
               : V_MATH("llvm.copysign", v_select(v_fcmp_n(LLVMRealOGT, size, 0.25), mirrored, size), turns);
    value result = v_fmul(reduced, polynomial(v_fmul(reduced, reduced), coefficients, TERMS));
    return v_select(v_fcmp_n(LLVMRealOLT, size_of(x), 0x1p-12), cosine ? v_real(x, 1) : x, result);
}

static value hyperbolic_tangent(value x) {
    static const double coefficients[] = {1, -1.0 / 3, 2.0 / 15, -17.0 / 315};
    value size = size_of(x), near = v_fmul(x, polynomial(v_fmul(x, x), coefficients, 4));
    value far = plus(scaled(reciprocal(plus(exponential(scaled(size, 2 / M_LN2)), 1)), -2), 1);
    return v_select(v_fcmp_n(LLVMRealOLT, size, 0.2), near, V_MATH("llvm.copysign", far, x));
}

value emit_approximation(enum op op, value x) {
    switch (op) {
    case OP_RSQRT: return reciprocal(V_MATH("llvm.sqrt", x));
    case OP_EX2: return exponential(x);
    case OP_LG2: return logarithm(x);
    case OP_SIN: return sine(x, false);
    case OP_COS: return sine(x, true);
    default: return hyperbolic_tangent(x);
    }
}

static value flushed(const struct emitter *e, value x) { return e->instruction->flushes ? emit_flush(x) : x; }

/* In double precision, the .ftz forms look at and give the upper word only. */
static value roughly(enum op op, value x) {
    x = emit_flush(v_as_float(v_and_n(v_as_int(x), ~(uint64_t)UINT32_MAX)));
    value result = emit_flush(op == OP_RCP ? reciprocal(x) : emit_approximation(op, x));
    return v_and_n(v_select(v_is_nan(result), v_i64(INT64_MAX), v_as_int(result)), ~(uint64_t)UINT32_MAX);
}

void emit_approximate(struct emitter *e) {
    if (e->instruction->types[0] == TYPE_F64 && e->instruction->flushes &&
        (e->instruction->op == OP_RCP || e->instruction->op == OP_RSQRT)) {
        emit_result(e, 0, roughly(e->instruction->op, emit_source(e, 0)));
        return;
    }
    if (e->instruction->op == OP_EX2 && e->instruction->flushes) {
        emit_result(e, 0, flushed_exponential(emit_source(e, 0)));
        return;
    }
    value result, x = flushed(e, emit_source(e, 0));
    switch (e->instruction->op) {
    case OP_RSQRT:
    case OP_EX2:
    case OP_LG2:
    case OP_SIN:
    case OP_COS:
    case OP_TANH: result = emit_approximation(e->instruction->op, x); break;
    case OP_DIV: { /* The hardware's reciprocal of a huge divisor is 0. */
        value divisor = flushed(e, emit_source(e, 1));
        value zero = V_MATH("llvm.copysign", v_real(x, 0), divisor);
        result =
            v_select(v_fcmp_n(LLVMRealOGT, size_of(divisor), 0x1p126), v_fmul(x, zero), v_fdiv(x, divisor));
        break;
    }
    default: emit_unexpected(e);
    }
    emit_result(e, 0, flushed(e, result));
}
