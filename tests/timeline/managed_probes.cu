// One mechanism of managed memory at a time. The host touches one word of a page, so that its own code takes
// next to no time.
#include <functional>

#include "managed.h"

constexpr size_t PAGE = 4 * KB, USUAL = 16 * MB, WIDE = 64 * MB;
static float *sink;

__device__ size_t thread_index() { return blockIdx.x * (size_t)blockDim.x + threadIdx.x; }

__global__ void add(float *data, size_t count, size_t step) {
    for (size_t i = thread_index(); i < count; i += gridDim.x * blockDim.x) data[i * step] += 1;
}
__global__ void add_fours(float4 *data) {
    float4 v = data[thread_index()];
    data[thread_index()] = {v.x + 1, v.y + 1, v.z + 1, v.w + 1};
}
__global__ void look(const float *data, float *out) {
    if (data[thread_index()] < 0) *out = 1;
}
__global__ void set(float *data) { data[thread_index()] = 1; }
__global__ void sum(float *out, const float *a, const float *b) {
    out[thread_index()] = a[thread_index()] + b[thread_index()];
}
__global__ void add_own_part(float *data, size_t each) {
    for (size_t i = threadIdx.x; i < each; i += blockDim.x) data[blockIdx.x * each + i] += 1;
}
__global__ void add_shuffled(float *data) {
    data[blockIdx.x * 40503u % gridDim.x * blockDim.x + threadIdx.x] += 1;
}

__host__ __device__ unsigned scramble(unsigned i) {
    i = (i ^ i >> 15) * 2246822519u + 1;
    i = (i ^ i >> 13) * 3266489917u;
    return i ^ i >> 16;
}
__global__ void gather(const float *data, unsigned count, float *out) {
    if (data[scramble(thread_index()) % count] < 0) *out = 1;
}

static std::string label(size_t bytes) {
    return bytes >= MB ? std::to_string(bytes / MB) + "MB" : std::to_string(bytes / KB) + "KB";
}

// Steps, each on a whole allocation.
struct Memory {
    float *data;
    size_t bytes;
    unsigned blocks() const { return bytes / sizeof *data / 256; }
};
using Step = std::function<void(Memory)>;
using Steps = std::vector<Step>;

static Step host_writes_every(size_t step) {
    return [=](Memory m) {
        for (size_t at = 0; at < m.bytes; at += step) ((volatile float *)m.data)[at / 4] = 1;
    };
}
static Step host_reads_every(size_t step) {
    return [=](Memory m) {
        for (size_t at = 0; at < m.bytes; at += step) (void)((volatile float *)m.data)[at / 4];
    };
}
static Step host_writes_anywhere(unsigned times) {
    return [=](Memory m) {
        for (unsigned i = 0; i < times; i++) ((volatile float *)m.data)[scramble(i) % (m.bytes / 4)] = 1;
    };
}
static Step adds_every(size_t step, unsigned threads = 0) {
    return [=](Memory m) {
        size_t count = m.bytes / step, all = threads ? threads : count;
        add<<<(all + 255) / 256, std::min<size_t>(all, 256), 0, stream>>>(m.data, count, step / 4);
    };
}
static Step gathers(unsigned threads) {
    return [=](Memory m) { gather<<<threads / 64, 64, 0, stream>>>(m.data, m.bytes / 4, sink); };
}
static Step prefetches(cudaMemLocation to, size_t pieces = 1) {
    return [=](Memory m) {
        for (size_t at = 0; at < m.bytes; at += m.bytes / pieces)
            CHECK(cudaMemPrefetchAsync(m.data + at / 4, m.bytes / pieces, to, 0, stream));
    };
}
static Step advises(cudaMemoryAdvise advice, cudaMemLocation place) {
    return [=](Memory m) { CHECK(cudaMemAdvise(m.data, m.bytes, advice, place)); };
}
static Step copies_from(const void *other) {
    return [=](Memory m) { CHECK(cudaMemcpyAsync(m.data, other, m.bytes, cudaMemcpyDefault, stream)); };
}
static Step copies_to(void *other) {
    return [=](Memory m) { CHECK(cudaMemcpyAsync(other, m.data, m.bytes, cudaMemcpyDefault, stream)); };
}
static Step repeated(int times, Steps steps) {
    return [=](Memory m) {
        for (int i = 0; i < times; i++)
            for (const Step &step : steps) step(m);
    };
}
static const Step host_writes = host_writes_every(PAGE), host_reads = host_reads_every(PAGE),
                  adds = adds_every(4), up = prefetches(DEVICE), down = prefetches(HOST),
                  waits = [](Memory) { finish(); },
                  looks = [](Memory m) { look<<<m.blocks(), 256, 0, stream>>>(m.data, sink); },
                  sets = [](Memory m) { set<<<m.blocks(), 256, 0, stream>>>(m.data); },
                  fills = [](Memory m) { CHECK(cudaMemsetAsync(m.data, 0, m.bytes, stream)); };
