// SPDX-License-Identifier: GPL-2.0
/* Giving way to an urgent claim, and cancelling. */
#define SIMULATED_MIB "64"
#include "runtime/fixture.h"
#include "runtime/state.h"

#define SIZE (3 * MIB + 8)

/* Takes the holder's card, acts while it has it, and lets go. */
struct intruder {
	struct testbed *bed;
	struct gpusched_claim *claim;
	void (*act)(struct intruder *intruder);
	size_t reserved; /* by the holder's pool, at the grant */
	pthread_t thread;
};

static void *intrude(void *argument)
{
	struct intruder *intruder = argument;
	struct gpusched_memory_stats stats;

	must(gpusched_claim_wait(intruder->claim, gpusched_deadline_after(PATIENCE_SECONDS)));
	pool_stats(&intruder->bed->stream->device->pool, &stats);
	intruder->reserved = stats.reserved;
	intruder->act(intruder);
	return NULL;
}

static void let_go(struct intruder *intruder)
{
	gpusched_claim_release(intruder->claim);
}

/* Needs three quarters of the card, so that it fails unless the holder's half is freed. */
static void use_the_card(struct intruder *intruder)
{
	struct testbed own = { .hardware = intruder->bed->hardware, .claim = intruder->claim };

	must(testbed_try_runtime(&own, OPTIONS()));
	if (own.hardware != ON_CPU)
		memory_of(own.stream, GPUSCHED_MEMORY_DEVICE, intruder->bed->card_memory / 4 * 3);
	testbed_close(&own);
}

static void keep_the_card(struct intruder *intruder)
{
	(void)intruder;
}

static void cancel_the_holder(struct intruder *intruder)
{
	gpusched_runtime_cancel(intruder->bed->runtime);
}

static uint32_t held_card(const struct testbed *bed)
{
	return gpusched_claim_card(bed->claim, 0)->id;
}

static void ask(struct intruder *intruder, struct testbed *bed, void (*act)(struct intruder *))
{
	*intruder = (struct intruder){ bed, submit_urgent(held_card(bed)), act, .reserved = 1 };
	must(-pthread_create(&intruder->thread, NULL, intrude, intruder));
	await_yield_request(bed);
}

static int join(struct intruder *intruder, int result)
{
	pthread_join(intruder->thread, NULL);
	return result;
}

static struct gpusched_stream *hold_first_card(struct testbed *bed)
{
	static const uint32_t first;

	testbed_open(bed,
		     CLAIM(.flags = GPUSCHED_CAN_YIELD, .candidates = &first, .candidate_count = 1),
		     OPTIONS());
	return bed->stream;
}

/* One buffer of each kind. The pattern of each is its index. */
enum {
	WRITTEN,
	COMPUTED,
	FROM_PINNED,
	BORROWED,
	COPIED,
	KINDS
};

static void make_buffers(struct gpusched_stream *stream, struct gpusched_buffer *buffers[KINDS])
{
	void *pinned = memory_of(stream, GPUSCHED_MEMORY_PINNED, SIZE);
	void *lasting = allocate(SIZE), *fleeting = allocate(SIZE);
	struct gpusched_buffer *source = pattern_buffer(stream, SIZE, COMPUTED);

	fill_pattern(pinned, SIZE, FROM_PINNED);
	fill_pattern(lasting, SIZE, BORROWED);
	fill_pattern(fleeting, SIZE, COPIED);
	must(buffer_create_constant(stream, lasting, 8, 8, SIZE / 8, true, &buffers[BORROWED]));
	must(buffer_create_constant(stream, fleeting, 8, 8, SIZE / 8, false, &buffers[COPIED]));
	release(fleeting, SIZE);
	buffers[WRITTEN] = pattern_buffer(stream, SIZE, WRITTEN);
	buffers[COMPUTED] = pattern_buffer(stream, SIZE, KINDS);
	buffers[FROM_PINNED] = pattern_buffer(stream, SIZE, KINDS);
	must(gpusched_copy(BUFFER(stream, buffers[COMPUTED]), BUFFER(stream, source), SIZE, NULL));
	must(gpusched_copy(BUFFER(stream, buffers[FROM_PINNED]), HOST(pinned), SIZE, NULL));
	must(gpusched_buffer_free(stream, source));
}

