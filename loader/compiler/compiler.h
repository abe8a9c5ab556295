/* The last stages of softwarp-compile: from LLVM IR to an object file, and from that to an image. */
#pragma once

#include <llvm-c/Core.h>
#include <llvm-c/TargetMachine.h>
#include <stdio.h>

#include "device/abi/abi.h"
#include "loader/code/variant.h"
#include "loader/ir/arena.h"

/* Huge functions are cut into parts after they are optimised, and the very largest before. */
struct cutting {
    bool is_optimised;
    bool is_trial; /* Small ones are cut too. */
};

/* target.c */
LLVMTargetMachineRef target_create(bool is_wide);
void target_optimize(struct arena *arena, LLVMTargetMachineRef machine, LLVMModuleRef module,
                     bool threads_jumps);
void target_cut(struct arena *arena, LLVMTargetMachineRef machine, LLVMModuleRef module,
                struct cutting cutting);
LLVMMemoryBufferRef target_generate(struct arena *arena, LLVMTargetMachineRef machine, LLVMModuleRef module,
                                    LLVMCodeGenFileType type);

/* schedulers.c. It holds for the rest of the process. */
struct ir_kernel;
void schedulers_choose(const struct ir_kernel *kernel, union variant variant);

/* parts.c. */
bool parts_are_due(LLVMModuleRef module, struct cutting cutting);
void parts_cut(struct arena *arena, LLVMModuleRef module, struct cutting cutting);

/* stand_in.c */
struct debugging;
void stand_in_write(const struct debugging *debugging, FILE *output);
void stand_in_add_table(const struct debugging *debugging);

/* manual.c */
void manual_print(FILE *output);

/* object.c */
void object_write_image(struct arena *arena, LLVMMemoryBufferRef object, const struct abi_kernel *facts,
                        FILE *output);
