#include "device/gpu/model/l2.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define HASH_FUNCTION(key, length, hash) \
    ((hash) = (unsigned)(*(const uint64_t *)(key) * UINT64_C(0x9e3779b97f4a7c15) >> 32))
#include <uthash.h>
#include <utlist.h>

/* Addresses do not spread evenly over the sets, so hits fade over a range of sizes. Each part of the lines
 * has its own room, from this much under the mean to this much over it. */
#define ROOM_SPREAD 0.13
#define UPLOAD_WEIGHT 1.7

enum {
    PARTS = 4,
    SLICES = 16,   /* The blocks of a wave take turns this often. */
    ROW_SHIFT = 3, /* Lines that DRAM serves from one open row. */
    OPEN_ROWS = 4096,
    NEAR_BLOCKS = 4, /* Blocks this close run closely enough together to find each other's rows open. */
};

struct line {
    uint64_t number, block; /* The last to touch it. */
    uint32_t sectors, dirty_words;
    uint8_t fresh; /* Sectors that nothing has read since they were written. */
    bool uploaded, is_far;
    struct line *prev, *next;
    UT_hash_handle hh;
};

struct ages {
    struct line *lines; /* The oldest first. */
    size_t count, room;
};

/* A line ages from the near ones into the far ones, and from there out of the cache. */
struct part {
    struct ages near, far;
};

struct open_row {
    uint64_t row, block;
};

struct l2 {
    const struct profile *profile;
    uint32_t limit;
    size_t used;
    struct part parts[PARTS];
    bool was_full;
    struct line *table, *spare;
    uint64_t block;      /* Whose touch it is, counted over all launches. */
    uint64_t wave_start; /* The first block of its wave. */
    struct l2_outcome outcome;
    struct open_row rows[OPEN_ROWS];
    struct line lines[];
};

struct l2 *l2_create(const struct profile *profile) {
    uint32_t limit = measurement_sample_limit(profile);
    double mean = (double)profile->l2_usable_bytes / LINE_BYTES * limit / 0x1p32 / PARTS;
    struct part parts[PARTS] = {0};
    size_t capacity = 1;
    for (int i = 0; i < PARTS; i++) {
        double room = mean * (1 + ROOM_SPREAD * (2.0 * i / (PARTS - 1) - 1));
        parts[i].near.room = (size_t)(room * profile->l2_near_percent / 100) + 1;
        parts[i].far.room = (size_t)(room * (1 - profile->l2_near_percent / 100));
        capacity += parts[i].near.room + parts[i].far.room;
    }
    struct l2 *l2 = calloc(1, sizeof *l2 + capacity * sizeof *l2->lines);
    if (!l2) return NULL;
    l2->profile = profile;
    l2->limit = limit;
    memcpy(l2->parts, parts, sizeof parts);
    return l2;
}

void l2_destroy(struct l2 *l2) {
    if (l2) HASH_CLEAR(hh, l2->table);
    free(l2);
}

static uint32_t whole_sectors(uint32_t words) { return sectors_of(~words) ^ 15; }
static bool is_sparse(uint32_t sectors) { return sectors && count_sectors(sectors) <= LINE_SECTORS / 2; }

/* A sector that was written in part must be read before it can be written back. */
static void evict(struct l2 *l2, struct line *line) {
    uint32_t dirty = sectors_of(line->dirty_words), filled = dirty & ~line->sectors;
    l2->outcome.dram_write_bytes += SECTOR_BYTES * count_sectors(dirty);
    l2->outcome.dram_read_bytes += SECTOR_BYTES * count_sectors(filled);
    l2->outcome.dram_rows += filled ? 2 * count_sectors(filled) : is_sparse(dirty);
    l2->was_full = true;
    HASH_DEL(l2->table, line);
    LL_PREPEND(l2->spare, line);
}

static struct line *take_out(struct ages *ages, struct line *line) {
    DL_DELETE(ages->lines, line);
    ages->count--;
    return line;
}

