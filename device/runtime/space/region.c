#include "device/runtime/space/region.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>
#include <utlist.h>

#include "device/abi/pages.h"
#include "device/runtime/space/ranges.h"

#define RESERVED (MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE)
#define SHARED_WITH_CHILDREN (MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE)
#define REPEATABLE_BYTES (UINT64_C(1) << 32)
#define APART_SHARE 64
#define WATCHED_SHARE \
    4 /* Of the host's memory: a larger region can only be used in part, and is not watched. */
#define WIDE_BYTES (UINT64_C(17) << 40) /* A GPU lets a program reserve 16 TB at once. */
#define SMALLEST_WINDOW_BYTES (UINT64_C(64) << 20)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* Fixed by region_start. The windows follow each other: device addresses, their backing, host memory; and
 * while host code is checked for races, pinned memory and its second mapping. */
static uint64_t base, window_bytes, pinned_window_bytes, capacity, host_bytes;
static uint64_t apart_base; /* The device addresses from here on are for region_create_apart. */
static int device_count;
/* The addresses that a program reserves, and their backing. They exist once the second is not 0. */
static uint64_t wide_base;
static _Atomic uint64_t wide_bytes;

/* From a watched region to its second mapping, or 0 while there has been none. */
static _Atomic uint64_t watch_distance;

static struct ranges free_device_addresses, free_apart_addresses, free_host_addresses, free_pinned_addresses,
    free_wide_addresses;
static struct ranges quarantined; /* Each is owned by the set that it will go back to. */
static struct region *regions;
static struct {
    char **pages;
    uint64_t used_bytes;
    uint32_t reached_by; /* The peers that have enabled access to this device. */
} devices[SETTINGS_MAX_GPUS];

static void *reserve(uint64_t bytes, int protection) {
    void *start = mmap(NULL, bytes, protection, RESERVED, -1, 0);
    if (start == MAP_FAILED) return NULL;
    madvise(start, bytes, MADV_DONTDUMP);
    madvise(start, bytes, MADV_NOHUGEPAGE);
    return start;
}

struct region_caution region_caution;

