// nvcc: -lcufft
// cuFFT against the definition: every kind of length, type and layout, in and out of place, and in a graph.
// The program checks each result itself.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cufftXt.h>

#include <utility>

#include "dft.h"

using Sizes = std::vector<long long>;

struct Layout {
    Sizes embed; // None for the basic layout.
    long long stride, distance;
};

// Where each element lies, in row-major order. `row` is the length of a row in the basic layout.
Sizes places(Sizes counts, Layout layout, int row, int batch) {
    if (layout.embed.empty()) {
        layout = {counts, 1, 1};
        layout.embed.back() = row;
        for (long long n : layout.embed) layout.distance *= n;
    }
    Sizes all = {0}, longer;
    FOR(axis, counts.size()) {
        for (long long at : all) FOR(i, counts[axis]) longer.push_back(at * layout.embed[axis] + i);
        all = std::move(longer), longer.clear();
    }
    FOR(b, batch) for (long long at : all) longer.push_back(b * layout.distance + at * layout.stride);
    return longer;
}

// `kind` is C2C, R2C or C2R. The buffers are arrays of T, and what no output lands on must keep its value.
template <class T>
bool agrees(cudaDataType real, cudaDataType complex, double tolerance, cufftType kind, Sizes n, int batch,
            bool in_place, Layout in = {}, Layout out = {}) {
    int last = n.back(), half = last / 2 + 1, total = batch;
    for (long long length : n) total *= length;
    std::vector<int> shape(n.begin(), n.end());
    Sizes halved = n;
    halved.back() = half;
    auto where = [&](Layout layout, bool is_real) {
        if (kind == CUFFT_C2C) return places(n, layout, last, batch);
        return is_real ? places(n, layout, in_place ? 2 * half : last, batch)
                       : places(halved, layout, half, batch);
    };
    Sizes from = where(in, kind == CUFFT_R2C), to = where(out, kind == CUFFT_C2R);
    Vec x = kind == CUFFT_C2C ? integers<float2>(total, total, 1) : integers<float>(total, total, 1);
    if (kind == CUFFT_R2C) FOR(i, total) x[i] = mix(1, from[i]) % 3; // Inputs may overlap.
    int direction =
        kind == CUFFT_C2R || (kind == CUFFT_C2C && batch % 2 == 0) ? CUFFT_INVERSE : CUFFT_FORWARD;
    Vec want = dft(x, shape, kind == CUFFT_C2R ? -1 : direction);
    if (kind != CUFFT_C2C) want = rows(want, last, half);
    int points = total / batch;
    if (kind == CUFFT_C2R) want = divided(want, points), swap(x, want);
    Vec source(2 * std::max(from.back(), to.back()) + 4, 7);
    FOR(i, x.size())
    if (kind == CUFFT_R2C)
        source[from[i]] = x[i];
    else
        source[2 * from[i]] = x[i].real(), source[2 * from[i] + 1] = x[i].imag();
    Array<T> input(source), output(Vec(source.size(), 7));
    cufftHandle plan;
    size_t bytes;
    OK(cufftCreate(&plan));
    OK(cufftXtMakePlanMany(plan, n.size(), n.data(), in.embed.empty() ? nullptr : in.embed.data(), in.stride,
                           in.distance, kind == CUFFT_R2C ? real : complex,
                           out.embed.empty() ? nullptr : out.embed.data(), out.stride, out.distance,
                           kind == CUFFT_C2R ? real : complex, batch, &bytes, complex));
    OK(cufftXtExec(plan, input, in_place ? input.p : output.p, direction));
    Vec got = (in_place ? input : output).get();
    OK(cufftDestroy(plan)), OK(cudaFree(input)), OK(cudaFree(output));
    double error = 0, size = 1e-30;
    FOR(i, want.size()) {
        int at = kind == CUFFT_C2R ? to[i] : 2 * to[i];
        Z value = std::exchange(got[at], 7);
        if (kind != CUFFT_C2R) value += Z(0, 1) * std::exchange(got[at + 1], 7);
        error += norm(value - want[i]), size += norm(want[i]);
    }
    return sqrt(error / size) < tolerance && (in_place || got == Vec(got.size(), 7));
}

