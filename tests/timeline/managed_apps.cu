// Small applications on managed memory, each timed from the host's first write to its last read.
//
// With a second argument, each line also has the real time of the host's own code, from a run on pinned
// memory in which nothing moves.
#include <chrono>

#include "managed.h"

static bool is_pinned;
static double host_us;
static volatile double result;

template <class T = float> static T *allocate(size_t count) {
    if (!is_pinned) return managed<T>(count * sizeof(T));
    T *data;
    CHECK(cudaMallocHost(&data, count * sizeof(T)));
    std::fill_n((char *)data, count * sizeof(T), 0);
    return data;
}
template <class T> static void prefetch(T *data, size_t count, cudaMemLocation to, cudaStream_t in = stream) {
    if (!is_pinned) CHECK(cudaMemPrefetchAsync(data, count * sizeof(T), to, 0, in));
}
template <class T> static void read_mostly(T *data, size_t count) {
    if (!is_pinned) CHECK(cudaMemAdvise(data, count * sizeof(T), cudaMemAdviseSetReadMostly, DEVICE));
}

// The host's own code, once the device is done.
template <class Code> static void host(Code code) {
    finish();
    auto begin = std::chrono::steady_clock::now();
    code();
    host_us += std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - begin).count();
}
template <class T, class Value> static void host_sets(T *data, unsigned count, Value value) {
    host([=] {
        for (unsigned i = 0; i < count; i++) data[i] = value(i);
    });
}
template <class T> static void host_checks(const T *data, unsigned count, unsigned step = 1) {
    host([=] {
        unsigned negatives = 0;
        for (unsigned i = 0; i < count; i += step) negatives += data[i] < 0;
        result = negatives;
    });
}

template <class Body> __global__ void each(int count, Body body) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) body(i);
}
template <class Body> static void launch(int count, Body body, cudaStream_t in = stream) {
    each<<<(count + 255) / 256, 256, 0, in>>>(count, body);
}
#define KERNEL [=] __device__(int i)

static double vector_add() {
    constexpr int N = 5000000;
    float *a = allocate(N), *b = allocate(N), *c = allocate(N);
    return timed([=] {
        host_sets(a, N, [](int i) { return i; });
        host_sets(b, N, [](int i) { return 2 * i; });
        launch(N, KERNEL { c[i] = a[i] + b[i]; });
        host_checks(c, N);
    });
}

// The host looks at a flag after each sweep.
static double jacobi() {
    constexpr int SIDE = 1200, N = SIDE * SIDE;
    float *first = allocate(N), *second = allocate(N);
    int *changed = allocate<int>(1);
    return timed([=] {
        host_sets(first, N, [](int i) { return i < SIDE; });
        host_sets(second, N, [](int i) { return i < SIDE; });
        for (int sweep = 0; sweep < 20; sweep++) {
            float *from = sweep % 2 ? second : first, *to = sweep % 2 ? first : second;
            host([=] { result = *changed, *changed = 0; });
            launch(
                N, KERNEL {
                    if (i < SIDE || i >= N - SIDE) return;
                    to[i] = (from[i - 1] + from[i + 1] + from[i - SIDE] + from[i + SIDE]) / 4;
                    if (to[i] != from[i]) *changed = 1;
                });
        }
        host_checks(first, N);
    });
}

// The host moves the centres by a sample of the points.
static double k_means() {
    constexpr int N = 500000, K = 16;
    float4 *points = allocate<float4>(N), *centres = allocate<float4>(K);
    int *nearest = allocate<int>(N);
    return timed([=] {
        host_sets(points, N, [](int i) { return make_float4(i & 255, i & 1023, i >> 10, 0); });
        host_sets(centres, K, [](int i) { return make_float4(16 * i, 64 * i, 30 * i, 0); });
        for (int round = 0; round < 8; round++) {
            launch(
                N, KERNEL {
                    float least = 1e30f;
                    for (int k = 0; k < K; k++) {
                        float x = points[i].x - centres[k].x, y = points[i].y - centres[k].y,
                              z = points[i].z - centres[k].z, distance = x * x + y * y + z * z;
                        if (distance < least) least = distance, nearest[i] = k;
                    }
                });
            host([=] {
                for (int i = 0; i < N; i += 97) centres[nearest[i]].x += 0.001f;
            });
        }
    });
}

