/* Work of different streams that is ordered by flags in memory; see planted.h. In each bug the flags do not
 * cover the data. */
#include <cuda.h>

#include "planted.h"

__global__ void produce(int *data) { *data = 7; }

__global__ void raise_flag(volatile int *flag) { *flag = 1; }

__global__ void await_flag(volatile int *flag) {
    while (!*flag) continue;
}

/* Waits for one flag, if given, raises the next, and stays until it is let go. */
__global__ void relay(volatile int *awaited, volatile int *raised, volatile int *let_go) {
    while (awaited && !*awaited) continue;
    __threadfence();
    *raised = 1;
    while (!*let_go) continue;
}

__global__ void await_and_consume(volatile int *flag, int *data) {
    while (!*flag) continue;
    __threadfence();
    data[1] = data[0];
}

CASE(raiser_outlives_waiter) {
    Buffer<> data(2), flags(2);
    Stream a, b, aside;
    await_and_consume<<<1, 1, 0, b>>>(flags, data); // raiser_outlives_waiter: stream-race
    produce<<<1, 1, 0, bug ? aside : a>>>(data);    // raiser_outlives_waiter: note
    relay<<<1, 1, 0, a>>>(nullptr, flags, flags + 1);
    raise_flag<<<1, 1, 0, b>>>(flags + 1);
}

__global__ void consume(int *data) { data[1] = data[0]; }

CASE(queued_behind_waiter) {
    Buffer<> data(2), flag(1);
    Stream a, b;
    await_flag<<<1, 1, 0, b>>>(flag);
    consume<<<1, 1, 0, b>>>(data); // queued_behind_waiter: stream-race
    if (!bug) produce<<<1, 1, 0, a>>>(data);
    raise_flag<<<1, 1, 0, a>>>(flag);
    if (bug) produce<<<1, 1, 0, a>>>(data); // queued_behind_waiter: note
}

CASE(relayed_flag) {
    Buffer<> data(2), flags(3);
    Stream a, b, c, aside;
    await_and_consume<<<1, 1, 0, c>>>(flags + 1, data); // relayed_flag: stream-race
    relay<<<1, 1, 0, b>>>(flags, flags + 1, flags + 2);
    produce<<<1, 1, 0, bug ? aside : a>>>(data); // relayed_flag: note
    relay<<<1, 1, 0, a>>>(nullptr, flags, flags + 2);
    raise_flag<<<1, 1, 0, c>>>(flags + 2);
}

static void submit_value(const char *name, cudaStream_t stream, int *flag) {
    decltype(cuStreamWriteValue32) *function;
    if (cudaGetDriverEntryPointByVersion(name, (void **)&function, 12000, cudaEnableDefault) ||
        function(stream, (CUdeviceptr)flag, 1, 0))
        exit(1);
}

CASE(stream_raises_flag) {
    Buffer<> data(2), flag(1);
    Stream a, b, aside;
    await_and_consume<<<1, 1, 0, b>>>(flag, data); // stream_raises_flag: stream-race
    produce<<<1, 1, 0, bug ? aside : a>>>(data);   // stream_raises_flag: note
    submit_value("cuStreamWriteValue32", a, flag);
}

__global__ void produce_and_stay(int *data, volatile int *raised, volatile int *let_go) {
    *data = 7;
    __threadfence();
    *raised = 1;
    while (let_go && !*let_go) continue;
}

CASE(stream_awaits_flag) {
    Buffer<> data(2), flags(2);
    Stream a, b;
    produce_and_stay<<<1, 1, 0, a>>>(data, flags, bug ? nullptr : flags + 1); // stream_awaits_flag: note
    if (!bug) submit_value("cuStreamWaitValue32", b, flags);
    consume<<<1, 1, 0, b>>>(data); // stream_awaits_flag: stream-race
    submit_value("cuStreamWriteValue32", b, flags + 1);
}

struct HostFlag {
    volatile int *flag;
    HostFlag() { cudaMallocHost((void **)&flag, sizeof *flag), *flag = 0; }
    HostFlag(const HostFlag &) = delete;
    ~HostFlag() { cudaFreeHost((void *)flag); }
    void await() const {
        while (!*flag) continue;
    }
};

