/* Chooses how a grid runs the spans that are on trial (loader/passes/solos.c): in vectors, or lane by lane.
 * That depends on the data and the CPU, so each worker times its first blocks. */
#include "base/settings.h"
#include "device/engine/engine.h"

enum {
    TEAMS_A_TRIAL = 16, /* Of each worker's share, so that trials of the worse way cost little. */
    MOST_TRIALS = 8,    /* Of each way. */
    CLEAR_PERCENT = 160,
};

static enum outcome run_with(struct team *team, uint32_t way) {
    for (uint32_t rank = 0; rank < team->grid->model.cluster_blocks; rank++)
        team->blocks[rank].abi.runs_alone = way;
    return team_run(team);
}

static bool is_decided(const struct team *team) {
    const struct trials *trials = &team->trials;
    uint32_t pairs = trials->count / 2;
    if (trials->count % 2 == 0) return false;
    return pairs >= MOST_TRIALS ||
           (uint64_t)(pairs + 1) * TEAMS_A_TRIAL * settings_get()->threads > team->grid->team_count ||
           (pairs >= 2 && trials->ns[!trials->chosen] * 100 > trials->ns[trials->chosen] * CLEAR_PERCENT);
}

enum outcome trial_run(struct team *team) {
    struct trials *trials = &team->trials;
    if (!trials->count) { /* The first finds the caches cold. */
        trials->count = 1;
        trials->chosen = settings_debug_has("solo");
        trials->is_fixed = trials->chosen || team->grid->shuffles;
        return run_with(team, trials->chosen);
    }
    if (trials->is_fixed || is_decided(team)) return run_with(team, trials->chosen);
    uint32_t way = trials->count++ % 2;
    uint64_t start_ns = clock_real_ns();
    enum outcome outcome = run_with(team, way);
    uint64_t ns = clock_real_ns() - start_ns;
    if (!trials->ns[way] || ns < trials->ns[way]) trials->ns[way] = ns;
    if (!way) trials->chosen = trials->ns[1] < trials->ns[0];
    return outcome;
}
