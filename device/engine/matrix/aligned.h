/* Products of ordinary floats in bays, bit for bit as scalar.c has them. The greatest exponent of each sum
 * gives a scale, and the scaled terms are added as integers. */
#pragma once

#include "device/engine/matrix/prepared.h"
#include "device/engine/matrix/products.h"

enum {
    ALIGNED_VECTORS = VECTOR_QUADS, /* Their scales and totals fill half of the host's registers. */
    /* Sixteen products fit in 32 bits, and an addend is below this. So a sum that has wrapped around is as
     * near to the end. */
    MOST_ADDEND = 2 << SUM_FRACTION_BITS,
};

/* Of all sums. A `top` is a power of two, as a float's bits. */
struct extremes {
    ints least_top, most_top;
    ints least_sum; /* Plus MOST_ADDEND, which makes the greatest ones wrap. */
};

INLINE int32_t power_bits(int exponent) { return (exponent + SINGLE_BIAS) << SINGLE_FRACTION_BITS; }

INLINE ints top_of_sum(shorts of_products, floats addend, bool half_sums, struct extremes *extremes) {
    const int32_t exponent_bits = power_bits(SINGLE_BIAS + 1);
    ints own = (ints)addend & exponent_bits;
    if (half_sums) own = vector_max(own, (own != 0) & power_bits(LEAST_HALF_EXPONENT));
    shorts both = vector_max_shorts(of_products, (shorts)((words)of_products << 16));
    ints top = vector_max((ints)both, own) & exponent_bits;
    extremes->least_top = vector_lesser(extremes->least_top, top);
    extremes->most_top = vector_max(extremes->most_top, top);
    return vector_max(top, vector_all(power_bits(half_sums ? LEAST_TOP_OF_HALVES : LEAST_TOP)));
}

INLINE void aligned_patch(const struct factors *factors, const struct patch *patch,
                          struct extremes *extremes) {
    const bool half_sums = factors->product.half_sums;
    const uint32_t inverse = 2U * (uint32_t)power_bits(0); /* Less a power of two, it gives the reciprocal. */
    shorts tops[ALIGNED_VECTORS][TILE_SIDES] = {{{0}}};
    UNROLLED_FOR (along, factors->tiles)
        FOR_EACH_PRODUCT(patch, ALIGNED_VECTORS, along, OF_EXPONENTS,
                         tops[v][side] = (shorts)vector_in_register(
                             (floats)vector_max_shorts(tops[v][side], (shorts)a + (shorts)b)))
    floats scales[ALIGNED_VECTORS][TILE_SIDES];
    words totals[ALIGNED_VECTORS][TILE_SIDES];
    UNROLLED_FOR (v, ALIGNED_VECTORS)
        UNROLLED_FOR (side, TILE_SIDES) {
            floats addend = patch_addend(patch, v, side);
            scales[v][side] = (floats)(inverse + (SUM_FRACTION_BITS << SINGLE_FRACTION_BITS) -
                                       (words)top_of_sum(tops[v][side], addend, half_sums, extremes));
            totals[v][side] = (words)vector_truncate(addend * scales[v][side]);
        }
    ROLLED_FOR (along, factors->tiles)
        UNROLLED_FOR (slice, slices_of_tile(factors->product.a))
            FOR_EACH_PRODUCT(patch, ALIGNED_VECTORS, along, slice,
                             totals[v][side] = (words)vector_in_register(
                                 (floats)(totals[v][side] +
                                          (words)vector_truncate((floats)a * (floats)b * scales[v][side]))))
    UNROLLED_FOR (v, ALIGNED_VECTORS)
        UNROLLED_FOR (side, TILE_SIDES) {
            ints total = (ints)totals[v][side];
            extremes->least_sum = vector_lesser(extremes->least_sum, (ints)((words)total + MOST_ADDEND));
            floats sum = vector_convert_toward_zero(total);
            /* An odd last bit keeps an inexact sum off the ties of f16. Zeros are positive. */
            if (half_sums) sum = (floats)((ints)sum | ((vector_truncate(sum) != total) & 1));
            sum *= (floats)(inverse - (words)scales[v][side]);
            patch_put_sum(patch, v, side, half_sums ? (ints)(vector_round_to_half(sum) + 0) : (ints)sum);
        }
}

/* Whether only sums of zeros can have had too small a top. */
INLINE bool nothing_is_tiny(const struct factors *factors, const union lanes *addends) {
    ints tiny = {0};
    ROLLED_FOR (n, factors->product.column_tiles * ROW_TILES * TILE_SIDES)
        UNROLLED_FOR (v, PLANE_VECTORS) {
            ints size = addends[n].vectors[v] & INT32_MAX;
            tiny |= -size & (size - power_bits(LEAST_TOP));
        }
    return factors->a.summary->least + factors->b.summary->least >= LEAST_TOP && !vector_any_negative(tiny);
}

/* Returns false if a sum is too great or too small for this way. The sums are not in the addends' place. */
INLINE bool aligned_multiply(const struct factors *factors, const union lanes *addends, union lanes *sums) {
    struct extremes extremes = {.least_top = vector_all(INT32_MAX)};
    ROLLED_FOR (column, factors->product.column_tiles)
        ROLLED_FOR (part, ROW_TILES * PLANE_VECTORS / ALIGNED_VECTORS) {
            struct patch patch = patch_at(factors, addends, sums, column, part * ALIGNED_VECTORS);
            aligned_patch(factors, &patch, &extremes);
        }
    if (vector_any_negative((power_bits(MOST_TOP) - extremes.most_top) |
                            (extremes.least_sum < INT32_MIN + 2 * MOST_ADDEND)))
        return false;
    return !vector_any_negative(extremes.least_top - power_bits(LEAST_TOP)) ||
           nothing_is_tiny(factors, addends);
}
