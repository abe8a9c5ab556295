/* Accesses that a block makes through one register, to neighbouring bytes: the members of a struct, or the
 * turns of an unrolled loop. Each would be a gather or scatter of its own. Together they take one check and
 * one wide access for each lane, with shuffles between that and the registers. Loads are made with the first
 * of their bundle, and stores with the last. If the check fails, each goes to its own service. */
#include <sys/param.h>

#include "loader/llvm/access.h"

enum { WORD_BYTES = 4, RECORD_WORDS = ACCESS_RECORD_BYTES / WORD_BYTES, FARTHEST_LOOK = 100 };
enum { MOST_MEMBERS = 16, MOST_STORED_BYTES = 64, MOST_INTERLEAVED = 4 };

struct member {
    const struct ir_instruction *instruction;
    struct access access;
};

struct bundle {
    struct member members[MOST_MEMBERS];
    unsigned count, done;
    unsigned lowest;   /* The member at `low`. */
    int64_t low, high; /* The offsets of its first byte, and of the one after its last. */
    struct bundle *next;
};

static int64_t offset_of(const struct member *member) { return member->instruction->sources[0].offset; }

static struct member *find_member(const struct emitter *e, const struct ir_instruction *instruction,
                                  struct bundle **holder) {
    for (*holder = e->bundles; *holder; *holder = (*holder)->next)
        for (unsigned i = 0; i < (*holder)->count; i++)
            if ((*holder)->members[i].instruction == instruction) return &(*holder)->members[i];
    return NULL;
}

static bool is_alike(const struct ir_instruction *first, const struct ir_instruction *later) {
    return later->op == first->op && later->space == first->space && !later->order && !later->caching &&
           later->sources[0].kind == OPERAND_REGISTER && later->sources[0].index == first->sources[0].index &&
           type_bits(later->types[0]) == type_bits(first->types[0]) && later->vector == first->vector &&
           later->is_read_only == first->is_read_only;
}

/* Whether an access like `first` may change places with `other`. */
static bool may_pass(const struct ir_instruction *first, const struct ir_instruction *other) {
    if (!(ir_effects(other) & (ACTS | READS_MEMORY))) return true;
    if ((other->op != OP_LD && other->op != OP_ST) || other->order || other->caching) return false;
    if (first->op == OP_LD && other->op == OP_LD) return true;
    return first->is_read_only || other->is_read_only ||
           (first->space && other->space && (first->space == SPACE_GLOBAL) != (other->space == SPACE_GLOBAL));
}

static void add_member(struct bundle *bundle, const struct ir_instruction *instruction,
                       const struct access *access) {
    int64_t offset = instruction->sources[0].offset;
    if (offset < bundle->low) bundle->lowest = bundle->count;
    bundle->low = MIN(bundle->low, offset);
    bundle->high = MAX(bundle->high, offset + access->bytes);
    bundle->members[bundle->count++] = (struct member){instruction, *access};
}

/* Loads may leave gaps within a record. Stores leave none, and write nothing twice. */
static bool has_room(const struct bundle *bundle, const struct access *access, int64_t offset) {
    int64_t bytes = MAX(bundle->high, offset + access->bytes) - MIN(bundle->low, offset);
    if (bundle->count == MOST_MEMBERS || (offset - bundle->low) % access->bytes) return false;
    if (!access->stores) return bytes <= ACCESS_RECORD_BYTES;
    for (unsigned i = 0; i < bundle->count; i++)
        if (offset_of(&bundle->members[i]) == offset) return false;
    return bytes <=
           (shape_varies(access->shape) ? MOST_STORED_BYTES : MIN(MOST_STORED_BYTES, access->shape.stride));
}

static void find_bundle(const struct emitter *e, const struct access *access, struct bundle *found) {
    const struct ir_instruction *first = e->instruction, *later = first;
    struct bundle all = {.low = first->sources[0].offset, .high = first->sources[0].offset}, *holder;
    add_member(&all, first, access);
    *found = all;
    for (int looked = 0;
         looked < FARTHEST_LOOK && !ir_writes(later, first->sources[0].index) && (later = later->next);
         looked++) {
        if (is_alike(first, later) && has_room(&all, access, later->sources[0].offset) &&
            !find_member(e, later, &holder)) {
            add_member(&all, later, access);
            if (!access->stores || all.high - all.low == (int64_t)all.count * access->bytes) *found = all;
        } else if (!may_pass(first, later)) {
            break;
        }
    }
}

/* Within each four lanes, word K of vector J becomes word J of vector K. */
static void transpose(value vectors[RECORD_WORDS]) {
    for (unsigned width = 1; width < RECORD_WORDS; width *= 2) {
        value mixed[RECORD_WORDS];
        for (unsigned n = 0; n < RECORD_WORDS; n++) {
            int indices[ABI_LANES];
            for (unsigned i = 0; i < ABI_LANES; i++) {
                unsigned place = i % RECORD_WORDS, own = width == 1 ? place / 2 : place % 2;
                indices[i] = (int)(i - place + 2 * (n % 2) + own + place / width % 2 * ABI_LANES);
            }
            unsigned from = width == 1 ? n & 2 : n / 2;
            mixed[n] = v_shuffle(vectors[from], vectors[from + width], indices, ABI_LANES);
        }
        memcpy(vectors, mixed, sizeof mixed);
    }
}

