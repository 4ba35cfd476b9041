#!/usr/bin/env bats
# Holds the options in --help, the manual and the completions to one another.
# shellcheck disable=SC2016 # for zsh, and backticks in patterns

load helpers

# One line for each command: its page, then the words that run it.
list_commands() {
	local program
	for program in "$REC" "$REP"; do
		"$program" --help | awk -v path="$program" '/^Commands/, /^$/ {
			if ($1 ~ /^re[cp]$/) print (/\(the default\)/ ? $1 : $1 "-" $2) "\t" path "\t" $2
		}'
	done
}

option_names() {
	grep -oE -- '(^|[ `])--?[[:alnum:]][[:alnum:]-]*' | tr -d ' `' | sort -u
}

options_in_help() {
	"$@" --help | awk -F '  +' '/^  +-/ { print $2 }' |
		sed -E 's/^((-[[:alnum:]], )?-(-\[no-\])?[-[:alnum:]]+).*/\1/; s/--\[no-\](.*)/--\1 --no-\1/' | option_names
}

# with_negations: adds --no-x for --x, and the reverse.
with_negations() {
	sed -E 'p; s/^--no-/--/; t; s/^--/--no-/' | sort -u
}

# The first cells of a page's tables under a heading about options.
options_in_tables() {
	awk '/^## / { wanted = /[Oo]ptions/ } wanted && /^\| *`-/' "$1" | sed -E 's/\\\|//g; s/^\|([^|]*)\|.*/\1/' |
		sed 's/\[no-\]//g' | option_names
}

# Shared options are described once: on the page of the program, or on that of events.
options_in_manual() {
	local pages=("$1" "${1%%-*}")
	[[ $1 != rec* ]] || pages+=(events)
	(cd "$ROOT/Documentation" && cat "${pages[@]/%/.md}") | sed 's/\[no-\]//g' | option_names
}

@test "every command has a page, examples and a version" {
	local page program command count=0
	while IFS=$'\t' read -r page program command; do
		[ -f "$ROOT/Documentation/$page.md" ] || fail "there is no Documentation/$page.md"
		assert_contains "$("$program" "$command" --help)" $'\nExamples:\n  '
		[[ $("$program" "$command" --version) =~ [0-9]+\.[0-9]+ ]]
		count=$((count + 1))
	done < <(list_commands)
	assert_between $count 15 100
}

@test "the manual has every option of --help, and no other" {
	local page program command gaps=
	while IFS=$'\t' read -r page program command; do
		options_in_help "$program" "$command" >help
		gaps+=$(options_in_manual "$page" | with_negations | comm -23 help - | grep -vxE -- '-h|--help|--version' |
			sed "s/^/ $page.md lacks /")
		gaps+=$(with_negations <help | comm -13 - <(options_in_tables "$ROOT/Documentation/$page.md") |
			sed "s/^/ $page.md invents /")
	done < <(list_commands)
	assert_equal "$gaps" ""
}

complete_in_bash() {
	local COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)) COMPREPLY
	_rec_complete "$1"
	printf '%s\n' "${COMPREPLY[@]}" | sort -u
}

# The functions of zsh's completion system work only on a terminal, so these print what they are given.
complete_in_zsh() {
	zsh -fc '_describe() { print -l -- ${${(P)2}%%:*} }
		_files() { }
		file=$1; shift; words=("$@") CURRENT=$# PREFIX=${@[-1]}
		() { source $file }' zsh "$ROOT/scripts/completions/rec.zsh" "$@" | sort -u
}

check_completion() {
	local page program command
	while IFS=$'\t' read -r page program command; do
		assert_equal "$("$1" "$program" "$command" -)" "$(options_in_help "$program" "$command")"
		"$1" "$program" "" | grep -xF "$command"
	done < <(list_commands)
	"$1" "$REC" probe - | grep -xF -- --max-probes
}

@test "bash completes every command and option" {
	# shellcheck source=scripts/completions/rec.bash
	source "$ROOT/scripts/completions/rec.bash"
	check_completion complete_in_bash
}

@test "zsh completes every command and option" {
	require zsh
	check_completion complete_in_zsh
}

# As GitHub makes them from headings.
anchors_of() {
	sed -nE 's/^#+ //p' "$1" | tr 'A-Z ' 'a-z-' | tr -cd 'a-z0-9_\n-'
}

@test "every link leads to a page and a heading, and the README to every page" {
	local page link target gaps=
	cd "$ROOT"
	for page in README.md Documentation/*.md; do
		[ "$page" = README.md ] || grep -qF "($page)" README.md || gaps+=" README.md lacks $page"
		while read -r link; do
			target=${link%%#*}
			target=$(dirname "$page")/${target:-${page##*/}}
			[ -f "$target" ] && { [[ $link != *'#'* ]] || anchors_of "$target" | grep -qxF -- "${link#*#}"; } ||
				gaps+=" $page links to $link"
		done < <(grep -oE '\]\([^): ]+\)' "$page" | tr -d ']()')
	done
	assert_equal "$gaps" ""
}
