/* The sampled blocks become resident as they would on one SM, and their warps take turns, a request each. The
 * cache is fully associative: a line lasts until as many others have come in since its last use as fit. */
#include "device/gpu/model/l1.h"

#include <stdlib.h>
#include <sys/param.h>

#define USABLE_SHARE 0.82 /* Its sets do not fill evenly. */
/* Stores of words to so many lines always join, and to so many never. Wider stores count for fewer. */
#define ALWAYS_JOINED 3.6
#define NEVER_JOINED 8.2
#define WIDE_LINE_SHARE 0.7
#define WARPS_JOIN 0.1 /* The chance that two warps' stores of one round do. */

enum { MOST_AT_ONCE = 8, MOST_PROBES = 8, MOST_RESIDENT = 64, FEWEST_LINES = 16 };

struct cached {
    uint64_t line;
    uint32_t used, filled; /* In lines that have come in; in rounds. */
    /* Of the latest stores that may leave together: their sectors, their block's place, and their numbers. */
    uint32_t sectors : LINE_SECTORS, stored : LINE_SECTORS, storing_place : 24;
    uint32_t first_store, last_store;
};

struct cursor {
    const struct trace_entry *at, *end;
    uint64_t seen_batches, slow_batches; /* Of the present turn of a leg, a bit for each. */
    uint32_t last_access;
    uint32_t stores, store_batch; /* A store's number follows the last only if it need not wait. */
    bool has_loaded;              /* Since that store. */
};

/* A request, as it is replayed. */
struct asking {
    const struct sheet_access *access;
    uint32_t warp, store;
    double joining; /* The chance that it meets an earlier store of its warp. */
};

struct replay {
    const struct measurement *measurement;
    struct places *places;
    struct l1_outcome *outcomes;
    struct cached *table;
    uint32_t last_index, capacity, arrivals, round;
};

static uint32_t capacity_in_lines(const struct launch_facts *launch) {
    const struct profile *profile = launch->profile;
    double shared = (double)launch->shared_bytes * launch->blocks_per_sm;
    for (const int *kb = profile->shared_configurations_kb; *kb; kb++)
        if (*kb * 1024.0 >= shared) {
            shared = *kb * 1024.0;
            break;
        }
    return (uint32_t)MAX(USABLE_SHARE * (profile->l1_bytes - (profile->shared_memory ? shared : 0)) /
                             LINE_BYTES,
                         FEWEST_LINES);
}

static struct cached *bring_in(struct replay *replay, uint64_t line) {
    uint32_t index =
        (uint32_t)((uint64_t)(uint32_t)(line << LINE_SHIFT) * UINT64_C(0x9e3779b97f4a7c15) >> 40);
    struct cached *oldest = NULL;
    for (int probe = 0; probe < MOST_PROBES; probe++) {
        struct cached *cached = &replay->table[index++ & replay->last_index];
        if (cached->line == line && replay->arrivals - cached->used < replay->capacity) {
            cached->used = replay->arrivals;
            return cached;
        }
        if (!oldest || cached->used < oldest->used) oldest = cached;
        if (!cached->used) break;
    }
    *oldest = (struct cached){.line = line, .used = ++replay->arrivals};
    return oldest;
}

static bool is_cached(const struct profile *profile, const struct sheet_access *access, bool is_local) {
    if (access->action == ACCESS_FETCH) return true;
    return !access->skips_l1 && profile->l1_holds >= (is_local ? L1_HOLDS_LOCAL : L1_HOLDS_ALL);
}

/* Stores wait a little before they leave for L2, and take along later ones to their line. The more lines a
 * request has, the sooner they are pushed out. */
static double chance_of_joining(const struct sheet_access *access, int lines) {
    double width = lines * (access->bytes < WORD_BYTES   ? 2
                            : access->bytes > WORD_BYTES ? WIDE_LINE_SHARE
                                                         : 1);
    return MIN(MAX((NEVER_JOINED - width) / (NEVER_JOINED - ALWAYS_JOINED), 0), 1);
}

/* Returns the chance that the store leaves with an earlier one, whose sectors are then in `stored`. */
static double join(struct cached *cached, const struct asking *asking, uint32_t place) {
    if (cached->storing_place != place + 1 || asking->store - cached->last_store > 1) {
        cached->stored = 0;
        cached->storing_place = place + 1;
        cached->first_store = asking->store;
    }
    cached->last_store = asking->store;
    return !cached->stored ? 0 : cached->first_store < asking->store ? asking->joining : WARPS_JOIN;
}

/* Returns whether the request is slow for this line. */
static bool use_line(struct replay *replay, struct trace_entry entry, const struct asking *asking) {
    const struct launch_facts *launch = &replay->measurement->launch;
    const struct profile *profile = launch->profile;
    const struct sheet_access *access = asking->access;
    bool is_local = entry.line < LOCAL_LINES, stores = access->action == ACCESS_STORE, slow = true;
    uint32_t wanted =
        profile->coalescing == COALESCING_LINES && access->action == ACCESS_LOAD ? 15 : entry.sectors;
    uint32_t missed = wanted, spared = 0;
    double joined = 0;
    struct l1_outcome *outcome = &replay->outcomes[entry.access];
    if (is_cached(profile, access, is_local)) {
        /* Any line that no other warp has will do for local memory. */
        uint64_t line = is_local
                            ? (UINT64_C(1) << 40) + entry.line + (asking->warp + 1) * UINT64_C(0x100000c5d)
                            : entry.line;
        struct cached *cached = bring_in(replay, line);
        missed &= ~cached->sectors;
        cached->sectors |= wanted;
        if (missed && !stores) cached->filled = replay->round;
        slow = cached->filled == replay->round;
        outcome->hit_sectors += count_sectors(wanted & ~missed);
        /* Stores go through, except that an L1 for local memory alone keeps them. */
        if (stores) missed = is_local && profile->coalescing != COALESCING_SECTORS ? 0 : wanted;
        if (stores && !is_local && profile->coalescing == COALESCING_SECTORS) {
            joined = join(cached, asking, asking->warp / launch->block_warps);
            spared = cached->stored & wanted;
            cached->stored |= wanted;
        }
    }
    double sent = count_sectors(missed) - joined * count_sectors(spared);
    outcome->lines++;
    outcome->sectors += count_sectors(wanted);
    outcome->missed_lines += missed ? 1 - joined : 0;
    outcome->missed_sectors += sent;
    if (missed && !is_local && places_reach(replay->places, (uint64_t)entry.line << LINE_SHIFT, stores))
        outcome->remote_sectors += sent;
    return slow;
}