static value element_in(const value *words, unsigned at, unsigned bytes) {
    value low = words[at / WORD_BYTES];
    if (bytes <= WORD_BYTES) return v_zext(v_lshr_n(low, UINT64_C(8) * (at % WORD_BYTES)), 8 * bytes);
    int indices[2 * ABI_LANES];
    for (int i = 0; i < 2 * ABI_LANES; i++) indices[i] = i / 2 + i % 2 * ABI_LANES;
    return LLVMBuildBitCast(builder, v_shuffle(low, words[at / WORD_BYTES + 1], indices, 2 * ABI_LANES),
                            t_lanes(t_int(64)), "");
}

static void put_element(value *words, unsigned at, value element) {
    value *word = &words[at / WORD_BYTES], bits = v_spread(v_as_int(element));
    if (v_bits(bits) == 64) word[1] = v_zext(v_lshr_n(bits, 32), 32);
    *word = v_or(*word, v_shl_n(v_zext(bits, 32), UINT64_C(8) * (at % WORD_BYTES)));
}

/* The whole bundle as one access of its lowest member, which becomes the emitter's instruction. */
static struct access as_one(struct emitter *e, const struct bundle *bundle) {
    struct access whole = bundle->members[bundle->lowest].access;
    whole.span = (unsigned)(bundle->high - bundle->low);
    e->instruction = bundle->members[bundle->lowest].instruction;
    return whole;
}

/* Goes on in the block for the usual case. Gives the one that ends the other, which is left open. */
static LLVMBasicBlockRef serve_if(struct emitter *e, struct bundle *bundle, value failed) {
    LLVMBasicBlockRef usual = build_rarely(failed), rare = build_here();
    for (struct member *member = bundle->members; member < bundle->members + bundle->count; member++) {
        e->instruction = member->instruction;
        access_by_service(e, &member->access);
        for (unsigned n = 0; !member->access.stores && n < member->access.elements; n++)
            member->access.values[n] = emit_get_plane(e, 1 + n, t_int(8 * member->access.element_bytes));
    }
    build_at(usual);
    return rare;
}

static void rejoin(LLVMBasicBlockRef rare) {
    LLVMBasicBlockRef after = build_block("bundled");
    build_jump(after);
    build_at(rare);
    build_jump(after);
    build_at(after);
}

static void load(struct emitter *e, struct bundle *bundle) {
    struct access whole = as_one(e, bundle);
    struct places places = access_places(e, &whole);
    LLVMBasicBlockRef rare = serve_if(e, bundle, places.failed);
    value words[RECORD_WORDS], loaded[MOST_MEMBERS][ACCESS_MOST_ELEMENTS];
    if (whole.span > WORD_BYTES) {
        access_load_records(e, places, words);
        transpose(words);
    } else {
        words[0] = access_load_words(e, places);
    }
    for (unsigned i = 0; i < bundle->count; i++)
        for (unsigned n = 0, at = (unsigned)(offset_of(&bundle->members[i]) - bundle->low);
             n < whole.elements; n++, at += whole.element_bytes)
            loaded[i][n] = element_in(words, at, whole.element_bytes);
    LLVMBasicBlockRef usual = build_here();
    rejoin(rare);
    for (unsigned i = 0; i < bundle->count; i++)
        for (unsigned n = 0; n < whole.elements; n++)
            bundle->members[i].access.values[n] =
                v_phi(loaded[i][n], usual, bundle->members[i].access.values[n], rare);
}

/* Lane N's record lies in the planes at a quarter of N, among those whose numbers leave the same rest. */
static value record_of(struct emitter *e, value lane) {
    return v_offset(emit_plane(e, 1), v_add(v_mul_n(v_and_n(lane, RECORD_WORDS - 1), UINT64_C(4) * ABI_LANES),
                                            v_mul_n(v_and_n(lane, -RECORD_WORDS), WORD_BYTES)));
}

