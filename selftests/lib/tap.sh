# SPDX-License-Identifier: MIT
# shellcheck shell=sh
# TAP for shell tests. Source this, make checks, and end with tap_done.

tap_count=0
tap_status=0

# tap_check NAME COMMAND...: passes if COMMAND does. It runs in a subshell under
# set -e, so any step of a function can fail it. Its output shows on failure.
tap_check() {
	tap_name=$1
	tap_options=$-
	tap_log=$(mktemp)
	tap_count=$((tap_count + 1))
	shift
	set +e
	(set -e; "$@") >"$tap_log" 2>&1
	# shellcheck disable=SC2181 # as the condition of an if, it would ignore set -e
	if [ $? = 0 ]; then
		echo "ok $tap_count $tap_name"
	else
		awk '{ print "# " $0 }' "$tap_log"
		echo "not ok $tap_count $tap_name"
		tap_status=1
	fi
	rm -f "$tap_log"
	case $tap_options in *e*) set -e ;; esac
}

# tap_same EXPECTED ACTUAL: a step for tap_check that shows both when they differ.
tap_same() {
	[ "$1" = "$2" ] && return
	printf 'expected: %s\nactual:   %s\n' "$1" "$2"
	return 1
}

# tap_skip NAME REASON
tap_skip() {
	tap_count=$((tap_count + 1))
	echo "ok $tap_count $1 # SKIP $2"
}

# tap_skip_all REASON: in place of every check.
tap_skip_all() {
	echo "1..0 # SKIP $1"
	exit 0
}

tap_done() {
	echo "1..$tap_count"
	exit "$tap_status"
}
