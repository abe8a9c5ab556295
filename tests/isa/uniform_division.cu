// Quotients and remainders by a divisor that the warp shares, at the dividends where they are nearest to
// going wrong.
#include <cstdint>
#include <cstdio>
#include <limits>

#include "../../samples/check.h"

const int divisors = 1500, dividends = 96;

template <class T> struct Case {
    T divisor, dividend[dividends], quotient[dividends], remainder[dividends];
};

#define DIVIDE(T, type, letter)                                                              \
    __global__ void divide(Case<T> *cases) {                                                 \
        Case<T> &own = cases[blockIdx.x];                                                    \
        asm("div." type " %0, %2, %3; rem." type " %1, %2, %3;"                              \
            : "=&" letter(own.quotient[threadIdx.x]), "=" letter(own.remainder[threadIdx.x]) \
            : letter(own.dividend[threadIdx.x]), letter(own.divisor));                       \
    }
DIVIDE(int16_t, "s16", "h")
DIVIDE(uint16_t, "u16", "h")
DIVIDE(int32_t, "s32", "r")
DIVIDE(uint32_t, "u32", "r")
DIVIDE(int64_t, "s64", "l")
DIVIDE(uint64_t, "u64", "l")

static uint64_t draw() {
    static uint64_t state = 1;
    state = state * 6364136223846793005 + 1442695040888963407;
    return state ^ state >> 32;
}

template <class T> static void test(const char *name) {
    using limits = std::numeric_limits<T>;
    Case<T> *cases;
    CHECK(cudaMallocManaged(&cases, sizeof(Case<T>[divisors])));
    for (int i = 0; i < divisors; i++) {
        int shift = i / 6 % (8 * sizeof(T));
        uint64_t size = i % 3 ? (UINT64_C(1) << shift) + draw() % 3 - 1 : uint64_t(T(draw()) >> shift);
        T divisor = T(i % 2 ? -size : size);
        cases[i].divisor = divisor = divisor && (!limits::is_signed || divisor != T(-1)) ? divisor : 1;
        for (int n = 0; n < dividends; n++) {
            T near = n < 3 ? limits::max() : n < 6 ? limits::min() : T(T(draw()) >> n / 3 % 4 * shift / 3);
            cases[i].dividend[n] = T(uint64_t(near - near % divisor) + n % 3 - 1);
        }
    }
    divide<<<divisors, dividends>>>(cases);
    CHECK(cudaDeviceSynchronize());
    int wrong = 0;
    for (const Case<T> *own = cases; own < cases + divisors; own++)
        for (int n = 0; n < dividends; n++)
            wrong += own->quotient[n] != own->dividend[n] / own->divisor ||
                     own->remainder[n] != own->dividend[n] % own->divisor;
    printf("%s: %d of %d are wrong\n", name, wrong, divisors * dividends);
}

int main() {
    test<int16_t>("s16");
    test<uint16_t>("u16");
    test<int32_t>("s32");
    test<uint32_t>("u32");
    test<int64_t>("s64");
    test<uint64_t>("u64");
}
