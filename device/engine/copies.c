/* Asynchronous copies (PTX ISA 9.7.9.25). Each is complete when its instruction ends, which is one of the
 * orders that a GPU may choose. */
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "base/host/vector_basic.h"
#include "device/abi/pages.h"
#include "device/engine/copies.h"

#define INLINE static inline __attribute__((always_inline))

enum { BULK_UNIT = 16 }; /* Bulk copies' addresses and sizes are multiples of this. */
enum { INTO_L2 = 2 };
enum { RUN_BYTES = 64 }; /* Lanes that copy so many side by side do it as one. */

static void copy_lane_slowly(struct abi_warp *warp, uint32_t lane, uint32_t to, uint64_t from, uint32_t bytes,
                             uint32_t source_bytes) {
    char *target = access_locate(warp, lane, SPACE_SHARED, to, bytes, true);
    memset(target, 0, bytes);
    if (source_bytes)
        memcpy(target, access_locate(warp, lane, SPACE_GLOBAL, from, bytes, false),
               source_bytes < bytes ? source_bytes : bytes);
}

/* Where a warp's lanes copy to and from: in shared memory, and in the page of its first lane. */
struct offsets {
    _Alignas(words) uint32_t to[ABI_LANES], from[ABI_LANES];
};

/* Returns whether every active lane makes a whole, aligned copy between those two. `gaps` gets the lanes
 * that do not go on where the one before ends, or more. */
INLINE bool find_offsets(const struct abi_block *block, uint32_t mask, const union abi_plane *planes,
                         uint32_t bytes, struct offsets *offsets, uint32_t *gaps) {
    uint64_t page = planes[1].u64[__builtin_ctz(mask)] & -PAGE_BYTES;
    uint32_t sound = 0, joined = 0;
#pragma GCC unroll 4
    for (unsigned lane = 0; lane < ABI_LANES; lane += VECTOR_LANES) {
        const long_words *addresses = (const long_words *)&planes[1].u64[lane];
        long_words first = addresses[0] ^ page, second = addresses[1] ^ page;
        words to = *(const words *)&planes[0].u32[lane] - block->shared_base,
              from = vector_low_words(first, second);
        words flaws = vector_high_words(first, second) | from >> PAGE_SHIFT | ((to | from) & (bytes - 1)) |
                      (*(const words *)&planes[2].u32[lane] ^ bytes);
        sound |= vector_bits((flaws == 0) & (to < (block->shared_bytes & -bytes))) << lane;
        words before = vector_lane_numbers - 1;
        joined |= vector_bits((to - vector_permute(to, before) == bytes) &
                              (from - vector_permute(from, before) == bytes))
                  << lane;
        *(words *)&offsets->to[lane] = to;
        *(words *)&offsets->from[lane] = from;
    }
    *gaps = ~joined;
    return !(mask & ~sound);
}

/* A tile's rows are far apart, and too many for the CPU's prefetchers. The next tile mostly continues them.
 */
INLINE void copy_runs(char *shared, const char *page, struct offsets *offsets, uint32_t run, uint32_t bytes) {
    __asm__("" : "+m"(*offsets)); /* They are quicker to load than to extract. */
    uint32_t row = run;
    while (row < ABI_LANES && offsets->from[row] - offsets->from[0] == row * bytes) row *= 2;
#pragma GCC unroll 8
    for (unsigned lane = 0; lane < ABI_LANES; lane += run) {
        const char *from = page + offsets->from[lane];
        __builtin_prefetch(from + row * bytes, 0, INTO_L2);
        for (unsigned done = 0; done < run * bytes; done += sizeof(words))
            *(unaligned_words *)(shared + offsets->to[lane] + done) = *(const unaligned_words *)(from + done);
    }
}

