// SPDX-License-Identifier: MIT
#include "parse.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include "common/error.h"
#include "common/util.h"

#define DIGITS "0123456789"
#define HEX_DIGITS DIGITS "abcdefABCDEF"

/* About 30 years, so that no sum with a clock's reading overflows. */
#define LONGEST_SECONDS 1e9

static const char *const priority_names[] = {
	[GPUSCHED_PRIORITY_UNSET] = "none",    [GPUSCHED_PRIORITY_BACKGROUND] = "background",
	[GPUSCHED_PRIORITY_NORMAL] = "normal", [GPUSCHED_PRIORITY_HIGH] = "high",
	[GPUSCHED_PRIORITY_URGENT] = "urgent",
};

const char *priority_name(uint32_t priority)
{
	return priority < ARRAY_SIZE(priority_names) ? priority_names[priority] : "unknown";
}

int parse_priority(const char *word, enum gpusched_priority *priority)
{
	for (size_t i = GPUSCHED_PRIORITY_BACKGROUND; i < ARRAY_SIZE(priority_names); i++) {
		if (!strcasecmp(word, priority_names[i])) {
			*priority = (enum gpusched_priority)i;
			return 0;
		}
	}
	return fail(EINVAL, "'%s' is not a priority: use background, normal, high or urgent", word);
}

static bool is_number(const char *word)
{
	return *word && !word[strspn(word, DIGITS)];
}

int parse_number(const char *word, uint64_t least, uint64_t most, uint64_t *number)
{
	errno = 0;
	*number = strtoull(word, NULL, 10);
	if (!is_number(word) || errno || *number < least || *number > most)
		return most == UINT64_MAX
			       ? fail(EINVAL, "'%s' is not a whole number from %llu", word,
				      (unsigned long long)least)
			       : fail(EINVAL, "'%s' is not a whole number from %llu to %llu", word,
				      (unsigned long long)least, (unsigned long long)most);
	return 0;
}

/* Gives what follows a plain decimal, or NULL. strtod() alone also takes signs, hex and "nan". */
static const char *read_decimal(const char *word, double *value)
{
	size_t length = strspn(word, DIGITS ".");
	char *end;

	*value = strtod(word, &end);
	return length && end == word + length ? end + strspn(end, " ") : NULL;
}

/* Gives the bytes in a unit such as G, GB or GiB, all of which are powers of 1,024; or 0. */
static uint64_t size_unit(const char *unit)
{
	static const char prefixes[] = "kmgt";
	const char *prefix = strchr(prefixes, *unit | 0x20);

	if (!*unit || !strcasecmp(unit, "B"))
		return 1;
	if (!prefix ||
	    (unit[1] && strcasecmp(unit + 1, "B") != 0 && strcasecmp(unit + 1, "iB") != 0))
		return 0;
	return KIB << 10 * (prefix - prefixes);
}

int parse_size(const char *word, uint64_t *bytes)
{
	double value;
	const char *unit = read_decimal(word, &value);

	value = unit ? value * (double)size_unit(unit) : 0;
	if (value < 1 || value >= 0x1p63)
		return fail(EINVAL, "'%s' is not a size: write it as 512M, 10G or 1.5G", word);
	*bytes = (uint64_t)value;
	return 0;
}

int parse_duration(const char *word, uint64_t *ns)
{
	static const struct {
		const char *name;
		double seconds;
	} units[] = { { "", 1 },   { "ms", 1e-3 }, { "s", 1 },
		      { "m", 60 }, { "h", 3600 },  { "d", 86400 } };
	double value;
	const char *unit = read_decimal(word, &value);

	for (size_t i = 0; unit && i < ARRAY_SIZE(units); i++) {
		if (strcasecmp(unit, units[i].name) != 0)
			continue;
		if (value * units[i].seconds > LONGEST_SECONDS)
			return fail(EINVAL, "'%s' is over the limit of 30 years", word);
		*ns = (uint64_t)(value * units[i].seconds * 1e9 + 0.5);
		return 0;
	}
	return fail(EINVAL, "'%s' is not a time: write seconds as 30 or 0.5, or 250ms, 10m or 2h",
		    word);
}

int parse_signal(const char *word, int *signal)
{
	const char *name = strncasecmp(word, "SIG", 3) ? word : word + 3;
	uint64_t number;

	if (!parse_number(word, 1, (uint64_t)SIGRTMAX, &number)) {
		*signal = (int)number;
		return 0;
	}
	for (*signal = 1; *signal < NSIG; ++*signal)
		if (sigabbrev_np(*signal) && !strcasecmp(name, sigabbrev_np(*signal)))
			return 0;
	return fail(EINVAL, "'%s' is not a signal: give a name such as TERM or USR1, or a number",
		    word);
}

/* Packs the fields of [DOMAIN:]BUS:DEVICE.FUNCTION into one number, or gives -1. */
static int64_t pci_number(const char *address)
{
	const char *separators = strchr(address, ':') == strrchr(address, ':') ? ":." : "::.";
	int64_t number = 0;

	for (;; separators++) {
		size_t length = strspn(address, HEX_DIGITS);
		size_t longest = !strcmp(separators, "::.") ? 8 : 2;

		if (!length || length > longest || address[length] != *separators)
			return -1;
		number = number << 8 | strtoll(address, NULL, 16);
		if (!*separators)
			return number;
		address += length + 1;
	}
}

bool same_pci_address(const char *a, const char *b)
{
	return pci_number(a) >= 0 && pci_number(a) == pci_number(b);
}

static const char *bare_uuid(const char *uuid)
{
	return strncasecmp(uuid, "GPU-", 4) ? uuid : uuid + 4;
}

int parse_card(const char *word, const struct gpusched_card_entry *cards, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (is_number(word) && strtoull(word, NULL, 10) == cards[i].id)
			return (int)i;
		if (cards[i].uuid[0] && !strcasecmp(bare_uuid(word), bare_uuid(cards[i].uuid)))
			return (int)i;
		if (same_pci_address(word, cards[i].pci))
			return (int)i;
	}
	return fail(ENODEV, "no card has the number, UUID or PCI address '%s'", word);
}
