# SPDX-License-Identifier: MIT
COMPUTE_SOURCES += $(wildcard userspace/field/*.c userspace/field/*.S)
