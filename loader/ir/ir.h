/* The IR: PTX's own instructions over virtual registers, not in SSA form. It lives in the caller's arena.
 *
 * The parser gives a function one block, with labels in it. loader/passes cuts that into real blocks and
 * fills in the fields marked "analysis". */
#pragma once

#include <stdio.h>
#include <string.h>
#include <utlist.h>

#include "loader/ir/arena.h"
#include "loader/ir/modifiers.h"
#include "loader/ir/names.h"
#include "loader/ir/ops.h"
#include "loader/ir/set.h"
#include "loader/ir/specials.h"
#include "loader/ir/symbols.h"

enum operand_kind {
    OPERAND_NONE, /* `_` */
    OPERAND_REGISTER,
    OPERAND_CONSTANT,
    OPERAND_SPECIAL,   /* Special register `index`, plus `value`. */
    OPERAND_SYMBOL,    /* The symbol's address in its own space, plus `value`. */
    OPERAND_LABEL,     /* With `targets`, for a .branchtargets list. */
    OPERAND_PARAMETER, /* What lies at byte `value` of the kernel's parameters, as type `literal`. */
};

struct ir_label {
    const char *name;
    struct ir_label **targets;
    size_t target_count;
    bool defined;      /* It labels an instruction. */
    bool stays_rolled; /* Followed by .pragma "nounroll". */
    struct ir_block *block;
};

/* The `.b0` or `.h10` after a video instruction's operand: bytes or halves of it, the most significant first.
 */
struct ir_selector {
    uint8_t bits; /* 8 or 16; 0 if there is no selector. */
    uint8_t count, parts[4];
};

struct ir_operand {
    enum operand_kind kind;
    enum type literal; /* A constant that was written as f32 or f64 says so. */
    uint32_t index;
    uint8_t group;   /* Which of the operands as written this belongs to. Vectors are spread out. */
    bool negated;    /* `!p` or `-r` */
    bool is_address; /* Written in brackets; then `offset` counts too. */
    struct ir_selector selector;
    uint64_t value;
    int64_t offset;
    struct symbol *symbol;
    const struct symbol *within; /* In checked code: the variable that an address belongs to, if known. */
    struct ir_label *label;
};

/* How a value differs between the lanes of a warp. The lanes form rows, each `row_lanes` wide, along which
 * only %tid.x changes. Unless the value is VARYING, lane N of a row holds base + N * stride, and only the
 * bases are computed: one for all rows with SAME_ROWS, and one for each with OWN_ROWS. */
struct shape {
    enum { SHAPE_UNSET, SHAPE_SAME_ROWS, SHAPE_OWN_ROWS, SHAPE_VARYING } kind;
    int64_t stride;
    /* A value widened from 32 bits, where it may have wrapped around within a row: lanes past the last one
     * that has not (the row's "room", a second scalar) are off by `jump`. 0 where that cannot happen. */
    uint64_t jump;
    uint64_t zeros; /* Bits known to be 0 in the bases. */
};

enum { IR_MOST_TYPES = 4, IR_MOST_STACK_BYTES = 512 << 10, IR_STACK_ALIGNMENT = 16, IR_SCALAR_BYTES = 8 };

/* From .loc; all zeros without it. */
struct ir_source {
    const char *file;
    uint32_t line;
    bool is_head; /* It stands for the function's prologue. */
};

/* nvcc finds the toolkit's headers by way of its own folder. Those of CCCL are system headers, whose paths
 * the preprocessor tidies. */
static inline bool ir_is_toolkit_file(const char *path) {
    return strstr(path, "/bin/../") || strstr(path, "/include/cccl/");
}

/* What an OP_MARK tells the checks. */
enum ir_mark { MARK_COMMIT, MARK_WAIT, MARK_ARRIVE, MARK_BULK_COMMIT, MARK_BULK_WAIT, MARK_JOIN };

struct ir_instruction {
    enum op op;
    const char *opcode; /* As written, for messages only: "ld.global.nc.f32". */
    enum type types[IR_MOST_TYPES];
    enum space space, source_space; /* The first that it names, and the second of a copy. */
    struct {
        uint16_t m, n, k;
    } extents; /* Of a matrix instruction, from a word such as .m16n8k8. */
#define CHOICE(field, ...) enum ir_##field field;
#define FLAG(field, word) bool field;
#include "loader/ir/modifiers.def"
    uint32_t line; /* In the PTX. */
    struct ir_source source;
    struct ir_operand guard, *results, *sources;
    uint32_t result_count, source_count;
    uint64_t detail; /* See ops.def. */
    struct ir_call *call;
    bool recurses;           /* Analysis: the call may lead back to its own function. */
    struct shape shape;      /* Analysis: of its results. */
    struct sheet_note *note; /* In measured code; see loader/sheet/. */
    /* In checked code. loader/passes/choices.c explains `is_tentative` and `carries`. */
    bool is_watched;   /* An earlier load has checked this one too. */
    bool is_tentative; /* A load whose value may well be discarded. */
    uint16_t carries;  /* A bit for each load whose value it only passes on to shared memory. */
    uint8_t copy;      /* These two become those of struct site. */
    uint64_t parameters;
    struct ir_instruction *prev, *next;
};

