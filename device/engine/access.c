/* Memory accesses of one lane in any space, with all checks: the way that every faster one falls back to. */
#include <inttypes.h>
#include <string.h>

#include "device/abi/pages.h"
#include "device/engine/engine.h"

enum { WORD_BYTES = 4, WIDEST_BYTES = 16 };

static _Noreturn void fault(struct abi_warp *warp, uint32_t lane, enum space space, uint64_t address,
                            uint32_t bytes) {
    static const char *const names[] = {[SPACE_GENERIC] = "",
                                        [SPACE_GLOBAL] = "",
                                        [SPACE_SHARED] = "shared ",
                                        [SPACE_CLUSTER] = "shared ",
                                        [SPACE_LOCAL] = "local ",
                                        [SPACE_CONSTANT] = "constant ",
                                        [SPACE_PARAMETER] = "parameter "};
    const struct grid *grid = team_of(warp)->grid;
    uint32_t rank = (uint32_t)address >> ABI_RANK_SHIFT;
    /* A GPU that has clusters reads a rank from every shared address. */
    bool in_no_block = (space == SPACE_SHARED || space == SPACE_CLUSTER) &&
                       grid->context->host.profile->max_cluster_blocks > 1 &&
                       rank >= warp->block->cluster_blocks;
    if (in_no_block && space == SPACE_CLUSTER && grid->code->uses_clusters)
        fault_raise(warp, lane, STATUS_ILLEGAL_INSTRUCTION, "accessed block %u of a cluster of %u", rank,
                    warp->block->cluster_blocks);
    bool misaligned = !in_no_block && address & (bytes - 1);
    enum status status = in_no_block  ? STATUS_ILLEGAL_INSTRUCTION
                         : misaligned ? STATUS_MISALIGNED_ADDRESS
                                      : STATUS_ILLEGAL_ADDRESS;
    fault_raise_at(warp, lane, status, space, address, "accessed %u bytes at the %s %saddress %#" PRIx64,
                   bytes, misaligned ? "misaligned" : "illegal", names[space], address);
}

/* Gets the lowest and highest addresses of a row of lanes, one of which is wrong. */
void *service_fault_access(struct abi_warp *warp, uint32_t mask, union abi_plane *planes, uint64_t detail) {
    union abi_access access = {detail};
    uint32_t bytes = access.element_bytes * access.elements;
    bool first = planes[0].u64[0] % bytes || planes[0].u64[0] >= warp->block->shared_bytes;
    uint32_t lane = (uint32_t)(first || !access.row_stride ? __builtin_ctz(mask) : 31 - __builtin_clz(mask));
    fault(warp, lane, access.space, planes[0].u64[!first], bytes);
}

static char *within(const char *start, uint64_t size, uint64_t offset, uint32_t bytes) {
    return offset < size && size - offset >= bytes ? (char *)start + offset : NULL;
}

static char *find_global(struct abi_warp *warp, uint64_t address, uint32_t bytes, bool stores) {
    char *host = pages_translate(pages_for(warp->block->pages, stores), address);
    if (host) return host;
    struct grid *grid = team_of(warp)->grid;
    if (address - ABI_GRID_WINDOW < sizeof grid->grid_barrier)
        return within((char *)grid->grid_barrier, sizeof grid->grid_barrier, address - ABI_GRID_WINDOW,
                      bytes);
    return grid->context->host.translate(address, bytes, stores);
}

