#!/usr/bin/env bats
# Recordings that go bad in ways that no reader can rule out beforehand.
load helpers
load forge

@test "a recording that is emptied while rep reads it gets one line" {
	forge perf.data <<<'0 0 server 0 1000000 main'
	empty_midway() {
		set -o pipefail
		"$REP" script -i perf.data | { read -r _ && : >perf.data && cat >/dev/null; }
	}
	run -1 empty_midway
	assert_equal "$output" 'rep: a recording or a binary was overwritten, or its disk failed, while it was being read'
}

@test "repair pads a record that has no room for its trailer" {
	build_workload split
	require_recording
	"$REC" -q -o - -- ./split 0.05 >perf.data
	# A context switch of nine bytes.
	printf '\x0e\0\0\0\0\0\x09\0\0' >>perf.data
	"$REP" repair -i perf.data -o repaired.data
	run -0 "$REP" --stats -i repaired.data
	assert_contains "$output" 'SWITCH events:          1'
}

@test "a header whose text is not UTF-8 is read all the same" {
	LC_ALL=C sed 's/x86_64/\xf086_6\xf0/' "$FIXTURES/names-v1.data" >perf.data
	run -1 cmp -s "$FIXTURES/names-v1.data" perf.data
	run -0 "$REP" export -q --format folded
	assert_equal "$output" "$(<"$FIXTURES/names-v1.folded")"
	run -0 "$REP" -D
}
