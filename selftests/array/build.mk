# SPDX-License-Identifier: MIT
TESTS += $(addprefix selftests/array/,on-cpu on-cudasim on-gpu)
$(call test_helper,distributed-array,examples/distributed_array.c,$(LIBCOMPUTE) $(LIBGPUSCHED))
