/* Launching kernels. */
#include "cudart/launches.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "cudart/graph_capture.h"
#include "cudart/registry.h"
#include "cudart/streams.h"
#include "device/abi/abi.h"
#include "device/observe/check/calls.h"
#include "device/observe/refusals.h"
#include "device/observe/timing/clocks.h"

/* A launch's arguments may themselves launch kernels, so configurations nest. */
#define MAX_NESTING 32

static __thread cudaLaunchConfig_t pushed[MAX_NESTING];
static __thread int pushed_count;

cudaError_t api___cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes, cudaStream_t stream) {
    if (pushed_count == MAX_NESTING) return cudaErrorMemoryAllocation;
    pushed[pushed_count++] = (cudaLaunchConfig_t){grid, block, shared_bytes, stream, NULL, 0};
    return cudaSuccess;
}

cudaError_t api___cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared_bytes,
                                           cudaStream_t *stream) {
    if (!pushed_count) return cudaErrorMissingConfiguration;
    const cudaLaunchConfig_t *configuration = &pushed[--pushed_count];
    *grid = configuration->gridDim;
    *block = configuration->blockDim;
    *shared_bytes = configuration->dynamicSmemBytes;
    *stream = configuration->stream;
    calls_note_chevrons();
    return cudaSuccess;
}

static cudaError_t read_event(cudaEvent_t handle, cudaEvent_t *slot) {
    struct event *event;
    TRY(call_find_event(handle, &event));
    *slot = handle;
    return event->timed || event->shared ? cudaErrorNotSupported : cudaSuccess;
}

static cudaError_t read_attribute(const cudaLaunchAttribute *attribute, struct launch_request *request) {
    const cudaLaunchAttributeValue *value = &attribute->val;
    switch (attribute->id) {
    case cudaLaunchAttributeCooperative: request->shape.cooperative = value->cooperative; return cudaSuccess;
    case cudaLaunchAttributeClusterDimension:
        memcpy(request->shape.cluster, &value->clusterDim, sizeof request->shape.cluster);
        return cudaSuccess;
    case cudaLaunchAttributePriority:
        request->has_priority = true;
        request->priority = stream_clamp_priority(value->priority);
        return cudaSuccess;
    case cudaLaunchAttributePreferredSharedMemoryCarveout:
        request->carveout_percent = (int)value->sharedMemCarveout;
        return request->carveout_percent < -1 || request->carveout_percent > 100 ? cudaErrorInvalidValue
                                                                                 : cudaSuccess;
    /* These two may fire before the kernel ends, but need not. */
    case cudaLaunchAttributeProgrammaticEvent:
        return read_event(value->programmaticEvent.event, &request->events[0]);
    case cudaLaunchAttributeLaunchCompletionEvent:
        return read_event(value->launchCompletionEvent.event, &request->events[1]);
    case cudaLaunchAttributeClusterSchedulingPolicyPreference:
        return (unsigned)value->clusterSchedulingPolicyPreference > cudaClusterSchedulingPolicyLoadBalancing
                   ? cudaErrorInvalidValue
                   : cudaSuccess;
    case cudaLaunchAttributeIgnore:
    case cudaLaunchAttributeProgrammaticStreamSerialization: return cudaSuccess;
    case cudaLaunchAttributePreferredClusterDimension:
        memcpy(request->preferred_cluster, &value->preferredClusterDim, sizeof request->preferred_cluster);
        return cudaSuccess;
    case cudaLaunchAttributeNvlinkUtilCentricScheduling:
        return value->nvlinkUtilCentricScheduling > 1 ? cudaErrorInvalidValue : cudaSuccess;
    case cudaLaunchAttributeDeviceUpdatableKernelNode: request->needs_graph = true; return cudaSuccess;
    case cudaLaunchAttributeSynchronizationPolicy: return cudaErrorInvalidValue;
    default: return streams_set_hint(&(struct stream_hints){0}, attribute->id, value);
    }
}

cudaError_t launches_read_request(const cudaLaunchConfig_t *configuration, struct launch_request *request) {
    if (!configuration || (configuration->numAttrs && !configuration->attrs)) return cudaErrorInvalidValue;
    dim3 grid = configuration->gridDim, block = configuration->blockDim;
    *request =
        (struct launch_request){.shape = {.grid = {grid.x, grid.y, grid.z},
                                          .block = {block.x, block.y, block.z},
                                          .dynamic_shared_bytes = (uint32_t)configuration->dynamicSmemBytes},
                                .carveout_percent = -1};
    for (unsigned i = 0; i < configuration->numAttrs; i++)
        TRY(read_attribute(&configuration->attrs[i], request));
    return cudaSuccess;
}

