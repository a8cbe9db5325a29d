#!/bin/sh
# SPDX-License-Identifier: MIT
# The packages' whole life in a guest, with dkms, udev and systemd: `make check-dkms`.
# It compiles the module under emulation, which is too slow for `make check`.
# shellcheck disable=SC2317,SC2016 # tap_check calls the functions; inner shells expand the scripts
# shellcheck source=lib.sh
. selftests/ctl/lib.sh

version=$(sed -n 's/^VERSION := //p' mk/config.mk)
next=$version.1

if [ -z "${GUEST_KERNEL:-}" ]; then
	why=$(selftests/qemu/boot -c) || tap_skip_all "$why"
	set -e
	work=$(mktemp -d)
	trap 'rm -rf "$work"' EXIT
	make_from_build deb-from-build DEB_OUTPUT="$work/old" >/dev/null
	# The same programs, under the next version's number.
	mkdir "$work/build"
	cp -a "$BUILD/bin" "$BUILD/lib" "$work/build"
	for library in libgpusched libgpusched-compute; do
		mv "$work/build/lib/$library.so.$version" "$work/build/lib/$library.so.$next"
		for link in so so.0; do ln -sf "$library.so.$next" "$work/build/lib/$library.$link"; done
	done
	make_from_build deb-from-build BUILD="$work/build" VERSION="$next" DEB_OUTPUT="$work/new" >/dev/null
	git clone -q --depth 1 "file://$PWD" "$work/clone"
	selftests/qemu/boot -t 3600 "$0" "$work"
	exit
fi

cp -R "$1/old" "$1/new" "$1/clone" /run/tmp
mkdir /run/tmp/built
cp -R Kbuild kmod include "$MODULE" /run/tmp/built
cd /run/tmp || exit
# Otherwise dpkg spends minutes on the lists of this machine's other packages.
cp /var/lib/dpkg/status .
mount -t tmpfs -o mode=755 none /var/lib/dpkg
mkdir /var/lib/dpkg/info /var/lib/dpkg/updates
mv status /var/lib/dpkg
echo 1 >/var/lib/dpkg/info/format
dpkg-query -W -f '${binary:Package}\n' | while read -r name; do
	: >"/var/lib/dpkg/info/$name.list"
done
STAY='echo held; exec cat'
PACKAGES='gpusched-dkms gpusched libgpusched-dev libgpusched-compute0 libgpusched0'

# Runs a command on the booted system, whose first process is systemd.
booted() {
	nsenter --target "$(pgrep -x systemd)" --mount --pid --wd=/run/tmp env -u TMPDIR "$@"
}

booted_as() {
	user=$1
	shift
	booted setpriv --reuid "$user" --regid "$user" --init-groups "$@"
}

# After the first build, dkms gets the host's module for sources that are the same as the host's.
spare_further_compiling() {
	cat >/usr/local/sbin/make <<-END
		#!/bin/sh -e
		case "\$*" in *' modules') ;; *) exec /usr/bin/make "\$@" ;; esac
		for word; do case \$word in M=*) cd "\${word#M=}" ;; esac; done
		for part in Kbuild kmod include; do diff -r -x '.*' "\$part" "/run/tmp/built/\$part"; done
		cp /run/tmp/built/gpusched.ko .
	END
	chmod +x /usr/local/sbin/make
}

