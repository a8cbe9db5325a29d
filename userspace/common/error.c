// SPDX-License-Identifier: MIT
#include "common/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local char message[1024];

void gpusched_private_fail(const char *format, ...)
{
	char draft[sizeof(message)]; /* an argument may be the old message */
	int saved_errno = errno;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(draft, sizeof(draft), format, arguments);
	va_end(arguments);
	memcpy(message, draft, strlen(draft) + 1);
	errno = saved_errno;
}

const char *gpusched_last_error(void)
{
	return message;
}

const char *gpusched_version(void)
{
	return GPUSCHED_VERSION;
}
