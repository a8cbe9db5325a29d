// SPDX-License-Identifier: MIT
/* Domains, and how threads wait in them. */
#include <poll.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include "common/error.h"
#include "transfer/channel.h"

/*
 * Polling answers sooner than a wake-up, unless it takes the core that the peer
 * needs. So a spell that ends in sleep halves the next, one that pays doubles
 * it, and now and then a long one finds out whether things have changed.
 */
#define MIN_SPIN_NS 2000
#define MAX_SPIN_NS 1000000
#define LONG_SPIN_PERIOD 256

/* Sockets bring only bad news, so a busy domain reads them this seldom. */
#define SOCKET_PERIOD_NS (10 * NS_PER_MS)

int domain_watch(struct gpusched_domain *domain, int descriptor, struct peer *peer)
{
	struct epoll_event event = { .events = EPOLLIN, .data.ptr = peer };

	if (epoll_ctl(domain->events, EPOLL_CTL_ADD, descriptor, &event))
		return fail(errno, "cannot watch a connection: %m");
	return 0;
}

void domain_unwatch(struct gpusched_domain *domain, int descriptor)
{
	if (descriptor >= 0)
		epoll_ctl(domain->events, EPOLL_CTL_DEL, descriptor, NULL);
}

void domain_wake(struct gpusched_domain *domain)
{
	assert_locked(domain);
	pthread_cond_broadcast(&domain->changed);
	if (domain->has_sleeper && !domain->bell_rung) {
		domain->bell_rung = true;
		eventfd_write(domain->bell, 1);
	}
}

/* Events are fetched under the lock, so none can name a peer that has been freed. */
static bool read_sockets(struct gpusched_domain *domain)
{
	struct epoll_event events[64];
	int count = epoll_wait(domain->events, events, ARRAY_SIZE(events), 0);
	bool heard = false;

	for (int i = 0; i < count; i++) {
		if (events[i].data.ptr) {
			peer_read_notices(events[i].data.ptr);
			heard = true;
		}
	}
	return heard;
}

bool domain_progress(struct gpusched_domain *domain, uint64_t now)
{
	bool moved = false;

	assert_locked(domain);
	if (now >= domain->sockets_read_at + SOCKET_PERIOD_NS) {
		domain->sockets_read_at = now;
		moved = read_sockets(domain);
	}
	for (struct gpusched_channel *channel = domain->channels; channel; channel = channel->next)
		moved |= channel_progress(channel);
	if (moved)
		domain_wake(domain);
	return moved;
}

static void follow_sleeper(struct gpusched_domain *domain, uint64_t deadline)
{
	struct timespec until = to_timespec(deadline);

	domain->holder = 0;
	pthread_cond_clockwait(&domain->changed, &domain->lock, CLOCK_MONOTONIC, &until);
	domain->holder = pthread_self();
}

static void sleep_on_events(struct gpusched_domain *domain, uint64_t now, uint64_t deadline)
{
	struct gpusched_channel *channel;
	eventfd_t rings;

	for (channel = domain->channels; channel; channel = channel->next)
		channel_arm(channel);
	if (domain_progress(domain, now))
		return;
	for (channel = domain->channels; channel; channel = channel->next)
		deadline = min_size(deadline, now + channel_sleep_limit(channel));

	domain->has_sleeper = true;
	domain_unlock(domain);
	wait_for_descriptor(domain->events, POLLIN, deadline);
	domain_lock(domain);
	domain->has_sleeper = false;

	if (domain->bell_rung)
		eventfd_read(domain->bell, &rings);
	domain->bell_rung = false;
	domain->sockets_read_at = 0;
	pthread_cond_broadcast(&domain->changed);
}

void domain_idle(struct gpusched_domain *domain, struct spin *spin, uint64_t now, uint64_t deadline)
{
	assert_locked(domain);
	if (domain->has_sleeper) {
		spin->lost = true;
		follow_sleeper(domain, deadline);
		return;
	}
	if (!spin->until)
		spin->until = now + domain->spin_ns;
	if (now < spin->until) {
		domain_unlock(domain);
		domain_lock(domain);
		return;
	}
	spin->lost = true;
	sleep_on_events(domain, now, deadline);
}

void domain_end_spin(struct gpusched_domain *domain, struct spin *spin)
{
	if (spin->lost && ++domain->spins_lost % LONG_SPIN_PERIOD == 0)
		domain->spin_ns = MAX_SPIN_NS;
	else if (spin->lost)
		domain->spin_ns = max_size(domain->spin_ns / 2, MIN_SPIN_NS);
	else if (spin->until)
		domain->spin_ns = min_size(domain->spin_ns * 2, MAX_SPIN_NS);
	*spin = (struct spin){};
}

static void free_domain(struct gpusched_domain *domain)
{
	close_descriptor(&domain->events);
	close_descriptor(&domain->bell);
	free(domain);
}

int gpusched_domain_open(struct gpusched_job *job, struct gpusched_domain **domain)
{
	struct gpusched_domain *new = malloc(sizeof(*new));
	int error;

	if (!new)
		return fail(ENOMEM, "no memory for a domain");
	*new = (struct gpusched_domain){
		.job = job,
		.events = epoll_create1(EPOLL_CLOEXEC),
		.bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.changed = PTHREAD_COND_INITIALIZER,
		.spin_ns = MAX_SPIN_NS,
	};
	if (new->events < 0 || new->bell < 0)
		error = fail(errno, "cannot open a domain: %m");
	else
		error = domain_watch(new, new->bell, NULL);
	if (error) {
		free_domain(new);
		return error;
	}

	pthread_mutex_lock(&job->lock);
	new->next = job->domains;
	job->domains = new;
	pthread_mutex_unlock(&job->lock);
	*domain = new;
	return 0;
}

void gpusched_domain_close(struct gpusched_domain *domain)
{
	struct gpusched_domain **place;

	if (!domain)
		return;
	while (domain->channels)
		gpusched_channel_close(domain->channels);

	pthread_mutex_lock(&domain->job->lock);
	for (place = &domain->job->domains; *place != domain; place = &(*place)->next)
		;
	*place = domain->next;
	pthread_mutex_unlock(&domain->job->lock);

	fabric_close(domain->fabric);
	free_domain(domain);
}
