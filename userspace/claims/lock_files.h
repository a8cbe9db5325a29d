/* SPDX-License-Identifier: MIT */
/* What one claim holds of bellperson's lock files. */
#ifndef CLAIMS_LOCK_FILES_H
#define CLAIMS_LOCK_FILES_H

#include <gpusched/claim.h>

struct lock_files {
	int shared[1 + GPUSCHED_CARDS_MAX];
	size_t shared_count;
	int priority; /* held to make old provers give way, or -1 */
};

#define LOCK_FILES_INIT ((struct lock_files){ .priority = -1 })

/*
 * Takes the file for all cards and each card's own, or none of them. Returns 0;
 * -EBUSY, with bit i of @taken set if an old prover has cards[i]; or -errno.
 */
int lock_files_take(struct lock_files *files, const struct gpusched_card *cards, size_t count,
		    uint64_t *taken);
void lock_files_drop(struct lock_files *files);

bool priority_file_is_taken(void);
void priority_file_take(struct lock_files *files);
void priority_file_drop(struct lock_files *files);

/* In a forked child: closes its copies, and leaves the parent's locks alone. */
void lock_files_disown(struct lock_files *files);

#endif
