/* SPDX-License-Identifier: MIT */
#ifndef CLAIMS_DESCRIPTORS_H
#define CLAIMS_DESCRIPTORS_H

#include <stdint.h>
#include <sys/types.h>
#include <sys/uio.h>

#define MILLISECOND ((uint64_t)1000000)
#define SECOND (1000 * MILLISECOND)

static inline uint64_t earlier(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

/* Closes *fd unless it is negative, and makes it so. */
void close_once(int *fd);

/* These return what the system call does, or -errno. A negative @passed sends none. */
ssize_t send_with_fd(int socket, struct iovec *parts, size_t count, int passed);
/* Stores a descriptor that came along in *passed, if that is negative; closes any other. */
ssize_t receive_with_fd(int socket, void *buffer, size_t size, int flags, int *passed);

/* Returns 0, -ETIMEDOUT or -EINTR. With a negative @fd it only sleeps. */
int wait_readable(int fd, uint64_t deadline);

/* Makes a timerfd fire at @deadline, or never. It clears an earlier firing. */
void timer_set(int timer, uint64_t deadline);

int open_pidfd(pid_t pid);

/* The inode number of one of this process's namespaces, such as "pid"; or 0. */
uint64_t own_namespace(const char *kind);

#endif
