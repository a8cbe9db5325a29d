// SPDX-License-Identifier: MIT
/* Times a Groth16 proof beside its own MSMs and NTTs, on keys that it makes. */
#include <err.h>
#include <getopt.h>
#include <gpusched/claim.h>
#include <stdio.h>
#include <stdlib.h>
#include "device/cuda_driver.h"
#include "timing.h"

#define TARGET_LOG_SIZE 20
#define MIN_LOG_SIZE 2
#define MAX_LOG_SIZE 26

static const char usage[] =
	"Usage: bench-prove [--log-size N] [--bls12-381] [--bits|--uniform] [--write]\n"
	"Time Groth16 proofs on a GPU, beside their MSMs and NTTs alone.\n\n"
	"  --log-size N  a domain of 2^N (default 20), all but two of it constraints\n"
	"  --bls12-381   in place of BN254\n"
	"  --bits        only the witness that is 90% zeros and ones\n"
	"  --uniform     only the uniform witness\n"
	"  --write       only write made.zkey and made.wtns here; their trapdoor is public\n";

struct settings {
	struct made_key model;
	bool one_witness;
	bool write;
};

static unsigned int parse_log_size(const char *text)
{
	char *end;
	unsigned long value = strtoul(text, &end, 10);

	if (*end || value < MIN_LOG_SIZE || value > MAX_LOG_SIZE)
		errx(2, "--log-size takes a number from %d to %d", MIN_LOG_SIZE, MAX_LOG_SIZE);
	return value;
}

static void parse_options(struct settings *settings, int argc, char **argv)
{
	static const struct option options[] = {
		{ "log-size", required_argument, NULL, 'l' },
		{ "bls12-381", no_argument, NULL, 'c' },
		{ "bits", no_argument, NULL, 'b' },
		{ "uniform", no_argument, NULL, 'u' },
		{ "write", no_argument, NULL, 'w' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};

	for (int option; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
		if (option == 'l') {
			settings->model.log_size = parse_log_size(optarg);
		} else if (option == 'c') {
			settings->model.curve = GPUSCHED_BLS12_381;
		} else if (option == 'b' || option == 'u') {
			settings->model.bits = option == 'b';
			settings->one_witness = true;
		} else if (option == 'w') {
			settings->write = true;
		} else {
			fputs(usage, option == 'h' ? stdout : stderr);
			exit(option == 'h' ? 0 : 2);
		}
	}
	if (optind < argc)
		errx(2, "there are no operands; see --help");
}

static void save(const char *path, const struct made_file *file)
{
	FILE *out = fopen(path, "we");

	if (!out || !fwrite(file->bytes, file->size, 1, out) || fclose(out))
		err(1, "%s", path);
}

static void run(const struct settings *settings, struct made_key made)
{
	made_key_make(&made);
	if (settings->write) {
		save("made.zkey", &made.zkey);
		save("made.wtns", &made.wtns);
	} else {
		time_proofs(&made,
			    made.curve == GPUSCHED_BN254 && made.log_size == TARGET_LOG_SIZE);
	}
	made_key_free(&made);
}

int main(int argc, char **argv)
{
	struct settings settings = { .model = { .curve = GPUSCHED_BN254,
						.log_size = TARGET_LOG_SIZE } };
	struct gpusched_claim_options options = { .size = sizeof(options) };
	struct gpusched_runtime *runtime;
	struct gpusched_claim *claim;

	parse_options(&settings, argc, argv);
	/* The claim can yield, as the command's does. */
	options.flags = settings.write || cuda_driver_load() ? GPUSCHED_NO_GPU : GPUSCHED_CAN_YIELD;
	must(gpusched_claim_acquire(&options, GPUSCHED_FOREVER, &claim));
	must(gpusched_runtime_open(claim, NULL, &runtime));
	settings.model.stream = gpusched_runtime_stream(runtime, 0);

	if (settings.write) {
		run(&settings, settings.model);
	} else if (gpusched_runtime_fallback(runtime)) {
		printf("Skipped for want of a GPU: %s.\n", gpusched_runtime_fallback(runtime));
	} else {
		print_heading();
		run(&settings, settings.model);
		settings.model.bits = true;
		if (!settings.one_witness)
			run(&settings, settings.model);
	}
	gpusched_runtime_close(runtime);
	gpusched_claim_release(claim);
	return 0;
}
