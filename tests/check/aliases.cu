/* Races in which a buffer that looks like an input is written by another name; see planted.h. Block 0 reads
 * and block 1 writes, so on one worker only a read that was remembered can show the race. */
#include "planted.h"

#define READ_THEN_WRITE(target) blockIdx.x ? (void)((target) = 5) : (void)(*copy = *in)

__global__ void by_parameter(const int *in, int *copy, int *out, int index) {
    READ_THEN_WRITE(out[index]); // passed_twice: global-race
}

CASE(passed_twice) {
    Buffer<> in(1), copy(1), out(1);
    by_parameter<<<2, 1>>>(in, copy, bug ? in : out, 0);
}

__global__ void from_far(const int *in, int *copy, int *out, long index) {
    READ_THEN_WRITE(out[index]); // counted_from_one: global-race
}

CASE(counted_from_one) {
    Buffer<> in(1), copy(1), out(1);
    from_far<<<2, 1>>>(in, copy, (bug ? in : out) - 1, 1);
}

__global__ void by_choice(int *in, int *copy, int *out, bool in_place) {
    READ_THEN_WRITE(*(in_place ? in : out)); // chosen_at_run_time: global-race
}

CASE(chosen_at_run_time) { by_choice<<<2, 1>>>(Buffer<>(1), Buffer<>(1), Buffer<>(1), bug); }

__global__ void by_table(const int *in, int *copy, int *const *table, int *spare) {
    READ_THEN_WRITE(*(spare ? spare : *table)); // loaded_pointer: global-race
}

CASE(loaded_pointer) {
    Buffer<> in(1), copy(1), out(1);
    Buffer<int *> table(1);
    cudaMemcpy(table, bug ? &in.data : &out.data, sizeof(int *), cudaMemcpyDefault);
    by_table<<<2, 1>>>(in, copy, table, nullptr);
}

__device__ __noinline__ void put(int *out) {
    *out = 5; // written_by_callee: global-race
}

__global__ void by_call(const int *in, int *copy, int *out) {
    if (blockIdx.x) put(out);
    if (!blockIdx.x) *copy = *in; // written_by_callee: note
}

CASE(written_by_callee) {
    Buffer<> in(1), copy(1), out(1);
    by_call<<<2, 1>>>(in, copy, bug ? in : out);
}

__device__ int variable;

__global__ void by_variable(const int *in, int *copy, int *spare) {
    READ_THEN_WRITE(*(spare ? spare : &variable)); // address_of_variable: global-race
}

CASE(address_of_variable) {
    Buffer<> in(1), copy(1);
    int *address;
    cudaGetSymbolAddress((void **)&address, variable);
    by_variable<<<2, 1>>>(bug ? address : in.data, copy, nullptr);
}

int main(int count, char **arguments) { return run_case(count, arguments); }
