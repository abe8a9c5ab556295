/* Modules, libraries, links and launches. */
#include "tests/driver/cases.h"

static CUfunction find(CUmodule module, const char *name) {
    CUfunction function;
    OK(cuModuleGetFunction(&function, module, name));
    return function;
}

static int attribute(CUfunction function, CUfunction_attribute which) {
    int value;
    OK(cuFuncGetAttribute(&value, which, function));
    return value;
}

CASE(modules) {
    start();
    size_t bytes;
    CUmodule from_text, from_fatbin, owner;
    CUfunction function;
    CUdeviceptr counter;
    unsigned count;
    char *text = read_fixture("kernels.ptx", &bytes);
    OK(cuModuleLoadData(&from_text, text));
    free(text);
    OK(cuModuleLoad(&from_fatbin, fixture("kernels.fatbin")));
    FAILS(cuModuleLoad(&owner, fixture("missing")), FILE_NOT_FOUND);
    FAILS(cuModuleGetFunction(&function, from_text, "missing"), NOT_FOUND);
    FAILS(cuModuleGetGlobal(&counter, &bytes, from_text, "missing"), NOT_FOUND);
    OK(cuModuleGetFunctionCount(&count, from_fatbin));
    EQUAL(count, 5);
    OK(cuModuleGetGlobal(&counter, &bytes, from_text, "counter"));
    EQUAL(bytes, 4);
    OK(cuMemsetD32(counter, 100, 1));
    EQUAL(result_of(find(from_text, "count"), 2), 102);
    EQUAL(result_of(find(from_fatbin, "count"), 2), 42);

    function = find(from_fatbin, "reverse");
    OK(cuFuncGetModule(&owner, function));
    EQUAL(owner, from_fatbin);
    EQUAL(attribute(function, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK), 96);
    EQUAL(attribute(function, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES), 384);
    OK(cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 100000));
    EQUAL(attribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES), 100000);
    CUdeviceptr data = zeroed(384);
    OK(launch(function, 96, NULL, data, 1000));
    OK(cuModuleUnload(from_fatbin));
    EQUAL(fetch(data), 1095);
    FAILS(launch(function, 1, NULL, data, 0), INVALID_HANDLE);
    function = find(from_text, "add");
    start();
    FAILS(launch(function, 1, NULL, data, 0), INVALID_HANDLE);
}

CASE(bad_modules) {
    start();
    CUmodule module;
    char log[200];
    void *values[] = {log, (void *)sizeof log};
    CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    FAILS(cuModuleLoadData(&module, "hello"), INVALID_IMAGE);
    FAILS(cuModuleLoadDataEx(&module, ".version 8.0\n.target sm_90\n.address_size 64\n.entry (", 2, options,
                             values),
          INVALID_PTX);
    TRUE(strstr(log, "line 4"));
    EQUAL(values[1], strlen(log));

#define ONE_BAD_KERNEL ".version 8.0\n.target sm_90\n.address_size 64\n.entry bad() { frobnicate; }\n"
    values[1] = (void *)sizeof log;
    FAILS(cuModuleLoadDataEx(&module, ONE_BAD_KERNEL, 2, options, values), INVALID_PTX);
    TRUE(strstr(log, "frobnicate"));
    FAILS(cuModuleLoadData(&module, ONE_BAD_KERNEL ".entry good() { ret; }"), INVALID_PTX);
    /* What is valid, but which softwarp does not run, fails only its own kernel. */
    OK(cuModuleLoadData(&module, ".version 8.0\n.target sm_90\n.entry good() { ret; }\n"
                                 ".entry bad() { .reg .b32 r; .reg .b64 t; txq.num_samples.b32 r, [t]; }"));
    OK(launch(find(module, "good"), 1, NULL, 0, 0));
    FAILS(launch(find(module, "bad"), 1, NULL, 0, 0), INVALID_PTX);
    OK(cuGetErrorName(CUDA_ERROR_INVALID_PTX, &(const char *){0})); /* Unread, it would fail the run. */
}

