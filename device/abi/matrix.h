/* The part of the kernel ABI (abi.h) that concerns tensor cores.
 *
 * Every fragment is made of tiles. A tile has 8 lines, one for each quad of lanes. A factor's tile is one
 * register, so a line is 16 bytes that run along k: of one row of A, or of one column of B. A tile of sums is
 * 8 by 8, and each lane has two neighbours of its quad's row. */
#pragma once

#include "device/abi/abi.h"

enum { MATRIX_LINES = 8, MATRIX_QUAD = 4, MATRIX_LINE_BYTES = 16 };

enum matrix_element {
    MATRIX_F16,
    MATRIX_BF16,
    MATRIX_TF32,
    MATRIX_E4M3,
    MATRIX_E5M2,
    MATRIX_S8,
    MATRIX_U8,
    MATRIX_S4,
    MATRIX_U4,
    MATRIX_B1,
    MATRIX_E3M2, /* These three are for service_multiply_small alone. */
    MATRIX_E2M3,
    MATRIX_E2M1,
    MATRIX_F64, /* Only in bays. Its line is 32 bytes. */
};

/* The detail of service_multiply_*. The planes are A's, row tile by row tile; then B's, column tile by column
 * tile; then the sums, down each column of tiles, as two planes of f32 or s32 for a tile; then, if A is
 * sparse, its metadata. The sums are replaced. */
union matrix_product {
    uint64_t bits;
    struct {
        uint8_t a, b; /* enum matrix_element */
        uint8_t row_tiles, column_tiles;
        uint8_t depth;  /* B's tiles along k. A sparse A has half as many. */
        uint8_t passes; /* Floats are summed, and rounded, in this many equal parts. */
        uint8_t selector;
        bool sparse : 1, saturates : 1;
        bool half_sums : 1;  /* They are f16 values. */
        bool short_sums : 1; /* They keep as few bits as wgmma does for 8-bit floats. */
        bool exclusive : 1;  /* Bits are combined by xor, not by and. */
    };
};

static inline unsigned matrix_depth_of_a(union matrix_product product) {
    return product.depth >> product.sparse;
}
static inline unsigned matrix_plane_of_b(union matrix_product product) {
    return product.row_tiles * matrix_depth_of_a(product);
}
static inline unsigned matrix_plane_of_sums(union matrix_product product) {
    return matrix_plane_of_b(product) + product.column_tiles * product.depth;
}
static inline unsigned matrix_plane_of_metadata(union matrix_product product) {
    return matrix_plane_of_sums(product) + 2 * product.row_tiles * product.column_tiles;
}

/* The detail of service_widen_sums and service_narrow_sums. Each two planes have f32 sums, or in the first of
 * them the same as pairs of f16. */
union matrix_halves {
    uint64_t bits;
    struct {
        uint8_t first_plane, planes;
    };
};

/* The detail of service_multiply_small: an mma of 16 by 8 with a .kind. */
union matrix_small_product {
    uint64_t bits;
    struct {
        uint8_t a, b;         /* enum matrix_element */
        uint8_t scales;       /* For each row of A and column of B: 0, 1, 2 or 4. */
        bool has_fine_scales; /* They are ue4m3, not ue8m0. */
        bool has_nibbles;     /* A byte holds two factors. */
        bool sparse, half_sums;
    };
};

/* Its planes hold the operands' registers in their order, but the sums as f32. These are replaced. Scales
 * have three planes: the data, and which of its bytes and of a quad's lanes count. */
enum {
    SMALL_PLANE_A = 0,
    SMALL_PLANE_B = 4,
    SMALL_PLANE_SUMS = 8,
    SMALL_PLANE_METADATA = 12,
    SMALL_PLANE_SCALES_OF_A = 13,
    SMALL_PLANE_SCALES_OF_B = 16,
};

/* The detail of service_multiply_quads. The planes are f32: 4 of A, 4 of B, and 8 of sums, which are
 * replaced. */
union matrix_quads {
    uint64_t bits;
    struct {
        bool a_by_columns, b_by_rows, half_addends, half_results;
    };
};

/* The detail of service_load_tiles, service_load_factor_* and service_store_tiles. The first plane has the
 * matrix's address and its stride in bytes, as two u64. The tiles follow, each in planes of its own, those
 * along a line first. */
union matrix_move {
    uint64_t bits;
    struct {
        uint8_t space, element_bytes, alignment;
        uint8_t line_bytes; /* Of one tile. */
        uint8_t tiles_across, tiles_along;
        bool transposed; /* Memory runs across the lines. */
        uint8_t kind;    /* For service_load_factor_*: its place among the BAY_LOADS of device/abi/bays.h. */
    };
};

static inline unsigned matrix_planes_of_tile(unsigned line_bytes) {
    return (MATRIX_LINES * line_bytes + sizeof(union abi_plane) - 1) / sizeof(union abi_plane);
}

/* The detail of service_load_lines, service_store_lines and their kin for bytes. The first plane has a line's
 * address for each lane, and the tiles follow. */
union matrix_lines {
    uint64_t bits;
    struct {
        uint8_t space, tiles;
        uint8_t element_bits; /* In memory. */
        bool transposed;
    };
};
