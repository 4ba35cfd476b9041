#!/usr/bin/env bats
# Go programs and JIT code. MORE_GO lists further go commands to test, and PERF_PYTHON names a Python from 3.13 on.

load helpers
load stacks

setup() {
	enter_test_folder
	require_recording
	require_x86_64
}

# Runtimes write these to /tmp.
teardown() {
	local pid
	[ -f perf.data ] || return 0
	for pid in $("$REP" script -q -G -F pid 2>/dev/null | sort -u); do
		rm -f "/tmp/perf-$pid.map" "/tmp/jit-$pid.dump"
	done
}

# build_go GO PROGRAM [FLAG...]
build_go() {
	local go=$1 program=$2
	shift 2
	GOCACHE=$BATS_FILE_TMPDIR/go-cache GOFLAGS='' CC=cc CGO_ENABLED=1 "$go" build "$@" -o "$program" "$WORKLOADS/go/$program/main.go"
}

@test "a stripped Go program has whole stacks, inline frames and lines" {
	require go
	for go in go ${MORE_GO:-}; do
		build_go "$go" plain -ldflags='-s -w'
		for keep in --no-keep-stacks --keep-stacks; do
			record_stacks -g $keep -- ./plain
			expect_stacks 100 'main.leaf$' '^plain;runtime.goexit;runtime.main;main.main;main.outer;main.inlined[^;]*;main.leaf$' --inline
		done
		assert_contains "$("$REP" --stdio -q --no-children -g none -s srcline)" main.go:1
	done
}

@test "a stack leads from C through cgo into Go, position-independent or not" {
	require go
	for go in go ${MORE_GO:-}; do
		for mode in exe pie; do
			build_go "$go" cgo -buildmode=$mode -ldflags=-w
			record_stacks -g -- ./cgo
			expect_stacks 95 'c_leaf$' '^cgo;runtime.goexit;runtime.main;main.main;main.callsC;.*asmcgocall;.*c_outer;c_leaf$'
		done
	done
}

@test "a perf map names JIT code, in the recording once the map is gone" {
	build_workload jit
	map=$(record_stacks -- ./jit map)
	rm "$map"
	assert_between "$(share_of first_code)" 10 40
	assert_between "$(share_of second_code)" 55 90
}

@test "a jitdump names a reused address by time, with lines and unwind records, in a forked worker too" {
	require_perf
	build_workload jit
	check() {
		assert_between "$(share_of first_code)" 10 40
		assert_between "$(share_of second_code)" 55 90
		expect_stacks 100 '_code$' ';_start;.*;main;run;[a-z]*_code$'
		assert_contains "$("$REP" --stdio -q --no-children -g none -s sym,srcline | grep second_code)" script.toy:20
	}
	perf_record_stacks -k monotonic -- ./jit dump
	check
	record_stacks -g -- ./jit dump
	rm jit-*.dump
	check
}

@test "JIT code in a container is named from its own /tmp and pid" {
	require_root
	unshare -mpf true || skip "no namespaces here"
	build_workload jit
	# shellcheck disable=SC2016 # for the inner shell
	record_stacks -- unshare -mpf sh -c 'exec 3<jit; mount -t tmpfs none /tmp && cat <&3 >/tmp/jit && chmod +x /tmp/jit &&
		/tmp/jit map; sleep 0.1'
	assert_between "$(share_of second_code)" 50 90
}

@test "a map that is a FIFO or a link to another file is not read" {
	require_perf
	build_workload jit
	map=$(perf_record_stacks -- ./jit map)
	assert_between "$(share_of second_code)" 55 90
	mv "$map" private
	ln -s "$PWD/private" "$map"
	assert_equal "$(share_of second_code)" 0
	rm "$map"
	mkfifo "$map"
	assert_equal "$(share_of second_code)" 0
}

@test "Node is named from its map and from its dump, and rep check knows the flag" {
	require node
	for flag in --perf-basic-prof --perf-prof; do
		record_stacks -g -- node $flag "$WORKLOADS/runtimes/hot.js"
		expect_stacks 20 . 'hotLoop|outerCall'
		expect_stacks 90 'hotLoop|outerCall' '^node;_start;'
		teardown
	done
	record_stacks -- node "$WORKLOADS/runtimes/hot.js"
	run -2 "$REP" check
	assert_contains "$output" 'node --perf-basic-prof'
}

@test "Node's functions are named in what perf inject --jit makes" {
	require node
	require_perf
	"$PERF" record -q -N --no-bpf-event -k mono -e cpu-clock:u -o raw.data -- node --perf-prof "$WORKLOADS/runtimes/hot.js"
	"$PERF" inject --jit -i raw.data -o perf.data || skip "this perf cannot inject JIT code"
	run -0 "$REP" script -F ip,sym,dso
	grep -qE '(hotLoop|outerCall).*/jitted-[0-9]+-[0-9]+\.so\)$' <<<"$output"
}

@test "Java is named from a map written at exit or by jcmd" {
	require java javac jcmd
	javac -d . "$WORKLOADS/runtimes/Hot.java"
	java=(java -XX:+UnlockDiagnosticVMOptions -XX:+PreserveFramePointer)
	record_stacks -g -- "${java[@]}" -XX:+DumpPerfMapAtExit Hot
	expect_stacks 20 . 'Hot\.(hotLoop|main)'
	expect_stacks 90 'Hot\.(hotLoop|main)' 'JavaMain'
	teardown
	mkfifo input
	# shellcheck disable=SC2016 # for the inner shell
	record_stacks -- bash -c '"$@" Hot wait <input >done & exec 3>input
		until [ -s done ]; do sleep 0.05; done; jcmd $! Compiler.perfmap; exec 3>&-; wait' - "${java[@]}"
	expect_stacks 1 . 'Hot\.(hotLoop|main)'
}

@test "Python's functions are in whole stacks, in a forked worker too" {
	python=${PERF_PYTHON:-python3}
	require "$python"
	export PYENV_VERSION=3.13 # heeded only where python3 is pyenv's
	"$python" -c 'import sys, sysconfig; sys.exit(sys.version_info < (3, 13) or not sysconfig.get_config_var("PY_HAVE_PERF_TRAMPOLINE"))' ||
		skip "needs Python 3.13 with perf support: set PERF_PYTHON"
	for option in perf_jit perf; do
		record_stacks -g -- "$python" -X $option "$WORKLOADS/runtimes/hot.py"
		expect_stacks 25 . ';_start;.*py::<module>.*py::in_parent.*py::hot_loop'
		expect_stacks 25 . ';_start;.*py::<module>.*py::in_worker.*py::hot_loop'
		teardown
	done
}
