// SPDX-License-Identifier: MIT
/*
 * Two provers contend for one card of the host's arbiter. The holder is killed
 * in the middle of its work, and the other gets the card and computes.
 */
#include <gpusched/status.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>
#include "common/error.h"
#include "common/util.h"
#include "gpusched/measure.h"
#include "gpusched/output.h"
#include "gpusched/session.h"
#include "gpuschedctl/text.h"

#define POLL_MICROSECONDS 10000

/* Shared by the three processes. */
static struct {
	atomic_uint card;
	atomic_bool computing;
	_Atomic uint64_t killed_ns;
} * stage;

static int hold_and_compute(void)
{
	struct measurement msm = {
		.curve = GPUSCHED_BLS12_381, .group = GPUSCHED_G1, .log_size = 14, .repeat = 1
	};
	struct session_request request = SESSION_DEFAULTS;
	struct session session;
	int error;

	request.gpus = 1;
	error = session_open(&session, &request, "prover A");
	if (error)
		return error;
	if (!gpusched_claim_id(session.claim))
		return fail(ENODEV, "with BELLMAN_NO_GPU set, there is no card to contend for");
	stage->card = gpusched_claim_card(session.claim, 0)->id;
	printf("Prover A (pid %d) holds card %u, and computes on the %s.\n", getpid(), stage->card,
	       text_safe(session_device_name(&session)).s);
	stage->computing = true;
	while (!error)
		error = measure_msm(gpusched_runtime_stream(session.runtime, 0), &msm);
	return error;
}

static int show_result(const char *work, const char *check, const struct measurement *measurement)
{
	printf("\n%s, BLS12-381, 2^%u values from host memory: %.2f ms\n", work,
	       measurement->log_size, measurement->milliseconds);
	printf("  checked %s; %s\n  ", check, measurement->group ? "the sum is" : "the first is");
	return output_write(NULL, &(struct results){ .curve = measurement->curve,
						     .group = measurement->group,
						     .values = (const char *)measurement->result,
						     .count = 1 });
}

static int compute_and_show(struct gpusched_runtime *runtime)
{
	bool on_gpu = gpusched_runtime_backend(runtime) == GPUSCHED_BACKEND_CUDA;
	struct gpusched_stream *stream = gpusched_runtime_stream(runtime, 0);
	struct measurement ntt = { .curve = GPUSCHED_BLS12_381,
				   .log_size = on_gpu ? 20 : 16,
				   .repeat = 3 };
	struct measurement msm = ntt;
	int error;

	msm.group = GPUSCHED_G1;
	error = measure_msm(stream, &msm);
	if (!error)
		error = show_result("MSM on G1", "against the points' logarithms", &msm);
	if (!error)
		error = measure_ntt(stream, &ntt);
	return error ? error : show_result("NTT", "at a point outside the domain", &ntt);
}

static int wait_and_compute(void)
{
	struct session_request request = SESSION_DEFAULTS;
	struct text card = { "" };
	struct session session;
	int error;

	text_append(&card, "%u", stage->card);
	request.cards = (struct card_names){ { card.s }, 1 };
	printf("Prover B (pid %d) asks for the same card.\n", getpid());
	error = session_open(&session, &request, "prover B");
	if (error)
		return error;
	if (!stage->killed_ns)
		return fail(EPROTO, "the card was granted while its holder lived");
	printf("Prover B holds card %u, ready to compute %.1f ms after the kill.\n", stage->card,
	       (double)(monotonic_ns() - stage->killed_ns) / 1e6);
	error = compute_and_show(session.runtime);
	session_close(&session);
	return error;
}

/* A child says why it failed, and doesn't outlive the demo. */
static int start(int (*run)(void), pid_t *pid)
{
	pid_t parent = getpid();

	*pid = fork();
	if (*pid)
		return *pid < 0 ? fail(errno, "cannot fork: %m") : 0;
	if (prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != parent)
		exit(EXIT_FAILURE);
	if (!run())
		exit(EXIT_SUCCESS);
	say("%s", gpusched_last_error());
	exit(EXIT_FAILURE);
}

static int finish(pid_t pid, const char *name)
{
	int status;

	return waitpid(pid, &status, 0) != pid || status ? fail(ECHILD, "%s failed", name) : 0;
}

static int run_gpuschedctl(void)
{
	execlp("gpuschedctl", "gpuschedctl", "status", NULL);
	return fail(errno, "cannot run gpuschedctl: %m");
}

static bool is_computing(pid_t pid __attribute__((unused)))
{
	return stage->computing;
}

static bool has_claim(pid_t pid)
{
	struct gpusched_status *status = NULL;
	struct gpusched_arbiter *arbiter;
	bool found = false;

	if (gpusched_arbiter_open(NULL, 0, &arbiter))
		return false;
	if (!gpusched_status_read(arbiter, &status))
		for (size_t i = 0; i < status->claim_count; i++)
			found |= status->claims[i]->pid == pid;
	gpusched_status_free(status);
	gpusched_arbiter_close(arbiter);
	return found;
}

static int start_prover(int (*run)(void), bool (*is_ready)(pid_t), pid_t *pid)
{
	int error = start(run, pid);

	while (!error && !is_ready(*pid)) {
		if (waitpid(*pid, NULL, WNOHANG))
			return fail(ECHILD, "a prover ended early");
		usleep(POLL_MICROSECONDS);
	}
	return error;
}

static int play(void)
{
	pid_t holder, waiter, status;
	int error = start_prover(hold_and_compute, is_computing, &holder);

	if (!error)
		error = start_prover(wait_and_compute, has_claim, &waiter);
	if (error)
		return error;
	usleep(10 * POLL_MICROSECONDS); /* only so that B's word that it waits comes first */
	puts("\n$ gpuschedctl status");
	if (start(run_gpuschedctl, &status) || finish(status, "gpuschedctl"))
		return -ECHILD;
	printf("\n$ kill -KILL %d\n", holder);
	stage->killed_ns = monotonic_ns();
	kill(holder, SIGKILL);
	waitpid(holder, NULL, 0);
	return finish(waiter, "prover B");
}

int main(void)
{
	int error;

	setvbuf(stdout, NULL, _IOLBF, 0);
	stage = mmap(NULL, sizeof(*stage), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		     0);
	error = stage == MAP_FAILED ? fail(errno, "cannot map memory: %m") : play();
	if (error)
		say("%s", gpusched_last_error());
	return error ? EXIT_FAILURE : EXIT_SUCCESS;
}
