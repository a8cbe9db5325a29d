/* SPDX-License-Identifier: MIT */
/*
 * A session for each rank, under one claim for each host. A host's first rank holds
 * the claim and lends its cards. Hosts are claimed one at a time, in the order that
 * every job shares, so no two jobs can each hold what the other waits for.
 */
#ifndef CLI_HOST_CLAIM_H
#define CLI_HOST_CLAIM_H

#include "ranks.h"

typedef int rank_task(struct gpusched_runtime *runtime, void *context);

/* Claims, runs @task on this rank's devices, and releases. All get the same error. */
int run_under_claim(struct ranks *ranks, const struct session_request *request, const char *name,
		    rank_task *task, void *context);

#endif
