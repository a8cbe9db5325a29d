// SPDX-License-Identifier: MIT
/* Registers the host's cards, applies the configuration file, and makes the lock files. */
#include <stdlib.h>
#include <unistd.h>
#include "brokers.h"
#include "common/error.h"
#include "common/util.h"
#include "config.h"
#include "ctl.h"
#include "lock_files.h"
#include "parse.h"

static const char help[] =
	"[OPTION]...\n"
	"Register the host's CUDA cards, apply " CONFIG_PATH " whole or not at all,\n"
	"and, as root, make bellperson's lock files so that every user can open them.\n\n"
	"  -c, --config FILE       apply this file instead\n"
	"      --check             only say whether the file would apply\n"
	"      --register ADDRESS  also a card that only libdrm finds; may repeat\n"
	"      --register-all      also all those cards\n"
	"      --virtual-gpus N    also N virtual cards, which compute on the CPU\n\n"
	"Examples:\n"
	"  sudo gpuschedctl scan\n"
	"  gpuschedctl scan --check --config new.conf\n";

struct scan {
	const char *config_path;
	bool check_only, register_all;
	uint32_t virtual_cards;
	size_t address_count;
	const char *addresses[GPUSCHED_MAX_CARDS];

	struct gpusched_arbiter *arbiter;
	size_t found_count;
	struct gpusched_card found[2 * GPUSCHED_MAX_CARDS];
	bool alone; /* the module is known to have no busy broker beside it */
	size_t added_count;
	uint32_t added[GPUSCHED_MAX_CARDS];
	struct config config;
};

static void read_options(int argc, char **argv, struct scan *scan)
{
	enum {
		CHECK = 256,
		REGISTER,
		REGISTER_ALL,
		VIRTUAL
	};
	static const struct option options[] = {
		{ "config", required_argument, NULL, 'c' },
		{ "check", no_argument, NULL, CHECK },
		{ "register", required_argument, NULL, REGISTER },
		{ "register-all", no_argument, NULL, REGISTER_ALL },
		{ "virtual-gpus", required_argument, NULL, VIRTUAL },
		HELP_OPTION,
		{},
	};
	uint64_t count = 0;

	for (int option; (option = next_option(argc, argv, ":hc:", options)) != -1;) {
		if (option == 'c')
			scan->config_path = optarg;
		else if (option == CHECK)
			scan->check_only = true;
		else if (option == REGISTER_ALL)
			scan->register_all = true;
		else if (option == VIRTUAL)
			check_value("--virtual-gpus",
				    parse_number(optarg, 0, GPUSCHED_MAX_CARDS, &count));
		else if (scan->address_count < ARRAY_SIZE(scan->addresses))
			scan->addresses[scan->address_count++] = optarg;
		else
			refuse("--register: a host has at most %d cards", GPUSCHED_MAX_CARDS);
	}
	take_no_arguments(argc, argv);
	scan->virtual_cards = (uint32_t)count;
	if (!scan->config_path && (scan->check_only || !access(CONFIG_PATH, F_OK)))
		scan->config_path = CONFIG_PATH;
}

static void refuse_busy_broker(const struct broker_report *broker, void *data)
{
	(void)data;
	if (broker->holders)
		die("the broker at %s has %zu holder%s, so the module would grant their cards twice: scan again when they have ended",
		    broker->socket, broker->holders, broker->holders == 1 ? "" : "s");
	/* As behind an old prover's lock file: they would be granted later. */
	if (broker->waiters)
		die("claims are waiting at the broker at %s, so the module would grant their cards twice: scan again when they have ended",
		    broker->socket);
	if (broker->error && broker->is_system)
		die("the broker at %s may have holders, but can't be asked: start it, or remove its socket if no prover runs",
		    broker->socket);
	if (!broker->error)
		say("a broker still runs at %s; new claims go to the module", broker->socket);
}

static int add_card(struct scan *scan, const struct gpusched_card *card)
{
	struct snapshot snapshot;
	bool registered;
	uint32_t id;
	int err;

	snapshot_take(scan->arbiter, &snapshot);
	registered = parse_card(card->has_uuid ? card->uuid : card->pci, snapshot.cards,
				snapshot.card_count) >= 0;
	snapshot_free(&snapshot);
	if (registered)
		return 0;
	if (!scan->alone && gpusched_arbiter_is_module(scan->arbiter))
		visit_brokers(NULL, refuse_busy_broker, NULL);
	scan->alone = true;
	err = gpusched_card_add(scan->arbiter, card, &id);
	if (!err && scan->added_count < ARRAY_SIZE(scan->added))
		scan->added[scan->added_count++] = id;
	return err == -EEXIST ? 0 : err;
}

static int add_virtual_cards(struct scan *scan, uint32_t count)
{
	int err = 0;

	for (uint32_t i = 0; !err && i < count; i++) {
		struct gpusched_card card;

		gpusched_virtual_card(i, &card);
		err = add_card(scan, &card);
	}
	return err;
}

static int find_by_address(const struct scan *scan, const char *address)
{
	for (size_t i = 0; i < scan->found_count; i++)
		if (same_pci_address(address, scan->found[i].pci))
			return (int)i;
	return fail(ENODEV, "no card was found at the PCI address '%s'", address);
}

