# SPDX-License-Identifier: MIT
# make install, install-dkms, man and deb. docs/install.md has their settings.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
# Below /usr and /usr/local, systemd and udev find their files, and /etc is ours to write.
SYSCONFDIR ?= $(if $(filter /usr /usr/local,$(PREFIX)),,$(PREFIX))/etc
UNITDIR ?= $(PREFIX)/lib/systemd/system
UDEVDIR ?= $(PREFIX)/lib/udev/rules.d
DKMSDIR ?= /usr/src/gpusched-$(VERSION)

INSTALLED_PROGRAMS := gpusched gpuschedctl gpuschedd
INSTALLED_LIBRARIES := libgpusched libgpusched-compute
PUBLIC_HEADERS := $(wildcard userspace/include/gpusched/*.h)
DKMS_FILES := Kbuild include/uapi/linux/gpusched.h $(wildcard kmod/*.[ch] kmod/core/*.[ch])

# The last commit's, so that two builds of one tree agree.
SOURCE_DATE_EPOCH ?= $(shell git log -1 --format=%ct 2>/dev/null || date +%s)
source_date = $(shell LC_ALL=C date -u -d @$(SOURCE_DATE_EPOCH) $(1))

DEB_MAINTAINER ?= gpusched maintainers <maintainers@gpusched.invalid>
FILL_IN = sed $(foreach name,VERSION PREFIX BINDIR LIBDIR INCLUDEDIR DEB_MAINTAINER,\
	-e 's|@$(name)@|$($(name))|g')

# $(call put,FILES,FOLDER) and $(call put_as,FILE,PATH) copy; fill_in also sets the @NAMES@.
put = install -D -m 644 -t '$(DESTDIR)$(strip $(2))' $(1)
put_as = install -D -m 644 $(1) '$(DESTDIR)$(strip $(2))'
fill_in = $(FILL_IN) $(1) | $(call put_as,/dev/stdin,$(2))

.PHONY: man install install-dkms deb deb-from-build

# $(call write_man3,FOLDER)
write_man3 = install -d $(1) && (umask 022 && tools/manpages/from-kernel-doc $(VERSION) \
	$(call source_date,+%F) $(1) $(PUBLIC_HEADERS))

man:
	$(call quiet,MAN)$(call write_man3,$(BUILD)/man/man3)

# Under sudo, the nvcc in the user's cache is not found. Building again would drop the kernels.
WOULD_DROP_KERNELS := $(if $(NVCC)$(filter command environment,$(origin NVCC)),,\
	$(filter-out no nvcc,$(file <$(KERNEL_SETTINGS))))

install: $(if $(strip $(WOULD_DROP_KERNELS)),,all)
	install -D -t '$(DESTDIR)$(BINDIR)' $(addprefix $(BUILD)/bin/,$(INSTALLED_PROGRAMS))
	$(call put,$(INSTALLED_LIBRARIES:%=$(BUILD)/lib/%.so.$(VERSION)),$(LIBDIR))
	cp -P $(foreach name,$(INSTALLED_LIBRARIES),$(BUILD)/lib/$(name).so \
		$(BUILD)/lib/$(name).so.$(SOVERSION)) '$(DESTDIR)$(LIBDIR)'
	$(call put,$(PUBLIC_HEADERS),$(INCLUDEDIR)/gpusched)
	$(call put,include/uapi/linux/gpusched.h,$(INCLUDEDIR)/linux)
	$(call fill_in,packaging/pkgconfig/gpusched.pc.in,$(LIBDIR)/pkgconfig/gpusched.pc)
	$(call fill_in,packaging/pkgconfig/gpusched-compute.pc.in,\
		$(LIBDIR)/pkgconfig/gpusched-compute.pc)
	$(call fill_in,packaging/system/gpuschedd.service.in,$(UNITDIR)/gpuschedd.service)
	$(call fill_in,packaging/system/gpusched-scan.service.in,$(UNITDIR)/gpusched-scan.service)
	$(call put_as,packaging/system/gpusched.rules,$(UDEVDIR)/60-gpusched.rules)
	$(call put_as,packaging/system/gpusched.sysusers,$(PREFIX)/lib/sysusers.d/gpusched.conf)
	$(call put_as,packaging/system/gpusched.tmpfiles,$(PREFIX)/lib/tmpfiles.d/gpusched.conf)
	test -e '$(DESTDIR)$(SYSCONFDIR)/gpusched.conf' || \
		$(call put,packaging/system/gpusched.conf,$(SYSCONFDIR))
	for file in tools/*/completion.bash; do \
		name=$$(basename "$$(dirname "$$file")"); \
		install -D -m 644 "$$file" '$(DESTDIR)$(DATADIR)/bash-completion/completions/'"$$name" \
			|| exit; \
	done
	for page in docs/man/*.[1-8]; do \
		install -D -m 644 -t '$(DESTDIR)$(DATADIR)/man/man'"$${page##*.}" "$$page" || exit; \
	done
	$(call write_man3,'$(DESTDIR)$(DATADIR)/man/man3')
	$(call put,$(wildcard README.md docs/*.md),$(DATADIR)/doc/gpusched)
	$(call put,examples/Makefile $(wildcard examples/*.[ch] examples/*/*.[ch]),\
		$(DATADIR)/doc/gpusched/examples)
	$(if $(DESTDIR),,$(if $(filter /usr /usr/local,$(PREFIX)),-ldconfig))

