/* The model of a device's SMs and memory: from what a launch did, to what it would have cost.
 *
 * The engine measures a launch as it runs it. Costing comes later, and must follow the order of submission,
 * since a launch finds in the L2 what earlier work left there. Calls on one model must not overlap. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "device/gpu/cost.h"
#include "device/gpu/profiles/profile.h"

struct managed;
struct measurement;
struct model;

enum model_level {
    MODEL_OFF,     /* Nobody has shown an interest in time, so nothing is measured. */
    MODEL_TIMES,   /* Only kernel_cost.demand is filled in. */
    MODEL_REPORTS, /* All of kernel_cost, and line costs. Times are the same. */
    MODEL_EXACT,   /* Also, sectors and wavefronts are counted in every block, not in a sample. */
};

/* The level of the process only rises. Any thread may make these two calls. */
enum model_level model_level(void);
void model_raise_level(enum model_level level);

/* The devices' models share `managed`. Returns NULL when out of memory. */
struct model *model_create(const struct profile *profile, int ordinal, struct managed *managed);

/* Costs a launch and its children. Returns how many lines `lines` then points to; they last until the next
 * call on the model. */
size_t model_cost(struct model *model, const struct measurement *measurement, struct kernel_cost *cost,
                  const struct line_cost **lines);
/* Its demand with no regard to what earlier work left in the caches. Any thread may make this call. */
void model_cost_alone(const struct measurement *measurement, struct kernel_cost *cost);
/* Lasts as long as the measurement. */
const char *model_file_name(const struct measurement *measurement, uint32_t file);
/* A measurement refers to its kernel's code, so its module must live until this call. Takes NULL. */
void measurement_free(struct measurement *measurement);

enum model_pass { PASS_READ, PASS_WRITE, PASS_UPLOAD };

/* A copy or fill passes through the L2. Returns the bytes that DRAM moves for it. */
uint64_t model_touch(struct model *model, uint64_t address, uint64_t bytes, enum model_pass pass);
