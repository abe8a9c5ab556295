/* Where the memory that one launch reaches lies for its device. */
#pragma once

#include "device/gpu/model/managed.h"

struct places {
    struct managed *managed;
    int ordinal;
    struct place latest; /* That was found. */
    /* Since places_begin. Memory may move unless it is the own memory of the only device. */
    bool met_peer, met_movable;
};

void places_begin(struct places *places);
/* For a kernel's access: whether it crosses a link. Managed memory may be wanted instead. NULL knows no such
 * memory. */
bool places_reach(struct places *places, uint64_t address, bool writes);
