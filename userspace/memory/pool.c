// SPDX-License-Identifier: MIT
#include "memory/pool.h"

#include <inttypes.h>
#include <string.h>
#include "common/error.h"
#include "common/util.h"
#include "device/host_pages.h"

/* Larger chunks mean fewer system calls, and more of the cap stranded by one small block. */
#define MAX_CHUNK (64 * MIB)
#define MIN_CHUNK (256 * KIB)
#define CHUNKS_IN_CAP 64
/* The CUDA driver hands out memory in these steps. */
#define CARD_GRANULE (2 * MIB)
/* Host memory isn't ours alone, so a pool that grows keeps at most its peak, or this, unused. */
#define HOST_IDLE_ALLOWANCE GIB

struct request {
	size_t size;
	struct queue *queue;
	enum block_use use;
};

int pool_init(struct pool *pool, const struct system_allocator *system, struct card *card,
	      size_t cap)
{
	int err;

	*pool = (struct pool){ .card = card, .stats = { .size = sizeof(pool->stats), .cap = cap } };
	err = heap_init(&pool->heap);
	if (err)
		return err;
	pool->system = system;
	pthread_mutex_init(&pool->lock, NULL);
	return 0;
}

static bool is_on_gpu(const struct pool *pool)
{
	return pool->system->on_card && pool->card->ops->backend == GPUSCHED_BACKEND_CUDA;
}

void pool_start_wiping(struct pool *pool)
{
	pthread_mutex_lock(&pool->lock);
	pool->wipes = true;
	pthread_mutex_unlock(&pool->lock);
}

/* It has a queue of its own, since the streams may be gone. A card that fails is past wiping. */
static void wipe_chunk(struct pool *pool, struct chunk *chunk)
{
	struct queue queue;

	if (!is_on_gpu(pool)) {
		host_pages_wipe(chunk->address, chunk->size);
	} else if (!queue_open(&queue, pool->card)) {
		pool->card->ops->zero(&queue, chunk->address, chunk->size);
		queue_wait(&queue);
		queue_close(&queue);
	}
}

static void release_chunk(struct pool *pool, struct chunk *chunk)
{
	if (pool->wipes)
		wipe_chunk(pool, chunk);
	pool->system->release(pool->card, chunk->address, chunk->size);
	pool->stats.reserved -= chunk->size;
	pool->stats.chunks--;
	heap_remove_chunk(&pool->heap, chunk);
}

void pool_empty(struct pool *pool)
{
	pthread_mutex_lock(&pool->lock);
	while (!TAILQ_EMPTY(&pool->heap.chunks))
		release_chunk(pool, TAILQ_FIRST(&pool->heap.chunks));
	pool->stats.in_use = 0;
	pthread_mutex_unlock(&pool->lock);
}

void pool_destroy(struct pool *pool)
{
	if (!pool->system)
		return;
	pool_empty(pool);
	heap_destroy(&pool->heap);
	pthread_mutex_destroy(&pool->lock);
}

static size_t usual_chunk(const struct pool *pool)
{
	size_t size = MAX_CHUNK;

	while (size > MIN_CHUNK && size > pool->stats.cap / CHUNKS_IN_CAP)
		size /= 2;
	return size;
}

static size_t granule(const struct pool *pool)
{
	return is_on_gpu(pool) && pool->stats.cap >= CARD_GRANULE ? CARD_GRANULE : host_page_size();
}

/* How large a chunk fits under the cap, with @reserved bytes taken. */
static size_t room_beside(const struct pool *pool, size_t reserved)
{
	size_t step = granule(pool);

	return reserved < pool->stats.cap ? (pool->stats.cap - reserved) / step * step : 0;
}

/* Clears the blocks whose queues are idle, or with @wait, all of them. */
static int settle(struct pool *pool, bool wait)
{
	struct queue *asked = NULL;
	struct chunk *chunk;
	struct block *block;
	int idle = 0;

	heap_for_each_block(&pool->heap, chunk, block) {
		if (!block->queue)
			continue;
		if (block->queue != asked) {
			asked = block->queue;
			idle = wait ? queue_wait(asked) ?: 1 : queue_poll(asked);
		}
		if (idle < 0)
			return idle;
		if (idle)
			block->queue = NULL;
	}
	heap_merge(&pool->heap, NULL);
	return 0;
}

/* Releases idle chunks, oldest first, until at most @target bytes are reserved. */
static void shrink(struct pool *pool, size_t target)
{
	struct chunk *chunk = TAILQ_FIRST(&pool->heap.chunks), *next;

	for (; chunk && pool->stats.reserved > target; chunk = next) {
		next = TAILQ_NEXT(chunk, link);
		if (chunk_is_idle(chunk))
			release_chunk(pool, chunk);
	}
}

