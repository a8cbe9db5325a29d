/* SPDX-License-Identifier: MIT */
/* The brokers that a host may have beside its arbiter: the system's, and each user's own. */
#ifndef CTL_BROKERS_H
#define CTL_BROKERS_H

#include <stdbool.h>
#include <stddef.h>

struct broker_report {
	const char *socket;
	bool is_system;
	int error; /* why it couldn't be asked, or 0 */
	size_t holders, waiters;
};

/* Reports on each such socket that exists, but for @except, which may be NULL. */
void visit_brokers(const char *except,
		   void (*visit)(const struct broker_report *report, void *data), void *data);

#endif
