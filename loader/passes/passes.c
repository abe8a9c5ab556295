#include "loader/passes/passes.h"

struct pipeline {
    const struct ir_kernel *kernel;
    enum ir_stage stage;
    FILE *dump;
};

static void finish_pass(const struct pipeline *pipeline, const char *pass) {
    if (pipeline->dump) fprintf(pipeline->dump, "\n== after %s\n", pass);
    for (size_t i = 0; i < pipeline->kernel->function_count; i++) {
        if (pipeline->dump) ir_print(pipeline->dump, pipeline->kernel->functions[i]);
#ifndef NDEBUG
        ir_verify(pipeline->kernel->functions[i], pipeline->stage, pass);
#endif
    }
}

#define WHOLE_KERNEL(pass) (pass(kernel), finish_pass(&pipeline, #pass))
#define EACH_FUNCTION(pass, ...)                                                                       \
    do {                                                                                               \
        for (size_t i = 0; i < kernel->function_count; i++) pass(kernel->functions[i], ##__VA_ARGS__); \
        finish_pass(&pipeline, #pass);                                                                 \
    } while (0)
/* For a pass that takes the IR to its next stage. */
#define REACH(next, pass)        \
    do {                         \
        pipeline.stage = (next); \
        EACH_FUNCTION(pass);     \
    } while (0)

void passes_run(struct ir_kernel *kernel, union variant variant, FILE *dump) {
    struct pipeline pipeline = {kernel, IR_AS_PARSED, dump};
    finish_pass(&pipeline, "parsing");
    if (variant.covered) EACH_FUNCTION(add_tallies);
    if (variant.checked) EACH_FUNCTION(trace_variables);
    if (variant.checked || variant.measured) EACH_FUNCTION(mark_copy_waits);
    EACH_FUNCTION(lower_symbols);
    REACH(IR_WITHOUT_GUARDS, lower_guards);
    EACH_FUNCTION(split_into_pieces);
    REACH(IR_WITHOUT_SYMBOLS, lower_parameters);
    REACH(IR_IN_BLOCKS, build_blocks);
    REACH(IR_IN_ORDER, order_blocks);
    EACH_FUNCTION(follow_quirks);
    EACH_FUNCTION(propagate_invariants);
    if (variant.fuse) EACH_FUNCTION(find_live_registers);
    if (variant.fuse) EACH_FUNCTION(fuse_products);
    EACH_FUNCTION(canonicalize_nans);
    EACH_FUNCTION(remove_dead_code);
    if (variant.checked) EACH_FUNCTION(find_tentative_loads);
    if (variant.checked) EACH_FUNCTION(find_struct_copies);
    if (variant.checked) EACH_FUNCTION(mark_joins);
    if (variant.checked) WHOLE_KERNEL(mark_product_hazards);
    if (variant.checked) WHOLE_KERNEL(find_pointer_origins);
    if (variant.checked) WHOLE_KERNEL(find_written_parameters);
    WHOLE_KERNEL(mark_spin_loops);
    EACH_FUNCTION(find_live_registers);
    bool is_plain = !variant.debugged && !variant.checked && !variant.measured && !variant.no_analysis &&
                    !kernel->reads_clock;
    if (is_plain) EACH_FUNCTION(split_counters, variant);
    EACH_FUNCTION(find_shapes, variant);
    EACH_FUNCTION(find_waits);
    if (!variant.debugged && !variant.checked && !variant.no_analysis) WHOLE_KERNEL(find_late_sums);
    if (is_plain) WHOLE_KERNEL(find_pointer_origins);
    if (is_plain && !kernel->spins) EACH_FUNCTION(find_solo_spans, variant);
    EACH_FUNCTION(find_thinned_blocks, variant);
}
