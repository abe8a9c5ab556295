// The edges of some shortcuts: checks at the start of a block, barriers in rounds, counts in shared memory,
// and powers of two that need no denormals.
#include "../../samples/check.h"
#include "apart.h"

// By its last turn, the loop's checks have long been passing.
__global__ void lastTurn(int *out, int bytes) {
    int sum = 0;
#pragma unroll 1
    for (int turn = 0; turn < 40; turn++)
        sum += *(int *)((char *)(out + threadIdx.x) + (turn == 39 ? bytes : 4 * turn));
    out[512 + threadIdx.x] = sum;
}

// Each row moves on a word at a time, until its last active lane is at the end of the memory.
__global__ void slide(const unsigned *table, unsigned *sums, int turns, int width) {
    if (threadIdx.x >= width) return;
    unsigned sum = 0;
#pragma unroll 1
    for (int turn = 0; turn < turns; turn++)
        sum += table[turn + threadIdx.x] * table[turn + threadIdx.x + threadIdx.y + 1];
    sums[threadIdx.y * 16 + threadIdx.x] = sum;
}

static void ends(int width, int overrun) {
    const int count = 1 << 20, turns = 100;
    unsigned *table, *sums;
    CHECK(cudaMallocManaged(&sums, 32 * sizeof *sums));
    CHECK(cudaMalloc(&table, count * sizeof *table));
    unsigned *first = table + count - turns - width - 1, words[turns + 18];
    for (int i = 0; i < turns + 18; i++) words[i] = i * i;
    CHECK(cudaMemcpy(first, words, (turns + width + 1) * sizeof *words, cudaMemcpyDefault));
    slide<<<1, dim3(16, 2)>>>(first, sums, turns + overrun, width);
    cudaError_t error = cudaDeviceSynchronize();
    int wrong = 0;
    for (int t = 0; t < 32 && !error; t++) {
        unsigned sum = 0;
        for (int at = t % 16; at < t % 16 + turns; at++) sum += words[at] * words[at + t / 16 + 1];
        wrong += t % 16 < width && sums[t] != sum;
    }
    printf("ends(%d, %d): %s, %d wrong\n", width, overrun, cudaGetErrorName(error), wrong);
}

// A ring passes values on for more rounds than one call takes. One more warp, in any place, leaves it early.
__global__ void ring(unsigned *out, int rounds, int guest, int guest_rounds) {
    __shared__ unsigned values[96];
    int warp = threadIdx.x / 32, t = threadIdx.x - 32 * (warp > guest);
    unsigned x = t;
    for (int round = 0; round < (warp == guest ? guest_rounds : rounds); round++) {
        if (warp != guest) values[t] = x;
        __syncthreads();
        if (warp != guest) x = values[(t + 37) % 96] + 1;
        __syncthreads();
    }
    if (warp != guest) out[blockIdx.x * 96 + t] = x;
}

static void rounds() {
    unsigned *out;
    int wrong = 0;
    CHECK(cudaMallocManaged(&out, 3 * 96 * sizeof *out));
    for (int guest = 0; guest < 4; guest++)
        for (int guest_rounds : {0, 1, 31, 32, 33, 100, 101}) {
            ring<<<3, 128>>>(out, 100, guest, guest_rounds);
            CHECK(cudaDeviceSynchronize());
            for (unsigned i = 0; i < 3 * 96; i++) wrong += out[i] != (i + 3700) % 96 + 100;
        }
    printf("rounds: %d wrong\n", wrong);
}

// The last warp is not full, and one thread may name a bin that is not there.
__global__ void bins(int *out, int odd_bin) {
    __shared__ int counts[32], sums[32];
    int t = threadIdx.x, bin = t == 40 ? odd_bin : t * t % 29;
    if (t < 32) counts[t] = sums[t] = 0;
    __syncthreads();
    atomicAdd(&counts[bin], 1);
    atomicAdd(&sums[bin], t - 50);
    __syncthreads();
    if (t < 32) out[t] = 1000 * sums[t] + counts[t];
}

static void histogram() {
    int *out, wrong = 0, right[32] = {};
    CHECK(cudaMallocManaged(&out, sizeof right));
    bins<<<1, 110>>>(out, 31);
    CHECK(cudaDeviceSynchronize());
    for (int t = 0; t < 110; t++) right[t == 40 ? 31 : t * t % 29] += 1000 * (t - 50) + 1;
    for (int bin = 0; bin < 32; bin++) wrong += out[bin] != right[bin];
    printf("histogram: %d wrong\n", wrong);
}

// Some numbers of each binade, and then close steps across the range of results.
__global__ void flushedPowers(unsigned *wrong) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x, fractions[] = {0, 1, 0x7c0001, 0x7fffff};
    float x = i < 2048 ? __uint_as_float(i >> 2 << 23 | fractions[i % 4]) : i / 1024.0f - 160, flushed, plain;
    asm("ex2.approx.ftz.f32 %0, %2; ex2.approx.f32 %1, %2;" : "=&f"(flushed), "=f"(plain) : "f"(x));
    if (__float_as_int(flushed) != __float_as_int(plain < 0x1p-126f ? 0 : plain)) atomicAdd(wrong, 1);
}

static void powers() {
    unsigned *wrong;
    CHECK(cudaMallocManaged(&wrong, sizeof *wrong));
    *wrong = 0;
    flushedPowers<<<320, 1024>>>(wrong);
    CHECK(cudaDeviceSynchronize());
    printf("powers: %u wrong\n", *wrong);
}

int main() {
    RUN(lastTurn, 8, 2, 1 << 30, -(1 << 30));
    for (int width : {16, 5})
        for (int overrun : {0, 1}) inChild([=] { ends(width, overrun); });
    runApart("bins", bins, 1000, 1, 64);
    rounds();
    histogram();
    powers();
}
