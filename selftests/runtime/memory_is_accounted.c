// SPDX-License-Identifier: GPL-2.0
/* The four allocators, through the public calls. */
#include <linux/capability.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include "runtime/fixture.h"

#define HOST_KIND GPUSCHED_MEMORY_HOST
#define LOCKED GPUSCHED_MEMORY_LOCKED
#define PINNED GPUSCHED_MEMORY_PINNED
#define DEVICE GPUSCHED_MEMORY_DEVICE
/* Within even a small RLIMIT_MEMLOCK. */
#define SMALL_CAP (64 * KIB)

static struct gpusched_stream *open_plainly(struct testbed *bed)
{
	testbed_open(bed, CLAIM(), OPTIONS());
	return bed->stream;
}

RUNTIME_TEST(running_out_gives_the_sizes_and_the_pool_goes_on)
{
	struct gpusched_stream *stream = open_plainly(&self->bed);

	for (int kind = HOST_KIND; kind <= DEVICE; kind++) {
		void *first, *refused = self;

		must(gpusched_memory_set_cap(stream, kind, SMALL_CAP));
		first = memory_of(stream, kind, 40960);
		EXPECT_EQ(-ENOMEM, gpusched_memory_alloc(stream, kind, 30001, &refused));
		EXPECT_TRUE(
			error_says("asked for 30001 bytes, with 40960 in use and a cap of 65536"));
		EXPECT_EQ(NULL, refused);
		EXPECT_EQ(-ENOMEM, gpusched_memory_alloc(stream, kind, SIZE_MAX, &refused));
		EXPECT_EQ(-EBUSY, gpusched_memory_set_cap(stream, kind, 4096));

		must(gpusched_memory_free(stream, first));
		memory_of(stream, kind, SMALL_CAP);
		EXPECT_EQ(SMALL_CAP, stats_of(stream, kind).in_use);
		EXPECT_EQ(SMALL_CAP, stats_of(stream, kind).peak_reserved);
	}
}

RUNTIME_TEST(double_and_foreign_frees_change_nothing)
{
	struct gpusched_stream *stream, *other;
	struct gpusched_buffer *buffer;
	void *address;

	testbed_open(&self->bed, CLAIM(), OPTIONS(.devices = 2));
	stream = self->bed.stream;
	other = gpusched_runtime_stream(self->bed.runtime, 1);
	must(gpusched_memory_set_cap(stream, LOCKED, SMALL_CAP));
	for (int kind = HOST_KIND; kind <= DEVICE; kind++) {
		char *kept = memory_of(stream, kind, 1024), *freed = memory_of(stream, kind, 1024);

		must(gpusched_memory_free(stream, freed));
		EXPECT_EQ(-EINVAL, gpusched_memory_free(stream, freed));
		EXPECT_TRUE(error_says("double free"));
		EXPECT_EQ(-EINVAL, gpusched_memory_free(stream, kept + 256));
		EXPECT_TRUE(error_says("lies inside the block"));
		EXPECT_EQ(1024, stats_of(stream, kind).in_use);
	}
	EXPECT_EQ(-EINVAL, gpusched_memory_free(stream, self));
	EXPECT_TRUE(error_says("none of this runtime's pools"));
	EXPECT_EQ(-EINVAL, gpusched_memory_free(stream, memory_of(other, DEVICE, 1)));
	EXPECT_TRUE(error_says("is on device 1"));

	must(gpusched_buffer_create(stream, 100, &buffer));
	must(gpusched_buffer_pin(stream, buffer, &address));
	EXPECT_EQ(-EINVAL, gpusched_memory_free(stream, address));
	EXPECT_TRUE(error_says("another owner"));
	must(gpusched_buffer_free(stream, buffer));
	EXPECT_EQ(-EINVAL, gpusched_buffer_free(stream, buffer));
	EXPECT_TRUE(error_says("double or foreign free"));
}

static void one_call(struct gpusched_stream *stream)
{
	static const size_t sizes[] = { 100, 40 * MIB, 3 * MIB, 70000 };
	void *blocks[ARRAY_SIZE(sizes)];

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
		blocks[i] = memory_of(stream, DEVICE, sizes[i]);
	must(gpusched_buffer_free(stream, pattern_buffer(stream, MIB, 1)));
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
		must(gpusched_memory_free(stream, blocks[i]));
}

RUNTIME_TEST(a_warm_call_allocates_nothing_and_a_trim_gives_all_back)
{
	struct gpusched_stream *stream = open_plainly(&self->bed);
	uint64_t device, pinned;

	one_call(stream);
	device = stats_of(stream, DEVICE).system_allocations;
	pinned = stats_of(stream, PINNED).system_allocations;
	EXPECT_GT(device, 0);
	for (int i = 0; i < 5; i++)
		one_call(stream);
	EXPECT_EQ(device, stats_of(stream, DEVICE).system_allocations);
	EXPECT_EQ(pinned, stats_of(stream, PINNED).system_allocations);
	EXPECT_EQ(30, stats_of(stream, DEVICE).allocations);
	EXPECT_GE(stats_of(stream, DEVICE).peak_in_use, 44 * MIB);

	must(gpusched_memory_trim(stream, DEVICE));
	must(gpusched_memory_reset_peaks(stream, DEVICE));
	EXPECT_EQ(0, stats_of(stream, DEVICE).peak_in_use);
	EXPECT_EQ(0, stats_of(stream, DEVICE).peak_reserved);
}

