// SPDX-License-Identifier: MIT
/* System calls that the library and the broker both use. */
#include "claims/descriptors.h"

#include <errno.h>
#include <gpusched/claim.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <unistd.h>
#include "common/util.h"

#define SHORT_MESSAGE 1024

union fd_control {
	char bytes[CMSG_SPACE(sizeof(int))];
	struct cmsghdr header;
};

void close_once(int *fd)
{
	int old = *fd;

	*fd = -1;
	if (old >= 0)
		close(old);
}

/* Copying a short message costs less than the two more structs that sendmsg() reads. */
static bool join(const struct iovec *parts, size_t count, char *joined, size_t *size)
{
	*size = 0;
	for (size_t i = 0; i < count; *size += parts[i++].iov_len) {
		if (parts[i].iov_len > SHORT_MESSAGE - *size)
			return false;
		if (parts[i].iov_len)
			memcpy(joined + *size, parts[i].iov_base, parts[i].iov_len);
	}
	return true;
}

ssize_t send_with_fd(int socket, struct iovec *parts, size_t count, int passed)
{
	struct msghdr message = { .msg_iov = parts, .msg_iovlen = count };
	union fd_control control = { { 0 } };
	char joined[SHORT_MESSAGE];
	ssize_t sent;
	size_t size;

	if (passed >= 0) {
		control.header.cmsg_len = CMSG_LEN(sizeof(passed));
		control.header.cmsg_level = SOL_SOCKET;
		control.header.cmsg_type = SCM_RIGHTS;
		memcpy(CMSG_DATA(&control.header), &passed, sizeof(passed));
		message.msg_control = &control;
		message.msg_controllen = sizeof(control);
	}
	if (passed < 0 && join(parts, count, joined, &size))
		sent = send(socket, joined, size, MSG_NOSIGNAL | MSG_DONTWAIT);
	else
		sent = sendmsg(socket, &message, MSG_NOSIGNAL | MSG_DONTWAIT);
	return sent < 0 ? -errno : sent;
}

ssize_t receive_with_fd(int socket, void *buffer, size_t size, int flags, int *passed)
{
	struct iovec part = { buffer, size };
	union fd_control control;
	struct msghdr message = { .msg_iov = &part,
				  .msg_iovlen = 1,
				  .msg_control = &control,
				  .msg_controllen = CMSG_LEN(sizeof(int)) };
	ssize_t received = recvmsg(socket, &message, MSG_CMSG_CLOEXEC | flags);
	int fd;

	if (received < 0)
		return -errno;
	if (message.msg_controllen < CMSG_LEN(sizeof(fd)) || control.header.cmsg_type != SCM_RIGHTS)
		return received;
	memcpy(&fd, CMSG_DATA(&control.header), sizeof(fd));
	if (*passed < 0)
		*passed = fd;
	else
		close(fd);
	return received;
}

static struct timespec to_timespec(uint64_t ns)
{
	return (struct timespec){ (time_t)earlier(ns / SECOND, INT32_MAX), (long)(ns % SECOND) };
}

int wait_readable(int fd, uint64_t deadline)
{
	struct pollfd watched = { .fd = fd, .events = POLLIN };
	uint64_t now = monotonic_ns();
	struct timespec left = to_timespec(deadline > now ? deadline - now : 0);
	int ready = ppoll(&watched, 1, deadline == GPUSCHED_FOREVER ? NULL : &left, NULL);

	if (ready < 0)
		return -EINTR;
	return ready ? 0 : -ETIMEDOUT;
}

void timer_set(int timer, uint64_t deadline)
{
	struct itimerspec setting = { 0 };

	if (deadline != GPUSCHED_FOREVER)
		setting.it_value = to_timespec(deadline ? deadline : 1);
	timerfd_settime(timer, TFD_TIMER_ABSTIME, &setting, NULL);
}

int open_pidfd(pid_t pid)
{
	int fd = (int)syscall(SYS_pidfd_open, pid, 0);

	return fd < 0 ? -errno : fd;
}

uint64_t own_namespace(const char *kind)
{
	struct stat status;
	char path[64];

	snprintf(path, sizeof(path), "/proc/self/ns/%s", kind);
	return stat(path, &status) == 0 ? status.st_ino : 0;
}

uint64_t gpusched_deadline_after(double seconds)
{
	if (!(seconds > 0))
		return GPUSCHED_NO_WAIT;
	if (seconds >= INT32_MAX)
		return GPUSCHED_FOREVER;
	return monotonic_ns() + (uint64_t)(seconds * 1e9);
}