static void count_wait(struct replay *replay, struct cursor *cursor, const struct sheet_access *access,
                       bool slow) {
    struct l1_outcome *batch = &replay->outcomes[access->batch];
    uint64_t bit = UINT64_C(1) << access->batch % 64;
    batch->batches += !(cursor->seen_batches & bit);
    batch->slow_batches += slow && !(cursor->slow_batches & bit);
    cursor->seen_batches |= bit;
    if (slow) cursor->slow_batches |= bit;
}

static void replay_request(struct replay *replay, struct cursor *cursor, uint32_t warp) {
    uint32_t number = cursor->at->access;
    const struct sheet_access *access = &replay->measurement->launch.sheet->accesses[number];
    int lines = 1;
    while (!cursor->at[lines - 1].ends_request) lines++;
    if (access->space == SPACE_CONSTANT) {
        cursor->at += lines;
        return;
    }
    bool is_new_turn = number <= cursor->last_access, slow = false;
    if (is_new_turn || number / 64 != cursor->last_access / 64)
        cursor->seen_batches = cursor->slow_batches = 0;
    if (is_new_turn) cursor->store_batch = UINT32_MAX;
    cursor->last_access = number;
    if (access->action == ACCESS_STORE) {
        cursor->stores += cursor->has_loaded && cursor->store_batch != access->batch ? 2 : 1;
        cursor->store_batch = access->batch;
    }
    cursor->has_loaded = access->blocks;
    struct asking asking = {access, warp, cursor->stores, chance_of_joining(access, lines)};
    while (lines--) slow |= use_line(replay, *cursor->at++, &asking);
    replay->outcomes[number].requests++;
    replay->outcomes[number].slow_requests += slow;
    if (access->blocks) count_wait(replay, cursor, access, slow);
}

/* Whether the warp's next request is of the same batch as its last. */
static bool goes_on(const struct replay *replay, const struct cursor *cursor) {
    const struct sheet_access *accesses = replay->measurement->launch.sheet->accesses;
    return cursor->at != cursor->end && cursor->at->access > cursor->last_access &&
           accesses[cursor->at->access].batch == accesses[cursor->last_access].batch;
}

/* Returns whether any of the block's warps had a request left. */
static bool take_turns(struct replay *replay, struct cursor *cursors, uint32_t first_warp) {
    bool any = false;
    for (uint32_t warp = first_warp; warp < first_warp + replay->measurement->launch.block_warps; warp++) {
        struct cursor *cursor = &cursors[warp];
        if (cursor->at == cursor->end) continue;
        int left = MOST_AT_ONCE;
        do replay_request(replay, cursor, warp);
        while (--left && goes_on(replay, cursor));
        any = true;
    }
    return any;
}

static void run_sm(struct replay *replay, struct cursor *cursors, const struct trace *next,
                   const struct trace *end, uint32_t resident) {
    uint32_t warps = replay->measurement->launch.block_warps;
    for (bool busy = true; busy; replay->round++) {
        busy = false;
        for (uint32_t place = 0; place < resident; place++) {
            bool ran = take_turns(replay, cursors, place * warps);
            busy |= ran || next < end;
            if (ran || next == end) continue;
            for (uint32_t warp = 0; next->entries && warp < warps; warp++)
                cursors[place * warps + warp] =
                    (struct cursor){next->entries + (warp ? next->ends[warp - 1] : 0),
                                    .end = next->entries + next->ends[warp]};
            next++;
        }
    }
    replay->arrivals += replay->capacity; /* The next SM starts cold. */
}

void l1_replay(const struct measurement *measurement, struct places *places, struct l1_outcome *outcomes) {
    const struct launch_facts *launch = &measurement->launch;
    const struct trace *traces = measurement->traces;
    uint32_t count = measurement->sample_blocks, entries = 0, size = MOST_PROBES;
    for (uint32_t i = 0; i < count; i++)
        entries += traces[i].entries ? traces[i].ends[launch->block_warps - 1] : 0;
    if (!entries) return;
    struct replay replay = {measurement, places, outcomes, .capacity = capacity_in_lines(launch), .round = 1};
    while (size < 2 * MIN(entries, 2 * replay.capacity)) size *= 2;
    uint32_t per_sm = (uint32_t)MIN(howmany(launch->blocks, (uint64_t)launch->profile->sm_count), count);
    uint32_t resident = MIN(MIN(launch->blocks_per_sm, per_sm), MOST_RESIDENT);
    replay.last_index = size - 1;
    replay.table =
        calloc(1, size * sizeof *replay.table + resident * launch->block_warps * sizeof(struct cursor));
    for (uint32_t first = 0; replay.table && first < count; first += per_sm)
        run_sm(&replay, (struct cursor *)(replay.table + size), traces + first,
               traces + MIN(first + per_sm, count), resident);
    free(replay.table);
}
