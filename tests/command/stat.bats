#!/usr/bin/env bats
# rec stat and rec list.
# shellcheck disable=SC2016 # inner shells expand their own arguments

load helpers

setup() {
	enter_test_folder
	require_recording
	export LC_ALL=C
	MARK=$((RANDOM + 1))
}

# counted OPTION...: the first field of each line.
counted() {
	"$REC" stat -x, --log-fd 1 "$@" | cut -d, -f1 | paste -s -d ' '
}

# first_interval PROGRAM OPTION...: the command waits for it, because perf prints none if the command ends at once.
first_interval() {
	"$1" stat -I 500 --interval-count 1 -e page-faults:u --log-fd 1 "${@:2}" -- \
		timeout 60 sh -c 'until [ -s interval ]; do sleep 0.02; done' >interval 2>/dev/null
	head -n 1 interval
}

@test "the default events come in perf's layout on standard error, with the command's status" {
	run -3 --separate-stderr "$REC" stat -- sh -c 'echo hello; exit 3'
	assert_equal "$output" hello
	# shellcheck disable=SC2154 # run sets it
	output=$stderr
	assert_contains "$output" "Performance counter stats for 'sh -c echo hello; exit 3':"
	[[ $output =~ \ [0-9]+\.[0-9]{2}\ msec\ task-clock(:u|\ \ )\ {21}#\ +[0-9.]+\ CPUs\ utilized ]] || fail "$output"
	for word in context-switches cpu-migrations page-faults cycles instructions branches branch-misses \
		"seconds time elapsed" "seconds user" "seconds sys"; do
		assert_contains "$output" "$word"
	done
}

@test "an event that the machine lacks is not supported, and the others are counted" {
	run -0 "$REC" stat -e '{1:0x7777,page-faults}' -- true
	assert_contains "$output" "   <not supported>      1:0x7777"
	assert_between "$(awk '$2 ~ /^page-faults/ { print $1 }' <<<"$output")" 10 10000
}

@test "counts are exact, with children unless -i, in groups and through filters" {
	require_knocks
	assert_equal "$(counted -e "$KNOCK" -- sh -c './knock 700; ./knock 300; :')" 1000
	assert_equal "$(counted -i -e "$KNOCK" -- sh -c './knock 700; :')" 0
	assert_equal "$(counted -e "{$KNOCK,${KNOCK/enter/exit}}" -e "$KNOCK" --filter 'interval < 10' -- ./knock 50)" "50 50 10"
	assert_equal "$(counted -e "$KNOCK,$KNOCK" --filter 'interval < 10' -- ./knock 50)" "10 10"
	assert_equal "$(counted -a -e "$KNOCK" --filter "pid == $MARK" -- ./knock 1000 "$MARK")" 1000
}

@test "-C and -A tell CPUs apart" {
	require_knocks
	require taskset
	taskset -c 0,1 true && [ "$(nproc)" -ge 2 ] || skip "needs CPUs 0 and 1"
	run -0 "$REC" stat -C 0,1 -A -x, -e "$KNOCK" --filter "pid == $MARK" -- taskset -c 1 ./knock 40 "$MARK"
	assert_equal "$(cut -d, -f1,2 <<<"$output" | paste -s -d ' ')" "CPU0,0 CPU1,40"
	assert_equal "$(counted -C 0 -e "$KNOCK" --filter "pid == $MARK" -- taskset -c 1 ./knock 40 "$MARK")" 0
}

@test "--per-core and --per-socket share out the machine's count" {
	require_knocks
	local unit
	for unit in core socket; do
		run -0 "$REC" stat -a --per-$unit -x, -e "$KNOCK" --filter "pid == $MARK" -- ./knock 40 "$MARK"
		assert_equal "$(awk -F, '/^S[0-9]/ { cpus += $2; sum += $3 } END { print cpus, sum }' <<<"$output")" \
			"$(getconf _NPROCESSORS_ONLN) 40"
	done
	run -129 "$REC" stat -a -A --per-core true
}

@test "--per-thread tells threads apart" {
	require_knocks
	mkfifo go over
	sh -c 'read -r _ <go; ./knock 40; echo >over' 3>&- &
	local knocker=$!
	run -0 "$REC" stat -p "$knocker,$$" --per-thread -x, -e "$KNOCK" -- sh -c 'echo >go; read -r _ <over'
	assert_equal "$(grep -e "-$knocker," <<<"$output" | cut -d, -f2)" 40
	assert_equal "${#lines[@]}" 2
	run -1 "$REC" stat --per-thread true
	assert_contains "$output" "needs -p"
}

@test "-p counts a running process, and ends with it" {
	require_knocks
	mkfifo go control ack
	sh -c 'read -r _ <go; exec ./knock 500' 3>&- &
	"$REC" stat -x, -o counts -p $! -e "$KNOCK" --control fifo:control,ack 3>&- &
	echo ping >control
	read -r _ <ack
	echo >go
	wait $!
	assert_contains "$(<counts)" "# started on "
	assert_contains "$(<counts)" $'\n'"500,,$KNOCK,"
}

@test "-G counts one cgroup" {
	require_knocks
	local root
	root=$(findmnt -n -t cgroup2 -o TARGET | head -n 1)
	[ -n "$root" ] && mkdir "$root/stat-$MARK" || skip "cannot make a cgroup"
	run "$REC" stat -x, -e "$KNOCK" -G "stat-$MARK" -- sh -c './knock 7; echo $$ >"$0/cgroup.procs"; ./knock 30' "$root/stat-$MARK"
	rmdir "$root/stat-$MARK"
	[[ $output == "30,,$KNOCK,"*"stat-$MARK,"* ]] || fail "$output"
}

@test "-D -1 counts only between enable and disable" {
	require_knocks
	mkfifo control ack
	assert_equal "$(counted -e "$KNOCK" -D -1 --control fifo:control,ack -- sh -c \
		'say() { echo $1 >control; read -r _ <ack; }; ./knock 1; say enable; ./knock 20; say disable; ./knock 300')" 20
}

@test "-r gives the mean and the spread" {
	require_knocks
	echo 90 >next
	run -0 "$REC" stat -r 2 -e "$KNOCK" -- sh -c './knock "$(cat next)"; echo 110 >next'
	assert_contains "$output" "(2 runs):"
	[[ $output =~ \ 100\ +$KNOCK\ +\(\ \+-\ 10\.00%\ \) ]] || fail "$output"
	[[ $output =~ [0-9]\ \+-\ [0-9.]+\ seconds\ time\ elapsed ]] || fail "$output"
}

@test "the intervals of -I add up to the whole" {
	require_knocks
	run -0 "$REC" stat -I 20 -x, -e "$KNOCK" -- sh -c './knock 100; sleep 0.3; ./knock 23'
	assert_between "${#lines[@]}" 2 100000
	assert_equal "$(awk -F, '{ sum += $2 } END { print sum }' <<<"$output")" 123
}

@test "--interval-count and --timeout end the command" {
	run -0 "$REC" stat -I 10 --interval-count 3 -e task-clock -- sleep 100
	assert_equal "${lines[0]}" "#           time             counts unit events"
	assert_equal "${#lines[@]}" 4
	run -0 "$REC" stat --timeout 10 -- sleep 100
	assert_contains "$output" "seconds time elapsed"
}

@test "SIGTERM prints the counts" {
	run "$REC" stat -e page-faults -- sh -c 'kill $PPID; exec sleep 100'
	assert_contains "$output" page-faults
}

@test "-x and --json have perf's fields" {
	require_new_perf
	require jq
	for options in "" "-r 2"; do
		# shellcheck disable=SC2086 # the options are words
		set -- stat $options -e page-faults:u --log-fd 1
		assert_equal "$("$REC" "$@" -x ';' true | tr -d 0-9)" "$("$PERF" "$@" -x ';' true 2>/dev/null | tr -d 0-9)"
		assert_equal "$("$REC" "$@" --json true | jq -c 'map_values(type)')" \
			"$("$PERF" "$@" --json true 2>/dev/null | jq -c 'map_values(type)')"
	done
	assert_equal "$(first_interval "$REC" -x ';' | tr -d 0-9)" "$(first_interval "$PERF" -x ';' | tr -d 0-9)"
	assert_equal "$(first_interval "$REC" --json | jq -c 'map_values(type)')" \
		"$(first_interval "$PERF" --json | jq -c 'map_values(type)')"
}

@test "the counts of a command that crashed say so" {
	run -137 "$REC" stat -- sh -c 'kill -KILL $$'
	assert_equal "${lines[0]}" "rec: sh: Killed"
}

@test "a command that cannot run, and output that cannot be written, are failures" {
	run -127 "$REC" stat -- ./missing
	assert_equal "$output" "rec: cannot run './missing': No such file or directory"
	run -1 "$REC" stat -o /dev/full -- true
	assert_contains "$output" "No space left"
	run -129 "$REC" stat -x, --json -- true
	run -129 "$REC" stat --per-node -- true
	assert_contains "$output" --per-node
}

@test "rec list filters by kind and by pattern, and gives JSON" {
	require jq
	run -0 "$REC" list sw 'page-*'
	assert_equal "$output" "  page-faults OR faults                              [Software event]"
	assert_equal "$("$REC" list --raw-dump software CLOCK)" "cpu-clock task-clock "
	assert_equal "$("$REC" list --json tool | jq -c '.[0]')" '{"EventName":"duration_time","EventType":"Tool event"}'
	assert_equal "$("$REC" list --json sw no-such-event)" "[]"
}

@test "rec list has the tracepoints that perf lists, and what it lists can be counted" {
	require_root
	require_perf
	require unshare
	# perf mounts tracefs, so it gets a namespace of its own.
	assert_equal "$("$REC" list tracepoint 'sched:*' | awk '{ print $1 }' | sort)" \
		"$(unshare -m "${PERFS[0]}" list tracepoint | awk '/^ +sched:/ { print $1 }' | sort)"
	"$REC" stat -o counts -e "$("$REC" list --raw-dump sw | sed 's/ $//; s/ /,/g')" -- true
	assert_contains "$(<counts)" alignment-faults
}
