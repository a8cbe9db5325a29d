/* SPDX-License-Identifier: MIT */
/* What a word means. The parsers' messages give the cause, and the caller adds the place. */
#ifndef CLI_NUMBERS_H
#define CLI_NUMBERS_H

#include <stdint.h>
#include "words.h"

/* How to read a scalar that lacks 0x. */
enum radix {
	RADIX_UNKNOWN,
	RADIX_DECIMAL,
	RADIX_HEX,
};

/* Refuses a file that could be either, and names the line. */
int infer_radix(const struct words *words, enum radix *radix);

/* Gives 0, -ERANGE if it needs more than 256 bits, or -EINVAL. */
int parse_scalar(struct word word, enum radix bare_radix, uint64_t limbs[4]);

/* Reads hex. Gives the count of bytes, of which those past @room are dropped, or -EINVAL. */
long parse_bytes(struct word word, uint8_t *bytes, size_t room);

#endif
