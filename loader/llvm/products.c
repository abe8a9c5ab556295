/* wmma.mma, mma and mma.sp (PTX ISA 9.7.14.4 to 9.7.14.6). The work is done by device/engine/matrix,
 * since kernels have hundreds of these, and inline code would take LLVM seconds. Where Hopper has no
 * instruction for a form, we take the steps that ptxas puts in its place. */
#include <sys/param.h>

#include "loader/llvm/bays.h"
#include "loader/llvm/fragments.h"

enum { OPERAND_A = 1, OPERAND_B, OPERAND_C, OPERAND_METADATA, OPERAND_SELECTOR };

struct product {
    enum type d, a, b, c;
    struct extents extents;
    unsigned row_tiles, column_tiles;
};

static struct product read_types(const struct emitter *e) {
    const enum type *types = e->instruction->types;
    if (e->instruction->op == OP_WMMA_MMA && !types[2])
        return (struct product){.d = types[0], .a = TYPE_F16, .b = TYPE_F16, .c = types[1]};
    return (struct product){.d = types[0], .a = types[1], .b = types[2], .c = types[3]};
}

/* Returns the plane that follows. */
static unsigned put_group(struct emitter *e, unsigned group, enum type type, unsigned plane) {
    unsigned first, count = ir_group(e->instruction, group, &first);
    for (unsigned i = 0; i < count; i++) {
        value source = emit_source_as(e, first + i, type);
        emit_put_plane(e, plane + i, type == TYPE_U16 ? v_zext(source, 32) : source);
    }
    return plane + count;
}

static void convert_halves(struct emitter *e, const char *service, unsigned plane, unsigned count) {
    union matrix_halves form = {0};
    form.first_plane = (uint8_t)plane;
    form.planes = (uint8_t)count;
    emit_plane(e, plane + count - 1); /* Reserves it. */
    emit_service(e, service, form.bits);
}

/* An operand's elements get a plane each, with f16 widened to f32. */
static void put_elements(struct emitter *e, unsigned group, enum type type, unsigned plane) {
    if (type != TYPE_F16) {
        put_group(e, group, type, plane);
        return;
    }
    unsigned first, count = ir_group(e->instruction, group, &first);
    for (unsigned i = 0; i < count; i++)
        emit_put_plane(e, plane + 2 * i, emit_source_as(e, first + i, TYPE_B32));
    convert_halves(e, "service_widen_sums", plane, 2 * count);
}

static void take_sums(struct emitter *e, enum type type, unsigned plane) {
    bool half = type == TYPE_F16;
    unsigned count = e->instruction->result_count;
    if (half) convert_halves(e, "service_narrow_sums", plane, 2 * count);
    for (unsigned n = 0; n < count; n++)
        emit_result(e, n, emit_get_plane(e, plane + (n << half), emit_type(half ? TYPE_B32 : type)));
}

static void emit_quads(struct emitter *e, const struct product *product) {
    enum { DEPTH = 4, FACTORS = 2 * DEPTH };
    put_elements(e, OPERAND_A, TYPE_F16, 0);
    put_elements(e, OPERAND_B, TYPE_F16, DEPTH);
    put_elements(e, OPERAND_C, product->c, FACTORS);
    union matrix_quads form = {0};
    form.a_by_columns = e->instruction->layout == DOT_COL;
    form.b_by_rows = e->instruction->layout_of_b == DOT_B_ROW;
    form.half_addends = product->c == TYPE_F16;
    form.half_results = product->d == TYPE_F16;
    emit_service(e, "service_multiply_quads", form.bits);
    take_sums(e, product->d, FACTORS);
}

