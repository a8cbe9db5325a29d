/* SPDX-License-Identifier: MIT */
/*
 * A thread that admits higher ranks' connections, and keeps them until they are
 * wanted. So no rank waits on the order in which another opens its channels.
 */
#ifndef TRANSFER_LISTENER_H
#define TRANSFER_LISTENER_H

#include "transfer/handshake.h"

enum {
	LOCAL_SOCKET,
	GIVEN_SOCKET,
	LISTENING_SOCKETS
};

struct listener;

/* @self and @sockets, of which any may be -1, must outlive the listener. */
int listener_start(const struct identity *self, const int sockets[LISTENING_SOCKETS],
		   struct listener **listener);
void listener_stop(struct listener *listener);

/* Gives the connection, or -ETIMEDOUT with no message. */
int listener_take(struct listener *listener, unsigned int rank, const struct purpose *purpose,
		  uint64_t deadline);

#endif
