// SPDX-License-Identifier: MIT
#include "measure.h"

#include <stdlib.h>
#include "common/error.h"
#include "common/util.h"

int measure_allocate(size_t size, void **memory)
{
	*memory = malloc(size);
	return *memory ? 0 : fail(ENOMEM, "no room for %zu bytes in the host's memory", size);
}

/* Creates the buffer on the first call. */
int measure_upload(struct gpusched_stream *stream, const void *source, size_t size,
		   struct gpusched_buffer **buffer)
{
	int error = *buffer ? 0 : gpusched_buffer_create(stream, size, buffer);

	if (!error)
		error = gpusched_buffer_write(stream, *buffer, 0, source, size);
	return error ? error : gpusched_stream_wait(stream);
}

static int compare_times(const void *a, const void *b)
{
	uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;

	return (first > second) - (first < second);
}

int measure_calls(struct measurement *measurement, int (*prepare)(void *), int (*call)(void *),
		  void *context)
{
	size_t repeat = measurement->repeat;
	uint64_t *times;
	int error = measure_allocate((repeat + 1) * sizeof(*times), (void **)&times);

	for (size_t i = 0; !error && i <= repeat; i++) {
		error = prepare(context);
		times[i] = monotonic_ns();
		if (!error)
			error = call(context);
		times[i] = monotonic_ns() - times[i];
	}
	if (!error) {
		uint64_t *warm = times + 1, middle_pair;

		qsort(warm, repeat, sizeof(*warm), compare_times);
		middle_pair = warm[(repeat - 1) / 2] + warm[repeat / 2];
		measurement->milliseconds = (double)middle_pair / 2e6;
	}
	free(times);
	return error;
}
