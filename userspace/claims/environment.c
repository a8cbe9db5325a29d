// SPDX-License-Identifier: MIT
/* The variables of bellperson and of CUDA that shape a claim. */
#include "claims/environment.h"

#include <gpusched/discovery.h>
#include <stdlib.h>
#include <string.h>
#include "common/error.h"
#include "common/util.h"

#define DIGITS "0123456789"

const char *environment_or(const char *name, const char *fallback)
{
	const char *value = secure_getenv(name);

	return value && *value ? value : fallback;
}

static int apply_cards_per_lock(struct gpusched_claim_options *options)
{
	const char *value = secure_getenv("BELLPERSON_GPUS_PER_LOCK");
	unsigned long long count;
	const char *digits;

	options->min_cards = GPUSCHED_EVERY_CARD;
	if (!value)
		return 0;
	/* Rust's parser takes a plus sign, and no space. */
	digits = value + (*value == '+');
	if (!*digits || digits[strspn(digits, DIGITS)]) {
		gpusched_private_fail("BELLPERSON_GPUS_PER_LOCK is not a number; taking all cards");
		return 1;
	}
	count = strtoull(digits, NULL, 10);
	if (!count) {
		options->flags |= GPUSCHED_NO_LOCK;
	} else if (count <= GPUSCHED_CARDS_MAX) {
		options->min_cards = (uint32_t)count;
		options->flags |= GPUSCHED_OR_FEWER;
	}
	return 0;
}

int gpusched_claim_defaults(struct gpusched_claim_options *options)
{
	const char *no_gpu = secure_getenv("BELLMAN_NO_GPU");

	if (!options || options->size < sizeof(*options) || options->size > 4096)
		return fail(EINVAL, "set the size of struct gpusched_claim_options to its sizeof");
	memset(&options->flags, 0, options->size - sizeof(options->size));
	if (no_gpu && strcmp(no_gpu, "0") != 0)
		options->flags |= GPUSCHED_NO_GPU;
	return apply_cards_per_lock(options);
}

/* Returns the one card whose UUID starts as @entry does, or -1. */
static int find_by_uuid(const char *entry, size_t length, const struct gpusched_card *cards,
			size_t count)
{
	int found = -1;

	if (length <= 4 || (strncmp(entry, "GPU-", 4) != 0 && strncmp(entry, "MIG-", 4) != 0))
		return -1;
	for (size_t i = 0; i < count; i++) {
		if (!cards[i].has_uuid ||
		    strncasecmp(cards[i].uuid + 4, entry + 4, length - 4) != 0)
			continue;
		if (found >= 0)
			return -1;
		found = (int)i;
	}
	return found;
}

/* Only the driver knows which card an ordinal means, and it has read the variable itself. */
static int ask_driver(const struct gpusched_card *cards, size_t count, uint64_t *visible)
{
	struct gpusched_card seen[GPUSCHED_CARDS_MAX];
	int seen_count = gpusched_discover(0, seen, ARRAY_SIZE(seen));

	*visible = 0;
	for (int i = 0; i < seen_count; i++) {
		int index = find_by_uuid(seen[i].uuid, strlen(seen[i].uuid), cards, count);

		if (index >= 0)
			*visible |= (uint64_t)1 << index;
	}
	return seen_count < 0 ? seen_count : 0;
}

static bool any_cuda_card(const struct gpusched_card *cards, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (cards[i].has_uuid && !cards[i].is_virtual)
			return true;
	return false;
}

/*
 * As in CUDA, a negative or malformed entry ends the list. An unknown UUID does
 * not, since it may name a card that the arbiter lacks.
 */
int visible_cards(const char *list, const struct gpusched_card *cards, size_t count,
		  uint64_t *visible)
{
	*visible = 0;
	while (*list) {
		const char *entry = list + strspn(list, " \t");
		size_t length = strcspn(entry, ", \t\r\n");
		long index;

		if (length && strspn(entry, DIGITS) == length) {
			if (any_cuda_card(cards, count))
				return ask_driver(cards, count, visible);
			index = strtol(entry, NULL, 10);
		} else if (length > 4 && entry[3] == '-') {
			index = find_by_uuid(entry, length, cards, count);
		} else {
			break;
		}
		if (index >= 0 && (size_t)index < count)
			*visible |= (uint64_t)1 << index;
		list = entry + strcspn(entry, ",");
		list += *list == ',';
	}
	return 0;
}
