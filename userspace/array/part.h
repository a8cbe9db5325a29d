/* SPDX-License-Identifier: MIT */
/* Packed elements at one site, views into them, and element-wise steps on those. */
#ifndef ARRAY_PART_H
#define ARRAY_PART_H

#include "array/mesh.h"
#include "array/type.h"

/* Every rank knows all parts. Only those of its own that are not empty have memory. */
struct part {
	struct box box;
	unsigned int site;
	bool on_host;
	struct gpusched_stream *stream; /* NULL on another rank; for host memory, any */
	struct gpusched_buffer *buffer;
	void *address; /* in place of a buffer */
};

static inline bool part_is_here(const struct part *part)
{
	return part->buffer || part->address;
}

struct part part_at(const struct gpusched_mesh *mesh, unsigned int site, const struct box *box);
/* Does nothing for a part that is empty or another rank's. */
int part_alloc(struct part *part, const struct element_type *type);
void part_free(struct part *part);
/* Inside the runtime, on the part's card. */
int part_address(const struct part *part, bool will_write, void **address);

/* In elements. An axis of length 1 has stride 0, so that it can be broadcast. */
struct view {
	const struct part *part; /* NULL for the scalar */
	const void *scalar;
	size_t offset;
	uint64_t strides[BOX_AXES];
};

/* Of the elements of @box, all of which the part holds. */
struct view part_view(const struct part *part, const struct box *box);
bool view_is_packed(const struct view *view, const struct box *box);
/* Puts leading axes before the view's @axes, up to @to_axes. */
void view_broadcast(struct view *view, unsigned int axes, unsigned int to_axes);

/* Runs where @result lies, which must be able to reach the inputs. Only @box's counts matter. */
int step_run(const struct element_type *type, enum array_step step, const struct box *box,
	     const struct view *result, const struct view *inputs, size_t count);
int step_fill(const struct element_type *type, const struct part *part, const struct box *box,
	      const void *value);

/* Starts @threads threads, at the least, of one of the type's kernels. */
int type_launch(struct gpusched_stream *stream, const struct element_type *type,
		enum type_kernel kernel, uint64_t threads, const void *params);

#endif
