// Kernels that each strain one part of a GPU, over a range of sizes. The profile's rates and latencies come
// from mechanisms.csv, which has their times on an H100.
#include "sweeps.h"

template <class T> __global__ void add_at_random(T *bins, unsigned count, unsigned stride) {
    atomicAdd(&bins[mix(thread_id()) % count * stride], (T)(threadIdx.x + 1));
}

template <class T> __global__ void add_in_order(T *bins, unsigned count) {
    atomicAdd(&bins[thread_id() % count], (T)threadIdx.x);
}

template <class T> __global__ void add_for_warp(T *bins, unsigned count) {
    if (threadIdx.x % 32 == 0) atomicAdd(&bins[mix(thread_id()) % count], (T)threadIdx.x);
}

__global__ void exchange_at_random(unsigned *out, unsigned *bins, unsigned count) {
    out[thread_id()] = atomicExch(&bins[mix(thread_id()) % count], thread_id());
}

template <class T> __global__ void add_in_shared(T *out, unsigned count, int turns) {
    __shared__ T bins[1024];
    for (int i = threadIdx.x; i < 1024; i += 256) bins[i] = 0;
    __syncthreads();
    for (int i = 0, x = mix(thread_id()); i < turns; i++, x *= 747796405)
        atomicAdd(&bins[x >> 20 & (count - 1)], (T)i);
    __syncthreads();
    out[thread_id()] = bins[threadIdx.x];
}

__device__ float total(float x) { return x; }
__device__ float total(float2 x) { return x.x + x.y; }
__device__ float total(float4 x) { return x.x + x.y + x.z + x.w; }

template <class T>
__global__ void gather_in_l1(float *out, const T *in, unsigned window, unsigned stride, int turns) {
    const T *own = in + (stride ? threadIdx.x % 32 * stride : mix(thread_id()) % (window / sizeof(T)));
    float sum = 0;
    for (int i = 0; i < turns; i++) sum += total(own[i % 8 * (128 / sizeof(T))]);
    out[thread_id()] = sum;
}

__global__ void store_fields(float *out, unsigned fields) {
    for (unsigned i = 0; i < fields; i++) out[thread_id() * fields + i] = i;
}

__global__ void load_fields(float *out, const float *in, unsigned fields) {
    float sum = 0;
    for (unsigned i = 0; i < fields; i++) sum += in[thread_id() * fields + i];
    out[thread_id()] = sum;
}

template <int Together> __global__ void read_stream(float *out, const float *in, unsigned n) {
    float sum = 0;
    unsigned all = gridDim.x * blockDim.x;
#pragma unroll 1
    for (unsigned i = thread_id(); i + (Together - 1) * all < n; i += Together * all)
        for (int j = 0; j < Together; j++) sum += in[i + j * all];
    out[thread_id()] = sum;
}

__global__ void copy_vectors(float4 *out, const float4 *in) { out[thread_id()] = in[thread_id()]; }

__global__ void copy_words(float *out, const float *in) { out[thread_id()] = in[thread_id()]; }

__global__ void walk_local(float *out, int size) {
    float kept[256], sum = thread_id();
    for (int i = 0; i < size; i++) kept[i] = sum = sum * 0.5f + 1;
    for (int i = 0; i < size; i++) sum += kept[i ^ 1];
    out[thread_id()] = sum;
}

static void atomics() {
    SWEEP("add_integers", OF(1, 8, 32, 256, 1024, 4096, 32768),
          add_at_random<<<1024, 256>>>(counts, size, 1));
    SWEEP("add_floats", OF(1, 8, 32, 256, 1024, 4096, 32768), add_at_random<<<1024, 256>>>(out, size, 1));
    SWEEP("add_doubles", OF(1, 32, 1024), add_at_random<<<1024, 256>>>((double *)out, size, 1));
    SWEEP("add_to_lines", OF(2, 8, 32, 128, 1024), add_at_random<<<1024, 256>>>(counts, size, 32));
    SWEEP("add_to_pages", OF(2, 8, 32, 128), add_at_random<<<1024, 256>>>(counts, size, 1056));
    SWEEP("add_integers_in_order", OF(32, 256, 4096, M), add_in_order<<<8192, 256>>>(counts, size));
    SWEEP("add_floats_in_order", OF(32, 256, 4096, M), add_in_order<<<8192, 256>>>(out, size));
    SWEEP("add_integer_for_warp", OF(1, 32, 1024), add_for_warp<<<8192, 256>>>(counts, size));
    SWEEP("add_float_for_warp", OF(1, 32, 1024), add_for_warp<<<8192, 256>>>(out, size));
    SWEEP("exchange", OF(1, 32, 1024, 32768, M),
          exchange_at_random<<<1024, 256>>>(counts + 4 * M, counts, size));
    SWEEP("add_shared_integers", OF(1, 16, 1024), add_in_shared<<<1056, 256>>>(counts, size, 32));
    SWEEP("add_shared_floats", OF(1, 16, 1024), add_in_shared<<<1056, 256>>>(out, size, 8));
}

