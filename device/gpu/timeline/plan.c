#include "device/gpu/timeline/plan.h"

#include <math.h>
#include <sys/param.h>

#include "device/gpu/timeline/timeline.h"

/* Pageable memory passes through pinned buffers of this size, one filling while another drains. */
#define STAGING_CHUNK_BYTES (1 << 20)
/* The front end fetches a pinned upload of up to this size itself. */
#define FETCHED_BYTES 1024

/* Of one lane in one direction: the transfer rate, less the line code. */
static double raw_link_gbps(const struct profile *profile) {
    static const double lane_gbps[] = {2.5 / 10,        5.0 / 10,        8.0 * 16 / 130,  16.0 * 16 / 130,
                                       32.0 * 16 / 130, 8.0 * 242 / 256, 16.0 * 242 / 256};
    return lane_gbps[profile->pcie_generation - 1] * profile->pcie_lanes;
}

double timeline_link_gbps(const struct profile *profile, bool upload) {
    return raw_link_gbps(profile) * (upload ? profile->pcie_upload_percent : profile->pcie_download_percent) /
           100;
}

#define SETUP_SHARE 0.9 /* Of the time between a graph's nodes, what a trace counts to the later one. */

double timeline_setup_ns(const struct profile *profile) {
    return MIN(SETUP_SHARE * profile->graph_node_ns, profile->kernel_start_ns / 2);
}

static struct phase kernel_phase(const struct kernel_demand *demand, double alone_ns, double waves,
                                 double part) {
    return (struct phase){.alone_ns = alone_ns,
                          .busy_ns = {[RESOURCE_SMS] = MIN(demand->sm_ns * part, alone_ns),
                                      [RESOURCE_MEMORY] = MIN(demand->memory_ns * part, alone_ns),
                                      [RESOURCE_UPLINK] = MIN(demand->link_ns * part, alone_ns)},
                          .waves = waves,
                          .slot_ns = MIN(waves * demand->block_ns, alone_ns * MIN(waves, 1))};
}

static void plan_kernel(const struct profile *profile, const struct operation *operation,
                        const struct kernel_demand *demand, struct plan *plan) {
    uint64_t capacity = (uint64_t)MAX(demand->blocks_per_sm, 1) * (uint64_t)profile->sm_count;
    uint64_t blocks = MAX(demand->blocks, 1), full_waves = (blocks - 1) / capacity;
    double last_blocks = (double)(blocks - full_waves * capacity), last_part = last_blocks / (double)blocks;
    double alone_ns = MAX(demand->alone_ns - demand->setup_ns, 0);
    double last_ns = MIN(MAX(demand->block_ns, alone_ns * last_part), alone_ns);
    plan->engine = ENGINE_SMS;
    plan->call_ns = profile->launch_call_ns;
    plan->lead_ns = operation->flags & OPERATION_IN_GRAPH ? profile->graph_node_ns : profile->kernel_start_ns;
    plan->setup_ns = demand->setup_ns;
    plan->block_share = 1 / (double)capacity;
    plan->phases[0] = kernel_phase(demand, alone_ns - last_ns, (double)full_waves, 1 - last_part);
    plan->phases[1] = kernel_phase(demand, last_ns, last_blocks / (double)capacity, last_part);
}

/* The driver fills and copies device memory with kernels of its own, of 16 bytes for each thread. */
static void plan_builtin_kernel(const struct profile *profile, const struct operation *operation,
                                struct plan *plan) {
    enum { BLOCK_THREADS = 256, BLOCK_BYTES = BLOCK_THREADS * 16 };
    bool reads = operation->kind == OPERATION_COPY;
    double bytes = (double)operation->transfer.bytes;
    double dram_ns =
        (double)operation->transfer.dram_bytes / (reads ? profile->dram_copy_gbps : profile->dram_write_gbps);
    double l2_ns = bytes / profile->l2_write_gbps + (reads ? bytes / profile->l2_read_gbps : 0);
    double memory_ns = MAX(dram_ns, profile->l2_usable_bytes > 0 ? l2_ns : 0);
    struct kernel_demand demand = {.alone_ns = profile->builtin_kernel_ns + memory_ns,
                                   .block_ns = profile->builtin_kernel_ns,
                                   .memory_ns = memory_ns,
                                   .blocks = operation->transfer.bytes / BLOCK_BYTES + 1,
                                   .blocks_per_sm = (uint32_t)profile->max_threads_per_sm / BLOCK_THREADS};
    plan_kernel(profile, operation, &demand, plan);
}

