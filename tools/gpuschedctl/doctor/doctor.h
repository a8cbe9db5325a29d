/* SPDX-License-Identifier: MIT */
#ifndef CTL_DOCTOR_H
#define CTL_DOCTOR_H

#include "../ctl.h"
#include "../text.h"

enum verdict {
	FINE,
	NOTE,
	PROBLEM
};

struct doctor {
	const char *sysroot; /* comes before the paths of the kernel's and the module's files */
	json_t *findings;    /* NULL unless the output is JSON */
	const char *topic;
	unsigned int problems;
};

/* @fix may be NULL, and may have several lines. */
void report(struct doctor *doctor, enum verdict verdict, const char *fix, const char *format, ...)
	__attribute__((format(printf, 4, 5)));

struct text in_sysroot(const struct doctor *doctor, const char *path);

void check_module(struct doctor *doctor);
/* Gives the arbiter that claims would go to, or NULL if there is none that works. */
struct gpusched_arbiter *check_arbiter(struct doctor *doctor);
void check_cards(struct doctor *doctor, struct gpusched_arbiter *arbiter);

#endif
