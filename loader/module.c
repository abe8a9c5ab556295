#include "loader/module.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#include "base/report.h"
#include "base/settings.h"
#include "loader/binary/object.h"
#include "loader/coverage/folder.h"
#include "loader/module_internal.h"

pthread_mutex_t module_lock = PTHREAD_MUTEX_INITIALIZER;

struct module_context {
    struct module_host host;
    struct module_instance *instances;
};

static void lock(void) { pthread_mutex_lock(&module_lock); }
static void unlock(void) { pthread_mutex_unlock(&module_lock); }

/* A forked child unregisters its modules when it exits. */
static void guard_forks(void) { pthread_atfork(lock, unlock, unlock); }

static struct module *new_module(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, guard_forks);
    struct module *module = malloc(sizeof *module);
    if (module)
        *module =
            (struct module){.references = 1, .is_registered = true, .parse_lock = PTHREAD_MUTEX_INITIALIZER};
    return module;
}

struct module *module_register(const void *wrapper) {
    struct module *module = new_module();
    if (module) module->wrapper = wrapper;
    coverage_note_object(wrapper, 0);
    return module;
}

/* Code of which the real GPU would run nothing fails here, as it does there. Other misfits fail at launch. */
static bool link_units(struct module *module, uint32_t architecture, struct failure *failure) {
    const struct units *units = &module->units;
    if (units->misfit.native.architecture ||
        misfit_admit(&units->misfit, module->name, architecture, failure))
        module->program = ptx_program_load(units->sources, units->count, failure);
    if (!module->program) units_free(&module->units);
    module->is_covered = module->program && coverage_save_module(units);
    return module->program;
}

struct module *module_register_image(const void *image, size_t bytes, const char *name, uint32_t architecture,
                                     struct failure *failure) {
    struct module *module = new_module();
    if (!module || !(module->name = strdup(name)))
        failure_set(failure, STATUS_OUT_OF_MEMORY, "out of memory for %s", name);
    else if (units_from_image(&module->units, image, bytes, name, architecture, failure) &&
             link_units(module, architecture, failure)) {
        module->is_read = true;
        return module;
    }
    if (module) module_release(module);
    return NULL;
}

const char *module_kernel_name(struct module *module, size_t index) {
    const struct ptx_kernel *declaration = ptx_nth_kernel(module->program, index);
    return declaration ? declaration->name : NULL;
}

uint32_t module_jit_target(struct module *module) {
    uint32_t target = 0;
    const struct ptx_kernel *kernel;
    for (size_t i = 0; !module->units.cubin_runs && (kernel = ptx_nth_kernel(module->program, i)); i++)
        if (kernel->target > target) target = kernel->target;
    return target;
}

bool module_is_usable(struct module *module, struct failure *failure) {
    pthread_mutex_lock(&module->parse_lock);
    bool usable = module->units.cubin || ptx_program_is_usable(module->program, failure);
    pthread_mutex_unlock(&module->parse_lock);
    return usable;
}

static enum status read_wrapper(struct module *module, uint32_t architecture) {
    if (!module->is_registered) return STATUS_INVALID_HANDLE;
    struct object object;
    char path[PATH_MAX] = "the program's memory";
    if (object_at(module->wrapper, &object, NULL)) object_path(&object, path);
    if (!module->name && !(module->name = strdup(path))) return STATUS_OUT_OF_MEMORY;
    coverage_note_object(module->wrapper, architecture);
    struct failure failure;
    bool done = units_from_wrapper(&module->units, module->wrapper, path, architecture, &failure) &&
                link_units(module, architecture, &failure);
    return done ? STATUS_OK : report_once(&failure);
}

bool module_is_read(const struct module *module) { return module->is_read; }

enum status module_read(struct module *module, uint32_t architecture) {
    int saved_errno = errno;
    pthread_mutex_lock(&module->parse_lock);
    if (!module->is_read) {
        module->status = read_wrapper(module, architecture);
        module->is_read = module->status != STATUS_OUT_OF_MEMORY;
    }
    enum status status = module->status;
    pthread_mutex_unlock(&module->parse_lock);
    errno = saved_errno;
    return status;
}

static void free_instance(struct module_instance *instance) {
    const struct module_host *host = &instance->context->host;
    for (enum segment segment = 0; segment < SEGMENT_COUNT; segment++)
        if (segment != SEGMENT_MANAGED && instance->exec.segments[segment])
            host->release(host->owner, segment, instance->exec.segments[segment]);
    kernel_free_in_instance(instance);
    free(instance);
}

static void drop_instance(struct module_instance *instance) {
    LL_DELETE2(instance->module->instances, instance, next_in_module);
    DL_DELETE(instance->context->instances, instance);
    free_instance(instance);
}

/* The managed segment is shared by all contexts, and only the first writes its initial values. It is
 * allocated last, so that no later failure can leave it allocated but unwritten. */
