/* The L2, for the sampled lines: a write-back cache of sectored lines that drops the least recently used. */
#pragma once

#include "device/gpu/model/measurement.h"
#include "device/gpu/model/model.h"
#include "device/gpu/model/places.h"

struct l2;

/* Scaled from the sample to all lines. */
struct l2_outcome {
    double missed_sectors; /* Asked for, and not there. */
    double far_sectors;    /* Found, but too old to be in the asking SM's half too. */
    double dram_read_bytes, dram_write_bytes;
    double dram_rows;      /* Accesses to DRAM that stream with no other. */
    double fresh_sectors;  /* Found as they were written, so in one half only. Uploads count for more. */
    double read_sectors;   /* All that were asked for. */
    double shared_sectors; /* Read after another block of the same wave touched their line. */
};

/* Returns NULL when out of memory. */
struct l2 *l2_create(const struct profile *profile);
void l2_destroy(struct l2 *l2);

struct l2_outcome l2_replay(struct l2 *l2, const struct measurement *measurement, struct places *places);
struct l2_outcome l2_pass(struct l2 *l2, uint64_t address, uint64_t bytes, enum model_pass pass);
