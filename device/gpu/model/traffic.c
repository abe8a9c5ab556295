#include "device/gpu/model/traffic.h"

#include <sys/param.h>

static struct tally assumed(const struct sheet_access *access) {
    if (access->action == ACCESS_OPERAND) return (struct tally){.turns = 1};
    uint64_t lines = howmany(access->bytes, WORD_BYTES), sectors = access->bytes;
    if (access->space > SPACE_GLOBAL && access->space != SPACE_LOCAL)
        return (struct tally){.turns = 1,
                              .shared_requests = access->space == SPACE_SHARED,
                              .wavefronts = lines,
                              .needed_wavefronts = lines};
    /* A waiting loop polls one flag, or one for each lane. */
    if (access->skips_l1)
        lines = sectors = access->form == SLOT_LANES && access->action == ACCESS_ATOMIC ? ABI_LANES : 1;
    struct tally tally = {.turns = 1, .transactions = lines, .passes = lines};
    if (access->space == SPACE_LOCAL) {
        tally.local_requests = 1;
        tally.local_sectors = sectors;
    } else {
        tally.requests = 1;
        tally.sectors = tally.needed_sectors = sectors;
    }
    return tally;
}

static double share(double part, uint32_t whole, double otherwise) {
    return whole ? part / whole : otherwise;
}

/* The turns that ptxas unrolls are one batch, unless their loads must follow stores. */
static void find_waits(const struct sheet *sheet, const struct sheet_leg *leg,
                       const struct l1_outcome *outcomes, struct traffic *accesses) {
    uint32_t end = leg->first_access + leg->access_count;
    double together = leg->unrolled;
    for (uint32_t i = leg->first_access; i < end; i++) {
        const struct sheet_access *access = &sheet->accesses[i];
        if (access->action == ACCESS_STORE && access->space <= SPACE_GLOBAL) together = 1;
        if (access->blocks && accesses[i].turns)
            accesses[access->batch].awaited_lines += accesses[i].l2_lines / accesses[i].turns;
    }
    for (uint32_t i = end; i-- > leg->first_access;) {
        uint32_t batch = sheet->accesses[i].batch;
        double slow = MIN(together * share(outcomes[batch].slow_batches, outcomes[batch].batches, 1), 1);
        accesses[i].slow_share = outcomes[i].slow_requests || !outcomes[i].requests ? slow : 0;
        accesses[i].awaited_lines = slow ? MAX(together * accesses[batch].awaited_lines / slow, 1) : 1;
    }
}

void traffic_scale(const struct measurement *measurement, const struct tally *tallies,
                   const struct l1_outcome *outcomes, struct traffic *accesses) {
    const struct sheet *sheet = measurement->launch.sheet;
    for (uint32_t at = 0; at < sheet->leg_count; at++) {
        const struct sheet_leg *leg = &sheet_legs(sheet)[at];
        for (uint32_t i = leg->first_access; i < leg->first_access + leg->access_count; i++) {
            struct tally tally = tallies[i].turns ? tallies[i] : assumed(&sheet->accesses[i]);
            double scale = (double)measurement->legs[at].turns / (double)tally.turns;
            struct traffic *traffic = &accesses[i];
#define X(field) traffic->field = (double)tally.field * scale;
            TALLY_FIELDS(X)
#undef X
            const struct l1_outcome *l1 = &outcomes[i];
            double sectors = traffic->sectors + traffic->local_sectors;
            traffic->hit_sectors = sectors * share(l1->hit_sectors, l1->sectors, 0);
            traffic->l2_sectors = sectors * share(l1->missed_sectors, l1->sectors, 1);
            traffic->remote_sectors = sectors * share(l1->remote_sectors, l1->sectors, 0);
            traffic->l2_lines = traffic->transactions * share(l1->missed_lines, l1->lines, 1);
            traffic->awaited_lines = 0;
        }
        find_waits(sheet, leg, outcomes, accesses);
    }
}

void traffic_coalesce(const struct sheet *sheet, struct memory_use *use) {
    double read_bytes = 0, write_bytes = 0;
    bool changed = false;
    for (uint32_t i = 0; i < sheet->access_count; i++) {
        struct traffic *traffic = &use->accesses[i];
        enum access_action action = sheet->accesses[i].action;
        if (action <= ACCESS_STORE && !traffic->local_requests &&
            traffic->sectors > traffic->needed_sectors) {
            double lines = MAX(traffic->needed_sectors / LINE_SECTORS, traffic->requests);
            double kept = traffic->l2_sectors ? MIN(traffic->needed_sectors / traffic->l2_sectors, 1) : 1;
            traffic->passes = MIN(lines, traffic->passes);
            traffic->l2_sectors *= kept;
            traffic->remote_sectors *= kept;
            traffic->l2_lines = MIN(traffic->l2_lines, MIN(lines, traffic->l2_sectors));
            changed = true;
        }
        if (action != ACCESS_STORE) read_bytes += traffic->l2_sectors * SECTOR_BYTES;
        if (action == ACCESS_STORE || action == ACCESS_ATOMIC)
            write_bytes += traffic->l2_sectors * SECTOR_BYTES;
    }
    if (!changed) return;
    use->l2.dram_read_bytes = MIN(use->l2.dram_read_bytes, read_bytes);
    if (write_bytes) use->l2.dram_write_bytes = MIN(use->l2.dram_write_bytes, write_bytes);
    use->l2.dram_rows = 0;
}