CASE(plain_cubin) {
    start();
    CUmodule module;
    size_t bytes;
    char *cubin = read_fixture("kernels.cubin", &bytes);
    for (int i = 0; i < 2; i++) FAILS(cuModuleLoadData(&module, cubin), NO_BINARY_FOR_GPU);
    free(cubin);
}

CASE(old_ptx) {
    start();
    CUmodule module;
    OK(cuModuleLoadData(
        &module, ".version 1.4\n.target sm_13\n"
                 ".entry put(.param .u64 data, .param .s32 value) {\n"
                 ".reg .u64 %rd; .reg .u32 %r;\n"
                 "ld.param.u64 %rd, [data]; ld.param.s32 %r, [value]; st.global.s32 [%rd], %r; exit; }"));
    EQUAL(result_of(find(module, "put"), 14), 14);
}

CASE(libraries) {
    CUlibrary library, owner;
    CUkernel count;
    CUfunction function;
    CUmodule module;
    CUdeviceptr managed;
    CUstream stream;
    int threads;
    OK(cuInit(0));
    OK(cuLibraryLoadFromFile(&library, fixture("kernels.fatbin"), NULL, NULL, 0, NULL, NULL, 0));
    OK(cuLibraryGetKernel(&count, library, "count"));
    OK(cuKernelGetLibrary(&owner, count));
    EQUAL(owner, library);
    FAILS(cuKernelGetFunction(&function, count), INVALID_CONTEXT);
    start();
    OK(cuKernelGetAttribute(&threads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, count, 0));
    EQUAL(threads, 1024);
    OK(cuKernelGetFunction(&function, count));
    EQUAL(result_of(function, 1), 41);
    OK(cuLibraryGetManaged(&managed, NULL, library, "shared_with_host"));
    EQUAL(*(int *)managed, 7);
    OK(cuStreamCreate(&stream, 0));

    start();
    EQUAL(result_of((CUfunction)count, 5), 45);
    OK(launch((CUfunction)count, 1, stream, managed, 1));
    OK(cuStreamSynchronize(stream));
    EQUAL(*(int *)managed, 42);
    OK(cuLibraryGetModule(&module, library));
    FAILS(cuModuleUnload(module), NOT_PERMITTED);
    OK(cuLibraryUnload(library));
}

CASE(links) {
    static const struct {
        const char *name;
        CUjitInputType type;
    } callees[] = {{"callee.ptx", CU_JIT_INPUT_PTX},
                   {"callee.fatbin", CU_JIT_INPUT_FATBINARY},
                   {"callee.o", CU_JIT_INPUT_OBJECT},
                   {"callee.a", CU_JIT_INPUT_LIBRARY}};
    start();
    CUlinkState link;
    void *cubin;
    size_t bytes;
    for (int i = 0; i < 4; i++) {
        CUmodule module;
        OK(cuLinkCreate(0, NULL, NULL, &link));
        OK(cuLinkAddFile(link, CU_JIT_INPUT_PTX, fixture("caller.ptx"), 0, NULL, NULL));
        FAILS(cuLinkAddFile(link, CU_JIT_INPUT_CUBIN, fixture("kernels.cubin"), 0, NULL, NULL),
              NO_BINARY_FOR_GPU);
        OK(cuLinkAddFile(link, callees[i].type, fixture(callees[i].name), 0, NULL, NULL));
        OK(cuLinkComplete(link, &cubin, &bytes));
        char *copy = memcpy(malloc(bytes), cubin, bytes);
        OK(cuLinkDestroy(link));
        OK(cuModuleLoadData(&module, copy));
        EQUAL(result_of(find(module, "call"), i), 3 * i + 1);
        TRUE(!memmem(copy, bytes, "triple", strlen("triple")));
        copy[bytes / 2] ^= 1;
        FAILS(cuModuleLoadData(&module, copy), NO_BINARY_FOR_GPU);
        free(copy);
    }

    char log[300];
    void *values[] = {log, (void *)sizeof log};
    OK(cuLinkCreate(2, (CUjit_option[]){CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES}, values,
                    &link));
    OK(cuLinkAddFile(link, CU_JIT_INPUT_PTX, fixture("caller.ptx"), 0, NULL, NULL));
    FAILS(cuLinkComplete(link, &cubin, &bytes), INVALID_SOURCE);
    TRUE(strstr(log, "calls triple"));
    FAILS(cuLinkAddFile(link, CU_JIT_INPUT_PTX, fixture("callee.ptx"), 0, NULL, NULL), INVALID_VALUE);
    values[1] = (void *)sizeof log;
    OK(cuLinkCreate(2, (CUjit_option[]){CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES}, values,
                    &link));
    OK(cuLinkAddFile(link, CU_JIT_INPUT_PTX, fixture("callee.ptx"), 0, NULL, NULL));
    FAILS(cuLinkAddFile(link, CU_JIT_INPUT_PTX, fixture("callee.ptx"), 0, NULL, NULL), INVALID_SOURCE);
    TRUE(strstr(log, "'triple' is defined both"));
}

