/* The accesses of a lane that runs alone. One check, against their window or the extent that was met last,
 * serves all that a block makes through one register. If it fails, each calls the vector form's service. */
#include "loader/llvm/solo.h"

enum { DEEPEST_LOOK = 8, WORD_BYTES = 4 };

/* An address, as a part that all turns and lanes share and one that moves. */
struct terms {
    value fixed, moving;
    uint64_t factors; /* The OR of numbers that divide the moving terms. */
};

/* Whether the value is there before the lanes start. */
static bool is_fixed(const struct solo_emitter *solo, value term) {
    if (LLVMIsConstant(term)) return true;
    FOR_EACH_MEMBER (&solo->span->inputs, index)
        if (solo->given[index] == term) return true;
    return LLVMIsAInstruction(term) && LLVMGetInstructionParent(term) == solo->alone.before_lanes;
}

static void add_term(const struct solo_emitter *solo, struct terms *sum, value term, uint64_t factor,
                     int depth) {
    LLVMOpcode opcode = depth && LLVMIsAInstruction(term) ? LLVMGetInstructionOpcode(term) : LLVMRet;
    value by = opcode == LLVMMul || opcode == LLVMShl ? LLVMIsAConstantInt(LLVMGetOperand(term, 1)) : NULL;
    if (is_fixed(solo, term)) {
        LLVMBasicBlockRef here = build_before_end(solo->alone.before_lanes);
        sum->fixed = v_add(sum->fixed, v_mul_n(term, factor));
        build_at(here);
    } else if (opcode == LLVMAdd) {
        add_term(solo, sum, LLVMGetOperand(term, 0), factor, depth - 1);
        add_term(solo, sum, LLVMGetOperand(term, 1), factor, depth - 1);
    } else if (by && (opcode == LLVMMul || LLVMConstIntGetZExtValue(by) < v_bits(term))) {
        uint64_t number = LLVMConstIntGetZExtValue(by);
        add_term(solo, sum, LLVMGetOperand(term, 0), opcode == LLVMMul ? factor * number : factor << number,
                 depth - 1);
    } else {
        sum->moving = v_add(sum->moving, v_mul_n(term, factor));
        sum->factors |= factor;
    }
}

static struct window window_of(const struct solo_emitter *solo, enum space space, value *address) {
    const struct emitter *e = &solo->alone;
    bool is_ranked = space == SPACE_SHARED && e->function->kernel->uses_clusters;
    *address = space <= SPACE_GLOBAL ? solo->extent_address
               : is_ranked           ? EMIT_BLOCK_FIELD(e, t_int(32), shared_base)
                                     : v_i32(0);
    return space <= SPACE_GLOBAL ? solo->extent : access_window(e, space);
}

/* In place of a pointer, the reach gets the offset in the window. */
static void check(struct solo_emitter *solo, const struct access *access, struct reach *reach) {
    struct emitter *e = &solo->alone;
    value address = emit_source_as(e, 0, access->space <= SPACE_GLOBAL ? TYPE_U64 : TYPE_U32);
    struct terms terms = {v_lit(address, (uint64_t)reach->low), v_lit(address, 0), 0};
    add_term(solo, &terms, address, 1, DEEPEST_LOOK);
    bool stays_aligned = terms.factors % access->bytes == 0;

    LLVMBasicBlockRef here = build_before_end(solo->alone.before_lanes);
    value first;
    struct window window = window_of(solo, access->space, &first);
    terms.fixed = v_sub(terms.fixed, first);
    value limit = V_MATH("llvm.usub.sat", window.bytes,
                         v_lit(address, (uint64_t)(reach->high - reach->low) + access->bytes - 1));
    limit = stays_aligned
                ? v_select(v_is_set(v_and_n(terms.fixed, access->bytes - 1)), v_lit(limit, 0), limit)
                : v_lshr_n(v_add_n(limit, access->bytes - 1), (uint64_t)__builtin_ctz(access->bytes));
    build_at(here);

    /* Freezing keeps LLVM from giving each access a counter of its own, for which there are no registers. */
    value offset =
        LLVMBuildFreeze(builder, v_add(terms.fixed, LLVMBuildFreeze(builder, terms.moving, "")), "");
    reach->failed = v_icmp(LLVMIntUGE, stays_aligned ? offset : access_in_elements(access, offset), limit);
    reach->pointers[0] = offset;
}

