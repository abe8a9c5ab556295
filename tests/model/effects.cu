// One effect for each argument. Prints lines of "name,number"; times are in microseconds.

#include <cooperative_groups.h>

#include "timing.h"

#define KERNEL extern "C" __global__ void

const unsigned M = 1 << 20;

__device__ unsigned thread_id() { return blockIdx.x * blockDim.x + threadIdx.x; }

template <class T> static T *allocate(size_t count) { return upload(std::vector<T>(count)); }

template <class Work> static void time_once(const char *name, Work work) {
    printf("%s,%.3f\n", name, elapsed_ms(work) * 1000);
}

KERNEL aligned(float *out, const float *in) { out[thread_id()] = in[thread_id()]; }
KERNEL misaligned(float *out, const float *in) { out[thread_id()] = in[thread_id() + 1]; }

template <int Size, int Padding> __device__ void turn_tile(float *out) {
    __shared__ float tile[Size][Size + Padding];
    for (int row = threadIdx.y; row < Size; row += blockDim.y) tile[row][threadIdx.x] = row;
    __syncthreads();
    out[threadIdx.y * Size + threadIdx.x] = tile[threadIdx.x][threadIdx.y];
}

KERNEL tile_16(float *out) { turn_tile<16, 0>(out); }
KERNEL tile_17(float *out) { turn_tile<16, 1>(out); }
KERNEL tile_32(float *out) { turn_tile<32, 0>(out); }
KERNEL tile_33(float *out) { turn_tile<32, 1>(out); }

// Only one block in the grid is uncoalesced, so a sample would miss it or make too much of it.
KERNEL one_bad_block(float *out, const float *in) {
    out[thread_id()] = in[thread_id() * (blockIdx.x == 7 ? 8 : 1)];
}

static void textbook() {
    float *in = allocate<float>(M + 1), *out = allocate<float>(M);
    CASE(aligned, M / 256, 256, out, in);
    CASE(misaligned, M / 256, 256, out, in);
    tile_16<<<1, dim3(16, 2)>>>(out);
    tile_17<<<1, dim3(16, 2)>>>(out);
    tile_32<<<1, dim3(32, 1)>>>(out);
    tile_33<<<1, dim3(32, 1)>>>(out);
    one_bad_block<<<1000, 32>>>(out, in);
    CHECK(cudaDeviceSynchronize());
}

KERNEL wide_copy(float4 *out, const float4 *in) { out[thread_id()] = in[thread_id()]; }

static void bandwidth() {
    float4 *in = allocate<float4>(2 * M), *out = allocate<float4>(2 * M);
    CASE(wide_copy, 2 * M / 256, 256, out, in);
}

KERNEL sum_up(float *out, const float4 *in) {
    if (in[thread_id()].x > 1) *out = 1;
}

// Each reads 16 MB.
static void places() {
    float *out = allocate<float>(1);
    float4 *device = allocate<float4>(M), *other = allocate<float4>(4 * M), *pinned, *managed;
    auto read = [&](const char *name, float4 *in) {
        time_once(name, [&] { sum_up<<<M / 256, 256>>>(out, in); });
    };
    read("cold", device);
    read("warm", device);
    CHECK(cudaMemset(other, 0, 4 * M * sizeof *other));
    read("evicted", device);
    CHECK(cudaMallocHost(&pinned, M * sizeof *pinned));
    CHECK(cudaMallocManaged(&managed, M * sizeof *managed));
    memset(pinned, 0, M * sizeof *pinned);
    memset(managed, 0, M * sizeof *managed);
    read("pinned", pinned);
    read("pinned_again", pinned);
    read("managed", managed);
    read("managed_again", managed);
    CHECK(cudaMemPrefetchAsync(managed, M * sizeof *managed, {cudaMemLocationTypeHost, 0}, 0));
    read("managed_sent_back", managed);
    CHECK(cudaMemPrefetchAsync(managed, M * sizeof *managed, {cudaMemLocationTypeHost, 0}, 0));
    CHECK(cudaMemPrefetchAsync(managed, M * sizeof *managed, {cudaMemLocationTypeDevice, 0}, 0));
    read("managed_prefetched", managed);
}

KERNEL near_texels(float *out, cudaTextureObject_t image) {
    out[thread_id()] = tex2D<float>(image, thread_id() % 1024, thread_id() / 1024.0f);
}

KERNEL far_texels(float *out, cudaTextureObject_t image) {
    out[thread_id()] = tex2D<float>(image, mix(thread_id()) % 1024, mix(thread_id()) / 1024 % 1024);
}

static void textures() {
    cudaResourceDesc resource = {};
    cudaTextureDesc sampling = {};
    cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
    cudaTextureObject_t image;
    CHECK(cudaMallocArray(&resource.res.array.array, &format, 1024, 1024));
    CHECK(cudaCreateTextureObject(&image, &resource, &sampling, nullptr));
    float *out = allocate<float>(M);
    CASE(near_texels, M / 256, 256, out, image);
    CASE(far_texels, M / 256, 256, out, image);
}

__device__ __forceinline__ float chain(float x, int steps) {
#pragma unroll 32
    for (int i = 0; i < steps; i++) x = x * x + 0.25f;
    return x;
}

