// SPDX-License-Identifier: MIT
/* The status as people read it. */
#include "common/util.h"
#include "ctl.h"
#include "parse.h"
#include "process.h"
#include "survey.h"

void show_summary(const struct survey *survey, const struct screen *screen)
{
	const struct snapshot *snapshot = &survey->snapshot;
	size_t busy = 0;

	for (size_t i = 0; i < snapshot->card_count; i++)
		busy += snapshot->cards[i].holders > 0;
	screen_line(screen, PLAIN, "%zu of %zu card%s claimed, %zu waiting; %s at %s", busy,
		    snapshot->card_count, snapshot->card_count == 1 ? "" : "s",
		    snapshot_count_claims(snapshot, GPUSCHED_PHASE_WAITING),
		    arbiter_kind(survey->arbiter), gpusched_arbiter_path(survey->arbiter));
	if (!snapshot->card_count)
		screen_line(screen, YELLOW,
			    "No card is registered: run 'gpuschedctl scan' as root.");
}

static struct text process_text(pid_t pid)
{
	struct text text = { "" };
	struct process process;

	if (!pid)
		text_append(&text, "a process out of sight");
	else if (process_read(pid, &process))
		text_append(&text, "pid %d (%s)", pid, process.name);
	else
		text_append(&text, "pid %d", pid);
	return text;
}

/* A card's first holder stands in its own row, and each further one gets a row. */
static struct table *holder_cell(struct table *table)
{
	if (table->cell_count % table->column_count == 0)
		for (size_t i = 1; i < table->column_count; i++)
			table_add(table, PLAIN, "%s", "");
	return table;
}

static void add_holders(struct table *table, const struct survey *survey, size_t index)
{
	const struct gpusched_status *status = survey->snapshot.status;
	const struct card_use *use = &survey->use[index];
	uint32_t id = survey->snapshot.cards[index].id;

	for (size_t i = 0; i < status->claim_count; i++)
		if (claim_holds(status->claims[i], id))
			table_add(holder_cell(table), PLAIN, "#%llu %s",
				  status->claims[i]->state.id, status->claims[i]->terms.name);
	for (size_t i = 0; i < survey->locks.count; i++)
		if (lock_file_holds(&survey->locks.files[i], id))
			table_add(holder_cell(table), YELLOW, "lock file: %s",
				  process_text(survey->locks.files[i].pid).s);
	for (unsigned int i = 0; i < use->user_count; i++)
		if (survey_is_unclaimed(survey, id, use->users[i].pid))
			table_add(holder_cell(table), RED, "NO CLAIM: %s",
				  process_text(use->users[i].pid).s);
	if (table->cell_count % table->column_count)
		table_add(table, PLAIN, "-");
}

static void add_state(struct table *table, const struct survey *survey,
		      const struct gpusched_card_entry *card)
{
	for (size_t i = 0; !card->holders && i < survey->locks.count; i++) {
		if (lock_file_holds(&survey->locks.files[i], card->id)) {
			table_add(table, YELLOW, "locked");
			return;
		}
	}
	if (card->flags & GPUSCHED_CARD_DRAINED)
		table_add(table, YELLOW, "%s", card_state(card));
	else
		table_add(table, card->holders ? CYAN : GREEN, "%s", card_state(card));
}

static void show_rules(const struct snapshot *snapshot, const struct screen *screen)
{
	for (int group = 0; group < GPUSCHED_MAX_GROUPS; group++) {
		struct gpusched_card_set members = group_members(snapshot, group);

		if (snapshot->policy.groups[group][0])
			screen_line(screen, PLAIN, "Group %s: %s", snapshot->policy.groups[group],
				    members.count ? card_set_text(&members).s : "no cards");
	}
	for (uint32_t level = GPUSCHED_PRIORITY_NORMAL; level <= GPUSCHED_PRIORITY_URGENT;
	     level++) {
		struct gpusched_card_set reserved = { 0 };

		for (size_t i = 0; i < snapshot->card_count; i++)
			if (snapshot->cards[i].min_priority == level)
				reserved.ids[reserved.count++] = snapshot->cards[i].id;
		if (reserved.count)
			screen_line(screen, PLAIN, "Reserved for %s%s: %s", priority_name(level),
				    level < GPUSCHED_PRIORITY_URGENT ? " and above" : "",
				    card_set_text(&reserved).s);
	}
}

