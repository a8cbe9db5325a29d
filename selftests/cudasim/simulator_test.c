// SPDX-License-Identifier: MIT
/* The simulator follows CUDA's rules, and catches the mistakes that it is there to catch. */
#include <cuda.h>
#include <kselftest_harness.h>

#include "probe.h"

#define WORDS 1024
#define POISON_WORD 0xa5a5a5a5u

FIXTURE(card)
{
	CUmodule module;
	CUstream stream;
	CUdeviceptr memory;
	unsigned int out[WORDS];
};

struct shape {
	unsigned int blocks, rows, threads, shared_bytes;
};

static CUresult open_card(void)
{
	CUcontext context;

	return cuInit(0) ?: cuDevicePrimaryCtxRetain(&context, 0) ?: cuCtxSetCurrent(context);
}

FIXTURE_SETUP(card)
{
	unsetenv("CUDA_VISIBLE_DEVICES");
	ASSERT_EQ(0, open_card());
	ASSERT_EQ(0, cuModuleLoadData(&self->module, ""));
	ASSERT_EQ(0, cuStreamCreate(&self->stream, CU_STREAM_NON_BLOCKING));
	ASSERT_EQ(0, cuMemAlloc(&self->memory, sizeof(self->out)));
}

FIXTURE_TEARDOWN(card)
{
	EXPECT_EQ(0, cuDevicePrimaryCtxRelease(0));
}

static CUresult run(FIXTURE_DATA(card) * self, const char *name, struct shape shape,
		    unsigned int argument)
{
	struct probe_params params = { .argument = argument };
	void *pointers[] = { &params };
	CUfunction function;
	CUresult result = cuModuleGetFunction(&function, self->module, name);

	memcpy(&params.out, &self->memory, sizeof(self->memory));
	if (!result)
		result = cuLaunchKernel(function, shape.blocks, shape.rows, 1, shape.threads, 1, 1,
					shape.shared_bytes, self->stream, pointers, NULL);
	return result
		       ?: cuMemcpyDtoHAsync(self->out, self->memory, sizeof(self->out),
					    self->stream);
}

TEST_F(card, every_thread_of_a_grid_runs_and_the_rest_stays_poisoned)
{
	ASSERT_EQ(0, run(self, "probe_number_threads", (struct shape){ 3, 2, 50, 0 }, 7));
	for (unsigned int i = 0; i < WORDS; i++)
		ASSERT_EQ(i < 300 ? i + 7 : POISON_WORD, self->out[i]);
}

TEST_F(card, shuffles_and_barriers_do_not_wait_for_exited_threads)
{
	ASSERT_EQ(0, run(self, "probe_scan", (struct shape){ 1, 1, 1024, 0 }, 777));
	for (unsigned int i = 0; i < 777; i++)
		ASSERT_EQ((i + 1) * (i + 2) / 2, self->out[i]);
}

TEST_F(card, pairs_of_lanes_diverge_and_meet_again)
{
	ASSERT_EQ(0, run(self, "probe_diverging_pairs", (struct shape){ 1, 1, 64, 0 }, 0));
	for (unsigned int i = 0; i < 64; i++) {
		unsigned int source = i % 8 == 7 ? i : i + 1;

		ASSERT_EQ(source ^ (source / 2 % 2), self->out[i]);
	}
}

TEST_F(card, votes_count_living_lanes)
{
	const unsigned int expected[] = { 0x2a, 1, 0, 0x49, 0x12, 0x24, 0x49, 0x12, 0x24, 0x49 };

	ASSERT_EQ(0, run(self, "probe_votes", (struct shape){ 1, 1, 32, 0 }, 7));
	EXPECT_EQ(0, memcmp(expected, self->out, sizeof(expected)));
}

TEST_F(card, shared_memory_is_poisoned_for_each_block)
{
	ASSERT_EQ(0, run(self, "probe_unwritten_shared", (struct shape){ 2, 1, 1, 64 }, 15));
	for (unsigned int i = 0; i < 4; i++)
		EXPECT_EQ(POISON_WORD, self->out[i]);
}

TEST_F(card, reading_past_shared_memory_fails_the_launch)
{
	EXPECT_EQ(CUDA_ERROR_LAUNCH_FAILED,
		  run(self, "probe_unwritten_shared", (struct shape){ 1, 1, 1, 64 }, 16));
}

TEST_F(card, writing_past_an_allocation_fails_the_context)
{
	EXPECT_EQ(CUDA_ERROR_LAUNCH_FAILED,
		  run(self, "probe_number_threads", (struct shape){ 25, 1, 41, 0 }, 0));
	EXPECT_EQ(CUDA_ERROR_LAUNCH_FAILED, cuMemAlloc(&self->memory, 1));
}

TEST_F(card, a_deadlock_fails_the_launch)
{
	EXPECT_EQ(CUDA_ERROR_LAUNCH_FAILED,
		  run(self, "probe_deadlock", (struct shape){ 1, 1, 32, 0 }, 5));
}

TEST_F(card, launches_and_copies_out_of_bounds_are_refused)
{
	const struct shape bad[] = {
		{ 0, 1, 1, 0 }, { 1, 65536, 1, 0 }, { 1, 1, 129, 0 }, { 1, 1, 1, 49153 }
	};

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		EXPECT_EQ(CUDA_ERROR_INVALID_VALUE, run(self, "probe_number_threads", bad[i], 0));
	EXPECT_EQ(CUDA_ERROR_INVALID_VALUE,
		  cuMemcpyHtoD(self->memory + 1, self->out, sizeof(self->out)));
}

TEST_F(card, a_stream_sees_another_s_work_only_after_waiting_for_it)
{
	CUevent filled;

	ASSERT_EQ(0, cuEventCreate(&filled, 0));
	ASSERT_EQ(0, cuMemsetD8Async(self->memory, 1, 4, self->stream));
	ASSERT_EQ(0, cuEventRecord(filled, self->stream));
	ASSERT_EQ(0, cuMemcpyDtoH(self->out, self->memory, 4));
	EXPECT_EQ(POISON_WORD, self->out[0]);
	ASSERT_EQ(0, cuStreamWaitEvent(NULL, filled, 0));
	ASSERT_EQ(0, cuMemcpyDtoH(self->out, self->memory, 4));
	EXPECT_EQ(0x01010101u, self->out[0]);
}

TEST(the_chosen_call_fails_and_memory_runs_out)
{
	CUdeviceptr memory;

	unsetenv("CUDA_VISIBLE_DEVICES");
	setenv("CUDASIM_MEMORY_MIB", "1", 1);
	setenv("CUDASIM_FAIL_FUNCTION", "cuMemAlloc", 1);
	setenv("CUDASIM_FAIL_CALL", "2", 1);
	ASSERT_EQ(0, open_card());
	EXPECT_EQ(CUDA_SUCCESS, cuMemAlloc(&memory, 1 << 19));
	EXPECT_EQ(CUDA_ERROR_UNKNOWN, cuMemAlloc(&memory, 1 << 19));
	EXPECT_EQ(CUDA_SUCCESS, cuMemAlloc(&memory, 1 << 19));
	EXPECT_EQ(CUDA_ERROR_OUT_OF_MEMORY, cuMemAlloc(&memory, 1));
}

TEST_HARNESS_MAIN
