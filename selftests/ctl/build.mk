# SPDX-License-Identifier: MIT
TESTS += $(addprefix selftests/ctl/,run_acts_as_its_command.py \
	run_holds_while_the_command_lives.py status_shows_who_has_what.py \
	rules_apply_whole_or_not_at_all.py doctor_names_the_fix.py)

$(call test_helper,ctl-add-card,selftests/ctl/add_card.c,$(LIBGPUSCHED))
$(call test_helper,fake-nvml/libnvidia-ml.so.1,selftests/ctl/fake_nvml.c,,-shared)

FUZZERS += config
FUZZ_SOURCES_config := userspace/common/error.c \
	$(addprefix tools/gpuschedctl/,config.c config_text.c parse.c policy.c text.c)

INSTALL_TESTS := selftests/ctl/installs_and_builds_examples.sh selftests/ctl/qemu_host.sh
TESTS += $(INSTALL_TESTS)
SLOW_TESTS += $(INSTALL_TESTS)

.PHONY: check-dkms
check-dkms:
	$(SETUP) build test debug
	$(MAKE) $(AFRESH) all $(BUILD)/modules/6.1/gpusched.ko
	MAKEFLAGS= BUILD='$(abspath $(BUILD))' CACHE='$(CACHE)' selftests/ctl/qemu_dkms.sh
