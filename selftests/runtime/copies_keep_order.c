// SPDX-License-Identifier: GPL-2.0
/* Copies and events. The simulator runs work as late as it may, so a missing wait shows. */
#include <gpusched/profile.h>
#include "device/launch.h"
#include "runtime/fixture.h"
#include "runtime/work.h"

#define GUARD 64
/* Many staging steps, and no multiple of anything. */
#define LONG_COPY (21 * MIB + 13)

static bool is_poison(const unsigned char *bytes, size_t size)
{
	while (size && bytes[size - 1] == POISON)
		size--;
	return !size;
}

static bool round_trip(struct gpusched_stream *stream, unsigned char *host, size_t size)
{
	unsigned char *middle = host + GUARD + size % 61;
	struct gpusched_buffer *buffer;

	must(gpusched_buffer_create(stream, size + 3, &buffer));
	fill_pattern(host + 1, size, size);
	must(gpusched_buffer_write(stream, buffer, 3, host + 1, size));
	memset(host, POISON, size + 3 * GUARD);
	must(gpusched_buffer_read(stream, buffer, 3, middle, size));
	must(gpusched_buffer_free(stream, buffer));
	return has_pattern(middle, size, size) && is_poison(host, GUARD) &&
	       is_poison(middle + size, GUARD);
}

RUNTIME_TEST(any_length_and_alignment_comes_back)
{
	static const size_t sizes[] = { 0,	   1,		63,	  4097, 32 * KIB + 1,
					512 * KIB, 2 * MIB - 1, LONG_COPY };

	testbed_open(&self->bed, CLAIM(), OPTIONS(.cpu_threads = 3));
	for (int pinned = 0; pinned < 2; pinned++) {
		unsigned char *host = memory_of(
			self->bed.stream, pinned ? GPUSCHED_MEMORY_PINNED : GPUSCHED_MEMORY_HOST,
			LONG_COPY + 3 * GUARD);

		for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
			EXPECT_TRUE(round_trip(self->bed.stream, host, sizes[i]));
	}
}

RUNTIME_TEST(staging_makes_do_with_little_pinned_memory)
{
	testbed_open(&self->bed, CLAIM(), OPTIONS());
	must(gpusched_memory_set_cap(self->bed.stream, GPUSCHED_MEMORY_PINNED, MIB));
	EXPECT_TRUE(round_trip(self->bed.stream, allocate(4 * MIB), 3 * MIB + 1));
}

RUNTIME_TEST(strided_items_are_packed)
{
	const size_t count = 30011, size = 96, stride = 104;
	unsigned char *packed = allocate(count * size), *spread = allocate(count * stride);
	struct gpusched_buffer *buffer;

	fill_pattern(packed, count * size, 5);
	for (size_t i = 0; i < count; i++)
		memcpy(spread + i * stride, packed + i * size, size);
	testbed_open(&self->bed, CLAIM(), OPTIONS());
	must(buffer_create_constant(self->bed.stream, spread, size, stride, count, false, &buffer));
	release(spread, count * stride);
	EXPECT_TRUE(buffer_has_pattern(self->bed.stream, buffer, 5));
	EXPECT_EQ(-EINVAL, gpusched_buffer_write(self->bed.stream, buffer, 0, packed, 1));
	EXPECT_TRUE(error_says("read-only"));
}

