// SPDX-License-Identifier: MIT
#include "msm/cuda_steps.h"

#include "common/util.h"
#include "device/tuning.h"
#include "kernels/images.h"
#include "msm/cuda_plan.h"
#include "runtime/work.h"

#define CENSUS_SAMPLES ((size_t)512)

struct group_kernels {
	const char *image;
	const char *census, *digits, *accumulate, *merge, *fold, *gather;
};

#define GROUP_KERNELS(curve, group)                                                                \
	{                                                                                          \
		.image = image_msm_##curve##_##group, .census = "msm_census_" #curve,              \
		.digits = "msm_digits_" #curve, .accumulate = "msm_accumulate_" #curve "_" #group, \
		.merge = "msm_merge_" #curve "_" #group, .fold = "msm_fold_" #curve "_" #group,    \
		.gather = "msm_gather_" #curve "_" #group,                                         \
	}

static const struct group_kernels *kernels_of(const struct group *group)
{
	static const struct group_kernels kernels[][2] = {
		[GPUSCHED_BLS12_381] = { GROUP_KERNELS(bls12_381, g1),
					 GROUP_KERNELS(bls12_381, g2) },
		[GPUSCHED_BN254] = { GROUP_KERNELS(bn254, g1), GROUP_KERNELS(bn254, g2) },
	};

	return &kernels[group->curve][group->degree - 1];
}

/* A task of G2 takes two threads. */
static int launch_tasks(struct gpusched_stream *stream, const struct group *group,
			const char *kernel, size_t tasks, const struct msm_params *params)
{
	return stream_launch(
		stream, &(struct launch){
				.image = kernels_of(group)->image,
				.kernel = kernel,
				.blocks = div_round_up(tasks * group->degree, MSM_CURVE_THREADS),
				.threads = MSM_CURVE_THREADS,
				.params = params,
			});
}

static int launch_over_digits(struct gpusched_stream *stream, const char *kernel, unsigned int rows,
			      const struct msm_params *params)
{
	return stream_launch(
		stream, &(struct launch){
				.image = image_msm_sort,
				.kernel = kernel,
				.blocks = div_round_up(params->row_length / MSM_DIGITS_PER_THREAD,
						       MSM_SORT_THREADS),
				.block_rows = rows,
				.threads = MSM_SORT_THREADS,
				.params = params,
			});
}

static size_t count_keys(const struct msm_params *params)
{
	return (size_t)params->sets << params->bucket_bits;
}

static int launch_over_buckets(struct gpusched_stream *stream, const char *kernel,
			       const struct msm_params *params)
{
	return stream_launch(stream,
			     &(struct launch){
				     .image = image_msm_sort,
				     .kernel = kernel,
				     .blocks = div_round_up(count_keys(params), MSM_BUCKET_THREADS),
				     .threads = MSM_BUCKET_THREADS,
				     .params = params,
			     });
}

static int launch_over_scalars(struct gpusched_stream *stream, const char *kernel, size_t count,
			       const void *params)
{
	return stream_launch(stream, &(struct launch){
					     .image = image_msm_digits,
					     .kernel = kernel,
					     .blocks = div_round_up(count, MSM_SORT_THREADS),
					     .threads = MSM_SORT_THREADS,
					     .params = params,
				     });
}

