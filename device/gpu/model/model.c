/* Costing a launch: caches, then each part's load, then the schedule of its blocks. */
#include "device/gpu/model/model.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "device/gpu/model/constants.h"
#include "device/gpu/model/counters.h"
#include "device/gpu/model/memory_time.h"
#include "device/gpu/model/pipeline.h"
#include "device/gpu/timeline/timeline.h"

enum { CHILDREN_AT_ONCE = 8 /* Whose launches the device handles side by side. */ };
#define WARP_START_CYCLES 7.5 /* For each warp of a block. */

struct model {
    struct l2 *l2;
    struct places places;
    struct line_cost *lines;
    size_t line_room;
};

/* The arrays of one costing, by access and by leg. */
struct costing {
    const struct measurement *measurement;
    struct memory_use use;
    struct traffic *changed;
    struct access_time *times;
    double *turns, *cycles;
    struct l1_outcome *outcomes;
};

static _Atomic enum model_level current_level;

enum model_level model_level(void) { return atomic_load_explicit(&current_level, memory_order_relaxed); }

void model_raise_level(enum model_level level) {
    enum model_level old = current_level;
    while (old < level && !atomic_compare_exchange_weak(&current_level, &old, level)) {
    }
}

struct model *model_create(const struct profile *profile, int ordinal, struct managed *managed) {
    struct model *model = malloc(sizeof *model);
    if (!model) return NULL;
    *model = (struct model){.l2 = l2_create(profile), .places = {managed, .ordinal = ordinal}};
    if (model->l2) return model;
    free(model);
    return NULL;
}

uint64_t model_touch(struct model *model, uint64_t address, uint64_t bytes, enum model_pass pass) {
    struct l2_outcome outcome = l2_pass(model->l2, address, bytes, pass);
    return (uint64_t)MIN(outcome.dram_read_bytes + outcome.dram_write_bytes, 2 * (double)bytes);
}

const char *model_file_name(const struct measurement *measurement, uint32_t file) {
    return sheet_names(measurement->launch.sheet) + file;
}

static struct load load_of(const struct costing *costing, const struct memory_use *use) {
    const struct measurement *measurement = costing->measurement;
    const struct launch_facts *launch = &measurement->launch;
    const struct profile *profile = launch->profile;
    double cycle_ns = 1e6 / profile->clock_khz, blocks = (double)launch->blocks;
    struct recipe instructions = counters_instructions(measurement, false);
    struct pipe_cycles pipes = latency_pipe_cycles(profile, &instructions);
    struct load load = {.ns = {[BOUND_DISPATCH] = blocks * profile->block_dispatch_ns,
                               [BOUND_ISSUE] = pipes.issue * cycle_ns,
                               [BOUND_FP32] = pipes.fp32 * cycle_ns,
                               [BOUND_FP64] = pipes.fp64 * cycle_ns,
                               [BOUND_INTEGER] = pipes.integer * cycle_ns,
                               [BOUND_SFU] = pipes.sfu * cycle_ns,
                               [BOUND_TENSOR] = pipes.tensor * cycle_ns,
                               [BOUND_L1] = instructions.passes * profile->wavefront_cycles * cycle_ns}};
    memory_time_load(launch, use, &load, costing->times);
    constants_load(launch, use, &load);
    double all = profile->block_cycles + WARP_START_CYCLES * launch->block_warps +
                 (double)measurement->idle_cycles / blocks,
           once = all;
    if (latency_of_legs(launch, costing->turns, measurement->legs, costing->times, costing->cycles)) {
        for (uint32_t i = 0; i < launch->sheet->leg_count; i++) {
            if (!launch->sheet->has_queues) all += costing->cycles[i] * costing->turns[i];
            once += costing->cycles[i] * MIN(costing->turns[i], 1);
        }
        if (launch->sheet->has_queues)
            all += pipeline_cycles(measurement, use, costing->times, costing->cycles);
    }
    load.ns[BOUND_LATENCY] = all * cycle_ns;
    load.once_ns = MIN(once, all) * cycle_ns;
    return load;
}

/* Children start when their parent's threads have ended, and tail launches after the others. */
static double time_of(const struct measurement *measurement, const struct load *load) {
    const struct profile *profile = measurement->launch.profile;
    const struct offspring *offspring = &measurement->offspring;
    double clocked_ns = (double)measurement->clock_span_cycles * 1e6 / profile->clock_khz;
    double busiest_ns = (double)MAX(offspring->sm_ns, offspring->memory_ns);
    double launches_ns = (double)offspring->count * profile->child_launch_ns / CHILDREN_AT_ONCE;
    double chain_ns = (double)(offspring->longest_ns + offspring->tails_ns),
           own_ns = schedule_ns(measurement, load);
    return MAX(own_ns, clocked_ns) + load->drain_ns + MAX(chain_ns, MAX(busiest_ns, launches_ns));
}

