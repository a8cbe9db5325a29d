// SPDX-License-Identifier: MIT
/* One connection to a broker: the greeting, and the framing of messages. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>
#include "claims/address.h"
#include "claims/arbiter.h"
#include "claims/on_demand.h"
#include "common/error.h"
#include "common/util.h"

/* A broker that is silent for this long is stopped or hung. */
#define REPLY_PATIENCE (10 * SECOND)
#define INPUT_SIZE (4 * KIB)

bool link_may_recover(int error)
{
	return error == -ECONNRESET || error == -ECONNREFUSED;
}

void link_disconnect(struct gpusched_arbiter *arbiter)
{
	/* A forked child may hold a copy, which must neither keep the connection nor end it. */
	if (arbiter->fd >= 0 && !arbiter->address.is_module && arbiter->pid == getpid()) {
		if (arbiter->watcher >= 0)
			epoll_ctl(arbiter->watcher, EPOLL_CTL_DEL, arbiter->fd, NULL);
		shutdown(arbiter->fd, SHUT_RDWR);
	}
	close_once(&arbiter->fd);
	arbiter->greeted = false;
	arbiter->input_start = 0;
	arbiter->input_end = 0;
}

static int broken(struct gpusched_arbiter *arbiter, int error, const char *what)
{
	link_disconnect(arbiter);
	return fail(error, "the broker at %s %s", arbiter->address.path, what);
}

static int make_room(struct gpusched_arbiter *arbiter, size_t needed)
{
	size_t held = arbiter->input_end - arbiter->input_start;
	unsigned char *larger;

	if (held && arbiter->input_start)
		memmove(arbiter->input, arbiter->input + arbiter->input_start, held);
	arbiter->input_start = 0;
	arbiter->input_end = held;
	if (needed <= arbiter->input_capacity)
		return 0;
	needed = max_size(needed, INPUT_SIZE);
	larger = realloc(arbiter->input, needed);
	if (!larger)
		return broken(arbiter, ENOMEM, "sent more than there is memory for");
	arbiter->input = larger;
	arbiter->input_capacity = needed;
	return 0;
}

/* Only the answer to the greeting brings a descriptor, and recv() is the cheaper call. */
static ssize_t receive(struct gpusched_arbiter *arbiter, size_t limit, bool wait)
{
	unsigned char *end = arbiter->input + arbiter->input_end;
	int flags = wait ? 0 : MSG_DONTWAIT, passed = -1;
	ssize_t size;

	if (arbiter->greeted) {
		size = recv(arbiter->fd, end, limit - arbiter->input_end, flags);
		return size < 0 ? -errno : size;
	}
	size = receive_with_fd(arbiter->fd, end, limit - arbiter->input_end, flags, &passed);
	if (passed >= 0) {
		close_once(&arbiter->lifeline);
		arbiter->lifeline = passed;
	}
	return size;
}

static int fill(struct gpusched_arbiter *arbiter, size_t needed, bool wait)
{
	while (arbiter->input_end - arbiter->input_start < needed) {
		int error = make_room(arbiter, needed);
		ssize_t size;

		if (error)
			return error;
		size = receive(arbiter, arbiter->read_exactly ? needed : arbiter->input_capacity,
			       wait);
		if (size == -EAGAIN || size == -EINTR)
			return (int)size;
		if (size <= 0)
			return broken(arbiter, ECONNRESET, "closed the connection");
		arbiter->input_end += size;
	}
	return 0;
}

int link_receive(struct gpusched_arbiter *arbiter, bool wait, struct message *message)
{
	struct message_header *header = &message->header;
	int error = fill(arbiter, sizeof(*header), wait);

	if (error)
		return error;
	memcpy(header, arbiter->input + arbiter->input_start, sizeof(*header));
	if (header->length > REPLY_BODY_MAX || header->reserved || header->result > 0 ||
	    header->result < -4095)
		return broken(arbiter, EPROTO, "doesn't speak gpusched's protocol");
	error = fill(arbiter, sizeof(*header) + header->length, wait);
	if (error)
		return error;
	message->body = arbiter->input + arbiter->input_start + sizeof(*header);
	arbiter->input_start += sizeof(*header) + header->length;
	return 0;
}

static int send_request(struct gpusched_arbiter *arbiter, uint32_t type, const void *request,
			size_t size, int passed)
{
	struct message_header header = { .type = type, .length = (uint32_t)size };
	struct iovec parts[] = { { &header, sizeof(header) }, { (void *)request, size } };
	ssize_t sent = send_with_fd(arbiter->fd, parts, ARRAY_SIZE(parts), passed);

	/* After EPIPE, the reason for a refusal may still be there to read. */
	if (sent != (ssize_t)(sizeof(header) + size) && sent != -EPIPE)
		return broken(arbiter, ECONNRESET, "takes no requests");
	return 0;
}

int link_send(struct gpusched_arbiter *arbiter, uint32_t type, const void *request, size_t size)
{
	return send_request(arbiter, type, request, size, -1);
}

