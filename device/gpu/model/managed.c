#include "device/gpu/model/managed.h"

#include <stdlib.h>
#include <sys/param.h>
#include <uthash.h>
#include <utlist.h>

#include "device/gpu/timeline/timeline.h"

/* Allocations that share a page begin at multiples of this. */
#define ALIGNMENT 512
/* The driver's defaults against thrashing: a piece that changes sides again within the first time is *hasty*.
 * Sides that keep that up must nap, and if they fight over one page, the host in the end keeps it for the
 * second time. */
#define HASTY_NS 500e3
#define PINNED_NS 150e6
enum { HASTY_MOVES_PER_NAP = 5, NAPS_BEFORE_PINNING = 10 };
enum { PIECES = MANAGED_CHUNK_BYTES / MANAGED_PIECE_BYTES, SIDES = TIMELINE_MAX_DEVICES + 1 };

/* Each mask has a bit for each piece. */
struct managed_chunk {
    uint64_t number;
    uint32_t held[SIDES], touched; /* The second is all of the first together. */
    uint32_t mapped;               /* Devices reach them at the host without a fault. */
    uint32_t inputs;               /* Kernels have only read them, so the host is taken to write them next. */

    uint32_t last_moved, pinned, hasty_moves;
    double moved_ns, pinned_ns;

    /* Until the user settles. */
    struct wish {
        uint32_t own, remote, written, read_mostly;
        uint32_t pages, fresh_pages,
            input_pages; /* That the host has touched. It is taken to write the last two. */
        bool is_whole;   /* Its first touch fills all of it. */
    } wish;
    struct managed_chunk *next_wanted;
    UT_hash_handle hh;
};

static uint32_t *held_by(struct managed_chunk *chunk, int side) { return &chunk->held[side - MANAGED_HOST]; }
static uint32_t bit_at(uint64_t address) { return UINT32_C(1) << address / MANAGED_PIECE_BYTES % PIECES; }

static struct managed_chunk *find(struct managed *managed, uint64_t address) {
    uint64_t number = address / MANAGED_CHUNK_BYTES;
    if (!managed->latest || managed->latest->number != number)
        HASH_FIND(hh, managed->chunks, &number, sizeof number, managed->latest);
    return managed->latest;
}

static struct managed_chunk *find_or_add(struct managed *managed, const struct place *piece) {
    struct managed_chunk *chunk = find(managed, piece->start);
    if (chunk || !(chunk = calloc(1, sizeof *chunk))) return chunk;
    chunk->number = piece->start / MANAGED_CHUNK_BYTES;
    if (!piece->is_known) chunk->touched = *held_by(chunk, MANAGED_HOST) = UINT32_MAX;
    HASH_ADD(hh, managed->chunks, number, sizeof chunk->number, chunk);
    return chunk;
}

static int find_server(const struct managed *managed, struct managed_chunk *chunk, const struct place *piece,
                       int side) {
    uint32_t bit = bit_at(piece->start);
    if (side == MANAGED_HOST || *held_by(chunk, side) & bit || piece->is_read_mostly) return side;
    if (piece->prefers_host && (*held_by(chunk, MANAGED_HOST) | ~chunk->touched) & bit) return MANAGED_HOST;
    bool is_pinned = chunk->pinned & bit && managed->clock_ns - chunk->pinned_ns < PINNED_NS;
    if (!is_pinned && (!piece->is_mapped || piece->prefers_side)) return side;
    for (int other = MANAGED_HOST; other < TIMELINE_MAX_DEVICES; other++)
        if (*held_by(chunk, other) & bit) return other;
    return side;
}

