/* SPDX-License-Identifier: MIT */
/* The host's cards, and the lock files that bellperson keeps for them. */
#ifndef GPUSCHED_DISCOVERY_H
#define GPUSCHED_DISCOVERY_H

#include <gpusched/claim.h>

/* For gpusched_discover(): also list the cards that only libdrm finds. They have no UUID. */
#define GPUSCHED_DISCOVER_DRM_ONLY 1u

/**
 * gpusched_discover() - list the cards of this host, without making a CUDA context
 * @flags: 0 or %GPUSCHED_DISCOVER_DRM_ONLY
 * @cards: receives them, CUDA's first and in its order, each with @id %GPUSCHED_NO_CARD
 * @capacity: room at @cards
 *
 * The driver shows only the cards in CUDA_VISIBLE_DEVICES. A host without the
 * driver or without libdrm has none of that kind.
 *
 * Return: their count; -EIO if the driver is there but fails; -ENOSPC if they don't fit.
 */
GPUSCHED_API int gpusched_discover(unsigned int flags, struct gpusched_card *cards,
				   size_t capacity);

/**
 * gpusched_virtual_card() - describe a virtual card of 16 GiB
 * @index: gives its @id and its UUID
 * @card: receives it
 */
GPUSCHED_API void gpusched_virtual_card(uint32_t index, struct gpusched_card *card);

enum gpusched_lock_file {
	GPUSCHED_LOCK_FILE_ALL_CARDS,
	GPUSCHED_LOCK_FILE_ONE_CARD,
	GPUSCHED_LOCK_FILE_PRIORITY,
};

/**
 * gpusched_lock_file_path() - where bellperson keeps a lock file: in $TMPDIR, else /tmp
 * @file: which one
 * @card: for %GPUSCHED_LOCK_FILE_ONE_CARD; otherwise not read
 * @path: receives the path
 * @size: room at @path
 *
 * Return: 0 or -ENAMETOOLONG.
 */
GPUSCHED_API int gpusched_lock_file_path(enum gpusched_lock_file file,
					 const struct gpusched_card *card, char *path, size_t size);

#endif
