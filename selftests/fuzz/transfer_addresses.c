// SPDX-License-Identifier: MIT
/* A job's list of addresses. No name is looked up. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include "transfer/address.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *list = strndup(size ? (const char *)data : "", size);
	const char *cursor = list, *before = list;
	struct address_text entry;
	struct address address;

	for (; address_list_next(&cursor, &entry) > 0; before = cursor) {
		assert(cursor > before && *entry.host && strlen(entry.host) < sizeof(entry.host));
		if (entry.port)
			continue;
		assert(!address_resolve(&entry, &address));
		assert(!strcmp(address.local.sun_path, entry.host));
	}
	free(list);
	return 0;
}
