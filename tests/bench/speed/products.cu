// Matrix products as CUDA programmers write them. Prints "name,GFLOP/s".
#include <cuda_pipeline.h>
#include <mma.h>

#include <algorithm>

#include "../../../samples/check.h"
#include "clock.h"

const int n = 1024;

__global__ void tiled(const float *a, const float *b, float *out) {
    __shared__ float left[32][32], right[32][32];
    int x = threadIdx.x, y = threadIdx.y, column = blockIdx.x * 32 + x, row = blockIdx.y * 32 + y;
    float sum = 0;
    for (int at = 0; at < n; at += 32) {
        left[y][x] = a[row * n + at + x];
        right[y][x] = b[(at + y) * n + column];
        __syncthreads();
        for (int k = 0; k < 32; k++) sum += left[y][k] * right[k][x];
        __syncthreads();
    }
    out[row * n + column] = sum;
}

// Each warp makes one tile, straight from global memory.
template <class T, class Sum, int side, int depth>
__global__ void tensor_cores(const T *a, const T *b, Sum *out) {
    using namespace nvcuda::wmma;
    int column = (blockIdx.x * 4 + threadIdx.x / 32) * side, row = (blockIdx.y * 4 + threadIdx.y) * side;
    fragment<matrix_a, side, side, depth, T, row_major> left;
    fragment<matrix_b, side, side, depth, T, row_major> right;
    fragment<accumulator, side, side, depth, Sum> sum;
    fill_fragment(sum, 0);
    for (int at = 0; at < n; at += depth) {
        load_matrix_sync(left, &a[row * n + at], n);
        load_matrix_sync(right, &b[at * n + column], n);
        mma_sync(sum, left, right, sum);
    }
    store_matrix_sync(&out[row * n + column], sum, n, mem_row_major);
}

// Each warp makes a tile of 32 by 32 from shared memory, as CUTLASS and Triton do before Hopper.
__global__ void mma_tiles(const half *a, const half *b, float *out) {
    constexpr int side = 64, pitch = side + 8, pieces = side / 8;
    __shared__ __align__(16) half left[side][pitch], right[side][pitch];
    int lane = threadIdx.x % 32, top = threadIdx.x / 64 * 32, start = threadIdx.x / 32 % 2 * 32;
    float sums[2][4][4] = {};
    for (int at = 0; at < n; at += side) {
        for (int i = threadIdx.x; i < side * pieces; i += 128) {
            int y = i / pieces, x = i % pieces * 8;
            __pipeline_memcpy_async(&left[y][x], &a[(blockIdx.y * side + y) * n + at + x], 16);
            __pipeline_memcpy_async(&right[y][x], &b[(at + y) * n + blockIdx.x * side + x], 16);
        }
        __pipeline_commit();
        __pipeline_wait_prior(0);
        __syncthreads();
        for (int k = 0; k < side; k += 16) {
            unsigned x[2][4], y[2][4];
            for (int i = 0; i < 2; i++) {
                asm volatile("ldmatrix.sync.aligned.m8n8.x4.b16 {%0,%1,%2,%3}, [%4];"
                             : "=r"(x[i][0]), "=r"(x[i][1]), "=r"(x[i][2]), "=r"(x[i][3])
                             : "l"(&left[top + i * 16 + lane % 16][k + lane / 16 * 8]));
                asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.b16 {%0,%1,%2,%3}, [%4];"
                             : "=r"(y[i][0]), "=r"(y[i][1]), "=r"(y[i][2]), "=r"(y[i][3])
                             : "l"(&right[k + lane % 16][start + i * 16 + lane / 16 * 8]));
            }
            for (int i = 0; i < 2; i++)
                for (int j = 0; j < 4; j++) {
                    float *own = sums[i][j];
                    asm volatile(
                        "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, "
                        "{%8,%9}, {%0,%1,%2,%3};"
                        : "+f"(own[0]), "+f"(own[1]), "+f"(own[2]), "+f"(own[3])
                        : "r"(x[i][0]), "r"(x[i][1]), "r"(x[i][2]), "r"(x[i][3]), "r"(y[j / 2][j % 2 * 2]),
                          "r"(y[j / 2][j % 2 * 2 + 1]));
                }
        }
        __syncthreads();
    }
    out += (blockIdx.y * side + top + lane / 4) * n + blockIdx.x * side + start + lane % 4 * 2;
    for (int i = 0; i < 2; i++)
        for (int j = 0; j < 4; j++)
            for (int e = 0; e < 4; e++) out[(i * 16 + e / 2 * 8) * n + j * 8 + e % 2] = sums[i][j][e];
}

static float whole(int i) { return float(i % 7); }
static float fraction(int i) { return sinf(float(i)); }

template <class T, class Sum>
static void measure(const char *name, void (*kernel)(const T *, const T *, Sum *), dim3 grid, dim3 block,
                    float (*number)(int)) {
    T *in;
    Sum *out;
    CHECK(cudaMallocManaged(&in, sizeof(T[n][n])));
    CHECK(cudaMallocManaged(&out, sizeof(Sum[n][n])));
    for (int i = 0; i < n * n; i++) in[i] = T(number(i));
    double best = 1e9;
    for (int run = 0; run < 8; run++) {
        double start = now_ms();
        kernel<<<grid, block>>>(in, in, out);
        CHECK(cudaDeviceSynchronize());
        best = std::min(best, (now_ms() - start) / 1e3);
    }
    for (int i = 0; i < n * n; i += 1021) {
        float sum = 0;
        for (int k = 0; k < n; k++) sum += float(in[i / n * n + k]) * float(in[k * n + i % n]);
        if (!(fabsf(sum - float(out[i])) <= 1e-2F)) exit(1);
    }
    printf("%s,%.1f\n", name, 2e-9 * n * n * n / best);
}

int main() {
    measure("tiled", tiled, dim3(n / 32, n / 32), dim3(32, 32), whole);
    const dim3 squares(n / 64, n / 64), warps(128, 4);
    measure("wmma_whole", tensor_cores<half, float, 16, 16>, squares, warps, whole);
    measure("wmma_fractions", tensor_cores<half, float, 16, 16>, squares, warps, fraction);
    measure("bf16_whole", tensor_cores<nv_bfloat16, float, 16, 16>, squares, warps, whole);
    measure("bf16_fractions", tensor_cores<nv_bfloat16, float, 16, 16>, squares, warps, fraction);
    measure("wmma_f64", tensor_cores<double, double, 8, 4>, dim3(n / 32, n / 32), warps, fraction);
    measure("mma_whole", mma_tiles, squares, dim3(128), whole);
    measure("mma_fractions", mma_tiles, squares, dim3(128), fraction);
    return 0;
}
