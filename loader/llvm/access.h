/* What the files that emit ld and st share. */
#pragma once

#include "loader/llvm/emit.h"

enum { ACCESS_MOST_ELEMENTS = 8, ACCESS_RECORD_BYTES = 16 };

struct access {
    bool stores;
    bool ordered; /* Volatile, or with a memory order. */
    enum space space;
    enum type type; /* Of one element. */
    unsigned elements, element_bytes, bytes;
    unsigned span;                      /* Of a bundle: the bytes from its address to its end. Otherwise 0. */
    struct shape shape;                 /* Of the address. */
    unsigned rows;                      /* How many different rows of addresses there are. */
    value values[ACCESS_MOST_ELEMENTS]; /* To store. */
};

/* memory.c. An atomic counts as a store. The first leaves out the values. */
struct access access_outline(const struct emitter *e);
struct access access_describe(struct emitter *e);
bool access_goes_by_rows(const struct emitter *e, const struct access *access);
union abi_access access_detail(const struct emitter *e, const struct access *access);

/* reach.c. Checks the access's addresses, together with those of the block's later accesses through the same
 * register, and gives host pointers for this one. Outside global memory, a failed check faults on the spot.
 */
struct reach access_reach(struct emitter *e, const struct access *access);
/* For global memory, and shared with no other access. Each row starts `shift` bytes from its first lane's
 * address. */
struct reach access_reach_rows(struct emitter *e, const struct access *access, int64_t shift);
/* The reach of an earlier access that covers this one. Else a new one with no pointers, which may be `own`.
 */
struct reach *access_share_reach(struct emitter *e, const struct access *access, struct reach *own);
/* Divides an offset by rotating it. That moves the bits of a misalignment to the top, so that the comparison
 * with a limit sees them too. */
value access_in_elements(const struct access *access, value bytes);

/* ahead.c. What access_reach does while the emitter looks ahead, for accesses that span so many bytes. */
void access_reach_ahead(struct emitter *e, const struct access *access, struct reach *reach, uint64_t bytes);
/* In a block's quick form, what that found for the instruction. Otherwise NULL. */
const struct reach *access_foreseen(struct emitter *e);

struct window {
    value start, bytes; /* Local memory has no start: its pointers are offsets. */
};

struct window access_window(const struct emitter *e, enum space space);

/* rows.c. For an address that is uniform along each row, or that steps by a few elements. */
bool access_fits_rows(const struct access *access);
/* The active lanes that use one row of addresses, counted from its start. */
value access_row_lanes(const struct emitter *e, const struct access *access, unsigned row);
void access_rows(struct emitter *e, const struct access *access);
/* For an address that steps down by one element. Returns false, having emitted nothing, for any other. */
bool access_backwards(struct emitter *e, const struct access *access);

/* memory.c. What it loads is left in the planes, from the second on. */
void access_by_service(struct emitter *e, const struct access *access);

/* gathers.c. The extent that was met last, and its first address. */
struct window access_extent(struct emitter *e, value *address);

struct places {
    value host, offsets; /* Of 32 bits, times the scale. */
    unsigned scale;
    value failed; /* An active lane lies outside the window or that extent. */
};

struct places access_places(struct emitter *e, const struct access *access);
value access_load_words(struct emitter *e, struct places places);
/* Loads ACCESS_RECORD_BYTES for each lane. Vector J of the four gets those of lanes J, J + 4 and so on. */
void access_load_records(struct emitter *e, struct places places, value *vectors);
/* These return false, having emitted nothing, if the access does not suit. */
bool access_gather(struct emitter *e, const struct access *access);
bool access_scatter(struct emitter *e, const struct access *access);

/* bundles.c. Returns false, having emitted nothing, if the access is in none. */
bool access_in_bundle(struct emitter *e, const struct access *access);

/* See abi_indexed. */
struct indexing {
    value base, indices;
    value room; /* NULL if there is no jump. */
    uint64_t scale;
    enum abi_addressing addressing;
    bool is_signed;
};

/* addresses.c. Returns whether the addresses have that form. */
bool access_find_indexing(struct emitter *e, const struct access *access, struct indexing *form);
/* Fills the first plane for a gather or scatter, and notes its form in the detail. */
void access_put_addresses(struct emitter *e, const struct access *access, union abi_access *detail);

/* prefetch.c. Takes the host pointer of each row, valid or not. */
void access_prefetch(struct emitter *e, const struct access *access, const value *pointers);
/* For several accesses of a strip at once: `each` calls access_prefetch_along for them. */
void access_prefetch_in_strip(struct emitter *e, void (*each)(struct emitter *e, bool into_l1));
void access_prefetch_along(const struct emitter *e, const struct access *access, const value *pointers,
                           bool into_l1);
/* For an access whose shape varies. */
void access_prefetch_indexed(struct emitter *e, const struct access *access);

/* local.c. For a uniform address. */
void access_local(struct emitter *e, const struct access *access);
/* For any other. Returns false, having emitted nothing, if the access does not suit. */
bool access_local_if_agreed(struct emitter *e, const struct access *access);
