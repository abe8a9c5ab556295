// Kernels that each show one thing that short launches, single warps or structs wait for. latencies.csv has
// their times on an H100.
#include "sweeps.h"

__global__ void nothing() {}

__global__ void store_once(float *out) { out[thread_id()] = 1; }

template <int Hops> __global__ void hop(unsigned *out, const unsigned *links) {
    unsigned at = thread_id();
    for (int i = 0; i < Hops; i++) at += (links[at] | 1 << 16) & 1 << 16 | (links[at] == 7);
    out[thread_id()] = at;
}

// Eight independent chains, so that only fetching and issuing hold a warp up.
template <int Length> __global__ void straight(float *out, float by, int turns) {
    float x[8];
    for (int i = 0; i < 8; i++) x[i] = threadIdx.x + i;
#pragma unroll 1
    for (int turn = 0; turn < turns; turn++)
#pragma unroll
        for (int i = 0; i < Length; i++) x[i % 8] = x[i % 8] * by + 1;
    out[thread_id()] = x[0] + x[1] + x[2] + x[3] + x[4] + x[5] + x[6] + x[7];
}

__constant__ float constants[16384];

__global__ void read_constants(float *out, unsigned count, unsigned step, unsigned mask) {
    float x = threadIdx.x;
#pragma unroll 1
    for (unsigned i = 0; i < count; i++) x = x * 0.5f + constants[i * step & mask];
    out[thread_id()] = x;
}

__global__ void spread_constants(float *out, unsigned mask) {
    float x = 0;
#pragma unroll 1
    for (unsigned i = 0, at = mix(thread_id()); i < 32; i++, at *= 747796405) x += constants[at >> 16 & mask];
    out[thread_id()] = x;
}

template <class T, int Fields> struct record {
    T fields[Fields];
};

template <class R> __global__ void write_records(R *out) {
    int n = 0;
    for (auto &field : out[thread_id()].fields) field = thread_id() + n++;
}

template <class R> __global__ void copy_records(R *out, const R *in) { out[thread_id()] = in[thread_id()]; }

template <class R> __global__ void update_records(R *all) {
    for (auto &field : all[thread_id()].fields) field += 1;
}

template <class T, int Fields> static void records(const std::string &name) {
    typedef record<T, Fields> R;
    unsigned blocks = 8 * M / sizeof(R) / 256;
    measure(("write_" + name).c_str(), [&] { write_records<<<blocks, 256>>>((R *)out); });
    measure(("copy_" + name).c_str(), [&] { copy_records<<<blocks, 256>>>((R *)out, (R *)a); });
    measure(("update_" + name).c_str(), [&] { update_records<<<blocks, 256>>>((R *)out); });
}

__global__ void store_apart(float *out, unsigned stride, unsigned turns) {
    for (unsigned i = 0; i < turns; i++)
        out[((i * gridDim.x * blockDim.x + thread_id()) * stride) & (4 * M - 1)] = i;
}

__global__ void load_apart(float *out, const float *in, unsigned stride, unsigned turns, unsigned mask) {
    float sum = 0;
    for (unsigned i = 0; i < turns; i++)
        sum += __ldcg(&in[((i * gridDim.x * blockDim.x + thread_id()) * stride) & mask]);
    out[thread_id()] = sum;
}

__global__ void all_read_the_same(float *out, const float *in, unsigned words) {
    float sum = 0;
    for (unsigned i = threadIdx.x; i < words; i += blockDim.x) sum += in[i];
    out[thread_id()] = sum;
}

__global__ void all_write_the_same(float *out, unsigned mask) { out[thread_id() & mask] = 1; }

template <class Step> __global__ void repeat(float *out, const float *in, int turns, Step step) {
    __shared__ float near[1024];
    float x = near[threadIdx.x] = in[thread_id()];
    __syncthreads();
#pragma unroll 1
    for (int i = 0; i < turns; i++) x = step(x, out + M + thread_id(), near, i);
    out[thread_id()] = x;
}

// One block of each size.
#define REPEAT(name, sizes, ...)                                                                             \
    SWEEP(name, sizes,                                                                                       \
          repeat<<<1, size>>>(out, a, 128, [] __device__(float x, float *far, float *near, int i) -> float { \
              __VA_ARGS__;                                                                                   \
          }))

__device__ __noinline__ float called(float x) { return x * 0.5f + 1; }

static void starts() {
    SWEEP("empty_blocks", OF(1, 132, 1056, 8192), nothing<<<size, 256>>>());
    SWEEP("empty_blocks_of", OF(32, 512, 1024), nothing<<<2048, size>>>());
    SWEEP("store_once", OF(1, 132, 1056, 4096), store_once<<<size, 256>>>(out));
    SWEEP("one_hop", OF(1, 132, 1056, 4096), hop<1><<<size, 256>>>(counts, words));
    SWEEP("two_hops", OF(1, 132, 1056), hop<2><<<size, 256>>>(counts, words));
    SWEEP("eight_hops", OF(1, 132, 1056), hop<8><<<size, 256>>>(counts, words));
    SWEEP("straight_256_in_blocks", OF(1, 132), straight<256><<<size, 128>>>(out, 0.5f, 1));
    SWEEP("straight_1024_in_blocks", OF(1, 132, 1056), straight<1024><<<size, 128>>>(out, 0.5f, 1));
    SWEEP("straight_4096_in_blocks", OF(1, 132), straight<4096><<<size, 128>>>(out, 0.5f, 1));
    SWEEP("straight_256_turns", OF(16), straight<256><<<132, 128>>>(out, 0.5f, size));
    SWEEP("straight_1024_turns", OF(8), straight<1024><<<132, 128>>>(out, 0.5f, size));
    SWEEP("straight_4096_turns", OF(4), straight<4096><<<132, 128>>>(out, 0.5f, size));
    SWEEP("constants_apart", OF(0, 1, 16, 64), read_constants<<<132, 128>>>(out, 256, size, 16383));
    SWEEP("constants_within", OF(256, 1024, 4096), read_constants<<<132, 128>>>(out, 1024, 16, size - 1));
    SWEEP("spread_constants", OF(4, 16, 64, 512, 4096), spread_constants<<<528, 128>>>(out, size - 1));
}

