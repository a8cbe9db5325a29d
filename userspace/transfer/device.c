// SPDX-License-Identifier: MIT
#include "transfer/device.h"

#include <stdlib.h>
#include <string.h>
#include "common/error.h"
#include "runtime/work.h"

/* Mapping takes milliseconds, but a mapping keeps its owner's memory from being freed. */
#define IDLE_ROUNDS_KEPT 8

struct own_stream {
	struct own_stream *next;
	struct gpusched_stream *stream;
};

struct mapping {
	struct mapping *next;
	struct gpusched_stream *stream; /* one of the channel's own */
	struct device_share share;
	void *chunk; /* NULL if it can't be mapped, which is not tried again */
	unsigned int owner;
	unsigned int idle_rounds;
};

static int locate(const struct gpusched_span *span, bool will_write, void **address)
{
	return buffer_address(span->stream, span->buffer, span->offset, span->bytes, will_write,
			      address);
}

int span_check(const struct gpusched_span *span, bool will_write)
{
	void *address;
	int error;

	if (!span)
		return fail(EINVAL, "the span is NULL");
	if (span->host && (span->buffer || span->offset))
		return fail(EINVAL, "a span in host memory takes no buffer and no offset");
	if (span->host || !span->bytes)
		return 0;
	if (!span->buffer || !span->stream)
		return fail(EINVAL,
			    "a span of %zu bytes needs host memory, or a buffer and a stream",
			    span->bytes);
	error = runtime_enter(span->stream);
	if (error)
		return error;
	error = locate(span, will_write, &address);
	runtime_leave(span->stream);
	return error;
}

static int export_source(struct source *source)
{
	const struct gpusched_span *span = &source->span;
	int error = runtime_enter(span->stream);
	void *address;

	if (error)
		return error;
	error = locate(span, false, &address);
	if (!error) {
		source->device_address = address;
		source->shared = !stream_export(span->stream, address, span->bytes, &source->share);
	}
	runtime_leave(span->stream);
	return error;
}

int source_prepare(struct source *source, const struct gpusched_span *span)
{
	int error = span_check(span, false);

	if (error)
		return error;
	*source = (struct source){ .span = *span };
	if (span->stream)
		error = gpusched_stream_wait(span->stream);
	if (error || span->host || !span->bytes || runtime_can_yield(span->stream))
		return error;
	return export_source(source);
}

int span_write(const struct gpusched_span *span, size_t offset, const void *data, size_t size)
{
	int error;

	if (span->host) {
		memcpy((char *)span->host + offset, data, size);
		return 0;
	}
	error = gpusched_buffer_write(span->stream, span->buffer, span->offset + offset, data,
				      size);
	return error ? error : gpusched_stream_wait(span->stream);
}

int span_copy_from_device(const struct gpusched_span *span, const void *address)
{
	int error = runtime_enter(span->stream);
	void *destination;

	if (error)
		return error;
	error = locate(span, true, &destination);
	if (!error)
		error = stream_copy(span->stream, destination, address, span->bytes);
	if (!error)
		error = gpusched_stream_wait(span->stream);
	runtime_leave(span->stream);
	return error;
}

static bool on_one_device(const struct gpusched_stream *a, const struct gpusched_stream *b)
{
	return gpusched_stream_runtime(a) == gpusched_stream_runtime(b) &&
	       gpusched_stream_device(a) == gpusched_stream_device(b);
}

bool source_is_near(const struct source *source, const struct gpusched_span *destination)
{
	return source->device_address && !destination->host &&
	       on_one_device(source->span.stream, destination->stream);
}

static int own_stream(struct devices *devices, const struct gpusched_stream *like,
		      struct gpusched_stream **stream)
{
	struct own_stream *own = devices->streams;

	while (own && !on_one_device(own->stream, like))
		own = own->next;
	if (!own) {
		int error;

		own = malloc(sizeof(*own));
		if (!own)
			return fail(ENOMEM, "no memory for a stream");
		error = gpusched_stream_create(gpusched_stream_runtime(like),
					       gpusched_stream_device(like), &own->stream);
		if (error) {
			free(own);
			return error;
		}
		own->next = devices->streams;
		devices->streams = own;
	}
	*stream = own->stream;
	return 0;
}

int devices_read(struct devices *devices, const struct gpusched_span *span, size_t offset,
		 void *data, size_t size)
{
	struct gpusched_stream *stream;
	int error = own_stream(devices, span->stream, &stream);

	if (error)
		return error;
	return gpusched_buffer_read(stream, span->buffer, span->offset + offset, data, size);
}

static struct mapping *find_mapping(struct devices *devices, const struct device_share *share,
				    struct gpusched_stream *stream)
{
	struct mapping *mapping;

	for (mapping = devices->mappings; mapping; mapping = mapping->next)
		if (mapping->stream == stream && mapping->share.chunk_size == share->chunk_size &&
		    !memcmp(mapping->share.handle, share->handle, sizeof(share->handle)))
			return mapping;

	mapping = malloc(sizeof(*mapping));
	if (!mapping)
		return NULL;
	*mapping = (struct mapping){ .next = devices->mappings, .stream = stream, .share = *share };
	devices->mappings = mapping;
	if (!runtime_enter(stream)) {
		if (stream_import(stream, share, &mapping->chunk))
			mapping->chunk = NULL;
		runtime_leave(stream);
	}
	return mapping;
}

const void *devices_map(struct devices *devices, unsigned int owner,
			const struct device_share *share, const struct gpusched_span *span)
{
	struct gpusched_stream *stream;
	struct mapping *mapping;

	if (span->host || runtime_can_yield(span->stream) ||
	    own_stream(devices, span->stream, &stream))
		return NULL;
	mapping = find_mapping(devices, share, stream);
	if (!mapping)
		return NULL;
	mapping->owner = owner;
	mapping->idle_rounds = 0;
	return mapping->chunk ? (char *)mapping->chunk + share->offset : NULL;
}

static void unmap(struct mapping **place)
{
	struct mapping *mapping = *place;

	*place = mapping->next;
	if (mapping->chunk)
		stream_unimport(mapping->stream, mapping->chunk);
	free(mapping);
}

void devices_unmap(struct devices *devices, unsigned int owner)
{
	for (struct mapping **place = &devices->mappings; *place;) {
		if ((*place)->owner == owner)
			unmap(place);
		else
			place = &(*place)->next;
	}
}

void devices_end_round(struct devices *devices)
{
	for (struct mapping **place = &devices->mappings; *place;) {
		if ((*place)->idle_rounds++ == IDLE_ROUNDS_KEPT)
			unmap(place);
		else
			place = &(*place)->next;
	}
}

void devices_clear(struct devices *devices)
{
	while (devices->mappings)
		unmap(&devices->mappings);
	while (devices->streams) {
		struct own_stream *own = devices->streams;

		devices->streams = own->next;
		gpusched_stream_free(own->stream);
		free(own);
	}
}
