// The smallest forms of what random kernels have found.
#include <cstdio>

// Rows of a narrow block use the same generic addresses, each thread in its own local memory.
__global__ void ownMemory(int *out) {
    int me = threadIdx.y * 16 + threadIdx.x, found;
    asm("{ .local .align 4 .b8 own[64]; .reg .b64 a, b; mov.u64 a, own; mad.wide.u32 b, %2, 4, a; "
        "st.local.u32 [b], %1;"
        "cvta.local.u64 b, b; ld.u32 %0, [b]; }"
        : "=r"(found)
        : "r"(me), "r"(threadIdx.x));
    atomicAdd(out, found == me);
}

__global__ void narrowStore(int *out, float x) {
    asm volatile("{ .reg .b32 r; add.rn.f32 r, %1, %1; st.u8 [%0], r; }" ::"l"(out), "f"(x) : "memory");
}

__global__ void remainderOfAbsolute(int *out, int x, int n) {
    asm("{ .reg .b32 r; abs.s32 r, %1; rem.s32 %0, r, %2; }" : "=r"(*out) : "r"(x), "r"(n));
}

int main() {
    int *out;
    cudaMallocManaged(&out, 3 * sizeof *out);
    cudaMemset(out, 0, 3 * sizeof *out);
    ownMemory<<<1, dim3(16, 2)>>>(out);
    narrowStore<<<1, 1>>>(out + 1, 20.7F);
    remainderOfAbsolute<<<1, 1>>>(out + 2, 1 << 31, 1000);
    cudaDeviceSynchronize();
    printf("threads that found their own word: %d\n41.4 stored as a byte: %d\nabs(-2^31) %% 1000: %d\n",
           out[0], out[1], out[2]);
}
