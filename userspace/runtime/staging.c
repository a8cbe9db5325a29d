// SPDX-License-Identifier: MIT
/*
 * Copies that pass through a stream's ring of pinned slots. While the card moves
 * one slot by DMA, the threads fill or empty the next. Only the caller talks to
 * the driver, so they never meet at its lock.
 */
#include "device/host_pages.h"
#include "runtime/state.h"

/* A step costs two driver calls, but nothing overlaps the first and the last. */
#define STEPS_IN_COPY 16
#define MIN_SLOT_SIZE (16 * KIB)
#define RINGS_IN_CAP 16

/*
 * DMA runs at half speed on lines that a core still caches. So uploads bypass
 * the cache, and the ring has enough slots for an emptied one to have left it.
 * `bench-memory sweep` times the alternatives.
 */
const struct staging_tuning default_staging_tuning = {
	.slots = 16,
	.slot_size = 4 * MIB,
	.min_step = MIB,
	.threads = 14,
	.upload_bypass = 0,
	.download_bypass = 16 * MIB,
};

bool is_pinned(struct gpusched_stream *stream, const void *address, size_t size)
{
	size_t chunk_size;

	return pool_chunk_of(pinned_pool(stream), address, size, &chunk_size);
}

/* Under a tight cap, slots shrink, so that other streams get rings too. */
static int staging_prepare(struct gpusched_stream *stream)
{
	const struct staging_tuning *tuning = &runtime_of(stream)->tuning;
	struct staging *ring = &stream->staging;
	struct gpusched_memory_stats pinned;
	void *memory;
	int err;

	if (ring->memory)
		return 0;
	pool_stats(pinned_pool(stream), &pinned);
	ring->next = 0;
	ring->count = tuning->slots;
	for (ring->slot_size = tuning->slot_size;; ring->slot_size /= 2) {
		if (ring->slot_size > MIN_SLOT_SIZE &&
		    ring->count * ring->slot_size > pinned.cap / RINGS_IN_CAP)
			continue;
		err = pool_alloc(pinned_pool(stream), ring->count * ring->slot_size, NULL,
				 BLOCK_INTERNAL, &memory);
		if (!err)
			ring->memory = memory;
		if (err != -ENOMEM || ring->slot_size <= MIN_SLOT_SIZE)
			return err;
	}
}

static int slot_wait(struct staging_slot *slot)
{
	return fence_wait(&slot->used) ?: fence_wait(&slot->used_by_peer);
}

void staging_release(struct gpusched_stream *stream)
{
	struct staging *ring = &stream->staging;

	for (unsigned int i = 0; i < ring->count; i++) {
		slot_wait(&ring->slots[i]);
		fence_clear(&ring->slots[i].used);
		fence_clear(&ring->slots[i].used_by_peer);
	}
	if (ring->memory)
		pool_free(pinned_pool(stream), ring->memory, NULL, BLOCK_INTERNAL);
	ring->memory = NULL;
}

/* Gives the slot at @position, and moves that on round the ring. */
static struct staging_slot *advance(struct staging *ring, unsigned int *position)
{
	struct staging_slot *slot = &ring->slots[*position];

	if (++*position == ring->count)
		*position = 0;
	return slot;
}

static char *slot_memory(const struct staging *ring, const struct staging_slot *slot)
{
	return ring->memory + (slot - ring->slots) * ring->slot_size;
}

static void wipe_slot(void *context, size_t slot)
{
	const struct staging *ring = context;

	host_pages_wipe(slot_memory(ring, &ring->slots[slot]), ring->slot_size);
}

void staging_wipe(struct gpusched_stream *stream)
{
	if (stream->staging.memory)
		stream_parallel(stream, stream->staging.count, wipe_slot, &stream->staging);
}

static size_t step_for(const struct gpusched_stream *stream, size_t size)
{
	size_t step = div_round_up(size, STEPS_IN_COPY);

	return min_size(round_up(step, runtime_of(stream)->tuning.min_step),
			stream->staging.slot_size);
}

/* If that fails, nothing says when the slot is free, so wait until it is. */
static int mark_use(struct fence *fence, struct queue *queue)
{
	int err = fence_record(fence, queue);

	if (err)
		queue_wait(queue);
	return err;
}

static int upload_staged(struct gpusched_stream *stream, char *to, struct host_copy copy)
{
	struct gpusched_runtime *runtime = runtime_of(stream);
	struct staging *ring = &stream->staging;
	int err = staging_prepare(stream);
	size_t size = copy.size;

	copy.threads = runtime->tuning.threads;
	copy.bypass_cache = size >= runtime->tuning.upload_bypass;
	for (; !err && copy.offset < size; copy.offset += copy.size) {
		struct staging_slot *slot = advance(ring, &ring->next);

		err = slot_wait(slot);
		if (err)
			break;
		copy.to = slot_memory(ring, slot);
		copy.size = min_size(step_for(stream, size), size - copy.offset);
		host_gather(runtime->workers, &copy);
		err = queue_copy(&stream->queue, TO_DEVICE, to + copy.offset, copy.to, copy.size);
		if (!err)
			err = mark_use(&slot->used, &stream->queue);
	}
	return err;
}

