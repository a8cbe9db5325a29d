/* SPDX-License-Identifier: MIT */
/* The arbiter at one instant, and the questions that the commands ask of it. */
#ifndef CTL_SNAPSHOT_H
#define CTL_SNAPSHOT_H

#include <gpusched/status.h>
#include "text.h"

struct snapshot {
	struct gpusched_status *status;
	size_t card_count;
	struct gpusched_card_entry cards[GPUSCHED_MAX_CARDS];
	struct gpusched_policy_args policy;
};

/* Gives 0, or -errno with a message. */
int snapshot_read(struct gpusched_arbiter *arbiter, struct snapshot *snapshot);
void snapshot_take(struct gpusched_arbiter *arbiter, struct snapshot *snapshot);
void snapshot_free(struct snapshot *snapshot);

/* Finds a card by a user's word for it, or dies. */
const struct gpusched_card_entry *snapshot_named_card(const struct snapshot *snapshot,
						      const char *word);

size_t snapshot_count_claims(const struct snapshot *snapshot, enum gpusched_phase phase);

bool claim_holds(const struct gpusched_claim_entry *claim, uint32_t card);

/* "free", "held", "shared", "draining" or "drained". */
const char *card_state(const struct gpusched_card_entry *card);

/* Such as "0-3,7". */
struct text card_set_text(const struct gpusched_card_set *set);
struct gpusched_card_set group_members(const struct snapshot *snapshot, int group);

struct text user_name(uint32_t uid);

/* The word that JSON has for an enum gpusched_why. */
const char *why_name(uint32_t why);

#endif
