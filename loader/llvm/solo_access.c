/* The accesses of a lane that runs alone. One check, against their window or the extent that was met last,
 * serves all that a block makes through one register. If it fails, a service finds the place or the fault. */
#include "loader/llvm/solo.h"

enum { DEEPEST_LOOK = 8, WORD_BYTES = 4, AHEAD_BYTES = 2048 };

/* An address, as a part that all turns and lanes share and one that moves. */
struct terms {
    value fixed, moving;
    uint64_t factors; /* The OR of numbers that divide the moving terms. */
    unsigned count;   /* Of those, */
    value last;       /* and the last, without its factor. */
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
        sum->count++;
        sum->last = term;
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

/* The service, behind a function that keeps the registers, so that the usual way may use them all. */
static value keeper_of(const char *service) {
    static const char name[] = "keeper";
    value keeper = LLVMGetNamedFunction(build_module, name), arguments[4];
    if (keeper) return keeper;
    LLVMTypeRef parameters[] = {t_pointer(), t_int(32), t_pointer(), t_int(64)};
    keeper = emit_declare_private(LLVMFunctionType(t_pointer(), parameters, 4, false));
    LLVMSetValueName2(keeper, name, strlen(name));
    LLVMSetFunctionCallConv(keeper, LLVMPreserveMostCallConv);
    LLVMGetParams(keeper, arguments);
    LLVMBasicBlockRef here = build_here();
    build_at(LLVMAppendBasicBlock(keeper, ""));
    LLVMBuildRet(builder, v_call(service, t_pointer(), arguments, 4));
    build_at(here);
    return keeper;
}

static value find_by_service(struct emitter *e, const struct access *access, const struct reach *reach,
                             value address) {
    value plane = emit_plane(e, 0), keeper = keeper_of("service_find_lane");
    v_store(v_zext(address, 64), V_FIELD(plane, struct abi_lane, address), 8);
    v_store(v_i32((uint64_t)(reach->high - reach->low)), V_FIELD(plane, struct abi_lane, spread), 4);
    v_store(v_i32(access->stores), V_FIELD(plane, struct abi_lane, stores), 4);
    value arguments[] = {e->warp, v_shl(v_i32(1), e->lane), plane, v_i64(access_detail(e, access).bits)};
    emit_line(e);
    value call = LLVMBuildCall2(builder, LLVMGlobalGetValueType(keeper), keeper, arguments, 4, "");
    LLVMSetInstructionCallConv(call, LLVMPreserveMostCallConv);
    return call;
}

/* Where an access goes: `scale` times `index` from an address, and from the host's `start`. */
struct spot {
    value address, start, index;
    unsigned scale;
    value failed;
};

/* Freezing keeps LLVM from giving each access a counter of its own, for which there are no registers. */
static value frozen(value v) { return LLVMBuildFreeze(builder, v, ""); }

static struct spot check(const struct solo_emitter *solo, const struct access *access,
                         const struct reach *reach, struct terms terms) {
    bool stays_aligned = terms.factors % access->bytes == 0;
    /* Counting from the array's start saves an addition, but what lies before that fails. */
    bool is_indexed = terms.count == 1 && terms.factors == access->bytes && access->space <= SPACE_GLOBAL &&
                      reach->low >= 0 && LLVMIsACastInst(terms.last);
    LLVMBasicBlockRef here = build_before_end(solo->alone.before_lanes);
    struct spot spot = {.scale = is_indexed ? access->bytes : 1};
    struct window window = window_of(solo, access->space, &spot.address);
    value first = v_sub(terms.fixed, spot.address);
    value limit = V_MATH("llvm.usub.sat", window.bytes, v_lit(first, (uint64_t)(reach->high - reach->low)));
    spot.start = is_indexed ? v_offset(window.start, first) : window.start;
    if (is_indexed) {
        spot.address = terms.fixed;
        limit = V_MATH("llvm.usub.sat", limit, first);
    }
    limit = is_indexed || !stays_aligned ? v_lshr_n(limit, (uint64_t)__builtin_ctz(access->bytes))
                                         : v_and_n(limit, -(uint64_t)access->bytes);
    if (stays_aligned) limit = v_select(v_is_set(v_and_n(first, access->bytes - 1)), v_lit(limit, 0), limit);
    build_at(here);
    spot.index = frozen(is_indexed ? terms.last : v_add(first, frozen(terms.moving)));
    spot.failed =
        v_icmp(LLVMIntUGE, stays_aligned ? spot.index : access_in_elements(access, spot.index), limit);
    return spot;
}

/* Local memory has no start, so there this gives the address. */
static value find(struct solo_emitter *solo, const struct access *access, const struct reach *reach) {
    struct emitter *e = &solo->alone;
    value address = emit_source_as(e, 0, access->space <= SPACE_GLOBAL ? TYPE_U64 : TYPE_U32);
    struct terms terms = {.fixed = v_lit(address, (uint64_t)reach->low), .moving = v_lit(address, 0)};
    add_term(solo, &terms, address, 1, DEEPEST_LOOK);
    struct spot spot = check(solo, access, reach, terms);
    value index = v_zext(spot.index, 64);
    LLVMBasicBlockRef checked = build_here(), after = build_rarely(spot.failed), rare = build_here();
    value found = find_by_service(e, access, reach, v_add(spot.address, v_mul_n(spot.index, spot.scale)));
    if (access->space <= SPACE_GLOBAL || access->space == SPACE_CONSTANT) {
        value distance = v_sub(LLVMBuildPtrToInt(builder, found, t_int(64), ""),
                               LLVMBuildPtrToInt(builder, spot.start, t_int(64), ""));
        found = v_ashr_n(distance, (uint64_t)__builtin_ctz(spot.scale));
        build_jump(after);
        build_at(after);
        index = v_phi(index, checked, found, rare);
    } else { /* Outside these windows lies only a fault. */
        LLVMBuildUnreachable(builder);
        build_at(after);
    }
    return spot.start ? v_offset(spot.start, v_mul_n(index, spot.scale)) : index;
}

/* Where a lane's part of an array ends, the next lane's mostly starts. The CPU's own prefetcher loses such a
 * stream among the gathers. */
static void prefetch(struct solo_emitter *solo, const struct access *access, const struct reach *reach) {
    const struct ir_instruction *instruction = solo->alone.instruction;
    bool is_further = reach->low == reach->high && solo->prefetched & instruction->parameters;
    if (access->space != SPACE_GLOBAL || instruction->sources[0].kind != OPERAND_REGISTER || is_further ||
        !set_has(&solo->span->stepping, instruction->sources[0].index))
        return;
    solo->prefetched |= instruction->parameters;
    v_prefetch(v_offset_n(reach->pointers[0], AHEAD_BYTES), INTO_L2);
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
    if (operation == LLVMAtomicRMWBinOpAdd || operation == LLVMAtomicRMWBinOpXor) {
        LLVMBuildAtomicRMW(builder, operation, pointer, operand, LLVMAtomicOrderingMonotonic, false);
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

void solo_access(struct solo_emitter *solo) {
    struct emitter *e = &solo->alone;
    struct access access = access_describe(e);
    struct reach own, *reach = access_share_reach(e, &access, &own);
    if (!reach->pointers[0]) {
        reach->pointers[0] = find(solo, &access, reach);
        prefetch(solo, &access, reach);
    }
    value pointer = reach->pointers[0];
    int64_t at = e->instruction->sources[0].offset - reach->low;
    for (unsigned n = 0; n < access.elements; n++, at += access.element_bytes) {
        if (!access.stores)
            emit_result(e, n, load(e, &access, pointer, at));
        else if (e->instruction->op == OP_ST)
            store(e, &access, access.values[n], pointer, at);
        else
            update(e, &access, v_offset_n(pointer, at));
    }
    emit_commit_results(e);
}
