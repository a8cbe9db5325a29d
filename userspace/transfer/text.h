/* SPDX-License-Identifier: MIT */
#ifndef TRANSFER_TEXT_H
#define TRANSFER_TEXT_H

#include <stddef.h>

struct printable {
	char text[128];
};

/* The start of a caller's text, with nothing in it that a terminal would obey. */
static inline struct printable printable(const char *text)
{
	struct printable result = {};

	for (size_t i = 0; text[i] && i < sizeof(result.text) - 1; i++) {
		unsigned char byte = text[i];

		result.text[i] = byte < ' ' || byte > '~' ? '?' : text[i];
	}
	return result;
}

#endif
