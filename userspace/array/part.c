// SPDX-License-Identifier: MIT
#include "array/part.h"
#include <gpusched/memory.h>
#include <string.h>

struct part part_at(const struct gpusched_mesh *mesh, unsigned int site, const struct box *box)
{
	struct part part = { .box = *box, .site = site, .on_host = site >= mesh->devices };

	if (mesh->rank_of_site[site] == mesh->rank)
		part.stream = part.on_host ? mesh->streams[0] : gpusched_mesh_stream(mesh, site);
	return part;
}

int part_alloc(struct part *part, const struct element_type *type)
{
	size_t size = box_volume(&part->box) * type->size;

	if (!part->stream || !size)
		return 0;
	if (part->on_host)
		return gpusched_memory_alloc(part->stream, GPUSCHED_MEMORY_HOST, size,
					     &part->address);
	return gpusched_buffer_create(part->stream, size, &part->buffer);
}

void part_free(struct part *part)
{
	if (part->address)
		gpusched_memory_free(part->stream, part->address);
	gpusched_buffer_free(part->stream, part->buffer);
	part->address = NULL;
	part->buffer = NULL;
}

int part_address(const struct part *part, bool will_write, void **address)
{
	*address = part->address;
	if (!part->buffer)
		return 0;
	return buffer_address(part->stream, part->buffer, 0, 0, will_write, address);
}

struct view part_view(const struct part *part, const struct box *box)
{
	struct view view = { .part = part };
	uint64_t stride = 1;

	for (unsigned int axis = box->axes; axis--;) {
		const struct range *held = &part->box.ranges[axis], *range = &box->ranges[axis];

		view.offset += (range->start - held->start) / held->step * stride;
		view.strides[axis] = range->count > 1 ? range->step / held->step * stride : 0;
		stride *= held->count;
	}
	return view;
}

bool view_is_packed(const struct view *view, const struct box *box)
{
	uint64_t stride = 1;

	for (unsigned int axis = box->axes; axis--;) {
		if (box->ranges[axis].count > 1 && view->strides[axis] != stride)
			return false;
		stride *= box->ranges[axis].count;
	}
	return true;
}

void view_broadcast(struct view *view, unsigned int axes, unsigned int to_axes)
{
	memmove(view->strides + to_axes - axes, view->strides, axes * sizeof(view->strides[0]));
	memset(view->strides, 0, (to_axes - axes) * sizeof(view->strides[0]));
}
