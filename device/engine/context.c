#include <stdlib.h>

#include "device/engine/engine.h"

enum { MOST_STACK_BYTES = 512 << 10 };

struct exec_context *exec_context_create(const struct exec_host *host) {
    struct exec_context *context = malloc(sizeof *context);
    if (!context) return NULL;
    *context = (struct exec_context){
        .host = *host,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .limits = {[EXEC_LIMIT_STACK] = 1024,
                   [EXEC_LIMIT_PRINTF] = 8650752,
                   [EXEC_LIMIT_HEAP] = 8 << 20,
                   [EXEC_LIMIT_PENDING_LAUNCHES] = 2048},
    };
    return context;
}

void exec_context_destroy(struct exec_context *context) {
    exec_context_flush_output(context);
    recall_destroy(context->recall);
    heap_destroy(context->heap);
    runtime_free_buffers(context);
    free(context);
}

size_t exec_context_limit(struct exec_context *context, enum exec_limit limit) {
    pthread_mutex_lock(&context->lock);
    size_t value = context->limits[limit];
    pthread_mutex_unlock(&context->lock);
    return value;
}

enum status exec_context_set_limit(struct exec_context *context, enum exec_limit limit, size_t value) {
    pthread_mutex_lock(&context->lock);
    bool refused = (limit == EXEC_LIMIT_HEAP && context->heap) ||
                   (limit == EXEC_LIMIT_PRINTF && context->printed) ||
                   (limit == EXEC_LIMIT_STACK && value > MOST_STACK_BYTES);
    if (!refused) context->limits[limit] = value;
    pthread_mutex_unlock(&context->lock);
    return refused ? STATUS_INVALID_VALUE : STATUS_OK;
}
