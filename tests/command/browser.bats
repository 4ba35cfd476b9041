#!/usr/bin/env bats

load helpers
load forge

terminal() {
	tmux -u -f /dev/null -S "$SOCKET_FOLDER/socket" "$@"
}

setup() {
	enter_test_folder
	require tmux
	# The test's own folder may be too deep for a socket's name.
	SOCKET_FOLDER=$(mktemp -d /tmp/tmux-test.XXXXXX)
	export LC_ALL=C.UTF-8 SHELL=/bin/sh REP REC
	unset NO_COLOR TMUX
}

teardown() {
	remove_forged_maps
	[ -z "${BUSY_PID:-}" ] || kill "$BUSY_PID" || true
	[ -n "${SOCKET_FOLDER:-}" ] || return 0
	terminal kill-server 2>/dev/null || true
	rm -r "$SOCKET_FOLDER"
}

# Runs a shell command in a terminal, and then shows its status there.
start() {
	terminal new-session -d -x 110 -y 30 "$1; echo \"status \$?\"; exec cat"
}

press() {
	terminal send-keys "$@"
}

screen() {
	terminal capture-pane -p "$@"
}

# Waits until the screen matches the pattern $1, and does not match $2.
await() {
	local deadline=$((SECONDS + 60)) text
	until text=$(screen) && [[ $text =~ $1 ]] && ! [[ -n ${2:-} && $text =~ ${2:-} ]]; do
		((SECONDS < deadline)) || fail "expected /$1/ without /${2:-}/ in:"$'\n'"$text" || return
		sleep 0.05
	done
}

quit() {
	press q
	await "status 0"
}

busy() {
	require_recording
	build_workload split
	./split 120 3>&- &
	BUSY_PID=$!
}

@test "rep on a terminal shows the table, and expands callers and callees" {
	forge_server
	start "$REP"
	await "Samples: 1000 +of event 'cpu-clock.*Children +Self.*70.00% +10.00% +server .* serve"
	press / reply Enter
	await "Search: reply" "parse"
	press Enter
	await "callers.*20.00% serve.*main.*callees.*20.00% compress"
	press Left
	await "\+ +20.00%" "callers"
	press Escape
	await "parse" "Search"
	press E
	await "callees.*70.00% serve.*40.00% parse"
	press C
	await "parse" "callees"
	quit
}

@test "it zooms into a command, a thread and an object, and out again" {
	forge perf.data <<-EOF
		0 0 server 0 400 main;parse
		0 1 worker 400 300 main;compress
		0 2 worker 700 200 main;archive
		0 2 worker 900 100 main;?
	EOF
	start "$REP --no-children"
	await "40.00% +server"
	press Down t
	await "Thread: worker.*compress.*archive" "parse"
	press End d
	await "DSO: .unknown" "compress"
	press Left Left
	await "parse.*compress" "Thread"
	press T
	await "Threads.*40.00% .*server.*30.00% .*worker"
	press End Enter
	await "Thread: worker \([0-9]+\).*archive" "compress"
	quit
}

@test "Tab switches events, and ? lists the keys" {
	forge_server
	start "$REP"
	await "cpu-clock.*1 of 2"
	press Tab
	await "page-faults.*allocate" "parse"
	press '?'
	await "Annotate the function"
	press q BTab
	await "cpu-clock.*parse"
	quit
}

@test "it survives any size, in every view" {
	forge_server
	start "$REP"
	await "parse"
	local keys size
	for keys in E '?' 'q m' 'Escape /'; do
		# shellcheck disable=SC2086 # a list of keys
		press $keys
		for size in "1 1" "9 2" "200 3" "40 60"; do
			terminal resize-window -x "${size% *}" -y "${size#* }"
			sleep 0.05
		done
	done
	press Enter
	terminal resize-window -x 110 -y 12
	await "server .* main.*Press '\?' for the keys$"
	quit
}

@test "names stay text, and NO_COLOR is followed" {
	forge_hostile
	start "NO_COLOR=1 $REP"
	await '\\x1b\[31m%s%n\\xff'
	await '日本語'
	refute_contains "$(screen -e)" $'\e[31m'
	quit
}

@test "it reads a recording from a pipe and keys from the terminal, and says when the profile is distorted" {
	forge perf.data <<<"0 0 short 0 3 main"
	start "cat perf.data | $REP -i -"
	await "Children.*main.*rep check"
	press q
	await "rep check.*status 0" "Children"
}

@test "it prints with --stdio, into a pipe and on a terminal that cannot draw" {
	forge perf.data <<<"0 0 server 0 300 main"
	start "export PAGER=cat; $REP -q -g none --stdio; $REP -q -g none | cat; TERM=dumb $REP -q -g none"
	await "main.*main.*main.*status 0"
}

@test "a annotates a function, starting at its hottest instruction" {
	require_recording
	build_workload split
	"$REC" -q -e cpu-clock -- ./split 0.2
	start "$REP"
	await "% +split +split +\[\.\] sixty"
	press a
	await "sixty +split.*spin.h:[0-9]+ +value \*= value.*[0-9]% +[0-9a-f]+:"
	press s
	await "[0-9]% +[0-9a-f]+:" "spin.h"
	press q Enter
	await "Menu.*Annotate"
	press Escape
	await "thirty"
	quit
}

@test "rep annotate on a terminal browses, offers a choice, and fails where there is no code" {
	require_recording
	build_workload split
	"$REC" -q -e cpu-clock -- ./split 0.2
	start "$REP annotate sixty; $REP annotate; rm split; $REP annotate sixty"
	await "sixty +split.*spin.h:[0-9]+"
	press q
	await "Functions.*% of cpu-clock.* split +sixty.*thirty"
	press Enter
	await "Percent +Source"
	press q
	await "Functions"
	press q
	await "rep: cannot annotate 'sixty' in split.*status 1"
}

@test "Enter follows a jump" {
	require_x86_64
	require_recording
	build_workload jit
	"$REC" -q -e cpu-clock ./jit dump
	start "$REP annotate -q first_code"
	await "jne"
	terminal resize-window -y 4 # room for the cursor's line alone
	press / jne Enter
	await "jne" "decl"
	press Enter
	await "decl" "jne"
	terminal resize-window -y 30
	quit
}

@test "rep top follows a running program, and leaves no recorder behind" {
	busy
	start "$REP top -d 1s -g -e cpu-clock -p $BUSY_PID"
	await "Samples: .*sixty"
	press / sixty Enter Enter
	await "callers.*outer.*Frozen while"
	local recorder
	recorder=$(pgrep -f "rec .*--pid=$BUSY_PID ")
	press '?' C-c
	await "status 0" "rec:"
	[ ! -e "/proc/$recorder" ]
}

@test "rep top prints tables of the whole machine into a pipe" {
	require_root
	busy
	run -0 "$REP" top -e cpu-clock -d 300ms --refreshes 3 --percent-limit 0 --pid "$BUSY_PID"
	assert_equal "$(grep -c '^# Samples' <<<"$output")" 3
	run -0 "$REP" top -e cpu-clock -d 500ms --refreshes 3 --percent-limit 0
	assert_contains "$output" "[.] sixty"
}

@test "rep top takes another program's pipe, and passes on why rec failed" {
	forge_server
	assert_contains "$("$REP" top -i - <perf.data)" "parse"
	run -1 "$REP" top -e no-such-event
	assert_equal "${#lines[@]}" 1
	assert_contains "$output" "no-such-event"
}
