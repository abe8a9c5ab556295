/* NAME.trace.json, in the Trace Event Format that Perfetto and chrome://tracing open.
 *
 * Slices on one track must nest, so a stream or an engine with overlapping work gets further tracks. */
#include "cli/reports/trace.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "cli/reports/reports.h"
#include "cli/support/memory.h"

enum { TRACKS_PER_LANE = 2048 };

/* When each track of a stream or an engine is next free. */
struct lane {
    double *free_ns;
    size_t count;
};

struct trace {
    struct writer writer;
    const struct run *run;
    struct lane *streams, *engines;
    double flows;
    /* Of the process being written. */
    const struct run_process *process;
    size_t count;
    struct track *tracks; /* Of each operation, in its stream. */
};

void trace_open_event(struct writer *writer, const char *phase, const char *name, struct track track,
                      double ns) {
    writer_open(writer, NULL, '{');
    writer_text(writer, "ph", phase);
    writer_text(writer, "name", name);
    writer_number(writer, "pid", track.group);
    writer_number(writer, "tid", track.number);
    writer_number(writer, "ts", round(ns) / 1000);
}

void trace_name(struct writer *writer, struct track track, char *name) {
    trace_open_event(writer, "M", track.number ? "thread_name" : "process_name", track, 0);
    writer_open(writer, "args", '{');
    writer_text(writer, "name", name);
    writer_close(writer, '}');
    writer_close(writer, '}');
    free(name);
}

static struct track thread_track(const struct run *run, uint32_t thread) {
    return (struct track){trace_host_group(run->threads[thread].process), 2 * thread + 2};
}

static struct track find_track(struct trace *trace, struct lane *lane, struct track first, const char *name,
                               size_t index) {
    const struct span *span = &trace->process->spans[index];
    size_t row = 0;
    while (row < lane->count && lane->free_ns[row] > trace->process->offset_ns + span->start_ns + 0.001)
        row++;
    first.number += row;
    if (row == lane->count) {
        (void)APPEND(lane->free_ns, lane->count);
        trace_name(&trace->writer, first, memory_format(row ? "%s (%zu)" : "%s", name, row + 1));
    }
    lane->free_ns[row] = trace->process->offset_ns + span->end_ns;
    return first;
}

static void open_slice(struct trace *trace, const char *category, const char *name, struct track track,
                       double start_ns, double end_ns) {
    double offset_ns = trace->process->offset_ns;
    trace_open_event(&trace->writer, "X", name, track, offset_ns + start_ns);
    writer_text(&trace->writer, "cat", category);
    writer_number(&trace->writer, "dur", (round(offset_ns + end_ns) - round(offset_ns + start_ns)) / 1000);
}

static void write_work(struct trace *trace, size_t index, struct track track, bool with_details) {
    struct writer *writer = &trace->writer;
    const struct operation *operation = &trace->process->operations[index];
    const struct run_detail *detail = &trace->process->details[index];
    const struct span *span = &trace->process->spans[index];
    const struct run_launch *launch =
        detail->launch == RUN_NONE ? NULL : &trace->run->launches[detail->launch];
    const char *name = launch                              ? trace->run->kernels[launch->kernel].short_name
                       : operation->kind == OPERATION_COPY ? run_route_words[operation->route]
                                                           : run_kind_words[operation->kind];
    open_slice(trace, run_kind_names[operation->kind], name, track, span->start_ns, span->end_ns);
    if (with_details) {
        writer_open(writer, "args", '{');
        writer_text(writer, "not sooner because", run_reason_words[span->reason]);
        writer_truth(writer, "critical", detail->critical & CRITICAL_WORK);
        if (operation_moves_bytes(operation))
            writer_number(writer, "bytes", (double)operation->transfer.bytes);
        if (launch && !run_is_library_call(launch))
            writer_number(writer, "blocks", (double)operation->kernel.blocks);
        if (launch && !launch->faulted) writer_text(writer, "bound by", run_bound_words[launch->bound]);
        writer_close(writer, '}');
    }
    writer_close(writer, '}');
}

static void write_flow(struct trace *trace, const char *name, struct track from, double from_ns, size_t to) {
    struct writer *writer = &trace->writer;
    trace->flows++;
    for (int is_end = 0; is_end < 2; is_end++) {
        trace_open_event(writer, is_end ? "f" : "s", name, is_end ? trace->tracks[to] : from,
                         trace->process->offset_ns + (is_end ? trace->process->spans[to].start_ns : from_ns));
        writer_text(writer, "cat", name);
        writer_number(writer, "id", trace->flows);
        if (is_end) writer_text(writer, "bp", "e");
        writer_close(writer, '}');
    }
}