static void plan_inline(const struct profile *profile, double more_ns, struct plan *plan) {
    plan->engine = ENGINE_FRONT;
    plan->phases[0].alone_ns = profile->inline_ns + more_ns;
}

/* A device with too few copy engines uses its last. With none, copies take turns with kernels. */
static void plan_flow(const struct profile *profile, enum timeline_engine wanted, double latency_ns,
                      double flow_ns, struct plan *plan) {
    int last = ENGINE_UPLOAD + profile->async_engine_count - 1;
    plan->engine =
        profile->async_engine_count > 0 ? (enum timeline_engine)MIN((int)wanted, last) : ENGINE_SMS;
    plan->phases[0].alone_ns = profile->copy_start_ns + latency_ns;
    plan->phases[1].alone_ns = flow_ns;
}

static void plan_link(const struct profile *profile, double bytes, bool upload, struct plan *plan) {
    double flow_ns = bytes / timeline_link_gbps(profile, upload);
    double duplex_gbps = 2 * raw_link_gbps(profile) * profile->pcie_duplex_percent / 100;
    plan_flow(profile, upload ? ENGINE_UPLOAD : ENGINE_DOWNLOAD, upload ? profile->pcie_read_ns : 0, flow_ns,
              plan);
    plan->phases[1].busy_ns[RESOURCE_UPLINK] = upload ? flow_ns : 0;
    plan->phases[1].busy_ns[RESOURCE_DUPLEX] = MIN(bytes / duplex_gbps, flow_ns);
}

/* Notes a copy, and returns whether its memory was in the cache. */
static bool pass_through_cache(const struct profile *profile, struct host_cache *cache,
                               const struct transfer_demand *transfer) {
    bool cached = false;
    for (uint64_t age = 1; age <= MIN(cache->count, PLAN_REMEMBERED_COPIES) && !cached; age++) {
        const struct cached_copy *copy = &cache->copies[(cache->count - age) % PLAN_REMEMBERED_COPIES];
        if ((double)(cache->total_bytes - copy->total_before) > profile->host_cache_bytes) break;
        cached = copy->address <= transfer->host_address &&
                 transfer->host_address + transfer->bytes <= copy->address + copy->bytes;
    }
    cache->copies[cache->count++ % PLAN_REMEMBERED_COPIES] =
        (struct cached_copy){transfer->host_address, transfer->bytes, cache->total_bytes};
    cache->total_bytes += transfer->bytes;
    return cached;
}

/* The host's copying and the link overlap, except for one chunk at either end. */
static void plan_staging(const struct profile *profile, const struct operation *operation,
                         struct host_cache *cache, struct plan *plan) {
    bool upload = operation->route == ROUTE_UPLOAD,
         cached = cache && pass_through_cache(profile, cache, &operation->transfer);
    double upload_gbps = cached ? profile->stage_cached_gbps : profile->stage_upload_gbps;
    double bytes = (double)operation->transfer.bytes,
           chunk_part = MIN(STAGING_CHUNK_BYTES / MAX(bytes, 1), 1);
    double host_ns = bytes / (upload ? upload_gbps : profile->stage_download_gbps);
    double link_ns = plan->phases[1].alone_ns;
    double both_ns = MAX(host_ns, link_ns) + MIN(host_ns, link_ns) * chunk_part;
    bool has_call = !(operation->flags & OPERATION_IN_GRAPH);
    if (upload && has_call && operation->transfer.bytes <= TIMELINE_STAGED_BYTES) {
        plan->call_ns += host_ns;
        return;
    }
    plan->phases[1].alone_ns = both_ns;
    plan->holds_host = has_call;
    if (upload) plan->wake_ns = 0; /* It was busy until the last chunk. */
}

static void plan_host_transfer(const struct profile *profile, const struct operation *operation,
                               struct host_cache *cache, struct plan *plan) {
    bool upload = operation->route == ROUTE_UPLOAD, pageable = operation->flags & OPERATION_PAGEABLE;
    double bytes = (double)operation->transfer.bytes;
    if (upload && pageable && bytes <= profile->inline_bytes) {
        plan->call_ns += bytes / profile->inline_gbps;
        plan_inline(profile, 0, plan);
    } else if (upload && bytes <= MIN(FETCHED_BYTES, profile->inline_bytes)) {
        plan_inline(profile, profile->pcie_read_ns, plan);
    } else {
        plan_link(profile, bytes, upload, plan);
        if (pageable) plan_staging(profile, operation, cache, plan);
    }
}

