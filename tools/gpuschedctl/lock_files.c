// SPDX-License-Identifier: MIT
#include "lock_files.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <unistd.h>
#include "common/error.h"
#include "process.h"

/* PROC_PID_INIT_INO, which the kernel has never changed. */
#define INITIAL_PID_NAMESPACE 0xeffffffcU

#define OPEN_FLAGS (O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)

struct exclusive_lock {
	pid_t pid;
	dev_t device;
	ino_t inode;
};

/* Reads on in /proc/locks or an fdinfo file: "1: FLOCK  ADVISORY  WRITE 1234 fe:01:5678 0 EOF". */
static bool next_exclusive_lock(FILE *list, struct exclusive_lock *lock)
{
	char line[256];

	while (fgets(line, sizeof(line), list)) {
		char *field = strstr(line, " WRITE ");
		unsigned long major, minor;

		/* A waiter has "->" before the word. */
		if (!field || !strstr(line, ": FLOCK "))
			continue;
		lock->pid = (pid_t)strtol(field + strlen(" WRITE "), &field, 10);
		major = strtoul(field, &field, 16);
		minor = strtoul(field + (*field == ':'), &field, 16);
		lock->device = makedev(major, minor);
		lock->inode = strtoull(field + (*field == ':'), NULL, 10);
		return true;
	}
	return false;
}

static bool descriptor_has_lock(pid_t pid, const char *descriptor)
{
	struct exclusive_lock lock;
	char path[PATH_MAX];
	FILE *info;
	bool found;

	snprintf(path, sizeof(path), "/proc/%d/fdinfo/%s", pid, descriptor);
	info = fopen(path, "re");
	if (!info)
		return false;
	found = next_exclusive_lock(info, &lock);
	fclose(info);
	return found;
}

static bool is_file(const struct lock_file *lock, const struct stat *file)
{
	return lock->exists && lock->file.st_dev == file->st_dev &&
	       lock->file.st_ino == file->st_ino;
}

/* Looks at names first, since stat() on another's file can hang with its file system. */
static bool leads_to_lock_file(DIR *folder, const char *descriptor, struct stat *file)
{
	char target[PATH_MAX];
	ssize_t length = readlinkat(dirfd(folder), descriptor, target, sizeof(target));

	return length > 0 && memmem(target, (size_t)length, "/bellman.", strlen("/bellman.")) &&
	       !fstatat(dirfd(folder), descriptor, file, 0);
}

static void search_process(pid_t pid, struct lock_files *locks)
{
	char path[32];
	DIR *folder;

	snprintf(path, sizeof(path), "/proc/%d/fd", pid);
	folder = opendir(path);
	if (!folder)
		return;
	for (struct dirent *entry; (entry = readdir(folder));) {
		struct stat file;

		if (!leads_to_lock_file(folder, entry->d_name, &file))
			continue;
		for (struct lock_file *lock = locks->files; lock < locks->files + locks->count;
		     lock++) {
			if (!lock->pid && is_file(lock, &file) &&
			    descriptor_has_lock(pid, entry->d_name)) {
				lock->held = true;
				lock->pid = pid;
			}
		}
	}
	closedir(folder);
}

static void search_processes(struct lock_files *locks)
{
	DIR *proc = opendir("/proc");

	if (!proc)
		return;
	for (pid_t pid; (pid = process_next(proc));)
		search_process(pid, locks);
	closedir(proc);
}

/*
 * Gives whether open descriptors must be searched too. /proc/locks names who
 * took a lock, who may have died and left it to a child; and on btrfs and
 * overlayfs it has another device number than stat().
 */
static bool read_proc_locks(struct lock_files *locks)
{
	FILE *list = fopen("/proc/locks", "re");
	struct exclusive_lock found;
	struct process process;
	bool in_doubt = false;

	if (!list)
		return true;
	while (next_exclusive_lock(list, &found)) {
		for (struct lock_file *lock = locks->files; lock < locks->files + locks->count;
		     lock++) {
			if (!lock->exists || lock->file.st_ino != found.inode)
				continue;
			if (lock->file.st_dev == found.device) {
				lock->held = true;
				if (process_read(found.pid, &process) && process.state != 'Z')
					lock->pid = found.pid;
			}
			in_doubt |= !lock->pid;
		}
	}
	fclose(list);
	return in_doubt;
}

