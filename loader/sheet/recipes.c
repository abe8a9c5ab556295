/* Which recipe (device/abi/recipes.def) stands for each instruction, taken alone. */
#include <string.h>
#include <sys/param.h>

#include "device/abi/warpgroup.h"
#include "loader/sheet/sheet.h"

enum { NARROWEST_WGMMA = 32 }; /* Fewer columns take as long. */
enum { SIGN_STEPS = 4, SIGN_STEPS_64 = 16 };
#define UNHOISTED_SHARE                                                                \
    0.35F /* Of a loop's constants; the others get registers. Fitted to a loop of exp. \
           */

/* In products of FP16. Wider factors take longer in proportion, and FP64 longer still. */
static float tensor_times(const struct ir_instruction *instruction) {
    bool halves_only = instruction->op == OP_WMMA_MMA && !instruction->types[2];
    unsigned bits = halves_only ? 16 : ir_element_bits(instruction, instruction->types[1]);
    float factor = bits == 64 ? 20 : (float)bits / 16;
    enum op op = instruction->op;
    if (op == OP_MMA_SPARSE || op == OP_MMA_ORDERED || op == OP_WGMMA_SPARSE) factor /= 2;
    unsigned columns = instruction->extents.n;
    if (op == OP_WGMMA || op == OP_WGMMA_SPARSE) {
        factor /= WARPGROUP_WARPS;
        columns = MAX(columns, NARROWEST_WGMMA);
    }
    return (float)(instruction->extents.m * columns * instruction->extents.k) / TENSOR_UNIT * factor;
}

static enum recipe_name of_conversion(const struct ir_instruction *instruction) {
    enum type to = instruction->types[0], from = instruction->types[1];
    if (type_is_integer(to) && type_is_integer(from)) {
        bool extends = type_bits(to) > type_bits(from);
        if (instruction->saturates || (extends && type_is(from, CLASS_SIGNED))) return RECIPE_LOGIC;
        return RECIPE_FREE;
    }
    if (type_bits(to) == 64 || type_bits(from) == 64 || instruction->integer_rounding) return RECIPE_SFU;
    if (type_is_integer(from)) return to == TYPE_F32 ? RECIPE_LOGIC : RECIPE_SFU;
    return to == TYPE_F32 ? RECIPE_FP32 : RECIPE_LOGIC;
}

static enum recipe_name of_function(const struct ir_instruction *instruction) {
    bool approximate = instruction->precision != EXACT, flushes = instruction->flushes;
    enum op op = instruction->op;
    if (instruction->types[0] == TYPE_F64) return approximate && flushes ? RECIPE_SFU : RECIPE_FP64_EXACT;
    if (!approximate) return op == OP_DIV ? RECIPE_FP32_DIVIDE : RECIPE_FP32_EXACT;
    if (op == OP_SIN || op == OP_COS || (op == OP_DIV && flushes)) return RECIPE_SFU_SCALED;
    return flushes || op == OP_TANH || instruction->types[0] != TYPE_F32 ? RECIPE_SFU : RECIPE_SFU_DENORMALS;
}

static enum recipe_name of_real(const struct ir_instruction *instruction) {
    bool wide = instruction->types[0] == TYPE_F64, narrow = type_is(instruction->types[0], CLASS_NARROW);
    switch (instruction->op) {
    case OP_ADD:
    case OP_SUB:
    case OP_MUL: return narrow ? RECIPE_HALF : wide ? RECIPE_FP64 : RECIPE_FP32;
    case OP_MAD:
    case OP_FMA: return narrow ? RECIPE_HALF : wide ? RECIPE_FP64_FMA : RECIPE_FP32_FMA;
    case OP_ABS:
    case OP_NEG: return RECIPE_FREE;
    case OP_MIN:
    case OP_MAX: return wide ? RECIPE_FP64_EXTREME : RECIPE_LOGIC;
    case OP_SELP:
    case OP_SLCT: return wide ? RECIPE_LOGIC_64 : RECIPE_LOGIC;
    case OP_SETP:
    case OP_TESTP: return wide ? RECIPE_FP64_COMPARE : RECIPE_LOGIC;
    case OP_DIV:
    case OP_RCP ... OP_TANH: return of_function(instruction);
    default: return RECIPE_LOGIC;
    }
}