CASE(host_raises_flag) {
    Buffer<> data(2);
    HostFlag host;
    Stream a, b;
    await_flag<<<1, 1, 0, b>>>(host.flag);
    consume<<<1, 1, 0, b>>>(data); // host_raises_flag: stream-race
    produce<<<1, 1, 0, a>>>(data); // host_raises_flag: note
    if (!bug) cudaStreamSynchronize(a);
    *host.flag = 1;
    cudaStreamSynchronize(b);
}

CASE(host_awaits_flag) {
    Buffer<> data(2);
    HostFlag host;
    Stream a, b, aside;
    produce<<<1, 1, 0, bug ? aside : a>>>(data); // host_awaits_flag: note
    raise_flag<<<1, 1, 0, a>>>(host.flag);
    host.await();
    consume<<<1, 1, 0, b>>>(data); // host_awaits_flag: stream-race
}

struct Fetch {
    enum { COUNT = 4096, BYTES = COUNT * sizeof(int) };
    Buffer<> data{COUNT};
    int *result;
    explicit Fetch(cudaStream_t stream) {
        cudaMallocHost(&result, BYTES);
        cudaMemcpyAsync(result, data, BYTES, cudaMemcpyDefault, stream);
    }
    Fetch(const Fetch &) = delete;
    ~Fetch() { cudaFreeHost(result); }
};

CASE(kernel_announces_copy) {
    HostFlag host;
    Stream a, aside;
    Fetch fetch(bug ? aside : a);
    raise_flag<<<1, 1, 0, a>>>(host.flag);
    host.await();
    printf("%d\n", fetch.result[Fetch::COUNT / 2]); // kernel_announces_copy: host-race
}

CASE(stream_announces_copy) {
    HostFlag host;
    Stream a, aside;
    Fetch fetch(bug ? aside : a);
    submit_value("cuStreamWriteValue32", a, (int *)host.flag);
    host.await();
    printf("%d\n", fetch.result[Fetch::COUNT / 2]); // stream_announces_copy: host-race
}

CASE(raiser_is_not_loaded) {
    Buffer<> flag(1);
    Stream a, b;
    cudaFuncAttributes attributes;
    if (!bug) cudaFuncGetAttributes(&attributes, raise_flag);
    await_flag<<<1, 1, 0, b>>>(flag); // raiser_is_not_loaded: note
    raise_flag<<<1, 1, 0, a>>>(flag); // raiser_is_not_loaded: hidden-wait
}

/* Only the new kernel waits for the old one, and the host goes on. */
CASE(host_awaits_unloaded) {
    HostFlag host;
    Buffer<> other(1);
    Stream a, b;
    await_flag<<<1, 1, 0, b>>>(host.flag); // host_awaits_unloaded: note
    raise_flag<<<1, 1, 0, a>>>(other);     // host_awaits_unloaded: hidden-wait
    if (bug) cudaStreamSynchronize(a);
    *host.flag = 1;
    cudaDeviceSynchronize();
}

__global__ void await_for_a_while(volatile int *flag) {
    for (int i = 0; i < 1 << 22 && !*flag; i++) continue;
}

__global__ void raise_from_stack(volatile int *flag, int index) {
    volatile int words[1024];
    words[index] = 1;
    *flag = words[index];
}

/* A kernel that gives up only makes the launch late. */
CASE(raiser_needs_more_stack) {
    Buffer<> flag(1);
    Stream a, b;
    (bug ? await_flag : await_for_a_while)<<<1, 1, 0, b>>>(flag); // raiser_needs_more_stack: note
    raise_from_stack<<<1, 1, 0, a>>>(flag, 5);                    // raiser_needs_more_stack: hidden-wait
}

int main(int count, char **arguments) {
    if (count < 2 || !strstr(arguments[1], "loaded")) setenv("CUDA_MODULE_LOADING", "EAGER", 1);
    return run_case(count, arguments);
}
