/* SPDX-License-Identifier: MIT */
/*
 * What all of gpusched's headers share.
 *
 * Calls return 0 or -errno, and never print, exit or abort. A struct that
 * starts with @size grows at its end: zero it, and set @size to its sizeof.
 */
#ifndef GPUSCHED_BASE_H
#define GPUSCHED_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define GPUSCHED_API extern "C" __attribute__((visibility("default")))
#else
#define GPUSCHED_API __attribute__((visibility("default")))
#endif

/**
 * gpusched_last_error() - describe the calling thread's last failure
 *
 * Return: a sentence that names the cause, valid until the thread's next call.
 */
GPUSCHED_API const char *gpusched_last_error(void);

/**
 * gpusched_version() - the library's version, such as "1.2.3"
 */
GPUSCHED_API const char *gpusched_version(void);

#endif