static union matrix_product describe(const struct emitter *e, const struct product *product) {
    enum op op = e->instruction->op;
    union matrix_product form = {0};
    form.a = fragment_element(product->extents.swapped ? product->b : product->a);
    form.b = fragment_element(product->extents.swapped ? product->a : product->b);
    form.row_tiles = product->row_tiles;
    form.column_tiles = product->column_tiles;
    form.depth = product->extents.k * MIN(type_bits(product->a), 32) / 8 / MATRIX_LINE_BYTES;
    form.passes = type_is_byte_float(product->a) || (op == OP_WMMA_MMA && product->a == TYPE_TF32) ? 2 : 1;
    form.sparse = op == OP_MMA_SPARSE || op == OP_MMA_ORDERED;
    form.saturates = e->instruction->stays_finite;
    form.half_sums = product->c == TYPE_F16 && product->d == TYPE_F16;
    form.exclusive = e->instruction->operation == DOT_XOR;
    if (!form.sparse) return form;
    const struct ir_operand *selector = &e->instruction->sources[emit_first_source(e, OPERAND_SELECTOR)];
    form.selector = selector->value;
    return form;
}

/* The first source of the factor that takes a role. */
static unsigned factor_source(const struct emitter *e, const struct product *product, enum bay_role role) {
    return emit_first_source(e, product->extents.swapped == (role == BAY_LEFT) ? OPERAND_B : OPERAND_A);
}

static struct bay_contents read_factor(struct emitter *e, const struct product *product,
                                       union matrix_product form, enum bay_role role) {
    unsigned depth = role == BAY_LEFT ? matrix_depth_of_a(form) : form.depth;
    enum type word = product->a == TYPE_F64 ? TYPE_F64 : TYPE_B32;
    struct bay_contents factor = {role, depth * (role == BAY_LEFT ? form.row_tiles : form.column_tiles),
                                  .bits = type_bits(word)};
    for (unsigned i = 0; i < factor.count; i++) {
        unsigned n = role == BAY_LEFT ? fragment_left_register(product->extents, depth, i / depth, i % depth)
                                      : fragment_right_register(depth, i / depth, i % depth);
        factor.values[i] = emit_source_as(e, factor_source(e, product, role) + n, word);
    }
    return factor;
}

static void put_factors(struct emitter *e, const struct product *product, union matrix_product form) {
    unsigned plane = 0;
    for (enum bay_role role = BAY_LEFT; role <= BAY_RIGHT; role++) {
        struct bay_contents factor = read_factor(e, product, form, role);
        for (unsigned i = 0; i < factor.count; i++) emit_put_plane(e, plane++, factor.values[i]);
    }
    if (form.sparse)
        emit_put_plane(e, matrix_plane_of_metadata(form),
                       emit_source_as(e, emit_first_source(e, OPERAND_METADATA), TYPE_B32));
}

static void emit_in_bays(struct emitter *e, const struct product *product, enum bay_form form) {
    bays_start(e);
    struct bay *factors[2];
    for (enum bay_role role = BAY_LEFT; role <= BAY_RIGHT; role++)
        factors[role] = bays_fill(e, read_factor(e, product, bays_product(form), role),
                                  bays_uses_of(e, &e->instruction->sources[factor_source(e, product, role)]));
    enum type word = product->c == TYPE_F16 ? TYPE_B32 : product->c;
    struct bay_contents sums = {BAY_SUMS, e->instruction->result_count, .bits = type_bits(word)},
                        addends = sums;
    for (unsigned n = 0; n < sums.count; n++)
        addends.values[n] = emit_source_as(e, emit_first_source(e, OPERAND_C) + n, word);

    union bays_detail detail = {0};
    detail.form = form;
    detail.a = factors[BAY_LEFT]->first_plane;
    detail.b = factors[BAY_RIGHT]->first_plane;
    detail.is_a_new = factors[BAY_LEFT]->prepared_for != form;
    detail.is_b_new = factors[BAY_RIGHT]->prepared_for != form;
    factors[BAY_LEFT]->prepared_for = factors[BAY_RIGHT]->prepared_for = form;
    struct bay *given = bays_fill(e, addends, 1), *results = bays_take(e, sums, 1);
    detail.addends = given->first_plane;
    detail.are_addends_new = given->prepared_for != form;
    results->prepared_for = form;
    detail.sums = results->first_plane;
    detail.rounding = product->a == TYPE_F64 ? emit_rounding(e) : ROUND_NEAREST;
    emit_service_on(e,
                    e->variant.basic_vectors ? "service_multiply_bays_basic" : "service_multiply_bays_wide",
                    e->mask, bays_plane(e, 0), v_i64(detail.bits));
    for (unsigned n = 0; n < sums.count; n++) bays_give(e, results, n, n);
}

