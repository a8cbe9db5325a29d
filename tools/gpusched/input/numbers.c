// SPDX-License-Identifier: MIT
#include "numbers.h"

#include <string.h>
#include "common/error.h"
#include "common/util.h"

#define WORD_DIGITS 64
#define DECIMAL_DIGITS_PER_LIMB 19
#define NOT_A_DIGIT 255
#define NONE SIZE_MAX

/* A table, as digits and letters alternate too randomly for a branch. */
static unsigned int digit_value(char c)
{
	/* clang-format off */
	static const uint8_t successors[256] = {
		['0'] = 1, 2, 3, 4, 5, 6, 7, 8, 9, 10,
		['A'] = 11, 12, 13, 14, 15, 16,
		['a'] = 11, 12, 13, 14, 15, 16,
	};
	/* clang-format on */

	return (uint8_t)(successors[(unsigned char)c] - 1);
}

static bool take_hex_prefix(struct word *word)
{
	if (word->length < 2 || word->text[0] != '0' || (word->text[1] | 0x20) != 'x')
		return false;
	word->text += 2;
	word->length -= 2;
	return true;
}

static int not_a_digit(char c, const char *radix)
{
	if (c < ' ' || c > '~')
		return fail(EINVAL, "a character that is neither a digit nor ASCII text");
	return fail(EINVAL, "'%c' is not a %s digit", c, radix);
}

struct shape {
	size_t digits;
	bool has_letter;
	bool has_blank;
	const char *stray; /* the first character that is no hex digit and no blank */
};

static struct shape shape_of(struct word word)
{
	struct shape shape = { 0 };

	for (size_t i = 0; i < word.length; i++) {
		unsigned int digit = digit_value(word.text[i]);

		if (digit != NOT_A_DIGIT) {
			shape.digits++;
			shape.has_letter |= digit > 9;
		} else if (is_blank(word.text[i])) {
			shape.has_blank = true;
		} else if (!shape.stray) {
			shape.stray = &word.text[i];
		}
	}
	return shape;
}

/* The first word of each kind, or NONE. */
struct survey {
	size_t prefixed;
	size_t full; /* bare, of 64 digits */
	size_t full_with_letter;
	size_t full_with_padding;
	size_t other_length;
};

static void note(size_t *first, size_t index, bool applies)
{
	if (applies && *first == NONE)
		*first = index;
}

static struct survey survey_words(const struct words *words)
{
	struct survey survey = { NONE, NONE, NONE, NONE, NONE };

	for (size_t i = 0; i < words->count && survey.other_length == NONE; i++) {
		struct word word = words->items[i];
		struct shape shape;
		bool full;

		if (take_hex_prefix(&word)) {
			note(&survey.prefixed, i, true);
			continue;
		}
		shape = shape_of(word);
		if (shape.stray) /* has no vote, so that the error is laid at its own line */
			continue;
		full = shape.digits == WORD_DIGITS;
		note(&survey.full, i, full);
		note(&survey.full_with_letter, i, full && shape.has_letter);
		note(&survey.full_with_padding, i, full && word.text[0] == '0');
		note(&survey.other_length, i, !full);
	}
	return survey;
}

static int refuse(const struct words *words, size_t index, const char *cause)
{
	gpusched_private_fail("%s", cause);
	return words_blame(words, index);
}

/*
 * A file of bare 64-digit words is hex if any has a letter, and else could be
 * either. Beside words with 0x, they are decimal unless padding suggests hex.
 */
int infer_radix(const struct words *words, enum radix *radix)
{
	struct survey first = survey_words(words);
	size_t doubtful = first.prefixed == NONE ? first.full : first.full_with_padding;

	*radix = first.full_with_letter == NONE ? RADIX_DECIMAL : RADIX_HEX;
	if (*radix == RADIX_HEX && first.other_length != NONE)
		return refuse(words, first.other_length,
			      "not 64 digits, unlike the hex before it; write 0x, or give --hex");
	if (*radix == RADIX_DECIMAL && first.other_length == NONE && doubtful != NONE)
		return refuse(
			words, doubtful,
			"64 digits without 0x may be hex or decimal; give --hex or --decimal");
	return 0;
}

