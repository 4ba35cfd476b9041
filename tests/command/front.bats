#!/usr/bin/env bats
# scripts/perf, and the tools that perf feeds.
load helpers

setup() {
	enter_test_folder
	require_recording
	export REC_PROGRAMS=$BUILD
	FRONT=$ROOT/scripts/perf
	mkdir front
	ln -s "$FRONT" front/perf
}

sample_count() {
	"$REP" --stats -i "$1" | awk '$1 == "SAMPLE" { print $3; exit }'
}

@test "the front records and reports with rec and rep" {
	build_workload split
	"$FRONT" record -q -F 997 -o out.data -- ./split 0.1
	assert_contains "$("$FRONT" report -i out.data --header-only)" "perf version : rec "
	assert_contains "$("$FRONT" --no-pager script -i out.data)" " sixty+0x"
	"$FRONT" buildid-list -i out.data | grep -qE "^[0-9a-f]{40} $PWD/split$"
}

@test "the front records into a piped standard output, unless -o says otherwise" {
	build_workload split
	assert_contains "$("$FRONT" record -q -- ./split 0.1 | "$FRONT" script -i -)" " sixty+0x"
	[ ! -e perf.data ]
	assert_equal "$("$FRONT" record -q -o named.data -- echo through | cat)" through
	[ -s named.data ]
}

@test "other commands go to the real perf, and never back to the front" {
	mkdir copy real
	cp "$FRONT" copy/perf
	printf '#!/bin/sh\necho "real: $*"\n' >real/perf
	chmod +x real/perf
	local path=$PWD/front:$PWD/copy:$PWD/real:$PATH
	assert_equal "$(env PATH="$path" perf sched latency)" "real: sched latency"
	assert_equal "$(env PATH="$path" perf script -s own.py)" "real: script -s own.py"
	assert_equal "$(env PATH="$path" perf stat --per-node -a true)" "real: stat --per-node -a true"
	assert_equal "$(env PATH="$path" perf report --itrace=i1us)" "real: report --itrace=i1us"
}

@test "the real perf gets the front's standard input" {
	mkdir real
	printf '#!/bin/sh\nexec cat\n' >real/perf
	chmod +x real/perf
	assert_equal "$(echo piped | env PATH="$PWD/front:$PWD/real:$PATH" perf inject -b)" piped
}

@test "without a real perf, the front says so" {
	mkdir tools
	ln -s "$(command -v dirname)" "$(command -v readlink)" "$(command -v head)" "$(command -v grep)" tools/
	PATH=$PWD/front:$PWD/tools run -127 "$FRONT" sched latency
	assert_contains "$output" "'sched' is a job for perf itself"
}

@test "perf2bolt gives the same profile through the front as with perf" {
	local perf2bolt=/usr/lib/llvm-19/bin/perf2bolt
	require "$perf2bolt"
	require_perf
	build_workload split -Wl,--emit-relocs
	"$FRONT" record -q -e cpu-clock:u -o out.data -- ./split 0.2
	PATH=$PWD/front:$PATH "$perf2bolt" -nl -p out.data -o ours.fdata ./split
	"$perf2bolt" -nl -p out.data -o theirs.fdata ./split
	assert_contains "$(cat ours.fdata)" " sixty/1 "
	diff <(sort ours.fdata) <(sort theirs.fdata)
}

@test "Hotspot's parser reads every sample of rec's file, and names them" {
	require "$PEERS/bin/perfparser"
	build_workload split
	"$REC" -q -g -- ./split 0.1
	assert_contains "$("$PEERS/bin/perfparser" --input perf.data --print-stats)" "samples: $(sample_count perf.data)"$'\n'
	"$PEERS/bin/perfparser" --input perf.data --output parsed
	grep -qa sixty parsed
	grep -qa outer parsed
}

@test "samply imports every sample of rec's file, with its stack" {
	require "$PEERS/bin/samply" jq
	build_workload split
	"$REC" -q -g -- ./split 0.1
	"$PEERS/bin/samply" import perf.data --save-only -o profile.json
	assert_equal "$(jq '[.threads[].samples.stack[] | numbers] | length' profile.json)" "$(sample_count perf.data)"
	assert_contains "$(jq -c '[.libs[].name]' profile.json)" '"split"'
}

@test "speedscope makes the same of rep script as of perf script" {
	require node
	require_perf
	local speedscope=$ROOT/scripts/web/node_modules/speedscope
	[ -d "$speedscope" ] || skip "needs speedscope: run scripts/web/fetch"
	build_workload split
	"$REC" -q -g -- ./split 0.2
	"$REP" script --no-inline >ours.txt
	"$PERF" script -i perf.data --no-inline >theirs.txt
	imported() {
		node "$BATS_TEST_DIRNAME/speedscope_import.js" "$speedscope" "$1" |
			grep -E '^(main|outer|sixty|thirty|ten) ' | sort
	}
	assert_equal "$(imported ours.txt | wc -l)" 5
	diff <(imported ours.txt) <(imported theirs.txt)
}