static char *find(struct abi_warp *warp, uint32_t lane, enum space space, uint64_t address, uint32_t bytes,
                  bool stores) {
    const struct abi_block *block = warp->block;
    const struct team *team = team_of(warp);
    switch (space) {
    case SPACE_CLUSTER:
        if (team->grid->code->uses_clusters && address >> ABI_RANK_SHIFT < block->cluster_blocks)
            block = neighbours_visit(warp, lane, (uint32_t)address >> ABI_RANK_SHIFT);
        /* fall through */
    case SPACE_SHARED: return within(block->shared, block->shared_bytes, address - block->shared_base, bytes);
    case SPACE_LOCAL:
        if (address >= block->local_bytes) return NULL;
        return warp->local + (address / WORD_BYTES * ABI_LANES + lane) * WORD_BYTES + address % WORD_BYTES;
    case SPACE_CONSTANT:
        return (char *)(address < block->constant_bytes && block->constant_bytes - address >= bytes
                            ? block->constants + address
                            : block->zeros);
    case SPACE_PARAMETER:
        return stores ? NULL : within(block->parameters, block->parameter_bytes, address, bytes);
    default: return find_global(warp, address, bytes, stores);
    }
}

char *access_locate(struct abi_warp *warp, uint32_t lane, enum space space, uint64_t address, uint32_t bytes,
                    bool stores) {
    if (space == SPACE_GENERIC) space = access_resolve(&address);
    if (address & (bytes - 1)) fault(warp, lane, space, address, bytes);
    char *host = find(warp, lane, space, address, bytes, stores);
    if (host) return host;
    if (space == SPACE_GLOBAL && find_global(warp, address, bytes, false))
        fault_raise_at(warp, lane, STATUS_ILLEGAL_ADDRESS, space, address,
                       "wrote %u bytes at %#" PRIx64 ", which the device may only read", bytes, address);
    fault(warp, lane, space, address, bytes);
}

static void move(char *host, char *own, uint32_t bytes, bool stores) {
    memcpy(stores ? host : own, stores ? own : host, bytes);
}

/* Nothing answers a plain store, so a GPU does not notice one to a block that has exited. The checks do. */
static char *find_unanswered(struct abi_warp *warp, uint64_t address, uint32_t bytes) {
    const struct team *team = team_of(warp);
    uint64_t rank = address >> ABI_RANK_SHIFT;
    if (team->watch || !team->grid->code->uses_clusters || rank >= warp->block->cluster_blocks ||
        address & (bytes - 1))
        return NULL;
    const struct abi_block *block = &team->blocks[rank].abi;
    return within(block->shared, block->shared_bytes, address - block->shared_base, bytes);
}

void access_move(struct abi_warp *warp, uint32_t lane, enum space space, uint64_t address, char *own,
                 uint32_t bytes, bool stores) {
    if (space == SPACE_GENERIC) space = access_resolve(&address);
    char *host = stores && space == SPACE_CLUSTER ? find_unanswered(warp, address, bytes) : NULL;
    if (!host) host = access_locate(warp, lane, space, address, bytes, stores);
    uint32_t piece = space == SPACE_LOCAL && bytes > WORD_BYTES ? WORD_BYTES : bytes;
    for (size_t done = 0; done < bytes; done += piece)
        move(host + done * ABI_LANES, own + done, piece, stores);
}

/* Gives the host's pointer for a lane that runs alone. A generic load gets a copy, since local memory is
 * interleaved. */
void *service_find_lane(struct abi_warp *warp, uint32_t mask, union abi_plane *planes, uint64_t detail) {
    union abi_access access = {detail};
    struct abi_lane at = *(const struct abi_lane *)planes;
    uint32_t lane = (uint32_t)__builtin_ctz(mask), bytes = access.elements * access.element_bytes;
    if (access.space <= SPACE_GLOBAL && !team_of(warp)->extents->bytes) extents_find(warp, at.address);
    if (access.space == SPACE_GENERIC) {
        access_move(warp, lane, SPACE_GENERIC, at.address, (char *)planes, bytes, false);
        return planes;
    }
    char *host = access_locate(warp, lane, access.space, at.address, bytes, at.stores);
    uint64_t last = at.address + at.spread;
    if (at.spread && access_locate(warp, lane, access.space, last, bytes, at.stores) != host + at.spread)
        fault(warp, lane, access.space, last, bytes);
    return host;
}

