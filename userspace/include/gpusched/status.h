/* SPDX-License-Identifier: MIT */
/* Who has which card, in the structs of <linux/gpusched.h>. */
#ifndef GPUSCHED_STATUS_H
#define GPUSCHED_STATUS_H

#include <gpusched/arbiter.h>

/**
 * struct gpusched_status - an arbiter at one instant; it may grow at the end
 * @card_count: how many cards there are
 * @claim_count: how many claims there are
 * @cards: the cards, by number
 * @claims: the holders, and then the queue in its order; pids and uids are as
 *	the caller's namespaces see them, and names may hold any bytes
 * @now_ns: the arbiter's clock
 * @event_seq: the last event that this reflects
 * @counters: totals since the arbiter started
 */
struct gpusched_status {
	size_t card_count;
	size_t claim_count;
	struct gpusched_card_entry **cards;
	struct gpusched_claim_entry **claims;
	uint64_t now_ns;
	uint64_t event_seq;
	struct gpusched_counters counters;
};

/**
 * gpusched_status_read() - list the cards and the claims
 * @arbiter: the handle
 * @status: receives the list, for gpusched_status_free()
 *
 * Return: 0 or -errno.
 */
GPUSCHED_API int gpusched_status_read(struct gpusched_arbiter *arbiter,
				      struct gpusched_status **status);

/**
 * gpusched_status_dump() - list the module's cards and claims over netlink
 * @status: receives the list, for gpusched_status_free(), without @event_seq and @counters
 *
 * This needs no access to the device node.
 *
 * Return: 0, -ENODEV if the module isn't loaded, or -ELIBACC without libnl.
 */
GPUSCHED_API int gpusched_status_dump(struct gpusched_status **status);

/**
 * gpusched_status_free() - free a status
 * @status: the status, or NULL
 */
GPUSCHED_API void gpusched_status_free(struct gpusched_status *status);

/**
 * gpusched_card_from_entry() - a card of the status, in the form that other calls take
 * @entry: the card in the status
 * @card: receives it
 */
GPUSCHED_API void gpusched_card_from_entry(const struct gpusched_card_entry *entry,
					   struct gpusched_card *card);

/**
 * gpusched_claim_inspect() - ask the arbiter where one of the caller's claims stands
 * @claim: the claim
 * @state: receives why it waits or has ended, when its lease ends, and the rest
 *
 * Return: as gpusched_claim_update(); @state is set in any case.
 */
GPUSCHED_API int gpusched_claim_inspect(struct gpusched_claim *claim,
					struct gpusched_claim_state *state);

/**
 * gpusched_why_text() - a reason in words, such as "its cards are busy"
 * @why: an &enum gpusched_why
 */
GPUSCHED_API const char *gpusched_why_text(uint32_t why);

#endif
