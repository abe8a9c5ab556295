/* Describes each instruction's accesses to memory, and gives their addresses "slots": places on the stack
 * where measured code leaves them for the model. A block's accesses through one value of a register share a
 * slot. */
#include <sys/param.h>

#include "loader/sheet/sheet.h"

enum { WIDEST_BYTES = 16, TEXEL_BYTES = 4, WIDEST_SPREAD = 2048 };

struct finder {
    struct ir_function *function;
    union variant variant;
    struct ir_instruction *instruction;
    struct noted_access **fillers; /* By register: the access that put its present value in a slot. */
};

static uint32_t slot_bytes(const struct sheet_access *access) {
    return access->form == SLOT_ROWS      ? access->rows * sizeof(uint64_t)
           : access->form == SLOT_BOX     ? sizeof(struct tensor_box)
           : access->form == SLOT_LANES   ? ABI_LANES * sizeof(uint64_t)
           : access->form == SLOT_OFFSETS ? ABI_LANES * sizeof(uint32_t)
                                          : 2 * sizeof(uint64_t);
}

static void open_slot(const struct finder *finder, struct noted_access *noted) {
    struct block_note *block = finder->instruction->note->block->note;
    uint32_t bytes = slot_bytes(&noted->access);
    noted->fills_slot = true;
    noted->low = noted->access.offset;
    noted->high = noted->low + noted->access.bytes;
    noted->access.slot = roundup(block->slot_bytes, bytes >= 64 ? 64 : 8);
    block->slot_bytes = noted->access.slot + bytes;
}

static struct noted_access *add(const struct finder *finder, enum access_action action, enum space space,
                                uint32_t source, unsigned bytes) {
    struct sheet_note *note = finder->instruction->note;
    struct noted_access *noted = &note->accesses[note->access_count++];
    note->recipe = RECIPE_ACCESS;
    noted->source = source;
    noted->access = (struct sheet_access){.lanes = ABI_ALL_LANES,
                                          .action = action,
                                          .space = space == SPACE_CLUSTER ? SPACE_SHARED : space,
                                          .bytes = (uint8_t)bytes,
                                          .blocks = finder->instruction->result_count &&
                                                    finder->instruction->results[0].kind != OPERAND_NONE};
    for (uint32_t i = 1; i < finder->instruction->result_count; i++)
        noted->access.blocks |= finder->instruction->results[i].kind != OPERAND_NONE;
    return noted;
}

static bool share_slot(struct noted_access *filler, struct noted_access *noted) {
    struct sheet_access *access = &noted->access;
    if (!filler || filler->access.space != access->space) return false;
    int64_t low = MIN(filler->low, access->offset), high = MAX(filler->high, access->offset + access->bytes);
    /* A wide range would too often meet the sample of addresses, and call the engine in vain. */
    if (access->space <= SPACE_GLOBAL && high - low > WIDEST_SPREAD) return false;
    filler->low = low;
    filler->high = high;
    access->slot = filler->access.slot;
    return true;
}

static struct sheet_access *add_by_lanes(const struct finder *finder, enum access_action action,
                                         enum space space, uint32_t source, unsigned bytes) {
    struct noted_access *noted = add(finder, action, space, source, bytes);
    struct sheet_access *access = &noted->access;
    const struct ir_operand *address = &finder->instruction->sources[source];
    struct shape shape = shape_of_operand(finder->function, address, finder->variant);
    access->offset = address->offset;
    if (shape_varies(shape)) {
        access->form = space <= SPACE_GLOBAL ? SLOT_LANES : SLOT_OFFSETS;
    } else {
        access->form = SLOT_ROWS;
        access->rows = shape.kind == SHAPE_OWN_ROWS ? ABI_LANES / finder->variant.row_lanes : 1;
        access->stride = shape.stride;
    }
    bool is_register = address->kind == OPERAND_REGISTER;
    if (is_register && share_slot(finder->fillers[address->index], noted)) return access;
    open_slot(finder, noted);
    if (is_register) finder->fillers[address->index] = noted;
    return access;
}

