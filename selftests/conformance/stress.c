// SPDX-License-Identifier: GPL-2.0
/*
 * 200 processes claim, fork, yield, time out and are killed at random. Each marks
 * its cards in shared memory, and checks that no living process has marked them.
 * A broker is killed and restarted throughout, also while a holder is stopped.
 */
#include <poll.h>
#include <stdatomic.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "suite.h"

#define WORKERS 200
#define CARDS 8
#define QUARTERS 4
#define ROUNDS 24
#define KILLS_PER_ROUND 5
#define GRANTS_PER_ROUND 60

struct board {
	/* The pid that has each worker's marks, and how many quarters of each card those cover. */
	struct {
		_Atomic pid_t pid;
		_Atomic uint8_t quarters[CARDS];
	} marks[WORKERS];
	_Atomic long grants, timeouts, yields, forks, faults;
};

static struct board *board;
static pid_t workers[WORKERS];

ARBITER_WITH_CARDS(stress, CARDS)

static uint32_t below(uint32_t bound)
{
	return (uint32_t)random() % bound;
}

static bool lives(pid_t pid)
{
	int pidfd = (int)syscall(SYS_pidfd_open, pid, 0);
	bool alive = pidfd >= 0 && !is_ready(pidfd, POLLIN, 0);

	close(pidfd);
	return alive;
}

/*
 * The marks are read one by one while others come and go, so an excess is
 * believed only if a second reading finds the same marks.
 */
static bool is_overbooked(uint32_t card)
{
	uint8_t seen[WORKERS];
	int sum = 0;

	for (int w = 0; w < WORKERS; w++)
		sum += seen[w] = board->marks[w].quarters[card];
	if (sum <= QUARTERS)
		return false;
	for (int w = 0; w < WORKERS; w++)
		if (seen[w] && !(lives(board->marks[w].pid) && board->marks[w].quarters[card]))
			sum -= seen[w];
	return sum > QUARTERS;
}

static void unmark(int self)
{
	for (int card = 0; card < CARDS; card++)
		board->marks[self].quarters[card] = 0;
}

static void fault(const char *what)
{
	fprintf(stderr, "# worker %d: %s: %s\n", getpid(), what, gpusched_last_error());
	board->faults++;
}

/* A child that keeps the claim's descriptor for a while, and may outlive its parent. */
static void fork_a_child(void)
{
	if (!fork()) {
		usleep(below(100000));
		_exit(0);
	}
	board->forks++;
}

static void use_cards(int self, struct gpusched_claim *claim)
{
	uint64_t budget = gpusched_claim_budget(claim) ?: CARD_MEMORY;
	size_t count = gpusched_claim_card_count(claim);

	for (size_t i = 0; i < count; i++)
		board->marks[self].quarters[gpusched_claim_card(claim, i)->id] =
			budget * QUARTERS / CARD_MEMORY;
	board->grants++;
	if (!below(30))
		fork_a_child();
	usleep(below(3000));
	for (size_t i = 0; i < count; i++)
		if (is_overbooked(gpusched_claim_card(claim, i)->id))
			fault("it is not alone on its card");
	if (!below(60))
		_exit(0);
	unmark(self);
}

/* Few are above normal, or they would starve the rest. */
static void claim_once(int self)
{
	uint32_t named = below(CARDS);
	struct gpusched_claim_options *options =
		OPTIONS(.priority = below(6) ? GPUSCHED_NORMAL : (int)below(4) - 1,
			.flags = below(2) ? GPUSCHED_CAN_YIELD : 0, .candidates = &named);
	uint64_t deadline = monotonic_ns() + (below(4) ? PATIENCE : below(50) * MILLISECOND);
	struct gpusched_claim *claim;
	int err;

	options->memory = below(3) ? 0 : (1 + below(QUARTERS)) * (CARD_MEMORY / QUARTERS);
	options->candidate_count = !below(5);
	if (!options->candidate_count)
		options->min_cards = below(25) ? 1 + !below(4) : GPUSCHED_EVERY_CARD;
	err = gpusched_claim_acquire(options, deadline, &claim);
	while (!err) {
		use_cards(self, claim);
		if (!gpusched_claim_should_yield(claim) && below(20))
			break;
		board->yields++;
		err = gpusched_claim_yield(claim, deadline);
	}
	/* On a crowded machine, a restart may take longer than the library waits for one. */
	if (err == -ETIMEDOUT)
		board->timeouts++;
	else if (err && (rig.is_module || (err != -ECONNRESET && err != -ECONNREFUSED)))
		fault("a claim failed");
	gpusched_claim_release(claim);
}