void both(Text label, cufftType kind, Sizes n, int batch, bool in_place, Layout in = {}, Layout out = {}) {
    printf("%s %s: %s",
           kind == CUFFT_C2C   ? "C2C"
           : kind == CUFFT_R2C ? "R2C"
                               : "C2R",
           label.c_str(),
           verdict(agrees<float>(CUDA_R_32F, CUDA_C_32F, 2e-6, kind, n, batch, in_place, in, out)));
    printf(", %s\n",
           verdict(agrees<double>(CUDA_R_64F, CUDA_C_64F, 1e-14, kind, n, batch, in_place, in, out)));
}

void long_prime() {
    int n = 1000003;
    Vec spike(n), want(n);
    spike[12345] = 1;
    FOR(k, n) want[k] = std::polar(1.0, -2 * M_PI * (12345L * k % n) / n);
    Array<double2> x(spike);
    cufftHandle plan;
    OK(cufftPlan1d(&plan, n, CUFFT_Z2Z, 1)), OK(cufftExecZ2Z(plan, x, x, CUFFT_FORWARD));
    near("a prime of a million", x.get(), want, 11);
    OK(cufftDestroy(plan));
}

void graph() {
    Array<float2> x(60, 1);
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    cufftHandle plan;
    OK(cudaStreamCreate(&stream)), OK(cufftPlan2d(&plan, 6, 10, CUFFT_C2C)), OK(cufftSetStream(plan, stream));
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    OK(cufftExecC2C(plan, x, x, CUFFT_FORWARD));
    OK(cudaStreamEndCapture(stream, &graph)), OK(cudaGraphInstantiate(&executable, graph, 0));
    exact("captured, not run", x);
    FOR(i, 4) OK(cudaGraphLaunch(executable, stream));
    snapped("replayed four times", divided(x.get(), 3600), x.h);
    OK(cufftDestroy(plan));
}

int main() {
    for (cufftType kind : {CUFFT_C2C, CUFFT_R2C, CUFFT_C2R}) {
        for (int n : {1, 2, 3, 5, 8, 14, 37, 74, 143, 210, 899, 1009})
            both("of " + text(n), kind, {n}, 1 + n % 3, n % 4 > 1);
        both("of 300 by 128", kind, {128}, 300, true);
        both("of 1x9", kind, {1, 9}, 2, false), both("of 9x1", kind, {9, 1}, 2, false);
        both("of 41x6", kind, {41, 6}, 3, true), both("of 5x4x7", kind, {5, 4, 7}, 2, true);
        both("of 40x36x48", kind, {40, 36, 48}, 1, false);
        both("interleaved", kind, {12}, 5, false, {{12}, 5, 1}, {{12}, 5, 1});
        both("with four strides", kind, {3, 4, 6}, 2, false, {{4, 5, 8}, 2, 330}, {{3, 6, 7}, 3, 400});
        printf("half and bfloat16: %s",
               verdict(agrees<half>(CUDA_R_16F, CUDA_C_16F, 5e-3, kind, {64}, 3, false)));
        printf(", %s\n",
               verdict(agrees<nv_bfloat16>(CUDA_R_16BF, CUDA_C_16BF, 4e-2, kind, {8, 16}, 2, true)));
    }
    both("interleaved in place", CUFFT_C2C, {12}, 5, true, {{12}, 5, 1}, {{12}, 5, 1});
    both("of overlapping frames", CUFFT_R2C, {16}, 7, false, {{16}, 1, 4}, {{9}, 1, 9});
    both("with padded rows in place", CUFFT_R2C, {4, 6}, 2, true, {{4, 10}, 1, 40}, {{4, 5}, 1, 20});
    long_prime();
    graph();
    return wrong;
}
