/* SPDX-License-Identifier: MIT */
/*
 * Files of points or scalars. Opening one counts its values and makes the cheap
 * checks, so that a caller can refuse a wrong count before the slow ones.
 */
#ifndef CLI_INPUT_H
#define CLI_INPUT_H

#include <gpusched/curve.h>
#include <stdatomic.h>
#include "numbers.h"

struct input_format {
	enum gpusched_curve curve;
	enum gpusched_group group; /* 0 for scalars */
	bool raw;
	size_t stride; /* of raw points; 0 if they are packed */
	enum radix radix;
	unsigned int threads;
	/* Only this one of so many equal parts is parsed and checked; 0 parts mean 1. */
	unsigned int part;
	unsigned int parts;
};

struct input {
	struct input_format format;
	struct source source;
	struct words words;
	size_t count;
	size_t stride;
	char *values;	     /* in the library's layout; text scalars are canonical */
	atomic_size_t *done; /* counts the values that were looked at, unless it is NULL */
};

struct input_part {
	size_t first;
	size_t count;
};

struct input_part input_part_of(size_t count, size_t part, size_t parts);
struct input_part input_part(const struct input *input);

/* The caller closes @input, also on failure. */
int input_open(struct input *input, const char *path, const struct input_format *format);
/* The same, for an @input whose format and source are set. */
int input_parse(struct input *input);

/* Decodes text points, which have no values until then, and checks every raw value. */
int input_check(struct input *input);

/* Takes scalars to Montgomery form, or from it. */
int input_change_form(struct input *input, bool to_montgomery);

/* Puts the file and place of value @index before the last error's message. Gives -EINVAL. */
int input_blame(const struct input *input, size_t index);

void input_close(struct input *input);

#endif
