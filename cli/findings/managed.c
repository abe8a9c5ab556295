/* Managed memory that moves by page faults, the kernels' or the host's. */
#include <math.h>

#include "cli/findings/study.h"
#include "cli/support/units.h"
#include "device/gpu/model/managed_cost.h"

static void prefetch(struct replay *replay, void *unused) {
    (void)unused;
    struct operation *operation = &replay->operation;
    if (!blame_holds(replay->study, replay->index)) return;
    struct run_faults faults = run_faults_of(operation);
    double ns = managed_prefetch_ns(&replay->study->process->profile, faults.bytes, !faults.are_hosts);
    double saved_ns = fmax(faults.ns - ns, 0);
    if (operation->kind == OPERATION_KERNEL)
        operation->kernel.alone_ns -= saved_ns;
    else if (saved_ns && (faults.bytes || !faults.are_hosts))
        operation->transfer.managed_ns -= saved_ns;
}

void find_managed_faults(struct study *study) {
    double bytes[2] = {0};
    for (size_t i = 0; i < study->process->count; i++) {
        struct run_faults faults = run_faults_of(&study->process->operations[i]);
        /* No prefetch spares the host its first touch. */
        if (faults.bytes || !faults.are_hosts) blame_add(study, i, faults.ns);
        bytes[faults.are_hosts] += faults.bytes;
    }
    if (!blame_settle(study)) return;
    struct run *run = study->run;
    const char *up = bytes[0] ? run_text(run, "fetches %s", units_bytes(bytes[0]).text) : "claims its pages";
    const char *down =
        bytes[1] ? run_text(run, ", and the host's code fetches %s back", units_bytes(bytes[1]).text) : "";
    blame_report(study, "managed_faults",
                 run_text(run, "Managed memory moves by page faults: the GPU %s%s.", up, down),
                 "Send it ahead with cudaMemPrefetchAsync, both ways, or let it stay on one side.",
                 replay_saving_ns(study, NULL, prefetch, NULL));
}
