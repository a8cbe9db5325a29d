// SPDX-License-Identifier: MIT
/* The link from a rank to itself, so that rounds need no special case for it. */
#include <stdlib.h>
#include <string.h>
#include "common/error.h"
#include "transfer/link.h"

static int self_send(struct link *link, const void *packet, size_t size)
{
	return inbox_accept(link->inbox, packet, size);
}

static int self_progress(struct link *link)
{
	for (unsigned int slot = 0; slot < PIECE_SLOTS; slot++) {
		struct piece *from = &link->outgoing[slot], *to = &link->incoming[slot];

		if (from->size) {
			memmove(to->data, from->data, to->size);
			*from = *to = (struct piece){};
			return true;
		}
	}
	return false;
}

static void self_close(struct link *link)
{
	free(link);
}

static const struct link_ops self_ops = {
	.send = self_send,
	.progress = self_progress,
	.close = self_close,
};

int self_link_open(struct link **link)
{
	*link = malloc(sizeof(**link));
	if (!*link)
		return fail(ENOMEM, "no memory for a link");
	**link = (struct link){ .ops = &self_ops, .transport = "self", .on_this_host = true };
	return 0;
}