/* Lets the lock go while the loader looks for the code, which can mean compiling it. */
static cudaError_t find_code(const struct function *function, struct instance *instance,
                             const uint32_t block[3], const struct exec_kernel **code) {
    *code = instance->last_code;
    if (*code && !memcmp(instance->last_block, block, sizeof instance->last_block)) return cudaSuccess;
    struct context *context = call_context();
    struct module *module = function->symbol.library->module;
    struct module_kernel *kernel = instance->kernel;
    const void *handle = function->handle.value;
    context_pin(context);
    module_retain(module);
    system_unlock();
    enum status status = module_kernel_code(kernel, block, code);
    system_lock();
    module_release(module);
    context_unpin(context);
    TRY(status);
    /* Another thread may have begun to exit meanwhile. */
    if (!handle_find(handle, &registry_function_type)) return cudaErrorCudartUnloading;
    memcpy(instance->last_block, block, sizeof instance->last_block);
    instance->last_code = *code;
    return cudaSuccess;
}

static cudaError_t pack_arguments(const struct ptx_kernel *declaration, void **arguments, void **packed) {
    for (uint32_t i = 0; i < declaration->parameter_count; i++)
        if (!arguments || !arguments[i]) return cudaErrorInvalidValue;
    char *bytes = *packed = calloc(1, declaration->parameter_bytes + 1);
    if (!bytes) return cudaErrorMemoryAllocation;
    for (uint32_t i = 0; i < declaration->parameter_count; i++)
        memcpy(bytes + declaration->parameters[i].offset, arguments[i], declaration->parameters[i].bytes);
    return cudaSuccess;
}

void launches_point_into(void **arguments, const struct ptx_kernel *declaration, char *buffer) {
    for (uint32_t i = 0; i < declaration->parameter_count; i++)
        arguments[i] = buffer + declaration->parameters[i].offset;
}

/* Passes on the outcome of finding, loading or compiling a kernel. Those may wait, so it is found anew. */
static cudaError_t note_refusal(const void *name, cudaError_t error) {
    struct function *function;
    if (!error) return cudaSuccess;
    if (registry_find_function(name, &function))
        refusals_note_launch_of_nothing();
    else if (refusals_include((enum status)error))
        refusals_note_launch(function->symbol.name, (enum status)error);
    return error;
}

cudaError_t launches_unpack(const void *function, void **extra, void ***arguments) {
    struct instance *instance;
    TRY(note_refusal(function, instance_find_to_launch(function, &instance)));
    char *buffer = NULL;
    const size_t *bytes = NULL;
    for (; (uintptr_t)extra[0] != EXTRA_END; extra += 2) {
        if ((uintptr_t)extra[0] == EXTRA_BUFFER)
            buffer = extra[1];
        else if ((uintptr_t)extra[0] == EXTRA_BYTES)
            bytes = extra[1];
        else
            return cudaErrorInvalidValue;
    }
    const struct ptx_kernel *declaration = instance->declaration;
    if (declaration->parameter_count && (!buffer || !bytes || *bytes < declaration->parameter_bytes))
        return cudaErrorInvalidValue;
    if (bytes && *bytes > declaration->parameter_bytes) {
        message_error(
            "%s takes %u bytes of arguments, but CU_LAUNCH_PARAM_BUFFER_SIZE is %zu. Leave out the padding "
            "after the last",
            declaration->name, declaration->parameter_bytes, *bytes);
        return cudaErrorLaunchOutOfResources;
    }
    if (!(*arguments = calloc(declaration->parameter_count + 1, sizeof **arguments)))
        return cudaErrorMemoryAllocation;
    launches_point_into(*arguments, declaration, buffer);
    return cudaSuccess;
}

static cudaError_t check_preferred_cluster(const uint32_t preferred[3], const struct launch_shape *shape) {
    if (!preferred[0] && !preferred[1] && !preferred[2]) return cudaSuccess;
    for (int i = 0; i < 3; i++)
        if (!preferred[i] || !shape->cluster[i] || preferred[i] % shape->cluster[i] ||
            shape->grid[i] % preferred[i])
            return cudaErrorInvalidClusterSize;
    return cudaSuccess;
}

static void retain_module(void *module) { module_retain(module); }
static void release_module(void *module) { module_release(module); }

