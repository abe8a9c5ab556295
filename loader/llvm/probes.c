/* What measured code does for the model (device/abi/sheet.h). Each block counts its turns, and leaves its
 * addresses in slots. It calls the engine only in a burst of a sampled warp, or when an address may be among
 * those sampled for the L2; so most turns cost a few scalar instructions. */
#include <stdlib.h>
#include <sys/param.h>

#include "device/abi/texture.h"
#include "loader/llvm/emit.h"
#include "loader/sheet/sheet.h"

enum { MOST_UNFILLED = 16 };

/* Addresses for a slot, or for one row of it. */
struct filling {
    const struct noted_access *noted;
    value addresses;
    int64_t at;
};

struct probe_emitter {
    value meets; /* Whether an access of the block may meet a sampled line; NULL if it has none so far. */
    value path;  /* In a strip: the slot for the warp's legs. */
    /* The block's latest addresses are looked at when it ends, and stored only if the engine is called. */
    struct filling unfilled[MOST_UNFILLED];
    unsigned unfilled_count;
};

void emit_probe_prologue(struct emitter *e) {
    e->probe = ARENA_NEW(e->function->kernel->arena, struct probe_emitter, 1);
    if (e->runs_strips) e->probe->path = emit_slot(e, t_int(64));
    uint32_t bytes = 0;
    FOR_EACH_BLOCK (e->function, block) bytes = MAX(bytes, block->note->slot_bytes);
    e->slots = emit_slot(e, LLVMArrayType2(t_int(8), bytes));
    LLVMSetAlignment(e->slots, 64);
}

static void call_if(struct emitter *e, value condition) {
    e->probe->meets = e->probe->meets ? v_or(e->probe->meets, condition) : condition;
}

/* Whether the bytes from `low` to `high` past an address may meet a sampled line. Past the last byte, the
 * phase has then wrapped around a short while ago. */
static void watch(struct emitter *e, value address, int64_t low, int64_t high) {
    uint64_t reach = (uint64_t)(high - low + LINE_BYTES) * SAMPLE_STEP;
    if (reach > INT32_MAX) {
        call_if(e, v_int(1, true));
        return;
    }
    value phase = v_add_n(v_mul_n(v_zext(address, 32), SAMPLE_STEP), sample_phase((uint64_t)high));
    value meets = v_icmp(LLVMIntULT, phase, v_add_n(EMIT_BLOCK_FIELD(e, t_int(32), sample_limit), reach));
    call_if(e, v_is_vector(meets) ? v_is_set(v_to_mask(meets)) : meets);
}

static void watch_unfilled(struct emitter *e) {
    for (const struct filling *filling = e->probe->unfilled;
         filling < e->probe->unfilled + e->probe->unfilled_count; filling++) {
        const struct noted_access *noted = filling->noted;
        const struct sheet_access *access = &noted->access;
        int64_t extent = access->stride * (e->row_lanes - 1);
        if (access->form == SLOT_LANES)
            watch(e, filling->addresses, noted->low, noted->high);
        else if (access->form != SLOT_ROWS || access->space > SPACE_GLOBAL)
            continue;
        else if (llabs(access->stride) <= LINE_BYTES)
            watch(e, filling->addresses, noted->low + MIN(extent, 0), noted->high + MAX(extent, 0));
        else
            watch(
                e,
                v_add(v_zext(filling->addresses, 32), v_mul_n(v_lane_numbers(32), (uint64_t)access->stride)),
                noted->low, noted->high);
    }
}

static void fill_now(struct emitter *e) {
    struct probe_emitter *probe = e->probe;
    for (const struct filling *filling = probe->unfilled; filling < probe->unfilled + probe->unfilled_count;
         filling++)
        v_store(filling->addresses, v_offset_n(e->slots, filling->noted->access.slot + filling->at),
                v_is_vector(filling->addresses) ? 64 : 8);
    probe->unfilled_count = 0;
}

