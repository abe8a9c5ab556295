/* Green contexts, and the sets of SMs that they are made from. See device/runtime/partition.h. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "cudart/driver/driver.h"

/* What a CUdevResource holds for the driver's own use. */
struct origin {
    int ordinal;
    uint32_t split; /* Which split made it, or 0 if none did. */
    uint32_t place; /* Among that split's sets. */
};

/* CUDA has no call that ends one. So equal ones share a handle, and their number is bounded. */
struct descriptor {
    struct handle handle;
    int ordinal;
    unsigned sm_count;
    struct descriptor *next;
};

static const struct handle_type descriptor_type;

static struct origin origin_of(const CUdevResource *resource) {
    struct origin origin;
    return *(struct origin *)memcpy(&origin, resource->_internal_padding, sizeof origin);
}

/* The least size and the unit of a set are those of the reference for each generation. */
static CUdevResource resource_of(unsigned sm_count, struct origin origin) {
    int major = system_profile()->compute_capability_major;
    CUdevResource resource = {CU_DEV_RESOURCE_TYPE_SM, .sm = {sm_count,
                                                              major >= 9   ? 8
                                                              : major == 8 ? 4
                                                                           : 2,
                                                              major >= 9 ? 8 : 2}};
    memcpy(resource._internal_padding, &origin, sizeof origin);
    return resource;
}

static cudaError_t show(const struct device *device, const struct partition *partition,
                        CUdevResource *resource, CUdevResourceType type) {
    if (!resource) return cudaErrorInvalidValue;
    if (type != CU_DEV_RESOURCE_TYPE_SM) return (cudaError_t)CUDA_ERROR_INVALID_RESOURCE_TYPE;
    *resource = resource_of(partition ? partition->sm_count : system_profile()->sm_count,
                            (struct origin){.ordinal = device->ordinal});
    return cudaSuccess;
}

cudaError_t driver_find_green(CUgreenCtx handle, struct partition **partition) {
    *partition = handle_find(handle, &partition_type);
    return *partition ? cudaSuccess : handle ? cudaErrorContextIsDestroyed : cudaErrorInvalidValue;
}

cudaError_t api_cuDeviceGetDevResource(int ordinal, CUdevResource *resource, CUdevResourceType type) {
    struct device *device;
    TRY(call_find_device(ordinal, &device));
    return show(device, NULL, resource, type);
}

cudaError_t api_cuCtxGetDevResource(CUcontext handle, CUdevResource *resource, CUdevResourceType type) {
    struct context *context;
    if (!handle) return cudaErrorDeviceUninitialized;
    TRY(driver_find_context(handle, &context));
    return show(context->device, driver_find_partition(handle), resource, type);
}

cudaError_t api_cuGreenCtxGetDevResource(CUgreenCtx handle, CUdevResource *resource, CUdevResourceType type) {
    struct partition *partition;
    TRY(driver_find_green(handle, &partition));
    return show(partition->handle.context->device, partition, resource, type);
}

cudaError_t api_cuDevSmResourceSplitByCount(CUdevResource *sets, unsigned *count, const CUdevResource *whole,
                                            CUdevResource *rest, unsigned flags, unsigned least) {
    enum { FINEST = 2 };
    static uint32_t last_split;
    if (!count || !whole || (sets && !*count) ||
        flags & ~(CU_DEV_SM_RESOURCE_SPLIT_IGNORE_SM_COSCHEDULING |
                  CU_DEV_SM_RESOURCE_SPLIT_MAX_POTENTIAL_CLUSTER_SIZE))
        return cudaErrorInvalidValue;
    if (whole->type != CU_DEV_RESOURCE_TYPE_SM) return (cudaError_t)CUDA_ERROR_INVALID_RESOURCE_TYPE;
    struct origin origin = origin_of(whole);
    CUdevSmResource all = resource_of(whole->sm.smCount, origin).sm;
    if (origin.split || !all.smCount || least > all.smCount)
        return (cudaError_t)CUDA_ERROR_INVALID_RESOURCE_CONFIGURATION;
    unsigned size = flags & CU_DEV_SM_RESOURCE_SPLIT_IGNORE_SM_COSCHEDULING
                        ? roundup(MAX(least, FINEST), FINEST)
                        : roundup(MAX(least, all.minSmPartitionSize), all.smCoscheduledAlignment);
    size = MIN(size, all.smCount);
    *count = sets ? MIN(*count, all.smCount / size) : all.smCount / size;
    if (!sets) return cudaSuccess;
    for (origin.split = ++last_split; origin.place < *count; origin.place++)
        sets[origin.place] = resource_of(size, origin);
    unsigned left = all.smCount - *count * size;
    if (rest)
        *rest = left ? resource_of(left, origin) : (CUdevResource){.type = CU_DEV_RESOURCE_TYPE_INVALID};
    return cudaSuccess;
}

