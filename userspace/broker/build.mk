# SPDX-License-Identifier: MIT
# The broker is part of libgpusched, since a supervisor runs one too.
BROKER_SOURCES := $(wildcard userspace/broker/*.c kmod/core/*.c)
BROKER_FLAGS := -Ikmod
CLAIM_SOURCES += $(BROKER_SOURCES)

$(call objects,$(BROKER_SOURCES)): LOCAL_FLAGS += $(BROKER_FLAGS)
