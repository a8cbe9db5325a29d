// SPDX-License-Identifier: GPL-2.0
/* What each call refuses, in a job of one rank, and that the round survives a refusal. */
#include <gpusched/transfer.h>
#include <kselftest_harness.h>

#define HOST(array) (&(struct gpusched_span){ .bytes = sizeof(array), .host = (array) })
#define NOTHING (&(struct gpusched_span){})

FIXTURE(alone)
{
	struct gpusched_job *job;
	struct gpusched_channel *channel;
};

FIXTURE_SETUP(alone)
{
	clearenv();
	ASSERT_EQ(0, gpusched_job_join(NULL, &self->job));
	ASSERT_EQ(0, gpusched_channel_open(self->job, NULL, &self->channel));
}

FIXTURE_TEARDOWN(alone)
{
	gpusched_job_leave(self->job);
}

TEST_F(alone, a_refused_recv_leaves_the_buffer_and_the_destination)
{
	char sent[] = "seven b", small[4] = "xyz", right[8] = "";

	ASSERT_EQ(0, gpusched_send(self->channel, 0, "a", HOST(sent)));
	ASSERT_EQ(0, gpusched_barrier(self->channel, 0));
	EXPECT_EQ(-ENOENT, gpusched_recv(self->channel, 0, "b\033", HOST(right)));
	EXPECT_STREQ("rank 0 sent no \"b?\" in round 0", gpusched_last_error());
	EXPECT_EQ(-EMSGSIZE, gpusched_recv(self->channel, 0, "a", HOST(small)));
	EXPECT_STREQ("\"a\" from rank 0 has 8 bytes, and its destination 4", gpusched_last_error());
	EXPECT_STREQ("xyz", small);
	EXPECT_EQ(0, gpusched_recv(self->channel, 0, "a", HOST(right)));
	EXPECT_STREQ("seven b", right);
	EXPECT_EQ(-ENOENT, gpusched_recv(self->channel, 0, "a", HOST(right)));
	EXPECT_EQ(0, gpusched_round_finish(self->channel));
	EXPECT_EQ(-1, gpusched_channel_failed_rank(self->channel));
}

TEST_F(alone, calls_out_of_order_are_refused)
{
	EXPECT_EQ(-EINVAL, gpusched_get(self->channel, 0, "a", NOTHING));
	EXPECT_EQ(-EINVAL, gpusched_barrier(self->channel, 2));
	EXPECT_EQ(0, gpusched_barrier(self->channel, GPUSCHED_BARRIER_NO_GETS));
	EXPECT_EQ(-EALREADY, gpusched_barrier(self->channel, 0));
	EXPECT_EQ(-EINVAL, gpusched_send(self->channel, 0, "a", NOTHING));
	EXPECT_EQ(0, gpusched_publish(self->channel, "a", NOTHING));
	EXPECT_EQ(-EEXIST, gpusched_publish(self->channel, "a", NOTHING));
	EXPECT_EQ(-EINVAL, gpusched_get(self->channel, 0, "a", NOTHING));
	EXPECT_EQ(0, gpusched_round_finish(self->channel));
	EXPECT_EQ(0, gpusched_publish(self->channel, "a", NOTHING));
}

TEST_F(alone, bad_names_ranks_and_spans_are_refused)
{
	char name[GPUSCHED_MAX_TRANSFER_NAME + 2] = "";

	memset(name, 'n', sizeof(name) - 1);
	EXPECT_EQ(-EINVAL, gpusched_send(self->channel, 0, name, NOTHING));
	EXPECT_EQ(-EINVAL, gpusched_send(self->channel, 0, NULL, NOTHING));
	EXPECT_EQ(-EINVAL, gpusched_send(self->channel, 1, "a", NOTHING));
	EXPECT_EQ(-EINVAL, gpusched_send(self->channel, 0, "a", NULL));
	EXPECT_EQ(-EINVAL,
		  gpusched_send(self->channel, 0, "a", &(struct gpusched_span){ .bytes = 1 }));
	EXPECT_EQ(-EINVAL, gpusched_job_host_of(self->job, 1));
	EXPECT_EQ(0, gpusched_send(self->channel, 0, name + 1, NOTHING));
	EXPECT_EQ(0, gpusched_barrier(self->channel, 0));
	EXPECT_EQ(0, gpusched_recv(self->channel, 0, name + 1, NOTHING));
}

