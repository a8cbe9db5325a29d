// SPDX-License-Identifier: MIT
// A task is a list of entries to sum: first the parts of split buckets, then whole buckets.
#pragma once

#include "field/inbox.cuh"
#include "msm/params.h"

template <typename F>
DEVICE uint32_t task_index()
{
	return thread_index() / F::lanes;
}

template <typename F>
using TaskInbox = Inbox<F, MSM_CURVE_THREADS>;

struct Part {
	uint32_t key;
	uint32_t index; // among its bucket's parts
	uint32_t count; // of those
};

DEVICE uint32_t total_parts(const msm_params &params)
{
	return (uint32_t)params.totals->splits_and_parts;
}

DEVICE Part find_part(const msm_params &params, uint32_t part)
{
	uint32_t low = 0, high = params.totals->splits_and_parts >> 32;

	while (high - low > 1) {
		uint32_t middle = (low + high) / 2;

		if (params.splits[middle].first_part <= part)
			low = middle;
		else
			high = middle;
	}

	msm_split_bucket split = params.splits[low];

	return { split.key, part - split.first_part,
		 (params.lengths[split.key] + params.part_length - 1) / params.part_length };
}

// A thread without a task gets a part of no bucket.
DEVICE Part find_task(const msm_params &params, uint32_t task)
{
	uint32_t parts = total_parts(params);

	if (task < parts)
		return find_part(params, task);
	if (task - parts < params.totals->whole_buckets)
		return { params.order[task - parts], 0, 1 };
	return {};
}

// A bucket's parts take turns at its entries.
struct EntryList {
	uint32_t next, end, step;

	DEVICE EntryList(const msm_params &params, Part part) : next(0), end(0), step(part.count)
	{
		if (part.count) {
			next = params.starts[part.key] + part.index;
			end = params.starts[part.key] + params.lengths[part.key];
		}
	}

	DEVICE uint32_t take(const msm_params &params)
	{
		uint32_t place = next;

		next += step;
		return place < end ? params.entries[place] : MSM_NO_ENTRY;
	}
};

// Any point will do for a thread without an entry.
DEVICE uint32_t point_of(uint32_t entry)
{
	return entry == MSM_NO_ENTRY ? 0 : entry & ~MSM_NEGATE;
}
