#!/usr/bin/env bats
# What -e and the sampling options ask of the kernel, and what a refusal says.
# shellcheck disable=SC2016,SC2153 # inner shells expand their own arguments; require_perf sets PERF

load helpers

setup() {
	enter_test_folder
	require_recording
}

# Reads lines of "PATH TEXT", and makes those files for the PMUs of $SYSFS_PATH.
mock_sysfs() {
	local path text
	export SYSFS_PATH=$PWD/sys
	mkdir -p sys/devices/system
	ln -sfn /sys/devices/system/cpu sys/devices/system/cpu
	while read -r path text; do
		mkdir -p "sys/bus/event_source/devices/${path%/*}"
		echo "$text" >"sys/bus/event_source/devices/$path"
	done
}

mock_server() {
	mock_sysfs <<-EOF
		software/type 1
		cpu/type 4
		cpu/format/event config:0-7,32-35
		cpu/format/umask config:8-15
		cpu/format/inv config:23
		cpu/format/cmask config:24-31
		cpu/format/ldlat config1:0-15
		cpu/events/mock-loads event=0xcd,umask=0x1,ldlat=3
		cpu/events/mock-open event=0x11,umask=?
	EOF
}

# first_attr FIELDS PROGRAM ARGUMENT...: these fields of the first attr that our -vv or perf's shows.
first_attr() {
	local fields=$1
	shift
	"$@" 2>&1 | sed -E 's/\{ (\w+), \w+ \}/\1/g; /^rec: opening/ { s/^/perf_event_attr:/; s/, (\w+) =/\n\1/g; s/$/\n---/ }' |
		awk -v fields="^($fields)\$" '
			/^perf_event_attr:/ { inside = 1; next }
			inside && /^---/ { exit }
			inside && $1 ~ fields && $2 != "0" { for (i = split($2, bits, "|"); i; i--) print $1 "=" bits[i] }' |
		sort | paste -s -d ' '
}

ENCODING='type|config|bp_addr|bp_len|bp_type|precise_ip|pinned|exclusive|exclude_(user|kernel|hv|idle|host)'
SHAPE='sample_period|freq|inherit|inherit_stat|sample_type|read_format|branch_sample_type|sample_regs_(user|intr)|sample_max_stack|clockid|exclude_(user|kernel|callchain_.*)|context_switch'

assert_attr_as_perf() {
	local fields=$1 ours theirs
	shift
	ours=$(first_attr "$fields" "$REC" record -vv -o ours.data "$@" -- true)
	theirs=$(first_attr "$fields" "$PERF" record -vv -N -B --no-bpf-event --sample-identifier -o theirs.data "$@" -- true)
	[ -n "$theirs" ] || fail "perf showed no attr for: $*"
	[ "$ours" = "$theirs" ] || fail "$*"$'\n'"ours:   $ours"$'\n'"theirs: $theirs"
}

@test "events of every kind are encoded as perf encodes them" {
	require_root
	require_new_perf
	mock_server
	for event in instructions branch-misses:u cache-misses:kpp idle-cycles-backend:hI ref-cycles:De bus-cycles:G \
		L1-dcache-load-misses LLC-stores dTLB-prefetches l1i-read-miss branch-loads node-store-misses r1a8:uk cs faults:u \
		cpu/event=0x1c2,umask=3,inv,cmask=2/ cpu/mock-loads/pp cpu/mock-loads,cmask=1/u mock-loads:p cpu/r12/ \
		cpu/config=0x1234,config1=5/ cpu/mock-open,umask=7/ '{instructions:u,branches}:k' \
		mem:0x1000 mem:0x1000/8:w:u mem:0x1000:x; do
		assert_attr_as_perf "$ENCODING" -e "$event"
	done
	# perf ORs the two values of ldlat.
	assert_equal "$(first_attr bp_addr "$REC" stat -vv -e cpu/mock-loads,ldlat=28/ true)" bp_addr=0x1c
}