static bool are_intact(struct gpusched_stream *stream, struct gpusched_buffer *buffers[KINDS])
{
	unsigned int kind = 0;

	while (kind < KINDS && buffer_has_pattern(stream, buffers[kind], kind))
		kind++;
	return kind == KINDS;
}

RUNTIME_TEST(the_card_is_freed_and_every_buffer_comes_back)
{
	struct gpusched_stream *stream = hold_first_card(&self->bed);
	struct gpusched_buffer *buffers[KINDS], *ballast;
	struct intruder intruder;

	must(gpusched_buffer_create(stream, stats_of(stream, GPUSCHED_MEMORY_DEVICE).cap / 2,
				    &ballast));
	make_buffers(stream, buffers);
	must(gpusched_runtime_yield(self->bed.runtime));
	for (unsigned int round = 0; round < 2; round++) {
		EXPECT_EQ(round, gpusched_runtime_yields(self->bed.runtime));
		ask(&intruder, &self->bed, use_the_card);
		EXPECT_EQ(0, join(&intruder, gpusched_runtime_yield(self->bed.runtime)));
		EXPECT_EQ(0, intruder.reserved);
		EXPECT_TRUE(are_intact(stream, buffers));
	}
}

RUNTIME_TEST(a_cache_is_dropped_for_good)
{
	struct gpusched_stream *stream = hold_first_card(&self->bed);
	struct gpusched_buffer *cache;
	struct intruder intruder;
	char byte = 1;

	must(buffer_create_cache(stream, SIZE, &cache));
	must(gpusched_buffer_write(stream, cache, 0, &byte, 1));
	ask(&intruder, &self->bed, let_go);
	EXPECT_EQ(-ENODATA, join(&intruder, gpusched_buffer_read(stream, cache, 0, &byte, 1)));
	EXPECT_EQ(0, stats_of(stream, GPUSCHED_MEMORY_HOST).peak_in_use);
	EXPECT_EQ(0, stats_of(stream, GPUSCHED_MEMORY_DEVICE).in_use);
	EXPECT_EQ(0, gpusched_buffer_free(stream, cache));
}

TEST(clean_buffers_are_dropped_without_a_copy)
{
	struct intruder intruder;
	struct testbed bed;
	const char *obstacle;

	setenv("CUDASIM_FAIL_FUNCTION", "cuMemcpyDtoHAsync", 1);
	obstacle = testbed_start(&bed, ON_SIMULATOR);
	if (obstacle)
		SKIP(return, "%s", obstacle);
	pattern_buffer(hold_first_card(&bed), SIZE, 1);
	ask(&intruder, &bed, let_go);
	ASSERT_EQ(0, gpusched_runtime_yield(bed.runtime));
	EXPECT_EQ(0, join(&intruder, 0) + intruder.reserved);
	testbed_stop(&bed);
}

RUNTIME_TEST(work_goes_on_on_another_card)
{
	struct gpusched_buffer *buffers[KINDS];
	struct gpusched_stream *stream;
	struct gpusched_event *event;
	struct intruder intruder;
	uint32_t first;

	if (self->bed.card_count < 2)
		SKIP(return, "it takes two cards");
	testbed_open(&self->bed, CLAIM(.flags = GPUSCHED_CAN_YIELD), OPTIONS(.devices = 2));
	first = held_card(&self->bed);
	must(gpusched_stream_create(self->bed.runtime, 1, &stream));
	must(gpusched_event_create(self->bed.runtime, &event));
	make_buffers(stream, buffers);
	must(gpusched_event_record(event, stream));

	ask(&intruder, &self->bed, keep_the_card);
	EXPECT_TRUE(are_intact(stream, buffers));
	join(&intruder, 0);
	EXPECT_NE(first, held_card(&self->bed));
	EXPECT_EQ(0, memcmp(stream->queue.card->uuid,
			    gpusched_claim_card(self->bed.claim, 0)->uuid_bytes, CARD_UUID_SIZE));
	EXPECT_EQ(0, gpusched_event_poll(event));
	EXPECT_EQ(0, gpusched_event_record(event, stream));
	EXPECT_EQ(0, gpusched_event_wait(event));
	use_the_card(&intruder);
}

