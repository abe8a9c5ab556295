/* A library's kernels are well tuned, so their time follows from the work: a ramp for each kernel, a chain of
 * dependent steps, and a body in which arithmetic and memory overlap, though not perfectly. For products of
 * matrices the model tries the tilings that a library has, and takes the best.
 *
 * The constants here are fitted to the cases of tests/library_times/fitted.csv, on an H100. They are in
 * cycles or shares of the profile's rates, so they carry over to other GPUs, unchecked. */
#include "device/gpu/model/native.h"

#include <math.h>

/* From a kernel's start until it runs at full speed, and again as it ends. */
#define FIRST_RAMP_CYCLES 4400
#define LATER_RAMP_CYCLES 7900
#define PRODUCT_RAMP_CYCLES 7200
/* The exponent of the norm by which limits combine: 1 would add them, and infinity take the largest. */
#define OVERLAP 2.2
/* The shares of peak rates that are reached, outside products. */
#define PIPE_SHARE 0.33
#define L2_SHARE 0.96
/* Blocks with chains of steps that an SM runs at once. */
#define RESIDENT_CHAINS 4

/* How a pipe fares on a tile. */
struct tiling {
    double share;     /* Of its peak, on an endless tile. */
    double edge;      /* The multiply-adds that fetching one factor's element costs. */
    double prologue;  /* The depth that filling the pipeline costs. */
    double unaligned; /* What is left of the rate without vector loads. */
};
static const struct tiling plain_tiling = {0.9, 12, 8, 1}, fp64_tensor_tiling = {0.95, 2, 8, 0.6},
                           tensor_tiling = {0.95, 4, 37, 0.12};
#define TILE_CYCLES 400
#define REDUCTION_CYCLES 6000

/* FP16 multiply-adds of an SM in a cycle. The profile's rate is that of mma.sync, but on capabilities 9 and
 * 10 libraries use instructions of their own, whose data sheets give 16 and 32 times the FP32 rate. */
double native_tensor_rate(const struct profile *profile) {
    int major = profile->compute_capability_major;
    if (major < 7) return profile->fp32_lanes;
    return major == 9    ? 16 * profile->fp32_lanes
           : major == 10 ? 32 * profile->fp32_lanes
                         : profile->tensor_multiply_adds;
}

/* Of capabilities 8 and 9, the GPUs with full FP64 have tensor cores that double it. */
static bool has_fp64_tensors(const struct profile *profile) {
    int major = profile->compute_capability_major;
    return (major == 8 || major == 9) && 2 * profile->fp64_lanes >= profile->fp32_lanes;
}

/* The pipe that does the work on a GPU that lacks the one asked for. */
static enum native_pipe pipe_of(const struct profile *profile, enum native_pipe pipe) {
    int major = profile->compute_capability_major;
    if (pipe == PIPE_TENSOR_FP64 && !has_fp64_tensors(profile)) return PIPE_FP64;
    return (pipe == PIPE_TENSOR_TF32 && major < 8) || (pipe > PIPE_TENSOR_TF32 && major < 7) ? PIPE_FP32
                                                                                             : pipe;
}

/* Multiply-adds of one SM in a cycle. */
static double pipe_rate(const struct profile *profile, enum native_pipe pipe) {
    switch (pipe) {
    case PIPE_FP64: return profile->fp64_lanes;
    case PIPE_TENSOR_FP64: return 2 * profile->fp64_lanes;
    case PIPE_INTEGER: return profile->integer_lanes;
    case PIPE_TENSOR_TF32: return native_tensor_rate(profile) / 2;
    case PIPE_TENSOR_16_BIT: return native_tensor_rate(profile);
    case PIPE_TENSOR_8_BIT: return native_tensor_rate(profile) * 2;
    default: return profile->fp32_lanes;
    }
}

struct arithmetic {
    double cycles, blocks;
};

/* Small tiles fill more SMs but fetch more. Splitting the depth does too, at the price of a second kernel
 * that sums the parts. */
