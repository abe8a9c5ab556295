/* The emitter: turns one analysed function into LLVM IR. A family of instructions needs only emit_source,
 * emit_result and build.h; the rest is for memory, calls and waits. */
#pragma once

#include "loader/llvm/build.h"
#include "loader/passes/passes.h"

enum { WHOLE_WARP = -1, LANE_PLANE_BYTES = sizeof(union abi_plane) };

/* Checked host pointers for the accesses that go through one register, at offsets from `low` to `high`. */
struct reach {
    bool valid;
    bool stores; /* It was made for a store. */
    enum space space;
    unsigned bytes;
    int64_t low, high;
    const struct ir_instruction *lowest, *highest; /* The accesses at those two. */
    value pointers[ABI_MOST_ROWS];                 /* For offset `low`. */
    value failed;                                  /* Global memory only: the pointers are of no use. */
    int64_t last;                                  /* The offset of the last access, */
    bool repeats; /* and whether the one before it touched much the same bytes. */
};

enum { FIXED_BASES = 4 };

struct fixed_base {
    const struct ir_operand *operand;
    struct reach reach;
    uint32_t epoch; /* As a register's. */
};

/* A value in some shape: the vector, or each row's base and room. `vector` also caches what the rows expand
 * to. */
struct contents {
    value vector, bases[ABI_MOST_ROWS], rooms[ABI_MOST_ROWS];
};

struct register_state {
    struct contents home;    /* Pointers to where it lives between blocks, made on demand. */
    struct contents current; /* Valid while `epoch` is the emitter's. */
    struct reach reach;
    uint32_t epoch;
    bool written;
};

struct block_state {
    LLVMBasicBlockRef test, body;
    value pending;          /* Points to the mask of the lanes that wait to run it. */
    value last_mask, turns; /* The slots of emit_yield. */
};

struct emitter {
    struct ir_function *function;
    union variant variant;
    bool takes_over, runs_strips, is_oblivious;
    bool knows_grid; /* It reads %nctaid.x, as a loop that strides over the grid does. */
    unsigned rows, row_lanes;
    value *llvm_functions; /* By ir_function.index; then by ir_call.index, for calls through pointers. */

    value self, warp, abi_block, resumed, frame, stack_argument, stack;
    value given_mask; /* The lanes that start or resume. */
    struct {
        LLVMBasicBlockRef top, stepped;
        value left;
    } relay;
    struct solo_emitter *solo;      /* Made on demand. In the emitter that it holds, */
    value lane;                     /* this is the lane that runs alone, */
    LLVMBasicBlockRef before_lanes; /* and this runs once before them all. */
    struct bundle *bundles;         /* See bundles.c. */
    struct {
        value address, bytes, host;
        uint32_t epoch; /* As in register_state. */
    } extent;
    uint32_t solo_spans;
    bool has_trials;
    struct bays *bays;           /* See bays.h. */
    struct ahead_emitter *ahead; /* Made on demand. */
    bool looks_ahead;            /* The checks of a block's quick form are being emitted. */
    bool has_probed;             /* The block's probes have come first. */
    uint32_t *windows;           /* How many of abi_block.windows the kernel uses. */
    value planes;
    unsigned plane_count;
    value caller_file, caller_line; /* See lines.c. */
    value mask_slot, returned_slot;
    struct probe_emitter *probe; /* In measured code. */
    value slots;                 /* For its addresses. */
    struct site_table *sites;    /* In checked code, */
    size_t site;                 /* with the number of the instruction's. */
    LLVMBasicBlockRef prologue, leave;
    value resume_switch;
    LLVMBasicBlockRef hand_over; /* In bytecode, with these two; see takeover.c. */
    value successor_slot, point_slot;
    uint32_t resume_points, most_scalars, trails, shortcuts, quick_windows;
    struct block_state *blocks;
    struct set candidates; /* Room for branches.c. */
    struct register_state *registers;
    uint32_t epoch, *written, written_count;
    struct fixed_base fixed_bases[FIXED_BASES];
    uint32_t fixed_base_count;

