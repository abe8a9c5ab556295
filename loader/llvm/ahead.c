/* Looking ahead through a block, at the addresses that follow from scalars alone.
 *
 * A check at each access costs more than most accesses, and its rare case has to rejoin the usual one. So a
 * short block comes twice. Its quick form starts with all checks, each against the access's window (struct
 * abi_window), and has none after that. If one fails, nothing has happened yet, and the general form runs.
 *
 * Measured code can probe such addresses at the start too, which serves both forms. */
#include "loader/llvm/access.h"
#include "loader/sheet/sheet.h"

enum {
    LONGEST_BLOCK = 300,
    MOST_REPEATED = 600,     /* Instructions of a function, since LLVM takes time for each. */
    MOST_FOR_AN_ACCESS = 32, /* In a longer block the checks do not matter. */
    LARGEST_FUNCTION = 1000, /* In a larger one, only loops are worth it. */
};

struct foreseen {
    const struct ir_instruction *instruction;
    struct access access;
    struct reach reach;
};

struct ahead_emitter {
    uint32_t *unknown, walk; /* A register is unknown while its entry equals the walk's number. */
    uint32_t function_length, repeated;
    uint32_t length, accesses; /* Of the block, */
    bool probes;               /* and whether all of its probes can come first. */
    struct foreseen foreseen[LONGEST_BLOCK], *next, *end;
    LLVMBasicBlockRef general, missed;
};

static bool is_known(const struct emitter *e, const struct ir_operand *operand) {
    return !shape_varies(shape_of_operand(e->function, operand, e->variant)) &&
           (operand->kind != OPERAND_REGISTER || e->ahead->unknown[operand->index] != e->ahead->walk);
}

static bool is_scalar_step(const struct emitter *e, const struct ir_instruction *instruction) {
    if (shape_varies(instruction->shape) || ir_effects(instruction) || !instruction->result_count)
        return false;
    for (int n = 0; n < IR_MOST_TYPES && instruction->types[n]; n++)
        if (!type_is_integer(instruction->types[n]) && instruction->types[n] != TYPE_PRED) return false;
    for (uint32_t n = 0; n < instruction->source_count; n++)
        if (!is_known(e, &instruction->sources[n])) return false;
    return true;
}

/* Visits all instructions but the scalar steps, which it may emit. Their results do not last. */
static void walk(struct emitter *e, const struct ir_instruction *first, bool emits,
                 void (*visit)(struct emitter *)) {
    e->ahead->walk++;
    for (e->instruction = first; e->instruction->next; e->instruction = e->instruction->next) {
        const struct ir_instruction *instruction = e->instruction;
        bool is_step = is_scalar_step(e, instruction);
        if (!is_step)
            visit(e);
        else if (emits)
            emit_instruction(e);
        for (uint32_t n = 0; n < instruction->result_count; n++)
            if (instruction->results[n].kind == OPERAND_REGISTER)
                e->ahead->unknown[instruction->results[n].index] = is_step ? 0 : e->ahead->walk;
    }
    emit_forget_registers(e);
}

static bool is_foreseen(const struct emitter *e, struct access *access) {
    const struct ir_instruction *instruction = e->instruction;
    if ((instruction->op != OP_LD && instruction->op != OP_ST) || instruction->space != SPACE_GLOBAL ||
        !is_known(e, instruction->sources))
        return false;
    *access = access_outline(e);
    bool may_be_bundled = access->stores && access->shape.stride > access->bytes;
    return access_goes_by_rows(e, access) && !may_be_bundled;
}

static void survey(struct emitter *e) {
    struct ahead_emitter *ahead = e->ahead;
    const struct sheet_note *note = e->instruction->note;
    struct access access;
    if (is_foreseen(e, &access)) ahead->accesses += access.rows;
    for (unsigned i = 0; note && i < note->access_count; i++)
        ahead->probes &= note->accesses[i].access.form == SLOT_ROWS &&
                         is_known(e, &e->instruction->sources[note->accesses[i].source]);
}

static void check(struct emitter *e) {
    struct foreseen *foreseen = e->ahead->end;
    if (*e->windows == ABI_WINDOWS || !is_foreseen(e, &foreseen->access)) return;
    foreseen->instruction = e->instruction;
    foreseen->reach = access_reach(e, &foreseen->access);
    e->ahead->end++;
}

static void leave_if(value condition, LLVMBasicBlockRef to) {
    LLVMBasicBlockRef usual = build_rarely(condition);
    build_jump(to);
    build_at(usual);
}