static void fill(struct emitter *e, const struct noted_access *noted, value addresses, int64_t at) {
    if (e->probe->unfilled_count == MOST_UNFILLED) {
        watch_unfilled(e);
        fill_now(e);
    }
    e->probe->unfilled[e->probe->unfilled_count++] = (struct filling){noted, addresses, at};
}

static void fill_rows(struct emitter *e, const struct noted_access *noted) {
    enum type type = noted->access.space <= SPACE_GLOBAL ? TYPE_U64 : TYPE_U32;
    for (unsigned row = 0; row < noted->access.rows; row++)
        fill(e, noted, v_zext(emit_source_base(e, noted->source, row, type), 64), 8 * (int64_t)row);
}

static value texel_addresses(struct emitter *e) {
    const struct ir_instruction *instruction = e->instruction;
    bool of_surface = instruction->op != OP_TEX && instruction->op != OP_TLD4;
    enum geometry geometry = (enum geometry)(instruction->geometry - DOT_1D);
    union texel_query query = {.layered = geometry_is_layered(geometry),
                               .coordinates = geometry_coordinates(geometry),
                               .of_surface = of_surface,
                               .by_bytes = of_surface && !e->instruction->is_formatted,
                               .by_floats = !of_surface && instruction->types[1] == TYPE_F32};
    emit_service(e, "service_locate_texels", query.bits);
    return emit_get_plane(e, PLANE_OBJECT, t_int(64));
}

static value first_of(struct emitter *e, value v) { return v_zext(emit_first_active(e, v, WHOLE_WARP), 64); }

static void fill_whole(struct emitter *e, const struct noted_access *noted) {
    const struct sheet_access *access = &noted->access;
    value length = v_i64((uint64_t)access->stride);
    unsigned n;
    if (access->form == SLOT_SPAN)
        length = first_of(e, emit_source_as(e, 2, TYPE_U32));
    else if (ir_group(e->instruction, 2, &n))
        length = v_lshr_n(
            v_mul_n(first_of(e, emit_source_as(e, n, TYPE_U32)), type_bits(e->instruction->types[0])), 3);
    value address = first_of(e, emit_address(e, noted->source, access->space));
    fill(e, noted, address, 0);
    fill(e, noted, length, 8);
    if (access->space == SPACE_GLOBAL) call_if(e, v_int(1, true));
    if (access->space == SPACE_GENERIC)
        call_if(e, v_icmp_n(LLVMIntUGE, v_sub_n(address, ABI_SHARED_WINDOW), ABI_WINDOW_BYTES));
}

/* Tells the clock how far the loop's test still is from its deadline. */
static void tell_gap(struct emitter *e) {
    const struct ir_instruction *test = e->instruction, *branch = ir_terminator(e->block);
    if (test->op != OP_SETP || test->source_count != 2 || !type_is_integer(test->types[0]) ||
        test != sole_definition(e->function,
                                &(struct ir_operand){OPERAND_REGISTER, .index = branch->sources->index}))
        return;
    value gap = v_sub(emit_source(e, 0), emit_source(e, 1));
    if (!v_is_vector(gap)) v_store(v_resize(gap, 64, true), V_FIELD(e->warp, struct abi_warp, clock_gap), 8);
}

void emit_probe_accesses(struct emitter *e) {
    const struct ir_instruction *instruction = e->instruction;
    for (unsigned i = 0; i < instruction->note->access_count; i++) {
        const struct noted_access *noted = &instruction->note->accesses[i];
        if (!noted->fills_slot) continue;
        if (noted->access.form == SLOT_ROWS) {
            fill_rows(e, noted);
        } else if (noted->access.action == ACCESS_OPERAND && instruction->types[0] == TYPE_F64) {
            value top = v_lshr_n(emit_source_as(e, noted->source, TYPE_U64), 32);
            fill(e, noted, v_spread(v_zext(top, 32)), 0);
        } else if (noted->access.form == SLOT_OFFSETS) {
            fill(e, noted, v_spread(emit_source_as(e, noted->source, TYPE_U32)), 0);
        } else if (noted->access.form == SLOT_LANES) {
            value addresses = instruction->op >= OP_TEX && instruction->op <= OP_SURED
                                  ? texel_addresses(e)
                                  : v_spread(emit_source_as(e, noted->source, TYPE_U64));
            fill(e, noted, addresses, 0);
        } else if (noted->access.form == SLOT_BOX) {
            call_if(e, v_int(1, true));
        } else {
            fill_whole(e, noted);
        }
    }
}

