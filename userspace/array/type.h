/* SPDX-License-Identifier: MIT */
#ifndef ARRAY_TYPE_H
#define ARRAY_TYPE_H

#include <gpusched/array.h>
#include "field/field.h"
#include "kernels/array/params.h"

enum type_kernel {
	KERNEL_DENSE,
	KERNEL_WIDE,
	KERNEL_NARROW,
	KERNEL_REDUCE_WIDE,
	KERNEL_REDUCE_NARROW,
	KERNEL_TOTALS,
	KERNEL_INVERT,
	KERNEL_MATMUL,
	TYPE_KERNELS
};

struct element_type {
	enum gpusched_type id;
	const char *name;
	size_t size;
	bool is_float;
	const struct field *field; /* NULL for numbers */
	const char *kernels[TYPE_KERNELS];
};

int type_find(enum gpusched_type id, const struct element_type **type);
/* Elements in the pack of a wide kernel. */
static inline unsigned int type_lanes(const struct element_type *type)
{
	return type->field ? 1 : ARRAY_PACK_BYTES / type->size;
}

struct array_element type_element(const struct element_type *type, const void *value);
/* Refuses a field element of the modulus or more. */
int type_check_scalar(const struct element_type *type, const void *value, const char *role);

/* Refuses what is no mode, and an order in a field. */
int mode_check(const struct element_type *type, enum gpusched_mode mode);
/* What combines copies; for replicas, that is a copy. */
enum array_step mode_step(enum gpusched_mode mode);
struct array_element mode_identity(const struct element_type *type, enum gpusched_mode mode);

#endif
