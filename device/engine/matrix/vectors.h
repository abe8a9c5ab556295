/* A warp's lanes as the host's vectors. */
#pragma once

#include "base/host/vector.h"
#include "device/abi/matrix.h"

#define INLINE static inline __attribute__((always_inline))
#define UNROLLED_FOR(name, count) _Pragma("GCC unroll 16") for (unsigned name = 0; name < (count); name++)
#define ROLLED_FOR(name, count) _Pragma("GCC unroll 1") for (unsigned name = 0; name < (count); name++)

enum { PLANE_VECTORS = ABI_LANES / VECTOR_LANES };

/* 32 bits for each lane of a warp. */
union __attribute__((may_alias)) lanes {
    ints vectors[PLANE_VECTORS];
    bytes16 quads[MATRIX_LINES];
    float f32[ABI_LANES];
};

/* Moves lane 4 * a + b to 8 * b + 4 * (a % 2) + a / 2. */
INLINE union lanes lanes_transpose(union lanes from) {
    union lanes to;
    vector_transpose_32(to.vectors, from.vectors);
    return to;
}
