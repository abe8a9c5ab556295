/* The skeleton of each function, and the loop over its instructions. */
#include <string.h>

#include "loader/llvm/emit.h"
#include "loader/passes/saves.h"
#include "loader/sheet/sheet.h"

/* What a GPU keeps on the stack for each recursive call, at the least. It makes endless recursion overflow.
 */
enum { RETURN_ADDRESS_BYTES = 8 };

/* Where the function's variables start. A level of recursion takes no more than it would on a GPU. The room
 * of variables is rounded up by as much as a return address, so that stands for it. */
static value place_stack(const struct emitter *e) {
    const struct ir_function *function = e->function;
    uint64_t alignment = function->stack_alignment, saved = 0;
    if (function->recursive && !function->stack_bytes) alignment = saved = RETURN_ADDRESS_BYTES;
    if (function->recursive) saved += saves_estimate_bytes(function) / alignment * alignment;
    return v_and_n(v_add_n(e->stack_argument, saved + alignment - 1), -alignment);
}

static void (*const emitters[OP_COUNT])(struct emitter *) = {
#define OP(name, emitter, ...) emit_##emitter,
#include "loader/ir/ops.def"
};

void emit_unexpected(const struct emitter *e) {
    ir_fail(e->function, e->instruction, "has no emitter. This is a fault in softwarp");
}

void emit_lowered(struct emitter *e) { emit_unexpected(e); }

void emit_instruction(struct emitter *e) {
    const struct ir_instruction *instruction = e->instruction;
    bool by_rows =
        !shape_varies(instruction->shape) && !(ir_effects(instruction) & (ACTS | READS_MEMORY | AGREES));
    if (e->variant.checked) emit_watch_before(e);
    if (by_rows)
        for (e->row = 0; e->row < (int)emit_row_count(e, instruction->shape); e->row++)
            emitters[instruction->op](e);
    e->row = WHOLE_WARP;
    if (!by_rows) emitters[instruction->op](e);
    if (e->variant.checked) emit_watch_after(e);
    if (e->variant.measured) emit_probe_instruction(e);
    emit_commit_results(e);
}

static void emit_rest(struct emitter *e, const struct ir_instruction *first) {
    for (e->instruction = first; e->instruction->next; e->instruction = e->instruction->next)
        emit_instruction(e);
    if (e->variant.measured && !e->has_probed) emit_probe_block(e, NULL);
    emit_terminator(e);
}

static void emit_block(struct emitter *e) {
    emit_forget_registers(e);
    emit_block_entry(e);
    if (build_is_bytecode()) emit_offer_takeover(e);
    e->has_probed = false;
    e->instruction = e->block->instructions;
    if (e->block->steps) emit_instruction(e);
    const struct ir_instruction *first =
        e->block->steps ? e->block->instructions->next : e->block->instructions;
    LLVMBasicBlockRef general = emit_look_ahead(e, first);
    value mask = e->mask;
    uint32_t trails = e->trails, shortcuts = e->shortcuts, quick_windows = e->quick_windows;
    emit_rest(e, first);
    if (!general) return;
    build_at(general);
    emit_forget_registers(e);
    e->mask = mask;
    e->trails = trails;
    e->shortcuts = shortcuts;
    e->quick_windows = quick_windows;
    e->bundles = NULL;
    emit_rest(e, first);
}

