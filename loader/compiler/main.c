/* softwarp-compile: one kernel's PTX to an image (see loader/code/image.h). It is a process of its own, so
 * that LLVM's size and crashes stay out of the user's program, and it exits without freeing anything. */
#include <errno.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "loader/code/image.h"
#include "loader/compiler/bytecode/bytecode.h"
#include "loader/compiler/compiler.h"
#include "loader/debug/debug.h"
#include "loader/llvm/emit.h"
#include "loader/ptx/collect.h"
#include "loader/ptx/excerpt.h"

static const char usage[] = "usage: softwarp-compile --kernel NAME [--variant NUMBER] [--output FILE] "
                            "[--tier WORD]\n"
                            "                        [--dump ir|llvm|asm] (UNIT.ptx... | --excerpt FILE)\n"
                            "       softwarp-compile --instructions\n";

enum { MOST_TO_THREAD = 1000 }; /* Instructions. */

struct options {
    const char *kernel, *output, *dump, *excerpt;
    union variant variant;
    enum image_tier tier;
    char **units;
    size_t unit_count;
};

static enum image_tier find_tier(const char *word) {
    enum image_tier tier = 0;
    while (tier < TIER_COUNT && strcmp(word, image_tier_words[tier]) != 0) tier++;
    return tier;
}

static bool parse_options(int argc, char **argv, struct options *options) {
    static const struct option flags[] = {{"kernel", required_argument, NULL, 'k'},
                                          {"variant", required_argument, NULL, 'v'},
                                          {"output", required_argument, NULL, 'o'},
                                          {"dump", required_argument, NULL, 'd'},
                                          {"tier", required_argument, NULL, 't'},
                                          {"excerpt", required_argument, NULL, 'e'},
                                          {0}};
    *options = (struct options){.output = "/dev/null",
                                .dump = "",
                                .variant.bits = image_variant((uint32_t[]){ABI_LANES, 1, 1}, 0, true)};
    for (int flag; (flag = getopt_long(argc, argv, "", flags, NULL)) != -1;) {
        if (flag == 'k')
            options->kernel = optarg;
        else if (flag == 'v')
            options->variant.bits = (uint32_t)strtoul(optarg, NULL, 0);
        else if (flag == 'o')
            options->output = optarg;
        else if (flag == 'd')
            options->dump = optarg;
        else if (flag == 'e')
            options->excerpt = optarg;
        else if (flag == 't')
            options->tier = find_tier(optarg);
        else
            return false;
    }
    options->units = argv + optind;
    options->unit_count = (size_t)(argc - optind);
    unsigned row_lanes = options->variant.row_lanes;
    return options->kernel && !options->unit_count != !options->excerpt && options->tier < TIER_COUNT &&
           (row_lanes == 8 || row_lanes == 16 || row_lanes == 32);
}

static LLVMMemoryBufferRef read_file(struct arena *arena, const char *path) {
    LLVMMemoryBufferRef text;
    char *complaint;
    if (LLVMCreateMemoryBufferWithContentsOfFile(path, &text, &complaint))
        arena_fail(arena, STATUS_UNKNOWN, "cannot read %s: %s", path, complaint);
    return text;
}

static const struct ptx_program *load_program(struct arena *arena, const struct options *options) {
    if (options->excerpt) {
        LLVMMemoryBufferRef excerpt = read_file(arena, options->excerpt);
        return ptx_excerpt_read(arena, LLVMGetBufferStart(excerpt), LLVMGetBufferSize(excerpt));
    }
    struct ptx_source *sources = ARENA_NEW(arena, struct ptx_source, options->unit_count);
    for (size_t i = 0; i < options->unit_count; i++)
        sources[i] = (struct ptx_source){.name = options->units[i],
                                         .text = LLVMGetBufferStart(read_file(arena, options->units[i]))};
    const struct ptx_program *program = ptx_program_load(sources, options->unit_count, arena->failure);
    if (!program) longjmp(arena->escape, 1);
    return program;
}

static uint32_t count_instructions(const struct ir_kernel *kernel) {
    uint32_t count = 0;
    for (size_t i = 0; i < kernel->function_count; i++)
        FOR_EACH_BLOCK (kernel->functions[i], block)
            FOR_EACH_INSTRUCTION (block, instruction) count += instruction->op != OP_TALLY;
    return count;
}