void traffic_spread_banks(const struct sheet *sheet, struct memory_use *use) {
    for (struct traffic *traffic = use->accesses; traffic < use->accesses + sheet->access_count; traffic++)
        if (traffic->shared_requests) traffic->wavefronts = traffic->needed_wavefronts;
}

/* The local memory of the resident threads competes for L2 with all else that passes during their lives. */
static void add_spills(const struct launch_facts *launch, const struct memory_use *use,
                       struct memory_totals *sum) {
    double loaded = 0, stored = 0, global = 0;
    for (uint32_t i = 0; i < launch->sheet->access_count; i++) {
        bool stores = launch->sheet->accesses[i].action == ACCESS_STORE;
        *(!use->accesses[i].local_requests ? &global
          : stores                         ? &stored
                                           : &loaded) += use->accesses[i].l2_sectors * SECTOR_BYTES;
    }
    double blocks = (double)launch->blocks,
           resident = MIN(launch->blocks_per_sm * launch->profile->sm_count / blocks, 1);
    double frames = MIN(stored, blocks * launch->block_warps * ABI_LANES * launch->local_bytes);
    double live = (frames + MIN(global, sum->dram_read_bytes + sum->dram_write_bytes)) * resident;
    if (!frames || live <= launch->profile->l2_usable_bytes) return;
    sum->spilled_share = 1 - launch->profile->l2_usable_bytes / live;
    sum->dram_read_bytes += sum->spilled_share * loaded;
    sum->dram_write_bytes += sum->spilled_share * stored;
}

struct memory_totals traffic_totals(const struct launch_facts *launch, const struct memory_use *use) {
    struct memory_totals sum = {0};
    double sparse_lines = 0, whole_sectors = 0;
    for (uint32_t i = 0; i < launch->sheet->access_count; i++) {
        const struct traffic *traffic = &use->accesses[i];
        enum access_action action = launch->sheet->accesses[i].action;
        *(action == ACCESS_STORE ? &sum.remote_write_bytes : &sum.remote_read_bytes) +=
            traffic->remote_sectors * SECTOR_BYTES;
        if (action == ACCESS_ATOMIC) {
            sum.atomic_sectors += traffic->l2_sectors;
            sum.atomic_requests += traffic->requests;
        } else {
            *(action == ACCESS_STORE ? &sum.write_lines : &sum.read_lines) += traffic->l2_lines;
            *(action == ACCESS_STORE ? &sum.write_sectors : &sum.read_sectors) += traffic->l2_sectors;
        }
        double needed = traffic->needed_sectors + traffic->local_sectors;
        if (action == ACCESS_STORE)
            whole_sectors += needed;
        else
            sum.delivered_sectors += MIN(needed, traffic->l2_sectors);
        sparse_lines += MAX(2 * traffic->l2_lines - traffic->l2_sectors, 0);
    }
    double partial = sum.write_sectors ? MIN(2 * (1 - whole_sectors / sum.write_sectors), 1) : 0;
    sum.write_packets = sum.write_sectors + MAX(partial, 0) * sum.write_lines;
    double reads = sum.read_sectors + sum.atomic_sectors, writes = sum.write_sectors + sum.atomic_sectors;
    if (!launch->profile->l2_usable_bytes) {
        sum.missed_sectors = reads;
        sum.dram_read_bytes = reads * SECTOR_BYTES;
        sum.dram_write_bytes = writes * SECTOR_BYTES;
        sum.dram_rows = sparse_lines;
        sum.spilled_share = 1;
        return sum;
    }
    /* A small launch can meet more than its share of sampled lines. */
    double possible = (sum.read_lines + sum.write_lines + sum.atomic_sectors) * LINE_BYTES;
    sum.missed_sectors = MIN(use->l2.missed_sectors, reads);
    sum.dram_read_bytes = MIN(use->l2.dram_read_bytes, possible);
    sum.dram_write_bytes = MIN(use->l2.dram_write_bytes, possible);
    sum.dram_rows = MIN(use->l2.dram_rows, 2 * possible / LINE_BYTES);
    sum.far_sectors = MIN(use->l2.far_sectors, reads - sum.missed_sectors);
    if (launch->profile->l2_far_cycles && use->l2.read_sectors)
        sum.fresh_sectors = use->l2.fresh_sectors * MIN(reads / use->l2.read_sectors, 1);
    /* Only pipelines keep their blocks closely enough in step for that. */
    if (launch->sheet->has_queues) sum.shared_sectors = MIN(use->l2.shared_sectors, sum.read_sectors);
    add_spills(launch, use, &sum);
    return sum;
}
