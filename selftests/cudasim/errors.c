// SPDX-License-Identifier: MIT
/* The names and messages of results. These calls are never made to fail. */
#include "sim.h"

#define NAMED(result) result, #result

static const struct description {
	CUresult result;
	const char *name, *message;
} descriptions[] = {
	{ NAMED(CUDA_SUCCESS), "no error" },
	{ NAMED(CUDA_ERROR_INVALID_VALUE), "invalid argument" },
	{ NAMED(CUDA_ERROR_OUT_OF_MEMORY), "out of memory" },
	{ NAMED(CUDA_ERROR_NOT_INITIALIZED), "initialization error" },
	{ NAMED(CUDA_ERROR_NO_DEVICE), "no CUDA-capable device is detected" },
	{ NAMED(CUDA_ERROR_INVALID_DEVICE), "invalid device ordinal" },
	{ NAMED(CUDA_ERROR_INVALID_CONTEXT), "invalid device context" },
	{ NAMED(CUDA_ERROR_PEER_ACCESS_UNSUPPORTED), "peer access is not supported" },
	{ NAMED(CUDA_ERROR_OPERATING_SYSTEM), "OS call failed" },
	{ NAMED(CUDA_ERROR_INVALID_HANDLE), "invalid resource handle" },
	{ NAMED(CUDA_ERROR_NOT_FOUND), "named symbol not found" },
	{ NAMED(CUDA_ERROR_NOT_READY), "device not ready" },
	{ NAMED(CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED), "peer access is already enabled" },
	{ NAMED(CUDA_ERROR_CONTEXT_IS_DESTROYED), "context is destroyed" },
	{ NAMED(CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED), "memory is already registered" },
	{ NAMED(CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED), "memory is not registered" },
	{ NAMED(CUDA_ERROR_LAUNCH_FAILED), "unspecified launch failure" },
	{ NAMED(CUDA_ERROR_UNKNOWN), "unknown error" },
};

static struct description describe(CUresult result)
{
	for (size_t i = 0; i < ARRAY_SIZE(descriptions); i++)
		if (descriptions[i].result == result)
			return descriptions[i];
	return (struct description){ 0 };
}

CUresult cuGetErrorName(CUresult result, const char **name)
{
	*name = describe(result).name;
	return *name ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorString(CUresult result, const char **message)
{
	*message = describe(result).message;
	return *message ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}
