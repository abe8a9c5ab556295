/* Blocks go round-robin to the SMs, and a new one takes the place of each that ends.
 *
 * A block is held up by its own latency, and by queues at all that it shares with others. Where one of those
 * is much the longest it is the answer, as in a roofline; where several are alike they overlap only in part.
 * A root of the sum of their powers has both ends right, and fits the recordings between. The power is lower
 * where less is left to overlap with: in the last wave, and where barriers keep the warps of few blocks in
 * step. It is higher for what a pipeline does beside its warps. */
#include "device/gpu/model/schedule.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#define PIPES_POWER 2.55
#define PIPE_WEIGHT 0.82 /* Of a pipe beside the turns to issue, which count it too. */
#define QUEUES_POWER 2.85
#define POWER 2.2
#define LAST_POWER 2
#define RAMP_POWER 1.6
#define PIPELINE_POWER 4.5
#define PIPELINE_L1_SHARE 0.6 /* The rest goes in step with the products that read it. */
#define IN_STEP_LOSS 0.6
#define TURNOVER_SHARE 0.42 /* Of block_cycles, what passes between two blocks. */
#define UNEVEN 1.2          /* Blocks are simulated one by one if the largest is this much above the mean. */

/* What an average block takes of each thing that can overlap with the others. */
struct block_load {
    double latency_ns, compute_ns, l1_ns, port_ns, memory_ns, dispatch_ns;
    double products_ns; /* Of wgmma, which is no part of compute_ns. */
    double warps, partitions;
    bool in_step, has_queues;
};

static double overlap(const double *parts, size_t count, double power) {
    double sum = 0;
    for (size_t i = 0; i < count; i++) sum += pow(parts[i], power);
    return pow(sum, 1 / power);
}
#define OVERLAP(power, ...) \
    overlap((double[]){__VA_ARGS__}, sizeof(double[]){__VA_ARGS__} / sizeof(double), power)

/* A scheduler loses turns when its warps all want a pipe that is busy, which one of its own width never is.
 */
static double compute_ns(const struct launch_facts *launch, const struct load *load) {
    const struct profile *profile = launch->profile;
    double pipes[BOUND_L1] = {0}, busiest = 0;
    for (int bound = BOUND_ISSUE; bound < BOUND_L1; bound++) {
        if (bound == BOUND_TENSOR && launch->sheet->has_products) continue;
        pipes[bound] = load->ns[bound] * (bound == BOUND_ISSUE ? 1 : PIPE_WEIGHT);
        busiest = MAX(busiest, load->ns[bound]);
    }
    if (profile->fp32_lanes >= ABI_LANES * profile->issues_per_cycle) pipes[BOUND_FP32] = 0;
    return MAX(overlap(pipes, BOUND_L1, PIPES_POWER), busiest);
}

static struct block_load per_block(const struct launch_facts *launch, const struct load *load,
                                   uint64_t blocks) {
    const struct sheet *sheet = launch->sheet;
    const double *ns = load->ns;
    double count = (double)blocks;
    return (struct block_load){
        ns[BOUND_LATENCY],
        compute_ns(launch, load) / count,
        ns[BOUND_L1] / count,
        load->port_ns / count,
        MAX(MAX(ns[BOUND_L2], ns[BOUND_DRAM]), MAX(ns[BOUND_LINK], ns[BOUND_ATOMICS])) / count,
        ns[BOUND_DISPATCH] / count,
        sheet->has_products ? ns[BOUND_TENSOR] / count : 0,
        launch->block_warps,
        launch->profile->sm_partitions,
        sheet->has_barriers,
        sheet->has_queues};
}

/* How long an average block lives among `here` on its SM, and `everywhere` on the device. */
static double lifetime_ns(const struct block_load *load, double here, double everywhere, double power) {
    double warps = here * load->warps, per_scheduler = ceil(warps / load->partitions);
    double compute = here * load->compute_ns * per_scheduler * load->partitions / warps,
           l1 = here * load->l1_ns, products = here * load->products_ns;
    double memory = MAX(everywhere * load->memory_ns, here * load->port_ns);
    /* A warp's latency has its own turns in it already. */
    double for_pipes = compute * (1 - 1 / per_scheduler), for_l1 = l1 * (1 - 1 / warps), ns;
    if (load->in_step) power -= IN_STEP_LOSS / cbrt(here);
    if (!load->has_queues)
        ns = OVERLAP(power, load->latency_ns, OVERLAP(QUEUES_POWER, for_pipes, for_l1, memory));
    else if (products)
        ns = OVERLAP(PIPELINE_POWER, OVERLAP(power, load->latency_ns, for_pipes),
                     products - load->products_ns, l1 * PIPELINE_L1_SHARE, memory);
    else
        ns = OVERLAP(PIPELINE_POWER, OVERLAP(power, load->latency_ns, for_pipes, for_l1), memory);
    return MAX(MAX(ns, products), MAX(compute, l1));
}

static double turnover_ns(const struct profile *profile) {
    return TURNOVER_SHARE * profile->block_cycles * 1e6 / profile->clock_khz;
}

double schedule_block_ns(const struct launch_facts *launch, const struct load *load) {
    struct block_load block = per_block(launch, load, launch->blocks);
    return lifetime_ns(&block, 1, 1, POWER) - turnover_ns(launch->profile);
}

