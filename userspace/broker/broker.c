// SPDX-License-Identifier: MIT
/* A broker's start, its loop and its end. */
#include "broker/broker.h"

#include <grp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/timerfd.h>
#include <unistd.h>
#include "claims/card.h"
#include "claims/checksum.h"
#include "common/sized.h"
#include "common/util.h"

#define KNOWN_FLAGS (2 * GPUSCHED_BROKER_ON_DEMAND - 1)
#define CHORE_INTERVAL SECOND
#define QUICK_CHORE_INTERVAL (100 * MILLISECOND)
#define DEFAULT_IDLE_TIME (60 * SECOND)

int broker_watch(struct gpusched_broker *broker, struct source *source)
{
	struct epoll_event readable = { .events = EPOLLIN, .data.ptr = source };

	if (epoll_ctl(broker->epoll, EPOLL_CTL_ADD, source->fd, &readable) != 0)
		return fail(errno, "the broker can't watch a descriptor: %m");
	return 0;
}

/* Closing is not enough: a client has its own copy of a pidfd, and a child may have any. */
void broker_unwatch(struct gpusched_broker *broker, struct source *source)
{
	if (source->fd >= 0 && broker->epoll >= 0)
		epoll_ctl(broker->epoll, EPOLL_CTL_DEL, source->fd, NULL);
	close_once(&source->fd);
}

static bool is_busy(const struct gpusched_broker *broker)
{
	return broker->core.num_claims || !TAILQ_EMPTY(&broker->listeners);
}

/* A clean-up script must not make room for a second broker, or wipe the record of holders. */
static void restore_deleted_files(struct gpusched_broker *broker)
{
	bool socket_gone = listener_was_deleted(broker);
	bool state_gone = broker->state.image && state_was_deleted(&broker->state);

	if (!socket_gone && !state_gone)
		return;
	if ((broker->flags & GPUSCHED_BROKER_ON_DEMAND) && !is_busy(broker)) {
		broker->finished = true;
		return;
	}
	if (listener_prepare(broker) != 0)
		return;
	if (state_gone)
		state_write_anew(&broker->state);
	if (socket_gone)
		listener_bind(broker);
}

static void do_chores(struct gpusched_broker *broker)
{
	listener_pause(broker, false);
	check_lifelines(broker);
	restore_deleted_files(broker);
	broker->settings_changed |= broker->cards_used;
	broker->cards_used = broker->core.holders.head;
	if ((broker->flags & GPUSCHED_BROKER_ON_DEMAND) && !is_busy(broker) &&
	    broker->now - broker->last_busy >= broker->idle_ns)
		broker->finished = true;
	broker->next_chores =
		broker->now + (broker->unwatched_count ? QUICK_CHORE_INTERVAL : CHORE_INTERVAL);
}

static void on_timer(struct gpusched_broker *broker, struct source *source __attribute__((unused)))
{
	broker->timer_setting = GPUSCHED_FOREVER;
	gs_tick(&broker->core, broker->now);
	if (broker->now >= broker->next_chores)
		do_chores(broker);
}

/* The timer is only ever brought forward: an early firing is cheaper than setting it each time. */
static void finish_round(struct gpusched_broker *broker)
{
	uint64_t wake = earlier(broker->core.wake_ns, broker->next_chores);

	clients_free_retired(broker);
	if (is_busy(broker))
		broker->last_busy = broker->now;
	if (wake < broker->timer_setting) {
		timer_set(broker->timer.fd, wake);
		broker->timer_setting = wake;
	}
}

int gpusched_broker_dispatch(struct gpusched_broker *broker, int timeout_ms)
{
	struct epoll_event events[64];
	int count = epoll_wait(broker->epoll, events, ARRAY_SIZE(events), timeout_ms);

	if (count < 0)
		return errno == EINTR ? 0 : fail(errno, "the broker can't wait: %m");
	for (int i = 0; i < count; i++) {
		struct source *source = events[i].data.ptr;

		broker->now = monotonic_ns();
		if (source->fd >= 0)
			source->ready(broker, source);
		broker_commit(broker, NULL);
	}
	finish_round(broker);
	broker->finished &= !is_busy(broker);
	return broker->finished;
}

