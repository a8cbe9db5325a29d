/* SPDX-License-Identifier: MIT */
#ifndef ARRAY_ARRAY_H
#define ARRAY_ARRAY_H

#include <stdatomic.h>
#include "array/map.h"
#include "array/part.h"

/* What an array shares with its views and with exported tensors, which any thread may drop. */
struct storage {
	atomic_size_t references;
	enum gpusched_mode mode;
	size_t count;
	struct held_memory {
		struct gpusched_buffer *buffer;
		struct DLManagedTensor *tensor;
		struct gpusched_runtime *runtime; /* that @tensor keeps from yielding */
	} chunks[];
};

struct gpusched_array {
	struct gpusched_map *map;
	const struct element_type *type;
	struct storage *storage;
	struct part parts[]; /* one for each chunk of the map */
};

/* Without overlaps, every mode means the same. */
static inline enum gpusched_mode array_meaning(const struct gpusched_array *array)
{
	return array->map->overlaps ? array->storage->mode : GPUSCHED_REPLICA;
}

/* array.c: an array whose parts have no memory. With no @storage, it gets an empty one. */
int array_outline(const struct gpusched_map *map, const struct element_type *type,
		  struct storage *storage, struct gpusched_array **array);
/* Takes over a map whose chunks are filled in. */
int array_on_new_map(struct gpusched_map *map, const struct element_type *type,
		     enum gpusched_mode mode, struct gpusched_array **array);
/* Hands @array to the caller, or frees it if @err. */
int array_deliver(int err, struct gpusched_array *array, struct gpusched_array **result);
int array_check_chunk(const struct gpusched_array *array, size_t index);
/* With the @parts of its last array, whose streams order the frees; else NULL. */
void storage_put(struct storage *storage, const struct part *parts);

/*
 * Sets the mode, and has @rewrite bring each of this rank's chunks in line with it. No yield or
 * cancellation comes between them, so work in place is never left half done by one.
 */
int array_rewrite(struct gpusched_array *array, enum gpusched_mode mode,
		  int (*rewrite)(const struct gpusched_array *array, size_t index,
				 const void *context),
		  const void *context);

/* dlpack.c */
void tensor_release(struct held_memory *held);

/* mode.c: fills @targets with the array's value. They are no part of it. */
int array_fetch(const struct gpusched_array *array, const struct part *targets, size_t count);
/* A copy on @map in @mode. */
int array_duplicate(const struct gpusched_array *array, const struct gpusched_map *map,
		    enum gpusched_mode mode, struct gpusched_array **copy);

/* gather.c: elements of an array, at the devices that want them. */
struct gathered {
	struct view *views;  /* one for each wish */
	struct part *copies; /* for the wishes that no chunk met where it lay */
	size_t copy_count;
};

/* For a wish that is empty. */
#define NO_DEVICE (~0U)

/* With @packed, each view is. Call gathered_free() even after a failure. */
int array_gather(const struct gpusched_array *array, const struct placed_box *wishes, size_t count,
		 bool packed, struct gathered *gathered);
/* What each chunk of @map needs of @array, with views broadcast to its axes. */
int array_align(const struct gpusched_array *array, const struct gpusched_map *map,
		struct gathered *gathered);
void gathered_free(struct gathered *gathered);
int array_check_broadcast(const struct gpusched_array *array, size_t number,
			  const struct gpusched_map *map);

/* invert.c: @source, which is packed, may be @part's own elements. */
int part_invert(const struct element_type *type, const struct part *part,
		const struct view *source);

#endif
