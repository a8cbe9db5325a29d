// SPDX-License-Identifier: MIT
/* Copies between host and card, ours and the driver's. Each is timed until it has run. */
#include <err.h>
#include <stdlib.h>
#include <string.h>
#include "bench.h"
#include "device/cuda_driver.h"
#include "runtime/state.h"

#define MAX_REPEATS 31
#define POISON 0xee

struct ends {
	struct gpusched_stream *stream;
	size_t capacity;
	char *device;
	char *ordinary;
	char *pinned;
};

typedef void copy_function(struct ends *ends, char *host, size_t size, enum direction direction);

static int (*driver_upload)(void *to, const void *from, size_t size);
static int (*driver_download)(void *to, const void *from, size_t size);

static void our_copy(struct ends *ends, char *host, size_t size, enum direction direction)
{
	struct gpusched_place card = { .stream = ends->stream, .address = ends->device };
	struct gpusched_place memory = { .address = host };

	must(direction == TO_DEVICE ? gpusched_copy(&card, &memory, size, NULL)
				    : gpusched_copy(&memory, &card, size, NULL));
	must(gpusched_stream_wait(ends->stream));
}

/* From ordinary memory, cuMemcpyHtoD returns before its last DMA has ended. */
static void driver_copy(struct ends *ends, char *host, size_t size, enum direction direction)
{
	must_cuda(direction == TO_DEVICE ? driver_upload(ends->device, host, size)
					 : driver_download(host, ends->device, size));
	must_cuda(cuda.cuStreamSynchronize(NULL));
}

static double gigabytes_per_second(copy_function *copy, struct ends *ends, char *host, size_t size,
				   enum direction direction)
{
	size_t repeats = min_size(MAX_REPEATS, max_size(3, ends->capacity / size / 2) | 1);
	double rates[MAX_REPEATS];

	copy(ends, host, min_size(size, 64 * MIB), direction);
	for (size_t i = 0; i < repeats; i++) {
		/* Each from another place, so that the cache holds none of it. */
		char *place = host + i * size % (ends->capacity - size + 1) / 64 * 64;
		uint64_t start = monotonic_ns();

		copy(ends, place, size, direction);
		rates[i] = (double)size / (double)(monotonic_ns() - start);
	}
	return median(rates, repeats);
}

static void ends_open(struct ends *ends, const struct bench *bench)
{
	void *device, *pinned;

	ends->stream = bench->stream;
	ends->capacity = GIB >> bench->shrink;
	must(gpusched_memory_alloc(ends->stream, GPUSCHED_MEMORY_DEVICE, ends->capacity, &device));
	must(gpusched_memory_alloc(ends->stream, GPUSCHED_MEMORY_PINNED, ends->capacity, &pinned));
	ends->device = device;
	ends->pinned = pinned;
	ends->ordinary = must_have(malloc(ends->capacity));
	memset(ends->ordinary, POISON, ends->capacity);
	driver_upload = driver_function("cuMemcpyHtoD_v2");
	driver_download = driver_function("cuMemcpyDtoH_v2");
	must(runtime_enter(ends->stream));
}

static void ends_close(struct ends *ends)
{
	runtime_leave(ends->stream);
	free(ends->ordinary);
}

/* What one of us and the driver uploads, the other must download. */
static void check_round_trip(struct ends *ends, copy_function *up, copy_function *down, char *host,
			     uint64_t salt)
{
	uint64_t *words = (uint64_t *)host;
	size_t count = ends->capacity / sizeof(*words);

	for (size_t i = 0; i < count; i++)
		words[i] = i ^ salt;
	up(ends, host, ends->capacity, TO_DEVICE);
	memset(host, POISON, ends->capacity);
	down(ends, host, ends->capacity, TO_HOST);
	for (size_t i = 0; i < count; i++)
		if (words[i] != (i ^ salt))
			errx(1, "word %zu came back wrong", i);
}

/* The link is what the driver reaches with pinned memory of its own. */
static void pinned_rows(struct ends *ends)
{
	int (*allocate)(void **address, size_t size) = driver_function("cuMemAllocHost_v2");
	int (*release)(void *address) = driver_function("cuMemFreeHost");
	size_t size = ends->capacity;
	void *drivers;

	if (!allocate || !release)
		return;
	must_cuda(allocate(&drivers, size));
	for (enum direction way = TO_DEVICE; way <= TO_HOST; way++) {
		double ours = gigabytes_per_second(our_copy, ends, ends->pinned, size, way);
		double link = gigabytes_per_second(driver_copy, ends, drivers, size, way);

		printf("| pinned, %s | %zu KiB | %.1f | %.1f | %.2fx | 0.95x, %s |\n",
		       way == TO_DEVICE ? "up" : "down", size / KIB, ours, link, ours / link,
		       verdict(ours >= 0.95 * link));
	}
	must_cuda(release(drivers));
}