int managed_want_piece(struct managed *managed, const struct place *piece, int side, enum managed_use use) {
    struct managed_chunk *chunk = find_or_add(managed, piece);
    if (!chunk) return side;
    struct wish *wish = &chunk->wish;
    uint32_t bit = bit_at(piece->start);
    int server = use == MANAGED_PREFETCH ? side : find_server(managed, chunk, piece, side);
    if (server != side && (piece->is_mapped || (chunk->mapped | chunk->pinned) & bit) && chunk->touched & bit)
        return server;
    if (!wish->own && !wish->remote) LL_PREPEND2(managed->wanted, chunk, next_wanted);
    *(server == side ? &wish->own : &wish->remote) |= bit;
    wish->written |= use == MANAGED_WRITE ? bit : 0;
    wish->read_mostly |= piece->is_read_mostly ? bit : 0;
    wish->is_whole |= piece->prefers_side;
    uint32_t pages = side == MANAGED_HOST ? howmany(piece->end - piece->start, MANAGED_PAGE_BYTES) : 0;
    wish->pages += pages;
    wish->fresh_pages += chunk->touched & bit ? 0 : pages;
    wish->input_pages += chunk->inputs & ~*held_by(chunk, side) & bit ? pages : 0;
    return server;
}

void managed_want(struct managed *managed, uint64_t address, uint64_t bytes, int side, enum managed_use use) {
    for (uint64_t end = address + bytes; address < end;) {
        struct place place = managed->locate(address, side);
        place.start = address;
        place.end = MIN(place.end, end);
        if (place.kind == PLACE_MANAGED)
            managed_want_piece(managed, &place, side, use);
        else if (side != MANAGED_HOST)
            return; /* Only the host's touches come as whole pages, with gaps between allocations. */
        address = MAX(place.end, address / ALIGNMENT * ALIGNMENT + ALIGNMENT);
    }
}

/* A fault brings the largest aligned group around its piece of which the side then has more than half. */
static uint32_t group_around(uint32_t held, int piece) {
    held |= UINT32_C(1) << piece;
    for (int size = PIECES;; size /= 2) {
        uint32_t group = UINT32_MAX >> (PIECES - size) << piece / size * size;
        if (2 * __builtin_popcount(held & group) > size) return group;
    }
}

/* Returns the pieces that come. */
static uint32_t take_faults(const struct managed_chunk *chunk, uint32_t held, double *counts) {
    uint32_t come = 0;
    for (uint32_t missing; (missing = chunk->wish.own & ~held & ~come);) {
        int piece = __builtin_ctz(missing);
        uint32_t bit = UINT32_C(1) << piece;
        bool is_joined = come && !((held | come) & bit >> 1);
        counts[!(chunk->touched & bit) ? STEP_FRESH_FAULT : is_joined ? STEP_JOINED_FAULT : STEP_FAULT]++;
        come |=
            chunk->wish.is_whole && !chunk->touched ? UINT32_MAX : group_around(held | come, piece) & ~held;
    }
    return come;
}

static void notice_haste(struct managed_chunk *chunk, uint32_t moved, double now_ns, double *counts) {
    bool is_hasty = moved & chunk->last_moved && now_ns - chunk->moved_ns < HASTY_NS;
    chunk->hasty_moves = is_hasty ? chunk->hasty_moves + 1 : 0;
    if (is_hasty && chunk->hasty_moves % HASTY_MOVES_PER_NAP == 0) counts[STEP_NAP]++;
    if (chunk->wish.pages != 1 || chunk->hasty_moves < HASTY_MOVES_PER_NAP * NAPS_BEFORE_PINNING) return;
    chunk->pinned = moved & chunk->last_moved;
    chunk->pinned_ns = now_ns;
    chunk->hasty_moves = 0;
}

/* Gives the side what has come, and takes from the others what they cannot keep. */
static void hand_over(struct managed_chunk *chunk, uint32_t come, int side, double *counts) {
    const struct wish *wish = &chunk->wish;
    uint32_t copied = wish->read_mostly ? ~wish->written : 0, lost = (come | wish->own) & ~copied;
    uint32_t collapsed = 0, placed = wish->remote & ~chunk->touched;
    for (int other = MANAGED_HOST; other < TIMELINE_MAX_DEVICES; other++) {
        if (other == side) continue;
        collapsed |= *held_by(chunk, other) & *held_by(chunk, side) & lost & wish->read_mostly;
        *held_by(chunk, other) &= ~lost;
    }
    counts[STEP_COLLAPSED_PIECE] = __builtin_popcount(collapsed);
    *held_by(chunk, side) |= come;
    *held_by(chunk, MANAGED_HOST) |= placed;
    chunk->touched |= come | placed;
    chunk->mapped = (chunk->mapped & ~come) | wish->remote;
    chunk->pinned &= ~come;
}

