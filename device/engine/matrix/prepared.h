/* Factors in bays, laid out for SIMD.
 *
 * Sums stay in the lanes where the GPU has them, and factors are cut into slices as in factors.h. A slice
 * gives four terms. In term t, lane q of a quad takes A's element from lane t ^ (q & 2), which a load can do
 * by itself from the slice or from a copy with swapped pairs. B is arranged to match. */
#pragma once

#include <sys/param.h>

#include "base/host/vector_tiles.h"
#include "device/abi/bays.h"
#include "device/engine/matrix/factors.h"

enum {
    OF_EXPONENTS = 2, /* They come after the slices, and are made when they are first needed. */
    ROW_TILES = 2,
    TILE_SIDES = 2,
    MOST_ORDINARY_EXPONENT = 60,
    EXPONENT_SHIFT = SINGLE_FRACTION_BITS - 16, /* In the upper half of a float. */
};

struct prepared_tile {
    union lanes slices[OF_EXPONENTS + 1][2]; /* B needs no second copy. */
};
_Static_assert(sizeof(struct prepared_tile) == BAY_PLANES_TO_PREPARE * sizeof(union abi_plane),
               "it fills its room");

/* In the first plane of a bay of floats. All zeros count as ones. */
struct __attribute__((may_alias)) summary {
    int least, top; /* Exponents of the elements that are not zero. Infinity and NaN are not ordinary. */
    int unit;       /* They are all multiples of this power of two. */
    bool has_exponents;
};

struct bay {
    struct summary *summary;
    const union abi_plane *tiles;
    struct prepared_tile *prepared;
    unsigned count;
    bool is_b;
};

INLINE struct bay bay_at(union abi_plane *planes, unsigned count, bool is_b) {
    return (struct bay){(struct summary *)planes, planes + 1, (struct prepared_tile *)(planes + 1 + count),
                        count, is_b};
}

/* The elements without their signs. Both halves of a tf32's lane get its bf16, odd if that is inexact. */
INLINE shorts sizes_of(ints packed, enum matrix_element element) {
    if (element != MATRIX_TF32) return (shorts)packed & INT16_MAX;
    ints upper = (packed | ((packed & 0xe000) + 0xe000)) & 0x7fff0000;
    return (shorts)(upper | upper >> 16);
}

INLINE int fraction_bits_in(enum matrix_element element) {
    return element == MATRIX_F16 ? 10 : EXPONENT_SHIFT;
}
INLINE int bias_in(enum matrix_element element) { return 1 - least_exponent_of(element); }

INLINE void summarise(struct bay bay, enum matrix_element element) {
    enum { TF32_EXTRA_BITS = 3 };
    const int fraction_bits = fraction_bits_in(element), bias = bias_in(element);
    shorts bits = {0}, greatest = {0}, nearest = (shorts){0} + INT16_MIN;
    UNROLLED_FOR (n, bay.count)
        UNROLLED_FOR (v, PLANE_VECTORS) {
            shorts sizes = sizes_of(((const union lanes *)&bay.tiles[n])->vectors[v], element);
            bits |= sizes;
            greatest = vector_max_shorts(greatest, sizes);
            nearest = vector_max_shorts(nearest, (shorts)(0x8000 - (unsigned_shorts)sizes));
        }
    unsigned_shorts with_one = (unsigned_shorts)bits | (uint16_t)(1 << fraction_bits);
    int most = UINT16_MAX - vector_least_short((unsigned_shorts)~greatest),
        least = vector_least_short(0x8000 - (unsigned_shorts)nearest - 1) + 1,
        zeros = __builtin_ctz(vector_least_short(with_one & -with_one));
    int top = MAX(most >> fraction_bits, 1) - bias, bottom = MAX(least >> fraction_bits, 1) - bias;
    if (element == MATRIX_TF32 && !zeros) zeros = -TF32_EXTRA_BITS;
    *bay.summary = most ? (struct summary){.least = bottom,
                                           .top = top > bias ? SPECIAL_EXPONENT : top,
                                           .unit = bottom - fraction_bits + zeros}
                        : (struct summary){0};
}

INLINE union lanes arranged_tile(struct bay bay, unsigned n) {
    union lanes packed = *(const union lanes *)&bay.tiles[n];
    if (!bay.is_b) return packed;
    for (unsigned v = PLANE_VECTORS / 2; v < PLANE_VECTORS; v++)
        packed.vectors[v] = vector_swap_pairs(packed.vectors[v]);
    return lanes_transpose(packed);
}

INLINE void put_slice(struct bay bay, unsigned n, unsigned slice, unsigned v, ints values) {
    bay.prepared[n].slices[slice][0].vectors[v] = values;
    if (!bay.is_b) bay.prepared[n].slices[slice][1].vectors[v] = vector_swap_pairs(values);
}

