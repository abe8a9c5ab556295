/* The contract between compiled kernels and the engine. The compiler takes every offset from here.
 *
 * One call runs some lanes of one warp as far as they can go. Lanes that must wait (at a barrier, for other
 * lanes, or in a spin) are parked as a strand, which the engine later resumes by calling the function again.
 * So a warp has no stack of its own: vectors that live across a wait lie in a frame that the warp's strands
 * share lane by lane, and each strand keeps its own copy of the scalars. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "device/abi/segment.h"

#define ABI_LANES 32
#define ABI_ALL_LANES UINT32_MAX
#define ABI_MOST_ROWS 4
#define ABI_TRAILS 24
#define ABI_WINDOWS 32
/* The barriers that a program can name. Then each warpgroup has one for wgmma.wait_group, and one for
 * wgmma.fence. */
#define ABI_NAMED_BARRIERS 16
#define ABI_FIRST_FENCE_BARRIER 24
#define ABI_BARRIERS 32

#define FOR_EACH_LANE(mask, lane)                                                                 \
    for (uint32_t rest_ = (mask), lane; rest_ && ((lane) = (uint32_t)__builtin_ctz(rest_), true); \
         rest_ &= rest_ - 1)

enum space {
    SPACE_GENERIC,
    SPACE_GLOBAL,
    SPACE_SHARED,
    SPACE_CLUSTER,
    SPACE_LOCAL,
    SPACE_CONSTANT,
    SPACE_PARAMETER
};

/* Where the other spaces and the functions appear among generic addresses: above all that a process can map.
 * Constant memory appears at its segment. */
#define ABI_WINDOW_BYTES (UINT64_C(1) << 32)
#define ABI_SHARED_WINDOW UINT64_C(0x800100000000)
#define ABI_LOCAL_WINDOW UINT64_C(0x800300000000)
#define ABI_PARAMETER_WINDOW UINT64_C(0x800500000000)
#define ABI_FUNCTION_WINDOW UINT64_C(0xc00000000000) /* The first of many; each program picks one. */
#define ABI_FUNCTION_WINDOWS 0x4000
#define ABI_FUNCTION_SPACING 16
#define ABI_GRID_WINDOW UINT64_C(0x800900000000) /* The workspace of a grid's barrier. */
/* In a kernel that uses clusters, a shared address holds its block's rank from this bit on. */
#define ABI_RANK_SHIFT 24
/* Compiled code may touch this much on either side of a block's shared memory for inactive lanes. */
#define ABI_SHARED_MARGIN 1024
/* Where a kernel's stack starts. As on a GPU, a small underrun of a local array is no fault. */
#define ABI_STACK_START 256

/* One value for each lane, packed at its own width. */
union abi_plane {
    _Alignas(64) uint8_t u8[ABI_LANES];
    uint16_t u16[ABI_LANES];
    uint32_t u32[ABI_LANES];
    int32_t s32[ABI_LANES];
    uint64_t u64[ABI_LANES];
    float f32[ABI_LANES];
    double f64[ABI_LANES];
};

/* Global addresses that lie side by side in the host's memory too. */
struct extent {
    uint64_t address, bytes;
    char *host;
};

/* Where in an extent some accesses of the code can start; see loader/llvm/ahead.c. */
struct abi_window {
    uint64_t address, places; /* The second counts elements. */
    char *host;
    uint64_t misses;
};

/* For service_move_window, it follows the address that a window lacked. */
union abi_window_detail {
    uint64_t bits;
    struct {
        uint16_t number, element_bytes;
        uint32_t bytes; /* From the first access's start to the last one's end. */
    };
};

struct abi_block {
    char *const *pages;
    const struct extent *extent; /* The one that a service met last. */
    char *shared;
    const char *constants, *parameters;
    const char *zeros; /* As many as one access can load. */
    uint64_t *tallies; /* Covered code counts threads here. A team has its own. */
    uint64_t segments[SEGMENT_COUNT];
    uint64_t grid_id;
    uint32_t shared_bytes, constant_bytes, parameter_bytes,
        local_bytes;      /* What accesses are checked against. */
    uint32_t shared_base; /* The block's first shared address. */
    uint32_t dynamic_shared_bytes, total_shared_bytes, used_shared_bytes, reserved_shared_bytes;
    uint32_t threads[3], index[3], grid[3];
    uint32_t index_in_cluster[3], cluster[3], cluster_index[3], clusters[3];
    uint32_t rank, cluster_blocks, explicit_cluster;
    uint32_t sm, sm_count, warps_per_sm;
    uint32_t grid_barrier_high; /* The upper half of ABI_GRID_WINDOW. */
    uint32_t strip_ahead;       /* How many bytes ahead a strip prefetches, */
    uint32_t strip_fills_l1;    /* and whether into L1 rather than L2. */
    uint32_t loading_lanes;     /* All where plain loads beat the gather instruction; otherwise none. */
    uint32_t runs_alone;        /* Lanes run spans that are on trial one by one; see loader/passes/solos.c. */
    uint32_t burst, sample_limit; /* When measured code calls service_probe; see device/abi/sheet.h. */
    uint32_t measures;            /* 0 if the measurement is known already. */
    struct abi_window windows[ABI_WINDOWS];
};