@test "options and terms shape samples as in perf" {
	require_root
	require_new_perf
	for options in "" -F997 "-c 1000" "-d -s" "-R -T" -W "--sample-cpu -i" "-b" "-j any_call,u" \
		"--user-regs=ip,sp" "--call-graph fp,9 --user-callchains" "--all-cgroups --all-user" "--switch-events" \
		"--phys-data --data-page-size --code-page-size"; do
		[[ $options != *regs* ]] || [ "$(uname -m)" = x86_64 ] || continue
		# shellcheck disable=SC2086 # the options are words
		assert_attr_as_perf "$SHAPE" -k raw -e cpu-clock $options
	done
	assert_attr_as_perf "$SHAPE" -k mono -F 99 --call-graph fp -e cpu-clock/period=50000,call-graph=no,no-inherit/
	assert_attr_as_perf "$SHAPE" -k boot -e '{cpu-clock,page-faults}:S'
}

@test "vendors' names come from libpfm4" {
	require_x86_64
	mock_server
	export LIBPFM_FORCE_PMU=skl
	assert_equal "$(first_attr 'config|exclude_kernel' "$REC" stat -vv -e br_misp_retired.conditional:u true)" \
		"config=0x1c5 exclude_kernel=1"
	assert_contains "$("$REC" list vendor br_misp_retired)" br_misp_retired.conditional
}

