/* SPDX-License-Identifier: MIT */
#ifndef CLI_OPERANDS_H
#define CLI_OPERANDS_H

#include <stdbool.h>
#include <stddef.h>

/* Refuses an output that can't be written, or that is also an input or another output. */
int check_file_operands(char *const *paths, size_t count, bool (*is_output)(size_t index));

#endif
