/* SPDX-License-Identifier: MIT */
#ifndef CLI_ENCODING_H
#define CLI_ENCODING_H

#include <stddef.h>

/*
 * Narrows UTF-16 to a byte a character, and turns byte order marks and the
 * blanks that editors hide into spaces. It works in place, keeps lines as they
 * are, and gives the new size.
 */
size_t encoding_normalise(char *text, size_t size);

#endif