static struct arithmetic tile(const struct profile *profile, const struct native_demand *demand,
                              enum native_pipe pipe) {
    enum {
        SMALLEST_SIDE = 16,
        LARGEST_SIDE = 256,
        LARGEST_TILE = 256 * 128,
        MOST_SPLITS = 128,
        PART_BYTES = 8
    };
    const struct native_product *product = &demand->product;
    const struct tiling *tiling = pipe < PIPE_TENSOR_FP64    ? &plain_tiling
                                  : pipe == PIPE_TENSOR_FP64 ? &fp64_tensor_tiling
                                                             : &tensor_tiling;
    double results = (double)product->count * product->rows * product->columns;
    /* Four for complex numbers, and a half for a triangle. */
    double weight = demand->operations / 2 / results / product->depth;
    double rate = pipe_rate(profile, pipe) * tiling->share * (product->is_unaligned ? tiling->unaligned : 1);
    double bytes_per_cycle = profile->l2_write_gbps * 1e6 / profile->clock_khz;
    struct arithmetic best = {INFINITY, 1};
    for (int height = SMALLEST_SIDE; height <= LARGEST_SIDE; height *= 2)
        for (int width = SMALLEST_SIDE; width <= LARGEST_SIDE && height * width <= LARGEST_TILE; width *= 2) {
            double tiles = ceil(product->count * ceil((double)product->rows / height) *
                                ceil((double)product->columns / width) * fmin(weight, 1));
            double layer_cycles = (height * width * fmax(weight, 1) + tiling->edge * (height + width)) / rate;
            for (int splits = 1; splits <= MOST_SPLITS && (splits == 1 || REDUCTION_CYCLES < best.cycles);
                 splits *= 2) {
                double block_cycles =
                    ((double)product->depth / splits + tiling->prologue) * layer_cycles + TILE_CYCLES;
                double cycles =
                    ceil(tiles * splits / profile->sm_count) * block_cycles +
                    (splits > 1 ? REDUCTION_CYCLES + splits * results * PART_BYTES / bytes_per_cycle : 0);
                if (cycles < best.cycles) best = (struct arithmetic){cycles, tiles * splits};
            }
        }
    return best;
}

static struct arithmetic spread(const struct profile *profile, const struct native_demand *demand,
                                enum native_pipe pipe) {
    double blocks = demand->blocks ? (double)demand->blocks : profile->sm_count;
    double block_cycles = demand->operations / 2 / blocks / (pipe_rate(profile, pipe) * PIPE_SHARE);
    return (struct arithmetic){ceil(blocks / profile->sm_count) * block_cycles, blocks};
}

/* Fills in the L2's and DRAM's times, and gives the share of the traffic that reaches DRAM. Extra bytes are
 * further passes over the same data, so they fare as the first did. */
static double cost_traffic(struct model *model, const struct profile *profile,
                           const struct native_demand *demand, const struct native_traffic *traffic,
                           size_t count, struct kernel_cost *cost) {
    double bytes[2] = {0, 0}, dram_bytes = 0;
    for (const struct native_traffic *pass = traffic; pass < traffic + count; pass++)
        for (int writes = !pass->reads; writes <= pass->writes; writes++) {
            bytes[writes] += (double)pass->bytes;
            dram_bytes += (double)(model ? model_touch(model, pass->address, pass->bytes,
                                                       writes ? PASS_WRITE : PASS_READ)
                                         : pass->bytes);
        }
    double declared = bytes[0] + bytes[1], all = declared + demand->extra_bytes;
    /* Matrices that come as arrays of pointers are all extra, so only their size can tell where they lie. */
    double share = demand->extra_bytes > 64 * declared ? all > 2.0 * profile->l2_usable_bytes
                                                       : fmin(dram_bytes / fmax(declared, 1), 1);
    double written = bytes[1] / fmax(declared, 1);
    cost->busy_ns[BOUND_L2] =
        all * ((1 - written) / profile->l2_read_gbps + written / profile->l2_write_gbps) / L2_SHARE +
        demand->gathers / profile->l2_reads_per_cycle * 1e6 / profile->clock_khz;
    cost->busy_ns[BOUND_DRAM] =
        all * share / (written < 0.1 ? profile->dram_read_gbps : profile->dram_copy_gbps);
    return share;
}

