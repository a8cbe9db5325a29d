// SPDX-License-Identifier: MIT
#include "timing.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include "common/util.h"

#define REPEATS 7
#define TARGET_RATIO 1.25

/* After the sums. */
enum step {
	STEP_NTTS = SUMS,
	STEP_PROOF
};

struct bench {
	const struct made_key *made;
	struct gpusched_zkey *key;
	const void *witness;
	struct gpusched_prover *prover;
	struct workspace work;
};

void must(int error)
{
	if (error)
		errx(1, "%s", gpusched_last_error());
}

static double milliseconds_since(uint64_t start_ns)
{
	return (double)(monotonic_ns() - start_ns) / 1e6;
}

static void run_step(const struct bench *bench, int step)
{
	struct gpusched_prover *prover = bench->prover;
	struct gpusched_proof proof;
	struct any_affine sum;

	if (step == STEP_PROOF)
		must(gpusched_prove(prover, bench->witness, bench->key->signals, &proof));
	else if (step == STEP_NTTS)
		must(move_to_coset(prover, &bench->work));
	else
		must(compute_sum(prover, prover->stream, &bench->work, step, &sum));
	must(gpusched_stream_wait(prover->stream));
}

/* The median, after a call to warm up. */
static double time_step(const struct bench *bench, int step)
{
	double sorted[REPEATS];

	run_step(bench, step);
	for (int done = 0; done < REPEATS; done++) {
		uint64_t start = monotonic_ns();
		double taken;
		int place = done;

		run_step(bench, step);
		taken = milliseconds_since(start);
		for (; place && sorted[place - 1] > taken; place--)
			sorted[place] = sorted[place - 1];
		sorted[place] = taken;
	}
	return sorted[REPEATS / 2];
}

static void check_proof(const struct bench *bench)
{
	const struct blinding blinding = { .r = { 1, 2, 3, 4 }, .s = { 5, 6, 7, 8 } };
	struct gpusched_proof proof, expected;

	made_key_proof(bench->made, &blinding, &expected);
	must(prove_with_blinding(bench->prover, bench->witness, &blinding, &proof));
	if (memcmp(&proof, &expected, sizeof(proof)) != 0)
		errx(1, "the proof is WRONG");
}

static void print_row(struct bench *bench, const char *place, double load_ms, bool has_target)
{
	double msms = 0, ntts, proof, ratio;
	size_t terms = 0;

	check_proof(bench);
	must(workspace_open(bench->prover, bench->witness, &bench->work));
	must(compute_quotient(bench->prover, &bench->work));
	for (int sum = 0; sum < SUMS; sum++) {
		msms += time_step(bench, sum);
		terms += bench->key->points[sum].count;
	}
	ntts = time_step(bench, STEP_NTTS);
	workspace_close(bench->prover, &bench->work);
	proof = time_step(bench, STEP_PROOF);
	ratio = proof / (msms + ntts);

	printf("| %s | 2^%u | %s | %zu | %s | %.0f | %.2f | %.2f | %.2f | %.2f | ",
	       curve_name(bench->made->curve), bench->made->log_size,
	       bench->made->bits ? "90% bits" : "uniform", terms, place, load_ms, msms, ntts, proof,
	       ratio);
	if (has_target)
		printf("%.2f: %s ", TARGET_RATIO, ratio <= TARGET_RATIO ? "met" : "MISSED");
	puts("|");
	fflush(stdout);
}

void print_heading(void)
{
	printf("Times are in ms, and but for loading, medians of %d warm calls. A proof starts from\n"
	       "the witness in ordinary memory; the MSMs and NTTs alone have theirs on the device.\n"
	       "Each row's prover first made a proof equal to the one found from the key's\n"
	       "trapdoor. Loading is what the row adds: parsing, uploading, or making tables.\n"
	       "Terms are those of the five MSMs, less the points at infinity of A and B.\n\n"
	       "| Curve | Domain | Witness | Terms | Key | Loading | 5 MSMs | 6 NTTs | Proof | Ratio | Target |\n"
	       "|---|---|---|---|---|---|---|---|---|---|---|\n",
	       REPEATS);
}

void time_proofs(const struct made_key *made, bool has_target)
{
	struct bench bench = { .made = made };
	uint64_t start = monotonic_ns();
	char place[64];
	size_t tables;

	must(gpusched_zkey_parse(made->zkey.bytes, made->zkey.size, 0, &bench.key));
	must(gpusched_prover_create(made->stream, bench.key, GPUSCHED_PROVER_STREAM,
				    &bench.prover));
	must(gpusched_wtns_parse(bench.key, made->wtns.bytes, made->wtns.size, &bench.witness));
	print_row(&bench, "streamed", milliseconds_since(start), false);
	gpusched_prover_free(bench.prover);

	start = monotonic_ns();
	must(gpusched_prover_create(made->stream, bench.key, 0, &bench.prover));
	print_row(&bench, "resident", milliseconds_since(start), has_target);

	start = monotonic_ns();
	must(gpusched_prover_precompute(bench.prover, 0, &tables));
	must(gpusched_stream_wait(made->stream));
	snprintf(place, sizeof(place), "%zu MiB of tables", tables / MIB);
	if (tables)
		print_row(&bench, place, milliseconds_since(start), false);
	gpusched_prover_free(bench.prover);
	gpusched_zkey_free(bench.key);
}
