/* SPDX-License-Identifier: MIT */
/* Makes text that users chose safe for terminals, JSON and metrics, and spells out quantities. */
#ifndef CTL_TEXT_H
#define CTL_TEXT_H

#include <stddef.h>
#include <stdint.h>

/* Returned by value, so that a call can be an argument of printf. */
struct text {
	char s[1024];
};

/* Escapes what a terminal would act on or can't show, and cuts it to @columns with a '~'. */
struct text text_fit(const char *raw, size_t columns);
struct text text_safe(const char *raw);

/* The columns that the result of text_fit() or text_safe() takes. */
size_t text_width(const char *safe);

/* Replaces each byte that is not part of valid UTF-8 with U+FFFD. */
struct text text_utf8(const char *raw);

/* The inside of a Prometheus label's quotes. */
struct text text_label(const char *raw);

struct text text_size(uint64_t bytes);
struct text text_duration(uint64_t ns);

/* Appends to a string, and drops what doesn't fit. */
void text_append(struct text *text, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