static void describe_demand(const struct measurement *measurement, const struct load *load,
                            struct kernel_cost *cost) {
    const struct launch_facts *launch = &measurement->launch;
    struct kernel_demand *demand = &cost->demand;
    uint64_t sms = launch->profile->sm_count, waves = howmany(launch->blocks, sms * launch->blocks_per_sm);
    *demand = (struct kernel_demand){.alone_ns = time_of(measurement, load),
                                     .block_ns = schedule_block_ns(launch, load),
                                     .memory_ns = MAX(load->ns[BOUND_L2], load->ns[BOUND_DRAM]) +
                                                  (double)measurement->offspring.memory_ns,
                                     .link_ns = load->ns[BOUND_LINK],
                                     .blocks = launch->blocks,
                                     .blocks_per_sm = launch->blocks_per_sm};
    for (int bound = 0; bound < BOUND_COUNT; bound++) {
        double *busy_ns = &cost->busy_ns[bound];
        *busy_ns = MAX(load->ns[bound], bound == BOUND_L1 ? load->port_ns : 0) *
                   (bound == BOUND_LATENCY ? (double)waves : 1);
        if (bound_is_per_sm(bound)) {
            demand->sm_ns = MAX(demand->sm_ns, *busy_ns / (double)sms);
            *busy_ns /= (double)MIN(sms, launch->blocks);
        }
        if (*busy_ns > cost->busy_ns[cost->bound]) cost->bound = bound;
    }
    demand->sm_ns += (double)measurement->offspring.sm_ns;
}

static double time_if(const struct costing *costing,
                      void (*change)(const struct sheet *, struct memory_use *)) {
    const struct sheet *sheet = costing->measurement->launch.sheet;
    struct memory_use use = costing->use;
    size_t bytes = sheet->access_count * sizeof *use.accesses;
    use.accesses = memcpy(costing->changed, use.accesses, bytes);
    change(sheet, &use);
    struct load load = load_of(costing, &use);
    return time_of(costing->measurement, &load);
}

/* Only the turns of loops can be shared out among more threads. */
static double time_if_spread(const struct measurement *measurement, struct load load, double alone_ns) {
    const struct launch_facts *launch = &measurement->launch;
    uint64_t wave = (uint64_t)launch->blocks_per_sm * launch->profile->sm_count;
    if (launch->blocks >= wave || measurement->offspring.count) return alone_ns;
    double more = (double)wave / (double)launch->blocks;
    load.ns[BOUND_LATENCY] = load.once_ns + (load.ns[BOUND_LATENCY] - load.once_ns) / more;
    load.ns[BOUND_DISPATCH] *= more;
    double spread_ns = schedule_even_ns(launch, &load, wave);
    return MIN(spread_ns, alone_ns);
}

static size_t report(struct model *model, struct costing *costing, const struct load *load,
                     struct kernel_cost *cost) {
    const struct measurement *measurement = costing->measurement;
    double alone_ns = cost->demand.alone_ns, coalesced_ns = time_if(costing, traffic_coalesce);
    double conflict_free_ns = time_if(costing, traffic_spread_banks);
    cost->coalesced_ns = MIN(coalesced_ns, alone_ns);
    cost->conflict_free_ns = MIN(conflict_free_ns, alone_ns);
    cost->spread_ns = time_if_spread(measurement, *load, alone_ns);
    if (measurement->exact)
        traffic_scale(measurement, measurement->all, costing->outcomes, costing->use.accesses);
    counters_count(measurement, &costing->use, cost);
    size_t room = measurement->launch.sheet->line_count;
    if (room > model->line_room) {
        free(model->lines);
        model->lines = malloc(room * sizeof *model->lines);
        model->line_room = model->lines ? room : 0;
    }
    return model->lines ? counters_by_line(measurement, &costing->use, model->lines) : 0;
}

/* Every launch finds L1 empty. */
static void follow_through_l1(const struct measurement *measurement, struct places *places,
                              struct l1_outcome *outcomes) {
    size_t bytes = measurement->launch.sheet->access_count * sizeof *outcomes;
    struct l1_outcome **kept = (struct l1_outcome **)&measurement->l1_outcomes;
    if (places && *kept) {
        memcpy(outcomes, *kept, bytes);
        return;
    }
    l1_replay(measurement, places, outcomes);
    if (places && !places->met_movable && measurement->sharers && (*kept = malloc(bytes)))
        memcpy(*kept, outcomes, bytes);
}

