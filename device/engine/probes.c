/* Reads the addresses that measured code has left in a leg's slots, and tells the block's meter. */
#include <stdlib.h>
#include <sys/param.h>

#include "base/host/vector_basic.h"
#include "device/engine/boxes.h"
#include "device/engine/engine.h"
#include "device/gpu/model/meter.h"

enum { WIDEST_BYTES = 16, TILE_ROWS = 8 };

struct probe {
    struct meter *meter;
    const struct sheet *sheet;
    uint32_t sample_limit;
    bool wanted; /* All requests, and not only the sampled lines. */
};

static bool is_sampled(const struct probe *probe, uint64_t address) {
    return sample_phase(address & -(uint64_t)LINE_BYTES) < probe->sample_limit;
}

static void touch_lines(const struct probe *probe, enum access_action action, const struct request *request) {
    uint32_t lanes = 0, words = 0;
    longs limit = (longs){0} + probe->sample_limit;
    for (uint32_t lane = 0; lane < ABI_LANES; lane += VECTOR_LONG_LANES) {
        longs lines = *(const longs *)&request->addresses[lane] & -LINE_BYTES;
        longs phases = vector_multiply_low_words(lines, (longs){0} + SAMPLE_STEP) & UINT32_MAX;
        lanes |= vector_long_bits(phases < limit) << lane;
    }
    FOR_EACH_LANE (lanes &= request->lanes, lane) {
        uint64_t line = request->addresses[lane] >> LINE_SHIFT;
        words |= words_at(request->addresses[lane], request->bytes);
        lanes &= lanes - 1;
        if (lanes && request->addresses[__builtin_ctz(lanes)] >> LINE_SHIFT == line) continue;
        meter_touch(probe->meter, action, line, words);
        words = 0;
    }
}

/* The lanes of a generic access are taken to be in the space of the first. */
static void submit(const struct probe *probe, const struct sheet_access *access, struct request *request) {
    if (!request->lanes) return;
    enum space space = access->space;
    uint64_t first = request->addresses[__builtin_ctz(request->lanes)];
    if (space == SPACE_GENERIC) space = access_resolve(&first);
    if (space == SPACE_GLOBAL) touch_lines(probe, access->action, request);
    if (!probe->wanted) return;
    for (uint32_t lane = 0; space != SPACE_GLOBAL && lane < ABI_LANES; lane++)
        request->addresses[lane] = (uint32_t)request->addresses[lane];
    meter_request(probe->meter, (uint32_t)(access - probe->sheet->accesses), space, request);
}

/* See watch in loader/llvm/probes.c. */
static bool may_be_sampled(const struct probe *probe, uint64_t start, uint64_t bytes) {
    return sample_phase(start + bytes) < probe->sample_limit + (bytes + LINE_BYTES) * SAMPLE_STEP;
}

static void touch_range(const struct probe *probe, enum access_action action, uint64_t start,
                        uint64_t bytes) {
    for (uint64_t end = start + bytes, next; start < end; start = next) {
        next = MIN((start | (LINE_BYTES - 1)) + 1, end);
        uint32_t first = start % LINE_BYTES / WORD_BYTES, last = (next - 1) % LINE_BYTES / WORD_BYTES;
        if (is_sampled(probe, start))
            meter_touch(probe->meter, action, start >> LINE_SHIFT, (2U << last) - (1U << first));
    }
}

/* The bytes of a row start this far from its base. */
static uint64_t row_offset(const struct probe *probe, const struct sheet_access *access) {
    return (uint64_t)(access->offset + MIN(access->stride, 0) * (probe->sheet->row_lanes - 1));
}

static uint64_t row_bytes_of(const struct probe *probe, const struct sheet_access *access) {
    return (uint64_t)llabs(access->stride) * (probe->sheet->row_lanes - 1) + access->bytes;
}

static bool rows_may_be_sampled(const struct probe *probe, const struct sheet_access *access,
                                const uint64_t *bases) {
    uint64_t offset = row_offset(probe, access), bytes = row_bytes_of(probe, access);
    bool may = may_be_sampled(probe, bases[0] + offset, bytes);
    for (uint32_t row = 1; row < access->rows; row++)
        may |= may_be_sampled(probe, bases[row] + offset, bytes);
    return may;
}

/* Most accesses end here: they meet no sampled line, or cover a plain range. Returns whether this one does.
 */
static bool settle_rows(const struct probe *probe, const struct sheet_access *access, const uint64_t *bases,
                        uint32_t lanes) {
    if (access->space > SPACE_GLOBAL || !rows_may_be_sampled(probe, access, bases))
        return !probe->wanted || meter_request_rows(probe->meter, (uint32_t)(access - probe->sheet->accesses),
                                                    bases, lanes & access->lanes);
    if (probe->wanted || lanes != ABI_ALL_LANES || access->space != SPACE_GLOBAL ||
        (access->stride && access->stride != access->bytes))
        return false;
    for (uint32_t row = 0; row < access->rows; row++)
        touch_range(probe, access->action, bases[row] + (uint64_t)access->offset,
                    row_bytes_of(probe, access));
    return true;
}

