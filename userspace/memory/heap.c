// SPDX-License-Identifier: MIT
#include "memory/heap.h"

#include <stdlib.h>
#include <string.h>
#include "common/error.h"

int heap_init(struct heap *heap)
{
	memset(heap, 0, sizeof(*heap));
	TAILQ_INIT(&heap->chunks);
	return address_map_init(&heap->used);
}

void heap_destroy(struct heap *heap)
{
	for (struct block *block = LIST_FIRST(&heap->spare), *next; block; block = next) {
		next = LIST_NEXT(block, bin);
		free(block);
	}
	address_map_destroy(&heap->used);
}

static unsigned int bin_of(size_t size)
{
	return HEAP_BINS - 1 - __builtin_clzll(size);
}

static void file_block(struct heap *heap, struct block *block)
{
	struct block_list *list =
		block->chunk->oversized ? &heap->oversized : &heap->bins[bin_of(block->size)];

	LIST_INSERT_HEAD(list, block, bin);
}

static struct block *new_block(struct heap *heap, struct chunk *chunk, void *address, size_t size)
{
	struct block *block = LIST_FIRST(&heap->spare);

	if (block)
		LIST_REMOVE(block, bin);
	else
		block = malloc(sizeof(*block));
	if (!block)
		return NULL;
	*block = (struct block){ .node.address = address, .size = size, .chunk = chunk };
	file_block(heap, block);
	return block;
}

static void retire_block(struct heap *heap, struct block *block)
{
	if (block->use == BLOCK_FREE)
		LIST_REMOVE(block, bin);
	else
		address_map_take(&heap->used, block->node.address);
	TAILQ_REMOVE(&block->chunk->blocks, block, neighbours);
	LIST_INSERT_HEAD(&heap->spare, block, bin);
}

int heap_add_chunk(struct heap *heap, void *address, size_t size, bool oversized)
{
	struct chunk *chunk = malloc(sizeof(*chunk));
	struct block *block;

	if (!chunk)
		return fail(ENOMEM, "out of host memory");
	*chunk = (struct chunk){ .address = address, .size = size, .oversized = oversized };
	block = new_block(heap, chunk, address, size);
	if (!block) {
		free(chunk);
		return fail(ENOMEM, "out of host memory");
	}
	TAILQ_INIT(&chunk->blocks);
	TAILQ_INSERT_HEAD(&chunk->blocks, block, neighbours);
	TAILQ_INSERT_TAIL(&heap->chunks, chunk, link);
	return 0;
}

void heap_remove_chunk(struct heap *heap, struct chunk *chunk)
{
	while (!TAILQ_EMPTY(&chunk->blocks))
		retire_block(heap, TAILQ_FIRST(&chunk->blocks));
	TAILQ_REMOVE(&heap->chunks, chunk, link);
	free(chunk);
}

struct chunk *heap_chunk_at(const struct heap *heap, const void *address)
{
	struct chunk *chunk;

	TAILQ_FOREACH(chunk, &heap->chunks, link)
		if ((uintptr_t)address - (uintptr_t)chunk->address < chunk->size)
			return chunk;
	return NULL;
}

bool chunk_is_idle(const struct chunk *chunk)
{
	const struct block *first = TAILQ_FIRST(&chunk->blocks);

	return first->use == BLOCK_FREE && !first->queue && first->size == chunk->size;
}

static bool is_free_for(const struct block *block, const struct queue *queue)
{
	return block->use == BLOCK_FREE && (!block->queue || block->queue == queue);
}

static struct block *best_in(struct block_list *list, size_t size, const struct queue *queue)
{
	struct block *block, *best = NULL;

	LIST_FOREACH(block, list, bin) {
		if (block->size < size || !is_free_for(block, queue))
			continue;
		if (block->size == size)
			return block;
		if (!best || block->size < best->size)
			best = block;
	}
	return best;
}

static struct block *best_fit(struct heap *heap, size_t size, const struct queue *queue)
{
	struct block *block = best_in(&heap->oversized, size, queue);

	if (block && heap_serves_whole(block->size, size))
		return block;
	block = NULL;
	for (unsigned int bin = bin_of(size); !block && bin < HEAP_BINS; bin++)
		block = best_in(&heap->bins[bin], size, queue);
	return block;
}

/* Without a record for the rest, the block stays whole. */
static void split(struct heap *heap, struct block *block, size_t size)
{
	struct block *rest = new_block(heap, block->chunk, (char *)block->node.address + size,
				       block->size - size);

	if (!rest)
		return;
	rest->queue = block->queue;
	block->size = size;
	TAILQ_INSERT_AFTER(&block->chunk->blocks, block, rest, neighbours);
}

struct block *heap_take(struct heap *heap, size_t size, struct queue *queue, enum block_use use)
{
	struct block *block = best_fit(heap, size, queue);

	if (!block)
		return NULL;
	LIST_REMOVE(block, bin);
	if (block->size > size && !block->chunk->oversized)
		split(heap, block, size);
	block->use = use;
	block->queue = NULL;
	address_map_add(&heap->used, &block->node);
	return block;
}

/* Swallows the next block, if both are free and may share a queue. */
static bool merge_next(struct heap *heap, struct block *block, struct queue *queue)
{
	struct block *next = TAILQ_NEXT(block, neighbours);

	if (!next || block->use != BLOCK_FREE || next->use != BLOCK_FREE)
		return false;
	if (block->queue != next->queue) {
		if (!is_free_for(block, queue) || !is_free_for(next, queue))
			return false;
		block->queue = queue;
	}
	LIST_REMOVE(block, bin);
	block->size += next->size;
	file_block(heap, block);
	retire_block(heap, next);
	return true;
}

/*
 * A block that waits for a queue stays apart from one that doesn't. Otherwise a
 * small free would keep the rest of its chunk from every other queue.
 */
void heap_give_back(struct heap *heap, struct block *block, struct queue *queue)
{
	struct block *previous = TAILQ_PREV(block, block_row, neighbours);

	address_map_take(&heap->used, block->node.address);
	block->use = BLOCK_FREE;
	block->queue = queue;
	file_block(heap, block);
	merge_next(heap, block, NULL);
	if (previous)
		merge_next(heap, previous, NULL);
}

void heap_merge(struct heap *heap, struct queue *queue)
{
	struct chunk *chunk;
	struct block *block;

	heap_for_each_block(heap, chunk, block)
		while (merge_next(heap, block, queue))
			continue;
}
