/* The forms of mma and wmma whose operands lie in bays. Each gets code of its own, with all sizes known. */
#pragma once

#include <string.h>

#include "base/host/float_mode.h"
#include "device/engine/matrix/aligned.h"
#include "device/engine/matrix/doubles.h"
#include "device/engine/matrix/lossless.h"

enum { MOST_SUM_PLANES = 2 * MOST_TILES };

static __attribute__((noinline)) void multiply_any(union abi_plane *planes, union matrix_product product) {
    multiply(planes, product);
}

static __attribute__((noinline, cold)) void multiply_unusual(union matrix_product product,
                                                             const union abi_plane *a,
                                                             const union abi_plane *b,
                                                             const union lanes *addends, union lanes *sums) {
    union abi_plane planes[2 * MOST_TILES + MOST_SUM_PLANES];
    unsigned of_b = matrix_plane_of_b(product), of_sums = matrix_plane_of_sums(product),
             count = matrix_plane_of_metadata(product) - of_sums;
    memcpy(planes, a, of_b * sizeof *a);
    memcpy(planes + of_b, b, (of_sums - of_b) * sizeof *b);
    for (unsigned n = 0; n < count; n++) *(union lanes *)&planes[of_sums + n] = addends[n];
    multiply_any(planes, product);
    for (unsigned n = 0; n < count; n++) sums[n] = *(union lanes *)&planes[of_sums + n];
}

/* Returns false if that takes the general way. */
INLINE bool multiply_in_passes(struct factors factors, const union lanes *addends, union lanes *sums,
                               struct bounds before, struct bounds *after) {
    *after = unknown_bounds;
    const enum matrix_element element = factors.product.a;
    if (is_float(element) && MAX(factors.a.summary->top, factors.b.summary->top) > MOST_ORDINARY_EXPONENT)
        return false;
    bool is_lossless = !is_float(element) || loses_nothing(&factors, addends, &before);
    if (is_lossless) {
        *after = before;
    } else {
        prepare_exponents(factors.a, element);
        prepare_exponents(factors.b, element);
    }
    union lanes between[MOST_SUM_PLANES];
    ROLLED_FOR (pass, factors.product.passes) {
        union lanes *results = pass + 1 < factors.product.passes ? between : sums;
        if (is_lossless)
            lossless_multiply(&factors, addends, results);
        else if (!aligned_multiply(&factors, addends, results))
            return false;
        factors.first_tile += factors.tiles;
        addends = results;
    }
    return true;
}

INLINE void multiply_form(union abi_plane *planes, union bays_detail bays, union matrix_product product) {
    struct factors factors = {product, bay_at(planes + bays.a, product.row_tiles * product.depth, false),
                              bay_at(planes + bays.b, product.column_tiles * product.depth, true), 0,
                              product.depth / product.passes};
    if (bays.is_a_new) prepare_values(factors.a, product.a);
    if (bays.is_b_new) prepare_values(factors.b, product.b);
    union lanes *given = (union lanes *)(planes + bays.addends + 1),
                *wanted = (union lanes *)(planes + bays.sums + 1);
    union lanes wide_addends[MOST_SUM_PLANES], wide_sums[MOST_SUM_PLANES];
    union lanes *addends = product.half_sums ? wide_addends : given,
                *sums = product.half_sums ? wide_sums : wanted;
    const unsigned pairs = product.half_sums ? product.row_tiles * product.column_tiles : 0;
    UNROLLED_FOR (n, pairs)
        UNROLLED_FOR (v, PLANE_VECTORS)
            vector_split_halves(given[n].vectors[v], (floats *)&addends[2 * n].vectors[v],
                                (floats *)&addends[2 * n + 1].vectors[v]);
    struct bounds before = bays.are_addends_new ? unknown_bounds : *(struct bounds *)(planes + bays.addends);
    if (!multiply_in_passes(factors, addends, sums, before, (struct bounds *)(planes + bays.sums)))
        multiply_unusual(product, factors.a.tiles, factors.b.tiles, addends, sums);
    /* Our NaN has all bits set but its sign, and so becomes the GPU's. */
    UNROLLED_FOR (n, pairs)
        UNROLLED_FOR (v, PLANE_VECTORS)
            wanted[n].vectors[v] =
                vector_join_halves((floats)sums[2 * n].vectors[v], (floats)sums[2 * n + 1].vectors[v]);
}

/* None is inlined, so no arithmetic moves out from between the changes of the rounding mode. */
#define FORM(name, element, ...)                                                                           \
    static                                                                                                 \
        __attribute__((noinline)) void *multiply_##name(union abi_plane *planes, union bays_detail bays) { \
        if ((element) == MATRIX_F64)                                                                       \
            doubles_multiply(planes, bays, bays_product(BAY_##name));                                      \
        else                                                                                               \
            multiply_form(planes, bays, bays_product(BAY_##name));                                         \
        return NULL;                                                                                       \
    }
BAY_FORMS(FORM)
#undef FORM

static void *(*const multipliers[BAY_FORM_COUNT])(union abi_plane *, union bays_detail) = {
#define FORM(name, ...) multiply_##name,
    BAY_FORMS(FORM)
#undef FORM
};

static __attribute__((noinline)) void *multiply_rounded(union abi_plane *planes, union bays_detail bays) {
    float_mode usual = float_mode_round((enum float_rounding)bays.rounding);
    multipliers[bays.form](planes, bays);
    float_mode_restore(usual);
    return NULL;
}

INLINE void *forms_multiply(union abi_plane *planes, union bays_detail bays) {
    return (bays.rounding == ROUND_NEAREST ? multipliers[bays.form] : multiply_rounded)(planes, bays);
}
