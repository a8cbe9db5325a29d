/* SPDX-License-Identifier: MIT */
/* The modules and functions that a CUDA card has loaded. */
#ifndef DEVICE_CUDA_KERNELS_H
#define DEVICE_CUDA_KERNELS_H

#include <pthread.h>
#include "device/launch.h"

#define KERNEL_BUCKETS 256

struct kernel_cache {
	pthread_mutex_t lock; /* guards changes; kernels are only added, so lookups take none */
	struct module *modules;
	struct kernel *_Atomic buckets[KERNEL_BUCKETS];
};

void kernel_cache_init(struct kernel_cache *cache);
void kernel_cache_destroy(struct kernel_cache *cache);
int kernel_launch(struct kernel_cache *cache, void *stream, const struct launch *launch);

#endif
