# SPDX-License-Identifier: MIT

$(foreach name,msm_is_split ntt_is_distributed ntt_goes_through_host, \
	$(call test,spread-$(subst _,-,$(name)),selftests/spread/$(name).c \
		$(COMPUTE_TEST_HELPERS),$(LIBCOMPUTE) $(LIBGPUSCHED)) \
	$(call cudasim_test,spread-$(subst _,-,$(name)),run-compute-test))

TESTS += selftests/cli/spreads_over_cards.py selftests/cli/spreads_over_ranks.py
