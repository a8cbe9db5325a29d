/* SPDX-License-Identifier: MIT */
/*
 * Groth16 proofs from the keys and witnesses of circom and snarkjs.
 *
 * A proof's time and memory accesses depend on the witness.
 */
#ifndef GPUSCHED_GROTH16_H
#define GPUSCHED_GROTH16_H

#include <gpusched/curve.h>
#include <gpusched/runtime.h>

/* A proving key in host memory. It never changes, so threads and provers may share it. */
struct gpusched_zkey;
/* A key on a device, for one thread at a time. */
struct gpusched_prover;

/**
 * gpusched_zkey_parse() - check and copy a .zkey file, which needs no claim
 * @bytes: the file's contents, which may go on return
 * @size: how many bytes
 * @threads: how many to use, or 0 for one a core
 * @key: receives the key, or NULL on failure
 *
 * Points must be on their curve. Whether they are in the subgroup, and belong to a
 * circuit and a ceremony, is for `snarkjs zkey verify`.
 *
 * Return: 0; -EINVAL with the cause, such as a truncated file or a PLONK key;
 * -EFBIG for a domain over 2^28; or -ENOMEM.
 */
GPUSCHED_API int gpusched_zkey_parse(const void *bytes, size_t size, unsigned int threads,
				     struct gpusched_zkey **key);

/**
 * gpusched_zkey_free() - free a key, after its provers
 * @key: the key, or NULL
 */
GPUSCHED_API void gpusched_zkey_free(struct gpusched_zkey *key);

/**
 * gpusched_zkey_curve() - a key's curve
 * @key: the key
 */
GPUSCHED_API enum gpusched_curve gpusched_zkey_curve(const struct gpusched_zkey *key);

/**
 * gpusched_zkey_signals() - how many values a witness has, with the 1 that comes first
 * @key: the key
 */
GPUSCHED_API size_t gpusched_zkey_signals(const struct gpusched_zkey *key);

/**
 * gpusched_zkey_public_signals() - how many of the values after that 1 are public
 * @key: the key
 */
GPUSCHED_API size_t gpusched_zkey_public_signals(const struct gpusched_zkey *key);

/**
 * gpusched_wtns_parse() - check a .wtns file against a key, and find its values
 * @key: the key
 * @bytes: the file's contents
 * @size: how many bytes
 * @witness: receives the address of the values within @bytes, or NULL on failure
 *
 * Return: 0, or -EINVAL with the cause, such as a truncated file, another curve or
 * length, or a value of r or more.
 */
GPUSCHED_API int gpusched_wtns_parse(const struct gpusched_zkey *key, const void *bytes,
				     size_t size, const void **witness);

/* Keep nothing on the device, and upload the key during each proof: best for a single one. */
#define GPUSCHED_PROVER_STREAM (1u << 0)

/**
 * gpusched_prover_create() - put a key on the stream's device
 * @stream: where the prover works; it outlives the prover
 * @key: it outlives the prover too
 * @flags: GPUSCHED_PROVER_*
 * @prover: receives the prover, or NULL on failure
 *
 * Parts of the key that would crowd the budget stay in host memory, and are uploaded
 * during each proof. It calls gpusched_runtime_keep_secrets().
 *
 * Return: 0, -EINVAL, -ENOMEM, -ECANCELED, or -EIO from the driver.
 */
GPUSCHED_API int gpusched_prover_create(struct gpusched_stream *stream,
					const struct gpusched_zkey *key, uint32_t flags,
					struct gpusched_prover **prover);

/**
 * gpusched_prover_precompute() - gpusched_bases_precompute() for the resident points
 * @prover: the prover
 * @memory_limit: the most bytes to spend, or 0 for half of what proofs leave free
 * @memory_used: receives the bytes spent, unless it is NULL
 *
 * Return: 0, -EINVAL, -ENOMEM, -ECANCELED, or -EIO from the driver.
 */
GPUSCHED_API int gpusched_prover_precompute(struct gpusched_prover *prover, size_t memory_limit,
					    size_t *memory_used);

/**
 * gpusched_prover_free() - free a prover, before its runtime is closed
 * @prover: the prover, or NULL
 */
GPUSCHED_API void gpusched_prover_free(struct gpusched_prover *prover);

/**
 * struct gpusched_proof - three affine points, each at the start of its array
 * @a: in G1
 * @b: in G2
 * @c: in G1
 */
struct gpusched_proof {
	uint64_t a[GPUSCHED_MAX_POINT_SIZE / 16];
	uint64_t b[GPUSCHED_MAX_POINT_SIZE / 8];
	uint64_t c[GPUSCHED_MAX_POINT_SIZE / 16];
};

/**
 * gpusched_prove() - make a proof, blinded with bytes from getrandom()
 * @prover: the prover
 * @witness: packed canonical scalars in host memory, with any alignment
 * @count: how many, which must be gpusched_zkey_signals()
 * @proof: receives the proof, and is left alone on failure
 *
 * A key holds too little to tell whether @witness satisfies the circuit. If it
 * doesn't, the proof won't verify.
 *
 * Return: 0, -EINVAL, -ENOMEM, -ECANCELED, -EIO from the driver, or an error of getrandom().
 */
GPUSCHED_API int gpusched_prove(struct gpusched_prover *prover, const void *witness, size_t count,
				struct gpusched_proof *proof);

/**
 * gpusched_proof_json() - write a proof as snarkjs's proof.json
 * @key: the key that made it
 * @proof: the proof
 * @text: receives a string for free(), or NULL on failure
 *
 * Return: 0, -EINVAL or -ENOMEM.
 */
GPUSCHED_API int gpusched_proof_json(const struct gpusched_zkey *key,
				     const struct gpusched_proof *proof, char **text);

/**
 * gpusched_public_json() - write a witness's public signals as snarkjs's public.json
 * @key: the key
 * @witness: as for gpusched_prove()
 * @text: receives a string for free(), or NULL on failure
 *
 * Return: 0, -EINVAL or -ENOMEM.
 */
GPUSCHED_API int gpusched_public_json(const struct gpusched_zkey *key, const void *witness,
				      char **text);

#endif
