// Cases that have a quicker way than their kin, against what the general way gives.
#include <cuda_pipeline.h>

#include <cstdio>
#include <cstring>

#include "../../samples/check.h"

template <class T> static T *allocate(size_t count) {
    T *memory;
    CHECK(cudaMallocManaged(&memory, count * sizeof(T)));
    return memory;
}

// Unless `all`, every other lane is off its texel's centre.
__global__ void sample(cudaTextureObject_t texture, unsigned *out, unsigned parity, bool all) {
    bool is_centred = all || threadIdx.x % 2 == parity;
    float value = tex2D<float>(texture, threadIdx.x - (is_centred ? 1.5F : 1.25F), blockIdx.x - 0.5F);
    if (is_centred) out[blockIdx.x * 32 + threadIdx.x] = __float_as_uint(value);
}

static void centres() {
    const unsigned texels[2][7] = {
        {0x3f800001, 0x80000000, 0x00000001, 0x807fffff, 0x7f800000, 0, 0xffc00001},
        {0x7f800001, 0xff7fffff, 0x00800000, 0xff800000, 0x12345678, 0, 0xbf7fffff}};
    cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
    cudaResourceDesc resource = {cudaResourceTypeArray};
    CHECK(cudaMallocArray(&resource.res.array.array, &format, 7, 2));
    CHECK(cudaMemcpy2DToArray(resource.res.array.array, 0, 0, texels, 28, 28, 2, cudaMemcpyHostToDevice));
    unsigned *quick = allocate<unsigned>(128), *general = allocate<unsigned>(128);
    for (cudaTextureAddressMode mode : {cudaAddressModeClamp, cudaAddressModeBorder}) {
        cudaTextureDesc sampler = {{mode, mode}, cudaFilterModeLinear};
        sampler.borderColor[0] = 3;
        cudaTextureObject_t texture;
        CHECK(cudaCreateTextureObject(&texture, &resource, &sampler, nullptr));
        sample<<<4, 32>>>(texture, quick, 0, true);
        for (unsigned parity : {0, 1}) sample<<<4, 32>>>(texture, general, parity, false);
        CHECK(cudaDeviceSynchronize());
        printf("centres of texels: %s\n", memcmp(quick, general, 128 * sizeof *quick) ? "differ" : "same");
    }
}

template <class T> __global__ void copy_rows(const T *in, T *out, int pitch, unsigned lanes) {
    __shared__ T tile[4][40];
    unsigned lane = threadIdx.y * blockDim.x + threadIdx.x;
    tile[threadIdx.y][threadIdx.x] = T{};
    if (lanes >> lane & 1)
        __pipeline_memcpy_async(&tile[threadIdx.y][threadIdx.x], &in[threadIdx.y * pitch + threadIdx.x],
                                sizeof(T));
    __pipeline_commit();
    __pipeline_wait_prior(0);
    out[lane] = tile[threadIdx.y][threadIdx.x];
}

// Some of the rows cross from one page of 2 MB into the next.
template <class T> static void copies() {
    const size_t page = 2 << 20, pitch = 50;
    char *memory = allocate<char>(2 * page + 4096);
    T *end = (T *)((size_t)(memory + 2 * page) & -page), *out = allocate<T>(32), zero = {};
    for (int i = -2048; i < 4096; i++) ((char *)end)[i] = char(i % 251 | 1);
    int wrong = 0;
    for (unsigned width : {8, 16, 32})
        for (unsigned lanes : {0xffffffffU, 0x000f00f0U, 0x7ffffffeU, 0xf5f5f5f5U})
            for (const T *in : {end, end - 3, end - pitch - 5}) {
                copy_rows<<<1, dim3(width, 32 / width)>>>(in, out, pitch, lanes);
                CHECK(cudaDeviceSynchronize());
                for (unsigned lane = 0; lane < 32; lane++)
                    wrong += !!memcmp(out + lane,
                                      lanes >> lane & 1 ? in + lane / width * pitch + lane % width : &zero,
                                      sizeof(T));
            }
    printf("copies of %zu bytes: %d are wrong\n", sizeof(T), wrong);
}

// With segments of 32 or more, a warp's places count up.
__global__ void scan(unsigned *out, unsigned segment) {
    __shared__ volatile unsigned sums[128];
    unsigned place = 2 * threadIdx.x - (threadIdx.x & (segment - 1));
    sums[place] = 0;
    sums[place += segment] = 1;
    for (unsigned step = 1; step < segment; step *= 2) {
        __syncthreads();
        unsigned sum = sums[place] + sums[place - step];
        __syncthreads();
        sums[place] = sum;
    }
    out[threadIdx.x] = sums[place];
}

static void scans() {
    unsigned *out = allocate<unsigned>(64), wrong = 0;
    for (unsigned segment = 2; segment <= 64; segment *= 2) {
        scan<<<1, 64>>>(out, segment);
        CHECK(cudaDeviceSynchronize());
        for (unsigned i = 0; i < 64; i++) wrong += out[i] != i % segment + 1;
    }
    printf("scans in volatile shared memory: %u are wrong\n", wrong);
}

__global__ void wait(unsigned cycles, unsigned *waited, unsigned *turns) {
    unsigned start = clock(), passed, count = 0;
    while ((passed = unsigned(clock()) - start) < cycles) count++;
    *waited = passed;
    *turns = count;
}

static void deadlines() {
    unsigned *results = allocate<unsigned>(2);
    for (unsigned cycles : {50, 9900, 1000001}) {
        wait<<<1, 1>>>(cycles, results, results + 1);
        CHECK(cudaDeviceSynchronize());
        printf("a wait of %u cycles: %s, in %s turns\n", cycles,
               results[0] - cycles < 64 ? "on time" : "late", results[1] < 20 ? "few" : "many");
    }
}

int main() {
    centres();
    copies<int>();
    copies<int4>();
    scans();
    deadlines();
}
