/* SPDX-License-Identifier: MIT */
#ifndef COMMON_EXTENT_H
#define COMMON_EXTENT_H

#include "common/error.h"

/* Refuses @count items from index @first whose end, in bytes, no array could reach. */
static inline int check_extent(size_t first, size_t count, size_t item_size, const char *items)
{
	size_t most = PTRDIFF_MAX / item_size;

	if (first > most || count > most - first)
		return fail(EINVAL, "%zu %s from index %zu exceed the address space", count, items,
			    first);
	return 0;
}

#endif
