// SPDX-License-Identifier: MIT
/* gpusched_prove(): draws the blinding, and makes a proof of the five sums. */
#include <sys/random.h>
#include "common/error.h"
#include "groth16/prover.h"

/* Sets @out to @scalar times @point, plus two more points. */
static void multiply_add(const struct group *group, void *out, const uint64_t *scalar,
			 const void *point, const void *first, const void *second)
{
	struct any_xyzz total;

	group->multiply(&total, point, scalar);
	group->add_affine(&total, first);
	group->add_affine(&total, second);
	group->to_affine(out, &total);
	explicit_bzero(&total, sizeof(total));
}

/*
 *	A = alpha + sum A + r delta
 *	B = beta + sum B + s delta
 *	C = sum C + sum H + s A + r (beta + sum B)
 *
 * The usual - r s delta in C has cancelled against r times the s delta of B.
 */
static void blind(const struct gpusched_zkey *key, struct any_affine sums[SUMS],
		  const struct blinding *blinding, struct gpusched_proof *proof)
{
	static const uint64_t one[SCALAR_LIMBS] = { 1 };
	static const struct any_affine infinity;
	const struct group *g1 = curve_group(key->curve, GPUSCHED_G1);
	const struct group *g2 = curve_group(key->curve, GPUSCHED_G2);

	*proof = (struct gpusched_proof){ 0 };
	multiply_add(g1, proof->a, blinding->r, &key->delta1, &key->alpha1, &sums[SUM_A]);
	multiply_add(g2, proof->b, blinding->s, &key->delta2, &key->beta2, &sums[SUM_B2]);
	multiply_add(g1, &sums[SUM_B1], one, &sums[SUM_B1], &key->beta1, &infinity);
	multiply_add(g1, &sums[SUM_C], blinding->s, proof->a, &sums[SUM_C], &sums[SUM_H]);
	multiply_add(g1, proof->c, blinding->r, &sums[SUM_B1], &sums[SUM_C], &infinity);
}

int prove_with_blinding(const struct gpusched_prover *prover, const void *witness,
			const struct blinding *blinding, struct gpusched_proof *proof)
{
	struct any_affine sums[SUMS];
	struct workspace work;
	int error = workspace_open(prover, witness, &work);

	if (!error)
		error = compute_sums(prover, &work, sums);
	/* A pinned witness is read in stream order, and the caller may free it on return. */
	if (error)
		gpusched_stream_wait(prover->stream);
	workspace_close(prover, &work);
	if (!error)
		blind(prover->key, sums, blinding, proof);
	explicit_bzero(sums, sizeof(sums));
	return error;
}

/* Drawing again, in place of reducing, keeps it uniform. */
static int draw_scalar(const struct field *field, uint64_t *scalar)
{
	for (;;) {
		ssize_t got = getrandom(scalar, GPUSCHED_SCALAR_SIZE, 0);

		if (got < 0 && errno != EINTR)
			return fail(errno, "cannot blind the proof: getrandom failed: %m");
		if (got != GPUSCHED_SCALAR_SIZE)
			continue;
		scalar[SCALAR_LIMBS - 1] &= UINT64_MAX >> (64 * SCALAR_LIMBS - field->bits);
		if (field_in_range(field, scalar))
			return 0;
	}
}

int gpusched_prove(struct gpusched_prover *prover, const void *witness, size_t count,
		   struct gpusched_proof *proof)
{
	struct blinding blinding;
	const struct field *field;
	int error;

	if (!prover || !witness || !proof)
		return fail(EINVAL, "the %s is NULL",
			    !prover ? "prover" : (witness ? "place for the proof" : "witness"));
	if (count != prover->key->signals)
		return fail(EINVAL,
			    "wrong length: the witness has %zu values, but the key needs %zu",
			    count, prover->key->signals);
	field = scalar_field(prover->key->curve);
	error = draw_scalar(field, blinding.r);
	if (!error)
		error = draw_scalar(field, blinding.s);
	if (!error)
		error = prove_with_blinding(prover, witness, &blinding, proof);
	explicit_bzero(&blinding, sizeof(blinding));
	return error;
}
