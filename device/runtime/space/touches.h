/* Which managed memory the host's own code touches, found with no signal handler.
 *
 * A watched region's pages are mapped twice, and tasks go through the second mapping. The first can then be
 * emptied with no loss, and Linux tells which of its pages have come back since. Such memory has no huge
 * pages, so it is watched only while the model is on. Callers hold the system lock. */
#pragma once

#include <stddef.h>

#include "device/runtime/space/ranges.h"

struct host_touches {
    struct range *runs; /* From malloc, or NULL. */
    size_t count;
    /* An estimate of what their faults took the calling thread, and of how much more for each page that was
     * new. */
    double ns, fresh_page_ns;
};

/* What has been read or written since the last call. Reading a page may count for some of its neighbours. */
struct host_touches host_touches_take(void);
/* Watches the regions that are not yet, unless the program has another thread that could be writing to them.
 * No task may be unfinished. */
void host_touches_watch_all(void);
