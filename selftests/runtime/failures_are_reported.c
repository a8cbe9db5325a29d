// SPDX-License-Identifier: GPL-2.0
/* Opening a runtime where CUDA cannot be had, and a driver that fails. */
#include <dlfcn.h>
#include <gpusched/arbiter.h>
#include <gpusched/discovery.h>
#include <kselftest_harness.h>
#include "runtime/testbed.h"

enum outcome {
	FAILED_CLEANLY = 10,
	NOTHING_FAILED,
	FAILURE_DID_NOT_MATTER
};

static int open_with(struct gpusched_claim *claim, struct gpusched_runtime_options options,
		     struct gpusched_runtime **runtime)
{
	options.size = sizeof(options);
	return gpusched_runtime_open(claim, &options, runtime);
}

static void expect_fallback(struct __test_metadata *_metadata, struct gpusched_claim *claim,
			    const char *reason)
{
	struct gpusched_runtime *runtime;

	EXPECT_EQ(-ENODEV, open_with(claim, OPTIONS(.backend = GPUSCHED_BACKEND_CUDA), &runtime));
	EXPECT_TRUE(error_says(reason));
	EXPECT_EQ(NULL, runtime);

	must(gpusched_runtime_open(claim, NULL, &runtime));
	EXPECT_EQ(GPUSCHED_BACKEND_CPU, gpusched_runtime_backend(runtime));
	EXPECT_NE(NULL, strstr(gpusched_runtime_fallback(runtime) ?: "", reason));
	gpusched_runtime_close(runtime);

	must(open_with(claim, OPTIONS(.backend = GPUSCHED_BACKEND_CPU), &runtime));
	EXPECT_EQ(NULL, gpusched_runtime_fallback(runtime));
	gpusched_runtime_close(runtime);
}

/* Registers a card as real, and claims it. */
static void claim_card(struct testbed *bed, struct gpusched_card card)
{
	struct gpusched_arbiter *arbiter;
	uint32_t id;

	card.is_virtual = false;
	must(gpusched_arbiter_open(NULL, 0, &arbiter));
	must(gpusched_card_add(arbiter, &card, &id));
	gpusched_arbiter_close(arbiter);
	testbed_claim(bed, CLAIM(.candidates = &id, .candidate_count = 1));
}

TEST(auto_says_why_it_took_the_cpu)
{
	struct gpusched_card unknown;
	struct testbed bed;
	const char *obstacle = testbed_start(&bed, ON_SIMULATOR);

	if (obstacle)
		SKIP(return, "%s", obstacle);
	expect_fallback(_metadata, NULL, "no claim");
	testbed_claim(&bed, CLAIM(.flags = GPUSCHED_NO_GPU));
	expect_fallback(_metadata, bed.claim, "virtual");
	testbed_close(&bed);

	gpusched_virtual_card(7, &unknown);
	claim_card(&bed, unknown);
	expect_fallback(_metadata, bed.claim, unknown.uuid);
	testbed_close(&bed);
	claim_card(&bed, (struct gpusched_card){ .pci = "0000:00:02.0" });
	expect_fallback(_metadata, bed.claim, "not a CUDA device");
	testbed_stop(&bed);
}

TEST(bad_options_are_refused)
{
	struct gpusched_runtime *runtime;
	struct gpusched_stream *stream;
	struct gpusched_claim *waiting;
	struct testbed bed;

	EXPECT_EQ(-EINVAL, open_with(NULL, OPTIONS(.backend = 3), &runtime));
	EXPECT_EQ(-EINVAL, open_with(NULL, OPTIONS(.devices = 65), &runtime));
	EXPECT_TRUE(error_says("limit of 64"));
	EXPECT_EQ(-EINVAL, open_with(NULL, OPTIONS(.cpu_threads = 1ULL << 32), &runtime));
	EXPECT_EQ(-EINVAL, gpusched_runtime_open(NULL, &OPTIONS(), &runtime));

	testbed_start(&bed, ON_CPU);
	testbed_open(&bed, CLAIM(.min_cards = 2), OPTIONS());
	EXPECT_EQ(2, gpusched_runtime_devices(bed.runtime));
	EXPECT_EQ(NULL, gpusched_runtime_stream(bed.runtime, 2));
	EXPECT_EQ(-EINVAL, gpusched_stream_create(bed.runtime, 2, &stream));
	EXPECT_TRUE(error_says("no device 2"));
	waiting = submit_urgent(GPUSCHED_NO_CARD);
	EXPECT_EQ(-EINVAL, gpusched_runtime_open(waiting, NULL, &runtime));
	EXPECT_TRUE(error_says("holds no cards"));
	gpusched_claim_release(waiting);
	testbed_stop(&bed);
}

