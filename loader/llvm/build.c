#include "loader/llvm/build.h"

#include <assert.h>
#include <string.h>

#include "device/abi/abi.h"

enum { MOST_ELEMENTS = 16 * ABI_LANES, MOST_ARGUMENTS = 8, DEEPEST_LOGIC = 7 };
/* With less, LLVM spills in a loop for the sake of its rare calls. */
enum { RARITY = 1 << 20 };

LLVMModuleRef build_module;
LLVMBuilderRef builder;
const struct host_level *build_level;

const struct host_level build_bytecode_level = {.vector_bits = 32 * ABI_LANES,
                                                .has_mask_registers = true,
                                                .least_masked_store_bytes = 1,
                                                .permute = "permute"};

void build_start(const struct host_level *level) {
    build_level = level;
    LLVMContextSetDiscardValueNames(LLVMGetGlobalContext(), true);
    build_module = LLVMModuleCreateWithName("kernel");
    builder = LLVMCreateBuilder();
}

LLVMTypeRef t_int(unsigned bits) { return LLVMIntType(bits); }
LLVMTypeRef t_float(unsigned bits) {
    return bits == 16 ? LLVMHalfType() : bits == 32 ? LLVMFloatType() : LLVMDoubleType();
}
LLVMTypeRef t_pointer(void) { return LLVMPointerTypeInContext(LLVMGetGlobalContext(), 0); }
LLVMTypeRef t_lanes(LLVMTypeRef element) { return LLVMVectorType(element, ABI_LANES); }

bool v_is_vector(value v) { return LLVMGetTypeKind(LLVMTypeOf(v)) == LLVMVectorTypeKind; }
static unsigned length_of(value vector) { return LLVMGetVectorSize(LLVMTypeOf(vector)); }
LLVMTypeRef t_element(value of) {
    return v_is_vector(of) ? LLVMGetElementType(LLVMTypeOf(of)) : LLVMTypeOf(of);
}
LLVMTypeRef t_like(value like, LLVMTypeRef element) {
    return v_is_vector(like) ? LLVMVectorType(element, length_of(like)) : element;
}

unsigned v_bits(value v) {
    switch (LLVMGetTypeKind(t_element(v))) {
    case LLVMIntegerTypeKind: return LLVMGetIntTypeWidth(t_element(v));
    case LLVMHalfTypeKind: return 16;
    case LLVMFloatTypeKind: return 32;
    default: return 64;
    }
}

value v_int(unsigned bits, uint64_t number) { return LLVMConstInt(t_int(bits), number, false); }
value v_i32(uint64_t number) { return v_int(32, number); }
value v_i64(uint64_t number) { return v_int(64, number); }
value v_lit(value like, uint64_t number) { return v_int(v_bits(like), number); }
value v_real(value like, double number) { return LLVMConstReal(t_element(like), number); }

value v_lane_numbers(unsigned bits) {
    value numbers[ABI_LANES];
    for (unsigned lane = 0; lane < ABI_LANES; lane++) numbers[lane] = v_int(bits, lane);
    return LLVMConstVector(numbers, ABI_LANES);
}

static value broadcast(value v, unsigned length) {
    if (v_is_vector(v)) return v;
    if (LLVMIsConstant(v)) { /* The builder would fold it too, a lane at a time. */
        value elements[length];
        for (unsigned i = 0; i < length; i++) elements[i] = v;
        return LLVMConstVector(elements, length);
    }
    LLVMTypeRef type = LLVMVectorType(LLVMTypeOf(v), length);
    value first = LLVMBuildInsertElement(builder, LLVMGetPoison(type), v, v_i32(0), "");
    return LLVMBuildShuffleVector(builder, first, LLVMGetPoison(type),
                                  LLVMConstNull(LLVMVectorType(t_int(32), length)), "");
}

value v_spread(value v) { return broadcast(v, ABI_LANES); }

value v_scalar_in(value vector) {
    if (!v_is_vector(vector)) return vector;
    if (LLVMIsConstant(vector)) {
        value first = LLVMGetAggregateElement(vector, 0);
        return first && LLVMIsAConstantInt(first) && v_spread(first) == vector ? first : NULL;
    }
    if (!LLVMIsAShuffleVectorInst(vector) || !LLVMIsAInsertElementInst(LLVMGetOperand(vector, 0)))
        return NULL;
    for (unsigned i = 0; i < LLVMGetNumMaskElements(vector); i++)
        if (LLVMGetMaskValue(vector, i)) return NULL;
    value insertion = LLVMGetOperand(vector, 0);
    return LLVMGetOperand(insertion, 2) == v_i32(0) ? LLVMGetOperand(insertion, 1) : NULL;
}

