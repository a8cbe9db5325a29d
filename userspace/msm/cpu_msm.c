// SPDX-License-Identifier: MIT
/* Pippenger's method on the CPU, with signed digits. */
#include <stdatomic.h>
#include <string.h>
#include "common/util.h"
#include "field/montgomery.h"
#include "msm/backend.h"
#include "msm/buckets.h"
#include "msm/cpu_plan.h"
#include "runtime/work.h"

/* Keeps a claim's answer to a request to yield near a tenth of a second, for a fifth more work. */
#define YIELDING_TERMS_PER_THREAD ((size_t)1 << 15)

#define RECODE_CHUNK ((size_t)4096)
/* Digits read, and buckets prefetched, ahead of their additions. */
#define LOOKAHEAD ((size_t)32)
#define TERMS_BETWEEN_CHECKS (256 * LOOKAHEAD)

/*
 * Twice the scalar's absolute value, plus one if it is negative, where the
 * scalar is taken between -r/2 and r/2.
 */
struct recoded {
	uint64_t limbs[SCALAR_LIMBS];
};

struct piece {
	struct gpusched_stream *stream;
	const struct msm_job *job;
	const struct group *group;
	struct cpu_plan plan;
	size_t first;
	char *memory;
	struct recoded *scalars;
	/* A pause can only mean a cancellation, so the piece need not be finished. */
	bool may_abandon;
	atomic_bool abandoned;
	atomic_uint next_task;
};

static void recode(const struct field *field, struct recoded *out, const void *scalar,
		   bool montgomery)
{
	uint64_t value[SCALAR_LIMBS], twice[2][SCALAR_LIMBS];
	bool negative;

	memcpy(value, scalar, sizeof(value));
	if (montgomery)
		field_from_montgomery(field, value, value);
	else if (!limbs_less(value, field->modulus, SCALAR_LIMBS))
		field_reduce(field, value, value);
	limbs_add(twice[0], value, value, SCALAR_LIMBS);
	limbs_sub(value, field->modulus, value, SCALAR_LIMBS);
	limbs_add(twice[1], value, value, SCALAR_LIMBS);
	twice[1][0] |= 1;
	negative = limbs_less(twice[1], twice[0], SCALAR_LIMBS);
	memcpy(out, twice[negative], sizeof(*out));
}

static void recode_chunk(void *context, size_t chunk)
{
	const struct piece *piece = context;
	const char *scalars =
		(const char *)piece->job->scalars + piece->first * GPUSCHED_SCALAR_SIZE;
	size_t end = min_size((chunk + 1) * RECODE_CHUNK, piece->plan.count);

	for (size_t i = chunk * RECODE_CHUNK; i < end; i++)
		recode(piece->group->scalar_field, &piece->scalars[i],
		       scalars + i * GPUSCHED_SCALAR_SIZE, piece->job->montgomery);
}

/* Booth's digit, from -2^(width-1) to 2^(width-1): it needs only the bit below its window. */
static inline int32_t digit_of(const struct recoded *scalar, unsigned int start, unsigned int width)
{
	unsigned int byte = min_size(start / 8, sizeof(*scalar) - sizeof(uint32_t));
	int32_t sign = -(int32_t)(scalar->limbs[0] & 1), digit;
	uint32_t bits;

	memcpy(&bits, (const char *)scalar + byte, sizeof(bits));
	bits = bits >> (start - 8 * byte) & ((2u << width) - (start ? 1 : 2));
	digit = (int32_t)((bits + 1) >> 1) - (int32_t)(bits & 1u << width);
	return (digit ^ sign) - sign;
}

static void add_terms(const struct piece *piece, struct buckets *buckets, size_t first,
		      size_t count, unsigned int start, unsigned int width)
{
	const size_t stride = piece->job->point_stride;
	const char *points = (const char *)piece->job->points + (piece->first + first) * stride;
	struct {
		const void *point;
		uint32_t bucket;
		bool subtract;
	} terms[LOOKAHEAD];
	size_t found = 0;

	for (size_t i = 0; i < count; i++) {
		int32_t digit = digit_of(&piece->scalars[first + i], start, width);

		terms[found].point = points + i * stride;
		terms[found].bucket = (digit < 0 ? -digit : digit) - 1;
		terms[found].subtract = digit < 0;
		found += digit != 0;
	}
	for (size_t i = 0; i < found; i++) {
		buckets_prefetch(buckets, terms[i].bucket);
		__builtin_prefetch(terms[i].point);
	}
	for (size_t i = 0; i < found; i++)
		buckets_add(buckets, terms[i].bucket, terms[i].point, terms[i].subtract);
}

