// SPDX-License-Identifier: GPL-2.0
#include <gpusched/memory.h>
#include "compute/fixture.h"
#include "compute/terms.h"
#include "compute/transforms.h"

static atomic_size_t heap_calls;

/* These stand in front of glibc's own, for the libraries too. */
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *memory, size_t size);

GPUSCHED_API void *malloc(size_t size)
{
	heap_calls++;
	return __libc_malloc(size);
}

GPUSCHED_API void *calloc(size_t nmemb, size_t size)
{
	heap_calls++;
	return __libc_calloc(nmemb, size);
}

GPUSCHED_API void *realloc(void *ptr, size_t size)
{
	heap_calls++;
	return __libc_realloc(ptr, size);
}

/* A driver uses the heap as it likes, so on a card only the pools' requests count. */
static size_t allocations(const struct rig *rig)
{
	size_t count = rig->backend == GPUSCHED_BACKEND_CPU ? heap_calls : 0;

	for (int kind = GPUSCHED_MEMORY_HOST; kind <= GPUSCHED_MEMORY_DEVICE; kind++) {
		struct gpusched_memory_stats stats = { .size = sizeof(stats) };

		must(gpusched_memory_get_stats(rig->stream, kind, &stats));
		count += stats.system_allocations;
	}
	return count;
}

DEVICE_TEST(msm)
{
	struct recipe recipe = { .count = (size_t)1 << bounded_log(12) };

	for (recipe.placement = ON_HOST; recipe.placement <= ON_DEVICE; recipe.placement++) {
		struct terms terms;
		size_t warm;

		recipe.group = recipe.placement;
		terms_make(&terms, self->rig.stream, recipe);
		EXPECT_TRUE(terms_sum_right(&terms));
		warm = allocations(&self->rig);
		EXPECT_GT(warm, 0);
		EXPECT_TRUE(terms_sum_right(&terms));
		EXPECT_EQ(warm, allocations(&self->rig));
		terms_free(&terms);
	}
}

DEVICE_TEST(ntt)
{
	const struct gpusched_ntt_args args = {
		.flags = GPUSCHED_NTT_COSET,
		.curve = GPUSCHED_BN254,
		.log_size = bounded_log(14),
	};

	for (int on_device = 0; on_device < 2; on_device++) {
		struct transforms transforms;
		size_t warm;

		transforms_make(&transforms, self->rig.stream, args, on_device);
		EXPECT_TRUE(transforms_run_right(&transforms));
		warm = allocations(&self->rig);
		EXPECT_EQ(0, transforms_run(&transforms));
		EXPECT_EQ(warm, allocations(&self->rig));
		transforms_free(&transforms);
	}
}

TEST_HARNESS_MAIN