installing_builds_the_module() {
	rm -f /usr/sbin/policy-rc.d # a container's, which forbids packages to touch services
	useradd --user-group alice
	useradd --user-group mallory
	dpkg --no-triggers -i old/*.deb
	says "gpusched/$version, $(uname -r), .*: installed" dkms status
	says 'built but not loaded.*modprobe gpusched' gpuschedctl doctor
	spare_further_compiling
	usermod -aG gpusched alice
	echo 'virtual-gpus 2' >>/etc/gpusched.conf
}

boot_loads_it_and_registers_the_cards() {
	# Of this machine's own services, none may start.
	mkdir /run/tmp/units
	cp -a /etc/systemd/system/multi-user.target.wants/gpusched* /run/tmp/units
	rm -rf /etc/systemd/system/* /lib/systemd/system/multi-user.target.wants \
		/lib/systemd/system/timers.target /lib/systemd/system/sockets.target.wants/dbus*
	mv /run/tmp/units /etc/systemd/system/multi-user.target.wants
	: >/etc/fstab
	unshare --pid --fork --mount-proc sh -c 'mount -t tmpfs none /tmp
		exec env -i container=test /lib/systemd/systemd --unit=multi-user.target' >/dev/null 2>&1 &
	eventually eventually booted systemctl is-active multi-user.target
	eventually says 'of 2 cards claimed, 0 waiting; module' booted gpuschedctl
	eventually says 'root:gpusched 660' stat -c '%U:%G %a' /dev/gpusched
	exits 3 booted systemctl is-active gpuschedd
	tap_same 4 "$(booted find /tmp -name 'bellman.*' -user root -perm 666 | wc -l)"
}

the_group_claims_and_others_do_not() {
	tap_same 0 "$(booted_as alice gpuschedctl run printenv GPUSCHED_GPUS)"
	exits 125 booted_as mallory gpuschedctl run true
	says 'usermod -aG gpusched mallory' booted_as mallory gpuschedctl doctor
}

an_upgrade_keeps_claims_and_configuration() {
	hold job booted_as alice gpuschedctl run --gpus all sh -c "$STAY"
	booted dpkg --no-triggers -i new/*.deb
	says "^gpusched/$next, [^/]*: installed \$" dkms status
	test ! -e "/usr/src/gpusched-$version"
	exits 1 booted_as alice gpuschedctl run -n true
	exits 1 rmmod gpusched
	let_go job
	rmmod gpusched
	modprobe gpusched
	eventually says 'of 2 cards claimed, 0 waiting; module' booted gpuschedctl
}

without_the_module_the_broker_serves() {
	booted dpkg --no-triggers --purge gpusched-dkms
	tap_same '' "$(dkms status)"
	rmmod gpusched
	exits 1 modprobe gpusched
	booted systemctl start gpusched-scan
	says 'of 2 cards claimed, 0 waiting; broker at /run/gpusched/socket' booted gpuschedctl
	the_group_claims_and_others_do_not
}

the_brokers_unit_keeps_claims_over_a_kill() {
	hold job booted_as alice gpuschedctl run --gpus all sh -c "$STAY"
	booted systemctl kill --signal=KILL gpuschedd
	eventually says '^1 $' booted systemctl show --value -p NRestarts gpuschedd
	eventually says '2 of 2 cards claimed' booted gpuschedctl
	let_go job
}

removal_leaves_nothing() {
	# shellcheck disable=SC2086 # a word for each package
	booted dpkg --no-triggers --purge $PACKAGES
	exits 1 pgrep -x gpuschedd
	tap_same '' "$(find /etc /usr/bin /usr/src /var/lib/dkms /lib/modules /lib/systemd \
		/lib/udev -name '*gpusched*')"
}

dkms_installs_from_a_clone() {
	dkms install ./clone
	modprobe gpusched
	test -c /dev/gpusched
	rmmod gpusched
	dkms remove "gpusched/$version" --all
	exits 1 modprobe gpusched
}

for check in installing_builds_the_module boot_loads_it_and_registers_the_cards \
	the_group_claims_and_others_do_not an_upgrade_keeps_claims_and_configuration \
	without_the_module_the_broker_serves the_brokers_unit_keeps_claims_over_a_kill \
	removal_leaves_nothing dkms_installs_from_a_clone; do
	tap_check "$(echo "$check" | tr _ ' ')" "$check"
	[ "$tap_status" = 0 ] || break # each step builds on the last
done
tap_done
