// SPDX-License-Identifier: MIT
#include "source.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include "common/error.h"
#include "common/util.h"

static int system_error(const struct source *source)
{
	return fail(errno, "%s: %s", source->name, strerror(errno));
}

/* An endless stream must get a refusal before it gets the OOM killer. */
static int grow(struct source *source, size_t *capacity)
{
	size_t limit = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE) / 2;
	char *bytes;

	if (*capacity >= limit)
		return fail(EFBIG, "%s: longer than half of this host's memory; use a file",
			    source->name);
	*capacity = min_size(max_size(2 * *capacity, 64 * KIB), limit);
	bytes = realloc(source->bytes, *capacity);
	if (!bytes)
		return system_error(source);
	source->bytes = bytes;
	return 0;
}

static int read_stream(struct source *source, int fd, bool is_text)
{
	size_t capacity = 0;

	for (;;) {
		int error = source->size == capacity ? grow(source, &capacity) : 0;
		ssize_t got;

		if (error)
			return error;
		got = read(fd, source->bytes + source->size, capacity - source->size);
		if (got < 0 && errno == EINTR)
			continue;
		if (got <= 0)
			return got ? system_error(source) : 0;
		source->size += got;
		/* Not even UTF-16 has these, so what was read is enough for a refusal. */
		if (is_text && memmem(source->bytes + source->size - got, got, "\0\0\0\0", 4))
			return 0;
	}
}

static int load(struct source *source, int fd, bool is_text)
{
	struct stat file;
	void *bytes;

	if (fstat(fd, &file))
		return system_error(source);
	/* Standard input may be a file that the caller has read some of. */
	if (!S_ISREG(file.st_mode) || !file.st_size || lseek(fd, 0, SEEK_CUR))
		return read_stream(source, fd, is_text);
	bytes = mmap(NULL, file.st_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, fd,
		     0);
	if (bytes == MAP_FAILED)
		return errno == ENODEV ? read_stream(source, fd, is_text) : system_error(source);
	source->bytes = bytes;
	source->size = file.st_size;
	source->mapped_size = file.st_size;
	return 0;
}

int source_open(struct source *source, const char *path, bool is_text)
{
	int fd, error;

	if (!strcmp(path, "-")) {
		*source = (struct source){ .name = "standard input" };
		return load(source, STDIN_FILENO, is_text);
	}
	*source = (struct source){ .name = path };
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return system_error(source);
	error = load(source, fd, is_text);
	close(fd);
	return error;
}

void source_close(struct source *source)
{
	if (source->mapped_size)
		munmap(source->bytes, source->mapped_size);
	else
		free(source->bytes);
	*source = (struct source){ 0 };
}
