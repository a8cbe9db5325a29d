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

__attribute__((constructor)) static void detect_features(void)
{
	const char *limit = getenv("GPUSCHED_CPU_ARITHMETIC");
	unsigned int eax, ebx, ecx, edx;

	if (limit && !strcmp(limit, "portable"))
		return;
	if (__get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx))
		cpu_has_adx = (ebx & bit_BMI2) && (ebx & bit_ADX);
}
#endif
