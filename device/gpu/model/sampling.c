/* Looking at addresses: tallies for each access, traces for the L1, and touches for the L2. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/array.h"
#include "device/gpu/model/meter_internal.h"

enum {
    TRACE_BUDGET = 1 << 20, /* Entries and touches of a launch, shared out evenly. */
    TOUCH_BUDGET = 1 << 22,
    FEWEST_TOUCHES = 1024,
    NARROWEST_WINDOW = 8,
    RETRY_WAVEFRONTS = 4, /* A load and a compare-and-swap, */
    LOST_WAVEFRONTS = 8,  /* and what it takes on top when another lane has won. */
};

void sampling_begin(struct meter *meter) {
    const struct measurement *measurement = meter->measurement;
    const struct launch_facts *launch = &measurement->launch;
    uint64_t resident = MIN(launch->blocks, (uint64_t)launch->blocks_per_sm * launch->profile->sm_count);
    double l2_lines = launch->profile->l2_usable_bytes / LINE_BYTES * measurement->sample_limit / 0x1p32;
    meter->most_entries = TRACE_BUDGET / measurement->sample_blocks / launch->block_warps;
    meter->most_touches = (uint32_t)MAX(TOUCH_BUDGET / launch->blocks, FEWEST_TOUCHES);
    meter->touch_window = (uint64_t)MAX(l2_lines / (double)resident, NARROWEST_WINDOW);
}

/* Only an atomic needs its request. */
static void trace(struct meter *meter, uint32_t number, const struct request *request,
                  const struct line_use *lines, unsigned count, uint64_t first_line) {
    if (!meter->in_burst || meter->sample < 0 || number >> TRACE_ACCESS_BITS ||
        meter->entries_of[meter->warp] >= meter->most_entries)
        return;
    if (meter->entry_count + count > meter->entry_room) {
        uint32_t more = MAX(meter->entry_room, FIRST_ROOM), owner_room = meter->entry_room;
        if (!ARRAY_EXTEND(meter->owners, owner_room, more) ||
            !ARRAY_EXTEND(meter->entries, meter->entry_room, more))
            return;
    }
    const struct sheet_access *access = &meter->sheet->accesses[number];
    bool contends = request && access->action == ACCESS_ATOMIC && !access->combined;
    uint32_t first = meter->entry_count;
    meter->entry_count += count;
    for (unsigned i = 0; i < count; i++) {
        meter->owners[first + i] = (uint8_t)meter->warp;
        meter->entries[first + i] =
            (struct trace_entry){first_line + lines[i].line, sectors_of(lines[i].words), number,
                                 contends ? request_repeats(request, lines[i].line) - 1 : 0, i + 1 == count};
    }
    meter->entries_of[meter->warp] += count;
}

static unsigned cost_lines(const struct meter *meter, struct tally *tally, uint32_t number,
                           const struct request *request, bool is_local, struct line_use lines[ABI_LANES]) {
    unsigned count = request_lines(request, lines);
    struct transactions made = request_transactions(meter->measurement->launch.profile, request, lines, count,
                                                    meter->sheet->accesses[number].action != ACCESS_LOAD);
    *(is_local ? &tally->local_sectors : &tally->sectors) += made.sectors;
    tally->needed_sectors += is_local ? 0 : made.needed_sectors;
    tally->transactions += made.count;
    tally->passes += made.passes;
    tally->requests = !is_local;
    return count;
}

static void add_lines(struct meter *meter, struct tally *tally, uint32_t number,
                      const struct request *request, bool is_local) {
    struct line_use lines[ABI_LANES];
    trace(meter, number, request, lines, cost_lines(meter, tally, number, request, is_local, lines), 0);
}