static void ordinary_row(struct ends *ends, size_t size, enum direction way)
{
	double ours = gigabytes_per_second(our_copy, ends, ends->ordinary, size, way);
	double theirs = gigabytes_per_second(driver_copy, ends, ends->ordinary, size, way);

	printf("| ordinary, %s | %zu KiB | %.1f | %.1f | %.2fx |", way == TO_DEVICE ? "up" : "down",
	       size / KIB, ours, theirs, ours / theirs);
	if (way == TO_DEVICE && size == ends->capacity)
		printf(" 3.5x, %s", verdict(ours >= 3.5 * theirs));
	printf(" |\n");
}

void bench_copies(struct bench *bench)
{
	struct ends ends;

	ends_open(&ends, bench);
	check_round_trip(&ends, our_copy, driver_copy, ends.ordinary, 1);
	check_round_trip(&ends, driver_copy, our_copy, ends.ordinary, 2);
	check_round_trip(&ends, our_copy, our_copy, ends.pinned, 3);
	printf("GB/s, medians of 3 to %d copies, with %u threads.\n\n", MAX_REPEATS,
	       stream_threads(bench->stream));
	printf("| Memory | Size | Ours | cuMemcpy | Ratio | Target |\n|---|---|---|---|---|---|\n");
	for (enum direction way = TO_DEVICE; way <= TO_HOST; way++) {
		ordinary_row(&ends, ends.capacity / 512, way);
		ordinary_row(&ends, ends.capacity / 32, way);
		ordinary_row(&ends, ends.capacity, way);
	}
	pinned_rows(&ends);
	ends_close(&ends);
}

static void sweep_row(struct ends *ends, struct staging_tuning tuning)
{
	printf("| %u x %zu KiB | %zu | %u |", tuning.slots, tuning.slot_size / KIB,
	       tuning.min_step / KIB, tuning.threads);
	staging_release(ends->stream);
	for (enum direction way = TO_DEVICE; way <= TO_HOST; way++) {
		for (size_t size = ends->capacity / 512; size <= ends->capacity / 2; size *= 16) {
			for (int bypass = 0; bypass < 2; bypass++) {
				tuning.upload_bypass = tuning.download_bypass =
					bypass ? 0 : SIZE_MAX;
				runtime_of(ends->stream)->tuning = tuning;
				printf(" %.1f %s",
				       gigabytes_per_second(our_copy, ends, ends->ordinary, size,
							    way),
				       bypass ? "|" : "/");
			}
		}
	}
	printf("\n");
}

void bench_sweep(struct bench *bench)
{
	static const unsigned int thread_counts[] = { 4, 8, 12, 16 };
	struct staging_tuning tuning;
	struct ends ends;

	ends_open(&ends, bench);
	printf("GB/s with plain / non-temporal stores, for copies of %zu, %zu and %zu KiB.\n\n",
	       ends.capacity / 512 / KIB, ends.capacity / 32 / KIB, ends.capacity / 2 / KIB);
	printf("| Ring | Least step | Threads | Up | | | Down | | |\n");
	printf("|---|---|---|---|---|---|---|---|---|\n");
	for (size_t i = 0; i < ARRAY_SIZE(thread_counts); i++) {
		tuning = default_staging_tuning;
		tuning.threads = thread_counts[i];
		sweep_row(&ends, tuning);
	}
	for (unsigned int slots = 4; slots < STAGING_MAX_SLOTS; slots *= 2) {
		tuning = default_staging_tuning;
		tuning.slots = slots;
		sweep_row(&ends, tuning);
	}
	for (size_t slot_size = MIB; slot_size <= 8 * MIB; slot_size *= 2) {
		tuning = default_staging_tuning;
		tuning.slot_size = slot_size;
		sweep_row(&ends, tuning);
	}
	for (size_t step = 256 * KIB; step <= 2 * MIB; step *= 2) {
		tuning = default_staging_tuning;
		tuning.min_step = step;
		sweep_row(&ends, tuning);
	}
	ends_close(&ends);
}
