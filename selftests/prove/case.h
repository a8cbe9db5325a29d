/* SPDX-License-Identifier: GPL-2.0 */
/* A made key with its prover, and the checks that the tests share. */
#ifndef SELFTESTS_PROVE_CASE_H
#define SELFTESTS_PROVE_CASE_H

#include "compute/rig.h"
#include "tools/bench-prove/made_key.h"

struct proof_case {
	struct made_key made;
	struct gpusched_zkey *key;
	void *witness; /* in pages of its own */
	struct gpusched_prover *prover;
};

void case_make(struct proof_case *proof_case, struct rig *rig, enum gpusched_curve curve,
	       unsigned int log_size, bool bits);
/* Replaces the rig's runtime, and puts the key there. */
void case_load(struct proof_case *proof_case, struct rig *rig, struct rig_settings settings,
	       uint32_t flags);
void case_free(struct proof_case *proof_case);

/* Whether a proof equals the one that the key's trapdoor gives. */
bool proves_exactly(const struct proof_case *proof_case);

/* The same, while an urgent claim comes at the first touch of @page, and calls @in_turn if set. */
bool proves_around_rival(const struct proof_case *proof_case, struct rig *rig, const void *page,
			 void (*in_turn)(struct rig *rig));

#endif
