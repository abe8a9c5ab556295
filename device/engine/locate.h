/* Finds where a warp's addresses are in the host's memory. Usually all lanes point into one window or extent,
 * and then they are checked as vectors. */
#pragma once

#include <sys/param.h>

#include "base/host/vector_basic.h"
#include "device/engine/engine.h"

/* With constant arguments, these become one tight loop for each kind of access. */
#define INLINE static inline __attribute__((always_inline))

/* A part of a warp is one vector of its lanes. */
enum { PARTS = ABI_LANES / VECTOR_LANES, WORD_BYTES = 4 };

struct located {
    union { /* From `host`. An inactive lane's can be read too. */
        words parts[PARTS];
        uint32_t lanes[ABI_LANES];
    };
    char *host;
    uint32_t bytes;   /* That can be read from there. */
    bool interleaved; /* Local memory: the words of one lane lie a vector apart. */
};

/* Makes the compiler load them one by one, which is faster than extracting them from vectors. */
INLINE const uint32_t *located_offsets(const struct located *located) {
    const uint32_t *offsets = located->lanes;
    __asm__("" : "+r"(offsets) : : "memory");
    return offsets;
}

/* Stores leave the core in order, so each would wait for its line alone. */
INLINE void located_claim_lines(const struct located *located) {
    const uint32_t *offsets = located_offsets(located);
#pragma GCC unroll 32
    for (uint32_t lane = 0; lane < ABI_LANES; lane++) host_prefetch_to_write(located->host + offsets[lane]);
}

INLINE words active_in(uint32_t mask, uint32_t part) {
    words bits = 1 << (vector_lane_numbers + VECTOR_LANES * part);
    return (words)((mask & bits) == bits);
}
/* Zero in the lanes that are at most `limit`. */
INLINE words above(words x, uint32_t limit) { return vector_max_words(x, (words){0} + limit) ^ limit; }

INLINE uint64_t address_of(const union abi_plane *planes, union abi_access access, uint32_t lane) {
    if (access.addressing == BY_ADDRESSES)
        return access.space <= SPACE_GLOBAL ? planes->u64[lane] : planes->u32[lane];
    const struct abi_indexed *form = (const struct abi_indexed *)planes;
    int64_t index = access.signed_indices ? (int64_t)(int32_t)form->indices[lane] : form->indices[lane];
    uint64_t address = form->base + (uint64_t)index * form->scale + (lane > form->room ? form->jump : 0);
    return access.space <= SPACE_GLOBAL ? address : (uint32_t)address;
}

INLINE struct extent window_around(struct abi_warp *warp, enum space space, uint64_t address, bool stores,
                                   bool *interleaved) {
    const struct abi_block *block = warp->block;
    uint64_t offset = address;
    if (space == SPACE_GENERIC) space = access_resolve(&offset);
    uint64_t window = address - offset;
    *interleaved = space == SPACE_LOCAL;
    if (space <= SPACE_GLOBAL) return *extent_around(warp, address);
    if (space <= SPACE_CLUSTER)
        return (struct extent){window + block->shared_base, block->shared_bytes, block->shared};
    if (space == SPACE_LOCAL) return (struct extent){window, block->local_bytes, warp->local};
    if (space == SPACE_CONSTANT)
        return (struct extent){window, block->constant_bytes, (char *)block->constants};
    return (struct extent){window, stores ? 0 : block->parameter_bytes, (char *)block->parameters};
}

INLINE bool offset_addresses(const union abi_plane *planes, bool wide, uint32_t mask, struct extent window,
                             uint32_t bytes, words offsets[PARTS]) {
    words wrong = {0};
    for (uint32_t part = 0; part < PARTS; part++) {
        words low = ((const words *)planes)[part] - (uint32_t)window.address, high = {0};
        if (wide) {
            long_words first = ((const long_words *)planes)[2 * part] - window.address;
            long_words second = ((const long_words *)planes)[2 * part + 1] - window.address;
            low = vector_low_words(first, second);
            high = vector_high_words(first, second);
        }
        words active = active_in(mask, part);
        offsets[part] = low &= active;
        wrong |= (high & active) | (low & (bytes - 1)) | above(low, (uint32_t)window.bytes - bytes);
    }
    return vector_is_zero(wrong);
}

