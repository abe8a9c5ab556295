// softwarp: --debug optimise
// Loops that may run lane by lane, counters that outlive their loops, accesses that go in bundles, and warps
// that pass barriers in one call. Each result is held against the same function on the host.
#include <algorithm>
#include <cstdio>
#include <utility>

enum { WORDS = 1 << 16, BLOCKS = 96, WIDTH = 96, THREADS = BLOCKS * WIDTH, OWN_WORDS = 12 };
enum { COUNTING_BLOCKS = 4096, FAR_BIN = 1 << 20 };

struct Record {
    unsigned words[6];
};
struct Wide {
    unsigned long long words[3];
};

#define BOTH __host__ __device__ __forceinline__

BOTH unsigned uneven(const unsigned *a, unsigned i) {
    unsigned sum = 0;
    for (unsigned j = a[i] % 4096, end = j + a[i + 1] % 23; j < end; j++) sum += a[j] * a[a[j] % WORDS];
    return sum;
}

BOTH unsigned three_exits(const unsigned *a, unsigned i) {
    unsigned at = i, turns = 0, most = a[0] % 4 + 9;
    bool odd = false;
#pragma unroll 1
    for (; turns < most; turns++) {
        at = a[at % WORDS] + turns;
        odd ^= at & 1;
        if (at % 8 == 0) return a[turns] + odd;
        if (at % 16 == 1) break;
    }
    return at * turns + odd;
}

BOTH unsigned nested_counters(const unsigned *a, unsigned i) {
    const auto *bytes = (const signed char *)a;
    unsigned sum = 0, carried = 0;
    for (unsigned round = 0; round < a[i] % 3 + 1; round++) {
        unsigned length = 0;
        while (length < 40 && (bytes[i + round + length] ^ bytes[length]) % 4) length++;
        while (carried < 60 && a[i + carried] % 8) carried++;
        sum = sum * 41 + length + a[carried] + bytes[a[i] % WORDS + length];
    }
    return sum;
}

// Only the lanes that finish the loop use its counter.
BOTH unsigned shared_counter(const unsigned *a, unsigned i) {
    unsigned at = i, step = 1, most = a[0] % 64 + 300;
#pragma unroll 1
    do {
        at = a[(at + step) % WORDS];
        if (at % 7 == 0) return at;
        step = step * 3 + 1;
    } while (step < most);
    return a[step % WORDS] + at;
}

// The bound is loaded in every turn, as a flag would be.
BOTH unsigned search(const unsigned *a, unsigned i) {
    unsigned j = 0;
#pragma unroll 1
    for (; j < a[i]; j++)
        if (a[(a[i + 1] + j) % WORDS] % 8 == 0) break;
    return j;
}

BOTH unsigned own_stacks(const unsigned *a, unsigned i) {
    unsigned long long nodes[12];
    unsigned char depths[12];
    unsigned top = 0, sum = 0;
    nodes[0] = i, depths[top++] = 0;
    while (top) {
        unsigned long long node = nodes[--top];
        unsigned depth = depths[top], word = a[node % WORDS];
        sum = sum * 3 + unsigned(node >> 32) + word;
        if (depth < 6 && word & 1) nodes[top] = node * word, depths[top++] = depth + 1;
        if (depth < 6 && word & 2) nodes[top] = node + word, depths[top++] = depth + 1;
    }
    return sum;
}

BOTH unsigned neighbours(const unsigned *a, unsigned i) {
    const unsigned *words = a + a[i] % WORDS;
    const auto *bytes = (const signed char *)a + a[i + 1] % WORDS;
    const auto *shorts = (const unsigned short *)a + a[i + 2] % WORDS;
    const auto *longs = (const unsigned long long *)a + a[i + 3] % (WORDS / 2);
    uint4 four = ((const uint4 *)a)[a[i + 4] % (WORDS / 4)];
    unsigned sum = words[3] + 3 * words[0] + 5 * words[2] + 7 * words[9] + 9 * words[10];
    if (sum % 4) sum += bytes[2] + 3 * bytes[1] + 5 * bytes[4] + shorts[0] + 3 * shorts[7] + 5 * shorts[3];
    return sum + unsigned((longs[1] - 3 * longs[0]) >> 17) + four.x + 3 * four.y + 5 * four.z + 7 * four.w;
}

