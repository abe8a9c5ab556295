/* Where the memory that one launch reaches lies for its device. */
#pragma once

#include "device/gpu/model/managed.h"

struct places {
    struct managed *managed;
    int ordinal;
    struct place latest; /* That was found. */
    bool met_peer;       /* Since places_begin. */
};

void places_begin(struct places *places);
/* For a kernel's access: whether it crosses a link. Managed memory may be wanted instead. NULL knows no such
 * memory. */
bool places_reach(struct places *places, uint64_t address, bool writes);
