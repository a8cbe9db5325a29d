// SPDX-License-Identifier: MIT
/*
 * Buffers, which a yield takes off the card and puts back.
 *
 * A clean buffer equals its origin in host memory, and is just dropped. Under a
 * claim that can yield, writes from the host also go to the origin, so that
 * inputs stay clean and an urgent claim doesn't wait for them to be copied out.
 */
#include <stdlib.h>
#include "runtime/state.h"

#define EARLY_SHADOW_FRACTION 4

struct gpusched_buffer {
	struct address_node handle;
	LIST_ENTRY(gpusched_buffer) link;
	struct device *device;
	size_t size;
	bool constant;
	bool cache; /* never saved, and never put back */

	/* The device's lock guards the rest. */
	void *address;	     /* NULL while it is off the card */
	struct items origin; /* no data: the contents are undefined, unless it is dirty */
	void *shadow;	     /* host memory of our own, which is then the origin */
	bool dirty;
	size_t pins;
	/* The only stream that has used it, or NULL if any may have. */
	struct gpusched_stream *sole_user;
};

static struct pool *shadow_pool(const struct gpusched_buffer *buffer)
{
	return &buffer->device->runtime->host_pools[GPUSCHED_MEMORY_HOST];
}

static int make_shadow(struct gpusched_buffer *buffer)
{
	int err = buffer->shadow ? 0
				 : pool_alloc(shadow_pool(buffer), buffer->size, NULL,
					      BLOCK_INTERNAL, &buffer->shadow);

	if (!err)
		buffer->origin = plain_bytes(buffer->shadow);
	return err;
}

static int put_on_card(struct gpusched_stream *stream, struct gpusched_buffer *buffer)
{
	const struct items *origin = &buffer->origin;
	void *address;
	int err = scratch_alloc(stream, buffer->size, &address);

	if (!err && origin->data && buffer->size)
		err = stream_upload_strided(stream, address, origin->data, origin->item_size,
					    origin->stride, buffer->size / origin->item_size);
	if (!err && origin->data)
		err = queue_wait(&stream->queue);
	if (err) {
		scratch_free(stream, address);
		return err;
	}
	buffer->address = address;
	buffer->sole_user = stream;
	return 0;
}

static void destroy(struct gpusched_buffer *buffer)
{
	if (buffer->shadow)
		pool_free(shadow_pool(buffer), buffer->shadow, NULL, BLOCK_INTERNAL);
	free(buffer);
}

static int keep_copy(struct gpusched_buffer *buffer)
{
	struct host_copy copy = { .from = buffer->origin, .size = buffer->size };
	int err = make_shadow(buffer);

	copy.to = buffer->shadow;
	if (!err)
		host_gather(buffer->device->runtime->workers, &copy);
	return err;
}

static int create(struct gpusched_stream *stream, const struct gpusched_buffer *model, bool copy,
		  struct gpusched_buffer **buffer)
{
	struct gpusched_runtime *runtime = runtime_of(stream);
	struct gpusched_buffer *self = malloc(sizeof(*self));
	int err;

	if (!self)
		return fail(ENOMEM, "out of host memory");
	*self = *model;
	self->handle.address = self;
	self->device = stream->device;
	err = put_on_card(stream, self);
	if (!err && copy)
		err = keep_copy(self);
	if (err) {
		scratch_free(stream, self->address);
		destroy(self);
		return err;
	}
	pthread_mutex_lock(&runtime->registry);
	LIST_INSERT_HEAD(&runtime->buffers, self, link);
	address_map_add(&runtime->buffer_handles, &self->handle);
	pthread_mutex_unlock(&runtime->registry);
	*buffer = self;
	return 0;
}

static int enter_and_create(struct gpusched_stream *stream, const struct gpusched_buffer *model,
			    bool copy, struct gpusched_buffer **buffer)
{
	int err = runtime_enter(stream);

	*buffer = NULL;
	if (err)
		return err;
	err = create(stream, model, copy, buffer);
	runtime_leave(stream);
	return err;
}

int gpusched_buffer_create(struct gpusched_stream *stream, size_t size,
			   struct gpusched_buffer **buffer)
{
	return enter_and_create(stream, &(struct gpusched_buffer){ .size = size }, false, buffer);
}

int buffer_create_cache(struct gpusched_stream *stream, size_t size,
			struct gpusched_buffer **buffer)
{
	const struct gpusched_buffer model = { .size = size, .cache = true };

	return enter_and_create(stream, &model, false, buffer);
}

