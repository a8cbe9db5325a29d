// SPDX-License-Identifier: GPL-2.0
/*
 * Random calls on a pool, against lists of ranges. The addresses are made up, so
 * the pool would crash if it kept records in its blocks.
 */
#include <kselftest_harness.h>
#include "common/error.h"
#include "common/util.h"
#include "memory/pool.h"

#define SEEDS 40
#define STEPS 6000
#define QUEUES 3
#define MAX_RANGES 8192

#define CHECK(condition) check(condition, #condition, __LINE__)

struct range {
	uintptr_t start;
	size_t size;
};

struct ranges {
	size_t count;
	struct range items[MAX_RANGES];
};

static struct model {
	unsigned short random[3];
	unsigned int seed;
	size_t cap;
	struct queue queues[QUEUES];
	struct ranges chunks, live;
	struct ranges pending[QUEUES]; /* freed, but that queue may still touch them */
	uintptr_t next_chunk;
	bool system_fails;
	size_t refusals;
} model;

static void check(bool holds, const char *text, int line)
{
	if (holds)
		return;
	fprintf(stderr, "# line %d, seed %u: not true: %s\n", line, model.seed, text);
	_exit(1);
}

static size_t below(size_t limit)
{
	return nrand48(model.random) % limit;
}

static void add(struct ranges *ranges, struct range range)
{
	CHECK(ranges->count < MAX_RANGES);
	ranges->items[ranges->count++] = range;
}

static struct range take(struct ranges *ranges, size_t index)
{
	struct range range = ranges->items[index];

	ranges->items[index] = ranges->items[--ranges->count];
	return range;
}

/* The index of the first that overlaps @range, or the count. */
static size_t find(const struct ranges *ranges, struct range range)
{
	size_t i = 0;

	while (i < ranges->count && (ranges->items[i].start >= range.start + range.size ||
				     range.start >= ranges->items[i].start + ranges->items[i].size))
		i++;
	return i;
}

static size_t total(const struct ranges *ranges)
{
	size_t sum = 0;

	for (size_t i = 0; i < ranges->count; i++)
		sum += ranges->items[i].size;
	return sum;
}

static void check_untouched(struct range range, const struct queue *except)
{
	CHECK(find(&model.live, range) == model.live.count);
	for (size_t q = 0; q < QUEUES; q++)
		CHECK(&model.queues[q] == except ||
		      find(&model.pending[q], range) == model.pending[q].count);
}

/* Chunks lie end to end, so that merging across two of them would show. */
static int fake_allocate(struct card *card __attribute__((unused)), size_t size, void **address)
{
	if (model.system_fails && below(2))
		return fail(ENOMEM, "the system refused");
	add(&model.chunks, (struct range){ model.next_chunk, size });
	CHECK(total(&model.chunks) <= model.cap);
	*address = (void *)model.next_chunk;
	model.next_chunk += size;
	return 0;
}

static void fake_release(struct card *card __attribute__((unused)), void *address, size_t size)
{
	struct range range = { (uintptr_t)address, size };
	size_t index = find(&model.chunks, range);

	CHECK(index < model.chunks.count);
	CHECK(!memcmp(&model.chunks.items[index], &range, sizeof(range)));
	check_untouched(take(&model.chunks, index), NULL);
}

static int fake_poll(struct queue *queue)
{
	return !model.pending[queue - model.queues].count;
}

static int fake_wait(struct queue *queue)
{
	model.pending[queue - model.queues].count = 0;
	return 0;
}

static const struct system_allocator fake_system = { "fake", true, fake_allocate, fake_release };
static const struct card_ops fake_ops = {
	.backend = GPUSCHED_BACKEND_CUDA,
	.queue_poll = fake_poll,
	.queue_wait = fake_wait,
};
static struct card fake_card = { .ops = &fake_ops };

static struct queue *any_queue(void)
{
	size_t index = below(QUEUES + 1);

	return index < QUEUES ? &model.queues[index] : NULL;
}