@test "a mistake gets one line that names it, and the nearest right word" {
	mock_server
	while IFS='|' read -r event cause; do
		run -1 "$REC" -e "$event" -- touch ran
		assert_equal "${#lines[@]}" 1
		assert_contains "$output" "$cause"
	done <<-'EOF'
		cpu-clok|did you mean 'cpu-clock'
		L1-dcache-load-mises|did you mean 'L1-dcache-load-misses'
		cpu/umsk=1/|did you mean 'umask'
		cpu/mock-lods/|did you mean 'mock-loads'
		cpu/umask=256/|at most 0xff
		cpu/mock-open/|needs a value for 'umask'
		cpu-clock/period=soon/|takes a number
		cpu-clock/period=1|expected ',' or '/' at the end
		{cs,faults|expected ',' or '}' at the end
		cs,,faults|expected an event at ',faults'
		cs//z|expected a modifier
		cycles:ux|not made of modifiers
		cycles:pppp|most precise
		cs/overwrite/|term 'overwrite' is not supported
		mem:0x1000:q|made of r, w and x
		duration_time|rec stat
	EOF
	[ ! -e ran ]
	[ ! -e perf.data ]
}

@test "the default event records on any machine" {
	build_workload split
	"$REC" -q -- ./split 0.2
	[[ $("$REP" script -F event | sort -u) =~ cycles|cpu-clock ]]
}

@test "a rate above the kernel's limit is lowered, or with --strict-freq refused, with the cure" {
	run -0 "$REC" -F 4000000000 -- true
	assert_contains "$output" "sysctl kernel.perf_event_max_sample_rate=4000000000"
	run -1 "$REC" --strict-freq -F 4000000000 -- true
	run -0 "$REC" -q --strict-freq -F max -e dummy -- true
}

@test "tracepoints take wildcards, filters and periods, and both perfs read them" {
	require_knocks -no-pie
	"$REC" -q -e 'syscalls:sys_e*_sched_rr_get_interval' -e "$KNOCK/period=10,name=tenth/" \
		-e "$KNOCK/name=few/" --filter 'interval > 5' --filter 'interval < 9' -- taskset -c "$(first_cpu)" ./knock 100
	local expected="3 few: 100 $KNOCK: 100 ${KNOCK/enter/exit}: 10 tenth:"
	assert_equal "$("$REP" script -F event | tr -d ' ' | sort | uniq -c | xargs)" "$expected"
	require_perf
	for perf in "${PERFS[@]}"; do
		assert_equal "$(unshare -m "$perf" script -F event | tr -d ' ' | sort | uniq -c | xargs)" "$expected"
	done
}

first_cpu() {
	awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status
}

@test "a bad filter is refused with the tracepoint's fields" {
	require_knocks -no-pie
	run -1 "$REC" -e "$KNOCK" --filter 'intervall == 1' -- true
	assert_contains "$output" "pid interval"
	run -1 "$REC" -e cpu-clock --filter 'pid == 1' -- true
	assert_contains "$output" "must follow the -e of a tracepoint"
	run -1 "$REC" -e sched:sched_swtich -- true
	assert_contains "$output" "did you mean 'sched:sched_switch'"
}

@test "where tracefs is not mounted, nobody sees rec's mount" {
	require_knocks -no-pie
	require unshare
	run -0 unshare -m sh -c 'umount -a -l -t tracefs,debugfs; "$@" && cat /proc/self/mounts' - \
		"$REC" -q -e "$KNOCK" -- sh -c './knock 5; cat /proc/self/mounts; ls -l /proc/self/fd'
	refute_contains "$output" tracefs
	assert_equal "$("$REP" script | grep -c 'interval: ')" 5
}

@test "a breakpoint samples every write" {
	require_knocks -no-pie
	[ -e /sys/bus/event_source/devices/breakpoint ] || skip "this kernel has no breakpoints"
	"$REC" -q -e "mem:0x$(nm knock | awk '$3 == "knocks" { print $1 }')/8:w:u" -- ./knock 123
	assert_equal "$("$REP" script -F ip,sym | grep -c main)" 123
}

@test "the leader of a :S group samples its members' counts" {
	require_knocks -no-pie
	"$REC" -q -e "{$KNOCK/period=10/,${KNOCK/enter/exit}}:S" -- taskset -c "$(first_cpu)" ./knock 100
	assert_equal "$("$REP" script -F period,event | awk '/exit/ { samples++; sum += $1 } END { print samples, sum }')" "10 99"
	require_perf
	for perf in "${PERFS[@]}"; do
		assert_equal "$(unshare -m "$perf" script -F period,event | awk '/exit/ { sum += $1 } END { print sum }')" 99
	done
}

require_paranoid_2() {
	require_root
	require setpriv unshare
	[ "$(cat /proc/sys/kernel/perf_event_paranoid)" = 2 ] || skip "kernel.perf_event_paranoid is not 2"
}

powerless() {
	setpriv --bounding-set=-all --inh-caps=-all "$@"
}

@test "without privileges, stacks of user code are recorded" {
	require_paranoid_2
	build_workload split
	for mode in fp dwarf; do
		powerless "$REC" -q -e cpu-clock --call-graph $mode -- ./split 0.2
		assert_equal "$("$REP" script -G -F event | sort -u | xargs)" cpu-clock:u:
	done
}

@test "without privileges, a refusal names the setting and the command" {
	require_paranoid_2
	[ "$(readlink /proc/self/ns/pid)" = 'pid:[4026531836]' ] || skip "in a container"
	run -1 powerless "$REC" -a -- true
	assert_contains "$output" "sysctl kernel.perf_event_paranoid=0"
	run -1 powerless "$REC" -e cpu-clock:k -- true
	assert_contains "$output" "sysctl kernel.perf_event_paranoid=1"
}

@test "in a container, a refusal tells seccomp, CAP_PERFMON and CAP_SYS_PTRACE apart" {
	require_paranoid_2
	build_workload no_perf_events
	local container=(unshare --pid --fork --kill-child --mount-proc)
	run -1 "${container[@]}" ./no_perf_events "$REC" -- true
	assert_contains "$output" seccomp
	refute_contains "$output" sysctl
	run -1 "${container[@]}" setpriv --bounding-set=-all "$REC" -a -- true
	assert_contains "$output" "--cap-add PERFMON"
	refute_contains "$output" sysctl
	# The shell keeps its capabilities, which puts it out of reach.
	run -1 "${container[@]}" sh -c 'setpriv --bounding-set=-all "$0" -p $$ -- true; exit' "$REC"
	assert_contains "$output" "--cap-add SYS_PTRACE"
	refute_contains "$output" sysctl
}
