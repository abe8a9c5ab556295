/* The forms of mma that work in bays, and their shortcuts, against the general sweep. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/host/cpu.h"
#include "device/abi/bays.h"
#include "device/engine/services.h"
#include "tests/unit/unit.h"

enum { A = 0, B = 40, SUMS = 80, OTHER_SUMS = 85, BAY_PLANES = 90, PLANES = 16, ROUNDS = 2000, TURNS = 4 };

static int below(int limit) { return (int)(lrand48() % limit); }

/* Multiples of 2^unit with at most so many bits, times a power of two below 2^spread. */
struct numbers {
    int bits, unit, spread;
    int zeros;        /* In hundredths. */
    bool is_greatest; /* All bits are set, and no sign. */
};

static struct numbers choose(int most_bits, int unit) {
    bool is_greatest = !below(10);
    return (struct numbers){is_greatest ? most_bits : 1 + below(below(2) ? most_bits : 4), unit,
                            is_greatest || below(3) ? 1 : 1 + below(20),
                            is_greatest || below(4) ? 0 : 80 + below(40), is_greatest};
}

static float draw(struct numbers kind) {
    if (kind.is_greatest) return ldexpf((float)((1 << kind.bits) - 1), kind.unit);
    float size =
        below(100) < kind.zeros ? 0 : ldexpf((float)below(1 << kind.bits), kind.unit + below(kind.spread));
    return below(2) ? size : -size;
}

static uint32_t half_of(float x) {
    _Float16 half = (_Float16)x;
    uint16_t bits;
    memcpy(&bits, &half, sizeof bits);
    return bits;
}

static uint32_t single_of(float x) {
    uint32_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

static void fill(uint32_t *lanes, enum matrix_element element, struct numbers kind) {
    for (int lane = 0; lane < ABI_LANES; lane++)
        lanes[lane] = element == MATRIX_F16 ? half_of(draw(kind)) << 16 | half_of(draw(kind))
                      : element == MATRIX_BF16
                          ? (single_of(draw(kind)) & 0xffff0000) | single_of(draw(kind)) >> 16
                      : element == MATRIX_TF32 ? single_of(draw(kind))
                                               : (uint32_t)mrand48();
    if (!below(40)) lanes[below(ABI_LANES)] = below(2) ? (uint32_t)mrand48() : UINT32_MAX;
}

struct level {
    abi_service *in_bays, *general;
};

static uint32_t *register_in(union abi_plane *bay, unsigned n) {
    return (uint32_t *)(bay + 1) + n * ABI_LANES;
}

/* A chain of products, in which some operands stay as they were. */
static bool agrees(struct level level, enum bay_form form) {
    static union abi_plane bays[BAY_PLANES];
    const union matrix_product product = bays_product(form);
    const unsigned of_b = matrix_plane_of_b(product), of_sums = matrix_plane_of_sums(product),
                   count = matrix_plane_of_metadata(product) - of_sums, step = product.half_sums ? 2 : 1;
    const union matrix_halves halves = {.first_plane = (uint8_t)of_sums, .planes = (uint8_t)count};
    union abi_plane general[PLANES] = {0};
    int unit = product.a == MATRIX_F16 || below(4) ? below(17) - 13 : below(160) - 90;
    int most_bits = product.a == MATRIX_BF16 ? 8 : 11;
    bool same = true;
    for (int turn = 0; turn < TURNS; turn++) {
        union bays_detail detail = {.form = form,
                                    A,
                                    B,
                                    turn % 2 ? SUMS : OTHER_SUMS,
                                    turn % 2 ? OTHER_SUMS : SUMS,
                                    .is_a_new = !turn || below(2),
                                    .is_b_new = !turn || below(2),
                                    .are_addends_new = !turn || !below(4)};
        struct numbers kinds[] = {choose(most_bits, unit + below(4)), choose(most_bits, unit - below(8))};
        if (kinds[0].is_greatest) kinds[1] = kinds[0];
        for (unsigned n = detail.is_a_new ? 0 : of_b; n < (detail.is_b_new ? of_sums : of_b); n++) {
            fill(general[n].u32, product.a, kinds[n >= of_b]);
            bays[n < of_b ? A + 1 + n : B + 1 + n - of_b] = general[n];
        }
        struct numbers addends = product.half_sums
                                     ? choose(11, unit - below(12))
                                     : choose(24, below(20) ? 2 * unit + below(36) - 28 : below(260) - 155);
        for (unsigned n = 0; detail.are_addends_new && n < count; n += step) {
            uint32_t *own = general[of_sums + n].u32;
            fill(own, product.half_sums || product.a > MATRIX_TF32 ? product.a : MATRIX_TF32, addends);
            memcpy(register_in(bays + detail.addends, n / step), own, sizeof general->u32);
        }
        level.in_bays(NULL, ABI_ALL_LANES, bays, detail.bits);
        if (product.half_sums) service_widen_sums(NULL, ABI_ALL_LANES, general, halves.bits);
        level.general(NULL, ABI_ALL_LANES, general, product.bits);
        if (product.half_sums) service_narrow_sums(NULL, ABI_ALL_LANES, general, halves.bits);
        for (unsigned n = 0; n < count; n += step)
            same &= !memcmp(register_in(bays + detail.sums, n / step), general[of_sums + n].u32,
                            sizeof general->u32);
    }
    return same;
}

static void compare(struct level level) {
    for (enum bay_form form = 0; form < BAY_FORM_COUNT; form++) {
        int wrong = 0;
        for (int round = 0; round < ROUNDS && bays_product(form).a != MATRIX_F64; round++)
            wrong += !agrees(level, form);
        CU_ASSERT_EQUAL(wrong, 0);
    }
}

static void give_the_same_bits(void) {
    compare((struct level){service_multiply_bays_basic, service_multiply_basic});
    if (host_has_wide_vectors()) compare((struct level){service_multiply_bays_wide, service_multiply_wide});
}

UNIT_TESTS(UNIT(give_the_same_bits));
