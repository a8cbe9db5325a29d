/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The rules of docs/scheduling.md, stated again as plainly as possible. The oracle
 * shares no code with the core, keeps no index, and works each answer out afresh.
 * Its sets of cards are masks of places in its own table.
 */
#ifndef ORACLE_H
#define ORACLE_H

#include <linux/gpusched.h>
#include <stdbool.h>
#include <stdint.h>

#define ORACLE_CLAIMS 24
#define BIT(n) (1ULL << (n))

struct oracle_card {
	bool present, drained;
	uint32_t id, min_priority, groups;
	uint64_t memory, died_at;
};

struct oracle_claim {
	uint32_t phase, uid;
	uint64_t id;
	struct gpusched_claim_terms terms;
	uint64_t held, died, avoided;
	uint64_t granted_at, avoid_until, lease_until, late_at, kill_at;
	bool asked, evicting, killed;
};

struct oracle {
	uint64_t now;
	int card_places;
	struct oracle_card cards[GPUSCHED_MAX_CARDS];
	struct oracle_claim claims[ORACLE_CLAIMS];
	struct gpusched_policy_args policy;
};

/* A waiter, and the cards that neither it avoids nor a claim ahead of it could use. */
struct oracle_place {
	struct oracle_claim *claim;
	uint64_t open;
	int need;
};

static inline int count_bits(uint64_t mask)
{
	return __builtin_popcountll(mask);
}

static inline bool is_locking(const struct oracle_claim *claim)
{
	return !(claim->terms.flags & GPUSCHED_CLAIM_NO_LOCK);
}

uint64_t oracle_mask(const struct oracle *oracle, const struct gpusched_card_set *set);
uint32_t oracle_why_never(const struct oracle *oracle, const struct oracle_claim *claim);

/* Fills @queue in order, and returns its length. */
int oracle_queue(struct oracle *oracle, struct oracle_place *queue);

/* The open cards that would have room for a waiter if the claims in @gone were. */
uint64_t oracle_ready(const struct oracle *oracle, const struct oracle_place *place, uint32_t gone);

/* These return what is wrong, or NULL. */
const char *oracle_check_cards(const struct oracle *oracle);
const char *oracle_check_yields(const struct oracle *oracle, const struct oracle_place *queue,
				int length);

#endif
