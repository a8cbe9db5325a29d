/* SPDX-License-Identifier: GPL-2.0 */
/* Checks a polynomial's values on a coset without a transform. */
#ifndef SELFTESTS_COMPUTE_POLYNOMIAL_H
#define SELFTESTS_COMPUTE_POLYNOMIAL_H

#include "compute/rig.h"

struct sequence {
	const struct scalar *items;
	bool reversed;
};

/* The claim that scale * values[k] = p(shift * root^k), for each k under 2^log_size. */
struct evaluation {
	enum gpusched_curve curve;
	unsigned int log_size;
	struct sequence coefficients;
	struct sequence values;
	struct scalar root;
	struct scalar shift;
	struct scalar scale;
};

/* It notices any one wrong value, in linear time. */
bool evaluation_holds(const struct evaluation *claim);

size_t reversed(size_t index, unsigned int bits);
struct scalar from_integer(enum gpusched_curve curve, uint64_t value);

#endif