/* Adds a chunk for @size bytes; with @thrifty, no larger than it must be. */
static int grow(struct pool *pool, size_t size, bool thrifty)
{
	struct gpusched_memory_stats *stats = &pool->stats;
	size_t room = room_beside(pool, stats->reserved), usual = usual_chunk(pool);
	size_t chunk_size = round_up(size, granule(pool));
	bool oversized;
	void *address;
	int err;

	if (chunk_size > room)
		return -ENOSPC;
	/* Where rounding adds much, the chunk is split like any other, so that it isn't lost. */
	oversized = size > usual / 2 && heap_serves_whole(chunk_size, size);
	if (!oversized && !thrifty)
		chunk_size = max_size(chunk_size, min_size(usual, room));
	err = pool->system->allocate(pool->card, chunk_size, &address);
	if (err)
		return err;
	err = heap_add_chunk(&pool->heap, address, chunk_size, oversized);
	if (err) {
		pool->system->release(pool->card, address, chunk_size);
		return err;
	}
	stats->system_allocations++;
	stats->chunks++;
	stats->reserved += chunk_size;
	stats->peak_reserved = max_size(stats->peak_reserved, stats->reserved);
	return 0;
}

static struct block *take(struct pool *pool, const struct request *request)
{
	return heap_take(&pool->heap, request->size, request->queue, request->use);
}

/* The last resort: waits for every pending free, and trades idle chunks for a new one. */
static int take_by_waiting(struct pool *pool, const struct request *request, struct block **block)
{
	size_t needed = round_up(request->size, granule(pool));
	int err = settle(pool, true);

	if (err)
		return err;
	*block = take(pool, request);
	if (*block)
		return 0;
	shrink(pool, pool->stats.cap - min_size(needed, pool->stats.cap));
	err = grow(pool, request->size, false);
	if (err == -ENOMEM) {
		shrink(pool, 0);
		err = grow(pool, request->size, true);
	}
	if (!err)
		*block = take(pool, request);
	return err;
}

static int take_slowly(struct pool *pool, const struct request *request, struct block **block)
{
	const struct gpusched_memory_stats *stats = &pool->stats;
	int err = settle(pool, false);

	if (err)
		return err;
	heap_merge(&pool->heap, request->queue);
	*block = take(pool, request);
	if (*block)
		return 0;
	if (!is_on_gpu(pool))
		shrink(pool, stats->in_use + max_size(stats->peak_in_use, HOST_IDLE_ALLOWANCE));
	err = grow(pool, request->size, false);
	if (err == -ENOSPC || err == -ENOMEM)
		return take_by_waiting(pool, request, block);
	if (!err)
		*block = take(pool, request);
	return err;
}

static int explain(const struct pool *pool, size_t size, int err)
{
	if (err != -ENOSPC && err != -ENOMEM)
		return err;
	return fail(ENOMEM,
		    "out of %s memory: asked for %zu bytes, with %" PRIu64
		    " in use and a cap of %" PRIu64 "%s%s",
		    pool->system->name, size, pool->stats.in_use, pool->stats.cap,
		    err == -ENOMEM ? ": " : "", err == -ENOMEM ? gpusched_last_error() : "");
}

static int alloc_locked(struct pool *pool, const struct request *request, void **address)
{
	struct block *block = take(pool, request);

	if (!block) {
		int err = take_slowly(pool, request, &block);

		if (err || !block)
			return err ? err : -ENOSPC;
	}
	pool->stats.allocations++;
	pool->stats.in_use += block->size;
	pool->stats.peak_in_use = max_size(pool->stats.peak_in_use, pool->stats.in_use);
	*address = block->node.address;
	return 0;
}

int pool_alloc(struct pool *pool, size_t size, struct queue *queue, enum block_use use,
	       void **address)
{
	struct request request = {
		.size = round_up(max_size(size, 1), HEAP_ALIGNMENT),
		.queue = queue,
		.use = use,
	};
	int err = -ENOSPC;

	pthread_mutex_lock(&pool->lock);
	if (size <= min_size(pool->stats.cap, PTRDIFF_MAX))
		err = alloc_locked(pool, &request, address);
	err = explain(pool, size, err);
	pthread_mutex_unlock(&pool->lock);
	return err;
}

static int explain_bad_free(const struct pool *pool, const void *address)
{
	const struct chunk *chunk = heap_chunk_at(&pool->heap, address);
	const char *name = pool->system->name;
	const struct block *block;

	if (!chunk)
		return -ENOENT;
	TAILQ_FOREACH(block, &chunk->blocks, neighbours) {
		if ((uintptr_t)address - (uintptr_t)block->node.address >= block->size)
			continue;
		if (block->use == BLOCK_FREE)
			return fail(EINVAL, "double free of %s memory at %p", name, address);
		if (block->node.address == address)
			break;
		return fail(EINVAL, "foreign free: %p lies inside the block of %s memory at %p",
			    address, name, block->node.address);
	}
	return fail(EINVAL, "foreign free: the %s memory at %p has another owner", name, address);
}

