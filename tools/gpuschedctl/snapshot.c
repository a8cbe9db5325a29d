// SPDX-License-Identifier: MIT
#include "snapshot.h"

#include <pwd.h>
#include "common/util.h"
#include "ctl.h"
#include "parse.h"

int snapshot_read(struct gpusched_arbiter *arbiter, struct snapshot *snapshot)
{
	int err;

	snapshot->status = NULL;
	snapshot->policy = (struct gpusched_policy_args){ .size = sizeof(snapshot->policy) };
	err = gpusched_policy_get(arbiter, &snapshot->policy);
	if (!err)
		err = gpusched_status_read(arbiter, &snapshot->status);
	if (err)
		return err;
	snapshot->card_count = min_size(snapshot->status->card_count, GPUSCHED_MAX_CARDS);
	for (size_t i = 0; i < snapshot->card_count; i++)
		snapshot->cards[i] = *snapshot->status->cards[i];
	return 0;
}

void snapshot_take(struct gpusched_arbiter *arbiter, struct snapshot *snapshot)
{
	check(snapshot_read(arbiter, snapshot));
}

void snapshot_free(struct snapshot *snapshot)
{
	gpusched_status_free(snapshot->status);
	snapshot->status = NULL;
}

const struct gpusched_card_entry *snapshot_named_card(const struct snapshot *snapshot,
						      const char *word)
{
	return &snapshot->cards[check(parse_card(word, snapshot->cards, snapshot->card_count))];
}

size_t snapshot_count_claims(const struct snapshot *snapshot, enum gpusched_phase phase)
{
	size_t count = 0;

	for (size_t i = 0; i < snapshot->status->claim_count; i++)
		count += snapshot->status->claims[i]->state.phase == phase;
	return count;
}

bool claim_holds(const struct gpusched_claim_entry *claim, uint32_t card)
{
	if (claim->state.phase != GPUSCHED_PHASE_HELD)
		return false;
	for (uint32_t i = 0; i < claim->state.cards.count; i++)
		if (claim->state.cards.ids[i] == card)
			return true;
	return false;
}

const char *card_state(const struct gpusched_card_entry *card)
{
	if (card->flags & GPUSCHED_CARD_DRAINED)
		return card->holders ? "draining" : "drained";
	if (!card->holders)
		return "free";
	return card->holders > 1 || card->memory_granted < card->memory ? "shared" : "held";
}

struct text card_set_text(const struct gpusched_card_set *set)
{
	struct text text = { "" };

	for (uint32_t first = 0, last; first < set->count; first = last + 1) {
		for (last = first; last + 1 < set->count; last++)
			if (set->ids[last + 1] != set->ids[last] + 1)
				break;
		text_append(&text, "%s%u", first ? "," : "", set->ids[first]);
		if (last > first)
			text_append(&text, "%c%u", last > first + 1 ? '-' : ',', set->ids[last]);
	}
	return text;
}

struct gpusched_card_set group_members(const struct snapshot *snapshot, int group)
{
	struct gpusched_card_set set = { 0 };

	for (size_t i = 0; i < snapshot->card_count; i++)
		if (snapshot->cards[i].groups & 1U << group)
			set.ids[set.count++] = snapshot->cards[i].id;
	return set;
}

struct text user_name(uint32_t uid)
{
	/* A long queue is mostly one user's, and a look-up may cross the network. */
	static uint32_t last_uid;
	static struct text last_name;
	const struct passwd *user;

	if (last_name.s[0] && uid == last_uid)
		return last_name;
	user = getpwuid(uid);
	last_uid = uid;
	last_name.s[0] = '\0';
	if (user)
		text_append(&last_name, "%s", user->pw_name);
	else
		text_append(&last_name, "%u", uid);
	return last_name;
}

const char *why_name(uint32_t why)
{
	static const char *const names[] = {
		[GPUSCHED_WHY_NONE] = "none",
		[GPUSCHED_WHY_BUSY] = "busy",
		[GPUSCHED_WHY_BEHIND] = "behind",
		[GPUSCHED_WHY_DRAINED] = "drained",
		[GPUSCHED_WHY_YIELDING] = "yielding",
		[GPUSCHED_WHY_AVOIDING] = "lock-file",
		[GPUSCHED_WHY_NO_CARDS] = "no-cards",
		[GPUSCHED_WHY_UNKNOWN_CARD] = "unknown-card",
		[GPUSCHED_WHY_UNKNOWN_GROUP] = "unknown-group",
		[GPUSCHED_WHY_TOO_FEW_CARDS] = "too-few-cards",
		[GPUSCHED_WHY_MEMORY] = "too-little-memory",
		[GPUSCHED_WHY_RESERVED] = "reserved",
		[GPUSCHED_WHY_RELEASED] = "released",
		[GPUSCHED_WHY_OWNER_DIED] = "owner-died",
		[GPUSCHED_WHY_EVICTED] = "evicted",
		[GPUSCHED_WHY_LEASE_EXPIRED] = "lease-expired",
	};

	return why < ARRAY_SIZE(names) && names[why] ? names[why] : "unknown";
}
