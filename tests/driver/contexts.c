/* Devices, contexts and entry points. */
#include <cudaTypedefs.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/driver/cases.h"

static CUcontext current(void) {
    CUcontext context;
    OK(cuCtxGetCurrent(&context));
    return context;
}

static bool is_active(CUdevice device) {
    unsigned flags;
    int active;
    OK(cuDevicePrimaryCtxGetState(device, &flags, &active));
    return active;
}

CASE(starting) {
    int number;
    const char *text;
    CUdeviceptr data;
    OK(cuDriverGetVersion(&number));
    EQUAL(number, 13000);
    OK(cuGetErrorName(CUDA_ERROR_INVALID_CONTEXT, &text));
    EQUAL(strcmp(text, "CUDA_ERROR_INVALID_CONTEXT"), 0);
    OK(cuGetErrorString(CUDA_ERROR_OUT_OF_MEMORY, &text));
    EQUAL(strcmp(text, "out of memory"), 0);
    FAILS(cuGetErrorString(9, &text), INVALID_VALUE);
    EQUAL(text, NULL);
    FAILS(cuDeviceGetCount(&number), NOT_INITIALIZED);
    FAILS(cuMemAlloc(&data, 4), NOT_INITIALIZED);
    FAILS(cuInit(1), INVALID_VALUE);
    OK(cuInit(0));
    FAILS(cuMemAlloc(&data, 4), INVALID_CONTEXT);
    FAILS(cuStreamSynchronize(NULL), INVALID_CONTEXT);
    TRUE(!is_active(0));
    if (!fork())
        _exit(cuInit(0) != CUDA_ERROR_NOT_INITIALIZED ||
              cuDeviceGetCount(&number) != CUDA_ERROR_NOT_INITIALIZED);
    wait(&number);
    EQUAL(number, 0);
}

CASE(devices) {
    int number, minor;
    char name[32];
    CUuuid uuids[2];
    OK(cuInit(0));
    OK(cuDeviceGetCount(&number));
    EQUAL(number, 2);
    FAILS(cuDeviceGet(&number, 2), INVALID_DEVICE);
    OK(cuDeviceGetName(name, 12, 1));
    EQUAL(strcmp(name, "NVIDIA H100"), 0);
    OK(cuDeviceComputeCapability(&number, &minor, 0));
    EQUAL(10 * number + minor, 90);
    OK(cuDeviceGetAttribute(&number, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 0));
    EQUAL(number, 132);
    for (int i = 0; i < 2; i++) OK(cuDeviceGetUuid(&uuids[i], i));
    TRUE(memcmp(&uuids[0], &uuids[1], sizeof *uuids));
    OK(cuDeviceGetPCIBusId(name, sizeof name, 1));
    OK(cuDeviceGetByPCIBusId(&number, name));
    EQUAL(number, 1);
}

CASE(context_stack) {
    CUcontext first = start(), second, popped;
    CUdevice device;
    unsigned flags;
    FAILS(cuCtxCreate(&second, NULL, CU_CTX_SCHED_SPIN | CU_CTX_SCHED_YIELD, 0), INVALID_VALUE);
    OK(cuCtxCreate(&second, NULL, CU_CTX_SCHED_YIELD, 1));
    OK(cuCtxGetFlags(&flags));
    EQUAL(flags, CU_CTX_SCHED_YIELD);
    OK(cuCtxGetDevice(&device));
    EQUAL(device, 1);
    OK(cuCtxPushCurrent(first));
    OK(cuCtxSetCurrent(second));
    OK(cuCtxPopCurrent(&popped));
    EQUAL(popped, second);
    EQUAL(current(), second);
    OK(cuCtxDestroy(second));
    EQUAL(current(), first);
    FAILS(cuCtxPushCurrent(second), INVALID_CONTEXT);
    OK(cuCtxSetCurrent(NULL));
    EQUAL(current(), NULL);
    FAILS(cuCtxPopCurrent(&popped), INVALID_CONTEXT);
}

CASE(primary_context) {
    CUcontext context, again;
    CUdeviceptr data;
    unsigned flags;
    OK(cuInit(0));
    FAILS(cuDevicePrimaryCtxRelease(0), INVALID_CONTEXT);
    OK(cuDevicePrimaryCtxSetFlags(0, CU_CTX_SCHED_BLOCKING_SYNC));
    OK(cuDevicePrimaryCtxRetain(&context, 0));
    OK(cuDevicePrimaryCtxRetain(&again, 0));
    EQUAL(again, context);
    EQUAL(current(), NULL);
    OK(cuCtxSetCurrent(context));
    OK(cuCtxGetFlags(&flags));
    EQUAL(flags, CU_CTX_SCHED_BLOCKING_SYNC | CU_CTX_MAP_HOST);
    FAILS(cuCtxDestroy(context), INVALID_CONTEXT);
    data = zeroed(4);
    OK(cuDevicePrimaryCtxRelease(0));
    EQUAL(fetch(data), 0);
    OK(cuDevicePrimaryCtxRelease(0));
    TRUE(!is_active(0));
    FAILS(cuMemAlloc(&data, 4), CONTEXT_IS_DESTROYED);
    OK(cuDevicePrimaryCtxRetain(&again, 0));
    EQUAL(result_of(kernel("add"), 5), 5);
    OK(cuDevicePrimaryCtxReset(0));
    TRUE(!is_active(0));
    OK(cuDevicePrimaryCtxRelease(0));
}

