// SPDX-License-Identifier: MIT
/* cuBLAS, found at run time and declared here so that no toolkit is needed. */
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include "array/matmul.h"
#include "claims/dynamic.h"
#include "runtime/state.h"

#define CUBLAS_ALLOC_FAILED 3

/* cublas?gemmStridedBatched, whose scalars and matrices are of its own type. */
typedef int batched_gemm(void *handle, int transpose_a, int transpose_b, int m, int n, int k,
			 const void *alpha, const void *a, int a_leading, long long a_stride,
			 const void *b, int b_leading, long long b_stride, const void *beta,
			 void *c, int c_leading, long long c_stride, int batch);

static struct {
	int (*cublasCreate_v2)(void **handle);
	int (*cublasDestroy_v2)(void *handle);
	int (*cublasSetStream_v2)(void *handle, void *stream);
	batched_gemm *cublasSgemmStridedBatched;
	batched_gemm *cublasDgemmStridedBatched;
	bool found;
} cublas;

static bool load_from(const char *name)
{
	void *library = dynamic_open(name);

	return library && dynamic_find(library, &cublas, cublasCreate_v2) &&
	       dynamic_find(library, &cublas, cublasDestroy_v2) &&
	       dynamic_find(library, &cublas, cublasSetStream_v2) &&
	       dynamic_find(library, &cublas, cublasSgemmStridedBatched) &&
	       dynamic_find(library, &cublas, cublasDgemmStridedBatched);
}

static void load(void)
{
	static const char *const names[] = { "libcublas.so.13", "libcublas.so.12",
					     "libcublas.so.11", "libcublas.so" };
	const char *chosen = secure_getenv("GPUSCHED_CUBLAS");

	if (chosen)
		cublas.found = *chosen && load_from(chosen);
	for (size_t i = 0; !chosen && !cublas.found && i < ARRAY_SIZE(names); i++)
		cublas.found = load_from(names[i]);
}

/* cuBLAS is column-major, so it is asked for the transposed product, b' a'. */
static int run_gemm(void *handle, const struct element_type *type,
		    const struct array_matmul_params *params)
{
	struct array_element one = mode_identity(type, GPUSCHED_PROD), zero = { { 0 } };
	batched_gemm *gemm = type->id == GPUSCHED_FLOAT32 ? cublas.cublasSgemmStridedBatched
							  : cublas.cublasDgemmStridedBatched;
	bool batched = params->batch > 1;

	return gemm(handle, 0, 0, params->columns, params->rows, params->depth, &one, params->b,
		    params->columns, batched ? params->b_stride : 0, params->a, params->depth,
		    batched ? params->a_stride : 0, &zero, params->c, params->columns,
		    batched ? params->c_stride : params->rows * params->columns, params->batch);
}

int cublas_multiply(struct gpusched_mesh *mesh, struct gpusched_stream *stream,
		    const struct element_type *type, const struct array_matmul_params *params)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	void **kept = &mesh->cublas_handles[gpusched_stream_device(stream)], *handle = *kept;
	int status;

	if (!type->is_float ||
	    (params->rows | params->depth | params->columns | params->batch) > INT_MAX)
		return 0;
	pthread_once(&once, load);
	/* One that is too new for the driver, or has no memory left, fails here. */
	if (!cublas.found || (!handle && cublas.cublasCreate_v2(&handle)))
		return 0;
	status = cublas.cublasSetStream_v2(handle, gpusched_stream_handle(stream))
			 ?: run_gemm(handle, type, params);
	/* A handle belongs to a card, which a yield may take away. */
	if (runtime_can_yield(stream))
		cublas.cublasDestroy_v2(handle);
	else
		*kept = handle;
	if (status == CUBLAS_ALLOC_FAILED)
		return 0;
	if (status)
		return fail(EIO, "cuBLAS failed with status %d on device %u", status,
			    mesh->first_device + gpusched_stream_device(stream));
	mesh->stats.cublas_calls++;
	return 1;
}

void cublas_close(struct gpusched_mesh *mesh)
{
	for (unsigned int i = 0; i < mesh->own_devices; i++) {
		if (!mesh->cublas_handles[i])
			continue;
		if (!device_hold(mesh->streams[i]->device))
			cublas.cublasDestroy_v2(mesh->cublas_handles[i]);
		device_leave(mesh->streams[i]->device);
	}
}
