#include "device/runtime/space/touches.h"

#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/array.h"
#include "base/clock.h"
#include "base/thread.h"
#include "device/runtime/space/region.h"

/* In an entry of /proc/self/pagemap. */
#define PRESENT (UINT64_C(1) << 63)
enum { ENTRIES_AT_ONCE = 1024, PAGES_PER_READ_FAULT = 16, TRIAL_PAGES = 64, TRIALS = 3 };

struct search {
    int pagemap;
    struct host_touches found;
};

static void add_page(struct host_touches *found, uint64_t address, uint64_t bytes) {
    struct range *last = found->count ? &found->runs[found->count - 1] : NULL;
    if (last && last->address + last->bytes == address)
        last->bytes += bytes;
    else if ((last = ARRAY_APPEND(found->runs, found->count)))
        *last = (struct range){address, bytes, NULL};
}

static void search_region(struct region *region, void *argument) {
    if (!region->is_watched) return;
    struct search *search = argument;
    uint64_t entries[ENTRIES_AT_ONCE], page = getpagesize(), end = (region->address + region->bytes) / page;
    bool is_touched = false;
    for (uint64_t first = region->address / page; first < end; first += ENTRIES_AT_ONCE) {
        ssize_t bytes = pread(search->pagemap, entries, MIN(end - first, ENTRIES_AT_ONCE) * sizeof *entries,
                              (off_t)(first * sizeof *entries));
        for (ssize_t i = 0; i < bytes / (ssize_t)sizeof *entries; i++) {
            if (!(entries[i] & PRESENT)) continue;
            add_page(&search->found, (first + i) * page, page);
            is_touched = true;
        }
    }
    if (is_touched) madvise((void *)region->address, region->bytes, MADV_DONTNEED);
}

/* For each page. */
struct fault_times {
    double fresh_ns, written_ns, read_ns;
};

static double time_touches(volatile char *pages, bool writes) {
    size_t page = getpagesize();
    uint64_t start_ns = clock_real_ns();
    for (size_t i = 0; i < TRIAL_PAGES; i++)
        if (writes || pages[i * page]) pages[i * page] = 0;
    double ns = (double)(clock_real_ns() - start_ns);
    madvise((void *)pages, TRIAL_PAGES * page, MADV_DONTNEED);
    return ns / TRIAL_PAGES;
}

static struct fault_times time_faults(void) {
    struct fault_times least = {INFINITY, INFINITY, INFINITY};
    size_t bytes = (size_t)TRIAL_PAGES * getpagesize();
    for (int i = 0; i < TRIALS; i++) {
        char *pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
        if (pages == MAP_FAILED) return (struct fault_times){0};
        least.fresh_ns = fmin(least.fresh_ns, time_touches(pages, true));
        least.written_ns = fmin(least.written_ns, time_touches(pages, true));
        least.read_ns = fmin(least.read_ns, time_touches(pages, false));
        munmap(pages, bytes);
    }
    return least;
}

/* A page that is written has a fault of its own, so the number of faults tells how many were. */
static void estimate_faults(struct host_touches *found, double faults) {
    static struct fault_times times;
    if (!times.written_ns) times = time_faults();
    double pages = 0;
    for (size_t i = 0; i < found->count; i++) pages += (double)found->runs[i].bytes / getpagesize();
    double written = fmin(fmax(faults * PAGES_PER_READ_FAULT - pages, 0) / (PAGES_PER_READ_FAULT - 1), pages);
    found->ns = written * times.written_ns + (pages - written) * times.read_ns;
    found->fresh_page_ns = fmax(times.fresh_ns - times.written_ns, 0);
}

struct host_touches host_touches_take(void) {
    static long seen_faults;
    static __thread long own_faults;
    struct search search = {0};
    struct rusage usage;
    /* No page comes back without a fault. */
    if (!region_watches_any() || getrusage(RUSAGE_SELF, &usage) ||
        usage.ru_minflt + usage.ru_majflt == seen_faults)
        return search.found;
    seen_faults = usage.ru_minflt + usage.ru_majflt;
    if ((search.pagemap = open("/proc/thread-self/pagemap", O_RDONLY | O_CLOEXEC)) < 0) return search.found;
    region_for_managed(search_region, &search);
    close(search.pagemap);
    getrusage(RUSAGE_THREAD, &usage);
    if (search.found.count) estimate_faults(&search.found, (double)(usage.ru_minflt - own_faults));
    own_faults = usage.ru_minflt;
    return search.found;
}

static void watch(struct region *region, void *unused) {
    (void)unused;
    if (!region->is_watched && thread_has_one_other()) region_watch(region, true);
}

void host_touches_watch_all(void) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    region_for_managed(watch, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}
