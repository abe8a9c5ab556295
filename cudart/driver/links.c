/* The cuLink calls. A link gathers PTX, and puts it into the PTX store under a cubin that has no machine
 * code. */
#include <elf.h>
#include <stdlib.h>
#include <string.h>

#include "base/report.h"
#include "cudart/driver/driver.h"
#include "cudart/jit_options.h"
#include "cudart/libraries.h"
#include "loader/link/units.h"
#include "loader/ptx/stepwise.h"
#include "loader/store/ptx_store.h"

struct stub_cubin {
    Elf64_Ehdr header;
    XXH128_hash_t digest; /* With `fuse`, this sets it apart from the cubins of other links. */
    uint64_t fuse;
    Elf64_Shdr null_section;
};

struct link {
    struct handle handle;
    struct units units;
    struct stepwise_link *checks;
    struct failure clash; /* Its status is set once a name has been defined twice, which spoils the link. */
    struct jit_options options;  /* The program keeps their values for us to write to. */
    void **given_values;         /* A copy from the start, since answers overwrite the logs' sizes. */
    bool is_closed, is_complete; /* Even a completion that fails ends the adding. */
    struct stub_cubin cubin;
};

static void destroy(void *object) {
    struct link *link = object;
    handle_close(&link->handle);
    units_free(&link->units);
    stepwise_free(link->checks);
    free((void *)link->options.options);
    free(link->given_values);
    free(link);
}

static const struct handle_type link_type = {destroy};

static cudaError_t find_link(CUlinkState handle, struct link **link) {
    *link = handle_find(handle, &link_type);
    return *link ? cudaSuccess : cudaErrorInvalidResourceHandle;
}

static void *copy_of(const void *items, size_t count, size_t item_bytes) {
    void *copy = calloc(count + 1, item_bytes);
    return copy && count ? memcpy(copy, items, count * item_bytes) : copy;
}

cudaError_t api_cuLinkCreate(unsigned count, const enum cudaJitOption *options, void **values,
                             CUlinkState *handle) {
    if (!handle) return cudaErrorInvalidValue;
    TRY(jit_options_check((struct jit_options){options, values, count}));
    struct link *link = calloc(1, sizeof *link);
    if (!link) return cudaErrorMemoryAllocation;
    link->units = UNITS_EMPTY;
    link->options = (struct jit_options){copy_of(options, count, sizeof *options), values, count};
    link->given_values = copy_of(values, count, sizeof *values);
    link->checks = stepwise_create();
    if (!link->checks || !link->options.options || !link->given_values ||
        !handle_open(&link->handle, &link_type, call_context())) {
        destroy(link);
        return cudaErrorMemoryAllocation;
    }
    *handle = link->handle.value;
    return cudaSuccess;
}

/* `failure` is NULL for success. */
static cudaError_t answer(const struct link *link, const struct failure *failure) {
    if (link->options.count)
        memcpy(link->options.values, link->given_values, link->options.count * sizeof *link->given_values);
    jit_options_answer(link->options, failure ? failure->text : "");
    return failure ? call_error(report_once(failure)) : cudaSuccess;
}

/* An input that needs others cannot be gathered without them, so what softwarp refuses shows only at the end.
 */
static bool check_instructions(const struct units *added, struct failure *failure) {
    for (size_t i = 0; i < added->count; i++)
        if (!ptx_source_validate(&added->sources[i], failure)) return false;
    struct ptx_program *alone = ptx_program_load(added->sources, added->count, failure);
    bool good = !alone || !stepwise_is_whole(alone, failure) || ptx_program_is_usable(alone, failure);
    ptx_program_free(alone);
    return good;
}

static bool add_input(struct link *link, const void *input, size_t bytes, const char *name,
                      struct failure *failure) {
    struct units added;
    if (!units_from_input(&added, input, bytes, name, system_architecture(), failure)) return false;
    bool done = misfit_admit(&added.misfit, name, system_architecture(), failure) &&
                check_instructions(&added, failure) &&
                stepwise_add(link->checks, added.sources, added.count, failure) &&
                units_move(&link->units, &added, failure);
    if (!done && failure->status == STATUS_INVALID_SOURCE) link->clash = *failure;
    units_free(&added);
    return done;
}