/* The sample of a kernel's lines is too sparse to meet every piece, but never misses two in a row. */
static uint32_t with_gaps(uint32_t seen) {
    uint32_t above = seen >> 1, below = seen << 1;
    uint32_t first = seen & (above | above >> 1) & 2 ? 1 : 0;
    uint32_t last = (seen & (below | below << 1)) >> (PIECES - 2) & 1;
    return seen | (above & below) | first | last << (PIECES - 1);
}

static void fill_gaps(struct managed_chunk *chunk) {
    struct wish *wish = &chunk->wish;
    wish->remote |= with_gaps(wish->remote) & ~wish->own & ~chunk->mapped;
    wish->own |= with_gaps(wish->own) & ~wish->remote & ~chunk->pinned;
    wish->written = with_gaps(wish->written);
    wish->read_mostly = with_gaps(wish->read_mostly);
}

static void settle_chunk(struct managed *managed, struct managed_chunk *chunk, const struct profile *profile,
                         int side, enum managed_user user, struct managed_moves *moves) {
    const struct wish *wish = &chunk->wish;
    double counts[STEP_COUNT] = {0};
    bool is_prefetch = user >= USER_PREFETCH_UP;
    uint32_t held = *held_by(chunk, side);
    uint32_t come = is_prefetch ? wish->own & ~held : take_faults(chunk, held, counts);
    uint32_t moved = come & chunk->touched;
    counts[STEP_CHUNK] = come || is_prefetch;
    counts[STEP_PIECE] = __builtin_popcount(moved);
    counts[STEP_FRESH_CHUNK] = come && !chunk->touched;
    counts[STEP_FRESH_PIECE] = __builtin_popcount(come & ~moved);
    counts[STEP_MAPPED_PIECE] = __builtin_popcount(wish->remote);
    counts[STEP_WRITTEN_PAGE] = wish->fresh_pages + wish->input_pages;
    hand_over(chunk, come, side, counts);
    if (moved && !is_prefetch) notice_haste(chunk, moved, managed->clock_ns, counts);
    if (user == USER_KERNEL) chunk->inputs |= moved;
    chunk->inputs &= ~(side == MANAGED_HOST ? come : wish->written);
    double ns = managed_steps_ns(profile, user, counts);
    managed->clock_ns += ns;
    moves->ns += ns;
    moves->fresh_pages += wish->fresh_pages;
    moves->bytes += __builtin_popcount(moved) * MANAGED_PIECE_BYTES;
    if (!moved) return;
    chunk->last_moved = moved;
    chunk->moved_ns = managed->clock_ns;
}

static int by_number(const struct managed_chunk *a, const struct managed_chunk *b) {
    return (a->number > b->number) - (a->number < b->number);
}

struct managed_moves managed_settle(struct managed *managed, const struct profile *profile, int side,
                                    enum managed_user user) {
    struct managed_moves moves = {0};
    struct managed_chunk *chunk;
    bool is_prefetch = user >= USER_PREFETCH_UP;
    LL_SORT2(managed->wanted, by_number, next_wanted);
    LL_FOREACH2(managed->wanted, chunk, next_wanted) {
        if (user == USER_KERNEL) fill_gaps(chunk);
        settle_chunk(managed, chunk, profile, side, user, &moves);
        chunk->wish = (struct wish){0};
    }
    if (moves.ns)
        moves.ns += managed_steps_ns(
            profile, user,
            (const double[STEP_COUNT]){
                [STEP_START] = !is_prefetch || !managed->has_just_prefetched, [STEP_CALL] = 1});
    managed->wanted = NULL;
    return moves;
}

void managed_forget(struct managed *managed, uint64_t address, uint64_t bytes) {
    for (uint64_t at = address; at < address + bytes && managed->chunks; at += MANAGED_CHUNK_BYTES) {
        struct managed_chunk *chunk = find(managed, at);
        managed->latest = NULL;
        if (chunk) HASH_DEL(managed->chunks, chunk);
        free(chunk);
    }
}
