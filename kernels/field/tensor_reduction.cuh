// SPDX-License-Identifier: MIT
/*
 * Montgomery reduction on the tensor cores, by a whole warp at once.
 *
 * Dividing by 2^(32 (N-1)) modulo p is linear in the bytes of the low N - 1
 * limbs: byte i counts for the constant c[i] = 2^(8 i - 32 (N-1)) mod p. So for 32
 * threads it is a product of byte matrices, threads by bytes times bytes by the
 * bytes of c. That sum is 14 bits longer than p, which one ordinary step for the
 * last limb takes away. It leaves N of the N^2 multiplications to the multiplier.
 *
 * The tensor cores spread a row over four threads, so rows go to them and come
 * back through shared memory. Thread t of the four gets quarter t of the sum.
 */
#pragma once

#include "field/limb_reduction.cuh"

// a / 256 modulo p
template <int N>
CONSTANT_FUNCTION Integer<N> drop_byte(const Integer<N> &a, const Integer<N> &p)
{
	uint64_t multiple = (a[0] * montgomery_factor(p[0])) & 0xff;
	Integer<N + 1> sum = {};
	Integer<N> quotient = {};

	for (int i = 0; i < N; i++) {
		uint64_t column = multiple * p[i] + a[i] + sum[i];

		sum[i] = uint32_t(column);
		sum[i + 1] = uint32_t(column >> 32);
	}
	for (int i = 0; i < N; i++)
		quotient[i] = sum[i] >> 8 | sum[i + 1] << 24;
	return quotient;
}

/*
 * The bytes of c, as each lane gives them to mma. A tile is 8 columns, of which
 * thread t of a row's four receives 2 t and 2 t + 1. A chunk is 16 rows.
 */
template <int N>
struct ReductionMatrix {
	alignas(16) uint32_t fragment[N / 2][WARP_SIZE][4]; // [tile][lane][chunk]
};

template <int N>
CONSTANT_FUNCTION ReductionMatrix<N> make_reduction_matrix(const Integer<N> &p)
{
	ReductionMatrix<N> matrix = {};
	Integer<N> c = { 1 };

	for (int row = 4 * (N - 1) - 1; row >= 0; row--) {
		c = drop_byte(c, p);
		for (int byte = 0; byte < 4 * N; byte++) {
			int tile = byte % N / 2, column = byte / N * 2 + byte % 2;
			uint32_t value = (c[byte / 4] >> byte % 4 * 8) & 0xff;

			matrix.fragment[tile][4 * column + row % 16 / 4][row / 16] |=
				value << row % 4 * 8;
		}
	}
	return matrix;
}

template <typename Prime>
__device__ const ReductionMatrix<Prime::limbs>
	reduction_matrix = make_reduction_matrix(Prime::modulus());

// A warp's room. The padding spreads the four threads of a row over the banks.
template <int N>
struct ReductionRoom {
	uint4 rows[N / 4][WARP_SIZE];
	uint4 quarters[4][WARP_SIZE + 2];
};

// This thread's N columns of rows lane / 4 + 8 i, for i from 0 to 3.
template <int N>
struct ColumnSums {
	uint32_t row[4][N];
};

#ifndef GPUSCHED_CUDASIM

// Four matrices of 8 rows. Each lane names one row.
DEVICE uint4 load_fragments(const uint4 *row)
{
	uint4 fragments;

	asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
		     : "=r"(fragments.x), "=r"(fragments.y), "=r"(fragments.z), "=r"(fragments.w)
		     : "r"((uint32_t)__cvta_generic_to_shared(row))
		     : "memory");
	return fragments;
}

DEVICE uint4 multiply_32_bytes(const uint4 &a, uint32_t b0, uint32_t b1)
{
	uint4 sums;

	asm volatile("mma.sync.aligned.m16n8k32.row.col.s32.u8.u8.s32 {%0, %1, %2, %3}, "
		     "{%4, %5, %6, %7}, {%8, %9}, {0, 0, 0, 0};"
		     : "=r"(sums.x), "=r"(sums.y), "=r"(sums.z), "=r"(sums.w)
		     : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b0), "r"(b1));
	return sums;
}

DEVICE void add_16_bytes(uint4 &sums, uint32_t a0, uint32_t a1, uint32_t b)
{
	asm volatile("mma.sync.aligned.m16n8k16.row.col.s32.u8.u8.s32 {%0, %1, %2, %3}, "
		     "{%4, %5}, {%6}, {%0, %1, %2, %3};"
		     : "+r"(sums.x), "+r"(sums.y), "+r"(sums.z), "+r"(sums.w)
		     : "r"(a0), "r"(a1), "r"(b));
}