bool region_start(int count, uint64_t capacity_bytes, struct failure *failure) {
    device_count = count;
    capacity = capacity_bytes;
    host_bytes = (uint64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    bool have_tables = true;
    for (int i = 0; i < count && have_tables; i++)
        have_tables =
            (devices[i].pages = reserve(2 * PAGE_TABLE_ENTRIES * sizeof(char *), PROT_READ | PROT_WRITE));

    /* Several times the capacity leaves room for holes, for graphs and for oversubscribed managed memory. */
    for (uint64_t bytes = MAX(capacity * (count + 2), host_bytes);
         have_tables && bytes >= SMALLEST_WINDOW_BYTES; bytes /= 2) {
        /* The model goes by the lower half of an address, so that must be the same in every run. */
        uint64_t alignment = bytes >= REPEATABLE_BYTES ? REPEATABLE_BYTES : PAGE_BYTES;
        window_bytes = roundup(bytes, alignment);
        pinned_window_bytes = region_caution.mirrors_pinned ? window_bytes : 0;
        void *start =
            reserve(3 * window_bytes + 2 * pinned_window_bytes + alignment + 2 * PAGE_BYTES, PROT_NONE);
        if (!start) continue;
        base = roundup((uint64_t)start, alignment) + PAGE_BYTES;
        apart_base = base + window_bytes - roundup(window_bytes / APART_SHARE, PAGE_BYTES);
        if (ranges_give(&free_device_addresses, (struct range){base, apart_base - base, NULL}) &&
            ranges_give(&free_apart_addresses,
                        (struct range){apart_base, base + window_bytes - apart_base, NULL}) &&
            ranges_give(&free_host_addresses, (struct range){base + 2 * window_bytes, window_bytes, NULL}) &&
            (!pinned_window_bytes ||
             ranges_give(&free_pinned_addresses,
                         (struct range){base + 3 * window_bytes, window_bytes, NULL})))
            return true;
    }
    return failure_set(failure, STATUS_OUT_OF_MEMORY,
                       "cannot reserve addresses for the device's memory; raise the limit of `ulimit -v`");
}

char *const *region_page_table(int device) { return devices[device].pages; }

static bool is_wide(uint64_t address, uint64_t windows) {
    uint64_t bytes = wide_bytes;
    return bytes && address - wide_base < windows * bytes;
}

char *region_host_address(uint64_t address) {
    if (is_wide(address, 1)) return (char *)(address + wide_bytes);
    if (watch_distance && address - base - 2 * window_bytes < window_bytes) {
        char *host = pages_translate(devices[0].pages, address);
        return host ? host : (char *)address;
    }
    bool is_elsewhere =
        address - base < window_bytes || address - base - 3 * window_bytes < pinned_window_bytes;
    return (char *)(is_elsewhere ? address + window_bytes : address);
}

bool region_is_device_address(uint64_t address) {
    return address - base < window_bytes || is_wide(address, 1);
}

bool region_owns_address(uint64_t address) {
    return address - base < 3 * window_bytes + 2 * pinned_window_bytes || is_wide(address, 2);
}

static void write_entry(char **entry, char *host) {
    if (*entry != host) __atomic_store_n(entry, host, __ATOMIC_RELEASE);
}

static void write_entries(uint64_t first, uint64_t end, uint32_t access, uint32_t read_only) {
    for (int device = 0; device < device_count; device++)
        for (uint64_t address = first; address < end; address += PAGE_BYTES) {
            char **entry = &devices[device].pages[address >> PAGE_SHIFT];
            char *host = access >> device & 1 ? region_host_address(address) : NULL;
            write_entry(entry, host);
            write_entry(entry + PAGE_TABLE_ENTRIES, read_only >> device & 1 ? NULL : host);
        }
}

static void publish(const struct region *region) {
    uint32_t access = region->access | (region->open_to_peers ? devices[region->device].reached_by : 0);
    write_entries(region->address, region->address + region->bytes, region->mapped ? access : 0,
                  region->read_only);
}

static bool is_mapped_twice(enum memory_kind kind) {
    return (kind == MEMORY_PINNED || kind == MEMORY_MANAGED) && pinned_window_bytes;
}

static struct ranges *addresses_for(enum memory_kind kind) {
    if (is_mapped_twice(kind)) return &free_pinned_addresses;
    return kind == MEMORY_DEVICE ? &free_device_addresses : &free_host_addresses;
}

static bool is_shown(enum memory_kind kind) { return kind == MEMORY_DEVICE && region_caution.shows_device; }

static bool map_file(const struct region *region, int file, uint64_t offset) {
    return mmap(region_host_address(region->address), region->bytes, PROT_READ | PROT_WRITE,
                MAP_SHARED | MAP_FIXED, file, (off_t)offset) != MAP_FAILED &&
           (!is_mapped_twice(region->kind) || region_expose(region, file, offset)) &&
           (!is_shown(region->kind) || mmap((void *)region->address, region->bytes, PROT_NONE,
                                            MAP_SHARED | MAP_FIXED, file, (off_t)offset) != MAP_FAILED);
}

static bool map_twice(const struct region *region) {
    int file = memfd_create("softwarp-pinned", MFD_CLOEXEC);
    bool mapped = file >= 0 && !ftruncate(file, (off_t)region->bytes) && map_file(region, file, 0);
    if (file >= 0) close(file);
    return mapped;
}

/* Shared pages escape `ulimit -d`, so as many private ones, which are never touched, are counted in their
 * place. */
static bool weigh(struct region *region, bool is_shared) {
    if (region->ballast) munmap(region->ballast, region->bytes);
    region->ballast = is_shared ? reserve(region->bytes, PROT_READ | PROT_WRITE) : NULL;
    return region->ballast || !is_shared;
}

/* Replaces whatever lies behind a region with fresh pages. */
static bool renew(struct region *region, int protection) {
    if ((is_mapped_twice(region->kind) || is_shown(region->kind)) && protection) return map_twice(region);
    if (is_mapped_twice(region->kind)) region_expose(region, -1, 0);
    char *host = region_host_address(region->address);
    /* As with NVIDIA's driver, a forked child shares pinned memory with its parent. */
    int flags = region->kind == MEMORY_PINNED && protection ? SHARED_WITH_CHILDREN : RESERVED;
    if (!weigh(region, flags != RESERVED)) return false;
    if (mmap(host, region->bytes, protection, flags | MAP_FIXED, -1, 0) == MAP_FAILED) {
        weigh(region, false);
        return false;
    }
    if (region->kind == MEMORY_DEVICE) {
        madvise(host, region->bytes, MADV_DONTFORK);
        madvise(host, region->bytes, MADV_DONTDUMP);
    }
    /* Huge pages make kernels faster. They would be wasted on a single page, which holds small allocations,
     * and on a region so large that only parts of it can ever be touched. */
    bool huge = region->bytes > PAGE_BYTES && region->bytes <= host_bytes / 2;
    if (protection) madvise(host, region->bytes, huge ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
    return true;
}

static bool take_addresses(struct ranges *ranges, uint64_t wish, uint64_t alignment, struct range *range) {
    range->address = wish;
    if (wish && ranges_take_at(ranges, wish, range->bytes)) return true;
    if (alignment <= PAGE_BYTES) return ranges_take(ranges, range->bytes, range);
    struct range roomy;
    if (!ranges_take(ranges, range->bytes + alignment - PAGE_BYTES, &roomy) || !ranges_give(ranges, roomy))
        return false;
    range->address = roundup(roomy.address, alignment);
    return ranges_take_at(ranges, range->address, range->bytes);
}

/* Returns whether that freed any addresses. */
static bool end_quarantine(void) {
    bool any = false;
    for (struct range range; ranges_take_largest(&quarantined, &range); any = true)
        ranges_give(range.owner, (struct range){range.address, range.bytes, NULL});
    return any;
}

static struct region *reserve_region(struct ranges *addresses, enum memory_kind kind, int device,
                                     uint64_t wish, uint64_t alignment, uint64_t bytes) {
    bool is_in_wide = addresses == &free_wide_addresses;
    struct region *region =
        MAX(bytes, alignment) <= (is_in_wide ? wide_bytes : window_bytes) ? malloc(sizeof *region) : NULL;
    if (!region) return NULL;
    struct range range = {.bytes = roundup(bytes, PAGE_BYTES)};
    pthread_mutex_lock(&lock);
    if (wish) end_quarantine();
    bool found = take_addresses(addresses, wish, alignment, &range);
    if (!found && end_quarantine()) found = take_addresses(addresses, wish, alignment, &range);
    if (found) {
        *region = (struct region){range.address, range.bytes, kind, device, .file = -1};
        DL_APPEND(regions, region);
    }
    pthread_mutex_unlock(&lock);
    if (!found) {
        free(region);
        return NULL;
    }
    if (kind != MEMORY_DEVICE || is_in_wide || renew(region, PROT_READ | PROT_WRITE)) return region;
    region_destroy(region);
    return NULL;
}

struct region *region_reserve(enum memory_kind kind, int device, uint64_t bytes) {
    return reserve_region(addresses_for(kind), kind, device, 0, 0, bytes);
}

/* Under `ulimit -v` the addresses are left to the program. */
static void open_wide_window(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) || limit.rlim_cur != RLIM_INFINITY) return;
    for (uint64_t bytes = WIDE_BYTES; bytes > window_bytes && !wide_bytes; bytes /= 2) {
        void *start = reserve(2 * bytes + REPEATABLE_BYTES, PROT_NONE);
        if (!start) continue;
        wide_base = roundup((uint64_t)start, REPEATABLE_BYTES);
        if (!ranges_give(&free_wide_addresses, (struct range){wide_base, bytes, NULL})) return;
        wide_bytes = bytes;
    }
}