static void write_machine_code(struct arena *arena, const struct options *options, struct abi_kernel facts,
                               FILE *output) {
    LLVMTargetMachineRef machine = target_create(!options->variant.basic_vectors);
    bool is_trial = options->tier == TIER_SMALL_PARTS;
    target_cut(arena, machine, build_module, (struct cutting){false, is_trial});
    /* In a short strip, much of the time goes to asking again whether a check has failed. */
    target_optimize(arena, machine, build_module, facts.runs_strips && facts.instructions < MOST_TO_THREAD);
    target_cut(arena, machine, build_module, (struct cutting){true, is_trial});
    if (strcmp(options->dump, "llvm") == 0) fputs(LLVMPrintModuleToString(build_module), stdout);
    if (strcmp(options->dump, "asm") == 0) {
        LLVMMemoryBufferRef text =
            target_generate(arena, machine, LLVMCloneModule(build_module), LLVMAssemblyFile);
        fwrite(LLVMGetBufferStart(text), 1, LLVMGetBufferSize(text), stdout);
    }

    object_write_image(arena, target_generate(arena, machine, build_module, LLVMObjectFile), &facts, output);
}

/* Returns NULL, or what bytecode lacks for the kernel. */
static const char *write_image(struct arena *arena, const struct options *options,
                               const struct ptx_program *program, enum image_tier tier, FILE *output) {
    struct ir_kernel *kernel =
        ptx_collect_kernel(arena, program, options->kernel, options->variant.reserved_shared_bytes);
    const struct debugging *debugging = options->variant.debugged ? debug_kernel(kernel, program) : NULL;
    passes_run(kernel, options->variant, strcmp(options->dump, "ir") == 0 ? stdout : NULL);
    uint32_t instructions = count_instructions(kernel);
    bool is_bytecode = !debugging && (tier == TIER_FIRST || tier == TIER_BYTECODE);
    build_start(is_bytecode ? &build_bytecode_level : host_level(!options->variant.basic_vectors));
    struct abi_kernel facts;
    emit_kernel(kernel, options->variant, tier == TIER_TAKEOVER, &facts);
    facts.instructions = instructions;
    if (debugging) stand_in_add_table(debugging);
    if (!is_bytecode) {
        schedulers_choose(kernel, options->variant);
        write_machine_code(arena, options, facts, output);
        return NULL;
    }
    if (strcmp(options->dump, "llvm") == 0) fputs(LLVMPrintModuleToString(build_module), stdout);
    return bytecode_write_image(arena, build_module, &facts, output);
}

static void compile(struct arena *arena, const struct options *options) {
    const struct ptx_program *program = load_program(arena, options);
    FILE *output = fopen(options->output, "wbe");
    bool outlines = strcmp(options->kernel, IMAGE_OUTLINE) == 0;
    if (output && outlines) stand_in_write(debug_outline(arena, program), output);
    const char *lack =
        output && !outlines ? write_image(arena, options, program, options->tier, output) : NULL;
    if (lack && options->tier == TIER_BYTECODE) arena_fail(arena, STATUS_UNKNOWN, "bytecode lacks %s", lack);
    if (lack) write_image(arena, options, program, TIER_BEST, output);
    if (!output || (ferror(output) | fclose(output)))
        arena_fail(arena, STATUS_UNKNOWN, "cannot write %s: %s", options->output, strerror(errno));
}

int main(int argc, char **argv) {
    static struct options options;
    static struct failure failure;
    static struct arena arena = {.failure = &failure};
    if (argc == 2 && strcmp(argv[1], "--instructions") == 0) {
        manual_print(stdout);
        return EXIT_SUCCESS;
    }
    if (!parse_options(argc, argv, &options)) {
        fputs(usage, stderr);
        return 2;
    }
    if (setjmp(arena.escape)) {
        fprintf(stderr, "%s\n", failure.text);
        if (failure.status == STATUS_NOT_SUPPORTED) return IMAGE_EXIT_TOO_LARGE;
        return failure.status == STATUS_INVALID_PTX ? IMAGE_EXIT_BAD_PTX : EXIT_FAILURE;
    }
    compile(&arena, &options);
    fflush(stdout);
    _exit(EXIT_SUCCESS); /* LLVM's destructors would take as long as bytecode does. */
}