    const struct ir_block *block;
    value mask; /* The active lanes; never 0. */
    const struct ir_instruction *instruction;
    int row;                         /* The row whose bases are being computed, or WHOLE_WARP. */
    value (*results)[ABI_MOST_ROWS]; /* Of the instruction, until they take effect. */
};

/* operands.c. Floats come as floats and all else as integers; a predicate is an i1. */
LLVMTypeRef emit_type(enum type type);
value emit_source_as(struct emitter *e, unsigned n, enum type type);
/* As the instruction's first type. */
value emit_source(struct emitter *e, unsigned n);
/* Fits the value to result n's register, extending it as the instruction's first type says. Does nothing if
 * there is no such result. Results take effect together, after the instruction. */
void emit_result(struct emitter *e, unsigned n, value result);
/* The first of the sources that were written as operand `group`. */
unsigned emit_first_source(const struct emitter *e, unsigned group);
bool emit_is_signed(const struct emitter *e);
struct shape emit_source_shape(const struct emitter *e, unsigned n);
/* One row of a source that is not varying. */
value emit_source_base(struct emitter *e, unsigned n, unsigned row, enum type type);
value emit_source_room(struct emitter *e, unsigned n, unsigned row);
void emit_commit_results(struct emitter *e);

/* registers.c */
unsigned emit_row_count(const struct emitter *e, struct shape shape);
struct contents *emit_read_register(struct emitter *e, uint32_t index);
void emit_write_register(struct emitter *e, uint32_t index, struct contents contents, struct shape shape);
value emit_expand(const struct emitter *e, struct contents *contents, struct shape shape);
/* Pointers to a register's scalars between blocks, unless they are in the frame. Returns how many there are.
 */
unsigned emit_scalar_homes(struct emitter *e, uint32_t index, value homes[2 * ABI_MOST_ROWS]);
/* A pointer to a vector's home, for a service to update. The block must not have written the register. */
value emit_lend_register(struct emitter *e, uint32_t index);
/* Stores `filler` (LLVMGetUndef or LLVMConstNull) in a register's home, unless that is in the frame. */
void emit_fill_register(struct emitter *e, uint32_t index, value (*filler)(LLVMTypeRef));
/* Tells LLVM that no register outside the frame holds anything. */
void emit_clear_registers(struct emitter *e);
void emit_forget_registers(struct emitter *e);
void emit_flush_registers(struct emitter *e);

/* lanes.c */
value emit_slot(struct emitter *e, LLVMTypeRef type);
/* One that holds zeros when the function starts. */
value emit_zeroed_slot(struct emitter *e, LLVMTypeRef type);
/* Whether the function can afford one more fast path beside a general one. Each takes LLVM milliseconds. */
bool emit_take_shortcut(struct emitter *e);
/* Whether no other lanes of the warp are pending or parked while this block runs. */
bool emit_alone(const struct emitter *e);
/* Whether all 32 lanes are sure to run it. */
bool emit_is_full(const struct emitter *e);
value emit_row_mask(const struct emitter *e, unsigned row);
/* The value in the first active lane of a row, or of the warp for WHOLE_WARP. */
value emit_first_active(const struct emitter *e, value v, int row);
/* Writes the active lanes of a vector to memory that only this worker touches. */
void emit_store_active(const struct emitter *e, value vector, value pointer);
#define EMIT_BLOCK_FIELD(e, type, field) v_load_fixed(type, V_FIELD((e)->abi_block, struct abi_block, field))
value emit_alive(const struct emitter *e);

/* services.c. Operands go into planes, each at its own width, and results come back in them. While a row is
 * being computed, the service sees one active lane. */
value emit_plane(struct emitter *e, unsigned plane);
void emit_put_plane(struct emitter *e, unsigned plane, value v);
value emit_get_plane(struct emitter *e, unsigned plane, LLVMTypeRef element);
value emit_service(struct emitter *e, const char *name, uint64_t detail);
value emit_service_on(struct emitter *e, const char *name, value mask, value planes, value detail);
void emit_fault_if(struct emitter *e, value condition, enum abi_fault fault);

