// SPDX-License-Identifier: MIT
#include "memory/address_map.h"

#include <stdlib.h>
#include "common/error.h"

#define FIRST_BITS 6
#define GOLDEN_RATIO 0x9e3779b97f4a7c15ULL

static struct address_node **bucket_of(const struct address_map *map, const void *address)
{
	return &map->buckets[(uintptr_t)address * GOLDEN_RATIO >> (64 - map->bits)];
}

static struct address_node **link_to(const struct address_map *map, const void *address)
{
	struct address_node **link = bucket_of(map, address);

	while (*link && (*link)->address != address)
		link = &(*link)->next;
	return link;
}

static void push(struct address_map *map, struct address_node *node)
{
	struct address_node **bucket = bucket_of(map, node->address);

	node->next = *bucket;
	*bucket = node;
}

static bool make_buckets(struct address_map *map, unsigned int bits)
{
	struct address_node **buckets = calloc((size_t)1 << bits, sizeof(void *));

	if (!buckets)
		return false;
	map->buckets = buckets;
	map->bits = bits;
	return true;
}

/* Without the memory to grow, the chains just get longer. */
static void grow(struct address_map *map)
{
	struct address_map old = *map;

	if (!make_buckets(map, old.bits + 1))
		return;
	for (size_t i = 0; i < (size_t)1 << old.bits; i++) {
		for (struct address_node *node = old.buckets[i], *next; node; node = next) {
			next = node->next;
			push(map, node);
		}
	}
	free(old.buckets);
}

int address_map_init(struct address_map *map)
{
	map->count = 0;
	return make_buckets(map, FIRST_BITS) ? 0 : fail(ENOMEM, "out of host memory");
}

void address_map_destroy(struct address_map *map)
{
	free(map->buckets);
}

void address_map_add(struct address_map *map, struct address_node *node)
{
	if (++map->count >> map->bits)
		grow(map);
	push(map, node);
}

struct address_node *address_map_find(const struct address_map *map, const void *address)
{
	return *link_to(map, address);
}

struct address_node *address_map_take(struct address_map *map, const void *address)
{
	struct address_node **link = link_to(map, address), *node = *link;

	if (node) {
		*link = node->next;
		map->count--;
	}
	return node;
}
