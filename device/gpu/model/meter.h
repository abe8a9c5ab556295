/* A meter measures block after block on one worker, and adds what it found to the measurement at its end.
 * Short of memory it samples less, and never fails. */
#pragma once

#include "device/gpu/model/measurement.h"

struct meter;

/* Returns NULL when out of memory. `longest_strip` is 0 unless the code runs strips. */
struct meter *meter_create(struct measurement *measurement, uint32_t longest_strip);
void meter_destroy(struct meter *meter);

/* Where a warp's code counts its turns. */
uint64_t *meter_turns(struct meter *meter, uint32_t warp);
/* Returns the block's abi_block.burst. */
uint32_t meter_start_block(struct meter *meter, uint64_t block);
/* Its warps waited so long for time to pass, and its clocks had then come so far. */
void meter_end_block(struct meter *meter, uint64_t idle_cycles, uint64_t clock_cycles);

/* Code that runs strips leaves a warp's path in each block here; see abi_warp.turns. */
uint64_t *meter_paths(struct meter *meter, uint32_t warp);
/* The most blocks that a strip may have, from the started one on. */
uint64_t meter_strip_room(const struct meter *meter);
/* For such code, in place of meter_end_block. */
void meter_end_strip(struct meter *meter, uint32_t count);

/* For a turn that has just been counted, by a warp with these abi_warp.turns. Returns whether all of its
 * requests are wanted, and not only those that touch sampled lines. */
bool meter_turn(struct meter *meter, uint32_t warp, const uint64_t *turns, uint32_t leg, uint32_t lanes);
/* One of the requests that the access with this number made in a wanted turn. */
void meter_request(struct meter *meter, uint32_t number, enum space space, const struct request *request);
/* The same from a slot of SLOT_ROWS, and quicker. Returns false if it takes meter_request after all. */
bool meter_request_rows(struct meter *meter, uint32_t number, const uint64_t *bases, uint32_t lanes);
/* Words of a sampled line, in any turn. */
void meter_touch(struct meter *meter, enum access_action action, uint64_t line, uint32_t words);
