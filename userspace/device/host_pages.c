// SPDX-License-Identifier: MIT
#include "device/host_pages.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include "common/error.h"
#include "common/util.h"

#define HUGE_PAGE_SIZE (2 * MIB)

size_t host_page_size(void)
{
	return sysconf(_SC_PAGESIZE);
}

size_t host_memory_size(void)
{
	return sysconf(_SC_PHYS_PAGES) * host_page_size();
}

/* Kernels before 6.7 don't align a mapping to huge pages, so map more and cut the ends. */
int host_pages_map(size_t size, void **address)
{
	char *start = mmap(NULL, size + HUGE_PAGE_SIZE, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	size_t head = -(uintptr_t)start % HUGE_PAGE_SIZE;

	if (start == MAP_FAILED)
		return fail(ENOMEM, "mmap failed: %m");
	if (head)
		munmap(start, head);
	munmap(start + head + size, HUGE_PAGE_SIZE - head);
	madvise(start + head, size, MADV_HUGEPAGE);
	*address = start + head;
	return 0;
}

void host_pages_unmap(void *address, size_t size)
{
	munmap(address, size);
}

void host_pages_wipe(void *address, size_t size)
{
	static const char zeros[4 * KIB];

	for (size_t done = 0; done < size; done += sizeof(zeros)) {
		size_t step = min_size(sizeof(zeros), size - done);

		if (memcmp((char *)address + done, zeros, step) != 0)
			explicit_bzero((char *)address + done, step);
	}
}
