// SPDX-License-Identifier: MIT
#include "operands.h"

#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include "common/error.h"
#include "output.h"

/* A file, or for one that is yet to be made, its folder and its name there. */
struct identity {
	dev_t device;
	ino_t inode;
	const char *name;
	size_t operand;
};

/* Gives false for what may well be named twice, such as /dev/null. */
static bool identify(const char *path, struct identity *identity)
{
	const char *slash = strrchr(path, '/');
	char folder[PATH_MAX];
	struct stat file;

	identity->name = "";
	if (is_standard_output(path))
		return false;
	if (stat(path, &file)) {
		identity->name = slash ? slash + 1 : path;
		snprintf(folder, sizeof(folder), "%s", path);
		if (stat(dirname(folder), &file))
			return false;
	} else if (!S_ISREG(file.st_mode)) {
		return false;
	}
	identity->device = file.st_dev;
	identity->inode = file.st_ino;
	return true;
}

static int compare_identities(const void *left, const void *right)
{
	const struct identity *a = left, *b = right;

	if (a->device != b->device)
		return a->device < b->device ? -1 : 1;
	if (a->inode != b->inode)
		return a->inode < b->inode ? -1 : 1;
	return strcmp(a->name, b->name);
}

static int check_distinct(char *const *paths, struct identity *files, size_t count,
			  bool (*is_output)(size_t index))
{
	qsort(files, count, sizeof(*files), compare_identities);
	for (size_t i = 1; i < count; i++) {
		size_t one = files[i - 1].operand, other = files[i].operand;

		if (!compare_identities(&files[i - 1], &files[i]) &&
		    (is_output(one) || is_output(other)))
			return fail(EINVAL, "%s and %s are the same file, and one is an output",
				    paths[one], paths[other]);
	}
	return 0;
}

int check_file_operands(char *const *paths, size_t count, bool (*is_output)(size_t index))
{
	struct identity *files = calloc(count, sizeof(*files));
	size_t known = 0, from_standard_input = 0;
	int error = 0;

	if (!files)
		return fail(ENOMEM, "no host memory for %zu operands", count);
	for (size_t i = 0; !error && i < count; i++) {
		if (is_output(i))
			error = output_check(paths[i], false);
		else if (!strcmp(paths[i], "-") && from_standard_input++)
			error = fail(EINVAL, "only one file can come from standard input");
		files[known].operand = i;
		known += identify(paths[i], &files[known]);
	}
	if (!error)
		error = check_distinct(paths, files, known, is_output);
	free(files);
	return error;
}
