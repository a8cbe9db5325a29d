# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Commands and options come from --help, so they can't fall behind it.

# Never compgen -W, which would expand what the arbiter says.
_gpuschedctl_offer() {
	local word
	while IFS= read -r word; do
		[[ $word == "$current"* ]] && COMPREPLY+=("$word")
	done
	return 0
}

_gpuschedctl_status() {
	"$program" status --json 2>/dev/null |
		sed -n "/^  \"$1\": \[\$/,/^  \]/ s/^      \"id\": \([0-9]*\),\$/\1/p"
}

_gpuschedctl_groups() {
	"$program" group 2>/dev/null | grep -o '^[A-Za-z0-9_.-]*'
}

_gpuschedctl_value() {
	case $1 in
	--gpu) _gpuschedctl_status gpus ;;
	--gpus) printf '%s\n' 1 2 4 8 all ;;
	--group) _gpuschedctl_groups ;;
	--priority) printf '%s\n' background normal high urgent ;;
	--on-yield) printf '%s\n' TERM INT HUP USR1 USR2 ;;
	-c | --config | -o | --output | -s | --sysroot) compgen -f -- "$current" ;;
	esac
}

_gpuschedctl_argument() {
	case $1 in
	drain | resume | remove) _gpuschedctl_status gpus ;;
	evict) _gpuschedctl_status claims ;;
	group) if ((COMP_CWORD == 2)); then _gpuschedctl_groups; else _gpuschedctl_status gpus; fi ;;
	reserve)
		if ((COMP_CWORD == 2)); then
			printf '%s\n' normal high urgent none
		else
			_gpuschedctl_status gpus
		fi
		;;
	run) compgen -c -- "$current" ;;
	esac
}

_gpuschedctl() {
	local program=$1 current=$2 previous=$3 command=${COMP_WORDS[1]} help i
	COMPREPLY=()
	if ((COMP_CWORD == 1)) || [[ $command == help ]]; then
		_gpuschedctl_offer < <("$program" --help | sed -n '/^Commands:/,/^$/ s/^  \([a-z]*\).*/\1/p')
		return
	fi
	for ((i = 2; i < COMP_CWORD; i++)); do
		if [[ $command == run && ${COMP_WORDS[i]} == -- ]]; then
			declare -F _command_offset >/dev/null && _command_offset $((i + 1))
			return 0
		fi
	done
	help=$("$program" help "$command" 2>/dev/null | sed '/^Example/,$d')
	if [[ $previous == -* ]] && grep -qE -- " $previous(, --[a-z-]+)? [A-Z]" <<<"$help"; then
		[[ $command == run ]] || compopt -o filenames 2>/dev/null
		_gpuschedctl_offer < <(_gpuschedctl_value "$previous")
	elif [[ $current == -* ]]; then
		_gpuschedctl_offer < <(grep -o -- '--[a-z][a-z-]*' <<<"$help --help" | sort -u)
	else
		_gpuschedctl_offer < <(_gpuschedctl_argument "$command")
	fi
}

complete -F _gpuschedctl gpuschedctl
