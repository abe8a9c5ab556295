/* A warp issues in order, but ptxas sorts each stretch of straight code so that a step starts as soon as its
 * sources are there. So a stretch lasts for its longest chain, or for its turns to issue if those take
 * longer, and a result that is still under way at its end holds up only the later step that needs it. A loop
 * is walked twice: its first turn waits for what came before, and the others for each other.
 *
 * Products and copies that go on beside the warp pass through queues, and hold it up only where it waits for
 * a group of them. A loop with such a wait is walked until its queues have filled. */
#include "device/gpu/model/latency.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "device/abi/site.h"
#include "device/abi/warpgroup.h"
#include "device/gpu/model/native.h"
#include "device/gpu/model/pipeline.h"

#define FP32_INTERVAL_SHARE 0.36 /* Of warp_issue_cycles, which is mostly other pipes'. */
#define FP64_EXTRA_TURNS 0.4
#define BARRIER_WARP_CYCLES 0.6 /* What each warp of the block adds to the wait. */
#define REGISTERS_PER_LOAD 2.2

enum {
    BARRIER_BUSY_CYCLES = 2, /* An SM takes its warps' arrivals one by one. */
    CACHED_INSTRUCTIONS = 2048,
    MOST_IN_FLIGHT = 64,
    FEWEST_IN_FLIGHT = 8,
    DEEPEST_SECOND_WALK = 3,
    RARE = 4,        /* What runs this much less often than its surroundings hides no latency of theirs. */
    MOST_GROUPS = 8, /* Under way in one queue. An older one is taken to be complete. */
};

/* Warpgroups take turns at the tensor cores, so the first is done sooner by the products of the others. It
 * waits for those at its next barrier. */
struct group {
    double complete, of_others;
};

struct queue {
    double free, complete; /* When it can take more, and when all that it has taken is done. */
    double of_others;
    struct group groups[MOST_GROUPS];
    uint32_t committed;
};

struct walk {
    const struct profile *profile;
    const struct sheet_leg *legs;
    const struct sheet_step *steps;
    const struct sheet_access *described;
    const double *turns;
    const struct leg_tally *tallies;
    const struct access_time *accesses;
    double *cycles, *ready;
    double chains[RECIPE_COUNT], intervals[RECIPE_COUNT];
    double now, issued,
        busy; /* The stretch's start; when its steps so far have issued; their share of the LSU. */
    /* Registers bound the loads in flight. */
    double arrivals[MOST_IN_FLIGHT];
    uint32_t loads, most_loads;
    struct queue queues[QUEUE_COUNT];
    double last_warpgroup, port;
    double warps; /* Of the block, that run the present leg side by side. */
};

struct pipe_cycles latency_pipe_cycles(const struct profile *profile, const struct recipe *sum) {
    double integer = sum->integer / profile->integer_lanes,
           multiply = (sum->multiply + sum->wide) / profile->multiply_lanes;
    double both = (sum->integer + sum->multiply + sum->wide + sum->either) /
                  (profile->integer_lanes + profile->multiply_lanes);
    double turns = recipe_issues(sum) + FP64_EXTRA_TURNS * sum->fp64 + sum->wide;
    return (struct pipe_cycles){
        .issue = MAX(turns / profile->issues_per_cycle, BARRIER_BUSY_CYCLES * sum->barriers),
        .fp32 = ABI_LANES * (sum->fp32 / profile->fp32_lanes + sum->half / profile->half_lanes),
        .fp64 = ABI_LANES * sum->fp64 / profile->fp64_lanes,
        .integer = ABI_LANES * MAX(MAX(integer, multiply), both),
        .sfu = ABI_LANES * sum->sfu / profile->sfu_lanes,
        .tensor = TENSOR_UNIT * (sum->tensor / profile->tensor_multiply_adds +
                                 sum->warpgroup_tensor / (PRODUCT_RATE_SHARE * native_tensor_rate(profile)))};
}

static double busiest_pipe(const struct profile *profile, const struct recipe *instructions) {
    struct pipe_cycles of = latency_pipe_cycles(profile, instructions);
    return MAX(MAX(MAX(of.issue, of.fp32), MAX(of.fp64, of.integer)), MAX(of.sfu, of.tensor));
}