TEST_F(alone, a_span_past_the_end_of_its_buffer_is_refused)
{
	struct gpusched_runtime_options options = { sizeof(options),
						    .backend = GPUSCHED_BACKEND_CPU };
	struct gpusched_span span = { .bytes = 100, .offset = 1 };
	struct gpusched_runtime *runtime;

	ASSERT_EQ(0, gpusched_runtime_open(NULL, &options, &runtime));
	span.stream = gpusched_runtime_stream(runtime, 0);
	ASSERT_EQ(0, gpusched_buffer_create(span.stream, 100, &span.buffer));
	EXPECT_EQ(-EINVAL, gpusched_send(self->channel, 0, "a", &span));
	EXPECT_EQ(-EINVAL, gpusched_recv(self->channel, 0, "a", &span));
	EXPECT_EQ(0, gpusched_round_finish(self->channel));
	gpusched_runtime_close(runtime);
}

TEST_F(alone, bad_members_are_refused)
{
	static const uint32_t twice[] = { 0, 0 }, absent[] = { 1 };
	struct gpusched_channel_options options = { sizeof(options), .senders = twice };
	struct gpusched_channel *channel = NULL;

	EXPECT_EQ(-EINVAL, gpusched_channel_open(self->job, &options, &channel));
	options.sender_count = 2;
	EXPECT_EQ(-EINVAL, gpusched_channel_open(self->job, &options, &channel));
	EXPECT_STREQ("the senders include rank 0 twice", gpusched_last_error());
	options.senders = absent;
	options.sender_count = 1;
	EXPECT_EQ(-EINVAL, gpusched_channel_open(self->job, &options, &channel));
	EXPECT_EQ(NULL, channel);
}

TEST_F(alone, a_full_batch_arrives_in_any_order_and_one_more_is_refused)
{
	static uint64_t values[GPUSCHED_MAX_ROUND_BUFFERS][1];
	uint64_t got[1];
	char name[16];

	for (int i = 0; i < GPUSCHED_MAX_ROUND_BUFFERS; i++) {
		values[i][0] = 3 * i + 1;
		snprintf(name, sizeof(name), "%d", i);
		ASSERT_EQ(0, gpusched_send(self->channel, 0, name, HOST(values[i])));
	}
	EXPECT_EQ(-E2BIG, gpusched_send(self->channel, 0, "more", NOTHING));
	ASSERT_EQ(0, gpusched_barrier(self->channel, 0));
	for (int i = GPUSCHED_MAX_ROUND_BUFFERS - 1; i >= 0; i--) {
		snprintf(name, sizeof(name), "%d", i);
		ASSERT_EQ(0, gpusched_recv(self->channel, 0, name, HOST(got)));
		ASSERT_EQ((uint64_t)3 * i + 1, got[0]);
	}
}

TEST_F(alone, a_wait_ends_at_its_deadline_and_the_error_stays)
{
	gpusched_channel_set_timeout(self->channel, 20);
	EXPECT_EQ(-ETIMEDOUT, gpusched_recv(self->channel, 0, "a", NOTHING));
	EXPECT_EQ(0, gpusched_channel_failed_rank(self->channel));
	EXPECT_EQ(-ETIMEDOUT, gpusched_barrier(self->channel, 0));
	EXPECT_STREQ("rank 0 did not send its barrier within 20 ms, in round 0",
		     gpusched_last_error());
}

TEST_HARNESS_MAIN
