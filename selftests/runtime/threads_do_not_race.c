// SPDX-License-Identifier: GPL-2.0
/* Eight threads in one runtime, while urgent claims chase it from card to card. */
#define WITHOUT_GPU
#include "runtime/fixture.h"
#include "runtime/work.h"

#define THREADS 8
#define DEVICES 2
#define YIELDS 6
#define SIZE (96 * KIB + 8)
#define TASKS 7

struct crowd {
	struct gpusched_runtime *runtime;
	struct gpusched_buffer *shared[DEVICES];
	atomic_uint tickets;
	atomic_uint rounds;
	atomic_uint wrong;
	atomic_bool over;
};

/* The harness would not notice a report, since a test's process ends with _exit(). */
__attribute__((visibility("default"))) const char *__tsan_default_options(void)
{
	return "halt_on_error=1";
}

static int fill_table(struct gpusched_stream *stream, void *address, const void *key)
{
	unsigned char bytes[KIB];

	fill_pattern(bytes, sizeof(bytes), *(const unsigned int *)key);
	return stream_upload(stream, address, bytes, sizeof(bytes));
}

/* As an algorithm does it: scratch and a table for one piece, and then a pause. */
static bool run_pieces(struct gpusched_stream *stream, unsigned int key)
{
	const struct table_request request = { &key, sizeof(key), KIB, fill_table };
	unsigned char bytes[KIB];
	void *table, *scratch;
	bool right = true;

	must(runtime_enter(stream));
	for (int piece = 0; piece < 3; piece++) {
		must(table_get(stream, &request, &table));
		must(scratch_alloc(stream, KIB, &scratch));
		must(stream_copy(stream, scratch, table, KIB));
		table_put(stream, table);
		must(stream_download(stream, memset(bytes, POISON, KIB), scratch, KIB));
		scratch_free(stream, scratch);
		right &= has_pattern(bytes, KIB, key);
		must(runtime_pause(stream));
	}
	runtime_leave(stream);
	return right;
}

static bool run_round(struct crowd *crowd, unsigned int ticket)
{
	struct gpusched_stream *here, *there;
	struct gpusched_buffer *source, *copy;
	struct gpusched_event *event;
	bool right;

	must(gpusched_stream_create(crowd->runtime, ticket % DEVICES, &here));
	must(gpusched_stream_create(crowd->runtime, ticket / 2 % DEVICES, &there));
	must(gpusched_event_create(crowd->runtime, &event));
	source = pattern_buffer(here, SIZE, ticket);
	must(gpusched_buffer_create(there, SIZE, &copy));
	must(gpusched_copy(BUFFER(there, copy), BUFFER(here, source), SIZE, event));
	must(gpusched_buffer_free(here, source));
	must(gpusched_memory_free(here, memory_of(here, GPUSCHED_MEMORY_PINNED, SIZE)));
	right = run_pieces(here, ticket % 3);
	must(gpusched_event_wait(event));
	right &= buffer_has_pattern(there, copy, ticket);
	right &= buffer_has_pattern(here, crowd->shared[ticket % DEVICES], 0);
	if (ticket % 16 == 0)
		must(gpusched_memory_trim(here, GPUSCHED_MEMORY_DEVICE));
	must(gpusched_buffer_free(NULL, copy));
	gpusched_event_free(event);
	gpusched_stream_free(here);
	gpusched_stream_free(there);
	return right;
}

static void *work(void *argument)
{
	struct crowd *crowd = argument;

	while (!crowd->over) {
		crowd->wrong += !run_round(crowd, crowd->tickets++);
		crowd->rounds++;
	}
	return NULL;
}

/* Each urgent claim is kept until the runtime has moved to the other card and worked there. */
static void chase(struct crowd *crowd, uint32_t first_card)
{
	for (uint32_t i = 0; i < YIELDS; i++) {
		struct gpusched_claim *claim = submit_urgent((first_card + i) % 2);
		unsigned int rounds;

		must(gpusched_claim_wait(claim, gpusched_deadline_after(PATIENCE_SECONDS)));
		for (rounds = crowd->rounds; crowd->rounds < rounds + 2 * THREADS;)
			usleep(1000);
		gpusched_claim_release(claim);
	}
}