/* lines.c. Notes the instruction's line of the source in the warp. */
void emit_line(struct emitter *e);

/* branches.c */
void emit_block_entry(struct emitter *e);
/* Ends the current LLVM block: the active lanes are gone, so pending ones run, or the function returns. */
void emit_run_others(struct emitter *e);
void emit_set_mask(struct emitter *e, value mask);
/* Ends the LLVM block: the active lanes have run this block's solo span, and leave it for those blocks. */
void emit_leave_span(struct emitter *e, struct ir_block *const *exits, const value *lanes, size_t count);

/* ahead.c. For the start of a block, or for the instruction after its step. If it returns an LLVM block, what
 * follows is the quick form, and the general one must be emitted there. */
LLVMBasicBlockRef emit_look_ahead(struct emitter *e, const struct ir_instruction *first);

/* strips.c */
bool emit_suits_strips(const struct ir_kernel *kernel, union variant variant);
/* Makes what follows, up to `leave`, run for warp after warp. Returns each one's lanes. */
value emit_strip_loop(struct emitter *e);

/* relays.c */
bool emit_suits_relays(const struct emitter *e);
/* Makes what follows, up to a step or `leave`, run for warp after warp. */
void emit_start_relay(struct emitter *e);
void emit_finish_relay(struct emitter *e);
/* Ends the LLVM block, once the warp has parked in abi_warp.step. */
void emit_end_step(const struct emitter *e);

/* solo.c. For the end of a block with a solo span, once its registers are at home. */
void emit_solo_span(struct emitter *e);

/* waits.c */
value emit_park(struct emitter *e, enum abi_wait wait, value lanes);
/* Goes on in the block where the strand of the last emit_park resumes. */
void emit_resume(struct emitter *e);
/* Joins the resumed path, where the builder is, with the block `other` that ends the path that did not wait.
 */
void emit_rejoin(struct emitter *e, LLVMBasicBlockRef other);
/* Parks the active lanes at a block's barrier, and goes on where they resume. */
void emit_barrier_wait(struct emitter *e, value barrier, value threads, value votes);
struct meeting {
    value offered; /* Holds the values of all lanes in `met`, active or not. */
    value met;
};
/* Waits for the lanes in `members`. `offered` may be NULL. Sources must be read again afterwards. */
struct meeting emit_meet(struct emitter *e, value members, value offered);

/* takeover.c. The first is for the start of each block of bytecode, the second for the end of each function
 * of it, and the third for the end of each function that takes over. */
void emit_offer_takeover(struct emitter *e);
void emit_hand_over(struct emitter *e);
void emit_accept_takeover(struct emitter *e);

/* probes.c. An instruction's probe follows it, but comes before its results take effect. */
void emit_probe_prologue(struct emitter *e);
void emit_probe_instruction(struct emitter *e);
/* The part of that which needs no more than the addresses. */
void emit_probe_accesses(struct emitter *e);
/* After a call of the engine it goes on at `called`, unless that is NULL. */
void emit_probe_block(struct emitter *e, LLVMBasicBlockRef called);
/* Once a warp of a strip is done. */
void emit_probe_path(struct emitter *e);

/* watch.c. What follows an instruction comes before its results take effect. */
struct site_table *emit_start_sites(struct arena *arena);
void emit_watch_before(struct emitter *e);
void emit_watch_after(struct emitter *e);
/* These two may be called in any variant: once a meeting's lanes are there, and with the lanes that a shuffle
 * reads. */
void emit_watch_met(struct emitter *e);
void emit_watch_shuffle(struct emitter *e, value from);
/* Returns the table, with its texts. */
const void *emit_finish_sites(struct site_table *table, const struct ir_kernel *kernel, uint32_t *count,
                              size_t *bytes);

/* float.c */
value emit_flush(value x);
/* A GPU flushes what would be denormal if rounded to a full 24 bits, which twice the exact result shows. */
value emit_flush_rounded(value x, value doubled);
value emit_canonical(value x);
value emit_saturate(value x);
enum abi_rounding emit_rounding(const struct emitter *e);
/* Through service_rounded, or the CPU's own directed rounding. */
value emit_rounded(struct emitter *e, enum abi_rounded operation, unsigned result_bits, value *operands,
                   unsigned count);