/* Of the byte that lies `at` further on. Local memory has no start, so there `pointer` is an address. */
static value pointer_to(const struct emitter *e, const struct access *access, value pointer, int64_t at) {
    if (access->space != SPACE_LOCAL) return v_offset_n(pointer, at);
    value address = v_add_n(pointer, (uint64_t)at);
    value own = v_offset(v_load_fixed(t_pointer(), V_FIELD(e->warp, struct abi_warp, local)),
                         v_mul_n(e->lane, WORD_BYTES));
    if (access->element_bytes >= WORD_BYTES) return v_offset(own, v_mul_n(address, ABI_LANES));
    return v_offset(own, v_add(v_mul_n(v_and_n(address, -(uint64_t)WORD_BYTES), ABI_LANES),
                               v_and_n(address, WORD_BYTES - 1)));
}

static value load(const struct emitter *e, const struct access *access, value pointer, int64_t at) {
    if (access->space != SPACE_LOCAL || access->element_bytes <= WORD_BYTES)
        return v_load(emit_type(access->type), pointer_to(e, access, pointer, at), 1);
    value low = v_load(t_int(32), pointer_to(e, access, pointer, at), 1),
          high = v_load(t_int(32), pointer_to(e, access, pointer, at + WORD_BYTES), 1);
    return v_cast(LLVMBitCast, v_or(v_zext(low, 64), v_shl_n(v_zext(high, 64), 32)), emit_type(access->type));
}

static void store(const struct emitter *e, const struct access *access, value stored, value pointer,
                  int64_t at) {
    if (access->space == SPACE_LOCAL && access->element_bytes > WORD_BYTES) {
        v_store(v_zext(v_lshr_n(v_as_int(stored), 32), 32), pointer_to(e, access, pointer, at + WORD_BYTES),
                1);
        stored = v_zext(v_as_int(stored), 32);
    }
    v_store(stored, pointer_to(e, access, pointer, at), 1);
}

/* As in the service, none is locked in shared memory, and one that changes nothing is only a load. */
static void update(const struct emitter *e, const struct access *access, value pointer) {
    bool is_signed = emit_is_signed(e);
    value operand = access->values[0], old = v_load(emit_type(access->type), pointer, access->bytes), next;
    LLVMAtomicRMWBinOp operation;
    switch (emit_atomic_operation(e)) {
    case ATOMIC_ADD: operation = LLVMAtomicRMWBinOpAdd, next = v_add(old, operand); break;
    case ATOMIC_AND: operation = LLVMAtomicRMWBinOpAnd, next = v_and(old, operand); break;
    case ATOMIC_OR: operation = LLVMAtomicRMWBinOpOr, next = v_or(old, operand); break;
    case ATOMIC_XOR: operation = LLVMAtomicRMWBinOpXor, next = v_xor(old, operand); break;
    case ATOMIC_MIN:
        operation = is_signed ? LLVMAtomicRMWBinOpMin : LLVMAtomicRMWBinOpUMin;
        next = v_min(old, operand, is_signed);
        break;
    default:
        operation = is_signed ? LLVMAtomicRMWBinOpMax : LLVMAtomicRMWBinOpUMax;
        next = v_max(old, operand, is_signed);
    }
    if (access->space == SPACE_SHARED) {
        v_store(next, pointer, 1);
        return;
    }
    LLVMSetOrdering(old, LLVMAtomicOrderingMonotonic);
    LLVMBasicBlockRef changing = build_block("changing"), after = build_block("updated");
    build_branch(v_icmp(LLVMIntNE, next, old), changing, after);
    build_at(changing);
    LLVMBuildAtomicRMW(builder, operation, pointer, operand, LLVMAtomicOrderingMonotonic, false);
    build_jump(after);
    build_at(after);
}

