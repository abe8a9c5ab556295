/* Making, ending and choosing contexts. A thread's current context is the top of its stack, and call.c keeps
 * it. */
#include <stdlib.h>

#include "cudart/driver/driver.h"
#include "cudart/peers.h"
#include "device/runtime/graph/capture.h"

#define API_VERSION 3020 /* Of every context since CUDA 3.2. */

static __thread struct covered {
    struct binding binding;
    struct covered *next;
} *covered;

static cudaError_t find_even_stopped(CUcontext handle, struct context **context) {
    const struct partition *partition = partition_find_as_context(handle);
    *context = partition ? partition->handle.context : handle_find(handle, &context_type);
    return *context ? cudaSuccess : cudaErrorDeviceUninitialized;
}

cudaError_t driver_find_context(CUcontext handle, struct context **context) {
    if (!handle) {
        TRY(call_check_current());
        *context = call_context();
        return cudaSuccess;
    }
    TRY(find_even_stopped(handle, context));
    return (*context)->generation ? cudaSuccess : cudaErrorContextIsDestroyed;
}

struct partition *driver_find_partition(CUcontext handle) {
    return handle ? partition_find_as_context(handle) : call_partition();
}

static cudaError_t push(struct context *context, CUcontext handle) {
    if (call_binding()->context) {
        struct covered *top = malloc(sizeof *top);
        if (!top) return cudaErrorMemoryAllocation;
        *top = (struct covered){*call_binding(), covered};
        covered = top;
    }
    *call_binding() = (struct binding){context, handle};
    return cudaSuccess;
}

static void pop(void) {
    struct covered *top = covered;
    *call_binding() = top ? top->binding : (struct binding){0};
    if (top) covered = top->next;
    free(top);
}

cudaError_t api_cuCtxPushCurrent(CUcontext handle) {
    struct context *context;
    if (!handle) return cudaErrorInvalidValue;
    TRY(find_even_stopped(handle, &context));
    return push(context, handle);
}

cudaError_t api_cuCtxPopCurrent(CUcontext *popped) {
    if (!call_binding()->context) return cudaErrorDeviceUninitialized;
    if (popped) *popped = call_binding()->handle;
    pop();
    return cudaSuccess;
}

cudaError_t api_cuCtxSetCurrent(CUcontext handle) {
    if (!handle) {
        pop();
        return cudaSuccess;
    }
    struct context *context;
    TRY(find_even_stopped(handle, &context));
    *call_binding() = (struct binding){context, handle};
    return cudaSuccess;
}

cudaError_t api_cuCtxGetCurrent(CUcontext *handle) {
    if (!handle) return cudaErrorInvalidValue;
    *handle = call_binding()->handle;
    return cudaSuccess;
}

static cudaError_t check_flags(unsigned flags) {
    unsigned schedule = flags & CU_CTX_SCHED_MASK;
    return flags & ~CU_CTX_FLAGS_MASK || (schedule & (schedule - 1)) ? cudaErrorInvalidValue : cudaSuccess;
}

cudaError_t api_cuCtxCreate(CUcontext *handle, unsigned flags, int ordinal) {
    struct device *device;
    struct context *context;
    if (!handle) return cudaErrorInvalidValue;
    TRY(call_find_device(ordinal, &device));
    TRY(check_flags(flags));
    TRY(device->fault);
    TRY(context_create(device, &context));
    context->flags = flags;
    context->retains = 1;
    *handle = context->handle.value;
    cudaError_t error = push(context, *handle);
    if (error) context_destroy(context);
    return error;
}

cudaError_t api_cuCtxCreate_v3(CUcontext *handle, const CUexecAffinityParam *affinities, int count,
                               unsigned flags, int ordinal) {
    if (count < 0 || (count && !affinities)) return cudaErrorInvalidValue;
    return count ? cudaErrorUnsupportedExecAffinity : api_cuCtxCreate(handle, flags, ordinal);
}

cudaError_t api_cuCtxCreate_v4(CUcontext *handle, const CUctxCreateParams *parameters, unsigned flags,
                               int ordinal) {
    if (!parameters) return api_cuCtxCreate(handle, flags, ordinal);
    if (parameters->cigParams) return call_refuse("a context that is shared with graphics");
    return api_cuCtxCreate_v3(handle, parameters->execAffinityParams, parameters->numExecAffinityParams,
                              flags, ordinal);
}

cudaError_t api_cuCtxDestroy(CUcontext handle) {
    struct context *context;
    if (!handle) return cudaErrorInvalidValue;
    TRY(find_even_stopped(handle, &context));
    if (context_is_primary(context)) return cudaErrorDeviceUninitialized;
    if (call_binding()->handle == handle) pop();
    context->retains = 0;
    context_destroy(context);
    return cudaSuccess;
}

cudaError_t api_cuCtxAttach(CUcontext *handle, unsigned flags) {
    if (flags) return cudaErrorInvalidValue;
    TRY(api_cuCtxGetCurrent(handle));
    call_context()->retains++;
    return cudaSuccess;
}