install-dkms:
	$(foreach file,$(DKMS_FILES),$(call put_as,$(file),$(DKMSDIR)/$(file)) &&) true
	sed 's/^PACKAGE_VERSION=.*/PACKAGE_VERSION="$(VERSION)"/' dkms.conf | \
		$(call put_as,/dev/stdin,$(DKMSDIR)/dkms.conf)
	$(call put_as,packaging/system/gpusched.modules-load,\
		$(PREFIX)/lib/modules-load.d/gpusched.conf)

# Packages serve any card, and get Debian's compiler flags, so they have a build of their own.
DEB_CUDA_ARCHS := $(if $(filter file,$(origin CUDA_ARCHS)),75 80 86 89 90 120,$(CUDA_ARCHS))
DEB_OUTPUT ?= $(BUILD)/deb
DEB_SOURCE = $(DEB_OUTPUT)/source
debian_flags = $(1)="$$(DEB_BUILD_MAINT_OPTIONS=hardening=+all dpkg-buildflags --get $(1))"

deb:
	@command -v dh_dkms >/dev/null || \
		{ echo 'make deb needs: sudo apt install debhelper dh-dkms' >&2; exit 1; }
	@test -n '$(NVCC)$(filter command environment,$(origin NVCC))' || \
		{ echo 'No nvcc: run make setup, or pass NVCC= for packages without CUDA.' >&2; exit 1; }
	$(MAKE) deb-from-build BUILD='$(BUILD)/package' DEB_OUTPUT='$(DEB_OUTPUT)' \
		CUDA_ARCHS='$(DEB_CUDA_ARCHS)' RUNPATH= WERROR= \
		$(foreach flags,CFLAGS CPPFLAGS LDFLAGS,$(call debian_flags,$(flags)))

deb-from-build: all
	rm -rf '$(DEB_SOURCE)' '$(DEB_OUTPUT)'/*gpusched*_*
	$(MAKE) -o all install install-dkms DESTDIR='$(DEB_SOURCE)/tree' PREFIX=/usr \
		LIBDIR="/usr/lib/$$(dpkg-architecture -qDEB_HOST_MULTIARCH)" \
		UNITDIR=/lib/systemd/system UDEVDIR=/lib/udev/rules.d
	cp -R packaging/debian '$(DEB_SOURCE)'
	$(FILL_IN) -e 's|@DATE@|$(call source_date,-R)|' -i \
		'$(DEB_SOURCE)/debian/changelog' '$(DEB_SOURCE)/debian/control'
	sed -n '/^Permission/,$$ { s/^$$/./; s/^/ /; p; }' LICENSES/MIT.txt \
		>>'$(DEB_SOURCE)/debian/copyright'
	cd '$(DEB_SOURCE)' && MAKEFLAGS= dpkg-buildpackage --build=binary --no-sign --no-pre-clean
	rm -rf '$(DEB_SOURCE)'
	@ls '$(DEB_OUTPUT)'/*.deb
