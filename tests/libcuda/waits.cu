// nvcc: -lcuda
// Which calls wait for a kernel in an unrelated non-blocking stream. A thread that makes no CUDA call
// releases it after 120 ms, and its loop is bounded.
#include <atomic>
#include <thread>

#include "recorded.h"

__global__ void held(volatile int *go) {
    for (int i = 0; i < 100000000 && !*go;) i++;
}

__global__ void nothing() {}

__global__ void never_loaded() {}

template <int WORDS> __global__ void local(int *index) {
    volatile int words[WORDS];
    if (!index) return;
    for (int i = 0; i < WORDS; i++) words[i] = i;
    *index = words[*index];
}

__device__ int variable;
static volatile int *go;
static cudaStream_t busy;

template <class F> static void waits(const char *label, F f) {
    *go = 0;
    held<<<1, 1, 0, busy>>>(go);
    cudaStreamQuery(busy);
    std::atomic<bool> done(false);

    std::thread t([&] {
        for (int i = 0; i < 120 && !done; i++) usleep(1000);
        *go = 1;
    });

    const char *r = f();
    bool waited = *go;
    done = true;
    t.join();
    MUST(cudaStreamSynchronize(busy));
    cudaGetLastError();
    printf("%s: %s, %s\n", label, r, waited ? "waits" : "returns");
}
#define W(...) waits(#__VA_ARGS__, [&] { return nameOf(__VA_ARGS__); })

int main() {
    MUST(cudaMallocHost((void **)&go, 4));
    MUST(cudaStreamCreateWithFlags(&busy, cudaStreamNonBlocking));
    *go = 1;
    held<<<1, 1, 0, busy>>>(go);
    nothing<<<1, 1>>>();
    MUST(cudaDeviceSynchronize());

    void *d, *m, *h, *pooled;
    cudaArray_t a;
    cudaChannelFormatDesc c = cudaCreateChannelDesc<float>();
    void *reg = aligned_alloc(4096, 4096);
    CUcontext ctx;
    CUevent e;
    cudaStream_t idle;
    cudaFuncAttributes fa;
    int x = 0;

    MUST(cuCtxGetCurrent(&ctx));
    MUST(cuEventCreate(&e, 0));
    MUST(cudaStreamCreateWithFlags(&idle, cudaStreamNonBlocking));
    MUST(cudaMallocAsync(&pooled, 64, idle));
    MUST(cudaDeviceSynchronize());

    W(cudaMalloc(&d, 64 * MB));
    W(cudaMallocManaged(&m, MB));
    W(cudaMallocHost(&h, 8 * MB));
    W(cudaHostRegister(reg, 4096, 0));
    W(cudaMallocArray(&a, &c, 64, 64));

    cudaResourceDesc r = {};
    r.resType = cudaResourceTypeArray;
    r.res.array.array = a;
    cudaTextureDesc td = {};
    cudaTextureObject_t tex;

    W(cudaCreateTextureObject(&tex, &r, &td, 0));
    W(cudaDestroyTextureObject(tex));
    W(cudaFreeArray(a));
    W(cudaFree(0));
    W(cudaFree(pooled));

    W(cudaFuncGetAttributes(&fa, never_loaded));
    W(cudaMemcpyToSymbol(variable, &x, 4));
    W(cudaDeviceSetCacheConfig(cudaFuncCachePreferL1));
    W(cudaDeviceSetLimit(cudaLimitStackSize, 2048));
    W(cudaDeviceSetLimit(cudaLimitMaxL2FetchGranularity, 32));
    W(cudaMemAdvise(m, MB, cudaMemAdviseSetReadMostly, cudaMemLocation{cudaMemLocationTypeDevice, 0}));

    CUmodule mod;
    CUlibrary lib;
    CUkernel k;
    CUfunction f;
    W(cuModuleLoadData(&mod, STORE_PTX));
    W(cuModuleUnload(mod));
    MUST(cuLibraryLoadData(&lib, STORE_PTX, 0, 0, 0, 0, 0, 0));
    MUST(cuLibraryGetKernel(&k, lib, "k"));
    W(cuKernelGetFunction(&f, k));
    W(cuLibraryUnload(lib));

    CUmemAllocationProp prop = {};
    prop.type = CU_MEM_ALLOCATION_TYPE_PINNED;
    prop.location = {CU_MEM_LOCATION_TYPE_DEVICE, 0};
    CUmemAccessDesc rw = {prop.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    CUmemGenericAllocationHandle slab;
    CUdeviceptr va;

    MUST(cuMemAddressReserve(&va, 2 * MB, 0, 0, 0));
    MUST(cuMemCreate(&slab, 2 * MB, &prop, 0));
    MUST(cuMemMap(va, 2 * MB, 0, slab, 0));
    W(cuMemSetAccess(va, 2 * MB, &rw, 1));
    W(cuMemUnmap(va, 2 * MB));
    W(cuMemRelease(slab));

    W(cuCtxRecordEvent(ctx, e));
    W((cuEventRecord(e, busy), cuCtxWaitEvent(ctx, e)));
    auto launch = [&](void (*kernel)(int *)) {
        kernel<<<1, 1, 0, idle>>>(nullptr);
        return cudaGetLastError();
    };
    MUST(launch(local<128>)); // So that compiling it does not pass for a wait.
    W(launch(local<128>));
    W(launch(local<1024>));
    W(launch(local<1024>));
    W(cudaDeviceSetLimit(cudaLimitStackSize, 4096));
    W(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 16 * MB));
    const char *no_variables = HEAD ".visible .entry k() { ret; }";
    W(cuModuleLoadData(&mod, no_variables));
    W(cuModuleUnload(mod));
    W(cudaStreamDestroy(idle));
    W(cudaCtxResetPersistingL2Cache());
}
