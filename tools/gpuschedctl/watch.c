// SPDX-License-Identifier: MIT
/* Follows the arbiter's events. They carry only a claim's number, so names come from the status. */
#include <errno.h>
#include <gpusched/events.h>
#include <stdlib.h>
#include "common/util.h"
#include "ctl.h"
#include "snapshot.h"

/* Claims are numbered in order, so this many recent ones never share a slot. */
#define REMEMBERED_CLAIMS 16384

struct claimant {
	uint64_t claim;
	pid_t pid;
	uint32_t uid;
	char name[GPUSCHED_NAME_SIZE];
};

struct watch {
	struct gpusched_arbiter *arbiter;
	bool json;
	uint64_t known_seq; /* the last event that a status has reflected */
	struct claimant claimants[REMEMBERED_CLAIMS];
};

static const char *event_name(uint32_t type)
{
	static const char *const names[] = {
		[GPUSCHED_EVENT_QUEUED] = "queued",
		[GPUSCHED_EVENT_GRANTED] = "granted",
		[GPUSCHED_EVENT_ENDED] = "ended",
		[GPUSCHED_EVENT_YIELD_ASKED] = "yield-asked",
		[GPUSCHED_EVENT_YIELD_WITHDRAWN] = "yield-withdrawn",
		[GPUSCHED_EVENT_YIELDED] = "yielded",
		[GPUSCHED_EVENT_GAVE_BACK] = "gave-back",
		[GPUSCHED_EVENT_EVICTING] = "evicting",
		[GPUSCHED_EVENT_KILLING] = "killing",
		[GPUSCHED_EVENT_CARD_ADDED] = "card-added",
		[GPUSCHED_EVENT_CARD_REMOVED] = "card-removed",
		[GPUSCHED_EVENT_CARD_DRAINED] = "card-drained",
		[GPUSCHED_EVENT_CARD_RESUMED] = "card-resumed",
		[GPUSCHED_EVENT_POLICY_SET] = "policy-set",
	};

	return type < ARRAY_SIZE(names) && names[type] ? names[type] : "unknown";
}

static void learn_claimants(struct watch *watch)
{
	struct gpusched_status *status;

	if (gpusched_status_read(watch->arbiter, &status))
		return;
	for (size_t i = 0; i < status->claim_count; i++) {
		const struct gpusched_claim_entry *claim = status->claims[i];
		struct claimant *slot = &watch->claimants[claim->state.id % REMEMBERED_CLAIMS];

		*slot = (struct claimant){ claim->state.id, claim->pid, claim->uid, "" };
		snprintf(slot->name, sizeof(slot->name), "%s", claim->terms.name);
	}
	watch->known_seq = status->event_seq;
	gpusched_status_free(status);
}

/* Gives NULL for a claim that had ended before we could ask. */
static const struct claimant *find_claimant(struct watch *watch,
					    const struct gpusched_event_entry *event)
{
	const struct claimant *slot = &watch->claimants[event->claim % REMEMBERED_CLAIMS];

	if (!event->claim)
		return NULL;
	if (slot->claim != event->claim && event->seq > watch->known_seq)
		learn_claimants(watch);
	return slot->claim == event->claim ? slot : NULL;
}

/* RFC 3339 for programs, and the time of day for people. */
static struct text time_text(uint64_t monotonic, bool json)
{
	struct text text = { "" };
	struct timespec now;
	struct tm fields;
	time_t seconds;
	uint64_t ms;

	clock_gettime(CLOCK_REALTIME, &now);
	ms = ((uint64_t)now.tv_sec * 1000000000 + now.tv_nsec + monotonic - monotonic_ns()) /
	     1000000;
	seconds = (time_t)(ms / 1000);
	if (json)
		strftime(text.s, sizeof(text.s), "%FT%T", gmtime_r(&seconds, &fields));
	else
		strftime(text.s, sizeof(text.s), "%T", localtime_r(&seconds, &fields));
	text_append(&text, ".%03u%s", (unsigned int)(ms % 1000), json ? "Z" : "");
	return text;
}

static void print_event_json(const struct gpusched_event_entry *event, const struct claimant *who)
{
	print_json(json_pack("{ss sI ss so so ss? so so so}", "time",
			     time_text(event->time_ns, true).s, "seq", (json_int_t)event->seq,
			     "event", event_name(event->type), "claim",
			     event->claim ? json_integer((json_int_t)event->claim) : json_null(),
			     "gpus", json_cards(&event->cards), "why",
			     event->why ? why_name(event->why) : NULL, "pid",
			     who ? json_integer(who->pid) : json_null(), "uid",
			     who ? json_integer(who->uid) : json_null(), "name",
			     who ? json_text(who->name) : json_null()),
		   true);
}

static void print_event(const struct gpusched_event_entry *event, const struct claimant *who)
{
	printf("%s %-12s", time_text(event->time_ns, false).s, event_name(event->type));
	if (event->claim)
		printf(" #%llu", event->claim);
	if (event->cards.count)
		printf(" gpu %s", card_set_text(&event->cards).s);
	if (event->why)
		printf(" %s", why_name(event->why));
	if (who)
		printf(" (%s, pid %d) %s", text_safe(user_name(who->uid).s).s, who->pid,
		       text_safe(who->name).s);
	putchar('\n');
}

static void print_gap(struct watch *watch)
{
	struct text now = time_text(monotonic_ns(), watch->json);

	if (watch->json)
		print_json(json_pack("{ss ss}", "time", now.s, "event", "missed"), true);
	else
		printf("%s missed       some events, or the broker restarted\n", now.s);
	learn_claimants(watch);
}

static int watch_main(int argc, char **argv)
{
	static struct watch watch;
	struct gpusched_events *events;

	watch.json = take_json_option(argc, argv);
	watch.arbiter = open_arbiter();
	check(gpusched_events_open(watch.arbiter, &events));
	learn_claimants(&watch);
	say("watching %s", gpusched_arbiter_path(watch.arbiter));
	while (!fflush(stdout)) {
		struct gpusched_event_entry event = { .size = sizeof(event) };
		int err = gpusched_events_read(events, GPUSCHED_FOREVER, &event);

		if (err == -ENOBUFS)
			print_gap(&watch);
		else if (err != -EINTR && !check(err))
			(watch.json ? print_event_json
				    : print_event)(&event, find_claimant(&watch, &event));
	}
	return 1;
}

const struct command watch_command = {
	"watch",
	"follow grants, releases and other events",
	"[--json]\n"
	"Print a line for each event, until interrupted.\n\n"
	"  -J, --json   a JSON object on each line\n\n"
	"Example:\n"
	"  gpuschedctl watch --json | jq 'select(.why == \"owner-died\")'\n",
	watch_main,
};
