// SPDX-License-Identifier: GPL-2.0
/* Clients that break the protocol, on a broker of the test's own. Others must still be served. */
#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include "conformance/suite.h"
#include "neighbours.h"
#include "raw_client.h"

ARBITER_WITH_CARDS(broker, 2)

static const struct claim_request one_card = { .token = 1, .terms.min_cards = 1 };
static const struct gpusched_status_args whole_status = { .num_cards = 64, .num_claims = 1000 };

static int connect_silently(void)
{
	int fd = raw_connect("socket");

	must(fd >= 0);
	return fd;
}

static struct message_header next_message(int fd)
{
	static char body[MIB];
	struct message_header header;

	must(recv(fd, &header, sizeof(header), MSG_WAITALL) == sizeof(header));
	must(header.length <= sizeof(body));
	must(!header.length || recv(fd, body, header.length, MSG_WAITALL) == header.length);
	return header;
}

static int greet_as(int fd, pid_t pid, uint32_t version)
{
	must(raw_greet(fd, pid, version));
	return next_message(fd).result;
}

static int connect_and_greet(void)
{
	int fd = connect_silently();

	must(greet_as(fd, getpid(), PROTOCOL_VERSION) == 0);
	return fd;
}

static int request(int fd, uint32_t type, const void *body, size_t size)
{
	must(raw_send(fd, type, body, size, -1));
	return next_message(fd).result;
}

static bool is_cut_off(int fd)
{
	return is_ready(fd, POLLRDHUP, PATIENCE);
}

static size_t broker_descriptors(void)
{
	size_t count = 0;
	char path[64];
	DIR *folder;

	snprintf(path, sizeof(path), "/proc/%d/fd", rig.broker.pid);
	folder = opendir(path);
	must(folder);
	while (readdir(folder))
		count++;
	closedir(folder);
	return count;
}

TEST_F(broker, serves_others_while_a_message_comes_a_byte_at_a_time)
{
	struct {
		struct message_header header;
		struct claim_request body;
	} message = { { .type = GPUSCHED_IOC_CLAIM, .length = sizeof(one_card) }, one_card };
	int mute = connect_silently(), slow = connect_and_greet();

	ASSERT_EQ(5, write(mute, &message, 5));
	for (size_t i = 0; i < sizeof(message); i++) {
		if (i % 50 == 1)
			ASSERT_EQ(0, try_claim(EVERY_CARD));
		ASSERT_EQ(1, write(slow, (char *)&message + i, 1));
	}
	EXPECT_EQ(0, next_message(slow).result);
	EXPECT_EQ(-EAGAIN, try_claim(EVERY_CARD));
}

TEST_F(broker, cuts_off_garbage_and_leaks_nothing)
{
	size_t before = broker_descriptors();
	unsigned short seed[3] = { 1 };

	for (int i = 0; i < 200; i++) {
		int fd = i % 2 ? connect_and_greet() : connect_silently();
		long garbage[64];

		for (size_t word = 0; word < ARRAY_SIZE(garbage); word++)
			garbage[word] = jrand48(seed);
		ASSERT_GT(write(fd, garbage, sizeof(garbage)), 0);
		ASSERT_TRUE(is_cut_off(fd));
		close(fd);
	}
	await(broker_descriptors() == before);
	EXPECT_EQ(0, try_claim(EVERY_CARD));
}

TEST_F(broker, answers_malformed_requests_with_their_errno)
{
	struct {
		struct claim_request known;
		uint64_t newer;
	} longer = { one_card, 1 };
	struct claim_request unended = one_card;
	int fd = connect_and_greet();

	memset(unended.terms.name, 'x', sizeof(unended.terms.name));
	EXPECT_EQ(-ENOTTY, request(fd, 12345, NULL, 0));
	EXPECT_EQ(-ENOENT, request(fd, GPUSCHED_IOC_RENEW, NULL, 0));
	EXPECT_EQ(-EINVAL, request(fd, GPUSCHED_IOC_CLAIM, &one_card, sizeof(one_card) - 1));
	EXPECT_EQ(-EINVAL, request(fd, GPUSCHED_IOC_CLAIM, &unended, sizeof(unended)));
	EXPECT_EQ(-E2BIG, request(fd, GPUSCHED_IOC_CLAIM, &longer, sizeof(longer)));
	longer.newer = 0;
	EXPECT_EQ(0, request(fd, GPUSCHED_IOC_CLAIM, &longer, sizeof(longer)));
	EXPECT_EQ(-EBUSY, request(fd, GPUSCHED_IOC_CLAIM, &one_card, sizeof(one_card)));
}

TEST_F(broker, admits_only_a_client_that_sends_its_own_pidfd)
{
	struct hello hello = { .version = PROTOCOL_VERSION };
	int fd = connect_silently();

	EXPECT_EQ(-EPERM, greet_as(connect_silently(), rig.broker.pid, PROTOCOL_VERSION));
	EXPECT_EQ(-EPROTONOSUPPORT, greet_as(connect_silently(), getpid(), PROTOCOL_VERSION + 1));
	EXPECT_EQ(-EBADF, request(connect_silently(), MESSAGE_HELLO, &hello, sizeof(hello)));
	ASSERT_TRUE(raw_send(fd, MESSAGE_HELLO, &hello, sizeof(hello), fd));
	EXPECT_EQ(-EBADF, next_message(fd).result);
	fd = connect_silently();
	ASSERT_TRUE(raw_send(fd, GPUSCHED_IOC_CLAIM, &one_card, sizeof(one_card), -1));
	EXPECT_TRUE(is_cut_off(fd));
}

