#!/bin/sh
# SPDX-License-Identifier: MIT
# Set-up on a made-up machine: its PATH has only harmless tools, and stand-ins that log their calls.
# shellcheck disable=SC2016 # the stand-ins expand their own text
. selftests/lib/tap.sh

! [ -e /usr/local/cuda/bin/nvcc ] || tap_skip_all "set-up would find this host's /usr/local/cuda"

top=$(mktemp -d)
trap 'rm -rf "$top"' EXIT

stand_in() {
	printf '#!/bin/sh\n%s\n' "$2" >"$machine/bin/$1"
	chmod +x "$machine/bin/$1"
}

# The machine has an ordinary user, and every package of the build but make.
new_machine() {
	machine=$(mktemp -d "$top/machine.XXXXXX")
	mkdir "$machine/bin"
	for tool in awk cat chmod dirname env flock mkdir mktemp mv rm sed sort tail touch xargs echo; do
		ln -s "$(which "$tool")" "$machine/bin"
	done
	sed -e '/^make$/d' -e 's/^/installed /' tools/setup/packages/build/*.txt >"$machine/packages"
	: >"$machine/calls"
	stand_in id 'echo 1000'
	stand_in dpkg-query 'cat "$HOME/packages"'
	stand_in sudo 'echo sudo >>"$HOME/calls"; exec "$@"'
	stand_in apt-cache 'shift; for name; do printf "%s:\n  Candidate: 1\n" "$name"; done'
	stand_in apt-get 'echo "apt-get $*" >>"$HOME/calls"
		case $* in *install*" make") echo "installed make" >>"$HOME/packages" ;; esac'
	stand_in micromamba 'echo micromamba >>"$HOME/calls"
		while [ "$1" != --prefix ]; do shift; done
		mkdir -p "$2/bin" && touch "$2/bin/nvcc" && chmod +x "$2/bin/nvcc"
		[ ! -e "$HOME/offline" ]'
	stand_in python3 'echo python3 >>"$HOME/calls"; [ "$1" = -c ]'
}

set_up() {
	env -i HOME="$machine" PATH="$machine/bin" tools/setup/run "$@"
}

installs_once() {
	new_machine
	set_up build
	grep -x sudo "$machine/calls"
	grep 'install .*--no-remove make$' "$machine/calls"
	tap_same cuda "$(ls "$machine/.cache/gpusched")"
	: >"$machine/calls"
	tap_same "" "$(set_up build 2>&1)$(cat "$machine/calls")"
}

check_only_lists() {
	new_machine
	set_up --check build >"$machine/said" && return 1
	tap_same "Debian packages: make
nvcc, the CUDA compiler" "$(cat "$machine/said" "$machine/calls")"
}

a_provider_counts() {
	new_machine
	echo "installed make-guile make (= 4.3), other" >>"$machine/packages"
	stand_in nvcc true
	set_up build
	tap_same "" "$(cat "$machine/calls")"
}

without_sudo_it_gives_the_command() {
	new_machine
	rm "$machine/bin/sudo"
	set_up build 2>"$machine/said" && return 1
	grep 'as root: .*apt-get .*install .* make$' "$machine/said"
}

a_failed_download_leaves_nothing() {
	new_machine
	touch "$machine/offline"
	set_up build 2>"$machine/said" && return 1
	grep 'could not install nvcc' "$machine/said"
	grep -x python3 "$machine/calls"
	tap_same "" "$(ls "$machine/.cache/gpusched")"
}

tap_check "it installs what lacks through sudo, and then nothing" installs_once
tap_check "--check lists what lacks and installs nothing" check_only_lists
tap_check "a package that provides another, and an nvcc on the PATH, are enough" a_provider_counts
tap_check "without sudo it says what to run as root" without_sudo_it_gives_the_command
tap_check "after conda it tries PyPI, and leaves nothing half done" a_failed_download_leaves_nothing
tap_done