int msm_take_census(struct gpusched_stream *stream, const struct group *group,
		    const struct msm_job *job, double *density)
{
	const size_t sample_size = CENSUS_SAMPLES * GPUSCHED_SCALAR_SIZE;
	/* Odd, so that it doesn't keep to one column of a table whose width is a power of two. */
	size_t step = (min_size(job->count / CENSUS_SAMPLES, UINT32_MAX) - 1) | 1;
	uint32_t bits = 0;
	void *scratch;
	int error = scratch_alloc(stream, sample_size + sizeof(bits), &scratch);

	if (error)
		return error;

	struct msm_census_params params = {
		.scalars = job->scalars_on_device ? job->scalars : scratch,
		.bits = (uint32_t *)((char *)scratch + sample_size),
		.samples = CENSUS_SAMPLES,
		.step = job->scalars_on_device ? step : 1,
		.montgomery = job->montgomery,
	};

	if (!job->scalars_on_device)
		error = stream_upload_strided(stream, scratch, job->scalars, GPUSCHED_SCALAR_SIZE,
					      step * GPUSCHED_SCALAR_SIZE, CENSUS_SAMPLES);
	if (!error)
		error = launch_over_scalars(stream, kernels_of(group)->census, 1, &params);
	if (!error)
		error = stream_download(stream, &bits, params.bits, sizeof(bits));
	scratch_free(stream, scratch);
	/* A sample can miss what is rare, so a hundredth is always assumed. */
	*density = 0.01 + (double)bits / (double)(CENSUS_SAMPLES * group->scalar_field->bits);
	return error;
}

/* Scattered writes are only quick while their target stays in L2. */
static unsigned int choose_slice_bits(const struct card_properties *card,
				      const struct msm_params *params)
{
	size_t target = card->l2_bytes / tuned("GPUSCHED_MSM_L2_SHARE", 3);
	unsigned int bits = 0;

	while (bits < 3 && bits < params->bucket_bits &&
	       params->count * sizeof(uint32_t) >> bits > target)
		bits++;
	return bits;
}

int msm_sort(struct gpusched_stream *stream, const struct group *group, struct msm_params *params)
{
	char *lengths_end = (char *)(params->lengths + count_keys(params));
	int error;

	params->row_length = round_up(params->count, MSM_DIGITS_PER_THREAD);
	params->slice_bits = choose_slice_bits(stream_card(stream), params);

	stream_phase(stream, "digits");
	error = launch_over_scalars(stream, kernels_of(group)->digits, params->row_length, params);
	stream_phase(stream, "sort");
	if (!error)
		error = stream_zero(stream, params->totals, lengths_end - (char *)params->totals);
	if (!error)
		error = launch_over_digits(stream, "msm_count", params->sets, params);
	if (!error)
		error = launch_over_buckets(stream, "msm_allot", params);
	if (!error)
		error = launch_over_digits(stream, "msm_place", params->sets << params->slice_bits,
					   params);
	return error ? error : launch_over_buckets(stream, "msm_order", params);
}

int msm_accumulate(struct gpusched_stream *stream, const struct group *group,
		   struct msm_params *params)
{
	const struct group_kernels *kernels = kernels_of(group);
	size_t entries = (size_t)params->count * params->sets;
	size_t parts = msm_most_parts(entries, params->task_length);
	size_t tasks = min_size(count_keys(params) + parts / 2, entries);
	size_t resident = (size_t)stream_card(stream)->multiprocessors * 2 * MSM_CURVE_THREADS /
			  group->degree;
	int error = 0;

	stream_phase(stream, "accumulate");
	if (params->first_piece)
		error = stream_zero(stream, params->buckets, count_keys(params) * group->xyzz_size);
	if (!error)
		error = launch_tasks(stream, group, kernels->accumulate, tasks, params);

	/* As many levels as a bucket with every term would need. */
	params->level = 0;
	for (size_t left = div_round_up(params->count, params->task_length); !error && left > 1;
	     left = div_round_up(left, MSM_MERGE_WIDTH), params->level++)
		error = launch_tasks(stream, group, kernels->merge, min_size(parts, resident),
				     params);
	return error;
}

int msm_reduce(struct gpusched_stream *stream, const struct group *group, struct msm_params *params)
{
	const struct group_kernels *kernels = kernels_of(group);

	stream_phase(stream, "reduce");
	for (params->level = 0; params->level < params->bucket_bits; params->level++) {
		size_t tasks = (count_keys(params) >> (params->level + 1)) * (params->level + 1);
		int error = launch_tasks(stream, group, kernels->fold, tasks, params);

		if (error)
			return error;
	}
	return launch_tasks(stream, group, kernels->gather,
			    (size_t)params->sets * (params->bucket_bits + 1), params);
}
