// SPDX-License-Identifier: MIT
#include "msm/cuda_census.h"

#include <string.h>
#include "common/util.h"
#include "device/launch.h"
#include "msm/cuda_steps.h"
#include "runtime/work.h"

#define SAMPLES ((size_t)MSM_SCALAR_THREADS)
/* Shorter sums gain less than a census costs: this is one term for each thread of an H100. */
#define MIN_TERMS_PER_MULTIPROCESSOR 256
/* A long scalar makes an entry for every window, and a short one only one or two. */
#define LONG_BITS 32
#define WINDOW_BITS 16

struct sample {
	uint64_t limbs[SCALAR_LIMBS];
};

static int collect(struct gpusched_stream *stream, const struct msm_job *job,
		   struct sample *samples)
{
	/* Odd, so that it doesn't keep to one column of a table whose width is a power of two. */
	struct msm_sample_params params = {
		.scalars = job->scalars,
		.step = (min_size(job->count / SAMPLES, UINT32_MAX) - 1) | 1,
	};
	int error;

	if (!job->scalars_on_device) {
		for (size_t i = 0; i < SAMPLES; i++)
			memcpy(&samples[i],
			       (const char *)job->scalars + i * params.step * sizeof(*samples),
			       sizeof(*samples));
		return 0;
	}
	error = scratch_alloc(stream, SAMPLES * sizeof(*samples), &params.samples);
	if (error)
		return error;
	error = msm_sample(stream, &params, SAMPLES);
	if (!error)
		error = stream_download(stream, samples, params.samples,
					SAMPLES * sizeof(*samples));
	scratch_free(stream, params.samples);
	return error;
}

static void make_canonical(const struct msm_job *job, uint64_t *canonical, const uint64_t *scalar)
{
	if (job->montgomery)
		field_from_montgomery(scalar_field(job->curve), canonical, scalar);
	else
		field_reduce(scalar_field(job->curve), canonical, scalar);
}

static size_t bit_length(const uint64_t *limbs)
{
	for (size_t i = SCALAR_LIMBS; i > 0; i--)
		if (limbs[i - 1])
			return 64 * i - __builtin_clzll(limbs[i - 1]);
	return 0;
}

/* Of the scalar or its negative, as the digits take the shorter. */
static size_t signed_length(const struct msm_job *job, const struct sample *sample)
{
	uint64_t canonical[SCALAR_LIMBS], negative[SCALAR_LIMBS];

	make_canonical(job, canonical, sample->limbs);
	field_neg(scalar_field(job->curve), negative, canonical);
	return min_size(bit_length(canonical), bit_length(negative));
}

static bool are_equal(const struct sample *a, const struct sample *b)
{
	return !memcmp(a, b, sizeof(*a));
}

/* Boyer and Moore's vote: if most of the long, or short, samples are equal, it ends on one. */
static size_t vote(const struct sample *samples, const size_t *lengths, bool among_long)
{
	size_t leader = 0, lead = 0;

	for (size_t i = 0; i < SAMPLES; i++) {
		if (!lengths[i] || (lengths[i] >= LONG_BITS) != among_long)
			continue;
		if (!lead)
			leader = i;
		lead = are_equal(&samples[i], &samples[leader]) ? lead + 1 : lead - 1;
	}
	return leader;
}

/* The vote's winner, if it is not zero and a quarter of all samples equal it; else NULL. */
static const struct sample *find_common(const struct sample *samples, const size_t *lengths,
					bool among_long)
{
	size_t leader = vote(samples, lengths, among_long), equal = 0;

	for (size_t i = 0; i < SAMPLES; i++)
		equal += are_equal(&samples[i], &samples[leader]);
	return lengths[leader] && equal >= SAMPLES / 4 ? &samples[leader] : NULL;
}

int msm_take_census(struct gpusched_stream *stream, const struct msm_job *job,
		    struct msm_census *census)
{
	size_t lengths[SAMPLES], bits = 0;
	struct sample samples[SAMPLES];
	const struct sample *common;
	int error;

	*census = (struct msm_census){ .density = 1 };
	if (job->count <
	    (size_t)MIN_TERMS_PER_MULTIPROCESSOR * stream_card(stream)->multiprocessors)
		return 0;
	error = collect(stream, job, samples);
	if (error)
		return error;

	for (size_t i = 0; i < SAMPLES; i++)
		lengths[i] = signed_length(job, &samples[i]);
	common = find_common(samples, lengths, true);
	/* Such as a witness's ones, which would all crowd into one bucket. */
	if (!common)
		common = find_common(samples, lengths, false);
	if (common) {
		census->has_common = true;
		memcpy(census->common, common, sizeof(census->common));
		make_canonical(job, census->common_canonical, census->common);
	}

	for (size_t i = 0; i < SAMPLES; i++) {
		bool set_aside = common && are_equal(&samples[i], common);

		/* Any scalar but zero makes an entry, as a window's worth of bits would. */
		if (lengths[i])
			bits += set_aside ? WINDOW_BITS : max_size(lengths[i], WINDOW_BITS);
	}
	/* A sample can miss what is rare, so a hundredth is always assumed. */
	census->density = 0.01 + (double)bits / (double)(SAMPLES * scalar_field(job->curve)->bits);
	return 0;
}
