# SPDX-License-Identifier: MIT
# shellcheck shell=sh
# Steps that the tests of installing share, on the host and in a guest.

# shellcheck source=../lib/tap.sh
. selftests/lib/tap.sh

# make, with what is built taken as it is: the CUDA kernels alone would take minutes.
make_from_build() {
	make -s -o all BUILD="$BUILD" "$@"
}

eventually() {
	tries=1200
	until "$@" >/dev/null 2>&1; do
		[ $((tries -= 1)) -gt 0 ] || "$@" || return
		sleep 0.1
	done
}

# says PATTERN COMMAND...: whatever its status.
says() {
	pattern=$1
	shift
	said=$("$@" 2>&1) || true
	printf '%s\n' "$said" | tr -s '\n ' '  ' | grep -q -- "$pattern" && return
	printf 'expected: %s\nactual:   %s\n' "$pattern" "$said"
	return 1
}

# exits STATUS COMMAND...
exits() {
	expected=$1 actual=0
	shift
	"$@" || actual=$?
	tap_same "$expected" "$actual"
}

as_user() {
	user=$1
	shift
	setpriv --reuid "$user" --regid "$user" --init-groups "$@"
}

# hold NAME COMMAND...: runs COMMAND until let_go NAME ends its input; waits for its first line.
hold() {
	held=${TMPDIR:-/tmp}/held-$1
	shift
	rm -f "$held".*
	mkfifo "$held.in"
	# shellcheck disable=SC2002 # a redirection would wait for let_go before COMMAND starts
	{ { cat "$held.in" | "$@" >"$held.out"; } || true; : >"$held.done"; } >/dev/null 2>&1 &
	eventually test -s "$held.out"
}

let_go() {
	: >"${TMPDIR:-/tmp}/held-$1.in"
	eventually test -e "${TMPDIR:-/tmp}/held-$1.done"
}