struct region *region_reserve_placed(uint64_t wish, uint64_t alignment, uint64_t bytes) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_wide_window);
    return reserve_region(wide_bytes ? &free_wide_addresses : &free_device_addresses, MEMORY_DEVICE, 0,
                          region_owns_address(wish) ? wish : 0, alignment, bytes);
}

struct region *region_within(const struct region *outer, uint64_t address, uint64_t bytes) {
    struct region *region = malloc(sizeof *region);
    if (!region) return NULL;
    *region = (struct region){address, bytes, outer->kind, outer->device, .inner = true, .file = -1};
    pthread_mutex_lock(&lock);
    DL_APPEND(regions, region);
    pthread_mutex_unlock(&lock);
    return region;
}

struct region *region_split(struct region *region, uint64_t bytes) {
    struct region *front = malloc(sizeof *front);
    if (!front) return NULL;
    pthread_mutex_lock(&lock);
    *front = *region;
    front->bytes = bytes;
    region->address += bytes;
    region->bytes -= bytes;
    DL_APPEND(regions, front);
    pthread_mutex_unlock(&lock);
    return front;
}

static void set_mapping(struct region *region, bool mapped, uint32_t access, bool open_to_peers) {
    pthread_mutex_lock(&lock);
    region->mapped = mapped;
    region->access = access;
    region->open_to_peers = open_to_peers;
    publish(region);
    pthread_mutex_unlock(&lock);
}

bool region_map(struct region *region, uint32_t access, bool open_to_peers) {
    if (region->mapped) return true;
    if (region->kind == MEMORY_DEVICE) {
        region->charged = region_charge(region->device, region->bytes);
        if (!region->charged) return false;
    } else if ((region->kind == MEMORY_PINNED && region->bytes > host_bytes) ||
               !renew(region, PROT_READ | PROT_WRITE)) {
        return false;
    }
    set_mapping(region, true, access, open_to_peers);
    return true;
}

