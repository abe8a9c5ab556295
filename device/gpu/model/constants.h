/* The caches of constant memory, which every launch finds empty. */
#pragma once

#include "device/gpu/model/schedule.h"
#include "device/gpu/model/traffic.h"

/* Sets how much a block reads at addresses that it has worked out. */
void constants_find_footprint(const struct measurement *measurement, struct memory_use *use);
/* Adds what their misses cost. */
void constants_load(const struct launch_facts *launch, const struct memory_use *use, struct load *load);
