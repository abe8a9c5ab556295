/* One program holds the cases of this folder, and runs the one that it is given the name of. Each expects
 * what an H100 does, where one GPU can show that, and else what NVIDIA's reference says. docs/testing.md
 * lists the exceptions. */
#pragma once

#include <cuda.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

void add_case(const char *name, void (*run)(void));
void expect_equal(long long found, long long wanted, const char *text, const char *file, int line);

#define CASE(name)                                                                             \
    static void run_##name(void);                                                              \
    __attribute__((constructor)) static void add_##name(void) { add_case(#name, run_##name); } \
    static void run_##name(void)

#define EQUAL(found, wanted) expect_equal((long long)(found), (long long)(wanted), #found, __FILE__, __LINE__)
#define TRUE(condition) EQUAL(!!(condition), true)
#define OK(call) EQUAL(call, CUDA_SUCCESS)
#define FAILS(call, error) EQUAL(call, CUDA_ERROR_##error)

/* Makes a context on device 0 current. */
CUcontext start(void);
/* The path of a file that the build made for these cases, valid until the next call. */
const char *fixture(const char *name);
char *read_fixture(const char *name, size_t *bytes);
/* A function of kernels.cu, in a new module: from its PTX, or from the file that a second argument names. */
CUfunction kernel(const char *name);

CUdeviceptr zeroed(size_t bytes);
int fetch(CUdeviceptr address);
/* Launches a kernel that takes a pointer and an int, in one block. */
CUresult launch(CUfunction function, unsigned threads, CUstream stream, CUdeviceptr data, int value);
/* Launches it with one thread on a word that is 0, and gives the word. */
int result_of(CUfunction function, int value);
