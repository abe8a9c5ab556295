/* Where managed memory lies, and what the driver does to move it. It keeps account of *pieces*, and serves
 * faults by *chunks* of 32 of them. A *side* is a device's ordinal, or MANAGED_HOST.
 *
 * A user first says all that it wants, in any order, and then settles. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "device/gpu/model/managed_cost.h"

enum { MANAGED_HOST = -1 };

/* Addresses that are alike for one side. There may be none. Of managed memory they lie within one piece. */
struct place {
    uint64_t start, end;
    enum { PLACE_OWN, PLACE_PEER, PLACE_HOST, PLACE_MANAGED } kind;
    bool is_known; /* Every use of it is seen, so it begins untouched. Other memory begins as the host's. */
    bool is_read_mostly; /* Each side that reads it keeps a copy. */
    bool is_mapped;      /* The device is advised to reach it where it lies. */
    bool prefers_host, prefers_side;
};

struct managed {
    struct place (*locate)(uint64_t address, int side);
    struct managed_chunk *chunks, *wanted, *latest;
    double clock_ns; /* All work so far, laid end to end. It tells when a piece comes back too soon. */
    bool has_just_prefetched;
};

enum managed_use { MANAGED_READ, MANAGED_WRITE, MANAGED_PREFETCH };

struct managed_moves {
    uint64_t bytes;       /* From another side. */
    uint64_t fresh_pages; /* That the host is the first to touch. */
    double ns;
};

/* Returns the side that will serve it. */
int managed_want_piece(struct managed *managed, const struct place *piece, int side, enum managed_use use);
/* The same for each piece in a range, which may be any memory. */
void managed_want(struct managed *managed, uint64_t address, uint64_t bytes, int side, enum managed_use use);
struct managed_moves managed_settle(struct managed *managed, const struct profile *profile, int side,
                                    enum managed_user user);
/* These whole chunks have been freed. */
void managed_forget(struct managed *managed, uint64_t address, uint64_t bytes);
