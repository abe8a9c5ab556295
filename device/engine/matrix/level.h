/* The services that each level of base/host/cpu.h has for itself. LEVEL(name) adds its word to a name. */
#pragma once

#include "device/engine/matrix/forms.h"
#include "device/engine/matrix/loads.h"
#include "device/engine/matrix/warpgroup.h"

void *LEVEL(service_multiply)(struct abi_warp *warp, uint32_t mask, union abi_plane *planes,
                              uint64_t detail) {
    (void)warp, (void)mask;
    multiply_any(planes, (union matrix_product){detail});
    return NULL;
}

void *LEVEL(service_multiply_bays)(struct abi_warp *warp, uint32_t mask, union abi_plane *planes,
                                   uint64_t detail) {
    (void)warp, (void)mask;
    return forms_multiply(planes, (union bays_detail){detail});
}

void *LEVEL(service_multiply_warpgroup)(struct abi_warp *warp, uint32_t mask, union abi_plane *planes,
                                        uint64_t detail) {
    (void)mask, (void)detail;
    multiply_warpgroup(warp, (const struct warpgroup_operands *)planes);
    return NULL;
}

void *LEVEL(service_load_factor)(struct abi_warp *warp, uint32_t mask, union abi_plane *planes,
                                 uint64_t detail) {
    return factor_loaders[(union matrix_move){detail}.kind](warp, mask, planes, detail);
}

void *LEVEL(service_load_lines)(struct abi_warp *warp, uint32_t mask, union abi_plane *planes,
                                uint64_t detail) {
    return loads_take_lines(warp, mask, planes, (union matrix_lines){detail});
}
