/* SPDX-License-Identifier: MIT */
/* What the public calls on points share. Callers' points need no alignment. */
#ifndef CURVE_POINT_H
#define CURVE_POINT_H

#include "curve/group.h"

/* Copies a caller's point, and checks only that its coordinates are under p. */
int load_point(const struct group *group, const void *point, struct any_affine *loaded);
int store_point(const struct group *group, const void *affine, void *point);

/* For a point whose coordinates are under p. */
int check_membership(const struct group *group, const struct any_affine *point);

#endif