/* A warp's sources mostly lie in one page, and neighbouring lanes mostly copy neighbouring bytes. */
INLINE void copy_lanes(struct abi_warp *warp, uint32_t mask, const union abi_plane *planes, uint32_t bytes) {
    const struct abi_block *block = warp->block;
    const uint32_t *to = planes[0].u32, *source_bytes = planes[2].u32;
    const uint64_t *from = planes[1].u64;
    char *shared = block->shared, *const *pages = block->pages;
    uint32_t base = block->shared_base, limit = block->shared_bytes & -bytes, gaps;
    struct offsets offsets;
    const char *page = find_offsets(block, mask, planes, bytes, &offsets, &gaps)
                           ? pages_translate(pages, from[__builtin_ctz(mask)] & -PAGE_BYTES)
                           : NULL;
    const uint32_t run = MIN(RUN_BYTES / bytes, VECTOR_LANES), heads = ABI_ALL_LANES / ((1U << run) - 1);
    if (page && mask == ABI_ALL_LANES && !(gaps & ~heads)) {
        copy_runs(shared, page, &offsets, run, bytes);
        return;
    }
    if (page) {
        FOR_EACH_LANE (mask, lane) memcpy(shared + offsets.to[lane], page + offsets.from[lane], bytes);
        return;
    }
    FOR_EACH_LANE (mask, lane) {
        uint32_t offset = to[lane] - base;
        const char *source = pages_translate(pages, from[lane]);
        if (source && offset < limit && !((offset | from[lane]) & (bytes - 1)) && source_bytes[lane] == bytes)
            memcpy(shared + offset, source, bytes);
        else
            copy_lane_slowly(warp, lane, to[lane], from[lane], bytes, source_bytes[lane]);
    }
}

/* The planes hold 32-bit shared addresses, global addresses, and how many of the bytes are not zero fill. */
void *service_copy(struct abi_warp *warp, uint32_t mask, union abi_plane *planes, uint64_t bytes) {
    if (bytes == 16)
        copy_lanes(warp, mask, planes, 16);
    else if (bytes == 8)
        copy_lanes(warp, mask, planes, 8);
    else
        copy_lanes(warp, mask, planes, 4);
    return NULL;
}

/* Returns whether the lanes of a row are neighbours whose bytes lie in one page, and so are copied. */
INLINE bool copy_row(const struct abi_block *block, uint32_t lanes, uint32_t to, uint64_t from,
                     uint32_t bytes) {
    uint32_t first = (uint32_t)__builtin_ctz(lanes), length = (uint32_t)__builtin_popcount(lanes) * bytes;
    to += first * bytes - block->shared_base, from += first * bytes, lanes >>= first;
    const char *source = pages_translate(block->pages, from);
    if (!source || (lanes & (lanes + 1)) || ((to | from) & (bytes - 1)) ||
        from % PAGE_BYTES + length > PAGE_BYTES || (uint64_t)to + length > block->shared_bytes)
        return false;
    char *target = block->shared + to;
    uint32_t done = 0;
    for (; done + RUN_BYTES <= length; done += RUN_BYTES) {
        __builtin_prefetch(source + length + done, 0, INTO_L2); /* See copy_runs. */
        for (uint32_t at = done; at < done + RUN_BYTES; at += sizeof(words))
            *(unaligned_words *)(target + at) = *(const unaligned_words *)(source + at);
    }
    if (done < length) memcpy(target + done, source + done, length - done);
    return true;
}

/* Whole copies whose addresses count up along each row. The first plane is an abi_rows for the sources, and
 * the second has each row's shared address. */
void *service_copy_rows(struct abi_warp *warp, uint32_t mask, union abi_plane *planes, uint64_t detail) {
    const struct abi_rows *rows = (const struct abi_rows *)planes;
    const uint32_t bytes = (union abi_access){detail}.element_bytes,
                   width = (union abi_access){detail}.row_lanes;
    for (uint32_t row = 0, first = 0; first < ABI_LANES; row++, first += width) {
        uint32_t lanes = mask >> first & ABI_ALL_LANES >> (ABI_LANES - width), to = planes[1].u32[row];
        if (!lanes ||
            (rows->rooms[row] >= width - 1 && copy_row(warp->block, lanes, to, rows->bases[row], bytes)))
            continue;
        FOR_EACH_LANE (lanes, n)
            copy_lane_slowly(warp, first + n, to + n * bytes,
                             rows->bases[row] + n * bytes + (n > rows->rooms[row] ? rows->jump : 0), bytes,
                             bytes);
    }
    return NULL;
}

char *copies_locate(struct abi_warp *warp, uint32_t lane, enum space space, uint64_t address, uint32_t *bytes,
                    bool stores) {
    char *host = access_locate(warp, lane, space, address, BULK_UNIT, stores);
    uint64_t room = PAGE_BYTES - address % PAGE_BYTES;
    if (*bytes <= BULK_UNIT) return host;
    if (space != SPACE_GLOBAL)
        access_locate(warp, lane, space, address + *bytes - BULK_UNIT, BULK_UNIT, stores);
    else if (!pages_translate(warp->block->pages, address))
        *bytes = BULK_UNIT;
    else if (*bytes > room)
        *bytes = (uint32_t)room;
    return host;
}

