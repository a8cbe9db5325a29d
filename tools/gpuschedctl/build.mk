# SPDX-License-Identifier: MIT
$(call program,gpuschedctl,$(wildcard tools/gpuschedctl/*.c tools/gpuschedctl/*/*.c),\
	$(LIBGPUSCHED),-ljansson -ldl)