static value own_element(struct emitter *e, unsigned plane, LLVMTypeRef type) {
    return LLVMBuildGEP2(builder, type, emit_plane(e, plane), &e->lane, 1, "");
}

/* The service, behind a function that keeps the registers, so that the usual way may use them all. */
static value keeper_of(const struct emitter *e, const char *service) {
    const char *name = arena_format(e->function->kernel->arena, "keeping_%s", service);
    value keeper = LLVMGetNamedFunction(build_module, name), arguments[4];
    if (keeper) return keeper;
    LLVMTypeRef parameters[] = {t_pointer(), t_int(32), t_pointer(), t_int(64)};
    keeper = emit_declare_private(LLVMFunctionType(LLVMVoidType(), parameters, 4, false));
    LLVMSetValueName2(keeper, name, strlen(name));
    LLVMSetFunctionCallConv(keeper, LLVMPreserveMostCallConv);
    LLVMGetParams(keeper, arguments);
    LLVMBasicBlockRef here = build_here();
    build_at(LLVMAppendBasicBlock(keeper, ""));
    v_call(service, t_pointer(), arguments, 4);
    LLVMBuildRetVoid(builder);
    build_at(here);
    return keeper;
}

static void by_service(struct emitter *e, const struct access *access, value address, value *loaded) {
    LLVMTypeRef type = emit_type(access->type);
    bool is_atomic = e->instruction->op != OP_LD && e->instruction->op != OP_ST;
    if (is_atomic) address = v_zext(address, 64);
    v_store(address, own_element(e, 0, LLVMTypeOf(address)), 1);
    for (unsigned n = 0; access->stores && n < access->elements; n++)
        v_store(access->values[n], own_element(e, 1 + n, type), 1);
    union abi_access detail = is_atomic ? emit_atomic_detail(e) : access_detail(e, access);
    value keeper = keeper_of(e, is_atomic ? "service_atomic" : access_service(detail, access->stores));
    value arguments[] = {e->warp, v_shl(v_i32(1), e->lane), e->planes, v_i64(detail.bits)};
    emit_line(e);
    LLVMSetInstructionCallConv(
        LLVMBuildCall2(builder, LLVMGlobalGetValueType(keeper), keeper, arguments, 4, ""),
        LLVMPreserveMostCallConv);
    for (unsigned n = 0; !access->stores && n < access->elements; n++)
        loaded[n] = v_load(type, own_element(e, 1 + n, type), 1);
}

void solo_access(struct solo_emitter *solo) {
    struct emitter *e = &solo->alone;
    struct access access = access_describe(e);
    struct reach own, *reach = access_share_reach(e, &access, &own);
    if (!reach->pointers[0]) check(solo, &access, reach);
    int64_t at = e->instruction->sources[0].offset - reach->low;
    value first, offset = reach->pointers[0], start = window_of(solo, access.space, &first).start;
    value served[ACCESS_MOST_ELEMENTS], loaded[ACCESS_MOST_ELEMENTS];
    LLVMBasicBlockRef usual = build_rarely(reach->failed), rare = build_here(), after = build_block("moved");
    by_service(e, &access, v_add_n(v_add(offset, first), (uint64_t)at), served);
    build_jump(after);

    build_at(usual);
    value pointer = start ? v_offset(start, offset) : v_zext(offset, 64);
    for (unsigned n = 0; n < access.elements; n++, at += access.element_bytes) {
        if (!access.stores)
            loaded[n] = load(e, &access, pointer, at);
        else if (e->instruction->op == OP_ST)
            store(e, &access, access.values[n], pointer, at);
        else
            update(e, &access, v_offset_n(pointer, at));
    }
    build_jump(after);
    build_at(after);
    if (access.stores) return;
    for (unsigned n = 0; n < access.elements; n++)
        emit_result(e, n, v_phi(loaded[n], usual, served[n], rare));
    emit_commit_results(e);
}
