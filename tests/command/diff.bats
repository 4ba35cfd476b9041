#!/usr/bin/env bats

load helpers
load forge

# forge_run FILE PARSE_MS COMPRESS_MS [SUFFIX]
forge_run() {
	forge "$1" <<-EOF
		0 0 server 0 $2 main;parse${4:-}
		0 0 server $2 $3 main;compress${4:-}
	EOF
}

rows() {
	"$REP" diff "$@" | grep -v '^#' | sed -E 's/\[JIT\].*\[\.\] //; s/ +[0-9.]+% / /; s/ +/ /g; s/^ //'
}

@test "perf.data.old and perf.data are compared, the largest change first, with noise marked" {
	forge_run perf.data.old 400 600
	forge_run perf.data 410 1100
	assert_equal "$(rows)" "+50.00% 600.00 1100.00 compress
+1.00% ~ 400.00 410.00 parse"
	assert_contains "$("$REP" diff)" "# Total: +51.00%, beyond the noise"
	assert_equal "$(rows --percent-limit 5)" "+50.00% 600.00 1100.00 compress"
}

@test "a uniform slowdown shows, and functions match across builds" {
	forge_run a.data 400 600 .isra.0
	forge_run b.data 800 1200 .llvm.4242
	assert_equal "$(rows a.data b.data)" "+60.00% 600.00 1200.00 compress
+40.00% 400.00 800.00 parse"
}

@test "--children counts callees, and recursion once" {
	forge a.data <<<"0 0 server 0 500 main;walk;walk;visit"
	forge b.data <<-EOF
		0 0 server 0 500 main;walk;walk;visit
		0 0 server 500 400 main;walk;walk
		0 0 server 900 100 main
	EOF
	assert_equal "$(rows --children a.data b.data)" "+100.00% 500.00 1000.00 main
+80.00% 500.00 900.00 walk
+0.00% ~ 500.00 500.00 visit"
}

@test "functions that came or went have a row" {
	forge a.data <<<"0 0 server 0 500 before"
	forge b.data <<<"0 0 server 0 400 after"
	assert_equal "$(rows a.data b.data)" "-100.00% 500.00 0.00 before
+80.00% 0.00 400.00 after"
}

@test "several runs are averaged, and their spread is noise" {
	local steady=() unsteady=() ms
	forge_run old.data 1000 1000
	for ms in 1990 2000 2010; do
		forge_run "steady$ms.data" 1000 $ms
		steady+=(--new "steady$ms.data")
	done
	for ms in 500 1000 4500; do
		forge_run "unsteady$ms.data" 1000 $ms
		unsteady+=(-i "unsteady$ms.data")
	done
	assert_contains "$(rows --old old.data "${steady[@]}")" "+50.00% 1000.00 2000.00 compress"
	assert_contains "$(rows --old old.data "${unsteady[@]}")" "+50.00% ~ 1000.00 2000.00 compress"
	run -1 "$REP" diff --old old.data --old old.data "${steady[@]}"
	assert_contains "$output" "given twice"
}

@test "a pass, a regression, too few samples and an error have different statuses" {
	forge_run old.data 1000 1000
	forge_run same.data 1020 1010
	forge_run slow.data 1000 1600
	forge_run moved.data 400 1600
	forge_run short.data 20 20
	run -0 "$REP" diff --fail-above 5 old.data same.data
	run -0 "$REP" diff --fail-above 5 slow.data old.data
	run -0 "$REP" diff --fail-above 40 old.data slow.data
	run -0 "$REP" diff old.data slow.data
	run -2 "$REP" diff --fail-above 5 old.data slow.data
	assert_contains "$output" "regression: the total grew by 30.00%"
	run -2 "$REP" diff --fail-above 5 old.data moved.data
	assert_contains "$output" "regression: compress grew by 30.00%"
	run -3 "$REP" diff --fail-above 5 old.data short.data
	run -3 "$REP" diff --fail-above 1 old.data same.data
	assert_contains "$output" "needs 20000 a side"
	run -1 "$REP" diff --fail-above 5 old.data absent.data
	run -129 "$REP" diff old.data same.data slow.data
}

@test "one line says which side is distorted" {
	forge_run long.data 400 600
	forge_run short.data 4 6
	run --separate-stderr -0 "$REP" diff short.data long.data
	# shellcheck disable=SC2154 # run sets it
	[[ $stderr == "rep: warning: "*"(old side); see 'rep check'" && $stderr != *$'\n'* ]]
}

@test "--json has the changes and the verdict" {
	require jq
	forge_run perf.data.old 400 600
	forge_run perf.data 410 1100
	run --separate-stderr -2 "$REP" diff --json --fail-above 5
	run -0 jq -c '[.verdict, .unit, .old.samples, .total.change_percent,
		(.functions[] | [.symbol, .old, .new, .significant])]' <<<"$output"
	assert_equal "$output" \
		'["regression","ns",1000,51,["compress",600000000,1100000000,true],["parse",400000000,410000000,false]]'
}

@test "the old side is read for the event of the new" {
	forge_run a.data 400 600
	forge b.data <<<"1 0 server 0 500 main"
	run -0 "$REP" diff a.data b.data
	assert_contains "$output" "# Event 'page-faults'"
	assert_contains "$output" "# Old: 0, 0 samples in a.data"
}

@test "a real program that works for four times as long regresses" {
	require_recording
	build_workload split
	"$REC" -q -e cpu-clock -- ./split 0.15
	"$REC" -q -e cpu-clock -- ./split 0.6
	run --separate-stderr -2 "$REP" diff --fail-above 20
	assert_contains "$(grep -m1 -v '^#' <<<"$output")" "[.] sixty"
}

@test "-c and -C are those of perf diff" {
	forge_server perf.data.old
	forge_server perf.data
	assert_equal "$("$REP" diff -c delta-abs -p)" "$("$REP" diff)"
	refute_contains "$("$REP" diff -C worker)" parse
	assert_contains "$("$REP" diff -C worker)" compress
	run -129 "$REP" diff -c ratio
}
