// SPDX-License-Identifier: MIT
#include "broker/lifeline.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include "common/util.h"

/* A number is the locked byte's offset: bits of the file's inode, then bits of the time. */
#define TIME_BITS 42
#define INODE_MASK ((1u << 20) - 1)
#define OPEN_FLAGS (O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK)

static uint64_t file_tag(int fd)
{
	struct stat status;

	return fstat(fd, &status) == 0 ? (status.st_ino & INODE_MASK) + 1 : 0;
}

int lifeline_make(const char *path, uint64_t *number)
{
	struct flock lock = { .l_type = F_RDLCK, .l_len = 1 };
	int fd = open(path, OPEN_FLAGS | O_CREAT, 0600);
	int error;

	if (fd < 0)
		return -errno;
	*number = file_tag(fd) << TIME_BITS | (monotonic_ns() & (((uint64_t)1 << TIME_BITS) - 1));
	lock.l_start = (off_t)*number;
	if (fcntl(fd, F_OFD_SETLK, &lock) == 0)
		return fd;
	error = -errno;
	close(fd);
	return error;
}

enum lifeline_state lifeline_check(const char *path, uint64_t number)
{
	struct flock lock = { .l_type = F_WRLCK, .l_start = (off_t)number, .l_len = 1 };
	enum lifeline_state state = LIFELINE_UNKNOWN;
	int fd = number ? open(path, OPEN_FLAGS) : -1;

	if (fd < 0)
		return state;
	if (file_tag(fd) == number >> TIME_BITS && fcntl(fd, F_OFD_GETLK, &lock) == 0)
		state = lock.l_type == F_UNLCK ? LIFELINE_DROPPED : LIFELINE_HELD;
	close(fd);
	return state;
}
