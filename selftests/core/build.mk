# SPDX-License-Identifier: MIT
MODEL_SOURCES := $(wildcard selftests/core/*.c)

$(call objects,$(MODEL_SOURCES)): LOCAL_FLAGS += -Ikmod
$(call test,core-agrees-with-oracle,$(MODEL_SOURCES) $(wildcard kmod/core/*.c))
