# SPDX-License-Identifier: MIT
COMPUTE_SOURCES += $(wildcard userspace/array/*.c)
COMPUTE_LIBS += -lm
# Its loops are vectorised only from this level on.
$(call objects,userspace/array/cpu_rows.c): LOCAL_FLAGS += -O3
