#include <stdlib.h>

#include "device/gpu/model/l2.h"
#include "device/gpu/profiles/built_in.h"
#include "tests/unit/unit.h"

enum { SAME_PART_SHIFT = 32 - LINE_SHIFT }; /* Lines this far apart compete for the same room. */

static struct profile profile;

/* A launch in which each block touches one whole line. */
static struct l2_outcome launch(struct l2 *l2, bool balances, bool writes, const uint64_t *lines,
                                int blocks) {
    struct sheet sheet = {.balances = balances};
    struct measurement measurement = {.launch = {&profile, &sheet, blocks, .blocks_per_sm = 1},
                                      .run_count = blocks,
                                      .touches_kept = blocks};
    for (int block = 0; block < blocks; block++) {
        struct touch_run *run = malloc(sizeof *run + sizeof *run->touches);
        *run = (struct touch_run){block, 1, measurement.runs};
        run->touches[0] = (struct touch){lines[block] << SAME_PART_SHIFT, !writes, writes, UINT32_MAX};
        measurement.runs = run;
    }
    struct l2_outcome outcome = l2_replay(l2, &measurement, NULL);
    for (struct touch_run *run = measurement.runs, *next; run; run = next) {
        next = run->next;
        free(run);
    }
    return outcome;
}

/* Writes line 3, then has two blocks write lines 1 and 2. Is line 1 the first of these two to be dropped? */
static bool drops_line_1_first(bool balances, uint64_t line_of_block_0) {
    struct failure failure;
    CU_ASSERT_FATAL(profile_load(&profile, "h100", NULL, &failure));
    struct l2 *l2 = l2_create(&profile);
    launch(l2, false, true, (uint64_t[]){3}, 1);
    launch(l2, balances, true, (uint64_t[]){line_of_block_0, 3 - line_of_block_0}, 2);
    int dropped = 0;
    for (uint64_t line = 4; dropped < 2 && line < 1 << 20; line++)
        dropped += launch(l2, false, true, &line, 1).dram_write_bytes > 0;
    CU_ASSERT_EQUAL(dropped, 2);
    bool is_gone = launch(l2, false, false, (uint64_t[]){1}, 1).missed_sectors > 0;
    l2_destroy(l2);
    return is_gone;
}

static void lines_age_in_the_order_of_blocks(void) {
    CU_ASSERT(drops_line_1_first(false, 1));
    CU_ASSERT_FALSE(drops_line_1_first(false, 2));
}

static void drawn_work_leaves_no_trace_of_who_drew_it(void) {
    CU_ASSERT(drops_line_1_first(true, 1));
    CU_ASSERT(drops_line_1_first(true, 2));
}

UNIT_TESTS(UNIT(lines_age_in_the_order_of_blocks), UNIT(drawn_work_leaves_no_trace_of_who_drew_it));
