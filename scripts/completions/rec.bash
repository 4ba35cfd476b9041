# bash completion for rec and rep. Commands and options are read from --help, so they are never out of date.
# Install this file under the name of each command that it completes.

_rec_commands() {
	"$1" --help 2>/dev/null | sed -n '/^Commands/,/^$/s/^  re[cp] \([a-z][a-z-]*\) .*/\1/p'
}

_rec_options() {
	"$@" --help 2>/dev/null | sed -En 's/^ {2,6}(-[^ ]+( -[^ ]+)?).*/\1/; T; s/--\[no-\](.*)/--\1 --no-\1/; p' |
		grep -oE -- '(^| )--?[[:alnum:]][[:alnum:]-]*'
}

_rec_complete() {
	local word=${COMP_WORDS[COMP_CWORD]} command=("${1/#\~\//$HOME/}") commands i
	COMPREPLY=()
	for ((i = 1; i < COMP_CWORD; i++)); do
		if [ "${COMP_WORDS[i]}" = -- ]; then
			if declare -F _command_offset >/dev/null; then _command_offset $((i + 1)); fi
			return
		fi
	done
	commands=$(_rec_commands "${command[0]}")
	if [ "$COMP_CWORD" -gt 1 ] && grep -qxF -- "${COMP_WORDS[1]}" <<<"$commands"; then
		command+=("${COMP_WORDS[1]}")
	fi
	if [[ $word == -* ]]; then
		mapfile -t COMPREPLY < <(compgen -W "$(_rec_options "${command[@]}")" -- "$word")
	elif [ "$COMP_CWORD" = 1 ]; then
		mapfile -t COMPREPLY < <(compgen -W "$commands" -- "$word")
	fi
}

complete -o default -o bashdefault -F _rec_complete "${BASH_SOURCE[0]##*/}"
