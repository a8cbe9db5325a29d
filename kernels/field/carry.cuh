// SPDX-License-Identifier: MIT
/*
 * PTX's carry chains. "_cc" sets the carry flag, and "c" reads it. The statements
 * are volatile so that they keep their order. ptxas fuses the two halves of a
 * product into one IMAD.WIDE, the instruction that bounds all our arithmetic.
 */
#pragma once

#include "common/kernel.cuh"

#ifndef GPUSCHED_CUDASIM

#define CARRY_OPERATION(name, instruction)                                                         \
	DEVICE uint32_t name(uint32_t a, uint32_t b)                                               \
	{                                                                                          \
		uint32_t result;                                                                   \
		asm volatile(instruction " %0, %1, %2;" : "=r"(result) : "r"(a), "r"(b));          \
		return result;                                                                     \
	}

CARRY_OPERATION(add_cc, "add.cc.u32")
CARRY_OPERATION(addc_cc, "addc.cc.u32")
CARRY_OPERATION(addc, "addc.u32")
CARRY_OPERATION(sub_cc, "sub.cc.u32")
CARRY_OPERATION(subc_cc, "subc.cc.u32")
CARRY_OPERATION(subc, "subc.u32")

// (low, high) += a * b
DEVICE void mad_wide_cc(uint32_t &low, uint32_t &high, uint32_t a, uint32_t b)
{
	asm volatile("mad.lo.cc.u32 %0, %2, %3, %0; madc.hi.cc.u32 %1, %2, %3, %1;"
		     : "+&r"(low), "+r"(high)
		     : "r"(a), "r"(b));
}

DEVICE void madc_wide_cc(uint32_t &low, uint32_t &high, uint32_t a, uint32_t b)
{
	asm volatile("madc.lo.cc.u32 %0, %2, %3, %0; madc.hi.cc.u32 %1, %2, %3, %1;"
		     : "+&r"(low), "+r"(high)
		     : "r"(a), "r"(b));
}

#else

// No chain spans a point at which the simulator switches threads, so one flag serves all.
inline uint32_t carry_flag;

inline uint32_t keep_carry(uint64_t wide)
{
	carry_flag = (wide >> 32) & 1;
	return (uint32_t)wide;
}

#define CARRY_OPERATION(name, expression)                                                          \
	inline uint32_t name(uint64_t a, uint64_t b)                                               \
	{                                                                                          \
		return (uint32_t)(expression);                                                     \
	}

CARRY_OPERATION(add_cc, keep_carry(a + b))
CARRY_OPERATION(addc_cc, keep_carry(a + b + carry_flag))
CARRY_OPERATION(addc, a + b + carry_flag)
CARRY_OPERATION(sub_cc, keep_carry(a - b))
CARRY_OPERATION(subc_cc, keep_carry(a - b - carry_flag))
CARRY_OPERATION(subc, a - b - carry_flag)

inline void madc_wide_cc(uint32_t &low, uint32_t &high, uint32_t a, uint32_t b)
{
	uint64_t product = (uint64_t)a * b;

	low = addc_cc(low, (uint32_t)product);
	high = addc_cc(high, product >> 32);
}

inline void mad_wide_cc(uint32_t &low, uint32_t &high, uint32_t a, uint32_t b)
{
	carry_flag = 0;
	madc_wide_cc(low, high, a, b);
}

#endif
