#!/usr/bin/env bats
# Users' BPF programs and rec stat -b, on this kernel and on the distribution's, whose one boot also serves rec trace.
# shellcheck disable=SC2016,SC2154 # inner shells expand their own arguments; guest_result sets stderr

load helpers
load guest

SENDER=$WORKLOADS/knock_sender.bpf.c

setup() {
	enter_test_folder
	require clang
	MARK=$((RANDOM + 1))
}

require_bpf() {
	require_root
	require_btf
	build_workload knock
}

compile_bpf() {
	local source=$1 object=$2
	shift 2
	clang -target bpf -O2 -idirafter "/usr/include/$(uname -m)-linux-gnu" "$@" -c "$source" -o "$object"
}

# write_program FILE SECTION NAME BODY
write_program() {
	cat >"$1" <<-EOF
		char licence[] __attribute__((section("license"))) = "GPL";
		__attribute__((section("$2"))) int $3(void *context) { $4 }
	EOF
}

write_idler() {
	write_program "$1" tracepoint/syscalls/sys_enter_sched_rr_get_interval "$2" 'return 0;'
}

sample_count() {
	"$REP" script -F event "$@" | grep -c .
}

assert_one_line() {
	assert_equal "$(grep -c . <<<"$1")" 1
	refute_contains "$1" "libbpf:"
}

@test "a program's output reaches its named event, with no word from libbpf" {
	require_bpf
	run -0 "$REC" -a -e bpf-output/no-inherit,name=evt/ -e "$SENDER/map:channel.event=evt,map:mark.value=$MARK/" \
		-- ./knock 1000 "$MARK"
	assert_one_line "$output"
	assert_equal "$(sample_count)" 1000
	run -0 "$REP" script
	assert_contains "$output" "evt:"
	assert_contains "$output" "48 65 6c 6c 6f 21"
	require_perf
	for perf in "${PERFS[@]}"; do
		assert_equal "$("$perf" script -F event | grep -c evt:)" 1000
	done
}

@test "an object with one channel needs no event, and array elements are set by index" {
	require_bpf
	compile_bpf "$SENDER" sender.o -g
	"$REC" -q -a -e "sender.o/map:mark.value[0]=1,map:mark.value[1...2]=$MARK/" -- ./knock 10 "$MARK"
	assert_equal "$(sample_count)" 10
}

@test "no output is refused as a recording starts or ends, and all that was sent is in the file" {
	require_bpf
	require bpftool jq unshare
	compile_bpf "$SENDER" sender.o -g -DPINNED
	./knock 0 "$MARK" 3>&- &
	local knocker=$!
	run unshare -m bash -c 'mount -t bpf bpf /sys/fs/bpf && "$@" && bpftool -j map dump pinned /sys/fs/bpf/outcomes' - \
		"$REC" -q -a -e "./sender.o/map:mark.value=$MARK/" -- sleep 0.3
	kill "$knocker"
	assert_equal "$status" 0
	assert_equal "$(jq '.[0].formatted.value.refused' <<<"$output")" 0
	assert_between "$(sample_count)" 1 1000000
	assert_equal "$(sample_count)" "$(jq '.[0].formatted.value.sent' <<<"$output")"
}

@test "a channel bound to a command takes that command's output alone" {
	require_bpf
	./knock 0 "$MARK" 3>&- &
	local knocker=$!
	run "$REC" -q -e "$SENDER/map:mark.value=$MARK/" -- ./knock 200 "$MARK"
	kill "$knocker"
	assert_equal "$(sample_count)" 200
}

@test "type= keeps that struct in the file, and none of the source" {
	require_bpf
	"$REC" -q -a -e bpf-output/name=evt,type=knock/ -e "$SENDER/map:channel.event=evt,map:mark.value=$MARK/" \
		-- ./knock 3 "$MARK"
	run -0 "$REP" script
	[[ $output =~ greeting.*Hello!.*number.*2.*low.*-1.*high.*7 ]] || fail "no fields in: $output"
	run -1 grep -q so_far perf.data
}

@test "type= also takes a typedef, and says how to keep a type that an object lacks" {
	require_bpf
	{ cat "$SENDER" && echo 'typedef struct { char other_name[8]; } other_t;'; } >typed.c
	"$REC" -q -a -e "typed.c/type=other_t,map:mark.value=$MARK/" -- ./knock 1 "$MARK"
	assert_contains "$("$REP" script)" other_name
	compile_bpf "$SENDER" sender.o -g
	run -1 "$REC" -a -e sender.o/type=no_such_type/ -- true
	assert_contains "$output" "struct no_such_type *unused"
}

