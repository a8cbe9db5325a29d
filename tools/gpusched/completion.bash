# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Options come from the command's own --help, so there is no second list to keep.

_gpusched() {
	local current=${COMP_WORDS[COMP_CWORD]} command='' word choices=''

	for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
		case $word in msm | ntt | prove | convert | bench) command=${command:-$word} ;; esac
	done
	case ${COMP_WORDS[COMP_CWORD - 1]} in
	--curve) choices='bls12-381 bn254' ;;
	--group) choices='g1 g2' ;;
	--backend) choices='auto cuda cpu' ;;
	--priority) choices='background normal high urgent' ;;
	--only) choices='msm ntt' ;;
	*)
		if [ -z "$command" ]; then
			choices='msm ntt prove convert bench --help --version'
		elif [[ $current == -* ]]; then
			choices=$("$1" "$command" --help | grep -o -e '--[a-z-]*' | sort -u)
		fi
		;;
	esac
	mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$current")
}

complete -o default -F _gpusched gpusched
