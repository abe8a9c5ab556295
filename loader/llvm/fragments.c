/* Fragments, and the instructions that move them: wmma.load, wmma.store, ldmatrix, stmatrix and movmatrix
 * (PTX ISA 9.7.14.4 and 9.7.14.5). The manual leaves wmma's layouts open; these are Hopper's. */
#include "loader/llvm/fragments.h"

#include "loader/llvm/bays.h"

struct extents fragment_extents(const struct emitter *e) {
    unsigned m = e->instruction->extents.m, n = e->instruction->extents.n, k = e->instruction->extents.k;
    return n > m ? (struct extents){n, m, k, true} : (struct extents){m, n, k, false};
}

enum matrix_element fragment_element(enum type type) {
    static const uint8_t elements[TYPE_COUNT] = {
        [TYPE_F16] = MATRIX_F16,   [TYPE_BF16] = MATRIX_BF16, [TYPE_TF32] = MATRIX_TF32,
        [TYPE_E4M3] = MATRIX_E4M3, [TYPE_E5M2] = MATRIX_E5M2, [TYPE_S8] = MATRIX_S8,
        [TYPE_U8] = MATRIX_U8,     [TYPE_S4] = MATRIX_S4,     [TYPE_U4] = MATRIX_U4,
        [TYPE_B1] = MATRIX_B1,     [TYPE_E3M2] = MATRIX_E3M2, [TYPE_E2M3] = MATRIX_E2M3,
        [TYPE_E2M1] = MATRIX_E2M1, [TYPE_F64] = MATRIX_F64};
    return elements[type];
}

/* It is made of 16-row parts, each with its upper and lower tile in turn. */
unsigned fragment_left_register(struct extents extents, unsigned depth, unsigned tile, unsigned along) {
    return extents.m == MATRIX_LINES ? along : (tile / 2 * depth + along) * 2 + tile % 2;
}

struct fragment {
    struct extents extents;
    union matrix_move form;
    enum bay_role role;
    enum type word; /* Of a register. */
    unsigned tile_registers, registers;
};

static struct fragment describe(const struct emitter *e) {
    enum type type = e->instruction->types[0];
    bool is_sum = e->instruction->matrix >= DOT_C, is_b = e->instruction->matrix == DOT_B;
    bool by_rows = e->instruction->layout == DOT_ROW;
    struct extents extents = fragment_extents(e);
    struct fragment fragment = {extents, .word = type == TYPE_F64   ? TYPE_F64
                                                 : type == TYPE_F32 ? TYPE_F32
                                                                    : TYPE_B32};
    fragment.role = is_sum ? BAY_SUMS : is_b == extents.swapped ? BAY_LEFT : BAY_RIGHT;
    fragment.tile_registers = is_sum && type != TYPE_F16 ? 2 : 1;

    union matrix_move *form = &fragment.form;
    form->space = e->instruction->space;
    form->element_bytes = type_bits(type) / 8;
    form->line_bytes = MATRIX_QUAD * fragment.tile_registers * type_bits(fragment.word) / 8;
    form->tiles_across = (fragment.role == BAY_RIGHT ? extents.n : extents.m) / MATRIX_LINES;
    form->tiles_along = (is_sum ? extents.n : extents.k) * type_bits(type) / 8 / form->line_bytes;
    form->transposed = by_rows == (is_sum ? extents.swapped : is_b);
    /* The manual asks for more, but the hardware needs only what each lane's own access does. */
    form->alignment = !form->transposed          ? form->line_bytes / MATRIX_QUAD
                      : form->element_bytes == 2 ? 4
                                                 : form->element_bytes;
    fragment.registers = !is_sum && type == TYPE_F16
                             ? FRAGMENT_HALF_REGISTERS
                             : form->tiles_across * form->tiles_along * fragment.tile_registers;
    return fragment;
}

static unsigned first_register(const struct fragment *fragment, unsigned tile) {
    unsigned depth = fragment->form.tiles_along, across = tile / depth, along = tile % depth;
    switch (fragment->role) {
    case BAY_LEFT: return fragment_left_register(fragment->extents, depth, across, along);
    case BAY_RIGHT: return fragment_right_register(depth, across, along);
    default: return (along * fragment->form.tiles_across + across) * fragment->tile_registers;
    }
}

static value uniform_source(struct emitter *e, unsigned n, enum type type) {
    return emit_first_active(e, emit_source_as(e, n, type), WHOLE_WARP);
}

static void put_place(struct emitter *e, struct fragment *fragment, value plane) {
    union matrix_move *form = &fragment->form;
    unsigned n, bits = type_bits(e->instruction->types[0]);
    value stride = v_i64(form->transposed ? MATRIX_LINES * form->tiles_across * form->element_bytes
                                          : form->tiles_along * form->line_bytes);
    if (ir_group(e->instruction, 2, &n))
        stride = v_lshr_n(v_mul_n(v_zext(uniform_source(e, n, TYPE_U32), 64), bits), 3);
    /* The GPU reads these with ldmatrix. For all others it counts the stride in whole accesses. */
    if (form->space == SPACE_SHARED && fragment->role != BAY_SUMS &&
        (bits == 16 || (bits < 16 && !form->transposed)))
        form->alignment = MATRIX_LINE_BYTES;
    else
        stride = v_and_n(stride, -(uint64_t)form->alignment);
    v_store(emit_first_active(e, emit_address(e, 0, form->space), WHOLE_WARP), plane, 8);
    v_store(stride, v_offset_n(plane, sizeof(uint64_t)), 8);
}

