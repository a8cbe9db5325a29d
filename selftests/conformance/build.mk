# SPDX-License-Identifier: MIT
# Here the suite meets a broker. selftests/qemu runs the same programs against the module.

PEER_SOURCES := selftests/conformance/peer.c selftests/conformance/load.c
RIG_SOURCES := selftests/conformance/rig.c selftests/lib/broker.c $(PEER_SOURCES)
CONFORMANCE := cards claims deaths leases observers policy queue yielding stress

conformance_program = $(call $(1),conformance-$(2),selftests/conformance/$(2).c $(RIG_SOURCES),\
	$(LIBGPUSCHED))
$(foreach name,$(CONFORMANCE),$(call conformance_program,test,$(name)))
$(call conformance_program,test_helper,slow_driver)
