/* SPDX-License-Identifier: GPL-2.0 */
/* What a tripwire does to the call that it holds. */
#ifndef SELFTESTS_COMPUTE_RIVAL_H
#define SELFTESTS_COMPUTE_RIVAL_H

#include "compute/rig.h"

struct rival {
	struct rig *rig;
	struct gpusched_claim *claim;
	pthread_t thread;
	bool was_granted;
};

/* An urgent claim for the rig's card. Both take a struct rival. */
void ask_to_yield(void *context);
void take_turn(void *context);

/* Takes a struct rig. */
void cancel_work(void *context);

#endif
