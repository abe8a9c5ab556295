#include "device/gpu/model/memory_time.h"

#include <math.h>
#include <sys/param.h>

#include "device/gpu/model/pipeline.h"
#include "device/gpu/timeline/timeline.h"

#define L2_POWER 1.8 /* Reads and writes overlap in part; see schedule.c. */
/* A fresh sector comes at this share of L2's rate, and this share of l2_far_cycles later. */
#define FRESH_RATE_SHARE 0.8
#define FRESH_FAR_SHARE 0.22

enum {
    CYCLES_PER_PASS = 3,  /* What each pass after the first adds to an access's latency. */
    L2_SPREAD_CYCLES = 3, /* And each doubling of the lines that a warp waits for. */
    SLOW_PATH_CYCLES = 200,
    SLOW_PATH_TURNS = 44,
};

/* Turning between reads and writes costs most where they are in equal parts. */
static double dram_ns(const struct profile *profile, const struct memory_totals *sum) {
    double both = MIN(sum->dram_read_bytes, sum->dram_write_bytes);
    double streaming = 2 * both / profile->dram_copy_gbps +
                       (sum->dram_read_bytes - both) / profile->dram_read_gbps +
                       (sum->dram_write_bytes - both) / profile->dram_write_gbps;
    return MAX(streaming, sum->dram_rows / profile->dram_rows_per_ns);
}

static double l2_ns(const struct profile *profile, const struct memory_totals *sum, double cycle_ns) {
    double atomics = sum->atomic_sectors / profile->l2_atomics_per_cycle * cycle_ns;
    if (!profile->l2_usable_bytes) return atomics;
    double reads = MAX(sum->read_sectors * SECTOR_BYTES / profile->l2_read_gbps,
                       sum->read_lines / profile->l2_reads_per_cycle * cycle_ns);
    if (sum->shared_sectors) reads *= 1 - (1 - SHARED_LINE_SHARE) * sum->shared_sectors / sum->read_sectors;
    reads = MAX(reads, sum->fresh_sectors * SECTOR_BYTES / (FRESH_RATE_SHARE * profile->l2_read_gbps));
    double writes = MAX(sum->write_packets * SECTOR_BYTES / profile->l2_write_gbps,
                        sum->write_lines / profile->l2_writes_per_cycle * cycle_ns);
    return pow(pow(reads, L2_POWER) + pow(writes + atomics, L2_POWER), 1 / L2_POWER);
}

static double link_ns(const struct profile *profile, const struct memory_use *use,
                      const struct memory_totals *sum) {
    if (!sum->remote_read_bytes && !sum->remote_write_bytes) return 0;
    bool own_link = use->over_peer_link && profile->peer_gbps;
    double inward = own_link ? profile->peer_gbps : timeline_link_gbps(profile, true);
    double outward = own_link ? profile->peer_gbps : timeline_link_gbps(profile, false);
    return MAX(sum->remote_read_bytes / inward, sum->remote_write_bytes / outward);
}

static double chance_of_any(double chance, double tries) { return 1 - pow(1 - chance, tries); }

/* A warp waits for the slowest line of all the loads that it has in flight. */
static double far_cycles(const struct launch_facts *launch, const struct sheet_access *access,
                         const struct traffic *traffic, const struct memory_totals *sum) {
    const struct profile *profile = launch->profile;
    double near = access->action == ACCESS_FETCH ? profile->texture_cycles : profile->l1_cycles;
    double reads = MAX(sum->read_sectors + sum->atomic_sectors, 1), lines = traffic->awaited_lines;
    double missing = traffic->requests ? sum->missed_sectors / reads : sum->spilled_share;
    double from_dram = chance_of_any(missing, lines),
           from_far = chance_of_any(sum->far_sectors / reads, lines);
    double found = profile->l2_cycles + L2_SPREAD_CYCLES * log2(lines) +
                   MAX(from_far, FRESH_FAR_SHARE * sum->fresh_sectors / reads) * profile->l2_far_cycles;
    double beyond = found + from_dram * (profile->dram_cycles - found) +
                    profile->dram_spread_cycles * log2(MAX(lines * missing, 1));
    if (traffic->remote_sectors)
        beyond += traffic->remote_sectors / traffic->l2_sectors * (profile->zero_copy_cycles - beyond);
    return near + traffic->slow_share * MAX(beyond - profile->l1_cycles, 0);
}