/* Only one call fails, so a step must give the driver's message, and then work. */
#define RETRY(step) must((step) ? (note_failure(), (step)) : 0)

static bool reported;

static void note_failure(void)
{
	must(!reported && error_says("(CUDA_ERROR_") ? 0 : -EBADMSG);
	reported = true;
}

/* Makes a buffer dirty, and reads it after a yield has moved it to the other card. */
static void move_a_buffer(struct testbed *bed)
{
	struct gpusched_buffer *source, *dirty;
	struct gpusched_claim *urgent;
	unsigned char bytes[100];

	fill_pattern(bytes, sizeof(bytes), 1);
	RETRY(testbed_try_runtime(bed, OPTIONS(.cpu_threads = 1, .memory_budget = MIB)));
	RETRY(gpusched_memory_set_cap(bed->stream, GPUSCHED_MEMORY_PINNED, MIB));
	RETRY(gpusched_buffer_create(bed->stream, sizeof(bytes), &source));
	RETRY(gpusched_buffer_create(bed->stream, sizeof(bytes), &dirty));
	RETRY(gpusched_buffer_write(bed->stream, source, 0, bytes, sizeof(bytes)));
	RETRY(gpusched_copy(BUFFER(bed->stream, dirty), BUFFER(bed->stream, source), sizeof(bytes),
			    NULL));
	urgent = submit_urgent(gpusched_claim_card(bed->claim, 0)->id);
	await_yield_request(bed);
	RETRY(gpusched_runtime_yield(bed->runtime));
	must(gpusched_claim_wait(urgent, gpusched_deadline_after(PATIENCE_SECONDS)));
	RETRY(gpusched_buffer_read(bed->stream, dirty, 0, memset(bytes, POISON, sizeof(bytes)),
				   sizeof(bytes)));
	must(has_pattern(bytes, sizeof(bytes), 1) ? 0 : -EBADMSG);
	gpusched_claim_release(urgent);
}

static enum outcome run_with_failing_call(struct testbed *bed, int call)
{
	const char *const *failed_function;
	char number[16];

	snprintf(number, sizeof(number), "%d", call);
	setenv("CUDASIM_FAIL_CALL", number, 1);
	failed_function = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cudasim_failed_function");
	testbed_claim(bed, CLAIM(.flags = GPUSCHED_CAN_YIELD));
	move_a_buffer(bed);
	testbed_close(bed);
	if (reported)
		return FAILED_CLEANLY;
	return *failed_function ? FAILURE_DID_NOT_MATTER : NOTHING_FAILED;
}

/* The driver must not start in the test's own process, since the runs are forked from it. */
static void register_cards_apart(struct testbed *bed)
{
	int status;

	if (!fork())
		_exit(testbed_register_cards(bed) != NULL);
	must(wait(&status) > 0 && !status ? 0 : -ECHILD);
}

FIXTURE(driver)
{
	struct testbed bed;
};

FIXTURE_SETUP(driver)
{
	self->bed = (struct testbed){ .hardware = ON_SIMULATOR };
	must(test_broker_start(&self->bed.broker, 0));
}

FIXTURE_TEARDOWN(driver)
{
	testbed_stop(&self->bed);
}

/* The first call is cuInit(), which a process tries only once. */
TEST_F_TIMEOUT(driver, a_yield_survives_the_failure_of_each_call, 200)
{
	int status = 0, clean_failures = 0;

	if (!load_simulator())
		SKIP(return, "the simulated CUDA driver is not built");
	register_cards_apart(&self->bed);
	for (int call = 2; WEXITSTATUS(status) != NOTHING_FAILED; call++) {
		pid_t child = fork();

		if (!child)
			_exit(run_with_failing_call(&self->bed, call));
		ASSERT_EQ(child, waitpid(child, &status, 0));
		ASSERT_TRUE(WIFEXITED(status) && WEXITSTATUS(status) >= FAILED_CLEANLY)
		TH_LOG("with driver call %d failing, the status was %#x", call, status);
		clean_failures += WEXITSTATUS(status) == FAILED_CLEANLY;
	}
	EXPECT_GT(clean_failures, 40);
}

TEST_HARNESS_MAIN
