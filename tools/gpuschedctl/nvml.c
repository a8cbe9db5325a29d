// SPDX-License-Identifier: MIT
#include "nvml.h"

#include <dlfcn.h>
#include <limits.h>
#include <stddef.h>

/* The layouts of nvmlMemory_v2_t and nvmlProcessInfo_v2_t, so that a build needs no toolkit. */
struct nvml_memory {
	unsigned int version;
	unsigned long long total, reserved, free, used;
};

struct nvml_process {
	unsigned int pid;
	unsigned long long memory;
	unsigned int gpu_instance, compute_instance;
};

#define NVML_MEMORY_VERSION (sizeof(struct nvml_memory) | 2U << 24)
#define NVML_NOT_AVAILABLE ULLONG_MAX

static struct {
	int (*init)(void);
	int (*find)(const char *uuid, void **device);
	int (*memory)(void *device, struct nvml_memory *memory);
	int (*processes)(void *device, unsigned int *count, struct nvml_process *processes);
} nvml;

static bool load(void)
{
	void *library = dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_LOCAL);

	if (!library)
		return false;
	nvml.init = dlsym(library, "nvmlInit_v2");
	nvml.find = dlsym(library, "nvmlDeviceGetHandleByUUID");
	nvml.memory = dlsym(library, "nvmlDeviceGetMemoryInfo_v2");
	nvml.processes = dlsym(library, "nvmlDeviceGetComputeRunningProcesses_v3");
	return nvml.init && nvml.find && nvml.memory && nvml.processes && !nvml.init();
}

static bool nvml_present(void)
{
	static bool tried, present;

	if (!tried)
		present = load();
	tried = true;
	return present;
}

void nvml_read(const char *uuid, struct card_use *use)
{
	struct nvml_memory memory = { .version = NVML_MEMORY_VERSION };
	struct nvml_process processes[MAX_CARD_USERS];
	unsigned int count = MAX_CARD_USERS;
	void *device;

	use->user_count = 0;
	use->known = *uuid && nvml_present() && !nvml.find(uuid, &device) &&
		     !nvml.memory(device, &memory);
	if (!use->known)
		return;
	use->memory = memory.used;
	if (nvml.processes(device, &count, processes))
		return;
	for (unsigned int i = 0; i < count; i++) {
		use->users[i].pid = (pid_t)processes[i].pid;
		use->users[i].memory =
			processes[i].memory == NVML_NOT_AVAILABLE ? 0 : processes[i].memory;
	}
	use->user_count = count;
}