/* The runtime's hold on a primary context is one more that the program can release. */
cudaError_t driver_release_context(struct context *context) {
    if (!context->retains && !context->serves_runtime) return cudaErrorDeviceUninitialized;
    if (!context->retains)
        context->serves_runtime = false;
    else if (--context->retains)
        return cudaSuccess;
    if (!context_is_primary(context)) return api_cuCtxDestroy(context->handle.value);
    if (!context->serves_runtime) context_stop(context);
    return cudaSuccess;
}

cudaError_t api_cuCtxDetach(CUcontext handle) {
    struct context *context;
    TRY(find_even_stopped(handle, &context));
    return call_binding()->handle == handle ? driver_release_context(context) : cudaErrorDeviceUninitialized;
}

static cudaError_t find_primary(int ordinal, struct context **context) {
    struct device *device;
    TRY(call_find_device(ordinal, &device));
    *context = &device->primary;
    return cudaSuccess;
}

cudaError_t api_cuDevicePrimaryCtxRetain(CUcontext *handle, int ordinal) {
    struct context *context;
    if (!handle) return cudaErrorInvalidValue;
    TRY(find_primary(ordinal, &context));
    TRY(context_start(context));
    context->retains++;
    *handle = context->handle.value;
    return cudaSuccess;
}

cudaError_t api_cuDevicePrimaryCtxRelease(int ordinal) {
    struct context *context;
    TRY(find_primary(ordinal, &context));
    return driver_release_context(context);
}

cudaError_t api_cuDevicePrimaryCtxReset(int ordinal) {
    struct context *context;
    TRY(find_primary(ordinal, &context));
    if (context->partition_count) return cudaErrorNotPermitted;
    context_stop(context);
    return cudaSuccess;
}

cudaError_t api_cuDevicePrimaryCtxSetFlags(int ordinal, unsigned flags) {
    struct context *context;
    TRY(find_primary(ordinal, &context));
    TRY(check_flags(flags));
    if (flags & CU_CTX_MAP_HOST) return cudaErrorInvalidValue;
    context->flags = flags;
    return cudaSuccess;
}

cudaError_t api_cuDevicePrimaryCtxGetState(int ordinal, unsigned *flags, int *active) {
    struct context *context;
    TRY(find_primary(ordinal, &context));
    if (!flags || !active) return cudaErrorInvalidValue;
    *flags = context->flags & ~CU_CTX_MAP_HOST;
    *active = context->generation != 0;
    return cudaSuccess;
}

/* A context that has ended still tells its device. */
cudaError_t api_cuCtxGetDevice_v2(int *ordinal, CUcontext handle) {
    struct context *context = call_binding()->context;
    if (handle || !context) TRY(find_even_stopped(handle, &context));
    if (!ordinal) return cudaErrorInvalidValue;
    *ordinal = context->device->ordinal;
    return cudaSuccess;
}

cudaError_t api_cuCtxGetDevice(int *ordinal) { return api_cuCtxGetDevice_v2(ordinal, NULL); }

cudaError_t api_cuCtxGetId(CUcontext handle, unsigned long long *id) {
    struct context *context;
    TRY(driver_find_context(handle, &context));
    if (!id) return cudaErrorInvalidValue;
    *id = context->generation;
    return cudaSuccess;
}

cudaError_t api_cuCtxGetApiVersion(CUcontext handle, unsigned *version) {
    struct context *context;
    if (driver_find_context(handle, &context)) return cudaErrorDeviceUninitialized;
    if (!version) return cudaErrorInvalidValue;
    *version = API_VERSION;
    return cudaSuccess;
}

cudaError_t api_cuCtxSetFlags(unsigned flags) {
    TRY(check_flags(flags));
    call_context()->flags = flags;
    return cudaSuccess;
}

cudaError_t api_cuCtxGetExecAffinity(CUexecAffinityParam *affinity, CUexecAffinityType type) {
    if (!affinity) return cudaErrorInvalidValue;
    if (type != CU_EXEC_AFFINITY_TYPE_SM_COUNT) return cudaErrorUnsupportedExecAffinity;
    *affinity =
        (CUexecAffinityParam){type, .param.smCount.val = call_partition() ? call_partition()->sm_count
                                                                          : system_profile()->sm_count};
    return cudaSuccess;
}

cudaError_t api_cuCtxSynchronize_v2(CUcontext handle) {
    struct context *context;
    TRY(driver_find_context(handle, &context));
    TRY(capture_forbid_context(context));
    return call_error(context_synchronize(context));
}

cudaError_t api_cuCtxEnablePeerAccess(CUcontext handle, unsigned flags) {
    struct context *peer;
    TRY(find_even_stopped(handle, &peer));
    return peers_enable(peer, flags);
}

cudaError_t api_cuCtxDisablePeerAccess(CUcontext handle) {
    struct context *peer;
    TRY(find_even_stopped(handle, &peer));
    return api_cudaDeviceDisablePeerAccess(peer->device->ordinal);
}
