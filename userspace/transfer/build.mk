# SPDX-License-Identifier: MIT
#
# libfabric and PMIx are found with dlopen. Their headers are used if present;
# `make LIBFABRIC= PMIX=` builds without.

LIBFABRIC ?= $(shell pkg-config --exists libfabric 2>/dev/null && echo yes)
PMIX ?= $(shell pkg-config --exists pmix 2>/dev/null && echo yes)

header_paths = $(patsubst -I%,-isystem %,$(shell pkg-config --cflags-only-I $(1)))

FABRIC_SOURCES := $(addprefix userspace/transfer/,fabric.c endpoint.c link_fabric.c)
TRANSFER_SOURCES := $(filter-out $(FABRIC_SOURCES) %/fabric_absent.c,\
	$(wildcard userspace/transfer/*.c))
TRANSFER_FLAGS :=

ifneq ($(LIBFABRIC),)
TRANSFER_SOURCES += $(FABRIC_SOURCES)
TRANSFER_FLAGS += $(call header_paths,libfabric)
# It is an enumerator, which the preprocessor can't see.
TRANSFER_FLAGS += $(shell echo 'int probe = FI_PROGRESS_CONTROL_UNIFIED;' | \
	$(CC) $(TRANSFER_FLAGS) -include rdma/fabric.h -fsyntax-only -xc - 2>/dev/null && \
	echo -DHAVE_UNIFIED_PROGRESS)
else
TRANSFER_SOURCES += userspace/transfer/fabric_absent.c
endif

ifneq ($(PMIX),)
TRANSFER_FLAGS += -DHAVE_PMIX $(call header_paths,pmix)
endif

COMPUTE_SOURCES += $(TRANSFER_SOURCES)
COMPUTE_LIBS += -lnettle -ldl
$(call objects,$(TRANSFER_SOURCES)): LOCAL_FLAGS += $(TRANSFER_FLAGS)

# Installing either package later changes the flags, which must rebuild these files.
TRANSFER_STAMP := $(BUILD)/obj/userspace/transfer/flags-$(if $(LIBFABRIC),f)$(if $(PMIX),p)
$(call objects,userspace/transfer/launcher.c): $(TRANSFER_STAMP)
$(TRANSFER_STAMP):
	@mkdir -p $(@D)
	@rm -f $(@D)/flags-*
	@touch $@