static void start_worker(int self)
{
	unsigned int seed = below(UINT32_MAX);

	unmark(self);
	workers[self] = fork();
	must(workers[self] >= 0);
	if (workers[self])
		return;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	signal(SIGCHLD, SIG_IGN);
	/* So that the broker and the test keep up with 200 of them. */
	setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + 5);
	srandom(seed);
	board->marks[self].pid = getpid();
	for (;;)
		claim_once(self);
}

static void check_ending(int status)
{
	must(WIFEXITED(status) ? !WEXITSTATUS(status) : WTERMSIG(status) == SIGKILL);
}

/* Also reaps the children that dead workers have left to the test. */
static void replace_the_dead(void)
{
	int status;
	pid_t pid;

	while ((pid = waitpid(-1, &status, WNOHANG)) > 0) {
		must(pid != rig.broker.pid);
		check_ending(status);
		for (int w = 0; w < WORKERS; w++)
			if (workers[w] == pid)
				start_worker(w);
	}
}

static bool has_marks(int worker)
{
	for (int card = 0; card < CARDS; card++)
		if (board->marks[worker].quarters[card])
			return true;
	return false;
}

/* Gives a holder, stopped, or -1 if none was caught. */
static int stop_a_holder(void)
{
	siginfo_t info;

	replace_the_dead();
	for (int w = 0; w < WORKERS; w++) {
		if (!has_marks(w))
			continue;
		kill(workers[w], SIGSTOP);
		must(!waitid(P_PID, workers[w], &info, WSTOPPED | WEXITED | WNOWAIT));
		if (info.si_code == CLD_STOPPED && has_marks(w))
			return w;
		kill(workers[w], SIGCONT);
	}
	return -1;
}

static bool is_listed_as_holder(pid_t pid)
{
	struct gpusched_status *status;
	bool listed = false;

	await(!gpusched_status_read(rig.arbiter, &status));
	for (size_t i = 0; i < status->claim_count; i++)
		listed |= status->claims[i]->pid == pid &&
			  status->claims[i]->state.phase == GPUSCHED_PHASE_HELD;
	gpusched_status_free(status);
	return listed;
}

static void restart_broker(void)
{
	must(rig.is_module || !test_broker_restart(&rig.broker));
}

static bool has_granted(long grants)
{
	replace_the_dead();
	return board->grants >= grants;
}

static void run_round(int round)
{
	long target = board->grants + GRANTS_PER_ROUND;
	int stopped;

	if (round % 2) {
		await((stopped = stop_a_holder()) >= 0);
		restart_broker();
		must(is_listed_as_holder(workers[stopped]));
		usleep(100000);
		must(is_listed_as_holder(workers[stopped]));
		kill(workers[stopped], below(2) ? SIGCONT : SIGKILL);
	} else {
		restart_broker();
	}
	for (int i = 0; i < KILLS_PER_ROUND; i++)
		kill(workers[below(WORKERS)], SIGKILL);
	await(has_granted(target));
}

TEST_F_TIMEOUT(stress, never_grants_a_card_twice_and_loses_none, 800)
{
	struct gpusched_claim *all;
	struct gpusched_status *status;

	board = mmap(NULL, sizeof(*board), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		     0);
	ASSERT_NE(MAP_FAILED, board);
	ASSERT_EQ(0, prctl(PR_SET_CHILD_SUBREAPER, 1));
	srandom(strtoul(getenv("SEED") ?: "1", NULL, 0));
	for (int w = 0; w < WORKERS; w++)
		start_worker(w);
	for (int round = 0; round < ROUNDS; round++)
		run_round(round);
	for (int w = 0; w < WORKERS; w++)
		kill(workers[w], SIGKILL);
	for (int w = 0, ending; w < WORKERS; w++) {
		must(waitpid(workers[w], &ending, 0) == workers[w]);
		check_ending(ending);
	}

	TH_LOG("%ld grants, %ld time-outs, %ld yields, %ld forks", (long)board->grants,
	       (long)board->timeouts, (long)board->yields, (long)board->forks);
	EXPECT_EQ(0, (long)board->faults);
	EXPECT_LT(0, (long)board->timeouts * board->yields * board->forks);
	ASSERT_EQ(0, gpusched_claim_acquire(
			     OPTIONS(.min_cards = CARDS, .priority = GPUSCHED_BACKGROUND),
			     patient_deadline(), &all));
	ASSERT_EQ(0, gpusched_status_read(rig.arbiter, &status));
	EXPECT_EQ(1, status->claim_count);
}

TEST_HARNESS_MAIN
