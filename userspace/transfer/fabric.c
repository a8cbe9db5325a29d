// SPDX-License-Identifier: MIT
/* Loading libfabric, and choosing and opening a provider. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include "common/error.h"
#include "transfer/endpoint.h"
#include "transfer/handshake.h"
#include "transfer/symbols.h"
#include "transfer/text.h"

#define HEADER_VERSION FI_VERSION(FI_MAJOR_VERSION, FI_MINOR_VERSION)

/* Written once, under @loading. */
static pthread_once_t loading = PTHREAD_ONCE_INIT;
static char load_error[256];
static struct {
	DECLARE_SYMBOL(fi_version);
	DECLARE_SYMBOL(fi_getinfo);
	DECLARE_SYMBOL(fi_dupinfo);
	DECLARE_SYMBOL(fi_freeinfo);
	DECLARE_SYMBOL(fi_fabric);
	DECLARE_SYMBOL(fi_strerror);
} api;

/* The PSM libraries that libfabric may link take over these signals as they load. */
static void *open_keeping_handlers(const char *file)
{
	static const int signals[] = { SIGINT, SIGTERM, SIGSEGV, SIGBUS, SIGILL, SIGABRT };
	struct sigaction handlers[ARRAY_SIZE(signals)];
	void *library;

	for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
		sigaction(signals[i], NULL, &handlers[i]);
	library = dlopen(file, RTLD_NOW);
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
		sigaction(signals[i], &handlers[i], NULL);
	return library;
}

static void load(void)
{
	void *library = open_keeping_handlers("libfabric.so.1");

	if (!library || !FIND_SYMBOL(api, library, fi_version) ||
	    !FIND_SYMBOL(api, library, fi_getinfo) || !FIND_SYMBOL(api, library, fi_dupinfo) ||
	    !FIND_SYMBOL(api, library, fi_freeinfo) || !FIND_SYMBOL(api, library, fi_fabric) ||
	    !FIND_SYMBOL(api, library, fi_strerror))
		snprintf(load_error, sizeof(load_error), "%s", dlerror());
}

int fabric_failure(int code, const char *task, ssize_t status)
{
	return fail(code, "libfabric could not %s: %s", task, api.fi_strerror(-status));
}

static struct fi_info *make_hints(const char *provider)
{
	struct fi_info *hints = api.fi_dupinfo(NULL);

	if (!hints)
		return NULL;
	hints->caps = FI_TAGGED | FI_REMOTE_COMM;
	hints->mode = FI_CONTEXT | FI_CONTEXT2;
	hints->ep_attr->type = FI_EP_RDM;
	hints->ep_attr->max_msg_size = PIECE_BYTES;
	hints->tx_attr->msg_order = FI_ORDER_SAS;
	hints->rx_attr->msg_order = FI_ORDER_SAS;
	hints->domain_attr->threading = FI_THREAD_DOMAIN;
	hints->domain_attr->data_progress = FI_PROGRESS_MANUAL;
	hints->domain_attr->resource_mgmt = FI_RM_ENABLED;
	hints->domain_attr->mr_mode =
		FI_MR_LOCAL | FI_MR_ALLOCATED | FI_MR_VIRT_ADDR | FI_MR_PROV_KEY | FI_MR_ENDPOINT;
	hints->fabric_attr->prov_name = *provider ? strdup(provider) : NULL;
	return hints;
}

static bool is_usable(const struct fi_info *info, bool bound)
{
	const int per_endpoint = FI_MR_LOCAL | FI_MR_ENDPOINT;
	uint32_t format = info->addr_format;

	if ((info->domain_attr->mr_mode & per_endpoint) == per_endpoint)
		return false;
	/* Without our address, a provider that uses IP would listen wherever it liked. */
	return bound || (format != FI_SOCKADDR && format != FI_SOCKADDR_IN &&
			 format != FI_SOCKADDR_IN6 && format != FI_SOCKADDR_IB);
}

static struct fi_info *first_usable(const char *host, const struct fi_info *hints)
{
	uint32_t version = min_size(api.fi_version(), HEADER_VERSION);
	struct fi_info *all, *chosen = NULL;

	if (api.fi_getinfo(version, host, NULL, host ? FI_SOURCE : 0, hints, &all))
		return NULL;
	for (struct fi_info *info = all; info && !chosen; info = info->next)
		if (is_usable(info, host))
			chosen = api.fi_dupinfo(info);
	api.fi_freeinfo(all);
	return chosen;
}

