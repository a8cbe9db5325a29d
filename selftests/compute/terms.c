// SPDX-License-Identifier: GPL-2.0
#include "compute/terms.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FEW 3
#define PADDING 8
#define POINTS_BEFORE 3
#define SCALARS_BEFORE 5

static struct scalar boundary(const struct scalar *r, size_t index)
{
	struct scalar value = { 0 };
	size_t bit = index / 4 % 253;

	switch (index % 4) {
	case 0:
		value.limbs[bit / 64] = (uint64_t)1 << bit % 64;
		break;
	case 1:
		memset(&value, 0xff, bit / 64 * 8);
		value.limbs[bit / 64] = ((uint64_t)1 << bit % 64) - 1;
		break;
	case 2:
		for (int i = 0; i < 4; i++)
			value.limbs[i] = r->limbs[i] >> 1 | (i < 3 ? r->limbs[i + 1] << 63 : 0);
		value.limbs[0] += bit % 4 - 1;
		break;
	default:
		value = *r;
		value.limbs[0] -= 1 + bit % 3;
	}
	return value;
}

static struct scalar beyond_r(const struct scalar *r, struct scalar uniform, size_t index)
{
	if (index % 3 == 0) {
		uniform = *r;
		uniform.limbs[0] += index % 2;
	} else if (index % 3 == 1) {
		uniform.limbs[3] |= (uint64_t)1 << 63;
	} else {
		memset(&uniform, 0xff, sizeof(uniform));
	}
	return uniform;
}

/* Reshapes one of an array of uniform scalars. */
static struct scalar shape_scalar(enum scalar_pattern pattern, const struct scalar *r,
				  const struct scalar *scalars, size_t i)
{
	const uint64_t percent = scalars[i].limbs[1] % 100;

	switch (pattern) {
	case ALL_EQUAL:
		return scalars[0];
	case EQUAL_PAIRS:
		return scalars[i & ~(size_t)1];
	case MOSTLY_EQUAL:
		return scalars[percent < 60 ? 0 : i];
	case FEW_VALUES:
		return scalars[min_size(percent % 8, i)];
	case WITNESS:
		return percent < 90 ? (struct scalar){ { percent < 45 } } : scalars[i];
	case BOUNDARIES:
		return boundary(r, 3 * i);
	case R_AND_MORE:
		return beyond_r(r, scalars[i], i);
	case ZEROS:
	case ONES:
		return (struct scalar){ { pattern == ONES } };
	case R_MINUS_ONES:
		return boundary(r, 3);
	default:
		return scalars[i];
	}
}

/* Term i has sample point @source times the result, which is 1, -1 or 0. */
static int choose_point(enum point_pattern pattern, size_t i, size_t *source)
{
	*source = pattern == OPPOSITE_PAIRS ? i / 2 : 0;
	if (pattern == OPPOSITE_PAIRS)
		return i % 2 ? -1 : 1;
	if (pattern == MIXED_POINTS) {
		*source = random() % min_size(FEW, i + 1);
		return (int)(random() % 3) - 1;
	}
	return pattern == ONE_POINT;
}

static void shape_points(const struct terms *terms, const struct gpusched_sample *sample)
{
	const size_t size = terms->point_size;
	char *points = terms->point_bytes;

	srandom(sample->seed);
	for (size_t i = sample->count; i--;) {
		size_t source;
		int sign = choose_point(terms->recipe.points, i, &source);

		if (sign > 0)
			memmove(points + i * size, points + source * size, size);
		else if (sign < 0)
			must(gpusched_point_negate(sample->curve, sample->group,
						   points + source * size, points + i * size));
		else
			memset(points + i * size, 0, size);
	}
}

/* Repeats the choices of shape_points(), to gather each sample point's scalars. */
static void sum_shaped(const struct terms *terms, const struct gpusched_sample *sample,
		       const struct scalar *scalars, void *sum)
{
	const size_t bytes = sample->count * sizeof(*scalars);
	struct scalar *weights = memset(allocate(bytes), 0, bytes);

	srandom(sample->seed);
	for (size_t i = sample->count; i--;) {
		size_t source;
		int sign = choose_point(terms->recipe.points, i, &source);
		struct scalar scalar, *weight = &weights[source];

		must(gpusched_scalars_to_montgomery(sample->curve, &scalars[i], 1, &scalar));
		if (sign > 0)
			must(gpusched_scalar_add(sample->curve, weight, &scalar, weight));
		else if (sign < 0)
			must(gpusched_scalar_subtract(sample->curve, weight, &scalar, weight));
	}
	must(gpusched_sample_sum(terms->stream, sample, weights, GPUSCHED_MSM_MONTGOMERY, sum));
	release(weights, bytes);
}

static size_t sum_count(const struct terms *terms)
{
	return max_size(terms->recipe.batch, 1);
}

static size_t scalar_count(const struct terms *terms)
{
	return sum_count(terms) * terms->recipe.count;
}

