# SPDX-License-Identifier: MIT
COMPUTE_SOURCES += $(wildcard userspace/groth16/*.c)