void access_reach_ahead(struct emitter *e, const struct access *access, struct reach *reach, uint64_t bytes) {
    uint32_t number = (*e->windows)++;
    value window = v_offset_n(V_FIELD(e->abi_block, struct abi_block, windows),
                              (int64_t)(number * sizeof(struct abi_window)));
    reach->failed = v_int(1, false);
    for (unsigned row = 0; row < access->rows; row++) {
        if (access->shape.jump)
            leave_if(v_icmp_n(LLVMIntULT, emit_source_room(e, 0, row), e->row_lanes - 1), e->ahead->general);
        value address = v_add_n(emit_source_base(e, 0, row, TYPE_U64), (uint64_t)reach->low);
        value offset = v_sub(address, v_load(t_int(64), V_FIELD(window, struct abi_window, address), 8));
        LLVMBasicBlockRef inside =
            build_rarely(v_icmp(LLVMIntUGE, access_in_elements(access, offset),
                                v_load(t_int(64), V_FIELD(window, struct abi_window, places), 8)));
        union abi_window_detail detail = {
            .number = (uint16_t)number, .element_bytes = (uint16_t)access->bytes, .bytes = (uint32_t)bytes};
        v_store(address, emit_plane(e, 0), 8);
        v_store(v_i64(detail.bits), v_offset_n(emit_plane(e, 0), 8), 8);
        build_jump(e->ahead->missed);
        build_at(inside);
        reach->pointers[row] =
            v_offset(v_load(t_pointer(), V_FIELD(window, struct abi_window, host), 8), offset);
    }
}

static void prefetch_all(struct emitter *e, bool into_l1) {
    for (const struct foreseen *at = e->ahead->foreseen; at < e->ahead->end; at++)
        if (!at->reach.repeats) access_prefetch_along(e, &at->access, at->reach.pointers, into_l1);
}

static void start_quick_form(struct emitter *e, const struct ir_instruction *first) {
    struct ahead_emitter *ahead = e->ahead;
    LLVMBasicBlockRef here = build_here();
    ahead->repeated += ahead->length;
    build_at(ahead->missed = build_block("missed"));
    emit_service(e, "service_move_window", 0);
    build_jump(ahead->general);
    build_at(here);
    e->looks_ahead = true;
    walk(e, first, true, check);
    e->looks_ahead = false;
    if (e->runs_strips) access_prefetch_in_strip(e, prefetch_all);
}

static struct ahead_emitter *start(const struct emitter *e) {
    struct arena *arena = e->function->kernel->arena;
    struct ahead_emitter *ahead = ARENA_NEW(arena, struct ahead_emitter, 1);
    ahead->unknown = ARENA_NEW(arena, uint32_t, e->function->register_count);
    FOR_EACH_BLOCK (e->function, block)
        FOR_EACH_INSTRUCTION (block, instruction) ahead->function_length++;
    return ahead;
}

static bool may_look(const struct emitter *e) {
    if (!e->block->in_loop && e->ahead->function_length > LARGEST_FUNCTION) return false;
    e->ahead->length = 0;
    FOR_EACH_INSTRUCTION (e->block, instruction)
        if (instruction->call || ++e->ahead->length > LONGEST_BLOCK) return false;
    return !e->block->waits || e->block->steps;
}

LLVMBasicBlockRef emit_look_ahead(struct emitter *e, const struct ir_instruction *first) {
    if (build_is_bytecode() || e->takes_over || e->variant.checked || e->variant.debugged) return NULL;
    struct ahead_emitter *ahead = e->ahead ? e->ahead : (e->ahead = start(e));
    ahead->next = ahead->end = ahead->foreseen;
    if (!may_look(e)) return NULL;
    ahead->accesses = 0;
    ahead->probes =
        e->variant.measured && !e->function->kernel->reads_clock && e->block->note->leg.access_count;
    walk(e, first, false, survey);
    /* While a kernel spins, the host may map other memory behind a window. */
    bool repeats = !e->function->kernel->spins && !e->block->solo &&
                   ahead->length <= MOST_FOR_AN_ACCESS * ahead->accesses &&
                   ahead->repeated + ahead->length <= MOST_REPEATED && *e->windows < ABI_WINDOWS;
    ahead->general = repeats ? build_block("general") : NULL;
    if (ahead->probes) {
        walk(e, first, true, emit_probe_accesses);
        /* If a call led back into the quick form, LLVM would keep vectors in memory there. */
        emit_probe_block(e, ahead->general);
        e->has_probed = true;
    }
    if (repeats) start_quick_form(e, first);
    return ahead->general;
}

const struct reach *access_foreseen(struct emitter *e) {
    struct ahead_emitter *ahead = e->ahead;
    if (!ahead || ahead->next == ahead->end || ahead->next->instruction != e->instruction) return NULL;
    /* Otherwise a rare case would be the first to read it. */
    if (e->instruction->sources->kind == OPERAND_REGISTER)
        emit_read_register(e, e->instruction->sources->index);
    return &ahead->next++->reach;
}
