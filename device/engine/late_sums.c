/* A histogram in global memory spends its time on locked instructions, and on fetching lines from other
 * cores. Where the kernel cannot tell (loader/passes/late_sums.c), a team that has added many words keeps
 * further sums to itself, and hands them in before its worker leaves the grid. */
#include <stdlib.h>

#include "device/engine/locate.h"

enum {
    SUMS_FIRST = 1 << 15, /* That many take about as long as handing in. */
    WINDOW_BYTES = 2 << 20,
};

static void start(struct late_sums *late, const struct extent *extent, uint64_t address) {
    uint64_t offset = (address - extent->address) & -(uint64_t)WORD_BYTES;
    late->count = 0;
    if (!extent->bytes || !(late->sums = calloc(WINDOW_BYTES / WORD_BYTES, WORD_BYTES))) return;
    offset -= MIN(offset, WINDOW_BYTES / 2);
    late->window = (struct extent){extent->address + offset, MIN(extent->bytes - offset, WINDOW_BYTES),
                                   extent->host + offset};
    late->lowest = UINT32_MAX;
    late->highest = 0;
}

bool late_sums_add(struct abi_warp *warp, uint32_t mask, const union abi_plane *planes) {
    struct late_sums *late = &team_of(warp)->late_sums;
    if (!late->sums) {
        uint64_t address = planes->u64[__builtin_ctz(mask)];
        late->count += (uint32_t)__builtin_popcount(mask);
        if (late->count >= SUMS_FIRST) start(late, extent_around(warp, address), address);
        return false;
    }
    struct located located;
    if (!offset_addresses(planes, true, mask, late->window, WORD_BYTES, located.parts)) return false;
    words lowest = (words){0} + late->lowest, negated_highest = (words){0} + ~late->highest;
    for (uint32_t part = 0; part < PARTS; part++) {
        lowest = vector_min_words(lowest, located.parts[part] | ~active_in(mask, part));
        negated_highest = vector_min_words(negated_highest, ~located.parts[part]);
    }
    late->lowest = vector_least(lowest)[0];
    late->highest = ~vector_least(negated_highest)[0];
    const uint32_t *offsets = located_offsets(&located);
    char *sums = (char *)late->sums;
    FOR_EACH_LANE (mask, lane) *(uint32_t *)(sums + offsets[lane]) += planes[1].u32[lane];
    return true;
}

void late_sums_hand_in(struct late_sums *late) {
    if (!late->sums) return;
    uint32_t *totals = (uint32_t *)late->window.host;
    for (uint32_t at = late->lowest / WORD_BYTES; at <= late->highest / WORD_BYTES; at++)
        if (late->sums[at]) __atomic_fetch_add(&totals[at], late->sums[at], __ATOMIC_SEQ_CST);
    free(late->sums);
    late->sums = NULL;
}
