# SPDX-License-Identifier: MIT

NEIGHBOURS := selftests/claims/neighbours.c selftests/lib/broker.c \
	$(addprefix selftests/conformance/,rig.c peer.c load.c)
RAW_CLIENT := selftests/claims/raw_client.c \
	$(addprefix userspace/claims/,address.c descriptors.c)

# $(call claims_test,NAME,MORE_SOURCES,MORE_LIBRARIES)
claims_test = $(call test,claims-$(1),selftests/claims/$(1).c $(NEIGHBOURS) $(2),\
	$(3) $(LIBGPUSCHED))

$(call claims_test,free_of_lock_file_faults)
$(call claims_test,msm_keeps_to_its_share,,$(LIBCOMPUTE))
$(call claims_test,lives_beside_bellperson)
$(call claims_test,follows_the_environment)
$(call claims_test,broker_survives_restart)
$(call claims_test,broker_withstands_bad_clients,$(RAW_CLIENT))
$(call claims_test,broker_starts_on_demand,userspace/claims/address.c)
$(call test_helper,claims-list,selftests/claims/list.c,$(LIBGPUSCHED))
TESTS += selftests/claims/daemon_finds_its_cards.sh selftests/claims/in_qemu

# The input may ask for any process to be evicted, so the fuzzers send no signals.
BROKER_FUZZERS := broker_protocol broker_state_file
FUZZERS += $(BROKER_FUZZERS)
$(foreach name,$(BROKER_FUZZERS),\
	$(eval FUZZ_SOURCES_$(name) := selftests/fuzz/broker_sandbox.c $(BROKER_SOURCES) \
		$(RAW_CLIENT) userspace/claims/card.c userspace/common/error.c)\
	$(eval FUZZ_FLAGS_$(name) := $(BROKER_FLAGS))\
	$(eval FUZZ_LIBS_$(name) := -Xlinker --wrap=owner_signal))
$(call objects,selftests/fuzz/broker_sandbox.c): LOCAL_FLAGS += $(BROKER_FLAGS)
