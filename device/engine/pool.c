/* The worker threads, and the order in which they run the teams of all grids in flight.
 *
 * Teams start in ascending order, since a block may spin on its predecessors. A team that spins gives up its
 * worker and joins the grid's queue; workers then alternate between that queue and new teams, up to the
 * number that a GPU would hold. Grids take turns, so one may wait for another. */
#include <sys/param.h>
#include <utlist.h>

#include "base/clock.h"
#include "base/host/float_mode.h"
#include "base/message.h"
#include "base/settings.h"
#include "base/shuffle.h"
#include "base/thread.h"
#include "device/engine/children.h"
#include "device/engine/engine.h"
#include "device/engine/pace.h"
#include "device/engine/pool.h"

enum {
    CHUNKS_PER_WORKER = 8,
    LARGEST_CHUNK = 256,   /* Of teams that a worker takes at once. It may take more if they are so short */
    CHUNK_NS = 1000000,    /* that they last less than this. */
    VISITS_PER_YIELD = 64, /* A worker then yields its core to any thread that a spinning team waits for. */
    NAP_NS = 50000,
    CALLS_PER_VISIT = 4,     /* Each worker that joins a grid wakes this many more. */
    WORTH_A_CALL_NS = 15000, /* The least work for which a worker is woken. */
};

/* A worker's time with a grid's new teams. */
struct stint {
    uint64_t patience_ns; /* After this, it goes back to call for help; 0 is never. */
    uint64_t teams, ns;
};

struct worker_pool pool = {.lock = PTHREAD_MUTEX_INITIALIZER, .lull = 1};

/* After a failed assertion, only the blocks run that a GPU would have started by then. */
static uint64_t team_limit(const struct grid *grid) {
    if (grid->context->fault) return 0;
    return grid->context->asserted && grid->most_resident < grid->team_count ? grid->most_resident
                                                                             : grid->team_count;
}

bool pool_admits(const struct grid *grid) {
    return grid->next_team < team_limit(grid) &&
           grid->spinning_count + grid->visitors < (grid->prepared ? grid->most_resident : 1);
}

static bool is_over(const struct grid *grid) {
    return !grid->visitors && grid->next_team >= team_limit(grid) &&
           (!grid->spinning || grid->context->fault);
}

static struct grid *choose_grid(void) {
    struct grid *grid;
    DL_FOREACH (pool.grids, grid)
        if (pool_admits(grid) || (grid->spinning_count && !grid->context->fault) || is_over(grid)) break;
    if (!grid) return NULL;
    DL_DELETE(pool.grids, grid);
    DL_APPEND(pool.grids, grid);
    return grid;
}

/* Blocks that spin may wait for those before them, so theirs are mixed only as far as all fit at once. */
static uint64_t shuffled_team(const struct grid *grid, uint64_t index) {
    uint64_t wave = grid->code->spins ? grid->most_resident : grid->team_count, first = index / wave * wave;
    return first + shuffle_permute(index - first, MIN(wave, grid->team_count - first), grid->model.grid_id);
}

/* Chunks shrink towards the end, so that all workers finish together. Those of short blocks may be longer,
 * which lets a worker find its neighbours' data in its own cache. */
static uint64_t next_chunk(const struct grid *grid, const struct stint *stint) {
    uint64_t left = grid->team_count - MIN(grid->next_team, grid->team_count);
    uint64_t most = MAX(LARGEST_CHUNK, MIN(stint->teams, stint->teams * CHUNK_NS / (stint->ns + 1)));
    return grid->code->spins ? 1 : MIN(left / (CHUNKS_PER_WORKER * settings_get()->threads) + 1, most);
}

/* Runs new teams until one spins, none is left, or something else needs a turn. */
static enum outcome run_new_teams(struct grid *grid, struct team *team, struct stint *stint) {
    bool by_strips = strips_suit(grid);
    uint64_t start_ns = grid->team_count > 1 ? clock_real_ns() : 0;
    for (;;) {
        uint64_t chunk = next_chunk(grid, stint), first = atomic_fetch_add(&grid->next_team, chunk);
        for (uint64_t index = first; index < first + chunk; index++) {
            if (index >= team_limit(grid)) return TEAM_DONE;
            team_start(team, grid->shuffles ? shuffled_team(grid, index) : index);
            if (by_strips)
                index += strip_run(team, first + chunk - index) - 1;
            else if ((grid->code->has_trials ? trial_run : team_run)(team) != TEAM_DONE)
                return TEAM_SPINS;
        }
        stint->teams += start_ns ? chunk : 0;
        stint->ns = start_ns ? clock_real_ns() - start_ns : 0;
        if (pool.grid_count > 1 || pool.job_count || grid->spinning_count ||
            (stint->patience_ns && stint->ns > stint->patience_ns))
            return TEAM_DONE;
    }
}

/* Goes round the spinning teams, from the oldest. */
static struct team *take_spinning(struct grid *grid) {
    struct team *team = grid->next_retry;
    while (!team || team->running) team = team ? team->next : grid->spinning;
    grid->next_retry = team->next;
    grid->spinning_count--;
    pool.spinning_teams--;
    team->running = true;
    return team;
}

static struct team *take_idle(struct grid *grid) {
    struct team *team = grid->idle;
    if (team) DL_DELETE(grid->idle, team);
    return team;
}

