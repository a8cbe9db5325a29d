// SPDX-License-Identifier: MIT
/* sppark's forward NTT, for the curve that the build names. */
#ifdef FEATURE_BLS12_381
#include <ff/bls12-381.hpp>
#else
#include <ff/alt_bn128.hpp>
#endif

#include <ntt/ntt.cuh>

#ifndef __CUDA_ARCH__
#include "common.cuh"

/* Transforms @values in place, and waits for the end. */
PEER_API peer_ntt(fr_t *values, uint32_t log_size, bool on_device, bool reversed_output)
{
	const auto order = reversed_output ? NTT::InputOutputOrder::NR : NTT::InputOutputOrder::NN;
	const auto forward = NTT::Direction::forward;
	const auto standard = NTT::Type::standard;

	return guarded([&] {
		const gpu_t &gpu = select_gpu();
		stream_t &stream = gpu;

		if (!on_device)
			return throw_on_error(
				NTT::Base(gpu, values, log_size, order, forward, standard));
		NTT::Base_dev_ptr(stream, values, log_size, order, forward, standard);
		stream.sync();
	});
}
#endif