static struct fi_info *find_provider(const char *host, struct fi_info *hints)
{
	struct fi_info *info = first_usable(host, hints);

#ifdef HAVE_UNIFIED_PROGRESS
	/* Our one lock covers control calls too, so the same provider can drop its own. */
	if (info && api.fi_version() >= FI_VERSION(1, 21)) {
		struct fi_info *unified;

		hints->domain_attr->control_progress = FI_PROGRESS_CONTROL_UNIFIED;
		unified = first_usable(host, hints);
		if (unified &&
		    !strcmp(unified->fabric_attr->prov_name, info->fabric_attr->prov_name)) {
			api.fi_freeinfo(info);
			return unified;
		}
		api.fi_freeinfo(unified);
	}
#endif
	return info;
}

static int choose_provider(struct fabric *fabric, const char *host, const char *provider)
{
	struct fi_info *hints = make_hints(provider);
	const char *named = *provider ? provider : getenv("FI_PROVIDER");

	if (!hints)
		return fail(ENOMEM, "no memory for libfabric");
	fabric->info = find_provider(host, hints);
	if (!fabric->info && named)
		fabric->info = find_provider(NULL, hints);
	api.fi_freeinfo(hints);
	if (fabric->info)
		return 0;
	if (named)
		return fail(ENODEV, "libfabric has no provider \"%s\" that can serve %s",
			    printable(named).text, host);
	return fail(ENODEV, "libfabric has no provider that can serve %s", host);
}

/*
 * Before 1.18, closing a tcp endpoint that has received part of a large message
 * dereferences NULL in rxm's handler of cancelled transfers.
 */
static bool crashes_on_cancel(const struct fi_info *info)
{
	return api.fi_version() < FI_VERSION(1, 18) &&
	       !strcmp(info->fabric_attr->prov_name, "tcp;ofi_rxm") &&
	       info->domain_attr->data_progress == FI_PROGRESS_MANUAL;
}

static int open_domain(struct fabric *fabric)
{
	int status = api.fi_fabric(fabric->info->fabric_attr, &fabric->fabric, NULL);

	if (!status)
		status = fi_domain(fabric->fabric, fabric->info, &fabric->domain, NULL);
	if (status)
		return fabric_failure(ENODEV, "open its provider", status);
	fabric->crashes_on_cancel = crashes_on_cancel(fabric->info);
	return fill_random(&fabric->next_key, sizeof(fabric->next_key));
}

int fabric_open(const struct address *address, const char *provider, struct fabric **fabric)
{
	struct fabric *new;
	int error;

	pthread_once(&loading, load);
	if (*load_error)
		return fail(ELIBACC, "transfers between hosts need libfabric: %s", load_error);
	new = calloc(1, sizeof(*new));
	if (!new)
		return fail(ENOMEM, "no memory for libfabric");
	error = choose_provider(new, address_host(address).text, provider);
	if (!error)
		error = open_domain(new);
	if (error)
		fabric_close(new);
	else
		*fabric = new;
	return error;
}

void fabric_close(struct fabric *fabric)
{
	if (!fabric)
		return;
	if (!fabric->has_abandoned_endpoint) {
		close_fid(fabric->domain);
		close_fid(fabric->fabric);
	}
	api.fi_freeinfo(fabric->info);
	free(fabric);
}

/* tcp could do without, but registering costs it little, and so tests cover what RDMA needs. */
int fabric_register(struct fabric *fabric, void *data, size_t size, struct fid_mr **region)
{
	const struct fi_domain_attr *domain = fabric->info->domain_attr;
	uint64_t key = fabric->next_key++;
	int status;

	*region = NULL;
	if (domain->mr_mode & FI_MR_ENDPOINT)
		return 0;
	if (domain->mr_key_size < sizeof(key))
		key &= ((uint64_t)1 << 8 * domain->mr_key_size) - 1;
	status = fi_mr_reg(fabric->domain, data, size, FI_SEND | FI_RECV, 0, key, 0, region, NULL);
	if (!status || !(domain->mr_mode & FI_MR_LOCAL))
		return 0;
	return fabric_failure(ENOMEM, "register memory", status);
}