void emit_probe_instruction(struct emitter *e) {
    if (!e->has_probed) emit_probe_accesses(e);
    if (e->block->note->has_deadline) tell_gap(e);
    if (e->instruction->op == OP_NANOSLEEP && !e->block->note->leg.awaits)
        emit_service_on(e, "service_sleep", e->mask, e->planes, first_of(e, emit_source_as(e, 0, TYPE_U32)));
}

static value counter_of(const struct emitter *e) {
    return v_offset_n(v_load_fixed(t_pointer(), V_FIELD(e->warp, struct abi_warp, turns)),
                      8 * (int64_t)e->block->note->number);
}

static void extend_path(const struct emitter *e) {
    uint32_t number = e->block->note->number;
    value path = number ? v_load(t_int(64), e->probe->path, 8) : v_i64(0);
    v_store(v_or_n(path, UINT64_C(1) << number), e->probe->path, 8);
}

/* Returns where to go on after what is only done while measuring. */
static LLVMBasicBlockRef if_measuring(const struct emitter *e) {
    if (!e->is_oblivious) return NULL;
    LLVMBasicBlockRef measures = build_block("measures"), after = build_block("measured");
    build_branch(v_is_set(EMIT_BLOCK_FIELD(e, t_int(32), measures)), measures, after);
    build_at(measures);
    return after;
}

static void end_if(LLVMBasicBlockRef after) {
    if (!after) return;
    build_jump(after);
    build_at(after);
}

void emit_probe_path(struct emitter *e) {
    LLVMBasicBlockRef after = if_measuring(e);
    value field = V_FIELD(e->warp, struct abi_warp, turns), place = v_load(t_pointer(), field, 8);
    v_store(v_load(t_int(64), e->probe->path, 8), place, 8);
    v_store(v_offset_n(place, 8), field, 8);
    end_if(after);
}

static value is_in_burst(const struct emitter *e, value burst) {
    if (e->runs_strips) return v_int(1, true);
    value turns = v_load(t_int(32), counter_of(e), 8);
    LLVMSetVolatile(turns, true); /* So that the usual way only increments memory. */
    return v_icmp(LLVMIntULT, v_and_n(v_sub_n(turns, 1), BURST_PERIOD - 1), burst);
}

static void call_engine(struct emitter *e, LLVMBasicBlockRef called) {
    watch_unfilled(e);
    LLVMBasicBlockRef call = build_block("probe");
    if (e->probe->meets) {
        LLVMBasicBlockRef usual = build_rarely(e->probe->meets);
        build_jump(call);
        build_at(usual);
    }
    value burst = EMIT_BLOCK_FIELD(e, t_int(32), burst);
    LLVMBasicBlockRef after = build_rarely(v_is_set(burst));
    build_branch(is_in_burst(e, burst), call, after);
    build_at(call);
    fill_now(e);
    emit_service_on(e, "service_probe", e->mask, e->slots, v_i64(e->block->note->number));
    build_jump(called ? called : after);
    build_at(after);
}

void emit_probe_block(struct emitter *e, LLVMBasicBlockRef called) {
    const struct sheet_leg *leg = &e->block->note->leg;
    if (e->runs_strips) extend_path(e);
    LLVMBasicBlockRef after = if_measuring(e);
    if (!e->runs_strips) v_store(v_add_n(v_load(t_int(64), counter_of(e), 8), 1), counter_of(e), 8);
    if (!leg->awaits && leg->weight) call_engine(e, called);
    end_if(after);
    e->probe->meets = NULL;
    e->probe->unfilled_count = 0;
}
