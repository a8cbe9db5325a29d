/* SPDX-License-Identifier: MIT */
/* What gpusched_ntt() asks of each kind of device. */
#ifndef NTT_BACKEND_H
#define NTT_BACKEND_H

#include <gpusched/ntt.h>

/*
 * out[k] = scale * after^k * sum over j of in[j] * before^j * root^(j k)
 *
 * So a backend knows nothing of inverses and cosets. The factors are in
 * Montgomery form, and j and k are natural indices whatever the order in memory.
 */
struct ntt_job {
	enum gpusched_curve curve;
	unsigned int log_size; /* at least 1 */
	size_t batch;	       /* at least 1 */
	void *values;
	bool on_device;
	bool reversed_input;
	bool reversed_output;
	uint64_t root[4];
	uint64_t before[4];
	uint64_t after[4];
	uint64_t scale[4];
};

/*
 * Each transforms the first @done of the batch. That is all of it, unless
 * runtime_should_pause() said to stop early.
 */
int cpu_ntt(struct gpusched_stream *stream, const struct ntt_job *job, size_t *done);
int cuda_ntt(struct gpusched_stream *stream, const struct ntt_job *job, size_t *done);

/*
 * Does a part of the work of bit-reversing the job's first transform in host memory.
 * The parts cover its size, and each starts at a multiple of 1024.
 */
void cpu_reorder(struct gpusched_stream *stream, const struct ntt_job *job, size_t first,
		 size_t count);

#endif
