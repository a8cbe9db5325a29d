// SPDX-License-Identifier: MIT
#include "transfer/listener.h"

#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>
#include "common/error.h"
#include "transfer/socket.h"

/* A new caller displaces the oldest, so silent strangers can't keep members out. */
#define MAX_CALLERS 64
#define ACCEPT_PAUSE_MS 10

struct caller {
	int socket;
	size_t received;
	struct challenge challenge;
	struct greeting greeting;
};

struct admitted {
	struct admitted *next;
	int socket;
	uint32_t rank;
	struct purpose purpose;
};

struct listener {
	const struct identity *self;
	const int *sockets;
	pthread_t thread;
	int stop;

	/* The thread's alone. */
	struct caller callers[MAX_CALLERS];
	unsigned int oldest;

	pthread_mutex_t lock; /* a leaf; guards @admitted, oldest first */
	pthread_cond_t arrived;
	struct admitted *admitted;
};

static void keep(struct listener *listener, struct caller *caller)
{
	struct admitted *new = malloc(sizeof(*new)), **end = &listener->admitted;

	if (!new)
		return;
	*new = (struct admitted){ NULL, caller->socket, caller->greeting.from,
				  caller->greeting.purpose };
	caller->socket = -1;

	pthread_mutex_lock(&listener->lock);
	while (*end)
		end = &(*end)->next;
	*end = new;
	pthread_cond_broadcast(&listener->arrived);
	pthread_mutex_unlock(&listener->lock);
}

static void hear(struct listener *listener, struct caller *caller)
{
	ssize_t got = recv(caller->socket, (char *)&caller->greeting + caller->received,
			   sizeof(caller->greeting) - caller->received, 0);

	if (got < 0 && errno == EAGAIN)
		return;
	if (got > 0) {
		caller->received += got;
		if (caller->received < sizeof(caller->greeting))
			return;
		if (!handshake_admit(caller->socket, listener->self, &caller->challenge,
				     &caller->greeting))
			keep(listener, caller);
	}
	close_descriptor(&caller->socket);
}

static void answer(struct listener *listener, int listening)
{
	struct caller *caller = &listener->callers[listener->oldest];
	int socket = socket_accept(listening);

	if (socket < 0) {
		/* Out of descriptors, the caller stays queued and poll() would spin. */
		wait_for_descriptor(listener->stop, POLLIN,
				    monotonic_ns() + ACCEPT_PAUSE_MS * NS_PER_MS);
		return;
	}
	listener->oldest = (listener->oldest + 1) % MAX_CALLERS;
	close_descriptor(&caller->socket);
	*caller = (struct caller){ .socket = socket };
	if (handshake_challenge(socket, &caller->challenge))
		close_descriptor(&caller->socket);
}

static void *listen_until_stopped(void *argument)
{
	struct pollfd watched[MAX_CALLERS + LISTENING_SOCKETS + 1] = {};
	struct pollfd *listening = &watched[MAX_CALLERS], *stop = &listening[LISTENING_SOCKETS];
	struct listener *listener = argument;

	for (size_t i = 0; i < ARRAY_SIZE(watched); i++)
		watched[i].events = POLLIN;
	for (int i = 0; i < LISTENING_SOCKETS; i++)
		listening[i].fd = listener->sockets[i];
	stop->fd = listener->stop;

	while (!stop->revents) {
		for (int i = 0; i < MAX_CALLERS; i++)
			watched[i].fd = listener->callers[i].socket;
		if (poll(watched, ARRAY_SIZE(watched), -1) <= 0)
			continue;
		for (int i = 0; i < MAX_CALLERS; i++)
			if (watched[i].revents)
				hear(listener, &listener->callers[i]);
		for (int i = 0; i < LISTENING_SOCKETS; i++)
			if (listening[i].revents)
				answer(listener, listening[i].fd);
	}
	return NULL;
}

/* The program's signals are not for this thread to take. */
static int start_thread(struct listener *listener)
{
	sigset_t all, old;
	int error;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);
	error = pthread_create(&listener->thread, NULL, listen_until_stopped, listener);
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	return error;
}

int listener_start(const struct identity *self, const int sockets[LISTENING_SOCKETS],
		   struct listener **listener)
{
	struct listener *new = malloc(sizeof(*new));
	int error;

	if (!new)
		return fail(ENOMEM, "no memory to listen for other ranks");
	*new = (struct listener){ .self = self,
				  .sockets = sockets,
				  .lock = PTHREAD_MUTEX_INITIALIZER,
				  .arrived = PTHREAD_COND_INITIALIZER };
	for (int i = 0; i < MAX_CALLERS; i++)
		new->callers[i].socket = -1;
	new->stop = eventfd(0, EFD_CLOEXEC);
	error = new->stop < 0 ? errno : start_thread(new);
	if (error) {
		close_descriptor(&new->stop);
		free(new);
		return fail(error, "cannot listen for other ranks: %s", strerror(error));
	}
	*listener = new;
	return 0;
}

static int unlink_admitted(struct admitted **place)
{
	struct admitted *admitted = *place;
	int socket = admitted->socket;

	*place = admitted->next;
	free(admitted);
	return socket;
}

void listener_stop(struct listener *listener)
{
	if (!listener)
		return;
	eventfd_write(listener->stop, 1);
	pthread_join(listener->thread, NULL);
	close(listener->stop);
	for (int i = 0; i < MAX_CALLERS; i++)
		close_descriptor(&listener->callers[i].socket);
	while (listener->admitted)
		close(unlink_admitted(&listener->admitted));
	free(listener);
}

static int take_now(struct listener *listener, unsigned int rank, const struct purpose *purpose)
{
	for (struct admitted **place = &listener->admitted; *place; place = &(*place)->next)
		if ((*place)->rank == rank &&
		    !memcmp(&(*place)->purpose, purpose, sizeof(*purpose)))
			return unlink_admitted(place);
	return -ETIMEDOUT;
}

int listener_take(struct listener *listener, unsigned int rank, const struct purpose *purpose,
		  uint64_t deadline)
{
	struct timespec until = to_timespec(deadline);
	int socket;

	pthread_mutex_lock(&listener->lock);
	while ((socket = take_now(listener, rank, purpose)) < 0 && monotonic_ns() < deadline)
		pthread_cond_clockwait(&listener->arrived, &listener->lock, CLOCK_MONOTONIC,
				       &until);
	pthread_mutex_unlock(&listener->lock);
	return socket;
}