int gpusched_broker_fd(const struct gpusched_broker *broker)
{
	return broker->epoll;
}

static int add_cards(struct gpusched_broker *broker, const struct gpusched_broker_options *options)
{
	for (size_t i = 0; i < options->card_count; i++) {
		struct gpusched_card_entry entry;
		int error;

		card_to_entry(&options->cards[i], &entry);
		entry.id = broker->flags & GPUSCHED_BROKER_KEEP_IDS ? options->cards[i].id : i;
		entry.died_ns = options->cards[i].last_holder_died ? broker->now : 0;
		error = gs_card_restore(&broker->core, &entry, broker->now);
		if (error)
			return fail(-error, "the broker can't take card %zu of its list: %s", i,
				    strerror(-error));
	}
	return 0;
}

static uint64_t fingerprint(const struct gpusched_broker_options *options)
{
	uint64_t sum = 1;

	for (size_t i = 0; i < options->card_count; i++) {
		struct gpusched_card_entry entry;

		card_to_entry(&options->cards[i], &entry);
		entry.busy_ns = sum;
		sum = checksum(&entry, sizeof(entry));
	}
	return sum;
}

/* The recorded cards stand while the given ones are the same as before, or a claim is left. */
static int populate(struct gpusched_broker *broker, const struct gpusched_broker_options *options)
{
	uint64_t given = fingerprint(options);
	int error = broker->state.image ? recover(broker) : 0;

	if (error || broker->given_cards == given || broker->core.num_claims)
		return error;
	broker_commit(broker, NULL);
	gs_init(&broker->core, broker_notify);
	broker->given_cards = given;
	broker->customized = false;
	broker->settings_changed = true;
	return add_cards(broker, options);
}

static int find_group(const char *name, gid_t *id)
{
	struct group entry, *found = NULL;
	size_t size = MIB;
	char *buffer = malloc(size);

	if (buffer)
		getgrnam_r(name, &entry, buffer, size, &found);
	free(buffer);
	if (!found)
		return fail(ENOENT, "there is no group named %s", name);
	*id = entry.gr_gid;
	return 0;
}

static int take_options(struct gpusched_broker *broker,
			const struct gpusched_broker_options *options)
{
	if ((options->flags & ~KNOWN_FLAGS) || options->mode > 0777 || !options->socket ||
	    !*options->socket || (options->card_count && !options->cards))
		return fail(EINVAL, "a broker needs a socket's path, a valid mode and known flags");
	if (options->card_count > GPUSCHED_MAX_CARDS)
		return fail(ENOSPC, "a broker takes at most %d cards", GPUSCHED_MAX_CARDS);
	broker->flags = options->flags;
	broker->mode = options->mode ?: options->flags & GPUSCHED_BROKER_ON_DEMAND ? 0600 : 0660;
	broker->idle_ns = options->idle_ns ?: DEFAULT_IDLE_TIME;
	broker->path = strdup(options->socket);
	if (asprintf(&broker->state.path, "%s.state", options->socket) < 0)
		broker->state.path = NULL;
	if (asprintf(&broker->lifeline_path, "%s.owners", options->socket) < 0)
		broker->lifeline_path = NULL;
	if (!broker->path || !broker->state.path || !broker->lifeline_path)
		return fail(ENOMEM, "out of memory for a broker");
	return options->group ? find_group(options->group, &broker->group) : 0;
}