static const Steps FRESH = {}, ON_HOST = {host_writes}, ON_DEVICE = {host_writes, up};

static Steps then(Steps steps, const Step &last) {
    steps.push_back(last);
    return steps;
}

static void probe(const std::string &name, size_t bytes, const Steps &before, const Step &step) {
    printf("%s,%.1f\n", name.c_str(), median_of([&] {
               Memory memory = {managed(bytes), bytes};
               for (const Step &earlier : before) earlier(memory), finish();
               return timed([&] { step(memory); });
           }));
}

static void kernels_fault() {
    for (size_t bytes : {4 * KB, 64 * KB, 256 * KB, MB, 2 * MB, 4 * MB, 16 * MB, 64 * MB})
        probe("up_" + label(bytes), bytes, ON_HOST, adds);
    probe("up_reading", USUAL, ON_HOST, looks);
    probe("up_writing", USUAL, ON_HOST, sets);
    probe("up_in_fours", USUAL, ON_HOST,
          [](Memory m) { add_fours<<<m.blocks() / 4, 256, 0, stream>>>((float4 *)m.data); });
    probe("up_three_arrays", 48 * MB, ON_HOST, [](Memory m) {
        sum<<<m.blocks() / 3, 256, 0, stream>>>(m.data, m.data + m.bytes / 12, m.data + m.bytes / 6);
    });
    for (unsigned blocks : {1, 16, 132, 1056})
        probe("up_" + std::to_string(blocks) + "_blocks", USUAL, ON_HOST, adds_every(4, blocks * 256));
    probe("up_own_parts", USUAL, ON_HOST,
          [](Memory m) { add_own_part<<<256, 256, 0, stream>>>(m.data, m.bytes / 4 / 256); });
    probe("up_shuffled_blocks", USUAL, ON_HOST,
          [](Memory m) { add_shuffled<<<m.blocks(), 256, 0, stream>>>(m.data); });
    for (size_t step : {4 * KB, 64 * KB, 128 * KB, 256 * KB, 2 * MB})
        probe("up_every_" + label(step), WIDE, ON_HOST, adds_every(step));
    for (size_t step : {64 * KB, 2 * MB})
        probe("up_one_thread_every_" + label(step), WIDE, ON_HOST, adds_every(step, 1));
    for (unsigned threads : {64, 512, 4096, 1 << 20})
        probe("up_random_" + std::to_string(threads), WIDE, ON_HOST, gathers(threads));
    probe("up_after_peeks", WIDE, then(ON_DEVICE, host_reads_every(2 * MB)), adds);
    probe("up_again", USUAL, then(ON_DEVICE, host_writes), adds);
}

static void untouched() {
    for (size_t bytes : {4 * KB, MB, 16 * MB, 64 * MB}) {
        probe("fresh_kernel_" + label(bytes), bytes, FRESH, sets);
        probe("fresh_host_" + label(bytes), bytes, FRESH, host_writes);
    }
    probe("fresh_kernel_adding", USUAL, FRESH, adds);
    probe("fresh_host_reading", USUAL, FRESH, host_reads);
    for (size_t step : {64 * KB, 2 * MB}) {
        probe("fresh_kernel_every_" + label(step), WIDE, FRESH, adds_every(step));
        probe("fresh_host_every_" + label(step), WIDE, FRESH, host_writes_every(step));
    }
    probe("fresh_prefetch_up", WIDE, FRESH, up);
    probe("fresh_prefetch_down", USUAL, FRESH, down);
}

static void host_faults() {
    for (size_t bytes : {4 * KB, 64 * KB, 256 * KB, MB, 2 * MB, 16 * MB, 64 * MB})
        probe("down_" + label(bytes), bytes, ON_DEVICE, host_reads);
    probe("down_writing", USUAL, ON_DEVICE, host_writes);
    probe("down_after_faults", USUAL, then(ON_HOST, adds), host_reads);
    probe("down_first_time", USUAL, {sets}, host_reads);
    for (size_t step : {64 * KB, 128 * KB, 256 * KB, 2 * MB})
        probe("down_every_" + label(step), WIDE, ON_DEVICE, host_writes_every(step));
    probe("down_reading_every_256KB", WIDE, ON_DEVICE, host_reads_every(256 * KB));
    for (unsigned times : {64, 512, 16384})
        probe("down_random_" + std::to_string(times), WIDE, ON_DEVICE, host_writes_anywhere(times));
}

static void ping_pong() {
    for (auto [bytes, times] : {std::pair{4 * KB, 100}, {64 * KB, 50}, {MB, 20}, {16 * MB, 5}})
        probe("ping_pong_" + label(bytes), bytes, ON_DEVICE, repeated(times, {host_writes, adds, waits}));
    probe("ping_pong_one_word", 2 * MB, ON_DEVICE,
          repeated(50, {host_writes_every(2 * MB), adds_every(2 * MB), waits}));
    probe("ping_pong_from_fresh_64MB", WIDE, FRESH, repeated(3, {host_writes, adds, waits}));
}