TEST_F(broker, keeps_no_descriptor_that_comes_unasked)
{
	int fd = connect_and_greet(), unasked = open("/dev/null", O_RDONLY | O_CLOEXEC);
	size_t before;

	request(fd, GPUSCHED_IOC_RENEW, NULL, 0);
	before = broker_descriptors();
	for (int i = 0; i < 50; i++) {
		ASSERT_TRUE(raw_send(fd, GPUSCHED_IOC_RENEW, NULL, 0, unasked));
		next_message(fd);
	}
	EXPECT_EQ(before, broker_descriptors());
}

TEST_F(broker, stops_reading_from_a_client_that_never_reads_and_loses_none_of_its_replies)
{
	struct gpusched_claim *holder = hold(EVERY_CARD);
	int deaf = connect_and_greet(), sent = 0, notices = 0;

	ASSERT_EQ(0, request(deaf, GPUSCHED_IOC_CLAIM, &one_card, sizeof(one_card)));
	do
		while (raw_send(deaf, GPUSCHED_IOC_STATUS, &whole_status, sizeof(whole_status), -1))
			must(++sent < 100000);
	while (is_ready(deaf, POLLOUT, 200 * MILLISECOND));
	release(holder);
	EXPECT_EQ(0b10, granted(hold(OPTIONS())));
	while (sent || !notices) {
		if (next_message(deaf).type == MESSAGE_CHANGED)
			notices++;
		else
			sent--;
	}
	EXPECT_EQ(1, notices);
}

TEST_F(broker, cuts_off_clients_once_their_unread_replies_pass_64_mib)
{
	struct rlimit files;
	int deaf[200], cut_off = 0;

	must(!getrlimit(RLIMIT_NOFILE, &files));
	if (files.rlim_max < 4096)
		SKIP(return, "1,000 claims need a higher limit on open files");
	files.rlim_cur = files.rlim_max;
	must(!setrlimit(RLIMIT_NOFILE, &files));
	/* Each status is then about 760 KiB, of which a socket takes a few hundred. */
	for (int i = 0; i < 1000; i++)
		must(!request(connect_and_greet(), GPUSCHED_IOC_CLAIM, &one_card,
			      sizeof(one_card)));
	for (size_t i = 0; i < ARRAY_SIZE(deaf); i++) {
		deaf[i] = connect_and_greet();
		must(raw_send(deaf[i], GPUSCHED_IOC_STATUS, &whole_status, sizeof(whole_status),
			      -1));
		must(is_ready(deaf[i], POLLIN, PATIENCE));
	}
	EXPECT_EQ(GPUSCHED_PHASE_WAITING, entry_of(1000).state.phase);
	for (size_t i = 0; i < ARRAY_SIZE(deaf); i++)
		cut_off += is_ready(deaf[i], POLLRDHUP, 0);
	EXPECT_GT(cut_off, 0);
	EXPECT_LT(cut_off, 150);
}

TEST_F(broker, drops_a_waiter_but_not_a_holder_whose_socket_closes)
{
	int holder = connect_and_greet(), waiter = connect_and_greet();
	struct claim_request first_card = one_card;

	first_card.terms.candidates.count = 1;
	ASSERT_EQ(0, request(holder, GPUSCHED_IOC_CLAIM, &first_card, sizeof(first_card)));
	ASSERT_EQ(0, request(waiter, GPUSCHED_IOC_CLAIM, &first_card, sizeof(first_card)));
	close(holder);
	close(waiter);
	await(!entry_of(2).size);
	EXPECT_EQ(GPUSCHED_PHASE_HELD, entry_of(1).state.phase);
}

TEST_F(broker, keeps_no_card_for_a_client_that_left_before_the_answer)
{
	int fd = connect_and_greet();

	kill(rig.broker.pid, SIGSTOP);
	await(process_state(rig.broker.pid) == 'T');
	ASSERT_TRUE(raw_send(fd, GPUSCHED_IOC_CLAIM, &one_card, sizeof(one_card), -1));
	close(fd);
	kill(rig.broker.pid, SIGCONT);
	await(counters().releases == 1);
	EXPECT_EQ(0, try_claim(EVERY_CARD));
}

TEST_F(broker, makes_idle_connections_give_way_at_the_limit_for_a_user)
{
	struct gpusched_claim *holder = hold(OPTIONS());
	int oldest = connect_silently();

	set_policy(POLICY(.claims_per_user = 2));
	for (int i = 0; i < 400; i++)
		connect_silently();
	EXPECT_TRUE(is_cut_off(oldest));
	EXPECT_EQ(0, try_claim(OPTIONS()));
	EXPECT_LT(broker_descriptors(), 300);
	EXPECT_EQ(GPUSCHED_HELD, gpusched_claim_update(holder));
}

TEST_F(broker, goes_on_after_it_has_run_out_of_descriptors)
{
	struct rlimit few = { 32, 32 };
	int fds[64];

	ASSERT_EQ(0, prlimit(rig.broker.pid, RLIMIT_NOFILE, &few, NULL));
	for (size_t i = 0; i < ARRAY_SIZE(fds); i++)
		fds[i] = connect_silently();
	await(broker_descriptors() >= few.rlim_cur);
	for (size_t i = 0; i < ARRAY_SIZE(fds); i++)
		close(fds[i]);
	await(try_claim(EVERY_CARD) == 0);
}

TEST_HARNESS_MAIN