static bool clear_second_mapping(const struct region *region) {
    return mmap((char *)region->address + watch_distance, region->bytes, PROT_NONE, RESERVED | MAP_FIXED, -1,
                0) != MAP_FAILED;
}

/* Pages of zeros stay uncommitted. */
static void copy_used_pages(char *to, const char *from, uint64_t bytes) {
    for (uint64_t at = 0, page = getpagesize(); at < bytes; at += page)
        if (from[at] || memcmp(from + at, from + at + 1, page - 1) != 0) memcpy(to + at, from + at, page);
}

void region_watch(struct region *region, bool keeps_contents) {
    if (region->kind != MEMORY_MANAGED || region->is_watched || pinned_window_bytes ||
        region->bytes > host_bytes / WATCHED_SHARE)
        return;
    void *window = watch_distance ? NULL : reserve(window_bytes, PROT_NONE);
    if (window) watch_distance = (uint64_t)window - (base + 2 * window_bytes);
    if (!watch_distance) return;
    char *own = (char *)region->address, *second = own + watch_distance;
    uint64_t bytes = region->bytes;
    /* With an old size of 0, mremap maps the same pages once more. */
    void *twin = mmap(second, bytes, PROT_READ | PROT_WRITE, SHARED_WITH_CHILDREN | MAP_FIXED, -1, 0);
    if (twin != MAP_FAILED) twin = mremap(second, 0, bytes, MREMAP_MAYMOVE);
    if (twin != MAP_FAILED && keeps_contents) copy_used_pages(second, own, bytes);
    if (twin == MAP_FAILED || mremap(twin, bytes, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, own) == MAP_FAILED) {
        if (twin != MAP_FAILED) munmap(twin, bytes);
        clear_second_mapping(region);
        return;
    }
    weigh(region, true);
    madvise(own, bytes, MADV_NOHUGEPAGE);
    pthread_mutex_lock(&lock);
    region->is_watched = true;
    region->was_always_watched = !keeps_contents;
    for (uint64_t at = 0; at < bytes; at += PAGE_BYTES)
        write_entry(&devices[0].pages[(region->address + at) >> PAGE_SHIFT], second + at);
    publish(region);
    pthread_mutex_unlock(&lock);
}

void region_for_managed(void (*visit)(struct region *region, void *argument), void *argument) {
    pthread_mutex_lock(&lock);
    for (struct region *region = regions; region; region = region->next) {
        if (region->kind != MEMORY_MANAGED || !region->is_programs || !region->mapped) continue;
        pthread_mutex_unlock(&lock);
        visit(region, argument);
        pthread_mutex_lock(&lock);
    }
    pthread_mutex_unlock(&lock);
}

bool region_watches_any(void) { return watch_distance; }

void region_unmap(struct region *region) {
    if (!region->mapped) return;
    set_mapping(region, false, 0, false);
    renew(region, region->kind == MEMORY_DEVICE ? PROT_READ | PROT_WRITE : PROT_NONE);
    if (region->is_watched) clear_second_mapping(region);
    if (region->charged) region_refund(region->device, region->bytes);
    if (region->file >= 0) close(region->file);
    region->file = -1;
    region->charged = region->shared = region->is_watched = region->was_always_watched = false;
}

static struct region *map_or_destroy(struct region *region, bool open_to_peers) {
    if (!region) return NULL;
    uint32_t access = region->kind == MEMORY_DEVICE ? 1u << region->device : REGION_ALL_DEVICES;
    if (region_map(region, access, open_to_peers)) return region;
    region_destroy(region);
    return NULL;
}

struct region *region_create(enum memory_kind kind, int device, uint64_t bytes, bool open_to_peers) {
    struct region *region = region_reserve(kind, device, bytes);
    if (region) region->is_programs = true;
    return map_or_destroy(region, open_to_peers);
}

struct region *region_create_apart(enum memory_kind kind, int device, uint64_t bytes) {
    struct region *region =
        kind == MEMORY_DEVICE ? reserve_region(&free_apart_addresses, kind, device, 0, 0, bytes) : NULL;
    return map_or_destroy(region ? region : region_reserve(kind, device, bytes), true);
}

