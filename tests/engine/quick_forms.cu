// Where machine code takes another way than bytecode: checks at the start of a block, barriers in rounds, and
// approximations. The host computes what each must give.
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

__device__ bool differ(float a, float b) { return __float_as_int(a) != __float_as_int(b); }

// Every fraction in two binades, and then some of each binade.
__global__ void approximations(unsigned *wrong) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x, fractions[] = {0, 1, 0x7ffffe, 0x7fffff};
    float x = __uint_as_float(i < 1 << 24 ? 0x3f800000 + i : i >> 2 << 23 | fractions[i % 4]), root, power;
    asm("rsqrt.approx.f32 %0, %1;" : "=f"(root) : "f"(x));
    if (differ(root, __frcp_rn(__fsqrt_rn(x)))) atomicAdd(wrong, 1);
    if (i < 1 << 24) x = (x - 2.5f) * 100;
    float plain;
    asm("ex2.approx.ftz.f32 %0, %2; ex2.approx.f32 %1, %2;" : "=&f"(power), "=f"(plain) : "f"(x));
    if (differ(power, plain < 0x1p-126f ? 0 : plain)) atomicAdd(wrong + 1, 1);
}

static void approximate() {
    unsigned *wrong;
    CHECK(cudaMallocManaged(&wrong, 2 * sizeof *wrong));
    wrong[0] = wrong[1] = 0;
    approximations<<<((1 << 24) + 2048) / 256, 256>>>(wrong);
    CHECK(cudaDeviceSynchronize());
    printf("roots: %u wrong\npowers: %u wrong\n", wrong[0], wrong[1]);
}

int main() {
    RUN(lastTurn, 8, 2, 1 << 30, -(1 << 30));
    for (int width : {16, 5})
        for (int overrun : {0, 1}) inChild([=] { ends(width, overrun); });
    rounds();
    approximate();
}
