// SPDX-License-Identifier: MIT
/* A job's options, with the environment's values where the caller gave none. */
#include <stdlib.h>
#include "common/sized.h"
#include "transfer/job.h"
#include "transfer/text.h"

#define DEFAULT_TIMEOUT_MS 60000
#define MIN_SECRET_BYTES 16

static const char *text_or_variable(const char *text, const char *variable)
{
	if (!text)
		text = secure_getenv(variable);
	return text && *text ? text : NULL;
}

/* Leaves @number alone if the variable is not set. */
static int number_from_variable(const char *variable, uint32_t least, uint32_t *number)
{
	const char *text = text_or_variable(NULL, variable);
	unsigned long long value;
	char *end;

	if (!text)
		return 0;
	value = strtoull(text, &end, 10);
	if (end == text || end[strspn(end, " \t\r\n")] || value < least || value > UINT32_MAX)
		return fail(EINVAL, "%s is \"%s\", not a number from %u to %u", variable,
			    printable(text).text, least, UINT32_MAX);
	*number = value;
	return 0;
}

static int settle_transport(struct gpusched_job_options *settings)
{
	const char *transport = text_or_variable(NULL, "GPUSCHED_TRANSPORT");

	if (settings->flags & ~(uint64_t)GPUSCHED_JOB_FABRIC_ONLY)
		return fail(EINVAL, "the job's options have unknown flags");
	if (!transport || !strcmp(transport, "auto"))
		return 0;
	if (strcmp(transport, "fabric"))
		return fail(EINVAL, "GPUSCHED_TRANSPORT is \"%s\", not auto or fabric",
			    printable(transport).text);
	settings->flags |= GPUSCHED_JOB_FABRIC_ONLY;
	return 0;
}

static int settle_list(struct gpusched_job_options *settings)
{
	bool from_environment = !settings->addresses;

	settings->addresses = text_or_variable(settings->addresses, "GPUSCHED_ADDRESSES");
	if (!settings->addresses && text_or_variable(NULL, "GPUSCHED_RANK"))
		return fail(EINVAL, "GPUSCHED_RANK is set, but GPUSCHED_ADDRESSES is empty");
	if (!settings->addresses)
		return 0;
	settings->secret = text_or_variable(settings->secret, "GPUSCHED_SECRET");
	if (!settings->secret || strlen(settings->secret) < MIN_SECRET_BYTES)
		return fail(
			EINVAL,
			"a list of addresses needs a secret of %d bytes or more: set GPUSCHED_SECRET to the same on each rank",
			MIN_SECRET_BYTES);
	if (!from_environment)
		return 0;
	if (!text_or_variable(NULL, "GPUSCHED_RANK"))
		return fail(EINVAL, "GPUSCHED_ADDRESSES is set, but GPUSCHED_RANK is not");
	return number_from_variable("GPUSCHED_RANK", 0, &settings->rank);
}

int job_settings(const struct gpusched_job_options *options, struct gpusched_job_options *settings)
{
	int error = 0;

	*settings = (struct gpusched_job_options){};
	if (options)
		error = copy_sized(settings, sizeof(*settings), options, "gpusched_job_options");
	if (!error && !settings->timeout_ms) {
		settings->timeout_ms = DEFAULT_TIMEOUT_MS;
		error = number_from_variable("GPUSCHED_TIMEOUT_MS", 1, &settings->timeout_ms);
	}
	if (!error)
		error = settle_transport(settings);
	if (error)
		return error;
	settings->interface = text_or_variable(settings->interface, "GPUSCHED_INTERFACE");
	settings->host = text_or_variable(settings->host, "GPUSCHED_HOST");
	return settle_list(settings);
}
