/* The engine's own structures. A grid is run as teams: a team is one cluster, or one block without clusters.
 * Only one worker at a time runs a team, so nothing within a team needs a lock or an atomic. */
#pragma once

#include <pthread.h>
#include <setjmp.h>
#include <stdatomic.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/progress.h"
#include "device/engine/exec.h"
#include "device/engine/services.h"
#include "device/engine/watcher.h"

enum {
    ENGINE_EXTENTS = 4,
    ENGINE_MOST_ROUNDS = 1024,          /* Of a kernel that may spin, before other teams get a turn. */
    ENGINE_RECURSION_BYTES = 240 << 20, /* Of a worker's own stack; only reserved until it is used. */
};

struct text {
    char *bytes;
    size_t length;
    FILE *stream; /* Appends to it; NULL while it is empty. */
};

struct exec_context {
    struct exec_host host;
    _Atomic enum status fault; /* The first; every launch of the context then ends with it. */
    atomic_bool asserted;      /* Becomes the fault once the blocks that a GPU would have started are done. */
    _Atomic uint64_t grids_launched, handles_made;
    _Atomic uint64_t error_texts; /* Their device address, once a kernel has asked for one. */
    pthread_mutex_t lock;         /* Guards the rest. */
    size_t limits[EXEC_LIMIT_COUNT];
    bool printed, refused_child;
    struct text output, assertions;
    struct heap *heap;
    struct recall *recall;
    struct parameter_buffer *buffers, *spare_buffers;
};

struct strand {
    struct strand *next;
    uint32_t mask;
    enum abi_wait wait;
    struct abi_source source;
    struct abi_strand abi;
};

/* What a warp's clock has beside the cycles that it ran. */
struct warp_clock {
    uint64_t idle_cycles;   /* Waiting for time to pass. */
    uint64_t held_cycles;   /* At barriers. */
    uint64_t polled_cycles; /* Real time in polling loops, which is not billed. */
    uint64_t wait_began_at; /* The cycles that it had run when the present wait began. */
    uint64_t waited_cycles, polled_ns;
    uint64_t step, gap; /* The latest skip, and the size of abi_warp.clock_gap before it. */
};

struct warp {
    struct abi_warp abi;
    struct warp_clock clock;
    struct block *block;
    struct warp_watch *watch; /* NULL unless its code is checked; so for a team and a grid. */
    struct strand *strands;   /* The parked ones. */
    bool started;
    bool arrived;                  /* At a barrier that still holds it. */
    uint64_t cluster_phase;        /* The phase of the cluster's barrier that it last arrived for. */
    uint64_t mbarrier_turn;        /* One more than the team's mbarrier_phases when a wait last gave way. */
    const union mbarrier *awaited; /* That of its latest test of a phase, */
    uint32_t awaiting_lanes;       /* and the lanes for which that failed. */
    uint32_t launching_lanes;      /* Those that have launched a child; see struct child. */
    uint32_t erring_lanes;         /* Those that have a last error of the device runtime. */
    uint16_t last_errors[ABI_LANES];
};

struct barrier {
    uint32_t waiting_warps;                 /* A bit for each. */
    uint32_t arrived_warps, expected_warps; /* Counts; 0 expects all that live. */
    uint32_t arrivals, yes_votes;
};

struct block {
    struct abi_block abi;
    struct team *team;
    struct warp *warps;
    struct meter *meter;         /* NULL unless the launch is measured. */
    struct stash *stash;         /* NULL until its first wgmma. */
    struct traced_block *traced; /* NULL unless its code is debugged; so for a grid. */
    uint64_t latest_cycles;      /* That a clock has shown. */
    uint32_t live_warps;
    /* Phases of the cluster's barrier: the latest that it has waited for, and the first that comes after all
     * accesses of other blocks to its shared memory. */
    uint64_t passed_phase, needed_phase;
    struct warp *visitor; /* Whose access needs that phase. */
    uint32_t visitor_lane;
    uint32_t barriers_in_use; /* A bit for each. */
    struct barrier barriers[ABI_BARRIERS];
};

/* Records of one size that come and go while a team runs. */
struct spares {
    size_t bytes;
    struct spare *free, *all;
};

struct late_sums {
    uint32_t *sums; /* For each word of the window, or NULL. */
    struct extent window;
    uint32_t lowest, highest; /* The offsets in use. */
    uint32_t count;           /* Of the sums that went to memory while there were none. */
};

struct trials {
    uint64_t teams, pairs;       /* That have run. */
    uint64_t next_pair;          /* The number of its first team. */
    int64_t lead;                /* Above 0 if lane by lane has been faster. */
    uint64_t ns[2], least_ns[2]; /* Of a team: in vectors, and lane by lane. */
};

