/* Turns the notes of all functions into the sheet's arrays. */
#include "loader/sheet/sheet.h"

#include <string.h>
#include <sys/param.h>

#include "loader/ir/names.h"

/* Registers of the sheet's own, through which steps keep their order. */
enum { AFTER_STORE = 1, GATHERED = AFTER_STORE + SPACE_PARAMETER + 1, FIRST_REGISTER };

enum { NOMINAL_FAR_CYCLES = 300, NOMINAL_ISSUE_CYCLES = 3, PROLOGUE_INSTRUCTIONS = 6 };

struct writer {
    struct arena *arena;
    struct sheet_access *accesses;
    struct sheet_leg *legs;
    struct sheet_step *steps;
    struct sheet_line *lines;
    char *names;
    uint32_t name_bytes;
    struct names *files, *places; /* To a uint32_t each: an offset in the names, and a line's number. */

    uint32_t first_register; /* Of the function. */
    struct sheet_leg *leg;
    bool loads_far;
    /* For each space, one more than the slot of the leg's stores so far, or UINT32_MAX if they differ. */
    uint32_t stored_through[SPACE_PARAMETER + 1];
    struct sheet sheet;
};

static uint32_t remember(struct writer *writer, struct names **table, const char *key, uint32_t next) {
    uint32_t *number = names_find(*table, key, strlen(key));
    if (number) return *number;
    *(number = ARENA_NEW(writer->arena, uint32_t, 1)) = next;
    names_put(writer->arena, table, key, strlen(key), number);
    return next;
}

static uint32_t line_of(struct writer *writer, struct ir_source source) {
    const char *file = source.file ? source.file : "";
    uint32_t offset = remember(writer, &writer->files, file, writer->name_bytes);
    if (offset == writer->name_bytes)
        for (size_t i = 0; i <= strlen(file); i++)
            ARENA_PUSH(writer->arena, writer->names, writer->name_bytes, file[i]);
    uint32_t number =
        remember(writer, &writer->places, arena_format(writer->arena, "%u:%u", offset, source.line),
                 writer->sheet.line_count);
    if (number == writer->sheet.line_count)
        ARENA_PUSH(writer->arena, writer->lines, writer->sheet.line_count,
                   (struct sheet_line){offset, source.line});
    return number;
}

static void push(struct writer *writer, struct sheet_step step) {
    ARENA_PUSH(writer->arena, writer->steps, writer->sheet.step_count, step);
    writer->leg->step_count++;
    recipe_add(&writer->leg->sum, &recipes[step.recipe], step.times);
}

static void push_copy(struct writer *writer, uint32_t to, uint32_t from) {
    push(writer, (struct sheet_step){.result = to, .sources = {from}, .recipe = RECIPE_FREE});
}

/* Sources beyond a step's room are gathered by a free step before it. */
static void depend(struct writer *writer, struct sheet_step *step, uint32_t source) {
    if (step->sources[STEP_SOURCES - 1]) {
        struct sheet_step gathering = {.result = GATHERED, .recipe = RECIPE_FREE};
        memcpy(gathering.sources, step->sources, sizeof step->sources);
        push(writer, gathering);
        memset(step->sources, 0, sizeof step->sources);
        step->sources[0] = GATHERED;
    }
    int n = 0;
    while (step->sources[n]) n++;
    step->sources[n] = source;
}

static uint32_t first_result(const struct writer *writer, const struct ir_instruction *instruction) {
    for (uint32_t i = 0; i < instruction->result_count; i++)
        if (instruction->results[i].kind == OPERAND_REGISTER)
            return writer->first_register + instruction->results[i].index;
    return 0;
}

/* A load cannot pass a store that it may meet. Those through one slot differ by their offsets. */
static void push_access(struct writer *writer, struct sheet_step step,
                        const struct ir_instruction *instruction, struct sheet_access access) {
    enum space space = access.space == SPACE_GENERIC ? SPACE_GLOBAL : access.space;
    uint32_t *stored = &writer->stored_through[space];
    bool writes = access.action == ACCESS_STORE || access.action == ACCESS_ATOMIC;
    bool is_read_only = access.action == ACCESS_FETCH || instruction->is_read_only;
    if (!is_read_only && (writes || access.skips_l1 || *stored != access.slot + 1))
        depend(writer, &step, AFTER_STORE + space);
    if (writes) {
        *stored = *stored && *stored != access.slot + 1 ? UINT32_MAX : access.slot + 1;
        struct sheet_step issue = {.result = AFTER_STORE + space, .recipe = RECIPE_FREE};
        memcpy(issue.sources, step.sources, sizeof step.sources);
        push(writer, issue);
    }
    writer->loads_far |= space == SPACE_GLOBAL && access.blocks;
    writer->sheet.has_atomics |= access.action == ACCESS_ATOMIC && space == SPACE_GLOBAL;
    writer->sheet.has_queues |= access.queue != NO_QUEUE;
    step.access = writer->sheet.access_count;
    access.line = step.line;
    ARENA_PUSH(writer->arena, writer->accesses, writer->sheet.access_count, access);
    writer->leg->access_count++;
    push(writer, step);
}

/* The step then waits for as long as its slow path takes. */
static void look_at_operand(struct writer *writer, struct sheet_step *step,
                            const struct ir_instruction *instruction) {
    struct sheet_step look = *step;
    look.result = GATHERED;
    look.recipe = RECIPE_ACCESS;
    look.times = 0;
    push_access(writer, look, instruction, instruction->note->accesses[0].access);
    memset(step->sources, 0, sizeof step->sources);
    step->sources[0] = GATHERED;
}

