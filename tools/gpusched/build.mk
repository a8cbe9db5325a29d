# SPDX-License-Identifier: MIT

GPUSCHED_SOURCES := $(wildcard tools/gpusched/*.c tools/gpusched/input/*.c)
# What the two commands have in common.
GPUSCHED_BORROWED := tools/gpuschedctl/parse.c tools/gpuschedctl/text.c

$(call objects,$(GPUSCHED_SOURCES)): LOCAL_FLAGS += -Itools
$(call program,gpusched,$(GPUSCHED_SOURCES) $(GPUSCHED_BORROWED),\
	$(LIBCOMPUTE) $(LIBGPUSCHED),-ljansson)
