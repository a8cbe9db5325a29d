// SPDX-License-Identifier: MIT
/* How fast the device pool is, and how full it gets. */
#include <errno.h>
#include <stdlib.h>
#include "bench.h"
#include "device/cuda_driver.h"
#include "runtime/work.h"

#define BATCHES 9
#define FAST_PAIRS 5000
#define SLOW_PAIRS 20

#define TRACES 20
#define TRACE_CAP (10 * GIB)
#define MAX_LIVE 4096

static int (*alloc_async)(void **address, size_t size, void *stream);
static int (*free_async)(void *address, void *stream);

static void our_pair(struct gpusched_stream *stream, size_t size)
{
	void *address;

	must(gpusched_memory_alloc(stream, GPUSCHED_MEMORY_DEVICE, size, &address));
	must(gpusched_memory_free(stream, address));
}

static void driver_pair(struct gpusched_stream *stream, size_t size)
{
	void *address;

	(void)stream;
	must_cuda(cuda.cuMemAlloc(&address, size));
	must_cuda(cuda.cuMemFree(address));
}

static void async_pair(struct gpusched_stream *stream, size_t size)
{
	void *address;

	must_cuda(alloc_async(&address, size, gpusched_stream_handle(stream)));
	must_cuda(free_async(address, gpusched_stream_handle(stream)));
}

static double pair_microseconds(void (*pair)(struct gpusched_stream *stream, size_t size),
				struct gpusched_stream *stream, size_t size, int pairs)
{
	double times[BATCHES];

	pair(stream, size);
	for (int batch = 0; batch < BATCHES; batch++) {
		uint64_t start = monotonic_ns();

		for (int i = 0; i < pairs; i++)
			pair(stream, size);
		times[batch] = (double)(monotonic_ns() - start) / 1e3 / pairs;
	}
	return median(times, BATCHES);
}

static void allocation_row(struct gpusched_stream *stream, size_t size)
{
	double ours = pair_microseconds(our_pair, stream, size, FAST_PAIRS), plain, async;

	/* Only now, so that our calls above paid for making the context current. */
	must(runtime_enter(stream));
	plain = pair_microseconds(driver_pair, stream, size, SLOW_PAIRS);
	printf("| %zu KiB | %.3f | %.1f | %.0fx, %s |", size / KIB, ours, plain, plain / ours,
	       verdict(plain >= 100 * ours));
	if (alloc_async && free_async) {
		async = pair_microseconds(async_pair, stream, size, FAST_PAIRS);
		printf(" %.3f | %.1fx, %s |\n", async, async / ours, verdict(async >= ours));
	} else {
		printf(" not in this driver | |\n");
	}
	must(gpusched_stream_wait(stream));
	runtime_leave(stream);
}

void bench_allocation(struct bench *bench)
{
	static const size_t sizes[] = { 64 * KIB, 4 * MIB, 64 * MIB, GIB };

	alloc_async = driver_function("cuMemAllocAsync");
	free_async = driver_function("cuMemFreeAsync");
	printf("Microseconds for a pair, the median of %d batches.\n\n", BATCHES);
	printf("| Size | Ours | cuMemAlloc | Target 100x | cuMemAllocAsync | Target 1x |\n");
	printf("|---|---|---|---|---|---|\n");
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
		allocation_row(bench->stream, sizes[i] >> bench->shrink);
}

/* Scalars or points: for a whole domain, or for a witness, which is somewhat shorter. */
static size_t prover_size(unsigned short seed[3], size_t cap)
{
	static const size_t item_sizes[] = { 32, 32, 32, 64, 96, 128, 192 };
	size_t largest = (size_t)1 << (63 - __builtin_clzll(cap / 12 / 192));
	size_t count = largest >> nrand48(seed) % 13;

	if (nrand48(seed) % 2)
		count -= nrand48(seed) % (count / 2 + 1);
	return max_size(count, 1) * item_sizes[nrand48(seed) % ARRAY_SIZE(item_sizes)];
}

/* The part of the cap that was asked for and live, when a request first failed. */
static double fill_at_failure(struct gpusched_stream *stream, size_t cap, unsigned short number)
{
	static struct {
		void *address;
		size_t size;
	} live[MAX_LIVE];
	unsigned short seed[3] = { 1, number, 1 };
	size_t count = 0, filled = 0;
	int err = 0;

	while (!err && count < MAX_LIVE) {
		if (count && nrand48(seed) % 100 < 45) {
			size_t victim = nrand48(seed) % count;

			must(gpusched_memory_free(stream, live[victim].address));
			filled -= live[victim].size;
			live[victim] = live[--count];
			continue;
		}
		live[count].size = prover_size(seed, cap);
		err = gpusched_memory_alloc(stream, GPUSCHED_MEMORY_DEVICE, live[count].size,
					    &live[count].address);
		if (!err)
			filled += live[count++].size;
	}
	must(err == -ENOMEM ? 0 : err);
	while (count)
		must(gpusched_memory_free(stream, live[--count].address));
	return (double)filled / (double)cap;
}

void bench_trace(struct bench *bench)
{
	struct gpusched_memory_stats stats = { .size = sizeof(stats) };
	double fills[TRACES], middle;
	size_t cap;

	must(gpusched_memory_get_stats(bench->stream, GPUSCHED_MEMORY_DEVICE, &stats));
	cap = min_size(stats.cap, TRACE_CAP >> bench->shrink);
	must(gpusched_memory_set_cap(bench->stream, GPUSCHED_MEMORY_DEVICE, cap));
	for (int i = 0; i < TRACES; i++)
		fills[i] = 100 * fill_at_failure(bench->stream, cap, i);
	middle = median(fills, TRACES);
	printf("%d traces on a %s device; 45%% of steps free a block, and none exceeds cap/12.\n\n",
	       TRACES, bench->on_gpu ? "CUDA" : "CPU");
	printf("| Cap | Filled at the first failure, median | Worst | Target 90%% |\n");
	printf("|---|---|---|---|\n");
	printf("| %zu MiB | %.1f%% | %.1f%% | %s |\n", cap / MIB, middle, fills[0],
	       verdict(fills[0] >= 90));
}
