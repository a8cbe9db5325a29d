# SPDX-License-Identifier: MIT
COMPUTE_SOURCES += $(wildcard userspace/memory/*.c)