static struct sheet_access *add_whole(const struct finder *finder, enum access_action action,
                                      enum space space, uint32_t source, enum slot_form form) {
    struct noted_access *noted =
        add(finder, action, space, source, form == SLOT_LANES ? TEXEL_BYTES : WIDEST_BYTES);
    noted->access.form = form;
    open_slot(finder, noted);
    return &noted->access;
}

static void add_load_or_store(const struct finder *finder, unsigned bytes) {
    const struct ir_instruction *instruction = finder->instruction;
    enum space space = instruction->space;
    if (space == SPACE_PARAMETER) space = SPACE_CONSTANT;
    if (space == SPACE_CONSTANT && instruction->sources[0].kind != OPERAND_REGISTER) {
        instruction->note->recipe = RECIPE_FREE; /* It becomes an operand. */
        return;
    }
    add_by_lanes(finder, instruction->op == OP_ST ? ACCESS_STORE : ACCESS_LOAD, space, 0, bytes)->skips_l1 =
        ir_skips_l1(instruction);
}

static void add_atomic(const struct finder *finder, unsigned bytes) {
    const struct ir_instruction *instruction = finder->instruction;
    struct sheet_access *access = add_by_lanes(finder, ACCESS_ATOMIC, instruction->space, 0, bytes);
    const struct ir_operand *operand = &instruction->sources[1];
    bool integral = type_is_integer(instruction->types[0]),
         swaps = instruction->operation == DOT_COMPARE_SWAP || instruction->operation == DOT_EXCHANGE;
    bool one_address = access->form == SLOT_ROWS && access->rows == 1 && !access->stride;
    bool counts =
        instruction->operation == DOT_ADD && operand->kind == OPERAND_CONSTANT && operand->value == 1;
    access->skips_l1 = true;
    access->retries = !swaps && (!integral || bytes > 4);
    access->combined =
        integral && !swaps && (one_address || (counts && access->space == SPACE_SHARED && !access->blocks));
}

static void add_tile(const struct finder *finder) {
    const struct ir_instruction *instruction = finder->instruction;
    unsigned height = instruction->matrix == DOT_B ? instruction->extents.k : instruction->extents.m;
    unsigned width = instruction->matrix == DOT_A ? instruction->extents.k : instruction->extents.n;
    bool by_rows = instruction->layout == DOT_ROW;
    struct sheet_access *access =
        add_whole(finder, instruction->op == OP_WMMA_LOAD ? ACCESS_LOAD : ACCESS_STORE, instruction->space, 0,
                  SLOT_TILE);
    access->rows = by_rows ? height : width;
    access->stride = (by_rows ? width : height) * type_bits(instruction->types[0]) / 8;
}

/* Both ends of the copy read one slot. */
static void add_box(const struct finder *finder) {
    bool stores = finder->instruction->space == SPACE_GLOBAL;
    struct sheet_access *from =
        add_whole(finder, ACCESS_LOAD, stores ? SPACE_SHARED : SPACE_GLOBAL, 0, SLOT_BOX);
    struct sheet_access *to = &add(finder, ACCESS_STORE, finder->instruction->space, 0, WIDEST_BYTES)->access;
    to->form = SLOT_BOX;
    to->slot = from->slot;
    from->skips_l1 = to->skips_l1 = true;
}

static void add_operand(const struct finder *finder) {
    const struct ir_instruction *instruction = finder->instruction;
    enum recipe_name recipe = instruction->note->recipe;
    if (!recipes[recipe].stalls || type_is_integer(instruction->types[0]) ||
        instruction->sources[0].kind != OPERAND_REGISTER)
        return;
    struct noted_access *noted =
        add(finder, ACCESS_OPERAND, SPACE_PARAMETER, 0, type_bits(instruction->types[0]) / 8);
    instruction->note->recipe = recipe;
    noted->access.form = SLOT_OFFSETS;
    noted->access.of_root = instruction->op == OP_SQRT;
    open_slot(finder, noted);
}

