// SPDX-License-Identifier: MIT
#include <gpusched/sample.h>

#include <inttypes.h>
#include <pthread.h>
#include "common/extent.h"
#include "common/sized.h"
#include "common/util.h"
#include "curve/point.h"
#include "runtime/work.h"

/* Each chunk of points starts with a scalar multiplication. */
#define CHUNK ((size_t)1 << 14)
#define LOG_BATCH 8
#define BATCH ((size_t)1 << LOG_BATCH)

#define GOLDEN_RATIO 0x9e3779b97f4a7c15

struct sampler {
	struct gpusched_sample sample;
	const struct field *field;
	const struct group *group;
	/* Point i's logarithm is offset + i * step, in Montgomery form. */
	uint64_t offset[SCALAR_LIMBS];
	uint64_t step[SCALAR_LIMBS];

	char *output;
	struct any_affine strides[LOG_BATCH + 1]; /* 2^k steps */

	const char *scalars;
	pthread_mutex_t lock;
	uint64_t sum[SCALAR_LIMBS];
};

/* SplitMix64's output function. */
static uint64_t mix(uint64_t x)
{
	x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
	x = (x ^ x >> 27) * 0x94d049bb133111eb;
	return x ^ x >> 31;
}

static void draw_scalar(const struct field *field, uint64_t seed, uint64_t index, uint64_t *scalar)
{
	uint64_t state = mix(mix(seed + GOLDEN_RATIO) + index);

	do {
		for (int i = 0; i < SCALAR_LIMBS; i++)
			scalar[i] = mix(state += GOLDEN_RATIO);
		scalar[SCALAR_LIMBS - 1] >>= 64 * SCALAR_LIMBS - field->bits;
	} while (!field_in_range(field, scalar));
}

static int start(struct sampler *sampler, const struct gpusched_sample *theirs, bool needs_group,
		 const void *array)
{
	struct gpusched_sample *sample = &sampler->sample;
	int error = copy_sized(sample, sizeof(*sample), theirs, "gpusched_sample");

	if (!error)
		error = find_scalar_field(sample->curve, &sampler->field);
	if (!error && needs_group)
		error = find_group(sample->curve, sample->group, &sampler->group);
	if (error)
		return error;
	if (sample->count && !array)
		return fail(EINVAL, "the array for a sample of %zu is NULL", sample->count);
	draw_scalar(sampler->field, ~sample->seed, 0, sampler->offset);
	draw_scalar(sampler->field, ~sample->seed, 1, sampler->step);
	return check_extent(sample->first, sample->count, GPUSCHED_MAX_POINT_SIZE, "samples");
}

static void for_each_chunk(struct gpusched_stream *stream, struct sampler *sampler,
			   void (*task)(void *sampler, size_t chunk))
{
	size_t chunks = div_round_up(sampler->sample.count, CHUNK);

	if (stream && chunks) {
		stream_parallel(stream, chunks, task, sampler);
		return;
	}
	for (size_t chunk = 0; chunk < chunks; chunk++)
		task(sampler, chunk);
}

static size_t chunk_length(const struct sampler *sampler, size_t chunk)
{
	return min_size(CHUNK, sampler->sample.count - chunk * CHUNK);
}

static void first_logarithm(const struct sampler *sampler, size_t chunk, uint64_t *logarithm)
{
	field_from_integer(sampler->field, logarithm, sampler->sample.first + chunk * CHUNK);
	field_mul(sampler->field, logarithm, logarithm, sampler->step);
	field_add(sampler->field, logarithm, logarithm, sampler->offset);
}

static void exponentiate(const struct group *group, const uint64_t *logarithm,
			 struct any_xyzz *point)
{
	uint64_t canonical[SCALAR_LIMBS];

	field_from_montgomery(group->scalar_field, canonical, logarithm);
	group->multiply(point, group->generator, canonical);
}

