// SPDX-License-Identifier: MIT
/*
 * A claim's pollable descriptor: an epoll set of the arbiter's descriptor and a
 * timer. The timer covers what sends no notice: the priority file, and a broker
 * that is down.
 */
#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>
#include "claims/claim.h"
#include "common/error.h"
#include "common/util.h"

#define TICK (50 * MILLISECOND)

static uint64_t next_wake(const struct gpusched_claim *claim)
{
	const struct gpusched_arbiter *arbiter = claim->arbiter;
	int phase = claim_phase(claim);
	bool unsettled = claim->report.state.phase == GPUSCHED_PHASE_ENDED ||
			 claim->granted != (claim->report.state.phase == GPUSCHED_PHASE_HELD);

	if (phase != claim->reported || phase < 0)
		return GPUSCHED_NO_WAIT;
	if (!arbiter)
		return GPUSCHED_FOREVER;
	/* The module can't signal that a request to yield was withdrawn. */
	if (unsettled || claim_watches_priority_file(claim) ||
	    (arbiter->address.is_module ? phase == GPUSCHED_ASKED_TO_YIELD : arbiter->fd < 0))
		return monotonic_ns() + TICK;
	return GPUSCHED_FOREVER;
}

void claim_poll_rearm(struct gpusched_claim *claim)
{
	struct epoll_event awaited = { 0 };

	if (claim->poll_fd < 0)
		return;
	timer_set(claim->timer_fd, next_wake(claim));
	if (claim->module_fd < 0)
		return;
	if (!claim->granted)
		awaited.events = EPOLLIN;
	else if (!(claim->report.state.flags & GPUSCHED_STATE_YIELD_ASKED))
		awaited.events = EPOLLPRI;
	epoll_ctl(claim->poll_fd, EPOLL_CTL_MOD, claim->module_fd, &awaited);
}

static bool watch(int poll_fd, int fd)
{
	struct epoll_event readable = { .events = EPOLLIN };

	return fd < 0 || epoll_ctl(poll_fd, EPOLL_CTL_ADD, fd, &readable) == 0;
}

static int open_poll_fd(struct gpusched_claim *claim)
{
	bool on_broker = claim->transport == &broker_transport;
	int error;

	claim->poll_fd = epoll_create1(EPOLL_CLOEXEC);
	claim->timer_fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
	if (claim->poll_fd >= 0 && claim->timer_fd >= 0 && watch(claim->poll_fd, claim->timer_fd) &&
	    watch(claim->poll_fd, on_broker ? claim->arbiter->fd : claim->module_fd)) {
		if (on_broker)
			claim->arbiter->watcher = claim->poll_fd;
		claim_poll_rearm(claim);
		return claim->poll_fd;
	}
	error = fail(errno, "can't make a descriptor for the claim: %m");
	close_once(&claim->poll_fd);
	close_once(&claim->timer_fd);
	return error;
}

int gpusched_claim_fd(struct gpusched_claim *claim)
{
	int fd;

	if (claim->owner != getpid())
		return fail(EPERM,
			    "the claim belongs to the process that this one was forked from");
	pthread_mutex_lock(&claim->lock);
	fd = claim->poll_fd >= 0 ? claim->poll_fd : open_poll_fd(claim);
	pthread_mutex_unlock(&claim->lock);
	return fd;
}
