/* SPDX-License-Identifier: MIT */
#ifndef DEVICE_TUNING_H
#define DEVICE_TUNING_H

#include <stdlib.h>

/* @chosen, unless a build with -DGPUSCHED_TUNING finds @variable in the environment. */
static inline unsigned int tuned(const char *variable, unsigned int chosen)
{
#ifdef GPUSCHED_TUNING
	const char *text = getenv(variable);

	if (text)
		return (unsigned int)strtoul(text, NULL, 0);
#else
	(void)variable;
#endif
	return chosen;
}

#endif
