/* Allocations, copies, virtual memory, arrays and textures. */
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/driver/cases.h"

#define PAGE ((size_t)2 << 20)

static const CUmemAllocationProp on_device = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                              .requestedHandleTypes =
                                                  CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR,
                                              .location = {CU_MEM_LOCATION_TYPE_DEVICE, 0}};
static const CUmemAccessDesc for_device = {{CU_MEM_LOCATION_TYPE_DEVICE, 0},
                                           CU_MEM_ACCESS_FLAGS_PROT_READWRITE};

static uint64_t attribute(CUpointer_attribute which, CUdeviceptr address) {
    uint64_t value = 0;
    OK(cuPointerGetAttribute(&value, which, address));
    return value;
}

CASE(pointers) {
    CUcontext context = start();
    CUdeviceptr data, managed, base;
    void *pinned;
    size_t bytes;
    FAILS(cuMemAlloc(&data, 0), INVALID_VALUE);
    FAILS(cuMemAlloc(&data, (size_t)1 << 50), OUT_OF_MEMORY);
    OK(cuMemAlloc(&data, 1000));
    OK(cuMemAllocManaged(&managed, 8, CU_MEM_ATTACH_GLOBAL));
    OK(cuMemHostAlloc(&pinned, 8, CU_MEMHOSTALLOC_DEVICEMAP));
    OK(cuMemGetAddressRange(&base, &bytes, data + 999));
    TRUE(base == data && bytes == 1000);
    EQUAL(attribute(CU_POINTER_ATTRIBUTE_CONTEXT, data), context);
    EQUAL(attribute(CU_POINTER_ATTRIBUTE_MEMORY_TYPE, data), CU_MEMORYTYPE_DEVICE);
    EQUAL(attribute(CU_POINTER_ATTRIBUTE_MEMORY_TYPE, (CUdeviceptr)pinned), CU_MEMORYTYPE_HOST);
    EQUAL(attribute(CU_POINTER_ATTRIBUTE_IS_MANAGED, managed), 1);
    EQUAL(attribute(CU_POINTER_ATTRIBUTE_HOST_POINTER, managed + 4), managed + 4);
    FAILS(cuPointerGetAttribute(&base, CU_POINTER_ATTRIBUTE_HOST_POINTER, data), INVALID_VALUE);
    OK(cuPointerSetAttribute(&(int){1}, CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, data));
    EQUAL(attribute(CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, data), 1);

    uint64_t id = attribute(CU_POINTER_ATTRIBUTE_BUFFER_ID, data);
    OK(cuMemFree(data));
    CUpointer_attribute type = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
    unsigned answers[2] = {9, 9};
    FAILS(cuPointerGetAttribute(answers, type, data), INVALID_VALUE);
    OK(cuPointerGetAttributes(1, &type, (void *[]){answers}, data));
    TRUE(answers[0] == 0 && answers[1] == 9);
    TRUE(attribute(CU_POINTER_ATTRIBUTE_BUFFER_ID, zeroed(1000)) != id);
}

/* As on a GPU, nothing shows. driver_test.sh has `softwarp check` find it. */
CASE(small_overrun) {
    start();
    CUdeviceptr data = zeroed(10 * sizeof(int));
    OK(launch(kernel("add"), 11, NULL, data, 1));
    EQUAL(fetch(data), 1);
}

