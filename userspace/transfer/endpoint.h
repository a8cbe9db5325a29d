/* SPDX-License-Identifier: MIT */
/* What the files that call libfabric share. Guarded by the domain's lock. */
#ifndef TRANSFER_ENDPOINT_H
#define TRANSFER_ENDPOINT_H

#include <rdma/fabric.h>
#include <rdma/fi_cm.h>
#include <rdma/fi_domain.h>
#include <rdma/fi_endpoint.h>
#include <rdma/fi_errno.h>
#include <rdma/fi_tagged.h>
#include "transfer/fabric.h"

struct fabric {
	struct fi_info *info;
	struct fid_fabric *fabric;
	struct fid_domain *domain;
	uint64_t next_key;
	bool crashes_on_cancel;
	bool has_abandoned_endpoint;
};

struct endpoint {
	struct fabric *fabric;
	struct fid_ep *ep;
	struct fid_cq *completions;
	struct fid_av *addresses;
	int descriptor;
	uint64_t tag;
	unsigned int pieces_expected;
};

struct operation {
	struct fi_context2 context; /* first, and the provider's to use */
	enum {
		IDLE,
		POSTED,
		DONE
	} state;
	int error;
	size_t length; /* of what was received */
};

/* Leaves @region NULL where the provider has no use for one. */
int fabric_register(struct fabric *fabric, void *data, size_t size, struct fid_mr **region);
int fabric_failure(int code, const char *task, ssize_t status);

#define close_fid(object) ((object) ? (void)fi_close(&(object)->fid) : (void)0, (object) = NULL)

#endif