static void memory() {
    SWEEP("gather_words", OF(4, 128, 512, 2048, 32768), gather_in_l1<<<1056, 256>>>(out, a, size, 0, 64));
    SWEEP("gather_pairs", OF(8, 128, 512, 2048, 32768),
          gather_in_l1<<<1056, 256>>>(out, (float2 *)a, size, 0, 64));
    SWEEP("gather_vectors", OF(16, 128, 512, 2048, 32768),
          gather_in_l1<<<1056, 256>>>(out, (float4 *)a, size, 0, 64));
    SWEEP("stride_words", OF(2, 7, 32, 33, 129), gather_in_l1<<<1056, 256>>>(out, a, 0, size, 64));
    SWEEP("store_fields_in_l2", OF(1, 2, 4, 7, 16, 32), store_fields<<<4 * M / 256 / size, 256>>>(out, size));
    SWEEP("store_fields", OF(1, 2, 4, 7, 16), store_fields<<<24 * M / 256 / size, 256>>>(out, size));
    SWEEP("load_fields", OF(4, 7, 16, 64), load_fields<<<24 * M / 256 / size, 256>>>(out, a, size));
    SWEEP("read_singly", OF(1, 2, 4, 8), read_stream<1><<<132 * size, 256>>>(out, a, 24 * M));
    SWEEP("read_by_fours", OF(1, 2, 4, 8), read_stream<4><<<132 * size, 256>>>(out, a, 24 * M));
    SWEEP("read_megabytes", OF(8, 16, 24, 32, 40, 48, 64),
          read_stream<4><<<1024, 256>>>(out, a, size * M / 4));
    SWEEP("copy_megabytes", OF(4, 8, 12, 16, 20, 24, 32, 64),
          copy_vectors<<<size * 256, 256>>>((float4 *)out, (float4 *)a));
    SWEEP("copy_in_blocks_of", OF(64, 128, 512, 1024), copy_words<<<16 * M / size, size>>>(out, a));
    SWEEP("local_words", OF(16, 32, 64, 256), walk_local<<<1056, 256>>>(out, size));
}

int main(int argc, char **argv) {
    start_applications(argc, argv);
    atomics();
    memory();
    CHAIN("divide", float, return y / x + 1);
    CHAIN("square_root", float, return sqrtf(x) + y);
    CHAIN("inverse_root", float, return rsqrtf(x) + y);
    CHAIN("exponential", float, return expf(-x) + y);
    CHAIN("logarithm", float, return logf(x) + y);
    CHAIN("sine", float, return sinf(x) + y);
    CHAIN("power", float, return powf(x, 0.3f) + y);
    CHAIN("convert", float, return (int)(x * 0.5f) + y);
    CHAIN("extremes", float, return fminf(fmaxf(x * 0.5f, y), i));
    CHAIN("divide_doubles", double, return y / x + 1);
    CHAIN("root_of_doubles", double, return sqrt(x) + y);
    CHAIN("exponential_of_doubles", double, return exp(-x) + y);
    CHAIN("convert_doubles", double, return (float)x + y);
    CHAIN("remainder", unsigned, return (x + i * 977) % y + 7);
    CHAIN("remainder_anew", unsigned, return (y + i * 977) % x + 7);
    CHAIN("multiply_wide", unsigned long long, return x * (y << 40 | 9) + i);
    CHAIN("shuffle", float, return __shfl_xor_sync(~0u, x, 1) + y);
    CHAIN("barrier", float, __syncthreads(); return x + y);
    CHAIN("rare_branch", float, if (x < y - 5) x = tanf(x); return x + y);
    CHAIN("short_loop", unsigned, for (unsigned j = (y + i) & 3; j; j >>= 1) x = x * x + j; return x);
}
