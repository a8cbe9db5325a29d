// SPDX-License-Identifier: MIT
#include "names.h"

#include <ctype.h>
#include <gpusched/curve.h>
#include <gpusched/runtime.h>
#include <string.h>
#include "common/error.h"
#include "gpuschedctl/text.h"

const struct name curve_names[] = {
	{ "bls12-381", GPUSCHED_BLS12_381 },
	{ "bn254", GPUSCHED_BN254 },
	{ "bn128", GPUSCHED_BN254 },	 /* circom and snarkjs */
	{ "alt_bn128", GPUSCHED_BN254 }, /* Ethereum */
	{ NULL, 0 },
};

const struct name group_names[] = {
	{ "g1", GPUSCHED_G1 },
	{ "g2", GPUSCHED_G2 },
	{ NULL, 0 },
};

const struct name backend_names[] = {
	{ "auto", GPUSCHED_BACKEND_AUTO },
	{ "cuda", GPUSCHED_BACKEND_CUDA },
	{ "cpu", GPUSCHED_BACKEND_CPU },
	{ NULL, 0 },
};

const char *name_of(const struct name *names, int value)
{
	while (names->name && names->value != value)
		names++;
	return names->name;
}

static bool is_spelling_of(const char *word, const char *name)
{
	for (;; word++, name++) {
		word += strspn(word, "-_");
		name += strspn(name, "-_");
		if (tolower((unsigned char)*word) != *name || !*name)
			return !*word && !*name;
	}
}

int value_of(const struct name *names, const char *word)
{
	struct text choices = { "" };

	for (const struct name *entry = names; entry->name; entry++) {
		if (is_spelling_of(word, entry->name))
			return entry->value;
		if (name_of(names, entry->value) == entry->name)
			text_append(&choices, "%s%s", entry == names ? "" : ", ", entry->name);
	}
	return fail(EINVAL, "'%s' is not one of %s", word, choices.s);
}
