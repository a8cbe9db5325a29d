// SPDX-License-Identifier: MIT
/* The command line of `gpuschedctl run`. */
#include <string.h>
#include "../ctl.h"
#include "../parse.h"
#include "../snapshot.h"
#include "common/util.h"
#include "run.h"

static const char help[] =
	"[OPTION]... [--] COMMAND [ARGUMENT]...\n"
	"Claim cards, run COMMAND on them, and release them when it has ended.\n\n"
	"  --gpus N|all        how many cards (default: 1, or all those named by --gpu)\n"
	"  --gpu ID            only this card, by number, UUID or PCI address; may repeat\n"
	"  --group NAME        only cards of this group\n"
	"  --memory SIZE       share the cards, and use at most SIZE of each, such as 10G\n"
	"  --priority LEVEL    background, normal (default), high or urgent\n"
	"  --name TEXT         what the status calls it (default: COMMAND's name)\n"
	"  --on-yield SIGNAL   send SIGNAL when a higher priority wants the cards\n"
	"  --lease SECONDS     end COMMAND unless it ends or calls 'renew' in this time\n"
	"  -n, --nonblock      give up if the cards are not free\n"
	"  -w, --wait SECONDS  give up after this long\n"
	"  -E, --conflict-exit-code CODE   the status for giving up (default: 1)\n\n"
	"COMMAND gets CUDA_VISIBLE_DEVICES, GPUSCHED_GPUS and a TMPDIR of its own.\n"
	"The exit status is COMMAND's; or 125 if gpuschedctl fails, 126 if COMMAND can't\n"
	"be run, and 127 if it is not found.\n\n"
	"Examples:\n"
	"  gpuschedctl run --gpus 2 --name sector-17 -- ./prover input\n"
	"  gpuschedctl run --priority urgent -w 30 -- ./winning-post\n"
	"  gpuschedctl run --priority background --on-yield TERM -- ./benchmark\n";

enum {
	GPUS = 256,
	GPU,
	GROUP,
	MEMORY,
	PRIORITY,
	NAME,
	ON_YIELD,
	LEASE
};

static const struct option options[] = {
	{ "gpus", required_argument, NULL, GPUS },
	{ "gpu", required_argument, NULL, GPU },
	{ "group", required_argument, NULL, GROUP },
	{ "memory", required_argument, NULL, MEMORY },
	{ "priority", required_argument, NULL, PRIORITY },
	{ "name", required_argument, NULL, NAME },
	{ "on-yield", required_argument, NULL, ON_YIELD },
	{ "lease", required_argument, NULL, LEASE },
	{ "nonblock", no_argument, NULL, 'n' },
	{ "nb", no_argument, NULL, 'n' },
	{ "wait", required_argument, NULL, 'w' },
	{ "timeout", required_argument, NULL, 'w' },
	{ "conflict-exit-code", required_argument, NULL, 'E' },
	HELP_OPTION,
	{},
};

static uint32_t card_number(const char *word)
{
	struct gpusched_arbiter *arbiter;
	struct snapshot snapshot;
	uint64_t id;

	if (!parse_number(word, 0, UINT32_MAX - 1, &id))
		return (uint32_t)id;
	check(gpusched_arbiter_open(NULL, GPUSCHED_START_BROKER, &arbiter));
	snapshot_take(arbiter, &snapshot);
	id = snapshot_named_card(&snapshot, word)->id;
	snapshot_free(&snapshot);
	gpusched_arbiter_close(arbiter);
	return (uint32_t)id;
}

static void add_candidate(struct run *run, uint32_t id)
{
	for (size_t i = 0; i < run->claim.candidate_count; i++)
		if (run->candidates[i] == id)
			return;
	if (run->claim.candidate_count == GPUSCHED_CARDS_MAX)
		refuse("--gpu: a claim has at most %d cards", GPUSCHED_CARDS_MAX);
	run->candidates[run->claim.candidate_count++] = id;
	run->claim.candidates = run->candidates;
}

static uint32_t card_count(const char *word)
{
	uint64_t count = GPUSCHED_EVERY_CARD;

	if (strcmp(word, "all") != 0 && parse_number(word, 1, GPUSCHED_CARDS_MAX, &count))
		refuse("--gpus: %s, nor 'all'", gpusched_last_error());
	return (uint32_t)count;
}

static void take_claim_option(struct gpusched_claim_options *claim, int option)
{
	enum gpusched_priority priority;

	switch (option) {
	case GPUS:
		claim->min_cards = card_count(optarg);
		break;
	case GROUP:
		if (!*optarg)
			refuse("--group: the name is empty");
		claim->group = optarg;
		break;
	case MEMORY:
		check_value("--memory", parse_size(optarg, &claim->memory));
		break;
	case PRIORITY:
		check_value("--priority", parse_priority(optarg, &priority));
		claim->priority = (int32_t)priority - GPUSCHED_PRIORITY_NORMAL;
		break;
	case NAME:
		if (strlen(optarg) >= GPUSCHED_TEXT_SIZE)
			refuse("--name: it has %zu bytes, and the limit is %d", strlen(optarg),
			       GPUSCHED_TEXT_SIZE - 1);
		claim->name = optarg;
		break;
	default:
		check_value("--lease", parse_duration(optarg, &claim->lease_ns));
		if (!claim->lease_ns)
			refuse("--lease: it must be longer than 0");
	}
}

static void take_option(struct run *run, int option)
{
	uint64_t value;

	switch (option) {
	case GPU:
		add_candidate(run, card_number(optarg));
		break;
	case ON_YIELD:
		check_value("--on-yield", parse_signal(optarg, &run->yield_signal));
		run->claim.flags |= GPUSCHED_CAN_YIELD;
		break;
	case 'n':
		run->deadline = GPUSCHED_NO_WAIT;
		break;
	case 'w':
		check_value("-w", parse_duration(optarg, &value));
		if (run->deadline != GPUSCHED_NO_WAIT)
			run->deadline = value ? monotonic_ns() + value : GPUSCHED_NO_WAIT;
		break;
	case 'E':
		check_value("-E", parse_number(optarg, 0, 255, &value));
		run->refusal_status = (int)value;
		break;
	default:
		take_claim_option(&run->claim, option);
	}
}

static int run_main(int argc, char **argv)
{
	struct run run = {
		.claim.size = sizeof(run.claim),
		.deadline = GPUSCHED_FOREVER,
		.refusal_status = 1,
	};

	failure_status = usage_status = EXIT_RUN_FAILED;
	for (int option; (option = next_option(argc, argv, "+:hnw:E:", options)) != -1;)
		take_option(&run, option);
	if (optind == argc)
		refuse("no command to run");
	run.command = argv + optind;
	if (!run.claim.min_cards)
		run.claim.min_cards = (uint32_t)run.claim.candidate_count;
	if (!run.claim.name) {
		/* Not its arguments: they may hold secrets, and every claimant sees the name. */
		snprintf(run.name, sizeof(run.name), "%s", basename(run.command[0]));
		run.claim.name = run.name;
	}
	wrap(&run);
}

const struct command run_command = { "run", "run a command on claimed cards", help, run_main };
