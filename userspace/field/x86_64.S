/* SPDX-License-Identifier: MIT */
/*
 * Montgomery arithmetic with mulx and adx, for 4 and 6 limbs. Each function is
 * f(out, a, b, field), and reads its inputs before it writes. A number under
 * work lies in a list of registers, least significant first.
 */
#ifdef __x86_64__
#include <cet.h>

#define OUT %rdi
#define A %rsi
#define B %r8 /* moved from %rdx, which mulx needs */
#define FIELD %rcx
#define MINUS_INVERSE 48(FIELD)

/* Applies an instruction to each limb in memory and its register: @first, then @rest. */
.macro each_limb first, rest, offset, base, register, others:vararg
	\first \offset(\base), \register
.ifnb \others
	each_limb \rest, \rest, (\offset+8), \base, \others
.endif
.endm

.macro store_limbs offset, register, others:vararg
	mov \register, \offset(OUT)
.ifnb \others
	store_limbs (\offset+8), \others
.endif
.endm

/* Stores a number under twice the modulus, reduced. */
.macro store_reduced number:vararg
	store_limbs 0, \number
	each_limb sub, sbb, 0, FIELD, \number
	each_limb cmovc, cmovc, 0, OUT, \number
	store_limbs 0, \number
.endm

/* number += %rdx * the limbs at @base, on two carry chains that start clear. */
.macro add_row offset, base, low, high, others:vararg
	mulx \offset(\base), %rax, %rbx
	adox %rax, \low
	adcx %rbx, \high
.ifnb \others
	add_row (\offset+8), \base, \high, \others
.else
	mov $0, %eax
	adox %rax, \high
.endif
.endm

/* number += %rdx * a, for a number that is zero but for @low. */
.macro first_row offset, low, high, others:vararg
	mulx \offset(A), %rax, \high
	adc %rax, \low
.ifnb \others
	first_row (\offset+8), \high, \others
.else
	adc $0, \high
.endif
.endm

/*
 * Adds a times one limb of b, then the multiple of the modulus that clears the
 * lowest register, which becomes the highest of the next round. The number
 * stays under a + modulus, so one spare register holds every carry.
 */
.macro multiply_rounds limbs, round, lowest, others:vararg
.if \round == \limbs
	store_product \limbs, \lowest, \others
.else
	mov (8*\round)(B), %rdx
.if \round == 0
	xor \lowest, \lowest
	first_row 0, \lowest, \others
.else
	xor %eax, %eax
	add_row 0, A, \lowest, \others
.endif
	mov \lowest, %rdx
	imul MINUS_INVERSE, %rdx
	xor %eax, %eax
	add_row 0, FIELD, \lowest, \others
	multiply_rounds \limbs, (\round+1), \others, \lowest
.endif
.endm

.macro store_product limbs, t0, t1, t2, t3, t4, t5, t6
.if \limbs == 4
	store_reduced \t0, \t1, \t2, \t3
.else
	store_reduced \t0, \t1, \t2, \t3, \t4, \t5
.endif
.endm

.macro function name
	.globl \name
	.hidden \name
	.type \name, @function
	.p2align 5
\name:
	.cfi_startproc
	_CET_ENDBR
.endm

.macro end_function name
	ret
	.cfi_endproc
	.size \name, . - \name
.endm

.macro save registers:vararg
.irp register, \registers
	push \register
	.cfi_adjust_cfa_offset 8
	.cfi_rel_offset \register, 0
.endr
.endm

.macro restore registers:vararg
.irp register, \registers
	pop \register
	.cfi_adjust_cfa_offset -8
	.cfi_restore \register
.endr
.endm

/* These read all of a before they use its register for the number. */
.macro add_and_sub limbs, number:vararg
function adx_add_\limbs
	each_limb mov, mov, 0, A, \number
	each_limb add, adc, 0, %rdx, \number
	store_reduced \number
end_function adx_add_\limbs

function adx_sub_\limbs
	each_limb mov, mov, 0, A, \number
	each_limb sub, sbb, 0, %rdx, \number
	store_limbs 0, \number
	/* Adding the modulus carries exactly if the subtraction borrowed. */
	each_limb add, adc, 0, FIELD, \number
	each_limb cmovnc, cmovnc, 0, OUT, \number
	store_limbs 0, \number
end_function adx_sub_\limbs
.endm

	.text
add_and_sub 4, %r8, %r9, %r10, %r11
add_and_sub 6, %r8, %r9, %r10, %r11, %rax, A

function adx_mul_4
	mov %rdx, B
	save %rbx, %r12, %r13
	multiply_rounds 4, 0, %r9, %r10, %r11, %r12, %r13
	restore %r13, %r12, %rbx
end_function adx_mul_4

function adx_mul_6
	mov %rdx, B
	save %rbx, %r12, %r13, %r14, %r15
	multiply_rounds 6, 0, %r9, %r10, %r11, %r12, %r13, %r14, %r15
	restore %r15, %r14, %r13, %r12, %rbx
end_function adx_mul_6
#endif

	.section .note.GNU-stack, "", %progbits
