/* ld and st (PTX ISA 9.7.9.8 to 9.7.9.11). Accesses with a regular shape are inline (rows.c, local.c), and so
 * are the commonest gathers. The rest are calls, since LLVM is ten times slower on code for each lane. */
#include "loader/llvm/access.h"

value emit_address_in_space(struct emitter *e, unsigned n, enum space space) {
    return v_add_n(emit_source_as(e, n, space <= SPACE_GLOBAL ? TYPE_U64 : TYPE_U32),
                   (uint64_t)e->instruction->sources[n].offset);
}

value emit_address(struct emitter *e, unsigned n, enum space space) {
    return v_zext(emit_address_in_space(e, n, space), 64);
}

union abi_access access_detail(const struct emitter *e, const struct access *access) {
    return (union abi_access){.space = access->space,
                              .element_bytes = (uint8_t)access->element_bytes,
                              .elements = (uint8_t)access->elements,
                              .row_lanes = (uint8_t)e->row_lanes,
                              .row_stride = (uint8_t)access->shape.stride};
}

static const char *service_for(union abi_access detail, bool stores) {
#define GATHER(in, by, bytes)                                                                 \
    if (detail.space == SPACE_##in && detail.addressing == BY_##by && detail.elements == 1 && \
        detail.element_bytes == (bytes))                                                      \
        return stores ? "service_scatter_" #in "_" #by "_" #bytes : "service_gather_" #in "_" #by "_" #bytes;
#include "device/abi/gathers.def"
    return stores ? "service_scatter" : "service_gather";
}

void access_by_service(struct emitter *e, const struct access *access) {
    union abi_access detail = access_detail(e, access);
    /* This is mostly a rare case, so what it works out must not stay in the register's cache. */
    const struct ir_operand *address = e->instruction->sources;
    struct contents *cached =
        address->kind == OPERAND_REGISTER ? emit_read_register(e, address->index) : NULL;
    value vector = cached ? cached->vector : NULL;
    access_put_addresses(e, access, &detail);
    if (cached) cached->vector = vector;
    for (unsigned n = 0; access->stores && n < access->elements; n++)
        emit_put_plane(e, 1 + n, access->values[n]);
    emit_service(e, service_for(detail, access->stores), detail.bits);
}

static void access_each_lane(struct emitter *e, const struct access *access) {
    if (access_local_if_agreed(e, access) || access_backwards(e, access) || access_gather(e, access) ||
        access_scatter(e, access))
        return;
    access_by_service(e, access);
    for (unsigned n = 0; !access->stores && n < access->elements; n++)
        emit_result(e, n, emit_get_plane(e, 1 + n, emit_type(access->type)));
}

struct access access_outline(const struct emitter *e) {
    const struct ir_instruction *instruction = e->instruction;
    struct access access = {
        .stores = instruction->op != OP_LD, .space = instruction->space, .shape = emit_source_shape(e, 0)};
    access.ordered = instruction->order || instruction->caching;
    access.type = type_table[instruction->types[0]].element;
    access.element_bytes = type_bits(access.type) / 8;
    access.bytes = ir_vector(instruction) * type_bits(instruction->types[0]) / 8;
    access.elements = access.bytes / access.element_bytes;
    /* Rows with the same generic addresses may still mean each thread's own local memory. */
    access.rows = access.space == SPACE_GENERIC ? e->rows : emit_row_count(e, access.shape);
    if (access.space == SPACE_CLUSTER && !e->function->kernel->uses_clusters) access.space = SPACE_SHARED;
    if (access.space > SPACE_GLOBAL) access.shape.jump = 0; /* These addresses have 32 bits. */
    if (access.stores && access.space == SPACE_PARAMETER)
        ir_fail(e->function, instruction, "writes to a kernel's parameters");
    return access;
}

struct access access_describe(struct emitter *e) {
    struct access access = access_outline(e);
    for (unsigned n = 0; access.stores && n < access.elements; n++)
        access.values[n] = emit_source_as(e, 1 + n, access.type);
    return access;
}

bool access_goes_by_rows(const struct emitter *e, const struct access *access) {
    bool repeats_rows = access->stores && access->rows < e->rows && access->shape.stride;
    return access_fits_rows(access) && !repeats_rows;
}

/* Comes before an access with DOT_RELEASE, and after it with DOT_ACQUIRE. As in emit_fence, only a scope
 * beyond the cluster takes the CPU's help. */
static void keep_order(const struct emitter *e, const struct access *access, enum ir_order side) {
    bool takes_help = e->instruction->order == side && e->instruction->scope >= DOT_GPU;
    if (access->ordered) v_fence(takes_help ? FENCE_ACQUIRE_RELEASE : FENCE_COMPILER);
}

void emit_memory(struct emitter *e) {
    struct access access = access_describe(e);
    access_prefetch_indexed(e, &access);
    if (access_in_bundle(e, &access)) return;
    keep_order(e, &access, DOT_RELEASE);
    if (access.space == SPACE_LOCAL && shape_is_uniform(access.shape))
        access_local(e, &access);
    else if (access_goes_by_rows(e, &access))
        access_rows(e, &access);
    else
        access_each_lane(e, &access);
    keep_order(e, &access, DOT_ACQUIRE);
}
