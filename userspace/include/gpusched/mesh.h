/* SPDX-License-Identifier: MIT */
/*
 * The devices that arrays are spread over, and maps of who holds which elements.
 *
 * A mesh, with its maps and arrays, is for one thread at a time. In a job, every
 * rank makes the same calls in the same order, with the same maps.
 */
#ifndef GPUSCHED_MESH_H
#define GPUSCHED_MESH_H

#include <gpusched/runtime.h>

#define GPUSCHED_AXES_MAX 8
#define GPUSCHED_CHUNKS_MAX 4096
/* As the stop of a slice: the length of its axis. */
#define GPUSCHED_END UINT64_MAX

struct gpusched_job;
struct gpusched_channel;
/* The devices of all ranks, numbered from 0 and rank by rank. */
struct gpusched_mesh;
/* A shape, and chunks that cover it. It never changes. */
struct gpusched_map;

/**
 * gpusched_mesh_open() - gather the devices of a runtime, or of all the ranks of a job
 * @runtime: this rank's devices, on each of which the mesh makes a stream
 * @job: the job, all of whose ranks make this call; or NULL for this process alone
 * @mesh: receives the mesh, or NULL on failure
 *
 * Return: 0, -EINVAL, -ENOMEM, or an error of gpusched_channel_open().
 */
GPUSCHED_API int gpusched_mesh_open(struct gpusched_runtime *runtime, struct gpusched_job *job,
				    struct gpusched_mesh **mesh);

/**
 * gpusched_mesh_close() - close a mesh, after its arrays and before its runtime and job
 * @mesh: the mesh, or NULL
 */
GPUSCHED_API void gpusched_mesh_close(struct gpusched_mesh *mesh);

/**
 * gpusched_mesh_devices() - how many devices all ranks have together
 * @mesh: the mesh
 */
GPUSCHED_API unsigned int gpusched_mesh_devices(const struct gpusched_mesh *mesh);

/**
 * gpusched_mesh_rank_of() - the rank that has a device
 * @mesh: the mesh
 * @device: from 0
 *
 * Return: the rank, or -EINVAL.
 */
GPUSCHED_API int gpusched_mesh_rank_of(const struct gpusched_mesh *mesh, unsigned int device);

/**
 * gpusched_mesh_stream() - the stream in which arrays are worked on
 * @mesh: the mesh
 * @device: from 0
 *
 * Return: the stream, or NULL if this rank has no such device.
 */
GPUSCHED_API struct gpusched_stream *gpusched_mesh_stream(const struct gpusched_mesh *mesh,
							  unsigned int device);

/**
 * gpusched_mesh_channel() - the all-to-all channel, for its time-out or for whole rounds
 * @mesh: the mesh
 *
 * Return: the channel; or NULL if there is one rank, or an exchange has failed.
 */
GPUSCHED_API struct gpusched_channel *gpusched_mesh_channel(const struct gpusched_mesh *mesh);

/**
 * gpusched_mesh_wait() - wait until this rank's queued work on arrays has run
 * @mesh: the mesh
 *
 * Return: 0, -EINVAL, or -EIO from the driver.
 */
GPUSCHED_API int gpusched_mesh_wait(struct gpusched_mesh *mesh);

/**
 * struct gpusched_mesh_stats - what this rank has done since the mesh was opened
 * @size: sizeof this struct, set by the caller
 * @bytes_from_devices: taken by its devices from its other devices
 * @bytes_from_ranks: received from other ranks
 * @rounds: on the channel
 * @cublas_calls: matrix products, or parts of them, that cuBLAS computed
 */
struct gpusched_mesh_stats {
	size_t size;
	uint64_t bytes_from_devices;
	uint64_t bytes_from_ranks;
	uint64_t rounds;
	uint64_t cublas_calls;
};

/**
 * gpusched_mesh_get_stats() - read a mesh's counts
 * @mesh: the mesh
 * @stats: filled in, as far as its @size reaches
 *
 * Return: 0 or -EINVAL.
 */
GPUSCHED_API int gpusched_mesh_get_stats(const struct gpusched_mesh *mesh,
					 struct gpusched_mesh_stats *stats);

/**
 * struct gpusched_slice - the indices @start, @start + @step, ... that are under @stop
 * @start: at most the length of the axis
 * @stop: at most that length, or %GPUSCHED_END
 * @step: 0 means 1
 */
