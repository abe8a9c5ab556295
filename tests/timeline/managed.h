// What the two programs on managed memory share. Usage of each: NAME [repeats]. They print
// "case,microseconds" (the median). Each repeat has new allocations. KB and MB are powers of two.
#pragma once

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#define CHECK(call)                                                                \
    do {                                                                           \
        if (cudaError_t error = (call)) {                                          \
            fprintf(stderr, "line %d: %s\n", __LINE__, cudaGetErrorString(error)); \
            exit(1);                                                               \
        }                                                                          \
    } while (0)

constexpr size_t KB = 1024, MB = 1024 * KB;
const cudaMemLocation HOST = {cudaMemLocationTypeHost, 0}, DEVICE = {cudaMemLocationTypeDevice, 0};
inline int repeats = 1;
inline cudaStream_t stream;
inline cudaEvent_t begin_event, end_event;
inline std::vector<void *> allocations;

// The kernels are loaded at once, so that no case pays for that.
inline void start(int count, char **arguments) {
    if (count > 1) repeats = std::max(1, atoi(arguments[1]));
    setenv("CUDA_MODULE_LOADING", "EAGER", 1);
    CHECK(cudaStreamCreate(&stream));
    CHECK(cudaEventCreate(&begin_event));
    CHECK(cudaEventCreate(&end_event));
}

template <class T = float> T *managed(size_t bytes) {
    CHECK(cudaMallocManaged(&allocations.emplace_back(), bytes));
    return (T *)allocations.back();
}

inline void finish() { CHECK(cudaDeviceSynchronize()); }

// The microseconds between two events around the work, which begins on an idle device.
template <class Work> double timed(Work work) {
    float ms;
    finish();
    CHECK(cudaEventRecord(begin_event, stream));
    work();
    CHECK(cudaEventRecord(end_event, stream));
    finish();
    CHECK(cudaEventElapsedTime(&ms, begin_event, end_event));
    return ms * 1000.0;
}

// A case allocates, prepares, and returns a time.
template <class Case> double median_of(Case run) {
    std::vector<double> times(repeats);
    for (double &time : times) {
        time = run();
        for (void *allocation : allocations) CHECK(cudaFree(allocation));
        allocations.clear();
    }
    std::sort(times.begin(), times.end());
    return times[repeats / 2];
}
