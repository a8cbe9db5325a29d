/* SPDX-License-Identifier: MIT */
/* The part of the CUDA driver API that we use, declared here so that no toolkit is needed. */
#ifndef DEVICE_CUDA_DRIVER_H
#define DEVICE_CUDA_DRIVER_H

#include <stddef.h>

enum {
	CUDA_OUT_OF_MEMORY = 2,
	CUDA_NOT_READY = 600,
	CUDA_PEER_ACCESS_ALREADY_ENABLED = 704,

	CUDA_ATTRIBUTE_MULTIPROCESSORS = 16,
	CUDA_ATTRIBUTE_MAX_SHARED_BYTES_OPT_IN = 97,
	CUDA_FUNCTION_MAX_DYNAMIC_SHARED_BYTES = 8,

	CUDA_STREAM_NON_BLOCKING = 1,
	CUDA_EVENT_DISABLE_TIMING = 2,
	CUDA_HOST_REGISTER_PORTABLE = 1,
	CUDA_IPC_LAZY_PEER_ACCESS = 1,
};

struct cuda_ipc_handle {
	unsigned char bytes[64];
};

/*
 * X(name, suffix of the symbol, parameters). Each returns a CUresult. Handles
 * are void *, and so are device addresses, which are 64 bits wide as ours are.
 */
/* clang-format off */
#define CUDA_DRIVER_FUNCTIONS(X)								\
	X(cuInit, "", unsigned int flags)							\
	X(cuGetErrorName, "", int result, const char **name)					\
	X(cuGetErrorString, "", int result, const char **text)					\
	X(cuDeviceGetCount, "", int *count)							\
	X(cuDeviceGet, "", int *device, int ordinal)						\
	X(cuDeviceGetUuid, "_v2", unsigned char *uuid, int device)				\
	X(cuDeviceGetAttribute, "", int *value, int attribute, int device)			\
	X(cuDeviceCanAccessPeer, "", int *can, int device, int peer)				\
	X(cuDevicePrimaryCtxRetain, "", void **context, int device)				\
	X(cuDevicePrimaryCtxRelease, "_v2", int device)						\
	X(cuCtxGetCurrent, "", void **context)							\
	X(cuCtxSetCurrent, "", void *context)							\
	X(cuCtxEnablePeerAccess, "", void *peer, unsigned int flags)				\
	X(cuMemGetInfo, "_v2", size_t *free_bytes, size_t *total_bytes)				\
	X(cuMemAlloc, "_v2", void **address, size_t size)					\
	X(cuMemFree, "_v2", void *address)							\
	X(cuMemHostRegister, "_v2", void *address, size_t size, unsigned int flags)		\
	X(cuMemHostUnregister, "", void *address)						\
	X(cuMemcpyHtoDAsync, "_v2", void *to, const void *from, size_t size, void *stream)	\
	X(cuMemcpyDtoHAsync, "_v2", void *to, const void *from, size_t size, void *stream)	\
	X(cuMemcpyDtoDAsync, "_v2", void *to, const void *from, size_t size, void *stream)	\
	X(cuMemcpyPeerAsync, "", void *to, void *to_context, const void *from,			\
	  void *from_context, size_t size, void *stream)					\
	X(cuMemsetD8Async, "", void *to, unsigned char value, size_t size, void *stream)	\
	X(cuStreamCreate, "", void **stream, unsigned int flags)				\
	X(cuStreamDestroy, "_v2", void *stream)							\
	X(cuStreamQuery, "", void *stream)							\
	X(cuStreamSynchronize, "", void *stream)						\
	X(cuStreamWaitEvent, "", void *stream, void *event, unsigned int flags)			\
	X(cuEventCreate, "", void **event, unsigned int flags)					\
	X(cuEventDestroy, "_v2", void *event)							\
	X(cuEventRecord, "", void *event, void *stream)						\
	X(cuEventQuery, "", void *event)							\
	X(cuEventSynchronize, "", void *event)							\
	X(cuEventElapsedTime, "", float *milliseconds, void *start, void *end)			\
	X(cuModuleLoadData, "", void **module, const void *image)				\
	X(cuModuleUnload, "", void *module)							\
	X(cuModuleGetFunction, "", void **function, void *module, const char *name)		\
	X(cuFuncSetAttribute, "", void *function, int attribute, int value)			\
	X(cuLaunchKernel, "", void *function, unsigned int grid_x, unsigned int grid_y,		\
	  unsigned int grid_z, unsigned int block_x, unsigned int block_y,			\
	  unsigned int block_z, unsigned int shared_bytes, void *stream, void **params,		\
	  void **extra)										\
	X(cuIpcGetMemHandle, "", struct cuda_ipc_handle *handle, void *address)			\
	X(cuIpcOpenMemHandle, "_v2", void **address, struct cuda_ipc_handle handle,		\
	  unsigned int flags)									\
	X(cuIpcCloseMemHandle, "", void *address)
/* clang-format on */

struct cuda_driver {
#define DECLARE(name, suffix, ...) int (*(name))(__VA_ARGS__);
	CUDA_DRIVER_FUNCTIONS(DECLARE)
#undef DECLARE
};

/* Filled in once cuda_driver_load() has succeeded. */
extern struct cuda_driver cuda;

/* Loads and starts the driver, once in a process. Gives -ENODEV with the reason. */
int cuda_driver_load(void);

/* Turns a failed call's result into -ENOMEM or -EIO, with the driver's message. */
int cuda_failure(int result, const char *what);

static inline int cuda_check(int result, const char *what)
{
	return result ? cuda_failure(result, what) : 0;
}

#define CUDA_CALL(name, ...) cuda_check(cuda.name(__VA_ARGS__), #name)

#endif
