/* A profiled run in memory: what the journals of its processes said, timed again. Reports only read it.
 * The run owns all that it points to. Indices are into its own arrays, and RUN_NONE names nothing. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "device/gpu/profiles/profile.h"
#include "device/gpu/timeline/operation.h"

#define RUN_NONE UINT32_MAX

/* A line of Python. */
struct run_script {
    const char *file, *function; /* NULL if there is none. */
    uint32_t line;
};

/* Where the program made a call. */
struct run_site {
    const char *call; /* Such as "cudaMemcpyAsync". */
    const char *function;
    const char *file, *text; /* NULL without -g, and `text` also if the file cannot be read. */
    uint32_t line;
    struct run_script script; /* The rest is the same, unless there is host code with a source in between. */
};

struct run_line {
    const char *file, *text; /* As for a site, but -lineinfo is what counts. */
    struct line_cost cost;   /* Summed over launches. Its `file` means nothing. */
};

struct run_kernel {
    const char *symbol, *name, *signature; /* Mangled; demangled without parameters; and with them. */
    const char *short_name;                /* No other kernel has the same. */
    uint64_t launches;
    struct kernel_cost sum; /* Over its launches. Counters that are no sums are means, weighted by time. */
    uint32_t main_launch;   /* The one that takes most of its time. */
    uint32_t main_site;     /* The same of the places that launch it. */
    struct run_line *lines; /* By file and line. */
    size_t line_count;
};

/* Launches that are alike in all of this share one. It has no padding. */
struct run_launch {
    double alone_ns, coalesced_ns, conflict_free_ns, spread_ns, occupancy_percent;
    const char *limiter; /* What keeps more blocks off an SM. */
    uint32_t kernel, bound;
    uint32_t grid[3], block[3];
    uint32_t registers, shared_bytes, blocks_per_sm;
    uint32_t faulted; /* It faulted or never ran, and so has no cost. */
};

/* A library's call counts as a launch, of no known shape and with no counters but its duration. */
static inline bool run_is_library_call(const struct run_launch *launch) { return !launch->block[0]; }

struct run_thread {
    const char *name;
    uint32_t process;
};

struct run_stream {
    const char *name;
    uint32_t process, device;
};

/* Processes share these. */
struct run_engine {
    uint32_t device;
    enum timeline_engine engine;
    double busy_ns;
};

enum { CRITICAL_WORK = 1, CRITICAL_CALL = 2 };

/* What is known of an operation beside what the timeline needs. */
struct run_detail {
    uint32_t site, thread;
    uint32_t launch, stream; /* May be RUN_NONE. */
    uint32_t ranges;         /* Where its range_count ranges start among the run's. */
    uint8_t critical;        /* Which of it lies on the critical path. */
};

/* Operation number N, as spans and dependencies count, has index N - 1 here. */
struct run_process {
    const char *command;
    struct profile profile;
    struct operation *operations;
    struct run_detail *details;
    struct span *spans;
    size_t count;
    struct dependency *dependencies; /* Those of each operation in turn. */
    size_t dependency_count;
    double *host_ns;    /* The program's own time before each call. The operations have none, */
    bool has_host_time; /* and the spans only if this is set. */
    /* Processes are timed apart, and reports lay them end to end. */
    double offset_ns, makespan_ns;
    size_t first; /* How many operations earlier processes have. */
};

/* A place in a thread's life, by the numbers of operations: 0 for none, and RUN_NONE for the process's end.
 */
struct run_moment {
    uint32_t after; /* That of the latest call. */
    uint32_t own;   /* The one since whose call the thread has spent `host_ns`. */
    double host_ns;
};

/* An NVTX range, or a mark. Its times are those of its process. */
struct run_annotation {
    const char *text;
    double start_ns, end_ns;
    struct run_moment start, end;
    uint32_t thread;
    bool is_mark;
};

struct finding {
    const char *kind;    /* Its name in records, such as "pageable_copy". */
    const char *problem; /* A sentence on what is wrong, without the place or the saving. */
    const char *advice;  /* A sentence on what to do. */
    double saving_ns;    /* By how much the makespan would shrink. */
    uint32_t site;       /* The call at fault, or RUN_NONE. */
    uint32_t kernel;     /* May be RUN_NONE. */
    uint32_t line; /* Among that kernel's lines, or RUN_NONE. If set, it is the place that reports name. */
    uint32_t process;
    uint64_t operation; /* The number of one in that process which shows the problem, or 0. */
};

