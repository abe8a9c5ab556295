/* Programs launch the same kernel in the same way again and again. If no data steers it
 * (abi_kernel.is_oblivious), each such launch would be measured alike, so a context keeps the latest
 * measurements and hands them out again. The kernel still runs, and the model still costs each launch against
 * the caches as they then are. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/settings.h"
#include "device/engine/engine.h"
#include "device/gpu/model/measurement.h"
#include "device/gpu/model/model.h"

enum { PLACES = 509, MOST_BYTES = 32 << 20, MOST_BYTES_EACH = MOST_BYTES / 4, WORD = 4, LAST_WORD = 63 };

/* It is compared by its bytes. */
struct launch_key {
    uint64_t module, code;
    uint32_t grid[3], block[3], cluster[3];
    uint32_t dynamic_shared_bytes, blocks_per_sm, registers, level, parameter_bytes;
    unsigned char parameters[]; /* Those that do not steer are 0. */
};

struct recall {
    size_t bytes, next_dropped;
    uint64_t modules;
    struct kept {
        struct launch_key *key;
        struct measurement *measurement;
        size_t bytes;
    } kept[PLACES];
};

static size_t bytes_of(const struct launch_key *key) { return sizeof *key + key->parameter_bytes; }

static struct kept *place_of(struct recall *recall, const struct launch_key *key) {
    uint64_t hash = 0;
    for (size_t at = 0; at + WORD <= bytes_of(key); at += WORD) {
        uint32_t word;
        memcpy(&word, (const char *)key + at, WORD);
        hash = ((hash ^ hash >> 32) + word) * UINT64_C(0x9e3779b97f4a7c15);
    }
    return &recall->kept[hash % PLACES];
}

static struct launch_key *make_key(const struct grid *grid, const struct launch_facts *facts) {
    const struct exec_launch *launch = grid->launch;
    struct launch_key *key = malloc(sizeof *key + launch->parameter_bytes);
    if (!key) return NULL;
    *key = (struct launch_key){.code = (uintptr_t)grid->code,
                               .dynamic_shared_bytes = launch->dynamic_shared_bytes,
                               .blocks_per_sm = facts->blocks_per_sm,
                               .registers = facts->registers,
                               .level = model_level(),
                               .parameter_bytes = launch->parameter_bytes};
    memcpy(key->grid, launch->grid, sizeof key->grid);
    memcpy(key->block, launch->block, sizeof key->block);
    memcpy(key->cluster, launch->cluster, sizeof key->cluster);
    for (uint32_t at = 0; at < launch->parameter_bytes; at++)
        key->parameters[at] = grid->code->steering_parameters >> MIN(at / WORD, LAST_WORD) & 1
                                  ? ((const unsigned char *)launch->parameters)[at]
                                  : 0;
    return key;
}

bool recall_find(struct grid *grid, const struct launch_facts *facts) {
    if (!grid->code->is_oblivious || grid->shuffles || settings_debug_has("measure-anew")) return false;
    struct exec_context *context = grid->context;
    struct exec_module *module = grid->launch->kernel->module;
    struct launch_key *key = make_key(grid, facts);
    pthread_mutex_lock(&context->lock);
    if (key && (context->recall || (context->recall = calloc(1, sizeof *context->recall)))) {
        if (!module->serial) module->serial = ++context->recall->modules;
        key->module = module->serial;
        const struct kept *kept = place_of(context->recall, key);
        if (kept->key && bytes_of(kept->key) == bytes_of(key) && memcmp(kept->key, key, bytes_of(key)) == 0)
            grid->recalled = measurement_share(kept->measurement);
        else
            grid->key = key;
    }
    pthread_mutex_unlock(&context->lock);
    if (grid->key != key) free(key);
    return grid->recalled;
}

static void drop(struct recall *recall, struct kept *kept) {
    recall->bytes -= kept->bytes;
    free(kept->key);
    measurement_free(kept->measurement);
    *kept = (struct kept){0};
}

void recall_keep(struct grid *grid, struct measurement *measurement) {
    size_t bytes = measurement ? measurement_bytes(measurement) + bytes_of(grid->key) : SIZE_MAX;
    if (bytes > MOST_BYTES_EACH) {
        free(grid->key);
        return;
    }
    pthread_mutex_lock(&grid->context->lock);
    struct recall *recall = grid->context->recall;
    struct kept *kept = place_of(recall, grid->key);
    drop(recall, kept);
    while (recall->bytes + bytes > MOST_BYTES) drop(recall, &recall->kept[recall->next_dropped++ % PLACES]);
    *kept = (struct kept){grid->key, measurement_share(measurement), bytes};
    recall->bytes += bytes;
    pthread_mutex_unlock(&grid->context->lock);
}

void recall_destroy(struct recall *recall) {
    for (size_t i = 0; recall && i < PLACES; i++) drop(recall, &recall->kept[i]);
    free(recall);
}
