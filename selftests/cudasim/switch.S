/* SPDX-License-Identifier: MIT */
/*
 * void fiber_switch(void **save_stack, void *next_stack), for x86-64.
 * swapcontext() makes a system call each time, and G2 kernels switch at every shuffle.
 */
	.text
	.globl	fiber_switch
	.hidden	fiber_switch
	.type	fiber_switch, @function
fiber_switch:
	.irp	register, rbp, rbx, r12, r13, r14, r15
	push	%\register
	.endr
	mov	%rsp, (%rdi)
	mov	%rsi, %rsp
	.irp	register, r15, r14, r13, r12, rbx, rbp
	pop	%\register
	.endr
	ret
	.size	fiber_switch, . - fiber_switch

	.section .note.GNU-stack, "", @progbits
