#include "loader/ir/set.h"

#include <string.h>
#include <sys/param.h>

/* How many bounds are at most the number. That is odd for a member. */
static uint32_t rank(const struct set *set, uint32_t number) {
    uint32_t low = 0;
    for (uint32_t high = set->count; low < high;) {
        uint32_t middle = (low + high) / 2;
        if (set->bounds[middle] <= number)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool set_has(const struct set *set, uint32_t member) { return rank(set, member) % 2; }

bool set_equals(const struct set *a, const struct set *b) {
    return a->count == b->count && (!a->count || !memcmp(a->bounds, b->bounds, a->count * sizeof *a->bounds));
}

static void reserve(struct arena *arena, struct set *set, uint32_t count) {
    if (count <= set->capacity) return;
    set->capacity = MAX(count, set->capacity + set->capacity / 2);
    uint32_t *larger = ARENA_NEW(arena, uint32_t, set->capacity);
    if (set->count) memcpy(larger, set->bounds, set->count * sizeof *larger);
    set->bounds = larger;
}

/* Changes, for all numbers from this one on, whether they are members. */
static void flip(struct arena *arena, struct set *set, uint32_t bound) {
    uint32_t at = rank(set, bound), later = set->count - at;
    if (at && set->bounds[at - 1] == bound) {
        memmove(set->bounds + at - 1, set->bounds + at, later * sizeof bound);
        set->count--;
        return;
    }
    reserve(arena, set, set->count + 1);
    memmove(set->bounds + at + 1, set->bounds + at, later * sizeof bound);
    set->bounds[at] = bound;
    set->count++;
}

static void assign(struct arena *arena, struct set *set, uint32_t number, bool is_member) {
    if (set_has(set, number) == is_member) return;
    flip(arena, set, number);
    flip(arena, set, number + 1);
}

void set_add(struct arena *arena, struct set *set, uint32_t member) { assign(arena, set, member, true); }
void set_remove(struct arena *arena, struct set *set, uint32_t member) { assign(arena, set, member, false); }

void set_copy(struct arena *arena, struct set *to, const struct set *from) {
    reserve(arena, to, from->count);
    if ((to->count = from->count)) memcpy(to->bounds, from->bounds, from->count * sizeof *from->bounds);
}

static bool includes(const struct set *whole, const struct set *part) {
    for (uint32_t i = 0, k = 0; i < part->count; i += 2) {
        while (k < whole->count && whole->bounds[k + 1] < part->bounds[i + 1]) k += 2;
        if (k == whole->count || whole->bounds[k] > part->bounds[i]) return false;
    }
    return true;
}

/* Returns whether the set grew. */
static bool add_run(struct arena *arena, struct set *set, uint32_t first, uint32_t end) {
    uint32_t at = rank(set, first);
    if (at % 2 && set->bounds[at] >= end) return false;
    uint32_t low = first ? rank(set, first - 1) : 0, high = rank(set, end), later = set->count - high;
    uint32_t rest = low + !(low % 2) + !(high % 2);
    reserve(arena, set, rest + later);
    memmove(set->bounds + rest, set->bounds + high, later * sizeof first);
    if (!(low % 2)) set->bounds[low] = first;
    if (!(high % 2)) set->bounds[rest - 1] = end;
    set->count = rest + later;
    return true;
}

bool set_merge(struct arena *arena, struct set *to, const struct set *from) {
    if ((uint64_t)from->count * from->count <=
        to->count) { /* A set that collects from every block is not gone through. */
        bool grown = false;
        for (uint32_t i = 0; i < from->count; i += 2)
            grown |= add_run(arena, to, from->bounds[i], from->bounds[i + 1]);
        return grown;
    }
    if (includes(to, from)) return false;
    reserve(arena, to, to->count + from->count);
    /* Its own runs move to the back, where the union never catches up with them. */
    const uint32_t *own = memmove(to->bounds + from->count, to->bounds, to->count * sizeof *to->bounds),
                   *own_end = own + to->count, *other = from->bounds, *other_end = other + from->count;
    uint32_t count = 0;
    while (own < own_end || other < other_end) {
        const uint32_t **next = other == other_end || (own < own_end && *own < *other) ? &own : &other;
        uint32_t first = (*next)[0], end = (*next)[1];
        *next += 2;
        if (count && first <= to->bounds[count - 1]) {
            to->bounds[count - 1] = MAX(to->bounds[count - 1], end);
        } else {
            to->bounds[count++] = first;
            to->bounds[count++] = end;
        }
    }
    to->count = count;
    return true;
}

uint32_t set_next(const struct set *set, uint32_t start) {
    uint32_t at = rank(set, start);
    return at % 2 ? start : at < set->count ? set->bounds[at] : SET_END;
}

uint32_t set_next_outside(const struct set *set, const struct set *other, uint32_t start) {
    for (uint32_t at; (start = set_next(set, start)) != SET_END && (at = rank(other, start)) % 2;)
        start = other->bounds[at];
    return start;
}
