/* SPDX-License-Identifier: MIT */
#ifndef CURVE_LANES_BATCH_H
#define CURVE_LANES_BATCH_H

#include "curve/group.h"

#ifdef __x86_64__
/*
 * Does a batch's ordinary additions eight at a time, if the processor can.
 * Moves those to the front, and returns how many it did.
 */
size_t add_batch_in_lanes(const struct group *group, struct affine_addition *additions,
			  size_t count, void *scratch);
#else
#define add_batch_in_lanes(group, additions, count, scratch) 0
#endif

#endif
