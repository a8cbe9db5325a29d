// SPDX-License-Identifier: MIT
/* Tables that a device keeps between calls. The device's lock guards them. */
#include <stdlib.h>
#include <string.h>
#include "runtime/state.h"

#define MAX_KEY_SIZE 128
/* A prover that takes a new coset for each proof would otherwise fill the card. */
#define MAX_TABLES 256

struct table {
	TAILQ_ENTRY(table) link;
	int (*fill)(struct gpusched_stream *stream, void *address, const void *key);
	size_t size;
	size_t key_size;
	unsigned char key[MAX_KEY_SIZE];
	void *address;
	unsigned int holders;
	struct fence filled;
};

static void forget(struct device *device, struct table *table)
{
	TAILQ_REMOVE(&device->tables, table, link);
	fence_clear(&table->filled);
	free(table);
}

int table_drop_one(struct device *device)
{
	struct table *table;
	int result = 0;

	pthread_mutex_lock(&device->lock);
	TAILQ_FOREACH(table, &device->tables, link)
		if (!table->holders)
			break;
	/* Any stream may have work queued that reads it. */
	if (table)
		result = device_wait(device) ?: 1;
	if (result > 0) {
		pool_free(&device->pool, table->address, NULL, BLOCK_DROPPABLE);
		forget(device, table);
	}
	pthread_mutex_unlock(&device->lock);
	return result;
}

int tables_drop_idle(struct device *device)
{
	int result;

	while ((result = table_drop_one(device)) > 0)
		continue;
	return result;
}

/* Their memory goes with the pool. */
void tables_discard(struct device *device)
{
	for (struct table *table = TAILQ_FIRST(&device->tables), *next; table; table = next) {
		next = TAILQ_NEXT(table, link);
		forget(device, table);
	}
}

static bool matches(const struct table *table, const struct table_request *request)
{
	return table->fill == request->fill && table->size == request->size &&
	       table->key_size == request->key_size &&
	       !memcmp(table->key, request->key, request->key_size);
}

static int hold(struct gpusched_stream *stream, struct table *table, void **address)
{
	struct device *device = stream->device;
	int err = fence_poll(&table->filled);

	if (err > 0)
		fence_clear(&table->filled);
	if (err >= 0)
		err = queue_follow(&stream->queue, &table->filled);
	if (err)
		return err;
	if (!table->holders++)
		pool_set_use(&device->pool, table->address, BLOCK_INTERNAL);
	TAILQ_REMOVE(&device->tables, table, link);
	TAILQ_INSERT_TAIL(&device->tables, table, link);
	*address = table->address;
	return 0;
}

static int build(struct gpusched_stream *stream, const struct table_request *request,
		 void **address)
{
	struct table *table = calloc(1, sizeof(*table));
	int err;

	if (!table)
		return fail(ENOMEM, "out of host memory");
	err = scratch_alloc(stream, request->size, &table->address);
	if (!err)
		err = request->fill(stream, table->address, request->key);
	if (!err)
		err = fence_record(&table->filled, &stream->queue);
	if (err) {
		scratch_free(stream, table->address);
		fence_clear(&table->filled);
		free(table);
		return err;
	}
	table->fill = request->fill;
	table->size = request->size;
	table->key_size = request->key_size;
	memcpy(table->key, request->key, request->key_size);
	table->holders = 1;
	TAILQ_INSERT_TAIL(&stream->device->tables, table, link);
	*address = table->address;
	return 0;
}

static int get_locked(struct gpusched_stream *stream, const struct table_request *request,
		      void **address)
{
	struct table *table;
	size_t count = 0;
	int dropped;

	TAILQ_FOREACH(table, &stream->device->tables, link) {
		if (matches(table, request))
			return hold(stream, table, address);
		count++;
	}
	dropped = count < MAX_TABLES ? 0 : table_drop_one(stream->device);
	return dropped < 0 ? dropped : build(stream, request, address);
}

int table_get(struct gpusched_stream *stream, const struct table_request *request, void **address)
{
	int err;

	if (request->key_size > MAX_KEY_SIZE)
		return fail(EINVAL, "a table's key of %zu bytes is too long", request->key_size);
	pthread_mutex_lock(&stream->device->lock);
	err = get_locked(stream, request, address);
	pthread_mutex_unlock(&stream->device->lock);
	return err;
}

void table_put(struct gpusched_stream *stream, void *address)
{
	struct device *device = stream->device;
	struct table *table;

	pthread_mutex_lock(&device->lock);
	TAILQ_FOREACH(table, &device->tables, link)
		if (table->address == address && !--table->holders)
			pool_set_use(&device->pool, address, BLOCK_DROPPABLE);
	pthread_mutex_unlock(&device->lock);
}