/* Indices are measured from the first lane's, which is at `offset`. Those that pass lie within the window's
 * 32 bits of it, so an index that only seems near, by wrapping around, is cut off by the type's own range. */
INLINE bool offset_indices(const union abi_plane *planes, bool is_signed, uint32_t mask, uint64_t offset,
                           struct extent window, uint32_t bytes, words offsets[PARTS]) {
    const struct abi_indexed *form = (const struct abi_indexed *)planes;
    if (offset > window.bytes - bytes || offset & (bytes - 1) || form->room < ABI_LANES - 1) return false;
    uint32_t scale = form->scale, first = form->indices[__builtin_ctz(mask)];
    uint32_t rank = first ^ (is_signed ? 1U << 31 : 0), shift = (uint32_t)__builtin_ctz(scale);
    uint32_t before = (uint32_t)offset, after = (uint32_t)(window.bytes - bytes - offset);
    before = MIN(scale >> shift == 1 ? before >> shift : before / scale, rank);
    after = MIN(scale >> shift == 1 ? after >> shift : after / scale, ~rank);
    words wrong = {0};
    for (uint32_t part = 0; part < PARTS; part++) {
        words steps = (((const words *)form->indices)[part] - (first - before)) & active_in(mask, part);
        wrong |= above(steps, before + after);
        offsets[part] = steps * scale + ((uint32_t)offset - before * scale);
    }
    return vector_is_zero(wrong);
}

/* Returns whether all active lanes are aligned and in one window. */
INLINE bool locate(struct abi_warp *warp, uint32_t mask, const union abi_plane *planes,
                   union abi_access access, bool stores, struct located *located) {
    uint32_t bytes = (uint32_t)access.elements * access.element_bytes;
    uint64_t first = address_of(planes, access, (uint32_t)__builtin_ctz(mask));
    struct extent window = window_around(warp, access.space, first, stores, &located->interleaved);
    if (window.bytes < bytes) return false;
    bool found = access.addressing != BY_ADDRESSES
                     ? offset_indices(planes, access.signed_indices, mask, first - window.address, window,
                                      bytes, located->parts)
                 : access.space <= SPACE_GLOBAL
                     ? offset_addresses(planes, true, mask, window, bytes, located->parts)
                     : offset_addresses(planes, false, mask, window, bytes, located->parts);
    located->host = window.host;
    located->bytes = (uint32_t)window.bytes;
    if (!located->interleaved) return found;
    located->bytes *= ABI_LANES;
    for (uint32_t part = 0; part < PARTS; part++)
        located->parts[part] = (located->parts[part] & -WORD_BYTES) * ABI_LANES +
                               (vector_lane_numbers + VECTOR_LANES * part) * WORD_BYTES +
                               located->parts[part] % WORD_BYTES;
    return found;
}

/* The same, for indices that count upwards from a base in the last extent. Their checks wait for nothing but
 * the indices themselves. */
INLINE bool locate_in_array(struct abi_warp *warp, uint32_t mask, const union abi_plane *planes,
                            uint32_t bytes, struct located *located) {
    const struct abi_indexed *form = (const struct abi_indexed *)planes;
    const struct extent *extent = team_of(warp)->extents;
    uint64_t offset = form->base - extent->address;
    if (offset >= extent->bytes || offset & (bytes - 1) || form->room < ABI_LANES - 1) return false;
    located->host = extent->host + offset;
    located->bytes = (uint32_t)MIN(extent->bytes - offset, INT32_MAX);
    located->interleaved = false;
    uint32_t scale = form->scale, last = located->bytes - bytes;
    last = scale == bytes ? last / bytes : last / scale;
    words highest = {0};
    for (uint32_t part = 0; part < PARTS; part++) {
        words indices = ((const words *)form->indices)[part] & active_in(mask, part);
        highest = vector_max_words(highest, indices);
        located->parts[part] = scale == bytes ? indices * bytes : indices * scale;
    }
    return vector_is_zero(above(highest, last));
}