/* The instruction's sources are the function, then the arguments; its results are the return values.
 * Calls through pointers share one of these if they pass and take the same. */
struct ir_call {
    uint32_t index;               /* Among the kernel's. */
    struct ir_function **callees; /* All that it may reach. */
    size_t callee_count;
    bool indirect;
    const char *service; /* For a function that the engine supplies. */
    uint64_t service_detail;
    bool polls, waits, exits; /* Analysis: one of the callees does. */
};

struct ir_register {
    enum type type;
    /* Analysis. */
    uint32_t definitions, uses;
    struct ir_instruction *definition; /* One of them. */
    struct shape shape;
    bool in_frame; /* A vector that lives across a wait, or a scalar that lives across steps only. */
    uint32_t frame_offset;
};

/* Ends in OP_BRA (to the first successor if its source holds, else to the last), OP_BRX or OP_EXIT.
 * A NULL successor returns from the function. */
struct ir_block {
    uint32_t index;
    struct ir_instruction *instructions;
    struct ir_block **successors;
    size_t successor_count;
    bool stays_rolled;
    /* Analysis. The sets are of registers, and `frontier` of blocks. */
    struct ir_block *loop_head; /* In a loop's last block, through which all its back edges pass. */
    bool in_loop;
    struct ir_block *latch; /* The last block of its innermost loop. */
    struct set live_in, live_out;
    struct set frontier;     /* Where other lanes may be pending while this block runs, */
    struct set live_waiting; /* and the registers that they need. */
    bool split;              /* Some lanes of the warp may be parked while this block runs. */
    bool thinned;            /* Some may have exited, or the caller may lack some. */
    bool waits;              /* Its first instruction may park lanes. */
    bool steps;              /* That is __syncthreads, and the kernel's whole warp is sure to be there. */
    struct solo_span *solo;  /* What lanes may also run one by one, from its end on. */
    bool ends_by_polling;    /* In a loop's last block: what was polled decides when to leave. */
    struct block_note *note; /* In measured code. */
};

struct ir_function {
    struct ir_kernel *kernel;
    const struct symbol *symbol;
    const char *place; /* Names it in messages. */
    struct signature signature;
    struct ir_operand
        *register_parameters;  /* For each of parameters, then returns: its register, if it is one. */
    struct symbol **variables; /* Those that its body declares. */
    size_t variable_count;
    struct scope *outermost_scope; /* The parser's. */
    struct ir_register *registers;
    uint32_t register_count;
    struct ir_block **blocks;
    uint32_t block_count;
    uint32_t index;
    uint32_t stack_bytes, stack_alignment;
    bool recursive, grows_stack;
    bool is_debug; /* Its unit was compiled without optimisation. */
    /* Analysis; each counts its callees too. */
    bool polls, waits, exits;
    uint32_t frame_bytes;
};

/* A kernel and all that it can call. */
struct ir_kernel {
    struct arena *arena;
    struct ir_function **functions; /* The kernel comes first. */
    size_t function_count;
    struct ir_call **calls;
    uint32_t call_count;
    struct names *shared_offsets; /* From a symbol's pointer to a uint64_t. */
    uint32_t static_shared_end, dynamic_shared_offset, call_planes;
    uint64_t written_parameters; /* See struct abi_kernel. */
    uint32_t tally_count;        /* See loader/ir/tallies.h. */
    bool uses_clusters, spins, reads_clock;
};

#define FOR_EACH_BLOCK(function, block)                      \
    for (struct ir_block **at_ = (function)->blocks, *block; \
         at_ < (function)->blocks + (function)->block_count && ((block) = *at_); at_++)
/* The body may remove the instruction, or add others after it, which are then skipped. */
#define FOR_EACH_INSTRUCTION(block, instruction)                             \
    for (struct ir_instruction *instruction = (block)->instructions, *next_; \
         (instruction) && (next_ = (instruction)->next, true); (instruction) = next_)

/* stack.c. The deepest that the stack gets without recursion and alloca. Marks the recursive functions and
 * calls. */
uint32_t ir_kernel_stack_bytes(const struct ir_kernel *kernel);

/* What the passes have made of a function so far. Each stage includes those before it. */
enum ir_stage {
    IR_AS_PARSED,
    IR_WITHOUT_GUARDS, /* But for those of `bra`. */
    IR_WITHOUT_SYMBOLS,
    IR_IN_BLOCKS,
    IR_IN_ORDER, /* Blocks are numbered, and only a loop's last one jumps backwards. */
};