static void emit_prologue(struct emitter *e) {
    const struct ir_function *function = e->function;
    e->warp = LLVMGetParam(e->self, 0);
    e->given_mask = LLVMGetParam(e->self, 1);
    e->resumed = LLVMGetParam(e->self, 2);
    e->frame = LLVMGetParam(e->self, 3);
    e->stack_argument = function->symbol->is_kernel ? v_i32(ABI_STACK_START) : LLVMGetParam(e->self, 4);
    build_at(e->prologue = LLVMAppendBasicBlock(e->self, "prologue"));
    e->planes = LLVMBuildArrayAlloca(builder, LLVMArrayType2(t_int(8), LANE_PLANE_BYTES), v_i32(1), "");
    LLVMSetAlignment(e->planes, 64);
    e->abi_block = v_load_fixed(t_pointer(), V_FIELD(e->warp, struct abi_warp, block));
    e->stack = place_stack(e);
    e->mask_slot = emit_slot(e, t_int(32));
    e->returned_slot = emit_zeroed_slot(e, t_int(32));
    if (e->variant.measured) emit_probe_prologue(e);
    FOR_EACH_BLOCK (function, block)
        e->blocks[block->index] = (struct block_state){build_block("test"), build_block("body"),
                                                       .pending = emit_slot(e, t_int(32))};

    if (emit_suits_relays(e)) emit_start_relay(e);
    LLVMBasicBlockRef start = build_block("start"), resume = build_block("resume"),
                      nowhere = build_block("nowhere");
    bool may_resume = function->waits || e->takes_over;
    build_branch(e->relay.top ? v_int(1, false)
                 : may_resume ? LLVMBuildIsNull(builder, e->resumed, "")
                              : v_int(1, true),
                 start, resume);
    build_at(resume);
    value point = v_load(t_int(32), V_FIELD(e->resumed, struct abi_strand, point), 4);
    e->resume_switch = LLVMBuildSwitch(builder, point, e->relay.top ? start : nowhere, 0);
    build_at(nowhere);
    LLVMBuildUnreachable(builder);

    e->leave = build_block("leave");
    build_at(start);
    bool is_whole = function->symbol->is_kernel && e->variant.whole_rows && e->rows == 1;
    value mask = e->runs_strips ? emit_strip_loop(e) : is_whole ? v_i32(ABI_ALL_LANES) : e->given_mask;
    if (function->recursive)
        emit_service_on(e, "service_check_stack", mask, e->planes, v_add_n(e->stack, function->stack_bytes));
    FOR_EACH_MEMBER (&function->blocks[0]->live_in, index) emit_fill_register(e, index, LLVMConstNull);
    LLVMBuildStore(builder, mask, e->blocks[0].pending);
    build_jump(e->blocks[0].body);

    if (e->runs_strips || e->relay.top) return;
    build_at(e->leave);
    LLVMBuildRet(builder, v_load(t_int(32), e->returned_slot, 4));
}

static void raise_to(uint32_t *most, uint32_t candidate) {
    if (candidate > *most) *most = candidate;
}

static bool reads_grid_width(const struct ir_instruction *instruction) {
    for (uint32_t n = 0; n < instruction->source_count; n++)
        if (instruction->sources[n].kind == OPERAND_SPECIAL &&
            instruction->sources[n].index == SPECIAL_NCTAID_X)
            return true;
    return false;
}

static void emit_function(struct emitter *e) {
    struct ir_function *function = e->function;
    struct arena *arena = function->kernel->arena;
    e->self = e->llvm_functions[function->index];
    e->blocks = ARENA_NEW(arena, struct block_state, function->block_count);
    e->registers = ARENA_NEW(arena, struct register_state, function->register_count);
    e->written = ARENA_NEW(arena, uint32_t, function->register_count);
    uint32_t most_results = 0;
    FOR_EACH_BLOCK (function, block)
        FOR_EACH_INSTRUCTION (block, instruction) {
            raise_to(&most_results, instruction->result_count);
            e->knows_grid |= reads_grid_width(instruction);
        }
    e->results = arena_allocate(arena, most_results, sizeof *e->results);
    emit_prologue(e);
    FOR_EACH_BLOCK (function, block) {
        e->block = block;
        emit_block(e);
    }
    if (e->relay.top) emit_finish_relay(e);
    if (e->hand_over) emit_hand_over(e);
    if (e->takes_over) emit_accept_takeover(e);
    if (e->plane_count) LLVMSetOperand(e->planes, 0, v_i32(e->plane_count));
}

value emit_declare_private(LLVMTypeRef type) {
    value declared = LLVMAddFunction(build_module, "", type);
    LLVMSetLinkage(declared, LLVMPrivateLinkage);
    unsigned nounwind = LLVMGetEnumAttributeKindForName("nounwind", strlen("nounwind"));
    LLVMAddAttributeAtIndex(declared, (LLVMAttributeIndex)LLVMAttributeFunctionIndex,
                            LLVMCreateEnumAttribute(LLVMGetGlobalContext(), nounwind, 0));
    LLVMAddTargetDependentFunctionAttr(declared, "prefer-vector-width", HOST_WIDEST_BITS);
    return declared;
}

