/* SPDX-License-Identifier: MIT */
#ifndef COMMON_SIZED_H
#define COMMON_SIZED_H

#include <string.h>
#include "common/error.h"

/*
 * Copies a caller's struct that starts with a size_t of its size. One from an
 * older header is padded with zeros; one from a newer header must leave at
 * zero what this version doesn't know.
 */
static inline int copy_sized(void *ours, size_t our_size, const void *theirs, const char *name)
{
	const unsigned char *bytes = theirs;
	size_t size;

	if (!theirs)
		return fail(EINVAL, "struct %s is NULL", name);
	memcpy(&size, theirs, sizeof(size));
	if (size < sizeof(size) || size > 4096)
		return fail(EINVAL, "struct %s has size %zu: set it to the sizeof", name, size);
	for (size_t i = our_size; i < size; i++)
		if (bytes[i])
			return fail(E2BIG, "struct %s sets a field that this version lacks", name);
	memset(ours, 0, our_size);
	memcpy(ours, theirs, size < our_size ? size : our_size);
	return 0;
}

#endif
