/* What the driver's steps on managed memory take. */
#pragma once

#include <stdint.h>

#include "device/gpu/profiles/profile.h"

#define MANAGED_PAGE_BYTES (UINT64_C(4) << 10)
#define MANAGED_PIECE_BYTES (UINT64_C(64) << 10)
#define MANAGED_CHUNK_BYTES (UINT64_C(2) << 20)

enum managed_user { USER_KERNEL, USER_TRANSFER, USER_HOST, USER_PREFETCH_UP, USER_PREFETCH_DOWN, USER_COUNT };

enum managed_step {
    STEP_START,        /* Once, if anything is done. A prefetch that follows another has none. */
    STEP_CALL,         /* Of a prefetch. */
    STEP_CHUNK,        /* Each in which anything is done. */
    STEP_FAULT,        /* One that waits for the one before. */
    STEP_JOINED_FAULT, /* One that a device reports together with that. */
    STEP_PIECE,        /* Comes from another side. */
    STEP_FRESH_CHUNK,  /* These three are for memory that nothing has touched. */
    STEP_FRESH_FAULT,
    STEP_FRESH_PIECE,
    STEP_MAPPED_PIECE,    /* Stays with the host, and is mapped page by page. */
    STEP_COLLAPSED_PIECE, /* Is written while others have copies, which go page by page. */
    STEP_WRITTEN_PAGE,    /* By the host, for the first time since it came. */
    STEP_NAP,             /* Of a side that takes a piece back too often. */
    STEP_COUNT
};

/* `counts` has one for each step. */
double managed_steps_ns(const struct profile *profile, enum managed_user user, const double *counts);
/* Of one prefetch that moves so much. */
double managed_prefetch_ns(const struct profile *profile, double bytes, bool upload);