struct gpusched_slice {
	uint64_t start;
	uint64_t stop;
	uint64_t step;
};

/**
 * struct gpusched_chunk - elements that a device holds, packed in row-major order
 * @device: of the mesh
 * @slices: one for each axis
 */
struct gpusched_chunk {
	uint32_t device;
	struct gpusched_slice slices[GPUSCHED_AXES_MAX];
};

/**
 * gpusched_map_create() - make a map from slices
 * @mesh: the mesh
 * @axes: from 0 to %GPUSCHED_AXES_MAX
 * @shape: the length of each, from 0
 * @chunks: any number for a device; they may overlap, and be empty
 * @count: how many, up to %GPUSCHED_CHUNKS_MAX
 * @map: receives the map, or NULL on failure
 *
 * Return: 0; -EINVAL, naming the first index that no chunk holds, a slice past the
 * shape, or a device outside the claim; -E2BIG; or -ENOMEM.
 */
GPUSCHED_API int gpusched_map_create(struct gpusched_mesh *mesh, unsigned int axes,
				     const uint64_t *shape, const struct gpusched_chunk *chunks,
				     size_t count, struct gpusched_map **map);

/**
 * gpusched_map_blocks() - give each device a run of one axis, as chunk number @device
 * @mesh: the mesh
 * @axes: from 1 to %GPUSCHED_AXES_MAX
 * @shape: the length of each
 * @axis: the one to cut; if the runs can't be equal, the first ones are longer by 1
 * @map: receives the map
 *
 * Return: 0, -EINVAL, -E2BIG or -ENOMEM.
 */
GPUSCHED_API int gpusched_map_blocks(struct gpusched_mesh *mesh, unsigned int axes,
				     const uint64_t *shape, unsigned int axis,
				     struct gpusched_map **map);

/**
 * gpusched_map_cyclic() - deal the indices of one axis to the devices in turn
 * @mesh: the mesh
 * @axes: from 1 to %GPUSCHED_AXES_MAX
 * @shape: the length of each
 * @axis: the one to deal
 * @map: receives the map
 *
 * Return: 0, -EINVAL, -E2BIG or -ENOMEM.
 */
GPUSCHED_API int gpusched_map_cyclic(struct gpusched_mesh *mesh, unsigned int axes,
				     const uint64_t *shape, unsigned int axis,
				     struct gpusched_map **map);

/**
 * gpusched_map_replicated() - give each device the whole array
 * @mesh: the mesh
 * @axes: from 0 to %GPUSCHED_AXES_MAX
 * @shape: the length of each
 * @map: receives the map
 *
 * Return: 0, -EINVAL, -E2BIG or -ENOMEM.
 */
GPUSCHED_API int gpusched_map_replicated(struct gpusched_mesh *mesh, unsigned int axes,
					 const uint64_t *shape, struct gpusched_map **map);

/**
 * gpusched_map_free() - let go of a map, which lives on in the arrays that use it
 * @map: one that a gpusched_map_*() call made, or NULL
 */
GPUSCHED_API void gpusched_map_free(struct gpusched_map *map);

/**
 * gpusched_map_mesh() - the mesh that a map belongs to
 * @map: the map
 */
GPUSCHED_API struct gpusched_mesh *gpusched_map_mesh(const struct gpusched_map *map);

/**
 * gpusched_map_shape() - read a map's shape
 * @map: the map
 * @shape: receives the length of each axis, unless it is NULL
 *
 * Return: how many axes there are.
 */
GPUSCHED_API unsigned int gpusched_map_shape(const struct gpusched_map *map, uint64_t *shape);

/**
 * gpusched_map_chunks() - how many chunks a map has, on all ranks
 * @map: the map
 */
GPUSCHED_API size_t gpusched_map_chunks(const struct gpusched_map *map);

/**
 * gpusched_map_get_chunk() - read a chunk's device and slices
 * @map: the map
 * @index: from 0, in the order that they were given
 * @chunk: filled in. Each stop is 1 past the last index; under two indices, the step is 1
 *
 * Return: 0 or -EINVAL.
 */
GPUSCHED_API int gpusched_map_get_chunk(const struct gpusched_map *map, size_t index,
					struct gpusched_chunk *chunk);

#endif
