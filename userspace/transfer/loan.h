/* SPDX-License-Identifier: MIT */
/* The caller's buffers that peers may pull from in this round. Guarded by the domain's lock. */
#ifndef TRANSFER_LOAN_H
#define TRANSFER_LOAN_H

#include "transfer/device.h"

#define ANY_SENDER UINT32_MAX

struct loan {
	const char *name; /* first, for compare_named() */
	uint32_t number;
	uint32_t borrower; /* a rank, or ANY_SENDER once published */
	struct source source;
	char text[];
};

struct loans {
	struct loan **all;
	uint32_t count, room;
	void *published;
	uint32_t published_count;
};

int loans_add(struct loans *loans, const struct source *source, uint32_t borrower, const char *name,
	      struct loan **loan);
const struct loan *loans_find_published(const struct loans *loans, const char *name);
void loans_clear(struct loans *loans);

#endif
