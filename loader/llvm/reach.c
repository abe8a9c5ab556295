/* Checks and translates the addresses of inline accesses, which gives a struct reach. There is one check for
 * a row of lanes, and for all of a block's accesses that go through one register or fixed base.
 *
 * In global memory the check is a guess: that all lanes, active or not, lie in one mapped page, and a
 * writable one if any of the accesses is a store. If it fails,
 * a service looks at each active lane. The other spaces are small windows, where the first and last active
 * lanes tell exactly, so failing is a fault and needs no way back. Inactive lanes land in the margin around
 * shared memory. */
#include <stdlib.h>

#include "device/abi/pages.h"
#include "loader/llvm/access.h"

enum { WIDEST_SPREAD = 8192, FARTHEST_LOOK = 400, NEAR_BYTES = 64, MOST_QUICK_WINDOWS = 32 };

static bool has_base(const struct ir_operand *address, const struct ir_operand *base) {
    return address->kind == base->kind && address->index == base->index &&
           (base->kind == OPERAND_REGISTER ||
            (address->value == base->value && address->literal == base->literal));
}

static bool changes_base(const struct ir_instruction *instruction, const struct ir_operand *base) {
    return base->kind == OPERAND_REGISTER && ir_writes(instruction, base->index);
}

static void find_spread(const struct emitter *e, struct reach *reach) {
    const struct ir_instruction *first = e->instruction, *later = first;
    for (int looked = 0; looked < FARTHEST_LOOK && !changes_base(later, first->sources) &&
                         (later = later->next) && !later->call;
         looked++) {
        if ((later->op != OP_LD && later->op != OP_ST) || later->space != first->space) continue;
        if (e->lane && (later->op != first->op || later->source.line != first->source.line)) continue;
        const struct ir_operand *address = &later->sources[0];
        if (!has_base(address, first->sources)) continue;
        if (ir_vector(later) * type_bits(later->types[0]) != 8 * reach->bytes ||
            (address->offset - reach->low) % reach->bytes)
            continue;
        int64_t low = address->offset < reach->low ? address->offset : reach->low;
        int64_t high = address->offset > reach->high ? address->offset : reach->high;
        if (high - low > WIDEST_SPREAD) continue;
        if (low < reach->low) reach->lowest = later;
        if (high > reach->high) reach->highest = later;
        reach->low = low;
        reach->high = high;
    }
}

/* Whether this access, or any later one that may use its check, is a store. */
static bool leads_to_store(const struct emitter *e) {
    const struct ir_instruction *first = e->instruction;
    for (const struct ir_instruction *later = first; later; later = later->next) {
        if (later->op == OP_ST && has_base(later->sources, first->sources)) return true;
        if (changes_base(later, first->sources)) break;
    }
    return false;
}

static value is_misaligned(const struct access *access, const struct reach *reach, value address) {
    uint64_t low_bits = access->bytes - 1;
    bool known = (access->shape.zeros & low_bits) == low_bits && !((uint64_t)reach->low & low_bits);
    return known ? v_int(1, false) : v_is_set(v_and_n(address, low_bits));
}

value access_in_elements(const struct access *access, value bytes) {
    return V_MATH("llvm.fshr", bytes, bytes, v_lit(bytes, (uint64_t)__builtin_ctz(access->bytes)));
}

static void reach_global(struct emitter *e, const struct access *access, struct reach *reach) {
    uint64_t row_bytes = access->shape.stride ? (uint64_t)access->shape.stride * e->row_lanes : access->bytes;
    uint64_t bytes = (uint64_t)(reach->high - reach->low) + row_bytes;
    if (e->looks_ahead) {
        access_reach_ahead(e, access, reach, bytes);
        return;
    }
    value pages =
        v_offset_n(EMIT_BLOCK_FIELD(e, t_pointer(), pages), leads_to_store(e) ? PAGE_TABLE_ENTRIES * 8 : 0);
    reach->failed = v_int(1, false);
    for (unsigned row = 0; row < access->rows; row++) {
        value address = v_add_n(emit_source_base(e, 0, row, TYPE_U64), (uint64_t)reach->low);
        value index = v_min(v_lshr_n(address, PAGE_SHIFT), v_i64(PAGE_COUNT), false),
              in_page = v_and_n(address, PAGE_BYTES - 1);
        value page = v_load_fixed(t_pointer(), v_offset(pages, v_shl_n(index, 3)));
        value failed =
            v_or(LLVMBuildIsNull(builder, page, ""), v_icmp_n(LLVMIntUGT, access_in_elements(access, in_page),
                                                              (PAGE_BYTES - bytes) / access->bytes));
        if (access->shape.jump)
            failed = v_or(failed, v_icmp_n(LLVMIntULT, emit_source_room(e, 0, row), e->row_lanes - 1));
        reach->failed = v_or(reach->failed, failed);
        reach->pointers[row] = v_offset(page, in_page);
    }
}

