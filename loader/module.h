/* Modules: the device code of one fat binary or PTX text, and its instances in contexts.
 *
 * Any thread may make any call. A fault of the binary (no PTX, damage, an instruction that we refuse) is
 * printed here, once, and its status is returned every time. A name that a module lacks prints nothing.
 *
 * The calls that say they are slow parse or compile. The others never wait for that, but for
 * module_unregister. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "device/engine/exec.h"
#include "loader/ptx/program.h"

struct module;
struct module_context;
struct module_kernel;

/* What the loader needs from a context. It makes these calls with its own locks held, so they must not call
 * back. `release` runs wherever a module's last reference is dropped. */
struct module_host {
    void *owner;
    /* Zeroed device memory, aligned to 512 bytes, and where the host can write it. A module has one managed
     * segment for the whole process: that memory must serve every context and outlive them all. */
    enum status (*allocate)(void *owner, enum segment segment, size_t bytes, uint64_t *address, char **host);
    /* `owner` is NULL for the managed segment. */
    void (*release)(void *owner, enum segment segment, uint64_t address);
    uint32_t architecture; /* 90 for sm_90. This and the next two are the same for all contexts. */
    uint32_t reserved_shared_bytes;
    uint32_t max_shared_bytes; /* Of a block whose kernel has not asked for more. */
};

/* Holds the modules loaded into one context. Returns NULL when out of memory. */
struct module_context *module_context_create(const struct module_host *host);
/* Releases the context's segments and frees its kernels. No launch or call may be using the context. */
void module_context_destroy(struct module_context *context);

/* Takes what __cudaRegisterFatBinary is given, and reads none of it until it is needed. Returns NULL only
 * when out of memory. */
struct module *module_register(const void *wrapper);
/* Copies an image, as units.h has them. `bytes` is 0 if unknown; `name` is for messages. Returns NULL and
 * describes the failure. Slow. */
struct module *module_register_image(const void *image, size_t bytes, const char *name, uint32_t architecture,
                                     struct failure *failure);
/* Enumerates the kernels of such a module. An index past the last gives NULL. */
const char *module_kernel_name(struct module *module, size_t index);
/* Of such a module: the highest target of its kernels, or 0 if a GPU would run its machine code. */
uint32_t module_jit_target(struct module *module);
/* See ptx_program_is_usable. A module with a cubin passes unread, as NVIDIA's assembler has accepted its PTX.
 * Slow. */
bool module_is_usable(struct module *module, struct failure *failure);
/* Drops the registration's reference. What was registered is never read again, so its library may go. */
void module_unregister(struct module *module);
bool module_is_registered(const struct module *module);

/* Parses and links a registered module's declarations, unless that is done. Slow. */
enum status module_read(struct module *module, uint32_t architecture);
bool module_is_read(const struct module *module);

/* Queued work holds a reference, which keeps the module's kernels and variables in place. */
void module_retain(struct module *module);
void module_release(struct module *module);

/* Gives a module that has been read its variables in the context, unless that is done. The calls below that
 * take a context do this themselves. */
enum status module_load(struct module *module, struct module_context *context);
/* The context may be NULL. */
bool module_is_loaded(const struct module *module, const struct module_context *context);

struct module_variable {
    enum segment segment;
    uint64_t address, bytes;
};

/* An unknown name gives STATUS_SYMBOL_NOT_FOUND, here and for kernels. */
enum status module_find_variable(struct module *module, struct module_context *context, const char *name,
                                 struct module_variable *variable);

/* A kernel belongs to one context, and lives until that or its module ends. */
enum status module_find_kernel(struct module *module, struct module_context *context, const char *name,
                               struct module_kernel **kernel);

const struct ptx_kernel *module_kernel_declaration(const struct module_kernel *kernel);

struct module_attributes {
    uint32_t registers;    /* An estimate unless the binary has a cubin that the device could run. */
    bool lacks_cubin;      /* Then that is only assumed. */
    uint32_t shared_bytes; /* Static, without what the system reserves. */
    uint32_t local_bytes, constant_bytes;
    uint32_t max_threads;                 /* From launch bounds alone; 0 without them. */
    uint32_t ptx_version, binary_version; /* As in cudaFuncAttributes. */
};

/* Slow at the first call. */
enum status module_kernel_attributes(struct module_kernel *kernel, struct module_attributes *attributes);

/* What launches from device code are checked against: at first, what the kernel's code demands. Both need
 * module_kernel_attributes to have succeeded. */
struct launch_traits module_kernel_traits(struct module_kernel *kernel);
void module_kernel_set_traits(struct module_kernel *kernel, const struct launch_traits *traits);

/* The kernel's code for blocks of this shape, which lives as long as the kernel. The first call for a shape
 * is slow; later ones take no lock. A kernel that does not fit the GPU is refused here. */
enum status module_kernel_code(struct module_kernel *kernel, const uint32_t block[3],
                               const struct exec_kernel **code);
