// SPDX-License-Identifier: MIT
// The matrix product of kernels/field/tensor_reduction.cuh, a thread at a time.
#pragma once

#include <emmintrin.h>

// Adds the products of 16 pairs of bytes to four partial sums.
inline __m128i add_byte_products(__m128i sums, __m128i a, __m128i b)
{
	__m128i zero = _mm_setzero_si128();
	__m128i low = _mm_madd_epi16(_mm_unpacklo_epi8(a, zero), _mm_unpacklo_epi8(b, zero));
	__m128i high = _mm_madd_epi16(_mm_unpackhi_epi8(a, zero), _mm_unpackhi_epi8(b, zero));

	return _mm_add_epi32(sums, _mm_add_epi32(low, high));
}

template <int N>
ColumnSums<N> multiply_rows(const ReductionRoom<N> &room, const ReductionMatrix<N> &matrix)
{
	uint32_t lane = lane_index();
	ColumnSums<N> columns;

	for (int j = 0; j < N; j++) {
		auto words = &matrix.fragment[j / 2][lane % 4 * 8 + j % 2 * 4];
		__m128i sums[4] = {};

#pragma GCC unroll 3
		for (int chunk = 0; chunk < N / 4; chunk++) {
			__m128i column = _mm_setr_epi32(words[0][chunk], words[1][chunk],
							words[2][chunk], words[3][chunk]);
			auto rows = reinterpret_cast<const __m128i *>(&room.rows[chunk][lane / 4]);

#pragma GCC unroll 4
			for (int i = 0; i < 4; i++)
				sums[i] = add_byte_products(sums[i], _mm_loadu_si128(rows + 8 * i),
							    column);
		}
		for (int i = 0; i < 4; i++) {
			auto parts = reinterpret_cast<const uint32_t *>(&sums[i]);

			columns.row[i][j] = parts[0] + parts[1] + parts[2] + parts[3];
		}
	}
	return columns;
}