/* Each batch is the points before it plus a stride, which doubles until it is BATCH steps. */
static void make_points(void *context, size_t chunk)
{
	const struct sampler *sampler = context;
	const size_t size = sampler->group->affine_size, count = chunk_length(sampler, chunk);
	char *points = sampler->output + chunk * CHUNK * size;
	struct affine_addition additions[BATCH];
	struct any_affine scratch[BATCH];
	uint64_t logarithm[SCALAR_LIMBS];
	struct any_xyzz first;

	first_logarithm(sampler, chunk, logarithm);
	exponentiate(sampler->group, logarithm, &first);
	sampler->group->to_affine(points, &first);
	for (size_t made = 1; made < count; made += min_size(made, BATCH)) {
		size_t distance = min_size(made, BATCH), batch = min_size(distance, count - made);

		for (size_t i = 0; i < batch; i++)
			additions[i] = (struct affine_addition){
				.out = points + (made + i) * size,
				.a = points + (made + i - distance) * size,
				.b = &sampler->strides[__builtin_ctzll(distance)],
			};
		sampler->group->add_batch(additions, batch, scratch);
	}
}

int gpusched_sample_points(struct gpusched_stream *stream, const struct gpusched_sample *sample,
			   void *points)
{
	struct sampler sampler = { .output = points };
	struct any_xyzz stride;
	int error = start(&sampler, sample, true, points);

	if (error)
		return error;
	if ((uintptr_t)points % sizeof(uint64_t))
		return fail(EINVAL, "the points are not aligned to 8 bytes");
	exponentiate(sampler.group, sampler.step, &stride);
	for (int k = 0; k <= LOG_BATCH; k++) {
		sampler.group->to_affine(&sampler.strides[k], &stride);
		sampler.group->twice(&stride);
	}
	for_each_chunk(stream, &sampler, make_points);
	return 0;
}

static void make_scalars(void *context, size_t chunk)
{
	const struct sampler *sampler = context;
	uint64_t scalar[SCALAR_LIMBS];

	for (size_t i = chunk * CHUNK; i < chunk * CHUNK + chunk_length(sampler, chunk); i++) {
		draw_scalar(sampler->field, sampler->sample.seed, sampler->sample.first + i,
			    scalar);
		memcpy(sampler->output + i * sizeof(scalar), scalar, sizeof(scalar));
	}
}

int gpusched_sample_scalars(struct gpusched_stream *stream, const struct gpusched_sample *sample,
			    void *scalars)
{
	struct sampler sampler = { .output = scalars };
	int error = start(&sampler, sample, false, scalars);

	if (!error)
		for_each_chunk(stream, &sampler, make_scalars);
	return error;
}

/* The sum comes out in the scalars' own form. */
static void sum_logarithms(void *context, size_t chunk)
{
	struct sampler *sampler = context;
	uint64_t logarithm[SCALAR_LIMBS], term[SCALAR_LIMBS], sum[SCALAR_LIMBS] = { 0 };

	first_logarithm(sampler, chunk, logarithm);
	for (size_t i = chunk * CHUNK; i < chunk * CHUNK + chunk_length(sampler, chunk); i++) {
		memcpy(term, sampler->scalars + i * sizeof(term), sizeof(term));
		field_mul(sampler->field, term, logarithm, term);
		field_add(sampler->field, sum, sum, term);
		field_add(sampler->field, logarithm, logarithm, sampler->step);
	}
	pthread_mutex_lock(&sampler->lock);
	field_add(sampler->field, sampler->sum, sampler->sum, sum);
	pthread_mutex_unlock(&sampler->lock);
}

int gpusched_sample_sum(struct gpusched_stream *stream, const struct gpusched_sample *sample,
			const void *scalars, uint64_t flags, void *result)
{
	struct sampler sampler = { .scalars = scalars, .lock = PTHREAD_MUTEX_INITIALIZER };
	struct any_xyzz sum;
	int error = start(&sampler, sample, true, scalars);

	if (error)
		return error;
	if (flags & ~(uint64_t)GPUSCHED_MSM_MONTGOMERY)
		return fail(EINVAL, "unknown MSM flags in %#" PRIx64, flags);
	for_each_chunk(stream, &sampler, sum_logarithms);
	if (!(flags & GPUSCHED_MSM_MONTGOMERY))
		field_to_montgomery(sampler.field, sampler.sum, sampler.sum);
	exponentiate(sampler.group, sampler.sum, &sum);
	sampler.group->to_affine(&sum, &sum);
	return store_point(sampler.group, &sum, result);
}