struct reach access_reach_rows(struct emitter *e, const struct access *access, int64_t shift) {
    int64_t offset = e->instruction->sources[0].offset + shift;
    struct reach reach = {.low = offset, .high = offset};
    reach_global(e, access, &reach);
    return reach;
}

struct window access_window(const struct emitter *e, enum space space) {
    switch (space) {
    case SPACE_SHARED:
        return (struct window){EMIT_BLOCK_FIELD(e, t_pointer(), shared),
                               EMIT_BLOCK_FIELD(e, t_int(32), shared_bytes)};
    case SPACE_CONSTANT:
        return (struct window){EMIT_BLOCK_FIELD(e, t_pointer(), constants),
                               EMIT_BLOCK_FIELD(e, t_int(32), constant_bytes)};
    case SPACE_LOCAL: return (struct window){NULL, EMIT_BLOCK_FIELD(e, t_int(32), local_bytes)};
    default:
        return (struct window){EMIT_BLOCK_FIELD(e, t_pointer(), parameters),
                               EMIT_BLOCK_FIELD(e, t_int(32), parameter_bytes)};
    }
}

static void fault_at(struct emitter *e, const struct access *access, const struct ir_instruction *culprit) {
    const struct ir_instruction *own = e->instruction;
    e->instruction = culprit;
    emit_service(e, "service_fault_access", access_detail(e, access).bits);
    e->instruction = own;
    LLVMBuildUnreachable(builder);
}

static void fault_if(struct emitter *e, const struct access *access, const struct reach *reach, value failed,
                     value address, value last_address) {
    LLVMBasicBlockRef passed = build_rarely(failed);
    v_store(v_zext(address, 64), emit_plane(e, 0), 8);
    v_store(v_zext(last_address, 64), v_offset_n(emit_plane(e, 0), 8), 8);
    if (reach->lowest->source.line != reach->highest->source.line) {
        value outside = v_icmp(LLVMIntUGE, address, v_zext(access_window(e, access->space).bytes, 64));
        LLVMBasicBlockRef first_is_right =
            build_rarely(v_or(outside, v_is_set(v_and_n(address, access->bytes - 1))));
        fault_at(e, access, reach->lowest);
        build_at(first_is_right);
    }
    fault_at(e, access, reach->highest);
    build_at(passed);
}

/* Gives the pointer for one row, having looked at which of its lanes are active. */
static value reach_active(struct emitter *e, const struct access *access, const struct reach *reach,
                          unsigned row, value address, value limit) {
    struct window window = access_window(e, access->space);
    uint64_t stride = (uint64_t)access->shape.stride, spread = (uint64_t)(reach->high - reach->low);
    value lanes = access_row_lanes(e, access, row);
    if (access->rows > 1) {
        address = v_select(v_is_set(lanes), address, v_i32(0));
        lanes = v_select(v_is_set(lanes), lanes, v_i32(1));
    }
    value before = v_mul_n(v_count_zeros("llvm.cttz", lanes), stride);
    value between = v_sub(v_mul_n(v_sub(v_i32(31), v_count_zeros("llvm.ctlz", lanes)), stride), before);
    value first = v_zext(v_add(address, before), 64);
    value outside = v_icmp(LLVMIntSGT, first, v_sub(limit, v_zext(between, 64)));
    value pointer = window.start ? v_offset(window.start, v_sub(first, v_zext(before, 64))) : first;
    /* Past the end of constant memory, a GPU reads zeros. */
    if (access->space == SPACE_CONSTANT) {
        pointer = v_select(outside, EMIT_BLOCK_FIELD(e, t_pointer(), zeros), pointer);
        outside = v_int(1, false);
    }
    fault_if(e, access, reach, v_or(outside, is_misaligned(access, reach, address)), first,
             v_add_n(v_add(first, v_zext(between, 64)), spread));
    return pointer;
}

