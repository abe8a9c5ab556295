// With ONE_KERNEL defined, the program holds only the smallest kernel. With TIMED in the environment, it
// switches the model on.
#include "../../../samples/check.h"
#include "harness.h"
#ifdef ONE_KERNEL
#include "smallest.h"
#else
#include "assorted.h"
#include "irregular.h"
#include "regular.h"
#endif

static const void *kernel;
static void *buffers[BUFFERS];
static cudaEvent_t event;

static void device_open(const bench_case *row) {
#define CASE(group, name, ...) \
    if (!strcmp(row->kernel, #name)) kernel = (const void *)name;
#include "cases.def"
    for (int i = 0; i < BUFFERS; i++) CHECK(cudaMalloc(&buffers[i], 4 * row->buffers[i].words));
}

static void device_write(int buffer, const void *from, size_t bytes) {
    CHECK(cudaMemcpy(buffers[buffer], from, bytes, cudaMemcpyHostToDevice));
    device_wait();
}

static void device_launch(const bench_case *row) {
    void *arguments[] = {&buffers[0], &buffers[1], &buffers[OUT], (void *)&row->n, (void *)&row->m};
    CHECK(cudaLaunchKernel(kernel, dim3(row->grid[0], row->grid[1]), dim3(row->block[0], row->block[1]),
                           arguments));
    if (event) CHECK(cudaEventRecord(event));
}

static void device_wait() { CHECK(cudaDeviceSynchronize()); }

static void device_read(int buffer, void *to, size_t bytes) {
    CHECK(cudaMemcpy(to, buffers[buffer], bytes, cudaMemcpyDeviceToHost));
}

static void device_close() {
    for (void *buffer : buffers) CHECK(cudaFree(buffer));
}

int main(int argc, char **argv) {
    if (getenv("TIMED")) CHECK(cudaEventCreate(&event));
    return bench_main(argc, argv);
}
