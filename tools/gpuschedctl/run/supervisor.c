// SPDX-License-Identifier: MIT
/* The owner of the claim, which holds it for as long as anything of the command lives. */
#include <errno.h>
#include <gpusched/status.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>
#include "../ctl.h"
#include "../process.h"
#include "common/util.h"
#include "enclosure.h"
#include "run.h"

#define SECOND_NS 1000000000ULL
/* From SIGTERM to SIGKILL, for what the command leaves behind. */
#define LEFTOVER_GRACE_NS (2 * SECOND_NS)
/* How often to look again for processes to kill, or for a broker that has gone. */
#define KILL_INTERVAL_MS 20
#define REATTACH_INTERVAL_MS 1000

struct supervisor {
	const struct run *run;
	struct gpusched_claim *claim;
	struct enclosure enclosure;
	int signals;
	pid_t command; /* 0 once it has been reaped */
	int status;
	uint64_t kill_at; /* 0 until the descendants have been told to end */
	bool yield_passed;
	bool evicted;
	bool detached; /* from the arbiter */
};

bool stderr_has_room(void)
{
	struct pollfd log = { .fd = STDERR_FILENO, .events = POLLOUT };

	return poll(&log, 1, 0) > 0;
}

/* On a terminal, a wait that a person would notice gets a word of explanation. */
static int wait_and_explain(const struct run *run, struct gpusched_claim **claim)
{
	uint64_t patience = monotonic_ns() + SECOND_NS;
	struct gpusched_claim_state state;
	int err;

	if (run->deadline <= patience || !isatty(STDERR_FILENO))
		return gpusched_claim_acquire(&run->claim, run->deadline, claim);
	check(gpusched_claim_submit(&run->claim, claim));
	err = gpusched_claim_wait(*claim, patience);
	if (err != -ETIMEDOUT)
		return err;
	if (gpusched_claim_inspect(*claim, &state) == GPUSCHED_WAITING)
		say("claim %llu waits: %s", state.id, gpusched_why_text(state.why));
	return gpusched_claim_wait(*claim, run->deadline);
}

/* Until the grant, signals act on us as they would on flock(1), and so does the wrapper's death. */
static struct gpusched_claim *acquire(const struct run *run, pid_t wrapper)
{
	struct gpusched_claim *claim = NULL;
	int err;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() != wrapper)
		exit(EXIT_RUN_FAILED);
	sigprocmask(SIG_SETMASK, &run->callers_mask, NULL);
	err = wait_and_explain(run, &claim);
	if (err) {
		say("%s", gpusched_last_error());
		gpusched_claim_release(claim);
		exit(err == -EAGAIN || err == -ETIMEDOUT ? run->refusal_status : EXIT_RUN_FAILED);
	}
	if (gpusched_claim_notice(claim))
		say("%s", gpusched_claim_notice(claim));
	return claim;
}

static noreturn void become_command(const struct supervisor *self, pid_t parent)
{
	char **command = self->run->command;
	int cause;

	/* The claim ends with the supervisor, so the command must too. */
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() != parent)
		_exit(EXIT_RUN_FAILED);
	if (enclosure_enter(&self->enclosure)) {
		say("%s", gpusched_last_error());
		_exit(EXIT_RUN_FAILED);
	}
	sigprocmask(SIG_SETMASK, &self->run->callers_mask, NULL);
	execvp(command[0], command);
	cause = errno;
	say("can't run '%s': %m", command[0]);
	_exit(cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_EXECUTE);
}

static noreturn void give_up(struct supervisor *self, const char *cause)
{
	say("can't start the command: %s", cause);
	enclosure_close(&self->enclosure);
	gpusched_claim_release(self->claim);
	exit(EXIT_RUN_FAILED);
}

static void start_command(struct supervisor *self, pid_t wrapper)
{
	pid_t parent = getpid();
	sigset_t signals;

	sigfillset(&signals);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	prctl(PR_SET_PDEATHSIG, 0);
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	kill(wrapper, SIGNAL_GRANTED);
	if (enclosure_open(&self->enclosure, self->claim))
		give_up(self, gpusched_last_error());
	relayed_signals(&signals);
	self->signals = signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC);
	self->command = self->signals < 0 ? -1 : fork();
	if (self->command < 0)
		give_up(self, strerror(errno));
	if (!self->command)
		become_command(self, parent);
	/* Out of reach of a SIGKILL to the job's group, which a daemon of the command would
	 * survive. */
	setpgid(0, 0);
}

static void end_descendants(struct supervisor *self, uint64_t grace_ns)
{
	uint64_t kill_at = monotonic_ns() + grace_ns;

	if (!self->kill_at) {
		signal_descendants(SIGTERM);
		signal_descendants(SIGCONT);
	}
	if (!self->kill_at || kill_at < self->kill_at)
		self->kill_at = kill_at;
}