static void store_records(struct emitter *e, const value *elements, const struct access *whole,
                          struct places places) {
    enum { RECORDS_BYTES = ABI_LANES * ACCESS_RECORD_BYTES };
    value words[MOST_STORED_BYTES / WORD_BYTES];
    for (unsigned i = 0; i < MOST_STORED_BYTES / WORD_BYTES; i++) words[i] = v_spread(v_i32(0));
    for (unsigned at = 0; at < whole->span; at += whole->element_bytes)
        put_element(words, at, elements[at / whole->element_bytes]);
    for (unsigned i = 0; i < roundup(whole->span, ACCESS_RECORD_BYTES) / WORD_BYTES; i++) {
        if (i % RECORD_WORDS == 0) transpose(words + i);
        v_store(words[i], v_offset_n(emit_plane(e, 1 + i / 2), i % 2 * 4L * ABI_LANES), 64);
    }
    emit_put_plane(e, 0, places.offsets);

    LLVMBasicBlockRef before = build_here(), turn = build_block("record"), after = build_block("recorded");
    build_jump(turn);
    build_at(turn);
    value lanes = LLVMBuildPhi(builder, t_int(32), ""), lane = v_count_zeros("llvm.cttz", lanes);
    value offset = v_load(t_int(32), v_offset(emit_plane(e, 0), v_mul_n(lane, WORD_BYTES)), WORD_BYTES);
    value to = v_offset(places.host, v_mul_n(v_zext(offset, 64), places.scale)), from = record_of(e, lane);
    for (unsigned at = 0, bytes = ACCESS_RECORD_BYTES; at < whole->span; at += bytes) {
        while (bytes > whole->span - at) bytes /= 2;
        int64_t within = at / ACCESS_RECORD_BYTES * RECORDS_BYTES + at % ACCESS_RECORD_BYTES;
        v_store(v_load(LLVMVectorType(t_int(8), bytes), v_offset_n(from, within), 1), v_offset_n(to, at), 1);
    }
    value rest = v_and(lanes, v_sub_n(lanes, 1));
    LLVMAddIncoming(lanes, (value[]){e->mask, rest}, (LLVMBasicBlockRef[]){before, turn}, 2);
    build_branch(v_is_set(rest), turn, after);
    build_at(after);
}

/* Small structs that are written whole lie side by side, so a row is a few vectors. */
static void store_rows(const struct emitter *e, const value *elements, unsigned count,
                       const value *pointers) {
    value padded[MOST_INTERLEAVED];
    for (unsigned n = 0; n < MOST_INTERLEAVED; n++) padded[n] = v_spread(v_as_int(elements[n % count]));
    value all = v_concatenate(padded, MOST_INTERLEAVED);
    for (unsigned row = 0; row < e->rows; row++) {
        int indices[MOST_INTERLEAVED * ABI_LANES];
        for (unsigned i = 0; i < count * e->row_lanes; i++)
            indices[i] = (int)(i % count * ABI_LANES + row * e->row_lanes + i / count);
        v_store(v_shuffle(all, NULL, indices, count * e->row_lanes), pointers[row], 1);
    }
}

static void store(struct emitter *e, struct bundle *bundle) {
    struct access whole = as_one(e, bundle);
    value elements[MOST_STORED_BYTES] = {0};
    for (const struct member *member = bundle->members; member < bundle->members + bundle->count; member++)
        for (unsigned n = 0; n < whole.elements; n++)
            elements[(offset_of(member) - bundle->low) / whole.element_bytes + n] = member->access.values[n];
    unsigned count = whole.span / whole.element_bytes;
    LLVMBasicBlockRef rare;
    if (!shape_varies(whole.shape) && whole.shape.stride == whole.span && count <= MOST_INTERLEAVED &&
        whole.rows == e->rows) {
        struct reach reach = access_reach_rows(e, &whole, 0);
        access_prefetch(e, &whole, reach.pointers);
        rare = serve_if(e, bundle, v_or(reach.failed, v_icmp_n(LLVMIntNE, e->mask, ABI_ALL_LANES)));
        store_rows(e, elements, count, reach.pointers);
    } else {
        struct places places = access_places(e, &whole);
        rare = serve_if(e, bundle, places.failed);
        store_records(e, elements, &whole, places);
    }
    rejoin(rare);
}

static bool suits(const struct emitter *e, const struct access *access) {
    if (!build_level->element_loads || e->variant.checked || e->variant.debugged || access->ordered ||
        e->instruction->sources[0].kind != OPERAND_REGISTER || access->bytes > ACCESS_RECORD_BYTES ||
        access->element_bytes > 8)
        return false;
    if (access->stores)
        return access->space <= SPACE_GLOBAL &&
               (shape_varies(access->shape) || access->shape.stride > access->bytes);
    return access->space <= SPACE_SHARED && !access_fits_rows(access) &&
           (shape_varies(access->shape) ||
            (access->shape.stride && access->shape.stride != -(int64_t)access->bytes));
}

static struct bundle *start_bundle(struct emitter *e, const struct access *access) {
    struct bundle found;
    find_bundle(e, access, &found);
    bool gains = found.count > 1 || (access->elements > 1 && !access_fits_rows(access));
    if (!gains || !emit_take_shortcut(e)) return NULL;
    found.next = e->bundles;
    *(e->bundles = ARENA_NEW(e->function->kernel->arena, struct bundle, 1)) = found;
    return e->bundles;
}

bool access_in_bundle(struct emitter *e, const struct access *access) {
    const struct ir_instruction *instruction = e->instruction;
    struct bundle *bundle;
    struct member *member = find_member(e, instruction, &bundle);
    if (!member && (!suits(e, access) || !(bundle = start_bundle(e, access)))) return false;
    if (!member) member = bundle->members;
    if (access->stores) member->access = *access;
    if (++bundle->done == (access->stores ? bundle->count : 1)) (access->stores ? store : load)(e, bundle);
    e->instruction = instruction;
    for (unsigned n = 0; !access->stores && n < access->elements; n++)
        emit_result(e, n, member->access.values[n]);
    return true;
}
