/* SPDX-License-Identifier: MIT */
/* Results go to standard output or a file, and messages to standard error. */
#ifndef CLI_OUTPUT_H
#define CLI_OUTPUT_H

#include <gpusched/curve.h>
#include <stdio.h>
#include "input/input.h"

/* Prints a line that no file name or other text of a user's can turn into terminal codes. */
void say(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Reports any write to @stream that failed, now or earlier. */
int close_stream(FILE *stream, const char *name);

struct results {
	enum gpusched_curve curve;
	enum gpusched_group group; /* 0 for scalars, which text shows as they are */
	bool raw;
	const char *values;
	size_t count;
	size_t stride;
};

bool is_standard_output(const char *path);

/* Finds out before a long run whether its results could be written. NULL is standard output. */
int output_check(const char *path, bool raw);

/* A regular file is replaced whole or not at all, so it may be one of the inputs. */
int output_write(const char *path, const struct results *results);
/* Neither file is replaced until both texts are on the disk. */
int output_write_pair(char *const paths[2], char *const texts[2]);
int output_write_values(const char *path, const struct input *values, bool raw);

#endif
