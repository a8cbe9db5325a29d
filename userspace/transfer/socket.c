// SPDX-License-Identifier: MIT
#include "transfer/socket.h"

#include <netinet/tcp.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include "common/error.h"

#define SOCKET_FLAGS (SOCK_CLOEXEC | SOCK_NONBLOCK)

union descriptor_room {
	struct cmsghdr header;
	char bytes[CMSG_SPACE(sizeof(int))];
};

void close_descriptor(int *descriptor)
{
	if (*descriptor >= 0)
		close(*descriptor);
	*descriptor = -1;
}

int wait_for_descriptor(int descriptor, short events, uint64_t deadline)
{
	struct pollfd wanted = { .fd = descriptor, .events = events };

	for (uint64_t now = monotonic_ns(); now < deadline; now = monotonic_ns()) {
		struct timespec left = to_timespec(deadline - now);

		if (ppoll(&wanted, 1, &left, NULL) > 0)
			return 0;
	}
	return -ETIMEDOUT;
}

static void enable(int socket, int level, int option)
{
	setsockopt(socket, level, option, &(int){ 1 }, sizeof(int));
}

static int abandon(int socket, int error)
{
	close(socket);
	return error;
}

/* A rank that was killed leaves its path behind. Anything else there is not ours to remove. */
static void remove_stale_path(const struct address *address)
{
	struct stat status;
	int probe;

	if (lstat(address->local.sun_path, &status) || !S_ISSOCK(status.st_mode))
		return;
	probe = socket_connect(address, 0);
	if (probe == -ECONNREFUSED)
		unlink(address->local.sun_path);
	close_descriptor(&probe);
}

int socket_listen(struct address *address)
{
	int listener = socket(address->any.sa_family, SOCK_STREAM | SOCKET_FLAGS, 0);
	socklen_t size = sizeof(address->local);

	if (listener < 0)
		return negative_errno(errno);
	if (address_is_ip(address))
		enable(listener, SOL_SOCKET, SO_REUSEADDR);
	else if (address->local.sun_path[0])
		remove_stale_path(address);
	if (bind(listener, &address->any, address->size) || listen(listener, SOMAXCONN) ||
	    getsockname(listener, &address->any, &size))
		return abandon(listener, negative_errno(errno));
	address->size = size;
	return listener;
}

int socket_accept(int listener)
{
	int accepted = accept4(listener, NULL, NULL, SOCKET_FLAGS);

	if (accepted < 0)
		return negative_errno(errno);
	enable(accepted, IPPROTO_TCP, TCP_NODELAY);
	return accepted;
}

int socket_connect(const struct address *address, uint64_t deadline)
{
	int connection = socket(address->any.sa_family, SOCK_STREAM | SOCKET_FLAGS, 0), error;

	if (connection < 0)
		return negative_errno(errno);
	enable(connection, IPPROTO_TCP, TCP_NODELAY);
	if (!connect(connection, &address->any, address->size))
		return connection;
	if (errno != EINPROGRESS)
		return abandon(connection, negative_errno(errno));

	error = wait_for_descriptor(connection, POLLOUT, deadline);
	if (error)
		return abandon(connection, error);
	getsockopt(connection, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){ sizeof(error) });
	return error ? abandon(connection, negative_errno(error)) : connection;
}

static int wait_to_retry(int socket, short events, uint64_t deadline)
{
	if (errno == EAGAIN || errno == EINTR)
		return wait_for_descriptor(socket, events, deadline);
	return errno == EPIPE ? -ECONNRESET : negative_errno(errno);
}

int socket_write(int socket, const void *data, size_t size, int descriptor, uint64_t deadline)
{
	union descriptor_room room = { .header = { .cmsg_len = CMSG_LEN(sizeof(int)),
						   .cmsg_level = SOL_SOCKET,
						   .cmsg_type = SCM_RIGHTS } };
	int error = 0;

	memcpy(CMSG_DATA(&room.header), &descriptor, sizeof(descriptor));
	for (size_t done = 0; done < size && !error;) {
		struct iovec rest = { (char *)data + done, size - done };
		struct msghdr message = { .msg_iov = &rest, .msg_iovlen = 1 };
		ssize_t sent;

		if (descriptor >= 0 && !done) {
			message.msg_control = &room;
			message.msg_controllen = sizeof(room);
		}
		sent = sendmsg(socket, &message, MSG_NOSIGNAL);
		if (sent < 0)
			error = wait_to_retry(socket, POLLOUT, deadline);
		else
			done += sent;
	}
	return error;
}

int socket_read(int socket, void *data, size_t size, int *descriptor, uint64_t deadline)
{
	int error = 0;

	for (size_t done = 0; done < size && !error;) {
		struct iovec rest = { (char *)data + done, size - done };
		struct msghdr message = { .msg_iov = &rest, .msg_iovlen = 1 };
		union descriptor_room room = {};
		ssize_t got;

		if (descriptor && !done) {
			message.msg_control = &room;
			message.msg_controllen = CMSG_LEN(sizeof(int)); /* the kernel drops more */
		}
		got = recvmsg(socket, &message, MSG_CMSG_CLOEXEC);
		if (got <= 0) {
			error = got ? wait_to_retry(socket, POLLIN, deadline) : -ECONNRESET;
			continue;
		}
		if (descriptor && room.header.cmsg_type == SCM_RIGHTS)
			memcpy(descriptor, CMSG_DATA(&room.header), sizeof(*descriptor));
		done += got;
	}
	return error;
}
