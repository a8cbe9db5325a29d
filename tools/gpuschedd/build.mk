# SPDX-License-Identifier: MIT
$(call program,gpuschedd,tools/gpuschedd/main.c,$(LIBGPUSCHED))
