// Kernels that use what other work has just left in memory, as those of a program do. handovers.csv has their
// times on an H100.
#include "sweeps.h"

__global__ void nothing() {}

__global__ void write_all(float4 *out) { out[thread_id()] = {}; }

__global__ void write_halves(float2 *out) { out[2 * thread_id()] = {}; }

__global__ void read_all(float *out, const float4 *in) {
    if (in[thread_id()].x == 7) *out = 1;
}

// Each load waits for the one before.
__global__ void walk(float *out, const float *in, unsigned step, unsigned words) {
    unsigned at = thread_id();
#pragma unroll 1
    while (at < words) at += step + (in[at] == 7);
    out[thread_id()] = at;
}

__global__ void walk_and_write(float *all, unsigned words) {
#pragma unroll 1
    for (unsigned at = thread_id(); at < words; at += gridDim.x * blockDim.x) all[at] *= 2;
}

__global__ void sum_fours(float *out, const float4 *in) {
    float4 x = in[thread_id()];
    out[thread_id()] = x.x + x.y + x.z + x.w;
}

__global__ void gather(float *out, const float *in, unsigned mask) {
    out[thread_id()] = in[mix(thread_id()) & mask];
}

__global__ void smooth(float *out, const float *in, int n) {
    int i = thread_id() + n;
    out[i] = in[i - 1] + in[i + 1] + in[i - n] + in[i + n];
}

__constant__ float4 table[2048];

__global__ void sum_table(float *out, unsigned count, unsigned mask) {
    float x = threadIdx.x, sum = 0;
    for (unsigned i = 0; i < count; i++) {
        float4 entry = table[i & mask];
        sum += entry.w * rsqrtf((x - entry.x) * (x - entry.y) + entry.z);
    }
    out[thread_id()] = sum;
}

template <class Before> static void users(const std::string &after, Before before) {
    auto use = [&](const char *name, unsigned words, auto launch) {
        measure((name + after).c_str(), [&] { before(words); }, [&] { launch(words); });
    };
    use("one_warp_walks", M / 4, [](unsigned words) { walk<<<1, 32>>>(out, a, 1056, words); });
    use("all_walk_apart", M, [](unsigned words) { walk<<<132, 32>>>(out, a, 132 * 32, words); });
    use("blocks_walk_apart", 4 * M, [](unsigned words) { walk<<<132, 256>>>(out, a, 132 * 256, words); });
    use("walk_and_write", M, [](unsigned words) { walk_and_write<<<32, 256>>>(a, words); });
    use("sum_1_megabyte", M / 4, [](unsigned words) { sum_fours<<<words / 1024, 256>>>(out, (float4 *)a); });
    use("sum_16_megabytes", 4 * M,
        [](unsigned words) { sum_fours<<<words / 1024, 256>>>(out, (float4 *)a); });
    use("sum_28_megabytes", 7 * M,
        [](unsigned words) { sum_fours<<<words / 1024, 256>>>(out, (float4 *)a); });
    use("gather", M, [](unsigned words) { gather<<<words / 256, 256>>>(out, a, words - 1); });
    use("smooth", 2 * M, [](unsigned words) { smooth<<<words / 256 - 8, 256>>>(out, a, 1024); });
}

int main(int argc, char **argv) {
    start_applications(argc, argv);
    float *pinned;
    CHECK(cudaMallocHost(&pinned, 28 * M));
    memset(pinned, 0, 28 * M);
    users("_after_upload", [=](unsigned words) {
        CHECK(cudaMemcpyAsync(a, pinned, 4 * words, cudaMemcpyHostToDevice));
        nothing<<<4096, 32>>>();
    });
    users("_after_fill", [](unsigned words) {
        CHECK(cudaMemsetAsync(a, 0, 4 * words));
        nothing<<<4096, 32>>>();
    });
    users("_after_writer", [](unsigned words) { write_all<<<words / 1024, 256>>>((float4 *)a); });
    users("_after_partial_writer", [](unsigned words) { write_halves<<<words / 1024, 256>>>((float2 *)a); });
    users("_after_reader", [](unsigned words) { read_all<<<words / 1024, 256>>>(out, (float4 *)a); });
    users("_from_dram", [](unsigned) { read_all<<<16384, 256>>>(out, (float4 *)b); });
    SWEEP("table_by_one_block", OF(64, 128, 256, 512, 2048), sum_table<<<132, 256>>>(out, 512, size - 1));
    SWEEP("table_by_two_blocks", OF(128, 256, 512), sum_table<<<264, 256>>>(out, 512, size - 1));
    SWEEP("table_by_one_wide_block", OF(128, 512), sum_table<<<132, 1024>>>(out, 512, size - 1));
    SWEEP("table_in_blocks", OF(4, 5, 6, 7), sum_table<<<132 * size, 256>>>(out, 512, 127));
    SWEEP("table_in_wide_blocks", OF(2), sum_table<<<132 * size, 1024>>>(out, 512, 127));
    SWEEP("table_by_eight_blocks", OF(8, 16, 32, 64, 128, 256, 512),
          sum_table<<<1056, 256>>>(out, 512, size - 1));
}
