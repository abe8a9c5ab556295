/* Atomics and fences (PTX ISA 9.7.13). The service gives every atomic the strongest order and the widest
 * scope. */
#include "loader/llvm/emit.h"

enum abi_atomic emit_atomic_operation(const struct emitter *e) {
    return (enum abi_atomic)(e->instruction->operation - DOT_ADD);
}

enum abi_format emit_format(enum type type) {
    enum type element = type_table[type].element;
    if (type_is(type, CLASS_NARROW)) return element == TYPE_F16 ? FORMAT_HALF : FORMAT_BFLOAT;
    return type_is(type, CLASS_FLOAT)    ? FORMAT_FLOAT
           : type_is(type, CLASS_SIGNED) ? FORMAT_SIGNED
                                         : FORMAT_UNSIGNED;
}

/* Plane 0 holds addresses; then come each element's operands, and for cas each one's replacements. */
void emit_update(struct emitter *e) {
    const struct ir_instruction *instruction = e->instruction;
    enum type type = instruction->types[0] == TYPE_B128 ? TYPE_B64 : instruction->types[0];
    unsigned first, elements = ir_group(instruction, instruction->op == OP_ATOM ? 2 : 1, &first);
    union abi_access access = {.space = instruction->space,
                               .element_bytes = (uint8_t)(type_bits(type) / 8),
                               .elements = (uint8_t)elements,
                               .atomic = emit_atomic_operation(e),
                               .format = emit_format(type),
                               .unused_result = true,
                               .may_be_late = instruction->detail};
    for (unsigned n = 0; n < instruction->result_count; n++)
        access.unused_result &= instruction->results[n].kind == OPERAND_NONE;
    LLVMBasicBlockRef counted = emit_count(e, access);
    emit_put_plane(e, 0, emit_address(e, 0, instruction->space));
    for (unsigned n = 0; n < elements * (access.atomic == ATOMIC_COMPARE_SWAP ? 2 : 1); n++)
        emit_put_plane(e, 1 + n, emit_source_as(e, 1 + n, type));
    emit_service(e, "service_atomic", access.bits);
    for (unsigned n = 0; n < instruction->result_count; n++)
        emit_result(e, n, emit_get_plane(e, 1 + n, emit_type(type)));
    if (!counted) return;
    build_jump(counted);
    build_at(counted);
}

void emit_fence(struct emitter *e) {
    bool is_total = e->instruction->op == OP_MEMBAR || e->instruction->order == DOT_SC;
    /* A cluster runs on one host thread, so within it only the compiler could reorder. */
    v_fence(e->instruction->scope < DOT_GPU ? FENCE_COMPILER
            : is_total                      ? FENCE_TOTAL
                                            : FENCE_ACQUIRE_RELEASE);
}
