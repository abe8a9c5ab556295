/* The commonest loads of factors, in whole vectors of the level that then reads them. The rest, and all
 * faults, are left to moves.c. */
#pragma once

#include "base/host/vector_tiles.h"
#include "device/abi/bays.h"
#include "device/engine/engine.h"
#include "device/engine/matrix/footprints.h"
#include "device/engine/matrix/vectors.h"

INLINE void load_tile(union abi_plane *tile, char *const lines[MATRIX_LINES], bool transposed) {
    union lanes own;
    UNROLLED_FOR (v, PLANE_VECTORS) own.vectors[v] = vector_load_quads(lines + v * VECTOR_QUADS);
    if (transposed)
        vector_transpose_64((ints *)tile, own.vectors);
    else
        UNROLLED_FOR (v, PLANE_VECTORS) ((ints *)tile)[v] = own.vectors[v];
}

/* A kernel that takes its factors straight from global memory goes on along k. */
INLINE void prefetch_next(const char *host, struct footprint extent, bool transposed) {
    host += transposed ? extent.rows * extent.stride : extent.row_bytes;
    UNROLLED_FOR (row, extent.rows) __builtin_prefetch(host + row * extent.stride);
}

/* All of the form is constant but its space and alignment. */
INLINE void *load_matrix(struct abi_warp *warp, uint32_t mask, union abi_plane *planes,
                         union matrix_move form) {
    struct footprint extent = extent_of(planes, form);
    char *host = find_whole(warp->block, form, extent, false);
    if (!host || team_of(warp)->watch) return service_load_tiles(warp, mask, planes, form.bits);
    bool is_shared = (size_t)(host - warp->block->shared) < warp->block->shared_bytes;
    UNROLLED_FOR (across, form.tiles_across)
        UNROLLED_FOR (along, form.tiles_along) {
            union abi_plane *tile = &planes[1 + across * form.tiles_along + along];
            size_t top = MATRIX_LINES * (form.transposed ? along : across),
                   left = form.line_bytes * (form.transposed ? across : along);
            char *lines[MATRIX_LINES];
            UNROLLED_FOR (line, MATRIX_LINES) lines[line] = host + (top + line) * extent.stride + left;
            if (form.line_bytes == MATRIX_LINE_BYTES)
                load_tile(tile, lines, form.transposed);
            else if (form.transposed)
                vector_load_columns((tile_doubles *)tile, lines);
            else
                UNROLLED_FOR (v, 2 * PLANE_VECTORS)
                    ((ints *)tile)[v] = vector_load_octets(lines + v * VECTOR_QUADS / 2);
        }
    if (!is_shared) prefetch_next(host, extent, form.transposed);
    return NULL;
}

#define LOAD(name, element, line, across, along, turned)                                      \
    static void *load_##name(struct abi_warp *warp, uint32_t mask, union abi_plane *planes,   \
                             uint64_t detail) {                                               \
        union matrix_move form = {detail};                                                    \
        form.element_bytes = (element), form.line_bytes = (line), form.transposed = (turned); \
        form.tiles_across = (across), form.tiles_along = (along);                             \
        return load_matrix(warp, mask, planes, form);                                         \
    }
BAY_LOADS(LOAD)
#undef LOAD

static abi_service *const factor_loaders[] = {
#define LOAD(name, ...) load_##name,
    BAY_LOADS(LOAD)
#undef LOAD
};

INLINE void *load_lines(struct abi_warp *warp, uint32_t mask, union abi_plane *planes,
                        union matrix_lines form, unsigned tiles, bool transposed) {
    typedef uint64_t addresses __attribute__((vector_size(VECTOR_BYTES), may_alias));
    const struct abi_block *block = warp->block;
    uint64_t base = block->shared_base + (form.space == SPACE_GENERIC ? ABI_SHARED_WINDOW : 0),
             last = (uint64_t)block->shared_bytes - MATRIX_LINE_BYTES;
    addresses outside = {0}, bits = {0};
    UNROLLED_FOR (v, tiles * MATRIX_LINES / VECTOR_DOUBLES) {
        addresses offsets = ((const addresses *)planes)[v] - base;
        outside |= last - offsets;
        bits |= offsets;
    }
    addresses flaws = (outside | bits | -(bits % MATRIX_LINE_BYTES)) & (UINT64_C(1) << 63);
    if (mask != ABI_ALL_LANES || vector_any_negative((ints)flaws))
        return service_load_lines(warp, mask, planes, form.bits);
    char *origin = block->shared - base;
    __asm__("" : "+r"(origin) : : "memory"); /* So each address is one load, and takes no arithmetic. */
    UNROLLED_FOR (tile, tiles) {
        char *lines[MATRIX_LINES];
        UNROLLED_FOR (line, MATRIX_LINES) {
            uint64_t address = planes->u64[tile * MATRIX_LINES + line];
            __asm__("" : "+r"(address));
            lines[line] = origin + address;
        }
        load_tile(&planes[1 + tile], lines, transposed);
    }
    return NULL;
}

INLINE void *loads_take_lines(struct abi_warp *warp, uint32_t mask, union abi_plane *planes,
                              union matrix_lines form) {
#define TILES(count)                                                               \
    case count:                                                                    \
        return form.transposed ? load_lines(warp, mask, planes, form, count, true) \
                               : load_lines(warp, mask, planes, form, count, false)
    switch (form.tiles) {
        TILES(4);
        TILES(2);
    default: return service_load_lines(warp, mask, planes, form.bits);
    }
#undef TILES
}
