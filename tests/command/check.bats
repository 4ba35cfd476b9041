#!/usr/bin/env bats

load helpers
load stacks

setup() {
	enter_test_folder
	require_recording
}

@test "a sound profile passes, and no view warns" {
	build_stacks
	record_stacks -g -- ./stacks plain 200
	run -0 "$REP" check
	assert_contains "$output" 'can be trusted'
	for view in --stdio script; do
		assert_equal "$("$REP" $view 2>&1 >/dev/null)" ''
	done
}

@test "too few samples fail, and every view says so in one line" {
	build_stacks
	record_stacks -F 200 -g -- ./stacks plain 100
	run -2 "$REP" check
	assert_contains "$output" 'too few samples'
	assert_contains "$output" 'rec -F'
	for view in --stdio script 'export --format folded' 'flame -o flame.html'; do
		# shellcheck disable=SC2086 # several words
		"$REP" $view 2>errors >/dev/null
		assert_equal "$(wc -l <errors)" 1
		assert_contains "$(cat errors)" "too few samples"
	done
	assert_equal "$("$REP" --stdio -q 2>&1 >/dev/null)" ''
}

@test "frame-pointer chains fail only through code that has none" {
	require_x86_64
	build_stacks
	record_stacks --call-graph fp -- ./stacks plain 200
	run -2 "$REP" check
	assert_contains "$output" 'stacks: built without frame pointers'
	assert_contains "$output" 'rec -g'
	build_stacks -fno-omit-frame-pointer
	record_stacks --call-graph fp -- ./stacks plain 200
	run -0 "$REP" check
}

@test "unnamed samples come with their object, cause and cure" {
	require_perf
	build_stacks -s
	"$PERF" record -q --no-buildid-cache --no-bpf-event -o perf.data -e cpu-clock:u -F 2000 -- ./stacks plain 200
	run -2 "$REP" check
	assert_contains "$output" 'stacks: it is stripped'
	assert_contains "$output" '--debug-dir'
	assert_between "$(awk '/are unnamed/ { print $2 + 0 }' <<<"$output")" 90 100
	rm stacks
	run -2 "$REP" check
	assert_contains "$output" '--symfs'
}

@test "the cure for unnamed JIT code is that of the process's own runtime" {
	require_x86_64
	build_workload jit
	cp jit node
	"$REC" -q -e cpu-clock --symbols=none sh -c './node map; ./jit map' | xargs rm
	run -2 "$REP" check
	assert_contains "$output" 'have the runtime write'
}

@test "lost samples are counted" {
	require_perf
	build_stacks
	# shellcheck disable=SC2016 # the workload's parent is perf, which drains nothing while it is stopped
	"$PERF" record -q --no-buildid-cache --no-bpf-event -o perf.data -e cpu-clock:u -F 4000 -m 2 -- \
		sh -c 'kill -STOP $PPID; ./stacks plain 400; kill -CONT $PPID; ./stacks plain 100'
	run -2 "$REP" check
	assert_between "$(awk '/^Problem: .* were lost/ { print $2 + 0 }' <<<"$output")" 10 100
	assert_contains "$output" 'rec -m'
}

@test "throttling is reported" {
	file=$CORPUS/perf_data_converter/perf.data.piped.target.throttled-3.4
	[ -f "$file" ] || skip "no corpus"
	run -2 "$REP" check -i "$file"
	assert_contains "$output" 'throttled'
	assert_contains "$output" 'perf_event_max_sample_rate'
}

@test "hidden kernel symbols are reported" {
	require_root
	require_perf
	"$PERF" record -q --no-buildid-cache --no-bpf-event -o perf.data -e cpu-clock -F 4000 -- \
		dd if=/dev/zero of=/dev/null bs=1M count=5000
	sed 's/^[0-9a-f]*/0000000000000000/' /proc/kallsyms >hidden
	run -2 "$REP" check --kallsyms hidden
	assert_contains "$output" 'kptr_restrict'
}

@test "a file that cannot be read has a status of its own" {
	run -1 "$REP" check -i absent
	assert_contains "$output" absent
}
