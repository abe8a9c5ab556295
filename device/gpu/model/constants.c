/* The figures are an H100's on every device, from tests/model/latencies.cu and handovers.cu. */
#include "device/gpu/model/constants.h"

#include <sys/param.h>

enum {
    BANK_BYTES = 1 << 16,
    NEAR_LINE_BYTES = 64, /* An SM's cache, */
    NEAR_BYTES = 2048,
    NEAR_MISS_CYCLES = 65,
    NEAR_MISS_BUSY_CYCLES = 35,
    FAR_LINE_BYTES = 256, /* and the one behind it. */
    FAR_MISS_CYCLES = 220,
    /* A scheduler keeps few lines for loads that a warp agrees on. A block's warps stay in step, but many
     * blocks evict what the others have waited for. */
    SCHEDULER_LINES = 8,
    FEW_BLOCKS = 4,
    MANY_BLOCKS = 7,
    EVICTED_CYCLES = 430,
};

void constants_find_footprint(const struct measurement *measurement, struct memory_use *use) {
    const struct traffic *accesses = use->accesses;
    const struct launch_facts *launch = &measurement->launch;
    const struct sheet *sheet = launch->sheet;
    double all_bytes = 0;
    for (uint32_t i = 0; i < sheet->access_count; i++)
        if (sheet->accesses[i].space == SPACE_CONSTANT)
            all_bytes += accesses[i].turns * sheet->accesses[i].bytes;
    const struct trace *trace = measurement->traces;
    if (!all_bytes || !trace->entries) return;
    uint8_t seen[BANK_BYTES / LINE_BYTES] = {0};
    double found = 0, read = 0;
    for (uint32_t i = 0; i < trace->ends[launch->block_warps - 1]; i++) {
        struct trace_entry entry = trace->entries[i];
        if (sheet->accesses[entry.access].space != SPACE_CONSTANT) continue;
        uint8_t *sectors = &seen[entry.line % sizeof seen];
        found += SECTOR_BYTES * count_sectors(entry.sectors & ~*sectors);
        *sectors |= entry.sectors;
        read += entry.ends_request * sheet->accesses[entry.access].bytes;
    }
    /* Warps that have not yet come back to an address are taken to go on like that. */
    bool streams = found > SECTOR_BYTES && found * launch->block_warps >= read &&
                   found * launch->block_warps < read * ABI_LANES;
    use->seen_constant_bytes = found;
    use->constant_bytes =
        streams ? MIN(found * MAX(all_bytes / (double)launch->blocks / read, 1), BANK_BYTES) : found;
}

void constants_load(const struct launch_facts *launch, const struct memory_use *use, struct load *load) {
    const struct profile *profile = launch->profile;
    double bytes = use->constant_bytes, cycle_ns = 1e6 / profile->clock_khz, cycles = 0;
    if (!bytes) return;
    uint64_t resident = MIN(howmany(launch->blocks, (uint64_t)profile->sm_count), launch->blocks_per_sm);
    double blocks = (double)resident * MIN(launch->block_warps / (2.0 * profile->sm_partitions), 1),
           agreed = 0, spread = 0;
    for (uint32_t i = 0; i < launch->sheet->access_count; i++) {
        const struct sheet_access *access = &launch->sheet->accesses[i];
        if (access->space != SPACE_CONSTANT) continue;
        if (access->form == SLOT_ROWS && !access->stride)
            agreed += use->accesses[i].turns * access->bytes / NEAR_LINE_BYTES;
        else
            spread += use->accesses[i].wavefronts;
    }
    if (bytes > NEAR_BYTES) cycles += spread * (1 - NEAR_BYTES / bytes) * NEAR_MISS_BUSY_CYCLES;
    if (use->seen_constant_bytes > SCHEDULER_LINES * NEAR_LINE_BYTES && blocks > FEW_BLOCKS)
        cycles += agreed * EVICTED_CYCLES * MIN((blocks - FEW_BLOCKS) / (MANY_BLOCKS - FEW_BLOCKS), 1) /
                  profile->sm_partitions;
    load->ns[BOUND_CONSTANT] += cycles * cycle_ns;
    if (agreed)
        load->cold_ns = bytes *
                        (1.0 * NEAR_MISS_CYCLES / NEAR_LINE_BYTES + 1.0 * FAR_MISS_CYCLES / FAR_LINE_BYTES) *
                        cycle_ns;
}
