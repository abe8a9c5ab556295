/* Shared by the meter's files. */
#pragma once

#include "device/gpu/model/meter.h"

enum { RECENT_TOUCHES = 256, FIRST_ROOM = 64 };

struct recent_touch {
    uint64_t time; /* In touches of this meter. */
    uint32_t index, warp;
};

struct strip_touch {
    uint64_t line;
    uint32_t words, next;
    uint16_t place;
    uint8_t warp, action;
};

struct meter {
    struct measurement *measurement;
    const struct sheet *sheet;
    const struct sheet_leg *legs;
    uint64_t block, next_sampled_block;
    int next_sample;
    int sample;           /* Its number among the sampled blocks, or -1. */
    uint32_t warp, place; /* Whose turn it is, and in which block of a strip. */
    bool in_burst;

    struct leg_tally *tallies;
    /* The latest blocks that had the same turns, and which `tallies` and `warp_turns` still lack. */
    uint64_t *alike_turns, alike_blocks;
    struct alike_leg {
        uint64_t turns, longest_turns;
    } *alike_legs;
    struct block_size alike_size;
    uint64_t *warp_turns;
    struct tally *sampled, *all; /* Made for the first block that needs them. */
    struct block_size total_size, largest_size;
    uint64_t idle_cycles, clock_span_cycles;

    /* The block's trace as it came, with the warp of each entry. */
    struct trace_entry *entries;
    uint8_t *owners;
    uint32_t entry_count, entry_room, entries_of[ABI_LANES], most_entries;

    struct touch *touches; /* The block's. */
    uint32_t touch_count, touch_room, most_touches;
    struct recent_touch *recent; /* By a hash of the line. */
    uint64_t touch_time, block_touch_time, touch_window, touches_dropped;
    struct touch_run *runs, *oldest_run;
    size_t run_count, sample_bytes;

    struct pattern *patterns;
    uint64_t row_requests;

    uint64_t *paths; /* For each warp, for each block of a strip. */
    struct strip_touch *put_by;
    uint32_t longest_strip, put_by_count, put_by_room;

    uint64_t turns[]; /* For each warp, for each leg. */
};

/* meter.c. Takes in and clears the turns, which `count` blocks have each had. */
void meter_count_blocks(struct meter *meter, uint64_t first, uint32_t count, uint64_t idle_cycles);

/* meter_strips.c */
void strip_put_by(struct meter *meter, enum access_action action, uint64_t line, uint32_t words);

/* sampling.c */
void sampling_begin(struct meter *meter);
/* Adds to a tally what a request costs in its access's own space, global or shared. Returns how many lines it
 * has listed. */
unsigned sampling_cost(const struct meter *meter, uint32_t number, const struct request *request,
                       struct tally *tally, struct line_use lines[ABI_LANES]);
/* Counts such a request, unless it is an atomic. The lines are counted from `first_line`. */
void sampling_count(struct meter *meter, uint32_t number, const struct tally *tally,
                    const struct line_use *lines, unsigned count, uint64_t first_line);
void sampling_touch(struct meter *meter, enum access_action action, uint64_t line, uint32_t words);
void sampling_end_block(struct meter *meter, uint64_t block);
/* With the measurement's lock held. Frees what sampling made. */
void sampling_end(struct meter *meter);
