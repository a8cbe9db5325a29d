// SPDX-License-Identifier: MIT
#include "config.h"

#include <grp.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include "common/error.h"
#include "common/util.h"
#include "config_text.h"
#include "parse.h"
#include "policy.h"

#define SEPARATORS " \t\v\f,="
#define LONGEST_PERIOD_MS 3600000

struct line {
	struct config *config;
	unsigned int number;
	char *rest;
};

static const char *next_word(struct line *line)
{
	char *word = line->rest + strspn(line->rest, SEPARATORS);
	size_t length = strcspn(word, SEPARATORS);

	line->rest = word + length + (word[length] != '\0');
	word[length] = '\0';
	if (length >= 2 && (*word == '"' || *word == '\'') && word[length - 1] == *word) {
		word[length - 1] = '\0';
		word++;
	}
	return word;
}

static bool has_more(const struct line *line)
{
	return line->rest[strspn(line->rest, SEPARATORS)];
}

static int mention_card(struct line *line, struct config_mention mention, const char *card)
{
	struct config *config = line->config;

	if (config->mention_count == ARRAY_SIZE(config->mentions))
		return fail(E2BIG, "the file names cards more than %zu times",
			    config->mention_count);
	if (strlen(card) >= sizeof(mention.card))
		return fail(EINVAL, "'%.80s' is no card's number, UUID or PCI address", card);
	mention.line = line->number;
	memcpy(mention.card, card, strlen(card) + 1);
	config->mentions[config->mention_count++] = mention;
	return 0;
}

/* Takes one card, or a range of numbers such as 0-3. */
static int mention_range(struct line *line, struct config_mention mention, const char *word)
{
	const char *dash = word + strspn(word, "0123456789");
	uint64_t first = strtoull(word, NULL, 10), last;
	int err = 0;

	if (dash == word || *dash != '-' || parse_number(dash + 1, 0, UINT32_MAX, &last))
		return mention_card(line, mention, word);
	if (last < first || last - first >= GPUSCHED_MAX_CARDS)
		return fail(EINVAL, "the range '%s' must go upwards, over at most %d cards", word,
			    GPUSCHED_MAX_CARDS);
	for (; !err && first <= last; first++) {
		char number[24];

		snprintf(number, sizeof(number), "%llu", (unsigned long long)first);
		err = mention_card(line, mention, number);
	}
	return err;
}

static int mention_cards(struct line *line, struct config_mention mention)
{
	int err = has_more(line) ? 0 : fail(EINVAL, "the line names no card");

	while (!err && has_more(line))
		err = mention_range(line, mention, next_word(line));
	return err;
}

static int read_group(struct line *line)
{
	int group = policy_make_group(&line->config->policy, next_word(line));

	if (group < 0)
		return group;
	return mention_cards(line,
			     (struct config_mention){ .kind = MENTION_GROUP, .value = group });
}

static int read_reserve(struct line *line)
{
	enum gpusched_priority priority;
	int err = parse_priority(next_word(line), &priority);

	if (err)
		return err;
	return mention_cards(line,
			     (struct config_mention){ .kind = MENTION_RESERVE, .value = priority });
}

static int read_register(struct line *line)
{
	return mention_cards(line, (struct config_mention){ .kind = MENTION_REGISTER });
}

static int read_open_priority(struct line *line)
{
	enum gpusched_priority priority;
	int err = parse_priority(next_word(line), &priority);

	if (err)
		return err;
	if (priority < GPUSCHED_PRIORITY_NORMAL)
		return fail(EINVAL, "normal is the default, so it must stay open to everyone");
	line->config->policy.open_priority = priority;
	return 0;
}

/* @who is a user, or a group of users after '@'; by name or by number. */
static int identify(const char *who, struct gpusched_permit *permit)
{
	bool is_group = *who == '@';
	const struct group *group = is_group ? getgrnam(who + 1) : NULL;
	const struct passwd *user = is_group ? NULL : getpwnam(who);
	uint64_t id = group ? group->gr_gid : user ? user->pw_uid : 0;

	if (!group && !user && parse_number(who + is_group, 0, UINT32_MAX - 1, &id))
		return fail(ENOENT, "there is no %s '%s'", is_group ? "group of users" : "user",
			    who + is_group);
	permit->kind = is_group ? GPUSCHED_PERMIT_GID : GPUSCHED_PERMIT_UID;
	permit->id = (uint32_t)id;
	return 0;
}

static int read_permit(struct line *line)
{
	struct gpusched_policy_args *policy = &line->config->policy;
	enum gpusched_priority priority;
	int err = parse_priority(next_word(line), &priority);

	if (!err && priority < GPUSCHED_PRIORITY_HIGH)
		return fail(EINVAL, "everyone may use %s: permit high or urgent",
			    priority_name(priority));
	if (!err && !has_more(line))
		return fail(EINVAL, "the line names no user or @group");
	while (!err && has_more(line)) {
		if (policy->num_permits == GPUSCHED_MAX_PERMITS)
			return fail(E2BIG, "over the limit of %d permits: permit a @group instead",
				    GPUSCHED_MAX_PERMITS);
		policy->permits[policy->num_permits].max_priority = priority;
		err = identify(next_word(line), &policy->permits[policy->num_permits++]);
	}
	return err;
}

