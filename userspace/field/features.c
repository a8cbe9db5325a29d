// SPDX-License-Identifier: MIT
/* Chooses the instructions that field arithmetic uses. */
#include "field/montgomery.h"

#ifdef __x86_64__
#include <cpuid.h>
#include <stdlib.h>
#include <string.h>

_Static_assert(offsetof(struct field, modulus) == 0 && offsetof(struct field, minus_inverse) == 48,
	       "x86_64.S knows these offsets");

bool cpu_has_adx;
bool cpu_has_ifma;

__attribute__((constructor)) static void detect_features(void)
{
	const char *limit = getenv("GPUSCHED_CPU_ARITHMETIC");
	unsigned int eax, ebx, ecx, edx;

	if (limit && !strcmp(limit, "portable"))
		return;
	if (__get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx))
		cpu_has_adx = (ebx & bit_BMI2) && (ebx & bit_ADX);
	if (limit && !strcmp(limit, "adx"))
		return;
	/* Unlike cpuid, this also checks that the kernel saves the registers. */
	__builtin_cpu_init();
	cpu_has_ifma = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512ifma");
}
#endif
