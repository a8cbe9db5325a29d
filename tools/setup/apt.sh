# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2154 # tools/setup/run sets $here
# Debian packages.

# listed_packages STAGE...
listed_packages() {
	for stage; do
		cat "$here/packages/$stage"/*.txt 2>/dev/null || true
	done | sed 's/#.*//' | sort -u
}

# missing_packages NAME...: prints those that no installed package is or provides.
missing_packages() {
	dpkg-query -W -f '${db:Status-Status} ${Package} ${Provides}\n' | awk -v wanted="$*" '
		$1 == "installed" { gsub(/,/, " "); for (i = 2; i <= NF; i++) have[$i] = 1 }
		END {
			count = split(wanted, names)
			for (i = 1; i <= count; i++) if (!(names[i] in have)) print names[i]
		}'
}

has_packages() {
	[ -z "$(missing_packages "$@")" ]
}

as_root() {
	if [ "$(id -u)" = 0 ]; then
		"$@"
	elif command -v sudo >/dev/null; then
		sudo "$@"
	else
		say "there is no sudo, so run this as root: $*"
		return 1
	fi
}

apt_get() {
	as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -o Dpkg::Use-Pty=0 \
		-o DPkg::Lock::Timeout=300 -o Acquire::Retries=1 "$@"
}

offered_packages() {
	LC_ALL=C apt-cache policy "$@" | awk '
		/^[^ ]/ { name = $1; sub(/:$/, "", name) }
		$1 == "Candidate:" && $2 != "(none)" { print name }'
}

# One name that a derivative of Debian lacks must not hold up the others.
install_packages() {
	apt_get update || say "could not refresh apt's lists"
	# shellcheck disable=SC2046 # a word for each package
	apt_get install -y --no-install-recommends --no-remove $(offered_packages "$@") \
		>"$scratch/apt.log" 2>&1 || { tail -n 8 "$scratch/apt.log" >&2 && return 1; }
	has_packages "$@" || say "apt does not offer: $(missing_packages "$@" | xargs)"
}