RUNTIME_TEST(threads_share_pools_and_yield_together)
{
	struct crowd crowd = { 0 };
	pthread_t threads[THREADS];
	uint32_t first_card;

	testbed_open(&self->bed, CLAIM(.flags = GPUSCHED_CAN_YIELD),
		     OPTIONS(.devices = DEVICES, .cpu_threads = 4));
	first_card = gpusched_claim_card(self->bed.claim, 0)->id;
	crowd.runtime = self->bed.runtime;
	for (unsigned int i = 0; i < DEVICES; i++)
		crowd.shared[i] =
			pattern_buffer(gpusched_runtime_stream(crowd.runtime, i), SIZE, 0);
	for (int i = 0; i < DEVICES; i++)
		must(gpusched_stream_wait(gpusched_runtime_stream(crowd.runtime, i)));
	for (int i = 0; i < THREADS; i++)
		must(-pthread_create(&threads[i], NULL, work, &crowd));
	chase(&crowd, first_card);
	crowd.over = true;
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	EXPECT_EQ(0, (unsigned int)crowd.wrong);
	EXPECT_EQ(YIELDS, gpusched_runtime_yields(crowd.runtime));
}

struct grid {
	struct gpusched_stream *stream;
	unsigned int visits[TASKS][TASKS];
};

static void visit_cell(void *row, size_t column)
{
	((unsigned int *)row)[column]++;
}

static void visit_row(void *argument, size_t row)
{
	struct grid *grid = argument;

	stream_parallel(grid->stream, TASKS, visit_cell, grid->visits[row]);
}

static void *visit_grid(void *grid)
{
	for (int i = 0; i < 300; i++)
		stream_parallel(((struct grid *)grid)->stream, TASKS, visit_row, grid);
	return NULL;
}

TEST(nested_loops_from_many_threads_run_each_task_once)
{
	const struct gpusched_runtime_options options = { sizeof(options), .cpu_threads = 4 };
	struct gpusched_runtime *runtime;
	struct grid grids[THREADS];
	pthread_t threads[THREADS];

	must(gpusched_runtime_open(NULL, &options, &runtime));
	for (int i = 0; i < THREADS; i++) {
		grids[i] = (struct grid){ .stream = gpusched_runtime_stream(runtime, 0) };
		must(-pthread_create(&threads[i], NULL, visit_grid, &grids[i]));
	}
	for (int i = 0; i < THREADS; i++) {
		pthread_join(threads[i], NULL);
		for (int cell = 0; cell < TASKS * TASKS; cell++)
			EXPECT_EQ(300, grids[i].visits[cell / TASKS][cell % TASKS]);
	}
	gpusched_runtime_close(runtime);
}

static void meet(void *barrier, size_t index)
{
	(void)index;
	pthread_barrier_wait(barrier);
}

/* More threads than one wake-up reaches, so that they must wake each other. */
TEST(a_loop_gets_all_the_threads)
{
	const struct gpusched_runtime_options options = { sizeof(options), .cpu_threads = THREADS };
	struct gpusched_runtime *runtime;
	pthread_barrier_t barrier;

	must(gpusched_runtime_open(NULL, &options, &runtime));
	ASSERT_EQ(THREADS, stream_threads(gpusched_runtime_stream(runtime, 0)));
	pthread_barrier_init(&barrier, NULL, THREADS);
	for (int pause_us = 0; pause_us < 4000; pause_us += 50) {
		usleep(pause_us);
		stream_parallel(gpusched_runtime_stream(runtime, 0), THREADS, meet, &barrier);
	}
	gpusched_runtime_close(runtime);
}

#ifndef __SANITIZE_THREAD__
TEST(under_thread_sanitizer)
{
	SKIP(return, "the compiler has no ThreadSanitizer, so only results were checked");
}
#endif

TEST_HARNESS_MAIN
