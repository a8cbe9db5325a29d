// SPDX-License-Identifier: MIT
/*
 * Inversion by Bernstein and Yang's division steps, in variable time.
 *
 * The steps take (f, g) from (modulus, a) to (+-1, 0), while d a = f and
 * e a = g hold modulo the modulus. The next 62 steps depend only on the low
 * digits of f and g, so they are found as a matrix and then applied at once.
 */
#include "field/field.h"

#include <string.h>

#define DIGIT_BITS 62
#define DIGIT_MASK (((uint64_t)1 << DIGIT_BITS) - 1)
#define MAX_DIGITS (MAX_LIMBS + 1)

/* The top digit in use has the sign; the others are from 0 to DIGIT_MASK. */
struct integer {
	int64_t digits[MAX_DIGITS];
};

/* 2^62 (f', g') = (ff f + fg g, gf f + gg g), in two's complement. */
struct transition {
	uint64_t ff, fg, gf, gg;
};

static struct integer from_limbs(const uint64_t *limbs, unsigned int count)
{
	struct integer out = { 0 };
	unsigned __int128 pending = 0;

	for (unsigned int i = 0; i <= count; i++) {
		if (i < count)
			pending |= (unsigned __int128)limbs[i] << 2 * i;
		out.digits[i] = (int64_t)((uint64_t)pending & DIGIT_MASK);
		pending >>= DIGIT_BITS;
	}
	return out;
}

static void to_limbs(uint64_t *limbs, const struct integer *value, unsigned int count)
{
	for (unsigned int i = 0; i < count; i++)
		limbs[i] = (uint64_t)value->digits[i] >> 2 * i | (uint64_t)value->digits[i + 1]
									 << (DIGIT_BITS - 2 * i);
}

static struct transition find_steps(int *delta, uint64_t f, uint64_t g)
{
	struct transition t = { .ff = 1, .gg = 1 };
	int left = DIGIT_BITS;

	for (;;) {
		int zeros = __builtin_ctzll(g | (uint64_t)1 << left), bits;
		uint64_t multiple;

		g >>= zeros;
		t.ff <<= zeros;
		t.fg <<= zeros;
		*delta += zeros;
		left -= zeros;
		if (!left)
			return t;
		if (*delta > 0) {
			uint64_t old_f = f;

			f = g;
			g = -old_f;
			t = (struct transition){ t.gf, t.gg, -t.ff, -t.fg };
			*delta = -*delta;
		}
		/* No swap comes for 1 - delta steps, and f (f^2 - 2) is -1 / f modulo 64. */
		bits = 1 - *delta < left ? 1 - *delta : left;
		multiple = g * f * (f * f - 2) & 63 & (((uint64_t)1 << bits) - 1);
		g += multiple * f;
		t.gf += multiple * t.ff;
		t.gg += multiple * t.fg;
	}
}

/*
 * (u x + v y) / 2^62, after adding the multiple of the modulus that makes the
 * division exact. That is none for f and g. For d and e it adds less than the
 * modulus each time, for which the top digit has room.
 */
static struct integer combine(uint64_t u, const struct integer *x, uint64_t v,
			      const struct integer *y, const struct integer *modulus,
			      const struct field *field)
{
	uint64_t low = u * (uint64_t)x->digits[0] + v * (uint64_t)y->digits[0];
	int64_t multiple = (int64_t)(low * field->minus_inverse << 2) >> 2;
	struct integer out = { 0 };
	__int128 sum = 0;

	for (unsigned int i = 0; i <= field->limbs; i++) {
		sum += (__int128)(int64_t)u * x->digits[i] + (__int128)(int64_t)v * y->digits[i] +
		       (__int128)multiple * modulus->digits[i];
		if (i)
			out.digits[i - 1] = (int64_t)((uint64_t)sum & DIGIT_MASK);
		sum >>= DIGIT_BITS;
	}
	out.digits[field->limbs] = (int64_t)sum;
	return out;
}

static void apply_steps(const struct transition *t, struct integer *x, struct integer *y,
			const struct integer *modulus, const struct field *field)
{
	struct integer new_x = combine(t->ff, x, t->fg, y, modulus, field);

	*y = combine(t->gf, x, t->gg, y, modulus, field);
	*x = new_x;
}

static void add_multiple(struct integer *value, int sign, const struct integer *other,
			 unsigned int top)
{
	int64_t sum = 0;

	for (unsigned int i = 0; i <= top; i++) {
		sum = (sum >> DIGIT_BITS) + value->digits[i] + sign * other->digits[i];
		value->digits[i] = i < top ? (int64_t)((uint64_t)sum & DIGIT_MASK) : sum;
	}
}

void field_inverse(const struct field *field, uint64_t *out, const uint64_t *a)
{
	static const struct integer zero;
	const unsigned int top = field->limbs;
	const struct integer modulus = from_limbs(field->modulus, top);
	struct integer f = modulus, g = from_limbs(a, top), d = zero, e = { { 1 } };
	int delta = 1;

	while (memcmp(&g, &zero, sizeof(g)) != 0) {
		struct transition t =
			find_steps(&delta, (uint64_t)f.digits[0], (uint64_t)g.digits[0]);

		apply_steps(&t, &f, &g, &modulus, field);
		apply_steps(&t, &d, &e, &modulus, field);
	}
	while (d.digits[top] >= 0)
		add_multiple(&d, -1, &modulus, top);
	while (d.digits[top] < 0)
		add_multiple(&d, 1, &modulus, top);
	to_limbs(out, &d, top);
	if (f.digits[top] < 0)
		field_neg(field, out, out);
	/* That inverted a R, and R^2 times the result is the Montgomery form. */
	field_mul(field, out, field->r_cubed, out);
}