/* Makes packed points, canonical scalars and their sums. */
static void fill(struct terms *terms, struct scalar *scalars)
{
	const struct recipe *recipe = &terms->recipe;
	struct gpusched_sample sample = {
		.size = sizeof(sample),
		.curve = terms->points.curve,
		.group = terms->points.group,
		.seed = recipe->count + recipe->scalars,
		.first = recipe->points,
		.count = scalar_count(terms),
	};
	struct scalar r;

	must(gpusched_scalar_modulus(sample.curve, &r));
	must(gpusched_sample_scalars(terms->stream, &sample, scalars));
	for (size_t i = 0; recipe->scalars != UNIFORM && i < sample.count; i++)
		scalars[i] = shape_scalar(recipe->scalars, &r, scalars, i);
	sample.count = recipe->count;
	must(gpusched_sample_points(terms->stream, &sample, terms->point_bytes));
	if (recipe->points != DISTINCT_POINTS)
		shape_points(terms, &sample);
	for (size_t i = 0; i < sum_count(terms); i++, scalars += recipe->count) {
		char *sum = terms->sums + i * terms->point_size;

		if (recipe->points == DISTINCT_POINTS)
			must(gpusched_sample_sum(terms->stream, &sample, scalars, 0, sum));
		else
			sum_shaped(terms, &sample, scalars, sum);
	}
}

static void spread_points(const struct terms *terms)
{
	const size_t size = terms->point_size, stride = terms->points.stride;

	for (size_t i = terms->recipe.count; i--;) {
		char *place = terms->point_bytes + (POINTS_BEFORE + i) * stride;

		memmove(place, terms->point_bytes + i * size, size);
		memset(place + size, POISON, PADDING);
	}
}

static size_t point_array_size(const struct terms *terms)
{
	return terms->points.count * (terms->point_size + PADDING);
}

static size_t scalar_array_size(const struct terms *terms)
{
	/* One more, so that even no terms have a buffer. */
	return (terms->args.first_scalar + scalar_count(terms) + 1) * sizeof(struct scalar);
}

static void place(struct terms *terms, struct scalar *scalars)
{
	const unsigned int placement = terms->recipe.placement;
	struct gpusched_msm_args *args = &terms->args;

	if (placement & STRIDED)
		spread_points(terms);
	if (placement & MONTGOMERY_SCALARS) {
		args->flags = GPUSCHED_MSM_MONTGOMERY;
		must(gpusched_scalars_to_montgomery(terms->points.curve, scalars,
						    scalar_count(terms), scalars));
	}
	if (placement & RESIDENT_BASES)
		must(gpusched_bases_create(terms->stream, &terms->points,
					   placement & STRIDED ? GPUSCHED_BASES_BORROW : 0,
					   &args->bases));
	else
		args->points = &terms->points;
	if (terms->recipe.tables)
		must(gpusched_bases_precompute(terms->stream, args->bases, 0, &terms->table_bytes));
	if (placement & DEVICE_SCALARS)
		args->scalar_buffer =
			buffer_from(terms->stream, terms->scalars, scalar_array_size(terms));
	else
		args->scalars = terms->scalars;
}

void terms_make(struct terms *terms, struct gpusched_stream *stream, struct recipe recipe)
{
	const enum gpusched_curve curve = recipe.group / 2 ? GPUSCHED_BN254 : GPUSCHED_BLS12_381;
	const enum gpusched_group group = recipe.group % 2 ? GPUSCHED_G2 : GPUSCHED_G1;
	const bool strided = recipe.placement & STRIDED;

	*terms = (struct terms){
		.recipe = recipe,
		.stream = stream,
		.point_size = gpusched_point_size(curve, group),
		.points = { .size = sizeof(terms->points), .curve = curve, .group = group },
		.args = { .size = sizeof(terms->args),
			  .count = recipe.count,
			  .batch = recipe.batch },
	};
	if (strided) {
		terms->args.first_point = POINTS_BEFORE;
		terms->args.first_scalar = SCALARS_BEFORE;
		terms->points.stride = terms->point_size + PADDING;
	}
	terms->points.count = terms->args.first_point + recipe.count;
	terms->point_bytes = allocate(point_array_size(terms));
	terms->points.data = terms->point_bytes;
	terms->scalars = allocate(scalar_array_size(terms));
	terms->sums_size = (sum_count(terms) + 1) * terms->point_size;
	terms->sums = allocate(terms->sums_size);
	fill(terms, terms->scalars + terms->args.first_scalar);
	place(terms, terms->scalars + terms->args.first_scalar);
}

void terms_free(struct terms *terms)
{
	gpusched_bases_free(terms->args.bases);
	if (terms->args.scalar_buffer)
		must(gpusched_buffer_free(terms->stream, terms->args.scalar_buffer));
	release(terms->point_bytes, point_array_size(terms));
	release(terms->scalars, scalar_array_size(terms));
	release(terms->sums, terms->sums_size);
}

bool terms_sum_right(const struct terms *terms)
{
	const struct recipe *recipe = &terms->recipe;
	void *sums = allocate(terms->sums_size);
	int error = gpusched_msm(terms->stream, &terms->args, sums);
	bool right = !error && !memcmp(sums, terms->sums, terms->sums_size);

	release(sums, terms->sums_size);
	if (!right)
		fprintf(stderr,
			"# group %u, %zu x %zu terms, points %d, scalars %d, placement %#x: %s\n",
			recipe->group, sum_count(terms), recipe->count, recipe->points,
			recipe->scalars, recipe->placement,
			error ? gpusched_last_error() : "wrong sum");
	return right;
}

size_t odd_count(unsigned int log_size)
{
	return ((size_t)1 << bounded_log(log_size)) + 37;
}

bool sums_right(struct gpusched_stream *stream, struct recipe recipe)
{
	struct terms terms;
	bool right;

	terms_make(&terms, stream, recipe);
	right = terms_sum_right(&terms);
	terms_free(&terms);
	return right;
}
