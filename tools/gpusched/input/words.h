/* SPDX-License-Identifier: MIT */
/* Finds the values in a text: one on each line, or the items of a JSON array. */
#ifndef CLI_WORDS_H
#define CLI_WORDS_H

#include "source.h"

/* A value without the quotes and blanks around it. It is not empty, and has no terminator. */
struct word {
	const char *text;
	size_t length;
};

struct words {
	const struct source *source;
	struct word *items;
	size_t count;
	size_t capacity;
	bool is_array;
};

/* Rewrites @source where it is not plain ASCII. The caller frees @words, also on failure. */
int words_split(struct words *words, struct source *source);
void words_free(struct words *words);

/* Puts the file and line of word @index before the last error's message. Gives -EINVAL. */
int words_blame(const struct words *words, size_t index);

static inline bool is_blank(char c)
{
	return c == ' ' || c == '\t' || c == '\f' || c == '\v';
}

#endif