/* A line of the program's source. */
struct abi_source {
    const char *file; /* NULL in code that was built without lines. */
    uint32_t line;
};

struct abi_warp {
    struct abi_block *block;
    /* Words are interleaved as on a GPU: word W of lane L is at byte 4 * (32 * W + L). */
    char *local;
    char *frame; /* The kernel's own. */
    union abi_plane
        *call_planes; /* Arguments and return values, 8 bytes to a plane. Written for active lanes only. */
    /* Measured code counts here how often it runs each leg. If it runs strips, it stores a bit for each leg
     * instead, and moves the pointer on. */
    uint64_t *turns;
    struct abi_strand *step;  /* See ABI_STEPPED. */
    struct site_pass *passes; /* For checked code; see device/abi/site.h. */
    struct abi_warp *beside;  /* The next to run in one call, */
    uint32_t ends_row;        /* and 1 if that is in the next block along x. */
    uint32_t lanes;           /* Those that the block's size fills. */
    uint32_t alive, index;
    _Alignas(64) uint32_t thread[3][ABI_LANES];
    uint32_t members[ABI_LANES]; /* For lanes parked by WAIT_LANES: whom each waits for, */
    union abi_plane offered;     /* and the value that it offers them. */
    uint64_t trails[ABI_TRAILS]; /* See loader/llvm/prefetch.c. */
    int64_t clock_gap;           /* Between the two sides of the test of a loop that waits for the clock. */
    struct abi_source source;    /* Of its latest service, call or barrier. */
};

enum abi_wait {
    WAIT_NOTHING,
    WAIT_TURN,           /* In a loop that may be waiting for another thread. */
    WAIT_LANES,          /* For the lanes in abi_warp.members. */
    WAIT_BARRIER,        /* These three carry a barrier's number and its thread count (0: the whole block). */
    WAIT_BARRIER_ARRIVE, /* Goes on once the warp has arrived. */
    WAIT_CLUSTER_ARRIVE,
    WAIT_CLUSTER,
    WAIT_CALLEE, /* For lanes that are parked further down the call. */
};

/* A kernel returns this when the whole warp has come to barrier 0 of the whole block. It has then parked in
 * abi_warp.step, filling in only the point, the line and the scalars.
 *
 * A kernel that waits takes `stack` as the number of further turns that it may give warps, round and round by
 * abi_warp.beside. Each goes on from its step, or starts if that has point 0. The kernel passes on from a
 * warp that has stepped or exited to one that lives, and adds ABI_PASSED to its result each time. */
#define ABI_STEPPED 1U
#define ABI_PASSED 2U

/* Starts `mask` at the top if `resumed` is NULL. `stack` is the function's first local address.
 * Returns the lanes that returned. */
typedef uint32_t abi_function(struct abi_warp *warp, uint32_t mask, struct abi_strand *resumed, char *frame,
                              uint32_t stack);

/* Compiled code gets a strand from service_park and fills it in. */
struct abi_strand {
    abi_function *function;
    char *frame, *callee_frame;
    uint32_t stack, point, scalar_count;
    uint32_t line;   /* In the PTX, for reports. */
    uint32_t writes; /* WAIT_TURN: the loop writes memory. */
    uint32_t barrier, barrier_threads, votes;
    /* Set by the engine before it resumes the strand. */
    uint32_t met;                 /* WAIT_LANES: the lanes that were released together. */
    uint32_t arrivals, yes_votes; /* WAIT_BARRIER: threads in all, and those among `votes`. */
    union abi_plane offered;      /* WAIT_LANES: abi_warp.offered at the release. */
    uint64_t scalars[];
};

struct abi_kernel {
    abi_function *_Atomic entry; /* Better code may take its place at any time. */
    /* Set for provisional machine code: the engine tells it how long blocks took. */
    void (*note_run)(const struct abi_kernel *kernel, uint64_t ns);
    const struct sheet *sheet;       /* Of measured code; otherwise NULL. */
    const struct site *sites;        /* Of checked code; see device/abi/site.h. */
    const struct debug_table *debug; /* Of debugged code, as is the next; see device/abi/debug.h. */
    struct stand_in *stand_in;
    /* Of checked code: a bit for each of the parameters' first 64 words of 8 bytes that it may write through.
     */
    uint64_t written_parameters;
    /* Of measured code that is oblivious: a bit for each word of 4 bytes that steers it. The last bit stands
     * for all further words too. */
    uint64_t steering_parameters;
    uint32_t site_count;
    uint32_t tally_count; /* Of covered code; otherwise 0. */
    uint32_t frame_bytes, callee_frame_bytes, scalar_count, call_planes;
    uint32_t static_shared_bytes, dynamic_shared_offset, stack_bytes;
    uint32_t instructions;
    bool is_quick;    /* Bytecode; see device/abi/bytecode.h. */
    bool runs_strips; /* It takes `stack` as the number of further warps to run, by abi_warp.beside. */
    /* Measured code whose branches and addresses depend on no data. It heeds abi_block.measures. */
    bool is_oblivious;
    bool has_trials, waits, spins, grows_stack, uses_clusters, reads_clock;
};

