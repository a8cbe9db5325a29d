// SPDX-License-Identifier: MIT
/* The sockets that a broker listens on, and whom it lets in. */
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>
#include "broker/broker.h"
#include "claims/address.h"
#include "common/error.h"
#include "common/util.h"

/* What one user may have beside a connection for each claim. */
#define EXTRA_CONNECTIONS 256

/* A connection takes two descriptors, and one user must leave some for the others. */
static size_t connection_limit(const struct gpusched_broker *broker)
{
	size_t claims = broker->core.policy.claims_per_user ?: GPUSCHED_DEFAULT_CLAIMS_PER_USER;

	return min_size(claims + EXTRA_CONNECTIONS, broker->descriptor_limit / 3);
}

/* At the limit, the user's oldest idle connection makes way. The library reconnects. */
static bool make_room(struct gpusched_broker *broker, uid_t uid)
{
	size_t limit = connection_limit(broker), count = 0;
	struct client *client, *idle = NULL;

	if (broker->client_count < limit)
		return true;
	TAILQ_FOREACH(client, &broker->clients, link) {
		if (client->owner.uid != uid || client->socket.fd < 0)
			continue;
		count++;
		if (!idle && !client->claim && !client->listening)
			idle = client;
	}
	if (count >= limit && idle)
		client_disconnect(broker, idle);
	return count < limit || idle;
}

static int admit(struct gpusched_broker *broker, int socket)
{
	struct identity owner = { .broker_namespace = broker->pid_namespace };
	struct client *client;
	struct ucred peer;
	socklen_t size = sizeof(peer);

	if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0)
		return -errno;
	if ((broker->flags & GPUSCHED_BROKER_ON_DEMAND) && peer.uid != broker->uid && peer.uid != 0)
		return -EACCES;
	if (!make_room(broker, peer.uid))
		return -EDQUOT;
	owner.pid = peer.pid;
	owner.uid = peer.uid;
	client = client_new(broker, &owner);
	return client ? client_attach(broker, client, socket) : -ENOMEM;
}

static void on_connection(struct gpusched_broker *broker, struct source *listener)
{
	struct message_header refusal = { .type = MESSAGE_HELLO };
	int socket = accept4(listener->fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);

	if (socket < 0) {
		if (errno == EMFILE || errno == ENFILE || errno == ENOMEM)
			listener_pause(broker, true);
		return;
	}
	refusal.result = admit(broker, socket);
	if (refusal.result) {
		send(socket, &refusal, sizeof(refusal), MSG_NOSIGNAL | MSG_DONTWAIT);
		close(socket);
	}
}

void listener_pause(struct gpusched_broker *broker, bool paused)
{
	struct source *listeners[] = { &broker->named, &broker->abstract };

	for (size_t i = 0; paused != broker->accept_paused && i < ARRAY_SIZE(listeners); i++) {
		struct epoll_event event = { .events = paused ? 0 : EPOLLIN,
					     .data.ptr = listeners[i] };

		if (listeners[i]->fd >= 0)
			epoll_ctl(broker->epoll, EPOLL_CTL_MOD, listeners[i]->fd, &event);
	}
	broker->accept_paused = paused;
}

/* The folder of a broker started on demand lies where anyone could have made it first. */
int listener_prepare(const struct gpusched_broker *broker)
{
	char copy[PATH_MAX], *folder;
	struct stat status;

	if (!(broker->flags & GPUSCHED_BROKER_ON_DEMAND))
		return 0;
	snprintf(copy, sizeof(copy), "%s", broker->path);
	folder = dirname(copy);
	if ((mkdir(folder, 0700) != 0 && errno != EEXIST) || lstat(folder, &status) != 0)
		return fail(errno, "can't make %s: %m", folder);
	if (!S_ISDIR(status.st_mode) || status.st_uid != broker->uid || (status.st_mode & 022))
		return fail(EPERM, "%s must be a folder that only this user can write to", folder);
	return 0;
}

static int check_vacant(const char *path)
{
	struct stat status;
	int probe;

	if (lstat(path, &status) != 0)
		return 0;
	if (!S_ISSOCK(status.st_mode))
		return fail(EEXIST, "%s exists, and is not a socket", path);
	probe = address_connect(path, ADDRESS_PATH);
	if (probe == -ECONNREFUSED || probe == -ENOENT)
		return 0;
	close_once(&probe);
	return fail(EADDRINUSE, "another broker is listening on %s", path);
}

/* The socket takes its name last, so that clients never find it missing or with the wrong mode. */
int listener_bind(struct gpusched_broker *broker)
{
	char draft[PATH_MAX + sizeof(".new")];
	struct stat status;
	int fd, error;

	snprintf(draft, sizeof(draft), "%s.new", broker->path);
	error = check_vacant(broker->path) ?: check_vacant(draft);
	if (error)
		return error;
	unlink(draft);
	fd = address_listen(draft, ADDRESS_PATH);
	if (fd < 0)
		return fail(-fd, "can't listen on %s: %s", broker->path, strerror(-fd));
	if (lchown(draft, (uid_t)-1, broker->group) != 0 || chmod(draft, broker->mode) != 0 ||
	    lstat(draft, &status) != 0 || rename(draft, broker->path) != 0) {
		error = fail(errno, "can't set up the socket %s: %m", broker->path);
		unlink(draft);
		close(fd);
		return error;
	}
	broker_unwatch(broker, &broker->named);
	broker->named = (struct source){ fd, on_connection };
	broker->socket_inode = status.st_ino;
	return broker_watch(broker, &broker->named);
}

/* Anyone can take an abstract name. If a stranger has ours, the broker does without. */
static int listen_on_abstract_name(struct gpusched_broker *broker)
{
	int fd = address_listen(broker->path, ADDRESS_ABSTRACT);
	bool ours;

	if (fd >= 0) {
		broker->abstract = (struct source){ fd, on_connection };
		return broker_watch(broker, &broker->abstract);
	}
	fd = address_connect(broker->path, ADDRESS_ABSTRACT);
	ours = fd >= 0 && peer_is_this_user(fd);
	close_once(&fd);
	return ours ? fail(EADDRINUSE, "another broker serves %s", broker->path) : 0;
}

int listener_open(struct gpusched_broker *broker)
{
	int error = broker->flags & GPUSCHED_BROKER_ON_DEMAND ? listen_on_abstract_name(broker) : 0;

	return error ? error : listener_bind(broker);
}

bool listener_was_deleted(const struct gpusched_broker *broker)
{
	struct stat status;

	return lstat(broker->path, &status) != 0 && errno == ENOENT;
}

void listener_close(struct gpusched_broker *broker, bool keep_socket)
{
	struct stat status;

	if (broker->named.fd >= 0 && !keep_socket && lstat(broker->path, &status) == 0 &&
	    status.st_ino == broker->socket_inode)
		unlink(broker->path);
	broker_unwatch(broker, &broker->named);
	broker_unwatch(broker, &broker->abstract);
}