static value tile_pointer(struct emitter *e, const struct fragment *fragment, unsigned tile) {
    unsigned planes = matrix_planes_of_tile(fragment->form.line_bytes);
    emit_plane(e, (tile + 1) * planes); /* Reserves its last. */
    return emit_plane(e, 1 + tile * planes);
}

static const char *choose_loader(const struct emitter *e, union matrix_move *form) {
#define LOAD(name, element, line, across, along, turned)                                                    \
    if (form->element_bytes == (element) && form->line_bytes == (line) && form->tiles_across == (across) && \
        form->tiles_along == (along) && form->transposed == (turned))                                       \
        return e->variant.basic_vectors ? "service_load_factor_basic" : "service_load_factor_wide";         \
    form->kind++;
    BAY_LOADS(LOAD)
#undef LOAD
    return "service_load_tiles";
}

static void emit_factor_load(struct emitter *e, struct fragment *fragment) {
    unsigned tiles = fragment->form.tiles_across * fragment->form.tiles_along;
    bays_start(e);
    struct bay *bay =
        bays_take(e, (struct bay_contents){fragment->role, tiles, .bits = type_bits(fragment->word)},
                  bays_uses_of(e, e->instruction->results));
    value planes = bays_plane(e, bay->first_plane);
    put_place(e, fragment, planes);
    const char *loader = choose_loader(e, &fragment->form);
    emit_service_on(e, loader, e->mask, planes, v_i64(fragment->form.bits));
    for (unsigned tile = 0; tile < tiles; tile++)
        for (unsigned n = first_register(fragment, tile); n < fragment->registers; n += tiles)
            bays_give(e, bay, tile, n);
}

static void emit_fragment_load(struct emitter *e) {
    struct fragment fragment = describe(e);
    if (fragment.role != BAY_SUMS) {
        emit_factor_load(e, &fragment);
        return;
    }
    unsigned tiles = fragment.form.tiles_across * fragment.form.tiles_along, step = fragment.tile_registers;
    put_place(e, &fragment, emit_plane(e, 0));
    emit_service(e, "service_load_tiles", fragment.form.bits);
    for (unsigned tile = 0; tile < tiles; tile++) {
        value whole = v_load(LLVMVectorType(emit_type(fragment.word), step * ABI_LANES),
                             tile_pointer(e, &fragment, tile), 64);
        for (unsigned part = 0; part < step; part++)
            emit_result(e, first_register(&fragment, tile) + part, v_slice(whole, part, step, ABI_LANES));
    }
}

static void emit_fragment_store(struct emitter *e) {
    struct fragment fragment = describe(e);
    unsigned first = emit_first_source(e, 1);
    int in_turn[2 * ABI_LANES];
    for (int i = 0; i < 2 * ABI_LANES; i++) in_turn[i] = i % 2 * ABI_LANES + i / 2;
    for (unsigned tile = 0; tile < fragment.registers / fragment.tile_registers; tile++) {
        unsigned n = first + first_register(&fragment, tile);
        value whole = v_spread(emit_source_as(e, n, fragment.word));
        if (fragment.tile_registers == 2)
            whole =
                v_shuffle(whole, v_spread(emit_source_as(e, n + 1, fragment.word)), in_turn, 2 * ABI_LANES);
        v_store(whole, tile_pointer(e, &fragment, tile), 64);
    }
    put_place(e, &fragment, emit_plane(e, 0));
    emit_service(e, "service_store_tiles", fragment.form.bits);
}

static unsigned stored_bits(const struct ir_instruction *instruction) {
    if (!instruction->packing) return type_bits(instruction->types[0]);
    return instruction->packing == DOT_B4X16 ? 4 : 6;
}

static void emit_lines(struct emitter *e, bool stores) {
    union matrix_lines form = {0};
    form.space = e->instruction->space;
    form.tiles = (uint8_t)ir_tile_count(e->instruction);
    form.transposed = e->instruction->transposes;
    form.element_bits = (uint8_t)stored_bits(e->instruction);
    bool of_bytes = form.element_bits < 16;
    unsigned first = stores ? emit_first_source(e, 1) : 0;
    emit_put_plane(e, 0, emit_address(e, 0, form.space));
    for (unsigned n = 0; stores && n < form.tiles; n++)
        emit_put_plane(e, 1 + n, emit_source_as(e, first + n, TYPE_B32));
    emit_service(e,
                 stores                     ? of_bytes ? "service_store_byte_lines" : "service_store_lines"
                 : of_bytes                 ? "service_load_byte_lines"
                 : e->variant.basic_vectors ? "service_load_lines_basic"
                                            : "service_load_lines_wide",
                 form.bits);
    for (unsigned n = 0; !stores && n < form.tiles; n++)
        emit_result(e, n, emit_get_plane(e, 1 + n, t_int(32)));
}

static void emit_transposition(struct emitter *e) {
    emit_put_plane(e, 0, emit_source_as(e, 0, TYPE_B32));
    emit_service(e, "service_transpose", 0);
    emit_result(e, 0, emit_get_plane(e, 0, t_int(32)));
}

void emit_fragments(struct emitter *e) {
    enum op op = e->instruction->op;
    emit_meet(e, v_i32(ABI_ALL_LANES), NULL);
    switch (op) {
    case OP_WMMA_LOAD: emit_fragment_load(e); break;
    case OP_WMMA_STORE: emit_fragment_store(e); break;
    case OP_MOVMATRIX: emit_transposition(e); break;
    default: emit_lines(e, op == OP_STMATRIX);
    }
}
