// SPDX-License-Identifier: GPL-2.0
#include "prove/case.h"

#include <gpusched/claim.h>
#include <poll.h>
#include <unistd.h>
#include "compute/tripwire.h"

struct intruder {
	struct rig *rig;
	void (*in_turn)(struct rig *rig);
	struct gpusched_claim *claim;
	atomic_bool had_turn;
};

static size_t witness_size(const struct proof_case *proof_case)
{
	return gpusched_zkey_signals(proof_case->key) * GPUSCHED_SCALAR_SIZE;
}

void case_make(struct proof_case *proof_case, struct rig *rig, enum gpusched_curve curve,
	       unsigned int log_size, bool bits)
{
	struct made_key *made = &proof_case->made;
	const void *values;

	*proof_case = (struct proof_case){ .made = { .stream = rig->stream,
						     .curve = curve,
						     .log_size = log_size,
						     .bits = bits } };
	made_key_make(made);
	must(gpusched_zkey_parse(made->zkey.bytes, made->zkey.size, 0, &proof_case->key));
	memset(made->zkey.bytes, POISON, made->zkey.size);
	must(gpusched_wtns_parse(proof_case->key, made->wtns.bytes, made->wtns.size, &values));
	proof_case->witness =
		memcpy(allocate(witness_size(proof_case)), values, witness_size(proof_case));
}

void case_load(struct proof_case *proof_case, struct rig *rig, struct rig_settings settings,
	       uint32_t flags)
{
	gpusched_prover_free(proof_case->prover);
	rig_configure(rig, settings);
	must(gpusched_prover_create(rig->stream, proof_case->key, flags, &proof_case->prover));
}

void case_free(struct proof_case *proof_case)
{
	gpusched_prover_free(proof_case->prover);
	release(proof_case->witness, witness_size(proof_case));
	gpusched_zkey_free(proof_case->key);
	made_key_free(&proof_case->made);
}

bool proves_exactly(const struct proof_case *proof_case)
{
	const struct blinding blinding = { .r = { ~0ULL, 5, 0, 1ULL << 60 }, .s = { 3, 1, 4, 1 } };
	struct gpusched_proof proof, expected;

	memset(&proof, POISON, sizeof(proof));
	must(prove_with_blinding(proof_case->prover, proof_case->witness, &blinding, &proof));
	made_key_proof(&proof_case->made, &blinding, &expected);
	return !memcmp(&proof, &expected, sizeof(proof));
}

static void intrude(void *context)
{
	struct intruder *intruder = context;

	must(gpusched_claim_submit(
		&(struct gpusched_claim_options){ .size = sizeof(struct gpusched_claim_options),
						  .priority = GPUSCHED_URGENT,
						  .flags = GPUSCHED_IGNORE_VISIBLE |
							   GPUSCHED_IGNORE_LOCK_FILES },
		&intruder->claim));
	while (!gpusched_claim_should_yield(intruder->rig->claim))
		poll(NULL, 0, 1);
}

static void use_card(void *context)
{
	struct intruder *intruder = context;

	must(gpusched_claim_wait(intruder->claim, gpusched_deadline_after(250)));
	if (intruder->in_turn)
		intruder->in_turn(intruder->rig);
	intruder->had_turn = true;
	gpusched_claim_release(intruder->claim);
}

bool proves_around_rival(const struct proof_case *proof_case, struct rig *rig, const void *page,
			 void (*in_turn)(struct rig *rig))
{
	struct intruder intruder = { .rig = rig, .in_turn = in_turn };
	bool exact;

	tripwire_set((char *)page - (uintptr_t)page % getpagesize(), intrude, use_card, &intruder);
	exact = proves_exactly(proof_case);
	if (!intruder.had_turn)
		return false;
	tripwire_join();
	return exact;
}
