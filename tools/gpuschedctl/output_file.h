/* SPDX-License-Identifier: MIT */
#ifndef CTL_OUTPUT_FILE_H
#define CTL_OUTPUT_FILE_H

/* Reads the options of a command that has only --output FILE, and gives the FILE or NULL. */
const char *take_output_option(int argc, char **argv);

/*
 * Has @print write to standard output, or with a @path to a file that takes its
 * place once it is whole. Other programs read these files at any moment.
 */
void write_output(const char *path, void (*print)(void *data), void *data);

#endif