static enum recipe_name of_product(const struct ir_instruction *instruction) {
    enum type type = instruction->types[0];
    if (type_bits(type) < 64)
        return type_bits(type) == 32 && (instruction->part == DOT_HI || instruction->part == DOT_WIDE)
                   ? RECIPE_MULTIPLY_WIDE
                   : RECIPE_MULTIPLY;
    if (instruction->part != DOT_HI) return RECIPE_MULTIPLY_64;
    return type_is(type, CLASS_SIGNED) ? RECIPE_MULTIPLY_HIGH_64_SIGNED : RECIPE_MULTIPLY_HIGH_64;
}

/* Shifts and masks do for a power of two. */
static enum recipe_name of_division(const struct ir_instruction *instruction) {
    const struct ir_operand *divisor = &instruction->sources[1];
    bool is_constant = divisor->kind == OPERAND_CONSTANT;
    if (type_bits(instruction->types[0]) < 64) return is_constant ? RECIPE_DIVIDE_BY_CONSTANT : RECIPE_DIVIDE;
    return is_constant && powerof2(divisor->value) ? RECIPE_ADD_64 : RECIPE_DIVIDE_64;
}

static enum recipe_name of_integer(const struct ir_instruction *instruction) {
    bool wide = type_bits(instruction->types[0]) == 64;
    switch (instruction->op) {
    case OP_ADD:
    case OP_SUB:
    case OP_NEG:
    case OP_SHL:
    case OP_ADD_CC:
    case OP_SUB_CC:
    case OP_ADDC:
    case OP_SUBC: return wide ? RECIPE_ADD_64 : RECIPE_ADD;
    case OP_MUL:
    case OP_MAD:
    case OP_MAD_CC:
    case OP_MADC: return of_product(instruction);
    case OP_DP4A:
    case OP_DP2A: return RECIPE_MULTIPLY;
    case OP_DIV:
    case OP_REM: return of_division(instruction);
    case OP_POPC:
    case OP_CLZ:
    case OP_BFIND:
    case OP_BREV: return RECIPE_SFU;
    case OP_MUL24:
    case OP_MAD24:
    case OP_BFI: return RECIPE_FIELD;
    case OP_FNS:
    case OP_VADD ... OP_VSET4: return RECIPE_VIDEO;
    case OP_SETP:
    case OP_MIN:
    case OP_MAX: return wide ? RECIPE_COMPARE_64 : RECIPE_LOGIC;
    case OP_BFE: return RECIPE_COMPARE_64;
    default: return wide ? RECIPE_LOGIC_64 : RECIPE_LOGIC;
    }
}

static enum recipe_name of_mark(enum ir_mark mark) {
    switch (mark) {
    case MARK_COMMIT: return RECIPE_COMMIT_COPIES;
    case MARK_WAIT: return RECIPE_DRAIN_COPIES;
    case MARK_BULK_COMMIT: return RECIPE_COMMIT_BULK_STORES;
    case MARK_BULK_WAIT: return RECIPE_DRAIN_BULK_STORES;
    default: return RECIPE_FREE;
    }
}

static enum recipe_name of_call(const char *service) {
    static const char *const of_buffers[] = {"service_printf", "service_malloc", "service_free"};
    for (size_t i = 0; service && i < sizeof of_buffers / sizeof *of_buffers; i++)
        if (!strcmp(service, of_buffers[i])) return RECIPE_BUFFER_CALL;
    return service ? RECIPE_DRIVER_CALL : RECIPE_CALL;
}

