/* SPDX-License-Identifier: MIT */
/* What one peer has said, checked against the protocol. Guarded by the domain's lock. */
#ifndef TRANSFER_INBOX_H
#define TRANSFER_INBOX_H

#include "transfer/wire.h"

/* A buffer that the peer sent, or gave in answer to a get. */
struct offer {
	const char *name; /* first, since the tree compares pointers to names */
	struct offer *next;
	/* Offers of one name form a queue, whose ends the first of them holds. */
	struct offer *next_alike, *first_untaken, *last_alike;
	uint64_t bytes;
	uint32_t loan;
	uint8_t flags;
	unsigned char payload[];
};

/* The peer's part in one round. */
struct batch {
	struct offer *first, *last;
	void *by_name;
	uint32_t offers;
	uint32_t announced; /* by the barrier */
	size_t inline_bytes;
	bool barrier;
	bool ended;
	bool lent; /* some offers have no payload */
	bool released;
	bool getting;
	char wanted[GPUSCHED_MAX_TRANSFER_NAME + 1];
};

struct pull {
	uint64_t offset;
	uint32_t bytes; /* 0 if there is none */
	uint32_t loan;
};

struct inbox {
	uint32_t rank;
	bool sends;    /* to this rank */
	bool receives; /* from this rank */
	bool greeted;
	bool left;
	bool answer_due;
	struct offer *answer;
	uint64_t round;
	/* No peer can be more than a round ahead, and that round is held back here. */
	struct batch batches[2];
	struct pull pulls[PIECE_SLOTS];
};

static inline struct batch *current_batch(struct inbox *inbox)
{
	return &inbox->batches[inbox->round & 1];
}

/* A barrier that overtook its buffers does not count until they are here. */
static inline bool batch_is_whole(const struct batch *batch)
{
	return batch->barrier && batch->offers == batch->announced;
}

/* Gives 0, -EPROTO or -ENOMEM. */
int inbox_accept(struct inbox *inbox, const unsigned char *packet, size_t size);
void inbox_next_round(struct inbox *inbox);
void inbox_clear(struct inbox *inbox);

/* The head of the queue of offers with that name, or NULL. */
struct offer *batch_find(struct batch *batch, const char *name);

/* For tsearch(), over structs that start with a pointer to their name. */
int compare_named(const void *a, const void *b);
void forget_names(void **tree);

#endif
