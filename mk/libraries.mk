# SPDX-License-Identifier: MIT
# The two shared libraries, and archives of them for tests of their insides.

SOVERSION := 0

# $(call library_rule,NAME,SOURCES,OUR_LIBRARIES,LINKER_FLAGS)
define library_rule
$(BUILD)/lib/$(1).so.$(VERSION): $(call objects,$(2)) $(3) userspace/symbols.map
	@mkdir -p $$(@D)
	$$(call quiet,LD)$$(CC) $$(CFLAGS) $$(LDFLAGS) $$(RUNPATH) -shared -pthread -o $$@ \
		-Wl,-soname,$(1).so.$(SOVERSION),--version-script,userspace/symbols.map \
		$$(filter-out %.map,$$^) $(4)

$(BUILD)/lib/$(1).so: $(BUILD)/lib/$(1).so.$(VERSION)
	@ln -sf $$(<F) $$@.$(SOVERSION)
	@ln -sf $$(<F) $$@

$(BUILD)/obj/$(1).a: $(call objects,$(2))
	@rm -f $$@
	$$(call quiet,AR)$$(AR) rcs $$@ $$^

LIBRARIES += $(BUILD)/lib/$(1).so
endef

$(eval $(call library_rule,libgpusched,$(CLAIM_SOURCES),,$(CLAIM_LIBS)))
$(eval $(call library_rule,libgpusched-compute,$(COMPUTE_SOURCES),$(LIBGPUSCHED),$(COMPUTE_LIBS)))

CLAIM_ARCHIVE := $(BUILD)/obj/libgpusched.a
COMPUTE_ARCHIVE := $(BUILD)/obj/libgpusched-compute.a
