// SPDX-License-Identifier: GPL-2.0
/* The tables that algorithms keep on a device. */
#include "runtime/fixture.h"
#include "runtime/work.h"

#define BUDGET (16 * MIB)
#define TABLE_SIZE (4 * MIB)
#define BROKEN_KEY 99

static unsigned int fills;
static unsigned char bytes[TABLE_SIZE];

static int fill(struct gpusched_stream *stream, void *address, const void *key)
{
	unsigned int seed = *(const unsigned int *)key;

	fills++;
	fill_pattern(bytes, TABLE_SIZE, seed);
	return seed == BROKEN_KEY ? -EIO : stream_upload(stream, address, bytes, TABLE_SIZE);
}

static int get(struct gpusched_stream *stream, unsigned int key, void **address)
{
	const struct table_request request = { &key, sizeof(key), TABLE_SIZE, fill };

	return table_get(stream, &request, address);
}

static bool use(struct gpusched_stream *stream, unsigned int key)
{
	void *address;

	must(get(stream, key, &address));
	must(stream_download(stream, memset(bytes, POISON, TABLE_SIZE), address, TABLE_SIZE));
	table_put(stream, address);
	return has_pattern(bytes, TABLE_SIZE, key);
}

static struct gpusched_stream *enter(struct testbed *bed)
{
	testbed_open(bed, CLAIM(), OPTIONS(.memory_budget = BUDGET));
	must(runtime_enter(bed->stream));
	return bed->stream;
}

RUNTIME_TEST(another_stream_waits_for_the_fill)
{
	struct gpusched_stream *stream = enter(&self->bed), *side;
	void *address;

	must(stream_side(stream, &side));
	must(get(stream, 1, &address));
	EXPECT_TRUE(use(side, 1));
	EXPECT_EQ(1, fills);
	runtime_leave(stream);
}

RUNTIME_TEST(the_least_recently_used_makes_room)
{
	static const unsigned int keys[] = { 1, 2, 3, 4, 1, 5, 1, 3, 4 };
	struct gpusched_stream *stream = enter(&self->bed);

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		EXPECT_TRUE(use(stream, keys[i]));
	EXPECT_EQ(5, fills);
	EXPECT_TRUE(use(stream, 2));
	EXPECT_EQ(6, fills);
	runtime_leave(stream);
}

RUNTIME_TEST(scratch_takes_the_place_of_all_but_held_tables)
{
	struct gpusched_stream *stream = enter(&self->bed);
	void *held, *scratch;

	must(get(stream, 1, &held));
	EXPECT_TRUE(use(stream, 2));
	EXPECT_EQ(-EIO, get(stream, BROKEN_KEY, &scratch));
	EXPECT_EQ(BUDGET - TABLE_SIZE, scratch_available(stream));
	EXPECT_EQ(0, scratch_alloc(stream, BUDGET - TABLE_SIZE, &scratch));
	EXPECT_EQ(-ENOMEM, scratch_alloc(stream, 1, &scratch));
	EXPECT_TRUE(use(stream, 1));
	EXPECT_EQ(3, fills);
	runtime_leave(stream);
}

TEST_HARNESS_MAIN
