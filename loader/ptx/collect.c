/* Collects all that one kernel needs: the functions that it can call, and places for their variables. */
#include <string.h>

#include "device/abi/externs.h"
#include "loader/ptx/collect.h"
#include "loader/ptx/parser.h"

enum { MOST_SHARED_BYTES = 1 << 20, MOST_STATEMENTS = 2000000 };

struct collection {
    struct ir_kernel *kernel;
    struct reading reading;
    struct names *functions;      /* From a symbol's pointer. */
    struct names *indirect_calls; /* From the sizes of their values. */
    uint64_t statements, shared_end, dynamic_alignment;
};

/* Keys must outlive their table. */
static void put_symbol(struct arena *arena, struct names **table, const struct symbol *symbol, void *value) {
    const struct symbol **key = ARENA_NEW(arena, const struct symbol *, 1);
    *key = symbol;
    names_put(arena, table, (const void *)key, sizeof(void *), value);
}

static void *find_symbol(const struct names *table, const struct symbol *symbol) {
    return names_find(table, (const void *)&symbol, sizeof(void *));
}

/* Before the body is parsed, so that a refusal is quick. */
static void count_statements(struct collection *state, const struct symbol *function) {
    for (uint32_t at = 0; at < function->body_bytes; at++) state->statements += function->body[at] == ';';
    if (state->statements > MOST_STATEMENTS)
        arena_fail(state->kernel->arena, STATUS_NOT_SUPPORTED,
                   "%s has over %d statements of PTX, with the functions that it can call, which is "
                   "softwarp's limit. Unroll or inline less, or split the kernel",
                   state->kernel->functions[0]->place, MOST_STATEMENTS);
}

static struct ir_function *include(struct collection *state, const struct symbol *symbol) {
    struct ir_kernel *kernel = state->kernel;
    struct ir_function *function = find_symbol(state->functions, symbol);
    if (function) return function;
    function = ARENA_NEW(kernel->arena, struct ir_function, 1);
    *function =
        (struct ir_function){.kernel = kernel, .symbol = symbol, .index = (uint32_t)kernel->function_count};
    function->place = kernel->function_count ? arena_format(kernel->arena, "%s, function %.400s",
                                                            kernel->functions[0]->place, symbol->name)
                                             : arena_format(kernel->arena, "kernel %.400s", symbol->name);
    put_symbol(kernel->arena, &state->functions, symbol, function);
    ARENA_PUSH(kernel->arena, kernel->functions, kernel->function_count, function);
    count_statements(state, symbol);
    return function;
}

static uint64_t room_of(const struct ir_operand *value) {
    return align_up(value->kind == OPERAND_SYMBOL ? value->symbol->variable.bytes : 1, 8);
}

/* Whether the values take the same call planes as the parameters. */
static bool fits(const struct ir_operand *operands, size_t count, struct symbol *const *declared,
                 size_t declared_count) {
    size_t n = 0;
    for (size_t i = 0; i < declared_count; i++) {
        const struct variable *variable = &declared[i]->variable;
        unsigned parts = variable->is_register ? variable_registers(variable) : 1;
        for (unsigned part = 0; part < parts; part++, n++) {
            if (n == count) return false;
            if (room_of(&operands[n]) != align_up(variable->bytes / parts, 8)) return false;
        }
    }
    return n == count;
}

static bool callable(const struct ir_instruction *call, const struct symbol *callee) {
    const struct signature *signature = &callee->signature;
    return callee->is_function && !callee->is_kernel &&
           fits(call->sources + 1, call->source_count - 1, signature->parameters,
                signature->parameter_count) &&
           (!call->result_count ||
            fits(call->results, call->result_count, signature->returns, signature->return_count));
}

static struct ir_call *new_call(struct ir_kernel *kernel) {
    struct ir_call *call = ARENA_NEW(kernel->arena, struct ir_call, 1);
    call->index = kernel->call_count;
    ARENA_PUSH(kernel->arena, kernel->calls, kernel->call_count, call);
    return call;
}

static struct ir_call *resolve_pointer(struct collection *state, const struct ir_instruction *instruction) {
    struct arena *arena = state->kernel->arena;
    size_t count = instruction->source_count + instruction->result_count;
    uint64_t *sizes = ARENA_NEW(arena, uint64_t, count);
    sizes[0] = instruction->source_count;
    for (size_t n = 1; n < count; n++)
        sizes[n] = room_of(n < sizes[0] ? &instruction->sources[n] : &instruction->results[n - sizes[0]]);
    struct ir_call *call = names_find(state->indirect_calls, (const void *)sizes, count * sizeof *sizes);
    if (call) return call;
    call = new_call(state->kernel);
    call->indirect = true;
    for (struct symbol *const *callee = link_pointed_to(arena, state->reading.program); *callee; callee++)
        if (callable(instruction, *callee))
            ARENA_PUSH(arena, call->callees, call->callee_count, include(state, *callee));
    names_put(arena, &state->indirect_calls, (const void *)sizes, count * sizeof *sizes, call);
    return call;
}

