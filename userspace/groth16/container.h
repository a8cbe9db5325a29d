/* SPDX-License-Identifier: MIT */
/*
 * What .zkey and .wtns files share: four letters, a version, a count, and that many
 * sections in any order, each a type, a 64-bit size and its bytes. Numbers are
 * little-endian, of 32 bits unless said, and nothing is aligned.
 */
#ifndef GROTH16_CONTAINER_H
#define GROTH16_CONTAINER_H

#include <string.h>
#include "field/field.h"

/* Sections of higher types are skipped. */
#define SECTION_TYPES 10

/* Bytes that are read from the front. A read past the end gives zeros, and sets @overrun. */
struct span {
	const unsigned char *bytes;
	size_t size;
	bool overrun;
};

struct container {
	struct span sections[SECTION_TYPES];
	uint32_t repeated; /* a bit for each type */
};

int container_open(struct container *container, const void *bytes, size_t size,
		   const char magic[static 4]);
/* Refuses a section that is missing or repeated. @name is for messages. */
int container_section(const struct container *container, unsigned int type, const char *name,
		      struct span *section);
/* The same, for one that must hold @count items. */
int container_array(const struct container *container, unsigned int type, const char *name,
		    size_t count, size_t item_size, struct span *section);

struct span take_span(struct span *span, size_t size);
uint32_t take_u32(struct span *span);
/* Takes a length and a modulus, and gives the curve that has it for r, or 0. */
enum gpusched_curve take_scalar_modulus(struct span *span);
bool is_modulus(struct span span, const struct field *field);

const char *curve_name(enum gpusched_curve curve);

static inline uint32_t load_u32(const unsigned char *bytes)
{
	uint32_t value;

	memcpy(&value, bytes, sizeof(value));
	return value;
}

#endif
