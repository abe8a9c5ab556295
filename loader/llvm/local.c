/* Local memory at an address that all active lanes share. Their words are interleaved, so each word is one
 * vector. */
#include "loader/llvm/access.h"

static value word_at(const struct emitter *e, value address) {
    value local = v_load_fixed(t_pointer(), V_FIELD(e->warp, struct abi_warp, local));
    return v_offset(local, v_mul_n(v_and_n(address, ~UINT64_C(3)), ABI_LANES));
}

static value load_word(value word) { return v_load(t_lanes(t_int(32)), word, 32); }
static value shift_in_word(value address) { return v_zext(v_shl_n(v_and_n(address, 3), 3), 32); }

static value load_element(const struct emitter *e, value address, unsigned bytes) {
    value word = word_at(e, address), low = load_word(word);
    if (bytes == 8)
        return v_or(v_zext(low, 64), v_shl_n(v_zext(load_word(v_offset_n(word, 4L * ABI_LANES)), 64), 32));
    return bytes == 4 ? low : v_zext(v_lshr(low, shift_in_word(address)), 8 * bytes);
}

static void store_element(const struct emitter *e, value address, value bits) {
    value word = word_at(e, address), low = v_zext(bits, 32);
    if (v_bits(bits) == 64)
        emit_store_active(e, v_zext(v_lshr_n(bits, 32), 32), v_offset_n(word, 4L * ABI_LANES));
    if (v_bits(bits) < 32) {
        value shift = shift_in_word(address), field = v_shl(v_i32((UINT64_C(1) << v_bits(bits)) - 1), shift);
        low = v_or(v_and(load_word(word), v_not(field)), v_shl(low, shift));
    }
    emit_store_active(e, low, word);
}

void access_local(struct emitter *e, const struct access *access) {
    value address = access_reach(e, access).pointers[0];
    for (unsigned n = 0; n < access->elements; n++) {
        value element = v_add_n(address, (uint64_t)n * access->element_bytes);
        if (access->stores)
            store_element(e, element, v_as_int(access->values[n]));
        else
            emit_result(e, n, load_element(e, element, access->element_bytes));
    }
}

/* Lanes that have left a loop early make its counter a vector, though those that are left still agree. */
bool access_local_if_agreed(struct emitter *e, const struct access *access) {
    if (access->space != SPACE_LOCAL || access->elements > 1 || !emit_take_shortcut(e)) return false;
    value addresses = emit_address_in_space(e, 0, SPACE_LOCAL),
          first = emit_first_active(e, addresses, WHOLE_WARP);
    value apart = v_is_set(v_and(v_to_mask(v_icmp(LLVMIntNE, addresses, first)), e->mask));
    value wrong = v_or(v_is_set(v_and_n(first, access->bytes - 1)),
                       v_icmp(LLVMIntUGE, first, access_window(e, SPACE_LOCAL).bytes));
    LLVMBasicBlockRef other = build_block("apart"), agreed = build_block("agreed"),
                      after = build_block("moved");
    build_branch(v_or(apart, wrong), other, agreed);
    build_at(other);
    access_by_service(e, access);
    value served = access->stores ? NULL : v_as_int(emit_get_plane(e, 1, emit_type(access->type))),
          loaded = NULL;
    build_jump(after);
    build_at(agreed);
    if (access->stores)
        store_element(e, v_zext(first, 64), v_as_int(access->values[0]));
    else
        loaded = load_element(e, v_zext(first, 64), access->bytes);
    build_jump(after);
    build_at(after);
    if (loaded) emit_result(e, 0, v_phi(loaded, agreed, served, other));
    return true;
}
