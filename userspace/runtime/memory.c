// SPDX-License-Identifier: MIT
/* The pools, as algorithms and callers see them. */
#include <string.h>
#include "runtime/state.h"

int device_alloc(struct gpusched_stream *stream, size_t size, enum block_use use, void **address)
{
	struct device *device = stream->device;
	int err;

	*address = NULL;
	do
		err = pool_alloc(&device->pool, size, &stream->queue, use, address);
	while (err == -ENOMEM && size <= device->budget && table_drop_one(device) > 0);
	return err;
}

int scratch_alloc(struct gpusched_stream *stream, size_t size, void **address)
{
	return device_alloc(stream, size, BLOCK_INTERNAL, address);
}

void scratch_free(struct gpusched_stream *stream, void *address)
{
	if (address)
		pool_free(&stream->device->pool, address, &stream->queue, BLOCK_INTERNAL);
}

size_t scratch_available(struct gpusched_stream *stream)
{
	return pool_available(&stream->device->pool);
}

static int find_pool(struct gpusched_stream *stream, enum gpusched_memory_kind kind,
		     struct pool **pool)
{
	if (!stream)
		return fail(EINVAL, "the stream is NULL");
	if ((unsigned int)kind > GPUSCHED_MEMORY_DEVICE)
		return fail(EINVAL, "there is no kind of memory %d", kind);
	*pool = kind == GPUSCHED_MEMORY_DEVICE ? &stream->device->pool
					       : &runtime_of(stream)->host_pools[kind];
	return 0;
}

int gpusched_memory_alloc(struct gpusched_stream *stream, enum gpusched_memory_kind kind,
			  size_t size, void **address)
{
	struct pool *pool;
	int err = find_pool(stream, kind, &pool) ?: runtime_enter(stream);

	*address = NULL;
	if (err)
		return err;
	if (kind == GPUSCHED_MEMORY_DEVICE) {
		err = device_alloc(stream, size, BLOCK_CALLERS, address);
		runtime_of(stream)->raw_pointers += !err;
	} else {
		/* The host writes at once, so even this stream's pending frees are off limits. */
		err = pool_alloc(pool, size, NULL, BLOCK_CALLERS, address);
	}
	runtime_leave(stream);
	return err;
}

static int explain_stranger(struct gpusched_stream *stream, const void *address)
{
	struct gpusched_runtime *runtime = runtime_of(stream);
	size_t chunk_size;

	for (unsigned int i = 0; i < runtime->device_count; i++)
		if (pool_chunk_of(&runtime->devices[i].pool, address, 0, &chunk_size))
			return fail(
				EINVAL,
				"foreign free: %p is on device %u, but the stream is on device %u",
				address, i, stream->device->index);
	return fail(EINVAL, "double or foreign free: %p is in none of this runtime's pools",
		    address);
}

int gpusched_memory_free(struct gpusched_stream *stream, void *address)
{
	int err;

	if (!address)
		return 0;
	if (!stream)
		return fail(EINVAL, "the stream is NULL");
	device_hold(stream->device);
	err = pool_free(&stream->device->pool, address, &stream->queue, BLOCK_CALLERS);
	runtime_of(stream)->raw_pointers -= !err;
	for (unsigned int kind = 0; err == -ENOENT && kind < HOST_KINDS; kind++)
		err = pool_free(&runtime_of(stream)->host_pools[kind], address, &stream->queue,
				BLOCK_CALLERS);
	if (err == -ENOENT)
		err = explain_stranger(stream, address);
	device_leave(stream->device);
	return err;
}

int gpusched_memory_get_stats(struct gpusched_stream *stream, enum gpusched_memory_kind kind,
			      struct gpusched_memory_stats *stats)
{
	struct gpusched_memory_stats ours;
	struct pool *pool;
	int err = find_pool(stream, kind, &pool);

	if (err)
		return err;
	if (!stats || stats->size < sizeof(stats->size))
		return fail(EINVAL, "set the size of struct gpusched_memory_stats to its sizeof");
	device_hold(stream->device);
	pool_stats(pool, &ours);
	device_leave(stream->device);
	ours.size = min_size(stats->size, sizeof(ours));
	memcpy(stats, &ours, ours.size);
	return 0;
}

int gpusched_memory_reset_peaks(struct gpusched_stream *stream, enum gpusched_memory_kind kind)
{
	struct pool *pool;
	int err = find_pool(stream, kind, &pool);

	if (!err)
		pool_reset_peaks(pool);
	return err;
}

static int set_device_cap(struct device *device, size_t cap)
{
	int err;

	if (cap > device->budget)
		return fail(EINVAL, "a cap of %zu bytes exceeds device %u's budget of %zu", cap,
			    device->index, device->budget);
	pthread_mutex_lock(&device->lock);
	do
		err = pool_set_cap(&device->pool, cap);
	while (err == -EBUSY && table_drop_one(device) > 0);
	if (!err)
		device->chosen_cap = cap;
	pthread_mutex_unlock(&device->lock);
	return err;
}

int gpusched_memory_set_cap(struct gpusched_stream *stream, enum gpusched_memory_kind kind,
			    size_t cap)
{
	struct pool *pool;
	int err = find_pool(stream, kind, &pool);

	if (err)
		return err;
	device_hold(stream->device);
	err = kind == GPUSCHED_MEMORY_DEVICE ? set_device_cap(stream->device, cap)
					     : pool_set_cap(pool, cap);
	device_leave(stream->device);
	return err;
}

int gpusched_memory_trim(struct gpusched_stream *stream, enum gpusched_memory_kind kind)
{
	struct pool *pool;
	int err = find_pool(stream, kind, &pool);

	if (err)
		return err;
	device_hold(stream->device);
	if (kind == GPUSCHED_MEMORY_DEVICE)
		err = tables_drop_idle(stream->device);
	if (!err)
		err = pool_trim(pool);
	device_leave(stream->device);
	return err;
}
