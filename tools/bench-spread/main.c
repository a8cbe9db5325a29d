// SPDX-License-Identifier: MIT
/* MSM and NTT on logical devices of one card, beside the same work on one device. */
#include <err.h>
#include <stdlib.h>
#include <string.h>
#include "bench.h"

#define CPU_SHRINK 12

/* GB/s in each direction at one card. The model assumes these, and measures none. */
static const struct {
	const char *name;
	double speed;
} links[] = { { "NVLink", 300 }, { "PCIe 5 or 400 Gb/s", 45 }, { "100 Gb/s", 11 } };

void must(int error)
{
	if (error < 0)
		errx(EXIT_FAILURE, "%s", gpusched_last_error());
}

void must_equal(const void *a, const void *b, size_t size, const char *what)
{
	if (memcmp(a, b, size) != 0)
		errx(EXIT_FAILURE, "%s is wrong", what);
}

void *allocate(size_t size)
{
	void *memory = malloc(size);

	if (!memory)
		errx(EXIT_FAILURE, "no memory for %zu bytes", size);
	return memory;
}

struct gpusched_runtime *open_runtime(const struct bench *bench, unsigned int devices,
				      size_t budget)
{
	const struct gpusched_runtime_options options = { .size = sizeof(options),
							  .devices = devices,
							  .memory_budget = budget };
	struct gpusched_runtime *runtime;

	must(gpusched_runtime_open(bench->claim, &options, &runtime));
	return runtime;
}

double milliseconds(void (*call)(void *context), void *context)
{
	double sorted[REPEATS];

	call(context);
	for (size_t count = 0; count < REPEATS; count++) {
		const uint64_t start = monotonic_ns();
		size_t place = count;
		double time;

		call(context);
		time = (double)(monotonic_ns() - start) / 1e6;
		for (; place && sorted[place - 1] > time; place--)
			sorted[place] = sorted[place - 1];
		sorted[place] = time;
	}
	return sorted[REPEATS / 2];
}

void print_row(const struct bench *bench, const char *work, unsigned int log_size, double one,
	       double many, double target)
{
	printf("| %s | 2^%u | %.1f | %.1f | %.2f | ", work, log_size, one, many, many / one);
	if (target && bench->on_gpu)
		printf("%.2f: %s", target, many <= target * one ? "met" : "MISSED");
	puts(" |");
	fflush(stdout);
}

static void print_model(const struct measures *measures)
{
	const double gigabytes =
		(double)((size_t)GPUSCHED_SCALAR_SIZE << measures->ntt_log_size) / 1e9;

	printf("\nA model, not a measurement: ms on several cards.\n\n"
	       "| Cards | MSM of 2^%u | NTT of 2^%u: compute | MB sent by a card |",
	       measures->msm_log_size, measures->ntt_log_size);
	for (size_t i = 0; i < ARRAY_SIZE(links); i++)
		printf(" in all, on %s (%.0f GB/s) |", links[i].name, links[i].speed);
	puts("\n|---|---|---|---|---|---|---|");
	for (unsigned int row = 0; row < MODEL_ROWS; row++) {
		const double cards = 1 << row, compute = measures->ntt_all_parts[row] / cards;
		const double sent = gigabytes / cards * (cards - 1) / cards;

		printf("| %.0f | %.1f | %.1f | %.0f |", cards, measures->msm_part[row], compute,
		       sent * 1e3);
		for (size_t i = 0; i < ARRAY_SIZE(links); i++)
			printf(" %.1f |", compute + sent / links[i].speed * 1e3);
		putchar('\n');
	}
}

int main(int argc, char **argv)
{
	const struct gpusched_claim_options options = { .size = sizeof(options),
							.name = "bench-spread" };
	const bool past_budget = argc == 2 && !strcmp(argv[1], "past-budget");
	const bool devices = argc == 2 && !strcmp(argv[1], "devices");
	struct gpusched_runtime *runtime;
	struct measures measures;
	struct bench bench;

	if (argc > 1 && !past_budget && !devices)
		errx(2, "usage: bench-spread [devices|past-budget]");
	must(gpusched_claim_acquire(&options, GPUSCHED_FOREVER, &bench.claim));
	runtime = open_runtime(&bench, 1, 0);
	bench.on_gpu = gpusched_runtime_backend(runtime) == GPUSCHED_BACKEND_CUDA;
	bench.shrink = bench.on_gpu ? 0 : CPU_SHRINK;
	printf("BLS12-381 on %s. The devices are logical ones on that ONE card, so these rows show\n"
	       "the cost of splitting and no gain. Medians of %d warm calls; results are checked.\n\n"
	       "| Work | Size | Whole, ms | Split, ms | Ratio | Target |\n|---|---|---|---|---|---|\n",
	       bench.on_gpu ? gpusched_claim_card(bench.claim, 0)->name
			    : "the CPU, at small sizes and without targets",
	       REPEATS);
	gpusched_runtime_close(runtime);
	if (!past_budget) {
		bench_msm(&bench, &measures);
		bench_ntt(&bench, &measures);
	}
	if (!devices && bench.on_gpu)
		bench_ntt_past_budget(&bench);
	if (!past_budget)
		print_model(&measures);
	gpusched_claim_release(bench.claim);
	return EXIT_SUCCESS;
}
