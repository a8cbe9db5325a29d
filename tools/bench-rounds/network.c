// SPDX-License-Identifier: MIT
/*
 * Rounds through libfabric beside Open MPI, in the same two processes and on the
 * same buffers. Samples of the two alternate, so that both meet the same load.
 */
#include <mpi.h>
#include <string.h>
#include "bench.h"

#define SAMPLES 11
#define LARGEST (64 * MIB)
#define BYTES_PER_SAMPLE (32 * MIB)
#define BARRIERS_PER_SAMPLE 1000
#define BANDWIDTH_TARGET 0.9
#define BARRIER_TARGET 2.0

static struct gpusched_channel *channel;
static struct gpusched_span out, in;
static int me, other;

static void mpi_one_way(void)
{
	if (me == 0)
		MPI_Send(out.host, out.bytes, MPI_BYTE, other, 0, MPI_COMM_WORLD);
	else
		MPI_Recv(in.host, in.bytes, MPI_BYTE, other, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void mpi_both_ways(void)
{
	MPI_Sendrecv(out.host, out.bytes, MPI_BYTE, other, 0, in.host, in.bytes, MPI_BYTE, other, 0,
		     MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void mpi_barrier(void)
{
	MPI_Barrier(MPI_COMM_WORLD);
}

static void run_round(bool sends, bool receives)
{
	if (sends)
		check(gpusched_send(channel, other, "data", &out));
	check(gpusched_barrier(channel, GPUSCHED_BARRIER_NO_GETS));
	if (receives)
		check(gpusched_recv(channel, other, "data", &in));
	check(gpusched_round_finish(channel));
}

static void round_one_way(void)
{
	run_round(me == 0, me == 1);
}

static void round_both_ways(void)
{
	run_round(true, true);
}

static void round_empty(void)
{
	run_round(false, false);
}

static void round_empty_with_gets(void)
{
	const struct gpusched_arrival *arrivals;
	size_t count;

	check(gpusched_barrier(channel, 0));
	check(gpusched_round_arrivals(channel, &arrivals, &count));
	check(gpusched_round_finish(channel));
}

/* Rank 1 receives in every pattern, so its clock and its bytes are the ones that count. */
static double sample(void (*step)(void), size_t repeats)
{
	uint64_t start, elapsed;

	memset(in.host, 0xee, in.bytes);
	MPI_Barrier(MPI_COMM_WORLD);
	start = monotonic_ns();
	for (size_t i = 0; i < repeats; i++)
		step();
	elapsed = monotonic_ns() - start;
	if (me == 1)
		require_filled(in.host, in.bytes, other);
	return (double)elapsed / repeats;
}

struct times {
	double mpi, ours;
};

static struct times compare(void (*mpi)(void), void (*ours)(void), size_t bytes, size_t repeats)
{
	double mpi_times[SAMPLES], our_times[SAMPLES];

	in.bytes = out.bytes = bytes;
	for (int i = 0; i < SAMPLES; i++) {
		mpi_times[i] = sample(mpi, repeats);
		our_times[i] = sample(ours, repeats);
	}
	return (struct times){ median(mpi_times, SAMPLES), median(our_times, SAMPLES) };
}

static void bandwidth_rows(const char *pattern, void (*mpi)(void), void (*ours)(void))
{
	for (size_t bytes = MIB; bytes <= LARGEST; bytes *= 4) {
		struct times ns = compare(mpi, ours, bytes, div_round_up(BYTES_PER_SAMPLE, bytes));

		if (me == 1)
			printf("| %zu MiB %s | %.2f GB/s | %.2f GB/s | %.0f%% | %.0f%%: %s |\n",
			       bytes / MIB, pattern, bytes / ns.mpi, bytes / ns.ours,
			       100 * ns.mpi / ns.ours, 100 * BANDWIDTH_TARGET,
			       verdict(ns.mpi / ns.ours >= BANDWIDTH_TARGET));
	}
}

static void barrier_row(const char *work, void (*ours)(void))
{
	struct times ns = compare(mpi_barrier, ours, 0, BARRIERS_PER_SAMPLE);

	if (me == 1)
		printf("| %s | %.1f us | %.1f us | %.2f times | %.0f times: %s |\n", work,
		       ns.mpi / 1e3, ns.ours / 1e3, ns.ours / ns.mpi, BARRIER_TARGET,
		       verdict(ns.ours / ns.mpi <= BARRIER_TARGET));
}

int main(int argc, char **argv)
{
	struct gpusched_job_options options = { sizeof(options),
						.flags = GPUSCHED_JOB_FABRIC_ONLY };
	struct gpusched_job *job;

	MPI_Init(&argc, &argv);
	check(gpusched_job_join(&options, &job));
	require(gpusched_job_ranks(job) == 2, "run this with two ranks");
	me = gpusched_job_rank(job);
	other = !me;
	check(gpusched_channel_open(job, NULL, &channel));
	in.host = malloc(LARGEST);
	out.host = malloc(LARGEST);
	require(in.host && out.host, "out of memory");
	fill(out.host, LARGEST, me);

	if (me == 1)
		printf("Rounds over %s beside Open MPI: medians of %d alternating samples.\n\n"
		       "| Work | Open MPI | Rounds | Ratio | Target |\n|---|---|---|---|---|\n",
		       gpusched_channel_transport(channel, other), SAMPLES);
	barrier_row("empty round without gets", round_empty);
	barrier_row("empty round with both barriers", round_empty_with_gets);
	bandwidth_rows("one way", mpi_one_way, round_one_way);
	bandwidth_rows("each way", mpi_both_ways, round_both_ways);

	gpusched_job_leave(job);
	free(in.host);
	free(out.host);
	return MPI_Finalize();
}
