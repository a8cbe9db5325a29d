#!/bin/sh
# SPDX-License-Identifier: MIT
# gpuschedctl on the real module, with several users and namespaces. It boots a guest to run itself.
# shellcheck disable=SC2317,SC2016 # tap_check calls the functions; inner shells expand the scripts
# shellcheck source=lib.sh
. selftests/ctl/lib.sh

if [ -z "${GUEST_KERNEL:-}" ]; then
	why=$(selftests/qemu/boot -c) || tap_skip_all "$why"
	set -e
	work=$(mktemp -d)
	trap 'rm -rf "$work"' EXIT
	make_from_build install PREFIX="$work/prefix"
	cp -R "$work/prefix/share/doc/gpusched/examples" "$work"
	PKG_CONFIG_LIBDIR=$work/prefix/lib/pkgconfig make -s -C "$work/examples" raw_ioctl
	mv "$work/examples/raw_ioctl" "$work/prefix/bin"
	selftests/qemu/boot -q '-device virtio-gpu-pci,addr=9' "$0" "$work/prefix"
	exit
fi

mkdir /run/prefix
cp -a "$1/bin" "$1/lib" /run/prefix
chmod -R a+rX /run/prefix
PATH=/run/prefix/bin:$PATH
export GPUSCHED_RUNTIME_DIR=/run/tmp
echo 'gpusched:x:5000:alice,bob' >>/etc/group
for account in alice:5001 bob:5002 mallory:5003; do
	echo "${account%:*}:x:${account#*:}:${account#*:}::/:/bin/sh" >>/etc/passwd
	echo "${account%:*}:x:${account#*:}:" >>/etc/group
done
echo 2 >/proc/sys/fs/protected_regular
cd / || exit
STAY='echo held; exec cat'

scan_waits_for_a_brokers_holders() {
	mkdir -p /run/gpusched
	gpuschedd --virtual-gpus 1 --group gpusched &
	broker=$!
	eventually test -S /run/gpusched/socket
	says 'not in the group gpusched.*usermod -aG gpusched mallory' as_user mallory gpuschedctl doctor
	hold old as_user alice gpuschedctl run sh -c "$STAY"
	insmod "$MODULE"
	chgrp gpusched /dev/gpusched
	chmod 660 /dev/gpusched
	says 'has 1 holder' gpuschedctl scan --virtual-gpus 1
	says 'two arbiters.*No card is registered' gpuschedctl doctor
	let_go old
	at_broker='env GPUSCHED_SOCKET=/run/gpusched/socket gpuschedctl'
	$at_broker drain 0
	$at_broker run true &
	waiter=$!
	eventually says 'claims are waiting' sh -c \
		"$at_broker | grep -q '1 waiting' && gpuschedctl scan --virtual-gpus 1"
	$at_broker resume 0
	wait "$waiter"
	kill "$broker"
	wait "$broker"
	says '^0 GPU-.*(new)' gpuschedctl scan --virtual-gpus 1
}

only_the_group_claims_and_only_root_changes() {
	tap_same 0 "$(as_user alice gpuschedctl run printenv GPUSCHED_GPUS)"
	exits 125 as_user mallory gpuschedctl run true
	says 'usermod -aG gpusched mallory' as_user mallory gpuschedctl doctor
	exits 1 as_user alice gpuschedctl drain 0
	echo 'permit urgent bob' >/etc/gpusched.conf
	gpuschedctl scan
	exits 125 as_user alice gpuschedctl run --priority high true
	as_user bob gpuschedctl run --priority urgent true
}

raw_ioctls_hold_a_card_until_evicted() {
	hold events sh -c 'exec 2>&1; gpuschedctl watch --json & cat; kill $!'
	says 'Holding card 0, GPU-.* Released' as_user alice raw_ioctl
	hold raw as_user alice raw_ioctl
	status=$(gpuschedctl status --json)
	says '"arbiter": "module".*"user": "alice", "name": "raw-ioctl", "state": "held"' echo "$status"
	claim=$(echo "$status" | sed -n 's/^      "id": \(.*\),/\1/p' | tail -n 1)
	exits 1 as_user bob gpuschedctl run -n true
	exits 1 as_user bob gpuschedctl evict "$claim"
	gpuschedctl evict "$claim"
	as_user bob gpuschedctl run true
	eventually grep '"event": "ended".*"name": "raw-ioctl"' "$TMPDIR/held-events.out"
	let_go raw
	let_go events
}

