/* SPDX-License-Identifier: MIT */
/* The layout of DLPack's unversioned tensor, which every release of it keeps. */
#ifndef ARRAY_DLPACK_H
#define ARRAY_DLPACK_H

#include <stdint.h>

enum {
	DLPACK_CPU = 1,
	DLPACK_CUDA = 2,
};

enum {
	DLPACK_INT,
	DLPACK_UINT,
	DLPACK_FLOAT,
};

struct dlpack_device {
	int32_t kind;
	int32_t number;
};

struct dlpack_type {
	uint8_t code;
	uint8_t bits;
	uint16_t lanes;
};

struct DLManagedTensor {
	void *data;
	struct dlpack_device device;
	int32_t axes;
	struct dlpack_type type;
	int64_t *shape;
	int64_t *strides; /* in elements; NULL if it is packed */
	uint64_t byte_offset;
	void *owner;
	void (*deleter)(struct DLManagedTensor *self);
};

#endif
