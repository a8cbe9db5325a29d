/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The little that the core needs from the kernel or from libc. */
#ifndef GS_ENV_H
#define GS_ENV_H

#ifdef __KERNEL__
#include <linux/bitops.h>
#include <linux/errno.h>
#include <linux/string.h>
#define gs_count(mask) ((unsigned int)hweight64(mask))
#define gs_lowest(mask) ((unsigned int)__ffs64(mask))
#else
#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>
#define gs_count(mask) ((unsigned int)__builtin_popcountll(mask))
#define gs_lowest(mask) ((unsigned int)__builtin_ctzll(mask))
#endif

#include <linux/gpusched.h>

#endif
