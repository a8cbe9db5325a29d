/* SPDX-License-Identifier: MIT */
/* The number-theoretic transform over a curve's scalar field. */
#ifndef GPUSCHED_NTT_H
#define GPUSCHED_NTT_H

#include <gpusched/curve.h>
#include <gpusched/runtime.h>

#define GPUSCHED_NTT_MAX_LOG_SIZE 28

/* From evaluations to coefficients: undoes the transform with the same @root and @shift. */
#define GPUSCHED_NTT_INVERSE (1u << 0)
/* Evaluate at shift * root^i. */
#define GPUSCHED_NTT_COSET (1u << 1)
/* Leave out the inverse's division by n. */
#define GPUSCHED_NTT_UNSCALED (1u << 2)
/* The input, or the output, is in bit-reversed order. */
#define GPUSCHED_NTT_REVERSED_INPUT (1u << 3)
#define GPUSCHED_NTT_REVERSED_OUTPUT (1u << 4)

/**
 * struct gpusched_ntt_args - transforms of n = 2^@log_size values each, in place
 * @size: sizeof this struct
 * @flags: GPUSCHED_NTT_*
 * @curve: whose scalar field
 * @log_size: from 0 to GPUSCHED_NTT_MAX_LOG_SIZE
 * @batch: how many transforms lie one after another; 0 means 1
 * @values: values under r, in Montgomery form, in host memory aligned to 8 bytes;
 *          or NULL to use @buffer
 * @buffer: the same on the stream's device
 * @first_value: index in @values or @buffer of the first value
 * @root: a primitive n-th root of unity in Montgomery form, or NULL for
 *        g^((r-1)/n), where g is 7 for BLS12-381 and 5 for BN254
 * @shift: the coset's non-zero shift in Montgomery form, or NULL for g; it needs
 *         GPUSCHED_NTT_COSET
 */
struct gpusched_ntt_args {
	size_t size;
	uint64_t flags;
	enum gpusched_curve curve;
	uint32_t log_size;
	size_t batch;
	void *values;
	struct gpusched_buffer *buffer;
	size_t first_value;
	const void *root;
	const void *shift;
};

/**
 * gpusched_ntt() - transform values
 * @stream: the work follows what is queued there
 * @args: what to transform
 *
 * It waits for values in host memory. Work on a buffer may only be queued. After
 * -ECANCELED, the first transforms of the batch are done and the others untouched.
 *
 * A transform of host values that exceeds the device's memory goes through it in
 * pieces. If that one is cancelled or fails midway, its values are lost.
 *
 * Return: 0, -EINVAL, -ENOMEM, -ECANCELED, or -EIO from the driver.
 */
GPUSCHED_API int gpusched_ntt(struct gpusched_stream *stream, const struct gpusched_ntt_args *args);

#endif
