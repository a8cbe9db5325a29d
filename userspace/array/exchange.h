/* SPDX-License-Identifier: MIT */
/* The one way in which elements move: between devices, ranks and host memory. */
#ifndef ARRAY_EXCHANGE_H
#define ARRAY_EXCHANGE_H

#include "array/part.h"

struct exchange {
	struct gpusched_mesh *mesh;
	const struct element_type *type;
	enum gpusched_mode mode; /* of the sources, which cover the targets */
	bool sources_overlap;
	const struct part *sources;
	size_t source_count;
	const struct part *targets;
	size_t target_count;
};

/* Gives each target the value of its elements. All ranks pass the same boxes and sites. */
int exchange_run(const struct exchange *exchange);

/* Elements that go from one part to another, with at least one end on this rank. */
struct piece {
	struct box box;
	const struct part *from;
	const struct part *to;
	struct part packed; /* at the source's site, if its elements lie apart */
};

/* round.c. If any rank's pieces leave it, all ranks pass the same @name; else NULL. */
int round_run(const struct exchange *exchange, const char *name, struct piece *pieces,
	      size_t count);

#endif