static void copy(struct abi_warp *warp, uint32_t lane, enum space space, uint64_t address, char *own,
                 size_t bytes, bool stores) {
    while (bytes) {
        uint32_t piece = WIDEST_BYTES;
        while (piece > bytes || (address & (piece - 1))) piece /= 2;
        access_move(warp, lane, space, address, own, piece, stores);
        address += piece;
        own += piece;
        bytes -= piece;
    }
}

void access_copy_in(struct abi_warp *warp, uint32_t lane, enum space space, uint64_t address, void *to,
                    size_t bytes) {
    copy(warp, lane, space, address, to, bytes, false);
}

void access_copy_out(struct abi_warp *warp, uint32_t lane, enum space space, uint64_t address,
                     const void *from, size_t bytes) {
    copy(warp, lane, space, address, (char *)from, bytes, true);
    if (team_of(warp)->watch) watcher->runtime_write(warp, space, address, bytes);
}

/* For rows of narrow elements that some lanes write, where the CPU has no masked store for those. Returns the
 * lanes that are left. */
static inline uint32_t store_narrow_rows(const struct abi_warp *warp, uint32_t mask,
                                         const union abi_plane *planes, union abi_access access,
                                         uint32_t bytes) {
    const struct abi_rows *rows = (const struct abi_rows *)planes;
    size_t row_bytes = (size_t)access.row_stride * access.row_lanes;
    uint32_t whole_row = ABI_ALL_LANES >> (ABI_LANES - access.row_lanes);
    for (uint32_t row = 0, first = 0; first < ABI_LANES && mask >> first; row++, first += access.row_lanes) {
        uint64_t address = rows->bases[row];
        char *host = pages_translate(pages_for(warp->block->pages, true), address);
        if (!host || address & (bytes - 1) || address % PAGE_BYTES + row_bytes > PAGE_BYTES ||
            rows->rooms[row] < access.row_lanes - 1U)
            continue;
        const char *own = (const char *)(planes + 1) + row * row_bytes;
        if ((mask >> first & whole_row) == whole_row)
#pragma GCC unroll 8
            for (size_t at = 0; at < row_bytes; at += access.row_stride) memcpy(host + at, own + at, bytes);
        else
            FOR_EACH_LANE (mask >> first & whole_row, lane)
                memcpy(host + (size_t)lane * access.row_stride, own + (size_t)lane * access.row_stride,
                       bytes);
        mask &= ~(whole_row << first);
    }
    return mask;
}

static void move_rows(struct abi_warp *warp, uint32_t mask, union abi_plane *planes, union abi_access access,
                      bool stores) {
    struct abi_rows rows;
    memcpy(&rows, planes, sizeof rows);
    size_t row_bytes = access.row_stride ? (size_t)access.row_stride * access.row_lanes : WIDEST_BYTES;
    FOR_EACH_LANE (mask, lane) {
        uint32_t row = lane / access.row_lanes, in_row = lane % access.row_lanes;
        size_t step = (size_t)in_row * access.row_stride;
        uint64_t address = rows.bases[row] + step + (in_row > rows.rooms[row] ? rows.jump : 0);
        access_move(warp, lane, access.space, address, (char *)(planes + 1) + row * row_bytes + step,
                    access.elements * access.element_bytes, stores);
    }
}

void *service_gather_rows(struct abi_warp *warp, uint32_t mask, union abi_plane *planes, uint64_t detail) {
    move_rows(warp, mask, planes, (union abi_access){detail}, false);
    return NULL;
}

void *service_scatter_rows(struct abi_warp *warp, uint32_t mask, union abi_plane *planes, uint64_t detail) {
    union abi_access access = {detail};
    uint32_t bytes = access.row_stride ? access.elements * access.element_bytes : 0;
    if (bytes == 1) mask = store_narrow_rows(warp, mask, planes, access, 1);
    if (bytes == 2) mask = store_narrow_rows(warp, mask, planes, access, 2);
    if (bytes == 4) mask = store_narrow_rows(warp, mask, planes, access, 4);
    if (bytes > 4) mask = store_narrow_rows(warp, mask, planes, access, bytes);
    move_rows(warp, mask, planes, access, true);
    return NULL;
}