static enum status place_variables(struct module_instance *instance) {
    static const enum segment order[SEGMENT_COUNT] = {SEGMENT_GLOBAL, SEGMENT_CONSTANT, SEGMENT_MANAGED};
    struct module *module = instance->module;
    const struct module_host *host = &instance->context->host;
    uint64_t *addresses = instance->exec.segments;
    char *contents[SEGMENT_COUNT] = {0};
    addresses[SEGMENT_MANAGED] = module->managed_address;
    for (size_t i = 0; i < SEGMENT_COUNT; i++) {
        enum segment segment = order[i];
        uint64_t bytes = ptx_segment_bytes(module->program, segment), address;
        if (!bytes || addresses[segment]) continue;
        enum status status = host->allocate(host->owner, segment, bytes, &address, &contents[segment]);
        if (status) return status;
        addresses[segment] = address;
    }
    module->managed_address = addresses[SEGMENT_MANAGED];
    for (enum segment segment = 0; segment < SEGMENT_COUNT; segment++)
        if (contents[segment]) ptx_segment_initialize(module->program, segment, contents[segment], addresses);
    instance->exec.constants = contents[SEGMENT_CONSTANT];
    instance->exec.constant_bytes = ptx_segment_bytes(module->program, SEGMENT_CONSTANT);
    return STATUS_OK;
}

static enum status find_instance(struct module *module, struct module_context *context,
                                 struct module_instance **found) {
    for (*found = module->instances; *found; *found = (*found)->next_in_module)
        if ((*found)->context == context) return STATUS_OK;

    if (module->status) return module->status;
    if (!module->host.release) {
        module->host = context->host;
        module->host.owner = NULL;
    }
    struct module_instance *instance = malloc(sizeof *instance);
    if (!instance) return STATUS_OUT_OF_MEMORY;
    *instance = (struct module_instance){.exec.find_kernel = kernel_for_device,
                                         .exec.describe_kernel = kernel_describe,
                                         .exec.find_measured = kernel_measured,
                                         .module = module,
                                         .context = context};
    enum status status = place_variables(instance);
    if (status) {
        free_instance(instance);
        return status;
    }
    LL_PREPEND2(module->instances, instance, next_in_module);
    DL_APPEND(context->instances, instance);
    *found = instance;
    return STATUS_OK;
}

struct module_context *module_context_create(const struct module_host *host) {
    struct module_context *context = calloc(1, sizeof *context);
    if (context) context->host = *host;
    return context;
}

void module_context_destroy(struct module_context *context) {
    struct module_instance *instance, *next;
    lock();
    DL_FOREACH_SAFE (context->instances, instance, next) drop_instance(instance);
    unlock();
    free(context);
}

void module_unregister(struct module *module) {
    module->is_registered = false;
    /* Another thread may be reading from the library, which must stay until it is done. */
    if (!module->is_read) {
        pthread_mutex_lock(&module->parse_lock);
        pthread_mutex_unlock(&module->parse_lock);
    }
    module_release(module);
}

bool module_is_registered(const struct module *module) { return module->is_registered; }

void module_retain(struct module *module) { module->references++; }

void module_release(struct module *module) {
    if (--module->references) return;
    lock();
    for (struct module_instance *instance = module->instances, *next; instance; instance = next) {
        next = instance->next_in_module;
        drop_instance(instance);
    }
    kernel_free_in_module(module);
    unlock();
    if (module->managed_address) module->host.release(NULL, SEGMENT_MANAGED, module->managed_address);
    if (module->program) ptx_program_free(module->program);
    units_free(&module->units);
    pthread_mutex_destroy(&module->parse_lock);
    free(module->name);
    free(module);
}

enum status module_load(struct module *module, struct module_context *context) {
    struct module_instance *instance;
    lock();
    enum status status = find_instance(module, context, &instance);
    unlock();
    return status;
}

bool module_is_loaded(const struct module *module, const struct module_context *context) {
    lock();
    const struct module_instance *instance = module->instances;
    while (instance && instance->context != context) instance = instance->next_in_module;
    unlock();
    return instance;
}

/* If an object of a device link had no PTX, that is where a missing name must be. */
static enum status not_found(const struct module *module) {
    if (!module->units.count_without_ptx) return STATUS_SYMBOL_NOT_FOUND;
    struct failure failure;
    units_lack_ptx(module->name, true, module->host.architecture, &failure);
    return report_once(&failure);
}

enum status module_find_variable(struct module *module, struct module_context *context, const char *name,
                                 struct module_variable *variable) {
    struct module_instance *instance;
    struct ptx_global global;
    lock();
    enum status status = find_instance(module, context, &instance);
    if (!status && ptx_find_global(module->program, name, &global))
        *variable = (struct module_variable){
            global.segment, instance->exec.segments[global.segment] + global.offset, global.bytes};
    else if (!status)
        status = not_found(module);
    unlock();
    return status;
}

enum status module_find_kernel(struct module *module, struct module_context *context, const char *name,
                               struct module_kernel **kernel) {
    struct module_instance *instance;
    lock();
    enum status status = find_instance(module, context, &instance);
    if (!status) {
        const struct ptx_kernel *declaration = ptx_find_kernel(module->program, name);
        if (!declaration)
            status = not_found(module);
        else if (!(*kernel = kernel_in_instance(instance, declaration)))
            status = STATUS_OUT_OF_MEMORY;
    }
    unlock();
    return status;
}