static enum recipe_name choose(const struct ir_instruction *instruction) {
    switch (instruction->op) {
    case OP_MOV: return instruction->sources[0].kind == OPERAND_REGISTER ? RECIPE_FREE : RECIPE_MOVE;
    case OP_CANONICAL:
    case OP_INSERT:
    case OP_EXTRACT:
    case OP_GET:
    case OP_YIELD:
    case OP_TELL:
    case OP_WGMMA_NOTE:
    case OP_BRA: return RECIPE_FREE; /* flow.c knows which branches are left. */
    case OP_PUT:
    case OP_CLOCK:
    case OP_BAR_WARP:
    case OP_NANOSLEEP: return RECIPE_MOVE;
    case OP_CVT: return of_conversion(instruction);
    case OP_SHFL:
    case OP_SHFL_SYNC:
    case OP_MOVMATRIX:
    case OP_MBARRIER_INIT ... OP_MBARRIER_DROP_EXPECT: return RECIPE_SHUFFLE;
    case OP_MBARRIER_TEST:
    case OP_MBARRIER_TRY: return RECIPE_PHASE_TEST;
    case OP_TALLY: return RECIPE_FREE;
    case OP_MARK: return of_mark(instruction->detail);
    case OP_VOTE:
    case OP_VOTE_SYNC:
    case OP_ELECT:
    case OP_ACTIVEMASK: return RECIPE_VOTE;
    case OP_REDUX: return RECIPE_SFU;
    case OP_MATCH: return RECIPE_MATCH;
    case OP_WMMA_MMA ... OP_MMA_ORDERED: return RECIPE_TENSOR;
    case OP_WGMMA:
    case OP_WGMMA_SPARSE: return RECIPE_WARPGROUP_TENSOR;
    case OP_WGMMA_FENCE: return RECIPE_SETUP;
    case OP_WGMMA_COMMIT: return RECIPE_COMMIT_PRODUCTS;
    case OP_WGMMA_WAIT: return RECIPE_DRAIN_PRODUCTS;
    case OP_MEMBAR:
    case OP_FENCE: return instruction->scope >= DOT_GPU ? RECIPE_FENCE : RECIPE_BARRIER;
    case OP_BAR ... OP_BARRIER_CLUSTER: return RECIPE_BARRIER;
    case OP_BRX: return RECIPE_DIVERGENT_BRANCH;
    case OP_CALL: return of_call(instruction->call->service);
    case OP_EXIT: return RECIPE_EXIT;
    default: break;
    }
    enum type type = instruction->types[instruction->op == OP_SET];
    return type_is(type, CLASS_FLOAT) || type_is(type, CLASS_NARROW) ? of_real(instruction)
                                                                     : of_integer(instruction);
}

static void choose_beside(const struct ir_instruction *instruction, struct sheet_note *note) {
    if ((note->recipe == RECIPE_DIVIDE || note->recipe == RECIPE_DIVIDE_64) &&
        type_is(instruction->types[0], CLASS_SIGNED)) {
        note->beside = RECIPE_SIGN;
        note->beside_times = note->recipe == RECIPE_DIVIDE ? SIGN_STEPS : SIGN_STEPS_64;
    }
    for (uint32_t i = 0; recipes[note->recipe].fp64 && i < instruction->source_count; i++) {
        const struct ir_operand *source = &instruction->sources[i];
        if (source->kind != OPERAND_CONSTANT || !(uint32_t)ir_constant_bits(source, TYPE_F64)) continue;
        note->beside = RECIPE_FP64_CONSTANT;
        note->beside_times += note->block->note->in_loop ? UNHOISTED_SHARE : 1;
    }
}

void sheet_choose_recipes(struct ir_function *function, union variant variant) {
    struct arena *arena = function->kernel->arena;
    uint32_t loops = 0;
    FOR_EACH_BLOCK (function, block) block->note = ARENA_NEW(arena, struct block_note, 1);
    FOR_EACH_BLOCK (function, block) {
        if (block->loop_head) block->loop_head->note->leg.latch = block->index;
        for (size_t i = 0; i < block->successor_count; i++)
            if (block->successors[i]) block->successors[i]->note->predecessors++;
    }
    FOR_EACH_BLOCK (function, block) {
        loops += block->note->leg.latch != 0;
        block->note->in_loop = loops;
        loops -= block->loop_head != NULL;
        FOR_EACH_INSTRUCTION (block, instruction) {
            struct sheet_note *note = instruction->note = ARENA_NEW(arena, struct sheet_note, 1);
            *note = (struct sheet_note){.recipe = choose(instruction), .times = 1, .block = block};
            choose_beside(instruction, note);
            if (note->recipe == RECIPE_TENSOR || note->recipe == RECIPE_WARPGROUP_TENSOR)
                note->times = tensor_times(instruction);
            /* What a whole warp agrees on goes to a datapath of its own. */
            if (note->recipe == RECIPE_LOGIC && variant.row_lanes == ABI_LANES &&
                type_is_integer(instruction->types[0]) && shape_is_uniform(instruction->shape))
                note->recipe = RECIPE_ADD;
        }
    }
}