void native_cost(struct model *model, const struct profile *profile, const struct native_demand *demand,
                 const struct native_traffic *traffic, size_t count, struct kernel_cost *cost) {
    static const enum bound bounds[NATIVE_PIPE_COUNT] = {
        BOUND_FP32, BOUND_FP64, BOUND_INTEGER, BOUND_TENSOR, BOUND_TENSOR, BOUND_TENSOR, BOUND_TENSOR};
    *cost = (struct kernel_cost){0};
    enum native_pipe pipe = pipe_of(profile, demand->pipe);
    bool is_product = demand->product.count > 0 && demand->operations > 0;
    struct arithmetic arithmetic = (is_product ? tile : spread)(profile, demand, pipe);
    double dram_share = cost_traffic(model, profile, demand, traffic, count, cost);
    double cycle_ns = 1e6 / profile->clock_khz, sms = profile->sm_count,
           waves = ceil(arithmetic.blocks / sms);

    /* With one element for each thread, too few loads are in flight to fill the bus. */
    double load_cycles =
        profile->block_cycles + profile->l2_cycles + dram_share * (profile->dram_cycles - profile->l2_cycles);
    double threads_ns = demand->elements / (sms * profile->max_threads_per_sm) * load_cycles * cycle_ns;
    double memory_ns = fmax(cost->busy_ns[BOUND_L2], cost->busy_ns[BOUND_DRAM]);
    double arithmetic_ns = cost->busy_ns[bounds[pipe]] = arithmetic.cycles * cycle_ns;
    double body_ns =
        pow(pow(arithmetic_ns, OVERLAP) + pow(memory_ns, OVERLAP) + pow(threads_ns, OVERLAP), 1 / OVERLAP);
    double ramp_cycles = (is_product ? PRODUCT_RAMP_CYCLES : FIRST_RAMP_CYCLES) +
                         (fmax(demand->kernels, 1) - 1) * LATER_RAMP_CYCLES;
    double chain_cycles = demand->steps * 2 * profile->l2_cycles *
                          (demand->blocks ? ceil((double)demand->blocks / sms / RESIDENT_CHAINS) : 1);
    double alone_ns = (ramp_cycles + chain_cycles) * cycle_ns + body_ns;

    cost->busy_ns[BOUND_LATENCY] = (ramp_cycles + chain_cycles) * cycle_ns + threads_ns;
    for (int bound = 0; bound < BOUND_COUNT; bound++)
        if (cost->busy_ns[bound] > cost->busy_ns[cost->bound]) cost->bound = bound;
    /* Blocks leave room for others on their SMs, so that small calls in several streams overlap. */
    double rounds = ceil(waves / RESIDENT_CHAINS), sm_ns = arithmetic_ns * arithmetic.blocks / (waves * sms);
    cost->demand = (struct kernel_demand){alone_ns,
                                          alone_ns / rounds,
                                          sm_ns,
                                          memory_ns,
                                          0,
                                          (uint64_t)arithmetic.blocks,
                                          .blocks_per_sm = RESIDENT_CHAINS};
    cost->coalesced_ns = cost->conflict_free_ns = cost->spread_ns = alone_ns;
    cost->fp32_operations = cost->fp64_operations = cost->tensor_operations = NAN;
    cost->l1_bytes = cost->shared_bytes = cost->link_bytes = NAN;
#define COUNTER(field, ...) cost->counters.field = NAN;
#include "device/gpu/counters.def"
    cost->counters.duration_ns = alone_ns + profile->kernel_start_ns;
}