int buffer_create_constant(struct gpusched_stream *stream, const void *source, size_t item_size,
			   size_t stride, size_t count, bool borrow,
			   struct gpusched_buffer **buffer)
{
	struct gpusched_buffer model = {
		.constant = true,
		.origin = { .data = source, .item_size = item_size, .stride = stride },
	};

	if (__builtin_mul_overflow(item_size, count, &model.size))
		return fail(ENOMEM, "%zu items of %zu bytes fit in no memory", count, item_size);
	return enter_and_create(stream, &model, !borrow && runtime_can_yield(stream), buffer);
}

static bool unregister(struct gpusched_runtime *runtime, struct gpusched_buffer *buffer)
{
	bool known;

	pthread_mutex_lock(&runtime->registry);
	known = address_map_take(&runtime->buffer_handles, buffer);
	if (known)
		LIST_REMOVE(buffer, link);
	pthread_mutex_unlock(&runtime->registry);
	return known;
}

static void take_off_card(struct gpusched_buffer *buffer, struct queue *queue)
{
	if (buffer->address)
		pool_free(&buffer->device->pool, buffer->address, queue, BLOCK_INTERNAL);
	buffer->address = NULL;
}

int gpusched_buffer_free(struct gpusched_stream *stream, struct gpusched_buffer *buffer)
{
	struct device *device;
	int err = 0;

	if (!buffer)
		return 0;
	device = stream ? stream->device : buffer->device;
	device_hold(device);
	if (unregister(device->runtime, buffer)) {
		bool in_order = stream && buffer->sole_user == stream;

		if (!in_order)
			device_wait(buffer->device);
		take_off_card(buffer, in_order ? &stream->queue : NULL);
		device->runtime->raw_pointers -= buffer->pins;
		destroy(buffer);
	} else {
		err = fail(EINVAL, "double or foreign free: %p is no buffer of this runtime",
			   (void *)buffer);
	}
	device_leave(device);
	return err;
}

size_t gpusched_buffer_size(const struct gpusched_buffer *buffer)
{
	return buffer ? buffer->size : 0;
}

int buffer_check_range(const struct gpusched_buffer *buffer, size_t offset, size_t size)
{
	if (!buffer)
		return fail(EINVAL, "the buffer is NULL");
	if (offset > buffer->size || size > buffer->size - offset)
		return fail(EINVAL, "%zu bytes at offset %zu don't fit in a buffer of %zu", size,
			    offset, buffer->size);
	return 0;
}

static int check_use(const struct gpusched_stream *stream, const struct gpusched_buffer *buffer,
		     bool will_write)
{
	if (buffer->device->runtime != runtime_of(stream))
		return fail(EINVAL, "the buffer belongs to another runtime");
	if (buffer->device != stream->device)
		return fail(EINVAL, "the buffer is on device %u, but the stream is on device %u",
			    buffer->device->index, stream->device->index);
	return will_write && buffer->constant ? fail(EINVAL, "the buffer is read-only") : 0;
}

static int prepare_use(struct gpusched_stream *stream, struct gpusched_buffer *buffer)
{
	int err = 0;

	if (!buffer->address && buffer->cache)
		return fail(ENODATA, "a yield has dropped the buffer's contents");
	if (!buffer->address)
		return put_on_card(stream, buffer);
	/* The first stream may still be at work on what lay there before. */
	if (buffer->sole_user && buffer->sole_user != stream) {
		err = queue_wait(&buffer->sole_user->queue);
		buffer->sole_user = NULL;
	}
	return err;
}

/*
 * Page faults take five times as long as the copy, so take them before an urgent
 * claim is waiting: as far as that leaves the host most of its memory.
 */
static void prepare_spill(struct gpusched_stream *stream, struct gpusched_buffer *buffer)
{
	struct gpusched_memory_stats host;

	if (!runtime_can_yield(stream) || stream_backend(stream) == GPUSCHED_BACKEND_CPU ||
	    buffer->cache || buffer->shadow)
		return;
	pool_stats(shadow_pool(buffer), &host);
	if (host.in_use + buffer->size <= host.cap / EARLY_SHADOW_FRACTION && !make_shadow(buffer))
		host_prefault(runtime_of(stream)->workers, buffer->shadow, buffer->size);
}