static void memory() {
    records<float, 2>("2_floats"), records<float, 3>("3_floats"), records<float, 4>("4_floats");
    records<float, 6>("6_floats"), records<float, 8>("8_floats"), records<float, 16>("16_floats");
    records<double, 2>("2_doubles"), records<double, 3>("3_doubles"), records<double, 8>("8_doubles");
    records<unsigned char, 3>("3_bytes"), records<unsigned char, 16>("16_bytes");
    SWEEP("store_apart", OF(1, 2, 4, 8, 16, 32, 33, 1024, 1025), store_apart<<<528, 256>>>(out, size, 16));
    SWEEP("store_apart_from_one_sm", OF(1, 8, 32), store_apart<<<1, 256>>>(out, size, 128));
    SWEEP("load_apart", OF(1, 2, 8, 16, 32, 33, 1024, 1025),
          load_apart<<<528, 256>>>(out, a, size, 16, 4 * M - 1));
    SWEEP("load_apart_from_one_sm", OF(1, 8, 32), load_apart<<<1, 1024>>>(out, a, size, 64, 4 * M - 1));
    SWEEP("load_apart_by_one_warp", OF(0, 1, 8, 33), load_apart<<<1, 32>>>(out, a, size, 256, 4 * M - 1));
    SWEEP("load_within_words", OF(32, 1024, 32768), load_apart<<<528, 256>>>(out, a, 1, 32, size - 1));
    SWEEP("all_read_the_same", OF(4096, 131072), all_read_the_same<<<132, 1024>>>(out, a, size));
    SWEEP("all_write_the_same", OF(1, 1024), all_write_the_same<<<4096, 256>>>(out, size - 1));
}

static void steps() {
    REPEAT("bare_loop", OF(32, 1024), return x * 0.5f + 1);
    REPEAT("barrier_alone", OF(32, 128, 256, 1024), __syncthreads(); return x * 0.5f + 1);
    REPEAT("through_shared", OF(32, 256, 1024), near[threadIdx.x] = x; __syncthreads();
           x = near[threadIdx.x ^ 17]; __syncthreads(); return x);
    REPEAT("through_global", OF(32, 1024), *far = x; __syncthreads(); return far[threadIdx.x % 2 ? -1 : 1]);
    REPEAT("after_own_store", OF(32), far[i * 32 + 32] = x; return far[i * 32 + (x < 0)] + 1);
    REPEAT("fetch_and_add", OF(32), return atomicAdd(far, x));
    REPEAT("fence", OF(32, 1024), *far = x; __threadfence(); return x + 1);
    REPEAT("block_fence", OF(32), *far = x; __threadfence_block(); return x + 1);
    REPEAT("call", OF(32), return called(x));
    REPEAT("taken_together", OF(32), if (x > 0) x = called(x); return x);
    REPEAT("taken_by_half", OF(32), if ((threadIdx.x + i) & 1) x = called(x); return x);
    REPEAT("one_or_the_other", OF(32), return (threadIdx.x + i) & 1 ? sqrtf(x) : 1 / x);
    REPEAT("skipped", OF(32), if (x < 0) *far = called(x); return x + 1);
    REPEAT("vote", OF(32), return x + __popc(__ballot_sync(~0u, x > i)));
    REPEAT("shuffled_sum", OF(32, 1024), return warp_sum(x) / 32);
}

static void functions() {
    CHAIN("wide_remainder", u64, return (x * 0x9e3779b97f4a7c15ull + i) % (y << 40 | 9));
    CHAIN("wide_remainder_of_little", u64, return (x + i * 977) % y + 7);
    CHAIN("wide_remainder_by_constant", u64, return (x * 0x9e3779b97f4a7c15ull + y) % 1000000007);
    CHAIN("signed_wide_quotient", long long, return (x + (1ll << 60)) / (y + i));
    CHAIN("signed_quotient", int, return (x + (1 << 30)) / (y + i));
    CHAIN("high_product", u64, return __umul64hi(x, ~y) + i);
    CHAIN("sine_and_cosine", float, float s, c; sincosf(x, &s, &c); return s * y + c);
    CHAIN("sine_of_much", float, return sinf(1e6f * x) + y);
    CHAIN("fast_sine", float, return __sinf(x) + y);
    CHAIN("arc_tangent", float, return atan2f(x, y) + 1);
    CHAIN("hyperbolic_tangent", float, return tanhf(x) + y);
    CHAIN("error_function", float, return erff(x) + y);
    CHAIN("float_remainder", float, return fmodf(x * 37, y) + 1);
    CHAIN("divide_zero", float, return (x - x) / y + 1);
    CHAIN("root_of_zero", float, return sqrtf(x - x) + y);
    CHAIN("divide_zero_doubles", double, return (x - x) / y + 1);
    CHAIN("root_of_zero_doubles", double, return sqrt(x - x) + y);
    CHAIN("power_of_doubles", double, return pow(x, 0.3) + y);
    CHAIN("logarithm_of_doubles", double, return log(x) + y);
    CHAIN("sine_of_doubles", double, return sin(x) + y);
    CHAIN("wide_to_double", double, return (double)(long long)(x * 0.5) + y);
}

int main(int argc, char **argv) {
    start_applications(argc, argv);
    starts();
    memory();
    steps();
    functions();
}
