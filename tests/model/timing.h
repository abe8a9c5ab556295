// What the programs that time kernels share.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

#include <cuda_runtime.h>

#include "../../samples/check.h"

__host__ __device__ inline unsigned mix(unsigned x) {
    x ^= x >> 16;
    x *= 0x7feb352du;
    x ^= x >> 15;
    x *= 0x846ca68bu;
    return x ^ (x >> 16);
}

static int repeats = 1;
static cudaEvent_t begin_event, end_event;
// For tests/bench/model_cost.sh: print how long the host waited instead, with or without events.
static bool by_host_clock, with_events = true;

template <class Work> static float elapsed_ms(Work work) {
    float ms;
    CHECK(cudaEventRecord(begin_event));
    work();
    CHECK(cudaEventRecord(end_event));
    CHECK(cudaEventSynchronize(end_event));
    CHECK(cudaGetLastError());
    CHECK(cudaEventElapsedTime(&ms, begin_event, end_event));
    return ms;
}

template <class Work> static float waited_ms(Work work) {
    CHECK(cudaDeviceSynchronize());
    auto start = std::chrono::steady_clock::now();
    if (with_events)
        elapsed_ms(work);
    else
        work();
    CHECK(cudaDeviceSynchronize());
    return std::chrono::duration<float, std::milli>(std::chrono::steady_clock::now() - start).count();
}

template <class Before, class Launch> static void measure(const char *name, Before before, Launch launch) {
    std::vector<float> times(repeats);
    for (float &ms : times) {
        before();
        ms = by_host_clock ? waited_ms(launch) : elapsed_ms(launch);
    }
    std::sort(times.begin(), times.end());
    printf("%s,%.2f\n", name, times[by_host_clock ? 0 : repeats / 2] * 1000.0);
}

template <class Launch> static void measure(const char *name, Launch launch) {
    measure(name, launch, launch);
}

#define CASE(name, grid, block, ...) measure(#name, [&] { name<<<grid, block>>>(__VA_ARGS__); })

template <class T> static T *upload(const std::vector<T> &host) {
    T *device;
    CHECK(cudaMalloc(&device, host.size() * sizeof(T)));
    CHECK(cudaMemcpy(device, host.data(), host.size() * sizeof(T), cudaMemcpyHostToDevice));
    return device;
}

// The arguments are [REPEATS [timed|untimed]].
static void start_timing(int argc, char **argv) {
    if (argc > 1) repeats = std::max(1, atoi(argv[1]));
    by_host_clock = argc > 2;
    with_events = argc <= 2 || !strcmp(argv[2], "timed");
    if (!with_events) return;
    CHECK(cudaEventCreate(&begin_event));
    CHECK(cudaEventCreate(&end_event));
}
