// SPDX-License-Identifier: MIT
#include "device/cuda_driver.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include "common/error.h"

struct cuda_driver cuda;

static char load_failure[512];

static int find_function(void *library, const char *symbol, void *slot)
{
	void *function = dlsym(library, symbol);

	if (!function)
		return fail(ENODEV, "the CUDA driver is too old: it lacks %s", symbol);
	memcpy(slot, &function, sizeof(function));
	return 0;
}

static int start_driver(void)
{
#define ENTRY(name, suffix, ...) { #name suffix, &cuda.name },
	static const struct {
		const char *symbol;
		void *slot;
	} functions[] = { CUDA_DRIVER_FUNCTIONS(ENTRY) };
#undef ENTRY
	void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);

	if (!library)
		return fail(ENODEV, "there is no CUDA driver: %s", dlerror());
	for (size_t i = 0; i < sizeof(functions) / sizeof(functions[0]); i++) {
		int err = find_function(library, functions[i].symbol, functions[i].slot);

		if (err)
			return err;
	}
	return CUDA_CALL(cuInit, 0);
}

static void load_once(void)
{
	if (start_driver())
		snprintf(load_failure, sizeof(load_failure), "%s", gpusched_last_error());
}

int cuda_driver_load(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, load_once);
	return load_failure[0] ? fail(ENODEV, "%s", load_failure) : 0;
}

int cuda_failure(int result, const char *what)
{
	const char *name = NULL, *text = NULL;

	cuda.cuGetErrorName(result, &name);
	cuda.cuGetErrorString(result, &text);
	return fail(result == CUDA_OUT_OF_MEMORY ? ENOMEM : EIO, "%s failed: %s (%s, %d)", what,
		    text ? text : "unknown error", name ? name : "no name", result);
}
