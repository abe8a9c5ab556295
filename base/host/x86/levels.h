/* base/host/levels.h for x86-64: AVX2 and AVX-512, and no particular CPU. */
#pragma once

#include <stdio.h>

#define HOST_TRIPLE "x86_64-unknown-linux-gnu"
#define HOST_WIDEST_BITS "512"

static inline void x86_write_load(char *text, size_t room, unsigned element, unsigned element_bits,
                                  unsigned vector_bits, unsigned at, unsigned scale) {
    const char *size = element_bits == 64 ? "q" : "d";
    const char *insert = element_bits < 128 ? "vpinsr" : "vinserti";
    if (element_bits == 128) size = !element ? "dqu" : vector_bits == 512 ? "32x4" : "128";
    /* Narrower elements have their offsets side by side, and one load fetches two. */
    int length = element_bits == 128 ? snprintf(text, room, "movl %u($2), %%eax\n", at)
                 : element % 2       ? snprintf(text, room, "shrq $$32, %%rdx\n")
                                     : snprintf(text, room, "movq %u($2), %%rdx\nmovl %%edx, %%eax\n", at);
    const char *offset = element_bits < 128 && element % 2 ? "rdx" : "rax";
    if (element)
        snprintf(text + length, room - (size_t)length, "%s%s $$%u, ($1,%%%s,%u), $0, $0\n", insert, size,
                 element, offset, scale);
    else
        snprintf(text + length, room - (size_t)length, "vmov%s ($1,%%rax,%u), ${0:x}\n", size, scale);
}

static const struct host_element_loads x86_element_loads = {"=x,r,r,~{rax},~{rdx},~{memory}", x86_write_load};

static const struct host_level host_basic_level = {
    .cpu = "x86-64-v3",
    .vector_bits = 256,
    .least_masked_store_bytes = 4,
    .element_loads = &x86_element_loads,
    .permute = "llvm.x86.avx2.permd",
};

static const struct host_level host_wide_level = {
    .cpu = "x86-64-v4",
    .vector_bits = 512,
    .has_mask_registers = true,
    .least_masked_store_bytes = 1,
    .gather_32 = "llvm.x86.avx512.mask.gather.dpi.512",
    .scatter_32 = "llvm.x86.avx512.mask.scatter.dpi.512",
    .element_loads = &x86_element_loads,
    .permute_pair = "llvm.x86.avx512.vpermi2var.d.512",
    .rounded_add = "llvm.x86.avx512.add.ps.512",
    .rounded_multiply = "llvm.x86.avx512.mul.ps.512",
    .rounded_fma = "llvm.x86.avx512.vfmadd.ps.512",
    /* MXCSR's numbers, plus 8 to raise no exception. */
    .roundings = {[FLOAT_TO_NEAREST] = 8, [FLOAT_DOWN] = 9, [FLOAT_UP] = 10, [FLOAT_TO_ZERO] = 11},
};
