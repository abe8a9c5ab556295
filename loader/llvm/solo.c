/* The scalar form of a span (loader/passes/solos.c). The lanes that come to it run it to its end one by one,
 * and the warp goes on from its exits. Values pass between the two forms through a place in memory for each
 * register, with an element for each lane. */
#include "loader/llvm/solo.h"

enum { LANES_OF_A_TAIL = 2, MOST_SPANS = 12 };

static struct solo_emitter *create(struct emitter *e) {
    struct arena *arena = e->function->kernel->arena;
    uint32_t count = e->function->register_count;
    struct solo_emitter *solo = ARENA_NEW(arena, struct solo_emitter, 1);
    *solo = (struct solo_emitter){.alone = *e,
                                  .function = *e->function,
                                  .places = ARENA_NEW(arena, value, count),
                                  .given = ARENA_NEW(arena, value, count),
                                  .bodies = ARENA_NEW(arena, LLVMBasicBlockRef, e->function->block_count)};
    solo->function.registers = ARENA_NEW(arena, struct ir_register, count);
    for (uint32_t index = 0; index < count; index++)
        solo->function.registers[index] =
            (struct ir_register){.type = e->function->registers[index].type, .shape.kind = SHAPE_SAME_ROWS};
    solo->alone.function = &solo->function;
    solo->alone.registers = ARENA_NEW(arena, struct register_state, count);
    solo->alone.written = ARENA_NEW(arena, uint32_t, count);
    return solo;
}

/* A predicate takes a word. */
static LLVMTypeRef element_of(const struct emitter *e, uint32_t index) {
    enum type type = e->function->registers[index].type;
    return emit_type(type == TYPE_PRED ? TYPE_B32 : type);
}

static value place_of(struct emitter *e, uint32_t index) {
    value *place = &e->solo->places[index];
    return *place ? *place : (*place = emit_slot(e, t_lanes(element_of(e, index))));
}

static value own_place(struct emitter *e, uint32_t index, value lane) {
    return LLVMBuildGEP2(builder, element_of(e, index), place_of(e, index), &lane, 1, "");
}

static value stowed(value v) { return v_bits(v) == 1 ? v_zext(v, 32) : v; }
static value unstowed(const struct emitter *e, uint32_t index, value v) {
    return e->function->registers[index].type == TYPE_PRED ? v_is_set(v) : v;
}

static value own_home(struct emitter *e, uint32_t index) {
    value homes[2 * ABI_MOST_ROWS];
    emit_scalar_homes(&e->solo->alone, index, homes);
    return homes[0];
}

static void give_inputs(struct emitter *e, const struct solo_span *span) {
    FOR_EACH_MEMBER (&span->inputs, index) {
        struct shape shape = e->function->registers[index].shape;
        struct contents *contents = emit_read_register(e, index);
        e->solo->given[index] = shape_is_uniform(shape) ? contents->bases[0] : NULL;
        if (!e->solo->given[index]) v_store(stowed(emit_expand(e, contents, shape)), place_of(e, index), 32);
    }
}

static void start_lane(struct emitter *e, const struct solo_span *span, value lane) {
    FOR_EACH_MEMBER (&span->outputs, index) emit_fill_register(&e->solo->alone, index, LLVMConstNull);
    FOR_EACH_MEMBER (&span->inputs, index) {
        value given = e->solo->given[index];
        LLVMBuildStore(builder,
                       given ? given
                             : unstowed(e, index, v_load(element_of(e, index), own_place(e, index, lane), 1)),
                       own_home(e, index));
    }
}

static void end_lane(struct emitter *e, const struct solo_span *span, value lane) {
    FOR_EACH_MEMBER (&span->outputs, index)
        v_store(stowed(LLVMBuildLoad2(builder, emit_type(e->function->registers[index].type),
                                      own_home(e, index), "")),
                own_place(e, index, lane), 1);
}

/* A scalar is the same only in the lanes that still need it. */
static value lanes_that_need(const struct solo_span *span, const value *leaving, uint32_t index) {
    value lanes = v_i32(0);
    for (size_t i = 0; i < span->exit_count; i++)
        if (span->exits[i] && set_has(&span->exits[i]->live_in, index)) lanes = v_or(lanes, leaving[i]);
    return lanes;
}

static void take_outputs(struct emitter *e, const struct solo_span *span, const value *leaving) {
    const struct ir_block *from = e->block;
    struct ir_block ending = *from;
    value mask = e->mask;
    emit_forget_registers(e);
    FOR_EACH_MEMBER (&span->outputs, index) {
        struct shape shape = e->function->registers[index].shape;
        value all = unstowed(e, index, v_load(t_lanes(element_of(e, index)), place_of(e, index), 32));
        struct contents contents = {.vector = shape_varies(shape) ? all : NULL};
        unsigned rows = shape_varies(shape) ? 0 : emit_row_count(e, shape);
        e->mask = lanes_that_need(span, leaving, index);
        for (unsigned row = 0; row < rows; row++)
            contents.bases[row] = emit_first_active(e, all, rows > 1 ? (int)row : WHOLE_WARP);
        emit_write_register(e, index, contents, shape);
    }
    e->mask = mask;
    ending.live_out = span->outputs;
    e->block = &ending;
    emit_flush_registers(e);
    e->block = from;
}