cudaError_t launches_describe(struct work *work, const void *name, const struct launch_request *request,
                              void **arguments) {
    const struct profile *profile = system_profile();
    struct function *function;
    struct instance *instance;
    TRY(note_refusal(name, registry_find_function(name, &function)));
    TRY(note_refusal(name, instance_find_to_launch(name, &instance)));
    if (instance->context != call_context()) return cudaErrorInvalidResourceHandle;
    struct launch_traits traits = instance_traits(instance);
    if (request->carveout_percent >= 0) traits.carveout_percent = request->carveout_percent;

    struct work_kernel kernel = {.function = name,
                                 .shape = request->shape,
                                 .traits = traits,
                                 .priority = request->priority,
                                 .parameter_bytes = instance->declaration->parameter_bytes};
    TRY(launch_check(profile, &traits, &kernel.shape));
    TRY(check_preferred_cluster(request->preferred_cluster, &kernel.shape));
    uint32_t per_sm = launch_blocks_per_sm(profile, &traits, launch_volume(kernel.shape.block),
                                           kernel.shape.dynamic_shared_bytes);
    kernel.resident_blocks = MAX(per_sm, 1) * profile->sm_count;
    size_t stack_bytes;
    TRY(context_get_limit(call_context(), CONTEXT_LIMIT_STACK, &stack_bytes));
    TRY(context_fit_stack(call_context(), instance->attributes.local_bytes));
    TRY(note_refusal(name, find_code(function, instance, kernel.shape.block, &kernel.code)));
    if (kernel.code->code->reads_clock) clocks_will_be_read();

    struct module *module = function->symbol.library->module;
    if (instance->attributes.local_bytes > stack_bytes)
        TRY(instance_wait(function->symbol.library, call_context(), HIDDEN_STACK));
    kernel.loads = !instance->is_resident;
    instance->is_resident = true;
    *work = (struct work){WORK_KERNEL, .hold = {module, retain_module, release_module}, .kernel = kernel};
    TRY(pack_arguments(instance->declaration, arguments, &work->kernel.parameters));
    module_retain(module);
    return cudaSuccess;
}

static cudaError_t submit(struct work *work, const struct launch_request *request,
                          const cudaLaunchConfig_t *configuration) {
    cudaStream_t handle = configuration->stream;
    struct stream *stream;
    TRY(call_find_stream(handle, &stream));
    if (stream_context(stream) != call_context()) return cudaErrorInvalidResourceHandle;
    const struct partition *partition = call_partition_of(stream);
    if (partition && work->kernel.shape.cooperative &&
        launch_volume(work->kernel.shape.grid) >
            (uint64_t)work->kernel.resident_blocks / system_profile()->sm_count * partition->sm_count)
        return cudaErrorCooperativeLaunchTooLarge;
    if (!request->has_priority) work->kernel.priority = stream->priority;
    if (stream->frontier) return graph_capture_kernel(stream, work, configuration, request);
    if (request->needs_graph) return cudaErrorNotSupported;
    TRY(stream_submit(stream, work, SUBMIT_ASYNCHRONOUS));
    for (int i = 0; i < 2; i++)
        if (request->events[i]) TRY(api_cudaEventRecord(request->events[i], handle));
    return cudaSuccess;
}

cudaError_t api_cudaLaunchKernelExC(const cudaLaunchConfig_t *configuration, const void *function,
                                    void **arguments) {
    struct launch_request request;
    struct work work;
    TRY(launches_read_request(configuration, &request));
    cudaError_t error = launches_describe(&work, function, &request, arguments);
    if (error) return graph_capture_bad_launch(configuration->stream, error);
    error = submit(&work, &request, configuration);
    work_drop(&work);
    return error;
}

cudaError_t api_cudaLaunchKernel(const void *function, dim3 grid, dim3 block, void **arguments,
                                 size_t shared_bytes, cudaStream_t stream) {
    return api_cudaLaunchKernelExC(&(cudaLaunchConfig_t){grid, block, shared_bytes, stream, NULL, 0},
                                   function, arguments);
}

cudaError_t api___cudaLaunchKernel(cudaKernel_t kernel, dim3 grid, dim3 block, void **arguments,
                                   size_t shared_bytes, cudaStream_t stream) {
    return api_cudaLaunchKernel(kernel, grid, block, arguments, shared_bytes, stream);
}

cudaError_t api_cudaLaunchCooperativeKernel(const void *function, dim3 grid, dim3 block, void **arguments,
                                            size_t shared_bytes, cudaStream_t stream) {
    cudaLaunchAttribute cooperative = {.id = cudaLaunchAttributeCooperative, .val.cooperative = 1};
    return api_cudaLaunchKernelExC(&(cudaLaunchConfig_t){grid, block, shared_bytes, stream, &cooperative, 1},
                                   function, arguments);
}
