/* Launches whose products and copies go on beside their warps: those with wgmma, cp.async or bulk copies. */
#pragma once

#include "device/gpu/model/latency.h"
#include "device/gpu/model/traffic.h"

/* These are fitted to an H100, by tests/model/hopper.cu and triton_kernels.py. */
enum {
    PRODUCT_CYCLES = 60,     /* From a wgmma's end to that of a wait for it. */
    PHASE_CYCLES = 95,       /* A test of an mbarrier's phase. */
    COPY_CYCLES = 70,        /* What cp.async takes beyond a plain load, */
    BULK_LOAD_CYCLES = 80,   /* and a bulk load, without its bytes. */
    BULK_STORE_CYCLES = 30,  /* From a bulk store's last byte until its source is free. */
    BULK_ISSUE_CYCLES = 125, /* What a bulk copy holds its warp up for. */
    FIRST_BULK_CYCLES = 400, /* What a block's first bulk load takes on top. */
};

#define PRODUCT_RATE_SHARE 0.923 /* Of wgmma's rate in a cycle, what is left at the highest clock. */
#define STAGE_HELD_TURNS 1.8     /* From a stage's arrival until its next load starts. */
#define SHARED_LINE_SHARE 0.65   /* What L2 pays for a line that another block of the wave has read. */
/* What a copy's passes through L1 and shared memory count for. */
#define COPY_PASS_SHARE 0.4
#define BULK_PASS_SHARE 0.5

/* The latency of an average block, given that of each leg: of its busiest warp, and of its ring of stages. */
double pipeline_cycles(const struct measurement *measurement, const struct memory_use *use,
                       const struct access_time *times, const double *cycles);