INLINE void prepare_values(struct bay bay, enum matrix_element element) {
    if (is_float(element)) summarise(bay, element);
    UNROLLED_FOR (n, bay.count) {
        union lanes packed = arranged_tile(bay, n);
        UNROLLED_FOR (v, PLANE_VECTORS) {
            floats halves[2];
            if (element == MATRIX_F16) vector_split_halves(packed.vectors[v], &halves[0], &halves[1]);
            UNROLLED_FOR (slice, slices_of_tile(element))
                put_slice(bay, n, slice, v,
                          element == MATRIX_F16 ? (ints)halves[slice]
                                                : widen((words)packed.vectors[v], element, slice));
        }
    }
    __asm__("" : : : "memory"); /* A load repeats a quad for nothing, and a shuffle does not. */
}

/* For ordinary numbers. One of A's and one of B's add up to the upper half of a float with the product's
 * exponent, or to a negative number if either is zero. */
INLINE void prepare_exponents(struct bay bay, enum matrix_element element) {
    if (bay.summary->has_exponents) return;
    bay.summary->has_exponents = true;
    const int16_t offset = (int16_t)((bay.is_b ? 0 : SINGLE_BIAS) - bias_in(element)),
                  zero = (int16_t)(bay.is_b ? -192 : -64);
    UNROLLED_FOR (n, bay.count) {
        union lanes packed = arranged_tile(bay, n);
        UNROLLED_FOR (v, PLANE_VECTORS) {
            shorts sizes = sizes_of(packed.vectors[v], element);
            shorts exponents =
                vector_max_shorts(sizes >> fraction_bits_in(element), (shorts){0} + 1) + offset;
            exponents =
                (shorts)vector_select((ints)(sizes == 0), (ints)((shorts){0} + zero), (ints)exponents);
            put_slice(bay, n, OF_EXPONENTS, v, (ints)((unsigned_shorts)exponents << EXPONENT_SHIFT));
        }
    }
    __asm__("" : : : "memory");
}

/* What meets in some vectors of rows, counted through both tiles of them, and one tile of columns. */
struct patch {
    const struct prepared_tile *a, *b; /* The first along k, of the first vector's tile of rows. */
    unsigned depth, first_vector;
    const union lanes *addends;
    union lanes *sums;
};

/* A product, or one pass of it. */
struct factors {
    union matrix_product product;
    struct bay a, b;
    unsigned first_tile, tiles; /* Along k. */
};

INLINE struct patch patch_at(const struct factors *factors, const union lanes *addends, union lanes *sums,
                             unsigned column, unsigned first) {
    unsigned depth = factors->product.depth, row = first / PLANE_VECTORS,
             plane = (column * ROW_TILES + row) * TILE_SIDES;
    return (struct patch){factors->a.prepared + row * depth + factors->first_tile,
                          factors->b.prepared + column * depth + factors->first_tile,
                          depth,
                          first % PLANE_VECTORS,
                          addends + plane,
                          sums + plane};
}

INLINE ints patch_of_a(const struct patch *patch, unsigned v, unsigned along, unsigned slice, unsigned term) {
    const union lanes *copy = &patch->a[v / PLANE_VECTORS * patch->depth + along].slices[slice][term / 2];
    return vector_load_from_pair(&copy->vectors[patch->first_vector + v % PLANE_VECTORS], term % 2);
}

INLINE ints patch_of_b(const struct patch *patch, unsigned side, unsigned along, unsigned slice,
                       unsigned term) {
    return term_of_b(patch->b[along].slices[slice], (int)term, (int)side);
}

INLINE floats patch_addend(const struct patch *patch, unsigned v, unsigned side) {
    return (floats)patch->addends[v / PLANE_VECTORS * TILE_SIDES + side]
        .vectors[patch->first_vector + v % PLANE_VECTORS];
}

INLINE void patch_put_sum(const struct patch *patch, unsigned v, unsigned side, ints sum) {
    patch->sums[v / PLANE_VECTORS * TILE_SIDES + side].vectors[patch->first_vector + v % PLANE_VECTORS] = sum;
}

/* Runs the statement with `a` and `b` for the terms of one slice, in each of a patch's vectors and sides. */
#define FOR_EACH_PRODUCT(patch, vectors, along, slice, statement)           \
    UNROLLED_FOR (term, MATRIX_QUAD) {                                      \
        ints of_b[TILE_SIDES] = {patch_of_b(patch, 0, along, slice, term),  \
                                 patch_of_b(patch, 1, along, slice, term)}; \
        UNROLLED_FOR (v, vectors) {                                         \
            ints a = patch_of_a(patch, v, along, slice, term);              \
            UNROLLED_FOR (side, TILE_SIDES) {                               \
                ints b = of_b[side];                                        \
                statement;                                                  \
            }                                                               \
        }                                                                   \
    }
