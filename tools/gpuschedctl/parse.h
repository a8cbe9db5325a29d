/* SPDX-License-Identifier: MIT */
/* Values as they are written on the command line and in the configuration file. */
#ifndef CTL_PARSE_H
#define CTL_PARSE_H

#include <linux/gpusched.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Each gives 0, or -errno with the cause in gpusched_last_error(). */
int parse_number(const char *word, uint64_t least, uint64_t most, uint64_t *number);
int parse_size(const char *word, uint64_t *bytes);
int parse_duration(const char *word, uint64_t *ns);
int parse_priority(const char *word, enum gpusched_priority *priority);
int parse_signal(const char *word, int *signal);

/* Gives the index in @cards of the one that @word names by number, UUID or PCI address. */
int parse_card(const char *word, const struct gpusched_card_entry *cards, size_t count);

/* An address may lack its domain, or have nvidia-smi's eight digits for it. */
bool same_pci_address(const char *a, const char *b);

const char *priority_name(uint32_t priority);

#endif
