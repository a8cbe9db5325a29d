// SPDX-License-Identifier: MIT
#include "transfer/loan.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>
#include "common/error.h"
#include "transfer/inbox.h"

static bool make_room(struct loans *loans)
{
	uint32_t room = max_size(2 * loans->room, 16);
	struct loan **all;

	if (loans->count < loans->room)
		return true;
	all = reallocarray(loans->all, room, sizeof(void *));
	if (!all)
		return false;
	loans->all = all;
	loans->room = room;
	return true;
}

int loans_add(struct loans *loans, const struct source *source, uint32_t borrower, const char *name,
	      struct loan **loan)
{
	size_t name_size = strlen(name) + 1;
	struct loan *new = malloc(sizeof(*new) + name_size);

	if (!new || !make_room(loans))
		goto no_memory;
	*new = (struct loan){ new->text, loans->count, borrower, *source };
	memcpy(new->text, name, name_size);
	if (borrower == ANY_SENDER) {
		if (!tsearch(new, &loans->published, compare_named))
			goto no_memory;
		loans->published_count++;
	}
	*loan = loans->all[loans->count++] = new;
	return 0;

no_memory:
	free(new);
	return fail(ENOMEM, "no memory to record a buffer");
}

const struct loan *loans_find_published(const struct loans *loans, const char *name)
{
	struct loan **found = tfind(&name, &loans->published, compare_named);

	return found ? *found : NULL;
}

void loans_clear(struct loans *loans)
{
	forget_names(&loans->published);
	while (loans->count)
		free(loans->all[--loans->count]);
	free(loans->all);
	*loans = (struct loans){};
}