static double video_frames() {
    constexpr int WIDTH = 1920, N = WIDTH * 1080;
    int *frame = allocate<int>(N), *blurred = allocate<int>(N);
    return timed([=] {
        for (int number = 0; number < 4; number++) {
            host_sets(frame, N, [=](int i) { return (i + number) & 255; });
            launch(
                N - WIDTH - 1, KERNEL {
                    blurred[i] = (frame[i] + frame[i + 1] + frame[i + WIDTH] + frame[i + WIDTH + 1]) / 4;
                });
            host_checks(blurred, N);
        }
    });
}

static double breadth_first_search() {
    constexpr int N = 1 << 19, DEGREE = 8;
    int *edges = allocate<int>(N * DEGREE), *levels = allocate<int>(N), *grew = allocate<int>(1);
    return timed([=] {
        host_sets(edges, N * DEGREE, [](unsigned i) { return i * 2654435761u >> 13; });
        host_sets(levels, N, [](int i) { return i == 1 ? 0 : -1; });
        for (int level = 0, goes_on = 1; goes_on; level++) {
            host([=] { *grew = 0; });
            launch(
                N, KERNEL {
                    for (int e = 0; levels[i] == level && e < DEGREE; e++)
                        if (int next = edges[i * DEGREE + e]; levels[next] < 0)
                            levels[next] = level + 1, *grew = 1;
                });
            host([&] { goes_on = *grew; });
        }
        host_checks(levels, N);
    });
}

// The matrix is advised and sent ahead, and the vectors are left to faults.
static double power_iteration() {
    constexpr int N = 200000, ROW = 16;
    float *values = allocate(N * ROW), *x = allocate(N), *y = allocate(N);
    int *columns = allocate<int>(N * ROW);
    return timed([=] {
        host_sets(values, N * ROW, [=](int) { return 1.0f / ROW; });
        host_sets(columns, N * ROW, [](unsigned i) { return i * 7 & 131071; });
        host_sets(x, N, [](int) { return 1; });
        read_mostly(values, N * ROW), read_mostly(columns, N * ROW);
        prefetch(values, N * ROW, DEVICE), prefetch(columns, N * ROW, DEVICE);
        for (int round = 0; round < 6; round++) {
            launch(
                N, KERNEL {
                    float sum = 0;
                    for (int k = i; k < N * ROW; k += N) sum += values[k] * x[columns[k]];
                    y[i] = sum;
                });
            host_sets(x, N, [=](int i) { return y[i] / y[0]; });
        }
    });
}

// Each batch goes up, is worked on, and comes down, in one of two streams.
static double prefetched_batches() {
    constexpr int BATCH = 1 << 20, N = 8 * BATCH;
    static cudaStream_t other;
    if (!other) CHECK(cudaStreamCreate(&other));
    float *all = allocate(N);
    return timed([=] {
        host_sets(all, N, [](int i) { return i; });
        for (int at = 0; at < N; at += BATCH) {
            cudaStream_t in = at / BATCH % 2 ? other : stream;
            float *batch = all + at;
            prefetch(batch, BATCH, DEVICE, in);
            launch(BATCH, KERNEL { batch[i] = sqrtf(batch[i]); }, in);
            prefetch(batch, BATCH, HOST, in);
        }
        host_checks(all, N);
    });
}

// The device makes the particles, and the host only logs a few of them.
static double particles() {
    constexpr int N = 2000000;
    float *places = allocate(N), *speeds = allocate(N);
    return timed([=] {
        launch(N, KERNEL { places[i] = i, speeds[i] = i & 15; });
        for (int step = 0; step < 10; step++) {
            launch(N, KERNEL { places[i] += speeds[i] -= 0.001f * places[i]; });
            host_checks(places, N, N / 10);
        }
    });
}

