#include "device/runtime/sharing/virtual.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utlist.h>

#include "device/abi/pages.h"
#include "device/runtime/outside.h"
#include "device/runtime/system.h"
#include "device/runtime/wait.h"

#define SLAB_FORMAT "swslab1"

/* Follows a slab's bytes in its file. */
struct label {
    char format[8];
    int32_t board; /* Or VIRTUAL_HOST. */
    uint32_t hints;
};

struct reservation {
    struct region *region;
    unsigned mappings; /* That overlap it. */
    struct reservation *next;
};

struct mapping {
    struct slab *slab;
    struct region *region;
    struct mapping *prev, *next; /* Of its slab. */
};

static const struct handle_type slab_type;
static struct reservation *reservations;

static bool is_whole_pages(uint64_t address, uint64_t bytes) {
    return bytes && !((address | bytes) % PAGE_BYTES) && address + bytes > address;
}

enum status virtual_reserve(uint64_t wish, uint64_t alignment, uint64_t bytes, uint64_t *address) {
    if (!is_whole_pages(wish, bytes) || (alignment & (alignment - 1))) return STATUS_INVALID_VALUE;
    struct reservation *reservation = calloc(1, sizeof *reservation);
    if (alignment && wish % alignment) wish = 0;
    if (!reservation || !(reservation->region = region_reserve_placed(wish, alignment, bytes))) {
        free(reservation);
        return STATUS_OUT_OF_MEMORY;
    }
    LL_PREPEND(reservations, reservation);
    *address = reservation->region->address;
    return STATUS_OK;
}

static struct reservation *find_reservation(uint64_t address) {
    struct reservation *reservation = reservations;
    while (reservation && address - reservation->region->address >= reservation->region->bytes)
        reservation = reservation->next;
    return reservation;
}

enum status virtual_unreserve(uint64_t address, uint64_t bytes) {
    struct reservation *reservation = find_reservation(address);
    if (!reservation || reservation->region->address != address || reservation->region->bytes != bytes ||
        reservation->mappings)
        return STATUS_INVALID_VALUE;
    LL_DELETE(reservations, reservation);
    region_destroy(reservation->region);
    free(reservation);
    return STATUS_OK;
}

static bool is_charged(const struct slab *slab) { return slab->device != VIRTUAL_HOST && !slab->imported; }

static void end_if_unused(struct slab *slab) {
    if (slab->holds || slab->mappings) return;
    if (is_charged(slab)) region_refund(slab->device, slab->bytes);
    handle_close(&slab->handle);
    backing_destroy(&slab->backing, slab->bytes);
    free(slab);
}

/* Takes over its backing. */
static enum status add_slab(const struct slab *description, struct slab **added) {
    struct slab *slab = *added = malloc(sizeof *slab);
    if (!slab || (is_charged(description) && !region_charge(description->device, description->bytes))) {
        free(slab);
        backing_destroy(&description->backing, description->bytes);
        return STATUS_OUT_OF_MEMORY;
    }
    *slab = *description;
    slab->holds = handle_open(&slab->handle, &slab_type, NULL);
    if (slab->holds) return STATUS_OK;
    end_if_unused(slab);
    return STATUS_OUT_OF_MEMORY;
}

/* Gives it a file of its own, for another process. Nothing may be writing to it. */
static bool set_apart(struct slab *slab) {
    const struct device *device = system_device(slab->device);
    struct label label = {SLAB_FORMAT, device ? device->board : VIRTUAL_HOST, slab->hints};
    struct backing own;
    if (!backing_copy_apart(&slab->backing, slab->bytes, &own)) return false;
    bool is_done = pwrite(own.file, &label, sizeof label, (off_t)slab->bytes) == sizeof label;
    const struct mapping *mapping;
    DL_FOREACH (slab->mappings, mapping) is_done = is_done && region_share(mapping->region, own.file, 0);
    if (!is_done) {
        DL_FOREACH (slab->mappings, mapping)
            region_share(mapping->region, slab->backing.file, slab->backing.offset);
    }
    backing_destroy(is_done ? &slab->backing : &own, slab->bytes);
    if (is_done) slab->backing = own;
    return is_done;
}

