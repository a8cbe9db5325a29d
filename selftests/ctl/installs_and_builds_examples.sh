#!/bin/sh
# SPDX-License-Identifier: MIT
# From an empty prefix, the packages and a git URL, a program outside the tree runs the main job.
# shellcheck disable=SC2317 # tap_check calls the functions
# shellcheck source=lib.sh
. selftests/ctl/lib.sh

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
prefix=$work/prefix
version=$(sed -n 's/^VERSION := //p' mk/config.mk)

# main_job ROOT: with the tools, headers and examples that were installed under ROOT alone.
main_job() {
	outside=$(mktemp -d "$work/outside.XXXXXX")
	cp "$1"/share/doc/gpusched/examples/* "$outside"
	cd "$outside"
	make CFLAGS='-O2 -Wall -Wextra -Werror'
	says "=> $1/" ldd msm_and_ntt
	export GPUSCHED_SOCKET="$outside/socket"
	"$1/bin/gpuschedd" --socket "$GPUSCHED_SOCKET" --virtual-gpus 1 &
	trap 'kill $!' EXIT
	eventually "$1/bin/gpuschedctl" status
	says 'MSM of 1024 points: right NTT of 1024 values: right' ./msm_and_ntt
	says 'NTT of 1024 values: right' "$1/bin/gpuschedctl" run ./msm_and_ntt
}

from_a_prefix() {
	make_from_build install PREFIX="$prefix"
	export PKG_CONFIG_LIBDIR="$prefix/lib/pkgconfig"
	main_job "$prefix"
}

destdir_takes_everything() {
	stage="$work/a stage"
	make_from_build install install-dkms DESTDIR="$stage" PREFIX="$work/unused"
	test ! -e "$work/unused"
	test -x "$stage$work/unused/bin/gpuschedctl"
	exits 1 grep -rIl -e "$stage" -e '@[A-Z]*DIR@' "$stage"
	test -f "$stage/usr/src/gpusched-$version/kmod/main.c"
	cmp dkms.conf "$stage/usr/src/gpusched-$version/dkms.conf"
}

keeps_the_configuration() {
	echo 'group mine 0' >"$prefix/etc/gpusched.conf"
	make_from_build install PREFIX="$prefix"
	tap_same 'group mine 0' "$(cat "$prefix/etc/gpusched.conf")"
}

symbols_have_versions_and_pages() {
	for library in libgpusched libgpusched-compute; do
		says "SONAME $library.so.0" objdump -p "$prefix/lib/$library.so"
		nm -D --defined-only "$prefix/lib/$library.so" | awk '$2 != "A" { print $3 }'
	done >"$work/symbols"
	grep -qx 'gpusched_msm@@GPUSCHED_0.1' "$work/symbols"
	exits 1 grep -v '^gpusched_[a-z0-9_]*@@GPUSCHED_' "$work/symbols"
	tap_same '' "$(sed -n 's/@@GPUSCHED_[0-9].*//p' "$work/symbols" | while read -r name; do
		test -f "$prefix/share/man/man3/$name.3" || echo "$name has no page"
	done)"
}

pages_render() {
	says 'int gpusched_msm( struct gpusched_stream .* first_point index in points' \
		man -M "$prefix/share/man" 3 gpusched_msm
	for page in "$prefix"/share/man/man[158]/* "$prefix"/share/man/man3/gpusched_claim_a*; do
		tap_same '' "$(man --warnings -l "$page" 2>&1 >/dev/null)"
	done
}

from_the_packages() {
	make_from_build deb-from-build DEB_OUTPUT="$work/deb"
	for package in gpusched gpusched-dkms libgpusched0 libgpusched-compute0 libgpusched-dev; do
		dpkg -x "$work/deb/${package}_$version"_*.deb "$work/root"
	done
	libraries=$work/root/usr/lib/$(dpkg-architecture -qDEB_HOST_MULTIARCH)
	export PKG_CONFIG_SYSROOT_DIR="$work/root" PKG_CONFIG_LIBDIR="$libraries/pkgconfig"
	export LD_LIBRARY_PATH="$libraries"
	main_job "$work/root/usr"
}

lintian_finds_no_error() {
	lintian --no-cfg --fail-on error "$work"/deb/*.deb
}

# Without CUDA and optimisation, which this is not about, and which take most of a build's time.
from_a_git_url() {
	git clone -q --depth 1 "file://$PWD" "$work/clone"
	make -s -j2 -C "$work/clone" install PREFIX="$work/cloned" BUILD=build NVCC= CFLAGS=-O0
	rm -rf "$work/clone"
	export PKG_CONFIG_LIBDIR="$work/cloned/lib/pkgconfig"
	main_job "$work/cloned"
}

# check_with PROGRAM NAME FUNCTION
check_with() {
	if command -v "$1" >/dev/null; then
		tap_check "$2" "$3"
	else
		tap_skip "$2" "$1 is not installed: run make setup-test"
	fi
}

tap_check "the main job runs from an empty prefix" from_a_prefix
tap_check "DESTDIR takes every file, and shows in none" destdir_takes_everything
tap_check "installing again keeps the configuration" keeps_the_configuration
tap_check "each symbol has a version and a manual page" symbols_have_versions_and_pages
check_with man "the manual pages render" pages_render
check_with dh_dkms "the main job runs from the packages" from_the_packages
if command -v dh_dkms >/dev/null; then
	check_with lintian "lintian finds no error" lintian_finds_no_error
else
	tap_skip "lintian finds no error" "no package was built"
fi
if git rev-parse HEAD >/dev/null 2>&1; then
	tap_check "the main job runs from a git URL" from_a_git_url
else
	tap_skip "the main job runs from a git URL" "this is not a git clone"
fi
tap_done
