// SPDX-License-Identifier: MIT
#include "setters.h"

#include <gpusched/ntt.h>
#include <string.h>
#include "common/error.h"
#include "common/util.h"
#include "gpuschedctl/parse.h"
#include "gpuschedctl/text.h"
#include "names.h"
#include "options.h"

#define MAX_STRIDE 65536
#define MAX_REPEAT 1000
#define MAX_THREADS 1024

int set_flag(void *field, const char *word __attribute__((unused)))
{
	*(bool *)field = true;
	return 0;
}

int set_text(void *field, const char *word)
{
	*(const char **)field = word;
	return *word ? 0 : fail(EINVAL, "it is empty");
}

static int set_named(void *field, const struct name *names, const char *word)
{
	int value = value_of(names, word);

	memcpy(field, &value, sizeof(value));
	return value < 0 ? value : 0;
}

int set_curve(void *field, const char *word)
{
	return set_named(field, curve_names, word);
}

int set_group(void *field, const char *word)
{
	return set_named(field, group_names, word);
}

int set_backend(void *field, const char *word)
{
	return set_named(field, backend_names, word);
}

int set_only(void *field, const char *word)
{
	static const struct name work[] = { { "msm", COMMAND_MSM }, { "ntt", COMMAND_NTT }, { 0 } };

	return set_named(field, work, word);
}

int set_stride(void *field, const char *word)
{
	int error = parse_number(word, 8, MAX_STRIDE, field);

	return !error && *(uint64_t *)field % 8 ? fail(EINVAL, "not a multiple of 8") : error;
}

int set_repeat(void *field, const char *word)
{
	return parse_number(word, 1, MAX_REPEAT, field);
}

int set_threads(void *field, const char *word)
{
	return parse_number(word, 1, MAX_THREADS, field);
}

int set_devices(void *field, const char *word)
{
	return parse_number(word, 1, GPUSCHED_DEVICES_MAX, field);
}

int set_gpus(void *field, const char *word)
{
	*(uint64_t *)field = GPUSCHED_EVERY_CARD;
	return strcmp(word, "all") ? parse_number(word, 1, GPUSCHED_CARDS_MAX, field) : 0;
}

int add_card(void *field, const char *word)
{
	struct card_names *cards = field;

	if (cards->count == ARRAY_SIZE(cards->names))
		return fail(EINVAL, "given more than %zu times", cards->count);
	cards->names[cards->count++] = word;
	return 0;
}

int set_size(void *field, const char *word)
{
	return parse_size(word, field);
}

int set_priority(void *field, const char *word)
{
	return parse_priority(word, field);
}

int set_wait(void *field, const char *word)
{
	return parse_duration(word ? word : "0", field);
}

/* Reads a list such as "12,16-20". */
int set_log_sizes(void *field, const char *word)
{
	struct text copy = text_safe(word);
	char *rest = copy.s, *last;

	while ((last = strsep(&rest, ","))) {
		const char *first = strsep(&last, "-");
		uint64_t from, to;

		if (parse_number(first, 0, GPUSCHED_NTT_MAX_LOG_SIZE, &from) ||
		    parse_number(last ? last : first, from, GPUSCHED_NTT_MAX_LOG_SIZE, &to))
			return -EINVAL;
		*(uint64_t *)field |= (2ULL << to) - (1ULL << from);
	}
	return 0;
}