/* verify.c. Fails, blaming `pass`, if the function is malformed for its stage. */
void ir_verify(const struct ir_function *function, enum ir_stage stage, const char *pass);
/* print.c */
void ir_print(FILE *file, const struct ir_function *function);

/* ir.c */
_Noreturn void ir_fail(const struct ir_function *function, const struct ir_instruction *instruction,
                       const char *format, ...) __attribute__((format(printf, 3, 4)));

uint64_t ir_shared_offset(const struct ir_kernel *kernel, const struct symbol *variable);

unsigned ir_effects(const struct ir_instruction *instruction);
static inline bool ir_writes(const struct ir_instruction *instruction, uint32_t index) {
    for (uint32_t n = 0; n < instruction->result_count; n++)
        if (instruction->results[n].kind == OPERAND_REGISTER && instruction->results[n].index == index)
            return true;
    return false;
}
/* Of an atom or red: whether its result goes unused, and it orders nothing. */
static inline bool ir_is_blind_update(const struct ir_instruction *atomic) {
    return (!atomic->result_count || !atomic->results[0].kind) &&
           (!atomic->order || atomic->order == DOT_RELAXED);
}
/* 1, or the N of .vN. */
static inline unsigned ir_vector(const struct ir_instruction *instruction) {
    return 1U << instruction->vector;
}
/* The comparison, with .lo, .ls, .hi and .hs given as the .lt, .le, .gt and .ge of unsigned numbers. */
static inline enum ir_comparison ir_relation(const struct ir_instruction *instruction) {
    enum ir_comparison written = instruction->comparison;
    return written >= DOT_LOWER && written <= DOT_HIGHER_OR_SAME ? written - DOT_LOWER + DOT_LT : written;
}
/* Whether an access bypasses the L1 cache, and so may see what other blocks wrote. */
static inline bool ir_skips_l1(const struct ir_instruction *access) {
    return access->caching || (access->order && access->order != DOT_RELEASE);
}
/* The registers of an ldmatrix or stmatrix, each for 8 lines in memory. */
static inline unsigned ir_tile_count(const struct ir_instruction *instruction) {
    return (instruction->extents.m == 16 && instruction->extents.n == 16 ? 2U : 1U)
           << (instruction->tiles - DOT_X1);
}
/* The lanes that give ldmatrix or stmatrix an address: eight for each tile. */
static inline uint32_t ir_addressing_lanes(const struct ir_instruction *instruction) {
    return ABI_ALL_LANES >> (ABI_LANES - 8 * ir_tile_count(instruction));
}
/* The room that an element takes in a fragment. Some kinds of mma give every factor a byte. */
static inline unsigned ir_element_bits(const struct ir_instruction *instruction, enum type type) {
    return type == TYPE_E2M1 && instruction->kind < DOT_MXF4 ? 8 : type_bits(type);
}
/* The sources that were written as operand `group`: how many, and the index of the first. */
unsigned ir_group(const struct ir_instruction *instruction, unsigned group, unsigned *first);

struct ir_operand ir_new_register(struct ir_function *function, enum type type);
struct ir_operand ir_constant(uint64_t value);
struct ir_operand ir_special(enum special special, uint64_t addend);
uint64_t ir_constant_bits(const struct ir_operand *constant, enum type type);

/* An instruction in no list yet, on the line of `origin`. Without a result, give OPERAND_NONE. */
struct ir_instruction *ir_new(struct ir_function *function, const struct ir_instruction *origin, enum op op,
                              enum type type, struct ir_operand result, const struct ir_operand *sources,
                              size_t source_count);
#define IR_NEW(function, origin, op, type, result, ...)                            \
    ir_new(function, origin, op, type, result, (struct ir_operand[]){__VA_ARGS__}, \
           sizeof((struct ir_operand[]){__VA_ARGS__}) / sizeof(struct ir_operand))
#define IR_NOTHING ((struct ir_operand){.kind = OPERAND_NONE})

/* The same instruction, with other operands and no guard. */
struct ir_instruction *ir_new_like(struct ir_function *function, const struct ir_instruction *original,
                                   struct ir_operand result, const struct ir_operand *sources,
                                   size_t source_count);

/* These return the new instruction. `place` may be NULL for the block's end. */
struct ir_instruction *ir_insert_before(struct ir_block *block, struct ir_instruction *place,
                                        struct ir_instruction *added);
struct ir_instruction *ir_insert_after(struct ir_block *block, struct ir_instruction *place,
                                       struct ir_instruction *added);
void ir_remove(struct ir_block *block, struct ir_instruction *instruction);
/* Puts `replacement`'s contents in the place of `instruction`. */
void ir_replace(struct ir_instruction *instruction, const struct ir_instruction *replacement);
void ir_add_operand(struct ir_function *function, struct ir_operand **operands, uint32_t *count,
                    struct ir_operand operand);

static inline struct ir_instruction *ir_terminator(const struct ir_block *block) {
    return block->instructions->prev;
}