static void unify(value *values, unsigned count) {
    for (unsigned i = 0; i < count; i++)
        for (unsigned k = 0; k < count && v_is_vector(values[i]); k++)
            values[k] = broadcast(values[k], length_of(values[i]));
}

value v_binary(LLVMOpcode opcode, value a, value b) {
    value pair[] = {a, b};
    unify(pair, 2);
    return LLVMBuildBinOp(builder, opcode, pair[0], pair[1], "");
}

value v_icmp(LLVMIntPredicate predicate, value a, value b) {
    value pair[] = {a, b};
    unify(pair, 2);
    return LLVMBuildICmp(builder, predicate, pair[0], pair[1], "");
}

value v_fcmp(LLVMRealPredicate predicate, value a, value b) {
    value pair[] = {a, b};
    unify(pair, 2);
    return LLVMBuildFCmp(builder, predicate, pair[0], pair[1], "");
}

value v_select(value condition, value yes, value no) {
    if (LLVMIsAConstantInt(condition)) return LLVMIsNull(condition) ? no : yes;
    value all[] = {yes, no, condition};
    unify(all, v_is_vector(condition) ? 3 : 2);
    return LLVMBuildSelect(builder, all[2], all[0], all[1], "");
}

value v_min(value a, value b, bool is_signed) {
    return v_select(v_icmp(is_signed ? LLVMIntSLT : LLVMIntULT, a, b), a, b);
}
value v_max(value a, value b, bool is_signed) {
    return v_select(v_icmp(is_signed ? LLVMIntSGT : LLVMIntUGT, a, b), a, b);
}

value v_resize(value a, unsigned bits, bool is_signed) {
    return LLVMBuildIntCast2(builder, a, t_like(a, t_int(bits)), is_signed, "");
}
value v_cast(LLVMOpcode opcode, value a, LLVMTypeRef element) {
    return LLVMBuildCast(builder, opcode, a, t_like(a, element), "");
}
value v_as_int(value a) { return v_cast(LLVMBitCast, a, t_int(v_bits(a))); }
value v_as_float(value a) { return v_cast(LLVMBitCast, a, t_float(v_bits(a))); }

static value call_intrinsic(const char *name, LLVMTypeRef *overloads, size_t overload_count, value *arguments,
                            unsigned count) {
    value function = LLVMGetIntrinsicDeclaration(build_module, LLVMLookupIntrinsicID(name, strlen(name)),
                                                 overloads, overload_count);
    return LLVMBuildCall2(builder, LLVMGlobalGetValueType(function), function, arguments, count, "");
}

value v_math(const char *name, value *arguments, unsigned count) {
    unify(arguments, count);
    return call_intrinsic(name, (LLVMTypeRef[]){LLVMTypeOf(arguments[0])}, 1, arguments, count);
}

value v_count_zeros(const char *name, value a) {
    return call_intrinsic(name, (LLVMTypeRef[]){LLVMTypeOf(a)}, 1, (value[]){a, v_int(1, false)}, 2);
}

static LLVMTypeRef type_of_call(LLVMTypeRef result, const value *arguments, unsigned count) {
    assert(count <= MOST_ARGUMENTS);
    LLVMTypeRef types[MOST_ARGUMENTS];
    for (unsigned i = 0; i < count; i++) types[i] = LLVMTypeOf(arguments[i]);
    return LLVMFunctionType(result, types, count, false);
}

value v_call(const char *name, LLVMTypeRef result, value *arguments, unsigned count) {
    LLVMTypeRef type = type_of_call(result, arguments, count);
    value function = LLVMGetNamedFunction(build_module, name);
    return LLVMBuildCall2(builder, type, function ? function : LLVMAddFunction(build_module, name, type),
                          arguments, count, "");
}

value v_assembly(const char *text, const char *constraints, LLVMTypeRef result, value *arguments,
                 unsigned count) {
    LLVMTypeRef type = type_of_call(result, arguments, count);
    value code = LLVMGetInlineAsm(type, text, strlen(text), constraints, strlen(constraints), false, false,
                                  LLVMInlineAsmDialectATT, false);
    return LLVMBuildCall2(builder, type, code, arguments, count, "");
}

