// SPDX-License-Identifier: MIT
#include <gpusched/ntt.h>
#include <jansson.h>
#include <unistd.h>
#include "commands.h"
#include "common/error.h"
#include "gpuschedctl/text.h"
#include "measure.h"
#include "names.h"
#include "output.h"
#include "parallel.h"

/* Sizes with which a default run takes seconds. */
#define CUDA_LOG_SIZES (1 << 16 | 1 << 20)
#define CPU_LOG_SIZES (1 << 10 | 1 << 14)

/* Curves, kinds of work, sizes, placements. */
#define MAX_ROWS (2 * 3 * (GPUSCHED_NTT_MAX_LOG_SIZE + 1) * 3)

struct report {
	const char *backend;
	struct text device;
	unsigned int threads;
	unsigned int repeat;
	struct measurement rows[MAX_ROWS];
	size_t count;
};

static const char *const placement_names[] = {
	[ON_HOST] = "host",
	[BASES_RESIDENT] = "resident",
	[ON_DEVICE] = "device",
};

static void plan_sizes(struct report *report, struct measurement row, uint64_t log_sizes,
		       bool on_cpu)
{
	/* A CPU device's memory is the host's, so there the placements are all one. */
	enum placement last = on_cpu ? ON_HOST : ON_DEVICE;

	for (; log_sizes; log_sizes &= log_sizes - 1) {
		row.log_size = __builtin_ctzll(log_sizes);
		for (row.placement = ON_HOST; row.placement <= last; row.placement++)
			if (row.group || row.placement != BASES_RESIDENT)
				report->rows[report->count++] = row;
	}
}

static void plan_rows(struct report *report, const struct options *options, bool on_cpu)
{
	static const enum gpusched_group kinds[] = { GPUSCHED_G1, GPUSCHED_G2, 0 };
	uint64_t log_sizes = on_cpu ? CPU_LOG_SIZES : CUDA_LOG_SIZES;
	struct measurement row = { .repeat = options->repeat };

	if (options->log_sizes)
		log_sizes = options->log_sizes;
	for (size_t kind = 0; kind < 3; kind++) {
		row.group = kinds[kind];
		if (options->only && options->only != (row.group ? COMMAND_MSM : COMMAND_NTT))
			continue;
		if (options->group && row.group && row.group != options->group)
			continue;
		for (row.curve = GPUSCHED_BLS12_381; row.curve <= GPUSCHED_BN254; row.curve++)
			if (!options->curve || options->curve == row.curve)
				plan_sizes(report, row, log_sizes, on_cpu);
	}
}

static int measure_rows(struct report *report, struct gpusched_stream *stream)
{
	bool show_progress = isatty(STDERR_FILENO);
	int error = 0;

	for (size_t i = 0; !error && i < report->count; i++) {
		struct measurement *row = &report->rows[i];

		if (show_progress)
			fprintf(stderr, "measuring %zu of %zu\r", i + 1, report->count);
		error = row->group ? measure_msm(stream, row) : measure_ntt(stream, row);
	}
	if (show_progress)
		fputs("\033[K", stderr);
	return error;
}

static double millions_a_second(const struct measurement *row)
{
	return (double)(1ULL << row->log_size) / row->milliseconds / 1e3;
}

static void print_table(const struct report *report)
{
	printf("%s, %u host threads; medians of %u warm calls, with results checked\n\n",
	       text_safe(report->device.s).s, report->threads, report->repeat);
	puts("WORK    CURVE      SIZE  INPUTS      TIME (ms)  MILLIONS/S");
	for (const struct measurement *row = report->rows; row < report->rows + report->count;
	     row++)
		printf("%s %-4s%-11s2^%-4u%-9s%12.3f%12.3f\n", row->group ? "msm" : "ntt",
		       row->group ? name_of(group_names, row->group) : "",
		       name_of(curve_names, row->curve), row->log_size,
		       placement_names[row->placement], row->milliseconds, millions_a_second(row));
}

static json_t *row_json(const struct measurement *row)
{
	/* clang-format off */
	return json_pack("{ss ss ss* si ss sf sb}",
			 "work", row->group ? "msm" : "ntt",
			 "curve", name_of(curve_names, row->curve),
			 "group", name_of(group_names, row->group),
			 "log_size", row->log_size,
			 "inputs", placement_names[row->placement],
			 "milliseconds", row->milliseconds,
			 "checked", true);
	/* clang-format on */
}

static int print_json(const struct report *report)
{
	json_t *rows = json_array(), *document;
	int failed = 0;

	for (size_t i = 0; i < report->count; i++)
		failed |= json_array_append_new(rows, row_json(&report->rows[i]));
	/* clang-format off */
	document = json_pack("{ss ss ss si si so}",
			     "version", gpusched_version(),
			     "backend", report->backend,
			     "device", text_utf8(report->device.s).s,
			     "threads", report->threads,
			     "repeat", report->repeat,
			     "results", rows);
	/* clang-format on */
	if (failed || !document) {
		json_decref(document);
		return fail(ENOMEM, "out of memory");
	}
	json_dumpf(document, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(6));
	json_decref(document);
	putchar('\n');
	return 0;
}

static int run_bench(const struct options *options)
{
	static struct report report;
	enum gpusched_backend backend;
	struct session session;
	int error = output_check(NULL, false);

	if (!error)
		error = session_open(&session, &options->session, "gpusched bench");
	if (error)
		return error;
	backend = gpusched_runtime_backend(session.runtime);
	report.backend = name_of(backend_names, backend);
	report.threads = options->session.threads ? options->session.threads : core_count();
	report.repeat = options->repeat;
	text_append(&report.device, "%s", session_device_name(&session));
	plan_rows(&report, options, backend == GPUSCHED_BACKEND_CPU);
	error = measure_rows(&report, gpusched_runtime_stream(session.runtime, 0));
	session_close(&session);
	if (error)
		return error;
	if (options->json)
		return print_json(&report);
	print_table(&report);
	return 0;
}

const struct command bench_command = {
	.name = "bench",
	.bit = COMMAND_BENCH,
	.usage = "[--json] [options]",
	.summary = "Time MSMs and NTTs on one device, and check their results.",
	.details = "By default it covers both curves and both groups, at 2^16 and 2^20 on a GPU,\n"
		   "and at 2^10 and 2^14 on the CPU.\n\n"
		   "Examples:\n"
		   " gpusched bench\n"
		   " gpusched bench --only msm --curve bn254 --group g1 --sizes 16-24 --json\n",
	.run = run_bench,
};
