# SPDX-License-Identifier: MIT

COMPUTE_TEST_HELPERS := $(addprefix selftests/compute/,polynomial.c rig.c terms.c transforms.c \
	rival.c tripwire.c)

# $(call compute_test,SOURCE_NAME,LINKER_FLAGS)
compute_test = $(call test,compute-$(subst _,-,$(1)),selftests/compute/$(1).c \
	$(COMPUTE_TEST_HELPERS),$(LIBCOMPUTE) $(LIBGPUSCHED),$(2))

$(call compute_test,msm_is_exact)
$(call compute_test,msm_tables_and_batches)
$(call compute_test,ntt_matches_definition)
$(call compute_test,published_vectors,-ljansson)
$(call compute_test,refuses_bad_arguments)
$(call compute_test,pauses_midway)
$(call compute_test,warm_calls_allocate_nothing)
$(call compute_test,large_sizes)
$(call test,compute-affine-heads,selftests/compute/affine_heads.c $(COMPUTE_TEST_HELPERS), \
	$(COMPUTE_ARCHIVE) $(LIBGPUSCHED),$(COMPUTE_LIBS))
WRAP_PLAN := -Wl,--wrap=msm_choose_plan
$(call test,compute-every-plan,selftests/compute/every_plan.c $(COMPUTE_TEST_HELPERS), \
	$(COMPUTE_ARCHIVE) $(LIBGPUSCHED),$(COMPUTE_LIBS) $(WRAP_PLAN))
$(call test,compute-plans-keep-to-memory,selftests/compute/plans_keep_to_memory.c, \
	$(COMPUTE_ARCHIVE) $(LIBGPUSCHED),$(COMPUTE_LIBS))

TESTS += selftests/compute/arithmetic_matches_python.py selftests/compute/older_processors.sh

FUZZERS += point_decode
FUZZ_SOURCES_point_decode := $(wildcard userspace/curve/*.c userspace/field/*.[cS]) \
	userspace/common/error.c
