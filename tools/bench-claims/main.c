// SPDX-License-Identifier: MIT
/* Times claims beside flock: on a broker of its own, and on the module if that has a card. */
#include <err.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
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

static void bench_module(void)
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
	}
}

int main(int argc, char **argv)
{
	struct setting together = { "broker, one CPU", false, 0, 0 };
	struct setting apart = { "broker, own CPU", false, 0, 1 };

	if (argc > 1)
		errx(2, "usage: %s", argv[0]);
	start_broker();
	together.broker = broker.pid;
	apart.broker = broker.pid;
	printf("## Claims\n\nMedians, with each process pinned to one of %d CPUs.\n\n",
	       cpu_count());
	puts("| Work | Arbiter | Ours, us | Beside | us | Ratio | Target |");
	puts("|---|---|---|---|---|---|---|");
	pin(0, 0);
	bench_latency(&together);
	if (cpu_count() > 1)
		bench_latency(&apart);
	bench_long_queue(cpu_count() > 1 ? &apart : &together);
	bench_module();
	bench_job_mix();
	return 0;
}
