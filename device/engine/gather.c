/* Gathers and scatters. The first plane has the addresses, of 64 bits in global and generic space and of 32
 * in the others, or else indices; the next planes have each element.
 *
 * Neighbouring lanes often turn out to want neighbouring words, which the compiler could not prove. */
#include <string.h>

#include "device/abi/pages.h"
#include "device/engine/locate.h"

enum {
    WIDEST_BYTES = 32,
    SCATTERED_BYTES = 1 << 18,
    LINE_BYTES = 64,
    AHEAD_BYTES = 3072,
    FEW_LANES = 6, /* More are loaded together with the inactive ones, which saves a mispredicted branch. */
};

struct kind {
    uint32_t elements, element_bytes, bytes;
    bool stores;
};

INLINE void move(char *host, void *own, uint32_t bytes, bool stores) {
    memcpy(stores ? host : own, stores ? own : host, bytes);
}

/* Between a lane's elements in the planes and the same side by side. */
INLINE void move_elements(char *packed, union abi_plane *planes, uint32_t lane, struct kind kind,
                          bool packs) {
    for (size_t n = 0; n < kind.elements; n++)
        move(packed + n * kind.element_bytes, planes[1 + n].u8 + (size_t)lane * kind.element_bytes,
             kind.element_bytes, packs);
}

/* Memory is touched once, so that a 16-byte access that another worker races with does not tear. */
INLINE void move_lane(char *host, union abi_plane *planes, uint32_t lane, struct kind kind,
                      bool interleaved) {
    char packed[WIDEST_BYTES];
    if (kind.stores) move_elements(packed, planes, lane, kind, true);
    if (interleaved && kind.bytes > WORD_BYTES) {
        for (size_t done = 0; done < kind.bytes; done += WORD_BYTES)
            move(host + done * ABI_LANES, packed + done, WORD_BYTES, kind.stores);
    } else if (kind.bytes == sizeof(bytes16)) {
        if (kind.stores)
            host_store_untorn(host, *(unaligned_bytes16 *)packed);
        else
            *(unaligned_bytes16 *)packed = host_load_untorn(host);
    } else {
        move(host, packed, kind.bytes, kind.stores);
    }
    if (!kind.stores) move_elements(packed, planes, lane, kind, false);
}

static __attribute__((noinline)) void move_checked(struct abi_warp *warp, union abi_plane *planes,
                                                   uint32_t lane, union abi_access access, struct kind kind) {
    char packed[WIDEST_BYTES];
    if (kind.stores) move_elements(packed, planes, lane, kind, true);
    access_move(warp, lane, access.space, address_of(planes, access, lane), packed, kind.bytes, kind.stores);
    if (!kind.stores) move_elements(packed, planes, lane, kind, false);
}

/* If a part's words lie within one vector, they are a permutation of it. */
INLINE bool load_near(const struct located *located, uint32_t mask, uint32_t part, words *loaded) {
    words active = active_in(mask, part);
    words least = vector_least(located->parts[part] | ~active);
    words within = (located->parts[part] - least) & active;
    uint64_t start = least[0];
    if (!vector_is_zero(within & -(uint32_t)sizeof(words)) || start + sizeof(words) > located->bytes)
        return false;
    *loaded = vector_permute(*(const unaligned_words *)(located->host + start), within / WORD_BYTES);
    return true;
}

INLINE bool is_idle(uint32_t mask, uint32_t part) {
    return !(mask >> VECTOR_LANES * part & VECTOR_ALL_LANES);
}

/* Stores whole vectors: the kernel reads them so, and would stall on words that were stored one by one. */
INLINE void gather_words(const struct located *located, uint32_t mask, words *loaded) {
    uint32_t part = (uint32_t)__builtin_ctz(mask) / VECTOR_LANES;
    uint32_t apart =
        located->lanes[__builtin_ctz(mask)] -
        located->lanes[31 - __builtin_clz(mask & (uint32_t)VECTOR_ALL_LANES << VECTOR_LANES * part)];
    if (MIN(apart, -apart) < sizeof(words))
        while (part < PARTS && (is_idle(mask, part) || load_near(located, mask, part, &loaded[part]))) part++;
    const uint32_t *offsets = located_offsets(located);
    for (; part < PARTS; part++)
        loaded[part] = VECTOR_LOAD_WORDS(located->host, offsets + (size_t)VECTOR_LANES * part);
}

