#include "loader/code/image.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#include "base/host/cpu.h"
#include "base/host/names.h"
#include "base/settings.h"
#include "device/engine/debugger.h"
#include "device/engine/services.h"
#include "device/gpu/model/model.h"
#include "device/observe/check/check.h"
#include "loader/code/image_format.h"
#include "loader/code/variant.h"

/* The mapping starts with this, and the code follows, aligned for any vector constant. */
struct loaded {
    struct abi_kernel kernel;
    size_t mapped_bytes;
    _Alignas(256) char code[];
};

const char *const image_tier_words[TIER_COUNT] = {"best", "first", "bytecode", "takeover", "small-parts"};

uint32_t image_variant(const uint32_t block[3], uint32_t reserved_shared_bytes, bool fuse) {
    union variant variant = {0};
    bool one_row = block[0] % ABI_LANES == 0 || (block[1] == 1 && block[2] == 1);
    variant.no_analysis = settings_debug_has("no-analysis");
    /* Under valgrind the program sees a lesser CPU than the compiler does. */
    variant.basic_vectors = settings_debug_has(HOST_NO_WIDE_WORD) || !host_has_wide_vectors();
    variant.row_lanes =
        !one_row && !variant.no_analysis && (block[0] == 8 || block[0] == 16) ? block[0] : ABI_LANES;
    variant.whole_rows = block[0] % variant.row_lanes == 0;
    variant.partial_warp = variant.whole_rows && block[0] * block[1] * block[2] % ABI_LANES;
    variant.ragged = !one_row && !variant.whole_rows;
    variant.fuse = fuse;
    variant.measured = model_level() != MODEL_OFF;
    variant.checked = check_selection() != 0;
    variant.debugged = debugger_is_on();
    variant.reserved_shared_bytes = reserved_shared_bytes;
    return variant.bits;
}

uint32_t image_covered_variant(uint32_t plain) {
    union variant variant = {plain};
    variant.covered = true;
    return variant.bits;
}

static bool bind_imports(char *code, const struct image_header *header, const char *imports,
                         struct failure *failure) {
    struct image_stub *stubs = (struct image_stub *)(code + header->code_bytes) - header->import_count;
    for (uint32_t i = 0; i < header->import_count; i++) {
        struct image_import import;
        memcpy(&import, imports + i * sizeof import, sizeof import);
        import.name[sizeof import.name - 1] = '\0';
        stubs[i].target = services_find(import.name);
        if (!stubs[i].target)
            return failure_set(failure, STATUS_INVALID_IMAGE,
                               "a compiled kernel needs %s, which the engine lacks", import.name);
    }
    return true;
}

static bool read_header(const void *image, size_t bytes, struct image_header *header) {
    if (bytes < sizeof *header) return false;
    memcpy(header, image, sizeof *header);
    uint8_t is_quick = *(const uint8_t *)&header->kernel.is_quick; /* Damage may have made it no bool. */
    return header->magic == IMAGE_MAGIC && is_quick <= 1 && header->entry_offset < header->code_bytes &&
           header->sheet_offset < header->code_bytes && header->sites_offset < header->code_bytes &&
           header->debug_offset < header->code_bytes &&
           !(header->import_count && header->code_bytes % _Alignof(struct image_stub)) &&
           header->import_count <= header->code_bytes / sizeof(struct image_stub) &&
           bytes == sizeof *header + header->code_bytes + header->import_count * sizeof(struct image_import);
}

bool image_is_quick(const void *image, size_t bytes) {
    struct image_header header;
    return read_header(image, bytes, &header) && header.kernel.is_quick;
}

const struct abi_kernel *image_load(const void *image, size_t bytes, struct bytecode_owner *owner,
                                    struct failure *failure) {
    struct image_header header;
    if (!read_header(image, bytes, &header)) {
        failure_set(failure, STATUS_INVALID_IMAGE, "a compiled kernel is damaged");
        return NULL;
    }
    size_t mapped_bytes = sizeof(struct loaded) + header.code_bytes;
    struct loaded *loaded =
        mmap(NULL, mapped_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (loaded == MAP_FAILED) {
        failure_set(failure, STATUS_OUT_OF_MEMORY, "no memory for a compiled kernel: %s", strerror(errno));
        return NULL;
    }
    const char *code = (const char *)image + sizeof header;
    memcpy(loaded->code, code, header.code_bytes);
    if (header.kernel.is_quick) *(struct bytecode_owner **)loaded->code = owner;
    loaded->mapped_bytes = mapped_bytes;
    loaded->kernel = header.kernel;
    loaded->kernel.entry = (abi_function *)(loaded->code + header.entry_offset);
    loaded->kernel.sheet =
        header.sheet_offset ? (const struct sheet *)(loaded->code + header.sheet_offset) : NULL;
    loaded->kernel.sites =
        header.sites_offset ? (const struct site *)(loaded->code + header.sites_offset) : NULL;
    loaded->kernel.debug =
        header.debug_offset ? (const struct debug_table *)(loaded->code + header.debug_offset) : NULL;
    if (bind_imports(loaded->code, &header, code + header.code_bytes, failure)) {
        __builtin___clear_cache(loaded->code, loaded->code + header.code_bytes);
        if (mprotect(loaded, mapped_bytes, PROT_READ | PROT_EXEC) == 0) return &loaded->kernel;
        failure_set(failure, STATUS_NOT_SUPPORTED,
                    "this system forbids executable memory, which kernels need: %s", strerror(errno));
    }
    munmap(loaded, mapped_bytes);
    return NULL;
}

void image_unload(const struct abi_kernel *kernel) {
    if (kernel && !kernel->sites) munmap((void *)kernel, ((const struct loaded *)kernel)->mapped_bytes);
}
