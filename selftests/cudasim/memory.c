// SPDX-License-Identifier: MIT
/*
 * Device memory and pinned host memory. An allocation is poisoned, and ends as
 * near to a faulting page as its alignment allows. It lies in a memfd, so that
 * another process can map it.
 */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "sim.h"

#define ALIGNMENT 256
#define GUARD_BYTES MIB

enum region_kind {
	ALLOCATED,
	IMPORTED,
	PINNED
};

struct region {
	enum region_kind kind;
	CUcontext card;
	char *start;
	size_t size;
	int file;
	LIST_ENTRY(region) link;
};

struct ipc_handle {
	pid_t owner;
	int file;
	size_t size;
};

static LIST_HEAD(, region) regions;

static struct region *overlapping(const void *address, size_t size)
{
	const char *start = address;

	for (struct region *region = LIST_FIRST(&regions); region; region = LIST_NEXT(region, link))
		if (start < region->start + region->size && region->start < start + size)
			return region;
	return NULL;
}

static struct region *starting_at(const void *address, enum region_kind kind)
{
	struct region *region = overlapping(address, 1);

	return region && region->start == address && region->kind == kind ? region : NULL;
}

static bool contains(const struct region *region, const char *start, size_t size)
{
	return start >= region->start && size <= (size_t)(region->start + region->size - start);
}

CUresult check_device_range(CUdeviceptr address, size_t size)
{
	const struct region *region = overlapping(pointer_to(address), 1);

	if (!size ||
	    (region && region->kind != PINNED && contains(region, pointer_to(address), size)))
		return CUDA_SUCCESS;
	return misuse(CUDA_ERROR_INVALID_VALUE, "%zu bytes at %#llx are not in one allocation",
		      size, address);
}

CUresult check_host_range(const void *address, size_t size, bool *pinned)
{
	const struct region *region = size ? overlapping(address, 1) : NULL;

	*pinned = region;
	if (!region || (region->kind == PINNED && contains(region, address, size)))
		return CUDA_SUCCESS;
	return misuse(CUDA_ERROR_INVALID_VALUE,
		      "%zu bytes at %p are on a device, or run out of pinned memory", size,
		      address);
}

static struct region *region_add(enum region_kind kind, void *start, size_t size, int file)
{
	struct region *region = malloc(sizeof(*region));

	if (!region)
		abort();
	*region = (struct region){
		.kind = kind, .card = current_context(), .start = start, .size = size, .file = file
	};
	LIST_INSERT_HEAD(&regions, region, link);
	return region;
}

static size_t file_size(size_t size)
{
	return round_up(size, getpagesize());
}

static size_t offset_in_file(size_t size)
{
	return file_size(size) - round_up(size, ALIGNMENT);
}