static void follow_accesses(struct model *model, struct costing *costing) {
    const struct measurement *measurement = costing->measurement;
    struct places *places = model ? &model->places : NULL;
    struct l2 *l2 = model ? model->l2 : NULL;
    if (places) places_begin(places);
    /* With nothing to go by, a launch finds what it can have read before. */
    if (!l2 && measurement->touches_kept * LINE_BYTES * 0x1p32 >
                   measurement->launch.profile->l2_usable_bytes * measurement->sample_limit)
        l2 = l2_create(measurement->launch.profile);
    follow_through_l1(measurement, places, costing->outcomes);
    traffic_scale(measurement, measurement->sampled, costing->outcomes, costing->use.accesses);
    constants_find_footprint(measurement, &costing->use);
    costing->use.contention = contention_per_request(measurement);
    if (l2) costing->use.l2 = l2_replay(l2, measurement, places);
    if (!model) l2_destroy(l2);
    costing->use.over_peer_link = places && places->met_peer;
}

static uint32_t after_leg_or_loop(const struct sheet_leg *legs, uint32_t at) {
    return MAX(at, legs[at].latch) + 1;
}

/* Where a loop has a barrier, every turn waits for whichever warp has something to do in it. */
static void count_turns_in_step(const struct measurement *measurement, double *turns) {
    const struct sheet *sheet = measurement->launch.sheet;
    const struct sheet_leg *legs = sheet_legs(sheet);
    for (uint32_t head = 0; head < sheet->leg_count; head++) {
        bool meets = legs[head].sum.barriers != 0;
        for (uint32_t at = head + 1; at < legs[head].latch; at = after_leg_or_loop(legs, at))
            meets |= legs[at].sum.barriers && !legs[at].latch;
        for (uint32_t at = head + 1; meets && at < legs[head].latch; at = after_leg_or_loop(legs, at)) {
            double of_all = (double)measurement->legs[at].turns / (double)measurement->launch.blocks;
            bool takes_turns = of_all > turns[at] && of_all <= turns[head];
            if (takes_turns && !legs[at].latch) turns[at] = of_all;
        }
    }
}

/* Returns false when out of memory. */
static bool prepare(struct costing *costing) {
    const struct launch_facts *launch = &costing->measurement->launch;
    size_t accesses = launch->sheet->access_count, legs = launch->sheet->leg_count;
    costing->use.accesses = calloc(
        1, accesses * (2 * sizeof(struct traffic) + sizeof *costing->times + sizeof *costing->outcomes) +
               2 * legs * sizeof(double));
    if (!costing->use.accesses) return false;
    costing->changed = costing->use.accesses + accesses;
    costing->times = (struct access_time *)(costing->changed + accesses);
    costing->turns = (double *)(costing->times + accesses);
    costing->cycles = costing->turns + legs;
    costing->outcomes = (struct l1_outcome *)(costing->cycles + legs);
    for (size_t i = 0; i < legs; i++) {
        const struct leg_tally *tally = &costing->measurement->legs[i];
        double turns = launch->sheet->balances ? (double)tally->turns / launch->block_warps
                                               : (double)tally->longest_turns;
        costing->turns[i] = turns / (double)launch->blocks;
    }
    if (launch->sheet->has_barriers && !launch->sheet->has_queues)
        count_turns_in_step(costing->measurement, costing->turns);
    return true;
}

/* `model` may be NULL. Short of memory, a launch costs nothing. */
static size_t cost_launch(struct model *model, const struct measurement *measurement,
                          struct kernel_cost *cost) {
    const struct launch_facts *launch = &measurement->launch;
    *cost =
        (struct kernel_cost){.demand = {.blocks = launch->blocks, .blocks_per_sm = launch->blocks_per_sm}};
    struct costing costing = {.measurement = measurement};
    if (!prepare(&costing)) return 0;
    follow_accesses(model, &costing);
    struct load load = load_of(&costing, &costing.use);
    describe_demand(measurement, &load, cost);
    cost->counters.instructions =
        (double)(measurement->total_size.work + measurement->offspring.instructions);
    size_t lines = model && model_level() >= MODEL_REPORTS ? report(model, &costing, &load, cost) : 0;
    free(costing.use.accesses);
    return lines;
}

size_t model_cost(struct model *model, const struct measurement *measurement, struct kernel_cost *cost,
                  const struct line_cost **lines) {
    size_t count = cost_launch(model, measurement, cost);
    *lines = model->lines;
    return count;
}

void model_cost_alone(const struct measurement *measurement, struct kernel_cost *cost) {
    cost_launch(NULL, measurement, cost);
}
