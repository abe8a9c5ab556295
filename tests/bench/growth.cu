// How CPU time and memory grow when a program has ten times as many of something. Each size runs in a process
// of its own. Arguments name the cases to run. The compiler counts too, so switch the cache off.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#include <vector>

__global__ void touch(int *word) { *word = 1; }

static void check(cudaError_t error) {
    if (error == cudaSuccess) return;
    fprintf(stderr, "%s\n", cudaGetErrorName(error));
    exit(1);
}

// A kernel is a thousand bytes of PTX.
static void kernels(int count, int *word) {
    std::string text = ".version 8.0\n.target sm_90\n.address_size 64\n", body;
    for (int i = 0; i < 42; i++) body += "add.u32 %r0, %r0, 100;\n";
    for (int i = 0; i < count; i++)
        text += ".entry k" + std::to_string(i) + "(.param .u64 p) {\n.reg .u32 %r0;\nmov.u32 %r0, 0;\n" +
                body + "}\n";
    cudaLibrary_t library;
    cudaKernel_t kernel = nullptr;
    check(cudaLibraryLoadData(&library, text.c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0));
    for (int i = 0; i < count; i++)
        check(cudaLibraryGetKernel(&kernel, library, ("k" + std::to_string(i)).c_str()));
    void *arguments[] = {&word};
    check(cudaLaunchKernel(kernel, 1, 1, arguments, 0, nullptr));
    check(cudaDeviceSynchronize());
    check(cudaLibraryUnload(library));
}

// `before`, and the body of the kernel, repeat their text with # as a counter.
static void generated(int count, int *word, const std::string &before, const std::string &body) {
    auto repeated = [&](const std::string &text) {
        std::string all;
        for (int i = 0; i < count; i++)
            for (char c : text) all += c == '#' ? std::to_string(i) : std::string(1, c);
        return all;
    };
    std::string text =
        ".version 8.0\n.target sm_90\n.address_size 64\n" + repeated(before) +
        ".entry k(.param .u64 p) { .reg .u64 a; .reg .u32 r, i; .reg .pred q; mov.u32 r, %tid.x;\n" +
        repeated(body) + "ld.param.u64 a, [p]; st.global.u32 [a], r; }\n";
    cudaLibrary_t library;
    cudaKernel_t kernel;
    void *arguments[] = {&word};
    check(cudaLibraryLoadData(&library, text.c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0));
    check(cudaLibraryGetKernel(&kernel, library, "k"));
    check(cudaLaunchKernel(kernel, 1, 1, arguments, 0, nullptr));
    check(cudaDeviceSynchronize());
}

static void instructions(int count, int *word) { generated(count, word, "", "mad.lo.u32 r, r, r, #;\n"); }

static void loops(int count, int *word) {
    generated(
        count, word, "",
        "mov.u32 i, %tid.x; L#: mad.lo.u32 r, r, r, #; add.u32 i, i, 9; setp.lt.u32 q, i, 40; @q bra L#;\n");
}

// Each has a register of its own that lives across it.
static void barriers(int count, int *word) {
    generated(count, word, "",
              "{ .reg .u32 x, y; mul.lo.u32 x, r, r; add.u32 y, x, #; bar.sync 0; xor.b32 r, r, y; }\n");
}

static void functions(int count, int *word) {
    generated(count, word, ".func (.reg .u32 y) f#(.reg .u32 x) { mad.lo.u32 y, x, x, #; }\n",
              "call (r), f#, (r);\n");
}

// Any of the calls may reach any of the functions, and each of those has such a call too.
static void pointers(int count, int *word) {
    const std::string call =
        "{ .reg .u64 f; P: .callprototype (.reg .u32 _) _ (.reg .u32 _); mov.u64 f, f#; ";
    generated(count, word,
              ".func (.reg .u32 y) f#(.reg .u32 x) { .reg .pred q; mov.u32 y, #; setp.ne.u32 q, x, 0;\n" +
                  call + "@q call (y), f, (0), P; } }\n",
              call + "call (r), f, (r), P; }\n");
}

static void pool_allocations(int count, int *) {
    std::vector<int *> blocks(count);
    for (int *&block : blocks) check(cudaMallocAsync(&block, 1000, 0));
    for (int *block : blocks) touch<<<1, 1>>>(block);
    for (int first : {0, 1})
        for (int i = first; i < count; i += 2) check(cudaFreeAsync(blocks[i], 0));
    check(cudaDeviceSynchronize());
}

static void copies(int count, int *) {
    char *host, *device;
    check(cudaMallocHost(&host, 128 * count));
    check(cudaMalloc(&device, 128 * count));
    for (int at = 0; at < 128 * count; at += 128)
        check(cudaMemcpyAsync(device + at, host + at, 64, cudaMemcpyDefault));
    check(cudaDeviceSynchronize());
}

static void side_by_side(int count, int *) {
    int *words;
    std::vector<cudaStream_t> all(count);
    check(cudaMalloc(&words, count * sizeof *words));
    for (cudaStream_t &stream : all) check(cudaStreamCreate(&stream));
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < count; i++) touch<<<1, 1, 0, all[i]>>>(words + i);
        check(cudaDeviceSynchronize());
    }
}