/* Adds a range to a request of 16 bytes a lane, and submits that whenever it is full. */
static void add_range(const struct probe *probe, const struct sheet_access *access, struct request *request,
                      uint64_t start, uint64_t bytes) {
    if (!probe->wanted && !may_be_sampled(probe, start, bytes)) return;
    for (uint64_t done = 0; done < bytes; done += WIDEST_BYTES) {
        request->addresses[__builtin_popcount(request->lanes)] = (start + done) & -(uint64_t)WIDEST_BYTES;
        request->lanes = request->lanes << 1 | 1;
        if (request->lanes != ABI_ALL_LANES) continue;
        submit(probe, access, request);
        request->lanes = 0;
    }
}

static void submit_rows(const struct probe *probe, const struct sheet_access *access, uint64_t start,
                        uint64_t pitch, uint32_t rows, uint64_t row_bytes) {
    struct request request = {.bytes = WIDEST_BYTES};
    for (uint32_t row = 0; row < rows; row++, start += pitch)
        add_range(probe, access, &request, start, row_bytes);
    submit(probe, access, &request);
}

/* Only what lies within the tensor is traffic in global memory. */
static void submit_box(const struct probe *probe, const struct sheet_access *access,
                       const struct tensor_box *box) {
    if (access->space != SPACE_GLOBAL) {
        submit_rows(probe, access, box->shared_address, 0, 1,
                    tensor_row_count(&box->map) * tensor_shared_row_bytes(&box->map));
        return;
    }
    struct request request = {.bytes = WIDEST_BYTES};
    struct box_walk walk = boxes_walk(box, false);
    for (struct box_row row; boxes_next_row(&walk, &row);)
        add_range(probe, access, &request, row.address, row.bytes);
    submit(probe, access, &request);
}

/* A matrix moves in squares of 8 rows of 16 bytes. Shared memory serves several in one request. */
static void submit_tile(const struct probe *probe, const struct sheet_access *access, uint64_t start,
                        uint64_t pitch) {
    uint64_t resolved = start;
    enum space space = access->space == SPACE_GENERIC ? access_resolve(&resolved) : access->space;
    if (!probe->wanted) {
        if (space == SPACE_GLOBAL) submit_rows(probe, access, start, pitch, access->rows, access->stride);
        return;
    }
    struct request request = {.bytes = space == SPACE_GLOBAL ? WORD_BYTES : WIDEST_BYTES};
    uint32_t lane = 0, row_lanes = WIDEST_BYTES / request.bytes;
    for (uint32_t top = 0; top < access->rows; top += TILE_ROWS)
        for (int64_t left = 0; left < access->stride; left += WIDEST_BYTES) {
            for (uint32_t i = 0; i < TILE_ROWS * row_lanes; i++, lane++) {
                uint64_t address =
                    start + (top + i / row_lanes) * pitch + left + i % row_lanes * request.bytes;
                request.addresses[lane] = address & -(uint64_t)request.bytes;
                request.lanes |= 1U << lane;
            }
            if (lane < ABI_LANES) continue;
            submit(probe, access, &request);
            request.lanes = lane = 0;
        }
    submit(probe, access, &request);
}

static __attribute__((noinline)) void
read_access(const struct probe *probe, const struct sheet_access *access, const void *slot, uint32_t mask) {
    const uint64_t *numbers = slot;
    struct request request;
    request.lanes = mask & access->lanes;
    request.bytes = access->bytes;
    switch (access->form) {
    case SLOT_TILE: submit_tile(probe, access, numbers[0], numbers[1]); return;
    case SLOT_SPAN: submit_rows(probe, access, numbers[0], 0, 1, numbers[1]); return;
    case SLOT_BOX: submit_box(probe, access, slot); return;
    case SLOT_ROWS: request_from_rows(probe->sheet, access, numbers, request.lanes, &request); break;
    case SLOT_LANES:
        for (int lane = 0; lane < ABI_LANES; lane++) request.addresses[lane] = numbers[lane] + access->offset;
        break;
    default:
        for (int lane = 0; lane < ABI_LANES; lane++)
            request.addresses[lane] = ((const uint32_t *)slot)[lane] + access->offset;
    }
    submit(probe, access, &request);
}

/* Gets the slots in place of planes, and the leg's number. */
void *service_probe(struct abi_warp *warp, uint32_t mask, union abi_plane *slots, uint64_t number) {
    struct block *block = warp_of(warp)->block;
    struct probe probe = {block->meter, block->team->grid->code->sheet, block->abi.sample_limit,
                          meter_turn(block->meter, warp->index, warp->turns, (uint32_t)number, mask)};
    const struct sheet_leg *leg = &sheet_legs(probe.sheet)[number];
    const struct sheet_access *first = probe.sheet->accesses + leg->first_access;
    for (const struct sheet_access *access = first; access < first + leg->access_count; access++) {
        const void *slot = (const char *)slots + access->slot;
        if (access->form == SLOT_ROWS ? !settle_rows(&probe, access, slot, mask)
                                      : probe.wanted || access->space <= SPACE_GLOBAL)
            read_access(&probe, access, slot, mask);
    }
    return NULL;
}