RUNTIME_TEST(events_order_streams_and_the_host)
{
	struct gpusched_stream *stream, *other;
	struct gpusched_event *uploaded, *downloaded;
	void *in, *out, *device;

	testbed_open(&self->bed, CLAIM(), OPTIONS());
	stream = self->bed.stream;
	must(gpusched_stream_create(self->bed.runtime, 0, &other));
	must(gpusched_event_create(self->bed.runtime, &uploaded));
	must(gpusched_event_create(self->bed.runtime, &downloaded));
	in = memory_of(stream, GPUSCHED_MEMORY_PINNED, LONG_COPY);
	out = memset(memory_of(stream, GPUSCHED_MEMORY_PINNED, LONG_COPY), POISON, LONG_COPY);
	device = memory_of(stream, GPUSCHED_MEMORY_DEVICE, LONG_COPY);
	fill_pattern(in, LONG_COPY, 1);
	EXPECT_EQ(0, gpusched_event_poll(uploaded));

	must(gpusched_copy(RAW(stream, device), HOST(in), LONG_COPY, NULL));
	must(gpusched_event_record(uploaded, stream));
	must(gpusched_stream_follow(other, uploaded));
	gpusched_event_free(uploaded);
	must(gpusched_copy(HOST(out), RAW(other, device), LONG_COPY, downloaded));
	if (variant->hardware == ON_SIMULATOR) {
		EXPECT_TRUE(is_poison(out, LONG_COPY));
		EXPECT_EQ(-EAGAIN, gpusched_event_poll(downloaded));
	}
	must(gpusched_event_wait(downloaded));
	EXPECT_EQ(0, gpusched_event_poll(downloaded));
	EXPECT_TRUE(has_pattern(out, LONG_COPY, 1));
}

/* The source is still being written before the copy, and is overwritten straight after it. */
static bool crosses(struct gpusched_runtime *runtime, unsigned int to, unsigned int from)
{
	struct gpusched_stream *to_stream = gpusched_runtime_stream(runtime, to);
	struct gpusched_stream *from_stream = gpusched_runtime_stream(runtime, from);
	struct gpusched_buffer *destination = pattern_buffer(to_stream, LONG_COPY, 1);
	struct gpusched_buffer *source = pattern_buffer(from_stream, LONG_COPY, 2);
	void *later = allocate(LONG_COPY);

	must(gpusched_copy(BUFFER(to_stream, destination), BUFFER(from_stream, source), LONG_COPY,
			   NULL));
	must(gpusched_buffer_write(from_stream, source, 0, later, LONG_COPY));
	must(gpusched_stream_wait(from_stream));
	return buffer_has_pattern(to_stream, destination, 2);
}

RUNTIME_TEST(data_crosses_devices_on_one_card_and_on_two)
{
	testbed_open(&self->bed, CLAIM(.min_cards = GPUSCHED_EVERY_CARD), OPTIONS(.devices = 3));
	EXPECT_TRUE(crosses(self->bed.runtime, 2, 0));
	EXPECT_TRUE(crosses(self->bed.runtime, 1, 0));
	EXPECT_TRUE(crosses(self->bed.runtime, 0, 1));
}

/* With the other way made to fail, success shows which way was taken. */
static void cross_on_simulator(struct __test_metadata *_metadata, const char *peer_access,
			       const char *broken_function)
{
	struct gpusched_stream *streams[2];
	struct gpusched_buffer *buffers[2];
	struct testbed bed;
	const char *obstacle;

	setenv("CUDASIM_PEER_ACCESS", peer_access, 1);
	setenv("CUDASIM_FAIL_FUNCTION", broken_function, 1);
	obstacle = testbed_start(&bed, ON_SIMULATOR);
	if (obstacle)
		SKIP(return, "%s", obstacle);
	testbed_open(&bed, CLAIM(.min_cards = 2), OPTIONS());
	/* So that a long copy goes round the ring several times. */
	must(gpusched_memory_set_cap(bed.stream, GPUSCHED_MEMORY_PINNED, 64 * MIB));
	for (int i = 0; i < 2; i++) {
		streams[i] = gpusched_runtime_stream(bed.runtime, i);
		buffers[i] = pattern_buffer(streams[i], MIB, i);
	}
	EXPECT_EQ(0, gpusched_copy(BUFFER(streams[1], buffers[1]), BUFFER(streams[0], buffers[0]),
				   MIB, NULL));
	if (!strcmp(peer_access, "0")) {
		EXPECT_TRUE(buffer_has_pattern(streams[1], buffers[1], 0));
		EXPECT_TRUE(crosses(bed.runtime, 1, 0));
		EXPECT_TRUE(crosses(bed.runtime, 0, 1));
	}
	testbed_stop(&bed);
}