INLINE bool are_consecutive(const struct located *located, uint32_t part, uint32_t bytes) {
    return vector_is_zero(located->parts[part] ^
                          (located->lanes[(size_t)VECTOR_LANES * part] + vector_lane_numbers * bytes));
}

INLINE void move_part(const struct located *located, union abi_plane *planes, uint32_t part,
                      struct kind kind) {
    const uint32_t *offsets = located_offsets(located) + (size_t)VECTOR_LANES * part;
    char *host = located->host;
    if (kind.elements == 1 && (kind.bytes <= WORD_BYTES || !located->interleaved) &&
        offsets[VECTOR_LANES - 1] - offsets[0] == (VECTOR_LANES - 1) * kind.bytes &&
        are_consecutive(located, part, kind.bytes)) {
        move(host + offsets[0], planes[1].u8 + (size_t)VECTOR_LANES * part * kind.bytes,
             VECTOR_LANES * kind.bytes, kind.stores);
        return;
    }
    bool interleaved = kind.bytes > WORD_BYTES && located->interleaved;
#pragma GCC unroll 8
    for (uint32_t i = 0; i < VECTOR_LANES; i++)
        move_lane(host + offsets[i], planes, VECTOR_LANES * part + i, kind, interleaved);
}

INLINE bool are_scattered(const struct located *located, uint32_t mask) {
    if (located->bytes <= SCATTERED_BYTES) return false;
    uint32_t apart = located->lanes[__builtin_ctz(mask)] - located->lanes[31 - __builtin_clz(mask)];
    return MIN(apart, -apart) > SCATTERED_BYTES && __builtin_popcount(mask) > FEW_LANES;
}

INLINE void move_located(const struct located *located, uint32_t mask, union abi_plane *planes,
                         struct kind kind) {
    if (kind.stores && are_scattered(located, mask)) located_claim_lines(located);
    bool loads_all = !kind.stores && __builtin_popcount(mask) > FEW_LANES;
    if (loads_all && kind.elements == 1 && kind.bytes == WORD_BYTES) {
        gather_words(located, mask, (words *)(planes + 1));
    } else if (loads_all || mask == ABI_ALL_LANES) {
        for (uint32_t part = 0; part < PARTS; part++) move_part(located, planes, part, kind);
    } else {
        char *host = located->host;
        bool interleaved = located->interleaved;
        FOR_EACH_LANE (mask, lane) move_lane(host + located->lanes[lane], planes, lane, kind, interleaved);
    }
}

INLINE void move_far_apart(struct abi_warp *warp, uint32_t mask, union abi_plane *planes,
                           union abi_access access, struct kind kind) {
    char *const *pages = pages_for(warp->block->pages, kind.stores);
    FOR_EACH_LANE (mask, lane) {
        uint64_t address = address_of(planes, access, lane);
        char *host = access.space <= SPACE_GLOBAL && !(address & (kind.bytes - 1))
                         ? pages_translate(pages, address)
                         : NULL;
        if (host)
            move_lane(host, planes, lane, kind, false);
        else
            move_checked(warp, planes, lane, access, kind);
    }
}

/* X(elements, element_bytes) */
#define KINDS(X) \
    X(1, 1) X(1, 2) X(1, 4) X(1, 8) X(2, 1) X(2, 2) X(2, 4) X(2, 8) X(4, 1) X(4, 2) X(4, 4) X(4, 8) X(8, 4)
#define KIND(elements, element_bytes, stores) \
    (struct kind) { elements, element_bytes, (elements) * (element_bytes), stores }

static __attribute__((noinline)) void move_slowly(struct abi_warp *warp, uint32_t mask,
                                                  union abi_plane *planes, union abi_access access,
                                                  bool stores) {
    switch (10 * access.elements + access.element_bytes) {
#define X(elements, bytes)                                                         \
    case 10 * (elements) + (bytes):                                                \
        move_far_apart(warp, mask, planes, access, KIND(elements, bytes, stores)); \
        break;
        KINDS(X)
#undef X
    }
}

