/* Arithmetic that is too rare or too long to be worth compiling into each kernel. */
#include <math.h>

#include "base/host/float_mode.h"
#include "device/engine/engine.h"

#define SAME(ours, hosts) ((int)(ours) == (int)(hosts))
_Static_assert(SAME(ROUND_NEAREST, FLOAT_TO_NEAREST) && SAME(ROUND_DOWN, FLOAT_DOWN) &&
                   SAME(ROUND_UP, FLOAT_UP) && SAME(ROUND_ZERO, FLOAT_TO_ZERO),
               "a kernel's rounding is passed to the host as it is");

#define EACH(result, expression)                                      \
    for (int i = 0; i < ABI_LANES; i++) out.result[i] = (expression); \
    break

/* Not inlined, so that no arithmetic moves out from between the changes of the rounding mode. */
static __attribute__((noinline)) void compute(union abi_plane *planes, union abi_rounded_detail detail) {
    const union abi_plane *a = planes, *b = planes + 1, *c = planes + 2;
    union abi_plane out;
    switch (2 * detail.operation + (detail.result_bytes == 8)) {
    case 2 * ROUNDED_ADD: EACH(f32, a->f32[i] + b->f32[i]);
    case 2 * ROUNDED_ADD + 1: EACH(f64, a->f64[i] + b->f64[i]);
    case 2 * ROUNDED_MULTIPLY: EACH(f32, a->f32[i] * b->f32[i]);
    case 2 * ROUNDED_MULTIPLY + 1: EACH(f64, a->f64[i] * b->f64[i]);
    case 2 * ROUNDED_FMA: EACH(f32, fmaf(a->f32[i], b->f32[i], c->f32[i]));
    case 2 * ROUNDED_FMA + 1: EACH(f64, fma(a->f64[i], b->f64[i], c->f64[i]));
    case 2 * ROUNDED_DIVIDE: EACH(f32, a->f32[i] / b->f32[i]);
    case 2 * ROUNDED_DIVIDE + 1: EACH(f64, a->f64[i] / b->f64[i]);
    case 2 * ROUNDED_SQRT: EACH(f32, sqrtf(a->f32[i]));
    case 2 * ROUNDED_SQRT + 1: EACH(f64, sqrt(a->f64[i]));
    case 2 * ROUNDED_FROM_DOUBLE: EACH(f32, (float)a->f64[i]);
    case 2 * ROUNDED_FROM_SIGNED: EACH(f32, (float)(int64_t)a->u64[i]);
    case 2 * ROUNDED_FROM_SIGNED + 1: EACH(f64, (double)(int64_t)a->u64[i]);
    /* Compilers convert a large unsigned number by halving it, with a sticky bit; that rounds rightly in
     * every mode. */
    case 2 * ROUNDED_FROM_UNSIGNED: EACH(f32, (float)a->u64[i]);
    default:
        EACH(f64, (int64_t)a->u64[i] >= 0 ? (double)(int64_t)a->u64[i]
                                          : 2 * (double)(int64_t)(a->u64[i] >> 1 | (a->u64[i] & 1)));
    }
    planes[0] = out;
}

/* Operands in the first planes, and the result in the first. */
void *service_rounded(struct abi_warp *warp, uint32_t mask, union abi_plane *planes, uint64_t bits) {
    (void)warp, (void)mask;
    union abi_rounded_detail detail = {bits};
    float_mode usual = float_mode_round((enum float_rounding)detail.rounding);
    compute(planes, detail);
    float_mode_restore(usual);
    return NULL;
}

/* 64-bit quotients. No divisor is 0 or -1. */
void *service_divide(struct abi_warp *warp, uint32_t mask, union abi_plane *planes, uint64_t is_signed) {
    (void)warp;
    FOR_EACH_LANE (mask, lane) {
        uint64_t a = planes[0].u64[lane], b = planes[1].u64[lane];
        planes[0].u64[lane] = is_signed ? (uint64_t)((int64_t)a / (int64_t)b) : a / b;
    }
    return NULL;
}

/* The same, where all lanes have one divisor. A product with its reciprocal is at most 1 too small. */
void *service_divide_alike(struct abi_warp *warp, uint32_t mask, union abi_plane *planes,
                           uint64_t is_signed) {
    (void)warp;
    uint64_t b = planes[1].u64[0], sign_of_b = -(is_signed & b >> 63);
    uint64_t divisor = (b ^ sign_of_b) - sign_of_b, reciprocal = UINT64_MAX / divisor;
    FOR_EACH_LANE (mask, lane) {
        uint64_t a = planes[0].u64[lane], sign = -(is_signed & a >> 63), size = (a ^ sign) - sign;
        uint64_t quotient = (uint64_t)((__uint128_t)size * reciprocal >> 64);
        quotient += size - quotient * divisor >= divisor;
        sign ^= sign_of_b;
        planes[0].u64[lane] = (quotient ^ sign) - sign;
    }
    return NULL;
}

static uint32_t nth_bit(uint32_t bits, uint32_t base, int32_t offset) {
    if (!offset) return base < 32 && (bits >> base & 1) ? base : UINT32_MAX;
    int32_t step = offset > 0 ? 1 : -1;
    for (uint32_t position = base; position < 32; position += (uint32_t)step)
        if ((bits >> position & 1) && !(offset -= step)) return position;
    return UINT32_MAX;
}

/* fns (PTX ISA 9.7.1.17). */
void *service_find_nth_bit(struct abi_warp *warp, uint32_t mask, union abi_plane *planes, uint64_t detail) {
    (void)warp, (void)detail;
    FOR_EACH_LANE (mask, lane)
        planes[0].u32[lane] = nth_bit(planes[0].u32[lane], planes[1].u32[lane], planes[2].s32[lane]);
    return NULL;
}

/* These two take each lane's members and the 64-bit values of all, and leave their result in place of the
 * members. */
void *service_match(struct abi_warp *warp, uint32_t mask, union abi_plane *planes, uint64_t detail) {
    (void)warp, (void)detail;
    FOR_EACH_LANE (mask, lane) {
        uint32_t alike = 0;
        for (uint32_t other = 0; other < ABI_LANES; other++)
            alike |= (uint32_t)(planes[1].u64[other] == planes[1].u64[lane]) << other;
        planes[0].u32[lane] &= alike;
    }
    return NULL;
}

void *service_reduce(struct abi_warp *warp, uint32_t mask, union abi_plane *planes, uint64_t operation) {
    (void)warp;
    union abi_access access = {.atomic = (uint8_t)operation, .format = FORMAT_SIGNED, .element_bytes = 8};
    uint32_t reduced = 0;
    uint64_t total = 0;
    FOR_EACH_LANE (mask, lane) {
        uint32_t members = planes[0].u32[lane];
        if (members && members != reduced) {
            total = planes[1].u64[__builtin_ctz(members)];
            FOR_EACH_LANE (members &(members - 1), other)
                total = atomics_apply(access, total, planes[1].u64[other], 0);
            reduced = members;
        }
        planes[0].u32[lane] = (uint32_t)total;
    }
    return NULL;
}
