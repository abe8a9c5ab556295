/* mma of f64 in bays: for each sum, a chain of fma in the order of k. A factor's tile is 4 deep, so a lane
 * has one element. */
#pragma once

#include "base/host/vector_tiles.h"
#include "device/abi/bays.h"
#include "device/engine/matrix/vectors.h"

enum { DOUBLE_PLANE_VECTORS = ABI_LANES / VECTOR_DOUBLES, DOUBLES_TOGETHER = 4 /* Vectors. */ };

/* Some lines of a tile, whose sums stay in registers. A quad has a row's even columns in one plane, and its
 * odd ones in the next. */
INLINE void multiply_lines(const tile_doubles *of_a, const union abi_plane *of_b, const tile_doubles *addends,
                           tile_doubles *sums, unsigned depth) {
    tile_doubles own[2][DOUBLES_TOGETHER];
    UNROLLED_FOR (side, 2)
        UNROLLED_FOR (v, DOUBLES_TOGETHER) own[side][v] = addends[side * DOUBLE_PLANE_VECTORS + v];
    for (unsigned along = 0; along < depth; along++, of_a += DOUBLE_PLANE_VECTORS)
        UNROLLED_FOR (k, MATRIX_QUAD)
            UNROLLED_FOR (v, DOUBLES_TOGETHER)
                UNROLLED_FOR (side, 2)
                    own[side][v] = vector_fma_tile(
                        vector_doubles_from_quad(of_a + v, (int)k),
                        vector_repeat_doubles(of_b[along].f64 + (2 * k + side) * MATRIX_QUAD), own[side][v]);
    UNROLLED_FOR (side, 2)
        UNROLLED_FOR (v, DOUBLES_TOGETHER) sums[side * DOUBLE_PLANE_VECTORS + v] = own[side][v];
}

INLINE void doubles_multiply(union abi_plane *planes, union bays_detail bays, union matrix_product product) {
    union abi_plane *tiles_of_b = planes + bays.b + 1, *transposed = tiles_of_b + product.depth;
    for (unsigned along = 0; bays.is_b_new && along < product.depth; along++)
        vector_transpose_32_doubles((tile_doubles *)&transposed[along], (tile_doubles *)&tiles_of_b[along]);
    __asm__("" : : : "memory"); /* A load repeats a quad for nothing, and a shuffle does not. */
    for (unsigned tile = 0; tile < product.row_tiles; tile++)
        for (unsigned v = 0; v < DOUBLE_PLANE_VECTORS; v += DOUBLES_TOGETHER)
            multiply_lines((tile_doubles *)&planes[bays.a + 1 + tile * product.depth] + v, transposed,
                           (tile_doubles *)&planes[bays.addends + 1 + 2 * tile] + v,
                           (tile_doubles *)&planes[bays.sums + 1 + 2 * tile] + v, product.depth);
}
