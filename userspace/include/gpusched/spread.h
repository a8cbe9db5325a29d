/* SPDX-License-Identifier: MIT */
/* An MSM over all the devices of a runtime, and an NTT over those of a mesh. */
#ifndef GPUSCHED_SPREAD_H
#define GPUSCHED_SPREAD_H

#include <gpusched/array.h>
#include <gpusched/msm.h>
#include <gpusched/ntt.h>

/* A stream on each device of a runtime, and the devices' speeds. For one thread at a time. */
struct gpusched_spread;
/* Points of which each device keeps a part. */
struct gpusched_spread_bases;

/**
 * gpusched_spread_open() - prepare to split MSMs over a runtime's devices
 * @runtime: the runtime
 * @spread: receives the handle, or NULL on failure
 *
 * The devices count as equally fast until there are enough points to time them
 * with. They are timed again after a yield, and for many more points.
 *
 * Return: 0, -EINVAL, -ENOMEM, or -EIO from the driver.
 */
GPUSCHED_API int gpusched_spread_open(struct gpusched_runtime *runtime,
				      struct gpusched_spread **spread);

/**
 * gpusched_spread_close() - free the handle, after its bases and before its runtime
 * @spread: the handle, or NULL
 */
GPUSCHED_API void gpusched_spread_close(struct gpusched_spread *spread);

/**
 * gpusched_spread_share() - the fraction of the terms that a device gets now
 * @spread: the handle
 * @device: from 0
 *
 * Return: from 0 to 1; 0 if there is no such device.
 */
GPUSCHED_API double gpusched_spread_share(const struct gpusched_spread *spread,
					  unsigned int device);

/**
 * gpusched_spread_set_speeds() - split by known speeds, and measure no more
 * @spread: the handle
 * @speeds: one for each device, in any unit; 0 leaves a device out
 * @count: how many devices there are
 *
 * Return: 0 or -EINVAL.
 */
GPUSCHED_API int gpusched_spread_set_speeds(struct gpusched_spread *spread, const double *speeds,
					    size_t count);

/**
 * gpusched_spread_bases_create() - put a part of the points on each device
 * @spread: the handle
 * @points: what to upload
 * @flags: GPUSCHED_BASES_*
 * @bases: receives the handle, or NULL on failure
 *
 * The parts follow the devices' speeds or, if those don't fit, their free memory.
 *
 * Return: as gpusched_bases_create().
 */
GPUSCHED_API int gpusched_spread_bases_create(struct gpusched_spread *spread,
					      const struct gpusched_points *points, uint32_t flags,
					      struct gpusched_spread_bases **bases);

/**
 * gpusched_spread_bases_precompute() - call gpusched_bases_precompute() on each device
 * @bases: the handle
 * @memory_limit: the most bytes to spend on each, or 0 for half of what is free
 *
 * Return: as gpusched_bases_precompute().
 */
GPUSCHED_API int gpusched_spread_bases_precompute(struct gpusched_spread_bases *bases,
						  size_t memory_limit);

/**
 * gpusched_spread_bases_free() - free the points on all devices
 * @bases: the handle, or NULL
 */
GPUSCHED_API void gpusched_spread_bases_free(struct gpusched_spread_bases *bases);

/**
 * struct gpusched_spread_msm_args - one sum of scalars times points
 * @size: sizeof this struct
 * @flags: GPUSCHED_MSM_*
 * @count: how many terms, from 0
 * @points: points in host memory, or NULL to use @bases
 * @bases: resident points; each device sums the terms whose points it has
 * @first_point: index in @points or @bases of the first term's point
 * @scalars: @count packed scalars in host memory
 */
struct gpusched_spread_msm_args {
	size_t size;
	uint64_t flags;
	size_t count;
	const struct gpusched_points *points;
	struct gpusched_spread_bases *bases;
	size_t first_point;
	const void *scalars;
};

/**
 * gpusched_spread_msm() - compute a sum on all devices at once, and wait for it
 * @spread: the handle
 * @args: the terms
 * @result: receives an affine point, and is left alone on failure
 *
 * Return: as gpusched_msm(), with the device named in the message.
 */
GPUSCHED_API int gpusched_spread_msm(struct gpusched_spread *spread,
				     const struct gpusched_spread_msm_args *args, void *result);

/**
 * gpusched_map_for_ntt() - make the map on which an NTT takes and leaves its values
 * @mesh: the mesh
 * @log_size: of the values, up to 32
 * @reversed: whether they are in bit-reversed order
 * @map: receives a map of one axis, or NULL on failure
 *
 * For 2^k devices and at least 4^k values, natural order has the map of
 * gpusched_map_cyclic(), and bit-reversed order that of gpusched_map_blocks().
 *
 * Return: 0, -EINVAL or -ENOMEM.
 */
GPUSCHED_API int gpusched_map_for_ntt(struct gpusched_mesh *mesh, unsigned int log_size,
				      bool reversed, struct gpusched_map **map);

/**
 * struct gpusched_array_ntt_args - as in &struct gpusched_ntt_args
 * @size: sizeof this struct
 * @flags: GPUSCHED_NTT_*
 * @root: a primitive n-th root of unity, or NULL for the default
 * @shift: the coset's shift, or NULL for the default
 */
struct gpusched_array_ntt_args {
	size_t size;
	uint64_t flags;
	const void *root;
	const void *shift;
};

/**
 * gpusched_array_ntt() - transform a distributed array
 * @array: has one axis of n field elements, on any map and in any mode; n is a power
 *         of two up to 2^32 for BLS12-381, and 2^28 for BN254. The array is used up,
 *         views of it too, and replaced by the result on gpusched_map_for_ntt()'s map
 * @args: which transform
 *
 * From that map, each element crosses between devices at most once, unless both
 * orders are bit-reversed. A device needs room for twice its part. After -EINVAL
 * the array is unchanged; after other errors it is fit only to be freed.
 *
 * Return: 0, -EINVAL, or an error of gpusched_array_compute().
 */
GPUSCHED_API int gpusched_array_ntt(struct gpusched_array **array,
				    const struct gpusched_array_ntt_args *args);

#endif