static void look_at_self(struct gpusched_broker *broker)
{
	int pidfd = open_pidfd(getpid());
	struct rlimit files = { .rlim_cur = 1024 };
	struct pid_chain chain;

	if (pidfd >= 0 && pidfd_chain(pidfd, &chain))
		broker->pid_level = chain.levels - 1;
	close_once(&pidfd);
	getrlimit(RLIMIT_NOFILE, &files);
	broker->descriptor_limit = files.rlim_cur;
	broker->uid = geteuid();
	broker->pid_namespace = own_namespace("pid");
	broker->user_namespace = own_namespace("user");
}

static struct gpusched_broker *broker_new(void)
{
	struct gpusched_broker *broker = calloc(1, sizeof(*broker));

	if (!broker)
		return NULL;
	gs_init(&broker->core, broker_notify);
	TAILQ_INIT(&broker->clients);
	TAILQ_INIT(&broker->listeners);
	TAILQ_INIT(&broker->retired);
	TAILQ_INIT(&broker->changed);
	broker->group = (gid_t)-1;
	broker->epoll = -1;
	broker->named.fd = -1;
	broker->abstract.fd = -1;
	broker->state.fd = -1;
	broker->timer = (struct source){ -1, on_timer };
	broker->timer_setting = GPUSCHED_FOREVER;
	broker->now = monotonic_ns();
	broker->last_busy = broker->now;
	broker->next_chores = broker->now + QUICK_CHORE_INTERVAL;
	look_at_self(broker);
	return broker;
}

static int start(struct gpusched_broker *broker, const struct gpusched_broker_options *options)
{
	int error;

	broker->epoll = epoll_create1(EPOLL_CLOEXEC);
	broker->timer.fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
	if (broker->epoll < 0 || broker->timer.fd < 0)
		return fail(errno, "the broker can't make its descriptors: %m");
	error = broker_watch(broker, &broker->timer);
	if (!error)
		error = listener_prepare(broker);
	if (!error && (broker->flags & GPUSCHED_BROKER_RECORD))
		error = state_open(&broker->state);
	if (!error)
		error = populate(broker, options);
	return error ? error : listener_open(broker);
}

/* Leaves the claims as they are recorded. */
static void broker_free(struct gpusched_broker *broker, bool keep_socket, bool keep_state)
{
	struct client *client;

	listener_close(broker, keep_socket);
	while ((client = TAILQ_FIRST(&broker->clients))) {
		free(client->claim);
		client->claim = NULL;
		client_retire(broker, client, GPUSCHED_WHY_NONE);
	}
	clients_free_retired(broker);
	if (broker->state.image && !keep_socket && !state_was_deleted(&broker->state))
		unlink(broker->lifeline_path);
	state_close(&broker->state, keep_state);
	if ((broker->flags & GPUSCHED_BROKER_ON_DEMAND) && !keep_state &&
	    strchr(broker->path, '/')) {
		*strrchr(broker->path, '/') = '\0';
		rmdir(broker->path);
	}
	close_once(&broker->timer.fd);
	close_once(&broker->epoll);
	free(broker->lifeline_path);
	free(broker->path);
	free(broker);
}

int gpusched_broker_open(const struct gpusched_broker_options *given,
			 struct gpusched_broker **result)
{
	struct gpusched_broker_options options;
	struct gpusched_broker *broker;
	int error = copy_sized(&options, sizeof(options), given, "gpusched_broker_options");

	*result = NULL;
	if (error)
		return error;
	broker = broker_new();
	if (!broker)
		return fail(ENOMEM, "out of memory for a broker");
	error = take_options(broker, &options);
	if (!error)
		error = start(broker, &options);
	if (error) {
		broker_free(broker, true, !broker->state.image || state_settings(&broker->state));
		return error;
	}
	broker_commit(broker, NULL);
	finish_round(broker);
	*result = broker;
	return 0;
}

void gpusched_broker_close(struct gpusched_broker *broker)
{
	bool claims_left;

	if (!broker)
		return;
	claims_left = broker->state.image && broker->core.num_claims;
	broker->now = monotonic_ns();
	record_settings(broker);
	broker_free(broker, claims_left, claims_left || broker->customized);
}
