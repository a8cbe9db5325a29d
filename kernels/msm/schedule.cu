// SPDX-License-Identifier: MIT
/*
 * Orders the whole buckets by length, so that a warp's threads get equal work, and
 * lays the tasks' first entries out in columns for the affine additions. Since the
 * longest tasks come first, each column is shorter than the one before.
 */
#include "msm/reserve.cuh"
#include "msm/tasks.cuh"

// Only empty buckets need it: a task writes each of the others. A warp has neighbouring keys.
DEVICE void clear_buckets(const msm_params &params, uint32_t key, bool empty)
{
	uint32_t empties = __ballot_sync(WHOLE_WARP, empty);
	uint4 *words = static_cast<uint4 *>(params.buckets) +
		       (size_t)(key - lane_index()) * params.bucket_words;

	for (uint32_t i = lane_index(); empties && i < WARP_SIZE * params.bucket_words;
	     i += WARP_SIZE)
		if (empties >> i / params.bucket_words & 1)
			words[i] = make_uint4(0, 0, 0, 0);
}

KERNEL(msm_order, msm_params, MSM_SORT_THREADS, 2)
{
	__shared__ uint32_t of_length[MSM_MAX_TASK_LENGTH + 1];
	msm_totals &totals = *params.totals;
	uint32_t key = thread_index();
	bool exists = key < params.sets << params.bucket_bits;
	uint32_t length = exists ? params.lengths[key] : 0;
	bool whole = length && length <= params.task_length;

	if (params.first_piece)
		clear_buckets(params, key, exists && !length);
	clear_counters(of_length, MSM_MAX_TASK_LENGTH + 1);

	uint32_t rank = whole ? atomicAdd(&of_length[length], 1u) : 0;

	// Each of the first threads turns the count of one length into the block's first place.
	bool has_length = threadIdx.x <= MSM_MAX_TASK_LENGTH;
	uint32_t my_length = MSM_MAX_TASK_LENGTH - threadIdx.x;
	uint32_t equal = has_length ? totals.of_length[my_length] : 0;
	uint32_t longer = block_inclusive_sum(equal) - equal;

	if (has_length && of_length[my_length])
		of_length[my_length] = longer + atomicAdd(&totals.placed_of_length[my_length],
							  of_length[my_length]);
	if (key == MSM_MAX_TASK_LENGTH + 1)
		totals.whole_buckets = longer;
	__syncthreads();
	if (whole)
		params.order[of_length[length] + rank] = key;
}

// One block runs it, with a thread for each column.
KERNEL(msm_plan_columns, msm_params, MSM_MAX_TASK_LENGTH + 1, 1)
{
	msm_totals &totals = *params.totals;
	uint32_t column = threadIdx.x, parts = total_parts(params);
	uint32_t longer = totals.whole_buckets - block_inclusive_sum(totals.of_length[column]);
	uint32_t length = min(parts + longer, params.most_heads);
	uint32_t filled = longer + (column < params.part_length ? parts : 0);
	bool pays = length >= params.least_column && filled > length / 2;
	uint32_t end = block_inclusive_sum(pays ? length : 0);

	// Each condition, once false, stays so. The last column is never filled.
	if (pays && end <= params.count * params.sets * params.tables) {
		totals.column_length[column] = length;
		totals.column_start[column] = end - length;
	}
}

KERNEL(msm_fill_columns, msm_params, MSM_SORT_THREADS, 2)
{
	const msm_totals &totals = *params.totals;
	uint32_t task = thread_index(), length = 0;

	if (task >= totals.column_length[0])
		return;

	EntryList list(params, find_task(params, task));

	// A sector's worth at a time, so that the loads wait together and L1 need not keep it.
	for (uint32_t first = 0; first <= MSM_MAX_TASK_LENGTH && task < totals.column_length[first];
	     first += 8) {
		uint32_t entries[8];

		UNROLL
		for (int i = 0; i < 8; i++)
			entries[i] = list.take(params);
		UNROLL
		for (int i = 0; i < 8; i++) {
			if (task < totals.column_length[first + i]) {
				params.digits[totals.column_start[first + i] + task] = entries[i];
				length += entries[i] != MSM_NO_ENTRY;
			}
		}
	}
	params.head_lengths[task] = length;
}
