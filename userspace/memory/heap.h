/* SPDX-License-Identifier: MIT */
/*
 * A pool's records, all in host memory: chunks cut into blocks, best fit, and
 * merging. It neither allocates chunks nor locks.
 */
#ifndef MEMORY_HEAP_H
#define MEMORY_HEAP_H

#include <stdbool.h>
#include <sys/queue.h>
#include "memory/address_map.h"

#define HEAP_ALIGNMENT 256
#define HEAP_BINS 64

struct queue;

/* Why a block is in use. */
enum block_use {
	BLOCK_FREE,
	BLOCK_INTERNAL,
	BLOCK_CALLERS,	 /* from gpusched_memory_alloc() */
	BLOCK_DROPPABLE, /* a table that nobody holds */
};

struct block {
	struct address_node node;
	size_t size;
	enum block_use use;
	struct queue *queue; /* while free: whose queued work may still touch it, or NULL */
	struct chunk *chunk;
	TAILQ_ENTRY(block) neighbours;
	LIST_ENTRY(block) bin;
};

struct chunk {
	char *address;
	size_t size;
	bool oversized; /* made for one request, and never split */
	TAILQ_HEAD(block_row, block) blocks;
	TAILQ_ENTRY(chunk) link;
};

LIST_HEAD(block_list, block);

struct heap {
	TAILQ_HEAD(, chunk) chunks;	   /* oldest first */
	struct block_list bins[HEAP_BINS]; /* free blocks, by the logarithm of their size */
	struct block_list oversized;	   /* free blocks that are a whole oversized chunk */
	struct block_list spare;	   /* records, so that a warm call needs no malloc */
	struct address_map used;
};

int heap_init(struct heap *heap);
/* Its chunks must have been removed. */
void heap_destroy(struct heap *heap);

int heap_add_chunk(struct heap *heap, void *address, size_t size, bool oversized);
void heap_remove_chunk(struct heap *heap, struct chunk *chunk);
struct chunk *heap_chunk_at(const struct heap *heap, const void *address);
bool chunk_is_idle(const struct chunk *chunk);

/* An oversized chunk serves only requests that would waste little of it. */
static inline bool heap_serves_whole(size_t chunk_size, size_t size)
{
	return chunk_size - size <= size / 16;
}

/* The best free block that no queue but @queue may still touch, or NULL. */
struct block *heap_take(struct heap *heap, size_t size, struct queue *queue, enum block_use use);
void heap_give_back(struct heap *heap, struct block *block, struct queue *queue);

static inline struct block *heap_used_block(const struct heap *heap, const void *address)
{
	return (struct block *)address_map_find(&heap->used, address);
}

/* Merges free neighbours that wait for the same queue, or for @queue and for none. */
void heap_merge(struct heap *heap, struct queue *queue);

#define heap_for_each_block(heap, chunk, block)                                                    \
	TAILQ_FOREACH(chunk, &(heap)->chunks, link)                                                \
		TAILQ_FOREACH(block, &(chunk)->blocks, neighbours)

#endif
