#!/usr/bin/env bats
# rep script, --stats, --header and -D, held to perf's own output.
load helpers
load forge

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	require_recording
	build_workload split -fno-omit-frame-pointer
	"$REC" -q -e cpu-clock:u -F 997 -o flat.data --sample-cpu -d -W --user-regs -k mono --switch-events -- ./split 0.1
	"$REC" -q -e cpu-clock:u -F 997 -o whole.data -g -- ./split 0.1
}

setup() {
	enter_test_folder
	FLAT=$BATS_FILE_TMPDIR/flat.data
	WHOLE=$BATS_FILE_TMPDIR/whole.data
}

# same_as_perf FILE OPTION...
same_as_perf() {
	local file=$1
	shift
	"$PERF" script -i "$file" "$@" >theirs
	"$REP" script -q -i "$file" "$@" >ours
	[ -s ours ] || fail "no output with $*"
	diff theirs ours || fail "differs with $*"
}

@test "samples print as perf prints them, field by field" {
	require_new_perf
	local options
	for options in '' --ns --reltime --deltatime -L '-F +pid,+misc' '-F -period,-dso' '-F +tod' '-F +dsoff' \
		'-F pid,event,ip' '-F sw:comm,time' '-F +addr,+data_src,+weight' '-F uregs'; do
		# shellcheck disable=SC2086 # the words are options
		same_as_perf "$FLAT" --symbols sixty,thirty,ten $options
	done
}

@test "call chains print as perf prints them" {
	require_new_perf
	same_as_perf "$WHOLE" --no-inline --symbols sixty --max-stack 3
	same_as_perf "$WHOLE" --no-inline --symbols sixty --stop-bt outer -F comm,ip,sym
	same_as_perf "$WHOLE" --no-inline -F comm,tid,ip,dso
	same_as_perf "$WHOLE" --symbols sixty -G
}

@test "other records print as perf prints them" {
	require_new_perf
	same_as_perf "$FLAT" -F comm,pid,tid,time --show-task-events --show-mmap-events --show-switch-events --show-lost-events
}

@test "inline frames are shown unless --no-inline" {
	"$REP" script -i "$WHOLE" --symbols sixty -F ip,sym,dso >out
	grep -A 1 -m 1 ' spin (inlined)$' out | grep -q " sixty ($BATS_FILE_TMPDIR/split)$"
	refute_contains "$("$REP" script -i "$WHOLE" --no-inline)" "(inlined)"
}

@test "a stack that lacks its root ends with [cut]" {
	"$REC" -q -e cpu-clock:u --call-graph dwarf,16 --keep-stacks -- "$BATS_FILE_TMPDIR/split" 0.05
	assert_contains "$("$REP" script -i perf.data)" $'\tffffffffffffffff [cut] ([unknown])\n\n'
	refute_contains "$("$REP" script -i "$WHOLE" --symbols sixty)" "[cut]"
}

@test "branch stacks and memory samples print as perf prints them" {
	require_new_perf
	require_corpus
	same_as_perf "$CORPUS/perf_data_converter/perf.data.branch-4.14" -F pid,brstack
	same_as_perf "$CORPUS/perf_data_converter/perf.data.branch_stack_hw_index" -F ip,brstack,dso --no-itrace
	same_as_perf "$CORPUS/perf_data_converter/perf.data.weight_struct" -F -sym,-symoff
}

@test "tracepoints print word for word as perf prints them" {
	require_root
	require_perf
	"$REC" -q -e 'sched:sched_switch,sched:sched_process_ex*,kmem:mm_page_free,signal:*,raw_syscalls:*' \
		-e 'workqueue:workqueue_queue_work,timer:hrtimer_start,syscalls:sys_*_mmap' -- sh -c 'ls /; sleep 0.01' >/dev/null
	same_as_perf perf.data -F trace:event,trace
	assert_contains "$(cat ours)" "sched:sched_process_exit: comm=sleep pid="
}

@test "simpleperf's tracepoints print by the formats in its records" {
	require_corpus
	"$REP" script -i "$CORPUS/simpleperf/perf_sched_stat_runtime.data" >out
	assert_equal "$(grep -cE 'sched:sched_stat_runtime: comm=.* pid=[0-9]+ runtime=[0-9]+ \[ns\]' out)" 2430
}

@test "a field that is unknown, unsupported or not sampled is refused by name" {
	run -129 "$REP" script -i "$FLAT" -F comm,tmie
	assert_contains "$output" "there is no field 'tmie'; did you mean 'time'"
	run -129 "$REP" script -i "$FLAT" -F +insn
	assert_contains "$output" "'insn' is not supported"
	run -1 "$REP" script -i "$WHOLE" -F pid,addr
	assert_contains "$output" "Samples for 'cpu-clock:u' event do not have ADDR attribute set. Cannot print 'addr' field."
}

@test "a command's name cannot break a line or reach the terminal" {
	cp "$BATS_FILE_TMPDIR/split" $'a\033[2J\nb'
	"$REC" -q -e cpu-clock:u -- ./$'a\033[2J\nb' 0.02
	"$REP" script --header --show-task-events --show-mmap-events >out
	"$REP" -D >>out
	assert_contains "$(cat out)" 'a\x1b[2J\x0ab'
	refute_contains "$(cat out)" $'\033'
}

@test "--stats, --header and -D match perf" {
	require_new_perf
	"$PERF" record -q -N -e '{cpu-clock:u,task-clock:u}:S' -k mono -o group.data -- "$BATS_FILE_TMPDIR/split" 0.02
	for file in group.data "$WHOLE"; do
		diff <("$PERF" report -i "$file" --stats) <("$REP" -i "$file" --stats)
		diff <("$PERF" report -i "$file" --header-only -I) <("$REP" -i "$file" --header-only -I)
	done
	dumped() { grep -v '^#\|^: unhandled' | sort; }
	diff <("$PERF" report -i "$FLAT" -D | dumped) <("$REP" -i "$FLAT" -D | dumped)
}