static bool abandons(struct piece *piece)
{
	if (!piece->may_abandon || !runtime_should_pause(piece->stream))
		return false;
	piece->abandoned = true;
	return true;
}

static void *task_sum(const struct piece *piece, unsigned int task)
{
	return piece->memory + piece->plan.sums_offset + task * piece->group->xyzz_size;
}

static void run_task(struct piece *piece, unsigned int task, void *memory)
{
	const struct cpu_plan *plan = &piece->plan;
	unsigned int window = task / plan->slices, slice = task % plan->slices;
	unsigned int start = window_start(piece->group, plan->windows, window);
	unsigned int width = window_start(piece->group, plan->windows, window + 1) - start;
	size_t first = plan->count * slice / plan->slices;
	size_t count = plan->count * (slice + 1) / plan->slices - first;
	struct buckets buckets;

	buckets_init(&buckets, piece->group, width - 1, plan->batch_size, memory);
	for (size_t i = 0; i < count; i += LOOKAHEAD) {
		if ((i + LOOKAHEAD) % TERMS_BETWEEN_CHECKS == 0 && abandons(piece))
			return;
		add_terms(piece, &buckets, first + i, min_size(LOOKAHEAD, count - i), start, width);
	}
	buckets_sum(&buckets, task_sum(piece, task));
}

static void work(void *context, size_t worker)
{
	struct piece *piece = context;
	unsigned int task;

	while (!piece->abandoned &&
	       (task = piece->next_task++) < piece->plan.windows * piece->plan.slices)
		run_task(piece, task, piece->memory + worker * piece->plan.worker_bytes);
}

static void gather_windows(const struct piece *piece, struct any_xyzz *total)
{
	const struct group *group = piece->group;
	unsigned int bit = group->scalar_field->bits;
	struct any_xyzz sum = { 0 };

	for (unsigned int task = piece->plan.windows * piece->plan.slices; task--;) {
		for (; bit > window_start(group, piece->plan.windows, task / piece->plan.slices);
		     bit--)
			group->twice(&sum);
		group->add(&sum, task_sum(piece, task));
	}
	group->add(total, &sum);
}

/* Adds some terms after the first @done to @total, and counts them. */
static int sum_piece(struct gpusched_stream *stream, const struct msm_job *job,
		     struct any_xyzz *total, size_t *done)
{
	struct piece piece = {
		.stream = stream,
		.job = job,
		.group = curve_group(job->curve, job->group),
		.first = *done,
		.may_abandon = !runtime_can_yield(stream),
	};
	unsigned int threads = stream_threads(stream);
	size_t count = job->count - *done;
	void *memory;
	int error;

	if (!piece.may_abandon)
		count = min_size(count, threads * YIELDING_TERMS_PER_THREAD / piece.group->degree);
	piece.plan = plan_cpu_msm(piece.group, count, threads, scratch_available(stream));
	error = scratch_alloc(stream, piece.plan.bytes, &memory);
	if (error)
		return error;
	piece.memory = memory;
	piece.scalars = (struct recoded *)(piece.memory + piece.plan.scalars_offset);
	stream_parallel(stream, div_round_up(piece.plan.count, RECODE_CHUNK), recode_chunk, &piece);
	stream_parallel(stream, piece.plan.workers, work, &piece);
	if (!piece.abandoned) {
		gather_windows(&piece, total);
		*done += piece.plan.count;
	}
	scratch_free(stream, memory);
	return 0;
}

int cpu_msm(struct gpusched_stream *stream, const struct msm_job *job, void *sum, size_t *done)
{
	struct any_xyzz total = { 0 };
	int error = 0;

	*done = 0;
	while (!error && *done < job->count && !runtime_should_pause(stream))
		error = sum_piece(stream, job, &total, done);
	curve_group(job->curve, job->group)->to_affine(sum, &total);
	return error;
}