/* The arbiter kills only us, and then grants the cards. So the rest must be dead before that. */
static void begin_eviction(struct supervisor *self, const struct gpusched_claim_state *state)
{
	uint64_t left = state->kill_ns > state->now_ns ? state->kill_ns - state->now_ns : 0;

	self->evicted = true;
	end_descendants(self, left - min_size(left / 3, 2 * SECOND_NS));
	if (stderr_has_room())
		say("ending the command: %s", gpusched_why_text(state->why));
}

/* A broker that lost its record has given the cards to another. */
static void end_unclaimed_command(struct supervisor *self)
{
	self->evicted = true;
	end_descendants(self, LEFTOVER_GRACE_NS);
	if (stderr_has_room())
		say("ending the command: %s", gpusched_last_error());
}

static void follow_claim(struct supervisor *self)
{
	struct gpusched_claim_state state = { 0 };
	int phase = gpusched_claim_inspect(self->claim, &state);
	bool asked = phase == GPUSCHED_ASKED_TO_YIELD;

	if (!self->evicted && (state.flags & GPUSCHED_STATE_EVICTING || phase == -ECANCELED))
		begin_eviction(self, &state);
	else if (!self->evicted && phase == -ECONNRESET)
		end_unclaimed_command(self);
	if (asked && !self->yield_passed && self->command)
		kill(self->command, self->run->yield_signal);
	self->yield_passed = asked;
	/* A broker that is only down gives no error. After one, the descriptor stays readable. */
	self->detached = phase < 0;
}

static void relay_signals(struct supervisor *self, pid_t wrapper)
{
	struct signalfd_siginfo info;

	while (read(self->signals, &info, sizeof(info)) == sizeof(info)) {
		if (info.ssi_signo == SIGTERM && (pid_t)info.ssi_pid != wrapper) {
			follow_claim(self);
			if (self->evicted)
				continue;
		}
		if (info.ssi_signo != SIGCHLD && self->command)
			kill(self->command, (int)info.ssi_signo);
	}
}

static void renew_lease(const struct supervisor *self)
{
	char requests[64];

	if (read(self->enclosure.renewals, requests, sizeof(requests)) > 0 &&
	    self->run->claim.lease_ns && gpusched_claim_renew(self->claim) && stderr_has_room())
		say("can't renew the lease: %s", gpusched_last_error());
}

/* Gives whether any descendant is left: as a subreaper, we have a child as long as one is. */
static bool reap(struct supervisor *self)
{
	pid_t child;
	int status;

	while ((child = waitpid(-1, &status, WNOHANG | __WALL)) > 0) {
		if (child == self->command) {
			self->command = 0;
			self->status = status;
		}
	}
	return !child;
}

static void serve_once(struct supervisor *self, pid_t wrapper)
{
	enum {
		SIGNALS,
		CLAIM,
		BROKER,
		RENEWALS
	};
	struct pollfd ready[] = {
		[SIGNALS] = { .fd = self->signals, .events = POLLIN },
		[CLAIM] = { .fd = self->detached ? -1 : gpusched_claim_fd(self->claim),
			    .events = POLLIN },
		[BROKER] = { .fd = gpusched_broker_fd(self->enclosure.broker), .events = POLLIN },
		[RENEWALS] = { .fd = self->enclosure.renewals, .events = POLLIN },
	};
	int timeout = self->kill_at ? KILL_INTERVAL_MS : self->detached ? REATTACH_INTERVAL_MS : -1;
	int count = poll(ready, ARRAY_SIZE(ready), timeout);

	if (ready[SIGNALS].revents)
		relay_signals(self, wrapper);
	if (ready[CLAIM].revents || (!count && !self->kill_at))
		follow_claim(self);
	if (ready[BROKER].revents)
		gpusched_broker_dispatch(self->enclosure.broker, 0);
	if (ready[RENEWALS].revents)
		renew_lease(self);
}

void supervise(const struct run *run, pid_t wrapper)
{
	struct supervisor self = { .run = run };

	/* A name of its own, so that `killall gpuschedctl` leaves the claims standing. */
	prctl(PR_SET_NAME, SUPERVISOR_NAME);
	self.claim = acquire(run, wrapper);
	start_command(&self, wrapper);
	while (reap(&self)) {
		if (!self.command)
			end_descendants(&self, LEFTOVER_GRACE_NS);
		if (self.kill_at && monotonic_ns() >= self.kill_at)
			signal_descendants(SIGKILL);
		serve_once(&self, wrapper);
	}
	enclosure_close(&self.enclosure);
	/* A command that was killed ends the claim by our own death, so that it counts as one. */
	if (WIFEXITED(self.status))
		gpusched_claim_release(self.claim);
	exit_like(self.status);
}
