/* Measuring a strip of blocks at once. Its code has no loop, so a warp's turns are a bit for each leg: its
 * path. Most blocks have the paths of the one before. Touches are put by until the strip ends, since the
 * warps of its blocks may run in any order of blocks. */
#include <sys/param.h>

#include "base/array.h"
#include "device/gpu/model/meter_internal.h"

uint64_t *meter_paths(struct meter *meter, uint32_t warp) {
    return meter->paths + (size_t)warp * meter->longest_strip;
}

uint64_t meter_strip_room(const struct meter *meter) {
    if (meter->sample >= 0 || meter->sheet->balances || meter->measurement->exact) return 1;
    return meter->next_sampled_block - meter->block;
}

void strip_put_by(struct meter *meter, enum access_action action, uint64_t line, uint32_t words) {
    if (meter->put_by_count == meter->put_by_room &&
        !ARRAY_EXTEND(meter->put_by, meter->put_by_room, MAX(meter->put_by_room, FIRST_ROOM)))
        return;
    meter->put_by[meter->put_by_count++] =
        (struct strip_touch){line, words, 0, (uint16_t)meter->place, (uint8_t)meter->warp, (uint8_t)action};
}

static void hand_over_touches(struct meter *meter, uint64_t first_block, uint32_t count) {
    uint32_t firsts[count]; /* Like `next`, each is one more than an index. */
    for (uint32_t place = 0; place < count; place++) firsts[place] = 0;
    for (uint32_t i = meter->put_by_count; i; i--) {
        struct strip_touch *touch = &meter->put_by[i - 1];
        touch->next = firsts[touch->place];
        firsts[touch->place] = i;
    }
    for (uint32_t place = 0; place < count; place++) {
        if (!firsts[place]) continue;
        for (uint32_t i = firsts[place]; i; i = meter->put_by[i - 1].next) {
            const struct strip_touch *touch = &meter->put_by[i - 1];
            meter->warp = touch->warp;
            sampling_touch(meter, touch->action, touch->line, touch->words);
        }
        sampling_end_block(meter, first_block + place);
    }
    meter->put_by_count = 0;
}

/* Makes turns of the paths at `first`. Returns where the blocks that have the same end. */
static uint32_t read_paths(struct meter *meter, uint32_t first, uint32_t end) {
    for (uint32_t warp = 0; warp < meter->measurement->launch.block_warps; warp++) {
        const uint64_t *paths = meter_paths(meter, warp);
        uint64_t differences = 0, *turns = meter_turns(meter, warp);
        for (uint32_t place = first; place < end; place++) differences |= paths[place] ^ paths[first];
        if (differences)
            for (end = first; paths[end] == paths[first];) end++;
        for (uint64_t legs = paths[first]; legs; legs &= legs - 1) turns[__builtin_ctzll(legs)] = 1;
    }
    return end;
}

void meter_end_strip(struct meter *meter, uint32_t count) {
    enum { MOST_COMPARED = 32 }; /* So that blocks which all differ take no quadratic time. */
    if (meter->put_by_count) hand_over_touches(meter, meter->block, count);
    if (meter->entry_count) sampling_end_block(meter, meter->block);
    for (uint32_t first = 0, end; first < count; first = end) {
        end = read_paths(meter, first, MIN(first + MOST_COMPARED, count));
        meter_count_blocks(meter, meter->block + first, end - first, 0);
    }
}