enum status virtual_create(const struct slab *description, struct slab **created) {
    if (!is_whole_pages(0, description->bytes)) return STATUS_INVALID_VALUE;
    struct slab slab = *description;
    if (slab.bytes >= PAGE_COUNT * PAGE_BYTES ||
        (is_charged(&slab) && slab.bytes > region_free_bytes(slab.device)) ||
        !backing_create(slab.bytes, &slab.backing))
        return STATUS_OUT_OF_MEMORY;
    /* Later the host's threads may be writing to it. */
    if (slab.device != VIRTUAL_HOST || !slab.exportable || set_apart(&slab)) return add_slab(&slab, created);
    backing_destroy(&slab.backing, slab.bytes);
    return STATUS_OPERATING_SYSTEM;
}

struct slab *virtual_find(const void *handle) {
    struct slab *slab = handle_find(handle, &slab_type);
    return slab && slab->holds ? slab : NULL;
}

void virtual_release(struct slab *slab) {
    slab->holds--;
    end_if_unused(slab);
}

enum status virtual_export(struct slab *slab, int *file) {
    if (!slab->exportable) return STATUS_INVALID_VALUE;
    outside_note_sharing();
    slab->holds++;
    while (!slab->backing.is_alone && slab->mappings && system_find_running_access()) system_drain();
    *file = slab->backing.is_alone || set_apart(slab) ? fcntl(slab->backing.file, F_DUPFD_CLOEXEC, 0) : -1;
    virtual_release(slab);
    return *file < 0 ? STATUS_OPERATING_SYSTEM : STATUS_OK;
}

enum status virtual_import(int file, struct slab **imported) {
    struct stat facts;
    struct label label;
    if (fstat(file, &facts)) return STATUS_UNKNOWN;
    struct slab slab = {
        .bytes = facts.st_size - sizeof label, .device = VIRTUAL_HOST, .exportable = true, .imported = true};
    if (!is_whole_pages(0, slab.bytes) ||
        pread(file, &label, sizeof label, (off_t)slab.bytes) != sizeof label ||
        memcmp(label.format, SLAB_FORMAT, sizeof label.format) != 0)
        return STATUS_UNKNOWN;
    for (int i = 0; i < system_device_count(); i++)
        if (system_device(i)->board == label.board) slab.device = i;
    if (slab.device == VIRTUAL_HOST && label.board != VIRTUAL_HOST) return STATUS_INVALID_DEVICE;
    slab.hints = label.hints;
    outside_note_sharing();
    slab.backing = (struct backing){fcntl(file, F_DUPFD_CLOEXEC, 0), 0, true};
    return slab.backing.file < 0 ? STATUS_OPERATING_SYSTEM : add_slab(&slab, imported);
}

/* Adds to the count of each reservation that the range overlaps. Returns false if they leave a gap. */
static bool count_mapping(uint64_t address, uint64_t bytes, int change) {
    for (uint64_t end = address + bytes; address < end;) {
        struct reservation *reservation = find_reservation(address);
        if (!reservation) return false;
        reservation->mappings += change;
        address = reservation->region->address + reservation->region->bytes;
    }
    return true;
}

static void end_mapping(const struct allocation *allocation) {
    struct mapping *mapping = allocation->owner;
    if (allocation->region->access & REGION_HOST) region_expose(allocation->region, -1, 0);
    region_destroy(allocation->region);
    count_mapping(allocation->address, allocation->bytes, -1);
    DL_DELETE(mapping->slab->mappings, mapping);
    end_if_unused(mapping->slab);
    free(mapping);
}

enum status virtual_map(uint64_t address, struct slab *slab) {
    struct reservation *reservation = find_reservation(address);
    uint64_t bytes = slab->bytes;
    if (!reservation || !is_whole_pages(address, bytes) || !count_mapping(address, bytes, 0))
        return STATUS_INVALID_VALUE;
    for (uint64_t page = address; page < address + bytes; page += PAGE_BYTES)
        if (memory_find(page)) return STATUS_INVALID_VALUE;