struct team {
    struct grid *grid;
    struct team *prev, *next; /* In a list of the grid's. */
    bool running;             /* A worker is retrying it. */
    struct block *blocks;
    struct team_watch *watch;
    uint32_t live_warps;
    uint32_t cluster_missing; /* Live warps that have not arrived for the phase after cluster_phase. */
    uint64_t cluster_phase;
    bool progressed; /* Something happened that a spinning thread may be waiting for. */
    bool changing;   /* Though it spins, it writes memory or reads a clock, so it is not stuck. */
    bool timed;      /* Its warps have read a clock, or slept. */
    bool still;      /* Its state was the same at the last two looks. */
    uint64_t state_hash, looked_ns;
    uint32_t rounds;                                  /* Of its latest visit. */
    uint64_t lull, still_visits, spell, spell_rounds; /* Guarded by the pool's lock; see stalls.c. */
    uint64_t paced_ns;                                /* Its clocks may run ahead to this real time. */
    uint64_t shuffle_salt;                            /* For the order of its next round. */
    uint64_t mbarrier_phases;                         /* How many have completed. */
    struct spares strands, frames;
    struct extent extents[ENGINE_EXTENTS]; /* The last used comes first. */
    uint32_t extents_found;
    struct trials trials;
    struct late_sums late_sums;
    struct text draft; /* Of what a warp prints. */
    const char *host_stack_floor;
    jmp_buf escape; /* For faults. */
};

struct grid {
    struct exec_launch *launch;
    struct exec_context *context;
    const struct abi_kernel *code;
    struct abi_block model; /* What all its blocks have in common. */
    uint32_t block_threads, block_warps;
    bool shuffles;
    uint64_t team_count, most_resident;
    _Atomic uint64_t next_team;
    struct measurement *measurement; /* If its code is measured, */
    struct measurement *recalled;    /* unless an earlier launch's serves. */
    struct launch_key *key;          /* If a later launch may recall this one's. */
    struct grid_watch *watch;
    struct traced_grid *traced;
    uint64_t started_ns; /* Real, if it reads a clock. */
    struct progress progress;
    _Alignas(8) uint32_t grid_barrier[2];
    struct family *_Atomic family; /* Once it has launched children. */
    /* Guarded by the pool's lock. */
    struct grid *prev, *next;
    struct team *spinning, *next_retry, *idle;
    _Atomic uint64_t spinning_count; /* Without those that are being retried. */
    uint32_t visitors;
    bool prepared;
    bool retry_first; /* A spinning team comes before a new one. */
};

static inline struct warp *warp_of(struct abi_warp *abi) { return (struct warp *)abi; }
static inline struct team *team_of(struct abi_warp *abi) { return warp_of(abi)->block->team; }
static inline struct exec_context *context_of(struct abi_warp *abi) { return team_of(abi)->grid->context; }

/* grid.c */
struct grid *grid_create(struct exec_launch *launch);
/* Before its first team. It may wait for the compiler. A failure becomes the context's fault. */
void grid_prepare(struct grid *grid);
/* After its last team: runs its children, if any, then frees it and reports to its submitter. */
void grid_finish(struct grid *grid);
void grid_report(struct grid *grid);

/* recall.c. The first sets the grid's `recalled` and returns true, or may set its `key`. */
struct launch_facts;
bool recall_find(struct grid *grid, const struct launch_facts *facts);
/* For a grid with a key, which it takes. The measurement is NULL after a fault. */
void recall_keep(struct grid *grid, struct measurement *measurement);
void recall_destroy(struct recall *recall);

/* team.c */
enum outcome { TEAM_DONE, TEAM_SPINS, TEAM_SPINS_IN_VAIN };
struct team *team_create(struct grid *grid);
void team_destroy(struct team *team);
void team_start(struct team *team, uint64_t index);
/* A fault counts as done; it is in the context, and the team is not fit to start again. */
enum outcome team_run(struct team *team);

/* strands.c */
void spares_destroy(struct spares *spares);
struct strand *strand_split(struct warp *warp, struct strand *strand, uint32_t lanes);
/* Makes a strand of what is parked in abi_warp.step. */
void strand_from_step(struct warp *warp, enum abi_wait wait);
/* Runs a warp until all its lanes wait. Returns whether any ran. */
bool warp_run(struct warp *warp);
/* Once its last lane has exited. */
void warp_retire(struct warp *warp);

/* lockstep.c. Runs a block that has not started, for as long as its warps keep in step. */
void lockstep_run(struct block *block);

/* late_sums.c. The first takes what service_atomic takes, and returns whether it has kept the sums. */
bool late_sums_add(struct abi_warp *warp, uint32_t mask, const union abi_plane *planes);
void late_sums_hand_in(struct late_sums *late);

/* trials.c. Runs a started team, with the abi_block.runs_alone that has proved best for its grid. */
enum outcome trial_run(struct team *team);

/* strips.c */
bool strips_suit(const struct grid *grid);
/* The most blocks that one will have; 0 if the code runs none. */
uint32_t strips_longest(const struct grid *grid);
void strips_link(const struct grid *grid, struct warp *warps);
/* In place of team_run: runs the started block and some of those after it. Returns how many in all. */
uint64_t strip_run(struct team *team, uint64_t most);
/* Once measured code that runs strips has run so many blocks. */
void strip_end_measuring(struct block *block, uint32_t count);

