/* SPDX-License-Identifier: MIT */
#ifndef CTL_CONFIG_TEXT_H
#define CTL_CONFIG_TEXT_H

#include <stddef.h>

/*
 * Turns a file as an editor saved it into a string, for free(): UTF-8 without a
 * byte-order mark, with "\n" to end lines and plain spaces for no-break ones.
 */
int config_text(const char *bytes, size_t size, char **text);

#endif