/* Stores leave an SM at half the rate at which loads arrive, and each line takes a sector more. */
static double port_cycles(const struct profile *profile, const struct sheet_access *access,
                          const struct traffic *traffic) {
    double sectors =
        access->action == ACCESS_STORE ? 2 * (traffic->l2_sectors + traffic->l2_lines) : traffic->l2_sectors;
    return sectors * SECTOR_BYTES / profile->l2_port_bytes / traffic->turns;
}

/* A copy has an access for each end. Bulk copies go around the load/store units. */
static void time_copy(const struct sheet_access *access, struct access_time *time) {
    if (access->queue == QUEUE_COPIES)
        time->busy_cycles *= COPY_PASS_SHARE;
    else
        time->busy_cycles *= access->space == SPACE_GLOBAL ? 0 : BULK_PASS_SHARE;
    if (access->space != SPACE_GLOBAL) return;
    time->arrival_cycles =
        access->queue == QUEUE_BULK_STORES
            ? BULK_STORE_CYCLES
            : time->cycles + (access->queue == QUEUE_COPIES ? COPY_CYCLES : BULK_LOAD_CYCLES);
}

/* As so many of those of a division of floats. */
static double slow_paths(const struct sheet_access *access, const struct traffic *traffic) {
    return traffic->slow_paths * (access->of_root ? 0.35 : 1) * (access->bytes > WORD_BYTES ? 1.8 : 1);
}

static struct access_time time_of(const struct launch_facts *launch, const struct sheet_access *access,
                                  const struct traffic *traffic, const struct memory_totals *sum) {
    const struct profile *profile = launch->profile;
    if (!traffic->turns) return (struct access_time){0};
    if (access->action == ACCESS_OPERAND)
        return (struct access_time){.cycles =
                                        SLOW_PATH_CYCLES * slow_paths(access, traffic) / traffic->turns};
    double passes = (traffic->passes + traffic->wavefronts) / traffic->turns;
    double shared = traffic->shared_requests, far = traffic->requests + traffic->local_requests;
    struct access_time time = {.cycles = profile->constant_cycles,
                               .busy_cycles = MAX((passes - 1) * profile->constant_address_cycles, 1)};
    if (shared + far) {
        time.cycles = (shared * profile->shared_cycles * (access->retries ? passes : 1) +
                       (far ? far * far_cycles(launch, access, traffic, sum) : 0)) /
                      (shared + far);
        time.busy_cycles = MAX(passes * profile->wavefront_cycles, ABI_LANES / profile->load_store_lanes);
    }
    if (access->queue) time_copy(access, &time);
    /* A pipeline's warps all store at its end, with little to hide that. */
    if (access->queue || (launch->sheet->has_products && access->action == ACCESS_STORE))
        time.port_cycles = port_cycles(profile, access, traffic);
    time.cycles = access->blocks || (access->retries && shared)
                      ? time.cycles + MAX(passes - 1, 0) * CYCLES_PER_PASS
                      : 0;
    return time;
}

void memory_time_load(const struct launch_facts *launch, const struct memory_use *use, struct load *load,
                      struct access_time *times) {
    const struct profile *profile = launch->profile;
    struct memory_totals sum = traffic_totals(launch, use);
    double cycle_ns = 1e6 / profile->clock_khz;
    for (uint32_t i = 0; i < launch->sheet->access_count; i++) {
        const struct sheet_access *access = &launch->sheet->accesses[i];
        const struct traffic *traffic = &use->accesses[i];
        times[i] = time_of(launch, access, traffic, &sum);
        load->ns[access->space == SPACE_CONSTANT ? BOUND_CONSTANT : BOUND_L1] +=
            times[i].busy_cycles * traffic->turns * cycle_ns;
        load->ns[BOUND_ISSUE] +=
            slow_paths(access, traffic) * SLOW_PATH_TURNS / profile->issues_per_cycle * cycle_ns;
        if (access->action == ACCESS_FETCH)
            load->ns[BOUND_TEXTURE] += traffic->turns * ABI_LANES / profile->texture_lanes * cycle_ns;
    }
    if (sum.write_sectors + sum.atomic_sectors) load->drain_ns = profile->drain_cycles * cycle_ns;
    double port_bytes =
        MAX(sum.delivered_sectors, 2 * (sum.write_packets + sum.atomic_sectors)) * SECTOR_BYTES;
    load->port_ns = port_bytes / profile->l2_port_bytes * cycle_ns;
    load->ns[BOUND_L2] = l2_ns(profile, &sum, cycle_ns);
    load->ns[BOUND_ATOMICS] = use->contention * sum.atomic_requests * cycle_ns;
    load->ns[BOUND_DRAM] = dram_ns(profile, &sum);
    load->ns[BOUND_LINK] = link_ns(profile, use, &sum);
}
