// The engine's fast ways at their edges: gathers in each form, strips of blocks, and blocks that leave
// lockstep. The host computes what each must give.
#include <cstdint>
#include <initializer_list>

#include "../../samples/check.h"

__host__ __device__ unsigned mix(unsigned x) { return (x ^ x >> 15) * 2654435761U + 1; }

const int threads = 96, table_bytes = 6 << 20, patterns = 8, masks = 4;

// As elements from the middle of the table, which is three pages long.
__host__ __device__ int place(int pattern, int t, int half) {
    switch (pattern) {
    case 0: return t ^ 5;
    case 1: return t / 2;
    case 2: return -t;
    case 3: return half - 1 - (t ^ 1);
    case 4: return t - half;
    case 5: return t % 8 * 9 / 8 + t / 8 * 64;
    case 6: return t < 40 ? t : t * 1000;
    default: return int(mix(t) % (2U * half)) - half;
    }
}

__host__ __device__ bool takes_part(int mask, int t) {
    return mask == 0 || (mask == 1 ? t % 7 == 3 : mask == 2 ? t % 32 > 9 : t % 32 < 8 || t % 32 > 23);
}

// Inactive lanes hold a wild index.
template <class T> __global__ void by_index(T *middle, T *out, const int *places, int mask) {
    int t = threadIdx.x, at = places[t];
    if (!takes_part(mask, t)) return;
    out[t] = middle[at];
    __syncwarp(__activemask());
    middle[at] = T(at) * 3;
}

template <class T, int stride> __global__ void by_stride(T *first, T *out, int count) {
    int t = threadIdx.x;
    if (t >= count) return;
    out[t] = first[t * stride];
    first[t * stride] = T(t);
}

template <class T> static void gathers(const char *name) {
    const int count = table_bytes / sizeof(T), half = count / 2;
    T *table, *out;
    int *places, wrong = 0;
    CHECK(cudaMallocManaged(&out, threads * sizeof(T)));
    CHECK(cudaMallocManaged(&places, threads * sizeof(int)));
    CHECK(cudaMallocManaged(&table, table_bytes));
    for (int pattern = 0; pattern < patterns; pattern++)
        for (int mask = 0; mask < masks; mask++)
            for (int from_start = 0; from_start < 2; from_start++) {
                int shift = from_start ? half : 0;
                for (int t = 0; t < threads; t++) {
                    places[t] = takes_part(mask, t) ? place(pattern, t, half) + shift : INT32_MIN + t;
                    if (takes_part(mask, t)) table[half + places[t] - shift] = T(mix(places[t]));
                }
                by_index<<<1, threads>>>(table + half - shift, out, places, mask);
                CHECK(cudaDeviceSynchronize());
                for (int t = 0; t < threads; t++)
                    if (takes_part(mask, t))
                        wrong += out[t] != T(mix(places[t])) ||
                                 table[half + places[t] - shift] != T(T(places[t]) * 3);
            }
    for (int active : {1, 20, 32, 95, 96}) {
        T *first = table + count - 1 - (active - 1) * 37; // The inactive lanes point past the end.
        for (int t = 0; t < active; t++) first[t * 37] = T(mix(t));
        by_stride<T, 37><<<1, threads>>>(first, out, active);
        CHECK(cudaDeviceSynchronize());
        for (int t = 0; t < active; t++) wrong += out[t] != T(mix(t)) || first[t * 37] != T(t);
    }
    printf("%s: %d wrong\n", name, wrong);
    CHECK(cudaFree(table));
}

__global__ void count_visits(unsigned *visits) {
    unsigned block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    unsigned thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    if (thread % 5 == 4) return;
    visits[block * blockDim.x * blockDim.y * blockDim.z + thread] += 1 + __popc(__activemask());
}

static void strips() {
    int wrong = 0;
    for (dim3 block : {dim3(1), dim3(100), dim3(16, 5), dim3(64, 3), dim3(48, 3), dim3(5, 4, 3)}) {
        dim3 grid(333, 3, 2);
        unsigned size = block.x * block.y * block.z, count = 333 * 6 * size, *visits;
        CHECK(cudaMallocManaged(&visits, count * sizeof *visits));
        CHECK(cudaMemset(visits, 0, count * sizeof *visits));
        count_visits<<<grid, block>>>(visits);
        CHECK(cudaDeviceSynchronize());
        for (unsigned i = 0; i < count; i++) {
            unsigned thread = i % size, active = 0;
            for (unsigned other = thread / 32 * 32; other < size && other / 32 == thread / 32; other++)
                active += other % 5 != 4;
            wrong += visits[i] != (thread % 5 == 4 ? 0 : 1 + active);
        }
        CHECK(cudaFree(visits));
    }
    printf("strips: %d wrong\n", wrong);
}