CASE(padded_arguments) {
    start();
    CUdeviceptr padded[] = {zeroed(256), 1};
    size_t bytes = sizeof padded;
    void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, padded, CU_LAUNCH_PARAM_BUFFER_SIZE, &bytes,
                     CU_LAUNCH_PARAM_END};
    FAILS(cuLaunchKernel(kernel("add"), 1, 1, 1, 64, 1, 1, 0, NULL, NULL, extra), LAUNCH_OUT_OF_RESOURCES);
}

CASE(launches) {
    start();
    CUfunction add = kernel("add");
    struct {
        CUdeviceptr data;
        int value;
    } packed = {zeroed(256), 1};
    size_t bytes = sizeof packed.data + sizeof packed.value;
    void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &packed, CU_LAUNCH_PARAM_BUFFER_SIZE, &bytes,
                     CU_LAUNCH_PARAM_END};
    void *arguments[] = {&packed.data, &packed.value};
    FAILS(launch(add, 1025, NULL, packed.data, 1), INVALID_VALUE);
    FAILS(cuLaunchKernel(add, 1, 1, 1, 1, 1, 1, 0, NULL, arguments, extra), INVALID_VALUE);
    OK(cuLaunchKernel(add, 1, 1, 1, 64, 1, 1, 0, NULL, NULL, extra));
    packed.value = 10;
    OK(cuLaunchCooperativeKernel(add, 1, 1, 1, 64, 1, 1, 0, NULL, arguments));
    FAILS(cuLaunchCooperativeKernel(add, 100000, 1, 1, 64, 1, 1, 0, NULL, arguments),
          COOPERATIVE_LAUNCH_TOO_LARGE);
    CUlaunchAttribute cluster = {CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, .value.clusterDim = {2, 1, 1}};
    FAILS(cuLaunchKernelEx(&(CUlaunchConfig){3, 1, 1, 64, 1, 1, 0, NULL, &cluster, 1}, add, arguments, NULL),
          INVALID_CLUSTER_SIZE);
    OK(cuFuncSetBlockShape(add, 64, 1, 1));
    OK(cuParamSetv(add, 0, &packed.data, sizeof packed.data));
    OK(cuParamSeti(add, sizeof packed.data, 100));
    OK(cuParamSetSize(add, 12));
    OK(cuLaunchGrid(add, 1, 1));
    EQUAL(fetch(packed.data + 252), 111);
}

static size_t much_for_large_blocks(int threads) { return threads > 256 ? 1 << 20 : 0; }

CASE(occupancy) {
    start();
    CUfunction add = kernel("add");
    int blocks, threads;
    OK(cuOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, add, 512, 0));
    EQUAL(blocks, 4);
    OK(cuOccupancyMaxPotentialBlockSize(&blocks, &threads, add, NULL, 0, 0));
    TRUE(threads == 1024 && blocks == 2 * 132);
    OK(cuOccupancyMaxPotentialBlockSize(&blocks, &threads, add, NULL, 0, 700));
    TRUE(threads == 512 && blocks == 4 * 132);
    OK(cuOccupancyMaxPotentialBlockSize(&blocks, &threads, add, much_for_large_blocks, 0, 0));
    TRUE(threads == 256 && blocks == 8 * 132);
}
