#include "loader/llvm/bays.h"

enum { MOST_BAYS = 96, MOST_PLANES = 256, BAYS_OF_INSTRUCTION = 4 };

struct bays {
    value planes;
    unsigned plane_count, planes_in_use, count;
    uint32_t epoch;
    struct bay at[MOST_BAYS + BAYS_OF_INSTRUCTION];
};

void bays_start(struct emitter *e) {
    if (!e->bays) {
        e->bays = ARENA_NEW(e->function->kernel->arena, struct bays, 1);
        e->bays->planes = emit_slot(e, LLVMArrayType2(t_int(8), LANE_PLANE_BYTES));
        LLVMSetAlignment(e->bays->planes, 64);
    }
    struct bays *bays = e->bays;
    if (bays->epoch != e->epoch || bays->count > MOST_BAYS || bays->planes_in_use > MOST_PLANES)
        bays->count = bays->planes_in_use = 0;
    bays->epoch = e->epoch;
}

value bays_plane(const struct emitter *e, unsigned plane) {
    return v_offset_n(e->bays->planes, (int64_t)plane * LANE_PLANE_BYTES);
}

unsigned bays_uses_of(const struct emitter *e, const struct ir_operand *operand) {
    return operand->kind == OPERAND_REGISTER ? e->function->registers[operand->index].uses : 1;
}

static unsigned planes_for(const struct bay_contents *contents) {
    return contents->role == BAY_SUMS ? 1 + (contents->count * contents->bits + 63) / 64
                                      : bays_planes_of_factor(contents->count);
}

static value place_of(const struct emitter *e, const struct bay *bay, unsigned n) {
    if (bay->contents.role != BAY_SUMS) return bays_plane(e, bay->first_plane + 1 + n);
    return v_offset_n(bays_plane(e, bay->first_plane + 1), (int64_t)n * bay->contents.bits / 8 * ABI_LANES);
}

struct bay *bays_take(struct emitter *e, struct bay_contents contents, unsigned uses) {
    struct bays *bays = e->bays;
    unsigned planes = planes_for(&contents);
    struct bay *bay = bays->at, *end = bay + bays->count;
    while (bay < end && (bay->uses || bay->planes != planes || bay->user == e->instruction)) bay++;
    if (bay == end) {
        bays->count++;
        bay->first_plane = bays->planes_in_use;
        bays->planes_in_use += planes;
        if (bays->planes_in_use > bays->plane_count)
            LLVMSetOperand(bays->planes, 0, v_i32(bays->plane_count = bays->planes_in_use));
    }
    *bay = (struct bay){contents, bay->first_plane, planes, uses, BAY_FORM_COUNT, e->instruction};
    return bay;
}

static value bits_behind(value v) {
    while (LLVMIsABitCastInst(v) && v_bits(LLVMGetOperand(v, 0)) == v_bits(v)) v = LLVMGetOperand(v, 0);
    return v;
}

static bool holds(const struct bay *bay, const struct bay_contents *contents) {
    bool same = bay->contents.role == contents->role && bay->contents.count == contents->count;
    for (unsigned n = 0; same && n < contents->count; n++)
        same = bay->contents.values[n] == contents->values[n];
    return same;
}

struct bay *bays_fill(struct emitter *e, struct bay_contents contents, unsigned uses) {
    for (unsigned n = 0; n < contents.count; n++) contents.values[n] = bits_behind(contents.values[n]);
    struct bay *bay = e->bays->at, *end = bay + e->bays->count;
    while (bay < end && !holds(bay, &contents)) bay++;
    if (bay == end) {
        bay = bays_take(e, contents, uses);
        for (unsigned n = 0; n < contents.count; n++)
            v_store(v_spread(contents.values[n]), place_of(e, bay, n), 64);
    }
    bay->uses -= bay->uses > 0;
    bay->user = e->instruction;
    return bay;
}

/* It is loaded as the register's own type, since bytecode would count a cast as a use. */
void bays_give(struct emitter *e, struct bay *bay, unsigned n, unsigned result) {
    const struct ir_operand *operand = &e->instruction->results[result];
    if (operand->kind != OPERAND_REGISTER) return;
    enum type type = e->function->registers[operand->index].type;
    LLVMTypeRef element = type_bits(type) == bay->contents.bits ? emit_type(type) : t_int(bay->contents.bits);
    if (!bay->contents.values[n]) bay->contents.values[n] = v_load(t_lanes(element), place_of(e, bay, n), 64);
    emit_result(e, result, bay->contents.values[n]);
}
