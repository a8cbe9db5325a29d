/* SPDX-License-Identifier: MIT */
/* Copies within host memory by several threads: one moves a tenth of what PCIe carries. */
#ifndef DEVICE_HOST_COPY_H
#define DEVICE_HOST_COPY_H

#include <stdbool.h>
#include "device/workers.h"

/* Items of @item_size bytes, @stride apart, read as if packed. Equal sizes mean plain bytes. */
struct items {
	const void *data;
	size_t item_size;
	size_t stride;
};

static inline struct items plain_bytes(const void *data)
{
	return (struct items){ .data = data, .item_size = 1, .stride = 1 };
}

struct host_copy {
	void *to;
	struct items from;
	size_t offset; /* in the packed bytes of @from */
	size_t size;
	unsigned int threads; /* at most; 0 means all */
	bool bypass_cache;
};

void host_gather(struct workers *workers, const struct host_copy *copy);
void host_copy(struct workers *workers, void *to, const void *from, size_t size);
/* Takes the page faults of memory whose contents don't matter. */
void host_prefault(struct workers *workers, void *memory, size_t size);

#endif