/* Returns the oldest line if there is no room left for it. */
static struct line *put_in(struct ages *ages, struct line *line, bool is_far) {
    line->is_far = is_far;
    DL_APPEND(ages->lines, line);
    return ++ages->count > ages->room ? take_out(ages, ages->lines) : NULL;
}

static struct part *part_of(struct l2 *l2, const struct line *line) {
    uint32_t hash = (uint32_t)(line->number << LINE_SHIFT) * UINT32_C(0x9e3779b1);
    return &l2->parts[(uint64_t)hash * PARTS >> 32];
}

static void renew(struct l2 *l2, struct line *line, bool is_new) {
    struct part *part = part_of(l2, line);
    if (!is_new) take_out(line->is_far ? &part->far : &part->near, line);
    struct line *oldest = put_in(&part->near, line, false);
    if (oldest) oldest = put_in(&part->far, oldest, true);
    if (oldest) evict(l2, oldest);
}

static struct line *bring_in(struct l2 *l2, uint64_t number, bool *was_far) {
    struct line *line;
    HASH_FIND(hh, l2->table, &number, sizeof number, line);
    bool is_new = !line;
    if (is_new) {
        line = l2->spare ? l2->spare : &l2->lines[l2->used++];
        l2->spare = line->next;
        *line = (struct line){.number = number};
        HASH_ADD(hh, l2->table, number, sizeof number, line);
    }
    *was_far = line->is_far;
    renew(l2, line, is_new);
    return line;
}

static bool opens_row(struct l2 *l2, uint64_t line) {
    uint64_t row = line >> ROW_SHIFT;
    struct open_row *open =
        &l2->rows[(uint32_t)(line << LINE_SHIFT) / (LINE_BYTES << ROW_SHIFT) % (OPEN_ROWS - 3)];
    bool is_open = open->row == row && llabs((int64_t)(open->block - l2->block)) <= NEAR_BLOCKS;
    *open = (struct open_row){row, l2->block};
    return !is_open;
}

static void apply(struct l2 *l2, struct touch touch, bool uploads) {
    bool was_far;
    struct line *line = bring_in(l2, touch.line, &was_far);
    uint32_t missed = touch.reads ? sectors_of(touch.words) & ~line->sectors : 0, fetched = missed;
    if (touch.reads && line->block >= l2->wave_start && line->block != l2->block)
        l2->outcome.shared_sectors += count_sectors(sectors_of(touch.words) & ~missed);
    line->block = l2->block;
    if (!touch.writes) {
        l2->outcome.read_sectors += count_sectors(sectors_of(touch.words));
        l2->outcome.fresh_sectors +=
            count_sectors(sectors_of(touch.words) & line->fresh) * (line->uploaded ? UPLOAD_WEIGHT : 1);
        line->fresh &= ~sectors_of(touch.words);
    } else {
        line->fresh |= sectors_of(touch.words);
        line->uploaded = uploads;
    }
    if (was_far && touch.reads) l2->outcome.far_sectors += count_sectors(sectors_of(touch.words) & ~missed);
    if (missed) {
        if (l2->profile->l2_fetch_bytes > SECTOR_BYTES) fetched |= (missed & 5) << 1 | (missed & 10) >> 1;
        if (l2->profile->l2_fetch_bytes >= LINE_BYTES || l2->profile->coalescing == COALESCING_LINES)
            fetched = 15;
        fetched &= ~line->sectors;
        l2->outcome.missed_sectors += count_sectors(missed);
        l2->outcome.dram_read_bytes += SECTOR_BYTES * count_sectors(fetched);
        l2->outcome.dram_rows += opens_row(l2, touch.line) && is_sparse(fetched);
    }
    if (touch.writes) line->dirty_words |= touch.words;
    line->sectors |= fetched | whole_sectors(line->dirty_words);
}

/* Measuring may begin in the middle of a program, so what an L2 that has never been full lacks is taken to
 * have been there. */
