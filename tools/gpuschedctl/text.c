// SPDX-License-Identifier: MIT
#include "text.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>
#include "common/util.h"

#define REPLACEMENT "\xef\xbf\xbd"
#define LONGEST_ESCAPE 16 /* four bytes, each as \xNN */

void text_append(struct text *text, const char *format, ...)
{
	size_t used = strlen(text->s);
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text->s + used, sizeof(text->s) - used, format, arguments);
	va_end(arguments);
}

/* Gives the length of the character at @raw, or 0 if that is not valid UTF-8. */
static size_t decode(const char *raw, uint32_t *code)
{
	static const uint32_t least[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const unsigned char *bytes = (const unsigned char *)raw;
	size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;

	*code = bytes[0];
	if (bytes[0] < 0x80)
		return 1;
	if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
		return 0;
	*code &= 0x7fU >> length;
	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		*code = *code << 6 | (bytes[i] & 0x3f);
	}
	if (*code < least[length] || *code > 0x10ffff || (*code >= 0xd800 && *code < 0xe000))
		return 0;
	return length;
}

/* Controls, and the marks that break a line or reorder the text around them. */
static bool is_control(uint32_t code)
{
	return code < 0x20 || (code >= 0x7f && code < 0xa0) || code == 0x61c || code == 0x200e ||
	       code == 0x200f || (code >= 0x2028 && code <= 0x202e) ||
	       (code >= 0x2066 && code <= 0x2069);
}

static size_t append_escaped(struct text *text, const char *raw, size_t length)
{
	for (size_t i = 0; i < length; i++)
		text_append(text, "\\x%02x", (unsigned char)raw[i]);
	return 4 * length;
}

/* Appends the character at *@raw, steps past it, and gives the columns that it took. */
static size_t append_shown(struct text *text, const char **raw)
{
	const char *start = *raw;
	uint32_t code;
	size_t length = decode(start, &code);
	int width = length && !is_control(code) ? wcwidth((wchar_t)code) : -1;

	length = max_size(length, 1);
	*raw += length;
	if (width < 0 || (length > 1 && MB_CUR_MAX == 1))
		return append_escaped(text, start, length);
	text_append(text, "%.*s", (int)length, start);
	return (size_t)width;
}

static bool is_full(const struct text *text)
{
	return strlen(text->s) + LONGEST_ESCAPE + 2 > sizeof(text->s);
}

struct text text_fit(const char *raw, size_t columns)
{
	struct text text = { "" };
	size_t used = 0, cut = 0;

	while (*raw && used <= columns && !is_full(&text)) {
		used += append_shown(&text, &raw);
		if (used < columns)
			cut = strlen(text.s);
	}
	if (*raw || used > columns) {
		text.s[cut] = '\0';
		text_append(&text, "%s", columns ? "~" : "");
	}
	return text;
}

struct text text_safe(const char *raw)
{
	return text_fit(raw, SIZE_MAX);
}

size_t text_width(const char *safe)
{
	size_t columns = 0;

	while (*safe) {
		struct text scratch;

		scratch.s[0] = '\0';
		columns += append_shown(&scratch, &safe);
	}
	return columns;
}

static struct text recode(const char *raw, bool for_label)
{
	struct text text = { "" };

	while (*raw && !is_full(&text)) {
		uint32_t code;
		size_t length = decode(raw, &code);

		if (for_label && code == '\n')
			text_append(&text, "\\n");
		else if (!length || (for_label && is_control(code)))
			text_append(&text, REPLACEMENT);
		else if (for_label && (code == '"' || code == '\\'))
			text_append(&text, "\\%c", *raw);
		else
			text_append(&text, "%.*s", (int)length, raw);
		raw += max_size(length, 1);
	}
	return text;
}

struct text text_utf8(const char *raw)
{
	return recode(raw, false);
}

struct text text_label(const char *raw)
{
	return recode(raw, true);
}

struct text text_size(uint64_t bytes)
{
	static const char units[] = "BKMGTPE";
	struct text text = { "" };
	double value = (double)bytes;
	size_t unit = 0;

	for (; value >= 1024; unit++)
		value /= 1024;
	if (value < 100 && (uint64_t)(value * 10 + 0.5) % 10)
		text_append(&text, "%.1f%c", value, units[unit]);
	else
		text_append(&text, "%.0f%c", value, units[unit]);
	return text;
}

struct text text_duration(uint64_t ns)
{
	unsigned long seconds = ns / 1000000000;
	struct text text = { "" };

	if (seconds < 60)
		text_append(&text, "%lus", seconds);
	else if (seconds < 3600)
		text_append(&text, "%lum%02lus", seconds / 60, seconds % 60);
	else if (seconds < 86400)
		text_append(&text, "%luh%02lum", seconds / 3600, seconds / 60 % 60);
	else
		text_append(&text, "%lud%02luh", seconds / 86400, seconds / 3600 % 24);
	return text;
}
