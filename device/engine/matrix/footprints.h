/* Where wmma.load and wmma.store find their matrix. */
#pragma once

#include "device/abi/pages.h"
#include "device/engine/matrix/vectors.h"

/* The matrix as it lies in memory. */
struct footprint {
    uint64_t address, stride;
    size_t rows, row_bytes;
};

INLINE struct footprint extent_of(const union abi_plane *planes, union matrix_move form) {
    struct footprint extent = {planes->u64[0], planes->u64[1], MATRIX_LINES * form.tiles_across,
                               form.line_bytes * form.tiles_along};
    if (form.transposed) {
        size_t lines = extent.rows;
        extent.rows = extent.row_bytes >> __builtin_ctz(form.element_bytes);
        extent.row_bytes = lines * form.element_bytes;
    }
    return extent;
}

/* NULL unless the whole matrix is aligned, and lies in the block's shared memory or in one page. */
INLINE char *find_whole(const struct abi_block *block, union matrix_move form, struct footprint extent,
                        bool stores) {
    uint64_t bytes = (extent.rows - 1) * extent.stride + extent.row_bytes;
    uint64_t offset =
        extent.address - block->shared_base - (form.space == SPACE_GENERIC ? ABI_SHARED_WINDOW : 0);
    if ((extent.address | extent.stride) & (form.alignment - 1U)) return NULL;
    if (form.space != SPACE_GLOBAL && offset < block->shared_bytes)
        return offset + bytes <= block->shared_bytes ? block->shared + offset : NULL;
    bool in_page = form.space <= SPACE_GLOBAL && extent.address % PAGE_BYTES + bytes <= PAGE_BYTES;
    return in_page ? pages_translate(pages_for(block->pages, stores), extent.address) : NULL;
}
