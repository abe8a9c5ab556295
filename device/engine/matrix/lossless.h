/* Products in which a tensor core cuts off no term, as with integers, and with the small whole numbers that
 * tests of matrices mostly use. Then fused multiply-adds and one truncated sum give its result, at a fifth of
 * the cost of aligned.h.
 *
 * That is so when the products are multiples of one unit and together below 2^24 of those, and the addend is
 * neither so great that the unit is cut off, nor has bits that the greatest product would cut off. */
#pragma once

#include <math.h>

#include "device/engine/matrix/prepared.h"

enum {
    PRODUCT_CARRY_BITS = 2 + 4, /* Of two significands, and of sixteen terms. */
    LEAST_UNIT = -38,           /* Sums in f16 keep nothing smaller. */
    MOST_UNIT = 64,
    GREATEST_HALF = 65504,
    LOSSLESS_VECTORS = 4, /* With both sides, they hide the latency of an fma. */
};

/* In the first plane of a bay of sums. It spares a chain of products from looking at each one's addends. */
struct __attribute__((may_alias)) bounds {
    int unit;   /* The sums are multiples of this power of two, */
    float most; /* and no greater than this. */
};

static const struct bounds unknown_bounds = {.most = INFINITY};

INLINE float single_power(int exponent) { return power_of_two(vector_all(exponent))[0]; }

INLINE bool addends_keep_to(struct bounds bounds, const union lanes *addends, unsigned count) {
    /* A float's last bit is the unit, beside this and up to it. */
    const ints ballast = (ints)power_of_two(vector_all(bounds.unit + SINGLE_FRACTION_BITS));
    ints lost = {0}, greatest = {0};
    UNROLLED_FOR (n, count)
        UNROLLED_FOR (v, PLANE_VECTORS) {
            ints size = addends[n].vectors[v] & INT32_MAX, small = vector_lesser(size, ballast);
            greatest = vector_max(greatest, size);
            lost |= (ints)((floats)small + (floats)ballast - (floats)ballast) ^ small;
        }
    return !vector_any_negative(-lost | ((ints)((floats){0} + bounds.most) - greatest));
}

/* For ordinary factors. If so, the addends' bounds become those of the sums. */
INLINE bool loses_nothing(const struct factors *factors, const union lanes *addends, struct bounds *bounds) {
    int unit = factors->a.summary->unit + factors->b.summary->unit,
        top = factors->a.summary->top + factors->b.summary->top;
    if (unit < LEAST_UNIT || unit > MOST_UNIT || top + PRODUCT_CARRY_BITS > unit + SINGLE_FRACTION_BITS)
        return false;
    float most = single_power(unit + SUM_FRACTION_BITS); /* With a bit to spare, for a second pass. */
    if (factors->product.half_sums) most = MIN(most, GREATEST_HALF); /* Sums beyond it become infinite. */
    if (bounds->most > most || bounds->unit < top - SUM_FRACTION_BITS) {
        *bounds = (struct bounds){top - SUM_FRACTION_BITS, most / 2};
        if (!addends_keep_to(*bounds, addends, factors->product.column_tiles * ROW_TILES * TILE_SIDES))
            return false;
    }
    /* The factor is more than any rounding adds, here or to an f16. */
    *bounds = (struct bounds){MIN(bounds->unit, unit),
                              (bounds->most + single_power(top + PRODUCT_CARRY_BITS)) * (1 + 0x1p-9F)};
    return true;
}

/* A sum that is odd where it is inexact stays off the ties of f16. Zeros are positive. */
INLINE floats add_as_tensor_core(floats products, floats addend, bool to_half) {
    floats truncated = vector_add_toward_zero(products, addend);
    if (!to_half) return truncated;
    ints inexact = (truncated - products != addend) | (truncated - addend != products);
    return vector_round_to_half((floats)((ints)truncated | (inexact & 1))) + 0;
}

INLINE void lossless_patch(const struct factors *factors, const struct patch *patch) {
    const enum matrix_element element = factors->product.a;
    floats totals[LOSSLESS_VECTORS][TILE_SIDES] = {{{0}}};
    UNROLLED_FOR (along, factors->tiles)
        UNROLLED_FOR (slice, slices_of_tile(element))
            FOR_EACH_PRODUCT(patch, LOSSLESS_VECTORS, along, slice,
                             totals[v][side] = vector_in_register(
                                 is_float(element)
                                     ? vector_fma((floats)a, (floats)b, totals[v][side])
                                     : (floats)((ints)totals[v][side] + vector_dot_pairs(a, b))))
    UNROLLED_FOR (v, LOSSLESS_VECTORS)
        UNROLLED_FOR (side, TILE_SIDES) {
            floats total = totals[v][side], addend = patch_addend(patch, v, side);
            patch_put_sum(patch, v, side,
                          is_float(element)
                              ? (ints)add_as_tensor_core(total, addend, factors->product.half_sums)
                              : (ints)((words)total + (words)addend));
        }
}

INLINE void lossless_multiply(const struct factors *factors, const union lanes *addends, union lanes *sums) {
    ROLLED_FOR (column, factors->product.column_tiles)
        ROLLED_FOR (part, ROW_TILES * PLANE_VECTORS / LOSSLESS_VECTORS) {
            struct patch patch = patch_at(factors, addends, sums, column, part * LOSSLESS_VECTORS);
            lossless_patch(factors, &patch);
        }
}
