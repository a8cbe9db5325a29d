// SPDX-License-Identifier: GPL-2.0
#include "transfer/rank.h"

#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

struct gpusched_job *job;
unsigned int me, ranks;

static char **arguments;
static char report[4096];

const char *setting(const char *key, const char *fallback)
{
	size_t length = strlen(key);

	for (char **argument = arguments; *argument; argument++)
		if (!strncmp(*argument, key, length) && (*argument)[length] == '=')
			return *argument + length + 1;
	return fallback;
}

long number(const char *key, long fallback)
{
	const char *text = setting(key, NULL);

	return text ? strtol(text, NULL, 0) : fallback;
}

void note(const char *format, ...)
{
	char member[1200];
	va_list values;

	va_start(values, format);
	vsnprintf(member, sizeof(member), format, values);
	va_end(values);
	snprintf(report + strlen(report), sizeof(report) - strlen(report), ", %s", member);
}

static void print_report(void)
{
	struct rusage usage;

	getrusage(RUSAGE_SELF, &usage);
	printf("{\"rank\": %u, \"ranks\": %u, \"cpu_ms\": %ld%s}\n", me, ranks,
	       (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1000 +
		       (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1000,
	       report);
	fflush(stdout);
}

void must(struct gpusched_channel *channel, int error)
{
	char message[1024];

	if (!error)
		return;
	snprintf(message, sizeof(message), "%s", gpusched_last_error());
	for (char *quote = message; (quote = strpbrk(quote, "\"\\"));)
		*quote = '\'';
	note("\"error\": \"%s\", \"culprit\": %d, \"message\": \"%s\"", strerrorname_np(-error),
	     channel ? gpusched_channel_failed_rank(channel) : -1, message);
	if (channel && gpusched_channel_failed_rank(channel) >= 0)
		expect(gpusched_round_finish(channel) == error);
	print_report();
	gpusched_job_leave(job);
	_exit(0);
}

void expectation_failed(const char *file, int line, const char *condition)
{
	fprintf(stderr, "rank %u: %s:%d: expected %s (last error: %s)\n", me, file, line, condition,
		gpusched_last_error());
	_exit(1);
}

bool fails_in(const char *phase)
{
	return number("victim", -1) == me && !strcmp(setting("phase", ""), phase);
}

void reach_phase(const char *phase)
{
	const char *action;

	if (!fails_in(phase))
		return;
	action = setting("action", "kill");
	if (!strcmp(action, "kill"))
		kill(getpid(), SIGKILL);
	if (!strcmp(action, "leave")) {
		gpusched_job_leave(job);
		_exit(0);
	}
	kill(getpid(), SIGSTOP); /* the test acts meanwhile */
}

bool is_sender(unsigned int rank)
{
	return rank < number("senders", ranks);
}

bool is_receiver(unsigned int rank)
{
	return rank >= ranks - number("receivers", ranks);
}

struct gpusched_channel *open_channel(const char *name, struct gpusched_domain *domain)
{
	uint32_t senders[GPUSCHED_MAX_RANKS], receivers[GPUSCHED_MAX_RANKS];
	struct gpusched_channel_options options = { .size = sizeof(options),
						    .name = name,
						    .domain = domain,
						    .senders = senders,
						    .receivers = receivers };
	struct gpusched_channel *channel;

	for (unsigned int rank = 0; rank < ranks; rank++) {
		if (is_sender(rank))
			senders[options.sender_count++] = rank;
		if (is_receiver(rank))
			receivers[options.receiver_count++] = rank;
	}
	must(NULL, gpusched_channel_open(job, &options, &channel));
	return channel;
}

static void run_describe(void)
{
	char hosts[256] = "";

	for (unsigned int rank = 0; rank < ranks; rank++)
		snprintf(hosts + strlen(hosts), sizeof(hosts) - strlen(hosts), "%s%d",
			 rank ? ", " : "", gpusched_job_host_of(job, rank));
	note("\"hosts\": %u, \"host_of\": [%s]", gpusched_job_hosts(job), hosts);
}

static void ignore_signal(int signal)
{
	(void)signal;
}

static const struct {
	const char *name;
	void (*run)(void);
} scenarios[] = {
	{ "describe", run_describe },  { "exchange", run_exchange }, { "barriers", run_barriers },
	{ "slow", run_slow_receiver }, { "threads", run_threads },
};

int main(int argc, char **argv)
{
	size_t chosen = 0;

	expect(argc > 1);
	while (strcmp(scenarios[chosen].name, argv[1]))
		expect(++chosen < ARRAY_SIZE(scenarios));
	arguments = argv;
	me = strtoul(getenv("GPUSCHED_RANK") ?: getenv("PMIX_RANK") ?: "0", NULL, 10);
	signal(SIGINT, ignore_signal);

	reach_phase("start");
	must(NULL, gpusched_job_join(NULL, &job));
	expect(gpusched_job_rank(job) == me);
	ranks = gpusched_job_ranks(job);
	reach_phase("joined");
	scenarios[chosen].run();
	gpusched_job_leave(job);

	expect(signal(SIGINT, SIG_DFL) == ignore_signal); /* loading libfabric must leave it be */
	print_report();
	return 0;
}
