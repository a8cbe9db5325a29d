/* SPDX-License-Identifier: MIT */
/* The configuration file, as gpusched.conf(5) describes it. */
#ifndef CTL_CONFIG_H
#define CTL_CONFIG_H

#include <linux/gpusched.h>
#include <stddef.h>
#include <stdint.h>

#define CONFIG_PATH "/etc/gpusched.conf"
#define CONFIG_MAX_BYTES 262144

/* A card that a line names. Which card that is can be told only once all are registered. */
struct config_mention {
	enum {
		MENTION_GROUP,
		MENTION_RESERVE,
		MENTION_REGISTER
	} kind;
	uint32_t value; /* the group's index, or the priority */
	unsigned int line;
	char card[GPUSCHED_UUID_SIZE];
};

struct config {
	const char *path;
	struct gpusched_policy_args policy; /* has no rules until config_resolve() */
	uint32_t virtual_cards;
	size_t mention_count;
	struct config_mention mentions[(GPUSCHED_MAX_GROUPS + 2) * GPUSCHED_MAX_CARDS];
};

/* Each gives 0, or -errno with the file, the line and the cause in gpusched_last_error(). */
int config_read(const char *path, struct config *config);
int config_parse(const char *path, const char *bytes, size_t size, struct config *config);
int config_resolve(struct config *config, const struct gpusched_card_entry *cards, size_t count);

/* Puts the place before the last error's message, and gives @err. */
int config_blame(const struct config *config, unsigned int line, int err);

#endif
