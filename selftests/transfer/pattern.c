// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include "transfer/rank.h"

#define ODD_MULTIPLIER 0x9e3779b97f4a7c15

static uint64_t stir(uint64_t state, uint64_t input)
{
	state = (state + input + 1) * ODD_MULTIPLIER;
	return state ^ state >> 29;
}

uint64_t mix(uint64_t a, uint64_t b, uint64_t c, uint64_t d)
{
	return stir(stir(stir(stir(0, a), b), c), d);
}

void *make_poison(size_t size)
{
	void *data = malloc(size + 1);

	expect(data);
	return memset(data, POISON, size + 1);
}

void *make_pattern(size_t size, uint64_t seed)
{
	uint64_t *words = malloc(size + sizeof(*words));

	expect(words);
	for (size_t i = 0; i * sizeof(*words) < size; i++)
		words[i] = stir(seed, i);
	return words;
}

/* Also checks the byte of poison that follows the data. */
bool has_pattern(const void *data, size_t size, uint64_t seed)
{
	void *wanted = make_pattern(size, seed);
	bool same = !memcmp(data, wanted, size);

	free(wanted);
	return same && ((const unsigned char *)data)[size] == POISON;
}
