// SPDX-License-Identifier: MIT
#include "transfer/inbox.h"

#include <inttypes.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include "common/error.h"

int compare_named(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void keep_node(void *node)
{
	(void)node;
}

void forget_names(void **tree)
{
	tdestroy(*tree, keep_node);
	*tree = NULL;
}

struct offer *batch_find(struct batch *batch, const char *name)
{
	struct offer **found = tfind(&name, &batch->by_name, compare_named);

	return found ? *found : NULL;
}

static struct offer *copy_offer(const struct frame *frame)
{
	const struct frame_header *header = &frame->header;
	struct offer *offer =
		malloc(sizeof(*offer) + header->payload_bytes + header->name_bytes + 1);
	char *name;

	if (!offer)
		return NULL;
	*offer = (struct offer){ .bytes = header->bytes,
				 .loan = header->loan,
				 .flags = header->flags };
	memcpy(offer->payload, frame->payload, header->payload_bytes);
	name = (char *)offer->payload + header->payload_bytes;
	memcpy(name, frame->name, header->name_bytes);
	name[header->name_bytes] = 0;
	offer->name = name;
	return offer;
}

static int file_offer(struct batch *batch, struct offer *offer)
{
	struct offer **head = offer ? tsearch(offer, &batch->by_name, compare_named) : NULL;

	if (!head) {
		free(offer);
		return fail(ENOMEM, "no memory to record a buffer");
	}
	if (*head == offer || !(*head)->first_untaken)
		(*head)->first_untaken = offer;
	else
		(*head)->last_alike->next_alike = offer;
	(*head)->last_alike = offer;

	*(batch->last ? &batch->last->next : &batch->first) = offer;
	batch->last = offer;
	batch->offers++;
	return 0;
}

static int accept_offer(struct batch *batch, const struct frame *frame)
{
	const struct frame_header *header = &frame->header;

	if (batch_is_whole(batch))
		return fail(EPROTO, "a buffer after its barrier");
	if (header->index != batch->offers || header->index >= GPUSCHED_MAX_ROUND_BUFFERS)
		return fail(EPROTO, "buffer %u after %u others", header->index, batch->offers);
	if (header->flags & FRAME_INLINE)
		batch->inline_bytes += header->bytes;
	else
		batch->lent = true;
	if (batch->inline_bytes > INLINE_BUDGET)
		return fail(EPROTO, "more than %zu bytes that were not asked for", INLINE_BUDGET);
	return file_offer(batch, copy_offer(frame));
}

static int accept_barrier(struct batch *batch, const struct frame_header *header)
{
	if (batch->barrier && header->index != batch->announced)
		return fail(EPROTO, "a barrier for %u buffers, and another for %u",
			    batch->announced, header->index);
	if (header->index < batch->offers || header->index > GPUSCHED_MAX_ROUND_BUFFERS)
		return fail(EPROTO, "a barrier for %u buffers after %u", header->index,
			    batch->offers);
	batch->barrier = true;
	batch->announced = header->index;
	batch->ended |= !!(header->flags & FRAME_NO_GETS);
	return 0;
}

static int accept_get(struct batch *batch, const struct frame *frame)
{
	if (batch->getting || batch->ended || !batch->barrier)
		return fail(EPROTO, "a get out of turn");
	memcpy(batch->wanted, frame->name, frame->header.name_bytes);
	batch->wanted[frame->header.name_bytes] = 0;
	batch->getting = true;
	return 0;
}

static int accept_answer(struct inbox *inbox, const struct frame *frame)
{
	if (!inbox->answer_due || frame->header.round != inbox->round)
		return fail(EPROTO, "an answer to no get");
	inbox->answer_due = false;
	inbox->answer = copy_offer(frame);
	return inbox->answer ? 0 : fail(ENOMEM, "no memory to record an answer");
}

static int accept_pull(struct inbox *inbox, const struct frame_header *header)
{
	struct pull *pull = &inbox->pulls[header->index];

	if (pull->bytes || header->round != inbox->round)
		return fail(EPROTO, "a request for a piece out of turn");
	*pull = (struct pull){ header->offset, header->bytes, header->loan };
	return 0;
}

static bool fits_role(const struct inbox *inbox, enum frame_type type)
{
	if (type == FRAME_PULL)
		return true;
	return type == FRAME_ANSWER || type == FRAME_RELEASE ? inbox->receives : inbox->sends;
}

static int accept_in_round(struct inbox *inbox, const struct frame *frame)
{
	const struct frame_header *header = &frame->header;
	struct batch *batch = &inbox->batches[header->round & 1];
	bool is_barrier = header->type == FRAME_BARRIER || header->type == FRAME_END;

	if (!fits_role(inbox, header->type))
		return fail(EPROTO, "a message of type %u, which is not its to send", header->type);
	if (header->round < inbox->round && is_barrier)
		return 0; /* a late copy must not count towards a later round */
	if (header->round - inbox->round > 1)
		return fail(EPROTO, "a message of round %" PRIu64 " in round %" PRIu64,
			    header->round, inbox->round);

	switch (header->type) {
	case FRAME_OFFER:
		return accept_offer(batch, frame);
	case FRAME_BARRIER:
		return accept_barrier(batch, header);
	case FRAME_GET:
		return accept_get(batch, frame);
	case FRAME_ANSWER:
		return accept_answer(inbox, frame);
	case FRAME_PULL:
		return accept_pull(inbox, header);
	case FRAME_END:
		batch->ended = true;
		return 0;
	default:
		batch->released = true;
		return 0;
	}
}

static int accept_frame(struct inbox *inbox, const struct frame *frame)
{
	if (frame->header.sender != inbox->rank)
		return fail(EPROTO, "a message in the name of rank %u", frame->header.sender);
	if (frame->header.type == FRAME_HELLO)
		inbox->greeted = true;
	else if (frame->header.type == FRAME_BYE)
		inbox->left = true;
	else
		return accept_in_round(inbox, frame);
	return 0;
}

int inbox_accept(struct inbox *inbox, const unsigned char *packet, size_t size)
{
	while (size) {
		struct frame frame;
		int error = frame_decode(packet, size, &frame);

		if (!error)
			error = accept_frame(inbox, &frame);
		if (error)
			return error;
		packet += frame_size(&frame.header);
		size -= frame_size(&frame.header);
	}
	return 0;
}

static void clear_batch(struct batch *batch)
{
	forget_names(&batch->by_name);
	while (batch->first) {
		struct offer *offer = batch->first;

		batch->first = offer->next;
		free(offer);
	}
	memset(batch, 0, sizeof(*batch));
}

void inbox_next_round(struct inbox *inbox)
{
	clear_batch(current_batch(inbox));
	inbox->round++;
}

void inbox_clear(struct inbox *inbox)
{
	clear_batch(&inbox->batches[0]);
	clear_batch(&inbox->batches[1]);
	free(inbox->answer);
	inbox->answer = NULL;
}
