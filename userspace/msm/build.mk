# SPDX-License-Identifier: MIT
COMPUTE_SOURCES += $(wildcard userspace/msm/*.c)
COMPUTE_LIBS += -lm
