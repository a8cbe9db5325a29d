// SPDX-License-Identifier: MIT
/* For a build without libfabric's headers. No fabric opens, so nothing else is reached. */
#include "common/error.h"
#include "transfer/fabric.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

static int absent(void)
{
	return fail(
		ELIBACC,
		"transfers between hosts need libfabric, and gpusched was built without it: build it with libfabric-dev");
}

int fabric_open(const struct address *address, const char *provider, struct fabric **fabric)
{
	return absent();
}

void fabric_close(struct fabric *fabric)
{
}

int endpoint_open(struct fabric *fabric, struct endpoint **endpoint, struct endpoint_name *name)
{
	return absent();
}

void endpoint_stop(struct endpoint *endpoint)
{
}

void endpoint_close(struct endpoint *endpoint)
{
}

int endpoint_progress(struct endpoint *endpoint)
{
	return absent();
}

int endpoint_descriptor(const struct endpoint *endpoint)
{
	return -1;
}

bool endpoint_may_sleep(struct endpoint *endpoint)
{
	return true;
}

int fabric_link_open(struct endpoint *endpoint, const struct endpoint_name *peer_name,
		     unsigned int own_rank, unsigned int peer_rank, struct link **link)
{
	return absent();
}