CASE(copies) {
    start();
    CUdeviceptr rows;
    size_t pitch;
    FAILS(cuMemAllocPitch(&rows, &pitch, 16, 4, 3), INVALID_VALUE);
    OK(cuMemAllocPitch(&rows, &pitch, 16, 4, 4));
    OK(cuMemsetD2D32(rows, pitch, 0x11112222, 4, 4));
    OK(cuMemsetD2D16Async(rows + pitch + 2, pitch, 0xabcd, 1, 2, NULL));
    FAILS(cuMemsetD32(rows + 1, 0, 1), INVALID_VALUE);
    FAILS(cuMemcpyHtoD(rows + 4 * pitch - 2, &pitch, 4), INVALID_VALUE);
    uint16_t host[3][4] = {0};
    CUDA_MEMCPY2D copy = {.srcMemoryType = CU_MEMORYTYPE_DEVICE,
                          .srcDevice = rows,
                          .srcPitch = pitch,
                          .srcY = 2,
                          .dstMemoryType = CU_MEMORYTYPE_HOST,
                          .dstHost = host,
                          .dstPitch = sizeof *host,
                          .dstXInBytes = 2,
                          .dstY = 1,
                          .WidthInBytes = 4,
                          .Height = 2};
    OK(cuMemcpy2D(&copy));
    EQUAL(memcmp(host, (uint16_t[3][4]){{0}, {0, 0x2222, 0xabcd}, {0, 0x2222, 0x1111}}, sizeof host), 0);
    copy.dstPitch = 2;
    FAILS(cuMemcpy2D(&copy), INVALID_VALUE);

    CUarray array;
    int source[2][2][2] = {{{1, 2}, {3, 4}}, {{5, 6}, {7, 8}}}, found[3] = {0};
    OK(cuArray3DCreate(&array, &(CUDA_ARRAY3D_DESCRIPTOR){4, 2, 2, CU_AD_FORMAT_SIGNED_INT16, 2, 0}));
    OK(cuMemcpy3D(&(CUDA_MEMCPY3D){.srcMemoryType = CU_MEMORYTYPE_HOST,
                                   .srcHost = source,
                                   .srcPitch = 8,
                                   .srcHeight = 2,
                                   .dstMemoryType = CU_MEMORYTYPE_ARRAY,
                                   .dstArray = array,
                                   .dstXInBytes = 8,
                                   .WidthInBytes = 8,
                                   .Height = 2,
                                   .Depth = 2}));
    OK(cuMemcpy3D(&(CUDA_MEMCPY3D){.srcMemoryType = CU_MEMORYTYPE_ARRAY,
                                   .srcArray = array,
                                   .srcXInBytes = 12,
                                   .srcZ = 1,
                                   .dstMemoryType = CU_MEMORYTYPE_HOST,
                                   .dstHost = found,
                                   .dstXInBytes = 4,
                                   .dstPitch = 8,
                                   .WidthInBytes = 4,
                                   .Height = 1,
                                   .Depth = 1}));
    TRUE(found[0] == 0 && found[1] == 6);
    OK(cuArrayCreate(&array, &(CUDA_ARRAY_DESCRIPTOR){8, 0, CU_AD_FORMAT_SIGNED_INT32, 1}));
    OK(cuMemcpyHtoA(array, 0, source, sizeof source));
    OK(cuMemcpyAtoD(rows, array, 20, 4));
    EQUAL(fetch(rows), 6);
    FAILS(cuMemcpyAtoH(found, array, 28, 8), INVALID_VALUE);
}

static float sample(CUtexObject texture, float x, float y) {
    CUdeviceptr result = zeroed(4);
    float value;
    OK(cuLaunchKernel(kernel("sample"), 1, 1, 1, 1, 1, 1, 0, NULL, (void *[]){&result, &texture, &x, &y},
                      NULL));
    OK(cuMemcpyDtoH(&value, result, sizeof value));
    return value;
}

CASE(textures) {
    start();
    CUDA_RESOURCE_DESC resource = {.resType = CU_RESOURCE_TYPE_ARRAY}, resource_back;
    CUDA_TEXTURE_DESC sampler = {.filterMode = CU_TR_FILTER_MODE_LINEAR,
                                 .flags = CU_TRSF_NORMALIZED_COORDINATES},
                      back;
    CUDA_ARRAY_DESCRIPTOR shape;
    CUtexObject texture;
    CUsurfObject surface;
    CUarray *array = &resource.res.array.hArray;
    FAILS(cuArrayCreate(array, &(CUDA_ARRAY_DESCRIPTOR){2, 2, CU_AD_FORMAT_FLOAT, 3}), INVALID_VALUE);
    OK(cuArray3DCreate(
        array, &(CUDA_ARRAY3D_DESCRIPTOR){2, 2, 0, CU_AD_FORMAT_FLOAT, 1, CUDA_ARRAY3D_SURFACE_LDST}));
    OK(cuArrayGetDescriptor(&shape, *array));
    TRUE(shape.Format == CU_AD_FORMAT_FLOAT && shape.NumChannels == 1 && shape.Height == 2);
    OK(cuMemcpy2D(&(CUDA_MEMCPY2D){.srcMemoryType = CU_MEMORYTYPE_HOST,
                                   .srcHost = (float[]){1, 2, 3, 4},
                                   .srcPitch = 8,
                                   .dstMemoryType = CU_MEMORYTYPE_ARRAY,
                                   .dstArray = *array,
                                   .WidthInBytes = 8,
                                   .Height = 2}));
    OK(cuSurfObjectCreate(&surface, &resource));
    OK(cuLaunchKernel(kernel("paint"), 1, 1, 1, 1, 1, 1, 0, NULL, (void *[]){&surface, &(float){10}}, NULL));
    OK(cuTexObjectCreate(&texture, &resource, &sampler, NULL));
    TRUE(sample(texture, 0.5F, 0.5F) == 4);
    OK(cuTexObjectGetTextureDesc(&back, texture));
    TRUE(back.flags == sampler.flags && back.filterMode == sampler.filterMode);

    resource = (CUDA_RESOURCE_DESC){.resType = CU_RESOURCE_TYPE_PITCH2D,
                                    .res.pitch2D = {zeroed(1024), CU_AD_FORMAT_UNSIGNED_INT8, 1, 4, 2, 512}};
    OK(cuMemsetD8(resource.res.pitch2D.devPtr + 513, 255, 1));
    OK(cuTexObjectCreate(&texture, &resource, &(CUDA_TEXTURE_DESC){0}, NULL));
    TRUE(sample(texture, 1, 1) == 1);
    OK(cuTexObjectGetResourceDesc(&resource_back, texture));
    TRUE(resource_back.res.pitch2D.format == CU_AD_FORMAT_UNSIGNED_INT8 &&
         resource_back.res.pitch2D.pitchInBytes == 512);
}

