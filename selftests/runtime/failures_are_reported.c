// SPDX-License-Identifier: GPL-2.0
/* Opening a runtime where CUDA cannot be had, and a driver that fails. */
#include <dlfcn.h>
#include <gpusched/arbiter.h>
#include <gpusched/discovery.h>
#include <gpusched/ntt.h>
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

/* Opens, copies in every direction, and launches. The NTT of x, 0, 0, 0 is x, x, x, x. */
static int use_everything(struct testbed *bed, uint64_t result[16])
{
	struct gpusched_ntt_args ntt = { sizeof(ntt), .curve = GPUSCHED_BN254, .log_size = 2 };
	const uint64_t values[16] = { 1 };
	struct gpusched_stream *second;
	struct gpusched_buffer *source;
	int err = testbed_try_runtime(bed, OPTIONS(.cpu_threads = 1));

	if (err)
		return err;
	second = gpusched_runtime_stream(bed->runtime, 1);
	err = gpusched_memory_set_cap(second, GPUSCHED_MEMORY_PINNED, 8 * MIB);
	err = err ?: gpusched_buffer_create(bed->stream, sizeof(values), &source);
	err = err ?: gpusched_buffer_create(second, sizeof(values), &ntt.buffer);
	err = err ?: gpusched_buffer_write(bed->stream, source, 0, values, sizeof(values));
	if (!err)
		err = gpusched_copy(BUFFER(second, ntt.buffer), BUFFER(bed->stream, source),
				    sizeof(values), NULL);
	err = err ?: gpusched_ntt(second, &ntt);
	return err ?: gpusched_buffer_read(second, ntt.buffer, 0, result, sizeof(values));
}

static enum outcome run_with_failing_call(struct testbed *bed, int call)
{
	static const uint64_t expected[16] = { [0] = 1, [4] = 1, [8] = 1, [12] = 1 };
	const char *const *failed_function;
	uint64_t result[16] = { 0 };
	char number[16];
	int err;

	snprintf(number, sizeof(number), "%d", call);
	setenv("CUDASIM_FAIL_CALL", number, 1);
	failed_function = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cudasim_failed_function");
	testbed_claim(bed, CLAIM(.min_cards = 2));
	err = use_everything(bed, result);
	if (err)
		must((err == -EIO || err == -ENODEV) && error_says("(CUDA_ERROR_") ? 0 : err);
	else
		must(memcmp(result, expected, sizeof(result)) ? -EBADMSG : 0);
	testbed_close(bed);
	if (err)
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

/* Each run claims both cards, so it also shows that the one before let go of them. */
TEST_F_TIMEOUT(driver, each_call_fails_in_turn, 200)
{
	int status = 0, clean_failures = 0;

	if (!load_simulator())
		SKIP(return, "the simulated CUDA driver is not built");
	register_cards_apart(&self->bed);
	for (int call = 1; WEXITSTATUS(status) != NOTHING_FAILED; call++) {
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
