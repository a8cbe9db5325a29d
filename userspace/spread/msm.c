// SPDX-License-Identifier: MIT
/* An MSM of which each device sums a run of terms. Only a point from each comes back. */
#include <inttypes.h>
#include <stdlib.h>
#include "common/sized.h"
#include "common/util.h"
#include "curve/group.h"
#include "msm/bases.h"
#include "runtime/work.h"
#include "spread/devices.h"

struct gpusched_spread_bases {
	const struct gpusched_spread *spread;
	struct gpusched_points points; /* their data serves only while they are uploaded */
	uint32_t flags;
	size_t table_limit;
	struct parts parts;
	struct gpusched_bases *resident[GPUSCHED_DEVICES_MAX];
};

static int upload_part(void *context, unsigned int device, struct gpusched_stream *stream)
{
	struct gpusched_spread_bases *bases = context;
	const size_t *starts = &bases->parts.starts[device];
	struct gpusched_points part = bases->points;

	part.count = starts[1] - starts[0];
	part.data = part.count ? (const char *)part.data + starts[0] * part.stride : NULL;
	return gpusched_bases_create(stream, &part, bases->flags, &bases->resident[device]);
}

static void free_parts(struct gpusched_spread_bases *bases)
{
	for (unsigned int i = 0; i < bases->spread->count; i++) {
		gpusched_bases_free(bases->resident[i]);
		bases->resident[i] = NULL;
	}
}

static int upload(struct gpusched_spread_bases *bases, const double *weights)
{
	int error;

	bases->parts = spread_cut(bases->spread, weights, 0, bases->points.count);
	error = spread_run(bases->spread, upload_part, bases);
	if (error)
		free_parts(bases);
	return error;
}

static int find_room(void *context, unsigned int device, struct gpusched_stream *stream)
{
	double *room = context;
	int error = runtime_enter(stream);

	if (error)
		return error;
	room[device] = (double)scratch_available(stream);
	runtime_leave(stream);
	return 0;
}

int gpusched_spread_bases_create(struct gpusched_spread *spread,
				 const struct gpusched_points *points, uint32_t flags,
				 struct gpusched_spread_bases **bases)
{
	double room[GPUSCHED_DEVICES_MAX];
	struct gpusched_spread_bases *made;
	int error;

	if (!spread || !bases)
		return fail(EINVAL, "the %s is NULL", spread ? "place for the bases" : "spread");
	*bases = NULL;
	made = calloc(1, sizeof(*made));
	if (!made)
		return fail(ENOMEM, "no host memory for a handle of bases");
	made->spread = spread;
	made->flags = flags;
	error = check_points(points, &made->points);
	if (!error)
		error = spread_measure(spread, &made->points) ?: upload(made, spread->speeds);
	if (error == -ENOMEM)
		error = spread_run(spread, find_room, room) ?: upload(made, room);
	if (error)
		free(made);
	else
		*bases = made;
	return error;
}

static int precompute_part(void *context, unsigned int device, struct gpusched_stream *stream)
{
	const struct gpusched_spread_bases *bases = context;

	return gpusched_bases_precompute(stream, bases->resident[device], bases->table_limit, NULL);
}

int gpusched_spread_bases_precompute(struct gpusched_spread_bases *bases, size_t memory_limit)
{
	if (!bases)
		return fail(EINVAL, "the bases are NULL");
	bases->table_limit = memory_limit;
	return spread_run(bases->spread, precompute_part, bases);
}

void gpusched_spread_bases_free(struct gpusched_spread_bases *bases)
{
	if (bases)
		free_parts(bases);
	free(bases);
}

struct sum {
	struct gpusched_spread_msm_args args;
	struct gpusched_points points;
	struct parts parts;
	struct any_affine partial[GPUSCHED_DEVICES_MAX];
};

static int check_sum(const struct gpusched_spread *spread,
		     const struct gpusched_spread_msm_args *theirs, struct sum *sum)
{
	const struct gpusched_spread_msm_args *args = &sum->args;
	int error = copy_sized(&sum->args, sizeof(sum->args), theirs, "gpusched_spread_msm_args");

	if (error)
		return error;
	if (args->flags & ~(uint64_t)GPUSCHED_MSM_MONTGOMERY)
		return fail(EINVAL, "unknown MSM flags in %#" PRIx64, args->flags);
	if (!args->points == !args->bases)
		return fail(EINVAL, "an MSM takes either points or bases, and has %s",
			    args->bases ? "both" : "neither");
	if (args->count && !args->scalars)
		return fail(EINVAL, "the scalars of %zu terms are NULL", args->count);
	if (args->bases && args->bases->spread != spread)
		return fail(EINVAL, "the bases belong to another spread");
	if (args->bases)
		sum->points = args->bases->points;
	else
		error = check_points(args->points, &sum->points);
	if (!error && (args->first_point > sum->points.count ||
		       args->count > sum->points.count - args->first_point))
		return fail(EINVAL, "%zu terms from point %zu run past the last of %zu points",
			    args->count, args->first_point, sum->points.count);
	return error;
}

static int cut_terms(struct gpusched_spread *spread, struct sum *sum)
{
	const struct gpusched_spread_msm_args *args = &sum->args;
	struct gpusched_points used = sum->points;
	int error;

	if (args->bases) {
		sum->parts = args->bases->parts;
		return 0;
	}
	used.count = args->count;
	if (used.count)
		used.data = (const char *)used.data + args->first_point * used.stride;
	error = spread_measure(spread, &used);
	sum->parts = spread_cut(spread, spread->speeds, args->first_point, args->count);
	return error;
}

static int sum_part(void *context, unsigned int device, struct gpusched_stream *stream)
{
	struct sum *sum = context;
	const struct gpusched_spread_msm_args *whole = &sum->args;
	const size_t *starts = &sum->parts.starts[device];
	const size_t first = max_size(starts[0], whole->first_point);
	const size_t end = min_size(starts[1], whole->first_point + whole->count);
	const struct gpusched_msm_args args = {
		.size = sizeof(args),
		.flags = whole->flags,
		.count = end - first,
		.points = whole->points,
		.bases = whole->bases ? whole->bases->resident[device] : NULL,
		.first_point = whole->bases ? first - starts[0] : first,
		.scalars = whole->scalars,
		.first_scalar = first - whole->first_point,
	};

	return first < end ? gpusched_msm(stream, &args, &sum->partial[device]) : 0;
}

int gpusched_spread_msm(struct gpusched_spread *spread, const struct gpusched_spread_msm_args *args,
			void *result)
{
	struct any_xyzz total = { 0 };
	const struct group *group;
	struct sum sum = { 0 };
	struct any_affine affine;
	int error;

	if (!spread || !result)
		return fail(EINVAL, "the MSM's %s is NULL", spread ? "result" : "spread");
	error = check_sum(spread, args, &sum);
	if (!error)
		error = cut_terms(spread, &sum) ?: spread_run(spread, sum_part, &sum);
	if (error)
		return error;
	group = curve_group(sum.points.curve, sum.points.group);
	for (unsigned int i = 0; i < spread->count; i++)
		group->add_affine(&total, &sum.partial[i]);
	group->to_affine(&affine, &total);
	memcpy(result, &affine, group->affine_size);
	return 0;
}