static void write_all_work(struct trace *trace) {
    const struct run *run = trace->run;
    const struct run_process *process = trace->process;
    size_t count;
    uint32_t *order = run_work_by_start(process, trace->count, &count);
    for (const uint32_t *index = order; index < order + count; index++) {
        uint32_t engine = run_engine_of(run, process, *index), stream = process->details[*index].stream;
        struct track first = {trace_device_group(run->engines[engine].device), 1 + engine * TRACKS_PER_LANE};
        struct track *track = &trace->tracks[*index];
        *track = find_track(trace, &trace->engines[engine], first,
                            run_engine_words[run->engines[engine].engine], *index);
        write_work(trace, *index, *track, stream == RUN_NONE);
        if (stream == RUN_NONE) continue;
        first = (struct track){trace_stream_group(process - run->processes), 1 + stream * TRACKS_PER_LANE};
        *track = find_track(trace, &trace->streams[stream], first, run->streams[stream].name, *index);
        write_work(trace, *index, *track, true);
    }
    free(order);
}

static void write_call(struct trace *trace, size_t index) {
    struct writer *writer = &trace->writer;
    const struct run_detail *detail = &trace->process->details[index];
    const struct run_site *site = &trace->run->sites[detail->site];
    const struct span *span = &trace->process->spans[index];
    struct track track = thread_track(trace->run, detail->thread);
    open_slice(trace, "call", site->call, track, span->call_ns, span->return_ns);
    writer_open(writer, "args", '{');
    writer_text(writer, "function", site->function);
    if (site->file) writer_text(writer, "file", basename(site->file));
    if (site->file) writer_number(writer, "line", site->line);
    writer_close(writer, '}');
    writer_close(writer, '}');
    if (span->engine != ENGINE_NONE) write_flow(trace, "call", track, span->call_ns, index);
}

/* Events and waits have no slice, so an arrow starts at the work that such an operation stands for: the last
 * to end, and of another stream if it waits for one. The order within a stream needs no arrow. */
static void write_dependencies(struct trace *trace) {
    const struct run_process *process = trace->process;
    const struct dependency *dependency = process->dependencies;
    uint32_t *stands_for = memory_zeroed(trace->count, sizeof *stands_for);
    for (uint32_t index = 0; index < trace->count; index++) {
        bool is_work = process->spans[index].engine != ENGINE_NONE, best_is_foreign = false;
        uint32_t best = RUN_NONE;
        for (uint32_t i = 0; i < process->operations[index].dependency_count; i++, dependency++) {
            uint32_t work = stands_for[dependency->operation - 1];
            if (work == RUN_NONE) continue;
            bool is_foreign = process->details[work].stream != process->details[index].stream;
            if (is_work && (is_foreign || dependency->reason == REASON_GRAPH))
                write_flow(trace, "dependency", trace->tracks[work], process->spans[work].start_ns, index);
            if (best != RUN_NONE &&
                (is_foreign == best_is_foreign ? process->spans[work].end_ns < process->spans[best].end_ns
                                               : best_is_foreign))
                continue;
            best = work;
            best_is_foreign = is_foreign;
        }
        stands_for[index] = is_work ? index : best;
    }
    free(stands_for);
}

static void write_process(struct trace *trace, size_t number) {
    const struct run_process *process = trace->process = &trace->run->processes[number];
    const char *program = process->command ? basename(process->command) : "process";
    trace->count = MIN(process->count, REPORT_SHOWN_LIMIT - MIN(process->first, REPORT_SHOWN_LIMIT));
    trace->tracks = memory_zeroed(trace->count, sizeof *trace->tracks);
    trace_name(&trace->writer, (struct track){trace_host_group(number), 0},
               memory_format("%s: host", program));
    trace_name(&trace->writer, (struct track){trace_stream_group(number), 0},
               memory_format("%s: streams", program));
    write_all_work(trace);
    for (size_t i = 0; i < trace->count; i++)
        if (process->spans[i].return_ns > process->spans[i].call_ns) write_call(trace, i);
    write_dependencies(trace);
    trace_write_counters(&trace->writer, trace->run, process, trace->count);
    free(trace->tracks);
}

void report_trace(const struct run *run, FILE *stream) {
    if (run->with_host) run = run->with_host;
    size_t lane_count = run->stream_count + run->engine_count;
    struct lane *lanes = memory_zeroed(lane_count, sizeof *lanes);
    struct trace trace = {.writer = {.stream = stream, .line_depth = 2},
                          .run = run,
                          .streams = lanes,
                          .engines = lanes + run->stream_count};
    struct writer *writer = &trace.writer;
    writer_open(writer, NULL, '{');
    writer_text(writer, "displayTimeUnit", "ns");
    writer_open(writer, "traceEvents", '[');
    for (size_t i = 0; i < run->engine_count; i++)
        if (!i || run->engines[i].device != run->engines[i - 1].device)
            trace_name(writer, (struct track){trace_device_group(run->engines[i].device), 0},
                       memory_format("GPU %u: engines", run->engines[i].device));
    for (uint32_t i = 0; i < run->thread_count; i++)
        trace_name(writer, thread_track(run, i), memory_format("%s", run->threads[i].name));
    for (size_t i = 0; i < run->process_count; i++) write_process(&trace, i);
    trace_write_annotations(writer, run);
    writer_close(writer, ']');
    writer_close(writer, '}');
    for (size_t i = 0; i < lane_count; i++) free(lanes[i].free_ns);
    free(lanes);
}
