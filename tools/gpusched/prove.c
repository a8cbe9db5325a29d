// SPDX-License-Identifier: MIT
/* While one thread proves, another writes the last proof and reads the next witness. */
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include "commands.h"
#include "common/error.h"
#include "common/util.h"
#include "operands.h"
#include "output.h"
#include "parallel.h"
#include "provers.h"

/* After the key, each proof has a witness and two outputs. */
#define FILES_OF_PROOF 3
#define THREADS_FOR_CARD 2

struct batch {
	const struct gpusched_zkey *key;
	char **files;
	size_t count;
	struct provers provers;
	atomic_size_t refused;
};

static bool is_output(size_t operand)
{
	return operand && (operand - 1) % FILES_OF_PROOF;
}

static int blame(const struct source *source, int error)
{
	return error ? fail(-error, "%s: %s", source->name, gpusched_last_error()) : 0;
}

static int read_key(const struct options *options, struct gpusched_zkey **key)
{
	struct source source;
	int error = source_open(&source, options->operands[0], false);

	if (!error)
		error = blame(&source, gpusched_zkey_parse(source.bytes, source.size,
							   options->session.threads, key));
	source_close(&source);
	return error;
}

static int prove_and_write(struct batch *batch, const void *witness, char *const outputs[2])
{
	struct gpusched_proof proof;
	char *texts[2] = { NULL, NULL };
	int error = provers_prove(&batch->provers, witness, &proof);

	if (!error)
		error = gpusched_proof_json(batch->key, &proof, &texts[0]);
	if (!error)
		error = gpusched_public_json(batch->key, witness, &texts[1]);
	if (!error)
		error = output_write_pair(outputs, texts);
	free(texts[0]);
	free(texts[1]);
	return error;
}

static int prove_one(void *context, size_t index)
{
	struct batch *batch = context;
	char **files = batch->files + index * FILES_OF_PROOF;
	const void *witness = NULL;
	struct source source;
	int error = source_open(&source, files[0], false);

	if (!error)
		error = blame(&source,
			      gpusched_wtns_parse(batch->key, source.bytes, source.size, &witness));
	if (!error) {
		error = prove_and_write(batch, witness, files + 1);
	} else if (batch->count > 1) {
		/* One bad witness doesn't hold up the others. */
		say("%s", gpusched_last_error());
		provers_skip(&batch->provers);
		batch->refused++;
		error = 0;
	}
	if (source.bytes && !source.mapped_size)
		explicit_bzero(source.bytes, source.size);
	source_close(&source);
	return error;
}

static unsigned int threads_for(const struct session_request *request)
{
	size_t cards = request->gpus ? request->gpus : max_size(request->cards.count, 1);

	return THREADS_FOR_CARD * min_size(cards, GPUSCHED_CARDS_MAX);
}

static int prove_all(const struct options *options, const struct gpusched_zkey *key)
{
	struct batch batch = {
		.key = key,
		.files = options->operands + 1,
		.count = options->operand_count / FILES_OF_PROOF,
	};
	int error;

	provers_init(&batch.provers, options, key, batch.count);
	error = parallel_run(&(struct parallel_loop){ .count = batch.count,
						      .grain = 1,
						      .threads = threads_for(&options->session),
						      .task = prove_one,
						      .context = &batch });
	provers_finish(&batch.provers);
	if (!error && batch.refused)
		return fail(EINVAL, "%zu of %zu witnesses were refused", (size_t)batch.refused,
			    batch.count);
	return error;
}

static int run_prove(const struct options *options)
{
	struct gpusched_zkey *key = NULL;
	int error = check_file_operands(options->operands, options->operand_count, is_output);

	if (!error)
		error = read_key(options, &key);
	if (!error)
		error = prove_all(options, key);
	gpusched_zkey_free(key);
	return error;
}

const struct command prove_command = {
	.name = "prove",
	.bit = COMMAND_PROVE,
	.operand_count = 1 + FILES_OF_PROOF,
	.repeated_operands = FILES_OF_PROOF,
	.usage = "[options] CIRCUIT.zkey WITNESS.wtns PROOF.json PUBLIC.json ...",
	.summary = "Make Groth16 proofs from the files of circom and snarkjs.",
	.details = "The last three operands may come again, for more witnesses of the same key,\n"
		   "which then stays on the card. With --gpus N, N proofs are made at a time.\n"
		   "A proof's time depends on its witness.\n\n"
		   "Examples:\n"
		   " gpusched prove circuit.zkey witness.wtns proof.json public.json\n"
		   " gpusched prove circuit.zkey a.wtns a.proof a.public b.wtns b.proof b.public\n",
	.run = run_prove,
};