static LLVMBasicBlockRef way_to(const struct solo_emitter *solo, const struct ir_block *to) {
    for (size_t i = 0; i < solo->span->exit_count; i++)
        if (solo->span->exits[i] == to) return solo->exits[i];
    return solo->bodies[to->index]; // NOLINT(clang-analyzer-core.NullDereference): returning is an exit.
}

static void start_block(struct solo_emitter *solo, const struct ir_block *block) {
    struct emitter *alone = &solo->alone;
    emit_forget_registers(alone);
    alone->block = block;
    solo->prefetched = 0;
    FOR_EACH_MEMBER (&solo->span->inputs, index)
        if (solo->given[index] && !set_has(&solo->span->changed, index))
            emit_read_register(alone, index)->bases[0] = solo->given[index];
}

static void end_block(struct solo_emitter *solo) {
    struct emitter *alone = &solo->alone;
    const struct ir_block *block = alone->block;
    alone->instruction = ir_terminator(block);
    value taken = alone->instruction->source_count ? emit_source_as(alone, 0, TYPE_PRED) : v_int(1, true);
    emit_flush_registers(alone);
    build_branch(taken, way_to(solo, block->successors[0]),
                 way_to(solo, block->successors[block->successor_count - 1]));
}

static void emit_body(struct solo_emitter *solo, const struct ir_block *block) {
    build_at(solo->bodies[block->index]);
    start_block(solo, block);
    FOR_EACH_INSTRUCTION (block, instruction) {
        if (!instruction->next) break;
        struct ir_instruction uniform = *instruction;
        uniform.shape = (struct shape){.kind = SHAPE_SAME_ROWS};
        solo->alone.instruction = &uniform;
        if (ir_effects(instruction) & (READS_MEMORY | ACTS))
            solo_access(solo);
        else
            emit_instruction(&solo->alone);
    }
    end_block(solo);
}

/* Gives the lanes that took each exit. */
static void run_lanes(struct emitter *e, const struct solo_span *span, value *leaving) {
    struct solo_emitter *solo = e->solo;
    LLVMBasicBlockRef start = build_block("lane"), end = build_block("lane_done"),
                      done = build_block("lanes_done");
    value left = emit_slot(e, t_int(32)), slots[SOLO_MOST_EXITS];
    LLVMBuildStore(builder, e->mask, left);
    for (size_t i = 0; i < span->exit_count; i++) {
        solo->exits[i] = build_block("exit");
        LLVMBuildStore(builder, v_i32(0), slots[i] = emit_slot(e, t_int(32)));
    }
    for (uint32_t at = span->first; at <= span->last; at++) solo->bodies[at] = build_block("alone");
    build_jump(start);

    build_at(start);
    value lanes = v_load(t_int(32), left, 4), lane = solo->alone.lane = v_count_zeros("llvm.cttz", lanes);
    LLVMBuildStore(builder, v_and(lanes, v_sub_n(lanes, 1)), left);
    start_lane(e, span, lane);
    start_block(solo, e->block);
    end_block(solo);
    for (uint32_t at = span->first; at <= span->last; at++) emit_body(solo, e->function->blocks[at]);
    for (size_t i = 0; i < span->exit_count; i++) {
        build_at(solo->exits[i]);
        LLVMBuildStore(builder, v_or(v_load(t_int(32), slots[i], 4), v_shl(v_i32(1), lane)), slots[i]);
        build_jump(end);
    }
    build_at(end);
    end_lane(e, span, lane);
    build_branch(v_is_set(v_load(t_int(32), left, 4)), start, done);

    build_at(done);
    for (size_t i = 0; i < span->exit_count; i++)
        leaving[i] = span->exit_count > 1 ? v_load(t_int(32), slots[i], 4) : e->mask;
}

void emit_solo_span(struct emitter *e) {
    const struct solo_span *span = e->block->solo;
    if (build_is_bytecode() || e->solo_spans++ >= MOST_SPANS) return;
    if (!e->solo) e->solo = create(e);
    struct solo_emitter *solo = e->solo;
    solo->span = span;
    solo->alone.before_lanes = build_block("apart");
    LLVMBasicBlockRef together = build_block("together");
    build_branch(span->is_tail ? v_icmp_n(LLVMIntULE, V_MATH("llvm.ctpop", e->mask), LANES_OF_A_TAIL)
                               : v_is_set(EMIT_BLOCK_FIELD(e, t_int(32), runs_alone)),
                 solo->alone.before_lanes, together);
    e->has_trials |= !span->is_tail;

    build_at(solo->alone.before_lanes);
    e->extent.host = NULL; /* The block may have met a better one. */
    solo->extent = access_extent(e, &solo->extent_address);
    solo->alone.mask = e->mask;
    solo->alone.warp = e->warp;
    value leaving[SOLO_MOST_EXITS];
    give_inputs(e, span);
    run_lanes(e, span, leaving);
    if (solo->alone.plane_count > e->plane_count) e->plane_count = solo->alone.plane_count;
    take_outputs(e, span, leaving);
    emit_leave_span(e, span->exits, leaving, span->exit_count);
    build_at(together);
    emit_forget_registers(e);
}
