/* SPDX-License-Identifier: MIT */
/* Libraries found at run time, so that a program starts on a host without them. */
#ifndef CLAIMS_DYNAMIC_H
#define CLAIMS_DYNAMIC_H

#include <dlfcn.h>

/* For a struct of functions: a member with the name and the type that the header declares. */
#define DYNAMIC_FUNCTION(name) __typeof__(name) *(name) /* NOLINT(bugprone-macro-parentheses) */

/* Fills in such a member, and is true if the library has the function. */
#define dynamic_find(library, table, name) (((table)->name = dlsym(library, #name)) != NULL)

/* The library stays loaded for good, since drivers leave threads and handlers behind. */
static inline void *dynamic_open(const char *name)
{
	return dlopen(name, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
}

#endif
