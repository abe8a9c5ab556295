/* Histograms in shared memory. One worker runs the whole block, so a sum whose result nobody wants is a plain
 * addition for each lane, which costs less than a call of the service. */
#include "loader/llvm/access.h"

static bool suits(struct emitter *e, union abi_access detail) {
    return detail.space == SPACE_SHARED && detail.atomic == ATOMIC_ADD && detail.format <= FORMAT_SIGNED &&
           detail.element_bytes == sizeof(uint32_t) && detail.elements == 1 && detail.unused_result &&
           !e->instruction->order && !e->lane && shape_varies(emit_source_shape(e, 0)) &&
           !e->variant.checked && !e->variant.debugged && emit_take_shortcut(e);
}

/* A CPU may not hand on single words from a wider store than this. */
static void put_words(struct emitter *e, unsigned plane, value words) {
    enum { WORDS = 8 };
    for (unsigned lane = 0; lane < ABI_LANES; lane += WORDS)
        LLVMSetVolatile(v_store(v_slice(words, lane, 1, WORDS),
                                v_offset_n(emit_plane(e, plane), 4 * (int64_t)lane), 4 * WORDS),
                        true);
}

/* It is volatile, or LLVM would take each word out of its register, which is slower. */
static value word_of(struct emitter *e, unsigned plane, unsigned lane) {
    value word = v_load(t_int(32), v_offset_n(emit_plane(e, plane), 4 * (int64_t)lane), 4);
    LLVMSetVolatile(word, true);
    return word;
}

LLVMBasicBlockRef emit_count(struct emitter *e, union abi_access detail) {
    if (!suits(e, detail)) return NULL;
    struct access access = access_outline(e);
    struct places places = access_places(e, &access);
    value added = emit_source_as(e, 1, TYPE_U32);
    LLVMBasicBlockRef plain = build_block("count"), other = build_block("atomic"),
                      after = build_block("counted");
    build_branch(v_or(places.failed, v_icmp_n(LLVMIntNE, e->mask, ABI_ALL_LANES)), other, plain);
    build_at(plain);
    put_words(e, 0, places.offsets);
    if (v_is_vector(added)) put_words(e, 1, added);
    for (unsigned lane = 0; lane < ABI_LANES; lane++) {
        value sum = v_offset(places.host, v_mul_n(v_zext(word_of(e, 0, lane), 64), places.scale));
        value own = v_is_vector(added) ? word_of(e, 1, lane) : added;
        v_store(v_add(v_load(t_int(32), sum, 4), own), sum, 4);
    }
    build_jump(after);
    build_at(other);
    return after;
}
