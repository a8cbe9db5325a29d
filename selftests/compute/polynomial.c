// SPDX-License-Identifier: GPL-2.0
#include "compute/polynomial.h"

#include <string.h>

#define MOST_LOG_TO_EVALUATE 4
#define LEAST_LOG_FOR_THREADS 20
#define THREADS 16

/* A stretch of the two sums in combination_holds(). */
struct part {
	const struct evaluation *claim;
	struct scalar z;
	size_t first, count;
	struct scalar of_values, of_coefficients;
	pthread_t thread;
};

size_t reversed(size_t index, unsigned int bits)
{
	size_t result = 0;

	for (unsigned int i = 0; i < bits; i++)
		result = result << 1 | (index >> i & 1);
	return result;
}

struct scalar from_integer(enum gpusched_curve curve, uint64_t value)
{
	struct scalar scalar = { { value } };

	must(gpusched_scalars_to_montgomery(curve, &scalar, 1, &scalar));
	return scalar;
}

static struct scalar times(const struct evaluation *claim, struct scalar a, struct scalar b)
{
	must(gpusched_scalar_multiply(claim->curve, &a, &b, &a));
	return a;
}

static struct scalar plus(const struct evaluation *claim, struct scalar a, struct scalar b)
{
	must(gpusched_scalar_add(claim->curve, &a, &b, &a));
	return a;
}

static struct scalar power(const struct evaluation *claim, struct scalar a, uint64_t exponent)
{
	must(gpusched_scalar_power(claim->curve, &a, exponent, &a));
	return a;
}

static struct scalar minus_one(const struct evaluation *claim)
{
	struct scalar zero = { 0 }, one = from_integer(claim->curve, 1);

	must(gpusched_scalar_subtract(claim->curve, &zero, &one, &one));
	return one;
}

static struct scalar item(const struct evaluation *claim, struct sequence sequence, size_t index)
{
	return sequence.items[sequence.reversed ? reversed(index, claim->log_size) : index];
}

static bool scales_to(const struct evaluation *claim, struct scalar value, struct scalar wanted)
{
	value = times(claim, value, claim->scale);
	return !memcmp(&value, &wanted, sizeof(value));
}

static bool each_value_holds(const struct evaluation *claim)
{
	const size_t size = (size_t)1 << claim->log_size;

	for (size_t k = 0; k < size; k++) {
		struct scalar x = times(claim, claim->shift, power(claim, claim->root, k)),
			      y = { 0 };

		for (size_t j = size; j--;)
			y = plus(claim, times(claim, y, x), item(claim, claim->coefficients, j));
		if (!scales_to(claim, item(claim, claim->values, k), y))
			return false;
	}
	return true;
}

static void *sum_part(void *context)
{
	struct part *part = context;
	const struct evaluation *c = part->claim;
	const struct scalar less_one = minus_one(c);
	struct scalar z_power = power(c, part->z, part->first);
	struct scalar shift_power = power(c, c->shift, part->first);
	struct scalar turned = times(c, part->z, power(c, c->root, part->first));
	struct scalar sum = { 0 }, numerator = { 0 }, denominator = from_integer(c->curve, 1);

	for (size_t i = part->first; i < part->first + part->count; i++) {
		struct scalar top = times(c, item(c, c->coefficients, i), shift_power);
		struct scalar bottom = plus(c, turned, less_one);

		sum = plus(c, sum, times(c, item(c, c->values, i), z_power));
		numerator = plus(c, times(c, numerator, bottom), times(c, top, denominator));
		denominator = times(c, denominator, bottom);
		z_power = times(c, z_power, part->z);
		shift_power = times(c, shift_power, c->shift);
		turned = times(c, turned, c->root);
	}
	must(gpusched_scalar_invert(c->curve, &denominator, &denominator));
	part->of_values = sum;
	part->of_coefficients = times(c, numerator, denominator);
	return NULL;
}

/*
 * For a random z, by the geometric series:
 * sum of z^k p(shift root^k) = (z^n - 1) * sum of c_j shift^j / (z root^j - 1)
 */
static bool combination_holds(const struct evaluation *claim)
{
	const size_t size = (size_t)1 << claim->log_size;
	const size_t count = claim->log_size >= LEAST_LOG_FOR_THREADS ? THREADS : 1;
	const struct gpusched_sample sample = { sizeof(sample), claim->curve, .seed = UINT32_MAX,
						.count = 1 };
	struct scalar z, left = { 0 }, right = { 0 };
	struct part parts[THREADS];

	must(gpusched_sample_scalars(NULL, &sample, &z));
	for (size_t i = 0; i < count; i++) {
		parts[i] = (struct part){ claim, z, size / count * i, .count = size / count };
		if (i)
			must(-pthread_create(&parts[i].thread, NULL, sum_part, &parts[i]));
	}
	sum_part(parts);
	for (size_t i = 0; i < count; i++) {
		if (i)
			pthread_join(parts[i].thread, NULL);
		left = plus(claim, left, parts[i].of_values);
		right = plus(claim, right, parts[i].of_coefficients);
	}
	right = times(claim, right, plus(claim, power(claim, z, size), minus_one(claim)));
	return scales_to(claim, left, right);
}

bool evaluation_holds(const struct evaluation *claim)
{
	return claim->log_size <= MOST_LOG_TO_EVALUATE ? each_value_holds(claim)
						       : combination_holds(claim);
}
