#include "device/gpu/model/measurement.h"

#include <stdlib.h>
#include <sys/param.h>
#include <uthash.h>
#include <utlist.h>

#include "device/gpu/model/latency.h"
#include "device/gpu/model/model.h"

enum {
    MOST_SAMPLE_BLOCKS = 128,
    FEW_SAMPLE_BLOCKS = 4,
    BLOCKS_PER_SAMPLE = 24, /* Where one SM's blocks would be fewer than those few. */
    LONGEST_BURST = 64,
    SHORTEST_BURST = 32,
    SIZED_WAVES = 4,
    SAMPLED_L2_LINES = 2048,
    RAREST_LINES = 128,
    DENSEST_LINES = 16,
};

struct child_stream {
    uint64_t stream, busy_ns;
    UT_hash_handle hh;
};

uint32_t measurement_sample_limit(const struct profile *profile) {
    if (profile->l2_usable_bytes < LINE_BYTES) return 0;
    double one_in = profile->l2_usable_bytes / LINE_BYTES / SAMPLED_L2_LINES;
    return (uint32_t)(0x1p32 / MIN(MAX(one_in, DENSEST_LINES), RAREST_LINES));
}

static uint32_t choose_sample_blocks(const struct launch_facts *launch) {
    uint64_t count = howmany(launch->blocks, (uint64_t)launch->profile->sm_count);
    count = MAX(count, MIN(launch->blocks / BLOCKS_PER_SAMPLE, FEW_SAMPLE_BLOCKS));
    /* It takes two to see that blocks contend for an address. */
    if (launch->sheet->has_atomics) count = MAX(count, MIN(launch->blocks, 2));
    return (uint32_t)MIN(count, MOST_SAMPLE_BLOCKS);
}

uint64_t measurement_next_sample(const struct measurement *measurement, uint64_t block, int *number) {
    uint64_t count = measurement->sample_blocks, span = measurement->launch.blocks / count;
    for (uint64_t sample = block / span; sample < count; sample++) {
        /* Each span's block lies at another place, so that the sample follows no row or column of the grid.
         * The first is in the middle: the ends of a grid are the least typical. */
        uint32_t fraction = (uint32_t)sample * UINT32_C(0x9e3779b9) + INT32_MAX;
        uint64_t chosen = sample * span + (uint64_t)((__uint128_t)span * fraction >> 32);
        *number = (int)sample;
        if (chosen >= block) return chosen;
    }
    return UINT64_MAX;
}

static void *take(char **next, size_t count, size_t size) {
    void *taken = *next;
    *next += count * size;
    return taken;
}

struct measurement *measurement_create(const struct launch_facts *launch, bool reads_clock) {
    const struct sheet *sheet = launch->sheet;
    uint32_t samples = choose_sample_blocks(launch);
    uint64_t sized =
        MIN(launch->blocks, (uint64_t)SIZED_WAVES * launch->blocks_per_sm * launch->profile->sm_count);
    bool exact = model_level() == MODEL_EXACT;
    size_t warp_turns = sheet->has_queues ? (size_t)launch->block_warps * sheet->leg_count : 0;
    struct measurement *made;
    size_t bytes = sizeof *made + warp_turns * sizeof *made->warp_turns +
                   sheet->leg_count * (sizeof *made->legs + sizeof(double)) +
                   (1 + exact) * sheet->access_count * sizeof(struct tally) + samples * sizeof *made->traces +
                   sized * sizeof *made->sizes;
    if (!(made = calloc(1, bytes))) return NULL;
    *made = (struct measurement){
        .launch = *launch,
        .bytes = bytes,
        .sample_limit = measurement_sample_limit(launch->profile),
        .sample_blocks = samples,
        /* The larger the sample's share of the grid, the less of it is looked at. */
        .burst = (uint32_t)MIN(SHORTEST_BURST * (launch->blocks / samples), LONGEST_BURST),
        .exact = exact,
        .first_sized = launch->blocks - sized};
    char *next = (char *)(made + 1);
    made->legs = take(&next, sheet->leg_count, sizeof *made->legs);
    if (warp_turns) made->warp_turns = take(&next, warp_turns, sizeof *made->warp_turns);
    made->sampled = take(&next, sheet->access_count, sizeof *made->sampled);
    if (exact) made->all = take(&next, sheet->access_count, sizeof *made->all);
    made->traces = take(&next, samples, sizeof *made->traces);
    made->sizes = take(&next, sized, sizeof *made->sizes);
    if (!reads_clock) return made;
    made->clock_cycles = take(&next, sheet->leg_count, sizeof *made->clock_cycles);
    if (latency_for_clocks(launch, made->clock_cycles)) return made;
    free(made);
    return NULL;
}

struct measurement *measurement_share(struct measurement *measurement) {
    measurement->sharers++;
    return measurement;
}

void measurement_free(struct measurement *measurement) {
    if (!measurement || measurement->sharers--) return;
    for (uint32_t i = 0; i < measurement->sample_blocks; i++) free(measurement->traces[i].entries);
    struct touch_run *run, *next_run;
    LL_FOREACH_SAFE (measurement->runs, run, next_run) free(run);
    struct child_stream *stream = measurement->offspring.streams;
    HASH_CLEAR(hh, measurement->offspring.streams);
    for (struct child_stream *next; stream; stream = next) {
        next = stream->hh.next;
        free(stream);
    }
    free(measurement->l1_outcomes);
    free(measurement);
}

static uint64_t extend_stream(struct offspring *offspring, uint64_t number, uint64_t added_ns) {
    struct child_stream *stream;
    HASH_FIND(hh, offspring->streams, &number, sizeof number, stream);
    if (!stream && number && (stream = calloc(1, sizeof *stream))) {
        stream->stream = number;
        HASH_ADD(hh, offspring->streams, stream, sizeof number, stream);
    }
    return stream ? stream->busy_ns += added_ns : added_ns;
}

void measurement_adopt(struct measurement *parent, struct measurement *child, uint64_t stream, bool is_tail) {
    struct kernel_cost cost;
    model_cost_alone(child, &cost);
    uint64_t time_ns = (uint64_t)(cost.demand.alone_ns + parent->launch.profile->child_launch_ns);
    measurement_free(child);
    struct offspring *offspring = &parent->offspring;
    offspring->count++;
    offspring->sm_ns += (uint64_t)cost.demand.sm_ns;
    offspring->memory_ns += (uint64_t)cost.demand.memory_ns;
    offspring->instructions += (uint64_t)cost.counters.instructions;
    if (is_tail) {
        offspring->tails_ns += time_ns;
    } else {
        time_ns = extend_stream(offspring, stream, time_ns);
        offspring->longest_ns = MAX(offspring->longest_ns, time_ns);
    }
}
