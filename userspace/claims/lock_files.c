// SPDX-License-Identifier: MIT
/*
 * Old provers take LOCK_EX and we take LOCK_SH, so they and we exclude each
 * other while our own claims never meet here. No file is ever unlinked, and no
 * symbolic link is followed.
 */
#include "claims/lock_files.h"

#include <fcntl.h>
#include <gpusched/discovery.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include "claims/card.h"
#include "claims/environment.h"
#include "common/error.h"

/* O_NONBLOCK, in case someone left a FIFO there. */
#define OPEN_FLAGS (O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY)
#define PATH_SIZE 4096

/* Without printf where it can be, since a waiter does this between its grant and its work. */
int gpusched_lock_file_path(enum gpusched_lock_file file, const struct gpusched_card *card,
			    char *path, size_t size)
{
	const char *directory = environment_or("TMPDIR", "/tmp");
	const char *name = "/bellman.gpu.lock.", *id = "";
	struct pci_address pci;
	char slot[24];

	if (file == GPUSCHED_LOCK_FILE_PRIORITY) {
		name = "/bellman.priority.lock";
	} else if (file == GPUSCHED_LOCK_FILE_ALL_CARDS) {
		name = "/bellman.gpu.lock";
	} else if (card && card->has_uuid) {
		id = card->uuid + strlen("GPU-");
	} else if (card && pci_address_parse(card->pci, &pci)) {
		snprintf(slot, sizeof(slot), "%02x:%02x", pci.bus, pci.device);
		id = slot;
	} else {
		return fail(EINVAL, "a card without a UUID or a PCI address has no lock file");
	}
	if (strlen(directory) + strlen(name) + strlen(id) >= size)
		return fail(ENAMETOOLONG, "TMPDIR is too long to hold a lock file");
	stpcpy(stpcpy(stpcpy(path, directory), name), id);
	return 0;
}

/* Returns a descriptor or -errno. O_CREAT comes second, as fs.protected_regular refuses it. */
static int open_lock_file(enum gpusched_lock_file file, const struct gpusched_card *card,
			  bool create)
{
	char path[PATH_SIZE];
	int fd = gpusched_lock_file_path(file, card, path, sizeof(path));

	if (fd)
		return fd;
	fd = open(path, OPEN_FLAGS);
	if (fd < 0 && errno == ENOENT && create) {
		fd = open(path, OPEN_FLAGS | O_CREAT | O_EXCL, 0666);
		if (fd >= 0)
			fchmod(fd, 0666); /* whatever the umask: old provers open it to write */
		else if (errno == EEXIST)
			fd = open(path, OPEN_FLAGS);
	}
	return fd < 0 ? -errno : fd;
}

/* A child made without fork()'s handlers may share the file, so closing is not enough. */
static void unlock_and_close(int fd)
{
	flock(fd, LOCK_UN);
	close(fd);
}

/*
 * A file that we can't open is passed over: otherwise anyone could stop every
 * prover with a link or a mode, which is the fault that claims are there to mend.
 */
static int take_shared(struct lock_files *files, const struct gpusched_card *card)
{
	int fd = open_lock_file(card ? GPUSCHED_LOCK_FILE_ONE_CARD : GPUSCHED_LOCK_FILE_ALL_CARDS,
				card, true);

	if (fd == -EMFILE || fd == -ENFILE || fd == -ENOMEM)
		return fail(-fd, "can't open bellperson's lock file: %s", strerror(-fd));
	if (fd < 0)
		return 0;
	if (flock(fd, LOCK_SH | LOCK_NB) != 0) {
		bool taken = errno == EWOULDBLOCK;

		close(fd);
		return taken ? -EBUSY : 0;
	}
	files->shared[files->shared_count++] = fd;
	return 0;
}

int lock_files_take(struct lock_files *files, const struct gpusched_card *cards, size_t count,
		    uint64_t *taken)
{
	int error = take_shared(files, NULL);

	*taken = error == -EBUSY ? UINT64_MAX : 0;
	for (size_t i = 0; !error && i < count; i++) {
		error = take_shared(files, &cards[i]);
		if (error == -EBUSY)
			*taken |= (uint64_t)1 << i;
	}
	if (error)
		lock_files_drop(files);
	return error;
}

void lock_files_drop(struct lock_files *files)
{
	while (files->shared_count)
		unlock_and_close(files->shared[--files->shared_count]);
}

static bool is_locked(int fd)
{
	return flock(fd, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

/*
 * An urgent claim marks its hold on the priority file with a record lock, which
 * flock doesn't see. Other claims leave it to the arbiter who gives way to that one.
 */
static bool is_marked(int fd)
{
	struct flock mark = { .l_type = F_WRLCK, .l_len = 1 };

	return fcntl(fd, F_OFD_GETLK, &mark) == 0 && mark.l_type != F_UNLCK;
}

bool priority_file_is_taken(void)
{
	int fd = open_lock_file(GPUSCHED_LOCK_FILE_PRIORITY, NULL, false);
	bool taken;

	if (fd < 0)
		return false;
	taken = is_locked(fd) && !is_marked(fd);
	unlock_and_close(fd);
	return taken;
}

void priority_file_take(struct lock_files *files)
{
	struct flock mark = { .l_type = F_RDLCK, .l_len = 1 };
	int fd;

	if (files->priority >= 0)
		return;
	fd = open_lock_file(GPUSCHED_LOCK_FILE_PRIORITY, NULL, true);
	if (fd < 0)
		return;
	/* The mark comes first, and never covers an old prover's hold. */
	if (!is_locked(fd) && fcntl(fd, F_OFD_SETLK, &mark) == 0 &&
	    flock(fd, LOCK_EX | LOCK_NB) == 0)
		files->priority = fd;
	else
		unlock_and_close(fd);
}

void priority_file_drop(struct lock_files *files)
{
	if (files->priority >= 0)
		unlock_and_close(files->priority);
	files->priority = -1;
}

void lock_files_disown(struct lock_files *files)
{
	while (files->shared_count)
		close(files->shared[--files->shared_count]);
	if (files->priority >= 0)
		close(files->priority);
	files->priority = -1;
}