/* Under each cap, the second block is at another address, or comes after a wait. */
RUNTIME_TEST(a_freed_block_is_not_reused_until_its_stream_has_passed)
{
	struct gpusched_stream *stream = open_plainly(&self->bed), *other;
	const size_t size = 4 * MIB;
	void *scribble = memory_of(stream, HOST_KIND, size);
	struct gpusched_buffer *result = pattern_buffer(stream, size, 0);

	must(gpusched_stream_create(self->bed.runtime, 0, &other));
	fill_pattern(scribble, size, 9);
	for (unsigned int round = 1; round <= 2; round++) {
		void *pinned = memory_of(stream, PINNED, size);
		void *device = memory_of(stream, DEVICE, size), *next;

		if (round == 2) {
			must(gpusched_memory_trim(stream, DEVICE));
			must(gpusched_memory_set_cap(stream, DEVICE,
						     stats_of(stream, DEVICE).reserved));
		}
		fill_pattern(pinned, size, round);
		must(gpusched_copy(RAW(stream, device), HOST(pinned), size, NULL));
		must(gpusched_copy(BUFFER(stream, result), RAW(stream, device), size, NULL));
		must(gpusched_memory_free(stream, pinned));
		must(gpusched_memory_free(stream, device));

		memset(memory_of(stream, PINNED, size), POISON, size);
		next = memory_of(other, DEVICE, size);
		must(gpusched_copy(RAW(other, next), HOST(scribble), size, NULL));
		must(gpusched_stream_wait(other));
		EXPECT_TRUE(buffer_has_pattern(stream, result, round));
		must(gpusched_memory_free(other, next));
	}
}

RUNTIME_TEST(a_buffer_that_another_stream_uses_outlives_that_work)
{
	struct gpusched_stream *stream = open_plainly(&self->bed), *other;
	struct gpusched_buffer *source = pattern_buffer(stream, MIB, 1);
	struct gpusched_buffer *result = pattern_buffer(stream, MIB, 2);

	must(gpusched_stream_create(self->bed.runtime, 0, &other));
	must(gpusched_copy(BUFFER(other, result), BUFFER(other, source), MIB, NULL));
	must(gpusched_buffer_free(stream, source));
	EXPECT_TRUE(buffer_has_pattern(stream, pattern_buffer(stream, MIB, 3), 3));
	EXPECT_TRUE(buffer_has_pattern(other, result, 1));
}

RUNTIME_TEST(a_share_stays_inside_its_budget)
{
	const size_t budget = 64 * MIB;
	struct gpusched_buffer *buffer;
	size_t free_before = 0, taken = 0;

	testbed_open(&self->bed, CLAIM(.memory = budget),
		     OPTIONS(.devices = 2, .memory_budget = 2 * budget));
	if (variant->hardware != ON_CPU)
		free_before = driver_free_bytes(self->bed.stream);
	for (unsigned int device = 0; device < 2; device++) {
		struct gpusched_stream *stream = gpusched_runtime_stream(self->bed.runtime, device);

		EXPECT_EQ(-EINVAL, gpusched_memory_set_cap(stream, DEVICE, budget));
		for (size_t size = 5 * MIB + 1; size >= 64 * KIB; size /= 2)
			while (!gpusched_buffer_create(stream, size, &buffer))
				taken += size;
	}
	EXPECT_LE(taken, budget);
	EXPECT_GE(taken, budget / 10 * 9);
	if (variant->hardware != ON_CPU)
		EXPECT_LE(free_before - driver_free_bytes(self->bed.stream), budget);
}

static size_t locked_kib(void)
{
	FILE *status = fopen("/proc/self/status", "re");
	char line[256];
	size_t kib = 0;

	must(status ? 0 : -errno);
	while (fgets(line, sizeof(line), status))
		if (!strncmp(line, "VmLck:", 6))
			kib = strtoul(line + 6, NULL, 10);
	fclose(status);
	return kib;
}

TEST(locked_memory_is_locked_or_refused)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct no_capabilities[2] = { 0 };
	struct gpusched_runtime *runtime;
	struct gpusched_stream *stream;
	void *address;

	must(gpusched_runtime_open(NULL, NULL, &runtime));
	stream = gpusched_runtime_stream(runtime, 0);
	ASSERT_EQ(0, syscall(SYS_capset, &header, no_capabilities));
	ASSERT_EQ(0, setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ SMALL_CAP, SMALL_CAP }));

	/* Less than a chunk may be locked, so the pool must take just what is asked for. */
	memory_of(stream, LOCKED, SMALL_CAP / 2);
	EXPECT_EQ(SMALL_CAP / 2 / KIB, locked_kib());
	EXPECT_EQ(-ENOMEM, gpusched_memory_alloc(stream, LOCKED, SMALL_CAP, &address));
	EXPECT_TRUE(error_says("mlock failed"));
	EXPECT_EQ(SMALL_CAP / 2, stats_of(stream, LOCKED).reserved);
	EXPECT_EQ(stats_of(stream, HOST_KIND).cap / 2, stats_of(stream, PINNED).cap);
	gpusched_runtime_close(runtime);
	EXPECT_EQ(0, locked_kib());
}

TEST_HARNESS_MAIN
