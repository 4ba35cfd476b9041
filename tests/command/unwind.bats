#!/usr/bin/env bats
# Whole stacks, however the program was built.

load helpers
load stacks

setup() {
	enter_test_folder
	require_recording
	require_x86_64
}

# Both live and from the raw dumps.
check_shape() {
	local shape=$1 tail=$2
	record_stacks -g -- ./stacks "$shape" 50
	expect_whole "$shape" "$tail"
	record_stacks -g --keep-stacks -- ./stacks "$shape" 50
	expect_whole "$shape" "$tail"
}

@test "stacks are whole from gcc and clang, fixed or not, with or without frame pointers" {
	require clang
	build_stacks
	check_shape plain middle
	build_stacks -O0 -no-pie -fno-omit-frame-pointer
	check_shape plain middle
	WORKLOAD_CC=clang build_stacks
	check_shape plain middle
}

@test "static programs unwind, and so does .eh_frame without its index" {
	build_stacks -static
	check_shape plain middle
	build_stacks -Wl,--no-eh-frame-hdr
	check_shape plain middle
}

@test "programs from lld and mold unwind, from every instruction, those of the PLT too" {
	require ld.lld mold
	for linker in lld mold bfd; do
		build_stacks -fuse-ld=$linker
		check_shape plain middle
		record_stacks -g -- ./stacks stepped 300
		expect_stacks 99 'on_step;leaf$' ';_start;.*;main;run;shape_stepped;'
		expect_stacks 90 'strlen@plt' ';shape_stepped;(by_[a-z_]*;)?calls_library;strlen@plt'
	done
}

@test ".debug_frame unwinds, compressed or in a separate file" {
	build_stacks -fno-asynchronous-unwind-tables -gz
	check_shape plain middle
	objcopy --only-keep-debug stacks stacks.debug
	objcopy --strip-all --add-gnu-debuglink=stacks.debug stacks
	check_shape plain middle
}

@test "a stack leads through a signal frame" {
	for flag in -pie -static; do
		build_stacks $flag
		check_shape signal '.*raise.*;handler;middle'
	done
}

@test "a stack leads out of the vdso" {
	build_stacks
	record_stacks -g -- ./stacks vdso
	expect_stacks 99 . ';_start;.*;main|ld-linux|_dl_'
	expect_stacks 100 shape_vdso ';_start;.*;main;run;shape_vdso'
	assert_contains "$("$REP" --stdio -q -g none -s dso)" '[vdso]'
}

@test "realigned frames, expressions and frames kept in another register unwind" {
	build_stacks
	check_shape realigned 'realigned;middle'
	check_shape expression 'by_expression;middle'
	check_shape register 'by_rbx;clobbers_rbx;middle'
}

@test "the stacks of a thread and of a coroutine are whole" {
	build_stacks
	record_stacks -g -- ./stacks thread
	expect_stacks 100 ';leaf$' '^[^;]*;[^[;][^;]*;[^;]*;in_thread;middle;leaf$'
	record_stacks -g -- ./stacks context
	expect_stacks 100 ';leaf$' ';in_context;in_thread;middle;leaf$'
	refute_contains "$(grep ';leaf ' folded)" '[cut]'
}

@test "code without tables is crossed by its frame pointer" {
	build_stacks
	check_shape bare 'by_frame_pointer;middle'
	build_stacks -g0 -fno-asynchronous-unwind-tables -fno-omit-frame-pointer -O0
	check_shape plain middle
}

@test "assembly with neither tables nor a frame finds its caller" {
	require_x86_64
	build_stacks
	record_stacks -g -- ./stacks frameless
	expect_stacks 99 ';frameless$' ';_start;.*;main;run;shape_frameless;frameless$'
}

@test "the page faults of a library's .init have whole stacks" {
	echo 'int variable;' >library.c
	cc -shared -fPIC -Wl,-z,separate-code library.c -o library.so
	build_stacks -Wl,--no-as-needed "$PWD/library.so"
	"$REC" -q -e page-faults:u -c 1 -g -- ./stacks plain 1
	expect_stacks 100 ';_init$' '^stacks;[^[].*;_init$'
}

@test "a frame of 20 KB is no obstacle" {
	require_root
	build_stacks
	check_shape large middle
}

@test "a frame whose pages were never touched is soon no obstacle either" {
	require_root
	build_stacks -fno-stack-clash-protection
	record_stacks -g --keep-stacks -- ./stacks sparse
	expect_stacks 99 ';leaf$' '\[cut\]'
	record_stacks -g -- ./stacks sparse 1500
	expect_stacks 10 ';leaf$' ';_start;.*;shape_sparse;leaf$'
}

@test "the kernel's chain goes on where the dump ends" {
	build_stacks -O0 -fno-omit-frame-pointer
	record_stacks --call-graph dwarf,4096 -- ./stacks deep
	expect_stacks 95 ';leaf$' ";main;run;shape_deep;$(printf 'recurse;%.0s' {1..100})leaf\$"
}

