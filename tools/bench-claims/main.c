// SPDX-License-Identifier: MIT
/* Times claims beside flock: on a broker of its own, and on the module if that has a card. */
#include <err.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include "bench.h"
#include "lib/broker.h"

static struct test_broker broker;
static pid_t main_process;

static void stop_broker(void)
{
	if (getpid() == main_process)
		test_broker_stop(&broker);
}

static void start_broker(void)
{
	char *program = realpath("/proc/self/exe", NULL);

	if (!program)
		err(1, "/proc/self/exe");
	setenv("BUILD", dirname(dirname(program)), 1);
	free(program);
	main_process = getpid();
	atexit(stop_broker);
	if (test_broker_start(&broker, 1) != 0)
		errx(1, "can't start gpuschedd");
}

static void bench_latency(const struct setting *setting)
{
	if (setting->broker)
		pin(setting->broker, setting->server_cpu);
	bench_uncontended(setting);
	bench_handover(setting);
}

/* A long queue needs a change of policy, which a host in service must not get. */
static void bench_module(bool with_long_queue)
{
	struct setting setting = { "module", true, 0, 1 };
	struct gpusched_claim_options options = { .size = sizeof(options) };
	struct gpusched_claim *claim;

	unsetenv("GPUSCHED_SOCKET");
	if (access(GPUSCHED_MODULE_NODE, F_OK) != 0) {
		puts("\nThe module's rows are skipped: it isn't loaded.");
	} else if (gpusched_claim_acquire(&options, GPUSCHED_NO_WAIT, &claim) != 0) {
		printf("\nThe module's rows are skipped: %s.\n", gpusched_last_error());
	} else {
		use_card(gpusched_claim_card(claim, 0)->id);
		gpusched_claim_release(claim);
		bench_latency(&setting);
		if (with_long_queue)
			bench_long_queue(&setting);
	}
}

int main(int argc, char **argv)
{
	struct setting together = { "broker, one CPU", false, 0, 0 };
	struct setting apart = { "broker, own CPU", false, 0, 1 };
	bool in_guest =
		argc == 2 && !strcmp(argv[1], "--module-in-guest") && getenv("GUEST_KERNEL");

	if (argc > 1 && !in_guest)
		errx(2, "usage: %s; make bench-module runs it in a guest", argv[0]);
	start_broker();
	together.broker = broker.pid;
	apart.broker = broker.pid;
	printf("## Claims\n\nMedians, with each process pinned to one of %d CPUs.\n\n",
	       cpu_count());
	puts("| Work | Arbiter | Ours, us | Beside | us | Ratio | Target |");
	puts("|---|---|---|---|---|---|---|");
	pin(0, 0);
	if (in_guest) {
		bench_module(true);
		return 0;
	}
	bench_latency(&together);
	if (cpu_count() > 1)
		bench_latency(&apart);
	bench_long_queue(cpu_count() > 1 ? &apart : &together);
	bench_module(false);
	bench_job_mix();
	return 0;
}