static double chain_cycles(const struct profile *profile, const struct recipe *r) {
    return r->chain * profile->arithmetic_cycles + r->fp64_chain * profile->fp64_cycles +
           r->sfu_chain * profile->sfu_cycles + r->shared_chain * profile->shared_cycles +
           r->l2_chain * profile->l2_cycles + r->barriers * profile->barrier_cycles +
           r->jumps * profile->branch_cycles + r->tensor * profile->tensor_cycles;
}

static void enqueue(struct queue *queue, double start, double busy_cycles, double cycles) {
    queue->free = MAX(queue->free, start) + busy_cycles;
    queue->complete = MAX(queue->complete, queue->free + cycles);
}

/* Returns when the step can start, which for a wait is when its group is complete. */
static double use_queues(struct walk *walk, const struct sheet_step *step, double start, double share) {
    const struct recipe *recipe = &recipes[step->recipe];
    double issued = MAX(walk->issued, start);
    if (recipe->warpgroup_tensor) {
        double cycles = latency_pipe_cycles(walk->profile, recipe).tensor * step->times;
        enqueue(&walk->queues[QUEUE_PRODUCTS], issued, cycles * MAX(walk->warps, WARPGROUP_WARPS),
                PRODUCT_CYCLES);
        walk->queues[QUEUE_PRODUCTS].of_others += cycles * MAX(walk->warps - WARPGROUP_WARPS, 0);
    } else if (step->recipe == RECIPE_ACCESS && walk->described[step->access].queue) {
        const struct access_time *time = &walk->accesses[step->access];
        enum sheet_queue queue = walk->described[step->access].queue;
        if (queue != QUEUE_COPIES) walk->issued = issued + BULK_ISSUE_CYCLES * step->times * share;
        enqueue(&walk->queues[queue], issued, time->port_cycles * walk->warps * share, time->arrival_cycles);
    } else if (step->recipe == RECIPE_ACCESS) {
        walk->port += walk->accesses[step->access].port_cycles * walk->warps * share;
    } else if (recipe->barriers) {
        return MAX(start, walk->last_warpgroup);
    } else if (recipe->commits) {
        struct queue *queue = &walk->queues[recipe->commits];
        queue->groups[queue->committed++ % MOST_GROUPS] = (struct group){queue->complete, queue->of_others};
        queue->of_others = 0;
    } else if (recipe->drains) {
        const struct queue *queue = &walk->queues[recipe->drains];
        if (step->access == SITE_ALL_COPIES) return MAX(start, queue->complete);
        if (step->access >= MIN(queue->committed, MOST_GROUPS)) return start;
        struct group group = queue->groups[(queue->committed - 1 - step->access) % MOST_GROUPS];
        if (group.of_others) walk->last_warpgroup = group.complete;
        return MAX(start, group.complete - group.of_others);
    }
    return start;
}

static void take_step(struct walk *walk, const struct sheet_step *step, double share, bool may_stall,
                      bool is_predicated) {
    double start = walk->now, lasts = walk->chains[step->recipe];
    double delay = recipes[step->recipe].jumps && may_stall ? walk->profile->condition_cycles : 0;
    for (int i = 0; i < STEP_SOURCES; i++) start = MAX(start, walk->ready[step->sources[i]] + delay);
    /* The lanes that skip a step keep the earlier value. */
    if (is_predicated && step->result) start = MAX(start, walk->ready[step->result] - lasts);
    if (share) start = use_queues(walk, step, start, share);
    if (step->recipe == RECIPE_ACCESS && walk->described[step->access].queue <= QUEUE_COPIES) {
        lasts = walk->accesses[step->access].cycles * share;
        walk->busy += walk->accesses[step->access].busy_cycles * share;
        double *oldest = &walk->arrivals[walk->loads++ % walk->most_loads];
        start = MAX(start, *oldest);
        *oldest = start + lasts;
    }
    if (step->recipe != RECIPE_FREE)
        walk->issued = MAX(walk->issued, start) + walk->intervals[step->recipe] * step->times;
    if (recipes[step->recipe].stalls && may_stall) start = walk->now = walk->issued += lasts;
    if (step->result) walk->ready[step->result] = start + (recipes[step->recipe].stalls ? 0 : lasts);
}

