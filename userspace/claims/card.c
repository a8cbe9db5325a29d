// SPDX-License-Identifier: MIT
/* The text forms of a card's identity, and virtual cards. */
#include "claims/card.h"

#include <ctype.h>
#include <gpusched/discovery.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include "common/util.h"

void card_set_uuid(struct gpusched_card *card, const uint8_t bytes[16])
{
	static const char digits[] = "0123456789abcdef";
	char *text = stpcpy(card->uuid, "GPU-");

	for (int i = 0; i < 16; i++) {
		if (i == 4 || i == 6 || i == 8 || i == 10)
			*text++ = '-';
		*text++ = digits[bytes[i] >> 4];
		*text++ = digits[bytes[i] & 15];
	}
	*text = '\0';
	memcpy(card->uuid_bytes, bytes, sizeof(card->uuid_bytes));
	card->has_uuid = true;
}

void card_set_pci(struct gpusched_card *card, const struct pci_address *address)
{
	snprintf(card->pci, sizeof(card->pci), "%04x:%02x:%02x.%x", address->domain,
		 address->bus & 0xff, address->device & 0x1f, address->function & 7);
}

static bool parse_part(const char **text, char end, uint32_t limit, uint32_t *value)
{
	unsigned long long parsed;
	char *rest;

	if (!isxdigit((unsigned char)**text))
		return false;
	parsed = strtoull(*text, &rest, 16);
	if (*rest != end || parsed > limit)
		return false;
	*value = (uint32_t)parsed;
	*text = rest + 1;
	return true;
}

bool pci_address_parse(const char *text, struct pci_address *address)
{
	return parse_part(&text, ':', UINT32_MAX, &address->domain) &&
	       parse_part(&text, ':', 0xff, &address->bus) &&
	       parse_part(&text, '.', 0x1f, &address->device) &&
	       parse_part(&text, '\0', 7, &address->function);
}

void gpusched_virtual_card(uint32_t index, struct gpusched_card *card)
{
	uint8_t uuid[16] = { 'v', 'i', 'r', 't', 0, 0, 0x80, 0, 0x80 };

	for (int i = 0; i < 4; i++)
		uuid[15 - i] = (uint8_t)(index >> (8 * i));
	*card = (struct gpusched_card){
		.id = index,
		.is_virtual = true,
		.memory = 16 * GIB,
		.name = "Virtual GPU",
	};
	card_set_uuid(card, uuid);
}

static void copy_text(char *to, const char *from, size_t size)
{
	memcpy(to, from, strnlen(from, size - 1));
}

void card_to_entry(const struct gpusched_card *card, struct gpusched_card_entry *entry)
{
	struct gpusched_card named = *card;

	*entry = (struct gpusched_card_entry){
		.size = sizeof(*entry),
		.memory = card->memory,
		.render_minor = card->render_minor,
	};
	if (card->is_virtual)
		entry->flags = GPUSCHED_CARD_VIRTUAL;
	else if (card->has_uuid)
		entry->flags = GPUSCHED_CARD_CUDA;
	if (card->has_uuid)
		card_set_uuid(&named, card->uuid_bytes);
	copy_text(entry->uuid, named.uuid, sizeof(entry->uuid));
	copy_text(entry->pci, card->pci, sizeof(entry->pci));
	copy_text(entry->name, card->name, sizeof(entry->name));
}

/* Takes 32 hex digits, with any dashes, after an optional "GPU-" or "MIG-". */
static bool parse_uuid(const char *text, uint8_t bytes[16])
{
	int digits = 0;

	if (strncmp(text, "GPU-", 4) == 0 || strncmp(text, "MIG-", 4) == 0)
		text += 4;
	for (; *text; text++) {
		int digit = *text | 0x20;

		if (*text == '-')
			continue;
		if (digits == 32 || !isxdigit((unsigned char)*text))
			return false;
		digit -= digit > '9' ? 'a' - 10 : '0';
		bytes[digits / 2] = (uint8_t)(bytes[digits / 2] << 4 | digit);
		digits++;
	}
	return digits == 32;
}

void gpusched_card_from_entry(const struct gpusched_card_entry *entry, struct gpusched_card *card)
{
	uint8_t uuid[16] = { 0 };

	*card = (struct gpusched_card){
		.id = entry->id,
		.is_virtual = entry->flags & GPUSCHED_CARD_VIRTUAL,
		.memory = entry->memory,
		.render_minor = entry->render_minor,
	};
	copy_text(card->uuid, entry->uuid, sizeof(card->uuid));
	copy_text(card->pci, entry->pci, sizeof(card->pci));
	copy_text(card->name, entry->name, sizeof(card->name));
	if (parse_uuid(card->uuid, uuid))
		card_set_uuid(card, uuid);
}
