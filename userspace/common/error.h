/* SPDX-License-Identifier: MIT */
#ifndef COMMON_ERROR_H
#define COMMON_ERROR_H

#include <errno.h>
#include <gpusched/base.h>

GPUSCHED_API void gpusched_private_fail(const char *format, ...)
	__attribute__((format(printf, 1, 2)));

static inline int negative_errno(int code)
{
	return code > 0 ? -code : -EIO;
}

/*
 * Sets the thread's message and gives -code. It keeps errno, and the arguments
 * may include gpusched_last_error(), to add context to a message.
 */
#define fail(code, ...) (gpusched_private_fail(__VA_ARGS__), negative_errno(code))

#endif
