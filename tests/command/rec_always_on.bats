#!/usr/bin/env bats
# rec: files that survive, rotation, snapshots, limits and remote control.
# shellcheck disable=SC2016 # quoted scripts are for inner shells

load helpers
load recording

has_rotated() {
	[ "$(compgen -G 'perf.data.2*' | wc -l)" -ge "$1" ]
}

has_calls() {
	[ "$("$REP" script -F comm | grep -c counted)" = "$1" ]
}

samples_in_rotated() {
	local file total=0
	for file in perf.data.2*; do
		total=$((total + $(records_in SAMPLE "$file")))
	done
	echo "$total"
}

# ask COMMAND: sends it to the FIFO and waits for the answer.
ask() {
	local answer
	echo "$*" >control
	read -r -t 60 -d '' answer <ack
	assert_equal "$answer" ack
}

@test "the file reads while rec runs and after kill -9, with -z and tracepoints" {
	require_tracepoints
	build_workload counted
	start "$REC" -z -g -e "$GETPPID" -- sh -c './counted 100; echo $$ >command; exec sleep 30'
	eventually test -s command
	eventually has_calls 100
	finish "$PID" KILL
	kill "$(cat command)"
	has_calls 100
	assert_perfs_agree
	assert_contains "$("$PERF" script)" sys_enter_getppid
}

@test "a full disk ends the recording with that message, a failure and a readable file" {
	require_root
	build_workload split
	mkdir small
	run -1 unshare -m sh -c 'mount -t tmpfs -o size=256k none small && "$0" -F 10000 -o small/perf.data -- ./split 100
		status=$?; cp small/perf.data .; exit $status' "$REC"
	assert_contains "$output" "No space left on device"
	has_samples 100
	assert_perfs_agree
}

@test "rotation by time loses no sample, and leaves only finished files" {
	require_tracepoints
	build_workload counted
	mkdir out
	cd out
	"$REC" -q --switch-output=100ms -e "$GETPPID" -- ../counted 20 200
	has_rotated 3
	assert_equal "$(samples_in_rotated)" 4000
	assert_equal "$(find . -type f -regextype posix-extended ! -regex '\./perf\.data\.[0-9]{16}')" ""
}

@test "each file that SIGUSR2 rotates is unwound and names its code without the binary" {
	build_workload split
	start "$REC" -q -g --switch-output -- ./split 100
	for count in 1 2; do
		eventually has_samples 100
		kill -USR2 "$PID"
		eventually has_rotated "$count"
	done
	eventually has_samples 100
	finish "$PID"
	rm split
	has_rotated 3
	for file in perf.data.2*; do
		assert_contains "$("$REP" script -i "$file" -F ip,sym | awk '{ print $2 }' | xargs)" "sixty outer main"
		assert_equal "$(stat -c %a "$file")" 600
	done
	assert_perfs_agree "$file"
}

@test "rotation by size keeps the latest --switch-max-files" {
	build_workload split
	run -0 "$REC" -F 10000 --symbols=none --switch-output=16K --switch-max-files=2 -- ./split 0.8
	assert_between "$(grep -c wrote <<<"$output")" 3 1000
	assert_equal "$(echo perf.data*)" "$(grep -o 'perf\.data\.[0-9]*' <<<"$output" | tail -2 | xargs)"
}

@test "names and stacks outlast the renewal of rec's table of objects" {
	build_workload many_objects -fno-optimize-sibling-calls
	"$REC" -q -g -F 1000 -- ./many_objects
	rm many_objects
	run -0 "$REP" export --format folded
	assert_contains "$output" ";main;work;before"
	assert_contains "$output" ";main;work;after"
}

@test "--timestamp-filename adds the time to the name" {
	"$REC" -q --timestamp-filename -o run.data -- true
	[[ $(echo run.data*) =~ ^run\.data\.[0-9]{16}$ ]]
}

@test "--overwrite keeps the latest samples, still named" {
	[ "$(getconf _NPROCESSORS_ONLN)" -le 8 ] || skip "the rings of so many CPUs would hold the whole run"
	build_workload split
	cp split later
	"$REC" -q -F 10000 --overwrite -m 4 -- sh -c './split 0.2; ./later 0.8'
	refute_contains "$(column_of comm)" split
	assert_between "$(share_of sixty)" 40 75
	assert_between "$(records_in SAMPLE)" 100 $((1000 * $(getconf _NPROCESSORS_ONLN) + 1000))
	assert_perfs_agree
}

@test "--overwrite writes nothing until a snapshot, and snapshots do not overlap" {
	require_tracepoints
	build_workload counted
	mkfifo control ack step
	start "$REC" -q --overwrite --switch-output --control fifo:control,ack -e "$GETPPID" -- \
		bash -c 'for count in 30 50; do ./counted $count; echo >step; read -r <step; done'
	read -r <step
	assert_equal "$(compgen -G 'perf.data*')" ""
	ask snapshot
	echo >step
	read -r <step
	echo >step
	wait "$PID"
	assert_equal "$(for file in perf.data.2*; do "$REP" script -i "$file" -F comm | grep -c counted; done | xargs)" "30 50"
}

@test "--control enables and disables, and stop ends the recording" {
	require_tracepoints
	build_workload counted
	mkfifo control ack step
	start "$REC" -q -D -1 --control fifo:control,ack -e "$GETPPID" -- \
		bash -c 'for count in 1 20 300 4000; do read -r <step; ./counted $count; echo >step; done; exec sleep 100'
	for command in ping enable disable "enable $GETPPID"; do
		ask "$command"
		echo >step
		read -r <step
	done
	echo stop >control
	wait "$PID"
	assert_equal "$(records_in SAMPLE)" 4020
	assert_equal "$(column_of comm)" counted
}

@test "--control takes descriptors, which the command can use itself" {
	build_workload split
	mkfifo control ack
	cp split wanted
	"$REC" -q -D -1 --control fd:7,8 -- bash -c './split 0.05; echo enable >&7; read -r <&8; ./wanted 0.05' \
		7<>control 8<>ack
	assert_contains "$(column_of comm)" wanted
	refute_contains "$(column_of comm)" split
	run -1 "$REC" --control fifo:split -- true
	assert_equal "$output" "rec: 'split' is not a FIFO"
}

@test "-D leaves out the start, and still names what was mapped in it" {
	build_workload split
	start "$REC" -q -D 400 -- sh -c 'echo >began; exec ./split 100'
	eventually has_samples 300
	finish "$PID"
	assert_between "$(share_of sixty)" 45 75
	"$REC" -q -D 60000 -- ./split 0.05
	assert_equal "$(records_in SAMPLE)" 0
}

@test "--max-size stops the recording, which is no failure" {
	build_workload split
	run -0 "$REC" --max-size=30K -- ./split 100
	assert_contains "$output" "stopping at the size limit"
	assert_between "$(stat -c %s perf.data)" 30000 1000000
}