/* Several sets must be of one split. One that comes again is accepted, and adds nothing. */
static cudaError_t add_up(const CUdevResource *sets, unsigned count, unsigned *sm_count) {
    const cudaError_t misfit = (cudaError_t)CUDA_ERROR_INVALID_RESOURCE_CONFIGURATION;
    unsigned most = system_profile()->sm_count;
    *sm_count = 0;
    for (unsigned i = 0; i < count; i++) {
        if (sets[i].type != CU_DEV_RESOURCE_TYPE_SM) return (cudaError_t)CUDA_ERROR_INVALID_RESOURCE_TYPE;
        struct origin origin = origin_of(&sets[i]);
        if (origin.split != origin_of(sets).split) return misfit;
        unsigned first = 0;
        while (origin_of(&sets[first]).place != origin.place) first++;
        if (first < i) continue;
        if (!system_device(origin.ordinal) || !sets[i].sm.smCount || sets[i].sm.smCount > most - *sm_count)
            return misfit;
        *sm_count += sets[i].sm.smCount;
    }
    return cudaSuccess;
}

cudaError_t api_cuDevResourceGenerateDesc(CUdevResourceDesc *handle, const CUdevResource *sets,
                                          unsigned count) {
    static struct descriptor *descriptors;
    unsigned sm_count;
    if (!handle || !sets || !count) return cudaErrorInvalidValue;
    TRY(add_up(sets, count, &sm_count));
    int ordinal = origin_of(sets).ordinal;
    struct descriptor *descriptor = descriptors;
    while (descriptor && (descriptor->ordinal != ordinal || descriptor->sm_count != sm_count))
        descriptor = descriptor->next;
    if (!descriptor) {
        if (!(descriptor = malloc(sizeof *descriptor))) return cudaErrorMemoryAllocation;
        *descriptor = (struct descriptor){.ordinal = ordinal, .sm_count = sm_count, .next = descriptors};
        descriptors = descriptor;
    }
    if (!descriptor->handle.value && !handle_open(&descriptor->handle, &descriptor_type, NULL))
        return cudaErrorMemoryAllocation;
    *handle = descriptor->handle.value;
    return cudaSuccess;
}

cudaError_t api_cuGreenCtxCreate(CUgreenCtx *handle, CUdevResourceDesc described, int ordinal,
                                 unsigned flags) {
    struct device *device;
    const struct descriptor *descriptor = handle_find(described, &descriptor_type);
    TRY(call_find_device(ordinal, &device));
    if (!handle || !descriptor || descriptor->ordinal != ordinal || flags != CU_GREEN_CTX_DEFAULT_STREAM)
        return cudaErrorInvalidValue;
    TRY(context_start(&device->primary));
    const struct partition *partition = partition_create(&device->primary, (int)descriptor->sm_count);
    if (!partition) return cudaErrorMemoryAllocation;
    device->primary.retains++;
    *handle = partition->handle.value;
    return cudaSuccess;
}

cudaError_t api_cuGreenCtxDestroy(CUgreenCtx handle) {
    struct partition *partition;
    TRY(driver_find_green(handle, &partition));
    struct context *context = partition->handle.context;
    partition_destroy(partition);
    return driver_release_context(context);
}

cudaError_t api_cuCtxFromGreenCtx(CUcontext *context, CUgreenCtx handle) {
    struct partition *partition;
    TRY(driver_find_green(handle, &partition));
    if (!context) return cudaErrorInvalidValue;
    partition->was_shown = true;
    *context = partition->as_context.value;
    return cudaSuccess;
}

cudaError_t api_cuGreenCtxGetId(CUgreenCtx handle, unsigned long long *id) {
    struct partition *partition = call_partition();
    if (handle) TRY(driver_find_green(handle, &partition));
    if (!partition) return cudaErrorDeviceUninitialized;
    if (!id) return cudaErrorInvalidValue;
    *id = partition->serial;
    return cudaSuccess;
}

cudaError_t api_cuGreenCtxStreamCreate(cudaStream_t *created, CUgreenCtx handle, unsigned flags,
                                       int priority) {
    struct partition *partition;
    TRY(driver_find_green(handle, &partition));
    if (!created || flags != CU_STREAM_NON_BLOCKING) return cudaErrorInvalidValue;
    TRY(context_sticky_error(partition->handle.context));
    struct stream *stream = stream_create(partition->handle.context, false, priority);
    if (!stream) return cudaErrorMemoryAllocation;
    stream->partition = handle;
    *created = stream->handle.value;
    return cudaSuccess;
}
