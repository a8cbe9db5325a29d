/* SPDX-License-Identifier: MIT */
/*
 * Made-up inputs whose MSM can be checked at any size, for demos, benchmarks
 * and tests. Point i of a seed is (a + i b) G, where the seed gives a and b.
 * Everyone can know these logarithms, so the points are unfit for proofs.
 *
 * All work is on the host. A @stream only lends its runtime's threads; with
 * NULL, the calling thread does it all.
 */
#ifndef GPUSCHED_SAMPLE_H
#define GPUSCHED_SAMPLE_H

#include <gpusched/msm.h>

/**
 * struct gpusched_sample - a stretch of a seed's points or scalars
 * @size: sizeof this struct
 * @curve: their curve
 * @group: the points' group; scalars don't need it
 * @seed: any value
 * @first: index of the first
 * @count: how many
 */
struct gpusched_sample {
	size_t size;
	enum gpusched_curve curve;
	enum gpusched_group group;
	uint64_t seed;
	uint64_t first;
	size_t count;
};

/**
 * gpusched_sample_points() - make distinct points of a group, at one affine addition each
 * @stream: lends threads, or NULL
 * @sample: which points
 * @points: receives them, packed; aligned to 8 bytes
 *
 * Return: 0 or -EINVAL.
 */
GPUSCHED_API int gpusched_sample_points(struct gpusched_stream *stream,
					const struct gpusched_sample *sample, void *points);

/**
 * gpusched_sample_scalars() - make pseudo-random scalars, uniform under r in either form
 * @stream: lends threads, or NULL
 * @sample: which scalars
 * @scalars: receives them, packed
 *
 * Return: 0 or -EINVAL.
 */
GPUSCHED_API int gpusched_sample_scalars(struct gpusched_stream *stream,
					 const struct gpusched_sample *sample, void *scalars);

/**
 * gpusched_sample_sum() - find an MSM of sample points from their logarithms
 * @stream: lends threads, or NULL
 * @sample: which points
 * @scalars: any packed scalars, one for each point
 * @flags: GPUSCHED_MSM_*
 * @result: receives what gpusched_msm() must give
 *
 * It takes one field multiplication for each scalar, and shares no code with an MSM's buckets.
 *
 * Return: 0 or -EINVAL.
 */
GPUSCHED_API int gpusched_sample_sum(struct gpusched_stream *stream,
				     const struct gpusched_sample *sample, const void *scalars,
				     uint64_t flags, void *result);

#endif