static int parse_hex(struct word word, uint64_t limbs[4])
{
	struct shape shape = shape_of(word);
	size_t place = shape.digits;

	if (shape.stray)
		return not_a_digit(*shape.stray, "hex");
	if (!shape.digits)
		return fail(EINVAL, "no digits after 0x");
	/* A dump's groups of digits add up to a whole word; two numbers don't. */
	if (shape.has_blank && shape.digits != WORD_DIGITS)
		return fail(EINVAL, "a space inside a value; give a value a line");
	for (size_t i = 0; i < word.length; i++) {
		uint64_t digit = digit_value(word.text[i]);

		if (digit == NOT_A_DIGIT)
			continue;
		if (--place < WORD_DIGITS)
			limbs[place / 16] |= digit << place % 16 * 4;
		else if (digit)
			return fail(ERANGE, "the value has more than 256 bits");
	}
	return 0;
}

static int not_decimal(struct word word, char c)
{
	if (memchr(word.text, '.', word.length))
		return fail(EINVAL, "not written as a whole number; floating point loses digits");
	if (is_blank(c))
		return fail(EINVAL, "a space inside a value; give a value a line");
	if (!shape_of(word).stray)
		return fail(EINVAL, "'%c' is not a decimal digit; for hex, write 0x or give --hex",
			    c);
	return not_a_digit(c, "decimal");
}

/* Gives what is carried out of the top limb. */
static uint64_t multiply_add(uint64_t limbs[4], uint64_t factor, uint64_t carry)
{
	for (int i = 0; i < 4; i++) {
		unsigned __int128 wide = (unsigned __int128)limbs[i] * factor + carry;

		limbs[i] = (uint64_t)wide;
		carry = (uint64_t)(wide >> 64);
	}
	return carry;
}

static int parse_decimal(struct word word, uint64_t limbs[4])
{
	for (size_t i = 0; i < word.length;) {
		size_t end = min_size(i + DECIMAL_DIGITS_PER_LIMB, word.length);
		uint64_t value = 0, factor = 1;

		for (; i < end; i++, factor *= 10) {
			if (digit_value(word.text[i]) > 9)
				return not_decimal(word, word.text[i]);
			value = value * 10 + digit_value(word.text[i]);
		}
		if (multiply_add(limbs, factor, value))
			return fail(ERANGE, "the value has more than 256 bits");
	}
	return 0;
}

int parse_scalar(struct word word, enum radix bare_radix, uint64_t limbs[4])
{
	memset(limbs, 0, 4 * sizeof(*limbs));
	if (word.text[0] == '-')
		return fail(EINVAL, "a negative value; write -x as r - x");
	if (take_hex_prefix(&word) || bare_radix == RADIX_HEX)
		return parse_hex(word, limbs);
	return parse_decimal(word, limbs);
}

/* The length is checked later, so blanks may part coordinates or bytes, each with its own 0x. */
long parse_bytes(struct word word, uint8_t *bytes, size_t room)
{
	size_t digits = 0;

	take_hex_prefix(&word);
	while (word.length) {
		char c = *word.text++;
		unsigned int digit = digit_value(c);

		word.length--;
		if (is_blank(c)) {
			take_hex_prefix(&word);
			continue;
		}
		if (digit == NOT_A_DIGIT)
			return not_a_digit(c, "hex");
		if (digits / 2 < room)
			bytes[digits / 2] = digits % 2 ? bytes[digits / 2] | digit : digit << 4;
		digits++;
	}
	if (digits % 2)
		return fail(EINVAL, "%zu hex digits, an odd count", digits);
	return (long)(digits / 2);
}
