# SPDX-License-Identifier: MIT
CLAIM_SOURCES += $(wildcard userspace/claims/*.c)

# A release that finds its broker down leaves a thread behind, so the library is never unloaded.
CLAIM_LIBS += -ldl -Wl,-z,nodelete

# Only the headers: libdrm and libnl are found at run time.
system_headers = $(patsubst -I%,-isystem %,$(shell pkg-config --cflags-only-I $(1)))
$(call objects,userspace/claims/discovery.c): LOCAL_FLAGS += $(call system_headers,libdrm)
$(call objects,userspace/claims/netlink.c): LOCAL_FLAGS += $(call system_headers,libnl-genl-3.0)
