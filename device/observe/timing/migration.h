/* What managed memory adds to the cost of timings, which come in the order in which they are fed. */
#pragma once

#include "device/gpu/model/managed.h"
#include "device/observe/timing/timing.h"

struct managed *migration_state(void);
/* Once the model has costed a launch, and so wanted what its kernel was seen to use. */
void migration_cost_launch(const struct timing *timing, struct kernel_cost *cost);
/* For every timing, last. A mark may become a migration. */
void migration_cost_other(struct timing *timing);