static int read_period(struct line *line, uint32_t *ms)
{
	const char *word = next_word(line);
	uint64_t ns;
	int err = parse_duration(word, &ns);

	if (err)
		return err;
	if (ns < 1000000 || ns / 1000000 > LONGEST_PERIOD_MS)
		return fail(EINVAL, "'%s' is not between 1ms and 1h", word);
	*ms = (uint32_t)(ns / 1000000);
	return 0;
}

static int read_count(struct line *line, uint32_t least, uint32_t most, uint32_t *count)
{
	uint64_t number;
	int err = parse_number(next_word(line), least, most, &number);

	*count = (uint32_t)number;
	return err;
}

static int read_grace(struct line *line)
{
	return read_period(line, &line->config->policy.grace_ms);
}

static int read_yield_timeout(struct line *line)
{
	return read_period(line, &line->config->policy.yield_ms);
}

static int read_claims_per_user(struct line *line)
{
	return read_count(line, 1, 65536, &line->config->policy.claims_per_user);
}

static int read_virtual_gpus(struct line *line)
{
	return read_count(line, 0, GPUSCHED_MAX_CARDS, &line->config->virtual_cards);
}

static const struct {
	const char *keyword;
	int (*read)(struct line *line);
	bool repeats;
} settings[] = {
	{ "group", read_group, true },
	{ "reserve", read_reserve, true },
	{ "open-priority", read_open_priority, false },
	{ "permit", read_permit, true },
	{ "grace", read_grace, false },
	{ "yield-timeout", read_yield_timeout, false },
	{ "claims-per-user", read_claims_per_user, false },
	{ "register", read_register, true },
	{ "virtual-gpus", read_virtual_gpus, false },
};

static int read_line(struct line *line, unsigned int *set_at)
{
	const char *keyword = next_word(line);
	int err;

	for (size_t i = 0; i < ARRAY_SIZE(settings); i++) {
		if (strcasecmp(keyword, settings[i].keyword) != 0)
			continue;
		if (set_at[i] && !settings[i].repeats)
			return fail(EINVAL, "%s was set on line %u already", keyword, set_at[i]);
		if (!has_more(line))
			return fail(EINVAL, "%s has no value", keyword);
		set_at[i] = line->number;
		err = settings[i].read(line);
		if (!err && has_more(line))
			return fail(EINVAL, "%s takes one value, but '%.80s' follows it", keyword,
				    next_word(line));
		return err;
	}
	return fail(EINVAL, "'%.80s' is not a setting: gpusched.conf(5) lists them", keyword);
}

int config_blame(const struct config *config, unsigned int line, int err)
{
	return fail(-err, "%s:%u: %s", config->path, line, gpusched_last_error());
}

int config_parse(const char *path, const char *bytes, size_t size, struct config *config)
{
	unsigned int set_at[ARRAY_SIZE(settings)] = { 0 };
	struct line line = { .config = config };
	char *text, *rest;
	int err = config_text(bytes, size, &text);

	memset(config, 0, sizeof(*config));
	config->path = path;
	config->policy.size = sizeof(config->policy);
	if (err)
		return fail(-err, "%s: %s", path, gpusched_last_error());
	for (rest = text; !err && rest;) {
		line.number++;
		line.rest = strsep(&rest, "\n");
		line.rest[strcspn(line.rest, "#")] = '\0';
		if (has_more(&line))
			err = read_line(&line, set_at);
	}
	free(text);
	/* Permits would mean nothing with every priority open. */
	if (config->policy.num_permits && !config->policy.open_priority)
		config->policy.open_priority = GPUSCHED_PRIORITY_NORMAL;
	return err ? config_blame(config, line.number, err) : 0;
}

int config_read(const char *path, struct config *config)
{
	static char bytes[CONFIG_MAX_BYTES + 1];
	FILE *file = fopen(path, "re");
	size_t size;
	int cause;

	if (!file)
		return fail(errno, "%s: %m", path);
	size = fread(bytes, 1, sizeof(bytes), file);
	cause = ferror(file) ? errno : 0;
	fclose(file);
	if (cause)
		return fail(cause, "%s: %s", path, strerror(cause));
	if (size > CONFIG_MAX_BYTES)
		return fail(EFBIG, "%s: over the limit of %d bytes", path, CONFIG_MAX_BYTES);
	return config_parse(path, bytes, size, config);
}

static int apply_mention(struct gpusched_policy_args *policy, const struct config_mention *mention,
			 uint32_t card)
{
	struct gpusched_card_rule *rule = policy_rule(policy, card);

	if (mention->kind == MENTION_GROUP) {
		rule->groups |= 1U << mention->value;
	} else if (mention->kind == MENTION_RESERVE) {
		if (rule->min_priority && rule->min_priority != mention->value)
			return fail(EINVAL, "card %s is reserved for %s already", mention->card,
				    priority_name(rule->min_priority));
		rule->min_priority = mention->value;
	}
	return 0;
}

int config_resolve(struct config *config, const struct gpusched_card_entry *cards, size_t count)
{
	for (size_t i = 0; i < config->mention_count; i++) {
		const struct config_mention *mention = &config->mentions[i];
		int index = parse_card(mention->card, cards, count);
		int err = index < 0 ? index
				    : apply_mention(&config->policy, mention, cards[index].id);

		if (err)
			return config_blame(config, mention->line, err);
	}
	return 0;
}