static struct l2_outcome take_outcome(struct l2 *l2, double scale) {
    struct l2_outcome of = l2->outcome;
    l2->outcome = (struct l2_outcome){0};
    scale *= 0x1p32 / l2->limit;
    double missing = l2->was_full ? scale : 0;
    return (struct l2_outcome){of.missed_sectors * missing,  of.far_sectors * scale,
                               of.dram_read_bytes * missing, of.dram_write_bytes * missing,
                               of.dram_rows * missing,       of.fresh_sectors * scale,
                               of.read_sectors * scale,      of.shared_sectors * scale};
}

static int by_block(const void *a, const void *b) {
    uint64_t x = (*(struct touch_run *const *)a)->block, y = (*(struct touch_run *const *)b)->block;
    return (x > y) - (x < y);
}

static void replay_wave(struct l2 *l2, struct touch_run *const *runs, size_t count, uint64_t first_block,
                        struct places *places) {
    size_t slices = 1;
    l2->wave_start = first_block + runs[0]->block;
    for (size_t i = 0; i < count; i++) slices = MAX(slices, MIN(runs[i]->count / SLICES, SLICES));
    for (size_t slice = 0; slice < slices; slice++)
        for (size_t i = 0; i < count; i++) {
            const struct touch_run *run = runs[i];
            l2->block = first_block + run->block;
            for (size_t at = run->count * slice / slices; at < run->count * (slice + 1) / slices; at++)
                if (!places_reach(places, (uint64_t)run->touches[at].line << LINE_SHIFT,
                                  run->touches[at].writes))
                    apply(l2, run->touches[at], false);
        }
}

static int by_number(const struct line *a, const struct line *b) {
    return (a->number > b->number) - (a->number < b->number);
}

/* Which block drew which task changes from run to run, and must not decide what later launches find. */
static void age_by_address(struct l2 *l2, uint64_t first_block) {
    struct line *touched = NULL, *line, *next;
    HASH_ITER (hh, l2->table, line, next) {
        struct part *part = part_of(l2, line);
        if (line->block < first_block) continue;
        take_out(line->is_far ? &part->far : &part->near, line);
        DL_APPEND(touched, line);
    }
    DL_SORT(touched, by_number);
    DL_FOREACH_SAFE (touched, line, next) renew(l2, line, true);
}

struct l2_outcome l2_replay(struct l2 *l2, const struct measurement *measurement, struct places *places) {
    const struct launch_facts *launch = &measurement->launch;
    size_t count = 0;
    struct touch_run **runs = measurement->runs ? malloc(measurement->run_count * sizeof *runs) : NULL, *run;
    if (!runs) return (struct l2_outcome){0};
    LL_FOREACH (measurement->runs, run) runs[count++] = run;
    qsort(runs, count, sizeof *runs, by_block);
    uint64_t wave = (uint64_t)launch->blocks_per_sm * launch->profile->sm_count;
    uint64_t first_block = l2->block + NEAR_BLOCKS + 1;
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && runs[end]->block / wave == runs[first]->block / wave) end++;
        replay_wave(l2, runs + first, end - first, first_block, places);
    }
    free(runs);
    if (launch->sheet->balances) age_by_address(l2, first_block);
    return take_outcome(l2, 1 + (double)measurement->touches_dropped / (double)measurement->touches_kept);
}

struct l2_outcome l2_pass(struct l2 *l2, uint64_t address, uint64_t bytes, enum model_pass pass) {
    bool writes = pass != PASS_READ;
    double all = (double)bytes;
    if (!l2->limit)
        return (struct l2_outcome){.dram_read_bytes = writes ? 0 : all, .dram_write_bytes = writes ? all : 0};
    uint32_t step = sample_phase(LINE_BYTES);
    for (uint64_t line = address >> LINE_SHIFT; line << LINE_SHIFT < address + bytes;) {
        uint32_t phase = sample_phase(line << LINE_SHIFT);
        if (phase < l2->limit)
            apply(l2, (struct touch){line, !writes, writes, UINT32_MAX}, pass == PASS_UPLOAD);
        line += phase < l2->limit ? 1 : (UINT32_MAX - phase) / step + 1;
    }
    return take_outcome(l2, 1);
}
