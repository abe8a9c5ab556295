/* Tiles between memory and registers: wmma.load and wmma.store, ldmatrix, stmatrix and movmatrix.
 * And those that wgmma reads. */
#include "device/engine/matrix/moves.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "device/engine/engine.h"
#include "device/engine/matrix/footprints.h"

enum { MOST_MATRIX_BYTES = 1024 };

/* One line of a tile of 16-bit elements. */
typedef uint16_t halves __attribute__((vector_size(MATRIX_LINE_BYTES), aligned(1), may_alias));

INLINE void transpose_halves(halves lines[MATRIX_LINES]) {
    halves mixed[MATRIX_LINES];
    for (int round = 0; round < 3; round++) {
        for (int i = 0; i < MATRIX_LINES / 2; i++) {
            halves a = lines[i], b = lines[i + MATRIX_LINES / 2];
            mixed[2 * i] = __builtin_shufflevector(a, b, 0, 8, 1, 9, 2, 10, 3, 11);
            mixed[2 * i + 1] = __builtin_shufflevector(a, b, 4, 12, 5, 13, 6, 14, 7, 15);
        }
        for (int i = 0; i < MATRIX_LINES; i++) lines[i] = mixed[i];
    }
}

/* One tile of 16-byte lines, which lie anywhere. */
INLINE void move_lines(char *const hosts[MATRIX_LINES], char *tile, bool transposed, bool stores) {
    halves lines[MATRIX_LINES], *own = (halves *)tile;
    for (int i = 0; i < MATRIX_LINES; i++) lines[i] = *(stores ? own + i : (halves *)hosts[i]);
    if (transposed) transpose_halves(lines);
    for (int i = 0; i < MATRIX_LINES; i++) *(stores ? (halves *)hosts[i] : own + i) = lines[i];
}

INLINE void move(char *host, char *own, size_t bytes, bool stores) {
    memcpy(stores ? host : own, stores ? own : host, bytes);
}

/* `element_bytes` is 0 unless the tile is transposed. */
INLINE void move_tile(char *host, size_t stride, char *tile, size_t line_bytes, size_t element_bytes,
                      bool stores) {
    if (element_bytes == sizeof(uint16_t)) {
        char *hosts[MATRIX_LINES];
        for (size_t line = 0; line < MATRIX_LINES; line++) hosts[line] = host + line * stride;
        move_lines(hosts, tile, true, stores);
    } else if (element_bytes) {
        for (size_t at = 0; at < line_bytes; at += element_bytes, host += stride)
            for (size_t line = 0; line < MATRIX_LINES; line++)
                move(host + line * element_bytes, tile + line * line_bytes + at, element_bytes, stores);
    } else {
        for (size_t line = 0; line < MATRIX_LINES; line++)
            move(host + line * stride, tile + line * line_bytes, line_bytes, stores);
    }
}

INLINE void move_tiles_of_kind(char *host, size_t stride, union abi_plane *tile, union matrix_move form,
                               size_t line_bytes, size_t element_bytes, bool stores) {
    size_t step_across = MATRIX_LINES * (element_bytes ? element_bytes : stride);
    size_t step_along = element_bytes ? line_bytes / element_bytes * stride : line_bytes;
    for (size_t across = 0; across < form.tiles_across; across++)
        for (size_t along = 0; along < form.tiles_along; along++, tile += matrix_planes_of_tile(line_bytes))
            move_tile(host + across * step_across + along * step_along, stride, (char *)tile, line_bytes,
                      element_bytes, stores);
}

INLINE void move_tiles(char *host, size_t stride, union abi_plane *tiles, union matrix_move form,
                       bool stores) {
#define KIND(line_bytes, element_bytes)                                                   \
    case (line_bytes) + (element_bytes):                                                  \
        move_tiles_of_kind(host, stride, tiles, form, line_bytes, element_bytes, stores); \
        break
    switch (form.line_bytes + (form.transposed ? form.element_bytes : 0)) {
        KIND(16, 0);
        KIND(16, 1);
        KIND(16, 2);
        KIND(16, 4);
        KIND(32, 0);
        KIND(32, 4);
        KIND(32, 8);
        KIND(64, 0);
        KIND(64, 8);
    default: __builtin_unreachable();
    }
#undef KIND
}

static __attribute__((noinline)) void move_row_by_row(struct abi_warp *warp, uint32_t lane,
                                                      union abi_plane *planes, union matrix_move form,
                                                      bool stores) {
    struct footprint extent = extent_of(planes, form);
    char dense[MOST_MATRIX_BYTES];
    if (stores) move_tiles(dense, extent.row_bytes, planes + 1, form, true);
    for (size_t row = 0; row < extent.rows; row++) {
        struct footprint one = {extent.address + row * extent.stride, 0, 1, extent.row_bytes};
        char *own = dense + row * extent.row_bytes, *host = find_whole(warp->block, form, one, stores);
        if (!host) access_locate(warp, lane, form.space, one.address, form.alignment, stores);
        if (host)
            move(host, own, extent.row_bytes, stores);
        else if (stores)
            access_copy_out(warp, lane, form.space, one.address, own, extent.row_bytes);
        else
            access_copy_in(warp, lane, form.space, one.address, own, extent.row_bytes);
    }
    if (!stores) move_tiles(dense, extent.row_bytes, planes + 1, form, false);
}