template <int N>
DEVICE ColumnSums<N> multiply_rows(const ReductionRoom<N> &room, const ReductionMatrix<N> &matrix)
{
	uint32_t lane = lane_index();
	ColumnSums<N> columns;
	uint4 head[2] = { load_fragments(&room.rows[lane / 16][lane % 16]),
			  load_fragments(&room.rows[lane / 16][16 + lane % 16]) };
	uint4 tail = load_fragments(&room.rows[2][lane]);

	static_assert(N == 12, "a row is 32 bytes and 16 more");
	UNROLL
	for (int tile = 0; tile < N / 2; tile++) {
		uint4 b = *reinterpret_cast<const uint4 *>(matrix.fragment[tile][lane]);

		UNROLL
		for (int half = 0; half < 2; half++) {
			uint4 sums = multiply_32_bytes(head[half], b.x, b.y);

			add_16_bytes(sums, half ? tail.z : tail.x, half ? tail.w : tail.y, b.z);
			columns.row[2 * half][2 * tile] = sums.x;
			columns.row[2 * half][2 * tile + 1] = sums.y;
			columns.row[2 * half + 1][2 * tile] = sums.z;
			columns.row[2 * half + 1][2 * tile + 1] = sums.w;
		}
	}
	return columns;
}

#else

#include "../selftests/cudasim/tensor_cores.h"

#endif

// From N columns of 22 bits, a byte apart, to N / 4 limbs and what overflows them.
template <int N>
DEVICE Integer<4> carry_columns(const uint32_t (&column)[N])
{
	Integer<4> quarter = {};
	uint32_t below = 0;

	UNROLL
	for (int i = 0; i < N / 4; i++) {
		uint32_t low = column[4 * i] + (column[4 * i + 1] << 8);
		uint32_t high = column[4 * i + 2] + (column[4 * i + 3] << 8);

		quarter[i] = i ? addc_cc(low + (below >> 16), high << 16) : add_cc(low, high << 16);
		below = high;
	}
	quarter[N / 4] = addc(below >> 16, 0);
	return quarter;
}

template <int THREADS>
struct TensorReduction {
	// Each block calls this first. In L1, scattered points would push the matrix out.
	template <typename Prime, int N = Prime::limbs>
	static DEVICE void prepare()
	{
		auto source = reinterpret_cast<const uint4 *>(&reduction_matrix<Prime>);

		for (uint32_t i = threadIdx.x; i < sizeof(ReductionMatrix<N>) / sizeof(uint4);
		     i += THREADS)
			reinterpret_cast<uint4 *>(&shared_matrix<N>())[i] = source[i];
		__syncthreads();
	}

	// wide / R modulo p, and at most wide / R + 1.01 p.
	template <typename Prime, int N = Prime::limbs>
	static DEVICE Integer<N> reduce(const Integer<2 * N> &wide)
	{
		__shared__ ReductionRoom<N> rooms[THREADS / WARP_SIZE];
		ReductionRoom<N> &room = rooms[threadIdx.x / WARP_SIZE];
		uint32_t lane = lane_index();

		store_integer(&room.rows[0][lane], slice<0, N>(wide), WARP_SIZE);
		__syncwarp();

		ColumnSums<N> columns = multiply_rows(room, shared_matrix<N>());

		UNROLL
		for (int i = 0; i < 4; i++)
			store_integer(&room.quarters[lane % 4][lane / 4 + 8 * i],
				      carry_columns(columns.row[i]));
		__syncwarp();

		Integer<N + 1> low = join_quarters(room), high = slice<N - 1, N + 1>(wide);

		cancel_limb<Prime>(high, low, 0);

		Integer<N> result = slice<1, N>(high);

		add_to(result, slice<1, N>(low));
		return result;
	}

private:
	template <int N>
	static DEVICE ReductionMatrix<N> &shared_matrix()
	{
		__shared__ ReductionMatrix<N> matrix;

		return matrix;
	}

	template <int N>
	static DEVICE Integer<N + 1> join_quarters(const ReductionRoom<N> &room)
	{
		constexpr int Q = N / 4;
		Integer<N + 1> sum = {};
		Integer<N + 1 - Q> overflows = {};

		UNROLL
		for (int t = 0; t < 4; t++) {
			Integer<4> quarter = load_integer<4>(&room.quarters[t][lane_index()]);

			UNROLL
			for (int i = 0; i < Q; i++)
				sum[Q * t + i] = quarter[i];
			overflows[Q * t] = quarter[Q];
		}
		add_to<Q>(sum, overflows);
		return sum;
	}
};
