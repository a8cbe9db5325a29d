// SPDX-License-Identifier: MIT
/*
 * The scalars for a key's H points. Those points are the Lagrange basis at the odd
 * positions of a domain of twice the size. As a b - c is zero at the even ones, its
 * values at the odd ones are the scalars, with no division and no seventh NTT.
 */
#include <gpusched/ntt.h>
#include "groth16/prover.h"

/* snarkjs derives its roots from the least non-residue, which is the same in both fields. */
#define NON_RESIDUE 5

void snarkjs_root(const struct field *field, uint64_t *root, unsigned int log_size)
{
	uint64_t exponent[SCALAR_LIMBS], base[SCALAR_LIMBS];

	/* This is (r - 1) / 2^log_size, since r is odd. */
	memcpy(exponent, field->modulus, sizeof(exponent));
	exponent[0]--;
	for (unsigned int i = 0; log_size && i < SCALAR_LIMBS; i++)
		exponent[i] = exponent[i] >> log_size |
			      (i + 1 < SCALAR_LIMBS ? exponent[i + 1] << (64 - log_size) : 0);
	field_from_integer(field, base, NON_RESIDUE);
	field_pow_limbs(field, root, base, exponent, SCALAR_LIMBS);
}

int move_to_coset(const struct gpusched_prover *prover, const struct workspace *work)
{
	const struct field *field = scalar_field(prover->key->curve);
	uint64_t root[SCALAR_LIMBS], shift[SCALAR_LIMBS];
	struct gpusched_ntt_args args = {
		.size = sizeof(args),
		.flags = GPUSCHED_NTT_INVERSE | GPUSCHED_NTT_REVERSED_OUTPUT,
		.curve = prover->key->curve,
		.log_size = __builtin_ctzl(prover->key->domain),
		.batch = POLYNOMIALS,
		.buffer = work->values,
		.root = root,
	};
	int error;

	snarkjs_root(field, root, args.log_size);
	/* BN254 has no domain of 2^29, so there snarkjs takes another coset. */
	if (args.log_size < field->two_adicity)
		snarkjs_root(field, shift, args.log_size + 1);
	else
		field_from_integer(field, shift, (uint64_t)NON_RESIDUE * NON_RESIDUE);
	error = gpusched_ntt(prover->stream, &args);
	args.flags = GPUSCHED_NTT_COSET | GPUSCHED_NTT_REVERSED_INPUT;
	args.shift = shift;
	return error ? error : gpusched_ntt(prover->stream, &args);
}

int compute_quotient(const struct gpusched_prover *prover, const struct workspace *work)
{
	int error = evaluate_constraints(prover, work);

	if (!error)
		error = multiply_values(prover, work, false);
	if (!error)
		error = move_to_coset(prover, work);
	return error ? error : multiply_values(prover, work, true);
}
