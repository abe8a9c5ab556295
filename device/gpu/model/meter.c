/* Counting turns. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "device/gpu/model/meter_internal.h"

struct meter *meter_create(struct measurement *measurement, uint32_t longest_strip) {
    const struct sheet *sheet = measurement->launch.sheet;
    size_t warps = measurement->launch.block_warps, turns = warps * sheet->leg_count;
    struct meter *meter =
        calloc(1, sizeof *meter + (2 + sheet->has_queues) * turns * sizeof *meter->turns +
                      sheet->leg_count * (sizeof *meter->tallies + sizeof *meter->alike_legs) +
                      warps * longest_strip * sizeof *meter->paths);
    if (!meter) return NULL;
    meter->measurement = measurement;
    meter->sheet = sheet;
    meter->legs = sheet_legs(sheet);
    meter->longest_strip = longest_strip;
    meter->alike_turns = meter->turns + turns;
    meter->paths = meter->alike_turns + turns;
    meter->tallies = (struct leg_tally *)(meter->paths + warps * longest_strip);
    meter->alike_legs = (struct alike_leg *)(meter->tallies + sheet->leg_count);
    if (sheet->has_queues) meter->warp_turns = (uint64_t *)(meter->alike_legs + sheet->leg_count);
    sampling_begin(meter);
    return meter;
}

uint64_t *meter_turns(struct meter *meter, uint32_t warp) {
    return meter->turns + (size_t)warp * meter->sheet->leg_count;
}

static bool is_sampled(const struct meter *meter) { return meter->sample >= 0 || meter->sheet->balances; }

uint32_t meter_start_block(struct meter *meter, uint64_t block) {
    const struct measurement *measurement = meter->measurement;
    if (block >= meter->next_sampled_block || block < meter->block)
        meter->next_sampled_block = measurement_next_sample(measurement, block, &meter->next_sample);
    meter->block = block;
    meter->sample = block == meter->next_sampled_block ? meter->next_sample : -1;
    if (!is_sampled(meter) && !measurement->exact) return 0;
    if (!meter->sampled) {
        meter->sampled = calloc(2 * meter->sheet->access_count + 1, sizeof *meter->sampled);
        if (!meter->sampled) return 0;
        meter->all = meter->sampled + meter->sheet->access_count;
    }
    return measurement->exact ? BURST_PERIOD : measurement->burst;
}

bool meter_turn(struct meter *meter, uint32_t warp, const uint64_t *turns, uint32_t number, uint32_t lanes) {
    const struct measurement *measurement = meter->measurement;
    meter->warp = warp;
    if (meter->longest_strip) meter->place = (uint32_t)(turns - meter_paths(meter, warp));
    meter->in_burst = is_sampled(meter) &&
                      (meter->longest_strip || (turns[number] - 1) % BURST_PERIOD < measurement->burst);
    if (!meter->sampled || (!meter->in_burst && !measurement->exact)) return false;
    meter->tallies[number].seen_turns += meter->in_burst;
    meter->tallies[number].seen_lanes += meter->in_burst ? (uint32_t)__builtin_popcount(lanes) : 0;
    const struct sheet_leg *leg = &meter->legs[number];
    for (uint32_t i = leg->first_access; i < leg->first_access + leg->access_count; i++) {
        meter->sampled[i].turns += meter->in_burst;
        meter->all[i].turns++;
    }
    return true;
}

void meter_touch(struct meter *meter, enum access_action action, uint64_t line, uint32_t words) {
    (meter->longest_strip ? strip_put_by : sampling_touch)(meter, action, line, words);
}

/* Each time a warp entered a waiting loop, it gets one turn of all that is in there. */
static void forget_waiting(const struct meter *meter, uint64_t *turns) {
    for (uint32_t head = 0; head < meter->sheet->leg_count; head++) {
        uint32_t latch = meter->legs[head].latch;
        if (!meter->legs[head].awaits || !latch) continue;
        uint64_t entries = turns[head] > turns[latch] ? turns[head] - turns[latch] : turns[head] != 0;
        for (; head < latch; head++) turns[head] = meter->legs[head].step_count ? entries : 0;
        turns[latch] = 0;
    }
}

