/* Deadlocks that a GPU would have by waiting for all earlier work, some of which waits for what comes later.
 */
#pragma once

#include "device/runtime/task.h"

/* For the hook of that name. It waits until the work has ended or is stuck. */
void hidden_waits_check(struct context *context, enum hidden_wait why, bool *is_in_vain);
/* For a call's new task. If a GPU would load its kernel first, holds it back for as long. */
void hidden_waits_check_launch(struct task *task);
