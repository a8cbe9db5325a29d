// SPDX-License-Identifier: MIT
#include "ntt/cuda_tables.h"

#include <string.h>
#include "common/util.h"
#include "device/launch.h"
#include "field/field.h"
#include "kernels/images.h"
#include "runtime/work.h"

/* A whole table of twiddles spares the last stages a second multiplication, and may take this
 * share. */
#define TWIDDLE_MEMORY_SHARE 16

/* Entry i is scale * base^i, or base^reverse(i), for i < 2^bits. It has no padding. */
struct table_key {
	uint64_t base[SCALAR_LIMBS];
	uint64_t scale[SCALAR_LIMBS];
	uint32_t curve;
	uint32_t bits;
	uint32_t low_bits;
	uint32_t reversed;
};

static int fill_level(struct gpusched_stream *stream, const struct table_key *key, void *table,
		      unsigned int first_bit, unsigned int bits)
{
	const struct field *field = scalar_field(key->curve);
	struct ntt_fill_params params = { .table = table, .count = 1u << bits };
	uint64_t power[SCALAR_LIMBS];

	memcpy(params.first, key->scale, sizeof(params.first));
	memcpy(power, key->base, sizeof(power));
	for (unsigned int k = 0; k < key->bits; k++) {
		unsigned int bit = key->reversed ? key->bits - 1 - k : k;

		if (bit >= first_bit)
			memcpy(params.factors[bit - first_bit], power, sizeof(power));
		field_sqr(field, power, power);
	}
	return stream_launch(stream,
			     &(struct launch){
				     .image = image_ntt_ntt,
				     .kernel = key->curve == GPUSCHED_BN254 ? "ntt_fill_bn254"
									    : "ntt_fill_bls12_381",
				     .blocks = div_round_up(params.count, NTT_THREADS),
				     .threads = NTT_THREADS,
				     .params = &params,
			     });
}

static size_t level_size(unsigned int bits)
{
	return (size_t)NTT_ENTRY_SIZE << bits;
}

static int fill_table(struct gpusched_stream *stream, void *address, const void *opaque)
{
	const struct table_key *key = opaque;
	struct table_key unscaled = *key;
	int error = fill_level(stream, key, address, 0, key->low_bits);

	memcpy(unscaled.scale, scalar_field(key->curve)->one, sizeof(unscaled.scale));
	return error ? error
		     : fill_level(stream, &unscaled, (char *)address + level_size(key->low_bits),
				  key->low_bits, key->bits - key->low_bits);
}

static int get_table(struct gpusched_stream *stream, struct table_key key, const uint64_t *base,
		     const uint64_t *scale, struct ntt_table *table)
{
	struct table_request request = {
		.key = &key,
		.key_size = sizeof(key),
		.size = level_size(key.low_bits) + level_size(key.bits - key.low_bits),
		.fill = fill_table,
	};
	void *address;
	int error;

	memcpy(key.base, base, sizeof(key.base));
	memcpy(key.scale, scale, sizeof(key.scale));
	error = table_get(stream, &request, &address);
	if (error)
		return error;
	table->low = address;
	table->high = key.bits > key.low_bits ? (char *)address + level_size(key.low_bits) : NULL;
	table->low_bits = key.low_bits;
	return 0;
}

static int get_twiddles(struct gpusched_stream *stream, const struct ntt_job *job,
			struct ntt_table *table)
{
	size_t limit = scratch_available(stream) / TWIDDLE_MEMORY_SHARE;
	unsigned int bits = job->log_size - 1;
	struct table_key key = {
		.curve = job->curve, .bits = bits, .low_bits = bits, .reversed = 1
	};

	/* In long steps, so that the key seldom follows a change in free memory. */
	while (level_size(key.low_bits) > limit && key.low_bits >= bits / 2 + 2)
		key.low_bits -= 2;
	return get_table(stream, key, job->root, scalar_field(job->curve)->one, table);
}

/* scale * base^i, or no table if all of those are 1. */
static int get_factors(struct gpusched_stream *stream, const struct ntt_job *job,
		       const uint64_t *base, const uint64_t *scale, struct ntt_table *table)
{
	const struct field *field = scalar_field(job->curve);
	unsigned int bits = field_equal(field, base, field->one) ? 0 : job->log_size;
	struct table_key key = { .curve = job->curve, .bits = bits, .low_bits = (bits + 1) / 2 };

	if (!bits && field_equal(field, scale, field->one))
		return 0;
	return get_table(stream, key, base, scale, table);
}

int ntt_get_tables(struct gpusched_stream *stream, const struct ntt_job *job,
		   struct ntt_tables *tables)
{
	int error;

	memset(tables, 0, sizeof(*tables));
	error = get_twiddles(stream, job, &tables->twiddles);
	if (!error)
		error = get_factors(stream, job, job->before, scalar_field(job->curve)->one,
				    &tables->before);
	return error ? error : get_factors(stream, job, job->after, job->scale, &tables->after);
}

void ntt_put_tables(struct gpusched_stream *stream, const struct ntt_tables *tables)
{
	const struct ntt_table *all[] = { &tables->twiddles, &tables->before, &tables->after };

	for (size_t i = 0; i < ARRAY_SIZE(all); i++)
		if (all[i]->low)
			table_put(stream, (void *)all[i]->low);
}
