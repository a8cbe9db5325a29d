// SPDX-License-Identifier: MIT
/* The status for programs. gpuschedctl(1) lists its keys. */
#include "ctl.h"
#include "parse.h"
#include "process.h"
#include "survey.h"

static json_t *text_or_null(const char *raw)
{
	return *raw ? json_text(raw) : json_null();
}

static json_t *number_or_null(bool present, uint64_t number)
{
	return present ? json_integer((json_int_t)number) : json_null();
}

static json_t *seconds(uint64_t ns)
{
	uint64_t ms = ns / 1000000;

	return json_real((double)ms / 1000);
}

static json_t *process_name(pid_t pid)
{
	struct process process;

	return process_read(pid, &process) ? json_text(process.name) : json_null();
}

static json_t *card_users(const struct survey *survey, size_t index)
{
	const struct card_use *use = &survey->use[index];
	uint32_t id = survey->snapshot.cards[index].id;
	json_t *list = use->known ? json_array() : json_null();

	for (unsigned int i = 0; i < use->user_count; i++) {
		const struct card_user *user = &use->users[i];

		json_array_append_new(list, json_pack("{si so so sb}", "pid", user->pid, "name",
						      process_name(user->pid), "memory",
						      number_or_null(user->memory, user->memory),
						      "unclaimed",
						      survey_is_unclaimed(survey, id, user->pid)));
	}
	return list;
}

static json_t *card_holders(const struct gpusched_status *status, uint32_t id)
{
	json_t *list = json_array();

	for (size_t i = 0; i < status->claim_count; i++)
		if (claim_holds(status->claims[i], id))
			json_array_append_new(list,
					      number_or_null(true, status->claims[i]->state.id));
	return list;
}

static json_t *card_json(const struct survey *survey, size_t index)
{
	const struct gpusched_card_entry *card = &survey->snapshot.cards[index];
	const struct card_use *use = &survey->use[index];
	json_t *object = json_object(), *groups = json_array();

	for (int group = 0; group < GPUSCHED_MAX_GROUPS; group++)
		if (card->groups & 1U << group)
			json_array_append_new(groups,
					      json_text(survey->snapshot.policy.groups[group]));
	json_object_set_new(object, "id", json_integer(card->id));
	json_object_set_new(object, "uuid", text_or_null(card->uuid));
	json_object_set_new(object, "pci", text_or_null(card->pci));
	json_object_set_new(object, "name", json_text(card->name));
	json_object_set_new(object, "virtual", json_boolean(card->flags & GPUSCHED_CARD_VIRTUAL));
	json_object_set_new(object, "state", json_string(card_state(card)));
	json_object_set_new(object, "memory", number_or_null(true, card->memory));
	json_object_set_new(object, "memory_granted", number_or_null(true, card->memory_granted));
	json_object_set_new(object, "memory_used", number_or_null(use->known, use->memory));
	json_object_set_new(object, "busy_seconds", seconds(card->busy_ns));
	json_object_set_new(object, "groups", groups);
	json_object_set_new(
		object, "reserved_for",
		text_or_null(card->min_priority ? priority_name(card->min_priority) : ""));
	json_object_set_new(object, "claims", card_holders(survey->snapshot.status, card->id));
	json_object_set_new(object, "processes", card_users(survey, index));
	return object;
}

static json_t *request_json(const struct gpusched_claim_terms *terms)
{
	bool all = terms->flags & GPUSCHED_CLAIM_ALL;

	return json_pack("{sb so so so so}", "all", all, "min",
			 number_or_null(!all, terms->min_cards), "max",
			 number_or_null(!all, terms->max_cards), "group",
			 text_or_null(terms->group), "candidates", json_cards(&terms->candidates));
}

static json_t *claim_json(const struct gpusched_claim_entry *claim, uint64_t now)
{
	const struct gpusched_claim_state *state = &claim->state;
	const struct gpusched_claim_terms *terms = &claim->terms;
	bool held = state->phase == GPUSCHED_PHASE_HELD;
	uint64_t lease_left = state->lease_end_ns > now ? state->lease_end_ns - now : 0;
	json_t *object = json_object();

	json_object_set_new(object, "id", number_or_null(true, state->id));
	json_object_set_new(object, "pid", json_integer(claim->pid));
	json_object_set_new(object, "uid", json_integer(claim->uid));
	json_object_set_new(object, "user", json_text(user_name(claim->uid).s));
	json_object_set_new(object, "name", json_text(terms->name));
	json_object_set_new(object, "state", json_string(held ? "held" : "waiting"));
	json_object_set_new(object, "gpus", held ? json_cards(&state->cards) : json_array());
	json_object_set_new(object, "priority", json_string(priority_name(terms->priority)));
	json_object_set_new(object, "memory", number_or_null(terms->memory, terms->memory));
	json_object_set_new(object, "request", request_json(terms));
	json_object_set_new(object, "seconds", seconds(now - state->since_ns));
	json_object_set_new(object, "why", text_or_null(state->why ? why_name(state->why) : ""));
	json_object_set_new(object, "behind",
			    number_or_null(state->why == GPUSCHED_WHY_BEHIND, state->behind));
	json_object_set_new(object, "lease_seconds",
			    state->lease_end_ns ? seconds(lease_left) : json_null());
	json_object_set_new(object, "no_lock", json_boolean(terms->flags & GPUSCHED_CLAIM_NO_LOCK));
	json_object_set_new(object, "can_yield",
			    json_boolean(terms->flags & GPUSCHED_CLAIM_CAN_YIELD));
	json_object_set_new(object, "yield_asked",
			    json_boolean(state->flags & GPUSCHED_STATE_YIELD_ASKED));
	json_object_set_new(object, "evicting",
			    json_boolean(state->flags & GPUSCHED_STATE_EVICTING));
	return object;
}

static json_t *lock_json(const struct lock_file *lock)
{
	static const char *const kinds[] = {
		[GPUSCHED_LOCK_FILE_ALL_CARDS] = "all",
		[GPUSCHED_LOCK_FILE_ONE_CARD] = "gpu",
		[GPUSCHED_LOCK_FILE_PRIORITY] = "priority",
	};

	return json_pack("{so ss so si so}", "path", json_text(lock->path), "kind",
			 kinds[lock->kind], "gpu",
			 number_or_null(lock->card != GPUSCHED_NO_CARD, lock->card), "pid",
			 lock->pid, "name", process_name(lock->pid));
}

void print_survey_json(const struct survey *survey)
{
	const struct gpusched_status *status = survey->snapshot.status;
	json_t *cards = json_array(), *claims = json_array(), *locks = json_array();

	for (size_t i = 0; i < survey->snapshot.card_count; i++)
		json_array_append_new(cards, card_json(survey, i));
	for (size_t i = 0; i < status->claim_count; i++)
		json_array_append_new(claims, claim_json(status->claims[i], status->now_ns));
	for (size_t i = 0; i < survey->locks.count; i++)
		if (survey->locks.files[i].held)
			json_array_append_new(locks, lock_json(&survey->locks.files[i]));
	print_json(json_pack("{ss so so so so}", "arbiter", arbiter_kind(survey->arbiter), "path",
			     json_text(gpusched_arbiter_path(survey->arbiter)), "gpus", cards,
			     "claims", claims, "lock_files", locks),
		   false);
}
