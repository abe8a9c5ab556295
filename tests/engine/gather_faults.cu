// One lane of a gather goes wrong, after others like it have gone well.
#include "apart.h"

__device__ int odd_one(int turn, int value) {
    return turn == 3 && threadIdx.x == 7 ? value : threadIdx.x * 5 % 16 * 4;
}

#define GATHER(name, setup, load)                                  \
    __global__ void name(int *out, int value) {                    \
        setup;                                                     \
        int sum = 0;                                               \
        _Pragma("unroll 1") for (int turn = 0; turn < 4; turn++) { \
            int at = odd_one(turn, value);                         \
            sum += load;                                           \
        }                                                          \
        out[512 + threadIdx.x] = sum;                              \
    }
#define SHARED                  \
    __shared__ int words[64];   \
    words[threadIdx.x] = value; \
    __syncthreads()

__constant__ int table[64];

GATHER(globalIndex, , out[at])
GATHER(globalOffset, , *(int *)((char *)out + at))
GATHER(globalPair, , *(long *)((char *)out + 2 * at) >> 30)
GATHER(globalFar, , out[(long)at << 32 * (at > 64)])
GATHER(sharedIndex, SHARED, words[at])
GATHER(sharedOffset, SHARED, *(int *)((char *)words + at))
GATHER(sharedStore, SHARED, (words[at] = 1, words[turn]))
GATHER(constantIndex, , table[at])

// All lanes agree, though the compiler cannot know.
__global__ void localAgreed(int *out, int index) {
    int words[16];
    for (int i = 0; i < 16; i++) words[(i + out[1]) % 16] = i;
    *out = words[index + out[1 + threadIdx.x]];
}

// Later warps of a strip leave the memory that the first ones were in.
__global__ void lateRow(int *out, int step) { out[(blockIdx.x > 0) * (long)step + threadIdx.x] = 1; }

int main() {
    RUN(globalIndex, 100, 1 << 28, -(1 << 28));
    RUN(globalOffset, 8, 2);
    RUN(globalPair, 4, 2);
    RUN(globalFar, 64, 65);
    RUN(sharedIndex, 63, 64, 100000, 4000000, 1 << 22, 3 << 22, 17 << 22, 1 << 29, -1000, -(1 << 22));
    RUN(sharedStore, 100000, 1 << 22, 1 << 29, -1000);
    RUN(sharedOffset, 8, 2, (1 << 24) + 2);
    RUN(constantIndex, 63, 16383);
    RUN(localAgreed, 15, 100000);
    for (int step : {32, 1 << 28}) runApart("lateRow", lateRow, step, 1000, 64);
}
