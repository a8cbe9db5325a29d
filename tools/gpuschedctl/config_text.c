// SPDX-License-Identifier: MIT
#include "config_text.h"

#include <iconv.h>
#include <stdlib.h>
#include <string.h>
#include "common/error.h"
#include "common/util.h"

static bool is_utf16(const char *bytes, size_t size)
{
	return size >= 2 && (!memcmp(bytes, "\xff\xfe", 2) || !memcmp(bytes, "\xfe\xff", 2));
}

/* @text has room for twice *@size, which becomes the length of the result. */
static int from_utf16(const char *bytes, size_t *size, char *text)
{
	iconv_t converter = iconv_open("UTF-8", "UTF-16");
	char *in = (char *)bytes, *out = text;
	size_t room = 2 * *size, result;

	if ((intptr_t)converter == -1)
		return fail(EILSEQ, "this host can't read UTF-16: save it as UTF-8");
	result = iconv(converter, &in, size, &out, &room);
	iconv_close(converter);
	*size = (size_t)(out - text);
	return result == (size_t)-1 ? fail(EILSEQ, "it is broken UTF-16: save it as UTF-8") : 0;
}

static void normalise(char *text)
{
	static const char *const swaps[][2] = {
		{ "\r\n", "\n" }, { "\r", "\n" },     { "\u00a0", " " },  { "\ufeff", "" },
		{ "\u200b", "" }, { "\u201c", "\"" }, { "\u201d", "\"" }, { "\x1a", "" },
	};
	char *out = text;

	while (*text) {
		size_t i = 0;

		while (i < ARRAY_SIZE(swaps) &&
		       strncmp(text, swaps[i][0], strlen(swaps[i][0])) != 0)
			i++;
		if (i == ARRAY_SIZE(swaps)) {
			*out++ = *text++;
			continue;
		}
		text += strlen(swaps[i][0]);
		out = mempcpy(out, swaps[i][1], strlen(swaps[i][1]));
	}
	*out = '\0';
}

int config_text(const char *bytes, size_t size, char **text)
{
	char *copy = calloc(2 * size + 1, 1);
	int err = 0;

	if (!copy)
		return fail(ENOMEM, "out of memory");
	if (is_utf16(bytes, size))
		err = from_utf16(bytes, &size, copy);
	else
		memcpy(copy, bytes, size);
	if (!err && strlen(copy) != size)
		err = fail(EILSEQ, "it is not text: byte %zu is NUL", strlen(copy) + 1);
	if (err) {
		free(copy);
		return err;
	}
	normalise(copy);
	*text = copy;
	return 0;
}
