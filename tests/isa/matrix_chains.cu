// Long runs of wmma in which fragments are kept, changed, shared between roles and outnumber any cache of
// them. All numbers are small and whole, so the host's sums are exact too.
#include <mma.h>

#include <cstdio>

#include "../../samples/check.h"

using namespace nvcuda::wmma;

const int side = 16, square = side * side, many = 20, results = many + 3;
using Left = fragment<matrix_a, side, side, side, half, row_major>;
using Right = fragment<matrix_b, side, side, side, half, col_major>;
using Sums = fragment<accumulator, side, side, side, float>;

__device__ __forceinline__ void chains(const half *in, float *out) {
    Left left[many];
    Right right[2], same;
    Sums first, sums, zero;
    fill_fragment(zero, 0);
#pragma unroll
    for (int i = 0; i < many; i++) load_matrix_sync(left[i], in + i * square, side);
    for (int i = 0; i < 2; i++) load_matrix_sync(right[i], in + (many + i) * square, side);
    mma_sync(first, left[0], right[0], zero);
#pragma unroll
    for (int i = 0; i < many; i++) {
        mma_sync(sums, left[i], right[0], first);
        mma_sync(sums, left[many - 1 - i], right[1], sums);
        store_matrix_sync(out + i * square, sums, side, mem_row_major);
    }
    for (int n = 0; n < left[1].num_elements; n++) left[1].x[n] = -left[1].x[n];
    mma_sync(sums, left[1], right[1], first);
    store_matrix_sync(out + many * square, sums, side, mem_row_major);
    for (int n = 0; n < sums.num_elements; n++) sums.x[n] *= 2;
    mma_sync(sums, left[2], right[1], sums);
    store_matrix_sync(out + (many + 1) * square, sums, side, mem_row_major);
    // B's second and third tiles are A's third and second.
    for (int n = 0; n < same.num_elements; n++) same.x[n] = left[3].x[n % 2 + n / 2 % 2 * 4 + n / 4 % 2 * 2];
    mma_sync(sums, left[3], same, zero);
    store_matrix_sync(out + (many + 2) * square, sums, side, mem_row_major);
}

__global__ void whole_warp(const half *in, float *out) { chains(in, out); }

// The lanes come from a loop that they leave one by one, and so may have to wait for each other.
__global__ void gathered_warp(const half *in, float *out) {
    __shared__ volatile unsigned turn;
    turn = 0;
    __syncwarp();
    while (turn != threadIdx.x) {
    }
    turn = threadIdx.x + 1;
    __syncwarp();
    chains(in, out);
}

static int count_wrong(const half *in, const float *out) {
    int wrong = 0;
    for (int at = 0; at < square; at++) {
        auto dot = [&](int a, int b) {
            float sum = 0;
            for (int k = 0; k < side; k++)
                sum += float(in[a * square + at / side * side + k]) *
                       float(in[b * square + at % side * side + k]);
            return sum;
        };
        float wanted[results], first = dot(0, many);
        for (int i = 0; i < many; i++) wanted[i] = first + dot(i, many) + dot(many - 1 - i, many + 1);
        wanted[many] = first - dot(1, many + 1);
        wanted[many + 1] = 2 * wanted[many] + dot(2, many + 1);
        wanted[many + 2] = dot(3, 3);
        for (int i = 0; i < results; i++) wrong += out[i * square + at] != wanted[i];
    }
    return wrong;
}

int main() {
    half *in;
    float *out;
    CHECK(cudaMallocManaged(&in, sizeof(half[many + 2][square])));
    CHECK(cudaMallocManaged(&out, sizeof(float[results][square])));
    for (unsigned i = 0; i < (many + 2) * square; i++) in[i] = half(int(i * 2654435761U >> 28) - 8);
    for (auto kernel : {whole_warp, gathered_warp}) {
        CHECK(cudaMemset(out, 0xff, sizeof(float[results][square])));
        kernel<<<1, 32>>>(in, out);
        CHECK(cudaDeviceSynchronize());
        printf("%d of %d sums are wrong\n", count_wrong(in, out), results * square);
    }
}