/* An add, mul or fma of f32s, as a vector. */
value emit_rounded_inline(enum abi_rounded operation, enum abi_rounding rounding, const value *operands,
                          unsigned count);
/* approximate.c. rsqrt, ex2, lg2, sin, cos or tanh of an f32. */
value emit_approximation(enum op op, value x);
/* compare.c. By the instruction's comparison and its optional boolean operation on source 2. */
value emit_comparison(const struct emitter *e, value a, value b, enum type type);
value emit_compare_sources(struct emitter *e, enum type type);
value emit_combine(struct emitter *e, value holds);
/* convert.c. Rounds as the instruction says, and saturates. */
value emit_round_to_whole(const struct emitter *e, value x);
value emit_float_to_integer(const struct emitter *e, value x, enum type to);
/* narrow_convert.c. One part of what a cvt converts. Of two sources, the first is for the upper half. */
value emit_source_as_single(struct emitter *e, unsigned part);
/* narrow_formats.c. Between f32 and the bits of one f16, bf16, tf32, e4m3 or e5m2. A NaN narrows to the
 * GPU's. Only the 16-bit formats round up or down; the 8-bit ones round to nearest, after emit_keep_finite.
 */
value emit_widen(value bits, enum type type);
value emit_narrow(value x, enum type type, enum abi_rounding rounding);
/* The exponent and fraction, in 32 bits, of an f32 that is within a small format's positive range. */
value emit_nearest_magnitude(value size, unsigned fraction_bits, unsigned bias);
value emit_keep_finite(value x, enum type type);
value emit_flush_narrow(value bits, enum type type);
value emit_rectify(value x);
/* An f32 that narrows as the exact value, `nearest_single + error`, would. A NaN error counts as none. */
value emit_round_to_odd(value nearest_single, value error);
/* The elements of a packed type, lowest first. Any other type is its own only part. */
unsigned emit_part_count(enum type type);
value emit_part(value packed, enum type type, unsigned part);
value emit_pack(const value *parts, unsigned count);
/* video.c. Brings a signed integer into the range of a narrower type. */
value emit_clamp(value x, unsigned bits, bool is_signed);
/* atomic.c. The add, min, and... that the instruction names. */
enum abi_atomic emit_atomic_operation(const struct emitter *e);
enum abi_format emit_format(enum type type);
/* counts.c. If the atomic has a plain way, emits that and returns where it ends. The builder is left where
 * the other way starts. */
LLVMBasicBlockRef emit_count(struct emitter *e, union abi_access detail);
/* memory.c. Source n as 64-bit addresses in its space, with its offset. */
value emit_address(struct emitter *e, unsigned n, enum space space);
/* The same in 32 bits, for the spaces that have no more. */
value emit_address_in_space(struct emitter *e, unsigned n, enum space space);

/* Each emitter that ops.def names. It emits e->instruction. */
#define OP(name, function, ...) void emit_##function(struct emitter *e);
#include "loader/ir/ops.def"
/* The emitters of particular types, to which those above hand over. */
void emit_approximate(struct emitter *e);
void emit_narrow_arithmetic(struct emitter *e);
void emit_narrow_convert(struct emitter *e);
/* For an instruction that ops.def sends to an emitter that does not know it. */
_Noreturn void emit_unexpected(const struct emitter *e);

/* function.c. Emits all functions into build_module, the kernel as EMIT_ENTRY, and describes the kernel. */
#define EMIT_ENTRY "entry"
#define EMIT_SHEET "sheet"
#define EMIT_SITES "sites"
#define EMIT_DEBUG "debug"
void emit_table(const char *name, const void *table, size_t bytes);
void emit_instruction(struct emitter *e);
value emit_declare_private(LLVMTypeRef type);
void emit_kernel(struct ir_kernel *kernel, union variant variant, bool takes_over, struct abi_kernel *facts);