struct run_call {
    const char *name;
    uint64_t count;
};

/* Each kind has its name in records, and there the name of its `amount`. */
#define RUN_TALLIES(X) \
    X(CALLS, "calls", NULL) X(RANGES, "ranges", "work_ns") X(TRANSFERS, "transfers", "bytes")

#define X(name, ...) TALLY_##name,
enum tally_kind { RUN_TALLIES(X) TALLY_COUNT };
#undef X

/* All of one name. The times are NaN for a call that the timeline does not know. */
struct run_tally {
    const char *name;
    uint64_t count;
    double total_ns, least_ns, most_ns, amount;
};

struct run_tallies {
    struct run_tally *rows; /* The largest total comes first. */
    size_t count;
};

struct run_summary {
    double makespan_ns;
    double active_ns; /* For how long any engine worked. */
    double serial_ns; /* How long that would be with nothing overlapped, */
    double best_ns;   /* and if no work depended on any other. */
    double kernel_ns, copy_ns;
    double host_ns; /* In the program's own code, summed over threads. */
    uint64_t operations, launches, copies, copied_bytes;
    uint64_t faulted_launches, unfinished_calls, refused_calls;
};

struct run {
    char **command;
    const struct profile *profile; /* That of its first process. */
    int wait_status;
    bool lost_work; /* A journal could not be written or read to its end. */
    struct run_summary summary;

    struct run_process *processes; /* In the order of their start. */
    struct run_thread *threads;
    struct run_stream *streams;
    struct run_engine *engines; /* By device and engine. */
    struct run_site *sites;
    struct run_kernel *kernels;
    struct run_launch *launches;
    struct operation_range *ranges;
    struct run_call *calls;             /* A name may occur more than once. */
    struct run_annotation *annotations; /* By process, in the order of their start. */
    struct finding *findings; /* Grown with APPEND of cli/support/memory.h. The largest saving comes first. */
    size_t process_count, thread_count, stream_count, engine_count, site_count, kernel_count, launch_count,
        call_count, annotation_count, finding_count;
    struct run_tallies tallies[TALLY_COUNT];

    /* The same run with the host's measured time, or NULL. Of its own it has what holds a time or a text that
     * it made: processes with their spans and details, engines, annotations, tallies, and only the host's
     * findings. */
    struct run *with_host;

    struct run_text *texts;
};

/* Formats a text that lasts as long as the run. Equal texts have equal addresses. */
const char *run_text(struct run *run, const char *format, ...) __attribute__((format(printf, 2, 3)));
void run_free(struct run *run);

/* When the last of the spans ends. */
double run_makespan_ns(const struct span *spans, size_t count);
/* Whether all work that the program submitted is here, with its cost. */
bool run_is_complete(const struct run *run);
/* RUN_NONE for an operation that needs no engine. */
uint32_t run_engine_of(const struct run *run, const struct run_process *process, size_t index);

/* The indices of those of the first `limit` operations that need an engine, for the caller to free. */
uint32_t *run_work_by_start(const struct run_process *process, size_t limit, size_t *count);
/* How much of the room on the device's SMs a launch takes: from 0 to 1. */
double run_device_share(const struct kernel_demand *kernel, const struct profile *profile);

/* An operation's page faults on managed memory. */
struct run_faults {
    double ns, bytes;
    bool are_hosts;
};

static inline struct run_faults run_faults_of(const struct operation *operation) {
    const struct transfer_demand *transfer = &operation->transfer;
    switch (operation->kind) {
    case OPERATION_KERNEL:
        return (struct run_faults){operation->kernel.fault_ns, operation->kernel.migrated_bytes, false};
    case OPERATION_COPY:
    case OPERATION_FILL:
        return (struct run_faults){transfer->managed_ns, (double)transfer->migrated_bytes, false};
    case OPERATION_MIGRATION: return (struct run_faults){transfer->managed_ns, (double)transfer->bytes, true};
    default: return (struct run_faults){0};
    }
}

extern const char *const run_kind_names[],
    *const run_kind_words[], *const run_route_names[], *const run_route_words[],
                                                           *const run_engine_names[],
                                                               *const run_engine_words[],
                                                                   *const run_reason_names[],
                                                                       *const run_reason_words[],
                                                                           *const run_bound_names[],
                                                                               *const run_bound_words[];
