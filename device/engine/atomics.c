/* atom and red (PTX ISA 9.7.13.5). Lanes take effect in ascending order. Shared memory belongs to one worker,
 * so it needs no atomic instruction; in global memory, neighbouring lanes with one address share a single
 * one. */
#include <math.h>
#include <string.h>

#include "device/engine/locate.h"

union number {
    uint64_t bits;
    float single;
    double wide;
};

static float widen_short(uint16_t bits, enum abi_format format) {
    return format == FORMAT_HALF ? host_from_half(bits) : (union number){.bits = (uint64_t)bits << 16}.single;
}

static uint16_t narrow_short(float x, enum abi_format format) {
    if (isnan(x)) return 0x7fff;
    uint32_t bits = (uint32_t)(union number){.single = x}.bits;
    return format == FORMAT_HALF ? host_to_half(x) : (uint16_t)((bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}

static uint64_t apply_to_shorts(union abi_access access, uint64_t old, uint64_t a) {
    uint64_t result = 0;
    for (unsigned shift = 0; shift < 8U * access.element_bytes; shift += 16) {
        float x = widen_short((uint16_t)(old >> shift), access.format),
              y = widen_short((uint16_t)(a >> shift), access.format);
        bool x_is_less = x < y || (x == y && signbit(x));
        float z = access.atomic == ATOMIC_ADD                                             ? x + y
                  : isnan(y) || (!isnan(x) && x_is_less == (access.atomic == ATOMIC_MIN)) ? x
                                                                                          : y;
        result |= (uint64_t)narrow_short(z, access.format) << shift;
    }
    return result;
}

static float flushed(float x, bool flushes) {
    return flushes && __builtin_expect_with_probability(fabsf(x) < 0x1p-126F, 0, 0.999) ? copysignf(0, x) : x;
}

/* In global memory, single precision flushes denormals. */
INLINE uint64_t add_floats(union abi_access access, union number old, union number a) {
    /* In global memory, double precision passes a NaN on as it is. */
    if (access.element_bytes == 8 && access.space == SPACE_GLOBAL && isunordered(old.wide, a.wide))
        return isnan(a.wide) ? a.bits : old.bits;
    if (access.element_bytes == 8) return (union number){.wide = old.wide + a.wide}.bits;
    bool flushes = access.space == SPACE_GLOBAL && !access.keeps_denormals;
    float sum = flushed(flushed(old.single, flushes) + flushed(a.single, flushes), flushes);
    return isnan(sum) ? INT32_MAX : (uint32_t)(union number){.single = sum}.bits;
}

INLINE uint64_t apply(union abi_access access, uint64_t old, uint64_t a, uint64_t b) {
    if (access.format == FORMAT_FLOAT) return add_floats(access, (union number){old}, (union number){a});
    if (access.format > FORMAT_FLOAT) return apply_to_shorts(access, old, a);
    uint64_t sign = access.format == FORMAT_SIGNED ? UINT64_C(1) << (8 * access.element_bytes - 1) : 0;
    switch (access.atomic) {
    case ATOMIC_ADD: return old + a;
    case ATOMIC_MIN: return (a ^ sign) < (old ^ sign) ? a : old;
    case ATOMIC_MAX: return (a ^ sign) > (old ^ sign) ? a : old;
    case ATOMIC_INC: return old >= a ? 0 : old + 1;
    case ATOMIC_DEC: return old == 0 || old > a ? a : old - 1;
    case ATOMIC_AND: return old & a;
    case ATOMIC_OR: return old | a;
    case ATOMIC_XOR: return old ^ a;
    case ATOMIC_EXCHANGE: return a;
    default: return old == a ? b : old;
    }
}

uint64_t atomics_apply(union abi_access access, uint64_t old, uint64_t a, uint64_t b) {
    return apply(access, old, a, b);
}

INLINE uint64_t get(const void *at, unsigned bytes) {
    return bytes == 4   ? __atomic_load_n((const uint32_t *)at, __ATOMIC_RELAXED)
           : bytes == 8 ? __atomic_load_n((const uint64_t *)at, __ATOMIC_RELAXED)
                        : __atomic_load_n((const uint16_t *)at, __ATOMIC_RELAXED);
}

INLINE void put(void *at, unsigned bytes, uint64_t bits) {
    if (bytes == 4)
        *(uint32_t *)at = (uint32_t)bits;
    else if (bytes == 8)
        *(uint64_t *)at = bits;
    else
        *(uint16_t *)at = (uint16_t)bits;
}

INLINE bool replace(void *at, unsigned bytes, uint64_t old, uint64_t bits) {
    return bytes == 4   ? __sync_bool_compare_and_swap((uint32_t *)at, (uint32_t)old, (uint32_t)bits)
           : bytes == 8 ? __sync_bool_compare_and_swap((uint64_t *)at, old, bits)
                        : __sync_bool_compare_and_swap((uint16_t *)at, (uint16_t)old, (uint16_t)bits);
}

INLINE uint64_t fetch_add(void *at, unsigned bytes, uint64_t added) {
    return bytes == 4 ? __atomic_fetch_add((uint32_t *)at, (uint32_t)added, __ATOMIC_SEQ_CST)
                      : __atomic_fetch_add((uint64_t *)at, added, __ATOMIC_SEQ_CST);
}

INLINE uint64_t operand(const union abi_plane *plane, uint32_t lane, unsigned bytes) {
    return get(plane->u8 + (size_t)lane * bytes, bytes);
}

/* Applies a lane's operands, which lie in one plane, or for a compare-and-swap in two. */
INLINE uint64_t apply_lane(union abi_access access, uint64_t old, const union abi_plane *operands,
                           uint32_t lane) {
    unsigned bytes = access.element_bytes;
    uint64_t b = access.atomic == ATOMIC_COMPARE_SWAP ? operand(operands + 1, lane, bytes) : 0;
    uint64_t bits = apply(access, old, operand(operands, lane, bytes), b);
    return bytes == 8 ? bits : bytes == 4 ? (uint32_t)bits : (uint16_t)bits;
}

/* These replace operands by the old values, and return whether memory changed. An update that changes nothing
 * is only a load, which leaves the line with the other workers too. */
INLINE bool update_run(union abi_access access, char *host, uint32_t lanes, union abi_plane *operands) {
    unsigned bytes = access.element_bytes;
    uint64_t found[ABI_LANES], old, bits;
    do {
        bits = old = get(host, bytes);
        FOR_EACH_LANE (lanes, lane) {
            found[lane] = bits;
            bits = apply_lane(access, bits, operands, lane);
        }
        if (access.space != SPACE_GLOBAL) put(host, bytes, bits);
    } while (access.space == SPACE_GLOBAL && bits != old && !replace(host, bytes, old, bits));
    if (!access.unused_result)
        FOR_EACH_LANE (lanes, lane) put(operands->u8 + (size_t)lane * bytes, bytes, found[lane]);
    return bits != old;
}

INLINE bool update_lane(union abi_access access, char *host, uint32_t lane, union abi_plane *operands) {
    unsigned bytes = access.element_bytes;
    uint64_t old, bits;
    if (access.space != SPACE_GLOBAL) {
        put(host, bytes, bits = apply_lane(access, old = get(host, bytes), operands, lane));
    } else if (access.atomic == ATOMIC_ADD && access.format != FORMAT_FLOAT) {
        uint64_t added = operand(operands, lane, bytes);
        old = fetch_add(host, bytes, added);
        bits = old + added;
    } else {
        do {
            bits = apply_lane(access, old = get(host, bytes), operands, lane);
            if (__builtin_expect(bits == old, access.atomic != ATOMIC_ADD)) {
                if (!access.unused_result) put(operands->u8 + (size_t)lane * bytes, bytes, old);
                return false;
            }
        } while (!replace(host, bytes, old, bits));
    }
    if (!access.unused_result) put(operands->u8 + (size_t)lane * bytes, bytes, old);
    return bits != old;
}

bool atomics_update(union abi_access access, char *host, uint32_t lanes, union abi_plane *operands) {
    __atomic_thread_fence(__ATOMIC_RELEASE); /* The fences give a mere load the order of an update. */
    bool changed = update_run(access, host, lanes, operands);
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    return changed;
}

static bool update_128_bits(union abi_access access, char *host, uint32_t lane, union abi_plane *operands) {
    __uint128_t *at = (__uint128_t *)host,
                a = (__uint128_t)operands[1].u64[lane] << 64 | operands[0].u64[lane], old, bits;
    do {
        bits = old = __sync_val_compare_and_swap(at, 0, 0);
        if (access.atomic == ATOMIC_EXCHANGE)
            bits = a;
        else if (old == a)
            bits = (__uint128_t)operands[3].u64[lane] << 64 | operands[2].u64[lane];
    } while (!__sync_bool_compare_and_swap(at, old, bits));
    operands[0].u64[lane] = (uint64_t)old;
    operands[1].u64[lane] = (uint64_t)(old >> 64);
    return bits != old;
}

/* Whether the first two lanes or the last two share an address. Then many will. */
INLINE bool has_runs(const struct located *located, uint32_t mask) {
    uint32_t first = (uint32_t)__builtin_ctz(mask), last = 31 - (uint32_t)__builtin_clz(mask);
    const uint32_t *offsets = located_offsets(located);
    return first != last && (offsets[first] == offsets[__builtin_ctz(mask & (mask - 1))] ||
                             offsets[last] == offsets[31 - __builtin_clz(mask ^ 1U << last)]);
}

INLINE bool update_located(union abi_access access, const struct located *located, uint32_t mask,
                           bool by_runs, union abi_plane *operands, bool unused_result) {
    const uint32_t *offsets = located_offsets(located);
    char *host = located->host;
    bool changed = false;
    if (by_runs) {
        while (mask) {
            uint32_t offset = offsets[__builtin_ctz(mask)], rest = mask & (mask - 1);
            while (rest && offsets[__builtin_ctz(rest)] == offset) rest &= rest - 1;
            changed |= update_run(access, host + offset, mask ^ rest, operands);
            mask = rest;
        }
    } else if (mask == ABI_ALL_LANES && unused_result) {
        access.unused_result = true;
#pragma GCC unroll 8
        for (uint32_t lane = 0; lane < ABI_LANES; lane++)
            changed |= update_lane(access, host + offsets[lane], lane, operands);
    } else {
        FOR_EACH_LANE (mask, lane) changed |= update_lane(access, host + offsets[lane], lane, operands);
    }
    return changed;
}

/* X(atomic, format): those that get loops of their own, for 4 bytes and for 8. */
#define COMMON_ATOMICS(X) \
    X(ADD, UNSIGNED)      \
    X(ADD, FLOAT)         \
    X(MIN, UNSIGNED)      \
    X(MIN, SIGNED)        \
    X(MAX, UNSIGNED)      \
    X(MAX, SIGNED) X(OR, UNSIGNED) X(AND, UNSIGNED) X(EXCHANGE, UNSIGNED) X(COMPARE_SWAP, UNSIGNED)

/* Returns false, having done nothing, unless the atomic is a common one and its lanes lie in shared memory or
 * in one extent. */
INLINE bool update_common(struct abi_warp *warp, uint32_t mask, union abi_plane *planes,
                          union abi_access named, enum space space, uint8_t bytes) {
    const struct abi_block *block = warp->block;
    struct extent window = space == SPACE_SHARED
                               ? (struct extent){block->shared_base, block->shared_bytes, block->shared}
                               : *extent_around(warp, planes->u64[__builtin_ctz(mask)]);
    struct located located;
    if (!window.bytes || !offset_addresses(planes, true, mask, window, bytes, located.parts)) return false;
    located.host = window.host;
    bool by_runs = space == SPACE_GLOBAL && has_runs(&located, mask);
    /* A locked instruction waits for its line alone, so all are asked for first. */
    if (space == SPACE_GLOBAL && !by_runs && (named.atomic == ATOMIC_ADD || named.atomic >= ATOMIC_EXCHANGE))
        located_claim_lines(&located);
    enum abi_format format =
        named.atomic == ATOMIC_ADD && named.format == FORMAT_SIGNED ? FORMAT_UNSIGNED : named.format;
    bool changed;
    __atomic_thread_fence(__ATOMIC_RELEASE);
    switch (10 * named.atomic + format) {
#define X(what, as)                                                                                      \
    case 10 * ATOMIC_##what + FORMAT_##as:                                                               \
        changed = update_located(                                                                        \
            (union abi_access){                                                                          \
                .space = space, .element_bytes = bytes, .atomic = ATOMIC_##what, .format = FORMAT_##as}, \
            &located, mask, by_runs, planes + 1, named.unused_result);                                   \
        break;
        COMMON_ATOMICS(X)
#undef X
    default: return false;
    }
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    if (space == SPACE_GLOBAL || !named.unused_result) team_of(warp)->changing |= changed;
    return true;
}

static bool update_quickly(struct abi_warp *warp, uint32_t mask, union abi_plane *planes,
                           union abi_access named) {
    if (named.elements > 1 || named.element_bytes < 4 || named.space > SPACE_SHARED) return false;
    if (named.space == SPACE_SHARED)
        return named.element_bytes == 4 ? update_common(warp, mask, planes, named, SPACE_SHARED, 4)
                                        : update_common(warp, mask, planes, named, SPACE_SHARED, 8);
    return named.element_bytes == 4 ? update_common(warp, mask, planes, named, SPACE_GLOBAL, 4)
                                    : update_common(warp, mask, planes, named, SPACE_GLOBAL, 8);
}

/* See emit_update in loader/llvm/atomic.c for the planes. */
void *service_atomic(struct abi_warp *warp, uint32_t mask, union abi_plane *planes, uint64_t detail) {
    union abi_access named = {detail};
    if (named.may_be_late && late_sums_add(warp, mask, planes)) return NULL;
    if (update_quickly(warp, mask, planes, named)) return NULL;
    while (mask) {
        uint32_t first = (uint32_t)__builtin_ctz(mask), lanes = 0;
        uint64_t address = planes[0].u64[first];
        FOR_EACH_LANE (mask, lane) {
            if (planes[0].u64[lane] != address) break;
            lanes |= 1U << lane;
        }
        mask &= ~lanes;
        union abi_access access = named;
        if (access.space == SPACE_GENERIC) access.space = access_resolve(&address);
        if (access.space == SPACE_LOCAL)
            fault_raise(warp, first, STATUS_INVALID_ADDRESS_SPACE, "used an atomic on local memory");
        char *host =
            access_locate(warp, first, access.space, address, access.elements * access.element_bytes, true);
        bool *changing = &team_of(warp)->changing;
        if (access.elements == 2 && access.atomic >= ATOMIC_EXCHANGE)
            FOR_EACH_LANE (lanes, lane) *changing |= update_128_bits(access, host, lane, planes + 1);
        else
            for (size_t n = 0; n < access.elements; n++)
                *changing |= atomics_update(access, host + n * access.element_bytes, lanes, planes + 1 + n);
    }
    return NULL;
}
