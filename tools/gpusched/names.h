/* SPDX-License-Identifier: MIT */
/* What curves, groups and back ends are called, on the command line and in output. */
#ifndef CLI_NAMES_H
#define CLI_NAMES_H

/* Ends with a NULL name. A value's first name is the one that is printed. */
struct name {
	const char *name;
	int value;
};

extern const struct name curve_names[], group_names[], backend_names[];

const char *name_of(const struct name *names, int value);
/* Gives the value, or -EINVAL. Case, '-' and '_' make no difference. */
int value_of(const struct name *names, const char *word);

#endif
