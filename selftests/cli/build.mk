# SPDX-License-Identifier: MIT

TESTS += $(addprefix selftests/cli/,matches_reference.py matches_vectors.py reads_saved_files.py \
	refuses_bad_input.py writes_safely.py computes_under_claim.py uses_cuda.py measures.py)

$(call test_helper,libwrong-results.so,selftests/cli/wrong_results.c,,-shared)

FUZZERS += values
FUZZ_SOURCES_values := $(wildcard tools/gpusched/input/*.c) tools/gpusched/parallel.c
FUZZ_FLAGS_values := -Itools
FUZZ_LIBS_values := $(LIBCOMPUTE) $(LIBGPUSCHED)
