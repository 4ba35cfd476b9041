#!/usr/bin/env bats

load helpers
load forge

pprof() {
	GOCACHE=$BATS_FILE_TMPDIR/go go tool pprof -symbolize=none "$@"
}

record_split() {
	require_recording
	build_workload split
	"$REC" -q -e cpu-clock -g -- sh -c './split 0.2; true'
	TOTAL=$("$REP" --stdio -g none | sed -n 's/^# Event count (approx.): //p')
}

@test "folded stacks have the command, the frames from the root and the period" {
	forge_server
	run --separate-stderr -0 "$REP" export --format folded
	assert_equal "$(sort <<<"$output")" "server;main;serve 100000000
server;main;serve;parse 400000000
server;main;serve;reply;compress 200000000
worker;start;archive;compress 300000000"
}

@test "other events are pointed out, and -e chooses one" {
	forge_server
	run -0 "$REP" export -o stacks.txt
	assert_contains "$output" "page-faults"
	assert_equal "$("$REP" export -e page-faults)" "worker;start;allocate 150000000"
	run -1 "$REP" export -e page-fault
	assert_contains "$output" "did you mean 'page-faults"
}

@test "filters and several inputs apply" {
	forge_server a.data
	forge_server b.data
	assert_equal "$("$REP" export -i a.data -i b.data --comms worker)" "worker;start;archive;compress 600000000"
}

@test "a mistyped symbol leads to the nearest one" {
	forge_server
	for view in export --stdio script; do
		assert_contains "$("$REP" $view -S compres 2>&1)" "passes the filters; did you mean 'compress'?"
	done
}

@test "a name cannot break a folded line" {
	forge perf.data <<<$'0 0 a;b 0 100 main;be\all'
	assert_equal "$("$REP" export)" 'a:b;main;be\x07ll 100000000'
}

@test "a distorted profile gets one line on standard error" {
	forge perf.data <<<"0 0 short 0 3 main"
	run -0 "$REP" export -o stacks.txt
	assert_equal "${#lines[@]}" 1
	assert_contains "$output" "rep check"
}

@test "an export never overwrites its recording, and reports a full disk" {
	forge_server
	cp perf.data kept.data
	run -1 "$REP" export -o ./perf.data
	cmp perf.data kept.data
	run -1 "$REP" export -o /dev/full
	assert_contains "$output" "No space left"
}

@test "an unknown format is refused with the nearest one" {
	run -129 "$REP" export --format prof
	assert_contains "$output" "did you mean 'pprof'"
}

@test "the Firefox export keeps each sample's thread, time, stack and period" {
	require jq
	forge_server
	"$REP" export --format firefox -o profile.json
	# shellcheck disable=SC2016 # jq's variables
	run -0 jq -r '.threads[] | . as $t | .samples as $s | [.name, $s.length, $s.time[0] + 0, $s.time[-1] + 0, ($s.weight | add),
		([$s.stack[0] | recurse($t.stackTable.prefix[.]; . != null) |
		  $t.stringArray[$t.funcTable.name[$t.frameTable.func[$t.stackTable.frame[.]]]]] | join("<"))] | join(" ")' profile.json
	assert_equal "$output" "server 700 0 699 700000000 parse<serve<main
worker 300 700 999 300000000 compress<archive<start"
	# Every column of a table is as long as the table.
	jq -e '[.threads[][] | objects | .length as $n | .[] | arrays | length == $n] | all' profile.json
}

@test "every format survives hostile names and a recording without samples" {
	require jq
	forge_hostile
	"$REP" export --format firefox | jq -e '.threads[0].stringArray | index("</script><script>alert(1)</script>")'
	"$REP" export --format pprof | gzip -t
	"$REP" export --format firefox --comms absent | jq -e '.threads == []'
	"$REP" export --format pprof --comms absent | gzip -t
}

@test "on a real recording, weights add up to the report's total" {
	require jq
	record_split
	"$REP" export -o stacks.txt
	assert_equal "$(awk '{ sum += $NF } END { printf "%.0f", sum }' stacks.txt)" "$TOTAL"
	grep -q '^split;.*;main;outer;sixty;spin ' stacks.txt
	"$REP" export --no-inline | grep -q ';outer;sixty '
	assert_equal "$("$REP" export --format firefox | jq '[.threads[].samples.weight[]] | add')" "$TOTAL"
}

@test "go tool pprof reads the total, build ids, lines, inline frames and labels" {
	require go readelf
	record_split
	"$REP" export --format pprof -o profile.pb.gz
	assert_contains "$(pprof -top -unit=ns profile.pb.gz)" "of ${TOTAL}ns total"
	assert_contains "$(pprof -top profile.pb.gz)" "File: split"
	run -0 pprof -raw profile.pb.gz
	assert_contains "$output" "samples/count cpu/nanoseconds"
	assert_contains "$output" "/split $(readelf -n split | sed -n 's/.*Build ID: //p')"
	assert_contains "$output" "thread:[split]"
	assert_contains "$output" "host:[$(uname -n)]"
	line=$(grep -n 'spin(6' "$WORKLOADS/split.c" | cut -d : -f 1)
	[[ $output =~ spin\ [^\ ]*/spin\.h:[0-9]+[^$'\n']*$'\n'\ +sixty\ [^\ ]*/split\.c:$line ]]
}

@test "go tool pprof disassembles the sampled code, in a PIE and at a fixed address" {
	require go
	require_recording
	for flag in -pie -no-pie; do
		build_workload split -fPIE $flag
		"$REC" -q -e cpu-clock:u -- ./split 0.1
		"$REP" export --format pprof -o profile.pb.gz
		run -0 pprof -disasm sixty profile.pb.gz
		assert_contains "$output" "ROUTINE ======================== sixty"
		grep -qE "^ +[0-9.]+m?s +[0-9.]+m?s +[0-9a-f]+: " <<<"$output"
	done
}

@test "with --wall, pprof tells waiting from running, in its cgroup" {
	require go
	require_root
	require_btf
	"$REC" -q --off-cpu --all-cgroups -- sleep 0.3
	"$REP" export --wall --format pprof -o profile.pb.gz
	run -0 pprof -raw profile.pb.gz
	assert_contains "$output" "wall/nanoseconds"
	assert_contains "$output" "state:[waiting]"
	assert_contains "$output" "container:["
}

@test "go tool pprof filters by the thread label" {
	require go
	forge_server
	"$REP" export --format pprof -o profile.pb.gz
	run -0 pprof -top -tagfocus thread=worker profile.pb.gz
	[[ $output =~ 300ms\ +30.00%\ +compress ]]
	refute_contains "$output" parse
}