@test "every recording of the corpus prints, dumps and describes itself" {
	require_corpus
	local file rest
	while IFS=$'\t' read -r file rest; do
		"$REP" script -q --header -I --show-task-events --show-mmap-events -i "$CORPUS/$file" >/dev/null || fail "$file"
		"$REP" script -D -i "$CORPUS/$file" >/dev/null || fail "$file"
	done < <(tail -n +2 "$CORPUS/MANIFEST.tsv")
}

@test "a reader that leaves is no failure, and a full disk is one" {
	"$REP" -D -i "$WHOLE" 2>errors | true
	assert_equal "${PIPESTATUS[0]}:$(cat errors)" "0:"
	# shellcheck disable=SC2016 # the inner shell expands them
	run -1 sh -c '"$0" script -i "$1" >/dev/full' "$REP" "$WHOLE"
	assert_contains "$output" "cannot write to standard output: No space left on device"
}

@test "on a terminal, long text goes to the pager and short text does not" {
	require script
	export PERF_PAGER="sed s/^/paged:/"
	assert_contains "$(script -qec "'$REP' script -i '$WHOLE'" /dev/null </dev/null)" "paged:split"
	run script -qec "'$REP' --stats -i '$WHOLE'" /dev/null </dev/null
	assert_contains "$output" "SAMPLE events"
	refute_contains "$output" "paged:"
}

@test "srcline gives each frame's line, under the frame" {
	local line
	line=$(grep -n 'spin(6' "$WORKLOADS/split.c" | cut -d : -f 1)
	"$REP" script -i "$WHOLE" --symbols sixty -F ip,sym,srcline >out
	assert_contains "$(cat out)" $' sixty\n  split.c:'"$line"$'\n'
	grep -A 1 ' spin$' out | grep -qE '^  spin\.h:[0-9]+ \(inlined\)$'
	assert_contains "$("$REP" script -i "$FLAT" -F ip,srcline --full-source-path)" "  $WORKLOADS/spin.h:"
}

@test "output of many blocks is whole and in order, into a slow pipe too" {
	require_root
	build_workload calls
	"$REC" -q -e raw_syscalls:sys_exit --call-graph fp -m 64M -- ./calls many 40000
	"$REP" script -q --ns >direct
	"$REP" script -q --ns | { sleep 0.1 && cat; } >piped
	cmp direct piped
	assert_equal "$(grep -c 'raw_syscalls:sys_exit: NR [0-9]* = ' direct)" "$("$REP" --stats | awk '$1 == "SAMPLE" { print $3; exit }')"
	awk '/^calls/ { print $4 + 0 }' direct | sort -cg
}

@test "a fault's address is named in the part of .bss that shares a page with the file" {
	require_root
	cc -O1 -x c -o touch - <<-EOF
		#include <unistd.h>
		int filled __attribute__((aligned(4096))) = 1;
		volatile int zeroed;
		int main(void) { fork(); zeroed = 1; _exit(0); }
	EOF
	"$REC" -q -d -c 1 -e page-faults:u -- ./touch
	assert_contains "$("$REP" script -q -F addr,sym)" " zeroed"
}

@test "brstackoff counts the kernel's offsets from its start" {
	require_corpus
	run -0 "$REP" script -q -F brstackoff -i "$CORPUS/perf_data_converter/perf.data.branch-4.14"
	assert_contains "${lines[0]}" " 0x8e16/0x71e3/P/"
}

@test "a directory's kernel is named from the symbols that perf record --kcore saves in it" {
	require_root
	grep -qE '^0*[1-9a-f][0-9a-f]* T _text$' /proc/kallsyms || skip "the kernel hides its addresses"
	mkdir -p saved/kcore_dir
	sed -E '/ _s?text$/! s/^([^ ]+ [tT] )/\1saved_/' /proc/kallsyms >saved/kcore_dir/kallsyms
	"$REC" -q --symbols=none -e cpu-clock:k -o saved/data -- dd if=/dev/urandom of=/dev/null bs=1M count=30 status=none
	assert_contains "$("$REP" script -q -i saved -F ip,sym)" " saved_"
}

@test "times are right where the second changes, forwards and backwards" {
	forge perf.data <<-EOF
		0 0 server 975 2 main
		0 0 server 99998975 2 main
		0 0 server 977 1 main
	EOF
	assert_equal "$("$REP" script -q -F time | xargs)" "1.999000: 2.000000: 99999.999000: 100000.000000: 2.001000:"
	assert_equal "$("$REP" script -q -F time --ns | tr -d '\n')" \
		"    1.999000000:     2.000000000: 99999.999000000: 100000.000000000:     2.001000000: "
	assert_equal "$("$REP" script -q -F time --deltatime | xargs)" \
		"0.000000: 0.001000: 99997.999000: 0.001000: 0.000000:"
}

@test "frames beyond --stop-bt are neither shown nor warned of" {
	require_corpus
	local file=$CORPUS/simpleperf/perf_no_unwind.data
	run -0 "$REP" script -i "$file"
	assert_contains "$output" "no names for libGLESv2_adreno.so"
	run -0 "$REP" script -i "$file" \
		--stop-bt __arch_copy_to_user,_raw_spin_lock,binder_get_thread,do_munmap,kgsl_get_unmapped_area
	refute_contains "$output" libGLESv2_adreno.so
}
