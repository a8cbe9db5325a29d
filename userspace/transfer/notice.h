/* SPDX-License-Identifier: MIT */
/*
 * What a link's socket carries once the link is up. Its end tells of a death at
 * once, which libfabric's connectionless endpoints do not.
 */
#ifndef TRANSFER_NOTICE_H
#define TRANSFER_NOTICE_H

#include <stdint.h>
#include <sys/socket.h>

enum notice_type {
	NOTICE_WAKE = 1, /* shared memory has changed */
	NOTICE_BROKEN,	 /* @rank broke the channel, with errno @code */
	NOTICE_QUERY,	 /* a deadline is near: whom do you wait for? */
	NOTICE_WAITING,	 /* for @rank */
};

struct notice {
	uint8_t type;
	uint8_t code;
	uint16_t rank;
};

/* Few are ever outstanding, so this fails only if the peer is gone, which reading finds out. */
static inline void notice_send(int socket, struct notice notice)
{
	send(socket, &notice, sizeof(notice), MSG_DONTWAIT | MSG_NOSIGNAL);
}

#endif
