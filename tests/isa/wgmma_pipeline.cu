// nvcc: -gencode=arch=compute_90a,code=compute_90a -lineinfo
// env: SOFTWARP_HOST_TIME=off
// A pipelined product, and the modelled rate of wgmma. The program holds the
// first against a plain computation, and the second against the H100's data sheet. With an argument, it runs
// only the first.
#include <cstdio>

#include "warpgroup_pipeline.h"

enum { ROWS = 256, COLUMNS = 256, DEPTH = 448, REPEATS = 64 };

__managed__ __align__(16) half a[ROWS * DEPTH], b[COLUMNS * DEPTH];
__managed__ float c[ROWS * COLUMNS];

// Four warpgroups keep an SM's tensor cores busy.
__global__ void repeat(int count) {
    __shared__ __align__(1024) uint4 tile[128 * 8];
    for (int line = threadIdx.x; line < 128 * 8; line += blockDim.x) tile[line] = {};
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    __syncthreads();
    float d[64] = {};
    Wide::fence(d);
    for (int turn = 0; turn < count; turn++)
        Wide::issue(d, describe_part((char *)tile), describe_part((char *)tile), 1);
    Wide::commit();
    Wide::wait<0>(d);
    c[threadIdx.x] = d[0];
}

// Each warp's rows need what the other three stored, and only the fence stands between.
__global__ void meet_at_fence() {
    __shared__ __align__(1024) half tile[128 * 64];
    for (int i = threadIdx.x; i < 128 * 64; i += WARPGROUP) tile[i] = 1;
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    float d[64] = {};
    Wide::fence(d);
    Wide::issue(d, describe_part((char *)tile), describe_part((char *)tile), 1);
    Wide::commit();
    Wide::wait<0>(d);
    c[threadIdx.x] = d[0] + d[63];
}

static float milliseconds_of(int count) {
    cudaEvent_t start, end;
    float milliseconds = 0;
    cudaEventCreate(&start), cudaEventCreate(&end);
    cudaEventRecord(start);
    repeat<<<1, 4 * WARPGROUP>>>(count);
    cudaEventRecord(end);
    cudaEventSynchronize(end);
    cudaEventElapsedTime(&milliseconds, start, end);
    return milliseconds;
}

int main(int count, char **) {
    for (int i = 0; i < ROWS * DEPTH; i++) a[i] = small_integer(1, i, 3), b[i] = small_integer(2, i, 3);
    multiply(a, b, c, ROWS, COLUMNS, DEPTH);
    bool right = cudaDeviceSynchronize() == cudaSuccess;
    for (int i = 0; i < ROWS * COLUMNS; i += 3) {
        int sum = 0;
        for (int k = 0; k < DEPTH; k++)
            sum +=
                small_integer(1, i / COLUMNS * DEPTH + k, 3) * small_integer(2, i % COLUMNS * DEPTH + k, 3);
        right &= c[i] == sum;
    }
    printf("pipeline: %s\n", right ? "ok" : "WRONG");
    if (count > 1) return !right;

    meet_at_fence<<<1, WARPGROUP>>>();
    right = cudaDeviceSynchronize() == cudaSuccess;
    for (int i = 0; i < WARPGROUP; i++) right &= c[i] == 2 * 16;
    printf("a product sees its warpgroup's stores: %s\n", right ? "ok" : "WRONG");

    milliseconds_of(1);
    double added = milliseconds_of(2 * REPEATS) - milliseconds_of(REPEATS);
    double teraflops = 132 * 2.0 * 4 * TILE_ROWS * 128 * 16 * REPEATS / added / 1e9;
    fprintf(stderr, "%.0f TFLOPS\n", teraflops);
    printf("132 SMs are within 20%% of 989 TFLOPS: %s\n", fabs(teraflops / 989 - 1) < 0.2 ? "yes" : "NO");
}