/* extents.c. The extent around an address, which is empty unless that can be written. */
const struct extent *extents_find(struct abi_warp *warp, uint64_t address);
static inline const struct extent *extent_around(struct abi_warp *warp, uint64_t address) {
    const struct extent *last = team_of(warp)->extents;
    return address - last->address < last->bytes ? last : extents_find(warp, address);
}

/* barriers.c */
/* For a warp with no strand ready: lets lanes meet and the warp arrive. Returns whether it may go on at once.
 */
bool barriers_settle(struct warp *warp);
void barriers_warp_exited(struct warp *warp);
/* When nothing else can run: releases barriers that miss exited warps only. Returns whether there were any.
 */
bool barriers_release_abandoned(struct team *team);

/* neighbours.c. The block of that rank, whose shared memory the lane is about to use; or a fault. */
const struct abi_block *neighbours_visit(struct abi_warp *warp, uint32_t lane, uint32_t rank);
/* Once the block's last warp has exited. It may fault. */
void neighbours_leave(struct block *block);

/* deadlock.c */
/* Whether the team's state has stopped changing. It takes a new look now and then only. */
bool deadlock_is_still(struct team *team, uint64_t now_ns);
void deadlock_report(struct team *first, bool with_later_ones, const char *reason);

/* faults.c */
/* Records the context's fault, and returns whether this is the first. */
bool fault_record(struct exec_context *context, enum status status);
/* Reports what the thread did, and leaves the team. */
_Noreturn void fault_raise(struct abi_warp *warp, uint32_t lane, enum status status, const char *format, ...)
    __attribute__((format(printf, 4, 5)));
/* The same for an access, with what lies near its address. */
_Noreturn void fault_raise_at(struct abi_warp *warp, uint32_t lane, enum status status, enum space space,
                              uint64_t address, const char *format, ...)
    __attribute__((format(printf, 6, 7)));

/* access.c. The host's address of bytes that are aligned to their number, or a fault. Local memory is
 * contiguous for 4 bytes only; access_copy_in and access_copy_out take any range of any space. */
char *access_locate(struct abi_warp *warp, uint32_t lane, enum space space, uint64_t address, uint32_t bytes,
                    bool stores);
/* Loads into `own` or stores from it, in one piece where the memory is contiguous. */
void access_move(struct abi_warp *warp, uint32_t lane, enum space space, uint64_t address, char *own,
                 uint32_t bytes, bool stores);
void access_copy_in(struct abi_warp *warp, uint32_t lane, enum space space, uint64_t address, void *to,
                    size_t bytes);
void access_copy_out(struct abi_warp *warp, uint32_t lane, enum space space, uint64_t address,
                     const void *from, size_t bytes);
/* Turns a generic address into one of the space that it lies in. */
static inline enum space access_resolve(uint64_t *address) {
    uint64_t window = *address & -ABI_WINDOW_BYTES;
    enum space space = window == ABI_SHARED_WINDOW      ? SPACE_CLUSTER
                       : window == ABI_LOCAL_WINDOW     ? SPACE_LOCAL
                       : window == ABI_PARAMETER_WINDOW ? SPACE_PARAMETER
                                                        : SPACE_GLOBAL;
    if (space != SPACE_GLOBAL) *address -= window;
    return space;
}

/* atomics.c. What an element becomes; `b` is for compare-and-swap. */
uint64_t atomics_apply(union abi_access access, uint64_t old, uint64_t a, uint64_t b);
/* Applies the operands of `lanes` to one element of access.space, and replaces them by what each lane found
 * there. Returns whether the element changed. */
bool atomics_update(union abi_access access, char *host, uint32_t lanes, union abi_plane *operands);

/* mbarriers.c */
void mbarriers_complete_bytes(struct abi_warp *warp, uint32_t lane, enum space space, uint64_t address,
                              uint32_t bytes);
/* Says which phase of which mbarrier the warp's `awaiting_lanes` wait for, and what that lacks. */
void mbarriers_describe_wait(FILE *stream, const struct warp *warp);

/* tensor_maps.c. Reads the map at a generic address, or faults. */
struct tensor_map;
void tensor_maps_read(struct abi_warp *warp, uint32_t lane, uint64_t address, struct tensor_map *map);

/* heap.c. Return 0 and false when out of memory or given a wrong address. */
uint64_t heap_allocate(struct abi_warp *warp, uint64_t bytes, uint64_t alignment);
bool heap_release(struct abi_warp *warp, uint64_t address);
void heap_destroy(struct heap *heap);

/* cdp/ */
void runtime_free_buffers(struct exec_context *context);

/* format.c. Device printf for one lane; returns how many arguments it took. */
int format_print(FILE *stream, struct abi_warp *warp, uint32_t lane, uint64_t format, uint64_t arguments);
/* Writes out what format_print has left in a text, which a NUL must follow. */
void format_finish(FILE *stream, const char *text, size_t length);
void format_copy_string(FILE *stream, struct abi_warp *warp, uint32_t lane, uint64_t address);

/* output.c */
void output_discard(struct text *text);

/* clock.c */
/* Brings the clocks of some warps to the latest of them. */
void clock_agree(struct block *block, uint32_t warps);
