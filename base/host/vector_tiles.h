/* More operations on the vectors of base/host/vector.h, for the tiles of matrices. Both levels have them. */
#pragma once

#include "base/host/vector.h"

typedef double tile_doubles __attribute__((vector_size(VECTOR_BYTES), may_alias));

enum {
    VECTOR_QUADS = VECTOR_LANES / 4,
    VECTOR_DOUBLES = VECTOR_LANES / 2,
};

VECTOR_INLINE ints vector_lesser(ints a, ints b);
VECTOR_INLINE uint16_t vector_least_short(unsigned_shorts a);

/* Both round toward zero. The first must not overflow, and the second must not get INT32_MIN. */
VECTOR_INLINE floats vector_add_toward_zero(floats a, floats b);
VECTOR_INLINE floats vector_convert_toward_zero(ints a);
/* Between pairs of 16-bit floats, and a float for each lane's low and high one. */
VECTOR_INLINE void vector_split_halves(ints pairs, floats *low, floats *high);
VECTOR_INLINE ints vector_join_halves(floats low, floats high);

/* The lanes of each quad in the order 2, 3, 0, 1. */
VECTOR_INLINE ints vector_swap_pairs(ints a);
/* Both lanes of each pair get its first or its second. It is read anew at each call, and takes no shuffle. */
VECTOR_INLINE ints vector_load_from_pair(const ints *from, bool is_second);
/* Of 64 halves, moves number 8 * a + b to 8 * b + a. The two arrays do not overlap. */
VECTOR_INLINE void vector_transpose_64(ints *to, const ints *from);
/* 16 bytes from each of VECTOR_QUADS addresses, or 32 from each of half as many. They need no alignment. */
VECTOR_INLINE ints vector_load_quads(char *const *addresses);
VECTOR_INLINE ints vector_load_octets(char *const *addresses);

/* These are for doubles what those of base/host/vector.h are for words. */
VECTOR_INLINE tile_doubles vector_fma_tile(tile_doubles a, tile_doubles b, tile_doubles c);
VECTOR_INLINE tile_doubles vector_doubles_from_quad(const tile_doubles *from, int member);
VECTOR_INLINE tile_doubles vector_repeat_doubles(const double *four);
VECTOR_INLINE void vector_transpose_32_doubles(tile_doubles *to, const tile_doubles *from);
/* Four rows of eight doubles become eight rows of four. */
VECTOR_INLINE void vector_load_columns(tile_doubles *to, char *const *rows);

#include HOST_PORT(vector_tiles.h)
