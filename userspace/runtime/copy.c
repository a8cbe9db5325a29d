// SPDX-License-Identifier: MIT
/* The public copies. */
#include "runtime/state.h"

/* A yield or a cancellation comes between pieces, each about 6 ms over PCIe 5. */
#define PIECE (256 * MIB)

static int check_place(const struct gpusched_place *place, size_t size, const char *role)
{
	if (!place)
		return fail(EINVAL, "the %s is NULL", role);
	if (place->buffer && (place->address || !place->stream))
		return fail(EINVAL, "the %s has a buffer, so it needs a stream and no address",
			    role);
	if (place->buffer)
		return buffer_check_range(place->buffer, place->offset, size);
	return place->address || !size ? 0 : fail(EINVAL, "the %s is NULL", role);
}

static bool overlap(const struct gpusched_place *to, const struct gpusched_place *from, size_t size)
{
	uintptr_t a = (uintptr_t)to->address + to->offset;
	uintptr_t b = (uintptr_t)from->address + from->offset;

	return to->buffer == from->buffer && (a < b ? b - a : a - b) < size;
}

static int check_copy(const struct gpusched_place *to, const struct gpusched_place *from,
		      size_t size)
{
	int err = check_place(to, size, "destination") ?: check_place(from, size, "source");

	if (err)
		return err;
	if (!to->stream && !from->stream)
		return fail(EINVAL, "neither end of the copy has a stream");
	if (to->stream && from->stream && runtime_of(to->stream) != runtime_of(from->stream))
		return fail(EINVAL, "the ends of the copy belong to different runtimes");
	return overlap(to, from, size) ? fail(EINVAL, "the ends of the copy overlap") : 0;
}

static int resolve(const struct gpusched_place *place, size_t done, size_t size, bool will_write,
		   void **address)
{
	int err;

	if (!place->buffer) {
		*address = (char *)place->address + place->offset + done;
		return 0;
	}
	err = runtime_enter(place->stream);
	if (err)
		return err;
	err = buffer_address(place->stream, place->buffer, place->offset + done, size, will_write,
			     address);
	runtime_leave(place->stream);
	return err;
}

static int copy_piece(const struct gpusched_place *to, const struct gpusched_place *from,
		      size_t done, size_t size)
{
	void *destination, *source;
	int err = resolve(from, done, size, false, &source);

	if (err)
		return err;
	if (to->buffer && !from->stream)
		return buffer_write(to->stream, to->buffer, to->offset + done, source, size);
	err = resolve(to, done, size, true, &destination);
	if (err)
		return err;
	if (!from->stream)
		return stream_upload(to->stream, destination, source, size);
	if (to->stream)
		return stream_copy_across(to->stream, destination, from->stream, source, size);
	if (is_pinned(from->stream, destination, size))
		return queue_copy(&from->stream->queue, TO_HOST, destination, source, size);
	return stream_download(from->stream, destination, source, size);
}

int gpusched_copy(const struct gpusched_place *to, const struct gpusched_place *from, size_t size,
		  struct gpusched_event *done)
{
	struct gpusched_stream *stream;
	int err = check_copy(to, from, size);

	if (err)
		return err;
	stream = to->stream ? to->stream : from->stream;
	if (done && done->runtime != runtime_of(stream))
		return fail(EINVAL, "the event belongs to another runtime");
	err = runtime_enter(stream);
	if (err)
		return err;
	for (size_t copied = 0; !err && copied < size; copied += PIECE) {
		err = copied ? runtime_pause(stream) : 0;
		if (!err)
			err = copy_piece(to, from, copied, min_size(PIECE, size - copied));
	}
	if (!err && done)
		err = fence_record(&done->fence, &stream->queue);
	runtime_leave(stream);
	return err;
}

static int copy_and_wait(const struct gpusched_place *device, const struct gpusched_place *host,
			 size_t size, enum direction direction)
{
	int err = buffer_check_range(device->buffer, device->offset, size);

	if (!device->stream)
		return fail(EINVAL, "the stream is NULL");
	if (err)
		return err;
	err = direction == TO_DEVICE ? gpusched_copy(device, host, size, NULL)
				     : gpusched_copy(host, device, size, NULL);
	/* Staging is done with the caller's memory by now, but DMA is not, even on failure. */
	if (is_pinned(device->stream, host->address, min_size(size, 1))) {
		int waited = gpusched_stream_wait(device->stream);

		err = err ? err : waited;
	}
	return err;
}

int gpusched_buffer_write(struct gpusched_stream *stream, struct gpusched_buffer *buffer,
			  size_t offset, const void *source, size_t size)
{
	struct gpusched_place device = { .stream = stream, .buffer = buffer, .offset = offset };
	struct gpusched_place host = { .address = (void *)source };

	return copy_and_wait(&device, &host, size, TO_DEVICE);
}

int gpusched_buffer_read(struct gpusched_stream *stream, struct gpusched_buffer *buffer,
			 size_t offset, void *destination, size_t size)
{
	struct gpusched_place device = { .stream = stream, .buffer = buffer, .offset = offset };
	struct gpusched_place host = { .address = destination };

	return copy_and_wait(&device, &host, size, TO_HOST);
}
