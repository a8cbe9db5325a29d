// SPDX-License-Identifier: MIT
/*
 * Stands in for libnvidia-ml.so.1. It knows the card in FAKE_NVML_UUID, with
 * 3 GiB in use, and gives each pid in FAKE_NVML_PIDS 1 GiB of that. It writes
 * at the offsets of NVIDIA's nvml.h, and shares no declaration with our code.
 */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#pragma GCC visibility push(default)

enum {
	SUCCESS,
	NOT_FOUND = 6,
	INSUFFICIENT_SIZE = 7,
	VERSION_MISMATCH = 25
};

int nvmlInit_v2(void)
{
	return SUCCESS;
}

int nvmlDeviceGetHandleByUUID(const char *uuid, void **device)
{
	*device = getenv("FAKE_NVML_UUID");
	return *device && !strcmp(uuid, *device) ? SUCCESS : NOT_FOUND;
}

int nvmlDeviceGetMemoryInfo_v2(void *device, uint64_t memory[5])
{
	(void)device;
	if ((uint32_t)memory[0] != 0x02000028)
		return VERSION_MISMATCH;
	memory[1] = 16ULL << 30;
	memory[2] = 1ULL << 30;
	memory[3] = 12ULL << 30;
	memory[4] = 3ULL << 30;
	return SUCCESS;
}

int nvmlDeviceGetComputeRunningProcesses_v3(void *device, unsigned int *count,
					    uint64_t processes[][3])
{
	char *pids = getenv("FAKE_NVML_PIDS");
	unsigned int room = *count;

	(void)device;
	*count = 0;
	for (long pid; pids && (pid = strtol(pids, &pids, 10)); ++*count) {
		if (*count == room)
			return INSUFFICIENT_SIZE;
		processes[*count][0] = (uint64_t)pid;
		processes[*count][1] = 1ULL << 30;
		processes[*count][2] = UINT64_MAX;
	}
	return SUCCESS;
}