static void *destroy_elsewhere(void *context) {
    EQUAL(current(), NULL);
    OK(cuCtxSetCurrent(context));
    EQUAL(result_of(kernel("add"), 3), 3);
    OK(cuCtxDestroy(context));
    start(); /* It may take the place of the old one. */
    return NULL;
}

CASE(context_ends) {
    start();
    size_t before, after, total;
    OK(cuMemGetInfo(&before, &total));
    CUcontext context = start();
    CUfunction add = kernel("add");
    CUdeviceptr data = zeroed(8 << 20);
    CUstream stream;
    OK(cuStreamCreate(&stream, 0));
    OK(cuCtxDestroy(context));
    OK(cuMemGetInfo(&after, &total));
    EQUAL(after, before);
    FAILS(cuMemFree(data), INVALID_VALUE);
    FAILS(cuStreamQuery(stream), INVALID_HANDLE);
    FAILS(launch(add, 1, NULL, zeroed(4), 1), INVALID_HANDLE);

    pthread_t thread;
    EQUAL(pthread_create(&thread, NULL, destroy_elsewhere, start()), 0);
    pthread_join(thread, NULL);
    FAILS(cuMemAlloc(&data, 4), CONTEXT_IS_DESTROYED);
}

CASE(fault) {
    start();
    CUdeviceptr data;
    OK(launch(kernel("add"), 1, NULL, 4096, 1));
    FAILS(cuCtxSynchronize(), ILLEGAL_ADDRESS);
    FAILS(cuMemAlloc(&data, 4), ILLEGAL_ADDRESS);
}

CASE(peers) {
    CUcontext first = start(), second;
    CUdeviceptr far = zeroed(4);
    OK(cuCtxCreate(&second, NULL, 0, 1));
    CUdeviceptr near = zeroed(4);
    FAILS(cuCtxDisablePeerAccess(first), PEER_ACCESS_NOT_ENABLED);
    OK(cuCtxEnablePeerAccess(first, 0));
    FAILS(cuCtxEnablePeerAccess(first, 0), PEER_ACCESS_ALREADY_ENABLED);
    OK(launch(kernel("add"), 1, NULL, far, 9));
    OK(cuMemcpyPeer(near, second, far, first, 4));
    EQUAL(fetch(near), 9);
    TRUE(!is_active(0));
}

static void *entry(const char *name, int version, cuuint64_t flags, CUdriverProcAddressQueryResult wanted) {
    void *function;
    CUdriverProcAddressQueryResult outcome;
    OK(cuGetProcAddress(name, &function, version, flags, &outcome));
    EQUAL(outcome, wanted);
    EQUAL(function == NULL, wanted != CU_GET_PROC_ADDRESS_SUCCESS);
    return function;
}

CASE(entry_points) {
    void *function;
    entry("cuMemAllocAsync", 11010, 0, CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT);
    entry("cuMemAlloc_v2", 13000, 0, CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND);
    FAILS(cuGetProcAddress("cuInit", &function, 99000, 0, NULL), INVALID_VALUE);
    OK(((PFN_cuInit_v2000)entry("cuInit", 13000, 0, 0))(0));
    CUcontext context;
    CUdevice device;
    OK(((PFN_cuCtxCreate_v3020)entry("cuCtxCreate", 11030, 0, 0))(&context, 0, 1));
    start();
    OK(((PFN_cuCtxGetDevice_v2000)entry("cuCtxGetDevice", 12090, 0, 0))(&device));
    EQUAL(device, 0);
    OK(((PFN_cuCtxGetDevice_v13000)entry("cuCtxGetDevice", 13000, 0, 0))(&device, context));
    EQUAL(device, 1);

    unsigned long long ids[3];
    OK(cuStreamGetId(CU_STREAM_PER_THREAD, &ids[0]));
    OK(((PFN_cuStreamGetId_v12000)entry("cuStreamGetId", 13000, CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM,
                                        0))(NULL, &ids[1]));
    OK(((PFN_cuStreamGetId_v12000)entry("cuStreamGetId", 13000, 0, 0))(NULL, &ids[2]));
    TRUE(ids[0] == ids[1] && ids[0] != ids[2]);
}

CASE(private_tables) {
    const void *table;
    start();
    for (int i = 0; i < 2; i++) FAILS(cuGetExportTable(&table, &(CUuuid){0}), NOT_SUPPORTED);
}

CASE(refusal) {
    CUmemGenericAllocationHandle group;
    start();
    for (int i = 0; i < 2; i++) FAILS(cuMulticastCreate(&group, NULL), NOT_SUPPORTED);
}