/* The queue of products keeps their order, so the sums are neither sources nor results. */
static void write_product(struct writer *writer, const struct ir_instruction *instruction,
                          struct sheet_step step) {
    enum { GROUP_A = 1 };
    unsigned first, count = ir_group(instruction, GROUP_A, &first);
    if (count == 1)
        push(writer, (struct sheet_step){.line = step.line, .recipe = RECIPE_WARPGROUP_A, .times = 1});
    for (unsigned i = first; i < instruction->source_count; i++)
        if (instruction->sources[i].kind == OPERAND_REGISTER)
            depend(writer, &step, writer->first_register + instruction->sources[i].index);
    step.result = 0;
    push(writer, step);
    writer->sheet.has_queues = writer->sheet.has_products = true;
}

static void write_instruction(struct writer *writer, const struct ir_instruction *instruction) {
    const struct sheet_note *note = instruction->note;
    struct sheet_step step = {.result = first_result(writer, instruction),
                              .line = line_of(writer, instruction->source),
                              .recipe = note->recipe,
                              .times = note->times};
    if (step.recipe == RECIPE_WARPGROUP_TENSOR) {
        write_product(writer, instruction, step);
        return;
    }
    if (note->beside_times)
        push(writer,
             (struct sheet_step){.line = step.line, .recipe = note->beside, .times = note->beside_times});
    if (recipes[step.recipe].drains) {
        step.access = (uint32_t)instruction->sources->value;
        writer->leg->drains = true;
    }
    for (uint32_t i = 0; i < instruction->source_count; i++)
        if (instruction->sources[i].kind == OPERAND_REGISTER)
            depend(writer, &step, writer->first_register + instruction->sources[i].index);
    writer->sheet.has_barriers |= instruction->op >= OP_BAR && instruction->op <= OP_BARRIER_CLUSTER;
    if (note->merged_into) depend(writer, &step, first_result(writer, note->merged_into));
    bool is_access = step.recipe == RECIPE_ACCESS;
    if (note->access_count && !is_access) look_at_operand(writer, &step, instruction);
    for (unsigned i = 0; is_access && i < note->access_count; i++) {
        push_access(writer, step, instruction, note->accesses[i].access);
        step.times = 0; /* One instruction makes both accesses of a copy. */
    }
    if (!is_access && (step.result || step.recipe != RECIPE_FREE)) push(writer, step);
    for (uint32_t i = 1; i < instruction->result_count; i++)
        if (instruction->results[i].kind == OPERAND_REGISTER)
            push_copy(writer, writer->first_register + instruction->results[i].index, step.result);
}

static void write_function(struct writer *writer, const struct ir_function *function) {
    uint32_t first = writer->sheet.leg_count;
    FOR_EACH_BLOCK (function, block) {
        struct sheet_leg *leg = writer->leg = &block->note->leg;
        block->note->number = first + block->index;
        leg->first_step = writer->sheet.step_count;
        leg->first_access = writer->sheet.access_count;
        leg->latch += leg->latch ? first : 0;
        leg->issued_with += first;
        leg->starts_function = !block->index;
        writer->loads_far = false;
        memset(writer->stored_through, 0, sizeof writer->stored_through);
        if (!block->note->number)
            push(writer, (struct sheet_step){.line = line_of(writer, block->instructions->source),
                                             .recipe = RECIPE_SETUP,
                                             .times = block->instructions->next ? PROLOGUE_INSTRUCTIONS : 1});
        FOR_EACH_INSTRUCTION (block, instruction) write_instruction(writer, instruction);
        leg->weight = (uint32_t)recipe_issues(&leg->sum);
        leg->nominal_cycles =
            leg->weight * NOMINAL_ISSUE_CYCLES + (writer->loads_far ? NOMINAL_FAR_CYCLES : 0);
        ARENA_PUSH(writer->arena, writer->legs, writer->sheet.leg_count, *leg);
    }
    writer->first_register += function->register_count;
}

const struct sheet *sheet_write(struct ir_kernel *kernel, union variant variant, size_t *bytes) {
    struct writer writer = {
        .arena = kernel->arena, .sheet.row_lanes = variant.row_lanes, .first_register = FIRST_REGISTER};
    line_of(&writer, (struct ir_source){0});
    for (size_t i = 0; i < kernel->function_count; i++) {
        struct ir_function *function = kernel->functions[i];
        sheet_choose_recipes(function, variant);
        sheet_fold(function);
        sheet_find_accesses(function, variant);
        sheet_merge_accesses(function);
        sheet_shape_flow(function, variant, &writer.sheet);
        write_function(&writer, function);
    }
    struct sheet *sheet = &writer.sheet;
    sheet->register_count = writer.first_register;
    sheet->thread_registers = sheet_estimate_registers(kernel);
    const struct {
        const void *start;
        size_t bytes;
    } parts[] = {{sheet, sizeof *sheet},
                 {writer.accesses, sheet->access_count * sizeof *writer.accesses},
                 {writer.legs, sheet->leg_count * sizeof *writer.legs},
                 {writer.steps, sheet->step_count * sizeof *writer.steps},
                 {writer.lines, sheet->line_count * sizeof *writer.lines},
                 {writer.names, writer.name_bytes}};
    *bytes = 0;
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) *bytes += parts[i].bytes;
    char *whole = ARENA_NEW(kernel->arena, char, *bytes), *end = whole;
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        if (parts[i].bytes) end = mempcpy(end, parts[i].start, parts[i].bytes);
    sheet_find_batches(kernel->arena, (struct sheet *)whole);
    return (const struct sheet *)whole;
}
