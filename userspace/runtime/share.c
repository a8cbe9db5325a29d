// SPDX-License-Identifier: MIT
#include "runtime/share.h"

#include "runtime/state.h"

int stream_export(struct gpusched_stream *stream, const void *address, size_t size,
		  struct device_share *share)
{
	size_t chunk_size;
	char *chunk = pool_chunk_of(&stream->device->pool, address, size, &chunk_size);

	if (!chunk)
		return fail(EINVAL, "%zu bytes at %p are not memory of device %u", size, address,
			    stream->device->index);
	share->chunk_size = chunk_size;
	share->offset = (const char *)address - chunk;
	return stream->device->card->ops->export_chunk(chunk, share->handle);
}

int stream_import(struct gpusched_stream *stream, const struct device_share *share, void **chunk)
{
	int err = stream->device->card->ops->import_chunk(share->handle, chunk);

	runtime_of(stream)->raw_pointers += !err;
	return err;
}

void stream_unimport(struct gpusched_stream *stream, void *chunk)
{
	device_hold(stream->device);
	queue_wait(&stream->queue);
	stream->device->card->ops->unimport_chunk(chunk);
	runtime_of(stream)->raw_pointers--;
	device_leave(stream->device);
}
