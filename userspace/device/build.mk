# SPDX-License-Identifier: MIT
COMPUTE_SOURCES += $(wildcard userspace/device/*.c)
COMPUTE_LIBS += -ldl