/* A loop that turns less often than ptxas unrolled it runs in the code for its remainder. */
static uint32_t unrolling(const struct sheet_leg *legs, const double *turns, uint32_t head) {
    uint32_t unrolled = legs[head].unrolled;
    while (unrolled > 1 && unrolled * (turns[head] - turns[legs[head].latch]) > turns[head]) unrolled /= 2;
    return unrolled;
}

/* Returns the leg after the stretch that begins at `first`. */
static uint32_t walk_stretch(struct walk *walk, uint32_t first, double weight, bool is_rare) {
    const struct sheet_leg *head = &walk->legs[first];
    uint32_t end = first + 1;
    while (walk->legs[end - 1].flows_on) end++;
    if (!walk->turns[first]) return end;
    uint32_t unrolled = unrolling(walk->legs, walk->turns, first);
    double start = walk->issued = walk->now;
    struct recipe sum = {0};
    struct queue queues[QUEUE_COUNT];
    if (is_rare) memcpy(queues, walk->queues, sizeof queues);
    walk->busy = walk->port = 0;
    for (uint32_t turn = 1; turn <= unrolled; turn++)
        for (uint32_t at = first; at < end; at++) {
            const struct sheet_leg *leg = &walk->legs[at];
            double share = MIN(walk->turns[at] / walk->turns[first], 1);
            const struct leg_tally *tally = walk->tallies ? &walk->tallies[at] : NULL;
            walk->warps = tally && tally->turns ? (double)tally->turns / (double)tally->longest_turns : 1;
            for (uint32_t i = 0; i < leg->step_count; i++)
                take_step(walk, &walk->steps[leg->first_step + i], share, turn == unrolled,
                          leg->issued_with != at);
            recipe_add(&sum, &leg->sum, 1);
        }
    sum.warpgroup_tensor = 0;
    double own_pipes = busiest_pipe(walk->profile, &sum) * walk->profile->sm_partitions;
    walk->now = MAX(walk->issued, start + MAX(own_pipes, MAX(walk->busy, walk->port)));
    walk->cycles[first] += weight * (walk->now - start) / unrolled;
    if (!is_rare) return end;
    walk->now = start;
    memcpy(walk->queues, queues, sizeof queues);
    const struct sheet_step *last =
        &walk->steps[walk->legs[end - 1].first_step + walk->legs[end - 1].step_count];
    for (const struct sheet_step *step = &walk->steps[head->first_step]; step < last; step++)
        walk->ready[step->result] = 0;
    memset(walk->arrivals, 0, sizeof walk->arrivals);
    return end;
}

static uint32_t later_walks(const struct walk *walk, uint32_t first, uint32_t last, double again) {
    bool drains = false;
    for (uint32_t at = first; at <= last; at++) drains |= walk->legs[at].drains;
    return !again ? 0 : drains ? (uint32_t)MAX(MIN(again / (1 - again), 2 * MOST_GROUPS), 1) : 1;
}

/* From a function's or loop's first leg to its last. */
static void walk_range(struct walk *walk, uint32_t first, uint32_t last, double weight, int depth) {
    for (uint32_t at = first; at <= last;) {
        uint32_t latch = at == first ? 0 : walk->legs[at].latch;
        if (!latch) {
            at = walk_stretch(walk, at, weight, walk->turns[at] * RARE < walk->turns[first]);
            continue;
        }
        if (walk->turns[at]) {
            double again = depth < DEEPEST_SECOND_WALK ? walk->turns[latch] / walk->turns[at] : 0;
            again = MAX(1 - (1 - MIN(again, 1)) * unrolling(walk->legs, walk->turns, at), 0);
            walk_range(walk, at, latch, weight * (1 - again), depth + 1);
            uint32_t walks = later_walks(walk, at, latch, again);
            for (uint32_t n = 0; n < walks; n++)
                walk_range(walk, at, latch, weight * again / walks, depth + 1);
        }
        at = latch + 1;
    }
}