static double histogram() {
    constexpr int N = 24 << 20, BINS = 256;
    unsigned char *bytes = allocate<unsigned char>(N);
    int *bins = allocate<int>(BINS);
    return timed([=] {
        host_sets((unsigned *)bytes, N / 4, [](unsigned i) { return i * 2654435761u; });
        host_sets(bins, BINS, [](int) { return 0; });
        launch(
            N / 64, KERNEL {
                int most = 0;
                for (int k = i; k < N; k += N / 64) most = max(most, bytes[k]);
                atomicAdd(&bins[most], 1);
            });
        host_checks(bins, BINS);
    });
}

static double transpose() {
    constexpr int SIDE = 2000, N = SIDE * SIDE;
    float *in = allocate(N), *out = allocate(N);
    return timed([=] {
        host_sets(in, N, [](int i) { return i; });
        launch(N, KERNEL { out[i] = in[i % SIDE * SIDE + i / SIDE]; });
        host_checks(out, N);
    });
}

// The table stays on the device, and batches of keys come and go.
static double table_lookups() {
    constexpr int SLOTS = 1 << 23, KEYS = 300000;
    int *table = allocate<int>(SLOTS), *keys = allocate<int>(KEYS), *found = allocate<int>(KEYS);
    return timed([=] {
        launch(SLOTS, KERNEL { table[i] = i; });
        for (int batch = 0; batch < 6; batch++) {
            host_sets(keys, KEYS, [=](int i) { return i * 31 + batch; });
            launch(KEYS, KERNEL { found[i] = table[keys[i] * 2654435761u >> 9]; });
            host_checks(found, KEYS);
        }
    });
}

// The host draws each batch and prints the loss. The weights are cleared by a fill.
static double training() {
    constexpr int WEIGHTS = 1 << 20, BATCH = 3 * WEIGHTS;
    float *weights = allocate(WEIGHTS), *batch = allocate(BATCH), *loss = allocate(1);
    return timed([=] {
        CHECK(cudaMemsetAsync(weights, 0, WEIGHTS * sizeof *weights, stream));
        for (int step = 0; step < 5; step++) {
            host_sets(batch, BATCH, [=](int i) { return (i + step) & 7; });
            launch(
                WEIGHTS, KERNEL {
                    float error = batch[i] + batch[i + WEIGHTS] + batch[i + 2 * WEIGHTS] - weights[i];
                    weights[i] += 0.1f * error;
                    if (i % 4096 == 0) atomicAdd(loss, error * error);
                });
            host_checks(loss, 1);
        }
        host_checks(weights, WEIGHTS);
    });
}

// The field is sent ahead, and fetched for a checkpoint after every few steps.
static double checkpoints() {
    constexpr int N = 6 << 20;
    float *field = allocate(N);
    return timed([=] {
        host_sets(field, N, [](int i) { return i & 63; });
        for (int round = 0; round < 3; round++) {
            prefetch(field, N, DEVICE);
            for (int step = 0; step < 3; step++) launch(N, KERNEL { field[i] = field[i] * 0.9f + 1; });
            prefetch(field, N, HOST);
            host_checks(field, N, 16);
        }
    });
}

int main(int count, char **arguments) {
    start(count, arguments);
#define APPLICATION(name) std::pair(#name, &name)
    for (auto [name, run] :
         {APPLICATION(vector_add), APPLICATION(jacobi), APPLICATION(k_means), APPLICATION(video_frames),
          APPLICATION(breadth_first_search), APPLICATION(power_iteration), APPLICATION(prefetched_batches),
          APPLICATION(particles), APPLICATION(histogram), APPLICATION(transpose), APPLICATION(table_lookups),
          APPLICATION(training), APPLICATION(checkpoints)}) {
        is_pinned = false;
        printf("%s,%.1f", name, median_of(run));
        is_pinned = true;
        if (count > 2) printf(",%.1f", median_of([run = run] { return host_us = 0, run(), host_us; }));
        puts("");
    }
}
