/* A launch's accesses, scaled from what was looked at to all that ran, and followed through the caches. */
#pragma once

#include "device/gpu/model/l1.h"
#include "device/gpu/model/l2.h"

/* For one access of the sheet, in the whole launch. */
struct traffic {
#define X(field) double field;
    TALLY_FIELDS(X)
#undef X
    double hit_sectors;          /* In L1. */
    double l2_lines, l2_sectors; /* What goes on from there, */
    double remote_sectors;       /* and of that, over a link. */
    /* Of the turns of its batch, those that wait for more than L1; and the lines that those wait for. */
    double slow_share, awaited_lines;
};

struct memory_use {
    struct traffic *accesses;
    struct l2_outcome l2;
    double contention;                          /* See contention_per_request. */
    double constant_bytes, seen_constant_bytes; /* Distinct ones, of a block; and in its sample. */
    bool over_peer_link;
};

/* Scales `tallies` to each access's turns. One that was never looked at is taken to be coalesced. */
void traffic_scale(const struct measurement *measurement, const struct tally *tallies,
                   const struct l1_outcome *outcomes, struct traffic *accesses);

/* As it would be with every global access coalesced, or with no bank conflict. */
void traffic_coalesce(const struct sheet *sheet, struct memory_use *use);
void traffic_spread_banks(const struct sheet *sheet, struct memory_use *use);

struct memory_totals {
    double read_lines, read_sectors, write_lines, write_sectors, atomic_sectors, atomic_requests; /* At L2. */
    double remote_read_bytes, remote_write_bytes;
    double dram_read_bytes, dram_write_bytes, dram_rows, missed_sectors, far_sectors, fresh_sectors,
        shared_sectors;
    double delivered_sectors; /* What the bytes that were asked of L2 would fill. */
    double write_packets;     /* A sector each, and one more for each line with sectors that are not whole. */
    double spilled_share;     /* Of local memory that misses L1, what misses L2 too. */
};

struct memory_totals traffic_totals(const struct launch_facts *launch, const struct memory_use *use);