static void resolve_call(struct collection *state, const struct ir_function *caller,
                         struct ir_instruction *instruction) {
    struct arena *arena = state->kernel->arena;
    if (instruction->sources[0].kind != OPERAND_SYMBOL) {
        instruction->call = resolve_pointer(state, instruction);
        return;
    }
    struct ir_call *call = instruction->call = new_call(state->kernel);
    const struct symbol *callee = instruction->sources[0].symbol;
    if (!callable(instruction, callee))
        ir_fail(caller, instruction, "does not fit the declaration of %s", callee->name);
    const struct service_function *supplied = callee->defined ? NULL : externs_find(callee->name);
    if (callee->defined) {
        ARENA_PUSH(arena, call->callees, call->callee_count, include(state, callee));
    } else if (supplied && supplied->arguments == callee->signature.parameter_count) {
        call->service = supplied->service;
        call->service_detail = supplied->detail;
    } else {
        ir_fail(caller, instruction,
                "calls %s, which softwarp does not supply and no PTX of the program defines. "
                "If it comes from another file or library, build that with PTX too",
                callee->name);
    }
}

static void place_variable(struct collection *state, const struct ir_function *function,
                           const struct ir_instruction *instruction, const struct symbol *symbol) {
    struct ir_kernel *kernel = state->kernel;
    const struct variable *variable = &symbol->variable;
    if (symbol->is_function || variable->space != SPACE_SHARED) {
        if (!symbol->defined)
            ir_fail(function, instruction,
                    "uses %s, which no PTX of the program defines. Build its file with PTX too",
                    symbol->name);
    } else if (!symbol->defined) {
        if (variable->alignment > state->dynamic_alignment) state->dynamic_alignment = variable->alignment;
    } else if (!find_symbol(kernel->shared_offsets, symbol)) {
        uint64_t *offset = ARENA_NEW(kernel->arena, uint64_t, 1);
        *offset = align_up(state->shared_end, variable->alignment);
        state->shared_end = *offset + variable->bytes;
        if (state->shared_end > MOST_SHARED_BYTES)
            ir_fail(function, instruction, "needs more shared memory than any GPU has");
        put_symbol(kernel->arena, &kernel->shared_offsets, symbol, offset);
    }
}

static void place_local(struct ir_function *function, struct variable *variable) {
    variable->space = SPACE_LOCAL;
    variable->offset = align_up(function->stack_bytes, variable->alignment);
    if (variable->offset + variable->bytes > IR_MOST_STACK_BYTES)
        arena_fail(function->kernel->arena, STATUS_INVALID_PTX, "%s has over %d bytes of local variables",
                   function->place, IR_MOST_STACK_BYTES);
    function->stack_bytes = (uint32_t)(variable->offset + variable->bytes);
    if (variable->alignment > function->stack_alignment)
        function->stack_alignment = (uint32_t)variable->alignment;
}

static void visit(struct collection *state, struct ir_function *function) {
    parser_read_body(&state->reading, function);
    function->stack_alignment = IR_STACK_ALIGNMENT;
    for (size_t i = 0; i < function->variable_count; i++)
        if (function->variables[i]->variable.space == SPACE_LOCAL)
            place_local(function, &function->variables[i]->variable);
    FOR_EACH_INSTRUCTION (function->blocks[0], instruction) {
        bool is_call = instruction->op == OP_CALL;
        if (is_call) resolve_call(state, function, instruction);
        state->kernel->uses_clusters |= (ir_effects(instruction) & NAMES_CLUSTER) != 0;
        function->grows_stack |= instruction->op == OP_ALLOCA;
        for (uint32_t i = is_call; i < instruction->source_count; i++) {
            const struct ir_operand *source = &instruction->sources[i];
            if (source->kind != OPERAND_SYMBOL) continue;
            place_variable(state, function, instruction, source->symbol);
            /* A device function's parameter moves to the stack when its address is taken (PTX ISA 5.1.6.4).
             */
            if (source->symbol->variable.space == SPACE_PARAMETER && !function->symbol->is_kernel &&
                !is_call && !source->is_address)
                place_local(function, &source->symbol->variable);
        }
    }
    function->stack_bytes = (uint32_t)align_up(function->stack_bytes, IR_STACK_ALIGNMENT);
}

struct ir_kernel *ptx_collect_kernel(struct arena *arena, const struct ptx_program *program, const char *name,
                                     uint32_t reserved_shared_bytes) {
    const struct symbol *symbol = names_find(program->host_names, name, strlen(name));
    if (!symbol || !symbol->is_kernel)
        arena_fail(arena, STATUS_SYMBOL_NOT_FOUND, "the PTX has no kernel %s", name);
    struct ir_kernel *kernel = ARENA_NEW(arena, struct ir_kernel, 1);
    *kernel = (struct ir_kernel){.arena = arena};
    struct collection state = {.kernel = kernel,
                               .reading.program = program,
                               .shared_end = reserved_shared_bytes,
                               .dynamic_alignment = 16};
    include(&state, symbol);
    for (size_t i = 0; i < kernel->function_count; i++) visit(&state, kernel->functions[i]);
    kernel->static_shared_end = (uint32_t)state.shared_end;
    kernel->dynamic_shared_offset = (uint32_t)align_up(state.shared_end, state.dynamic_alignment);
    return kernel;
}
