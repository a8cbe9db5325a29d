/* SPDX-License-Identifier: MIT */
/* What a sample says of an MSM's scalars. It only steers the plan: any answer gives the same sum.
 */
#ifndef MSM_CUDA_CENSUS_H
#define MSM_CUDA_CENSUS_H

#include "field/field.h"
#include "msm/backend.h"

struct msm_census {
	double density;	 /* the share of digits that are not zero */
	bool has_common; /* a scalar that many terms have, not zero; it counts as one digit */
	uint64_t common[SCALAR_LIMBS]; /* in the job's form */
	uint64_t common_canonical[SCALAR_LIMBS];
};

int msm_take_census(struct gpusched_stream *stream, const struct msm_job *job,
		    struct msm_census *census);

#endif
