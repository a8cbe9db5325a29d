# SPDX-License-Identifier: MIT
COMPUTE_SOURCES += $(wildcard userspace/ntt/*.c)
