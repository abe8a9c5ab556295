/* What checked code does for `softwarp check` (device/abi/site.h): it calls a service before each access,
 * barrier and meeting, and after those that may acquire something. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "device/abi/site.h"
#include "loader/llvm/emit.h"

enum {
    LARGEST_GROUP = 64,
    FARTHEST_LOOK = 400,
    WIDEST_SPREAD = 1 << 16,
    LINE_BYTES = 16,
    MOST_ELEMENTS = 4,
    DEEPEST_ROOT = 4
};

/* A site whose texts are still pointers. */
struct draft {
    struct site site;
    const char *file;
    const struct symbol *variable;
};

struct site_table {
    struct draft *drafts;
    size_t count;
};

struct site_table *emit_start_sites(struct arena *arena) { return ARENA_NEW(arena, struct site_table, 1); }

static struct draft *add_site(struct emitter *e, const struct ir_instruction *instruction,
                              enum site_action action) {
    const struct ir_function *function = e->function;
    struct draft draft = {{.line = instruction->source.line,
                           .function = function->index,
                           .order = e->block->index,
                           .action = action,
                           .group = 1,
                           .lanes = ABI_ALL_LANES,
                           .stack_bytes = function->grows_stack ? UINT32_MAX : function->stack_bytes,
                           .in_block = instruction->scope == DOT_CTA,
                           .in_cluster = instruction->scope == DOT_CLUSTER,
                           .in_system = instruction->scope == DOT_SYS},
                          .file = instruction->source.file};
    for (uint32_t i = 0; i < instruction->result_count; i++)
        draft.site.has_result |= instruction->results[i].kind != OPERAND_NONE;
    ARENA_PUSH(function->kernel->arena, e->sites->drafts, e->sites->count, draft);
    return &e->sites->drafts[e->sites->count - 1];
}

static void note_variable(const struct emitter *e, struct draft *draft, const struct symbol *symbol) {
    if (!symbol) return;
    const struct variable *variable = &symbol->variable;
    bool is_shared = variable->space == SPACE_SHARED;
    /* LLVM declares an array of no length so. MLIR's kernels take its address for that of the dynamic memory.
     */
    if (is_shared && variable->bytes == 1 && variable->alignment > 1) return;
    draft->variable = symbol;
    draft->site.variable = (struct site_variable){
        .offset = is_shared ? ir_shared_offset(e->function->kernel, symbol) : variable->offset,
        .bytes = symbol->defined ? variable->bytes : 0,
        .space = variable->space,
        .segment = variable_segment(variable)};
}

static bool is_same_address(const struct ir_operand *a, const struct ir_operand *b) {
    return a->kind == b->kind && a->index == b->index && a->value == b->value;
}

static bool is_strong(const struct ir_instruction *instruction) {
    return instruction->op == OP_ATOM || instruction->op == OP_RED || instruction->op == OP_RED_ASYNC ||
           instruction->order || instruction->caching == DOT_CV;
}

static bool is_plain_load(const struct ir_instruction *instruction) {
    return instruction->op == OP_LD && !is_strong(instruction);
}

/* The same address, from before any constants were added to its register. */
static struct ir_operand root_of(const struct ir_function *function, struct ir_operand address) {
    const struct ir_instruction *made;
    for (int depth = 0; depth < DEEPEST_ROOT && (made = sole_definition(function, &address)); depth++) {
        bool adds = made->op == OP_ADD && made->sources[1].kind == OPERAND_CONSTANT;
        if (!adds && (made->op != OP_MOV || made->source_count != 1)) break;
        int64_t offset = address.offset + (adds ? (int64_t)made->sources[1].value : 0);
        address = made->sources[0];
        address.offset = offset;
    }
    if (address.kind != OPERAND_REGISTER && address.kind != OPERAND_PARAMETER) {
        address.offset += (int64_t)address.value;
        address.value = 0;
    }
    return address;
}

/* As in `old = *p; do ... atomicCAS(p, ...)`, or `if (x > *p) atomicMax(p, x)`. */
static bool peeks(const struct emitter *e, const struct ir_instruction *load) {
    struct ir_operand address = root_of(e->function, load->sources[0]);
    int looked = 0;
    for (uint32_t at = e->block->index; at < e->function->block_count; at++)
        for (const struct ir_instruction *later =
                 at == e->block->index ? load : e->function->blocks[at]->instructions;
             later; later = later->next) {
            if (looked++ > FARTHEST_LOOK || ir_effects(later) & WAITS) return false;
            if (later->op != OP_ATOM && later->op != OP_RED) continue;
            struct ir_operand updated = root_of(e->function, later->sources[0]);
            if (is_same_address(&updated, &address) && updated.offset == address.offset) return true;
        }
    return false;
}

