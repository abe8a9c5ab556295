/* From a launch's traffic to time. */
#pragma once

#include "device/gpu/model/latency.h"
#include "device/gpu/model/schedule.h"
#include "device/gpu/model/traffic.h"

/* Sets the load of memory's bounds, and each access's time. */
void memory_time_load(const struct launch_facts *launch, const struct memory_use *use, struct load *load,
                      struct access_time *times);
