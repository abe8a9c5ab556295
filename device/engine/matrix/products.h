/* Matrix products in SIMD, compiled once for each level of base/host/cpu.h.
 *
 * Floats follow scalar.c bit for bit: one sweep finds the greatest exponent of each sum, and a second adds
 * the scaled products as integers. Lanes whose numbers are too great or small for that are left to
 * scalar_dot. */
#pragma once

#include <math.h>

#include "device/engine/matrix/factors.h"
#include "device/engine/services.h"

enum {
    MOST_DENSE_PLANES = 8,
    /* With the greatest exponent in this range, no term that counts overflows or underflows in f32. */
    LEAST_TOP = -100,
    MOST_TOP = 120,
};

/* One pass over one tile of sums. */
struct sweep {
    union matrix_product product;
    const struct factor *a, *b;
    const union abi_plane *gaps; /* Of a sparse A. */
    unsigned first_of_a, first_of_b, slices;
    union lanes *sums[2];
};

/* For each of the two planes of sums, and each member of a quad: what meets in one vector of them. */
#define FOR_EACH_TERM(member, side)                                              \
    _Pragma("GCC unroll 4") for (int member = 0; member < MATRIX_QUAD; member++) \
        _Pragma("GCC unroll 2") for (int side = 0; side < 2; side++)

/* Replaces the results of the lanes where `slow` is negative. */
static __attribute__((noinline, cold)) floats mend(const struct sweep *sweep, int side, unsigned v, ints slow,
                                                   floats results) {
    struct factor gaps;
    union matrix_product product = sweep->product;
    if (product.sparse) cut(&gaps, sweep->gaps, product.row_tiles, product.depth, product.a, false);
    for (unsigned i = 0; i < VECTOR_LANES; i++) {
        if (slow[i] >= 0) continue;
        float a[MOST_SLICES * MATRIX_QUAD], b[MOST_SLICES * MATRIX_QUAD];
        unsigned count = 0, lane = v * VECTOR_LANES + i, own = lane % MATRIX_QUAD;
        for (unsigned k = 0; k < sweep->slices * MATRIX_QUAD; k++) {
            unsigned slice = k / MATRIX_QUAD, member = k % MATRIX_QUAD;
            if (product.sparse && isnan(gaps.values[sweep->first_of_a + slice].f32[lane - own + member]))
                continue;
            // NOLINTBEGIN(clang-analyzer-core.uninitialized.Assign): the factors were cut into these slices.
            a[count] = sweep->a->values[sweep->first_of_a + slice].f32[lane - own + member];
            b[count++] =
                sweep->b->values[sweep->first_of_b + slice].f32[(2 * member + side) * MATRIX_QUAD + own];
            // NOLINTEND(clang-analyzer-core.uninitialized.Assign)
        }
        results[i] = scalar_dot(product, a, b, count, sweep->sums[side]->f32[lane]);
    }
    return results;
}

INLINE void find_tops(const struct sweep *sweep, unsigned slices, unsigned v, ints tops[2]) {
    shorts pairs[2] = {(shorts){0} + INT16_MIN, (shorts){0} + INT16_MIN};
    if (slices == 1) { /* Its exponents are either half of a pair. */
        words a = (words)sweep->a->exponents[sweep->first_of_a / 2].vectors[v];
        a = a >> sweep->first_of_a % 2 * 16 & UINT16_MAX;
        FOR_EACH_TERM (member, side)
            pairs[side] = vector_max_shorts(
                pairs[side],
                (shorts)vector_from_quad((ints)(a | a << 16), member) +
                    (shorts)term_of_b(&sweep->b->exponents[sweep->first_of_b / 2], member, side));
        for (int side = 0; side < 2; side++)
            tops[side] = (ints)((words)pairs[side] << (sweep->first_of_b % 2 ? 0 : 16)) >> 16;
        return;
    }
    for (unsigned pair = 0; pair < slices / 2; pair++) {
        ints a = sweep->a->exponents[sweep->first_of_a / 2 + pair].vectors[v];
        const union lanes *b = &sweep->b->exponents[sweep->first_of_b / 2 + pair];
        FOR_EACH_TERM (member, side)
            pairs[side] = vector_max_shorts(pairs[side], (shorts)vector_from_quad(a, member) +
                                                             (shorts)term_of_b(b, member, side));
    }
    for (int side = 0; side < 2; side++)
        tops[side] = (ints)vector_max_shorts(pairs[side], (shorts)((words)pairs[side] << 16)) >> 16;
}

