// SPDX-License-Identifier: MIT
/* Primary contexts, which are the only kind here. */
#include <pthread.h>

#include "sim.h"

/* A key, because the library's thread-local variables are poisoned as shared memory. */
static pthread_key_t current_key;

__attribute__((constructor)) static void create_current_key(void)
{
	pthread_key_create(&current_key, NULL);
}

CUcontext current_context(void)
{
	return pthread_getspecific(current_key);
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device)
{
	CUcontext card;
	CUresult result;

	CARD_CALL(device);
	card = card_at(device);
	result = card->references ? CUDA_SUCCESS : ledger_open(card);
	if (result)
		return result;
	card->references++;
	*context = card;
	return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device)
{
	CUcontext card;

	CARD_CALL(device);
	card = card_at(device);
	if (!card->references)
		return misuse(CUDA_ERROR_INVALID_CONTEXT, "the context is not retained");
	if (--card->references)
		return CUDA_SUCCESS;
	streams_finish_all();
	memory_free_all(card);
	ledger_close(card);
	card->fault = CUDA_SUCCESS;
	card->enabled_peers = 0;
	return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned int *flags, int *active)
{
	CARD_CALL(device);
	*flags = 0;
	*active = card_at(device)->references != 0;
	return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *context)
{
	DRIVER_CALL(NEEDS_INIT);
	*context = current_context();
	return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext context)
{
	DRIVER_CALL(NEEDS_INIT);
	pthread_setspecific(current_key, context);
	return CUDA_SUCCESS;
}

CUresult cuCtxSynchronize(void)
{
	DRIVER_CALL(NEEDS_CONTEXT);
	streams_finish_all();
	return current_context()->fault;
}

CUresult cuCtxEnablePeerAccess(CUcontext peer, unsigned int flags)
{
	CUcontext card;

	DRIVER_CALL(NEEDS_CONTEXT);
	card = current_context();
	if (flags || !peer || !peer->references)
		return misuse(CUDA_ERROR_INVALID_VALUE, "bad flags, or the peer is not retained");
	if (!settings.peer_access || peer == card)
		return CUDA_ERROR_PEER_ACCESS_UNSUPPORTED;
	if (card->enabled_peers >> peer->number & 1)
		return CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED;
	card->enabled_peers |= 1u << peer->number;
	return CUDA_SUCCESS;
}
