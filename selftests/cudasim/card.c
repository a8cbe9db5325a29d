// SPDX-License-Identifier: MIT
/* The cards that a process sees, and their properties. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sim.h"

#define PCI_DOMAIN 0xc0da

static struct CUctx_st cards[MAX_CARDS];
static int visible_cards;

CUcontext card_at(CUdevice ordinal)
{
	return ordinal >= 0 && ordinal < visible_cards ? &cards[ordinal] : NULL;
}

/* Whether an entry of CUDA_VISIBLE_DEVICES is the card's number, or starts its UUID. */
static bool names_card(const char *entry, size_t length, unsigned int number)
{
	char name[64];

	if ((size_t)snprintf(name, sizeof(name), "%u", number) == length &&
	    !strncmp(entry, name, length))
		return true;
	snprintf(name, sizeof(name), "GPU-c0da51%02x-0000-0000-0000-000000000000", number);
	return length > strlen("GPU-") && !strncmp(entry, name, length);
}

static void show_card(unsigned int number)
{
	cards[visible_cards++] = (struct CUctx_st){ .number = number, .ledger = -1 };
}

/* The list ends at its first entry that names no card. */
static void show_listed_cards(const char *list)
{
	while (*list && visible_cards < MAX_CARDS) {
		size_t length = strcspn(list, ",");
		unsigned int number = 0;

		while (number < settings.cards && !names_card(list, length, number))
			number++;
		if (number == settings.cards)
			return;
		show_card(number);
		list += length + (list[length] == ',');
	}
}

CUresult cards_init(void)
{
	const char *list = getenv("CUDA_VISIBLE_DEVICES");

	if (list)
		show_listed_cards(list);
	for (unsigned int number = 0; !list && number < settings.cards; number++)
		show_card(number);
	return visible_cards ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE;
}

CUresult cuDeviceGetCount(int *count)
{
	DRIVER_CALL(NEEDS_INIT);
	*count = visible_cards;
	return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal)
{
	CARD_CALL(ordinal);
	*device = ordinal;
	return CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid(CUuuid *uuid, CUdevice device)
{
	CARD_CALL(device);
	*uuid = (CUuuid){ "\xc0\xda\x51" };
	uuid->bytes[3] = (char)cards[device].number;
	return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int size, CUdevice device)
{
	CARD_CALL(device);
	snprintf(name, size, "Simulated card");
	return CUDA_SUCCESS;
}

CUresult cuDeviceGetPCIBusId(char *address, int size, CUdevice device)
{
	CARD_CALL(device);
	snprintf(address, size, "%04X:%02X:00.0", PCI_DOMAIN, cards[device].number);
	return CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem(size_t *bytes, CUdevice device)
{
	CARD_CALL(device);
	*bytes = settings.memory;
	return CUDA_SUCCESS;
}

static int attribute_of(const struct CUctx_st *card, CUdevice_attribute attribute)
{
	switch (attribute) {
	case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT:
		return (int)settings.multiprocessors;
	case CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE:
		return 4 * MIB;
	case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN:
		return MAX_SHARED_BYTES;
	case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
		return 9;
	case CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID:
		return PCI_DOMAIN;
	case CU_DEVICE_ATTRIBUTE_PCI_BUS_ID:
		return (int)card->number;
	case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR:
	case CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID:
	case CU_DEVICE_ATTRIBUTE_INTEGRATED:
		return 0;
	default:
		return -1;
	}
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device)
{
	CARD_CALL(device);
	*value = attribute_of(&cards[device], attribute);
	if (*value < 0)
		return misuse(CUDA_ERROR_INVALID_VALUE, "attribute %d is not simulated", attribute);
	return CUDA_SUCCESS;
}

CUresult cuDeviceCanAccessPeer(int *can, CUdevice device, CUdevice peer)
{
	CARD_CALL(device);
	if (!card_at(peer))
		return CUDA_ERROR_INVALID_DEVICE;
	*can = settings.peer_access && device != peer;
	return CUDA_SUCCESS;
}