static enum sheet_queue queue_of(const struct ir_instruction *instruction) {
    switch (instruction->op) {
    case OP_CP_ASYNC: return QUEUE_COPIES;
    case OP_CP_BULK:
    case OP_CP_REDUCE:
    case OP_CP_TENSOR:
    case OP_CP_TENSOR_REDUCE:
        return instruction->space == SPACE_GLOBAL ? QUEUE_BULK_STORES : QUEUE_BULK_LOADS;
    default: return NO_QUEUE;
    }
}

static void describe(const struct finder *finder) {
    const struct ir_instruction *instruction = finder->instruction;
    unsigned bytes = MAX(ir_vector(instruction) * type_bits(instruction->types[0]) / 8, 1);
    enum space space = instruction->space;
    switch (instruction->op) {
    case OP_LD:
    case OP_ST: add_load_or_store(finder, bytes); break;
    case OP_ST_ASYNC: add_by_lanes(finder, ACCESS_STORE, space, 0, bytes); break;
    case OP_ATOM:
    case OP_RED:
    case OP_RED_ASYNC: add_atomic(finder, bytes); break;
    case OP_DIV:
    case OP_SQRT: add_operand(finder); break;
    case OP_WMMA_LOAD:
    case OP_WMMA_STORE: add_tile(finder); break;
    case OP_LDMATRIX:
    case OP_STMATRIX:
        add_by_lanes(finder, instruction->op == OP_LDMATRIX ? ACCESS_LOAD : ACCESS_STORE, space, 0,
                     WIDEST_BYTES)
            ->lanes = ir_addressing_lanes(instruction);
        break;
    case OP_CP_ASYNC:
        bytes = (unsigned)instruction->sources[2].value;
        add_by_lanes(finder, ACCESS_LOAD, SPACE_GLOBAL, 1, bytes)->skips_l1 = instruction->caching == DOT_CG;
        add_by_lanes(finder, ACCESS_STORE, SPACE_SHARED, 0, bytes);
        break;
    case OP_CP_BULK:
    case OP_CP_REDUCE: {
        bool inward = instruction->source_space == SPACE_GLOBAL;
        add_whole(finder, ACCESS_LOAD, inward ? SPACE_GLOBAL : SPACE_SHARED, 1, SLOT_SPAN)->skips_l1 = true;
        add_whole(finder, ACCESS_STORE, space, 0, SLOT_SPAN)->skips_l1 = true;
        break;
    }
    case OP_CP_TENSOR:
    case OP_CP_TENSOR_REDUCE: add_box(finder); break;
    case OP_TEX:
    case OP_TLD4:
    case OP_SULD: add_whole(finder, ACCESS_FETCH, SPACE_GLOBAL, 0, SLOT_LANES); break;
    case OP_SUST:
    case OP_SURED: add_whole(finder, ACCESS_STORE, SPACE_GLOBAL, 0, SLOT_LANES); break;
    default: break;
    }
}

static void forget(struct finder *finder, const struct ir_operand *operands, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        if (operands[i].kind == OPERAND_REGISTER) finder->fillers[operands[i].index] = NULL;
}

void sheet_find_accesses(struct ir_function *function, union variant variant) {
    struct finder finder = {
        function, variant, NULL,
        ARENA_NEW(function->kernel->arena, struct noted_access *, function->register_count)};
    FOR_EACH_BLOCK (function, block) {
        FOR_EACH_INSTRUCTION (block, instruction) {
            finder.instruction = instruction;
            describe(&finder);
            for (unsigned i = 0; i < instruction->note->access_count; i++)
                instruction->note->accesses[i].access.queue = queue_of(instruction);
            forget(&finder, instruction->results, instruction->result_count);
        }
        FOR_EACH_INSTRUCTION (block, instruction)
            forget(&finder, instruction->sources, instruction->source_count);
    }
}
