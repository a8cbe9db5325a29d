// SPDX-License-Identifier: MIT
#include "ranks.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include "common/error.h"
#include "output.h"
#include "progress.h"

#define DESCRIPTION_SIZE 128

static int exchange(const struct ranks *ranks, const void *own, size_t size, char *all)
{
	struct gpusched_span span = { .bytes = size, .host = (void *)own };
	int error = 0;

	for (unsigned int rank = 0; !error && rank < ranks->count; rank++)
		error = gpusched_send(ranks->channel, rank, "gather", &span);
	if (!error)
		error = gpusched_barrier(ranks->channel, GPUSCHED_BARRIER_NO_GETS);
	for (unsigned int rank = 0; !error && rank < ranks->count; rank++) {
		span.host = all + rank * size;
		error = gpusched_recv(ranks->channel, rank, "gather", &span);
	}
	return error ? error : gpusched_round_finish(ranks->channel);
}

int ranks_gather(struct ranks *ranks, const void *own, size_t size, void **all)
{
	*all = calloc(ranks->count, size);
	if (!*all)
		return fail(ENOMEM, "out of memory");
	if (ranks->channel)
		return exchange(ranks, own, size, *all);
	memcpy(*all, own, size);
	return 0;
}

/* A rank that gives up in an exchange makes the others fail too, but only it knows why. */
static int weight(int error)
{
	return error == -EPIPE || error == -ECONNRESET ? 1 : 2 * !!error;
}

static void choose_verdict(struct ranks *ranks, const struct verdict *all)
{
	unsigned int chosen = 0;

	for (unsigned int rank = 1; rank < ranks->count; rank++)
		if (weight(all[rank].error) > weight(all[chosen].error))
			chosen = rank;
	ranks->verdict.error = all[chosen].error;
	if (chosen)
		snprintf(ranks->verdict.message, sizeof(ranks->verdict.message), "rank %u: %.1000s",
			 chosen, all[chosen].message);
	else
		snprintf(ranks->verdict.message, sizeof(ranks->verdict.message), "%.1000s",
			 all->message);
}

int ranks_agree(struct ranks *ranks, int error)
{
	struct verdict own = { error, "" };
	void *all = NULL;

	if (!ranks->verdict.error) {
		snprintf(own.message, sizeof(own.message), "%s",
			 error ? gpusched_last_error() : "");
		error = ranks_gather(ranks, &own, sizeof(own), &all);
		if (!error)
			choose_verdict(ranks, all);
		free(all);
		if (error)
			return error;
	}
	return ranks->verdict.error ? fail(-ranks->verdict.error, "%s", ranks->verdict.message) : 0;
}

int ranks_compare(struct ranks *ranks, int error, const char *format, ...)
{
	char own[DESCRIPTION_SIZE] = "";
	va_list arguments;
	void *all = NULL;

	va_start(arguments, format);
	vsnprintf(own, sizeof(own), format, arguments);
	va_end(arguments);
	error = ranks_agree(ranks, error);
	if (!error)
		error = ranks_gather(ranks, own, sizeof(own), &all);
	for (size_t rank = 1; !error && rank < ranks->count; rank++) {
		const char *first = all, *other = first + rank * sizeof(own);

		if (memcmp(first, other, sizeof(own)) != 0)
			error = fail(EINVAL, "the ranks differ: rank 0 has %.*s; rank %zu has %.*s",
				     DESCRIPTION_SIZE, first, rank, DESCRIPTION_SIZE, other);
	}
	free(all);
	return error;
}

void ranks_be_patient(struct gpusched_channel *channel)
{
	const char *limit = getenv("GPUSCHED_TIMEOUT_MS");

	if (channel && !(limit && *limit))
		gpusched_channel_set_timeout(channel, UINT32_MAX);
}

static int join(struct ranks *ranks)
{
	const struct gpusched_channel_options options = { .size = sizeof(options),
							  .name = "command" };
	int error = gpusched_job_join(NULL, &ranks->job);

	if (error)
		return error;
	ranks->rank = gpusched_job_rank(ranks->job);
	ranks->count = gpusched_job_ranks(ranks->job);
	if (ranks->count > 1)
		error = gpusched_channel_open(ranks->job, &options, &ranks->channel);
	if (!error)
		ranks_be_patient(ranks->channel);
	return error;
}

static int conclude(struct ranks *ranks, int error)
{
	error = ranks_agree(ranks, error);
	if (error && (!ranks->rank || !ranks->verdict.error))
		say("%s", gpusched_last_error());
	/* A launcher kills all ranks once one fails, so none may end before that is said. */
	if (error && ranks->channel)
		gpusched_round_finish(ranks->channel);
	return error;
}

int ranks_run(const struct options *options, int (*work)(const struct options *, struct ranks *))
{
	struct ranks ranks = { 0 };
	int error = join(&ranks);

	if (!ranks.rank)
		progress_enable(options->progress);
	if (error)
		say("%s", gpusched_last_error());
	else
		error = conclude(&ranks, work(options, &ranks));
	gpusched_channel_close(ranks.channel);
	gpusched_job_leave(ranks.job);
	return error ? FAILURE_IS_TOLD : 0;
}

int ranks_open_input(const struct ranks *ranks, struct input *input, const char *path,
		     struct input_format format)
{
	int error;

	if (ranks->count > 1 && !strcmp(path, "-"))
		return fail(EINVAL, "standard input reaches only one of %u ranks; give a file",
			    ranks->count);
	format.part = ranks->rank;
	format.parts = ranks->count;
	progress_begin("reading", 0);
	error = input_open(input, path, &format);
	progress_end();
	return error;
}

int check_with_progress(struct input *input)
{
	int error;

	input->done = progress_begin(input->format.group ? "checking points" : "checking values",
				     input_part(input).count);
	error = input_check(input);
	input->done = NULL;
	progress_end();
	return error;
}