RUNTIME_TEST(raw_pointers_prevent_it)
{
	struct gpusched_stream *stream = hold_first_card(&self->bed);
	struct gpusched_buffer *buffer = pattern_buffer(stream, SIZE, 1);
	void *raw = memory_of(stream, GPUSCHED_MEMORY_DEVICE, 1), *pinned, *bytes = allocate(SIZE);
	struct intruder intruder;

	must(gpusched_buffer_pin(stream, buffer, &pinned));
	ask(&intruder, &self->bed, let_go);
	EXPECT_EQ(-EBUSY, gpusched_runtime_yield(self->bed.runtime));
	EXPECT_TRUE(error_says("2 raw device pointers"));
	must(gpusched_memory_free(stream, raw));
	EXPECT_EQ(-EBUSY, gpusched_runtime_yield(self->bed.runtime));
	fill_pattern(bytes, SIZE, 2);
	must(gpusched_copy(RAW(stream, pinned), HOST(bytes), SIZE, NULL));
	EXPECT_EQ(0, gpusched_runtime_yields(self->bed.runtime));

	must(gpusched_buffer_unpin(buffer));
	EXPECT_EQ(-EINVAL, gpusched_buffer_unpin(buffer));
	EXPECT_EQ(0, join(&intruder, gpusched_runtime_yield(self->bed.runtime)));
	EXPECT_EQ(1, gpusched_runtime_yields(self->bed.runtime));
	EXPECT_TRUE(buffer_has_pattern(stream, buffer, 2));
}

static void yield_at_last(struct testbed *bed, struct intruder *intruder)
{
	must(gpusched_runtime_yield(bed->runtime));
	must(gpusched_runtime_yields(bed->runtime) == 1 ? 0 : -EAGAIN);
	join(intruder, 0);
}

RUNTIME_TEST(it_is_put_off_while_scratch_is_held)
{
	struct gpusched_stream *stream = hold_first_card(&self->bed);
	struct intruder intruder;
	void *scratch;

	must(runtime_enter(stream));
	must(scratch_alloc(stream, SIZE, &scratch));
	ask(&intruder, &self->bed, let_go);
	EXPECT_TRUE(runtime_should_pause(stream));
	EXPECT_EQ(0, runtime_pause(stream));
	EXPECT_EQ(0, gpusched_runtime_yields(self->bed.runtime));
	scratch_free(stream, scratch);
	runtime_leave(stream);
	yield_at_last(&self->bed, &intruder);
}

RUNTIME_TEST(it_is_put_off_while_there_is_no_room_to_spill)
{
	struct gpusched_stream *stream = hold_first_card(&self->bed);
	struct gpusched_buffer *source, *dirty;
	struct intruder intruder;

	must(gpusched_memory_set_cap(stream, GPUSCHED_MEMORY_HOST, MIB));
	source = pattern_buffer(stream, SIZE, 1);
	must(gpusched_buffer_create(stream, SIZE, &dirty));
	must(gpusched_copy(BUFFER(stream, dirty), BUFFER(stream, source), SIZE, NULL));
	must(gpusched_buffer_free(stream, source));
	ask(&intruder, &self->bed, let_go);
	EXPECT_EQ(-EBUSY, gpusched_runtime_yield(self->bed.runtime));
	EXPECT_TRUE(error_says("out of host memory"));
	EXPECT_TRUE(buffer_has_pattern(stream, dirty, 1));
	EXPECT_EQ(0, gpusched_runtime_yields(self->bed.runtime));

	must(gpusched_memory_set_cap(stream, GPUSCHED_MEMORY_HOST, GIB));
	yield_at_last(&self->bed, &intruder);
	EXPECT_TRUE(buffer_has_pattern(stream, dirty, 1));
}

RUNTIME_TEST(cancelling_ends_the_wait_for_cards)
{
	struct gpusched_stream *stream = hold_first_card(&self->bed);
	struct gpusched_buffer *buffers[KINDS], *spare = pattern_buffer(stream, SIZE, 1);
	struct intruder intruder;

	make_buffers(stream, buffers);
	ask(&intruder, &self->bed, cancel_the_holder);
	EXPECT_EQ(-ECANCELED, join(&intruder, gpusched_runtime_yield(self->bed.runtime)));
	EXPECT_EQ(0, gpusched_buffer_free(stream, spare));
	EXPECT_EQ(-ECANCELED, gpusched_buffer_create(stream, 1, &spare));
	EXPECT_EQ(0, gpusched_stream_wait(stream));

	let_go(&intruder);
	gpusched_runtime_resume(self->bed.runtime);
	EXPECT_TRUE(are_intact(stream, buffers));
}

TEST_HARNESS_MAIN
