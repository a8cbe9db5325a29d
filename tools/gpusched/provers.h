/* SPDX-License-Identifier: MIT */
/* A claim with a prover on each card, held from the first proof to the last. */
#ifndef CLI_PROVERS_H
#define CLI_PROVERS_H

#include <gpusched/groth16.h>
#include <pthread.h>
#include "options.h"

struct provers {
	const struct options *options;
	const struct gpusched_zkey *key;

	pthread_mutex_t lock; /* guards the rest */
	pthread_cond_t freed;
	size_t proofs_left;
	int failure; /* once set, no proof starts */
	char message[1024];
	struct session session;
	struct seat {
		struct gpusched_prover *prover;
		bool taken;
	} seats[GPUSCHED_DEVICES_MAX];
};

void provers_init(struct provers *provers, const struct options *options,
		  const struct gpusched_zkey *key, size_t proofs);

/* Each of the proofs is made or skipped, from any thread. */
int provers_prove(struct provers *provers, const void *witness, struct gpusched_proof *proof);
void provers_skip(struct provers *provers);

/* Releases the cards if that is still to do, and then dies of any signal that came meanwhile. */
void provers_finish(struct provers *provers);

#endif
