# SPDX-License-Identifier: MIT
$(call program,gpuschedd,$(wildcard tools/gpuschedd/*.c),$(LIBGPUSCHED))
