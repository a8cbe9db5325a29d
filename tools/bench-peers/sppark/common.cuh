/* SPDX-License-Identifier: MIT */
/*
 * What each library around sppark exports. sppark's headers serve one field at
 * a time, so there is a library for each group and each NTT. A call returns
 * NULL, or a message that lasts until the next call.
 */
#ifndef SPPARK_COMMON_CUH
#define SPPARK_COMMON_CUH

#define TAKE_RESPONSIBILITY_FOR_ERROR_MESSAGE
#include <util/all_gpus.cpp>
#include <util/rusterror.h>

#define PEER_API extern "C" __attribute__((visibility("default"))) const char *

template <class Work>
static const char *guarded(Work work)
{
	static std::string message;

	try {
		work();
		return nullptr;
	} catch (const std::exception &error) {
		message = error.what();
		return message.c_str();
	}
}

static void throw_on_error(RustError error)
{
	if (!error.code)
		return;
	std::string message = error.message ? error.message : "sppark gave no reason";

	free(error.message);
	throw std::runtime_error(message);
}

PEER_API peer_allocate(size_t size, void **address)
{
	return guarded([&] {
		select_gpu();
		CUDA_OK(cudaMalloc(address, size));
	});
}

PEER_API peer_free(void *address)
{
	return guarded([&] { CUDA_OK(cudaFree(address)); });
}

PEER_API peer_copy(void *destination, const void *source, size_t size)
{
	return guarded([&] {
		CUDA_OK(cudaMemcpy(destination, source, size, cudaMemcpyDefault));
		/* The copy may still be under way, and sppark's streams do not wait for it. */
		CUDA_OK(cudaDeviceSynchronize());
	});
}

#endif