int buffer_address(struct gpusched_stream *stream, struct gpusched_buffer *buffer, size_t offset,
		   size_t size, bool will_write, void **address)
{
	int err = buffer_check_range(buffer, offset, size) ?: check_use(stream, buffer, will_write);

	if (err)
		return err;
	pthread_mutex_lock(&stream->device->lock);
	err = prepare_use(stream, buffer);
	if (!err) {
		if (will_write && !buffer->dirty)
			prepare_spill(stream, buffer);
		buffer->dirty |= will_write;
		*address = (char *)buffer->address + offset;
	}
	pthread_mutex_unlock(&stream->device->lock);
	return err;
}

int buffer_write(struct gpusched_stream *stream, struct gpusched_buffer *buffer, size_t offset,
		 const void *source, size_t size)
{
	bool stays_clean;
	void *address;
	int err = check_use(stream, buffer, true);

	if (!err)
		err = buffer_address(stream, buffer, offset, size, false, &address);
	if (err)
		return err;
	pthread_mutex_lock(&stream->device->lock);
	/* Pinned memory is read in stream order, and may not hold the data yet. */
	stays_clean = runtime_can_yield(stream) && !buffer->dirty && !buffer->cache &&
		      !is_pinned(stream, source, size) && !make_shadow(buffer);
	buffer->dirty = !stays_clean;
	pthread_mutex_unlock(&stream->device->lock);
	if (stays_clean)
		host_copy(runtime_of(stream)->workers, (char *)buffer->shadow + offset, source,
			  size);
	return stream_upload(stream, address, source, size);
}

int gpusched_buffer_pin(struct gpusched_stream *stream, struct gpusched_buffer *buffer,
			void **address)
{
	int err = runtime_enter(stream);

	if (err)
		return err;
	err = buffer_address(stream, buffer, 0, 0, true, address);
	if (!err) {
		pthread_mutex_lock(&stream->device->lock);
		buffer->pins++;
		runtime_of(stream)->raw_pointers++;
		pthread_mutex_unlock(&stream->device->lock);
	}
	runtime_leave(stream);
	return err;
}

int gpusched_buffer_unpin(struct gpusched_buffer *buffer)
{
	int err = 0;

	if (!buffer)
		return fail(EINVAL, "the buffer is NULL");
	pthread_mutex_lock(&buffer->device->lock);
	if (buffer->pins) {
		buffer->pins--;
		buffer->device->runtime->raw_pointers--;
	} else {
		err = fail(EINVAL, "the buffer is not pinned");
	}
	pthread_mutex_unlock(&buffer->device->lock);
	return err;
}

#define for_each_buffer_on(buffer, on)                                                             \
	LIST_FOREACH(buffer, &(on)->runtime->buffers, link)                                        \
		if ((buffer)->device == (on))

void buffers_forget_stream(struct gpusched_stream *stream)
{
	struct gpusched_buffer *buffer;

	pthread_mutex_lock(&stream->device->lock);
	pthread_mutex_lock(&runtime_of(stream)->registry);
	for_each_buffer_on(buffer, stream->device) {
		if (buffer->sole_user == stream)
			buffer->sole_user = NULL;
	}
	pthread_mutex_unlock(&runtime_of(stream)->registry);
	pthread_mutex_unlock(&stream->device->lock);
}

/* Their memory goes with the pools. */
void buffers_discard(struct gpusched_runtime *runtime)
{
	struct gpusched_buffer *buffer = LIST_FIRST(&runtime->buffers), *next;

	for (; buffer; buffer = next) {
		next = LIST_NEXT(buffer, link);
		free(buffer);
	}
}

size_t buffers_resident(struct device *device)
{
	const struct gpusched_buffer *buffer;
	size_t count = 0;

	for_each_buffer_on(buffer, device)
		count += buffer->address != NULL;
	return count;
}

int buffers_spill(struct device *device)
{
	struct gpusched_buffer *buffer;

	for_each_buffer_on(buffer, device) {
		int err;

		if (!buffer->dirty || buffer->cache)
			continue;
		err = make_shadow(buffer);
		if (!err)
			err = stream_download(device->first_stream, buffer->shadow, buffer->address,
					      buffer->size);
		if (err)
			return err;
		buffer->dirty = false;
	}
	return 0;
}

void buffers_evict(struct device *device)
{
	struct gpusched_buffer *buffer;

	for_each_buffer_on(buffer, device)
		take_off_card(buffer, NULL);
}

/* One that no longer fits is tried again when it is next used, and fails only that call. */
void buffers_restore(struct device *device)
{
	struct gpusched_buffer *buffer;

	for_each_buffer_on(buffer, device)
		if (!buffer->cache)
			put_on_card(device->first_stream, buffer);
}