int pool_free(struct pool *pool, void *address, struct queue *queue, enum block_use use)
{
	struct block *block;
	int err = 0;

	pthread_mutex_lock(&pool->lock);
	block = heap_used_block(&pool->heap, address);
	if (block && block->use == use) {
		pool->stats.in_use -= block->size;
		heap_give_back(&pool->heap, block, queue);
	} else {
		err = explain_bad_free(pool, address);
	}
	pthread_mutex_unlock(&pool->lock);
	return err;
}

void pool_set_use(struct pool *pool, void *address, enum block_use use)
{
	pthread_mutex_lock(&pool->lock);
	heap_used_block(&pool->heap, address)->use = use;
	pthread_mutex_unlock(&pool->lock);
}

void pool_forget_queue(struct pool *pool, struct queue *queue)
{
	struct chunk *chunk;
	struct block *block;

	pthread_mutex_lock(&pool->lock);
	heap_for_each_block(&pool->heap, chunk, block)
		if (block->queue == queue)
			block->queue = NULL;
	heap_merge(&pool->heap, NULL);
	pthread_mutex_unlock(&pool->lock);
}

int pool_trim(struct pool *pool)
{
	int err;

	pthread_mutex_lock(&pool->lock);
	err = settle(pool, true);
	shrink(pool, 0);
	pthread_mutex_unlock(&pool->lock);
	return err;
}

int pool_set_cap(struct pool *pool, size_t cap)
{
	int err;

	pthread_mutex_lock(&pool->lock);
	err = pool->stats.reserved > cap ? settle(pool, true) : 0;
	shrink(pool, cap);
	if (!err && pool->stats.reserved > cap)
		err = fail(EBUSY, "cannot cap %s memory at %zu bytes while %" PRIu64 " are held",
			   pool->system->name, cap, pool->stats.reserved);
	if (!err)
		pool->stats.cap = cap;
	pthread_mutex_unlock(&pool->lock);
	return err;
}

int pool_repin(struct pool *pool, struct card *card)
{
	struct chunk *chunk;
	int err = 0;

	pthread_mutex_lock(&pool->lock);
	TAILQ_FOREACH(chunk, &pool->heap.chunks, link) {
		pool->card->ops->unpin(pool->card, chunk->address);
		err = card->ops->pin(card, chunk->address, chunk->size) ?: err;
	}
	pool->card = card;
	pthread_mutex_unlock(&pool->lock);
	return err;
}

void *pool_chunk_of(struct pool *pool, const void *address, size_t size, size_t *chunk_size)
{
	const struct chunk *chunk;
	void *start = NULL;

	pthread_mutex_lock(&pool->lock);
	chunk = heap_chunk_at(&pool->heap, address);
	if (chunk && size <= chunk->size - ((const char *)address - chunk->address)) {
		start = chunk->address;
		*chunk_size = chunk->size;
	}
	pthread_mutex_unlock(&pool->lock);
	return start;
}

static size_t longest_reclaimable_run(const struct chunk *chunk)
{
	const struct block *block;
	size_t run = 0, longest = 0;

	TAILQ_FOREACH(block, &chunk->blocks, neighbours) {
		bool reclaimable = block->use == BLOCK_FREE || block->use == BLOCK_DROPPABLE;

		run = reclaimable ? run + block->size : 0;
		longest = max_size(longest, run);
	}
	return longest;
}

size_t pool_available(struct pool *pool)
{
	const struct chunk *chunk;
	size_t held = 0, largest = 0;

	pthread_mutex_lock(&pool->lock);
	TAILQ_FOREACH(chunk, &pool->heap.chunks, link) {
		size_t run = longest_reclaimable_run(chunk);

		if (run < chunk->size) {
			held += chunk->size;
			largest = max_size(largest, run);
		}
	}
	largest = max_size(largest, room_beside(pool, held));
	pthread_mutex_unlock(&pool->lock);
	return largest;
}

void pool_stats(struct pool *pool, struct gpusched_memory_stats *stats)
{
	const struct chunk *chunk;
	const struct block *block;

	pthread_mutex_lock(&pool->lock);
	settle(pool, false);
	*stats = pool->stats;
	stats->blocks = pool->heap.used.count;
	heap_for_each_block(&pool->heap, chunk, block)
		stats->free_blocks += block->use == BLOCK_FREE;
	pthread_mutex_unlock(&pool->lock);
}

void pool_reset_peaks(struct pool *pool)
{
	pthread_mutex_lock(&pool->lock);
	pool->stats.peak_in_use = pool->stats.in_use;
	pool->stats.peak_reserved = pool->stats.reserved;
	pthread_mutex_unlock(&pool->lock);
}