static void add_access(struct emitter *e, const struct ir_instruction *instruction, unsigned n,
                       enum site_action action, enum space space, unsigned bytes) {
    const struct ir_operand *address = &instruction->sources[n];
    struct shape shape = shape_of_operand(e->function, address, e->variant);
    struct draft *draft = add_site(e, instruction, action);
    struct site *site = &draft->site;
    note_variable(e, draft, address->within);
    site->space = space;
    site->bytes = (uint8_t)bytes;
    site->rows = shape_varies(shape) ? 0 : (uint8_t)emit_row_count(e, shape);
    site->row_lanes = (uint8_t)e->row_lanes;
    site->stride = shape_varies(shape) ? 0 : space > SPACE_GLOBAL ? (int32_t)shape.stride : shape.stride;
    site->low = site->offset = address->offset;
    site->high = site->low + bytes;
    site->evenly_spaced = !(site->stride % bytes);
    site->strong = is_strong(instruction);
    site->releases = instruction->order == DOT_RELEASE || instruction->order == DOT_ACQ_REL;
    /* Without optimisation each atomic has a function of its own, where no peek can be seen. */
    site->compares =
        instruction->operation == DOT_COMPARE_SWAP ||
        (e->function->index && (instruction->operation == DOT_MIN || instruction->operation == DOT_MAX));
    site->exchanges = instruction->operation == DOT_EXCHANGE;
    const struct ir_operand *stored = &instruction->sources[1];
    site->is_merged = instruction->op == OP_ST && stored->kind == OPERAND_REGISTER &&
                      e->function->registers[stored->index].definitions > 1;
    site->copy = instruction->copy;
    site->parameters = instruction->parameters;
    site->carries = instruction->carries;
    site->is_tentative = instruction->is_tentative;
    site->peeks = is_plain_load(instruction) && peeks(e, instruction);
}

static struct site *site_at(const struct emitter *e, size_t number) { return &e->sites->drafts[number].site; }

static void put_addresses(struct emitter *e, unsigned n, const struct site *site) {
    enum type type = site->space <= SPACE_GLOBAL ? TYPE_U64 : TYPE_U32;
    value plane = emit_plane(e, SITE_PLANE_ADDRESSES);
    if (!site->rows) emit_put_plane(e, SITE_PLANE_ADDRESSES, v_zext(emit_source_as(e, n, type), 64));
    uint64_t jump = site->rows && type == TYPE_U64 ? emit_source_shape(e, n).jump : 0;
    if (jump) v_store(v_i64(jump), V_FIELD(plane, struct abi_rows, jump), 8);
    for (unsigned row = 0; row < site->rows; row++) {
        v_store(v_zext(emit_source_base(e, n, row, type), 64),
                v_offset_n(V_FIELD(plane, struct abi_rows, bases), 8L * row), 8);
        v_store(jump ? emit_source_room(e, n, row) : v_i32(UINT32_MAX),
                v_offset_n(V_FIELD(plane, struct abi_rows, rooms), 4L * row), 4);
    }
    if (site->space == SPACE_GENERIC || site->space == SPACE_LOCAL)
        v_store(e->stack, emit_plane(e, SITE_PLANE_STACK), 4);
}

static unsigned bytes_of(const struct ir_instruction *instruction) {
    return MAX(ir_vector(instruction) * type_bits(instruction->types[0]) / 8, 1);
}

static bool overwrites(const struct ir_instruction *instruction, const struct ir_operand *address) {
    for (uint32_t n = 0; n < instruction->result_count; n++)
        if (is_same_address(&instruction->results[n], address)) return true;
    return false;
}

