/* SPDX-License-Identifier: MIT */
#ifndef CLAIMS_ENVIRONMENT_H
#define CLAIMS_ENVIRONMENT_H

#include <gpusched/claim.h>

/* A variable's value, or @fallback if it is unset or empty. */
const char *environment_or(const char *name, const char *fallback);

/* Sets bit i of @visible if @list, a value of CUDA_VISIBLE_DEVICES, admits cards[i]. */
int visible_cards(const char *list, const struct gpusched_card *cards, size_t count,
		  uint64_t *visible);

#endif