    bool on_host = slab->device == VIRTUAL_HOST;
    struct mapping *mapping = malloc(sizeof *mapping);
    struct allocation description = {.address = address,
                                     .bytes = bytes,
                                     .kind = on_host ? MEMORY_PINNED : MEMORY_DEVICE,
                                     .origin = ORIGIN_MAPPED,
                                     .device = on_host ? 0 : slab->device,
                                     .region =
                                         mapping ? region_within(reservation->region, address, bytes) : NULL,
                                     .owner = mapping,
                                     .release = end_mapping};
    if (!description.region ||
        !region_import(description.region, slab->backing.file, slab->backing.offset, 0, false) ||
        !memory_adopt(&description)) {
        if (description.region) region_destroy(description.region);
        free(mapping);
        return STATUS_OUT_OF_MEMORY;
    }
    *mapping = (struct mapping){slab, description.region, NULL, NULL};
    count_mapping(address, bytes, 1);
    DL_APPEND(slab->mappings, mapping);
    return STATUS_OK;
}

static bool is_whole_mappings(uint64_t address, uint64_t bytes, bool allows_gaps) {
    if (!is_whole_pages(address, bytes)) return false;
    for (uint64_t end = address + bytes; address < end;) {
        const struct allocation *allocation = memory_find(address);
        if (!find_reservation(address) || (!allocation && !allows_gaps) ||
            (allocation && (allocation->address != address || allocation->bytes > end - address)))
            return false;
        address += allocation ? allocation->bytes : PAGE_BYTES;
    }
    return true;
}

enum status virtual_unmap(uint64_t address, uint64_t bytes) {
    wait_for_all_but_spinners();
    if (!is_whole_mappings(address, bytes, true)) return STATUS_INVALID_VALUE;
    for (uint64_t page = address; page < address + bytes; page += PAGE_BYTES) {
        struct allocation *allocation = memory_find(page);
        if (allocation) memory_release(allocation);
    }
    return STATUS_OK;
}

static uint32_t bit_of(int device) { return device == VIRTUAL_HOST ? REGION_HOST : UINT32_C(1) << device; }

enum status virtual_set_access(uint64_t address, uint64_t bytes, int device, enum virtual_access access) {
    if (!is_whole_mappings(address, bytes, false)) return STATUS_INVALID_VALUE;
    uint32_t bit = bit_of(device);
    for (uint64_t end = address + bytes; address < end;) {
        const struct allocation *allocation = memory_find(address);
        const struct mapping *mapping = allocation->owner;
        const struct backing *backing = &mapping->slab->backing;
        struct region *region = allocation->region;
        if (device == VIRTUAL_HOST && mapping->slab->device != VIRTUAL_HOST) return STATUS_NOT_SUPPORTED;
        region->read_only = (region->read_only & ~bit) | (access == VIRTUAL_READ ? bit : 0);
        if (device == VIRTUAL_HOST &&
            !region_expose(region, access ? backing->file : -1, access ? backing->offset : 0))
            return STATUS_OUT_OF_MEMORY;
        region_set_access(region, (region->access & ~bit) | (access ? bit : 0));
        address += allocation->bytes;
    }
    return STATUS_OK;
}

struct slab *virtual_slab_of(const struct allocation *allocation) {
    return ((const struct mapping *)allocation->owner)->slab;
}

const struct region *virtual_reservation_at(uint64_t address) {
    const struct reservation *reservation = find_reservation(address);
    return reservation ? reservation->region : NULL;
}

enum virtual_access virtual_access_of(const struct allocation *allocation, int device) {
    if (allocation->region->read_only & bit_of(device)) return VIRTUAL_READ;
    return allocation->region->access & bit_of(device) ? VIRTUAL_READ_WRITE : VIRTUAL_NONE;
}
