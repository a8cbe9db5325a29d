// SPDX-License-Identifier: MIT
#include "transfer/outbox.h"

#include <stdlib.h>
#include "common/error.h"

static int add_packet(struct outbox *outbox)
{
	struct packet *packet = outbox->spare ? outbox->spare : malloc(sizeof(*packet));

	if (!packet)
		return fail(ENOMEM, "no memory to queue a message");
	outbox->spare = NULL;
	packet->next = NULL;
	packet->size = 0;
	*(outbox->last ? &outbox->last->next : &outbox->first) = packet;
	outbox->last = packet;
	return 0;
}

int outbox_add(struct outbox *outbox, const struct frame *frame)
{
	size_t size = frame_size(&frame->header);

	if (!outbox->last || outbox->last->size + size > PACKET_BYTES) {
		int error = add_packet(outbox);

		if (error)
			return error;
	}
	frame_encode(frame, outbox->last->bytes + outbox->last->size);
	outbox->last->size += size;
	return 0;
}

void outbox_drop_first(struct outbox *outbox)
{
	free(outbox->spare);
	outbox->spare = outbox->first;
	outbox->first = outbox->first->next;
	if (!outbox->first)
		outbox->last = NULL;
}

void outbox_clear(struct outbox *outbox)
{
	while (outbox->first)
		outbox_drop_first(outbox);
	free(outbox->spare);
	outbox->spare = NULL;
}