BOTH unsigned members(const unsigned *a, unsigned i) {
    if (a[i] % 5 == 0) return 0;
    const Record *record = (const Record *)a + i;
    const Wide *wide = (const Wide *)a + i;
    return record->words[0] + 3 * record->words[4] + 5 * record->words[5] + unsigned(wide->words[2] >> 20);
}

// The array starts a run of pages, so its address less one element lies outside.
BOTH unsigned before(const unsigned *a, unsigned i) {
    const unsigned *after = a + 1 + a[i] % 3;
    return after[-1] + a[(unsigned long long)a[i] * a[i + 1] >> 48];
}

BOTH unsigned clamped(const unsigned *a, unsigned i) {
    return a[i < 40             ? 0
             : i > THREADS - 60 ? THREADS - 100
                                : i - 40] +
           ((const unsigned short *)a)[(i + 7) % 1000];
}

template <unsigned function(const unsigned *, unsigned)>
__global__ void each(const unsigned *a, unsigned *out) {
    unsigned i = (blockIdx.x * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    out[i] = function(a, i);
}

// These write OWN_WORDS for each thread at most.
BOTH void runs(const unsigned *a, unsigned *out, unsigned i) {
    for (unsigned j = 0, count = a[i] % OWN_WORDS; j < count; j++)
        out[i * OWN_WORDS + j] += a[(a[i] + j) % WORDS];
}

#ifdef __CUDA_ARCH__
#define UPDATE(atomic, word, x, plain) atomic(&(word), x)
#define FETCH(atomic, word, plain) atomic
#else
#define UPDATE(atomic, word, x, plain) word = plain
#define FETCH(atomic, word, plain) std::exchange(word, plain)
#endif

BOTH void edges(const unsigned *a, unsigned *out, unsigned i) {
    for (unsigned j = a[i] % 4096; j < a[i] % 4096 + a[i + 1] % 9; j++) {
        unsigned x = a[j] * i, *words = out + a[j] % THREADS * OWN_WORDS;
        auto &wide = *(unsigned long long *)(words + 6);
        int &low = *(int *)(words + 2);
        UPDATE(atomicAdd, words[0], x, words[0] + x);
        UPDATE(atomicMax, words[1], x, words[1] > x ? words[1] : x);
        UPDATE(atomicMin, low, int(x), low < int(x) ? low : int(x));
        UPDATE(atomicOr, words[3], 1U << x % 32, words[3] | 1U << x % 32);
        UPDATE(atomicAnd, words[4], ~(1U << x % 32), words[4] & ~(1U << x % 32));
        UPDATE(atomicXor, words[5], x, words[5] ^ x);
        UPDATE(atomicAdd, wide, x * 0x12345ULL, wide + x * 0x12345ULL);
    }
}

// Of each struct, `written` members are set. Some warps are whole and some are not.
template <class Member, unsigned members, unsigned written, bool shuffled>
BOTH void structs(const unsigned *a, unsigned *out, unsigned i) {
    unsigned x = a[i];
    if (i % 128 < 64 && x % 3 == 0) return;
    Member *own = (Member *)out + (shuffled ? i * 5 % THREADS : i) * members;
    for (unsigned n = 0; n < written; n++) own[(n + 1) % written] = Member(x * 0x9e3779b97f4a7c15 >> n);
}

BOTH void backwards(const unsigned *a, unsigned *out, unsigned i) {
    if (i % 128 < 64 && a[i] % 3 == 0) return;
    out[THREADS - 1 - i] = a[i] + ((const unsigned char *)a)[WORDS - i];
    ((unsigned short *)out)[4 * THREADS - i] = ((const unsigned long long *)a)[THREADS - i] >> 28;
}

// Neighbouring lanes share a word, and each gets what the lanes before it left there.
BOTH void shared_words(const unsigned *a, unsigned *out, unsigned i) {
    if (a[i] % 4 == 0) return;
    unsigned *words = out + i / 8 * 8 * OWN_WORDS, *own = out + i * OWN_WORDS + 8, x = a[i + 1];
    auto &wide = *(unsigned long long *)(words + 2);
    own[0] = FETCH(atomicAdd(words, x), words[0], words[0] + x);
    own[1] = FETCH(atomicExch(words + 1, x), words[1], x);
    own[2] = FETCH(atomicMax(&wide, x * 0x12345678ULL), wide, std::max(wide, x * 0x12345678ULL)) >> 20;
    own[3] = FETCH(atomicCAS(words + 4, a[(words + 4 - out) % WORDS], x), words[4],
                   words[4] == a[(words + 4 - out) % WORDS] ? x : words[4]);
}

// The load must see the store before it, and the one after must not overtake it.
BOTH void in_place(const unsigned *a, unsigned *out, unsigned i) {
    unsigned *own = out + i * OWN_WORDS, *same = own + a[i] % 2;
    unsigned first = own[0];
    same[0] = first + i;
    own[2] = 5 * own[1];
    own[3] = same[2];
}

template <void function(const unsigned *, unsigned *, unsigned)>
__global__ void each_writes(const unsigned *a, unsigned *out) {
    function(a, out, (blockIdx.x * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x);
}

// Each lane takes what its neighbour wrote a turn earlier, which works on a GPU while the warp keeps in step.
__global__ void in_step(const unsigned *places, unsigned *out, unsigned turns) {
    unsigned i = blockIdx.x * WIDTH + threadIdx.x, next = i / 32 * 32 + (i + 1) % 32;
    for (unsigned turn = 1; turn < turns; turn++)
        out[i * OWN_WORDS + turn] = out[next * OWN_WORDS + turn - 1] + places[places[i + turn] % WORDS];
}

// A few threads count far from the rest. The second kernel reads its own sums back, so none may come late.
BOTH unsigned bin_of(unsigned word) { return word % 4096 ? word % 1000 : FAR_BIN + word % 7; }

__global__ void count(const unsigned *a, unsigned *bins) {
    unsigned word = a[(blockIdx.x * WIDTH + threadIdx.x) % WORDS];
    if (word % 5) atomicAdd(bins + bin_of(word), word);
}

__global__ void count_and_read(unsigned *bins, const unsigned *same, unsigned *wrong) {
    unsigned i = blockIdx.x * WIDTH + threadIdx.x;
    atomicAdd(bins + i, 3);
    if (same[i] != 3) atomicAdd(wrong, 1);
}

// The middle warp leaves early.
__global__ void relay(const unsigned *a, unsigned *out, unsigned rounds) {
    __shared__ unsigned words[WIDTH];
    unsigned t = threadIdx.x, i = blockIdx.x * WIDTH + t, base = a[blockIdx.x];
    words[t] = out[i] = a[i];
    for (unsigned round = 0; round < rounds; round++, base = base * 3 + t / 32) {
        if (t / 32 == 1 && round == 1) return;
        __syncthreads();
        unsigned seen = words[(t + base % 7) % WIDTH];
        __syncthreads();
        words[t ^ (base & 31)] = out[i] = seen + base;
    }
}

static unsigned *a, *out, wanted[THREADS * OWN_WORDS];

static void expect(const char *name, int words = THREADS) {
    int wrong = cudaDeviceSynchronize() != cudaSuccess;
    for (int i = 0; i < words; i++) wrong += out[i] != wanted[i];
    printf("%s: %d wrong\n", name, wrong);
}

template <unsigned function(const unsigned *, unsigned)> static void test(const char *name) {
    for (int i = 0; i < THREADS; i++) wanted[i] = function(a, i);
    for (dim3 block : {dim3(WIDTH), dim3(16, WIDTH / 16)}) {
        each<function><<<BLOCKS, block>>>(a, out);
        expect(name);
    }
}

static void fill() {
    for (int i = 0; i < THREADS * OWN_WORDS; i++) out[i] = wanted[i] = a[i % WORDS];
}

template <void function(const unsigned *, unsigned *, unsigned)> static void test_writes(const char *name) {
    for (dim3 block : {dim3(WIDTH), dim3(16, WIDTH / 16)}) {
        fill();
        for (int i = 0; i < THREADS; i++) function(a, wanted, i);
        each_writes<function><<<BLOCKS, block>>>(a, out);
        expect(name, THREADS * OWN_WORDS);
    }
}

static void test_in_step() {
    fill();
    for (unsigned turn = 1; turn < OWN_WORDS; turn++)
        for (unsigned i = 0; i < THREADS; i++)
            wanted[i * OWN_WORDS + turn] =
                wanted[(i / 32 * 32 + (i + 1) % 32) * OWN_WORDS + turn - 1] + a[a[i + turn] % WORDS];
    in_step<<<BLOCKS, WIDTH>>>(a, out, OWN_WORDS);
    expect("in step", THREADS * OWN_WORDS);
}

static void test_counts() {
    static unsigned sums[FAR_BIN + 7];
    unsigned *bins, wrong = 0;
    cudaMallocManaged(&bins, sizeof sums);
    cudaMemset(bins, 0, sizeof sums);
    for (unsigned i = 0; i < COUNTING_BLOCKS * WIDTH; i++)
        if (a[i % WORDS] % 5) sums[bin_of(a[i % WORDS])] += a[i % WORDS];
    count<<<COUNTING_BLOCKS, WIDTH>>>(a, bins);
    cudaDeviceSynchronize();
    for (unsigned bin = 0; bin < FAR_BIN + 7; bin++) wrong += bins[bin] != sums[bin];
    printf("counts: %u wrong\n", wrong);
    cudaMemset(bins, 0, sizeof sums);
    count_and_read<<<COUNTING_BLOCKS, WIDTH>>>(bins, bins, bins + FAR_BIN);
    cudaDeviceSynchronize();
    printf("counts that are read back: %u wrong\n", bins[FAR_BIN]);
}

static void test_relay(unsigned rounds) {
    for (unsigned block = 0; block < BLOCKS; block++) {
        unsigned words[WIDTH], seen[WIDTH], bases[WIDTH], *own = wanted + block * WIDTH;
        for (unsigned t = 0; t < WIDTH; t++) words[t] = own[t] = a[block * WIDTH + t], bases[t] = a[block];
        for (unsigned round = 0; round < rounds; round++) {
            for (unsigned t = 0; t < WIDTH; t++) seen[t] = words[(t + bases[t] % 7) % WIDTH];
            for (unsigned t = 0; t < WIDTH; bases[t] = bases[t] * 3 + t / 32, t++)
                if (t / 32 != 1 || !round) words[t ^ (bases[t] & 31)] = own[t] = seen[t] + bases[t];
        }
    }
    relay<<<BLOCKS, WIDTH>>>(a, out, rounds);
    expect("relay");
}

__global__ void stray(const unsigned *a, unsigned *out) {
    unsigned i = blockIdx.x * WIDTH + threadIdx.x, sum = 0;
    for (unsigned j = 0; j < a[i] % 9 + 3; j++)
        sum += a[i == THREADS - 9 && j == 2 ? 3U << 30 : a[i + j] % WORDS];
    out[i] = sum;
}

int main() {
    cudaMallocManaged(&a, sizeof(unsigned[WORDS + 64]));
    cudaMallocManaged(&out, sizeof wanted);
    for (unsigned i = 0, x = 1; i < WORDS + 64; i++) x ^= x << 13, x ^= x >> 17, a[i] = x ^= x << 5;
    test<uneven>("uneven");
    test<three_exits>("three exits");
    test<nested_counters>("nested counters");
    test<shared_counter>("shared counter");
    test<search>("search");
    test<own_stacks>("own stacks");
    test<neighbours>("neighbours");
    test<members>("members");
    test<before>("before");
    test<clamped>("clamped");
    test_writes<runs>("runs");
    test_writes<edges>("edges");
    test_writes<structs<unsigned char, 3, 3, false>>("three bytes");
    test_writes<structs<unsigned short, 9, 7, true>>("seven shorts of nine");
    test_writes<structs<unsigned, 11, 11, false>>("eleven words");
    test_writes<structs<unsigned long long, 3, 3, true>>("three long words");
    test_writes<structs<unsigned char, 1, 1, false>>("one byte");
    test_writes<backwards>("backwards");
    test_writes<shared_words>("shared words");
    test_writes<in_place>("in place");
    test_in_step();
    test_counts();
    // In another run of pages than the input, the output fails the quick checks.
    void *gap;
    cudaMallocManaged(&gap, 8 << 20);
    cudaMallocManaged(&out, 8 << 20);
    cudaFree(gap);
    test<uneven>("uneven, far away");
    test_writes<runs>("runs, far away");
    test_writes<edges>("edges, far away");
    test_writes<structs<unsigned, 11, 11, false>>("eleven words, far away");
    test_relay(5);
    stray<<<BLOCKS, WIDTH>>>(a, out);
    printf("a stray load: %s\n", cudaGetErrorName(cudaDeviceSynchronize()));
}
