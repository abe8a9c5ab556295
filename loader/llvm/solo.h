/* What the files that emit the scalar form of a span share. */
#pragma once

#include "loader/llvm/access.h"

struct solo_emitter {
    struct emitter alone; /* It sees the function with every register uniform. */
    struct ir_function function;
    value *places, *given;     /* By register. The second has the inputs that are uniform. */
    LLVMBasicBlockRef *bodies; /* By block. */
    const struct solo_span *span;
    LLVMBasicBlockRef exits[SOLO_MOST_EXITS];
    uint64_t
        prefetched; /* The arrays that this block has prefetched from, as in ir_instruction.parameters. */
    value extent_address;
    struct window extent;
};

/* solo_access.c. An ld, st, atom or red. */
void solo_access(struct solo_emitter *solo);
