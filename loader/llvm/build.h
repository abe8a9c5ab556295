/* Expressions over LLVM values, short enough that an instruction's meaning reads as a formula.
 *
 * A value is a scalar or a vector of 32 lanes, and the two mix freely: a scalar beside a vector is broadcast.
 * So one formula serves uniform and varying operands, and its uniform parts stay scalar. The compiler is a
 * process that builds one module, so the builder is a global. */
#pragma once

#include <llvm-c/Core.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/host/levels.h"

typedef LLVMValueRef value;

extern LLVMModuleRef build_module;
extern LLVMBuilderRef builder;

extern const struct host_level *build_level; /* What the module's code may use. */

extern const struct host_level build_bytecode_level;

/* In bytecode, a call of this name is a BYTECODE_TURN, with the step's count as its argument. */
#define BUILD_TURN "turn"

void build_start(const struct host_level *level);
static inline bool build_is_bytecode(void) { return build_level == &build_bytecode_level; }

LLVMTypeRef t_int(unsigned bits);
LLVMTypeRef t_float(unsigned bits);
LLVMTypeRef t_pointer(void);
LLVMTypeRef t_lanes(LLVMTypeRef element);
LLVMTypeRef t_element(value of);
/* `element`, as a vector if `like` is one. */
LLVMTypeRef t_like(value like, LLVMTypeRef element);

bool v_is_vector(value v);
unsigned v_bits(value v);

value v_int(unsigned bits, uint64_t number);
value v_i32(uint64_t number);
value v_i64(uint64_t number);
/* Scalars of the element type of `like`. */
value v_lit(value like, uint64_t number);
value v_real(value like, double number);
/* 0, 1, ... 31. */
value v_lane_numbers(unsigned bits);
value v_spread(value v);
/* The scalar that fills a vector, or NULL if that is not plain to see. */
value v_scalar_in(value vector);

value v_binary(LLVMOpcode opcode, value a, value b);
/* v_add(a, b), and v_add_n(a, 5) for a constant. */
#define INTEGER_OPERATION(name, opcode)                                               \
    static inline value v_##name(value a, value b) { return v_binary(opcode, a, b); } \
    static inline value v_##name##_n(value a, uint64_t n) { return v_binary(opcode, a, v_lit(a, n)); }
INTEGER_OPERATION(add, LLVMAdd)
INTEGER_OPERATION(sub, LLVMSub)
INTEGER_OPERATION(mul, LLVMMul)
INTEGER_OPERATION(and, LLVMAnd)
INTEGER_OPERATION(or, LLVMOr)
INTEGER_OPERATION(xor, LLVMXor)
INTEGER_OPERATION(shl, LLVMShl)
INTEGER_OPERATION(lshr, LLVMLShr)
INTEGER_OPERATION(ashr, LLVMAShr)
#undef INTEGER_OPERATION
static inline value v_fadd(value a, value b) { return v_binary(LLVMFAdd, a, b); }
static inline value v_fsub(value a, value b) { return v_binary(LLVMFSub, a, b); }
static inline value v_fmul(value a, value b) { return v_binary(LLVMFMul, a, b); }
static inline value v_fdiv(value a, value b) { return v_binary(LLVMFDiv, a, b); }
static inline value v_not(value a) { return LLVMBuildNot(builder, a, ""); }
static inline value v_neg(value a) { return LLVMBuildNeg(builder, a, ""); }
static inline value v_fneg(value a) { return LLVMBuildFNeg(builder, a, ""); }

value v_icmp(LLVMIntPredicate predicate, value a, value b);
value v_fcmp(LLVMRealPredicate predicate, value a, value b);
static inline value v_icmp_n(LLVMIntPredicate predicate, value a, uint64_t n) {
    return v_icmp(predicate, a, v_lit(a, n));
}
static inline value v_fcmp_n(LLVMRealPredicate predicate, value a, double n) {
    return v_fcmp(predicate, a, v_real(a, n));
}
static inline value v_is_zero(value a) { return v_icmp_n(LLVMIntEQ, a, 0); }
static inline value v_is_set(value a) { return v_icmp_n(LLVMIntNE, a, 0); }
static inline value v_is_nan(value a) { return v_fcmp(LLVMRealUNO, a, a); }
value v_select(value condition, value yes, value no);
value v_min(value a, value b, bool is_signed);
value v_max(value a, value b, bool is_signed);

/* Truncates or extends an integer. */
value v_resize(value a, unsigned bits, bool is_signed);
static inline value v_zext(value a, unsigned bits) { return v_resize(a, bits, false); }
value v_cast(LLVMOpcode opcode, value a, LLVMTypeRef element);
/* The same bits, as an integer or as a float. */
value v_as_int(value a);
value v_as_float(value a);

/* An intrinsic whose operands and result all have one type: V_MATH("llvm.fma", a, b, c). */
value v_math(const char *name, value *arguments, unsigned count);
#define V_MATH(name, ...) v_math(name, (value[]){__VA_ARGS__}, sizeof((value[]){__VA_ARGS__}) / sizeof(value))
/* "llvm.ctlz" or "llvm.cttz"; gives the width for 0. */
value v_count_zeros(const char *name, value a);
/* Calls the function of that exact name, declaring it from the arguments. */
value v_call(const char *name, LLVMTypeRef result, value *arguments, unsigned count);
#define V_CALL(name, result, ...) \
    v_call(name, result, (value[]){__VA_ARGS__}, sizeof((value[]){__VA_ARGS__}) / sizeof(value))
/* Keeps the order of memory accesses: in the code alone, or as other host threads see them. */
enum fence { FENCE_COMPILER, FENCE_ACQUIRE_RELEASE, FENCE_TOTAL };
void v_fence(enum fence fence);

value v_assembly(const char *text, const char *constraints, LLVMTypeRef result, value *arguments,
                 unsigned count);

/* Between a predicate for each lane and a 32-bit mask. */
value v_to_mask(value predicate);
value v_from_mask(value mask);
/* Element i of the result is element indices[i] of a followed by b, or undefined for -1. b may be NULL. */
value v_shuffle(value a, value b, const int *indices, unsigned count);
value v_slice(value vector, unsigned first, unsigned step, unsigned count);
/* `count` is a power of two. */
value v_concatenate(const value *parts, unsigned count);
value v_extract(value vector, value index);

value v_offset(value pointer, value bytes);
value v_offset_n(value pointer, int64_t bytes);
value v_load(LLVMTypeRef type, value pointer, unsigned alignment);
/* For what never changes while a function runs. */
value v_load_fixed(LLVMTypeRef type, value pointer);
value v_store(value stored, value pointer, unsigned alignment);
void v_store_masked(value stored, value pointer, value predicate);
enum locality { INTO_L2 = 2, INTO_L1 = 3 };
void v_prefetch(value pointer, enum locality locality);
#define V_FIELD(pointer, type, field) v_offset_n(pointer, offsetof(type, field))

LLVMBasicBlockRef build_block(const char *name);
LLVMBasicBlockRef build_here(void);
void build_at(LLVMBasicBlockRef block);
/* Goes on before the block's terminator, if it has one. Returns the block where the builder was. */
LLVMBasicBlockRef build_before_end(LLVMBasicBlockRef block);
void build_jump(LLVMBasicBlockRef target);
void build_branch(value condition, LLVMBasicBlockRef yes, LLVMBasicBlockRef no);
/* Goes on in a new block that is entered, rarely, if `condition` holds. Returns the block for the usual case.
 */
LLVMBasicBlockRef build_rarely(value condition);
value v_phi(value a, LLVMBasicBlockRef from_a, value b, LLVMBasicBlockRef from_b);
