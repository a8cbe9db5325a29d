// SPDX-License-Identifier: MIT
/*
 * Orders the whole buckets by length, so that a warp's threads get equal work, and
 * lays the tasks' first entries out in columns for the affine additions. Since the
 * longest tasks come first, each column is shorter than the one before.
 */
#include "msm/reserve.cuh"
#include "msm/tasks.cuh"

KERNEL(msm_order, msm_params, MSM_SORT_THREADS, 2)
{
	__shared__ uint32_t of_length[MSM_MAX_TASK_LENGTH + 1];
	msm_totals &totals = *params.totals;
	uint32_t key = thread_index();
	uint32_t length = key < params.sets << params.bucket_bits ? params.lengths[key] : 0;
	bool whole = length && length <= params.task_length;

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
