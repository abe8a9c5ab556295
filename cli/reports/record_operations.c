/* Operations are rows, since as objects they would take three times the space. */
#include <math.h>

#include "cli/reports/record.h"

#define TIME(member) round(process->offset_ns + span->member)

/* COLUMN(name, the kind of value, the value) */
#define TIMINGS(COLUMN)                                      \
    COLUMN(call_ns, number, TIME(call_ns))                   \
    COLUMN(return_ns, number, TIME(return_ns))               \
    COLUMN(start_ns, number, TIME(start_ns))                 \
    COLUMN(end_ns, number, TIME(end_ns))                     \
    COLUMN(reason, text, run_reason_names[span->reason])     \
    COLUMN(cause, index, record_index(process, span->cause)) \
    COLUMN(critical, number, detail->critical)

#define COLUMNS(COLUMN)                                                                             \
    COLUMN(kind, text, run_kind_names[operation->kind])                                             \
    COLUMN(site, index, detail->site)                                                               \
    COLUMN(thread, index, detail->thread)                                                           \
    COLUMN(stream, index, detail->stream)                                                           \
    COLUMN(engine, index, run_engine_of(run, process, index))                                       \
    TIMINGS(COLUMN)                                                                                 \
    COLUMN(launch, index, detail->launch)                                                           \
    COLUMN(route, text, operation->route ? run_route_names[operation->route] : NULL)                \
    COLUMN(bytes, number, operation_moves_bytes(operation) ? (double)operation->transfer.bytes : 0) \
    COLUMN(pageable, number, !!(operation->flags & OPERATION_PAGEABLE))

static void write_row(struct writer *writer, const struct run *run, const struct run_process *process,
                      size_t index, const struct dependency *dependencies) {
    const struct operation *operation = &process->operations[index];
    const struct run_detail *detail = &process->details[index];
    const struct span *span = &process->spans[index];
    writer_open(writer, NULL, '[');
#define COLUMN(name, kind, value) writer_##kind(writer, NULL, value);
    COLUMNS(COLUMN)
#undef COLUMN
    writer_open(writer, NULL, '[');
    for (uint32_t i = 0; i < operation->dependency_count; i++)
        writer_index(writer, NULL, record_index(process, dependencies[i].operation));
    writer_close(writer, ']');
    writer_close(writer, ']');
}

static void write_timing(struct writer *writer, const struct run_process *process, size_t index) {
    const struct run_detail *detail = &process->details[index];
    const struct span *span = &process->spans[index];
    writer_open(writer, NULL, '[');
#define COLUMN(name, kind, value) writer_##kind(writer, NULL, value);
    TIMINGS(COLUMN)
#undef COLUMN
    writer_number(writer, NULL, process->host_ns[index]);
    writer_close(writer, ']');
}

void record_write_operations(struct writer *writer, const struct run *run, size_t limit, bool only_timings) {
#define COLUMN(name, ...) #name,
    static const char *const all[] = {COLUMNS(COLUMN) "after", NULL}, *const timings[] = {
                                                                          TIMINGS(COLUMN) "host_ns", NULL};
#undef COLUMN
    writer_open(writer, "operation_columns", '[');
    for (const char *const *name = only_timings ? timings : all; *name; name++)
        writer_text(writer, NULL, *name);
    writer_close(writer, ']');

    writer_open(writer, "operations", '[');
    for (size_t i = 0; i < run->process_count; i++) {
        const struct run_process *process = &run->processes[i];
        const struct dependency *dependencies = process->dependencies;
        for (size_t index = 0; index < process->count && process->first + index < limit; index++) {
            if (only_timings)
                write_timing(writer, process, index);
            else
                write_row(writer, run, process, index, dependencies);
            dependencies += process->operations[index].dependency_count;
        }
    }
    writer_close(writer, ']');
}
