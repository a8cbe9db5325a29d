/* SPDX-License-Identifier: MIT */
/* Frames that wait for one peer's link. Guarded by the domain's lock. */
#ifndef TRANSFER_OUTBOX_H
#define TRANSFER_OUTBOX_H

#include "transfer/wire.h"

struct packet {
	struct packet *next;
	size_t size;
	unsigned char bytes[PACKET_BYTES];
};

struct outbox {
	struct packet *first, *last;
	struct packet *spare;
};

/* Frames share packets, so a small batch and its barrier cost one system call. */
int outbox_add(struct outbox *outbox, const struct frame *frame);
void outbox_drop_first(struct outbox *outbox);
void outbox_clear(struct outbox *outbox);

#endif