static value declare(const struct ir_function *function) {
    LLVMTypeRef parameters[] = {t_pointer(), t_int(32), t_pointer(), t_pointer(), t_int(32)};
    value declared = emit_declare_private(LLVMFunctionType(t_int(32), parameters, 5, false));
    if (function->index) return declared;
    LLVMSetValueName2(declared, EMIT_ENTRY, strlen(EMIT_ENTRY));
    LLVMSetLinkage(declared, LLVMExternalLinkage);
    LLVMSetVisibility(declared, LLVMHiddenVisibility);
    return declared;
}

void emit_table(const char *name, const void *table, size_t bytes) {
    value content = LLVMConstStringInContext2(LLVMGetGlobalContext(), table, bytes, true);
    value global = LLVMAddGlobal(build_module, LLVMTypeOf(content), name);
    LLVMSetInitializer(global, content);
    LLVMSetGlobalConstant(global, true);
    LLVMSetVisibility(global, LLVMHiddenVisibility);
    LLVMSetAlignment(global, _Alignof(max_align_t));
}

static void add_sheet(struct ir_kernel *kernel, union variant variant) {
    size_t bytes;
    const struct sheet *sheet = sheet_write(kernel, variant, &bytes);
    emit_table(EMIT_SHEET, sheet, bytes);
}

static void add_sites(struct site_table *sites, const struct ir_kernel *kernel, struct abi_kernel *facts) {
    size_t bytes;
    const void *table = emit_finish_sites(sites, kernel, &facts->site_count, &bytes);
    emit_table(EMIT_SITES, table, bytes);
}

void emit_kernel(struct ir_kernel *kernel, union variant variant, bool takes_over, struct abi_kernel *facts) {
    *facts = (struct abi_kernel){
        .static_shared_bytes = kernel->static_shared_end - variant.reserved_shared_bytes,
        .dynamic_shared_offset = kernel->dynamic_shared_offset,
        .stack_bytes = ir_kernel_stack_bytes(kernel),
        .call_planes = kernel->call_planes,
        .frame_bytes = kernel->functions[0]->frame_bytes,
        .runs_strips = emit_suits_strips(kernel, variant),
        .written_parameters = kernel->written_parameters,
        .tally_count = kernel->tally_count,
        .spins = kernel->spins,
        .uses_clusters = kernel->uses_clusters,
        .reads_clock = kernel->reads_clock,
        .is_quick = build_is_bytecode(),
    };
    variant.measured |= kernel->reads_clock;
    if (variant.measured) add_sheet(kernel, variant);
    facts->is_oblivious = variant.measured && sheet_is_oblivious(kernel, &facts->steering_parameters);
    struct site_table *sites = variant.checked ? emit_start_sites(kernel->arena) : NULL;
    uint32_t windows = 0;
    value *llvm_functions = ARENA_NEW(kernel->arena, value, kernel->function_count + kernel->call_count);
    for (size_t i = 0; i < kernel->function_count; i++) {
        llvm_functions[i] = declare(kernel->functions[i]);
        facts->grows_stack |= kernel->functions[i]->recursive || kernel->functions[i]->grows_stack;
    }
    for (size_t i = 0; i < kernel->function_count; i++) {
        struct emitter e = {.function = kernel->functions[i],
                            .variant = variant,
                            .takes_over = takes_over,
                            .is_oblivious = facts->is_oblivious,
                            .runs_strips = facts->runs_strips && !i,
                            .llvm_functions = llvm_functions,
                            .sites = sites,
                            .windows = &windows,
                            .rows = ABI_LANES / variant.row_lanes,
                            .row_lanes = variant.row_lanes,
                            .row = WHOLE_WARP};
        emit_function(&e);
        facts->waits |= e.resume_points > 0;
        facts->has_trials |= e.has_trials;
        raise_to(&facts->scalar_count, e.most_scalars);
        if (i) raise_to(&facts->callee_frame_bytes, e.function->frame_bytes);
    }
    if (sites) add_sites(sites, kernel, facts);
}
