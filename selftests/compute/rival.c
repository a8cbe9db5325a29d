// SPDX-License-Identifier: GPL-2.0
#include "compute/rival.h"

#include <poll.h>

void ask_to_yield(void *context)
{
	struct rival *rival = context;
	const struct gpusched_claim_options options = {
		.size = sizeof(options),
		.flags = GPUSCHED_IGNORE_LOCK_FILES | GPUSCHED_IGNORE_VISIBLE,
		.priority = GPUSCHED_URGENT,
	};

	must(gpusched_claim_submit(&options, &rival->claim));
	while (!gpusched_claim_should_yield(rival->rig->claim))
		poll(NULL, 0, 1);
}

/* The call can't go on until this releases the card, so it sees @was_granted on its return. */
void take_turn(void *context)
{
	struct rival *rival = context;

	must(gpusched_claim_wait(rival->claim, gpusched_deadline_after(250)));
	rival->was_granted = true;
	gpusched_claim_release(rival->claim);
}

void cancel_work(void *context)
{
	gpusched_runtime_cancel(((struct rig *)context)->runtime);
}
