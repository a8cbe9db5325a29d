// SPDX-License-Identifier: MIT
#include "msm/cuda_steps.h"

#include "common/util.h"
#include "kernels/images.h"
#include "msm/cuda_plan.h"
#include "runtime/work.h"

/* More make an inversion cheaper for each, and leave fewer threads. */
#define POINTS_PER_INVERSION 16

struct group_kernels {
	const char *image;
	const char *digits, *images, *sum_heads, *accumulate, *merge, *fold, *gather, *multiply;
};

#define GROUP_KERNELS(curve, group)                                                                \
	{                                                                                          \
		.image = image_msm_##curve##_##group, .digits = "msm_digits_" #curve,              \
		.images = "msm_images_" #curve, .sum_heads = "msm_sum_heads_" #curve "_" #group,   \
		.accumulate = "msm_accumulate_" #curve "_" #group,                                 \
		.merge = "msm_merge_" #curve "_" #group, .fold = "msm_fold_" #curve "_" #group,    \
		.gather = "msm_gather_" #curve "_" #group,                                         \
		.multiply = "msm_multiply_" #curve "_" #group,                                     \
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
			const char *kernel, size_t tasks, size_t slots, const void *params)
{
	return stream_launch(
		stream, &(struct launch){
				.image = kernels_of(group)->image,
				.kernel = kernel,
				.blocks = div_round_up(tasks * group->degree, MSM_CURVE_THREADS),
				.threads = MSM_CURVE_THREADS,
				.shared_bytes = slots * MSM_CURVE_THREADS * group->coordinate_size /
						group->degree,
				.params = params,
			});
}

static int launch_sort(struct gpusched_stream *stream, const char *kernel, size_t blocks,
		       size_t shared_words, const struct msm_params *params)
{
	return stream_launch(stream, &(struct launch){
					     .image = image_msm_sort,
					     .kernel = kernel,
					     .blocks = blocks,
					     .threads = MSM_SORT_THREADS,
					     .shared_bytes = shared_words * sizeof(uint32_t),
					     .params = params,
				     });
}

/* With a thread for each of @count items. */
static int launch_over(struct gpusched_stream *stream, const char *image, const char *kernel,
		       size_t count, unsigned int threads, const void *params)
{
	return stream_launch(stream, &(struct launch){
					     .image = image,
					     .kernel = kernel,
					     .blocks = div_round_up(count, threads),
					     .threads = threads,
					     .params = params,
				     });
}

int msm_sample(struct gpusched_stream *stream, const struct msm_sample_params *params, size_t count)
{
	return launch_over(stream, image_msm_digits, "msm_sample", count, MSM_SCALAR_THREADS,
			   params);
}

int msm_add_images(struct gpusched_stream *stream, const struct group *group,
		   struct msm_params *params, void *tables)
{
	const struct msm_image_params images = {
		.points = params->points,
		.tables = tables,
		.count = params->count,
		.degree = group->degree,
	};

	params->points = tables;
	stream_phase(stream, "accumulate");
	return launch_over(stream, image_msm_endomorphism, kernels_of(group)->images,
			   (size_t)params->count * 2 * group->degree, MSM_SCALAR_THREADS, &images);
}

static int sort_digits(struct gpusched_stream *stream, const struct msm_params *params)
{
	static const char *const for_slices[] = { "msm_count_slices", "msm_allot_slices",
						  "msm_place_slices" };
	size_t tiles = msm_rows(params) * div_round_up(params->count, MSM_TILE);
	size_t partitions = (size_t)1 << params->partition_bits;
	size_t bins = (size_t)1 << (params->bucket_bits - params->partition_bits);
	size_t resident = 2 * (size_t)stream_card(stream)->multiprocessors;
	int error = launch_sort(stream, "msm_sort_tiles", tiles, MSM_TILE + partitions + 1, params);

	if (!error)
		error = launch_sort(stream, "msm_sort_partitions", params->sets * partitions,
				    params->staged_entries + bins, params);
	if (params->count * params->tables <= params->staged_entries)
		return error;
	for (size_t i = 0; !error && i < ARRAY_SIZE(for_slices); i++)
		error = launch_sort(stream, for_slices[i], resident, bins, params);
	return error;
}

static int schedule_tasks(struct gpusched_stream *stream, const struct msm_params *params)
{
	int error = launch_over(stream, image_msm_schedule, "msm_order", msm_keys(params),
				MSM_SORT_THREADS, params);

	if (error || !params->most_heads)
		return error;
	error = launch_over(stream, image_msm_schedule, "msm_plan_columns", 1,
			    MSM_MAX_TASK_LENGTH + 1, params);
	return error ? error
		     : launch_over(stream, image_msm_schedule, "msm_fill_columns",
				   params->most_heads, MSM_SORT_THREADS, params);
}

int msm_sort(struct gpusched_stream *stream, const struct group *group, struct msm_params *params)
{
	size_t scalars = (size_t)params->count * params->sums;
	int error;

	stream_phase(stream, "digits");
	error = launch_over(stream, image_msm_digits, kernels_of(group)->digits, scalars,
			    MSM_SCALAR_THREADS, params);
	stream_phase(stream, "sort");
	if (!error)
		error = stream_zero(stream, params->totals, sizeof(*params->totals));
	if (!error)
		error = sort_digits(stream, params);
	return error ? error : schedule_tasks(stream, params);
}

int msm_accumulate(struct gpusched_stream *stream, const struct group *group,
		   struct msm_params *params)
{
	const struct group_kernels *kernels = kernels_of(group);
	size_t entries = params->count * msm_rows(params);
	size_t parts = msm_most_parts(params, params->count);
	size_t tasks = min_size(msm_keys(params) + entries / params->part_length, entries);
	size_t resident = (size_t)stream_card(stream)->multiprocessors * 2 * MSM_CURVE_THREADS /
			  group->degree;
	int error = 0;

	stream_phase(stream, "accumulate");
	if (params->most_heads)
		error = launch_tasks(stream, group, kernels->sum_heads,
				     msm_affine_tasks(stream_card(stream), group), MSM_HEAD_SLOTS,
				     params);
	if (!error)
		error = launch_tasks(stream, group, kernels->accumulate, tasks,
				     MSM_ACCUMULATE_SLOTS, params);

	/* As many levels as a bucket with every term would need. */
	params->level = 0;
	for (size_t left =
		     div_round_up((size_t)params->count * params->tables, params->part_length);
	     !error && left > 1; left = div_round_up(left, MSM_MERGE_WIDTH), params->level++)
		error = launch_tasks(stream, group, kernels->merge, min_size(parts, resident), 0,
				     params);
	return error;
}

int msm_reduce(struct gpusched_stream *stream, const struct group *group, struct msm_params *params)
{
	const struct group_kernels *kernels = kernels_of(group);

	stream_phase(stream, "reduce");
	for (params->level = 0; params->level < params->bucket_bits; params->level++) {
		size_t tasks = (msm_keys(params) >> (params->level + 1)) * (params->level + 1);
		int error = launch_tasks(stream, group, kernels->fold, tasks, 0, params);

		if (error)
			return error;
	}
	return launch_tasks(stream, group, kernels->gather, msm_bit_sums(params), 0, params);
}

int msm_multiply(struct gpusched_stream *stream, const struct group *group,
		 const struct msm_multiply_params *params)
{
	return launch_tasks(stream, group, kernels_of(group)->multiply,
			    div_round_up(params->count, POINTS_PER_INVERSION), 0, params);
}