/* Later loads through the same register are checked with the first, if nothing between could matter. */
static void gather_group(struct emitter *e, size_t first) {
    const struct ir_operand *address = e->instruction->sources;
    struct ir_instruction *later = e->instruction->next;
    if (overwrites(e->instruction, address)) return;
    for (int looked = 0; looked < FARTHEST_LOOK && site_at(e, first)->group < LARGEST_GROUP &&
                         !(ir_effects(later) & ACTS) && (later->op != OP_LD || is_plain_load(later));
         looked++, later = later->next) {
        struct site *site = site_at(e, first);
        const struct ir_operand *own = later->sources;
        if (later->op == OP_LD && later->space == e->instruction->space && is_same_address(own, address) &&
            own->within == address->within && bytes_of(later) == site->bytes &&
            llabs(own->offset - site->offset) < WIDEST_SPREAD) {
            site->group++;
            site->low = MIN(site->low, own->offset);
            site->high = MAX(site->high, own->offset + site->bytes);
            site->evenly_spaced &= !((own->offset - site->offset) % site->bytes);
            add_access(e, later, 0, SITE_LOAD, later->space, site->bytes);
            later->is_watched = true;
        }
        if (overwrites(later, address)) break;
    }
}

static size_t watch_access(struct emitter *e, unsigned n, enum site_action action, enum space space,
                           unsigned bytes) {
    add_access(e, e->instruction, n, action, space, bytes);
    put_addresses(e, n, site_at(e, e->sites->count - 1));
    return e->sites->count - 1;
}

/* Whether some row falls outside the site's pass. */
static value lacks_pass(struct emitter *e, const struct site *site) {
    value pass = v_offset_n(v_load_fixed(t_pointer(), V_FIELD(e->warp, struct abi_warp, passes)),
                            (int64_t)(e->site * sizeof(struct site_pass)));
    value first = v_load(t_int(64), V_FIELD(pass, struct site_pass, first), 8),
          count = v_load(t_int(64), V_FIELD(pass, struct site_pass, count), 8);
    value lacks = v_int(1, false);
    for (unsigned row = 0; row < site->rows; row++) {
        value distance =
            v_sub(v_zext(emit_source_base(e, 0, row, site->space <= SPACE_GLOBAL ? TYPE_U64 : TYPE_U32), 64),
                  first);
        /* Rotating moves the bits of a misalignment to the top. */
        value steps = V_MATH("llvm.fshr", distance, distance, v_i64((uint64_t)__builtin_ctz(site->bytes)));
        lacks = v_or(lacks, v_icmp(LLVMIntUGE, steps, count));
        if (site->space <= SPACE_GLOBAL)
            lacks = v_or(lacks, v_icmp_n(LLVMIntULT, emit_source_room(e, 0, row), e->row_lanes - 1));
    }
    return lacks;
}

/* Registers are read before the branch, since the emitter keeps what it has read for later. */
static void watch_plainly(struct emitter *e) {
    const struct ir_instruction *instruction = e->instruction;
    bool stores = instruction->op == OP_ST || instruction->op == OP_ST_ASYNC;
    add_access(e, instruction, 0,
               instruction->op == OP_LD ? SITE_LOAD
               : stores                 ? SITE_STORE
                                        : SITE_ATOMIC,
               instruction->space, bytes_of(instruction));
    e->site = e->sites->count - 1;
    if (is_plain_load(instruction)) gather_group(e, e->site);
    struct site *site = site_at(e, e->site);
    enum type type = type_table[instruction->types[0]].element;
    value values[MOST_ELEMENTS];
    unsigned count = 0;
    if (instruction->op == OP_ST && !site->strong && site->space <= SPACE_CLUSTER &&
        site->bytes <= LINE_BYTES) {
        site->element_bytes = (uint8_t)(type_bits(type) / 8);
        for (; count < site->bytes / site->element_bytes && count < MOST_ELEMENTS; count++)
            values[count] = emit_source_as(e, 1 + count, type);
    }
    LLVMBasicBlockRef after = site->rows && site->evenly_spaced ? build_rarely(lacks_pass(e, site)) : NULL;
    put_addresses(e, 0, site);
    for (unsigned n = 0; n < count; n++) emit_put_plane(e, SITE_PLANE_VALUES + n, values[n]);
    emit_service(e, "service_watch_access", e->site);
    if (!after) return;
    build_jump(after);
    build_at(after);
}

/* Nobody need write the padding behind packed elements, so only the first half of such a line is watched. */
static void watch_lines(struct emitter *e) {
    size_t number =
        watch_access(e, 0, e->instruction->op == OP_LDMATRIX ? SITE_LOAD : SITE_STORE, e->instruction->space,
                     e->instruction->packing ? LINE_BYTES / 2 : LINE_BYTES);
    site_at(e, number)->lanes = ir_addressing_lanes(e->instruction);
    if (e->instruction->op == OP_STMATRIX && type_bits(e->instruction->types[0]) == 16) {
        site_at(e, number)->stores_lines = true;
        site_at(e, number)->transposes = e->instruction->transposes;
        for (unsigned n = 0; n < ir_tile_count(e->instruction); n++)
            emit_put_plane(e, SITE_PLANE_VALUES + n,
                           emit_source_as(e, emit_first_source(e, 1) + n, TYPE_B32));
    }
    emit_service(e, "service_watch_access", number);
}