# As bellperson does it: opened for writing with O_CREAT, then locked.
old_and_new_provers_of_two_users_exclude_each_other() {
	rm "$TMPDIR"/bellman.*
	as_user alice sh -c 'umask 0; : >"$TMPDIR/bellman.gpu.lock"'
	exits 2 as_user bob sh -c ': >"$TMPDIR/bellman.gpu.lock"'
	gpuschedctl scan
	for file in "$TMPDIR"/bellman.*; do
		hold old as_user alice sh -c 'exec 9>"$0"; flock 9; echo $$; exec cat' "$file"
		exits 1 as_user bob gpuschedctl run -n true
		says "pid $(cat "$TMPDIR/held-old.out") " gpuschedctl
		let_go old
	done
	hold new as_user bob gpuschedctl run sh -c "$STAY"
	for file in "$TMPDIR"/bellman.gpu.*; do
		exits 9 as_user alice sh -c 'exec 9>"$0"; flock -n -E 9 9' "$file"
	done
	let_go new
}

# A container of its own /dev, /run/gpusched, TMPDIR and pids, with what the CDI spec names.
contained() {
	unshare --mount --pid --fork --mount-proc sh -ec '
		source=$1 target=$2
		shift 2
		mount -t tmpfs none "$TMPDIR"
		if [ -d "$source" ]; then mkdir "$TMPDIR/given"; else : >"$TMPDIR/given"; fi
		mount --bind "$source" "$TMPDIR/given"
		mount -t tmpfs none /run/gpusched
		[ ! -e /dev/gpusched ] || mount --bind /dev/null /dev/gpusched
		mount --bind -o ro "$TMPDIR/given" "$target"
		exec "$@"' sh "$host_path" "$container_path" env "$variable" "$@"
}

spec_value() {
	echo "$spec" | sed -n "s/^ *\"\\($1\\)\": \"\\(.*\\)\",*\$/\\2/p"
}

containers_exclude_each_other() {
	spec=$(gpuschedctl cdi)
	host_path=$(spec_value hostPath)
	container_path=$(spec_value 'path\|containerPath')
	variable=$(echo "$spec" | grep -o 'GPUSCHED_SOCKET=[^"]*' || echo UNUSED=)
	hold first contained gpuschedctl run --name first sh -c "$STAY"
	exits 1 contained gpuschedctl run -n true
	says '"pid": 0, .*"name": "first"' contained gpuschedctl status --json
	pid=$(gpuschedctl status --json | sed -n 's/.*"pid": \(.*\),/\1/p')
	tap_same gpusched-run "$(cat "/proc/$pid/comm")"
	let_go first
	contained gpuschedctl run true
}

containers_share_a_broker_too() {
	rmmod gpusched
	gpuschedd --virtual-gpus 1 &
	eventually test -S /run/gpusched/socket
	containers_exclude_each_other
}

a_card_that_only_libdrm_finds_is_registered_on_request() {
	modprobe virtio-gpu
	says '0000:00:09.0 .* --register adds it' gpuschedctl scan
	printf 'register 00:09.0\ngroup other 0000:00:09.0\n' >/etc/gpusched.conf
	gpuschedctl scan
	tap_same 1 "$(gpuschedctl run --group other printenv GPUSCHED_GPUS)"
	gpuschedctl remove 1
	rm /etc/gpusched.conf
}

for check in scan_waits_for_a_brokers_holders only_the_group_claims_and_only_root_changes \
	raw_ioctls_hold_a_card_until_evicted old_and_new_provers_of_two_users_exclude_each_other \
	a_card_that_only_libdrm_finds_is_registered_on_request containers_exclude_each_other \
	containers_share_a_broker_too; do
	tap_check "$(echo "$check" | tr _ ' ')" "$check"
done
tap_done
