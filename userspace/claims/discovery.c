// SPDX-License-Identifier: MIT
/* The CUDA driver gives a card's UUID and memory, and libdrm its render node. */
#include <gpusched/discovery.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xf86drm.h>
#include "claims/card.h"
#include "claims/dynamic.h"
#include "common/error.h"

#define CUDA_ERROR_STUB_LIBRARY 34
#define CUDA_ERROR_NO_DEVICE 100
#define DRM_DEVICES_MAX 256

struct cuda {
	int (*cuInit)(unsigned int flags);
	int (*cuGetErrorString)(int error, const char **text);
	int (*cuDeviceGetCount)(int *count);
	int (*cuDeviceGet)(int *device, int ordinal);
	int (*cuDeviceGetName)(char *name, int size, int device);
	int (*cuDeviceGetUuid_v2)(uint8_t *uuid, int device);
	int (*cuDeviceTotalMem_v2)(size_t *bytes, int device);
	int (*cuDeviceGetPCIBusId)(char *text, int size, int device);
};

struct drm {
	DYNAMIC_FUNCTION(drmGetDevices2);
	DYNAMIC_FUNCTION(drmFreeDevices);
};

struct card_list {
	struct gpusched_card *cards;
	size_t count, capacity;
};

static int append(struct card_list *list, const struct gpusched_card *card)
{
	if (list->count == list->capacity)
		return fail(ENOSPC, "this host has more than %zu cards", list->capacity);
	list->cards[list->count++] = *card;
	return 0;
}

static int cuda_failure(const struct cuda *cuda, const char *step, int error)
{
	const char *text = NULL;

	cuda->cuGetErrorString(error, &text);
	return fail(EIO, "the CUDA driver failed to %s: %s (error %d)", step,
		    text ? text : "no reason given", error);
}

static int add_cuda_card(const struct cuda *cuda, int ordinal, struct card_list *list)
{
	struct gpusched_card card = { .id = GPUSCHED_NO_CARD };
	struct pci_address address;
	char bus_id[32] = "";
	uint8_t uuid[16];
	size_t memory;
	int device;
	int error = cuda->cuDeviceGet(&device, ordinal);

	if (!error)
		error = cuda->cuDeviceGetUuid_v2(uuid, device);
	if (!error)
		error = cuda->cuDeviceTotalMem_v2(&memory, device);
	if (!error)
		error = cuda->cuDeviceGetName(card.name, sizeof(card.name) - 1, device);
	if (error)
		return cuda_failure(cuda, "describe a card", error);

	card.memory = memory;
	card_set_uuid(&card, uuid);
	if (!cuda->cuDeviceGetPCIBusId(bus_id, sizeof(bus_id) - 1, device) &&
	    pci_address_parse(bus_id, &address))
		card_set_pci(&card, &address);
	return append(list, &card);
}

static int ask_cuda(void *library, struct card_list *list)
{
	struct cuda cuda;
	int count, error;

	if (!dynamic_find(library, &cuda, cuInit) ||
	    !dynamic_find(library, &cuda, cuGetErrorString) ||
	    !dynamic_find(library, &cuda, cuDeviceGetCount) ||
	    !dynamic_find(library, &cuda, cuDeviceGet) ||
	    !dynamic_find(library, &cuda, cuDeviceGetName) ||
	    !dynamic_find(library, &cuda, cuDeviceGetUuid_v2) ||
	    !dynamic_find(library, &cuda, cuDeviceTotalMem_v2) ||
	    !dynamic_find(library, &cuda, cuDeviceGetPCIBusId))
		return fail(EIO, "the CUDA driver is too old: %s", dlerror());

	error = cuda.cuInit(0);
	if (error == CUDA_ERROR_NO_DEVICE || error == CUDA_ERROR_STUB_LIBRARY)
		return 0;
	if (error)
		return cuda_failure(&cuda, "start", error);
	error = cuda.cuDeviceGetCount(&count);
	if (error)
		return cuda_failure(&cuda, "count its cards", error);
	for (int ordinal = 0; !error && ordinal < count; ordinal++)
		error = add_cuda_card(&cuda, ordinal, list);
	return error;
}

static uint32_t render_minor(const drmDevice *device)
{
	const char *name;

	if (!(device->available_nodes & (1 << DRM_NODE_RENDER)))
		return 0;
	name = strstr(device->nodes[DRM_NODE_RENDER], DRM_RENDER_MINOR_NAME);
	return name ? (uint32_t)strtoul(name + strlen(DRM_RENDER_MINOR_NAME), NULL, 10) : 0;
}

static int merge_drm_device(const drmDevice *device, unsigned int flags, struct card_list *list)
{
	const drmPciBusInfo *bus = device->businfo.pci;
	struct pci_address address = { bus->domain, bus->bus, bus->dev, bus->func };
	struct gpusched_card card = { .id = GPUSCHED_NO_CARD,
				      .render_minor = render_minor(device) };
	bool known = false;

	card_set_pci(&card, &address);
	for (size_t i = 0; i < list->count; i++) {
		if (strcmp(list->cards[i].pci, card.pci) == 0) {
			list->cards[i].render_minor = card.render_minor;
			known = true;
		}
	}
	if (known || !(flags & GPUSCHED_DISCOVER_DRM_ONLY))
		return 0;
	snprintf(card.name, sizeof(card.name), "PCI device %04x:%04x",
		 device->deviceinfo.pci->vendor_id, device->deviceinfo.pci->device_id);
	return append(list, &card);
}

static int ask_drm(void *library, unsigned int flags, struct card_list *list)
{
	drmDevicePtr devices[DRM_DEVICES_MAX];
	int count, error = 0;
	struct drm drm;

	if (!dynamic_find(library, &drm, drmGetDevices2) ||
	    !dynamic_find(library, &drm, drmFreeDevices))
		return 0;
	/* Without flags libdrm reads no configuration space, which would wake a sleeping card. */
	count = drm.drmGetDevices2(0, devices, DRM_DEVICES_MAX);
	for (int i = 0; !error && i < count; i++)
		if (devices[i]->bustype == DRM_BUS_PCI)
			error = merge_drm_device(devices[i], flags, list);
	if (count > 0)
		drm.drmFreeDevices(devices, count);
	return error;
}

int gpusched_discover(unsigned int flags, struct gpusched_card *cards, size_t capacity)
{
	struct card_list list = { .cards = cards, .capacity = capacity };
	void *library;
	int error = 0;

	if (flags & ~GPUSCHED_DISCOVER_DRM_ONLY)
		return fail(EINVAL, "unknown discovery flags %#x", flags);
	library = dynamic_open("libcuda.so.1");
	if (library) {
		error = ask_cuda(library, &list);
		dlclose(library);
	}
	library = error ? NULL : dynamic_open("libdrm.so.2");
	if (library) {
		error = ask_drm(library, flags, &list);
		dlclose(library);
	}
	return error ? error : (int)list.count;
}
