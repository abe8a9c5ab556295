/* From what a launch asks of each part of the device to how long it takes. */
#pragma once

#include "device/gpu/cost.h"
#include "device/gpu/model/measurement.h"

struct load {
    /* For the whole launch: the time of one SM for the bounds from BOUND_ISSUE to BOUND_L1, and the time of
     * the device for the others. BOUND_LATENCY is that of an average block that has the device to itself. */
    double ns[BOUND_COUNT];
    double once_ns;  /* The same latency if no loop turned twice. */
    double port_ns;  /* Of one SM, like BOUND_L1: its link to L2. */
    double cold_ns;  /* What only the first wave waits for. */
    double drain_ns; /* After its last block. */
};

static inline bool bound_is_per_sm(enum bound bound) { return bound >= BOUND_ISSUE && bound <= BOUND_L1; }

/* For `blocks` that are all alike. */
double schedule_even_ns(const struct launch_facts *launch, const struct load *load, uint64_t blocks);
/* For the blocks as they were. */
double schedule_ns(const struct measurement *measurement, const struct load *load);
/* For one average block. */
double schedule_block_ns(const struct launch_facts *launch, const struct load *load);
