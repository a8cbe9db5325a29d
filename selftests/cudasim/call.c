// SPDX-License-Identifier: MIT
/* What every driver call goes through: settings, the lock, and injected failures. */
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "sim.h"

struct settings settings;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pid_t initialised_in;
static const char *running_function;

static struct {
	const char *function;
	size_t call, calls_seen;
	CUresult result;
} injection;

/* For tests, through dlsym(): the last function that was made to fail, or NULL. */
__attribute__((visibility("default"))) const char *cudasim_failed_function;

static size_t number_setting(const char *name, size_t fallback)
{
	const char *text = getenv(name);
	size_t value;
	char *end;

	if (!text || !*text)
		return fallback;
	value = strtoull(text, &end, 0);
	if (*end) {
		fprintf(stderr, "cudasim: %s is not a number\n", name);
		abort();
	}
	return value;
}

static void read_settings(void)
{
	settings = (struct settings){
		.cards = min_size(number_setting("CUDASIM_CARDS", 1), MAX_CARDS),
		.memory = number_setting("CUDASIM_MEMORY_MIB", 2048) * MIB,
		.multiprocessors = number_setting("CUDASIM_MULTIPROCESSORS", 2),
		.peer_access = number_setting("CUDASIM_PEER_ACCESS", 1),
		.eager = number_setting("CUDASIM_EAGER", 0),
		.reversed = number_setting("CUDASIM_REVERSED", 0),
		.trace = number_setting("CUDASIM_TRACE", 0),
		.directory = getenv("CUDASIM_DIRECTORY"),
	};
	injection.function = getenv("CUDASIM_FAIL_FUNCTION");
	injection.call = number_setting("CUDASIM_FAIL_CALL", 0);
	injection.result = number_setting("CUDASIM_FAIL_RESULT", CUDA_ERROR_UNKNOWN);
}

/* Compares without the suffix that cuda.h gives some names, such as _v2. */
static bool is_named(const char *function, const char *name)
{
	size_t length = strcspn(function, "_");

	return strcspn(name, "_") == length && !strncmp(function, name, length);
}

static bool must_fail(const char *function)
{
	if (injection.function && !is_named(function, injection.function))
		return false;
	if (injection.call)
		return ++injection.calls_seen == injection.call;
	return injection.function;
}

CUresult call_begin(const char *function, enum needs needs)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, read_settings);
	pthread_mutex_lock(&lock);
	running_function = function;
	if (settings.trace)
		fprintf(stderr, "cudasim: %s\n", function);
	if (must_fail(function)) {
		cudasim_failed_function = function;
		return injection.result;
	}
	/* The real driver is of no use either in a child forked after cuInit(). */
	if (initialised_in ? initialised_in != getpid() : needs != NEEDS_NOTHING)
		return CUDA_ERROR_NOT_INITIALIZED;
	if (needs != NEEDS_CONTEXT)
		return CUDA_SUCCESS;
	if (!current_context())
		return misuse(CUDA_ERROR_INVALID_CONTEXT, "the thread has no current context");
	if (!current_context()->references)
		return misuse(CUDA_ERROR_CONTEXT_IS_DESTROYED, "the context was released");
	return current_context()->fault;
}

void call_end(const CUresult *unused)
{
	(void)unused;
	pthread_mutex_unlock(&lock);
}

CUresult misuse(CUresult result, const char *format, ...)
{
	va_list arguments;

	fprintf(stderr, "cudasim: %s: ", running_function);
	va_start(arguments, format);
	vfprintf(stderr, format, arguments);
	va_end(arguments);
	fputc('\n', stderr);
	return result;
}

CUresult cuInit(unsigned int flags)
{
	CUresult result;

	DRIVER_CALL(NEEDS_NOTHING);
	if (flags)
		return CUDA_ERROR_INVALID_VALUE;
	if (initialised_in)
		return CUDA_SUCCESS;
	result = cards_init();
	if (!result)
		initialised_in = getpid();
	return result;
}

CUresult cuDriverGetVersion(int *version)
{
	DRIVER_CALL(NEEDS_NOTHING);
	*version = CUDA_VERSION;
	return CUDA_SUCCESS;
}
