// SPDX-License-Identifier: MIT
/*
 * Each driver call of a prover's job fails in turn, in a process of its own. The
 * job must give the driver's message or the right results, and never a wrong
 * one; and its claim must be free for the next claimant.
 */
#include <dlfcn.h>
#include <gpusched/claim.h>
#include <gpusched/ntt.h>
#include <gpusched/sample.h>
#include <kselftest_harness.h>

#define TERMS 3
#define LOG_VALUES 3
#define VALUES (1 << LOG_VALUES)
#define TIME_LIMIT_S 140
#define EVERY_CALL 0

enum outcome {
	WENT_WRONG = 1,
	REPORTED,
	ABSORBED,
	NOTHING_LEFT_TO_FAIL
};

struct results {
	uint64_t sum[GPUSCHED_MAX_POINT_SIZE / 8];
	uint64_t values[VALUES][GPUSCHED_SCALAR_SIZE / 8];
};

typedef int job_function(struct gpusched_stream *stream, struct results *results);

struct trial {
	job_function *job;
	const char *driver_message;
	struct results expected;
};

static const struct gpusched_sample sample = {
	.size = sizeof(sample), .curve = GPUSCHED_BN254, .group = GPUSCHED_G1, .count = VALUES
};

static int msm_job(struct gpusched_stream *stream, struct results *results)
{
	uint64_t data[VALUES][GPUSCHED_MAX_POINT_SIZE / 8];
	struct gpusched_points points = { .size = sizeof(points),
					  .curve = sample.curve,
					  .group = sample.group,
					  .data = data,
					  .count = TERMS };
	struct gpusched_msm_args args = {
		.size = sizeof(args), .count = TERMS, .points = &points, .scalars = results->values
	};

	return gpusched_sample_points(NULL, &sample, data)
		       ?: gpusched_msm(stream, &args, results->sum);
}

/* One transform in host memory, and another in a buffer. */
static int ntt_job(struct gpusched_stream *stream, struct results *results)
{
	struct gpusched_ntt_args args = { .size = sizeof(args),
					  .flags = GPUSCHED_NTT_COSET,
					  .curve = sample.curve,
					  .log_size = LOG_VALUES,
					  .values = results->values };
	size_t size = sizeof(results->values);
	int error =
		gpusched_ntt(stream, &args) ?: gpusched_buffer_create(stream, size, &args.buffer);

	/* Closing the runtime frees the buffer, and leaves the job's message alone until then. */
	args.values = NULL;
	error = error ?: gpusched_buffer_write(stream, args.buffer, 0, results->values, size);
	error = error ?: gpusched_ntt(stream, &args);
	return error ?: gpusched_buffer_read(stream, args.buffer, 0, results->values, size);
}

static int run_job(job_function *job, struct gpusched_runtime *runtime, struct results *results)
{
	memset(results, 0xa5, sizeof(*results));
	return gpusched_sample_scalars(NULL, &sample, results->values)
		       ?: job(gpusched_runtime_stream(runtime, 0), results);
}

static const char *failed_function(void)
{
	void *driver = dlopen("libcuda.so.1", RTLD_NOW);
	const char **name = driver ? dlsym(driver, "cudasim_failed_function") : NULL;

	return name ? *name : NULL;
}

static enum outcome went_wrong(const char *what)
{
	printf("# call %s, %s: %s (last error: %s)\n", getenv("CUDASIM_FAIL_CALL"),
	       failed_function() ?: "not reached", what, gpusched_last_error());
	return WENT_WRONG;
}

static enum outcome judge_error(const struct trial *trial)
{
	return strstr(gpusched_last_error(), trial->driver_message)
		       ? REPORTED
		       : went_wrong("the error lacks the driver's message");
}

static enum outcome attempt(const struct trial *trial, struct gpusched_runtime *runtime)
{
	struct results results;

	if (run_job(trial->job, runtime, &results))
		return judge_error(trial);
	if (memcmp(&results, &trial->expected, sizeof(results)) != 0)
		return went_wrong("wrong results");
	return ABSORBED;
}

static enum outcome compute_under(struct gpusched_claim *claim, const struct trial *trial)
{
	struct gpusched_runtime_options options = { .size = sizeof(options),
						    .backend = GPUSCHED_BACKEND_CUDA,
						    .cpu_threads = 1 };
	struct gpusched_runtime *runtime;
	enum outcome outcome;

