// SPDX-License-Identifier: MIT
#include "device/host_copy.h"

#include <string.h>
#include "common/util.h"
#ifdef __x86_64__
#include <immintrin.h>
#endif

#define CACHE_LINE 64
#define PAGE ((size_t)4096)
/* A huge page, so that threads seldom fault on the same one. */
#define PREFAULT_PIECE (2 * MIB)
/* Smaller pieces balance the threads better; larger ones suit the prefetcher. */
#define MIN_PIECE (32 * KIB)
#define MAX_PIECE (256 * KIB)
#define PIECES_PER_THREAD 4
/* A copy this large would only push everything else out of the cache. */
#define BYPASS_CACHE_FROM (16 * MIB)

struct job {
	const struct host_copy *copy;
	size_t piece;
};

#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__)
#define PAGES_AT_ONCE 4

__attribute__((target("avx"))) static inline void stream_line(char *to, const char *from)
{
	__m256i low = _mm256_loadu_si256((const void *)from);
	__m256i high = _mm256_loadu_si256((const void *)(from + 32));

	_mm256_stream_si256((void *)to, low);
	_mm256_stream_si256((void *)(to + 32), high);
}

/* The prefetcher follows each page apart, so reading several at once keeps more in flight. */
__attribute__((target("avx"))) static void stream_lines(char *to, const char *from, size_t size)
{
	size_t done = 0;

	for (; size - done >= PAGES_AT_ONCE * PAGE; done += PAGES_AT_ONCE * PAGE)
		for (size_t line = done; line < done + PAGE; line += CACHE_LINE)
			for (size_t at = line; at < line + PAGES_AT_ONCE * PAGE; at += PAGE)
				stream_line(to + at, from + at);
	for (; done < size; done += CACHE_LINE)
		stream_line(to + done, from + done);
	_mm_sfence();
}

/* Non-temporal stores don't read the lines that they overwrite. */
static void copy_past_cache(char *to, const char *from, size_t size)
{
	size_t head = min_size(-(uintptr_t)to % CACHE_LINE, size);
	size_t body = (size - head) / CACHE_LINE * CACHE_LINE;

	if (!__builtin_cpu_supports("avx")) {
		memcpy(to, from, size);
		return;
	}
	memcpy(to, from, head);
	stream_lines(to + head, from + head, body);
	memcpy(to + head + body, from + head + body, size - head - body);
}
#else
#define copy_past_cache memcpy
#endif

static void pack_items(char *to, const struct items *items, size_t offset, size_t size)
{
	size_t index = offset / items->item_size, skip = offset % items->item_size;

	for (size_t done = 0; done < size; index++, skip = 0) {
		size_t length = min_size(items->item_size - skip, size - done);

		memcpy(to + done, (const char *)items->data + index * items->stride + skip, length);
		done += length;
	}
}

static void copy_piece(void *context, size_t index)
{
	const struct job *job = context;
	const struct host_copy *copy = job->copy;
	size_t start = index * job->piece, size = min_size(job->piece, copy->size - start);
	const char *from = copy->from.data;
	char *to = (char *)copy->to + start;

	if (copy->from.stride != copy->from.item_size)
		pack_items(to, &copy->from, copy->offset + start, size);
	else if (copy->bypass_cache)
		copy_past_cache(to, from + copy->offset + start, size);
	else
		memcpy(to, from + copy->offset + start, size);
}

void host_gather(struct workers *workers, const struct host_copy *copy)
{
	size_t threads =
		min_size(copy->threads ? copy->threads : MAX_WORKERS, workers_count(workers));
	size_t share = round_up(copy->size / (threads * PIECES_PER_THREAD) + 1, MIN_PIECE);
	struct job job = { .copy = copy, .piece = min_size(share, MAX_PIECE) };

	workers_run(workers, threads, div_round_up(copy->size, job.piece), copy_piece, &job);
}

void host_copy(struct workers *workers, void *to, const void *from, size_t size)
{
	struct host_copy copy = {
		.to = to,
		.from = plain_bytes(from),
		.size = size,
		.bypass_cache = size >= BYPASS_CACHE_FROM,
	};

	host_gather(workers, &copy);
}

static void touch_piece(void *context, size_t index)
{
	const struct host_copy *range = context;
	size_t end = min_size((index + 1) * PREFAULT_PIECE, range->size);

	for (size_t at = index * PREFAULT_PIECE; at < end; at += PAGE)
		((volatile char *)range->to)[at] = 0;
}

void host_prefault(struct workers *workers, void *memory, size_t size)
{
	struct host_copy range = { .to = memory, .size = size };

	workers_run(workers, MAX_WORKERS, div_round_up(size, PREFAULT_PIECE), touch_piece, &range);
}
