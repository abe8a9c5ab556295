// Which error each kind of fault in a kernel gives, and where the windows of shared and local memory end.
#include "apart.h"

__constant__ int table[4] = {1, 2, 3, 4};

__global__ void sharedAt(int *out, int index) {
    __shared__ volatile int words[64];
    *out = words[index];
}
__global__ void sharedRow(int *out, int index) {
    __shared__ volatile int words[64];
    words[index + (int)threadIdx.x] = *out;
}
__global__ void sharedScattered(int *out, int index) {
    __shared__ volatile int words[64];
    words[threadIdx.x % 3 ? 0 : index] = *out;
}
__global__ void sharedByte(int *out, int offset) {
    __shared__ int words[64];
    words[threadIdx.x] = 1;
    __syncthreads();
    *out = *(volatile int *)((char *)words + offset);
}
__global__ void localAt(int *out, int index) {
    volatile int words[16];
    for (int i = 0; i < 16; i++) words[i] = i;
    *out = words[index];
}
__global__ void constantAt(int *out, int index) { *out = table[index]; }
__global__ void globalRow(int *out, int index) { out[(long)index * 1024 + threadIdx.x] = 1; }
__global__ void globalScattered(int *out, int index) { out[threadIdx.x == 7 ? (long)index * 1024 : 0] = 1; }
__global__ void inactiveLanes(int *out, int index) {
    if (threadIdx.x % 2 == 0) out[(threadIdx.x % 2) * (long)index * 1024 + threadIdx.x] = 1;
}
__global__ void misalignedVector(int *out, int index) {
    ((int4 *)(out + index))[threadIdx.x] = make_int4(1, 2, 3, 4);
}
__global__ void misalignedAtomic(int *out, int offset) { atomicAdd((int *)((char *)out + offset), 1); }
__global__ void misalignedAndWild(int *out, int offset) { *out = *(int *)(long)offset; }
__global__ void localAtomic(int *out, int value) {
    int *volatile pointer = &value;
    *out = atomicAdd(pointer, 1);
}
__device__ __noinline__ int descend(int depth) { return depth ? descend(depth - 1) * 3 + depth : 0; }
__global__ void recursion(int *out, int depth) { *out = descend(depth); }
__global__ void hugeAlloca(int *out, int bytes) {
    volatile char *room = (char *)alloca(bytes);
    room[0] = 1;
    *out = room[*out];
}

int main() {
    RUN(sharedAt, 63, 64, 127, 128, 256, 1000, 10000, 100000, -1, 1 << 22, -1000);
    RUN(sharedRow, 32, 40, 100000, 1 << 22, -1000);
    RUN(sharedScattered, 63, 100000);
    RUN(sharedByte, 2);
    RUN(localAt, 15, 16, -1);
    RUN(constantAt, 4, 1000, 16383, 16384, 10000000, -1);
    RUN(globalRow, 1, 1 << 28, -(1 << 28));
    RUN(globalScattered, 1 << 28);
    RUN(inactiveLanes, 1 << 28);
    RUN(misalignedVector, 4, 2);
    RUN(misalignedAtomic, 2);
    RUN(misalignedAndWild, 1);
    RUN(localAtomic, 1);
    RUN(recursion, 20, 100000);
    RUN(hugeAlloca, 512, 1 << 20);
}