void region_destroy(struct region *region) {
    region_unmap(region);
    pthread_mutex_lock(&lock);
    DL_DELETE(regions, region);
    bool is_apart = region->kind == MEMORY_DEVICE && region->address >= apart_base;
    struct ranges *home = is_wide(region->address, 1) ? &free_wide_addresses
                          : is_apart                  ? &free_apart_addresses
                                                      : addresses_for(region->kind);
    if (!region->inner && region_caution.quarantines)
        ranges_give(&quarantined, (struct range){region->address, region->bytes, home});
    else if (!region->inner)
        ranges_give(home, (struct range){region->address, region->bytes, NULL});
    pthread_mutex_unlock(&lock);
    free(region);
}

void region_set_access(struct region *region, uint32_t access) {
    set_mapping(region, region->mapped, access, region->open_to_peers);
}

bool region_share(struct region *region, int file, uint64_t offset) {
    if (!map_file(region, file, offset)) return false;
    pthread_mutex_lock(&lock);
    region->shared = true;
    pthread_mutex_unlock(&lock);
    return true;
}

bool region_import(struct region *region, int file, uint64_t offset, uint32_t access, bool open_to_peers) {
    if (!region_share(region, file, offset)) return false;
    set_mapping(region, true, access, open_to_peers);
    return true;
}

bool region_expose(const struct region *region, int file, uint64_t offset) {
    int protection = region->read_only & REGION_HOST ? PROT_READ : PROT_READ | PROT_WRITE;
    return mmap((void *)region->address, region->bytes, file < 0 ? PROT_NONE : protection,
                MAP_FIXED | (file < 0 ? RESERVED : MAP_SHARED), file, (off_t)offset) != MAP_FAILED;
}

bool region_discard(uint64_t address, uint64_t bytes) {
    uint64_t first = roundup(address, PAGE_BYTES), end = (address + bytes) / PAGE_BYTES * PAGE_BYTES;
    bool is_private = false;
    struct region *region;
    pthread_mutex_lock(&lock);
    DL_FOREACH (regions, region)
        if (address - region->address < region->bytes)
            is_private = !region->shared && !region->is_watched && region->kind != MEMORY_PINNED &&
                         !is_shown(region->kind);
    pthread_mutex_unlock(&lock);
    if (!is_private || first >= end || madvise(region_host_address(first), end - first, MADV_DONTNEED))
        return false;
    memset(region_host_address(address), 0, first - address);
    memset(region_host_address(address) + (end - address), 0, address + bytes - end);
    return true;
}

void region_map_host_range(uint64_t address, uint64_t bytes, bool mapped, bool read_only) {
    uint64_t end = MIN((address + bytes) / PAGE_BYTES, PAGE_COUNT) * PAGE_BYTES;
    pthread_mutex_lock(&lock);
    write_entries(roundup(address, PAGE_BYTES), end, mapped ? REGION_ALL_DEVICES : 0,
                  read_only ? REGION_ALL_DEVICES : 0);
    pthread_mutex_unlock(&lock);
}

bool region_charge(int device, uint64_t bytes) {
    pthread_mutex_lock(&lock);
    bool fits = bytes <= capacity - devices[device].used_bytes;
    if (fits) devices[device].used_bytes += bytes;
    pthread_mutex_unlock(&lock);
    return fits;
}

void region_refund(int device, uint64_t bytes) {
    pthread_mutex_lock(&lock);
    devices[device].used_bytes -= bytes;
    pthread_mutex_unlock(&lock);
}

uint64_t region_free_bytes(int device) {
    pthread_mutex_lock(&lock);
    uint64_t bytes = capacity - devices[device].used_bytes;
    pthread_mutex_unlock(&lock);
    return bytes;
}

bool region_has_peer(int device, int peer) {
    pthread_mutex_lock(&lock);
    bool enabled = devices[peer].reached_by >> device & 1;
    pthread_mutex_unlock(&lock);
    return enabled;
}

bool region_is_reached_by_peers(int device) {
    pthread_mutex_lock(&lock);
    bool reached = devices[device].reached_by;
    pthread_mutex_unlock(&lock);
    return reached;
}

void region_set_peer(int device, int peer, bool enabled) {
    struct region *region;
    pthread_mutex_lock(&lock);
    devices[peer].reached_by = (devices[peer].reached_by & ~(1u << device)) | (uint32_t)enabled << device;
    DL_FOREACH (regions, region)
        if (region->device == peer && region->open_to_peers) publish(region);
    pthread_mutex_unlock(&lock);
}

void region_forget_peers(int device) {
    for (int other = 0; other < device_count; other++) {
        if (region_has_peer(device, other)) region_set_peer(device, other, false);
        if (region_has_peer(other, device)) region_set_peer(other, device, false);
    }
}