@test "each failure is one line with its cause" {
	require_bpf
	echo 'int broken(' >broken.c
	write_program unsafe.c raw_tp/sys_enter unsafe 'return **(int **)context;'
	write_program nowhere.c tracepoint/no/such nowhere 'return 0;'
	write_program adrift.c socket adrift 'return 0;'
	echo junk >junk.o
	while IFS='|' read -r event cause; do
		run -1 "$REC" -a -e "$event" -- true
		assert_one_line "$output"
		assert_contains "$output" "$cause"
	done <<-EOF
		broken.c|cannot compile broken.c
		missing.c|No such file
		junk.o|cannot read junk.o
		unsafe.c|verifier says: R1 invalid mem access
		nowhere.c|no tracepoint no:such
		adrift.c|section 'socket'
		$SENDER/map:chanel.event=evt/|did you mean 'channel'
		$SENDER/map:channel.event=evt/|bpf-output/name=evt/
		$SENDER/map:mark.value[3]=1/|from 0 to 2
		$SENDER/map:mark.value=4294967296/|does not fit
	EOF
	CLANG=no-such-clang run -1 "$REC" -a -e broken.c -- true
	assert_contains "$output" "install clang"
	run -1 "$REC" -v -a -e unsafe.c -- true
	assert_contains "$output" "PROG LOAD LOG"
}

@test "without the capabilities, the message names them" {
	require_bpf
	require setpriv
	run -1 setpriv --bounding-set=-bpf,-sys_admin,-perfmon "$REC" -e "$SENDER" -- true
	assert_one_line "$output"
	assert_contains "$output" CAP_BPF
}

@test "stat -b gives runs and time even where it cannot attach" {
	require_bpf
	write_idler idler.c "idler_$MARK"
	compile_bpf idler.c without_btf.o
	run -0 "$REC" stat -o /dev/null -e without_btf.o -- "$REC" stat -b "idler_$MARK" -- ./knock 1000
	assert_contains "$output" "it has no BTF"
	refute_contains "$output" libbpf
	assert_between "$(awk '$2 == "runs" { print $1 }' <<<"$output")" 1000 1000000
	assert_contains "$output" "ns per run"
}

@test "stat -b refuses an id or a name that no program has" {
	require_bpf
	run -1 "$REC" stat -b 4000000000 -- true
	assert_equal "$output" "rec: no BPF program has the id 4000000000; 'bpftool prog' lists them"
	run -1 "$REC" stat -b no_program_has_this_name -- true
	assert_one_line "$output"
}

guest_prepare() {
	build_workload knock
	build_workload calls
	compile_bpf "$SENDER" sender.o -g
	write_idler idler.c idler_with_a_long_name
	compile_bpf idler.c idler.o -g
	write_program tracer.c fentry/do_nanosleep tracer 'return 0;'
	compile_bpf tracer.c tracer.o -g
}

guest_stat_while_loaded() {
	local object=$1
	shift
	"$REC" stat -o /dev/null -e "$object" -- "$REC" stat "$@"
}

guest_main() {
	step counts guest_stat_while_loaded idler.o -b idler_with_a_long_name -e cpu-clock,faults,cycles -- ./knock 1000
	step two "$REC" stat -a -o /dev/null -e idler.o -e sender.o -- "$REC" stat -x, -r 2 -b idler_with_a_long_name,send_knock \
		-- ./knock 100 5
	step tracer guest_stat_while_loaded tracer.o -b tracer -- sleep 0.01
	step output "$REC" -q -a -e sender.o/type=list_head,map:mark.value=5/ -- ./knock 100 5
	step cold "$REC" trace -o - -e openat,execve -- ./calls cold
	step children "$REC" trace -o - -g -e mkdirat -- ./calls children
}

@test "guest: 1,000 triggers are 1,000 runs, each with a cost" {
	guest_result counts
	assert_equal "$status" 0
	refute_contains "$stderr" "cannot attach"
	assert_contains "$stderr" " 1000 runs of idler_with_a_long_name"
	assert_between "$(awk '$3 == "cpu-clock" { print $5 }' <<<"$stderr")" 1 100000000
	# The command has page faults, but none while the program runs.
	assert_equal "$(awk '$2 == "faults" { print $1 }' <<<"$stderr")" 0
}

@test "guest: each of several programs has its runs" {
	guest_result two
	assert_contains "$stderr" "100,runs,idler_with_a_long_name,0.00%"
	assert_contains "$stderr" "100,runs,send_knock,0.00%"
}

@test "guest: a tracing program is counted, or one line says why not" {
	guest_result tracer
	assert_equal "$status" 0
	refute_contains "$stderr" libbpf
	assert_equal "$(grep -c 'rec: ' <<<"$stderr")" "$(grep -c 'will not attach' <<<"$stderr")"
	assert_between "$(awk '$2 == "runs" { print $1 }' <<<"$stderr")" 1 100
}

@test "guest: the kernel's BTF loads without a word" {
	guest_result output
	assert_equal "$status:$stderr" 0:
	assert_equal "$(sample_count -i "$GUEST_FOLDER/perf.data")" 100
}

@test "guest: rec trace passes an older verifier, and reads strings" {
	guest_result cold
	assert_equal "$status" 0
	assert_contains "$output" 'openat(dfd: CWD, filename: "/dev/null"'
	assert_contains "$output" 'execve(filename: "/bin/true"'
}

@test "guest: rec trace follows children and stacks" {
	guest_result children
	assert_contains "$output" 'pathname: "by-grandchild"'
	assert_contains "$output" " main ("
}
