/* Loading modules and their kernels into contexts. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "cudart/registry.h"
#include "device/runtime/memory.h"
#include "device/runtime/wait.h"

static enum status allocate_segment(void *context, enum segment segment, size_t bytes, uint64_t *address,
                                    char **host) {
    bool managed = segment == SEGMENT_MANAGED;
    struct allocation *allocation =
        memory_allocate(managed ? NULL : context, managed ? MEMORY_MANAGED : MEMORY_DEVICE, ORIGIN_INTERNAL,
                        bytes ? bytes : 1);
    if (!allocation) return STATUS_OUT_OF_MEMORY;
    *address = allocation->address;
    *host = region_host_address(allocation->address);
    return STATUS_OK;
}

/* A managed segment stays: its module is unregistered at exit, when destructors may still use the variables.
 */
static void release_segment(void *context, enum segment segment, uint64_t address) {
    (void)context;
    if (segment != SEGMENT_MANAGED) memory_release(memory_find(address));
}

/* Lets the lock go for a slow call on the module. */
static void step_aside(struct module *module, struct context *context) {
    context_pin(context);
    module_retain(module);
    system_unlock();
}

/* Fails if the module's library has gone meanwhile, as when another thread has begun to exit. */
static cudaError_t step_back(struct module *module, struct context *context, enum status status) {
    system_lock();
    bool is_there = module_is_registered(module);
    module_release(module);
    context_unpin(context);
    return is_there ? call_error(status) : cudaErrorCudartUnloading;
}

cudaError_t instance_wait(const struct library *library, struct context *context, enum hidden_wait why) {
    struct module *module = library->module;
    module_retain(module);
    wait_hidden(context, why);
    bool is_there = module_is_registered(module);
    module_release(module);
    return is_there ? cudaSuccess : cudaErrorCudartUnloading;
}

cudaError_t instance_modules(const struct library *library, struct context *context,
                             struct module_context **modules) {
    struct module *module = library->module;
    if (!module_is_read(module)) {
        step_aside(module, context);
        TRY(step_back(module, context, module_read(module, system_architecture())));
    }
    bool comes_now = library->handle.context || !system_loads_eagerly();
    if (comes_now && !module_is_loaded(module, context->modules))
        TRY(instance_wait(library, context, library->loaded ? HIDDEN_LOAD : HIDDEN_FIRST_USE));
    if (!context->modules) {
        const struct profile *profile = system_profile();
        context->modules = module_context_create(
            &(struct module_host){.owner = context,
                                  .allocate = allocate_segment,
                                  .release = release_segment,
                                  .max_shared_bytes = profile->max_shared_memory_per_block,
                                  .architecture = system_architecture(),
                                  .reserved_shared_bytes = profile->reserved_shared_memory_per_block});
        context->unload = module_context_destroy;
    }
    *modules = context->modules;
    return *modules ? cudaSuccess : cudaErrorMemoryAllocation;
}

/* How often each device's attributes have been forgotten. */
static uint64_t forgettings[SYSTEM_MAX_DEVICES];

void instance_forget_attributes(void) { forgettings[call_device()->ordinal]++; }

static void close_handle(void *object) {
    struct instance *instance = object;
    handle_close(&instance->handle);
    instance->was_asked_for = false;
}

const struct handle_type instance_type = {close_handle};

static cudaError_t place(struct function *function, struct context *context, struct instance **instance) {
    const struct context *owner = function->symbol.library->handle.context;
    if (owner && owner != context) return cudaErrorInvalidResourceHandle;
    struct instance **slot = &function->instances;
    while (*slot && (*slot)->context != context) slot = &(*slot)->next;
    if (!*slot && !(*slot = calloc(1, sizeof **slot))) return cudaErrorMemoryAllocation;
    *instance = *slot;
    (*instance)->function = function;
    (*instance)->context = context;
    return cudaSuccess;
}

cudaError_t instance_open(struct function *function, struct context *context, struct instance **instance) {
    TRY(place(function, context, instance));
    struct handle *handle = &(*instance)->handle;
    return handle->value || handle_open(handle, &instance_type, context) ? cudaSuccess
                                                                         : cudaErrorMemoryAllocation;
}

static cudaError_t take_device_traits(struct instance *instance) {
    struct function *function = instance->function;
    const struct library *library = function->symbol.library;
    int ordinal = instance->context->device->ordinal;
    if (!function->on_devices &&
        !(function->on_devices = calloc(system_device_count(), sizeof *function->on_devices)))
        return cudaErrorMemoryAllocation;
    struct device_traits *shared = &function->on_devices[ordinal];
    struct launch_traits *traits = &shared->traits;
    if (shared->epoch != forgettings[ordinal] + 1) {
        *shared = (struct device_traits){forgettings[ordinal] + 1, module_kernel_traits(instance->kernel)};
        if (library->max_registers) traits->registers = MIN(traits->registers, library->max_registers);
        if (library->max_registers)
            traits->estimate.most = MIN(traits->estimate.most, library->max_registers);
        if (!traits->bound_threads && !traits->required_block[0])
            traits->bound_threads = library->max_threads;
    }
    instance->traits = *traits;
    instance->own_attributes = 0;
    module_kernel_set_traits(instance->kernel, traits);
    return cudaSuccess;
}

cudaError_t instance_load(struct function *function, struct context *context, struct instance **result) {
    TRY(place(function, context, result));
    struct instance *instance = *result;
    if (instance->generation == context->generation) return cudaSuccess;

    struct module *module = function->symbol.library->module;
    struct module_context *modules;
    struct module_kernel *kernel;
    struct module_attributes attributes;
    TRY(instance_modules(function->symbol.library, context, &modules));
    enum status status = module_find_kernel(module, modules, function->symbol.name, &kernel);
    TRY(status == STATUS_SYMBOL_NOT_FOUND ? STATUS_INVALID_DEVICE_FUNCTION : status);
    step_aside(module, context);
    TRY(step_back(module, context, module_kernel_attributes(kernel, &attributes)));
    if (instance->generation == context->generation) return cudaSuccess; /* Another thread was quicker. */

    instance->kernel = kernel;
    instance->attributes = attributes;
    instance->last_code = NULL;
    instance->is_resident = system_loads_eagerly() || instance->was_asked_for;
    instance->declaration = module_kernel_declaration(instance->kernel);
    TRY(take_device_traits(instance));
    instance->generation = context->generation;
    return cudaSuccess;
}

cudaError_t instance_find_to_launch(const void *name, struct instance **instance) {
    struct function *function;
    TRY(registry_find_function(name, &function));
    const struct instance *named = handle_find(name, &instance_type);
    return instance_load(function, named ? named->context : call_context(), instance);
}

cudaError_t instance_find(const void *name, struct instance **instance) {
    TRY(instance_find_to_launch(name, instance));
    (*instance)->is_resident = true;
    return cudaSuccess;
}

struct launch_traits instance_traits(const struct instance *instance) {
    struct launch_traits traits = instance->traits;
    if (!traits.cache_preference) traits.cache_preference = instance->context->cache_preference;
    return traits;
}