static bool outruns_fetching(const struct sheet *sheet, const double *turns) {
    uint64_t instructions = 0;
    for (uint32_t i = 0; i < sheet->leg_count; i++)
        instructions += turns[i] ? sheet_legs(sheet)[i].weight : 0;
    return instructions > CACHED_INSTRUCTIONS;
}

bool latency_of_legs(const struct launch_facts *launch, const double *turns, const struct leg_tally *tallies,
                     const struct access_time *accesses, double *cycles) {
    const struct sheet *sheet = launch->sheet;
    const struct profile *profile = launch->profile;
    struct walk walk = {
        profile,
        sheet_legs(sheet),
        sheet_steps(sheet),
        sheet->accesses,
        turns,
        tallies,
        accesses,
        cycles,
        calloc(sheet->register_count, sizeof(double)),
        .most_loads = MIN(MAX(launch->registers / REGISTERS_PER_LOAD, FEWEST_IN_FLIGHT), MOST_IN_FLIGHT)};
    if (!walk.ready) return false;
    double interval = MAX(profile->sm_partitions / profile->issues_per_cycle, profile->warp_issue_cycles);
    double spared = outruns_fetching(sheet, turns) ? 0 : 1 - FP32_INTERVAL_SHARE;
    for (int i = 0; i < RECIPE_COUNT; i++) {
        const struct recipe *recipe = &recipes[i];
        walk.chains[i] =
            chain_cycles(profile, recipe) + recipe->barriers * BARRIER_WARP_CYCLES * launch->block_warps;
        /* A subroutine's other instructions issue within its chain. */
        double turns = recipe->stalls && recipe->sfu_chain ? recipe->other
                                                           : recipe_issues(recipe) - spared * recipe->fp32;
        walk.intervals[i] = turns * interval;
    }
    walk.chains[RECIPE_PHASE_TEST] = PHASE_CYCLES;
    memset(cycles, 0, sheet->leg_count * sizeof *cycles);
    for (uint32_t first = 0, end = 1; first < sheet->leg_count; first = end++) {
        while (end < sheet->leg_count && !walk.legs[end].starts_function) end++;
        walk_range(&walk, first, end - 1, 1, 0);
    }
    free(walk.ready);
    return true;
}

bool latency_for_clocks(const struct launch_facts *launch, double *cycles) {
    const struct sheet *sheet = launch->sheet;
    const struct profile *profile = launch->profile;
    double *turns =
        malloc(sheet->leg_count * sizeof *turns + sheet->access_count * sizeof(struct access_time));
    if (!turns) return false;
    struct access_time *accesses = (struct access_time *)(turns + sheet->leg_count);
    for (uint32_t i = 0; i < sheet->leg_count; i++) turns[i] = 1;
    for (uint32_t i = 0; i < sheet->access_count; i++) {
        enum space space = sheet->accesses[i].space;
        double far = profile->l2_usable_bytes ? profile->l2_cycles : profile->dram_cycles;
        accesses[i] = (struct access_time){.cycles = space <= SPACE_GLOBAL   ? far
                                                     : space == SPACE_SHARED ? profile->shared_cycles
                                                                             : profile->l1_cycles,
                                           .busy_cycles = profile->wavefront_cycles};
        if (!sheet->accesses[i].blocks) accesses[i].cycles = 0;
    }
    bool done = latency_of_legs(launch, turns, NULL, accesses, cycles);
    free(turns);
    uint64_t resident = MIN(howmany(launch->blocks, (uint64_t)profile->sm_count), launch->blocks_per_sm);
    const struct sheet_leg *legs = sheet_legs(sheet);
    for (uint32_t first = 0, at = 0; done && first < sheet->leg_count; first = at) {
        struct recipe sum = {0};
        do recipe_add(&sum, &legs[at].sum, 1);
        while (legs[at++].flows_on);
        double crowded = busiest_pipe(profile, &sum) * (double)(resident * launch->block_warps);
        cycles[first] = MAX(cycles[first], crowded);
    }
    return done;
}
