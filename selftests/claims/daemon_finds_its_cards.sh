#!/bin/sh
# SPDX-License-Identifier: MIT
# Discovery through the simulated CUDA driver, and gpuschedd's command line.
# shellcheck disable=SC2317 # the checks are called through tap_check
. selftests/lib/tap.sh

list=$BUILD/tests/claims-list
daemon=$BUILD/bin/gpuschedd
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
unset CUDA_VISIBLE_DEVICES
export TMPDIR="$folder" GPUSCHED_SOCKET="$folder/socket" CUDASIM_CARDS=3 CUDASIM_MEMORY_MIB=512

# Runs until the check's subshell ends.
serve() {
	"$daemon" --socket "$GPUSCHED_SOCKET" "$@" &
	pid=$!
	trap 'kill $pid; wait $pid' EXIT
	until [ -S "$GPUSCHED_SOCKET" ]; do
		kill -0 "$pid"
		sleep 0.01
	done
}

# refuses STATUS WORDS COMMAND...
refuses() {
	expected=$1 words=$2 status=0
	shift 2
	"$@" >"$folder/out" 2>"$folder/err" || status=$?
	tap_same "$expected" "$status"
	tap_same '' "$(cat "$folder/out")"
	grep -F -- "$words" "$folder/err"
}

bad_command_lines_are_refused() {
	refuses 2 'from 0 to 64' "$daemon" --socket "$GPUSCHED_SOCKET" --virtual-gpus 65
	refuses 2 'from 0 to 64' "$daemon" --socket "$GPUSCHED_SOCKET" --virtual-gpus -1
	refuses 2 octal "$daemon" --socket "$GPUSCHED_SOCKET" --mode 0689
	refuses 1 no-such-group "$daemon" -s "$GPUSCHED_SOCKET" --virtual-gpus 1 -g no-such-group
	refuses 1 "$folder/none" "$daemon" --socket "$folder/none/socket" --virtual-gpus 1
	echo precious >"$folder/file"
	refuses 1 'not a socket' "$daemon" --socket "$folder/file" --virtual-gpus 1
	tap_same precious "$(cat "$folder"/file*)"
}

a_second_broker_leaves_the_first_alone() {
	serve --virtual-gpus 2
	refuses 3 'another broker' "$daemon" --socket "$GPUSCHED_SOCKET" --virtual-gpus 1
	tap_same '16384 16384' "$("$list" claim | cut -d'|' -f4 | xargs)"
}

an_idle_broker_leaves_no_file() {
	(serve --virtual-gpus 1 && "$list" claim)
	tap_same '' "$(find "$folder" -name 'socket*')"
}

cards_are_found_without_a_context() {
	CUDASIM_TRACE=1 "$list" cuda >"$folder/cards" 2>"$folder/calls"
	tap_same 3 "$(grep -Ec '^GPU-[0-9a-f-]{36}\|[0-9a-f]{4}:0[0-2]:00.0\|0\|512\|Simulated card$' \
		"$folder/cards")"
	tap_same 3 "$(cut -d'|' -f1 "$folder/cards" | sort -u | wc -l)"
	grep cuDeviceGetUuid "$folder/calls"
	tap_same '' "$(grep Ctx "$folder/calls")"
}

a_failing_driver_is_an_error() {
	export CUDASIM_FAIL_FUNCTION=cuInit
	refuses 1 'error 999' "$list" cuda
	refuses 1 'error 999' "$daemon" --socket "$GPUSCHED_SOCKET"
	tap_same '' "$(CUDASIM_FAIL_RESULT=100 "$list" cuda)"
}

# The broker numbers the cards backwards, so its numbers are not CUDA's ordinals.
an_ordinal_means_what_the_driver_says() {
	first=$("$list" cuda | head -n 1)
	export CUDA_VISIBLE_DEVICES=2,1,0
	serve
	tap_same "$first" "$(CUDA_VISIBLE_DEVICES=0 "$list" claim)"
	tap_same "$first" "$(CUDA_VISIBLE_DEVICES=${first%%|*} "$list" claim)"
	tap_same 0 "$(grep -c libcuda "/proc/$pid/maps")"
}

tap_check 'bad command lines are refused' bad_command_lines_are_refused
tap_check 'a second broker leaves the first alone' a_second_broker_leaves_the_first_alone
tap_check 'an idle broker leaves no file' an_idle_broker_leaves_no_file
export LD_LIBRARY_PATH="$BUILD/tests/cudasim"
for check in cards_are_found_without_a_context a_failing_driver_is_an_error \
	an_ordinal_means_what_the_driver_says; do
	if [ -f "$LD_LIBRARY_PATH/libcuda.so.1" ]; then
		tap_check $check $check
	else
		tap_skip $check "the simulated driver isn't built, for want of the CUDA toolkit"
	fi
done
tap_done
