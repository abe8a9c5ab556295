/* All that shapes a kernel's code beside its PTX. */
#pragma once

#include <stdint.h>

union variant {
    uint32_t bits;
    struct {
        /* Along a row of this many lanes (8, 16 or 32), %tid.x counts up while %tid.y and %tid.z stay.
         * Under 32, it is also the block's width. */
        uint32_t row_lanes : 6;
        uint32_t ragged : 1;        /* The block's shape gives no such rows. */
        uint32_t whole_rows : 1;    /* The block's width is a multiple of row_lanes. */
        uint32_t fuse : 1;          /* Not built with -fmad=false. */
        uint32_t no_analysis : 1;   /* Every register is a vector. */
        uint32_t basic_vectors : 1; /* For the basic level of base/host/cpu.h, not the wide one. */
        uint32_t measured : 1;      /* For the model. A kernel that reads a clock always is. */
        uint32_t checked : 1;       /* For `softwarp check`. */
        uint32_t covered : 1;       /* For `softwarp coverage`. */
        uint32_t debugged : 1;      /* For `softwarp debug`. */
        uint32_t partial_warp : 1;  /* It has whole rows, but not enough to fill its last warp. */
        uint32_t reserved_shared_bytes : 16;
    };
};
