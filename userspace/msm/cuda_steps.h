/* SPDX-License-Identifier: MIT */
/* The launches of each step of an MSM. They only queue their work. */
#ifndef MSM_CUDA_STEPS_H
#define MSM_CUDA_STEPS_H

#include "curve/group.h"
#include "kernels/msm/params.h"
#include "msm/backend.h"

/* @count is a multiple of MSM_SCALAR_THREADS. */
int msm_sample(struct gpusched_stream *stream, const struct msm_sample_params *params,
	       size_t count);

/* From a piece's scalars to its tasks. */
int msm_sort(struct gpusched_stream *stream, const struct group *group, struct msm_params *params);

/* For halved scalars: fills @tables from a piece's points, and puts them in their place. */
int msm_add_images(struct gpusched_stream *stream, const struct group *group,
		   struct msm_params *params, void *tables);

/* Adds a sorted piece's points to the buckets. */
int msm_accumulate(struct gpusched_stream *stream, const struct group *group,
		   struct msm_params *params);

/* From the buckets to the bit sums. */
int msm_reduce(struct gpusched_stream *stream, const struct group *group,
	       struct msm_params *params);

/* From part of one table of multiples to that of the next. */
int msm_multiply(struct gpusched_stream *stream, const struct group *group,
		 const struct msm_multiply_params *params);

#endif