void v_fence(enum fence fence) {
    LLVMBuildFence(builder,
                   fence == FENCE_ACQUIRE_RELEASE ? LLVMAtomicOrderingAcquireRelease
                                                  : LLVMAtomicOrderingSequentiallyConsistent,
                   fence == FENCE_COMPILER, "");
}

static value lane_distances(void) { return v_sub(v_i32(ABI_LANES - 1), v_lane_numbers(32)); }

/* The mask that v_from_mask made a predicate of, or NULL. */
static value mask_behind(value predicate) {
    if (LLVMIsABitCastInst(predicate) && !v_is_vector(LLVMGetOperand(predicate, 0)))
        return LLVMGetOperand(predicate, 0);
    if (!LLVMIsAICmpInst(predicate) || LLVMGetICmpPredicate(predicate) != LLVMIntSLT ||
        !LLVMIsNull(LLVMGetOperand(predicate, 1)))
        return NULL;
    value shifted = LLVMGetOperand(predicate, 0);
    if (!LLVMIsAInstruction(shifted) || LLVMGetInstructionOpcode(shifted) != LLVMShl ||
        LLVMGetOperand(shifted, 1) != lane_distances())
        return NULL;
    return v_scalar_in(LLVMGetOperand(shifted, 0));
}

static bool is_logic(value predicate) {
    if (LLVMIsAICmpInst(predicate))
        return v_bits(LLVMGetOperand(predicate, 0)) == 1 && LLVMGetICmpPredicate(predicate) == LLVMIntEQ;
    LLVMOpcode opcode = LLVMIsAInstruction(predicate) ? LLVMGetInstructionOpcode(predicate) : LLVMRet;
    return opcode == LLVMAnd || opcode == LLVMOr || opcode == LLVMXor;
}

static bool is_made_of_masks(value predicate, int depth) {
    if (LLVMIsConstant(predicate)) return false;
    if (v_scalar_in(predicate) || mask_behind(predicate)) return true;
    return depth && is_logic(predicate) &&
           (is_made_of_masks(LLVMGetOperand(predicate, 0), depth - 1) ||
            is_made_of_masks(LLVMGetOperand(predicate, 1), depth - 1));
}

static value mask_of(value predicate, int depth) {
    if (v_scalar_in(predicate)) return v_resize(v_scalar_in(predicate), ABI_LANES, true);
    if (mask_behind(predicate)) return mask_behind(predicate);
    if (!is_made_of_masks(predicate, depth))
        return LLVMBuildBitCast(builder, predicate, t_int(ABI_LANES), "");
    value a = mask_of(LLVMGetOperand(predicate, 0), depth - 1),
          b = mask_of(LLVMGetOperand(predicate, 1), depth - 1);
    return LLVMIsAICmpInst(predicate) ? v_not(v_xor(a, b))
                                      : v_binary(LLVMGetInstructionOpcode(predicate), a, b);
}

value v_to_mask(value predicate) { return mask_of(predicate, build_is_bytecode() ? 0 : DEEPEST_LOGIC); }

/* Without mask registers, LLVM would often take a mask that is cast to a vector apart bit by bit. */
value v_from_mask(value mask) {
    if (build_level->has_mask_registers || LLVMIsConstant(mask))
        return LLVMBuildBitCast(builder, mask, t_lanes(t_int(1)), "");
    return v_icmp_n(LLVMIntSLT, v_shl(mask, lane_distances()), 0);
}

value v_shuffle(value a, value b, const int *indices, unsigned count) {
    assert(count <= MOST_ELEMENTS);
    value constants[MOST_ELEMENTS];
    for (unsigned i = 0; i < count; i++)
        constants[i] = indices[i] < 0 ? LLVMGetPoison(t_int(32)) : v_i32((uint64_t)indices[i]);
    return LLVMBuildShuffleVector(builder, a, b ? b : LLVMGetPoison(LLVMTypeOf(a)),
                                  LLVMConstVector(constants, count), "");
}

static value shuffle_in_steps(value a, value b, unsigned first, unsigned step, unsigned count) {
    int indices[MOST_ELEMENTS];
    for (unsigned i = 0; i < count; i++) indices[i] = (int)(first + i * step);
    return v_shuffle(a, b, indices, count);
}