	if (gpusched_runtime_open(claim, &options, &runtime))
		return judge_error(trial);
	outcome = attempt(trial, runtime);
	/* A failure must leave nothing half made, such as a table, for the next call to trust. */
	if (outcome == REPORTED && attempt(trial, runtime) == WENT_WRONG)
		outcome = WENT_WRONG;
	gpusched_runtime_close(runtime);
	return outcome;
}

static enum outcome prove(const struct trial *trial)
{
	struct gpusched_claim *claim;
	enum outcome outcome;

	if (gpusched_claim_acquire(NULL, gpusched_deadline_after(60), &claim))
		return went_wrong("no claim");
	outcome = compute_under(claim, trial);
	gpusched_claim_release(claim);
	if (gpusched_claim_acquire(NULL, gpusched_deadline_after(60), &claim))
		return went_wrong("the card was not released");
	gpusched_claim_release(claim);
	return outcome == ABSORBED && !failed_function() ? NOTHING_LEFT_TO_FAIL : outcome;
}

static enum outcome prove_in_child(const struct trial *trial, unsigned int failing_call)
{
	char number[16];
	int status = -1;
	pid_t child;

	snprintf(number, sizeof(number), "%u", failing_call);
	setenv("CUDASIM_FAIL_CALL", number, 1);
	fflush(stdout);
	child = fork();
	if (!child)
		exit(prove(trial));
	if (child < 0 || waitpid(child, &status, 0) != child || !WIFEXITED(status) ||
	    WEXITSTATUS(status) < WENT_WRONG || WEXITSTATUS(status) > NOTHING_LEFT_TO_FAIL)
		return went_wrong("the process crashed");
	return WEXITSTATUS(status);
}

FIXTURE(simulated)
{
	struct trial msm, ntt;
};

/* The CPU gives the expected results, without touching the driver before the forks. */
FIXTURE_SETUP(simulated)
{
	struct gpusched_runtime_options on_cpu = { .size = sizeof(on_cpu),
						   .backend = GPUSCHED_BACKEND_CPU };
	struct gpusched_runtime *runtime;

	self->msm = (struct trial){ .job = msm_job, .driver_message = "unknown error" };
	self->ntt = (struct trial){ .job = ntt_job, .driver_message = "unknown error" };
	ASSERT_EQ(0, gpusched_runtime_open(NULL, &on_cpu, &runtime));
	ASSERT_EQ(0, run_job(msm_job, runtime, &self->msm.expected));
	ASSERT_EQ(0, run_job(ntt_job, runtime, &self->ntt.expected));
	gpusched_runtime_close(runtime);
}

FIXTURE_TEARDOWN(simulated)
{
}

static bool survives_each_failure(const struct trial *trial)
{
	unsigned int counts[NOTHING_LEFT_TO_FAIL + 1] = { 0 };

	for (unsigned int call = 1; !counts[NOTHING_LEFT_TO_FAIL] && counts[WENT_WRONG] < 10;
	     call++)
		counts[prove_in_child(trial, call)]++;
	printf("# %u failures were reported, and %u did no harm\n", counts[REPORTED],
	       counts[ABSORBED]);
	return counts[REPORTED] && !counts[WENT_WRONG];
}

TEST_F_TIMEOUT(simulated, an_msm_survives_the_failure_of_each_call, TIME_LIMIT_S)
{
	EXPECT_TRUE(survives_each_failure(&self->msm));
}

TEST_F_TIMEOUT(simulated, an_ntt_survives_the_failure_of_each_call, TIME_LIMIT_S)
{
	EXPECT_TRUE(survives_each_failure(&self->ntt));
}

TEST_F(simulated, a_card_without_memory_gives_an_error)
{
	setenv("CUDASIM_FAIL_FUNCTION", "cuMemAlloc", 1);
	setenv("CUDASIM_FAIL_RESULT", "2", 1);
	self->msm.driver_message = self->ntt.driver_message = "out of memory";
	EXPECT_EQ(REPORTED, prove_in_child(&self->msm, EVERY_CALL));
	EXPECT_EQ(REPORTED, prove_in_child(&self->ntt, EVERY_CALL));
}

TEST_HARNESS_MAIN