/* A source that is cut short is left to the service. */
static void watch_copy(struct emitter *e) {
    const struct ir_instruction *instruction = e->instruction;
    unsigned bytes = (unsigned)instruction->sources[2].value;
    if (instruction->sources[2].kind != OPERAND_CONSTANT || (bytes != 4 && bytes != 8 && bytes != 16)) return;
    size_t number = watch_access(e, 0, SITE_STORE, SPACE_SHARED, bytes);
    site_at(e, number)->is_async = true;
    bool fills = instruction->source_count > 3U + e->instruction->has_policy;
    emit_put_plane(e, SITE_PLANE_SOURCES, emit_address(e, 1, SPACE_GLOBAL));
    emit_put_plane(e, SITE_PLANE_SOURCE_BYTES, emit_source_as(e, fills ? 3 : 2, TYPE_U32));
    emit_service(e, "service_watch_access", number);
    number = watch_access(e, 1, SITE_LOAD, SPACE_GLOBAL, bytes);
    if (!fills) {
        emit_service(e, "service_watch_access", number);
        return;
    }
    emit_put_plane(e, SITE_PLANE_VALUES, emit_source_as(e, 3, TYPE_U32));
    emit_service(e, "service_watch_source", number);
}

static void watch_other(struct emitter *e, enum site_action action, const char *service) {
    add_site(e, e->instruction, action);
    emit_service(e, service, e->site = e->sites->count - 1);
}

/* Its service tells the checks what it touches. */
static void watch_bulk_copy(struct emitter *e) {
    watch_other(e, SITE_OTHER, "service_watch_site");
    struct site *site = site_at(e, e->site);
    site->strong = e->instruction->op == OP_CP_REDUCE || e->instruction->op == OP_CP_TENSOR_REDUCE;
    site->is_bulk = true;
    site->joins_group = e->instruction->space == SPACE_GLOBAL;
}

static void watch_barrier(struct emitter *e) {
    const struct ir_instruction *instruction = e->instruction;
    watch_other(e, SITE_BARRIER, "service_watch_barrier");
    struct site *site = site_at(e, e->site);
    site->whole_block = is_block_barrier(instruction);
    /* Code of its own block comes after it. */
    site->order--;
    if (!e->block->in_loop) return;
    site->order = e->block->latch->index;
    site->is_in_loop = true;
}

static value members_of(struct emitter *e) {
    return ir_effects(e->instruction) & ALIGNED
               ? v_i32(ABI_ALL_LANES)
               : emit_source_as(e, e->instruction->source_count - 1, TYPE_B32);
}

static void watch_meeting(struct emitter *e, const char *service) {
    emit_put_plane(e, 0, members_of(e));
    emit_service(e, service, e->site);
}

void emit_watch_before(struct emitter *e) {
    const struct ir_instruction *instruction = e->instruction;
    if (instruction->is_watched) return;
    switch (instruction->op) {
    case OP_LD:
    case OP_ST:
    case OP_ATOM:
    case OP_RED:
    case OP_ST_ASYNC:
    case OP_RED_ASYNC: watch_plainly(e); break;
    case OP_CP_ASYNC: watch_copy(e); break;
    case OP_MEMBAR:
    case OP_FENCE:
        if (instruction->is_proxy)
            watch_other(e, SITE_OTHER, "service_watch_proxy_fence");
        else
            watch_other(e, SITE_FENCE, "service_watch_fence");
        break;
    case OP_TRY_CANCEL:
    case OP_CP_BULK:
    case OP_CP_REDUCE:
    case OP_CP_TENSOR:
    case OP_CP_TENSOR_REDUCE: watch_bulk_copy(e); break;
    case OP_BAR:
    case OP_BARRIER:
    case OP_BAR_RED:
    case OP_BARRIER_RED:
    case OP_BARRIER_CLUSTER: watch_barrier(e); break;
    default:
        if (ir_effects(instruction) & MEETS) {
            add_site(e, instruction, SITE_MEETING);
            e->site = e->sites->count - 1;
            watch_meeting(e, "service_watch_meeting");
        } else if (ir_effects(instruction) & (ACTS | READS_MEMORY) && instruction->op <= OP_BRKPT &&
                   instruction->op != OP_NANOSLEEP) {
            watch_other(e, SITE_OTHER,
                        "service_watch_site"); /* It may fault, or reach memory in its service. */
        }
    }
}

