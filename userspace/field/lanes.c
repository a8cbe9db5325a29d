// SPDX-License-Identifier: MIT
#include "field/montgomery.h"

#ifdef __x86_64__
#include <string.h>
#include "field/lanes.h"

#define DIGIT_BITS 52
#define DIGIT_MASK (((int64_t)1 << DIGIT_BITS) - 1)
#define DIGITS(limbs) ((64 * (limbs) + DIGIT_BITS - 1) / DIGIT_BITS)

/* With @limbs constant and the loops unrolled, every digit stays in a register. */
#define SPECIALIZED static inline __attribute__((always_inline)) USES_LANES
#define UNROLLED _Pragma("GCC unroll 8")
#define SPECIALIZE(field, function, ...)                                                           \
	((field)->digits == DIGITS(4) ? function(__VA_ARGS__, 4) : function(__VA_ARGS__, 6))

/* Three rounds of interleaving transpose eight rows of eight. */
SPECIALIZED void transpose(__m512i *rows)
{
	const __m512i low = _mm512_setr_epi64(0, 8, 1, 9, 2, 10, 3, 11);
	const __m512i high = _mm512_setr_epi64(4, 12, 5, 13, 6, 14, 7, 15);

	UNROLLED
	for (int round = 0; round < 3; round++) {
		__m512i mixed[LANES];

		UNROLLED
		for (int i = 0; i < LANES; i++)
			mixed[i] = _mm512_permutex2var_epi64(rows[i / 2], i % 2 ? high : low,
							     rows[i / 2 + LANES / 2]);
		UNROLLED
		for (int i = 0; i < LANES; i++)
			rows[i] = mixed[i];
	}
}

/* Cuts a number of @from_count pieces of @from_bits into ones of @to_bits, with spare top bits. */
SPECIALIZED void regroup(__m512i *to, int to_count, int to_bits, const __m512i *from,
			 int from_count, int from_bits)
{
	UNROLLED
	for (int i = 0; i < to_count; i++) {
		to[i] = _mm512_setzero_si512();
		UNROLLED
		for (int j = 0; j < from_count; j++) {
			int shift = j * from_bits - i * to_bits;

			if (shift >= 0 && shift < to_bits)
				to[i] |= _mm512_slli_epi64(from[j], shift);
			else if (shift < 0 && -shift < from_bits)
				to[i] |= _mm512_srli_epi64(from[j], -shift);
		}
	}
}

SPECIALIZED void load(struct lanes *out, const void *const *places, size_t offset, int limbs)
{
	__m512i rows[LANES], digits[MAX_LANE_DIGITS];

	UNROLLED
	for (int i = 0; i < LANES; i++)
		rows[i] = _mm512_maskz_loadu_epi64((1 << limbs) - 1,
						   (const char *)places[i] + offset);
	transpose(rows);
	regroup(digits, DIGITS(limbs), DIGIT_BITS, rows, limbs, 64);
	UNROLLED
	for (int i = 0; i < DIGITS(limbs); i++)
		out->digits[i] = digits[i] & DIGIT_MASK;
}

SPECIALIZED void store(void *const *places, size_t offset, const struct lanes *a, int limbs)
{
	__m512i rows[LANES] = { 0 };

	regroup(rows, limbs, 64, a->digits, DIGITS(limbs), DIGIT_BITS);
	transpose(rows);
	UNROLLED
	for (int i = 0; i < LANES; i++)
		_mm512_mask_storeu_epi64((char *)places[i] + offset, (1 << limbs) - 1, rows[i]);
}

/* Reduces a number from -modulus to modulus - 1, whose digits are signed and not yet carried. */
SPECIALIZED void settle(const struct lane_field *field, struct lanes *out, const __m512i *number,
			int limbs)
{
	__m512i carry = _mm512_setzero_si512();
	__mmask8 negative;

	UNROLLED
	for (int i = 0; i < DIGITS(limbs); i++)
		carry = (carry >> DIGIT_BITS) + number[i];
	negative = _mm512_cmplt_epi64_mask(carry, _mm512_setzero_si512());
	carry = _mm512_setzero_si512();
	UNROLLED
	for (int i = 0; i < DIGITS(limbs); i++) {
		carry = (carry >> DIGIT_BITS) + _mm512_mask_add_epi64(number[i], negative,
								      number[i],
								      field->modulus.digits[i]);
		out->digits[i] = carry & DIGIT_MASK;
	}
}

SPECIALIZED void add(const struct lane_field *field, struct lanes *out, const struct lanes *a,
		     const struct lanes *b, int limbs)
{
	__m512i sum[MAX_LANE_DIGITS];

	UNROLLED
	for (int i = 0; i < DIGITS(limbs); i++)
		sum[i] = a->digits[i] + b->digits[i] - field->modulus.digits[i];
	settle(field, out, sum, limbs);
}

