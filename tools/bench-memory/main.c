// SPDX-License-Identifier: MIT
/* Times the pools, the copies and a yield, beside the CUDA driver's own calls. */
#include <dlfcn.h>
#include <err.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include "bench.h"
#include "device/cuda_driver.h"

#define MAX_SHRINK 16

static const char usage[] =
	"Usage: bench-memory [--shrink N] [allocation|trace|copies|urgent|sweep]...\n"
	"Time gpusched's pools, copies and yields. All but sweep run by default.\n\n"
	"  --shrink N  divide the large sizes by 2^N, for a small card\n";

static const struct section {
	const char *name;
	const char *title;
	void (*run)(struct bench *bench);
	uint32_t claim_flags;
	bool needs_gpu;
	bool on_request;
} sections[] = {
	{ "allocation", "Warm allocate and free", bench_allocation, .needs_gpu = true },
	{ "trace", "A trace of prover-like sizes", bench_trace, .needs_gpu = false },
	{ "copies", "Copies between host and card", bench_copies, .needs_gpu = true },
	{ "urgent", "From an urgent claim to its grant", bench_urgent, GPUSCHED_CAN_YIELD,
	  .needs_gpu = true },
	{ "sweep", "Staging settings", bench_sweep, .needs_gpu = true, .on_request = true },
};

void must(int err)
{
	if (err)
		errx(1, "%s", gpusched_last_error());
}

void must_cuda(int result)
{
	must(cuda_check(result, "a driver call"));
}

void *must_have(void *pointer)
{
	if (!pointer)
		errx(1, "out of memory");
	return pointer;
}

void bench_open(struct bench *bench, uint32_t claim_flags)
{
	struct gpusched_claim_options options = {
		.size = sizeof(options),
		.flags = claim_flags | (cuda_driver_load() ? GPUSCHED_NO_GPU : 0),
	};

	must(gpusched_claim_acquire(&options, GPUSCHED_FOREVER, &bench->claim));
	must(gpusched_runtime_open(bench->claim, NULL, &bench->runtime));
	bench->stream = gpusched_runtime_stream(bench->runtime, 0);
	bench->on_gpu = gpusched_runtime_backend(bench->runtime) == GPUSCHED_BACKEND_CUDA;
}

void bench_close(struct bench *bench)
{
	gpusched_runtime_close(bench->runtime);
	gpusched_claim_release(bench->claim);
}

void *driver_function(const char *symbol)
{
	return dlsym(dlopen("libcuda.so.1", RTLD_NOW), symbol);
}

static int compare_doubles(const void *left, const void *right)
{
	double a = *(const double *)left, b = *(const double *)right;

	return (a > b) - (a < b);
}

double median(double *values, size_t count)
{
	qsort(values, count, sizeof(*values), compare_doubles);
	return values[count / 2];
}

const char *verdict(bool met)
{
	return met ? "met" : "MISSED";
}

static void run_section(struct bench *bench, const struct section *section)
{
	printf("## %s\n\n", section->title);
	bench_open(bench, section->claim_flags);
	if (section->needs_gpu && !bench->on_gpu)
		printf("Skipped for want of a GPU: %s.\n",
		       gpusched_runtime_fallback(bench->runtime));
	else
		section->run(bench);
	bench_close(bench);
	printf("\n");
	fflush(stdout);
}

static const struct section *find_section(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(sections); i++)
		if (!strcmp(sections[i].name, name))
			return &sections[i];
	errx(2, "there is no section '%s'; see --help", name);
}

static unsigned int parse_shrink(const char *text)
{
	char *end;
	unsigned long value = strtoul(text, &end, 10);

	if (end == text || *end || value > MAX_SHRINK)
		errx(2, "--shrink takes a number from 0 to %d", MAX_SHRINK);
	return value;
}

int main(int argc, char **argv)
{
	static const struct option options[] = {
		{ "shrink", required_argument, NULL, 's' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	struct bench bench = { 0 };

	for (int option; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
		if (option != 's') {
			fputs(usage, option == 'h' ? stdout : stderr);
			return option == 'h' ? 0 : 2;
		}
		bench.shrink = parse_shrink(optarg);
	}
	for (int i = optind; i < argc; i++)
		find_section(argv[i]);
	for (int i = optind; i < argc; i++)
		run_section(&bench, find_section(argv[i]));
	for (size_t i = 0; optind == argc && i < ARRAY_SIZE(sections); i++)
		if (!sections[i].on_request)
			run_section(&bench, &sections[i]);
	return 0;
}
