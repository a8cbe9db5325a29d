/* SPDX-License-Identifier: MIT */
/* Defines the symbol IMAGE as the bytes of the file FATBIN. */
	.section .rodata
	.balign 16
	.global IMAGE
	.hidden IMAGE
IMAGE:
#ifdef FATBIN
	.incbin FATBIN
#else
	.zero 16
#endif
	.section .note.GNU-stack, "", %progbits
