#!/usr/bin/env bats
# rec --off-cpu, and --wall in rep.

load helpers
load recording

require_waits() {
	require_root
	require_btf
	build_workload waits "${1:--fomit-frame-pointer}"
}

# percent_of_own FUNCTION: the time that --wall shows in it, as a percentage of what the workload measured.
percent_of_own() {
	"$REP" export --wall --format folded |
		awk -v frame=";$1;" -v own="$(awk -v name="$1" '$1 == name { print $2 }' measured)" \
			'{ ns = $NF; sub(/ [0-9]+$/, ";") } index($0, frame) { sum += ns } END { print 100 * sum / own }'
}

@test "waits have whole stacks, and a thread's total is its lifetime" {
	require_waits
	"$REC" -q --off-cpu -- ./waits naps >measured
	assert_between "$(percent_of_own nap_often)" 90 110
	assert_between "$(percent_of_own main)" 85 115
	assert_between "$(share_of work)" 70 100
	assert_perfs_agree
}

@test "a storm of switches is summed, and the wait after it keeps its stack" {
	require_waits
	"$REC" -q -F 99 --off-cpu -- ./waits storm >measured
	assert_between "$(percent_of_own nap_once)" 90 110
	# Two threads, each with at most a dump and a sum for every millisecond.
	assert_between "$(records_in SAMPLE)" 100 "$(awk '$1 == "main" { print $2 / 1e6 * 4.5 + 300 }' measured)"
}

@test "threads that sleep through the whole recording are in it" {
	require_waits -fno-omit-frame-pointer
	start ./waits threads 3 >ready
	eventually test -s ready
	"$REC" -q --off-cpu -p "$PID" -- sleep 0.3
	assert_between "$("$REP" export --wall --format folded | awk '/;.*;stay_parked/ && !/\[cut\]/ { sum += $NF } END { print sum / 1e9 }')" 0.6 60
}

@test "one long wait is not too few samples" {
	require_waits
	"$REC" -q --off-cpu -F 4000 -- sleep 1
	run "$REP" check --wall
	refute_contains "$output" "too few"
}

@test "--wall says what a recording lacks, and --off-cpu what it needs" {
	build_workload split
	"$REC" -q -- ./split 0.02
	run -1 "$REP" --stdio --wall
	assert_contains "$output" "record with 'rec --off-cpu'"
	become_nobody
	run -1 "${AS_NOBODY[@]}" ./rec --off-cpu -- true
	assert_contains "$output" CAP_BPF
}
