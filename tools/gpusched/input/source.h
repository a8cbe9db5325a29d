/* SPDX-License-Identifier: MIT */
/* The bytes of an input: a file is mapped, and a pipe is read to its end. */
#ifndef CLI_SOURCE_H
#define CLI_SOURCE_H

#include <stdbool.h>
#include <stddef.h>

struct source {
	const char *name;
	char *bytes; /* aligned for limbs; writes stay private */
	size_t size;
	size_t mapped_size; /* 0 if the bytes are on the heap */
};

/* A @path of "-" is standard input. The caller closes @source, also on failure. */
int source_open(struct source *source, const char *path, bool is_text);
void source_close(struct source *source);

#endif
