// SPDX-License-Identifier: MIT
/* Copies and fills. As with the real driver, only pinned host memory is touched after the call. */
#include <string.h>

#include "sim.h"

struct copy {
	struct work work;
	void *destination;
	const void *source; /* NULL to fill with @value */
	size_t size;
	unsigned char value;
};

static CUresult run_copy(struct work *work)
{
	const struct copy *copy = (struct copy *)work;

	if (copy->source)
		memmove(copy->destination, copy->source, copy->size);
	else
		memset(copy->destination, copy->value, copy->size);
	return CUDA_SUCCESS;
}

static CUresult queue_copy(CUstream stream, struct copy request, bool read_now)
{
	struct copy *copy;

	if (!request.size)
		return CUDA_SUCCESS;
	copy = work_create(sizeof(*copy) + (read_now ? request.size : 0), run_copy);
	request.work = copy->work;
	*copy = request;
	if (read_now)
		copy->source = memcpy(copy + 1, request.source, request.size);
	return stream_queue(stream, &copy->work);
}

static CUresult upload(CUdeviceptr to, const void *from, size_t size, CUstream stream)
{
	struct copy copy = { .destination = pointer_to(to), .source = from, .size = size };
	bool pinned = false;
	CUresult result = check_device_range(to, size) ?: check_host_range(from, size, &pinned);

	return result ?: queue_copy(stream, copy, !pinned);
}

static CUresult download(void *to, CUdeviceptr from, size_t size, CUstream stream)
{
	struct copy copy = { .destination = to, .source = pointer_to(from), .size = size };
	bool pinned = false;
	CUresult result = check_device_range(from, size) ?: check_host_range(to, size, &pinned);

	result = result ?: queue_copy(stream, copy, false);
	return result || pinned ? result : stream_finish(stream);
}

static CUresult copy_on_devices(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream)
{
	struct copy copy = { .destination = pointer_to(to),
			     .source = pointer_to(from),
			     .size = size };
	CUresult result = check_device_range(to, size) ?: check_device_range(from, size);

	if (!result && to != from && to < from + size && from < to + size)
		return misuse(CUDA_ERROR_INVALID_VALUE, "the source and the destination overlap");
	return result ?: queue_copy(stream, copy, false);
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void *from, size_t size, CUstream stream)
{
	DRIVER_CALL(NEEDS_CONTEXT);
	return upload(to, from, size, stream);
}

CUresult cuMemcpyHtoD(CUdeviceptr to, const void *from, size_t size)
{
	DRIVER_CALL(NEEDS_CONTEXT);
	return upload(to, from, size, NULL) ?: stream_finish(NULL);
}

CUresult cuMemcpyDtoHAsync(void *to, CUdeviceptr from, size_t size, CUstream stream)
{
	DRIVER_CALL(NEEDS_CONTEXT);
	return download(to, from, size, stream);
}

CUresult cuMemcpyDtoH(void *to, CUdeviceptr from, size_t size)
{
	DRIVER_CALL(NEEDS_CONTEXT);
	return download(to, from, size, NULL) ?: stream_finish(NULL);
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream)
{
	DRIVER_CALL(NEEDS_CONTEXT);
	return copy_on_devices(to, from, size, stream);
}

CUresult cuMemcpyPeerAsync(CUdeviceptr to, CUcontext to_context, CUdeviceptr from,
			   CUcontext from_context, size_t size, CUstream stream)
{
	DRIVER_CALL(NEEDS_CONTEXT);
	if (!to_context || !to_context->references || !from_context || !from_context->references)
		return misuse(CUDA_ERROR_INVALID_CONTEXT, "one side's context is not retained");
	return copy_on_devices(to, from, size, stream);
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t size, CUstream stream)
{
	struct copy fill = { .destination = pointer_to(to), .size = size, .value = value };

	DRIVER_CALL(NEEDS_CONTEXT);
	return check_device_range(to, size) ?: queue_copy(stream, fill, false);
}
