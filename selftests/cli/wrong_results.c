// SPDX-License-Identifier: MIT
/* Preloaded, this spoils one bit of each result, which the benchmark's checks must notice. */
#include <dlfcn.h>
#include <gpusched/msm.h>
#include <gpusched/ntt.h>

int gpusched_msm(struct gpusched_stream *stream, const struct gpusched_msm_args *args, void *result)
{
	typeof(gpusched_msm) *real = dlsym(RTLD_NEXT, "gpusched_msm");
	int error = real(stream, args, result);

	((char *)result)[gpusched_point_size(args->points->curve, args->points->group) - 2] ^= 1;
	return error;
}

int gpusched_ntt(struct gpusched_stream *stream, const struct gpusched_ntt_args *args)
{
	typeof(gpusched_ntt) *real = dlsym(RTLD_NEXT, "gpusched_ntt");
	int error = real(stream, args);

	((char *)args->values)[(GPUSCHED_SCALAR_SIZE << args->log_size) - GPUSCHED_SCALAR_SIZE] ^=
		1;
	return error;
}