/* Without a link of their own, devices talk over PCIe. Through the host, the bytes go down and then up. */
static void plan_peer(const struct profile *profile, const struct operation *operation, struct plan *plan) {
    double bytes = (double)operation->transfer.bytes;
    if (operation->route == ROUTE_PEER && profile->peer_gbps > 0) {
        plan_flow(profile, ENGINE_PEER, profile->pcie_read_ns, bytes / profile->peer_gbps, plan);
        return;
    }
    plan_link(profile, bytes, false, plan);
    if (operation->route == ROUTE_PEER) return;
    plan->phases[0].alone_ns += profile->engine_switch_ns + profile->copy_start_ns + profile->pcie_read_ns +
                                MIN(bytes, STAGING_CHUNK_BYTES) / timeline_link_gbps(profile, true);
}

static void plan_transfer(const struct profile *profile, const struct operation *operation,
                          struct host_cache *cache, struct plan *plan) {
    double bytes = (double)operation->transfer.bytes;
    plan->call_ns = profile->copy_call_ns;
    switch (operation->route) {
    case ROUTE_UPLOAD:
    case ROUTE_DOWNLOAD: plan_host_transfer(profile, operation, cache, plan); break;
    case ROUTE_PEER:
    case ROUTE_VIA_HOST: plan_peer(profile, operation, plan); break;
    case ROUTE_HOST: plan->phases[0].alone_ns = bytes / profile->stage_download_gbps; break;
    case ROUTE_WITHIN:
        if (operation->kind == OPERATION_FILL && bytes <= profile->inline_bytes)
            plan_inline(profile, 0, plan);
        else if (operation->kind == OPERATION_COPY && operation->flags & OPERATION_PITCHED)
            plan_flow(profile, ENGINE_PEER, 0, bytes / profile->copy_engine_gbps, plan);
        else
            plan_builtin_kernel(profile, operation, plan);
        break;
    default: break;
    }
}

/* With no route, nothing crosses the link. */
static void plan_managed(const struct profile *profile, const struct operation *operation,
                         struct plan *plan) {
    plan->call_ns = profile->copy_call_ns;
    if (operation->route)
        plan_link(profile, (double)operation->transfer.bytes, operation->route == ROUTE_UPLOAD, plan);
    plan->phases[0].alone_ns = 0;
    struct phase *flow = &plan->phases[operation->route != ROUTE_NONE];
    flow->alone_ns = MAX(flow->alone_ns, operation->transfer.managed_ns);
}

void plan_operation(const struct profile *profile, const struct operation *operation,
                    struct host_cache *cache, struct plan *plan) {
    *plan = (struct plan){.call_ns = profile->other_call_ns,
                          .holds_host = operation->flags & OPERATION_BLOCKS,
                          .wake_ns = profile->wake_ns};
    switch (operation->kind) {
    case OPERATION_KERNEL: plan_kernel(profile, operation, &operation->kernel, plan); break;
    case OPERATION_COPY:
    case OPERATION_FILL:
        plan_transfer(profile, operation, cache, plan);
        plan->phases[0].alone_ns += operation->transfer.managed_ns;
        break;
    case OPERATION_PREFETCH:
    case OPERATION_MIGRATION: plan_managed(profile, operation, plan); break;
    case OPERATION_HOST_FUNCTION:
        plan->engine = ENGINE_HOST;
        plan->call_ns = profile->copy_call_ns;
        plan->phases[0].alone_ns = MAX(profile->host_function_ns, operation->slow_function_ns);
        break;
    case OPERATION_RECORD:
        if (!(operation->flags & OPERATION_TIMED)) break;
        plan->call_ns = profile->record_call_ns;
        plan->phases[0].alone_ns = profile->event_ns;
        break;
    case OPERATION_GRAPH: plan->call_ns = profile->launch_call_ns; break;
    case OPERATION_QUERY: plan->call_ns = 0; break;
    default: break;
    }
    if (operation->flags & (OPERATION_NO_CALL | OPERATION_IN_GRAPH)) plan->call_ns = 0;
}

double timeline_alone_ns(const struct profile *profile, const struct operation *operation) {
    struct plan plan;
    plan_operation(profile, operation, NULL, &plan);
    return plan.lead_ns + plan.phases[0].alone_ns + plan.phases[1].alone_ns;
}

double timeline_lead_ns(const struct profile *profile, const struct operation *operation) {
    struct plan plan;
    plan_operation(profile, operation, NULL, &plan);
    return plan.lead_ns - plan.setup_ns;
}
