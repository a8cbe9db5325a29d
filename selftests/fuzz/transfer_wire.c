// SPDX-License-Identifier: MIT
/* Packets from a peer, with the steps that the receiving rank takes between them. */
#include <assert.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include "transfer/inbox.h"

enum step {
	NEXT_ROUND = 1,
	ASK = 2,
	SERVE = 4
};

/* Whatever decodes must encode to the same bytes. */
static void check_first_frame(const unsigned char *packet, size_t size)
{
	unsigned char again[PACKET_BYTES];
	struct frame frame;

	if (frame_decode(packet, size, &frame))
		return;
	frame_encode(&frame, again);
	assert(!memcmp(again, packet, frame_size(&frame.header)));
}

static void check_batch(struct batch *batch)
{
	size_t count = 0, kept = 0;

	for (const struct offer *offer = batch->first; offer; offer = offer->next, count++) {
		assert(strlen(offer->name) <= GPUSCHED_MAX_TRANSFER_NAME);
		assert(batch_find(batch, offer->name));
		kept += offer->flags & FRAME_INLINE ? offer->bytes : 0;
	}
	assert(count == batch->offers && kept <= INLINE_BUDGET);
	assert(!batch->barrier || count <= batch->announced);
}

static void take_steps(struct inbox *inbox, uint8_t steps)
{
	if (steps & NEXT_ROUND)
		inbox_next_round(inbox);
	if (steps & ASK) {
		free(inbox->answer);
		inbox->answer = NULL;
		inbox->answer_due = true;
	}
	if (steps & SERVE) {
		current_batch(inbox)->getting = false;
		memset(inbox->pulls, 0, sizeof(inbox->pulls));
	}
}

/* The input is records: a byte of steps, a byte of length, and a packet. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct inbox inbox = { .sends = true, .receives = true };
	int error = 0;

	while (size > 2 && !error) {
		size_t length = data[1] ? min_size(data[1], size - 2) : size - 2;
		unsigned char *packet = malloc(length); /* so that reading past it is seen */

		memcpy(packet, data + 2, length);
		take_steps(&inbox, data[0]);
		check_first_frame(packet, length);
		error = inbox_accept(&inbox, packet, length);
		assert(!error || error == -EPROTO);
		free(packet);
		data += 2 + length;
		size -= 2 + length;
	}
	check_batch(&inbox.batches[0]);
	check_batch(&inbox.batches[1]);
	for (unsigned int slot = 0; slot < PIECE_SLOTS; slot++)
		assert(inbox.pulls[slot].bytes <= PIECE_BYTES);
	inbox_clear(&inbox);
	return 0;
}