int stream_upload_strided(struct gpusched_stream *stream, void *destination, const void *source,
			  size_t item_size, size_t stride, size_t count)
{
	struct host_copy copy = {
		.to = destination,
		.from = { .data = source, .item_size = item_size, .stride = stride },
		.size = item_size * count,
	};
	bool on_cpu = stream_backend(stream) == GPUSCHED_BACKEND_CPU;

	if (!copy.size)
		return 0;
	if (stride == item_size && (on_cpu || is_pinned(stream, source, copy.size)))
		return queue_copy(&stream->queue, TO_DEVICE, destination, source, copy.size);
	if (!on_cpu)
		return upload_staged(stream, destination, copy);
	host_gather(runtime_of(stream)->workers, &copy);
	return 0;
}

int stream_upload(struct gpusched_stream *stream, void *destination, const void *source,
		  size_t size)
{
	return stream_upload_strided(stream, destination, source, 1, 1, size);
}

/* Queues a copy from the device into the ring's next slot. */
static int fetch(struct gpusched_stream *stream, const char *from, size_t size,
		 struct staging_slot **filled)
{
	struct staging_slot *slot = advance(&stream->staging, &stream->staging.next);
	int err = queue_follow(&stream->queue, &slot->used_by_peer);

	*filled = slot;
	if (!err)
		err = queue_copy(&stream->queue, TO_HOST, slot_memory(&stream->staging, slot), from,
				 size);
	return err ? err : mark_use(&slot->used, &stream->queue);
}

/* The slots are filled and emptied in the same order, from @oldest on. */
static int download_staged(struct gpusched_stream *stream, char *to, const char *from, size_t size)
{
	struct gpusched_runtime *runtime = runtime_of(stream);
	struct staging *ring = &stream->staging;
	size_t step = step_for(stream, size), asked = 0;
	unsigned int oldest = ring->next;
	struct host_copy copy = {
		.threads = runtime->tuning.threads,
		.bypass_cache = size >= runtime->tuning.download_bypass,
	};

	for (size_t done = 0; done < size; done += step) {
		struct staging_slot *slot;
		int err = 0;

		for (; !err && asked < min_size(size, done + ring->count * step); asked += step)
			err = fetch(stream, from + asked, min_size(step, size - asked), &slot);
		slot = advance(ring, &oldest);
		if (!err)
			err = fence_wait(&slot->used);
		if (err)
			return err;
		copy.to = to + done;
		copy.from = plain_bytes(slot_memory(ring, slot));
		copy.size = min_size(step, size - done);
		host_gather(runtime->workers, &copy);
	}
	return 0;
}

int stream_download(struct gpusched_stream *stream, void *destination, const void *source,
		    size_t size)
{
	if (!size)
		return 0;
	if (stream_backend(stream) == GPUSCHED_BACKEND_CPU || is_pinned(stream, destination, size))
		return queue_copy(&stream->queue, TO_HOST, destination, source, size)
			       ?: queue_wait(&stream->queue);
	return staging_prepare(stream) ?: download_staged(stream, destination, source, size);
}

/* Events alone order the two halves, so the host waits for neither. */
static int relay(struct gpusched_stream *to_stream, char *to, struct gpusched_stream *from_stream,
		 const char *from, size_t size)
{
	struct staging *ring = &from_stream->staging;
	struct queue *queue = &to_stream->queue;
	int err = staging_prepare(from_stream);

	for (size_t done = 0, step; !err && done < size; done += step) {
		struct staging_slot *slot;

		step = min_size(step_for(from_stream, size), size - done);
		err = device_bind(from_stream->device);
		if (!err)
			err = fetch(from_stream, from + done, step, &slot);
		if (!err)
			err = device_bind(to_stream->device);
		if (!err)
			err = queue_follow(queue, &slot->used);
		if (!err)
			err = queue_copy(queue, TO_DEVICE, to + done, slot_memory(ring, slot),
					 step);
		if (!err)
			err = mark_use(&slot->used_by_peer, queue);
	}
	return err;
}

/* Makes @stream's later work wait for what @other has queued, and leaves its card bound. */
static int take_over(struct gpusched_stream *stream, struct gpusched_stream *other)
{
	int err = device_bind(other->device);

	if (!err)
		err = fence_record(&other->handover, &other->queue);
	if (!err)
		err = device_bind(stream->device);
	return err ? err : queue_follow(&stream->queue, &other->handover);
}

int stream_copy_across(struct gpusched_stream *to_stream, void *to,
		       struct gpusched_stream *from_stream, const void *from, size_t size)
{
	struct card *card = to_stream->device->card, *peer = from_stream->device->card;
	int err;

	if (to_stream == from_stream || !size)
		return stream_copy(to_stream, to, from, size);
	err = take_over(to_stream, from_stream);
	if (err)
		return err;
	if (card == peer)
		err = stream_copy(to_stream, to, from, size);
	else
		err = card->ops->copy_from_peer(&to_stream->queue, to, peer, from, size);
	if (err == -EOPNOTSUPP)
		return relay(to_stream, to, from_stream, from, size);
	/* The source's stream must not overwrite or free it before it is read. */
	if (!err)
		err = take_over(from_stream, to_stream);
	return err ? err : device_bind(to_stream->device);
}
