/* A request whose lanes step evenly costs the same wherever it lies, as long as it is aligned alike. A kernel
 * has few such patterns, so a meter remembers what each has cost. */
#include <stdlib.h>
#include <string.h>

#include "device/gpu/model/meter_internal.h"

enum {
    PATTERN_BITS = 9,
    REQUESTS_BEFORE = 64, /* A launch with fewer does not pay for the table. */
    PERIOD_BYTES = 256,   /* Of all rules for banks and for coalescing. */
    MOST_LINES = 4,
};

struct pattern_key {
    uint32_t access, lanes;
    uint64_t bases[ABI_MOST_ROWS]; /* Counted from the period in which the first lies. */
};

struct pattern {
    struct pattern_key key;
    struct tally tally;
    unsigned line_count;
    struct line_use lines[MOST_LINES];
};

static bool has_patterns(struct meter *meter, const struct sheet_access *access) {
    if ((access->space != SPACE_GLOBAL && access->space != SPACE_SHARED) || access->action == ACCESS_ATOMIC)
        return false;
    if (!meter->patterns && ++meter->row_requests == REQUESTS_BEFORE)
        meter->patterns = calloc(1 << PATTERN_BITS, sizeof *meter->patterns);
    return meter->patterns;
}

static void learn(struct meter *meter, struct pattern *pattern, const struct pattern_key *key,
                  const uint64_t *bases, uint64_t first_line) {
    struct request request;
    struct line_use lines[ABI_LANES];
    struct tally tally = {0};
    request_from_rows(meter->sheet, &meter->sheet->accesses[key->access], bases, key->lanes, &request);
    unsigned count = sampling_cost(meter, key->access, &request, &tally, lines);
    sampling_count(meter, key->access, &tally, lines, count, 0);
    if (count > MOST_LINES) return;
    *pattern = (struct pattern){.key = *key, .tally = tally, .line_count = count};
    for (unsigned i = 0; i < count; i++)
        pattern->lines[i] = (struct line_use){lines[i].line - first_line, lines[i].words};
}

bool meter_request_rows(struct meter *meter, uint32_t number, const uint64_t *bases, uint32_t lanes) {
    const struct sheet_access *access = &meter->sheet->accesses[number];
    if (!lanes || !has_patterns(meter, access)) return false;
    uint64_t origin = bases[0] & -(uint64_t)PERIOD_BYTES, hash = (uint64_t)lanes << 32 | number;
    struct pattern_key key = {.access = number, .lanes = lanes};
    for (unsigned row = 0; row < access->rows; row++)
        hash = (hash ^ (key.bases[row] = bases[row] - origin) << 12) * UINT64_C(0x9e3779b97f4a7c15);
    struct pattern *pattern = &meter->patterns[hash >> (64 - PATTERN_BITS)];
    bool is_known = pattern->key.access == number && pattern->key.lanes == lanes;
    for (unsigned row = 0; row < access->rows; row++) is_known &= pattern->key.bases[row] == key.bases[row];
    if (is_known)
        sampling_count(meter, number, &pattern->tally, pattern->lines, pattern->line_count,
                       origin >> LINE_SHIFT);
    else
        learn(meter, pattern, &key, bases, origin >> LINE_SHIFT);
    return true;
}