/* The words of a warp's local memory are interleaved. */
static void add_local(struct meter *meter, struct tally *tally, uint32_t number,
                      const struct request *request) {
    struct request words = {.lanes = request->lanes, .bytes = MIN(request->bytes, WORD_BYTES)};
    for (uint32_t done = 0; done < request->bytes; done += WORD_BYTES) {
        FOR_EACH_LANE (request->lanes, lane)
            words.addresses[lane] =
                (request->addresses[lane] + done) / WORD_BYTES % LOCAL_LINES * LINE_BYTES + lane * WORD_BYTES;
        add_lines(meter, tally, number, &words, true);
    }
    tally->local_requests = 1;
}

static void add_constants(struct meter *meter, struct tally *tally, uint32_t number,
                          const struct request *request) {
    struct line_use lines[ABI_LANES];
    tally->wavefronts = request_distinct_addresses(request);
    if (!meter->sample) trace(meter, number, NULL, lines, request_lines(request, lines), 0);
}

/* A zero is enough to send the whole warp down the slow path. */
static bool has_tiny_operand(const struct request *request) {
    enum { EXPONENT = 0x7f800000 };
    FOR_EACH_LANE (request->lanes, lane)
        if (!(request->addresses[lane] & EXPONENT)) return true;
    return false;
}

static void add_tally(struct tally *sum, const struct tally *added) {
#define X(field) sum->field += added->field;
    TALLY_FIELDS(X)
#undef X
}

static void cost_banks(const struct meter *meter, struct tally *tally, const struct sheet_access *access,
                       const struct request *request) {
    const struct profile *profile = meter->measurement->launch.profile;
    struct wavefronts made =
        request_wavefronts(profile, request, access->action == ACCESS_ATOMIC && !access->combined);
    tally->shared_requests = 1;
    tally->wavefronts = made.count;
    if (access->retries) {
        uint32_t apart = request_wavefronts(profile, request, false).count;
        tally->wavefronts =
            made.count * RETRY_WAVEFRONTS + (made.count - MIN(apart, made.count)) * LOST_WAVEFRONTS;
    }
    tally->needed_wavefronts = access->action == ACCESS_ATOMIC ? tally->wavefronts : made.needed;
}

unsigned sampling_cost(const struct meter *meter, uint32_t number, const struct request *request,
                       struct tally *tally, struct line_use lines[ABI_LANES]) {
    const struct sheet_access *access = &meter->sheet->accesses[number];
    if (access->space == SPACE_GLOBAL) return cost_lines(meter, tally, number, request, false, lines);
    cost_banks(meter, tally, access, request);
    return 0;
}

void sampling_count(struct meter *meter, uint32_t number, const struct tally *tally,
                    const struct line_use *lines, unsigned count, uint64_t first_line) {
    if (count) trace(meter, number, NULL, lines, count, first_line);
    if (meter->in_burst) add_tally(&meter->sampled[number], tally);
    if (meter->measurement->exact) add_tally(&meter->all[number], tally);
}

void meter_request(struct meter *meter, uint32_t number, enum space space, const struct request *request) {
    const struct sheet_access *access = &meter->sheet->accesses[number];
    struct tally tally = {0};
    if (space == SPACE_GLOBAL)
        add_lines(meter, &tally, number, request, false);
    else if (space == SPACE_LOCAL)
        add_local(meter, &tally, number, request);
    else if (space == SPACE_SHARED || space == SPACE_CLUSTER)
        cost_banks(meter, &tally, access, request);
    else if (access->space == SPACE_CONSTANT)
        add_constants(meter, &tally, number, request);
    else if (access->action == ACCESS_OPERAND)
        tally.slow_paths = has_tiny_operand(request);
    sampling_count(meter, number, &tally, NULL, 0, 0);
}

/* A block's warps run side by side on a GPU, however long after each other they touch a line here. A warp
 * that comes back to a line finds it only within the block's share of the L2. */
