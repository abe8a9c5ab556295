/* Tells the engine which line of the source a warp is at, for the report of a fault. Only services fault, so
 * it is told before those and before calls. Code that was built without lines has none of this. */
#include "loader/llvm/emit.h"

#define SOURCE_FIELD(e, field) V_FIELD((e)->warp, struct abi_warp, source.field)

static value file_name(const struct emitter *e, const char *path) {
    const char *name = arena_format(e->function->kernel->arena, "file%p", (const void *)path);
    value global = LLVMGetNamedGlobal(build_module, name);
    if (global) return global;
    value text = LLVMConstStringInContext2(LLVMGetGlobalContext(), path, strlen(path), false);
    global = LLVMAddGlobal(build_module, LLVMTypeOf(text), name);
    LLVMSetInitializer(global, text);
    LLVMSetGlobalConstant(global, true);
    LLVMSetLinkage(global, LLVMPrivateLinkage);
    return global;
}

static void load_callers_line(struct emitter *e) {
    LLVMBasicBlockRef here = build_before_end(e->prologue);
    e->caller_file = v_load(t_pointer(), SOURCE_FIELD(e, file), 8);
    e->caller_line = v_load(t_int(32), SOURCE_FIELD(e, line), 4);
    build_at(here);
}

void emit_line(struct emitter *e) {
    if (!e->instruction || !e->instruction->source.file) return;
    struct ir_source source = e->instruction->source;
    /* Under -G even atomicAdd is a function. The user wants the line that calls it. */
    bool is_callers = !e->function->symbol->is_kernel && ir_is_toolkit_file(source.file);
    if (is_callers && !e->caller_file) load_callers_line(e);
    v_store(is_callers ? e->caller_file : file_name(e, source.file), SOURCE_FIELD(e, file), 8);
    v_store(is_callers ? e->caller_line : v_i32(source.line), SOURCE_FIELD(e, line), 4);
}
