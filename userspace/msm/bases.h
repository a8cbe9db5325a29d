/* SPDX-License-Identifier: MIT */
#ifndef MSM_BASES_H
#define MSM_BASES_H

#include <gpusched/msm.h>

struct gpusched_bases {
	enum gpusched_curve curve;
	enum gpusched_group group;
	size_t count;
	/* Packed points; NULL if there are none. */
	struct gpusched_buffer *buffer;
	/* Packed tables, starting with a copy of the points; or NULL. A yield empties it. */
	struct gpusched_buffer *multiples;
	unsigned int tables;
};

/* Copies a caller's description, checks it, and fills in the stride. */
int check_points(const struct gpusched_points *theirs, struct gpusched_points *points);

#endif
