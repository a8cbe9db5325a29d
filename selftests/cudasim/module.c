// SPDX-License-Identifier: MIT
/* Modules and launches. Images are not read: every module offers every kernel built in. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sim.h"

#define DEFAULT_SHARED_LIMIT (48 * KIB)
#define MAX_GRID_ROWS 65535

struct CUfunc_st {
	const struct cudasim_kernel *kernel;
	CUcontext context;
	unsigned int shared_limit;
	CUfunction next;
};

struct CUmod_st {
	CUcontext context;
	CUfunction functions;
};

struct launch {
	struct work work;
	CUcontext context;
	struct grid grid;
	_Alignas(16) char params[];
};

static struct cudasim_kernel *kernels;

static const struct cudasim_kernel *find_kernel(const char *name)
{
	const struct cudasim_kernel *kernel = kernels;

	while (kernel && strcmp(kernel->name, name) != 0)
		kernel = kernel->next;
	return kernel;
}

void cudasim_register(struct cudasim_kernel *kernel)
{
	if (find_kernel(kernel->name)) {
		fprintf(stderr, "cudasim: two kernels are named %s\n", kernel->name);
		abort();
	}
	kernel->next = kernels;
	kernels = kernel;
}

CUresult cuModuleLoadData(CUmodule *module, const void *image)
{
	DRIVER_CALL(NEEDS_CONTEXT);
	if (!image)
		return misuse(CUDA_ERROR_INVALID_VALUE, "no image");
	*module = calloc(1, sizeof(**module));
	if (!*module)
		return CUDA_ERROR_OUT_OF_MEMORY;
	(*module)->context = current_context();
	return CUDA_SUCCESS;
}

CUresult cuModuleUnload(CUmodule module)
{
	DRIVER_CALL(NEEDS_CONTEXT);
	for (CUfunction function = module->functions, next; function; function = next) {
		next = function->next;
		free(function);
	}
	free(module);
	return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name)
{
	const struct cudasim_kernel *kernel = find_kernel(name);

	DRIVER_CALL(NEEDS_CONTEXT);
	if (!kernel)
		return CUDA_ERROR_NOT_FOUND;
	for (*function = module->functions; *function; *function = (*function)->next)
		if ((*function)->kernel == kernel)
			return CUDA_SUCCESS;
	*function = malloc(sizeof(**function));
	if (!*function)
		return CUDA_ERROR_OUT_OF_MEMORY;
	**function = (struct CUfunc_st){ kernel, module->context, DEFAULT_SHARED_LIMIT,
					 module->functions };
	module->functions = *function;
	return CUDA_SUCCESS;
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value)
{
	DRIVER_CALL(NEEDS_CONTEXT);
	if (attribute != CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)
		return misuse(CUDA_ERROR_INVALID_VALUE, "attribute %d is not simulated", attribute);
	if (value < 0 || value > MAX_SHARED_BYTES)
		return misuse(CUDA_ERROR_INVALID_VALUE, "%d bytes exceed the card's limit", value);
	function->shared_limit = value;
	return CUDA_SUCCESS;
}

static CUresult run_launch(struct work *work)
{
	const struct launch *launch = (struct launch *)work;
	const struct grid *grid = &launch->grid;
	uint64_t start = monotonic_ns();

	if (launch->context->fault)
		return launch->context->fault;
	if (!grid_run(grid))
		return CUDA_ERROR_LAUNCH_FAILED;
	if (settings.trace)
		fprintf(stderr, "cudasim: ran %s, %u x %u blocks of %u, in %.1f ms\n",
			grid->kernel->name, grid->size.x, grid->size.y, grid->block_size.x,
			(double)(monotonic_ns() - start) / 1e6);
	return CUDA_SUCCESS;
}

static CUresult check_shape(const struct grid *grid, CUfunction function)
{
	const struct cudasim_index *size = &grid->size, *block = &grid->block_size;
	size_t threads = (size_t)block->x * block->y * block->z;
	const char *name = grid->kernel->name;

	if (!size->x || size->x > INT_MAX || !size->y || size->y > MAX_GRID_ROWS || !size->z ||
	    size->z > MAX_GRID_ROWS)
		return misuse(CUDA_ERROR_INVALID_VALUE, "%s: no grid has %u x %u x %u blocks", name,
			      size->x, size->y, size->z);
	if (!threads || threads > min_size(grid->kernel->max_threads, MAX_BLOCK_THREADS))
		return misuse(CUDA_ERROR_INVALID_VALUE, "%s: %zu threads are outside its bounds",
			      name, threads);
	if (grid->shared_bytes > function->shared_limit)
		return misuse(CUDA_ERROR_INVALID_VALUE, "%s: %u bytes of shared memory exceed %u",
			      name, grid->shared_bytes, function->shared_limit);
	return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction function, unsigned int grid_x, unsigned int grid_y,
			unsigned int grid_z, unsigned int block_x, unsigned int block_y,
			unsigned int block_z, unsigned int shared_bytes, CUstream stream,
			void **params, void **extra)
{
	struct grid grid = {
		.kernel = function->kernel,
		.size = { grid_x, grid_y, grid_z },
		.block_size = { block_x, block_y, block_z },
		.shared_bytes = shared_bytes,
	};
	struct launch *launch;
	CUresult result;

	DRIVER_CALL(NEEDS_CONTEXT);
	if (function->context != current_context() || stream_context(stream) != current_context())
		return misuse(CUDA_ERROR_INVALID_HANDLE,
			      "the function or stream is another card's");
	if (!params || extra)
		return misuse(CUDA_ERROR_INVALID_VALUE, "only kernelParams is simulated");
	result = check_shape(&grid, function);
	if (result)
		return result;
	launch = work_create(sizeof(*launch) + grid.kernel->params_size, run_launch);
	grid.params = memcpy(launch->params, params[0], grid.kernel->params_size);
	grid.reversed = settings.reversed;
	launch->context = current_context();
	launch->grid = grid;
	return stream_queue(stream, &launch->work);
}
