// SPDX-License-Identifier: MIT
/* The commands that act on cards and claims by number. */
#include "ctl.h"
#include "parse.h"
#include "snapshot.h"

typedef void card_action(struct gpusched_arbiter *arbiter, const struct gpusched_card_entry *card);

static int act_on_cards(int argc, char **argv, card_action *act)
{
	struct gpusched_arbiter *arbiter;
	struct snapshot snapshot;
	uint64_t chosen = 0;

	take_no_options(argc, argv);
	if (optind == argc)
		refuse("no card is named");
	arbiter = open_arbiter();
	snapshot_take(arbiter, &snapshot);
	/* All names first, so that a mistake in the last changes nothing. */
	for (int i = optind; i < argc; i++)
		chosen |= 1ULL << (snapshot_named_card(&snapshot, argv[i]) - snapshot.cards);
	for (size_t i = 0; i < snapshot.card_count; i++)
		if (chosen & 1ULL << i)
			act(arbiter, &snapshot.cards[i]);
	snapshot_free(&snapshot);
	gpusched_arbiter_close(arbiter);
	return 0;
}

static void drain_card(struct gpusched_arbiter *arbiter, const struct gpusched_card_entry *card)
{
	check(gpusched_card_drain(arbiter, card->id, true));
	if (card->holders)
		say("card %u is still held; it is granted to nobody after that", card->id);
}

static void resume_card(struct gpusched_arbiter *arbiter, const struct gpusched_card_entry *card)
{
	check(gpusched_card_drain(arbiter, card->id, false));
}

static void remove_card(struct gpusched_arbiter *arbiter, const struct gpusched_card_entry *card)
{
	check(gpusched_card_remove(arbiter, card->id));
}

static int drain_main(int argc, char **argv)
{
	return act_on_cards(argc, argv, drain_card);
}

static int resume_main(int argc, char **argv)
{
	return act_on_cards(argc, argv, resume_card);
}

static int remove_main(int argc, char **argv)
{
	return act_on_cards(argc, argv, remove_card);
}

static int evict_main(int argc, char **argv)
{
	struct gpusched_arbiter *arbiter;
	uint64_t id;

	take_no_options(argc, argv);
	if (optind == argc)
		refuse("no claim is named");
	check_value("claim",
		    parse_number(argv[optind] + (*argv[optind] == '#'), 1, UINT64_MAX, &id));
	optind++;
	take_no_arguments(argc, argv);
	arbiter = open_arbiter();
	check(gpusched_evict(arbiter, id));
	gpusched_arbiter_close(arbiter);
	return 0;
}

#define ID_HELP "An ID is a card's number, UUID or PCI address.\n\n"

const struct command drain_command = {
	"drain",
	"stop granting cards",
	"ID...\nStop granting cards. Their holders keep them until they end.\n" ID_HELP
	"Example:\n  gpuschedctl drain 2\n",
	drain_main,
};

const struct command resume_command = {
	"resume",
	"grant drained cards again",
	"ID...\nGrant drained cards again.\n" ID_HELP "Example:\n  gpuschedctl resume 2\n",
	resume_main,
};

const struct command remove_command = {
	"remove",
	"unregister cards",
	"ID...\nUnregister cards that nobody holds, and refuse the waiters that need them.\n" ID_HELP
	"Example:\n  gpuschedctl remove 0000:3b:00.0\n",
	remove_main,
};

const struct command evict_command = {
	"evict",
	"end a claim's owner",
	"CLAIM\n"
	"Send a claim's owner SIGTERM and SIGCONT, and SIGKILL after the grace period.\n"
	"Its cards move on once it is dead. Only root may evict other users' claims.\n\n"
	"Example:\n  gpuschedctl evict 17\n",
	evict_main,
};
