/* The part of the kernel ABI (abi.h) that concerns bays: runs of planes on the stack, in which fragments stay
 * from one matrix instruction to the next. So a product of a common form is only a call, and a factor that
 * meets many others is prepared once.
 *
 * A factor's bay has a plane for the service that loads it, then a plane for each tile as in
 * device/abi/matrix.h, and then room for the engine. A bay of sums has a plane for the engine, and then
 * their registers side by side. */
#pragma once

#include "device/abi/matrix.h"

/* Name, element, tiles of rows, of columns and of depth, passes, and whether the sums are f16. */
#define BAY_FORMS(FORM)                                \
    FORM(wmma_f16, MATRIX_F16, 2, 2, 2, 1, false)      \
    FORM(mma_f16, MATRIX_F16, 2, 1, 2, 1, false)       \
    FORM(mma_f16_short, MATRIX_F16, 2, 1, 1, 1, false) \
    FORM(wmma_bf16, MATRIX_BF16, 2, 2, 2, 1, false)    \
    FORM(mma_bf16, MATRIX_BF16, 2, 1, 2, 1, false)     \
    FORM(wmma_tf32, MATRIX_TF32, 2, 2, 2, 2, false)    \
    FORM(mma_tf32, MATRIX_TF32, 2, 1, 2, 1, false)     \
    FORM(wmma_halves, MATRIX_F16, 2, 2, 2, 1, true)    \
    FORM(mma_halves, MATRIX_F16, 2, 1, 2, 1, true)     \
    FORM(wmma_s8, MATRIX_S8, 2, 2, 1, 1, false)        \
    FORM(wmma_u8, MATRIX_U8, 2, 2, 1, 1, false)        \
    FORM(mma_s8, MATRIX_S8, 2, 1, 2, 1, false)         \
    FORM(f64_8_by_4, MATRIX_F64, 1, 1, 1, 1, false)    \
    FORM(f64_16_by_4, MATRIX_F64, 2, 1, 1, 1, false)   \
    FORM(f64_16_by_8, MATRIX_F64, 2, 1, 2, 1, false)   \
    FORM(f64_16_by_16, MATRIX_F64, 2, 1, 4, 1, false)

/* The loads of factors that have code of their own: name, the bytes of an element and of a line, tiles across
 * and along, and whether it is transposed. */
#define BAY_LOADS(LOAD)                    \
    LOAD(halves, 2, 16, 2, 2, false)       \
    LOAD(turned_halves, 2, 16, 2, 2, true) \
    LOAD(words, 4, 16, 2, 2, false)        \
    LOAD(bytes, 1, 16, 2, 1, false)        \
    LOAD(doubles, 8, 32, 1, 1, false)      \
    LOAD(turned_doubles, 8, 32, 1, 1, true)

enum bay_form {
#define FORM(name, ...) BAY_##name,
    BAY_FORMS(FORM)
#undef FORM
        BAY_FORM_COUNT
};

enum { BAY_MOST_REGISTERS = 8, BAY_PLANES_TO_PREPARE = 3 /* For each tile. */ };

static inline union matrix_product bays_product(enum bay_form form) {
    static const union matrix_product products[] = {
#define FORM(name, element, rows, columns, along, parts, halves) \
    {.a = (element),                                             \
     .b = (element),                                             \
     .row_tiles = (rows),                                        \
     .column_tiles = (columns),                                  \
     .depth = (along),                                           \
     .passes = (parts),                                          \
     .half_sums = (halves)},
        BAY_FORMS(FORM)
#undef FORM
    };
    return products[form];
}

static inline unsigned bays_planes_of_factor(unsigned tiles) {
    return 1 + (1 + BAY_PLANES_TO_PREPARE) * tiles;
}

/* The detail of service_multiply_bays_*. */
union bays_detail {
    uint64_t bits;
    struct {
        uint64_t form : 8;                                /* enum bay_form */
        uint64_t a : 12, b : 12, addends : 12, sums : 12; /* Their first planes. No two are the same. */
        uint64_t is_a_new : 1, is_b_new : 1;              /* It has not been prepared for this form. */
        uint64_t are_addends_new : 1;                     /* They are not the sums of this form. */
        uint64_t rounding : 2;                            /* enum abi_rounding, for f64. */
    };
};