void show_cards(const struct survey *survey, const struct screen *screen)
{
	static const struct column columns[] = {
		{ "GPU", true, 0 },    { "NAME", false, 12 },	{ "MEMORY", true, 0 },
		{ "STATE", false, 0 }, { "HOLDER", false, 24 },
	};
	struct table table;

	table_start(&table, columns, ARRAY_SIZE(columns));
	for (size_t i = 0; i < survey->snapshot.card_count; i++) {
		const struct gpusched_card_entry *card = &survey->snapshot.cards[i];

		table_add(&table, PLAIN, "%u", card->id);
		table_add(&table, PLAIN, "%s", card->name);
		if (survey->use[i].known)
			table_add(&table, PLAIN, "%s/%s", text_size(survey->use[i].memory).s,
				  text_size(card->memory).s);
		else
			table_add(&table, PLAIN, "%s",
				  card->memory ? text_size(card->memory).s : "-");
		add_state(&table, survey, card);
		add_holders(&table, survey, i);
	}
	table_finish(&table, screen);
	show_rules(&survey->snapshot, screen);
	for (size_t i = 0; i < survey->locks.count; i++) {
		const struct lock_file *lock = &survey->locks.files[i];

		if (lock->held && lock->kind == GPUSCHED_LOCK_FILE_PRIORITY)
			screen_line(screen, YELLOW, "The priority lock file is held by %s",
				    process_text(lock->pid).s);
	}
}

static struct text cards_text(const struct gpusched_claim_entry *claim)
{
	const struct gpusched_claim_terms *terms = &claim->terms;
	struct text text = { "" };

	if (claim->state.phase == GPUSCHED_PHASE_HELD) {
		text = card_set_text(&claim->state.cards);
	} else {
		if (terms->flags & GPUSCHED_CLAIM_ALL)
			text_append(&text, "all");
		else if (terms->max_cards > terms->min_cards)
			text_append(&text, "%u-%u", terms->min_cards, terms->max_cards);
		else
			text_append(&text, "%u", terms->min_cards);
		if (terms->group[0])
			text_append(&text, " of %s", terms->group);
		else if (terms->candidates.count)
			text_append(&text, " of {%s}", card_set_text(&terms->candidates).s);
	}
	if (terms->memory)
		text_append(&text, " (%s)", text_size(terms->memory).s);
	return text;
}

static void add_holder_note(struct table *table, const struct gpusched_claim_entry *claim)
{
	const struct gpusched_claim_state *state = &claim->state;

	if (state->flags & GPUSCHED_STATE_EVICTING)
		table_add(table, RED, "%s",
			  state->why == GPUSCHED_WHY_EVICTED ? "evicted" : "lease over");
	else if (process_is_stopped(claim->pid))
		table_add(table, RED, "stopped");
	else if (state->flags & GPUSCHED_STATE_YIELD_ASKED)
		table_add(table, YELLOW, "to yield");
	else if (state->lease_end_ns > state->now_ns)
		table_add(table, PLAIN, "lease %s",
			  text_duration(state->lease_end_ns - state->now_ns).s);
	else
		table_add(table, PLAIN, "%s",
			  claim->terms.flags & GPUSCHED_CLAIM_NO_LOCK ? "no lock" : "");
}

static void add_reason(struct table *table, const struct gpusched_claim_state *state)
{
	if (state->why == GPUSCHED_WHY_BEHIND)
		table_add(table, PLAIN, "behind #%llu", state->behind);
	else if (state->why == GPUSCHED_WHY_BUSY)
		table_add(table, PLAIN, "cards busy");
	else if (state->why == GPUSCHED_WHY_YIELDING)
		table_add(table, PLAIN, "yield asked");
	else
		table_add(table, YELLOW, "%s", why_name(state->why));
}

static void show_phase(const struct gpusched_status *status, enum gpusched_phase phase,
		       const struct screen *screen)
{
	bool held = phase == GPUSCHED_PHASE_HELD;
	const struct column columns[] = {
		{ held ? "HELD" : "QUEUE", false, 0 },
		{ "PID", true, 0 },
		{ "USER", false, 5 },
		{ "NAME", false, 10 },
		{ "PRIORITY", false, 8 },
		{ held ? "GPUS" : "WANTS", false, 7 },
		{ "FOR", true, 0 },
		{ held ? "NOTE" : "WHY", false, 0 },
	};
	struct table table;

	table_start(&table, columns, ARRAY_SIZE(columns));
	for (size_t i = 0; i < status->claim_count; i++) {
		const struct gpusched_claim_entry *claim = status->claims[i];

		if (claim->state.phase != phase)
			continue;
		table_add(&table, PLAIN, "#%llu", claim->state.id);
		table_add(&table, PLAIN, claim->pid ? "%d" : "-", claim->pid);
		table_add(&table, PLAIN, "%s", user_name(claim->uid).s);
		table_add(&table, PLAIN, "%s", claim->terms.name);
		table_add(&table, PLAIN, "%s", priority_name(claim->terms.priority));
		table_add(&table, PLAIN, "%s", cards_text(claim).s);
		table_add(&table, PLAIN, "%s",
			  text_duration(status->now_ns - claim->state.since_ns).s);
		if (held)
			add_holder_note(&table, claim);
		else
			add_reason(&table, &claim->state);
	}
	table_finish(&table, screen);
}

void show_claims(const struct survey *survey, const struct screen *screen)
{
	show_phase(survey->snapshot.status, GPUSCHED_PHASE_HELD, screen);
	show_phase(survey->snapshot.status, GPUSCHED_PHASE_WAITING, screen);
}
