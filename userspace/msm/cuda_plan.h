/* SPDX-License-Identifier: MIT */
/* How an MSM is cut up for a card: windows, pieces and memory. */
#ifndef MSM_CUDA_PLAN_H
#define MSM_CUDA_PLAN_H

#include "curve/group.h"
#include "device/launch.h"
#include "kernels/msm/params.h"
#include "msm/cuda_census.h"

struct msm_conditions {
	const struct msm_job *job;
	const struct group *group;
	const struct card_properties *card;
	size_t batch; /* over 1, the terms must go in one piece */
	size_t memory;
	struct msm_census census;
	bool can_yield;
};

struct msm_plan {
	struct msm_params shape; /* what is the same for all pieces, but for the arrays */
	/* Pieces grow, so that little is uploaded before the card can start. */
	size_t first_piece;
	size_t largest_piece;
	double growth;
	size_t memory;
	double nanoseconds;
};

struct msm_inputs {
	/* Two of each, so that one piece is uploaded while another is summed. */
	void *points[2];
	void *scalars[2];
	void *with_images; /* the two tables for halved scalars */
};

/* The quickest plan that fits the memory, and twice the inputs or 4 GiB; or -ENOMEM. */
int msm_choose_plan(const struct msm_conditions *conditions, struct msm_plan *plan);

/* Two ways to cut scalars, as shapes without windows. The first uses every @step'th table. */
struct msm_params msm_table_shape(const struct msm_conditions *conditions, unsigned int step);
struct msm_params msm_halved_shape(const struct group *group);

/* For a plan that has such a shape, and its number of windows. Returns whether it fits. */
bool msm_complete_plan(const struct msm_conditions *conditions, struct msm_plan *plan);

/* The length of the piece after one of @last terms. */
size_t msm_next_piece(const struct msm_plan *plan, size_t last);

/* The most parts that the long buckets of a piece of @count terms can have. */
size_t msm_most_parts(const struct msm_params *shape, size_t count);

/* How many tasks the affine additions work on at a time: as many as the card keeps resident. */
size_t msm_affine_tasks(const struct card_properties *card, const struct group *group);

static inline size_t msm_keys(const struct msm_params *shape)
{
	return (size_t)shape->sets << shape->bucket_bits;
}

static inline size_t msm_rows(const struct msm_params *shape)
{
	return (size_t)shape->sets * shape->tables;
}

static inline size_t msm_bit_sums(const struct msm_params *shape)
{
	return (size_t)shape->sets * (shape->bucket_bits + 1);
}

static inline unsigned int msm_span(const struct group *group, unsigned int tables)
{
	return (group->scalar_field->bits + tables - 1) / tables;
}

/* Places the plan's arrays from @base on, and returns their size. With no @base it only measures.
 */
size_t msm_lay_out(const struct msm_conditions *conditions, const struct msm_plan *plan, void *base,
		   struct msm_params *params, struct msm_inputs *inputs);

#endif
