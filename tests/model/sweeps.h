// What the programs share that strain one part of a GPU at a time.
#pragma once

#include <string>

#include "applications.h"

template <class Launch>
static void sweep(const char *name, std::initializer_list<unsigned> sizes, Launch launch) {
    for (unsigned size : sizes) measure((name + ("_" + std::to_string(size))).c_str(), [&] { launch(size); });
}
#define SWEEP(name, sizes, ...) sweep(name, sizes, [&](unsigned size) { __VA_ARGS__; })
#define OF(...) (std::initializer_list<unsigned>{__VA_ARGS__})

template <class T, class Step> __global__ void chain(T *out, const float *in, int turns, Step step) {
    T x = in[thread_id()] * 2 + 1, y = in[thread_id() + 1] * 2 + 1;
    for (int i = 0; i < turns; i++) x = step(x, y, i);
    out[thread_id()] = x;
}

// With a warp for each scheduler it shows a step's latency, and with a full device its throughput.
#define CHAIN(name, T, ...) \
    SWEEP(                  \
        name, OF(1, 16),    \
        chain<<<132 * size, 128>>>((T *)out, a, 256, [] __device__(T x, T y, int i) -> T { __VA_ARGS__; }))