/* There, /proc/locks leaves out the locks whose taker has died. */
static bool in_inner_pid_namespace(void)
{
	struct stat namespace;

	return stat("/proc/self/ns/pid", &namespace) || namespace.st_ino != INITIAL_PID_NAMESPACE;
}

static bool add_file(struct lock_files *locks, enum gpusched_lock_file kind,
		     const struct gpusched_card_entry *entry)
{
	struct lock_file *lock = &locks->files[locks->count];
	struct gpusched_card card = { .id = GPUSCHED_NO_CARD };

	if (entry)
		gpusched_card_from_entry(entry, &card);
	*lock = (struct lock_file){ .kind = kind, .card = card.id };
	if (gpusched_lock_file_path(kind, &card, lock->path, sizeof(lock->path)))
		return false;
	locks->count++;
	lock->exists = !lstat(lock->path, &lock->file);
	return lock->exists;
}

/* An urgent claim may take the priority file too, and adds a record lock to say so. */
static bool is_held_by_a_claim(const struct lock_file *lock)
{
	struct flock mark = { .l_type = F_WRLCK, .l_len = 1 };
	int file = open(lock->path, OPEN_FLAGS);
	bool marked = file >= 0 && !fcntl(file, F_OFD_GETLK, &mark) && mark.l_type != F_UNLCK;

	if (file >= 0)
		close(file);
	return marked;
}

void lock_files_read(const struct gpusched_card_entry *cards, size_t count,
		     struct lock_files *locks)
{
	bool any;

	locks->count = 0;
	any = add_file(locks, GPUSCHED_LOCK_FILE_ALL_CARDS, NULL);
	any |= add_file(locks, GPUSCHED_LOCK_FILE_PRIORITY, NULL);
	for (size_t i = 0; i < count; i++)
		any |= add_file(locks, GPUSCHED_LOCK_FILE_ONE_CARD, &cards[i]);
	if (any && (read_proc_locks(locks) || in_inner_pid_namespace()))
		search_processes(locks);
	for (struct lock_file *lock = locks->files; lock < locks->files + locks->count; lock++)
		if (lock->held && lock->kind == GPUSCHED_LOCK_FILE_PRIORITY)
			lock->held = !is_held_by_a_claim(lock);
}

bool lock_file_holds(const struct lock_file *lock, uint32_t card)
{
	return lock->held && (lock->kind == GPUSCHED_LOCK_FILE_ALL_CARDS || lock->card == card);
}

bool lock_file_is_open_to_all(const struct lock_file *lock)
{
	return lock->exists && S_ISREG(lock->file.st_mode) && !lock->file.st_uid &&
	       (lock->file.st_mode & 0666) == 0666;
}

/* A file that exists is mended in place: replacing it would admit a second holder. */
int lock_file_open_to_all(const struct lock_file *lock)
{
	int file = open(lock->path, OPEN_FLAGS | O_CREAT | O_EXCL, 0666);
	struct stat found;
	int err = 0;

	if (file < 0 && errno == EEXIST)
		file = open(lock->path, OPEN_FLAGS);
	if (file < 0 && errno == ELOOP)
		return fail(ELOOP, "%s is a symbolic link, and was left alone", lock->path);
	if (file < 0)
		return fail(errno, "can't make %s: %m", lock->path);
	/* A second name could be that of any file on the host. */
	if (fstat(file, &found) || !S_ISREG(found.st_mode) || found.st_nlink != 1 || found.st_size)
		err = fail(EINVAL, "%s is not an empty file with one name, and was left alone",
			   lock->path);
	else if (fchown(file, 0, 0) || fchmod(file, 0666))
		err = fail(errno, "can't open %s to all users: %m", lock->path);
	close(file);
	return err;
}
