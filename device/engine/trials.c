/* Chooses how a grid runs the spans that are on trial (loader/passes/solos.c): in vectors, or lane by lane.
 * That depends on the data and the CPU, so each worker times a pair of blocks, one in each way. The first
 * pairs find the caches cold, so more follow, ever more rarely. */
#include <sys/param.h>

#include "base/settings.h"
#include "device/engine/engine.h"

enum {
    TEAMS_A_PAIR = 16, /* Of each worker's share, so that trials of the worse way cost little. */
    LOSSES_A_GAP = 64, /* Likewise: between pairs lies this many times what the worse way loses. */
    MOST_PERCENT = 40, /* What one pair can add to the lead, since the machine may have been busy. */
};

static enum outcome run_with(struct team *team, bool alone) {
    for (uint32_t rank = 0; rank < team->grid->model.cluster_blocks; rank++)
        team->blocks[rank].abi.runs_alone = alone;
    return team_run(team);
}

static void plan_pair(struct trials *trials, const struct grid *grid, uint64_t gap) {
    bool has_room =
        (uint64_t)(trials->pairs + 1) * TEAMS_A_PAIR * settings_get()->threads <= grid->team_count;
    trials->next_pair = has_room ? trials->teams + gap : UINT64_MAX;
}

static void judge_pair(struct trials *trials, const struct grid *grid) {
    int64_t together = (int64_t)trials->ns[false], alone = (int64_t)trials->ns[true];
    int64_t percent = 100 * (together - alone) / MAX(together, alone);
    trials->lead = trials->lead * 3 / 4 + MAX(-MOST_PERCENT, MIN(percent, MOST_PERCENT));
    uint64_t best = trials->least_ns[trials->lead > 0],
             worst = MAX(best, trials->least_ns[trials->lead <= 0]);
    plan_pair(trials, grid,
              ++trials->pairs < 2 ? 0 : trials->teams / 2 + LOSSES_A_GAP * (worst - best) / best);
}

enum outcome trial_run(struct team *team) {
    struct trials *trials = &team->trials;
    uint64_t number = trials->teams++;
    if (!number) {
        bool is_forced = settings_debug_has("solo");
        trials->lead = is_forced;
        plan_pair(trials, team->grid, 0);
        if (is_forced || team->grid->shuffles) trials->next_pair = UINT64_MAX;
    }
    if (number < trials->next_pair) return run_with(team, trials->lead > 0);
    bool alone = number > trials->next_pair;
    uint64_t start_ns = clock_real_ns();
    enum outcome outcome = run_with(team, alone);
    uint64_t ns = trials->ns[alone] = clock_real_ns() - start_ns + 1;
    if (!trials->pairs || ns < trials->least_ns[alone]) trials->least_ns[alone] = ns;
    if (alone) judge_pair(trials, team->grid);
    return outcome;
}