static void wide_graph(int count, int *) {
    int *words;
    cudaGraph_t graph;
    cudaGraphNode_t node;
    cudaGraphExec_t executable;
    check(cudaMalloc(&words, count * sizeof *words));
    check(cudaGraphCreate(&graph, 0));
    for (int *word = words; word < words + count; word++) {
        void *arguments[] = {&word};
        cudaKernelNodeParams launch = {(void *)touch, 1, 1, 0, arguments};
        check(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &launch));
    }
    check(cudaGraphInstantiate(&executable, graph));
    check(cudaGraphLaunch(executable, 0));
    check(cudaDeviceSynchronize());
}

static void allocations(int count, int *) {
    std::vector<int *> blocks(count);
    for (int *&block : blocks) check(cudaMalloc(&block, 1000));
    for (int *block : blocks) touch<<<1, 1>>>(block);
    for (int first : {0, 1})
        for (int i = first; i < count; i += 2) check(cudaFree(blocks[i]));
}

static void streams(int count, int *word) {
    std::vector<cudaStream_t> all(count);
    for (cudaStream_t &stream : all) check(cudaStreamCreate(&stream));
    for (cudaStream_t stream : all) {
        touch<<<1, 1, 0, stream>>>(word);
        touch<<<1, 1>>>(word);
    }
    check(cudaDeviceSynchronize());
    for (cudaStream_t stream : all) check(cudaStreamDestroy(stream));
}

static void graph_nodes(int count, int *word) {
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    check(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal));
    for (int i = 0; i < count; i++) touch<<<1, 1, 0, cudaStreamPerThread>>>(word);
    check(cudaStreamEndCapture(cudaStreamPerThread, &graph));
    check(cudaGraphInstantiate(&executable, graph));
    check(cudaGraphLaunch(executable, cudaStreamPerThread));
    check(cudaDeviceSynchronize());
    check(cudaGraphExecDestroy(executable));
    check(cudaGraphDestroy(graph));
}

struct cost {
    double milliseconds, megabytes;
};

static cost so_far(decltype(RUSAGE_SELF) whose) {
    rusage usage;
    getrusage(whose, &usage);
    return {(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1e3 +
                (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e3,
            usage.ru_maxrss / 1024.0};
}

static cost since(cost before, decltype(RUSAGE_SELF) whose) {
    return {so_far(whose).milliseconds - before.milliseconds, so_far(whose).megabytes - before.megabytes};
}

static cost measure(void (*work)(int, int *), int count) {
    int ends[2];
    cost result;
    if (pipe(ends)) abort();
    if (!fork()) {
        int *word;
        check(cudaMalloc(&word, sizeof *word));
        touch<<<1, 1>>>(word);
        check(cudaDeviceSynchronize());
        cost own = so_far(RUSAGE_SELF), compiler = so_far(RUSAGE_CHILDREN);
        work(count, word);
        check(cudaGetLastError());
        own = since(own, RUSAGE_SELF), compiler = since(compiler, RUSAGE_CHILDREN);
        // A child's peak may be its parent's, so the two do not add up.
        result = {own.milliseconds + compiler.milliseconds, std::max(own.megabytes, compiler.megabytes)};
        _exit(write(ends[1], &result, sizeof result) != sizeof result);
    }
    close(ends[1]);
    if (read(ends[0], &result, sizeof result) != sizeof result) exit(1);
    close(ends[0]);
    wait(nullptr);
    return result;
}

const int rounds = 3;

// Not the least, since a short run is likelier than a long one to be lucky throughout.
static cost median(cost (&costs)[rounds]) {
    std::sort(costs, costs + rounds, [](cost a, cost b) { return a.milliseconds < b.milliseconds; });
    return costs[rounds / 2];
}

static void compare(const char *name, void (*work)(int, int *), int count) {
    cost smalls[rounds], larges[rounds];
    for (int i = 0; i < rounds; i++) smalls[i] = measure(work, count), larges[i] = measure(work, 10 * count);
    cost small = median(smalls), large = median(larges);
    printf("%-16s %7d: %7.1f ms %6.1f MB   %7d: %7.1f ms %6.1f MB   time %5.1fx, memory %5.1fx\n", name,
           count, small.milliseconds, small.megabytes, 10 * count, large.milliseconds, large.megabytes,
           large.milliseconds / small.milliseconds, large.megabytes / small.megabytes);
    fflush(stdout);
}

int main(int argc, char **argv) {
    const struct {
        std::string name;
        void (*work)(int, int *);
        int count;
    } cases[] = {{"instructions", instructions, 8000},
                 {"loops", loops, 1000},
                 {"barriers", barriers, 1000},
                 {"functions", functions, 1000},
                 {"pointers", pointers, 500},
                 {"kernels", kernels, 10000},
                 {"allocations", allocations, 10000},
                 {"pool_allocations", pool_allocations, 10000},
                 {"copies", copies, 10000},
                 {"streams", streams, 3000},
                 {"side_by_side", side_by_side, 3000},
                 {"graph_nodes", graph_nodes, 10000},
                 {"wide_graph", wide_graph, 3000}};
    for (const auto &each : cases)
        if (argc == 1 || std::count(argv + 1, argv + argc, each.name))
            compare(each.name.c_str(), each.work, each.count);
}
