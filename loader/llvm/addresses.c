/* The addresses of a gather or scatter. Most are a pointer that all lanes share plus a scaled 32-bit index,
 * and handing over those parts saves computing, storing and checking 32 numbers of 64 bits. */
#include "loader/llvm/access.h"

enum { DEEPEST_LOOK = 8, LARGEST_SCALE = 1 << 24 };

/* Whether masks and shifts leave a number of 64 bits only its lower 32. */
static bool is_narrow(value term, int depth) {
    if (depth == DEEPEST_LOOK || !LLVMIsAInstruction(term)) return false;
    LLVMOpcode opcode = LLVMGetInstructionOpcode(term);
    if (opcode == LLVMZExt) return v_bits(LLVMGetOperand(term, 0)) <= 32;
    if (opcode != LLVMAnd && opcode != LLVMLShr) return false;
    value constant = v_scalar_in(LLVMGetOperand(term, 1));
    if (constant && LLVMIsAConstantInt(constant) &&
        (opcode == LLVMAnd ? LLVMConstIntGetZExtValue(constant) <= UINT32_MAX
                           : LLVMConstIntGetZExtValue(constant) >= 32))
        return true;
    return is_narrow(LLVMGetOperand(term, 0), depth + 1);
}

/* Adds factor * term to the sum, if the result still has its form. */
static bool add_term(struct indexing *sum, value term, uint64_t factor, int depth) {
    value scalar = v_scalar_in(term);
    if (scalar) {
        sum->base = v_add(sum->base, v_mul_n(scalar, factor));
        return true;
    }
    if (depth == DEEPEST_LOOK || !LLVMIsAInstruction(term)) return false;
    LLVMOpcode opcode = LLVMGetInstructionOpcode(term);
    if (opcode == LLVMAdd)
        return add_term(sum, LLVMGetOperand(term, 0), factor, depth + 1) &&
               add_term(sum, LLVMGetOperand(term, 1), factor, depth + 1);
    if (opcode == LLVMMul || opcode == LLVMShl) {
        value constant = v_scalar_in(LLVMGetOperand(term, 1));
        if (!constant || !LLVMIsAConstantInt(constant)) return false;
        uint64_t by = LLVMConstIntGetZExtValue(constant);
        if (opcode == LLVMShl && by >= 64) return false;
        return add_term(sum, LLVMGetOperand(term, 0), opcode == LLVMMul ? factor * by : factor << by,
                        depth + 1);
    }
    if (sum->indices) return false;
    sum->is_signed = opcode == LLVMSExt;
    sum->scale = factor;
    value index = opcode == LLVMSExt || opcode == LLVMZExt ? LLVMGetOperand(term, 0) : term;
    if (v_bits(index) > 32 && !is_narrow(index, depth)) return false;
    sum->indices = v_resize(index, 32, sum->is_signed);
    return true;
}

static bool is_scale(const struct access *access, uint64_t scale) {
    return scale && scale <= LARGEST_SCALE && scale % access->bytes == 0;
}

bool access_find_indexing(struct emitter *e, const struct access *access, struct indexing *form) {
    uint64_t offset = (uint64_t)e->instruction->sources[0].offset, stride = (uint64_t)access->shape.stride;
    bool wide = access->space <= SPACE_GLOBAL;
    if (!shape_varies(access->shape) && e->rows == 1 && is_scale(access, stride)) {
        *form = (struct indexing){
            .base = v_zext(v_add_n(emit_source_base(e, 0, 0, wide ? TYPE_U64 : TYPE_U32), offset), 64),
            .indices = v_lane_numbers(32),
            .room = access->shape.jump ? emit_source_room(e, 0, 0) : NULL,
            .scale = stride,
            .addressing = BY_STRIDE};
        return true;
    }
    *form = (struct indexing){.base = v_i64(offset), .addressing = BY_INDICES};
    return wide && add_term(form, emit_source_as(e, 0, TYPE_U64), 1, 0) && form->indices &&
           is_scale(access, form->scale);
}

void access_put_addresses(struct emitter *e, const struct access *access, union abi_access *detail) {
    struct indexing form;
    if (!access_find_indexing(e, access, &form)) {
        emit_put_plane(e, 0, emit_address_in_space(e, 0, access->space));
        return;
    }
    detail->addressing = form.addressing;
    detail->signed_indices = form.is_signed;
    value plane = emit_plane(e, 0);
    if (form.addressing == BY_INDICES) emit_put_plane(e, 0, form.indices);
    if (form.room) v_store(v_i64(access->shape.jump), V_FIELD(plane, struct abi_indexed, jump), 8);
    v_store(form.base, V_FIELD(plane, struct abi_indexed, base), 8);
    v_store(v_i32(form.scale), V_FIELD(plane, struct abi_indexed, scale), 4);
    v_store(form.room ? form.room : v_i32(UINT32_MAX), V_FIELD(plane, struct abi_indexed, room), 4);
}
