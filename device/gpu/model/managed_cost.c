#include "device/gpu/model/managed_cost.h"

#include <math.h>

#include "device/gpu/timeline/timeline.h"

/* Faults bring 1, 1, 2, 4, 8 and 16 pieces of a chunk that is used from end to end. */
#define FAULTS_PER_CHUNK 6

/* In microseconds, fitted to tests/timeline/managed_probes.csv. A device's faults keep these proportions, and
 * take their size from the profile. The rest is the work of the host's processor. */
// clang-format off
static const double step_us[STEP_COUNT][USER_COUNT] = {
    /*                       kernel transfer host   up    down */
    [STEP_START] =           {0,     0,      0,     90,   60},
    [STEP_CALL] =            {0,     0,      0,     50,   50},
    [STEP_CHUNK] =           {0,     0,      6,     5,    4},
    [STEP_FAULT] =           {29,    19,     14.5,  0,    0},
    [STEP_JOINED_FAULT] =    {7,     7,      14.5,  0,    0},
    [STEP_PIECE] =           {2.8,   2.8,    6.9,   0,    4.8},
    [STEP_FRESH_CHUNK] =     {0,     0,      280,   0,    280},
    [STEP_FRESH_FAULT] =     {18,    12,     5,     0,    0},
    [STEP_FRESH_PIECE] =     {2,     2,      5,     0.15, 4.8},
    [STEP_MAPPED_PIECE] =    {25,    25,     0,     0,    0},
    [STEP_COLLAPSED_PIECE] = {200,   200,    175,   0,    0},
    [STEP_WRITTEN_PAGE] =    {0,     0,      0.35,  0,    0},
    [STEP_NAP] =             {600,   600,    600,   0,    0},
};
// clang-format on

double managed_steps_ns(const struct profile *profile, enum managed_user user, const double *counts) {
    bool is_devices = user == USER_KERNEL || user == USER_TRANSFER;
    double chunk_us = FAULTS_PER_CHUNK * step_us[STEP_FAULT][USER_KERNEL] +
                      (double)MANAGED_CHUNK_BYTES / MANAGED_PIECE_BYTES * step_us[STEP_PIECE][USER_KERNEL];
    double unit_ns = is_devices ? MANAGED_CHUNK_BYTES / profile->migration_gbps / chunk_us : 1000;
    double link_ns =
        MANAGED_PIECE_BYTES / timeline_link_gbps(profile, is_devices || user == USER_PREFETCH_UP);
    double ns = is_devices ? counts[STEP_START] * profile->page_fault_ns : 0;
    for (int step = 0; step < STEP_COUNT; step++)
        ns += counts[step] * fmax(step_us[step][user] * unit_ns, step == STEP_PIECE ? link_ns : 0);
    return round(ns);
}

double managed_prefetch_ns(const struct profile *profile, double bytes, bool upload) {
    const double counts[STEP_COUNT] = {[STEP_START] = 1,
                                       [STEP_CALL] = 1,
                                       [STEP_CHUNK] = ceil(bytes / MANAGED_CHUNK_BYTES),
                                       [STEP_PIECE] = bytes / MANAGED_PIECE_BYTES};
    return managed_steps_ns(profile, upload ? USER_PREFETCH_UP : USER_PREFETCH_DOWN, counts);
}
