/* SPDX-License-Identifier: MIT */
/* bellperson's lock files: who holds them, and making them so that every user can. */
#ifndef CTL_LOCK_FILES_H
#define CTL_LOCK_FILES_H

#include <gpusched/discovery.h>
#include <limits.h>
#include <sys/stat.h>
#include <sys/types.h>
#include "snapshot.h"

struct lock_file {
	enum gpusched_lock_file kind;
	uint32_t card;
	char path[PATH_MAX];
	bool exists;
	struct stat file;
	/* Claims share these files, so only an exclusive lock is an old prover's. */
	bool held;
	pid_t pid; /* 0 if the holder can't be seen from here */
};

struct lock_files {
	size_t count;
	struct lock_file files[GPUSCHED_MAX_CARDS + 2];
};

/* Lists the files for these cards in the caller's TMPDIR, with their holders. It takes no lock. */
void lock_files_read(const struct gpusched_card_entry *cards, size_t count,
		     struct lock_files *locks);

bool lock_file_holds(const struct lock_file *lock, uint32_t card);

/* Whether any user's prover can open it for writing, also under fs.protected_regular. */
bool lock_file_is_open_to_all(const struct lock_file *lock);

/* For root. Gives 0, or -errno with a message. */
int lock_file_open_to_all(const struct lock_file *lock);

#endif
