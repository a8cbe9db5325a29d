// SPDX-License-Identifier: MIT
#include "output.h"

#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include "common/error.h"
#include "common/util.h"
#include "gpuschedctl/text.h"

#define LONGEST_LINE (2 * GPUSCHED_MAX_POINT_SIZE + 1)

void say(const char *format, ...)
{
	struct text line;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(line.s, sizeof(line.s), format, arguments);
	va_end(arguments);
	fprintf(stderr, "%s: %s\n", program_invocation_short_name, text_safe(line.s).s);
}

static int write_error(const char *name)
{
	return fail(errno, "cannot write %s: %s", name, strerror(errno));
}

int close_stream(FILE *stream, const char *name)
{
	bool failed = ferror(stream);

	return fclose(stream) || failed ? write_error(name) : 0;
}

static char *put_hex(char *text, uint8_t byte)
{
	text[0] = "0123456789abcdef"[byte >> 4];
	text[1] = "0123456789abcdef"[byte & 15];
	return text + 2;
}

static char *put_line(char *text, const struct results *results, const char *value)
{
	if (results->group) {
		uint8_t bytes[GPUSCHED_MAX_POINT_SIZE];
		int size = gpusched_point_encode(results->curve, results->group, value, 0, bytes);

		for (int i = 0; i < size; i++)
			text = put_hex(text, bytes[i]);
	} else {
		text = mempcpy(text, "0x", 2);
		for (int i = GPUSCHED_SCALAR_SIZE - 1; i >= 0; i--)
			text = put_hex(text, value[i]);
	}
	*text = '\n';
	return text + 1;
}

static bool put_results(FILE *stream, const struct results *results)
{
	char text[64 * KIB];

	if (results->raw)
		return fwrite(results->values, results->stride, results->count, stream) ==
		       results->count;
	for (size_t i = 0; i < results->count;) {
		char *end = text;

		for (; i < results->count && end - text + LONGEST_LINE <= (long)sizeof(text); i++)
			end = put_line(end, results, results->values + i * results->stride);
		if (!fwrite(text, end - text, 1, stream))
			return false;
	}
	return true;
}

/* Takes over @fd, which may be the -1 of a failed open. */
static int write_file(int fd, const char *name, const struct results *results)
{
	FILE *stream = fd < 0 ? NULL : fdopen(fd, "w");
	int error;

	if (!stream)
		return write_error(name);
	/* A pipe or a device can't be synchronised, and needn't be. */
	if (put_results(stream, results) && !fflush(stream) && (!fsync(fd) || errno == EINVAL))
		return close_stream(stream, name);
	error = write_error(name);
	fclose(stream);
	return error;
}

static mode_t new_file_mode;

/* Reading the mask changes it for a moment, so that is done before there are threads. */
__attribute__((constructor)) static void read_umask(void)
{
	mode_t mask = umask(0);

	umask(mask);
	new_file_mode = 0666 & ~mask;
}

/* A whole file beside the one that it will replace. Without a name, there is nothing to do. */
struct draft {
	char name[PATH_MAX + 8];
	char target[PATH_MAX];
};

static int write_draft(struct draft *draft, const char *path, mode_t mode,
		       const struct results *results)
{
	int fd;

	if (!realpath(path, draft->target))
		snprintf(draft->target, sizeof(draft->target), "%s", path);
	snprintf(draft->name, sizeof(draft->name), "%s.XXXXXX", draft->target);
	fd = mkostemp(draft->name, O_CLOEXEC);
	if (fd < 0)
		draft->name[0] = '\0';
	else
		fchmod(fd, mode); /* some file systems have no modes */
	return write_file(fd, path, results);
}

/* Puts the draft in place, or after an @error, removes it. */
static int settle_draft(const struct draft *draft, const char *path, int error)
{
	if (!draft->name[0])
		return error;
	if (!error && rename(draft->name, draft->target))
		error = write_error(path);
	if (error)
		unlink(draft->name);
	return error;
}

bool is_standard_output(const char *path)
{
	return !path || !strcmp(path, "-") || !strcmp(path, "/dev/stdout");
}

int output_check(const char *path, bool raw)
{
	char folder[PATH_MAX];
	struct stat file;

	if (is_standard_output(path)) {
		if (raw && isatty(STDOUT_FILENO))
			return fail(EINVAL, "binary output would go to a terminal; give -o FILE");
		return fcntl(STDOUT_FILENO, F_GETFD) < 0 ? write_error("standard output") : 0;
	}
	if (!stat(path, &file)) {
		errno = EISDIR;
		return S_ISDIR(file.st_mode) || access(path, W_OK) ? write_error(path) : 0;
	}
	snprintf(folder, sizeof(folder), "%s", path);
	return errno != ENOENT || access(dirname(folder), W_OK) ? write_error(path) : 0;
}

/* Anything but a regular file is written at once. */
static int start_output(struct draft *draft, const char *path, const struct results *results)
{
	struct stat file;

	draft->name[0] = '\0';
	if (is_standard_output(path))
		return put_results(stdout, results) ? 0 : write_error("standard output");
	if (stat(path, &file))
		return write_draft(draft, path, new_file_mode, results);
	if (S_ISREG(file.st_mode))
		return write_draft(draft, path, file.st_mode & 0777, results);
	return write_file(open(path, O_WRONLY | O_CLOEXEC), path, results);
}

int output_write(const char *path, const struct results *results)
{
	struct draft draft;

	return settle_draft(&draft, path, start_output(&draft, path, results));
}

int output_write_pair(char *const paths[2], char *const texts[2])
{
	struct draft drafts[2] = { 0 };
	int error = 0;

	for (int i = 0; !error && i < 2; i++)
		error = start_output(&drafts[i], paths[i],
				     &(struct results){ .raw = true,
							.values = texts[i],
							.count = strlen(texts[i]),
							.stride = 1 });
	for (int i = 0; i < 2; i++)
		error = settle_draft(&drafts[i], paths[i], error);
	return error;
}

int output_write_values(const char *path, const struct input *values, bool raw)
{
	return output_write(path, &(struct results){ .curve = values->format.curve,
						     .group = values->format.group,
						     .raw = raw,
						     .values = values->values,
						     .count = values->count,
						     .stride = values->stride });
}
