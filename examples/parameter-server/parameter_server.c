// SPDX-License-Identifier: MIT
/*
 * A parameter server. The last two ranks each keep half of a model. The others
 * are workers: in each round they send gradients, and get the new weights.
 *
 *	cc parameter_server.c $(pkg-config --cflags --libs gpusched-compute)
 *	mpirun -n 5 ./a.out 200
 *
 * Each worker pulls the model towards a target of its own, so the model ends at
 * the mean of their targets, which no rank was told.
 */
#include <gpusched/transfer.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define SERVERS 2
#define SHARD 10000
#define LEARNING_RATE 0.1f

static unsigned int rank, workers;

static void check(int error)
{
	if (!error)
		return;
	fprintf(stderr, "rank %u: %s\n", rank, gpusched_last_error());
	exit(1);
}

static struct gpusched_span shard_at(float *values)
{
	return (struct gpusched_span){ .bytes = SHARD * sizeof(*values), .host = values };
}

static float target(float worker, unsigned int server, unsigned int index)
{
	return worker + (float)(server + index % 7);
}

static void serve_round(struct gpusched_channel *channel, float *weights)
{
	static float gradient[SHARD];
	struct gpusched_span incoming = shard_at(gradient), outgoing = shard_at(weights);

	for (unsigned int worker = 0; worker < workers; worker++) {
		check(gpusched_recv(channel, worker, "gradient", &incoming));
		for (unsigned int i = 0; i < SHARD; i++)
			weights[i] -= LEARNING_RATE * gradient[i] / workers;
	}
	check(gpusched_publish(channel, "weights", &outgoing));
	check(gpusched_round_finish(channel));
}

static void work_round(struct gpusched_channel *channel, float weights[SERVERS][SHARD])
{
	static float gradients[SERVERS][SHARD]; /* must stay as sent until the round is finished */

	for (unsigned int server = 0; server < SERVERS; server++) {
		struct gpusched_span span = shard_at(gradients[server]);

		for (unsigned int i = 0; i < SHARD; i++)
			gradients[server][i] = weights[server][i] - target(rank, server, i);
		check(gpusched_send(channel, workers + server, "gradient", &span));
	}
	check(gpusched_barrier(channel, 0));
	for (unsigned int server = 0; server < SERVERS; server++) {
		struct gpusched_span span = shard_at(weights[server]);

		check(gpusched_get(channel, workers + server, "weights", &span));
	}
	check(gpusched_round_finish(channel));
}

static float largest_error(float weights[SERVERS][SHARD])
{
	float mean_worker = (workers - 1) / 2.0f, largest = 0;

	for (unsigned int server = 0; server < SERVERS; server++) {
		for (unsigned int i = 0; i < SHARD; i++) {
			float error = fabsf(weights[server][i] - target(mean_worker, server, i));

			largest = error > largest ? error : largest;
		}
	}
	return largest;
}

static struct gpusched_channel *connect_workers_to_servers(struct gpusched_job *job)
{
	static uint32_t all[GPUSCHED_MAX_RANKS];
	struct gpusched_channel_options options = {
		.size = sizeof(options),
		.senders = all,
		.sender_count = workers,
		.receivers = all + workers,
		.receiver_count = SERVERS,
	};
	struct gpusched_channel *channel;

	for (unsigned int i = 0; i < workers + SERVERS; i++)
		all[i] = i;
	check(gpusched_channel_open(job, &options, &channel));
	return channel;
}

int main(int argc, char **argv)
{
	static float weights[SERVERS][SHARD];
	long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 1000;
	struct gpusched_channel *channel;
	struct gpusched_job *job;

	check(gpusched_job_join(NULL, &job));
	if (gpusched_job_ranks(job) <= SERVERS || rounds < 1) {
		fprintf(stderr, "usage: mpirun -n RANKS %s [ROUNDS], with 3 ranks or more\n",
			argv[0]);
		gpusched_job_leave(job);
		return 2;
	}
	rank = gpusched_job_rank(job);
	workers = gpusched_job_ranks(job) - SERVERS;

	channel = connect_workers_to_servers(job);
	for (long round = 0; round < rounds; round++) {
		if (rank < workers)
			work_round(channel, weights);
		else
			serve_round(channel, weights[rank - workers]);
	}
	gpusched_job_leave(job);

	if (rank == 0)
		printf("%u workers, %d servers, %ld rounds: the largest error is %g\n", workers,
		       SERVERS, rounds, largest_error(weights));
	return 0;
}
