#include "device/abi/sheet.h"

const struct recipe recipes[RECIPE_COUNT] = {
#define RECIPE(name, ...) {__VA_ARGS__},
#include "device/abi/recipes.def"
};

void recipe_add(struct recipe *sum, const struct recipe *added, double times) {
    sum->fp32 += times * added->fp32;
    sum->half += times * added->half;
    sum->fp64 += times * added->fp64;
    sum->integer += times * added->integer;
    sum->multiply += times * added->multiply;
    sum->wide += times * added->wide;
    sum->sfu += times * added->sfu;
    sum->tensor += times * added->tensor;
    sum->warpgroup_tensor += times * added->warpgroup_tensor;
    sum->either += times * added->either;
    sum->other += times * added->other;
    sum->barriers += times * added->barriers;
    sum->passes += times * added->passes;
    sum->fp32_operations += times * added->fp32_operations;
    sum->fp64_operations += times * added->fp64_operations;
}
