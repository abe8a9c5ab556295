/* What reports say about a launch, beside its time. */
#pragma once

#include "device/gpu/cost.h"
#include "device/gpu/model/traffic.h"

/* The instructions of all its warps. With `by_lanes`, each counts once for each active lane. */
struct recipe counters_instructions(const struct measurement *measurement, bool by_lanes);

/* Fills in the counters and amounts of `cost`. */
void counters_count(const struct measurement *measurement, const struct memory_use *use,
                    struct kernel_cost *cost);
/* Fills in a line for each of the sheet's that ran, and returns how many did. */
size_t counters_by_line(const struct measurement *measurement, const struct memory_use *use,
                        struct line_cost *lines);
