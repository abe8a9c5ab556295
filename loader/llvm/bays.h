/* Which values lie in which bay (device/abi/bays.h), within one block.
 *
 * A bay is only a cache. Whoever fills one also loads its values at once, and LLVM drops the loads that
 * nothing else needs. So a bay can be given to others at any time. */
#pragma once

#include "device/abi/bays.h"
#include "loader/llvm/emit.h"

enum bay_role { BAY_LEFT, BAY_RIGHT, BAY_SUMS };

/* Some registers of a fragment: a factor's in the order of its tiles, or those of sums. */
struct bay_contents {
    enum bay_role role;
    unsigned count, bits;
    value values[BAY_MOST_REGISTERS];
};

struct bay {
    struct bay_contents contents;
    unsigned first_plane, planes;
    unsigned uses;                     /* That are likely still to come. */
    enum bay_form prepared_for;        /* Or BAY_FORM_COUNT. */
    const struct ir_instruction *user; /* The latest. */
};

/* Comes before the others in each instruction. */
void bays_start(struct emitter *e);
/* One that is to be filled, for so many uses. Its contents have no values yet. */
struct bay *bays_take(struct emitter *e, struct bay_contents contents, unsigned uses);
/* The one that has these contents, which are put there if need be. That counts as one of their `uses`. */
struct bay *bays_fill(struct emitter *e, struct bay_contents contents, unsigned uses);
/* Loads value n of a bay that a service has filled, as the instruction's result `result`. */
void bays_give(struct emitter *e, struct bay *bay, unsigned n, unsigned result);
value bays_plane(const struct emitter *e, unsigned plane);
/* How often the function reads an operand. */
unsigned bays_uses_of(const struct emitter *e, const struct ir_operand *operand);
