// SPDX-License-Identifier: MIT
/* gpuschedctl's configuration file, the values of its options, and its escaping. */
#include <assert.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include "../../tools/gpuschedctl/config.h"
#include "../../tools/gpuschedctl/parse.h"
#include "../../tools/gpuschedctl/text.h"
#include "common/error.h"
#include "common/util.h"

static void check_file(const char *bytes, size_t size)
{
	static const struct gpusched_card_entry cards[] = {
		{ .id = 0, .uuid = "GPU-01234567-89ab-cdef-0123-456789abcdef" },
		{ .id = 1, .pci = "0000:3b:00.0" },
		{ .id = 2, .pci = "0000:3c:00.0" },
	};
	static struct config config;

	if (config_parse("name", bytes, size, &config) ||
	    config_resolve(&config, cards, ARRAY_SIZE(cards))) {
		assert(!strncmp(gpusched_last_error(), "name:", strlen("name:")));
		return;
	}
	assert(config.policy.num_rules <= ARRAY_SIZE(cards));
	assert(config.policy.num_permits <= GPUSCHED_MAX_PERMITS);
	for (size_t i = 0; i < GPUSCHED_MAX_GROUPS; i++)
		assert(!config.policy.groups[i][GPUSCHED_GROUP_SIZE - 1]);
}

static void check_word(const char *word, size_t columns)
{
	struct text shown = text_fit(word, columns);
	uint64_t value;
	int signal;

	assert(parse_size(word, &value) || value);
	assert(parse_signal(word, &signal) || signal > 0);
	assert(text_width(shown.s) <= columns);
	for (const char *byte = shown.s; *byte; byte++)
		assert((unsigned char)*byte >= ' ' && *byte != 0x7f);
	assert(!strchr(text_label(word).s, '\n'));
	assert(MB_CUR_MAX == 1 || mbstowcs(NULL, text_utf8(word).s, 0) != (size_t)-1);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *word = strndup((const char *)data, size);

	if (MB_CUR_MAX == 1)
		setlocale(LC_CTYPE, "C.UTF-8");
	check_file((const char *)data, size);
	if (word)
		check_word(word, size % 40);
	free(word);
	return 0;
}