void copies_deliver(union abi_access access, char *to, const char *from, uint32_t bytes) {
    if (!access.element_bytes) {
        memmove(to, from, bytes);
        return;
    }
    for (uint32_t done = 0; done < bytes; done += access.element_bytes) {
        union abi_plane operand;
        memcpy(&operand, from + done, access.element_bytes);
        atomics_update(access, to + done, 1, &operand);
    }
}

static void copy_range(struct abi_warp *warp, uint32_t lane, union abi_bulk_detail detail, uint64_t to,
                       uint64_t from, uint32_t bytes) {
    union abi_access access = {.space = detail.to_space,
                               .element_bytes = detail.element_bytes,
                               .atomic = detail.atomic,
                               .format = detail.format,
                               .keeps_denormals = true};
    if (team_of(warp)->watch) {
        watcher->range(warp, lane, detail.from_space, from, bytes, WATCHED_READ);
        watcher->range(warp, lane, detail.to_space, to, bytes,
                       detail.element_bytes ? WATCHED_UPDATE : WATCHED_WRITE);
    }
    for (uint32_t piece; (piece = bytes); bytes -= piece, to += piece, from += piece) {
        const char *source = copies_locate(warp, lane, detail.from_space, from, &piece, false);
        char *target = copies_locate(warp, lane, detail.to_space, to, &piece, true);
        copies_deliver(access, target, source, piece);
    }
}

/* The planes hold the target and source addresses, 32-bit sizes, then the mbarrier's address for a target in
 * shared memory, and 32-bit sets of blocks for a multicast. */
void *service_copy_bulk(struct abi_warp *warp, uint32_t mask, union abi_plane *planes, uint64_t bits) {
    union abi_bulk_detail detail = {bits};
    FOR_EACH_LANE (mask, lane) {
        uint32_t bytes = planes[2].u32[lane];
        if (bytes % BULK_UNIT)
            fault_raise(warp, lane, STATUS_ILLEGAL_INSTRUCTION,
                        "made a bulk copy of %" PRIu32 " bytes, which is no multiple of %d", bytes,
                        BULK_UNIT);
        FOR_EACH_LANE (detail.multicasts ? planes[4].u32[lane] : 1, rank) {
            uint64_t to = planes[0].u64[lane];
            copy_range(warp, lane, detail, detail.multicasts ? copies_in_block(to, rank) : to,
                       planes[1].u64[lane], bytes);
            if (detail.to_space == SPACE_GLOBAL) continue;
            uint64_t barrier = planes[3].u64[lane];
            mbarriers_complete_bytes(warp, lane, detail.to_space,
                                     detail.multicasts ? copies_in_block(barrier, rank) : barrier, bytes);
        }
    }
    team_of(warp)->changing |= detail.to_space == SPACE_GLOBAL;
    return NULL;
}

/* The planes hold the addresses of the response and of its mbarrier. A request may always fail, and ours do:
 * a block that starts anew costs us nothing, and so stays in the order that its successors may count on. */
void *service_try_cancel(struct abi_warp *warp, uint32_t mask, union abi_plane *planes, uint64_t bits) {
    union abi_bulk_detail detail = {bits};
    FOR_EACH_LANE (mask, lane) {
        uint64_t response = planes[0].u64[lane], barrier = planes[1].u64[lane];
        enum space space = detail.multicasts ? SPACE_CLUSTER : detail.to_space;
        if (detail.to_space == SPACE_GENERIC) {
            space = access_resolve(&response);
            if (space != SPACE_CLUSTER || access_resolve(&barrier) != SPACE_CLUSTER)
                fault_raise(warp, lane, STATUS_ILLEGAL_ADDRESS,
                            "gave clusterlaunchcontrol an address that is not in shared memory");
        }
        uint32_t blocks = detail.multicasts ? team_of(warp)->grid->model.cluster_blocks : 1;
        for (uint32_t rank = 0; rank < blocks; rank++) {
            uint64_t to = detail.multicasts ? copies_in_block(response, rank) : response;
            if (team_of(warp)->watch) watcher->range(warp, lane, space, to, BULK_UNIT, WATCHED_WRITE);
            memset(access_locate(warp, lane, space, to, BULK_UNIT, true), 0, BULK_UNIT);
            mbarriers_complete_bytes(warp, lane, space,
                                     detail.multicasts ? copies_in_block(barrier, rank) : barrier, BULK_UNIT);
        }
    }
    return NULL;
}
