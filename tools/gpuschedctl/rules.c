// SPDX-License-Identifier: MIT
/* `group` and `reserve`, which change the policy until the next scan. */
#include <errno.h>
#include <string.h>
#include "ctl.h"
#include "parse.h"
#include "policy.h"
#include "snapshot.h"

/* @words is the group's name or the priority, then the cards, then NULL. */
typedef void policy_edit(struct snapshot *snapshot, char **words);

static void change_policy(policy_edit *edit, char **words)
{
	struct gpusched_arbiter *arbiter = open_arbiter();
	struct snapshot snapshot;
	int err;

	do {
		snapshot_take(arbiter, &snapshot);
		edit(&snapshot, words);
		err = gpusched_policy_set(arbiter, &snapshot.policy);
		snapshot_free(&snapshot);
	} while (err == -ESTALE);
	check(err);
	gpusched_arbiter_close(arbiter);
}

static struct gpusched_card_rule *named_rule(struct snapshot *snapshot, const char *word)
{
	return policy_rule(&snapshot->policy, snapshot_named_card(snapshot, word)->id);
}

static void set_group(struct snapshot *snapshot, char **words)
{
	int group = check(policy_make_group(&snapshot->policy, *words));

	policy_empty_group(&snapshot->policy, group);
	while (*++words)
		named_rule(snapshot, *words)->groups |= 1U << group;
}

static void delete_group(struct snapshot *snapshot, char **words)
{
	int group = check(policy_find_group(&snapshot->policy, *words));

	policy_empty_group(&snapshot->policy, group);
	memset(snapshot->policy.groups[group], 0, GPUSCHED_GROUP_SIZE);
}

static void list_groups(const char *only, bool json)
{
	struct gpusched_arbiter *arbiter = open_arbiter();
	json_t *object = json_object();
	struct snapshot snapshot;

	snapshot_take(arbiter, &snapshot);
	if (only)
		check(policy_find_group(&snapshot.policy, only));
	for (int group = 0; group < GPUSCHED_MAX_GROUPS; group++) {
		struct gpusched_card_set members = group_members(&snapshot, group);
		const char *name = snapshot.policy.groups[group];

		if (!*name || (only && strcmp(name, only) != 0))
			continue;
		json_object_set_new(object, text_utf8(name).s, json_cards(&members));
		if (!json)
			printf("%s %s\n", text_safe(name).s, card_set_text(&members).s);
	}
	if (json)
		print_json(json_incref(object), false);
	json_decref(object);
	snapshot_free(&snapshot);
	gpusched_arbiter_close(arbiter);
}

static int group_main(int argc, char **argv)
{
	static const struct option options[] = {
		{ "delete", no_argument, NULL, 'd' },
		{ "json", no_argument, NULL, 'J' },
		HELP_OPTION,
		{},
	};
	bool delete = false, json = false;

	for (int option; (option = next_option(argc, argv, ":hdJ", options)) != -1;)
		*(option == 'd' ? &delete : &json) = true;
	if (delete &&argc - optind != 1)
		refuse("--delete takes the name of one group");
	if (delete)
		change_policy(delete_group, argv + optind);
	else if (argc - optind > 1)
		change_policy(set_group, argv + optind);
	else
		list_groups(argv[optind], json);
	return 0;
}

static void set_reservation(struct snapshot *snapshot, char **words)
{
	enum gpusched_priority priority = GPUSCHED_PRIORITY_UNSET;

	if (strcmp(*words, "none") != 0)
		check_value("reserve", parse_priority(*words, &priority));
	while (*++words)
		named_rule(snapshot, *words)->min_priority = priority;
}

static int reserve_main(int argc, char **argv)
{
	take_no_options(argc, argv);
	if (argc - optind < 2)
		refuse("give a priority, and then the cards");
	change_policy(set_reservation, argv + optind);
	return 0;
}

const struct command group_command = {
	"group",
	"list groups of cards, or name a set of cards",
	"[--json] [NAME]\n"
	"       gpuschedctl group NAME ID...\n"
	"       gpuschedctl group --delete NAME\n"
	"List groups, make NAME stand for just these cards, or forget it. A change lasts\n"
	"until the next scan: groups that should stay belong in /etc/gpusched.conf.\n\n"
	"Example:\n"
	"  gpuschedctl group sealing 0 1 2 && gpuschedctl run --group sealing -- ./seal\n",
	group_main,
};

const struct command reserve_command = {
	"reserve",
	"keep cards for a priority and above",
	"normal|high|urgent|none ID...\n"
	"Grant these cards only to claims of this priority and above. That lasts until\n"
	"the next scan: reservations that should stay belong in /etc/gpusched.conf.\n\n"
	"Example:\n  gpuschedctl reserve high 3\n",
	reserve_main,
};
