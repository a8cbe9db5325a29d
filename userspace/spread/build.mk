# SPDX-License-Identifier: MIT
COMPUTE_SOURCES += $(wildcard userspace/spread/*.c)
