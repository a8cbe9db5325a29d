// SPDX-License-Identifier: MIT
#include "device/cuda_kernels.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include "common/error.h"
#include "device/cuda_driver.h"

struct module {
	struct module *next;
	const void *image;
	void *handle;
};

struct kernel {
	struct kernel *next;
	const void *image;
	void *function;
	atomic_uint shared_limit; /* the most dynamic shared memory asked for so far */
	char name[];
};

void kernel_cache_init(struct kernel_cache *cache)
{
	memset(cache, 0, sizeof(*cache));
	pthread_mutex_init(&cache->lock, NULL);
}

void kernel_cache_destroy(struct kernel_cache *cache)
{
	for (size_t i = 0; i < KERNEL_BUCKETS; i++) {
		for (struct kernel *kernel = cache->buckets[i], *next; kernel; kernel = next) {
			next = kernel->next;
			free(kernel);
		}
	}
	for (struct module *module = cache->modules, *next; module; module = next) {
		next = module->next;
		cuda.cuModuleUnload(module->handle);
		free(module);
	}
	pthread_mutex_destroy(&cache->lock);
}

/* By the name's text, since callers may compose it in a buffer. */
static size_t bucket_of(const struct launch *launch)
{
	size_t hash = (uintptr_t)launch->image >> 4;

	for (const char *letter = launch->kernel; *letter; letter++)
		hash = hash * 33 + (unsigned char)*letter;
	return hash % KERNEL_BUCKETS;
}

static struct kernel *find_kernel(struct kernel_cache *cache, const struct launch *launch)
{
	struct kernel *kernel = cache->buckets[bucket_of(launch)];

	while (kernel &&
	       (kernel->image != launch->image || strcmp(kernel->name, launch->kernel) != 0))
		kernel = kernel->next;
	return kernel;
}

static int get_module(struct kernel_cache *cache, const void *image, void **handle)
{
	struct module *module = cache->modules;
	int err;

	while (module && module->image != image)
		module = module->next;
	if (module) {
		*handle = module->handle;
		return 0;
	}
	module = malloc(sizeof(*module));
	if (!module)
		return fail(ENOMEM, "out of host memory");
	err = CUDA_CALL(cuModuleLoadData, handle, image);
	if (err) {
		free(module);
		return err;
	}
	*module = (struct module){ .next = cache->modules, .image = image, .handle = *handle };
	cache->modules = module;
	return 0;
}

static int add_kernel(struct kernel_cache *cache, const struct launch *launch,
		      struct kernel **added)
{
	size_t bucket = bucket_of(launch), name_size = strlen(launch->kernel) + 1;
	struct kernel *kernel;
	void *module, *function;
	int err;

	err = get_module(cache, launch->image, &module);
	if (!err)
		err = CUDA_CALL(cuModuleGetFunction, &function, module, launch->kernel);
	if (err)
		return err;
	kernel = calloc(1, sizeof(*kernel) + name_size);
	if (!kernel)
		return fail(ENOMEM, "out of host memory");
	kernel->next = cache->buckets[bucket];
	kernel->image = launch->image;
	kernel->function = function;
	memcpy(kernel->name, launch->kernel, name_size);
	cache->buckets[bucket] = kernel;
	*added = kernel;
	return 0;
}

/* The default limit is 48 KiB less the kernel's static share, which we don't know. */
static int raise_shared_limit(struct kernel *kernel, unsigned int bytes)
{
	int err;

	if (bytes <= kernel->shared_limit)
		return 0;
	err = CUDA_CALL(cuFuncSetAttribute, kernel->function,
			CUDA_FUNCTION_MAX_DYNAMIC_SHARED_BYTES, (int)bytes);
	if (!err)
		kernel->shared_limit = bytes;
	return err;
}

static int prepare_kernel(struct kernel_cache *cache, const struct launch *launch,
			  struct kernel **kernel)
{
	int err;

	pthread_mutex_lock(&cache->lock);
	*kernel = find_kernel(cache, launch);
	err = *kernel ? 0 : add_kernel(cache, launch, kernel);
	if (!err)
		err = raise_shared_limit(*kernel, launch->shared_bytes);
	pthread_mutex_unlock(&cache->lock);
	return err;
}

int kernel_launch(struct kernel_cache *cache, void *stream, const struct launch *launch)
{
	struct kernel *kernel = find_kernel(cache, launch);
	void *params[] = { (void *)launch->params };
	int err = 0;

	if (!kernel || launch->shared_bytes > kernel->shared_limit)
		err = prepare_kernel(cache, launch, &kernel);
	if (!err && launch->blocks)
		err = CUDA_CALL(cuLaunchKernel, kernel->function, launch->blocks, 1, 1,
				launch->threads, 1, 1, launch->shared_bytes, stream, params, NULL);
	return err ? fail(-err, "kernel %s: %s", launch->kernel, gpusched_last_error()) : 0;
}
