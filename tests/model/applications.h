// What the programs of application kernels share. Each is run as PROGRAM [repeats], and prints
// "case,microseconds".
#pragma once

#include <cuda_fp16.h>

#include "timing.h"

#define KERNEL extern "C" __global__ void

typedef unsigned long long u64;

__device__ unsigned thread_id() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ int column() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ int row() { return blockIdx.y * blockDim.y + threadIdx.y; }

__device__ float warp_sum(float x) {
    for (int d = 16; d; d /= 2) x += __shfl_xor_sync(~0u, x, d);
    return x;
}

__device__ float block_sum(float x) {
    __shared__ float parts[32];
    x = warp_sum(x);
    __syncthreads();
    if (threadIdx.x % 32 == 0) parts[threadIdx.x / 32] = x;
    __syncthreads();
    return warp_sum(threadIdx.x % 32 < blockDim.x / 32 ? parts[threadIdx.x % 32] : 0);
}

template <class T> static T *filled(size_t n, T (*element)(unsigned)) {
    std::vector<T> host(n);
    for (size_t i = 0; i < n; i++) host[i] = element(mix(i));
    return upload(host);
}

static const unsigned M = 1 << 20;
static float *a, *b, *out;
static unsigned *words, *counts;
static half *halves;

static void start_applications(int argc, char **argv) {
    start_timing(argc, argv);
    a = filled<float>(32 * M, [](unsigned x) { return 0.5f + (x >> 8) / 16777216.0f; });
    b = a + 16 * M;
    out = filled<float>(32 * M, [](unsigned) { return 0.0f; });
    counts = (unsigned *)out;
    words = filled<unsigned>(16 * M, [](unsigned x) { return x; });
    halves = filled<half>(8 * M, [](unsigned x) { return __float2half(x % 16 / 16.0f); });
}
