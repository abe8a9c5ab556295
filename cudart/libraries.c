/* Device code that the program loads itself. As on the hardware, its faults show when it is first used. */
#include "cudart/libraries.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/report.h"
#include "cudart/jit_options.h"
#include "device/observe/refusals.h"
#include "device/runtime/memory.h"

static void destroy(void *library) { registry_remove_library(library); }

const struct handle_type library_type = {destroy};

struct context *libraries_step_aside(void) {
    struct context *context = call_context();
    context_pin(context);
    system_unlock();
    return context;
}

void libraries_step_back(struct context *context) {
    system_lock();
    context_unpin(context);
}

cudaError_t libraries_add(const void *image, size_t bytes, const char *name, struct context *context,
                          struct library **added, struct failure *fault) {
    struct context *pinned = libraries_step_aside();
    struct module *module = module_register_image(image, bytes, name, system_architecture(), fault);
    bool usable = module && (!context || module_is_usable(module, fault));
    libraries_step_back(pinned);
    struct library *library = *added = registry_add_library(module);
    if (!library) return cudaErrorMemoryAllocation;
    library->fault = usable ? STATUS_OK : report_once(fault);
    refusals_note_load(library->fault);
    library->loaded = true;
    if (handle_open(&library->handle, &library_type, context)) return cudaSuccess;
    registry_remove_library(library);
    return cudaErrorMemoryAllocation;
}

cudaError_t libraries_read_file(const char *path, char **image, size_t *bytes) {
    struct context *pinned = libraries_step_aside();
    *image = file_read_path(path, bytes);
    libraries_step_back(pinned);
    if (!*image && access(path, R_OK)) return cudaErrorFileNotFound;
    if (*image && *bytes) return cudaSuccess;
    free(*image);
    return cudaErrorInvalidKernelImage;
}

static cudaError_t add(cudaLibrary_t *handle, const void *image, size_t bytes, const char *name,
                       struct jit_options options) {
    struct library *library;
    struct failure fault;
    TRY(jit_options_check(options));
    TRY(libraries_add(image, bytes, name, NULL, &library, &fault));
    jit_options_apply(options, library, &fault);
    *handle = library->handle.value;
    return system_loads_eagerly() && library->module ? instance_wait(library, call_context(), HIDDEN_LOAD)
                                                     : cudaSuccess;
}

cudaError_t api_cudaLibraryLoadData(cudaLibrary_t *handle, const void *image, enum cudaJitOption *options,
                                    void **values, unsigned count, enum cudaLibraryOption *others,
                                    void **other_values, unsigned other_count) {
    if (!handle || !image || (other_count && (!others || !other_values))) return cudaErrorInvalidValue;
    return add(handle, image, 0, "the code loaded as a library",
               (struct jit_options){options, values, count});
}

cudaError_t api_cudaLibraryLoadFromFile(cudaLibrary_t *handle, const char *path, enum cudaJitOption *options,
                                        void **values, unsigned count, enum cudaLibraryOption *others,
                                        void **other_values, unsigned other_count) {
    if (!handle || !path || (other_count && (!others || !other_values))) return cudaErrorInvalidValue;
    char *image;
    size_t bytes;
    TRY(libraries_read_file(path, &image, &bytes));
    cudaError_t error = add(handle, image, bytes, path, (struct jit_options){options, values, count});
    free(image);
    return error;
}

cudaError_t libraries_unload(struct library *library) {
    struct context *context = library->handle.context ? library->handle.context : call_context();
    if (library->module && (system_loads_eagerly() || module_is_loaded(library->module, context->modules)))
        TRY(instance_wait(library, context, HIDDEN_UNLOAD));
    registry_remove_library(library);
    return cudaSuccess;
}

cudaError_t api_cudaLibraryUnload(cudaLibrary_t handle) {
    struct library *library = handle_find(handle, &library_type);
    if (!library) return cudaErrorInvalidResourceHandle;
    if (!library->loaded) return cudaErrorNotPermitted;
    return libraries_unload(library);
}

/* Gives each kernel a handle the first time. It needs no context. */
static cudaError_t open_library(cudaLibrary_t handle, struct library **result) {
    struct library *library = *result = handle_find(handle, &library_type);
    if (!library) return cudaErrorInvalidResourceHandle;
    TRY(library->fault);
    for (const char *name;
         library->loaded && (name = module_kernel_name(library->module, library->kernel_count));)
        if (!registry_add_function(library, NULL, name)) return cudaErrorMemoryAllocation;
    return cudaSuccess;
}

cudaError_t libraries_load(cudaLibrary_t handle, struct library **library) {
    struct module_context *modules;
    TRY(open_library(handle, library));
    const struct context *owner = (*library)->handle.context;
    if (owner && owner != call_context()) return cudaErrorDeviceUninitialized;
    TRY(instance_modules(*library, call_context(), &modules));
    return call_error(module_load((*library)->module, modules));
}

cudaError_t api_cudaLibraryGetKernel(cudaKernel_t *kernel, cudaLibrary_t handle, const char *name) {
    if (!kernel || !name) return cudaErrorInvalidValue;
    struct library *library;
    struct function *function;
    TRY(open_library(handle, &library));
    HASH_FIND_STR(library->functions, name, function);
    if (!function) return cudaErrorSymbolNotFound;
    *kernel = function->handle.value;
    return cudaSuccess;
}

cudaError_t api_cudaLibraryGetKernelCount(unsigned *count, cudaLibrary_t handle) {
    if (!count) return cudaErrorInvalidValue;
    struct library *library;
    TRY(open_library(handle, &library));
    *count = library->kernel_count;
    return cudaSuccess;
}

cudaError_t api_cudaLibraryEnumerateKernels(cudaKernel_t *kernels, unsigned room, cudaLibrary_t handle) {
    if (!kernels) return cudaErrorInvalidValue;
    struct library *library;
    TRY(open_library(handle, &library));
    for (struct symbol *symbol = library->symbols; symbol && room; symbol = symbol->next) {
        if (!symbol->is_function) continue;
        *kernels++ = registry_function_of(symbol)->handle.value;
        room--;
    }
    return cudaSuccess;
}

static cudaError_t get_variable(void **pointer, size_t *bytes, cudaLibrary_t handle, const char *name,
                                bool managed) {
    if ((!pointer && !bytes) || !name) return cudaErrorInvalidValue;
    struct library *library;
    struct module_variable variable;
    TRY(libraries_load(handle, &library));
    TRY(module_find_variable(library->module, call_context()->modules, name, &variable));
    if (managed && variable.segment != SEGMENT_MANAGED) return cudaErrorSymbolNotFound;
    memory_add_part(variable.address, variable.bytes);
    if (pointer) *pointer = (void *)variable.address;
    if (bytes) *bytes = variable.bytes;
    return cudaSuccess;
}

/* PTX that declares a unified function is refused when it is loaded, so a library that opens has none. */
cudaError_t api_cudaLibraryGetUnifiedFunction(void **function, cudaLibrary_t handle, const char *name) {
    if (!function || !name) return cudaErrorInvalidValue;
    struct library *library;
    TRY(open_library(handle, &library));
    return cudaErrorSymbolNotFound;
}

cudaError_t api_cudaLibraryGetGlobal(void **pointer, size_t *bytes, cudaLibrary_t handle, const char *name) {
    return get_variable(pointer, bytes, handle, name, false);
}

cudaError_t api_cudaLibraryGetManaged(void **pointer, size_t *bytes, cudaLibrary_t handle, const char *name) {
    return get_variable(pointer, bytes, handle, name, true);
}
