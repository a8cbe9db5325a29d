# SPDX-License-Identifier: MIT

RANK_SOURCES := $(addprefix selftests/transfer/,\
	rank.c pattern.c exchange.c barriers.c slow_receiver.c threads.c)
RANK_LIBRARIES := $(COMPUTE_ARCHIVE) $(LIBGPUSCHED)

$(call test_helper,transfer-rank,$(RANK_SOURCES),$(RANK_LIBRARIES),$(COMPUTE_LIBS))

# $(call rank_variant,NAME,SOURCES,FLAGS): the same, with SOURCES compiled again with FLAGS.
define rank_variant
$(BUILD)/obj/$(1)/%.o: %.c
	@mkdir -p $$(@D)
	$$(call quiet,CC)$$(CC) $(PROJECT_CPPFLAGS) $(TEST_CPPFLAGS) $(PROJECT_CFLAGS) -O1 -g $(3) \
		-MMD -MP -c -o $$@ $$<

$(call test_helper,$(1),$(filter-out $(2),$(RANK_SOURCES)),\
	$(patsubst %.c,$(BUILD)/obj/$(1)/%.o,$(2)) $(RANK_LIBRARIES),$(3) $(COMPUTE_LIBS))
endef

$(eval $(call rank_variant,transfer-rank-bare,\
	userspace/transfer/launcher.c userspace/transfer/fabric_absent.c,))

ifneq ($(filter /%,$(shell $(CC) -print-file-name=libtsan.so)),)
$(eval $(call rank_variant,transfer-rank-tsan,$(RANK_SOURCES) $(TRANSFER_SOURCES),\
	-fsanitize=thread -DGPUSCHED_DEBUG $(TRANSFER_FLAGS)))
endif

$(call test_helper,parameter-server,examples/parameter-server/parameter_server.c,\
	$(LIBCOMPUTE) $(LIBGPUSCHED))
$(call test,transfer_calls_check_arguments,selftests/transfer/calls_check_arguments.c,\
	$(LIBCOMPUTE) $(LIBGPUSCHED))
$(call test,transfer_lengths_are_bounded,selftests/transfer/lengths_are_bounded.c,\
	$(RANK_LIBRARIES))

TESTS += $(addprefix selftests/transfer/,rounds_deliver.py failures_name_the_rank.py \
	across_namespaces.py cards_exchange.py jobs_admit_members.py threads_do_not_race.py)

FUZZERS += transfer_wire transfer_addresses
FUZZ_SOURCES_transfer_wire := userspace/common/error.c \
	$(addprefix userspace/transfer/,wire.c inbox.c)
FUZZ_SOURCES_transfer_addresses := userspace/common/error.c userspace/transfer/address.c
