# SPDX-License-Identifier: MIT

PROVE_TEST_HELPERS := selftests/prove/case.c selftests/compute/rig.c selftests/compute/tripwire.c \
	$(addprefix tools/bench-prove/,circuit.c made_key.c trapdoor.c)

# These link the archive, to choose a proof's blinding and to watch the pools.
$(foreach name,proofs_are_exact secrets_stay_secret, \
	$(call test,prove-$(subst _,-,$(name)),selftests/prove/$(name).c $(PROVE_TEST_HELPERS), \
		$(COMPUTE_ARCHIVE) $(LIBGPUSCHED),$(COMPUTE_LIBS)) \
	$(call cudasim_test,prove-$(subst _,-,$(name)),run-compute-test))

TESTS += $(addprefix selftests/prove/,snarkjs_verifies.py refuses_bad_files.py)

FUZZERS += zkey wtns
FUZZ_SOURCES_wtns := $(addprefix userspace/groth16/,container.c wtns.c) \
	$(wildcard userspace/field/*.[cS]) userspace/common/error.c
FUZZ_SOURCES_zkey := $(addprefix userspace/groth16/,arrays.c container.c matrix.c zkey.c)
FUZZ_LIBS_zkey := $(COMPUTE_ARCHIVE) $(LIBGPUSCHED)