void emit_mark(struct emitter *e) {
    static const char *const services[] = {[MARK_COMMIT] = "service_watch_commit",
                                           [MARK_WAIT] = "service_watch_wait",
                                           [MARK_ARRIVE] = "service_watch_wait",
                                           [MARK_BULK_COMMIT] = "service_watch_bulk_commit",
                                           [MARK_BULK_WAIT] = "service_watch_bulk_wait"};
    const struct ir_instruction *mark = e->instruction;
    if (!e->variant.checked) return;
    if (mark->detail == MARK_JOIN)
        watch_other(e, SITE_OTHER, "service_watch_join");
    else
        emit_service(e, services[mark->detail], mark->sources->value);
}

void emit_watch_met(struct emitter *e) {
    if (!e->variant.checked) return;
    watch_meeting(e, "service_watch_met");
    if (e->instruction->op == OP_LDMATRIX || e->instruction->op == OP_STMATRIX) watch_lines(e);
}

void emit_watch_shuffle(struct emitter *e, value from) {
    if (!e->variant.checked || e->instruction->op != OP_SHFL_SYNC || e->instruction->shuffle == DOT_UP ||
        e->instruction->shuffle == DOT_DOWN)
        return;
    const struct ir_operand *members = &e->instruction->sources[e->instruction->source_count - 1];
    if (members->kind == OPERAND_CONSTANT && (uint32_t)members->value == ABI_ALL_LANES) return;
    emit_put_plane(e, 1, from);
    watch_meeting(e, "service_watch_shuffle");
}

void emit_watch_after(struct emitter *e) {
    const struct ir_instruction *instruction = e->instruction;
    if ((instruction->op == OP_LD || instruction->op == OP_ATOM) && is_strong(instruction) &&
        site_at(e, e->site)->has_result) {
        put_addresses(e, 0, site_at(e, e->site));
        emit_service(e, "service_watch_observed", e->site);
    }
    if (instruction->op == OP_STMATRIX || instruction->op == OP_WMMA_STORE ||
        instruction->op == OP_LDMATRIX || instruction->op == OP_WMMA_LOAD ||
        instruction->op == OP_MAP_PUBLISH)
        watch_meeting(e, "service_watch_met");
}

struct blob {
    struct arena *arena;
    char *bytes;
    size_t count;
    struct names *offsets; /* From a text to a size_t. */
};

static int32_t distance_to(struct blob *blob, size_t site, const char *text) {
    if (!text) return 0;
    size_t *offset = names_find(blob->offsets, text, strlen(text));
    if (!offset) {
        *(offset = ARENA_NEW(blob->arena, size_t, 1)) = blob->count;
        names_put(blob->arena, &blob->offsets, text, strlen(text), offset);
        for (size_t i = 0; i <= strlen(text); i++) ARENA_PUSH(blob->arena, blob->bytes, blob->count, text[i]);
    }
    return (int32_t)(*offset - site * sizeof(struct site));
}

/* As its declaration has it, without the function that it is in. */
static const char *name_of(struct arena *arena, const struct symbol *variable) {
    char *name = variable ? text_demangle(variable->name, false) : NULL;
    if (!name) return variable ? variable->name : NULL;
    const char *last = strrchr(name, ':'), *copy = arena_format(arena, "%s", last ? last + 1 : name);
    free(name);
    return copy;
}

const void *emit_finish_sites(struct site_table *table, const struct ir_kernel *kernel, uint32_t *count,
                              size_t *bytes) {
    struct blob blob = {.arena = kernel->arena};
    do ARENA_PUSH(blob.arena, blob.bytes, blob.count, 0);
    while (blob.count < table->count * sizeof(struct site));
    const char *name = kernel->functions[0]->symbol->name;
    distance_to(&blob, 0, name);
    for (size_t i = 0; i < table->count; i++) {
        struct draft *draft = &table->drafts[i];
        draft->site.kernel = distance_to(&blob, i, name);
        draft->site.file = distance_to(&blob, i, draft->file);
        draft->site.variable.name = distance_to(&blob, i, name_of(blob.arena, draft->variable));
        memcpy(blob.bytes + i * sizeof draft->site, &draft->site, sizeof draft->site);
    }
    *count = (uint32_t)table->count;
    *bytes = blob.count;
    return blob.bytes;
}