/* Compiled code calls the engine's services by name (device/engine/services.h), all in this one way. Operands
 * come in `planes`, results go there, and `detail` holds what the instruction's modifiers say. A service
 * that meets a fault does not return. */
typedef void *abi_service(struct abi_warp *warp, uint32_t mask, union abi_plane *planes, uint64_t detail);

/* What a gather's or scatter's first plane holds: addresses, an abi_indexed, or one whose indices are the
 * lanes' numbers and are not filled in. */
enum abi_addressing { BY_ADDRESSES, BY_INDICES, BY_STRIDE };

/* The detail of services that access memory. */
union abi_access {
    uint64_t bits;
    struct {
        uint8_t space, element_bytes, elements;
        uint8_t row_lanes, row_stride; /* For the *_rows services. */
        uint8_t atomic, format;        /* enum abi_atomic and enum abi_format. */
        bool unused_result : 1, keeps_denormals : 1;
        bool may_be_late : 1; /* See loader/passes/late_sums.c. */
        bool signed_indices : 1;
        uint8_t addressing : 2; /* enum abi_addressing */
    };
};

/* Lane N's address is base + scale * indices[N], plus `jump` if N exceeds `room`. The scale is a positive
 * multiple of the access's size. */
struct abi_indexed {
    uint32_t indices[ABI_LANES];
    uint64_t base, jump;
    uint32_t scale, room;
};

/* In the first plane of service_find_lane: the lowest of one lane's accesses, and how far the highest is. */
struct abi_lane {
    uint64_t address;
    uint32_t spread, stores;
};

/* The *_rows services find lane N of row R at bases[R] + N * row_stride, plus `jump` if N exceeds rooms[R].
 * This lies in the first plane; the data follows as it would lie in memory, a row after the other. */
struct abi_rows {
    uint64_t bases[ABI_MOST_ROWS], jump;
    uint32_t rooms[ABI_MOST_ROWS];
};

#define ABI_ATOMICS(X) \
    X(ADD, "add")      \
    X(MIN, "min")      \
    X(MAX, "max")      \
    X(INC, "inc")      \
    X(DEC, "dec") X(AND, "and") X(OR, "or") X(XOR, "xor") X(EXCHANGE, "exch") X(COMPARE_SWAP, "cas")
enum abi_atomic {
#define X(name, word) ATOMIC_##name,
    ABI_ATOMICS(X)
#undef X
};

/* The packed formats fill an element with 16-bit numbers. */
enum abi_format { FORMAT_UNSIGNED, FORMAT_SIGNED, FORMAT_FLOAT, FORMAT_HALF, FORMAT_BFLOAT };

/* In the order of enum float_rounding, in base/host/float_mode.h. */
enum abi_rounding { ROUND_NEAREST, ROUND_DOWN, ROUND_UP, ROUND_ZERO };

enum abi_rounded {
    ROUNDED_ADD,
    ROUNDED_MULTIPLY,
    ROUNDED_FMA,
    ROUNDED_DIVIDE,
    ROUNDED_SQRT,
    ROUNDED_FROM_DOUBLE,
    ROUNDED_FROM_SIGNED,
    ROUNDED_FROM_UNSIGNED,
};

/* The detail of service_rounded. */
union abi_rounded_detail {
    uint64_t bits;
    struct {
        uint8_t operation, rounding, result_bytes;
    };
};

enum abi_mbarrier {
    MBARRIER_INIT,
    MBARRIER_CHECK, /* Of the address alone. */
    MBARRIER_ARRIVE,
    MBARRIER_EXPECT_AND_ARRIVE,
    MBARRIER_EXPECT,
    MBARRIER_COMPLETE,
    MBARRIER_TEST_TOKEN,
    MBARRIER_TEST_PARITY,
};

/* The detail of service_mbarrier. */
union abi_mbarrier_detail {
    uint64_t bits;
    struct {
        uint8_t operation, space;
        bool drops; /* Later phases no longer expect this arrival. */
        bool may_park;
    };
};

/* The detail of service_copy_bulk. */
union abi_bulk_detail {
    uint64_t bits;
    struct {
        uint8_t to_space, from_space;
        uint8_t element_bytes, atomic, format; /* Of a reduction; a plain copy has no elements. */
        bool multicasts;
    };
};

/* The detail of service_clock. */
enum { CLOCK_IN_NS = 1, CLOCK_AWAITED = 2, CLOCK_LIMITS_POLLING = 4 };

/* The detail of service_fault. */
enum abi_fault { FAULT_TRAP, FAULT_BAD_FUNCTION, FAULT_BAD_JUMP, FAULT_PARTIAL_WARP };
