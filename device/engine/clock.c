/* The clocks that kernels read. A warp's clock is the modelled latency of what it has run, and warps agree on
 * the latest of their clocks at a barrier.
 *
 * In a loop that only waits for the clock, each read skips further ahead, but never ahead of real time: the
 * rest of the program may count on the kernel lasting as long as on a GPU. If the two sides of the loop's
 * test draw nearer cycle for cycle, the clock leaps to where they meet. A loop that also polls memory is
 * waiting for something that takes real time here, with a timeout; so there the clock follows real time. */
#include <sys/param.h>

#include "base/clock.h"
#include "device/engine/engine.h"
#include "device/gpu/model/measurement.h"

enum {
    TURN_CYCLES = 32,
    SKIPPED_SHARE = 1024,          /* Of the wait so far, which is how far a wait can overshoot. */
    LONGEST_LEAP_CYCLES = 1 << 16, /* Towards a deadline. Other warps get their turns in between. */
    SHORTEST_NAP_NS = 100000,
    LONGEST_SLEEP_NS = 1000000, /* Of nanosleep. */
};

/* %globaltimer counts from 1970, and this is 2020. */
#define EPOCH_NS UINT64_C(1577836800000000000)

static uint64_t to_cycles(const struct grid *grid, uint64_t ns) {
    return (uint64_t)((__uint128_t)ns * grid->context->host.clock_khz / 1000000);
}

static uint64_t to_ns(const struct grid *grid, uint64_t cycles) {
    return (uint64_t)((__uint128_t)cycles * 1000000 / grid->context->host.clock_khz);
}

static uint64_t run_cycles(const struct warp *warp) {
    const struct measurement *measurement = warp->block->team->grid->measurement;
    const struct sheet *sheet = measurement->launch.sheet;
    double cycles = 0;
    for (uint32_t i = 0; i < sheet->leg_count; i++)
        if (!sheet_legs(sheet)[i].awaits) cycles += measurement->clock_cycles[i] * (double)warp->abi.turns[i];
    return (uint64_t)cycles;
}

static uint64_t billed_cycles(const struct warp *warp) {
    return run_cycles(warp) + warp->clock.idle_cycles + warp->clock.held_cycles;
}

static void skip_ahead(struct warp *warp, uint64_t run) {
    struct warp_clock *clock = &warp->clock;
    struct grid *grid = warp->block->team->grid;
    if (run != clock->wait_began_at) clock->waited_cycles = (uint64_t)(warp->abi.clock_gap = 0);
    uint64_t step = MAX(clock->waited_cycles / SKIPPED_SHARE, TURN_CYCLES),
             gap = (uint64_t)warp->abi.clock_gap;
    gap = MIN(gap, -gap);
    if (gap && clock->gap == gap + clock->step)
        step = MIN(roundup(gap, TURN_CYCLES), MAX(step, LONGEST_LEAP_CYCLES));
    clock->gap = gap;
    clock->step = step;
    clock->waited_cycles += step;
    clock->idle_cycles += step;
    uint64_t due_ns = grid->started_ns + to_ns(grid, clock->idle_cycles);
    if (due_ns <= warp->block->team->paced_ns) return;
    uint64_t now_ns = clock_real_ns();
    warp->block->team->paced_ns = now_ns + SHORTEST_NAP_NS;
    if (due_ns > warp->block->team->paced_ns) clock_sleep_ns(due_ns - now_ns);
}

static void follow_real_time(struct warp *warp, uint64_t run) {
    struct warp_clock *clock = &warp->clock;
    uint64_t now_ns = clock_real_ns();
    if (run == clock->wait_began_at && clock->polled_ns)
        clock->polled_cycles += to_cycles(warp->block->team->grid, now_ns - clock->polled_ns);
    clock->polled_ns = now_ns;
}

/* Gives one value. */
void *service_clock(struct abi_warp *abi, uint32_t mask, union abi_plane *planes, uint64_t detail) {
    (void)mask;
    struct warp *warp = warp_of(abi);
    struct warp_clock *clock = &warp->clock;
    const struct grid *grid = warp->block->team->grid;
    uint64_t run = run_cycles(warp);
    warp->block->team->changing = warp->block->team->timed = true;
    if (detail & CLOCK_AWAITED) skip_ahead(warp, run);
    if (detail & CLOCK_LIMITS_POLLING) follow_real_time(warp, run);
    clock->wait_began_at = detail & (CLOCK_AWAITED | CLOCK_LIMITS_POLLING) ? run : UINT64_MAX;
    uint64_t cycles = run + clock->idle_cycles + clock->held_cycles, start_ns = grid->launch->start_ns;
    warp->block->latest_cycles = MAX(warp->block->latest_cycles, cycles);
    cycles += clock->polled_cycles;
    planes[0].u64[0] =
        detail & CLOCK_IN_NS ? EPOCH_NS + start_ns + to_ns(grid, cycles) : to_cycles(grid, start_ns) + cycles;
    return NULL;
}

/* The detail is in nanoseconds. */
void *service_sleep(struct abi_warp *warp, uint32_t mask, union abi_plane *planes, uint64_t detail) {
    (void)mask, (void)planes;
    team_of(warp)->timed = true;
    warp_of(warp)->clock.idle_cycles += to_cycles(team_of(warp)->grid, MIN(detail, LONGEST_SLEEP_NS));
    return NULL;
}

void clock_agree(struct block *block, uint32_t warps) {
    uint64_t cycles[ABI_LANES], latest = 0, polled = 0;
    FOR_EACH_LANE (warps, index) {
        cycles[index] = billed_cycles(&block->warps[index]);
        latest = MAX(latest, cycles[index]);
        polled = MAX(polled, block->warps[index].clock.polled_cycles);
    }
    FOR_EACH_LANE (warps, index) {
        block->warps[index].clock.held_cycles += latest - cycles[index];
        block->warps[index].clock.polled_cycles = polled;
    }
}