TEST(cards_that_reach_each_other_copy_directly)
{
	cross_on_simulator(_metadata, "1", "cuMemcpyDtoHAsync");
}

TEST(other_cards_copy_through_pinned_memory)
{
	cross_on_simulator(_metadata, "0", "cuMemcpyPeerAsync");
}

RUNTIME_TEST(bad_copies_are_refused)
{
	struct gpusched_stream *stream, *other;
	struct gpusched_buffer *buffer;
	char bytes[128];

	testbed_open(&self->bed, CLAIM(), OPTIONS(.devices = 2));
	stream = self->bed.stream;
	other = gpusched_runtime_stream(self->bed.runtime, 1);
	buffer = pattern_buffer(stream, 100, 1);
	EXPECT_EQ(-EINVAL, gpusched_buffer_write(stream, buffer, 90, bytes, 11));
	EXPECT_TRUE(error_says("11 bytes at offset 90 don't fit in a buffer of 100"));
	EXPECT_EQ(-EINVAL, gpusched_buffer_read(stream, buffer, SIZE_MAX, bytes, 2));
	EXPECT_EQ(-EINVAL, gpusched_buffer_write(other, buffer, 0, bytes, 1));
	EXPECT_TRUE(error_says("on device 0, but the stream is on device 1"));
	EXPECT_EQ(-EINVAL, gpusched_buffer_write(stream, buffer, 0, NULL, 1));
	EXPECT_EQ(-EINVAL, gpusched_buffer_write(NULL, buffer, 0, bytes, 1));
	EXPECT_EQ(-EINVAL, gpusched_buffer_read(stream, NULL, 0, bytes, 1));
	EXPECT_EQ(-EINVAL, gpusched_copy(HOST(bytes), HOST(bytes + 64), 8, NULL));
	EXPECT_EQ(-EINVAL, gpusched_copy(BUFFER(stream, buffer), BUFFER(stream, buffer), 8, NULL));
	EXPECT_TRUE(error_says("overlap"));
	EXPECT_TRUE(buffer_has_pattern(stream, buffer, 1));
}

static void run_phases(struct gpusched_stream *stream, void *device)
{
	struct gpusched_stream *side;

	must(runtime_enter(stream));
	must(stream_side(stream, &side));
	for (int i = 0; i < 2; i++) {
		stream_phase(stream, "clear");
		must(stream_zero(stream, device, LONG_COPY));
		stream_phase(stream, "idle");
	}
	stream_phase(stream, NULL);
	stream_phase(side, "aside");
	runtime_leave(stream);
}

RUNTIME_TEST(a_profile_adds_up_phases_by_name)
{
	struct gpusched_phase_time phases[4];
	struct gpusched_stream *stream;
	size_t count;
	void *device;

	testbed_open(&self->bed, CLAIM(), OPTIONS());
	stream = self->bed.stream;
	device = memory_of(stream, GPUSCHED_MEMORY_DEVICE, LONG_COPY);
	gpusched_profile_start(stream);
	run_phases(stream, device);
	must(gpusched_profile_stop(stream, phases, 4, &count));
	ASSERT_EQ(3, count);
	EXPECT_STREQ("clear", phases[0].name);
	EXPECT_STREQ("idle", phases[1].name);
	EXPECT_STREQ("aside", phases[2].name);
	EXPECT_TRUE(phases[0].milliseconds > 0);

	run_phases(stream, device);
	must(gpusched_profile_stop(stream, phases, 4, &count));
	EXPECT_EQ(0, count);
	gpusched_profile_start(stream);
	run_phases(stream, device);
	EXPECT_EQ(-ENOSPC, gpusched_profile_stop(stream, phases, 1, &count));
}

TEST_HARNESS_MAIN