static void add_host_cards(struct scan *scan)
{
	for (size_t i = 0; i < scan->address_count; i++)
		check(find_by_address(scan, scan->addresses[i]));
	for (size_t i = 0; i < scan->found_count; i++)
		if (scan->found[i].has_uuid || scan->register_all)
			check(add_card(scan, &scan->found[i]));
	for (size_t i = 0; i < scan->address_count; i++)
		check(add_card(scan, &scan->found[find_by_address(scan, scan->addresses[i])]));
	check(add_virtual_cards(scan, scan->virtual_cards));
}

static int add_configured_cards(struct scan *scan)
{
	const struct config *config = &scan->config;

	for (size_t i = 0; i < config->mention_count; i++) {
		const struct config_mention *mention = &config->mentions[i];
		int result;

		if (mention->kind != MENTION_REGISTER)
			continue;
		result = find_by_address(scan, mention->card);
		if (result >= 0)
			result = add_card(scan, &scan->found[result]);
		if (result)
			return config_blame(config, mention->line, result);
	}
	return add_virtual_cards(scan, config->virtual_cards);
}

static int resolve_config(struct scan *scan)
{
	struct snapshot snapshot;
	int err;

	snapshot_take(scan->arbiter, &snapshot);
	err = config_resolve(&scan->config, snapshot.cards, snapshot.card_count);
	snapshot_free(&snapshot);
	return err;
}

static bool apply_config(struct scan *scan)
{
	size_t added_before = scan->added_count;
	int err = config_read(scan->config_path, &scan->config);

	if (!err)
		err = add_configured_cards(scan);
	if (!err)
		err = resolve_config(scan);
	if (!err)
		err = gpusched_policy_set(scan->arbiter, &scan->config.policy);
	if (!err)
		return true;
	say("%s", gpusched_last_error());
	while (scan->added_count > added_before)
		if (gpusched_card_remove(scan->arbiter, scan->added[--scan->added_count]))
			say("%s", gpusched_last_error());
	say("nothing of %s was applied", scan->config_path);
	return false;
}

static bool was_added(const struct scan *scan, uint32_t id)
{
	for (size_t i = 0; i < scan->added_count; i++)
		if (scan->added[i] == id)
			return true;
	return false;
}

static void report_cards(const struct scan *scan, const struct snapshot *snapshot)
{
	bool found[GPUSCHED_MAX_CARDS] = { false };

	for (size_t i = 0; i < scan->found_count; i++) {
		const struct gpusched_card *card = &scan->found[i];
		int index = parse_card(card->has_uuid ? card->uuid : card->pci, snapshot->cards,
				       snapshot->card_count);

		if (index >= 0)
			found[index] = true;
		else
			say("%s (%s) is no CUDA card; --register adds it", card->pci, card->name);
	}
	for (size_t i = 0; i < snapshot->card_count; i++) {
		const struct gpusched_card_entry *card = &snapshot->cards[i];

		printf("%u %s %s%s\n", card->id,
		       text_safe(card->uuid[0] ? card->uuid : card->pci).s, text_safe(card->name).s,
		       was_added(scan, card->id) ? " (new)" : "");
		if (!found[i] && !(card->flags & GPUSCHED_CARD_VIRTUAL))
			say("card %u was not found; 'gpuschedctl remove %u' unregisters it",
			    card->id, card->id);
	}
	if (!snapshot->card_count)
		say("no card was found; --virtual-gpus N registers some that compute on the CPU");
}

static void make_lock_files(const struct snapshot *snapshot)
{
	static struct lock_files locks;

	lock_files_read(snapshot->cards, snapshot->card_count, &locks);
	for (size_t i = 0; i < locks.count; i++)
		if (!lock_file_is_open_to_all(&locks.files[i]) &&
		    lock_file_open_to_all(&locks.files[i]))
			say("%s", gpusched_last_error());
}

static int scan_main(int argc, char **argv)
{
	static struct scan scan;
	struct snapshot snapshot;
	bool applied;

	read_options(argc, argv, &scan);
	if (scan.check_only) {
		check(config_read(scan.config_path, &scan.config));
		scan.arbiter = open_arbiter();
		return check(resolve_config(&scan));
	}
	unsetenv("CUDA_VISIBLE_DEVICES"); /* the host's cards are meant, not this shell's */
	scan.found_count = (size_t)check(
		gpusched_discover(GPUSCHED_DISCOVER_DRM_ONLY, scan.found, ARRAY_SIZE(scan.found)));
	scan.arbiter = open_arbiter();
	/* A mistake in the file must not leave the host without cards after a boot. */
	add_host_cards(&scan);
	applied = !scan.config_path || apply_config(&scan);
	snapshot_take(scan.arbiter, &snapshot);
	report_cards(&scan, &snapshot);
	if (!geteuid())
		make_lock_files(&snapshot);
	snapshot_free(&snapshot);
	gpusched_arbiter_close(scan.arbiter);
	return applied ? 0 : 1;
}

const struct command scan_command = { "scan", "register cards, and apply " CONFIG_PATH, help,
				      scan_main };
