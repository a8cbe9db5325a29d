// SPDX-License-Identifier: MIT
#include "output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include "ctl.h"

const char *take_output_option(int argc, char **argv)
{
	static const struct option options[] = {
		{ "output", required_argument, NULL, 'o' },
		HELP_OPTION,
		{},
	};
	const char *path = NULL;

	while (next_option(argc, argv, ":ho:", options) != -1)
		path = optarg;
	take_no_arguments(argc, argv);
	return path;
}

static void replace_file(const char *path, void (*print)(void *data), void *data)
{
	char *draft;
	int file, cause;

	if (asprintf(&draft, "%s.XXXXXX", path) < 0)
		die("out of memory");
	file = mkstemp(draft);
	if (file < 0)
		die("can't write %s: %m", path);
	dup2(file, STDOUT_FILENO);
	print(data);
	if (fflush(stdout) || ferror(stdout) || fchmod(file, 0644) || fsync(file) ||
	    rename(draft, path)) {
		cause = errno;
		unlink(draft);
		clearerr(stdout);
		die("can't write %s: %s", path, strerror(cause));
	}
	close(file);
	free(draft);
}

void write_output(const char *path, void (*print)(void *data), void *data)
{
	struct stat existing;

	if (!path) {
		print(data);
	} else if (lstat(path, &existing) || S_ISREG(existing.st_mode)) {
		replace_file(path, print, data);
	} else {
		/* A link, pipe or device, such as /dev/stdout, must stay what it is. */
		if (!freopen(path, "w", stdout))
			die("can't write %s: %m", path);
		print(data);
	}
}