/* Takes over @file, which may be -1 from a failed open. */
static CUresult map_file(enum region_kind kind, int file, size_t size, CUdeviceptr *address)
{
	size_t span = file_size(size) + 2 * GUARD_BYTES;
	char *guarded = mmap(NULL, span, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (guarded != MAP_FAILED &&
	    (kind == IMPORTED || !ftruncate(file, (off_t)file_size(size))) &&
	    mmap(guarded + GUARD_BYTES, file_size(size), PROT_READ | PROT_WRITE,
		 MAP_SHARED | MAP_FIXED | MAP_POPULATE, file, 0) != MAP_FAILED) {
		char *start = guarded + GUARD_BYTES + offset_in_file(size);

		*address = (uintptr_t)region_add(kind, start, size, file)->start;
		return CUDA_SUCCESS;
	}
	if (guarded != MAP_FAILED)
		munmap(guarded, span);
	if (file >= 0)
		close(file);
	return misuse(CUDA_ERROR_OPERATING_SYSTEM, "cannot map %zu bytes", size);
}

/* As on an H100, an allocation of over 1 MiB takes whole pages of 2 MiB. */
static size_t charge(size_t size)
{
	return size > MIB ? round_up(size, 2 * MIB) : size;
}

static void region_remove(struct region *region)
{
	if (region->kind == ALLOCATED)
		ledger_record(region->card, region->card->used_bytes - charge(region->size));
	if (region->kind != PINNED) {
		munmap(region->start - offset_in_file(region->size) - GUARD_BYTES,
		       file_size(region->size) + 2 * GUARD_BYTES);
		close(region->file);
	}
	LIST_REMOVE(region, link);
	free(region);
}

static CUresult release(const void *address, enum region_kind kind, CUresult if_unknown)
{
	struct region *region = starting_at(address, kind);

	if (!region)
		return misuse(if_unknown, "nothing of that kind starts at %p", address);
	streams_finish_all();
	region_remove(region);
	return CUDA_SUCCESS;
}

void memory_free_all(CUcontext card)
{
	for (struct region *region = LIST_FIRST(&regions), *next; region; region = next) {
		next = LIST_NEXT(region, link);
		if (region->card == card)
			region_remove(region);
	}
}

static size_t free_bytes(void)
{
	return settings.memory - min_size(ledger_total(current_context()), settings.memory);
}

CUresult cuMemGetInfo(size_t *available, size_t *total)
{
	DRIVER_CALL(NEEDS_CONTEXT);
	*available = free_bytes();
	*total = settings.memory;
	return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr *address, size_t size)
{
	CUresult result;

	DRIVER_CALL(NEEDS_CONTEXT);
	if (!size)
		return misuse(CUDA_ERROR_INVALID_VALUE, "the size is 0");
	if (size > free_bytes() || charge(size) > free_bytes())
		return CUDA_ERROR_OUT_OF_MEMORY;
	result = map_file(ALLOCATED, memfd_create("cudasim", MFD_CLOEXEC), size, address);
	if (result)
		return result;
	ledger_record(current_context(), current_context()->used_bytes + charge(size));
	memset(pointer_to(*address), POISON, size);
	return CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr address)
{
	DRIVER_CALL(NEEDS_CONTEXT);
	return release(pointer_to(address), ALLOCATED, CUDA_ERROR_INVALID_VALUE);
}

CUresult cuMemHostRegister(void *address, size_t size, unsigned int flags)
{
	DRIVER_CALL(NEEDS_CONTEXT);
	if (!address || !size || flags & ~CU_MEMHOSTREGISTER_PORTABLE)
		return misuse(CUDA_ERROR_INVALID_VALUE,
			      "no memory, or a flag that is not simulated");
	if (overlapping(address, size))
		return CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED;
	region_add(PINNED, address, size, -1);
	return CUDA_SUCCESS;
}

CUresult cuMemHostUnregister(void *address)
{
	DRIVER_CALL(NEEDS_CONTEXT);
	return release(address, PINNED, CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED);
}

CUresult cuIpcGetMemHandle(CUipcMemHandle *handle, CUdeviceptr address)
{
	const struct region *region;

	DRIVER_CALL(NEEDS_CONTEXT);
	/* A handle stands for the whole allocation, wherever in it the address lies. */
	region = overlapping(pointer_to(address), 1);
	if (!region || region->kind != ALLOCATED)
		return misuse(CUDA_ERROR_INVALID_VALUE, "%#llx is in no allocation", address);
	memset(handle, 0, sizeof(*handle));
	memcpy(handle, &(struct ipc_handle){ getpid(), region->file, region->size },
	       sizeof(struct ipc_handle));
	return CUDA_SUCCESS;
}

/* A stale handle's descriptor may be any other file by now, which must not be touched. */
static int open_allocation(const char *path)
{
	static const char expected[] = "/memfd:cudasim";
	char target[sizeof(expected)] = "";

	if (readlink(path, target, sizeof(target) - 1) < 0 || strcmp(target, expected) != 0)
		return -1;
	return open(path, O_RDWR | O_CLOEXEC);
}

CUresult cuIpcOpenMemHandle(CUdeviceptr *address, CUipcMemHandle opaque, unsigned int flags)
{
	struct ipc_handle handle;
	char path[64];

	DRIVER_CALL(NEEDS_CONTEXT);
	memcpy(&handle, &opaque, sizeof(handle));
	if (flags != CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS || !handle.size)
		return CUDA_ERROR_INVALID_VALUE;
	if (handle.owner == getpid())
		return misuse(CUDA_ERROR_INVALID_CONTEXT, "a process cannot open its own handle");
	snprintf(path, sizeof(path), "/proc/%d/fd/%d", handle.owner, handle.file);
	return map_file(IMPORTED, open_allocation(path), handle.size, address);
}

CUresult cuIpcCloseMemHandle(CUdeviceptr address)
{
	DRIVER_CALL(NEEDS_CONTEXT);
	return release(pointer_to(address), IMPORTED, CUDA_ERROR_INVALID_VALUE);
}