cudaError_t api_cuLinkAddData(CUlinkState handle, CUjitInputType type, const void *image, size_t bytes,
                              const char *name, unsigned count, const enum cudaJitOption *options,
                              void **values) {
    struct link *link;
    struct failure failure;
    TRY(find_link(handle, &link));
    TRY(jit_options_check((struct jit_options){options, values, count}));
    if (!image || !bytes || (unsigned)type >= CU_JIT_NUM_INPUT_TYPES) return cudaErrorInvalidValue;
    if (type == CU_JIT_INPUT_NVVM)
        return call_refuse("linking LTO IR through the driver, as opposed to nvJitLink,");
    if (link->is_closed) return cudaErrorInvalidValue;
    if (type == CU_JIT_INPUT_CUBIN && (bytes < SELFMAG || memcmp(image, ELFMAG, SELFMAG) != 0)) {
        failure_set(&failure, STATUS_INVALID_IMAGE,
                    "an input of type CU_JIT_INPUT_CUBIN is no cubin. Give its true type");
        return answer(link, &failure);
    }
    struct context *pinned = libraries_step_aside();
    bool added =
        add_input(link, image, bytes, name && *name ? name : "the code given to the linker", &failure);
    libraries_step_back(pinned);
    return answer(link, added ? NULL : &failure);
}

cudaError_t api_cuLinkAddFile(CUlinkState handle, CUjitInputType type, const char *path, unsigned count,
                              const enum cudaJitOption *options, void **values) {
    char *image;
    size_t bytes;
    if (!path) return cudaErrorInvalidValue;
    TRY(libraries_read_file(path, &image, &bytes));
    cudaError_t error = api_cuLinkAddData(handle, type, image, bytes, path, count, options, values);
    free(image);
    return error;
}

static bool complete(struct link *link, struct failure *failure) {
    const struct units *units = &link->units;
    struct ptx_program *program = ptx_program_load(units->sources, units->count, failure);
    /* Each input has been read before, so only their linking can have failed. */
    if (!program && failure->status == STATUS_INVALID_PTX) failure->status = STATUS_INVALID_SOURCE;
    bool usable = program && stepwise_is_whole(program, failure) && ptx_program_is_usable(program, failure);
    ptx_program_free(program);
    if (!usable) return false;
    link->cubin = (struct stub_cubin){
        .header = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                   .e_type = ET_EXEC,
                   .e_machine = EM_CUDA,
                   .e_version = EV_CURRENT,
                   .e_shoff = offsetof(struct stub_cubin, null_section),
                   .e_ehsize = sizeof(Elf64_Ehdr),
                   .e_shentsize = sizeof(Elf64_Shdr),
                   .e_shnum = 1},
        .digest = units->digest,
        .fuse = units->fuse};
    ptx_store_write(&link->cubin, sizeof link->cubin, units->sources, units->count, units->fuse);
    return true;
}

cudaError_t api_cuLinkComplete(CUlinkState handle, void **cubin, size_t *bytes) {
    struct link *link;
    struct failure failure;
    TRY(find_link(handle, &link));
    if (!cubin) return cudaErrorInvalidValue;
    if (link->clash.status) return answer(link, &link->clash);
    link->is_closed = true;
    if (!link->is_complete) {
        struct context *pinned = libraries_step_aside();
        link->is_complete = complete(link, &failure);
        libraries_step_back(pinned);
        if (!link->is_complete) return answer(link, &failure);
    }
    *cubin = &link->cubin;
    if (bytes) *bytes = sizeof link->cubin;
    return answer(link, NULL);
}

cudaError_t api_cuLinkDestroy(CUlinkState handle) {
    struct link *link;
    TRY(find_link(handle, &link));
    destroy(link);
    return cudaSuccess;
}
