#include "cli/record/tallies.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "cli/record/distinct.h"
#include "cli/support/memory.h"

struct counter {
    struct run_tallies *tallies;
    struct distinct names; /* Equal texts have equal addresses. */
};

static struct run_tally *find(struct counter *counter, const char *name) {
    struct run_tallies *tallies = counter->tallies;
    bool is_new;
    uint32_t index = distinct_number(&counter->names, &name, sizeof name, &is_new);
    if (is_new)
        *APPEND(tallies->rows, tallies->count) =
            (struct run_tally){name, .total_ns = NAN, .least_ns = NAN, .most_ns = NAN};
    return &tallies->rows[index];
}

static void add(struct counter *counter, const char *name, double ns, double amount) {
    struct run_tally *tally = find(counter, name);
    tally->total_ns = tally->count++ ? tally->total_ns + ns : ns;
    tally->least_ns = fmin(tally->least_ns, ns);
    tally->most_ns = fmax(tally->most_ns, ns);
    tally->amount += amount;
}

static int compare_tallies(const void *first, const void *second) {
    const struct run_tally *a = first, *b = second;
    double difference = fmax(b->total_ns, -1) - fmax(a->total_ns, -1);
    return difference ? difference > 0 ? 1 : -1 : strcmp(a->name, b->name);
}

static void finish(struct counter *counter) {
    struct run_tallies *tallies = counter->tallies;
    if (tallies->rows) qsort(tallies->rows, tallies->count, sizeof *tallies->rows, compare_tallies);
    free(distinct_finish(&counter->names));
}

/* A call may make no operation, or several. */
static void tally_calls(struct run *run) {
    struct counter counter = {.tallies = &run->tallies[TALLY_CALLS]};
    for (const struct run_process *process = run->processes; process < run->processes + run->process_count;
         process++) {
        double ns = 0;
        for (size_t i = 0; i < process->count; i++) {
            const struct operation *operation = &process->operations[i];
            const struct run_detail *detail = &process->details[i];
            if (operation->kind == OPERATION_MIGRATION) continue;
            ns += process->spans[i].return_ns - process->spans[i].call_ns;
            bool call_goes_on = operation_is_wait(operation) && operation->hidden_wait &&
                                i + 1 < process->count && detail[1].site == detail->site &&
                                detail[1].thread == detail->thread;
            if (call_goes_on || ns <= 0) continue;
            add(&counter, run->sites[detail->site].call, ns, 0);
            ns = 0;
        }
    }
    for (size_t i = 0; i < run->call_count; i++) find(&counter, run->calls[i].name)->count = 0;
    for (size_t i = 0; i < run->call_count; i++)
        find(&counter, run->calls[i].name)->count += run->calls[i].count;
    finish(&counter);
}

/* At N: for how long the first N operations kept an engine busy, in sum. */
static double *sum_work(const struct run_process *process) {
    double *sums_ns = memory_zeroed(process->count + 1, sizeof *sums_ns);
    for (size_t i = 0; i < process->count; i++) {
        const struct span *span = &process->spans[i];
        sums_ns[i + 1] = sums_ns[i] + (span->engine ? span->end_ns - span->start_ns : 0);
    }
    /* A graph's nodes count with the call that launched them. */
    for (size_t i = process->count; i--;)
        if (process->operations[i].flags & OPERATION_IN_GRAPH) sums_ns[i] = sums_ns[i + 1];
    return sums_ns;
}

static void tally_ranges(struct run *run) {
    struct counter counter = {.tallies = &run->tallies[TALLY_RANGES]};
    uint32_t summed = 0;
    double *sums_ns = NULL;
    for (size_t i = 0; i < run->annotation_count; i++) {
        const struct run_annotation *range = &run->annotations[i];
        uint32_t number = run->threads[range->thread].process;
        const struct run_process *process = &run->processes[number];
        if (range->is_mark) continue;
        if (!sums_ns || number != summed) {
            free(sums_ns);
            sums_ns = sum_work(process);
            summed = number;
        }
        double work_ns =
            sums_ns[MIN(range->end.after, process->count)] - sums_ns[MIN(range->start.after, process->count)];
        add(&counter, range->text, range->end_ns - range->start_ns, fmax(work_ns, 0));
    }
    free(sums_ns);
    finish(&counter);
}

static void tally_transfers(struct run *run) {
    static const char *const fault_names[2][2] = {
        {"page faults that only map", "page faults host to device"},
        {"page faults, host's first touch", "page faults device to host"}};
    struct counter counter = {.tallies = &run->tallies[TALLY_TRANSFERS]};
    const char *names[OPERATION_KIND_COUNT][ROUTE_COUNT][2] = {0};
    for (const struct run_process *process = run->processes; process < run->processes + run->process_count;
         process++)
        for (size_t i = 0; i < process->count; i++) {
            const struct operation *operation = &process->operations[i];
            struct run_faults faults = run_faults_of(operation);
            if (faults.ns)
                add(&counter, fault_names[faults.are_hosts][faults.bytes > 0], faults.ns, faults.bytes);
            if (!operation_moves_bytes(operation) || faults.are_hosts) continue;
            bool is_pageable = operation->flags & OPERATION_PAGEABLE;
            const char **name = &names[operation->kind][operation->route][is_pageable];
            if (!*name)
                *name = run_text(run, "%s %s%s", run_kind_words[operation->kind],
                                 operation->route ? run_route_words[operation->route] : "that moves nothing",
                                 is_pageable ? ", pageable" : "");
            add(&counter, *name, process->spans[i].end_ns - process->spans[i].start_ns - faults.ns,
                (double)operation->transfer.bytes);
        }
    finish(&counter);
}

void tallies_compute(struct run *run) {
    tally_calls(run);
    tally_ranges(run);
    tally_transfers(run);
}