static void grow(struct block_size *total, struct block_size *largest, struct block_size sum,
                 struct block_size most) {
    *total = (struct block_size){total->work + sum.work, total->path + sum.path};
    *largest = (struct block_size){MAX(largest->work, most.work), MAX(largest->path, most.path)};
}

static void add_alike_blocks(struct meter *meter) {
    size_t warps = meter->measurement->launch.block_warps, count = meter->sheet->leg_count;
    for (size_t i = 0; i < count; i++) {
        meter->tallies[i].turns += meter->alike_legs[i].turns * meter->alike_blocks;
        meter->tallies[i].longest_turns += meter->alike_legs[i].longest_turns * meter->alike_blocks;
    }
    for (size_t i = 0; meter->warp_turns && i < warps * count; i++)
        meter->warp_turns[i] += meter->alike_turns[i] * meter->alike_blocks;
    meter->alike_blocks = 0;
}

static void start_alike_blocks(struct meter *meter) {
    size_t warps = meter->measurement->launch.block_warps, count = meter->sheet->leg_count;
    memcpy(meter->alike_turns, meter->turns, warps * count * sizeof *meter->turns);
    struct block_size size = {0};
    for (size_t i = 0; i < count; i++) {
        uint64_t sum = 0, longest = 0;
        for (uint64_t *turns = meter->turns + i, *end = turns + warps * count; turns != end; turns += count) {
            sum += *turns;
            longest = MAX(longest, *turns);
        }
        meter->alike_legs[i] = (struct alike_leg){sum, longest};
        size.work += sum * meter->legs[i].weight;
        size.path += longest * meter->legs[i].nominal_cycles;
    }
    meter->alike_size = size;
}

void meter_count_blocks(struct meter *meter, uint64_t first, uint32_t count, uint64_t idle_cycles) {
    struct measurement *measurement = meter->measurement;
    size_t bytes = (size_t)measurement->launch.block_warps * meter->sheet->leg_count * sizeof *meter->turns;
    if (memcmp(meter->turns, meter->alike_turns, bytes) != 0) {
        add_alike_blocks(meter);
        start_alike_blocks(meter);
    }
    memset(meter->turns, 0, bytes);
    meter->alike_blocks += count;
    struct block_size size = {meter->alike_size.work, meter->alike_size.path + idle_cycles};
    for (uint64_t block = MAX(first, measurement->first_sized); block < first + count; block++)
        measurement->sizes[block - measurement->first_sized] = size;
    grow(&meter->total_size, &meter->largest_size, (struct block_size){size.work * count, size.path * count},
         size);
}

void meter_end_block(struct meter *meter, uint64_t idle_cycles, uint64_t clock_cycles) {
    for (size_t warp = 0; meter->sheet->awaits && warp < meter->measurement->launch.block_warps; warp++)
        forget_waiting(meter, meter_turns(meter, warp));
    meter_count_blocks(meter, meter->block, 1, idle_cycles);
    meter->idle_cycles += idle_cycles;
    meter->clock_span_cycles = MAX(meter->clock_span_cycles, clock_cycles);
    if (meter->sample >= 0 || meter->touch_count) sampling_end_block(meter, meter->block);
}

void meter_destroy(struct meter *meter) {
    if (!meter) return;
    struct measurement *measurement = meter->measurement;
    add_alike_blocks(meter);
    for (uint32_t i = 0; i < meter->sheet->leg_count; i++) {
        struct leg_tally *sum = &measurement->legs[i], *own = &meter->tallies[i];
        sum->turns += own->turns;
        sum->longest_turns += own->longest_turns;
        sum->seen_turns += own->seen_turns;
        sum->seen_lanes += own->seen_lanes;
    }
    for (size_t i = 0;
         meter->warp_turns && i < (size_t)measurement->launch.block_warps * meter->sheet->leg_count; i++)
        measurement->warp_turns[i] += meter->warp_turns[i];
    grow(&measurement->total_size, &measurement->largest_size, meter->total_size, meter->largest_size);
    measurement->idle_cycles += meter->idle_cycles;
    measurement->clock_span_cycles = MAX(measurement->clock_span_cycles, meter->clock_span_cycles);
    sampling_end(meter);
    free(meter->put_by);
    free(meter->patterns);
    free(meter);
}
