/* SPDX-License-Identifier: MIT */
/*
 * A capped pool over a system allocator.
 *
 * A free records no event, which would cost more than all the rest. The block
 * just remembers its queue: that queue may have it again at once, and any other
 * only after the queue has been seen idle.
 */
#ifndef MEMORY_POOL_H
#define MEMORY_POOL_H

#include <gpusched/memory.h>
#include "memory/heap.h"
#include "memory/system.h"

struct pool {
	const struct system_allocator *system;
	/*
	 * Guards the rest. It is held while waiting for a queue, which happens only
	 * when memory has run out, and is safe since no queue waits for the host.
	 */
	pthread_mutex_t lock;
	struct card *card;
	struct heap heap;
	struct gpusched_memory_stats stats;
	bool wipes; /* each chunk, before the system has it back */
};

int pool_init(struct pool *pool, const struct system_allocator *system, struct card *card,
	      size_t cap);
/* Both release every chunk, used or not. No queue may still touch them. */
void pool_empty(struct pool *pool);
void pool_destroy(struct pool *pool);
void pool_start_wiping(struct pool *pool);

/* Only @queue's work will touch the block, until it is waited for. NULL means anyone. */
int pool_alloc(struct pool *pool, size_t size, struct queue *queue, enum block_use use,
	       void **address);
/*
 * Frees once @queue, which may be NULL, has done what is queued now. Gives
 * -ENOENT, and no message, for an address outside the pool, and -EINVAL for one
 * that is no block in @use.
 */
int pool_free(struct pool *pool, void *address, struct queue *queue, enum block_use use);
void pool_set_use(struct pool *pool, void *address, enum block_use use);

/* @queue is idle, and about to go. */
void pool_forget_queue(struct pool *pool, struct queue *queue);
/* Waits for pending frees, and releases the chunks that are unused. */
int pool_trim(struct pool *pool);
int pool_set_cap(struct pool *pool, size_t cap);
/* Pins the chunks of a pinned pool for @card, in place of the old one. */
int pool_repin(struct pool *pool, struct card *card);

/* The chunk that holds all of these bytes, or NULL. */
void *pool_chunk_of(struct pool *pool, const void *address, size_t size, size_t *chunk_size);
/* The largest request that could be met once droppable blocks were freed. */
size_t pool_available(struct pool *pool);
void pool_stats(struct pool *pool, struct gpusched_memory_stats *stats);
void pool_reset_peaks(struct pool *pool);

#endif