/* Mostly all of the rows lie in shared memory, whichever lanes are active. */
static void reach_whole_rows(struct emitter *e, const struct access *access, struct reach *reach,
                             const value *addresses, value limit) {
    value whole[ABI_MOST_ROWS], doubtful = v_int(1, false), start = access_window(e, SPACE_SHARED).start;
    for (unsigned row = 0; row < access->rows; row++) {
        value first = v_zext(addresses[row], 64),
              last = v_add_n(first, (uint64_t)access->shape.stride * (e->row_lanes - 1));
        doubtful = v_or(doubtful,
                        v_or(v_icmp(LLVMIntSGT, last, limit), is_misaligned(access, reach, addresses[row])));
        whole[row] = v_offset(start, first);
    }
    LLVMBasicBlockRef sure = build_here(), after = build_rarely(doubtful);
    for (unsigned row = 0; row < access->rows; row++)
        reach->pointers[row] = reach_active(e, access, reach, row, addresses[row], limit);
    LLVMBasicBlockRef looked = build_here();
    build_jump(after);
    build_at(after);
    for (unsigned row = 0; row < access->rows; row++)
        reach->pointers[row] = v_phi(whole[row], sure, reach->pointers[row], looked);
}

static void reach_window(struct emitter *e, const struct access *access, struct reach *reach) {
    value addresses[ABI_MOST_ROWS], limit = v_sub_n(v_zext(access_window(e, access->space).bytes, 64),
                                                    (uint64_t)(reach->high - reach->low) + access->bytes);
    for (unsigned row = 0; row < access->rows; row++) {
        addresses[row] = v_add_n(emit_source_base(e, 0, row, TYPE_U32), (uint64_t)reach->low);
        if (access->space == SPACE_SHARED && e->function->kernel->uses_clusters)
            addresses[row] = v_sub(addresses[row], EMIT_BLOCK_FIELD(e, t_int(32), shared_base));
    }
    if (access->space == SPACE_SHARED && (access->shape.stride || access->rows > 1) && !build_is_bytecode() &&
        e->quick_windows++ < MOST_QUICK_WINDOWS) {
        reach_whole_rows(e, access, reach, addresses, limit);
        return;
    }
    for (unsigned row = 0; row < access->rows; row++)
        reach->pointers[row] = reach_active(e, access, reach, row, addresses[row], limit);
}

/* For a base that is a parameter, or a variable's address. The oldest of a few makes room. */
static struct reach *fixed_reach(struct emitter *e, const struct ir_operand *base) {
    for (struct fixed_base *fixed = e->fixed_bases; fixed < e->fixed_bases + FIXED_BASES; fixed++)
        if (fixed->epoch == e->epoch && fixed->operand && has_base(fixed->operand, base))
            return &fixed->reach;
    struct fixed_base *fixed = &e->fixed_bases[e->fixed_base_count++ % FIXED_BASES];
    *fixed = (struct fixed_base){.operand = base, .epoch = e->epoch};
    return &fixed->reach;
}

struct reach *access_share_reach(struct emitter *e, const struct access *access, struct reach *own) {
    const struct ir_operand *address = &e->instruction->sources[0];
    struct reach *reach = own;
    if (address->kind == OPERAND_REGISTER) {
        emit_read_register(e, address->index);
        reach = &e->registers[address->index].reach;
    } else if (access->space == SPACE_GLOBAL && !e->lane) {
        reach = fixed_reach(e, address);
    }
    /* For a lane alone, the check finds the fault too. And a generic address may give it a mere copy. */
    if (e->lane && access->stores && reach != own && !reach->stores) reach->valid = false;
    if (e->lane && access->space == SPACE_GENERIC) reach = own;
    if (reach != own && reach->valid && reach->space == access->space && reach->bytes == access->bytes &&
        address->offset >= reach->low && address->offset <= reach->high &&
        (address->offset - reach->low) % access->bytes == 0)
        return reach;
    *reach = (struct reach){.valid = true,
                            .stores = access->stores,
                            .space = access->space,
                            .bytes = access->bytes,
                            .low = address->offset,
                            .high = address->offset,
                            .lowest = e->instruction,
                            .highest = e->instruction};
    /* A later access must not fault before it has been checked, or before gdb has come to it. */
    bool faults_early = (e->variant.checked || e->variant.debugged) && access->space > SPACE_GLOBAL;
    if (reach != own && access->space != SPACE_CONSTANT && !faults_early) find_spread(e, reach);
    return reach;
}

struct reach access_reach(struct emitter *e, const struct access *access) {
    const struct ir_operand *address = &e->instruction->sources[0];
    struct reach own, *reach = access_share_reach(e, access, &own);
    if (reach->pointers[0])
        reach->repeats = llabs(address->offset - reach->last) < NEAR_BYTES;
    else
        (access->space <= SPACE_GLOBAL ? reach_global : reach_window)(e, access, reach);
    reach->last = address->offset;
    own = *reach;
    int64_t step = address->offset - reach->low;
    for (unsigned row = 0; row < access->rows; row++)
        own.pointers[row] = access->space == SPACE_LOCAL ? v_add_n(own.pointers[row], (uint64_t)step)
                                                         : v_offset_n(own.pointers[row], step);
    return own;
}
