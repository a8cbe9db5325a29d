// SPDX-License-Identifier: GPL-2.0
/* The variables of bellperson and of CUDA, and a process that treats its descriptors roughly. */
#include <fcntl.h>
#include <gpusched/broker.h>
#include <gpusched/discovery.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/stat.h>

#include "conformance/suite.h"
#include "neighbours.h"

ARBITER_WITH_CARDS(library, 4)

#define UUID(digit) "GPU-76697274-0000-8000-8000-00000000000" #digit

/* The cards as a mask, or -errno. */
static int64_t cards_with(const char *variable, const char *value,
			  const struct gpusched_claim_options *options)
{
	struct gpusched_claim *claim;
	int64_t outcome;

	setenv(variable, value, 1);
	outcome = gpusched_claim_acquire(options, GPUSCHED_NO_WAIT, &claim);
	if (!outcome)
		outcome = (int64_t)granted(claim);
	gpusched_claim_release(claim);
	return outcome;
}

TEST_F(library, takes_as_many_cards_as_bellperson_would)
{
	static const char name[] = "BELLPERSON_GPUS_PER_LOCK";

	EXPECT_EQ(0b1111, cards_with("UNRELATED", "1", NULL));
	EXPECT_EQ(0b0011, cards_with(name, "2", NULL));
	EXPECT_EQ(0b0111, cards_with(name, "+03", NULL));
	EXPECT_EQ(0b1111, cards_with(name, "5", NULL));
	EXPECT_EQ(0b1111, cards_with(name, "4294967297", NULL));
	EXPECT_EQ(0b0001, cards_with(name, "3", OPTIONS()));
	hold(EVERY_CARD);
	EXPECT_EQ(0b1111, cards_with(name, "0", NULL));
}

TEST_F(library, warns_of_a_count_that_is_no_number_and_takes_all)
{
	static const char *const values[] = { "", "two", "-1", " 1", "1.0" };

	for (size_t i = 0; i < ARRAY_SIZE(values); i++) {
		struct gpusched_claim *claim;

		setenv("BELLPERSON_GPUS_PER_LOCK", values[i], 1);
		claim = hold(NULL);
		EXPECT_EQ(0b1111, granted(claim));
		EXPECT_NE(NULL, strstr(gpusched_claim_notice(claim) ?: "", "is not a number"));
		release(claim);
	}
}

TEST_F(library, asks_no_arbiter_with_bellman_no_gpu)
{
	struct gpusched_claim *claim;

	EXPECT_EQ(0b1111, cards_with("BELLMAN_NO_GPU", "0", NULL));
	setenv("BELLMAN_NO_GPU", "yes", 1);
	setenv("GPUSCHED_SOCKET", "nothing-here", 1);
	claim = hold(NULL);
	ASSERT_EQ(1, gpusched_claim_card_count(claim));
	EXPECT_TRUE(gpusched_claim_card(claim, 0)->is_virtual);
	EXPECT_EQ(0, gpusched_claim_yield(claim, GPUSCHED_FOREVER));
	EXPECT_GE(gpusched_claim_fd(claim), 0);
	gpusched_claim_release(claim);
}

TEST_F(library, narrows_a_claim_to_the_visible_cards)
{
	static const char name[] = "CUDA_VISIBLE_DEVICES";

	EXPECT_EQ(0b1010, cards_with(name, UUID(3) "," UUID(1), NULL));
	EXPECT_EQ(0b0101, cards_with(name, "2, 0", NULL));
	EXPECT_EQ(0b0010, cards_with(name, "1,-1,2", NULL));
	EXPECT_EQ(0b0100, cards_with(name, "1,2", OPTIONS(ON(0, 2))));
	EXPECT_EQ(0b1111,
		  cards_with(name, "1", OPTIONS(.flags = GPUSCHED_IGNORE_VISIBLE, .min_cards = 4)));
	EXPECT_EQ(-ENXIO, cards_with(name, "1", OPTIONS(.min_cards = 2)));
	EXPECT_EQ(-ENXIO, cards_with(name, "1", OPTIONS(ON(0))));
	EXPECT_EQ(-ENXIO, cards_with(name, "GPU-76697274", NULL));
	EXPECT_EQ(-ENXIO, cards_with(name, "", NULL));
	EXPECT_NE(NULL, strstr(gpusched_last_error(), name));
	ASSERT_EQ(0, add_card(0x12345678, GIB, NULL));
	EXPECT_EQ(0b10000, cards_with(name, "GPU-785634", NULL));
}

TEST_F(library, leaves_alone_a_descriptor_that_took_the_number_of_its_own)
{
	struct stat status;
	int fds[16];

	gpusched_claim_release(hold(OPTIONS()));
	gpusched_arbiter_close(rig.arbiter);
	rig.arbiter = NULL;
	close_range(STDERR_FILENO + 1, ~0U, 0);
	for (size_t i = 0; i < ARRAY_SIZE(fds); i++)
		fds[i] = open("innocent", O_CREAT | O_WRONLY | O_CLOEXEC, 0600);
	EXPECT_EQ(0, try_claim(OPTIONS()));
	for (size_t i = 0; i < ARRAY_SIZE(fds); i++) {
		ASSERT_EQ(0, fstat(fds[i], &status));
		EXPECT_TRUE(S_ISREG(status.st_mode) && status.st_size == 0);
	}
}

static void *take_turns(void *inside)
{
	for (int i = 0; i < 100; i++) {
		struct gpusched_claim *claim;

		must(!gpusched_claim_acquire(OPTIONS(ON(0)), GPUSCHED_FOREVER, &claim));
		must(atomic_fetch_add((atomic_int *)inside, 1) == 0);
		sched_yield();
		atomic_fetch_sub((atomic_int *)inside, 1);
		gpusched_claim_release(claim);
	}
	return NULL;
}

TEST_F(library, queues_the_threads_of_one_process)
{
	atomic_int inside = 0;
	pthread_t threads[6];

	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		ASSERT_EQ(0, pthread_create(&threads[i], NULL, take_turns, &inside));
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		pthread_join(threads[i], NULL);
	EXPECT_EQ(600, counters().releases);
}

static void serve_own_card(const void *path)
{
	struct gpusched_card card;
	struct gpusched_broker *broker;
	struct gpusched_broker_options options = { .size = sizeof(options),
						   .socket = path,
						   .cards = &card,
						   .card_count = 1,
						   .flags = GPUSCHED_BROKER_KEEP_IDS };

	gpusched_virtual_card(9, &card);
	card.memory = GIB;
	card.last_holder_died = true;
	must(!gpusched_broker_open(&options, &broker));
	tell(parent, 0);
	while (!gpusched_broker_dispatch(broker, -1))
		;
}

TEST_F(library, embeds_a_broker_with_given_cards_on_a_path_too_long_for_a_socket_address)
{
	const struct gpusched_card *card;
	char path[256];

	snprintf(path, sizeof(path), "%0200d", 0);
	ASSERT_EQ(0, mkdir(path, 0700));
	snprintf(path, sizeof(path), "%0200d/socket", 0);
	hear(spawn(serve_own_card, path));
	setenv("GPUSCHED_SOCKET", path, 1);
	card = gpusched_claim_card(hold(OPTIONS(.memory = GIB)), 0);
	EXPECT_EQ(9, card->id);
	EXPECT_TRUE(card->last_holder_died);
	EXPECT_EQ(-ENXIO, try_claim(OPTIONS(.memory = GIB + 1)));
}

TEST_HARNESS_MAIN
