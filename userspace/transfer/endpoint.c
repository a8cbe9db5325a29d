// SPDX-License-Identifier: MIT
#include "transfer/endpoint.h"

#include <stdlib.h>
#include "common/error.h"
#include "transfer/handshake.h"

#define COMPLETIONS_AT_ONCE 16

static int open_completions(struct endpoint *endpoint)
{
	struct fi_cq_attr attributes = { .format = FI_CQ_FORMAT_MSG, .wait_obj = FI_WAIT_FD };
	struct fid_domain *domain = endpoint->fabric->domain;

	if (!fi_cq_open(domain, &attributes, &endpoint->completions, NULL))
		return fi_control(&endpoint->completions->fid, FI_GETWAIT, &endpoint->descriptor);
	attributes.wait_obj = FI_WAIT_NONE;
	return fi_cq_open(domain, &attributes, &endpoint->completions, NULL);
}

static int enable(struct endpoint *endpoint, struct endpoint_name *name)
{
	struct fi_av_attr attributes = { .type = FI_AV_UNSPEC };
	struct fabric *fabric = endpoint->fabric;
	size_t size = sizeof(name->address) - 1;
	int status = open_completions(endpoint);

	if (!status)
		status = fi_av_open(fabric->domain, &attributes, &endpoint->addresses, NULL);
	if (!status)
		status = fi_endpoint(fabric->domain, fabric->info, &endpoint->ep, NULL);
	if (!status)
		status = fi_ep_bind(endpoint->ep, &endpoint->addresses->fid, 0);
	if (!status)
		status = fi_ep_bind(endpoint->ep, &endpoint->completions->fid, FI_SEND | FI_RECV);
	if (!status)
		status = fi_enable(endpoint->ep);
	if (!status)
		status = fi_getname(&endpoint->ep->fid, name->address, &size);
	return status ? fabric_failure(ENODEV, "open an endpoint", status) : 0;
}

int endpoint_open(struct fabric *fabric, struct endpoint **endpoint, struct endpoint_name *name)
{
	uint64_t tag_format = fabric->info->ep_attr->mem_tag_format;
	struct endpoint *new = malloc(sizeof(*new));
	int error;

	if (!new)
		return fail(ENOMEM, "no memory for an endpoint");
	*new = (struct endpoint){ .fabric = fabric, .descriptor = -1 };
	error = fill_random(&new->tag, sizeof(new->tag));
	if (tag_format) /* its leading zeros are bits that the provider keeps for itself */
		new->tag &= UINT64_MAX >> __builtin_clzll(tag_format);
	*name = (struct endpoint_name){ .tag = new->tag };
	if (!error)
		error = enable(new, name);
	if (error)
		endpoint_close(new);
	else
		*endpoint = new;
	return error;
}

void endpoint_stop(struct endpoint *endpoint)
{
	/* Nothing moves without a call for progress, so leaking it stops it just as well. */
	if (endpoint->pieces_expected && endpoint->fabric->crashes_on_cancel) {
		endpoint->fabric->has_abandoned_endpoint = true;
		*endpoint = (struct endpoint){ .fabric = endpoint->fabric, .descriptor = -1 };
	}
	close_fid(endpoint->ep);
}

void endpoint_close(struct endpoint *endpoint)
{
	endpoint_stop(endpoint);
	close_fid(endpoint->addresses);
	close_fid(endpoint->completions);
	free(endpoint);
}

static void complete(struct operation *operation, size_t length, int error)
{
	if (!operation)
		return;
	operation->state = DONE;
	operation->length = length;
	operation->error = error;
}

int endpoint_progress(struct endpoint *endpoint)
{
	struct fi_cq_msg_entry entries[COMPLETIONS_AT_ONCE];
	ssize_t count = fi_cq_read(endpoint->completions, entries, ARRAY_SIZE(entries));

	if (count == -FI_EAVAIL) {
		struct fi_cq_err_entry failure = {};

		count = fi_cq_readerr(endpoint->completions, &failure, 0);
		if (count > 0) {
			complete(failure.op_context, 0, failure.err ? failure.err : FI_EIO);
			return true;
		}
	}
	if (count < 0 && count != -FI_EAGAIN && count != -FI_EINTR)
		return fabric_failure(EIO, "read completions", count);
	for (ssize_t i = 0; i < count; i++)
		complete(entries[i].op_context, entries[i].len, 0);
	return count > 0;
}

int endpoint_descriptor(const struct endpoint *endpoint)
{
	return endpoint->descriptor;
}

bool endpoint_may_sleep(struct endpoint *endpoint)
{
	struct fid *completions = &endpoint->completions->fid;

	return endpoint->descriptor < 0 ||
	       fi_trywait(endpoint->fabric->fabric, &completions, 1) != -FI_EAGAIN;
}
