/* Accesses of one leg are a batch when none of them waits for another's answer, so that they are in flight
 * together. A step's depth is the number of such waits before it, and only ever grows, so no leg needs to
 * forget those of the one before. */
#include <sys/param.h>

#include "loader/sheet/sheet.h"

void sheet_find_batches(struct arena *arena, struct sheet *sheet) {
    uint32_t *depths = ARENA_NEW(arena, uint32_t, sheet->register_count);
    /* For each depth, one more than its first access. */
    uint32_t *firsts = ARENA_NEW(arena, uint32_t, sheet->step_count + sheet->leg_count + 1);
    uint32_t deepest = 0;
    for (const struct sheet_leg *leg = sheet_legs(sheet); leg < sheet_legs(sheet) + sheet->leg_count; leg++) {
        uint32_t least = ++deepest;
        for (uint32_t i = 0; i < leg->step_count; i++) {
            const struct sheet_step *step = &sheet_steps(sheet)[leg->first_step + i];
            uint32_t depth = least;
            for (int n = 0; n < STEP_SOURCES; n++) depth = MAX(depth, depths[step->sources[n]]);
            if (step->recipe == RECIPE_ACCESS) {
                struct sheet_access *access = &sheet->accesses[step->access];
                if (!firsts[depth]) firsts[depth] = step->access + 1;
                access->batch = firsts[depth] - 1;
                depth += access->blocks && (access->space <= SPACE_GLOBAL || access->space == SPACE_LOCAL);
            }
            deepest = MAX(deepest, depth);
            if (recipes[step->recipe].stalls) least = ++deepest;
            if (step->result) depths[step->result] = depth;
        }
    }
}