static void prefetching() {
    for (size_t bytes : {4 * KB, 256 * KB, 2 * MB, 16 * MB, 64 * MB}) {
        probe("prefetch_up_" + label(bytes), bytes, ON_HOST, up);
        probe("prefetch_down_" + label(bytes), bytes, ON_DEVICE, down);
    }
    probe("prefetch_up_in_64_pieces", USUAL, ON_HOST, prefetches(DEVICE, 64));
    probe("prefetch_up_again", USUAL, then(ON_DEVICE, down), up);
    probe("prefetch_down_first_time", USUAL, {sets}, down);
    probe("prefetch_needless_up", WIDE, ON_DEVICE, up);
    probe("prefetch_needless_down", WIDE, ON_HOST, down);
    probe("prefetch_and_kernel", USUAL, ON_HOST, repeated(1, {up, adds}));
    probe("prefetch_and_host", USUAL, ON_DEVICE, repeated(1, {down, waits, host_writes}));
    probe("prefetch_ping_pong", USUAL, ON_HOST, repeated(5, {up, adds, down, waits, host_writes}));
}

static void advice() {
    const Step read_mostly = advises(cudaMemAdviseSetReadMostly, DEVICE),
               accessed_by = advises(cudaMemAdviseSetAccessedBy, DEVICE),
               prefers_host = advises(cudaMemAdviseSetPreferredLocation, HOST),
               prefers_device = advises(cudaMemAdviseSetPreferredLocation, DEVICE);
    const Steps on_both = {host_writes, read_mostly, looks};
    probe("read_mostly_up", USUAL, {host_writes, read_mostly}, looks);
    probe("read_mostly_prefetch", USUAL, {host_writes, read_mostly}, up);
    probe("read_mostly_down", USUAL, {sets, read_mostly}, host_reads);
    probe("read_mostly_both_read", USUAL, on_both, repeated(3, {host_reads, looks, waits}));
    probe("read_mostly_host_writes", USUAL, on_both, host_writes);
    probe("read_mostly_up_after_host_writes", USUAL, then(on_both, host_writes), looks);
    probe("read_mostly_kernel_writes", USUAL, on_both, adds);
    probe("accessed_by_reading", USUAL, {host_writes, accessed_by}, looks);
    probe("accessed_by_adding", USUAL, {host_writes, accessed_by}, adds);
    probe("accessed_by_ping_pong", USUAL, {host_writes, accessed_by},
          repeated(3, {looks, waits, host_writes}));
    probe("accessed_by_fresh", USUAL, {accessed_by}, sets);
    probe("accessed_by_down", USUAL, {accessed_by, host_writes, up}, host_reads);
    probe("prefers_host_reading", USUAL, {host_writes, prefers_host}, looks);
    probe("prefers_host_reading_again", USUAL, {host_writes, prefers_host, looks}, looks);
    probe("prefers_host_fresh", USUAL, {prefers_host}, sets);
    probe("prefers_device_up", USUAL, {host_writes, prefers_device}, adds);
    probe("prefers_device_fresh", USUAL, {prefers_device}, sets);
    probe("prefers_device_down", USUAL, then(ON_DEVICE, prefers_device), host_reads);
}

// What a kernel takes afterwards tells where a transfer has left the memory.
static void transfers() {
    void *pinned, *device;
    std::vector<char> pageable(USUAL, 1);
    CHECK(cudaMallocHost(&pinned, USUAL));
    CHECK(cudaMalloc(&device, USUAL));
    const std::pair<std::string, Step> kinds[] = {{"fill", fills},
                                                  {"from_pinned", copies_from(pinned)},
                                                  {"to_pinned", copies_to(pinned)},
                                                  {"from_pageable", copies_from(pageable.data())},
                                                  {"to_pageable", copies_to(pageable.data())},
                                                  {"from_device", copies_from(device)},
                                                  {"to_device", copies_to(device)}};
    for (const auto &[kind, step] : kinds)
        for (const auto &[place, before] :
             {std::pair{"_fresh", FRESH}, {"_on_host", ON_HOST}, {"_on_device", ON_DEVICE}}) {
            probe(kind + place, USUAL, before, step);
            probe(kind + place + "_then_kernel", USUAL, then(before, step), looks);
        }
    const Step halves = [](Memory m) { copies_from(m.data + m.bytes / 8)({m.data, m.bytes / 2}); };
    probe("within_on_host", 2 * USUAL, ON_HOST, halves);
    probe("within_on_host_then_kernel", 2 * USUAL, then(ON_HOST, halves), looks);
    probe("within_on_device", 2 * USUAL, ON_DEVICE, halves);
}

int main(int count, char **arguments) {
    start(count, arguments);
    CHECK(cudaMalloc(&sink, sizeof *sink));
    kernels_fault();
    untouched();
    host_faults();
    ping_pong();
    prefetching();
    advice();
    transfers();
}
