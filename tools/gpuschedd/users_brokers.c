// SPDX-License-Identifier: MIT
#include "users_brokers.h"

#include <err.h>
#include <glob.h>
#include <gpusched/status.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define POLL_INTERVAL_US 100000

/* One that can't be asked counts as idle: anyone may leave a socket there. */
static bool has_claims(const char *socket)
{
	struct gpusched_status *status = NULL;
	struct gpusched_arbiter *arbiter;
	bool busy = !gpusched_arbiter_open(socket, 0, &arbiter) &&
		    !gpusched_arbiter_is_module(arbiter) &&
		    !gpusched_status_read(arbiter, &status) && status->claim_count;

	gpusched_status_free(status);
	gpusched_arbiter_close(arbiter);
	return busy;
}

static void await_broker(const char *socket)
{
	if (!has_claims(socket))
		return;
	warnx("waiting for the claims at %s to end, so that no card is granted twice", socket);
	while (has_claims(socket))
		usleep(POLL_INTERVAL_US);
}

void await_users_brokers(void)
{
	char pattern[PATH_MAX];
	glob_t found;

	if (gpusched_user_socket(0, pattern, sizeof(pattern)) != 0)
		errx(EXIT_FAILURE, "%s", gpusched_last_error());
	/* The uid ends the folder's name. */
	strrchr(pattern, '/')[-1] = '*';
	if (glob(pattern, 0, NULL, &found) != 0)
		return;
	for (size_t i = 0; i < found.gl_pathc; i++) {
		const char *socket = found.gl_pathv[i];
		const char *uid = strrchr(socket, '-') + 1;

		/* Not the private broker of a `gpuschedctl run`. */
		if (uid[strspn(uid, "0123456789")] == '/')
			await_broker(socket);
	}
	globfree(&found);
}
