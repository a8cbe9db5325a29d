/* SPDX-License-Identifier: MIT */
#ifndef ARRAY_MESH_H
#define ARRAY_MESH_H

#include "array/box.h"
#include "common/error.h"
#include "common/util.h"
#include "runtime/work.h"

/* A site is a device, or after all of those, a rank's host memory. */
struct gpusched_mesh {
	struct gpusched_runtime *runtime;
	struct gpusched_channel *channel;
	unsigned int rank;
	unsigned int ranks;
	unsigned int devices;
	unsigned int *rank_of_site;
	unsigned int first_device; /* of this rank */
	unsigned int own_devices;
	size_t piece_bytes; /* the most that moves at once; the same on all ranks */
	struct gpusched_mesh_stats stats;
	struct gpusched_stream *streams[GPUSCHED_DEVICES_MAX];
	void *cublas_handles[GPUSCHED_DEVICES_MAX];
};

static inline unsigned int mesh_host_site(const struct gpusched_mesh *mesh, unsigned int rank)
{
	return mesh->devices + rank;
}

static inline int no_host_memory(void)
{
	return fail(ENOMEM, "out of host memory");
}

/* For a call that gives a new object: clears the place for it, and checks what it is made of. */
#define begin_making(result, source, name)                                                         \
	(!(result) ? fail(EINVAL, "the place for the result is NULL")                              \
		   : (*(result) = NULL, (source) ? 0 : fail(EINVAL, "the " name " is NULL")))

/* After a failure on this rank alone: the others get an error that names it, and do not wait. */
void mesh_break(struct gpusched_mesh *mesh);

/* cublas.c */
void cublas_close(struct gpusched_mesh *mesh);

#endif