// Straight code, over rows that cross from page to page and, by turns, from one allocation to another.
__global__ void across_pages(unsigned *const *tables, unsigned *out, int width) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y,
        i = y * width + x;
    const unsigned *table = tables[blockIdx.x % 2];
    __builtin_assume(__isGlobal(table));
    if (x < width) out[i] = table[i] + table[i + 1] + table[mix(i) % 100000];
}

static void pages() {
    const int width = 1001, height = 1600, count = width * height;
    unsigned **tables, *out;
    int wrong = 0;
    CHECK(cudaMallocManaged(&tables, 2 * sizeof *tables));
    CHECK(cudaMallocManaged(&out, count * sizeof *out));
    CHECK(cudaMallocManaged(&tables[0], (count + 1) * sizeof *out));
    CHECK(cudaMalloc(&tables[1], (count + 1) * sizeof *out));
    for (int i = 0; i <= count; i++) tables[0][i] = 2 * mix(i);
    CHECK(cudaMemcpy(tables[1], tables[0], (count + 1) * sizeof *out, cudaMemcpyDefault));
    for (int i = 0; i <= count; i++) tables[0][i] = mix(i);
    for (dim3 block : {dim3(64, 2), dim3(16, 4), dim3(8, 8), dim3(50, 2)}) {
        across_pages<<<dim3(width / block.x + 1, height / block.y), block>>>(tables, out, width);
        CHECK(cudaDeviceSynchronize());
        for (int i = 0; i < count; i++)
            wrong += out[i] != (mix(i) + mix(i + 1) + mix(mix(i) % 100000)) << i % width / block.x % 2;
    }
    printf("pages: %d wrong\n", wrong);
}

// The lanes that are still in the inner loop agree on their place, and after it they do not.
template <class T> __host__ __device__ T median(unsigned seed, int count) {
    T keys[24];
    for (int sorted = 0; sorted < count; sorted++) {
        T key = T(seed = mix(seed));
        int at = sorted;
        for (; at > 0 && keys[at - 1] > key; at--) keys[at] = keys[at - 1];
        keys[at] = key;
    }
    return keys[count / 2];
}

template <class T> __global__ void medians(T *out, int count) {
    out[threadIdx.x] = median<T>(threadIdx.x, count);
}

template <class T> static void local_arrays(const char *name) {
    T *out;
    int wrong = 0;
    CHECK(cudaMallocManaged(&out, threads * sizeof *out));
    medians<<<1, threads>>>(out, 23);
    CHECK(cudaDeviceSynchronize());
    for (int t = 0; t < threads; t++) wrong += out[t] != median<T>(t, 23);
    printf("local %s: %d wrong\n", name, wrong);
}

// In one round, one warp and its neighbour also meet at a barrier of their own. The last warp leaves early.
__global__ void relay(unsigned *out, int odd_round, int odd_warp) {
    __shared__ unsigned values[128];
    int t = threadIdx.x, warp = t / 32;
    unsigned x = t;
    for (int round = 0; round < 4; round++) {
        if (round == 2 && warp == 4) return;
        if (round == odd_round && (warp == odd_warp || warp == odd_warp + 1)) asm volatile("bar.sync 1, 64;");
        if (t < 128) values[t] = x;
        __syncthreads();
        x = mix(values[(t + 33) % 128]);
        __syncthreads();
    }
    out[t] = x;
}

static void lockstep() {
    unsigned *out;
    int wrong = 0;
    CHECK(cudaMallocManaged(&out, 128 * sizeof *out));
    for (int round = 0; round <= 4; round++)
        for (int warp = 0; warp < 3; warp++) {
            relay<<<1, 160>>>(out, round, warp);
            CHECK(cudaDeviceSynchronize());
            for (int t = 0; t < 128; t++) wrong += out[t] != mix(mix(mix(mix((t + 4 * 33) % 128))));
        }
    printf("lockstep: %d wrong\n", wrong);
}

int main() {
    gathers<uint8_t>("1 byte");
    gathers<uint16_t>("2 bytes");
    gathers<uint32_t>("4 bytes");
    gathers<uint64_t>("8 bytes");
    strips();
    pages();
    local_arrays<uint8_t>("bytes");
    local_arrays<float>("words");
    local_arrays<uint64_t>("pairs");
    lockstep();
    return 0;
}
