/* SPDX-License-Identifier: MIT */
/* An ordered path to one peer, for packets and pieces. Guarded by the domain's lock. */
#ifndef TRANSFER_LINK_H
#define TRANSFER_LINK_H

#include "transfer/inbox.h"

/* The channel starts one by filling it in, and the link zeroes it when all has moved. */
struct piece {
	unsigned char *data;
	size_t size;
	size_t moved;
};

struct link;

/* None of these waits. -ECONNRESET means that the path failed, and not who is to blame. */
struct link_ops {
	/* Copies the packet, or gives -EAGAIN. */
	int (*send)(struct link *link, const void *packet, size_t size);
	/* Fills the inbox and moves pieces. Gives whether anything moved, or an error. */
	int (*progress)(struct link *link);
	/* Asks that the next change wake the domain. May be NULL. */
	void (*arm)(struct link *link);
	void (*close)(struct link *link);
};

struct link {
	const struct link_ops *ops;
	const char *transport;
	struct inbox *inbox;
	struct piece outgoing[PIECE_SLOTS];
	struct piece incoming[PIECE_SLOTS];
	unsigned int unsent_packets; /* that need more calls to progress() */
	bool needs_retry; /* something was refused, and no event will say when to try again */
	bool on_this_host;
};

int self_link_open(struct link **link);

/* One side makes the memory and passes it to the other. @socket carries wake-ups. */
int shared_memory_create(void);
int shared_link_open(int memory, bool creator, int socket, struct link **link);

#endif