static __attribute__((noinline)) void move_generally(struct abi_warp *warp, uint32_t mask,
                                                     union abi_plane *planes, union abi_access access,
                                                     bool stores) {
    struct located located;
    for (uint32_t part = 0; access.addressing == BY_STRIDE && part < PARTS; part++)
        ((words *)planes)[part] = vector_lane_numbers + VECTOR_LANES * part;
    if (!locate(warp, mask, planes, access, stores, &located)) {
        move_slowly(warp, mask, planes, access, stores);
        return;
    }
    switch (10 * access.elements + access.element_bytes + 100 * stores) {
#define X(elements, bytes)                                                                              \
    case 10 * (elements) + (bytes): move_located(&located, mask, planes, KIND(elements, bytes, false)); \
        break;                                                                                          \
    case 10 * (elements) + (bytes) + 100:                                                               \
        move_located(&located, mask, planes, KIND(elements, bytes, true));                              \
        break;
        KINDS(X)
#undef X
    }
}

/* Returns false, having done nothing, unless the active lanes lie in the shared window or the last extent. */
INLINE bool move_strided(struct abi_warp *warp, uint32_t mask, union abi_plane *planes, enum space space,
                         struct kind kind) {
    const struct abi_indexed *form = (const struct abi_indexed *)planes;
    const struct abi_block *block = warp->block;
    struct extent window = space == SPACE_GLOBAL
                               ? *team_of(warp)->extents
                               : (struct extent){block->shared_base, block->shared_bytes, block->shared};
    uint64_t offset = form->base - window.address, stride = form->scale;
    if (offset >= window.bytes || offset + stride * (uint32_t)(31 - __builtin_clz(mask)) >= window.bytes ||
        offset & (kind.bytes - 1) || form->room < ABI_LANES - 1)
        return false;
    char *host = window.host + offset;
    if (kind.stores && space == SPACE_GLOBAL && stride < LINE_BYTES)
        for (uint64_t at = 0; at < stride * ABI_LANES; at += LINE_BYTES)
            host_prefetch_to_write(host + AHEAD_BYTES + at);
    if (mask != ABI_ALL_LANES) {
        FOR_EACH_LANE (mask, lane) move_lane(host + lane * stride, planes, lane, kind, false);
    } else if (kind.bytes == WORD_BYTES && !kind.stores) {
        uint64_t offsets[VECTOR_LANES];
        for (uint32_t i = 0; i < VECTOR_LANES; i++) offsets[i] = i * stride;
        for (uint32_t part = 0; part < PARTS; part++, host += VECTOR_LANES * stride)
            ((words *)(planes + 1))[part] = VECTOR_LOAD_WORDS(host, offsets);
    } else {
#pragma GCC unroll 32
        for (uint32_t lane = 0; lane < ABI_LANES; lane++, host += stride)
            move_lane(host, planes, lane, kind, false);
    }
    return true;
}

INLINE bool move_common(struct abi_warp *warp, uint32_t mask, union abi_plane *planes, enum space space,
                        enum abi_addressing addressing, struct kind kind) {
    if (addressing == BY_STRIDE) return move_strided(warp, mask, planes, space, kind);
    struct located located;
    union abi_access access = {.space = space, .elements = 1, .element_bytes = (uint8_t)kind.bytes};
    if (addressing == BY_INDICES ? !locate_in_array(warp, mask, planes, kind.bytes, &located)
                                 : !locate(warp, mask, planes, access, kind.stores, &located))
        return false;
    move_located(&located, mask, planes, kind);
    return true;
}

#define MOVER(name, stores, moved)                                                                         \
    void *service_##name(struct abi_warp *warp, uint32_t mask, union abi_plane *planes, uint64_t detail) { \
        if (!(moved)) move_generally(warp, mask, planes, (union abi_access){detail}, stores);              \
        return NULL;                                                                                       \
    }
#define COMMON_MOVER(verb, stores, space, addressing, bytes) \
    MOVER(verb##_##space##_##addressing##_##bytes, stores,   \
          move_common(warp, mask, planes, SPACE_##space, BY_##addressing, KIND(1, bytes, stores)))
#define GATHER(...) COMMON_MOVER(gather, false, __VA_ARGS__) COMMON_MOVER(scatter, true, __VA_ARGS__)
#include "device/abi/gathers.def"

MOVER(gather, false, false)
MOVER(scatter, true, false)
