# SPDX-License-Identifier: MIT

DEMO := $(BUILD)/demo/demo
DEMO_SOURCES := tools/demo/demo.c tools/gpuschedctl/parse.c tools/gpuschedctl/text.c \
	$(addprefix tools/gpusched/,measure.c measure_msm.c measure_ntt.c output.c session.c)

$(call objects,tools/demo/demo.c): LOCAL_FLAGS += -Itools
$(call executable,$(DEMO),$(DEMO_SOURCES),$(LIBCOMPUTE) $(LIBGPUSCHED))
TEST_PROGRAMS += $(DEMO)

# What set-up could not install, the build either does without or names.
.PHONY: demo
demo:
	@$(SETUP) build || true
	@$(MAKE) $(AFRESH) all $(DEMO)
	@echo
	@PATH='$(abspath $(BUILD))/bin':"$$PATH" $(DEMO)