static void put_back(struct grid *grid, struct team *team, bool was_spinning, bool spins) {
    team->running = false;
    if (was_spinning && !spins) DL_DELETE(grid->spinning, team);
    if (!was_spinning && spins) DL_APPEND(grid->spinning, team);
    if (!spins) DL_APPEND(grid->idle, team);
    if (!spins) grid->next_retry = NULL; /* The oldest is the likeliest to have waited for this one. */
    grid->spinning_count += spins;
    pool.spinning_teams += spins;
}

static enum outcome run_unlocked(struct grid *grid, struct team **team, bool retries, struct stint *stint) {
    if (!*team) *team = team_create(grid);
    if (!*team && fault_record(grid->context, STATUS_OUT_OF_MEMORY))
        message_error("kernel %s: the host has no memory for another block", grid->launch->kernel->name);
    enum outcome outcome = !*team ? TEAM_DONE : retries ? team_run(*team) : run_new_teams(grid, *team, stint);
    if (*team) late_sums_hand_in(&(*team)->late_sums);
    if (outcome != TEAM_DONE) children_unblock(grid);
    return outcome;
}

static void prepare(struct grid *grid) {
    grid->visitors++;
    pool.visitors++;
    pthread_mutex_unlock(&pool.lock);
    grid_prepare(grid);
    pthread_mutex_lock(&pool.lock);
    grid->visitors--;
    pool.visitors--;
    grid->prepared = true;
}

/* How many workers to wake for a grid, beside the one that has just joined it and those on their way. */
static uint64_t helpers_wanted(const struct grid *grid, struct stint *stint) {
    uint64_t next = grid->next_team, limit = team_limit(grid);
    uint64_t waiting = grid->spinning_count + (pool_admits(grid) && next < limit ? limit - next - 1 : 0);
    uint64_t expected_ns = grid->code->spins ? UINT64_MAX : pace_expected_ns(grid->code, waiting);
    uint64_t worthwhile =
        expected_ns / WORTH_A_CALL_NS - MIN(expected_ns / WORTH_A_CALL_NS, grid->visitors - 1);
    if (worthwhile < MIN(waiting, CALLS_PER_VISIT)) {
        waiting = worthwhile;
        stint->patience_ns = expected_ns + WORTH_A_CALL_NS;
    }
    return MIN(waiting - MIN(waiting, pool.idle.called), CALLS_PER_VISIT);
}

/* Returns whether the worker should take a nap. */
static bool visit(struct grid *grid) {
    bool retries = grid->spinning_count && (grid->retry_first || !pool_admits(grid));
    struct team *team = retries ? take_spinning(grid) : take_idle(grid);
    grid->visitors++;
    pool.visitors++;
    struct stint stint = {0};
    uint64_t lull = pool.lull;
    idle_call_and_unlock(&pool.idle, helpers_wanted(grid, &stint), &pool.lock);
    enum outcome outcome = run_unlocked(grid, &team, retries, &stint);
    pthread_mutex_lock(&pool.lock);
    pace_note(grid->code, stint.teams, stint.ns);
    grid->visitors--;
    pool.visitors--;
    if (team) put_back(grid, team, retries, outcome != TEAM_DONE);
    grid->retry_first = !retries || outcome == TEAM_DONE;
    if (retries && outcome != TEAM_DONE) return stalls_note_retry(team, outcome == TEAM_SPINS_IN_VAIN, lull);
    pool_note_change();
    return false;
}

/* It counts as a visit, since its end may start work that the spinning teams wait for. */
static void finish(struct grid *grid) {
    DL_DELETE(pool.grids, grid);
    pool.grid_count--;
    pool.spinning_teams -= grid->spinning_count;
    progress_end(&grid->progress);
    pool.visitors++;
    pthread_mutex_unlock(&pool.lock);
    grid_finish(grid);
    pthread_mutex_lock(&pool.lock);
    pool.visitors--;
    pool_note_change();
}

static void give_way(bool naps) {
    pthread_mutex_unlock(&pool.lock);
    if (naps)
        clock_sleep_ns(NAP_NS);
    else
        sched_yield();
    pthread_mutex_lock(&pool.lock);
}

static void *work(void *unused) {
    float_mode_reset();
    pthread_mutex_lock(&pool.lock);
    for (;;) {
        bool had_job = jobs_take_turn();
        struct grid *grid = choose_grid();
        if (!grid) {
            if (!had_job) idle_wait(&pool.idle, &pool.lock);
            continue;
        }
        if (!grid->prepared && !is_over(grid)) prepare(grid);
        bool naps = !is_over(grid) && visit(grid);
        if (is_over(grid))
            finish(grid);
        else if (naps || pool.vain_visits % VISITS_PER_YIELD == VISITS_PER_YIELD - 1)
            give_way(naps);
    }
    return unused;
}

bool pool_start_workers(void) {
    while (pool.workers < settings_get()->threads &&
           thread_start("softwarp-work", work, NULL, ENGINE_RECURSION_BYTES + (16 << 20)))
        pool.workers++;
    return pool.workers;
}

enum status exec_submit(struct exec_launch *launch) {
    pthread_mutex_lock(&pool.lock);
    struct grid *grid = pool_start_workers() ? grid_create(launch) : NULL;
    if (grid) {
        DL_APPEND(pool.grids, grid);
        grid->progress = (struct progress){.activity = "running",
                                           .kernel = launch->kernel->name,
                                           .done = &grid->next_team,
                                           .total = grid->team_count};
        progress_begin(&grid->progress);
        pool.grid_count++;
        pool_note_change();
    }
    idle_call_and_unlock(&pool.idle, grid != NULL, &pool.lock);
    return grid ? STATUS_OK : STATUS_OUT_OF_MEMORY;
}