static bool join_recent(struct meter *meter, struct recent_touch *recent, struct touch touch) {
    if (recent->time <= meter->block_touch_time) return false;
    struct touch *earlier = &meter->touches[recent->index];
    if (earlier->line != touch.line || earlier->reads != touch.reads || earlier->writes != touch.writes ||
        (recent->warp == meter->warp && meter->touch_time - recent->time > meter->touch_window))
        return false;
    earlier->words |= touch.words;
    *recent = (struct recent_touch){meter->touch_time, recent->index, meter->warp};
    return true;
}

void sampling_touch(struct meter *meter, enum access_action action, uint64_t line, uint32_t words) {
    struct touch touch = {line, action != ACCESS_STORE, action == ACCESS_STORE || action == ACCESS_ATOMIC,
                          words};
    if (!meter->recent && !(meter->recent = calloc(RECENT_TOUCHES, sizeof *meter->recent))) return;
    uint32_t hash = (uint32_t)(line << LINE_SHIFT | touch.writes) * UINT32_C(0x9e3779b1);
    struct recent_touch *recent = &meter->recent[hash / (UINT32_MAX / RECENT_TOUCHES + 1)];
    meter->touch_time++;
    if (meter->touch_count == meter->touch_room) {
        ARRAY_EXTEND(meter->touches, meter->touch_room,
                     MAX(meter->touch_room, FIRST_ROOM)); /* Without room it keeps fewer. */
    }
    if (meter->touch_count == MIN(meter->most_touches, meter->touch_room)) {
        meter->touches_dropped++;
    } else if (!join_recent(meter, recent, touch)) {
        *recent = (struct recent_touch){meter->touch_time, meter->touch_count, meter->warp};
        meter->touches[meter->touch_count++] = touch;
    }
}

static void hand_over_trace(struct meter *meter) {
    uint32_t warps = meter->measurement->launch.block_warps, end = 0;
    struct trace_entry *entries = malloc(meter->entry_count * sizeof *entries + warps * sizeof(uint32_t));
    if (entries) {
        meter->sample_bytes += meter->entry_count * sizeof *entries;
        uint32_t *ends = (uint32_t *)(entries + meter->entry_count);
        for (uint32_t warp = 0; warp < warps; end += meter->entries_of[warp++]) ends[warp] = end;
        for (uint32_t i = 0; i < meter->entry_count; i++)
            entries[ends[meter->owners[i]]++] = meter->entries[i];
        meter->measurement->traces[meter->sample] = (struct trace){entries, ends};
    }
    meter->entry_count = 0;
    memset(meter->entries_of, 0, sizeof meter->entries_of);
}

void sampling_end_block(struct meter *meter, uint64_t block) {
    if (meter->entry_count) hand_over_trace(meter);
    size_t bytes = meter->touch_count * sizeof *meter->touches;
    struct touch_run *run = bytes ? malloc(sizeof *run + bytes) : NULL;
    if (run) {
        *run = (struct touch_run){block, meter->touch_count, meter->runs};
        memcpy(run->touches, meter->touches, bytes);
        if (!meter->runs) meter->oldest_run = run;
        meter->runs = run;
        meter->run_count++;
        meter->sample_bytes += sizeof *run + bytes;
    }
    meter->touch_count = 0;
    meter->block_touch_time = meter->touch_time;
}

void sampling_end(struct meter *meter) {
    struct measurement *measurement = meter->measurement;
    for (uint32_t i = 0; meter->sampled && i < meter->sheet->access_count; i++) {
        add_tally(&measurement->sampled[i], &meter->sampled[i]);
        if (measurement->exact) add_tally(&measurement->all[i], &meter->all[i]);
    }
    if (meter->runs) {
        meter->oldest_run->next = measurement->runs;
        measurement->runs = meter->runs;
    }
    measurement->run_count += meter->run_count;
    measurement->sample_bytes += meter->sample_bytes;
    measurement->touches_kept += meter->touch_time - meter->touches_dropped;
    measurement->touches_dropped += meter->touches_dropped;
    free(meter->sampled);
    free(meter->entries);
    free(meter->owners);
    free(meter->touches);
    free(meter->recent);
}
