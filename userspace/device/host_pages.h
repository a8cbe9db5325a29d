/* SPDX-License-Identifier: MIT */
/* Whole pages of host memory, huge where the kernel allows. */
#ifndef DEVICE_HOST_PAGES_H
#define DEVICE_HOST_PAGES_H

#include <stddef.h>

size_t host_page_size(void);
size_t host_memory_size(void);

/* @size is a multiple of the page size. */
int host_pages_map(size_t size, void **address);
void host_pages_unmap(void *address, size_t size);
/* Zeroes memory, without backing the pages that were never written. */
void host_pages_wipe(void *address, size_t size);

#endif
