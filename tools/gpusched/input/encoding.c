// SPDX-License-Identifier: MIT
#include "encoding.h"

#include <stdbool.h>
#include <string.h>
#include "common/util.h"

#define DOS_END_OF_FILE '\x1a'

static const struct {
	uint16_t code;
	const char *utf8;
} hidden_blanks[] = {
	{ 0xfeff, "\xef\xbb\xbf" }, /* byte order mark, also mid-file after a cat */
	{ 0x00a0, "\xc2\xa0" },	    /* no-break space */
	{ 0x200b, "\xe2\x80\x8b" }, /* zero-width space */
	{ 0x202f, "\xe2\x80\xaf" }, /* narrow no-break space */
	{ 0x3000, "\xe3\x80\x80" }, /* ideographic space */
};

/* Values are ASCII, so any other character is in a comment or is a mistake. */
static char narrow(unsigned int code)
{
	for (size_t i = 0; code >= 0x80 && i < ARRAY_SIZE(hidden_blanks); i++)
		if (code == hidden_blanks[i].code)
			return ' ';
	return code < 0x80 ? (char)code : '\x80';
}

static size_t narrow_utf16(char *text, size_t size, bool big_endian)
{
	const unsigned char *bytes = (const unsigned char *)text;

	for (size_t i = 0; i < size / 2; i++)
		text[i] = narrow(bytes[2 * i + big_endian] | bytes[2 * i + !big_endian] << 8);
	if (size % 2)
		text[size / 2] = '\0'; /* cut inside a character, which must not pass for text */
	return div_round_up(size, 2);
}

static void blank_out(char *text, size_t size, const char *sequence)
{
	size_t length = strlen(sequence);
	char *end = text + size;

	while ((text = memchr(text, sequence[0], end - text))) {
		if ((size_t)(end - text) >= length && !memcmp(text, sequence, length))
			memset(text, ' ', length);
		text++;
	}
}

size_t encoding_normalise(char *text, size_t size)
{
	if (size >= 2 && (!memcmp(text, "\xff\xfe", 2) || (text[0] && !text[1])))
		size = narrow_utf16(text, size, false);
	else if (size >= 2 && (!memcmp(text, "\xfe\xff", 2) || (!text[0] && text[1])))
		size = narrow_utf16(text, size, true);
	else
		for (size_t i = 0; i < ARRAY_SIZE(hidden_blanks); i++)
			blank_out(text, size, hidden_blanks[i].utf8);
	return size - (size && text[size - 1] == DOS_END_OF_FILE);
}