static size_t free_bytes(void) {
    size_t bytes, total;
    OK(cuMemGetInfo(&bytes, &total));
    return bytes;
}

CASE(virtual_memory) {
    start();
    CUfunction add = kernel("add");
    size_t before = free_bytes(), granularity;
    CUmemGenericAllocationHandle slab, retained;
    CUdeviceptr range, next;
    unsigned long long access;
    OK(cuMemGetAllocationGranularity(&granularity, &on_device, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
    EQUAL(granularity, PAGE);
    FAILS(cuMemCreate(&slab, 4096, &on_device, 0), INVALID_VALUE);
    FAILS(cuMemCreate(&slab, (size_t)1 << 40, &on_device, 0), OUT_OF_MEMORY);
    OK(cuMemCreate(&slab, PAGE, &on_device, 0));
    EQUAL(before - free_bytes(), PAGE);
    OK(cuMemAddressReserve(&range, 3 * PAGE, 1 << 30, 0, 0));
    EQUAL(range % (1 << 30), 0);
    OK(cuMemAddressReserve(&next, PAGE, 0, range + 3 * PAGE, 0));
    EQUAL(next, range + 3 * PAGE);
    for (int i = 0; i < 2; i++) OK(cuMemMap(range + i * PAGE, PAGE, 0, slab, 0));
    FAILS(cuMemMap(range, PAGE, 0, slab, 0), INVALID_VALUE);
    OK(cuMemRelease(slab));
    FAILS(cuMemsetD32(range, 0, 1), INVALID_VALUE);
    FAILS(cuMemSetAccess(range, 3 * PAGE, &for_device, 1), INVALID_VALUE);
    OK(cuMemSetAccess(range, 2 * PAGE, &for_device, 1));
    OK(cuMemGetAccess(&access, &for_device.location, range + PAGE));
    EQUAL(access, CU_MEM_ACCESS_FLAGS_PROT_READWRITE);

    /* Both mappings show the same memory, and a copy may cross from one into the other. */
    OK(cuMemcpyHtoD(range + PAGE - 4, (int[]){1, 2}, 8));
    OK(launch(add, 2, NULL, range + PAGE - 4, 10));
    EQUAL(fetch(range), 12);
    EQUAL(fetch(range + 2 * PAGE - 4), 11);
    FAILS(cuMemsetD8(range + 2 * PAGE - 4, 0, 8), INVALID_VALUE);
    EQUAL(attribute(CU_POINTER_ATTRIBUTE_RANGE_SIZE, range + PAGE), 3 * PAGE);
    OK(cuMemRetainAllocationHandle(&retained, (void *)range));
    EQUAL(retained, slab);
    OK(cuMemRelease(retained));
    FAILS(cuMemFree(range), INVALID_VALUE);
    FAILS(cuMemAddressFree(range, 3 * PAGE), INVALID_VALUE);
    OK(cuMemUnmap(range, 2 * PAGE));
    EQUAL(free_bytes(), before);
    OK(cuMemAddressFree(range, 3 * PAGE));
    OK(launch(add, 1, NULL, next, 1));
    FAILS(cuCtxSynchronize(), ILLEGAL_ADDRESS);
}

static CUdeviceptr map(CUmemGenericAllocationHandle slab) {
    CUdeviceptr range;
    OK(cuMemAddressReserve(&range, PAGE, 0, 0, 0));
    OK(cuMemMap(range, PAGE, 0, slab, 0));
    OK(cuMemSetAccess(range, PAGE, &for_device, 1));
    return range;
}

CASE(virtual_host_memory) {
    start();
    CUmemGenericAllocationHandle slab;
    CUmemAllocationProp on_host = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                   .location = {CU_MEM_LOCATION_TYPE_HOST_NUMA, 0}};
    OK(cuMemCreate(&slab, PAGE, &on_host, 0));
    CUdeviceptr range = map(slab);
    OK(cuMemSetAccess(range, PAGE, &(CUmemAccessDesc){on_host.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE},
                      1));
    *(int *)range = 5;
    OK(launch(kernel("add"), 1, NULL, range, 1));
    OK(cuCtxSynchronize());
    EQUAL(*(int *)range, 6);
    FAILS(cuMemExportToShareableHandle(&(int){0}, slab, CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, 0),
          INVALID_VALUE);
}

CASE(wide_reservations) {
    start();
    CUdeviceptr range;
    CUmemGenericAllocationHandle slab;
    OK(cuMemAddressReserve(&range, (size_t)1 << 44, 0, 0, 0));
    CUdeviceptr last = range + ((size_t)1 << 44) - PAGE;
    OK(cuMemCreate(&slab, PAGE, &on_device, 0));
    OK(cuMemMap(last, PAGE, 0, slab, 0));
    OK(cuMemSetAccess(last, PAGE, &for_device, 1));
    OK(launch(kernel("add"), 1, NULL, last, 9));
    EQUAL(fetch(last), 9);
    OK(cuMemUnmap(last, PAGE));
    OK(cuMemAddressFree(range, (size_t)1 << 44));
    for (int i = 0; i < 64; i++) OK(cuMemAddressReserve(&range, (size_t)90 << 30, 0, 0, 0));
}

CASE(more_slabs_than_files) {
    enum { COUNT = 200 };
    start();
    EQUAL(setrlimit(RLIMIT_NOFILE, &(struct rlimit){COUNT / 4, COUNT / 4}), 0);
    CUmemGenericAllocationHandle slabs[COUNT];
    CUdeviceptr ranges[COUNT];
    for (int i = 0; i < COUNT; i++) {
        OK(cuMemCreate(&slabs[i], PAGE, &on_device, 0));
        OK(cuMemsetD32((ranges[i] = map(slabs[i])) + PAGE - 4, i, 1));
    }
    /* One that is exported keeps its bytes and its mappings, and leaves its neighbours alone. */
    CUmemGenericAllocationHandle imported, fresh;
    int file;
    OK(cuMemExportToShareableHandle(&file, slabs[7], CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, 0));
    OK(cuMemImportFromShareableHandle(&imported, (void *)(intptr_t)file,
                                      CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR));
    OK(cuMemsetD32(map(imported), 5, 1));
    OK(cuMemCreate(&fresh, PAGE, &on_device, 0));
    OK(cuMemsetD32(map(fresh), 6, PAGE / 4));
    EQUAL(fetch(ranges[7]), 5);
    for (int i = 0; i < COUNT; i++) EQUAL(fetch(ranges[i] + PAGE - 4), i);
}

CASE(exported_slab) {
    start();
    CUmemGenericAllocationHandle slab, imported;
    CUmemAllocationProp properties;
    int file;
    OK(cuMemCreate(&slab, PAGE, &on_device, 0));
    OK(cuMemsetD32(map(slab), 77, 1));
    OK(cuMemExportToShareableHandle(&file, slab, CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, 0));
    OK(cuMemImportFromShareableHandle(&imported, (void *)(intptr_t)file,
                                      CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR));
    close(file);
    EQUAL(fetch(map(imported)), 77);
    OK(cuMemGetAllocationPropertiesFromHandle(&properties, imported));
    EQUAL(properties.location.type, CU_MEM_LOCATION_TYPE_DEVICE);
    FAILS(cuMemImportFromShareableHandle(&imported, (void *)STDERR_FILENO,
                                         CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR),
          UNKNOWN);
}

CASE(processes) {
    int ends[2], status;
    CUipcMemHandle handle;
    CUdeviceptr data;
    EQUAL(pipe(ends), 0);
    bool is_child = !fork();
    close(ends[is_child]);
    start();
    if (is_child) {
        EQUAL(read(ends[0], &handle, sizeof handle), sizeof handle);
        OK(cuIpcOpenMemHandle(&data, handle, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS));
        OK(launch(kernel("add"), 1, NULL, data, 21));
        OK(cuIpcCloseMemHandle(data));
        return;
    }
    OK(cuIpcGetMemHandle(&handle, data = zeroed(4)));
    EQUAL(write(ends[1], &handle, sizeof handle), sizeof handle);
    wait(&status);
    EQUAL(status, 0);
    EQUAL(fetch(data), 21);
}

CASE(pools) {
    start();
    CUmemoryPool pool;
    CUdeviceptr data;
    cuuint64_t used;
    OK(cuMemPoolCreate(&pool, &(CUmemPoolProps){.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
                                                .location = on_device.location}));
    OK(cuMemAllocFromPoolAsync(&data, 4096, pool, NULL));
    EQUAL(attribute(CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE, data), pool);
    OK(cuMemPoolGetAttribute(pool, CU_MEMPOOL_ATTR_USED_MEM_CURRENT, &used));
    EQUAL(used, 4096);
    OK(cuMemsetD32Async(data, 8, 1, NULL));
    EQUAL(fetch(data), 8);
    OK(cuMemFreeAsync(data, NULL));
    OK(cuMemPoolDestroy(pool));
}
