/* SPDX-License-Identifier: MIT */
/* Where pools get their chunks. */
#ifndef MEMORY_SYSTEM_H
#define MEMORY_SYSTEM_H

#include "device/card.h"

/* @card is the one that the memory lies on, or is pinned for. */
struct system_allocator {
	const char *name;
	bool on_card;
	int (*allocate)(struct card *card, size_t size, void **address);
	void (*release)(struct card *card, void *address, size_t size);
};

extern const struct system_allocator host_allocator;
extern const struct system_allocator locked_allocator;
extern const struct system_allocator pinned_allocator;
extern const struct system_allocator device_allocator;

#endif
