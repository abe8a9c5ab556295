/* One warp's access to memory, and what the hardware needs to serve it. Pure functions of a profile. */
#pragma once

#include "device/abi/sheet.h"
#include "device/gpu/profiles/profile.h"

enum { WORD_BYTES = 4, LINE_SECTORS = LINE_BYTES / SECTOR_BYTES, SECTOR_WORDS = SECTOR_BYTES / WORD_BYTES };

/* These follow the words in keys.def. */
enum coalescing { COALESCING_IN_ORDER, COALESCING_SEGMENTS, COALESCING_LINES, COALESCING_SECTORS };
enum broadcast { BROADCAST_ONE_WORD, BROADCAST_EVERY_WORD };
enum l1_holds { L1_HOLDS_NOTHING, L1_HOLDS_LOCAL, L1_HOLDS_ALL };

struct request {
    uint32_t lanes;
    uint32_t bytes;                /* Of each lane: a power of two up to 16, */
    uint64_t addresses[ABI_LANES]; /* to which these are aligned. */
};

/* From a slot of SLOT_ROWS. Outside global memory, only the addresses' low 32 bits count. */
static inline void request_from_rows(const struct sheet *sheet, const struct sheet_access *access,
                                     const uint64_t *bases, uint32_t lanes, struct request *request) {
    uint64_t kept = access->space <= SPACE_GLOBAL ? UINT64_MAX : UINT32_MAX;
    request->lanes = lanes;
    request->bytes = access->bytes;
    for (uint32_t first = 0; first < ABI_LANES; first += sheet->row_lanes, bases += access->rows > 1) {
        uint64_t address = *bases + (uint64_t)access->offset;
        for (uint32_t lane = first; lane < first + sheet->row_lanes;
             lane++, address += (uint64_t)access->stride)
            request->addresses[lane] = address & kept;
    }
}

struct line_use {
    uint64_t line;
    uint32_t words; /* A bit for each that is touched. */
};

static inline uint32_t words_at(uint64_t address, uint32_t bytes) {
    return ((UINT32_C(1) << (bytes + WORD_BYTES - 1) / WORD_BYTES) - 1) << address % LINE_BYTES / WORD_BYTES;
}

/* A bit for each sector that has any of the words. */
static inline uint32_t sectors_of(uint32_t words) {
    return (words & 0xff ? 1 : 0) | (words & 0xff00 ? 2 : 0) | (words & 0xff0000 ? 4 : 0) |
           (words >> 24 ? 8 : 0);
}

static inline uint32_t count_sectors(uint32_t sectors) {
    return UINT64_C(0x4332322132212110) >> 4 * sectors & 7;
}

/* coalescing.c. Lists the distinct lines, and returns how many there are. */
unsigned request_lines(const struct request *request, struct line_use lines[ABI_LANES]);

struct transactions {
    uint32_t count, sectors;
    uint32_t passes;         /* Through the load/store unit and L1. */
    uint32_t needed_sectors; /* If the same bytes lay side by side. */
};

struct transactions request_transactions(const struct profile *profile, const struct request *request,
                                         const struct line_use *lines, unsigned line_count, bool stores);
/* The most lanes that name one address of a sector, summed over a line. */
uint32_t request_repeats(const struct request *request, uint64_t line);

/* banks.c */
struct wavefronts {
    uint32_t count, needed; /* Needed if no bank were asked twice. */
};

/* With `one_by_one`, lanes that name the same word conflict too, as those of an atomic do. */
struct wavefronts request_wavefronts(const struct profile *profile, const struct request *request,
                                     bool one_by_one);
/* For the constant cache. */
uint32_t request_distinct_addresses(const struct request *request);