static void emit_by_tiles(struct emitter *e, const struct product *product) {
    union matrix_product form = describe(e, product);
    for (enum bay_form common = 0; common < BAY_FORM_COUNT && product->c == product->d; common++)
        if (bays_product(common).bits == form.bits) {
            emit_in_bays(e, product, common);
            return;
        }
    unsigned count = 2 * form.row_tiles * form.column_tiles, first = matrix_plane_of_sums(form);
    bool adds_last = type_is_byte_float(product->a); /* To the finished product, and rounding to nearest. */
    unsigned addends = adds_last ? matrix_plane_of_metadata(form) + 1 : first;
    put_factors(e, product, form);
    put_elements(e, OPERAND_C, product->c, addends);
    for (unsigned i = 0; adds_last && i < count; i++) emit_put_plane(e, first + i, v_i32(0));
    emit_service(e, e->variant.basic_vectors ? "service_multiply_basic" : "service_multiply_wide", form.bits);
    for (unsigned i = 0; adds_last && i < count; i++) {
        value sum =
            v_fadd(emit_get_plane(e, first + i, t_float(32)), emit_get_plane(e, addends + i, t_float(32)));
        emit_put_plane(e, first + i, v_select(v_is_nan(sum), v_as_float(v_i32(INT32_MAX)), sum));
    }
    take_sums(e, product->d, first);
}

static unsigned scales_of(const struct ir_instruction *instruction) {
    if (instruction->scale_count) return 1U << (instruction->scale_count - DOT_1X);
    return instruction->kind == DOT_MXF4 ? 2 : instruction->kind == DOT_MXF8F6F4;
}

static void emit_small(struct emitter *e, const struct product *product) {
    union matrix_small_product form = {0};
    form.a = fragment_element(product->a);
    form.b = fragment_element(product->b);
    form.scales = (uint8_t)scales_of(e->instruction);
    form.has_fine_scales = e->instruction->has_fine_scales;
    form.has_nibbles = ir_element_bits(e->instruction, product->a) < 8;
    form.sparse = e->instruction->op == OP_MMA_ORDERED;
    form.half_sums = product->d == TYPE_F16;
    put_group(e, OPERAND_A, TYPE_B32, SMALL_PLANE_A);
    put_group(e, OPERAND_B, TYPE_B32, SMALL_PLANE_B);
    if (form.sparse) put_group(e, OPERAND_METADATA, TYPE_B32, SMALL_PLANE_METADATA);
    for (unsigned side = 0; form.scales && side < 2; side++) {
        unsigned group = 1 + (form.sparse ? OPERAND_SELECTOR : OPERAND_C) + 2 * side;
        unsigned plane = side ? SMALL_PLANE_SCALES_OF_B : SMALL_PLANE_SCALES_OF_A;
        put_group(e, group, TYPE_B32, plane);
        put_group(e, group + 1, TYPE_U16, plane + 1);
    }
    put_elements(e, OPERAND_C, product->c, SMALL_PLANE_SUMS);
    emit_service(e, "service_multiply_small", form.bits);
    take_sums(e, product->d, SMALL_PLANE_SUMS);
}

void emit_products(struct emitter *e) {
    enum op op = e->instruction->op;
    emit_meet(e, v_i32(ABI_ALL_LANES), NULL);
    struct product product = read_types(e);
    if (op == OP_MMA && product.a == TYPE_F16 && e->instruction->extents.m == 8) {
        emit_quads(e, &product);
        return;
    }
    product.extents = fragment_extents(e);
    product.row_tiles = product.extents.m / MATRIX_LINES;
    product.column_tiles = product.extents.n / MATRIX_LINES;
    (e->instruction->kind ? emit_small : emit_by_tiles)(e, &product);
}
