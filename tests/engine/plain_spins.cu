// Programs also wait with loads that are not volatile. The first block waits for the second, so one worker
// ends only if it notices. An H100 hangs in withBarrier.
#include "apart.h"

__global__ void withFence(int *out, int) {
    if (blockIdx.x) atomicExch(out, 1);
    while (!*out) __threadfence();
}

__global__ void withAssembly(int *out, int) {
    if (blockIdx.x) atomicExch(out, 1);
    for (;;) {
        int seen;
        asm volatile("ld.global.u32 %0, [%1];" : "=r"(seen) : "l"(out));
        if (seen) break;
    }
}

__global__ void withBarrier(int *out, int) {
    if (blockIdx.x) atomicExch(out, 1);
    while (!__syncthreads_or(*out)) {
    }
}

__global__ void withSleep(int *, int) {
    __shared__ int flag;
    flag = 0;
    __syncthreads();
    if (threadIdx.x == 63) atomicExch(&flag, 1);
    while (!flag) asm volatile("nanosleep.u32 20;" ::: "memory");
}

int main() {
    RUN(withFence, 0);
    RUN(withAssembly, 0);
    RUN(withBarrier, 0);
    runApart("withSleep", withSleep, 0, 1, 64);
}
