// SPDX-License-Identifier: MIT
#include "groth16/container.h"

#include <inttypes.h>
#include "common/error.h"
#include "common/util.h"

#define MAGIC_SIZE 4
#define NEWEST_VERSION 2

struct span take_span(struct span *span, size_t size)
{
	struct span taken = { .bytes = span->bytes, .size = size };

	if (span->overrun || size > span->size) {
		span->overrun = true;
		return (struct span){ .overrun = true };
	}
	span->bytes += size;
	span->size -= size;
	return taken;
}

uint32_t take_u32(struct span *span)
{
	struct span number = take_span(span, sizeof(uint32_t));

	return number.bytes ? load_u32(number.bytes) : 0;
}

bool is_modulus(struct span span, const struct field *field)
{
	return span.bytes && span.size == field->limbs * sizeof(uint64_t) &&
	       !memcmp(span.bytes, field->modulus, span.size);
}

enum gpusched_curve take_scalar_modulus(struct span *span)
{
	struct span modulus = take_span(span, take_u32(span));

	if (is_modulus(modulus, &bn254_fr))
		return GPUSCHED_BN254;
	return is_modulus(modulus, &bls12_381_fr) ? GPUSCHED_BLS12_381 : 0;
}

const char *curve_name(enum gpusched_curve curve)
{
	return curve == GPUSCHED_BN254 ? "BN254" : "BLS12-381";
}

/* Operands in the wrong order, and a download that fetched no data, are the usual causes. */
static int refuse_magic(struct span file, const char *magic)
{
	static const char *const known[][2] = {
		{ "zkey", "a .zkey file" },	   { "wtns", "a .wtns file" },
		{ "r1cs", "an .r1cs file" },	   { "ptau", "a .ptau file" },
		{ "\0asm", "a WebAssembly file" }, { "vers", "a Git LFS pointer" },
	};

	for (size_t i = 0; file.size >= MAGIC_SIZE && i < ARRAY_SIZE(known); i++)
		if (!memcmp(file.bytes, known[i][0], MAGIC_SIZE))
			return fail(EINVAL, "not a .%s file: it starts like %s", magic,
				    known[i][1]);
	return fail(EINVAL, "not a .%s file: it does not start with '%s'", magic, magic);
}

static int take_section(struct container *container, struct span *file, uint32_t index,
			uint32_t count)
{
	uint32_t type = take_u32(file);
	uint64_t size = take_u32(file);
	struct span section;

	size |= (uint64_t)take_u32(file) << 32;
	if (file->overrun)
		return fail(EINVAL, "truncated: the file ends after %u of its %u sections", index,
			    count);
	if (size > file->size)
		return fail(EINVAL,
			    "truncated: section %u has %" PRIu64
			    " bytes, but the file ends after %zu of them",
			    type, size, file->size);
	section = take_span(file, size);
	if (type >= SECTION_TYPES)
		return 0;
	if (container->sections[type].bytes)
		container->repeated |= 1u << type;
	container->sections[type] = section;
	return 0;
}

int container_open(struct container *container, const void *bytes, size_t size,
		   const char magic[static 4])
{
	struct span file = { .bytes = bytes, .size = size };
	uint32_t version, count;
	int error = 0;

	*container = (struct container){ 0 };
	if (!size)
		return fail(EINVAL, "truncated: the file is empty");
	if (!bytes)
		return fail(EINVAL, "the file's bytes are NULL");
	if (memcmp(bytes, magic, min_size(size, MAGIC_SIZE)) != 0)
		return refuse_magic(file, magic);
	take_span(&file, MAGIC_SIZE);
	version = take_u32(&file);
	count = take_u32(&file);
	if (file.overrun)
		return fail(EINVAL, "truncated: the file ends after %zu bytes", size);
	if (version > NEWEST_VERSION)
		return fail(EINVAL, "version %u of the .%s format is unknown; the newest is %d",
			    version, magic, NEWEST_VERSION);
	for (uint32_t index = 0; !error && index < count; index++)
		error = take_section(container, &file, index, count);
	return error;
}

int container_section(const struct container *container, unsigned int type, const char *name,
		      struct span *section)
{
	*section = container->sections[type];
	if (!section->bytes)
		return fail(EINVAL, "section %u (%s) is missing", type, name);
	if (container->repeated >> type & 1)
		return fail(EINVAL, "section %u (%s) comes more than once", type, name);
	return 0;
}

int container_array(const struct container *container, unsigned int type, const char *name,
		    size_t count, size_t item_size, struct span *section)
{
	int error = container_section(container, type, name, section);

	if (!error && section->size != count * item_size)
		return fail(EINVAL, "section %u (%s) has %zu bytes, but the header calls for %zu",
			    type, name, section->size, count * item_size);
	return error;
}