SPECIALIZED void sub(const struct lane_field *field, struct lanes *out, const struct lanes *a,
		     const struct lanes *b, int limbs)
{
	__m512i difference[MAX_LANE_DIGITS];

	UNROLLED
	for (int i = 0; i < DIGITS(limbs); i++)
		difference[i] = a->digits[i] - b->digits[i];
	settle(field, out, difference, limbs);
}

SPECIALIZED void negate(const struct lane_field *field, struct lanes *a, unsigned int mask,
			int limbs)
{
	__m512i number[MAX_LANE_DIGITS];

	UNROLLED
	for (int i = 0; i < DIGITS(limbs); i++)
		number[i] = _mm512_mask_sub_epi64(a->digits[i], mask, _mm512_setzero_si512(),
						  a->digits[i]);
	settle(field, a, number, limbs);
}

/* total += row * factor. The digits have 12 spare bits, so nothing needs carrying. */
SPECIALIZED void add_row(__m512i *total, const struct lanes *row, __m512i factor, int limbs)
{
	UNROLLED
	for (int i = 0; i < DIGITS(limbs); i++) {
		total[i] = _mm512_madd52lo_epu64(total[i], row->digits[i], factor);
		total[i + 1] = _mm512_madd52hi_epu64(total[i + 1], row->digits[i], factor);
	}
}

/* The rounds divide by 2^(52 digits), which exceeds R, so @b is first shifted up to match. */
SPECIALIZED void multiply(const struct lane_field *field, struct lanes *out, const struct lanes *a,
			  const struct lanes *b, int limbs)
{
	const int excess = DIGITS(limbs) * DIGIT_BITS - 64 * limbs;
	const __m512i minus_inverse = _mm512_set1_epi64((int64_t)field->field->minus_inverse);
	const __m512i zero = _mm512_setzero_si512();
	__m512i total[2 * MAX_LANE_DIGITS] = { 0 }, *high = total + DIGITS(limbs);

	UNROLLED
	for (int i = 0; i < DIGITS(limbs); i++) {
		__m512i digit = b->digits[i] << excess;

		if (i)
			digit |= b->digits[i - 1] >> (DIGIT_BITS - excess);
		add_row(total + i, a, digit, limbs);
		add_row(total + i, &field->modulus,
			_mm512_madd52lo_epu64(zero, total[i], minus_inverse), limbs);
		total[i + 1] += total[i] >> DIGIT_BITS;
	}
	UNROLLED
	for (int i = 0; i < DIGITS(limbs); i++)
		high[i] -= field->modulus.digits[i];
	settle(field, out, high, limbs);
}

USES_LANES void lanes_load(const struct lane_field *field, struct lanes *out,
			   const void *const *places, size_t offset)
{
	SPECIALIZE(field, load, out, places, offset);
}

USES_LANES void lanes_store(const struct lane_field *field, void *const *places, size_t offset,
			    const struct lanes *a)
{
	SPECIALIZE(field, store, places, offset, a);
}

USES_LANES void lanes_add(const struct lane_field *field, struct lanes *out, const struct lanes *a,
			  const struct lanes *b)
{
	SPECIALIZE(field, add, field, out, a, b);
}

USES_LANES void lanes_sub(const struct lane_field *field, struct lanes *out, const struct lanes *a,
			  const struct lanes *b)
{
	SPECIALIZE(field, sub, field, out, a, b);
}

USES_LANES void lanes_negate(const struct lane_field *field, struct lanes *a, unsigned int mask)
{
	SPECIALIZE(field, negate, field, a, mask);
}

USES_LANES void lanes_mul(const struct lane_field *field, struct lanes *out, const struct lanes *a,
			  const struct lanes *b)
{
	SPECIALIZE(field, multiply, field, out, a, b);
}

void lane_field_init(struct lane_field *lanes, const struct field *field)
{
	const void *places[LANES];

	for (int i = 0; i < LANES; i++)
		places[i] = field->modulus;
	lanes->field = field;
	lanes->digits = DIGITS(field->limbs);
	lanes_load(lanes, &lanes->modulus, places, 0);
}

/* Montgomery's trick: one inversion, of the lanes' product. */
void lanes_invert(const struct lane_field *field, struct lanes *a)
{
	uint64_t values[LANES][MAX_LIMBS], earlier[LANES][MAX_LIMBS], product[MAX_LIMBS];
	void *places[LANES];

	for (int i = 0; i < LANES; i++)
		places[i] = values[i];
	lanes_store(field, places, 0, a);
	memcpy(product, field->field->one, sizeof(product));
	for (int i = 0; i < LANES; i++) {
		memcpy(earlier[i], product, sizeof(product));
		field_mul(field->field, product, product, values[i]);
	}
	field_inverse(field->field, product, product);
	for (int i = LANES; i--;) {
		places[i] = earlier[i];
		field_mul(field->field, earlier[i], earlier[i], product);
		field_mul(field->field, product, product, values[i]);
	}
	lanes_load(field, a, (const void *const *)places, 0);
}
#endif
