/* SPDX-License-Identifier: MIT */
/* Finds records by an address, without ever reading what lies there. */
#ifndef MEMORY_ADDRESS_MAP_H
#define MEMORY_ADDRESS_MAP_H

#include <stddef.h>

/* The first member of a record. */
struct address_node {
	void *address;
	struct address_node *next;
};

struct address_map {
	struct address_node **buckets;
	unsigned int bits;
	size_t count;
};

int address_map_init(struct address_map *map);
void address_map_destroy(struct address_map *map);
void address_map_add(struct address_map *map, struct address_node *node);
struct address_node *address_map_find(const struct address_map *map, const void *address);
/* Removes and gives the node, or NULL. */
struct address_node *address_map_take(struct address_map *map, const void *address);

#endif
