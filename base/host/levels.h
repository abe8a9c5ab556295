/* What the kernel compiler must know about the two levels of base/host/cpu.h. It is all data, so that nothing
 * here needs LLVM. The port defines host_basic_level and host_wide_level, and these strings:
 *
 *   HOST_TRIPLE         LLVM's name for the system
 *   HOST_WIDEST_BITS    the width of the wide level's vectors, which LLVM is told to prefer
 *
 * Where a level has no intrinsic, the name is NULL and the compiler takes a slower way. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/host/float_mode.h"
#include "base/host/port.h"

/* Inline assembly that fills a vector with a load for each element: one of 128 bits with elements of 32 or
 * 64, or a whole one with elements of 128. Its operands are the vector, an address, and an array of 32-bit
 * offsets from there. Those of narrower elements lie side by side. */
struct host_element_loads {
    const char *constraints;
    /* Gives the lines for one element, whose offset lies at byte `at` of the array and counts `scale` bytes.
     */
    void (*write)(char *text, size_t room, unsigned element, unsigned element_bits, unsigned vector_bits,
                  unsigned at, unsigned scale);
};

struct host_level {
    const char *cpu; /* LLVM's name for it. */
    unsigned vector_bits;
    bool has_mask_registers;           /* Comparisons give a bit for each lane, rather than a vector. */
    unsigned least_masked_store_bytes; /* Of an element. */

    /* (idle lanes' values, address, 32-bit offsets, active lanes, scale), if it beats element_loads on some
     * CPUs; see host_gathers_fast. */
    const char *gather_32;
    const char *scatter_32; /* (address, active lanes, 32-bit offsets, values, scale), lowest lane first. */
    const struct host_element_loads *element_loads;

    /* Lane N gets the word that lanes[N] numbers, modulo the number of words given. */
    const char *permute;      /* (words, lanes) */
    const char *permute_pair; /* (first words, lanes, second words) */

    /* (vectors of floats..., rounding). A level has all of these or none. */
    const char *rounded_add, *rounded_multiply, *rounded_fma;
    unsigned roundings[FLOAT_TO_ZERO + 1];
};

#include HOST_PORT(levels.h)

static inline const struct host_level *host_level(bool is_wide) {
    return is_wide ? &host_wide_level : &host_basic_level;
}
