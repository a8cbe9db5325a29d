// SPDX-License-Identifier: MIT
#include "msm/bases.h"

#include <stdlib.h>
#include "common/extent.h"
#include "common/sized.h"
#include "curve/group.h"
#include "runtime/work.h"

int check_points(const struct gpusched_points *theirs, struct gpusched_points *points)
{
	const struct group *group;
	int error = copy_sized(points, sizeof(*points), theirs, "gpusched_points");

	if (!error)
		error = find_group(points->curve, points->group, &group);
	if (error)
		return error;
	if (!points->stride)
		points->stride = group->affine_size;
	if (points->stride < group->affine_size || points->stride % sizeof(uint64_t))
		return fail(EINVAL, "the stride is %zu, but %s needs a multiple of 8 from %zu",
			    points->stride, group->name, group->affine_size);
	if (points->count && !points->data)
		return fail(EINVAL, "the data of %zu points is NULL", points->count);
	if (points->count && (uintptr_t)points->data % sizeof(uint64_t))
		return fail(EINVAL, "the points are not aligned to 8 bytes");
	return check_extent(0, points->count, points->stride, "points");
}

int gpusched_bases_create(struct gpusched_stream *stream, const struct gpusched_points *points,
			  uint32_t flags, struct gpusched_bases **bases)
{
	struct gpusched_points checked;
	struct gpusched_bases *made;
	int error;

	if (!stream || !bases)
		return fail(EINVAL, "the %s is NULL", stream ? "place for the bases" : "stream");
	*bases = NULL;
	if (flags & ~GPUSCHED_BASES_BORROW)
		return fail(EINVAL, "unknown flags for bases in %#x", flags);
	error = check_points(points, &checked);
	if (error)
		return error;

	made = malloc(sizeof(*made));
	if (!made)
		return fail(ENOMEM, "no host memory for a handle of bases");
	*made = (struct gpusched_bases){ .curve = checked.curve,
					 .group = checked.group,
					 .count = checked.count };
	if (checked.count)
		error = buffer_create_constant(stream, checked.data,
					       gpusched_point_size(checked.curve, checked.group),
					       checked.stride, checked.count,
					       flags & GPUSCHED_BASES_BORROW, &made->buffer);
	if (error)
		free(made);
	else
		*bases = made;
	return error;
}

void gpusched_bases_free(struct gpusched_bases *bases)
{
	if (!bases)
		return;
	gpusched_buffer_free(NULL, bases->buffer);
	gpusched_buffer_free(NULL, bases->multiples);
	free(bases);
}