INLINE void move_matrix(struct abi_warp *warp, uint32_t mask, union abi_plane *planes, union matrix_move form,
                        bool stores) {
    struct footprint extent = extent_of(planes, form);
    for (size_t row = 0; team_of(warp)->watch && row < extent.rows; row++)
        watcher->range(warp, (uint32_t)__builtin_ctz(mask), form.space, extent.address + row * extent.stride,
                       extent.row_bytes, stores ? WATCHED_WRITE : WATCHED_READ);
    char *host = find_whole(warp->block, form, extent, stores);
    if (host)
        move_tiles(host, extent.stride, planes + 1, form, stores);
    else
        move_row_by_row(warp, (uint32_t)__builtin_ctz(mask), planes, form, stores);
}

void *service_load_tiles(struct abi_warp *warp, uint32_t mask, union abi_plane *planes, uint64_t detail) {
    move_matrix(warp, mask, planes, (union matrix_move){detail}, false);
    return NULL;
}

void *service_store_tiles(struct abi_warp *warp, uint32_t mask, union abi_plane *planes, uint64_t detail) {
    move_matrix(warp, mask, planes, (union matrix_move){detail}, true);
    return NULL;
}

static char *locate_line(struct abi_warp *warp, uint32_t lane, enum space space, uint64_t address,
                         bool stores) {
    uint64_t resolved = address;
    if (space == SPACE_GENERIC && access_resolve(&resolved) != SPACE_CLUSTER)
        fault_raise(warp, lane, STATUS_ILLEGAL_INSTRUCTION,
                    "gave %s the address %#" PRIx64 ", which is not in shared memory",
                    stores ? "stmatrix" : "ldmatrix", address);
    return access_locate(warp, lane, space, address, MATRIX_LINE_BYTES, stores);
}

INLINE uint64_t rotate_right(uint64_t bits, int count) { return bits >> count | bits << (64 - count); }

INLINE void move_scattered(struct abi_warp *warp, uint32_t mask, union abi_plane *planes,
                           union matrix_lines form, bool stores) {
    const struct abi_block *block = warp->block;
    uint64_t base = block->shared_base + (form.space == SPACE_GENERIC ? ABI_SHARED_WINDOW : 0);
    uint64_t whole_lines = block->shared_bytes / MATRIX_LINE_BYTES;
    char of_absent_lanes[MATRIX_LINE_BYTES] = {0};
    for (uint32_t tile = 0, lane = 0; tile < form.tiles; tile++) {
        char *hosts[MATRIX_LINES];
        for (int line = 0; line < MATRIX_LINES; line++, lane++) {
            uint64_t address = planes->u64[lane], offset = address - base;
            /* Rotating moves the bits of a misalignment to the top, so that one comparison sees them too. */
            hosts[line] = !(mask >> lane & 1) ? of_absent_lanes
                          : rotate_right(offset, __builtin_ctz(MATRIX_LINE_BYTES)) < whole_lines
                              ? block->shared + offset
                              : locate_line(warp, lane, form.space, address, stores);
        }
        move_lines(hosts, (char *)(planes + 1 + tile), form.transposed, stores);
    }
}

void *service_load_lines(struct abi_warp *warp, uint32_t mask, union abi_plane *planes, uint64_t detail) {
    move_scattered(warp, mask, planes, (union matrix_lines){detail}, false);
    return NULL;
}

void *service_store_lines(struct abi_warp *warp, uint32_t mask, union abi_plane *planes, uint64_t detail) {
    move_scattered(warp, mask, planes, (union matrix_lines){detail}, true);
    return NULL;
}

/* Transposes the tile of 16-bit elements in the first plane. */
void *service_transpose(struct abi_warp *warp, uint32_t mask, union abi_plane *planes, uint64_t detail) {
    (void)warp, (void)mask, (void)detail;
    move_tile((char *)planes, MATRIX_LINE_BYTES, (char *)planes, MATRIX_LINE_BYTES, sizeof(uint16_t), false);
    return NULL;
}

INLINE void find_tiles(struct warpgroup_factor factor, bool transposed, unsigned across, unsigned tiles,
                       unsigned depth, uint32_t *addresses) {
    factor.transposed = transposed;
    for (unsigned along = 0; along < depth; along++)
        for (unsigned tile = 0; tile < tiles; tile++)
            warpgroup_find_lines(factor, across + tile, along,
                                 addresses + (tile * depth + along) * MATRIX_LINES);
}

void moves_find_factor(struct abi_warp *warp, struct warpgroup_factor factor, unsigned across, unsigned tiles,
                       unsigned depth, uint32_t *addresses) {
    if (factor.transposed)
        find_tiles(factor, true, across, tiles, depth, addresses);
    else
        find_tiles(factor, false, across, tiles, depth, addresses);
    uint32_t highest = 0;
    for (unsigned n = 0; n < tiles * depth * MATRIX_LINES; n++) highest = MAX(highest, addresses[n]);
    if (highest + MATRIX_LINE_BYTES > warp->block->shared_bytes)
        fault_raise(warp, 0, STATUS_ILLEGAL_ADDRESS,
                    "gives wgmma the descriptor %#" PRIx64 ", which leads to shared address %" PRIu32
                    ", but the block's shared memory ends at %" PRIu32,
                    factor.descriptor, highest, warp->block->shared_bytes);
}

void moves_load_factor(struct abi_warp *warp, struct warpgroup_factor factor, unsigned across, unsigned depth,
                       union abi_plane *planes) {
    uint32_t addresses[2 * WARPGROUP_DEPTH_OF_A * MATRIX_LINES];
    moves_find_factor(warp, factor, across, 1, depth, addresses);
    for (unsigned along = 0; along < depth; along++) {
        char *hosts[MATRIX_LINES];
        for (unsigned n = 0; n < MATRIX_LINES; n++)
            hosts[n] = warp->block->shared + addresses[along * MATRIX_LINES + n];
        move_lines(hosts, (char *)&planes[along], factor.transposed, false);
    }
}