KERNEL time_chain(long long *cycles, float *x, int steps) {
    long long start = clock64();
    if (threadIdx.x >= 32) *x = chain(0.1f, steps);
    __syncthreads();
    if (!threadIdx.x) *cycles = clock64() - start;
}

KERNEL spin(long long cycles) {
    for (long long start = clock64(); clock64() - start < cycles;) {
    }
}

KERNEL nap() { __nanosleep(500000); }

KERNEL give_up(const volatile int *flag, long long *waited, long long cycles) {
    long long start = clock64();
    while (!*flag && clock64() - start < cycles) {
    }
    *waited = clock64() - start >= cycles;
}

static void clocks() {
    long long *cycles;
    CHECK(cudaMallocHost(&cycles, sizeof *cycles));
    time_once("chain", [&] { time_chain<<<1, 64>>>(cycles, allocate<float>(1), 64000); });
    printf("chain_cycles,%lld\n", *cycles);
    time_once("spin", [] { spin<<<264, 64>>>(19800000); });
    time_once("nap", [] { nap<<<1, 1>>>(); });
    time_once("give_up", [&] { give_up<<<1, 1>>>(allocate<int>(1), cycles, 2000000); });
    printf("gave_up,%lld\n", *cycles);
}

KERNEL child(float *x) { x[thread_id()] = chain(0.1f, 16000); }

KERNEL parent(float *x, bool together) {
    for (int i = 0; i < 4; i++) child<<<1, 32, 0, together ? cudaStreamFireAndForget : nullptr>>>(x + 32 * i);
}

static void children() {
    float *x = allocate<float>(128);
    CASE(child, 1, 32, x);
    measure("in_turn", [&] { parent<<<1, 1>>>(x, false); });
    measure("together", [&] { parent<<<1, 1>>>(x, true); });
}

// How often these spin, and which block draws which task, changes from run to run.
KERNEL relay(volatile unsigned *baton) {
    if (threadIdx.x) return;
    while (*baton % gridDim.x != blockIdx.x) {
    }
    *baton = *baton + 1;
}

KERNEL meet(float *x) {
    for (int i = 0; i < 4; i++) cooperative_groups::this_grid().sync();
    x[thread_id()] = 1;
}

KERNEL draw(float *x, unsigned *next, unsigned tasks) {
    for (unsigned task; (task = atomicAdd(next, 1)) < tasks;) x[task] = chain(0.1f, 640);
}

KERNEL scatter(float *x) { atomicAdd(&x[mix(thread_id()) % (16 * M)], 1); }

static void waits() {
    float *x = allocate<float>(16 * M);
    unsigned *counter = allocate<unsigned>(2);
    void *arguments[] = {&x};
    CASE(relay, 300, 32, counter);
    measure("meet", [&] { CHECK(cudaLaunchCooperativeKernel((void *)meet, 200, 64, arguments)); });
    time_once("draw", [&] { draw<<<132, 128>>>(x, counter + 1, 132 * 128 * 8); });
    CASE(scatter, 4096, 256, x);
}

KERNEL by_parameter(float *out, const float *in, int stride, float scale) {
    out[thread_id()] = scale * in[thread_id() * stride];
}

KERNEL by_address(float *out, const float *in, const int *stride) {
    out[thread_id()] = in[thread_id() * *stride];
}

KERNEL by_branch(float *out, const float *in, const int *stride) {
    if (threadIdx.x % *stride == 0) out[thread_id()] = in[thread_id()];
}

// Launches that differ in one thing each: a factor, a stride, an alignment, the grid, the block, or data.
static void again() {
    float *in = allocate<float>(8 * M), *out = allocate<float>(M);
    const struct {
        int blocks, threads, skipped, stride;
        float scale;
    } launches[] = {{4096, 256, 0, 1, 1}, {4096, 256, 0, 1, 2}, {4096, 256, 0, 8, 2}, {4096, 256, 1, 1, 2},
                    {2048, 256, 0, 1, 2}, {4096, 64, 0, 1, 2},  {4096, 256, 0, 1, 3}};
    for (auto l : launches)
        time_once("by_parameter",
                  [&] { by_parameter<<<l.blocks, l.threads>>>(out, in + l.skipped, l.stride, l.scale); });
    int *stride = allocate<int>(1);
    for (auto kernel : {by_address, by_branch})
        for (int value : {1, 256}) {
            CHECK(cudaMemcpy(stride, &value, sizeof value, cudaMemcpyDefault));
            time_once("by_data", [&] { kernel<<<128, 256>>>(out, in, stride); });
        }
}

int main(int argc, char **argv) {
    const struct {
        const char *name;
        void (*show)();
    } effects[] = {{"textbook", textbook}, {"bandwidth", bandwidth}, {"places", places},
                   {"textures", textures}, {"clocks", clocks},       {"children", children},
                   {"waits", waits},       {"again", again}};
    start_timing(1, argv);
    for (int i = 1; i < argc; i++)
        for (const auto &effect : effects)
            if (!strcmp(argv[i], effect.name)) effect.show();
}