@test "a cut stack is under [cut], and keeps its cause" {
	build_stacks
	record_stacks --call-graph dwarf,8192 -- ./stacks deep
	expect_stacks 100 ';leaf$' '^stacks;\[cut\];recurse;'
	run -2 "$REP" check
	assert_contains "$output" 'stacks: the dump ended'
	assert_contains "$output" 'cure: infer the rest with --join-stacks; if dumps were under 64 KB'
	assert_contains "$("$REP" --stdio -q)" '[cut]'

	record_stacks -g -- ./stacks opaque
	expect_stacks 100 ';leaf$' '^stacks;\[cut\];by_nothing;middle;leaf$'
	run -2 "$REP" check
	assert_contains "$output" 'stacks: no unwind data'
}

@test "a binary of another build is not used to unwind" {
	require_perf
	build_stacks
	perf_record_stacks -- ./stacks plain
	build_stacks -O1
	expect_stacks 90 . '^stacks;\[cut\];[^;]*$'
	run -2 "$REP" check
	assert_contains "$output" 'stacks: the binary is missing'
}

@test "plain frame-pointer chains are never marked as cut" {
	build_stacks
	record_stacks --call-graph fp -- ./stacks plain
	expect_stacks 100 . '^stacks;[^[]|^stacks;\[[^c]'
}

@test "--join-stacks completes a recursion of 150 KB from dumps of 8 KB" {
	require_perf
	build_stacks
	perf_record_stacks -F 5000 -- ./stacks recursion 400
	expect_stacks 80 ';leaf$' '\[cut\]'
	expect_stacks 75 ';leaf$' ';_start;.*;shape_recursion;(recurse;)+leaf$' --join-stacks
	assert_equal "$(awk '{ depth = gsub(/;recurse/, ""); if (depth > most) most = depth } END { print most }' folded)" 150
	record_stacks -F 5000 --call-graph dwarf,8192 --join-stacks -- ./stacks recursion 400
	expect_stacks 75 ';leaf$' ';_start;.*;shape_recursion;(recurse;)+leaf$'
	perf_record_stacks -F 5000 -- ./stacks wide 400
	expect_stacks 75 ';leaf$' ';_start;.*;shape_wide;(recurse_widely;)+leaf$' --join-stacks
}

@test "--join-stacks completes a stack from later ones, in rec, rep and an archive" {
	local whole=';_start;.*;shape_returning;(recurse_first;)+leaf$'
	build_stacks
	record_stacks -F 5000 --call-graph dwarf,8192 --join-stacks -- ./stacks returning 1
	expect_stacks 95 ';leaf$' "$whole"
	record_stacks -F 5000 --call-graph dwarf,8192 --keep-stacks -- ./stacks returning 1
	expect_stacks 80 ';leaf$' '\[cut\]'
	expect_stacks 95 ';leaf$' "$whole" --join-stacks
	"$REP" archive --names-only --join-stacks -o joined.data
	expect_stacks 95 ';leaf$' "$whole" -i joined.data
}

@test "libunwind and our rules give the same frames" {
	require_perf
	build_stacks
	# shellcheck disable=SC2016 # for the inner shell
	perf_record_stacks -- sh -c 'for shape in plain signal vdso realigned thread register expression; do
		./stacks $shape 30; done; cc -O2 -S -o /dev/null "$0"' "$WORKLOADS/stacks.c"
	for unwinder in builtin libunwind; do
		"$REP" script -q --no-inline -F time,ip --unwinder=$unwinder | awk -v RS= '{ $1 = $1; print }' >$unwinder
	done
	assert_between "$(wc -l <builtin)" 300 100000
	assert_between "$(awk '{ frames += NF - 1 } END { print frames / NR }' builtin)" 5 100
	# They may part in code without tables, such as the loader's entry point.
	assert_between "$(paste -d '|' builtin libunwind | awk -F '|' '$1 == $2 { same++ } END { print 100 * same / NR }')" 98 100
}

@test "an i386 program unwinds" {
	cc -m32 -O2 -g -static -nostdlib -fno-pie -fno-optimize-sibling-calls "$WORKLOADS/stacks_i386.c" -o narrow
	./narrow || skip "this kernel runs no 32-bit programs"
	for keep in --no-keep-stacks --keep-stacks; do
		record_stacks -g $keep -- ./narrow
		expect_stacks 100 ';leaf$' '^narrow;_start;outer;middle;leaf$'
	done
}

@test "an i386 program unwinds through its vdso and a signal frame" {
	build_stacks -m32 -idirafter /usr/include/x86_64-linux-gnu || skip "no 32-bit C library"
	./stacks plain 1 || skip "this kernel runs no 32-bit programs"
	record_stacks -g -- ./stacks signal
	expect_whole signal '.*raise.*;handler;middle'
}

@test "an AArch64 program with signed return addresses unwinds on this host" {
	require aarch64-linux-gnu-gcc qemu-aarch64
	WORKLOAD_CC=aarch64-linux-gnu-gcc build_stacks -static -mbranch-protection=pac-ret -fno-omit-frame-pointer \
		"$WORKLOADS/self_sampler_aarch64.c"
	for shape in plain:middle 'realigned:realigned;middle' 'signal:.*raise.*;handler;middle'; do
		qemu-aarch64 -cpu max ./stacks "${shape%%:*}" 300 >perf.data
		expect_whole "${shape%%:*}" "${shape#*:}"
	done
	run -1 "$REP" --stdio --unwinder=libunwind
	assert_contains "$output" "only this machine's architecture"
}