static void step_allocate(struct pool *pool)
{
	size_t available = pool_available(pool), index;
	size_t size = below(50) ? 1 + below(model.cap >> below(16)) : max_size(available, 1);
	struct queue *queue = any_queue();
	struct range range, chunk;
	void *address;
	int err;

	model.system_fails = !below(10);
	err = pool_alloc(pool, size, queue, BLOCK_CALLERS, &address);
	if (err) {
		CHECK(err == -ENOMEM && (size > available || model.system_fails));
		model.refusals++;
		return;
	}
	range = (struct range){ (uintptr_t)address, size };
	CHECK(range.start % 256 == 0);
	check_untouched(range, queue);
	index = find(&model.chunks, range);
	CHECK(index < model.chunks.count);
	chunk = model.chunks.items[index];
	CHECK(range.start >= chunk.start && range.start + size <= chunk.start + chunk.size);
	add(&model.live, range);
}

/* Whoever frees a block vouches for the earlier work on it too. */
static void forget_pending(struct range range)
{
	for (struct ranges *pending = model.pending; pending < model.pending + QUEUES; pending++)
		for (size_t i; (i = find(pending, range)) < pending->count;)
			take(pending, i);
}

static void step_free(struct pool *pool)
{
	struct range range = take(&model.live, below(model.live.count));
	struct queue *queue = any_queue();
	char *address = (char *)range.start;

	forget_pending(range);
	if (queue)
		add(&model.pending[queue - model.queues], range);
	CHECK(pool_free(pool, address + 1, queue, BLOCK_CALLERS) == -EINVAL);
	CHECK(pool_free(pool, address, queue, BLOCK_INTERNAL) == -EINVAL);
	CHECK(pool_free(pool, address, queue, BLOCK_CALLERS) == 0);
	CHECK(pool_free(pool, address, queue, BLOCK_CALLERS) == -EINVAL);
}

static struct gpusched_memory_stats checked_stats(struct pool *pool)
{
	struct gpusched_memory_stats stats;
	size_t asked = total(&model.live);

	pool_stats(pool, &stats);
	CHECK(stats.reserved == total(&model.chunks) && stats.chunks == model.chunks.count);
	CHECK(stats.blocks == model.live.count);
	CHECK(stats.in_use >= asked && stats.in_use <= asked + asked / 15 + 512 * stats.blocks);
	CHECK(stats.peak_in_use >= stats.in_use && stats.peak_reserved <= model.cap);
	return stats;
}

static void run_seed(unsigned int seed)
{
	struct gpusched_memory_stats stats;
	struct pool pool;

	model = (struct model){ .random = { 7, seed }, .seed = seed, .next_chunk = 1UL << 56 };
	model.cap = (3 * MIB + below(MIB)) << seed % 10;
	for (size_t q = 0; q < QUEUES; q++)
		model.queues[q].card = &fake_card;
	memset(&pool, 1, sizeof(pool)); /* so that a field left unset shows on every machine */
	CHECK(!pool_init(&pool, &fake_system, &fake_card, model.cap));
	for (int step = 0; step < STEPS; step++) {
		size_t choice = below(100);

		if (choice < 48 || !model.live.count)
			step_allocate(&pool);
		else if (choice < 93)
			step_free(&pool);
		else if (choice < 97)
			fake_wait(&model.queues[below(QUEUES)]);
		else if (choice < 99)
			checked_stats(&pool);
		else
			CHECK(!pool_trim(&pool));
	}
	while (model.live.count)
		step_free(&pool);
	for (size_t q = 0; q < QUEUES; q++)
		fake_wait(&model.queues[q]);
	stats = checked_stats(&pool);
	CHECK(stats.in_use == 0 && stats.free_blocks == stats.chunks);
	CHECK(!pool_trim(&pool) && !model.chunks.count);
	pool_destroy(&pool);
}

TEST(blocks_never_overlap_and_merge_fully)
{
	for (unsigned int seed = 0; seed < SEEDS; seed++) {
		run_seed(seed);
		EXPECT_GT(model.refusals, 0);
	}
}

TEST_HARNESS_MAIN
