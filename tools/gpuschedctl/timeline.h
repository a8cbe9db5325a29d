/* SPDX-License-Identifier: MIT */
/* What each card did lately: a column for each look that `top` took. */
#ifndef CTL_TIMELINE_H
#define CTL_TIMELINE_H

#include "survey.h"

#define TIMELINE_LENGTH 512

struct moment {
	char mark;
	uint64_t claim; /* the only holder, or 0 */
};

struct timeline {
	uint64_t step_ns;
	size_t looks, track_count;
	struct track {
		uint32_t card;
		uint64_t busy_ns;
		struct moment moments[TIMELINE_LENGTH]; /* a ring */
	} tracks[GPUSCHED_MAX_CARDS];
};

void timeline_record(struct timeline *timeline, const struct survey *survey);
void timeline_show(const struct timeline *timeline, const struct screen *screen);

#endif
