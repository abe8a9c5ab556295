#include "device/runtime/partition.h"

#include <stdlib.h>
#include <utlist.h>

static void destroy(void *partition) { partition_destroy(partition); }

const struct handle_type partition_type = {destroy};
static const struct handle_type as_context_type;

struct partition *partition_create(struct context *context, int sm_count) {
    static uint64_t last_serial;
    struct partition *partition = malloc(sizeof *partition);
    if (!partition) return NULL;
    *partition = (struct partition){.serial = ++last_serial, .sm_count = sm_count};
    /* These are older than the partition, so a context that ends comes to it first. */
    partition->recorder = stream_create(context, false, 0);
    partition->gate = stream_create(context, false, 0);
    if (partition->recorder && partition->gate && handle_open(&partition->handle, &partition_type, context) &&
        handle_open(&partition->as_context, &as_context_type, NULL)) {
        context->partition_count++;
        return partition;
    }
    partition_destroy(partition);
    return NULL;
}

void partition_destroy(struct partition *partition) {
    if (partition->as_context.value) partition->handle.context->partition_count--;
    if (partition->recorder) stream_destroy(partition->recorder);
    if (partition->gate) stream_destroy(partition->gate);
    handle_close(&partition->as_context);
    handle_close(&partition->handle);
    free(partition);
}

struct partition *partition_find_as_context(const void *value) {
    char *handle = handle_find(value, &as_context_type);
    return handle ? (struct partition *)(handle - offsetof(struct partition, as_context)) : NULL;
}

struct partition *partition_of(const struct stream *stream) {
    return stream->partition ? handle_find(stream->partition, &partition_type) : NULL;
}

bool partition_covers(const struct partition *partition, const struct stream *stream) {
    return !partition || stream->partition == partition->handle.value || stream == partition->gate ||
           (partition->was_shown && (stream_is_legacy(stream) || stream->thread));
}

/* A stream that the program has destroyed is listed only while it has work, but the checks need the order of
 * its finished work too. The context's orphans stand for that, whichever partition it was of. */
static enum status follow_all(struct stream *aside, const struct partition *partition) {
    struct context *context = stream_context(aside);
    size_t count = 0;
    const struct stream *stream;
    DL_COUNT(context->streams, stream, count);
    struct precedence *before = malloc((count + 2) * sizeof *before);
    if (!before) return STATUS_OUT_OF_MEMORY;
    count = 0;
    DL_FOREACH (context->streams, stream)
        if (partition_covers(partition, stream)) task_list(before, &count, stream->tail, REASON_EVENT);
    for (int i = 0; i < 2; i++)
        if (!partition || task_is_done(context->orphans[i]))
            task_list(before, &count, context->orphans[i], REASON_EVENT);
    enum status status = stream_follow_tasks(aside, before, count);
    free(before);
    return status;
}

enum status partition_record(struct context *context, const struct partition *partition,
                             struct event *event) {
    if (!partition && !context->recorder && !(context->recorder = stream_create(context, false, 0)))
        return STATUS_OUT_OF_MEMORY;
    struct stream *recorder = partition ? partition->recorder : context->recorder;
    enum status status = follow_all(recorder, partition);
    return status ? status
                  : stream_submit(recorder, &(struct work){WORK_RECORD, .event = event}, SUBMIT_ASYNCHRONOUS);
}

enum status partition_wait(struct context *context, struct partition *partition, struct event *event) {
    if (!partition && !context->gate && !(context->gate = stream_create(context, false, 0)))
        return STATUS_OUT_OF_MEMORY;
    struct work work = {WORK_WAIT, .event = event};
    void *gate = (partition ? partition->gate : context->gate)->handle.value;
    if (partition && partition->was_shown) {
        enum status status = stream_submit(context->legacy_stream, &work, SUBMIT_ASYNCHRONOUS);
        if (status) return status;
    }
    struct stream *stream = handle_find(gate, &stream_type);
    return stream ? stream_submit(stream, &work, SUBMIT_ASYNCHRONOUS) : STATUS_CONTEXT_DESTROYED;
}
