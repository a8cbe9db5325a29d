/* SPDX-License-Identifier: MIT */
/* What gpusched_msm() asks of each kind of device. */
#ifndef MSM_BACKEND_H
#define MSM_BACKEND_H

#include <gpusched/msm.h>

/* Checked terms, at least one. The addresses hold until the runtime next pauses. */
struct msm_job {
	enum gpusched_curve curve;
	enum gpusched_group group;
	size_t count;
	const void *points;
	size_t point_stride; /* never 0; points on a device are packed */
	const void *scalars;
	bool points_on_device;
	bool scalars_on_device;
	bool montgomery;
	/* For CUDA only. Tables of multiples, as kernels/msm/params.h has them; 1 is the points
	 * alone. */
	unsigned int tables;
	size_t table_stride;
};

/*
 * Each sums the first @done terms into the affine point @sum. That is all of
 * them, unless runtime_should_pause() said to stop early. They hold no device
 * memory on return.
 */
int cpu_msm(struct gpusched_stream *stream, const struct msm_job *job, void *sum, size_t *done);
int cuda_msm(struct gpusched_stream *stream, const struct msm_job *job, void *sum, size_t *done);

/*
 * Makes the first @done of @batch sums over the job's points, which are on the
 * device. Their scalars lie one after another, and so do the @sums. @done is 0
 * if the sums are too long to gain from going together.
 */
int cuda_msm_batch(struct gpusched_stream *stream, const struct msm_job *job, size_t batch,
		   void *sums, size_t *done);

/* The number of tables, up to @most, that makes the job quickest. */
unsigned int cuda_msm_best_tables(struct gpusched_stream *stream, const struct msm_job *job,
				  size_t most);

/*
 * Makes the multiples of the job's points from @done on, and advances @done. The
 * first table, at job->points, is there. It stops early if it should pause.
 */
int cuda_msm_fill_tables(struct gpusched_stream *stream, const struct msm_job *job, size_t *done);

#endif
