# SPDX-License-Identifier: MIT
# shellcheck shell=sh
# A private gpuschedd for a test script:
#	broker_start 4
#	trap broker_stop EXIT

# Starts a broker with $1 virtual cards, and exports GPUSCHED_SOCKET once it listens.
broker_start() {
	broker_directory=$(mktemp -d) || return 1
	GPUSCHED_SOCKET=$broker_directory/socket
	export GPUSCHED_SOCKET
	unset CUDA_VISIBLE_DEVICES BELLPERSON_GPUS_PER_LOCK BELLMAN_NO_GPU
	"${BUILD:-build}/bin/gpuschedd" --socket "$GPUSCHED_SOCKET" --virtual-gpus "$1" >&2 &
	broker_pid=$!
	until [ -S "$GPUSCHED_SOCKET" ]; do
		kill -0 "$broker_pid" 2>/dev/null || return 1
		sleep 0.01
	done
}

broker_stop() {
	kill "$broker_pid" 2>/dev/null
	wait "$broker_pid" 2>/dev/null
	rm -rf "$broker_directory"
}
