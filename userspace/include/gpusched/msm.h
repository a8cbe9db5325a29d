/* SPDX-License-Identifier: MIT */
/* Multi-scalar multiplication. */
#ifndef GPUSCHED_MSM_H
#define GPUSCHED_MSM_H

#include <gpusched/curve.h>
#include <gpusched/runtime.h>

/* Points that stay on a device from one call to the next. */
struct gpusched_bases;

/**
 * struct gpusched_points - affine points in host memory
 * @size: sizeof this struct
 * @curve: their curve
 * @group: their group. Membership is not checked, and a point outside it spoils the sums
 * @data: the first point, aligned to 8 bytes
 * @count: how many
 * @stride: bytes from one to the next, a multiple of 8; 0 if they are packed
 */
struct gpusched_points {
	size_t size;
	enum gpusched_curve curve;
	enum gpusched_group group;
	const void *data;
	size_t count;
	size_t stride;
};

/* The points outlive the bases unchanged, so a claim that yields needs no copy of them. */
#define GPUSCHED_BASES_BORROW (1u << 0)

/**
 * gpusched_bases_create() - put points on the stream's device
 * @stream: where the upload runs; it has ended on return
 * @points: what to upload
 * @flags: GPUSCHED_BASES_*
 * @bases: receives the handle
 *
 * Return: 0, -EINVAL, -ENOMEM if they exceed the budget, -ECANCELED, or -EIO
 * from the driver.
 */
GPUSCHED_API int gpusched_bases_create(struct gpusched_stream *stream,
				       const struct gpusched_points *points, uint32_t flags,
				       struct gpusched_bases **bases);

/**
 * gpusched_bases_precompute() - trade device memory for quicker sums
 * @stream: one of the bases' device; the work has ended on return
 * @bases: not in use by another thread
 * @memory_limit: the most bytes to spend, or 0 for half of what is free
 * @memory_used: receives the bytes spent, unless it is NULL
 *
 * It makes tables of the points' multiples, as many as help a sum over all the
 * points; on a CPU device, none. Results don't change. A yield drops the tables,
 * and sums go on without them until this is called again.
 *
 * Return: 0, -EINVAL, -ENOMEM, -ECANCELED, or -EIO from the driver.
 */
GPUSCHED_API int gpusched_bases_precompute(struct gpusched_stream *stream,
					   struct gpusched_bases *bases, size_t memory_limit,
					   size_t *memory_used);

/**
 * gpusched_bases_free() - free resident points, before their runtime is closed
 * @bases: the handle, or NULL
 */
GPUSCHED_API void gpusched_bases_free(struct gpusched_bases *bases);

/* The scalars are in Montgomery form, not canonical. */
#define GPUSCHED_MSM_MONTGOMERY (1u << 0)

/**
 * struct gpusched_msm_args - one sum of scalars times points
 * @size: sizeof this struct
 * @flags: GPUSCHED_MSM_*
 * @count: how many terms, from 0
 * @points: points in host memory, or NULL to use @bases
 * @bases: resident points
 * @first_point: index in @points or @bases of the first term's point
 * @scalars: packed scalars in host memory, or NULL to use @scalar_buffer; any
 *           256-bit value counts modulo r
 * @scalar_buffer: packed scalars on the stream's device
 * @first_scalar: index in @scalars or @scalar_buffer of the first term's scalar
 * @batch: how many sums to make over the same points, each with the next @count
 *         scalars; 0 means 1. Short sums over @bases then share their launches.
 */
struct gpusched_msm_args {
	size_t size;
	uint64_t flags;
	size_t count;
	const struct gpusched_points *points;
	struct gpusched_bases *bases;
	size_t first_point;
	const void *scalars;
	struct gpusched_buffer *scalar_buffer;
	size_t first_scalar;
	size_t batch;
};

/**
 * gpusched_msm() - compute a sum, and wait for it
 * @stream: the work follows what is queued there
 * @args: the terms; those in host memory may exceed the device's memory
 * @result: receives an affine point for each sum, and is left alone on failure
 *
 * Return: 0, -EINVAL, -ENOMEM, -ECANCELED, or -EIO from the driver.
 */
GPUSCHED_API int gpusched_msm(struct gpusched_stream *stream, const struct gpusched_msm_args *args,
			      void *result);

#endif