static double even_ns(const struct launch_facts *launch, const struct load *load, uint64_t blocks) {
    struct block_load block = per_block(launch, load, blocks);
    uint64_t sms = launch->profile->sm_count, wave = sms * launch->blocks_per_sm;
    uint64_t earlier_waves = (blocks - 1) / wave, rest = blocks - earlier_waves * wave;
    double last_ns = lifetime_ns(&block, (double)howmany(rest, sms), (double)rest, LAST_POWER);
    double full_ns =
        earlier_waves ? lifetime_ns(&block, launch->blocks_per_sm, (double)wave, POWER) : last_ns;
    /* The first wave starts all at once, so nothing hides what comes before its loops. */
    double start_ns = load->once_ns * (1 - pow(block.latency_ns / full_ns, POWER - 1));
    /* The last block to be dispatched still has its whole latency before it. */
    last_ns = block.latency_ns +
              OVERLAP(RAMP_POWER, MAX(last_ns - block.latency_ns, 0), (double)rest * block.dispatch_ns);
    return start_ns + (double)earlier_waves * MAX(full_ns, (double)wave * block.dispatch_ns) + last_ns;
}

/* An SM's blocks all advance at one rate. Sizes are in average blocks. */
struct sm {
    double *left;
    uint32_t count;
    uint64_t planned_count, planned_running; /* What its lifetime was worked out for. */
    double lifetime_ns, first_left, next_ns;
};

static void plan(struct sm *sm, const struct block_load *load, double now_ns, uint64_t running) {
    sm->first_left = sm->next_ns = INFINITY;
    if (!sm->count) return;
    for (uint32_t i = 0; i < sm->count; i++) sm->first_left = MIN(sm->first_left, sm->left[i]);
    if (sm->planned_count != sm->count || sm->planned_running != running)
        sm->lifetime_ns = lifetime_ns(load, sm->count, (double)running, POWER);
    sm->planned_count = sm->count;
    sm->planned_running = running;
    sm->next_ns = now_ns + sm->first_left * sm->lifetime_ns;
}

/* `places` has room for the blocks that all SMs hold. */
static double simulate(const struct launch_facts *launch, const struct block_load *load, const double *sizes,
                       uint64_t count, struct sm *sms, double *places) {
    uint64_t sm_count = launch->profile->sm_count, next = MIN(count, sm_count * launch->blocks_per_sm);
    uint64_t running = next;
    for (uint64_t i = 0; i < sm_count; i++) {
        sms[i].left = places + i * launch->blocks_per_sm;
        for (uint64_t block = i; block < next; block += sm_count) sms[i].left[sms[i].count++] = sizes[block];
        plan(&sms[i], load, 0, running);
    }
    double now_ns = 0;
    while (running) {
        struct sm *sm = sms;
        for (struct sm *other = sms; other < sms + sm_count; other++)
            if (other->next_ns < sm->next_ns) sm = other;
        now_ns = sm->next_ns;
        for (uint32_t i = sm->count; i--;) {
            if ((sm->left[i] -= sm->first_left) > 0) continue;
            running -= next == count;
            sm->left[i] = next < count ? sizes[next++] : sm->left[--sm->count];
        }
        plan(sm, load, now_ns, running);
    }
    return now_ns;
}

static double uneven_ns(const struct measurement *measurement, const struct load *load) {
    const struct launch_facts *launch = &measurement->launch;
    double blocks = (double)launch->blocks, alike_ns = even_ns(launch, load, launch->blocks);
    double work = (double)measurement->total_size.work / blocks,
           path = (double)measurement->total_size.path / blocks;
    double longest = (double)measurement->largest_size.path / path;
    if (launch->sheet->balances || !work ||
        MAX((double)measurement->largest_size.work / work, longest) < UNEVEN)
        return alike_ns;

    uint64_t count = launch->blocks - measurement->first_sized, sm_count = launch->profile->sm_count;
    struct sm *sms =
        calloc(1, sm_count * (sizeof *sms + launch->blocks_per_sm * sizeof(double)) + count * sizeof(double));
    if (!sms) return alike_ns;
    double *sizes = (double *)(sms + sm_count), earlier = blocks,
           wave = (double)(sm_count * launch->blocks_per_sm);
    struct block_load block = per_block(launch, load, launch->blocks);
    double full_ns =
        lifetime_ns(&block, ceil(MIN(wave, blocks) / (double)sm_count), MIN(wave, blocks), POWER);
    double by_path = pow(block.latency_ns / full_ns, POWER);
    for (uint64_t i = 0; i < count; i++) {
        const struct block_size *size = &measurement->sizes[i];
        sizes[i] = by_path * (double)size->path / path + (1 - by_path) * (double)size->work / work;
        earlier -= sizes[i];
    }
    /* Before the last waves, differences even out. */
    double ns = MAX(earlier, 0) / wave * full_ns + simulate(launch, &block, sizes, count, sms, sizes + count);
    free(sms);
    return MAX(MAX(ns, blocks * block.dispatch_ns + load->once_ns), longest * block.latency_ns);
}

static double with_ends(const struct profile *profile, const struct load *load, double ns) {
    return load->cold_ns + ns - turnover_ns(profile);
}

double schedule_even_ns(const struct launch_facts *launch, const struct load *load, uint64_t blocks) {
    return with_ends(launch->profile, load, even_ns(launch, load, blocks));
}

double schedule_ns(const struct measurement *measurement, const struct load *load) {
    return with_ends(measurement->launch.profile, load, uneven_ns(measurement, load));
}
