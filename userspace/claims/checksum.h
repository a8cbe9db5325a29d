/* SPDX-License-Identifier: MIT */
#ifndef CLAIMS_CHECKSUM_H
#define CLAIMS_CHECKSUM_H

#include <stdint.h>
#include <string.h>

/* A word at a time, since it is on the path of every grant. It detects accidents only. */
static inline uint64_t checksum(const void *data, size_t size)
{
	const unsigned char *bytes = data;
	uint64_t sum = size + 1;

	for (size_t done = 0; done < size; done += 8) {
		uint64_t word = 0;

		if (size - done >= 8)
			memcpy(&word, bytes + done, 8);
		else
			memcpy(&word, bytes + done, size - done);
		sum = (sum ^ word) * 0x9e3779b97f4a7c15; /* 2^64 over the golden ratio */
		sum ^= sum >> 32;
	}
	return sum;
}

#endif
