/* Sets of runs, against arrays of truth values. */
#include <stdlib.h>

#include "loader/ir/set.h"
#include "tests/unit/unit.h"

enum { SETS = 4, NUMBERS = 40, STEPS = 20000 };

static bool agrees(const struct set *set, const bool *has, const struct set *other, const bool *other_has) {
    bool is_right = true, are_equal = true;
    for (uint32_t n = NUMBERS, next = SET_END, outside = SET_END; n--;) {
        if (has[n]) next = n;
        if (has[n] && !other_has[n]) outside = n;
        are_equal &= has[n] == other_has[n];
        is_right &= set_has(set, n) == has[n] && set_next(set, n) == next &&
                    set_next_outside(set, other, n) == outside;
    }
    return is_right && set_equals(set, other) == are_equal;
}

static void follows_random_changes(void) {
    struct arena arena = {0};
    struct set sets[SETS] = {0};
    bool has[SETS][NUMBERS] = {0};
    unsigned seed = 1;
    for (int step = 0; step < STEPS; step++) {
        int a = rand_r(&seed) % SETS, b = (a + 1 + rand_r(&seed) % (SETS - 1)) % SETS,
            kind = rand_r(&seed) % 40;
        uint32_t number = (uint32_t)rand_r(&seed) % NUMBERS;
        if (kind == 39) { /* A short run into a set of many. */
            struct set run = {0};
            bool grows = false;
            for (uint32_t n = number; n < NUMBERS && n <= number + (uint32_t)b * 2; n++) {
                set_add(&arena, &run, n);
                grows |= !has[a][n];
                has[a][n] = true;
            }
            CU_ASSERT_FATAL(set_merge(&arena, &sets[a], &run) == grows);
        } else if (kind > 1) {
            has[a][number] = kind < 16;
            (kind < 16 ? set_add : set_remove)(&arena, &sets[a], number);
        } else {
            bool grows = false;
            for (int n = 0; n < NUMBERS; n++) {
                grows |= has[b][n] && !has[a][n];
                has[a][n] = has[b][n] || (kind && has[a][n]);
            }
            if (!kind) set_copy(&arena, &sets[a], &sets[b]);
            if (kind) CU_ASSERT_FATAL(set_merge(&arena, &sets[a], &sets[b]) == grows);
        }
        CU_ASSERT_FATAL(agrees(&sets[a], has[a], &sets[b], has[b]));
    }
    arena_free(&arena);
}

UNIT_TESTS(UNIT(follows_random_changes));