INLINE floats round_sums(ints sums, ints last_exponent, bool to_half) {
    /* Without the bit that follows its 24 leading ones, an integer rounds toward zero. */
    ints size = vector_abs(sums);
    floats truncated = __builtin_convertvector(size & ~(size >> (SINGLE_FRACTION_BITS + 1)), floats);
    if (to_half) truncated = (floats)((ints)truncated | ((vector_truncate(truncated) != size) & 1));
    floats x = (floats)((ints)truncated | (sums & INT32_MIN)) * power_of_two(last_exponent);
    if (to_half) x = vector_round_to_half(x) + 0; /* Zeros are positive. */
    return x;
}

/* What the steps of a sweep hand on, for each vector of a tile and each side. */
struct sweep_state {
    ints tops[PLANE_VECTORS][2], unusual[PLANE_VECTORS][2], totals[PLANE_VECTORS][2];
};

INLINE void align_terms(const struct sweep *sweep, struct sweep_state *own, unsigned slices, bool half_sums) {
#pragma GCC unroll 2
    for (unsigned v = 0; v < PLANE_VECTORS; v++) {
        ints tops[2];
        find_tops(sweep, slices, v, tops);
        for (int side = 0; side < 2; side++) {
            ints addends = sweep->sums[side]->vectors[v];
            ints top = vector_max(
                tops[side], exponents_of(addends, half_sums ? LEAST_HALF_EXPONENT : LEAST_SINGLE_EXPONENT));
            own->unusual[v][side] = (MOST_TOP - top) | ((top - LEAST_TOP) & (ZERO_EXPONENT / 2 - top));
            own->tops[v][side] = vector_max(top, vector_all(half_sums ? LEAST_TOP_OF_HALVES : LEAST_TOP));
        }
    }
}

INLINE void add_products(const struct sweep *sweep, struct sweep_state *own, unsigned slices) {
    enum { TOGETHER = 2 }; /* Vectors. */
    for (unsigned first = 0; first < PLANE_VECTORS; first += TOGETHER) {
        words totals[TOGETHER][2] = {{{0}}};
        floats scales[TOGETHER][2];
        for (unsigned v = 0; v < TOGETHER; v++)
            for (int side = 0; side < 2; side++)
                scales[v][side] = power_of_two(fraction_bits_of(sweep->product) - own->tops[first + v][side]);
        for (unsigned slice = 0; slice < slices; slice++) {
            const ints *a = sweep->a->values[sweep->first_of_a + slice].vectors + first;
            const union lanes *b = &sweep->b->values[sweep->first_of_b + slice];
            FOR_EACH_TERM (member, side)
                for (unsigned v = 0; v < TOGETHER; v++) {
                    floats exact =
                        (floats)vector_from_quad(a[v], member) * (floats)term_of_b(b, member, side);
                    totals[v][side] = (words)vector_in_register(
                        (floats)(totals[v][side] + (words)vector_truncate(exact * scales[v][side])));
                }
        }
        for (unsigned v = 0; v < TOGETHER; v++)
            for (int side = 0; side < 2; side++) own->totals[first + v][side] = (ints)totals[v][side];
    }
}

/* A product is below 2^27 once it is scaled, and at most 16 are not zero, so only the addend can overflow.
 * Short sums have 32 products, but far smaller ones. */
INLINE void finish_sums(const struct sweep *sweep, const struct sweep_state *own, bool half_sums) {
    int fraction_bits = fraction_bits_of(sweep->product), kept_bits = kept_bits_of(sweep->product);
#pragma GCC unroll 2
    for (unsigned v = 0; v < PLANE_VECTORS; v++) {
#pragma GCC unroll 2
        for (int side = 0; side < 2; side++) {
            ints top = own->tops[v][side], total = own->totals[v][side];
            ints addends =
                vector_truncate((floats)sweep->sums[side]->vectors[v] * power_of_two(fraction_bits - top));
            ints sums = (ints)((words)total + (words)addends);
            ints slow = own->unusual[v][side] | ((sums ^ total) & (sums ^ addends)) | vector_abs(sums);
            floats results = (floats)((ints)round_sums(sums, top - fraction_bits, half_sums) & kept_bits);
            if (__builtin_expect(vector_any_negative(slow), false)) {
                struct sweep copy = *sweep; /* So that the original can stay in registers. */
                results = mend(&copy, side, v, slow, results);
            }
            sweep->sums[side]->vectors[v] = (ints)results;
        }
    }
}

