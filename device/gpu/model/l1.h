/* One SM's L1, run over the traces of the sampled blocks. */
#pragma once

#include "device/gpu/model/measurement.h"
#include "device/gpu/model/places.h"

/* For one access of the sheet. What a store sends on counts as missed. */
struct l1_outcome {
    uint32_t requests, slow_requests; /* Slow ones wait for L2, if only behind another warp's miss. */
    uint32_t batches, slow_batches;   /* In the first access of a batch. */
    uint32_t lines, sectors, hit_sectors;
    double missed_lines, missed_sectors, remote_sectors;
};

/* Fills in an outcome for each access, which start as zeros. */
void l1_replay(const struct measurement *measurement, struct places *places, struct l1_outcome *outcomes);

/* contention.c. The cycles that the busiest slice of L2 spends on atomics, for each request of them. */
double contention_per_request(const struct measurement *measurement);
