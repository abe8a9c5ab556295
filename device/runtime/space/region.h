/* Regions: runs of 2 MB pages, and the page tables through which each device reaches them.
 *
 * Device addresses come from a window that is never accessible, so host code faults on them. Their bytes
 * lie in a second window at a fixed distance, which stays writable once used: a copy or kernel that races
 * with a free can do no harm there. Pinned and managed memory come from a third window, and are where
 * their addresses say. All three are reserved, not committed, so memory costs only the pages touched.
 *
 * What a program reserves for its own mappings comes from a far wider pair of windows, made on demand.
 *
 * While host code is checked for races, pinned and managed memory too lie at a fixed distance, and are mapped
 * at their own addresses as well: the host's view can then be protected while copies and kernels go on.
 *
 * These calls take a lock of their own, the last in the order, and any thread may make them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/message.h"
#include "base/settings.h"

enum memory_kind { MEMORY_DEVICE, MEMORY_PINNED, MEMORY_MANAGED, MEMORY_REGISTERED };

#define REGION_ALL_DEVICES UINT32_MAX
#define REGION_HOST (UINT32_C(1) << SETTINGS_MAX_GPUS) /* Beside the bits of the devices. */

struct region {
    uint64_t address, bytes;
    enum memory_kind kind;
    int device;         /* Whose capacity device memory counts against. */
    uint32_t access;    /* A bit for each device that reaches it; 0 while it is only reserved. */
    uint32_t read_only; /* Those that may not write it. Its owner sets this before region_set_access. */
    bool open_to_peers; /* Devices that have enabled peer access reach it too. */
    bool mapped, charged, shared;
    bool is_programs; /* It comes from region_create. */
    bool is_watched;  /* See touches.h. */
    bool was_always_watched;
    bool inner;     /* Its addresses are another region's. */
    int file;       /* Of a region that this process exports, or -1. */
    void *ballast;  /* Of pinned memory; see region.c. */
    unsigned flags; /* Its owner's. */
    uint64_t used;  /* Its owner's count of the bytes handed out. */
    struct region *prev, *next;
};

/* How memory is handed out while a checker or debugger watches. It is set before the system starts. */
extern struct region_caution {
    bool leaves_gaps;    /* After each allocation, so that an overrun does not land in the next. */
    bool quarantines;    /* Freed addresses stay unused for as long as they can. */
    bool mirrors_pinned; /* See above. Each such allocation then also has the host's pages to itself. */
    bool shows_device; /* Device addresses map their bytes too, with no access: only a debugger reads them. */
} region_caution;

bool region_start(int device_count, uint64_t capacity_bytes, struct failure *failure);
char *const *region_page_table(int device);

/* Where the host finds the byte at any kind of address. */
char *region_host_address(uint64_t address);
bool region_is_device_address(uint64_t address);
/* Whether the address is one that we hand out, in use or not. */
bool region_owns_address(uint64_t address);

/* Takes addresses and no memory, which is how a graph's allocation begins. Returns NULL if none are left. */
struct region *region_reserve(enum memory_kind kind, int device, uint64_t bytes);
/* The same for device memory that starts at `wish` if that is free, and else at a multiple of `alignment`.
 * All three are multiples of a page, and the first two may be 0. */
struct region *region_reserve_placed(uint64_t wish, uint64_t alignment, uint64_t bytes);
/* Makes a region of pages within a reserved one, which must outlive it. NULL when out of memory. */
struct region *region_within(const struct region *outer, uint64_t address, uint64_t bytes);
/* Makes a region of the first bytes of a larger one that is only reserved. NULL when out of memory. */
struct region *region_split(struct region *region, uint64_t bytes);
/* Backs the region with zeros. Returns false if the device or the host has no room. */
bool region_map(struct region *region, uint32_t access, bool open_to_peers);
/* Returns the memory to the system, and keeps the addresses. */
void region_unmap(struct region *region);
/* Reserves and maps, for the region's own device or, unless it is device memory, for all. */
struct region *region_create(enum memory_kind kind, int device, uint64_t bytes, bool open_to_peers);
/* The same, open to peers, for the runtime's own use. While there is room, device memory gets addresses that
 * the program's never has. So loading a module does not bring a pointer that was freed back to life. */
struct region *region_create_apart(enum memory_kind kind, int device, uint64_t bytes);
void region_destroy(struct region *region);
void region_set_access(struct region *region, uint32_t access);

/* Makes a part of a file the region's memory, in place of what it had. The descriptor stays the caller's. */
bool region_share(struct region *region, int file, uint64_t offset);
/* Shares a reserved region, without counting it against the device: it is another process's memory. */
bool region_import(struct region *region, int file, uint64_t offset, uint32_t access, bool open_to_peers);

/* Lets host code reach a region of device memory that is shared through this file, or for -1 stops it. */
bool region_expose(const struct region *region, int file, uint64_t offset);

/* Gives managed memory a second mapping for the devices, if it can. Nothing may use the region meanwhile. */
void region_watch(struct region *region, bool keeps_contents);
/* Visits each region of the program's managed memory. Callers hold the system lock, under which alone those
 * end. */
void region_for_managed(void (*visit)(struct region *region, void *argument), void *argument);
bool region_watches_any(void);

/* Zeroes a range, and returns its whole pages to the system. Returns false if it did nothing. */
bool region_discard(uint64_t address, uint64_t bytes);

/* Enters or removes the whole pages inside a range of the program's own memory, for every device. */
void region_map_host_range(uint64_t address, uint64_t bytes, bool mapped, bool read_only);

/* Count memory against a device's capacity. */
bool region_charge(int device, uint64_t bytes);
void region_refund(int device, uint64_t bytes);
uint64_t region_free_bytes(int device);

bool region_has_peer(int device, int peer);
bool region_is_reached_by_peers(int device);
/* Lets `device` reach the memory of `peer`, or stops it. */
void region_set_peer(int device, int peer, bool enabled);
/* Ends peer access to and from a device. */
void region_forget_peers(int device);
