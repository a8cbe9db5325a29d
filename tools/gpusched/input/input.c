// SPDX-License-Identifier: MIT
#include "input.h"

#include <stdlib.h>
#include <string.h>
#include "../parallel.h"
#include "common/error.h"
#include "common/util.h"

/* About a millisecond of work each: a subgroup check costs a thousand parses. */
#define PARSE_GRAIN 4096
#define POINT_CHECK_GRAIN 8

int input_blame(const struct input *input, size_t index)
{
	if (!input->format.raw)
		return words_blame(&input->words, index);
	return fail(EINVAL, "%s: %s %zu, at byte %zu: %s", input->source.name,
		    input->format.group ? "point" : "value", index + 1, index * input->stride,
		    gpusched_last_error());
}

static void *value_at(const struct input *input, size_t index)
{
	return input->values + index * input->stride;
}

struct input_part input_part_of(size_t count, size_t part, size_t parts)
{
	const size_t first = count * part / parts;

	return (struct input_part){ first, count * (part + 1) / parts - first };
}

struct input_part input_part(const struct input *input)
{
	return input_part_of(input->count, input->format.part, max_size(input->format.parts, 1));
}

static int for_each_value(struct input *input, size_t grain, int (*task)(void *, size_t))
{
	return parallel_run(&(struct parallel_loop){ .first = input_part(input).first,
						     .count = input_part(input).count,
						     .grain = grain,
						     .threads = input->format.threads,
						     .task = task,
						     .context = input,
						     .done = input->done });
}

static int check_value(void *context, size_t index)
{
	const struct input *input = context;
	const struct input_format *format = &input->format;
	const void *value = value_at(input, index);
	int error = 0;

	if (format->group)
		error = gpusched_point_check(format->curve, format->group, value);
	else if (gpusched_scalar_check(format->curve, value))
		error = fail(ERANGE, "the value is not under r, the scalar field's modulus");
	return error ? input_blame(input, index) : 0;
}

static int read_scalar(void *context, size_t index)
{
	const struct input *input = context;

	if (parse_scalar(input->words.items[index], input->format.radix, value_at(input, index)))
		return input_blame(input, index);
	return check_value(context, index);
}

static int read_scalars(struct input *input)
{
	int error = input->format.radix ? 0 : infer_radix(&input->words, &input->format.radix);

	return error ? error : for_each_value(input, PARSE_GRAIN, read_scalar);
}

static long encoded_point(const struct input *input, size_t index, uint8_t *bytes)
{
	long size = parse_bytes(input->words.items[index], bytes, GPUSCHED_MAX_POINT_SIZE);

	if (size > GPUSCHED_MAX_POINT_SIZE)
		return fail(EINVAL, "%ld bytes, too long for a point", size);
	return size;
}

static int check_point_syntax(void *context, size_t index)
{
	uint8_t bytes[GPUSCHED_MAX_POINT_SIZE];

	return encoded_point(context, index, bytes) < 0 ? input_blame(context, index) : 0;
}

static int decode_point(void *context, size_t index)
{
	const struct input *input = context;
	uint8_t bytes[GPUSCHED_MAX_POINT_SIZE];
	long size = encoded_point(input, index, bytes);

	if (size < 0 || gpusched_point_decode(input->format.curve, input->format.group, bytes, size,
					      value_at(input, index)))
		return input_blame(input, index);
	return 0;
}

static int parse_text(struct input *input)
{
	int error = words_split(&input->words, &input->source);

	if (error)
		return error;
	input->count = input->words.count;
	input->values = reallocarray(NULL, max_size(input->count, 1), input->stride);
	if (!input->values)
		return fail(ENOMEM, "%s: out of memory", input->source.name);
	if (input->format.group)
		return for_each_value(input, PARSE_GRAIN, check_point_syntax);
	return read_scalars(input);
}

/* Limbs that are all printable are far rarer than a flag given by mistake. */
static bool looks_like_text(const struct source *source)
{
	for (size_t i = 0; i < min_size(source->size, 256); i++) {
		char c = source->bytes[i];

		if ((c < ' ' || c > '~') && c != '\n' && c != '\r' && c != '\t')
			return false;
	}
	return source->size > 0;
}

static int take_raw(struct input *input)
{
	const struct source *source = &input->source;
	int error;

	if (looks_like_text(source))
		return fail(EINVAL, "%s: this is text, not raw binary", source->name);
	if (input->format.stride && input->format.stride < input->stride)
		return fail(EINVAL, "--stride %zu is less than a point's %zu bytes",
			    input->format.stride, input->stride);
	if (input->format.stride)
		input->stride = input->format.stride;
	if (source->size % input->stride)
		return fail(EINVAL, "%s: %zu bytes are not a whole number of %zu-byte %s",
			    source->name, source->size, input->stride,
			    input->format.group ? "points" : "values");
	input->count = source->size / input->stride;
	input->values = source->bytes;
	if (!input->format.group || !input->count)
		return 0;
	/* Two points cost nothing, and show a wrong curve, group, form or stride. */
	error = check_value(input, 0);
	return error ? error : check_value(input, input->count - 1);
}

int input_parse(struct input *input)
{
	const struct input_format *format = &input->format;

	input->stride = format->group ? gpusched_point_size(format->curve, format->group)
				      : GPUSCHED_SCALAR_SIZE;
	return format->raw ? take_raw(input) : parse_text(input);
}

int input_open(struct input *input, const char *path, const struct input_format *format)
{
	int error;

	*input = (struct input){ .format = *format };
	error = source_open(&input->source, path, !format->raw);
	return error ? error : input_parse(input);
}

int input_check(struct input *input)
{
	size_t grain = input->format.group ? POINT_CHECK_GRAIN : PARSE_GRAIN;

	if (input->format.raw)
		return for_each_value(input, grain, check_value);
	return input->format.group ? for_each_value(input, grain, decode_point) : 0;
}

static int enter_montgomery(void *context, size_t index)
{
	const struct input *input = context;
	void *value = value_at(input, index);

	return gpusched_scalars_to_montgomery(input->format.curve, value, 1, value);
}

static int leave_montgomery(void *context, size_t index)
{
	const struct input *input = context;
	void *value = value_at(input, index);

	return gpusched_scalars_from_montgomery(input->format.curve, value, 1, value);
}

int input_change_form(struct input *input, bool to_montgomery)
{
	return for_each_value(input, PARSE_GRAIN,
			      to_montgomery ? enter_montgomery : leave_montgomery);
}

void input_close(struct input *input)
{
	if (!input->format.raw)
		free(input->values);
	words_free(&input->words);
	source_close(&input->source);
}