INLINE void sweep_integers(const struct sweep *sweep, unsigned slices) {
    for (unsigned v = 0; v < PLANE_VECTORS; v++) {
        ints totals[2] = {{0}, {0}};
        for (unsigned slice = 0; slice < slices; slice++) {
            ints a = sweep->a->values[sweep->first_of_a + slice].vectors[v];
            const union lanes *b = &sweep->b->values[sweep->first_of_b + slice];
            FOR_EACH_TERM (member, side)
                totals[side] += vector_dot_pairs(vector_from_quad(a, member), term_of_b(b, member, side));
        }
        for (int side = 0; side < 2; side++) {
            ints addends = sweep->sums[side]->vectors[v], sums = (ints)((words)addends + (words)totals[side]);
            if (sweep->product.saturates)
                sums = vector_select(((sums ^ addends) & (sums ^ totals[side])) >> 31,
                                     (addends >> 31) ^ INT32_MAX, sums);
            sweep->sums[side]->vectors[v] = sums;
        }
    }
}

enum arithmetic { OF_INTEGERS, OF_SINGLES, OF_HALVES };

INLINE void turn_to(struct sweep *sweep, union abi_plane *sums, unsigned first_slice, unsigned tile) {
    unsigned tile_slices = sweep->product.depth * slices_of_tile(sweep->product.a),
             rows = sweep->product.row_tiles;
    sweep->first_of_a = (tile & (rows - 1)) * tile_slices + first_slice;
    sweep->first_of_b = (tile >> __builtin_ctz(rows)) * tile_slices + first_slice;
    sweep->sums[0] = (union lanes *)&sums[2 * tile];
    sweep->sums[1] = (union lanes *)&sums[2 * tile + 1];
}

/* Each step goes over all the tiles, since one tile's would each wait for the one before. */
INLINE void sweep_tiles(struct sweep *sweep, union abi_plane *sums, unsigned first_slice, unsigned slices,
                        enum arithmetic arithmetic) {
    struct sweep_state states[MOST_TILES];
    const unsigned tiles = sweep->product.row_tiles * sweep->product.column_tiles;
    for (unsigned tile = 0; tile < tiles; tile++) {
        turn_to(sweep, sums, first_slice, tile);
        if (arithmetic == OF_INTEGERS)
            sweep_integers(sweep, slices);
        else
            align_terms(sweep, &states[tile], slices, arithmetic == OF_HALVES);
    }
    if (arithmetic == OF_INTEGERS) return;
    for (unsigned tile = 0; tile < tiles; tile++) {
        turn_to(sweep, sums, first_slice, tile);
        add_products(sweep, &states[tile], slices);
    }
    for (unsigned tile = 0; tile < tiles; tile++) {
        turn_to(sweep, sums, first_slice, tile);
        finish_sums(sweep, &states[tile], arithmetic == OF_HALVES);
    }
}

INLINE void multiply(union abi_plane *planes, union matrix_product product) {
    if (product.a == MATRIX_B1) {
        scalar_multiply_bits(product, planes);
        return;
    }
    struct factor a, b;
    union abi_plane dense[MOST_DENSE_PLANES], gaps[MOST_DENSE_PLANES],
        *sums = planes + matrix_plane_of_sums(product);
    unsigned slices = product.depth * slices_of_tile(product.a) >> (!product.sparse && product.passes > 1);
    struct sweep sweep = {.product = product, .a = &a, .b = &b, .gaps = gaps, .slices = slices};
    cut(&b, planes + matrix_plane_of_b(product), product.column_tiles, product.depth, product.b, true);
    for (unsigned pass = 0; pass < product.passes; pass++) {
        if (product.sparse) scalar_expand(product, planes, pass, dense, gaps);
        if (product.sparse || !pass)
            cut(&a, product.sparse ? dense : planes, product.row_tiles, product.depth, product.a, false);
        unsigned first_slice = product.sparse ? 0 : pass * slices;
        if (!is_float(product.a))
            sweep_tiles(&sweep, sums, first_slice, slices, OF_INTEGERS);
        else if (product.half_sums)
            sweep_tiles(&sweep, sums, first_slice, slices, OF_HALVES);
        else
            sweep_tiles(&sweep, sums, first_slice, slices, OF_SINGLES);
    }
}
