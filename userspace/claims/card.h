/* SPDX-License-Identifier: MIT */
#ifndef CLAIMS_CARD_H
#define CLAIMS_CARD_H

#include <gpusched/status.h>

struct pci_address {
	uint32_t domain, bus, device, function;
};

void card_set_uuid(struct gpusched_card *card, const uint8_t bytes[16]);
void card_set_pci(struct gpusched_card *card, const struct pci_address *address);
bool pci_address_parse(const char *text, struct pci_address *address);
void card_to_entry(const struct gpusched_card *card, struct gpusched_card_entry *entry);

#endif