int link_await(struct gpusched_arbiter *arbiter, uint32_t type, struct message *reply)
{
	uint64_t deadline = monotonic_ns() + REPLY_PATIENCE;
	int error;

	/* A reply about a claim is newer than any notice that came before it. */
	do
		error = link_receive(arbiter, true, reply);
	while (error ? error == -EINTR && monotonic_ns() < deadline
		     : reply->header.type == MESSAGE_CHANGED);
	/* This process may itself have been stopped, with the reply waiting. */
	while (error == -EINTR || (!error && reply->header.type == MESSAGE_CHANGED))
		error = link_receive(arbiter, false, reply);
	if (error == -EAGAIN)
		return broken(arbiter, ECONNRESET, "doesn't answer; is it stopped?");
	if (!error && reply->header.type != type)
		return broken(arbiter, EPROTO, "doesn't speak gpusched's protocol");
	return error;
}

int link_call(struct gpusched_arbiter *arbiter, uint32_t type, const void *request, size_t size,
	      struct message *reply)
{
	return link_send(arbiter, type, request, size) ?: link_await(arbiter, type, reply);
}

static int greet(struct gpusched_arbiter *arbiter)
{
	struct hello hello = { PROTOCOL_VERSION, arbiter->pid, own_namespace("pid"),
			       own_namespace("user"), arbiter->lifeline_number };
	int pidfd = open_pidfd(arbiter->pid);
	struct message reply;
	int error;

	if (pidfd < 0) {
		link_disconnect(arbiter);
		return fail(-pidfd, "pidfd_open, which a broker needs: %s", strerror(-pidfd));
	}
	error = send_request(arbiter, MESSAGE_HELLO, &hello, sizeof(hello), pidfd);
	close(pidfd);
	if (!error)
		error = link_await(arbiter, MESSAGE_HELLO, &reply);
	arbiter->greeted = !error;
	if (!error && reply.header.length == sizeof(arbiter->lifeline_number))
		memcpy(&arbiter->lifeline_number, reply.body, reply.header.length);
	if (error || !reply.header.result)
		return error;
	error = -reply.header.result;
	if (error == EDQUOT)
		return broken(arbiter, error, "has too many claims and connections of this user");
	if (error == EACCES)
		return broken(arbiter, error, "serves only its own user");
	if (error == EPROTONOSUPPORT)
		return broken(arbiter, EPROTO, "speaks another version of the protocol");
	link_disconnect(arbiter);
	return fail(error, "the broker at %s refused the connection: %s", arbiter->address.path,
		    strerror(error));
}

static int dial_own_broker(const char *path)
{
	int fd = address_connect(path, ADDRESS_PATH);
	int error = fd;

	if (fd >= 0 && !peer_is_this_user(fd)) {
		close(fd);
		return -EPERM;
	}
	if (fd != -ENOENT && fd != -ECONNREFUSED)
		return fd;
	fd = address_connect(path, ADDRESS_ABSTRACT);
	if (fd >= 0 && !peer_is_this_user(fd))
		close_once(&fd);
	return fd >= 0 ? fd : error;
}

static int explain_dial(const struct arbiter_address *address, int error)
{
	const char *path = address->path;

	if (error == ENOENT && address->on_demand)
		return fail(ENODEV, "this host has no arbiter: neither the module nor a broker");
	if (error == ENOENT && strcmp(path, GPUSCHED_SYSTEM_SOCKET) == 0)
		return fail(ECONNREFUSED, "no broker answers at %s; start gpuschedd, or remove %s",
			    path, SYSTEM_FOLDER " if this host is to do without it");
	if (error == ENOENT)
		return fail(ENODEV, "there is no broker at %s: no such socket", path);
	if (error == ECONNREFUSED || error == EAGAIN)
		return fail(ECONNREFUSED, "no broker answers at %s; restart gpuschedd", path);
	if (error == EPERM)
		return fail(EACCES, "the broker at %s belongs to another user", path);
	if (error == EACCES)
		return fail(EACCES, "can't use the broker at %s: permission denied; %s", path,
			    "is this user in its group?");
	return fail(error, "can't reach the broker at %s: %s", path, strerror(error));
}

static int dial(struct gpusched_arbiter *arbiter)
{
	const struct arbiter_address *address = &arbiter->address;
	int fd = address->on_demand ? dial_own_broker(address->path)
				    : address_connect(address->path, ADDRESS_PATH);

	if (address->on_demand && (fd == -ECONNREFUSED || (fd == -ENOENT && arbiter->may_start))) {
		int outcome = start_broker_on_demand(address->path);

		if (outcome < 0)
			return outcome;
		arbiter->started |= outcome == 0;
		fd = dial_own_broker(address->path);
		if (fd == -ENOENT) /* another is still starting */
			fd = -ECONNREFUSED;
	}
	return fd < 0 ? explain_dial(address, -fd) : fd;
}

int link_connect(struct gpusched_arbiter *arbiter)
{
	struct epoll_event readable = { .events = EPOLLIN };
	struct timeval patience = { .tv_sec = REPLY_PATIENCE / SECOND };
	struct stat status;
	int fd = dial(arbiter);

	if (fd < 0)
		return fd;
	arbiter->fd = fd;
	arbiter->inode = fstat(fd, &status) == 0 ? status.st_ino : 0;
	/* Replies are awaited in recv(), which saves a poll() and its timer on each request. */
	if (fcntl(fd, F_SETFL, 0) != 0 ||
	    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience)) != 0)
		return broken(arbiter, errno, "has a socket that can't be set up");
	if (arbiter->watcher >= 0 && epoll_ctl(arbiter->watcher, EPOLL_CTL_ADD, fd, &readable) != 0)
		return broken(arbiter, errno, "can't be watched with epoll");
	return greet(arbiter);
}