value v_slice(value vector, unsigned first, unsigned step, unsigned count) {
    return count == length_of(vector) ? vector : shuffle_in_steps(vector, NULL, first, step, count);
}

value v_concatenate(const value *parts, unsigned count) {
    if (count == 1) return parts[0];
    value low = v_concatenate(parts, count / 2), high = v_concatenate(parts + count / 2, count / 2);
    return shuffle_in_steps(low, high, 0, 1, 2 * length_of(low));
}

value v_extract(value vector, value index) {
    return v_is_vector(vector) ? LLVMBuildExtractElement(builder, vector, index, "") : vector;
}

value v_offset(value pointer, value bytes) {
    return LLVMBuildGEP2(builder, t_int(8), pointer, (value[]){v_zext(bytes, 64)}, 1, "");
}
value v_offset_n(value pointer, int64_t bytes) {
    return bytes ? v_offset(pointer, v_i64((uint64_t)bytes)) : pointer;
}

value v_load(LLVMTypeRef type, value pointer, unsigned alignment) {
    value loaded = LLVMBuildLoad2(builder, type, pointer, "");
    LLVMSetAlignment(loaded, alignment);
    return loaded;
}

static void annotate(value instruction, const char *kind, value *fields, unsigned count) {
    LLVMSetMetadata(instruction, LLVMGetMDKindID(kind, (unsigned)strlen(kind)), LLVMMDNode(fields, count));
}

value v_load_fixed(LLVMTypeRef type, value pointer) {
    value loaded = v_load(type, pointer, 1);
    annotate(loaded, "invariant.load", NULL, 0);
    return loaded;
}

value v_store(value stored, value pointer, unsigned alignment) {
    value store = LLVMBuildStore(builder, stored, pointer);
    LLVMSetAlignment(store, alignment);
    return store;
}

void v_store_masked(value stored, value pointer, value predicate) {
    call_intrinsic("llvm.masked.store", (LLVMTypeRef[]){LLVMTypeOf(stored), t_pointer()}, 2,
                   (value[]){stored, pointer, v_i32(1), predicate}, 4);
}

void v_prefetch(value pointer, enum locality locality) {
    enum { READING = 0, DATA = 1 };
    V_CALL("llvm.prefetch.p0", LLVMVoidType(), pointer, v_i32(READING), v_i32(locality), v_i32(DATA));
}

LLVMBasicBlockRef build_here(void) { return LLVMGetInsertBlock(builder); }
LLVMBasicBlockRef build_block(const char *name) {
    return LLVMAppendBasicBlock(LLVMGetBasicBlockParent(build_here()), name);
}
void build_at(LLVMBasicBlockRef block) { LLVMPositionBuilderAtEnd(builder, block); }
LLVMBasicBlockRef build_before_end(LLVMBasicBlockRef block) {
    LLVMBasicBlockRef here = build_here();
    LLVMPositionBuilder(builder, block, LLVMGetBasicBlockTerminator(block));
    return here;
}
void build_jump(LLVMBasicBlockRef target) { LLVMBuildBr(builder, target); }
void build_branch(value condition, LLVMBasicBlockRef yes, LLVMBasicBlockRef no) {
    LLVMBuildCondBr(builder, condition, yes, no);
}

LLVMBasicBlockRef build_rarely(value condition) {
    static const char kind[] = "branch_weights";
    LLVMBasicBlockRef rare = build_block("rare"), usual = build_block("usual");
    annotate(LLVMBuildCondBr(builder, condition, rare, usual), "prof",
             (value[]){LLVMMDString(kind, sizeof kind - 1), v_i32(1), v_i32(RARITY)}, 3);
    build_at(rare);
    return usual;
}

value v_phi(value a, LLVMBasicBlockRef from_a, value b, LLVMBasicBlockRef from_b) {
    LLVMBasicBlockRef here = build_here();
    LLVMPositionBuilder(builder, here, LLVMGetFirstInstruction(here));
    value phi = LLVMBuildPhi(builder, LLVMTypeOf(a), "");
    build_at(here);
    LLVMAddIncoming(phi, (value[]){a, b}, (LLVMBasicBlockRef[]){from_a, from_b}, 2);
    return phi;
}
