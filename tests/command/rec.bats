#!/usr/bin/env bats
# rec: targets, the command, signals and the output file.
# shellcheck disable=SC2016,SC2153,SC2154 # quoted scripts are for inner shells; bats and the helpers set variables

load helpers
load recording

@test "a command and its children are recorded, and one line closes" {
	build_workload split
	run --separate-stderr "$REC" -- sh -c './split 0.15; ./split 0.15; echo done'
	assert_equal "$status:$output" 0:done
	[[ $stderr =~ ^rec:\ wrote\ ([0-9]+)\ samples\ to\ perf.data\ \(0\ lost,\ [^\)]*\)$ ]] || fail "$stderr"
	assert_equal "$(records_in SAMPLE)" "${BASH_REMATCH[1]}"
	assert_between "$(share_of sixty)" 45 70
	assert_equal "$(stat -c %a perf.data)" 600
	assert_perfs_agree
	for perf in "${PERFS[@]}"; do
		assert_contains "$("$perf" report --stdio -q -s sym | head -1)" sixty
	done
}

@test "-i leaves the children out" {
	build_workload split
	"$REC" -q -i -- sh -c './split 0.1; true'
	refute_contains "$(column_of comm)" split
}

@test "the exit status is the command's" {
	run -7 "$REC" -q -- sh -c 'exit 7'
	run -139 "$REC" -q -- sh -c 'ulimit -c 0; kill -SEGV $$'
	assert_equal "$output" ""
}

@test "the command gets its own signal mask, limits and descriptors" {
	local show=(grep -hE 'SigBlk|SigIgn|open files|locked memory' /proc/self/status /proc/self/limits)
	ulimit -Sn 300
	ulimit -Sl 0
	assert_equal "$("$REC" -q -g -- "${show[@]}")" "$("${show[@]}")"
	assert_equal "$("$REC" -q -g -- ls /proc/self/fd)" "$(ls /proc/self/fd)"
}

@test "an earlier file becomes .old only once the recording has started" {
	mkdir out
	echo earlier >out/perf.data
	run -127 "$REC" -o out/perf.data -- ./absent
	assert_equal "$output" "rec: cannot run './absent': No such file or directory"
	run -126 "$REC" -o out/perf.data -- /
	run -1 "$REC" -o out/perf.data -e no-such-event -- true
	run -1 "$REC" -o out/perf.data -p 4194303
	assert_equal "$output" "rec: there is no process 4194303"
	assert_equal "$(ls -A out):$(cat out/perf.data)" perf.data:earlier
	"$REC" -q -o out/perf.data -- true
	assert_equal "$(cat out/perf.data.old)" earlier
}

@test "an output that cannot be written is refused before the command runs" {
	run -1 "$REC" -o absent/perf.data -- touch ran
	assert_equal "$output" "rec: cannot create 'absent/perf.data': No such file or directory"
	run -1 "$REC" -o "$HOME" -- touch ran
	assert_contains "$output" "Is a directory"
	[ ! -e ran ]
}

@test "a link at the output's name is set aside, not written through" {
	echo precious >other
	ln -s other perf.data
	"$REC" -q -- true
	assert_equal "$(cat other)" precious
	[ -f perf.data ]
	[ ! -L perf.data ]
}

@test "only -o - writes to standard output, and the command's output then keeps out of it" {
	build_workload split
	assert_equal "$("$REC" -q -- echo hello | cat)" hello
	[ -s perf.data ]
	"$REC" -q -o - -- sh -c 'echo hello; ./split 0.1' 2>errors | cat >piped.data
	assert_equal "$(cat errors)" hello
	assert_between "$(share_of sixty -i piped.data)" 40 75
	"$REC" -q -o /dev/null -- true
	[ -c /dev/null ]
	assert_perfs_agree piped.data
}

@test "-z compresses a pipe, and perf reads that" {
	require_perf
	build_workload split
	"$REC" -q -g -z --symbols=none -o - -- ./split 0.3 | cat >piped.data
	assert_between "$(records_in COMPRESSED piped.data)" 1 1000
	for perf in "${PERFS[@]}"; do
		assert_equal "$("$perf" script -i - -G -F tid <piped.data | wc -l)" "$(records_in SAMPLE piped.data)"
	done
}

@test "--buildid-all lists files that were not sampled" {
	require_perf
	build_workload split
	"$REC" -q -e dummy --buildid-all -- ./split 0.01
	assert_contains "$("$PERF" buildid-list)" "$(readelf -n split | awk '/Build ID/ { print $3 }')"
}

@test "a reader that goes away ends the recording with a failure" {
	build_workload split
	run -1 bash -c 'set -o pipefail; "$0" -o - -- ./split 100 | head -c 1 >/dev/null' "$REC"
	assert_contains "$output" "Broken pipe"
}

@test "SIGINT and SIGTERM finish the file and end the command" {
	build_workload split
	for signal in INT TERM; do
		start "$REC" -o "$signal.data" -- ./split 100 2>said
		eventually has_samples 200 "$signal.data"
		finish "$PID" "$signal"
		assert_equal "$STATUS" 143
		assert_contains "$(cat said)" "wrote $(records_in SAMPLE "$signal.data") samples"
	done
}

@test "-p names a process that ran already, and ends with it" {
	build_workload split
	start ./split 100
	local target=$PID
	eventually grep -q libc "/proc/$target/maps"
	start "$REC" -q -p "$target,$target"
	eventually has_samples 400
	kill "$target"
	wait "$PID"
	assert_equal "$(column_of comm)" split
	assert_between "$(share_of sixty)" 45 75
	assert_perfs_agree
}

@test "-p goes on while the children of its process do" {
	build_workload split
	mkfifo step
	start sh -c 'read -r go <step; ./split 0.5 &'
	start "$REC" -q -p "$PID"
	eventually test -s perf.data
	echo >step
	wait "$PID"
	has_samples 1200
}

@test "-t takes one thread, and -u a user's processes" {
	build_workload waits
	start ./waits threads 2 >ready
	eventually test -s ready
	local parked=("/proc/$PID/task/"*)
	[ "${parked[2]##*/}" != "$PID" ] || parked[2]=${parked[0]}
	"$REC" -q -t "${parked[2]##*/}" -- sleep 0.1
	assert_equal "$(records_in SAMPLE)" 0
	"$REC" -q -t "$PID" -- sleep 0.2
	assert_between "$(share_of work)" 70 100
	require_root
	"$REC" -q -u root -- sleep 0.2
	assert_between "$(share_of work)" 1 100
	run -1 "$REC" -u no-such-user
	assert_equal "$output" "rec: there is no user 'no-such-user'"
}

@test "-a names running processes, the kernel and the vdso, and describes the machine" {
	require_root
	build_workload waits
	start ./waits threads 0 >ready
	eventually test -s ready
	"$REC" -q -asdg -e cpu-clock -- sleep 0.3
	assert_between "$(share_of work --pid "$PID")" 0.1 100
	run "$REP" script --show-mmap-events -F pid
	assert_contains "$output" "[kernel.kallsyms]_text"
	assert_contains "$output" "[vdso]"
	assert_perfs_agree
	run "$PERF" report --header-only
	assert_contains "$output" "hostname : $(uname -n)"
	assert_contains "$output" "nrcpus online : $(getconf _NPROCESSORS_ONLN)"
	assert_contains "$output" "-asdg -e cpu-clock -- sleep 0.3"
	assert_contains "$output" "clockid: monotonic"
}

@test "-C samples only its CPUs, but sees mappings made on the others" {
	require_root
	taskset -c 1 true || skip "needs two CPUs"
	build_workload split
	"$REC" -q -C 1 -- taskset -c 0 sh -c './split 0.4 & sleep 0.05; taskset -pc 1 $! >/dev/null; wait'
	assert_equal "$(column_of cpu)" 001
	assert_between "$(share_of sixty)" 0.1 100
	run -1 "$REC" -C 9999 -- true
	assert_equal "$output" "rec: CPU 9999 is not online"
}

@test "BPF programs that were loaded before get their names" {
	require_root
	start "$REC" -q --off-cpu -o other.data -- sleep 100
	eventually test -s other.data
	"$REC" -q -a -- true
	finish "$PID"
	require_perf
	assert_contains "$("$PERF" report -D 2>/dev/null | grep -a 'KSYMBOL addr')" _wait_ends
}

@test "a mapped device, a leased file and a path swapped for a FIFO cost nothing" {
	build_workload awkward_mappings
	timeout 30 "$REC" -q -dg -e cpu-clock -- ./awkward_mappings
	assert_between "$(share_of carry_on)" 50 100
}

@test "a process whose mappings cannot be read costs only its names" {
	require_root
	build_workload split
	start sleep 100
	local stuck=$PID
	start ./split 100
	eventually grep -q libc "/proc/$PID/maps"
	mkfifo silent
	unshare -m mount --bind silent "/proc/$stuck/maps" || skip "cannot mount over /proc"
	run -0 unshare -m sh -c 'mount --bind silent "/proc/$1/maps" && "$0" --proc-map-timeout 500 -p "$1,$2" -- sleep 0.2' \
		"$REC" "$stuck" "$PID"
	assert_contains "$output" "process $stuck does not give its mappings"
	assert_between "$(share_of sixty)" 35 85
}

@test "samples and losses add up exactly" {
	require_tracepoints
	build_workload counted
	run -0 "$REC" -m 1 -e "$GETPPID" -- sh -c 'kill -STOP $PPID; ./counted 5000; kill -CONT $PPID; exec ./counted 50000'
	[[ $output =~ wrote\ ([0-9]+)\ samples.*\(([0-9]+)\ lost ]] || fail "$output"
	assert_between "${BASH_REMATCH[2]}" 4000 55001
	# The shell asks for its parent once.
	assert_between "$((BASH_REMATCH[1] + BASH_REMATCH[2]))" 55000 55001
	assert_equal "$(column_of comm | sed 's/ sh$//')" counted
}

@test "nothing is lost at 20 kHz with frame-pointer chains and every CPU busy" {
	require_root
	build_workload split -fno-omit-frame-pointer
	run -0 "$REC" -a -F 20000 --call-graph fp -- sh -c 'for cpu in $(seq "$(nproc)"); do ./split 0.4 & done; wait'
	assert_contains "$output" "(0 lost"
}

@test "-g writes chains and no stack memory; --keep-stacks writes dumps" {
	require_perf
	build_workload split -fomit-frame-pointer
	"$REC" -q -g -- ./split 0.1
	"$REC" -q -g --keep-stacks -o raw.data -- ./split 0.1
	refute_contains "$("$PERF" evlist -v)" STACK_USER
	assert_contains "$("$PERF" evlist -v -i raw.data)" STACK_USER
	assert_contains "$("$REP" script --show-mmap-events -i raw.data)" "r--p $PWD/split"
	for file in perf.data raw.data; do
		assert_contains "$("$PERF" script -i "$file" -F ip,sym | awk '{ print $2 }' | xargs)" "sixty outer main"
		assert_contains "$("$REP" script -i "$file" -F ip,sym | awk '{ print $2 }' | xargs)" "sixty outer main"
	done
}

@test "without root, -g fits the locked memory, and a refusal names the setting" {
	become_nobody
	build_workload split
	run -0 bash -c 'ulimit -l 64 && exec "$@"' - "${AS_NOBODY[@]}" ./rec -g -- ./split 0.4
	assert_contains "$output" "fit the locked memory allowed ('ulimit -l')"
	assert_contains "$("$REP" script -f -F ip,sym | awk '{ print $2 }' | xargs)" "sixty outer main"
	run -1 bash -c 'ulimit -l 64 && exec "$@"' - "${AS_NOBODY[@]}" ./rec -m 64M -- true
	assert_contains "$output" "sudo sysctl kernel.perf_event_mlock_kb="
	run -1 "${AS_NOBODY[@]}" ./rec -a -- true
	assert_contains "$output" "sudo sysctl kernel.perf_event_paranoid=0"
}

@test "more threads than descriptors are recorded, and no other process with them" {
	become_nobody
	build_workload waits
	build_workload split
	start ./split 100
	start "${AS_NOBODY[@]}" ./waits threads 1500 >ready
	eventually test -s ready
	(ulimit -n 1024 && "$REC" -q -o root.data -p "$PID" -- sleep 0.3)
	assert_equal "$(column_of comm -i root.data)" waits
	assert_between "$(share_of work -i root.data)" 70 100
	local one_event=$((1501 * $(getconf _NPROCESSORS_ONLN) + 900))
	[ "$(ulimit -Hn)" -ge "$one_event" ] || skip "the descriptor limit is too low for a user"
	(ulimit -Sn 1024 && ulimit -Hn "$one_event" && "${AS_NOBODY[@]}" ./rec -q -p "$PID" -- sleep 0.3)
	assert_between "$(share_of work -f)" 70 100
}

@test "perf's spellings are taken, and what we lack is refused by name" {
	local line
	while read -r line; do
		# shellcheck disable=SC2086 # a line is several words
		"$REC" -q --symbols=none $line -- true || fail "refused: $line"
	done <<-'EOF'
		-F997 -z=3 -m 512K -k mono -N -B -T -R -W
		-F max --user-regs --switch-events --sample-cpu --aio --synth=task --threads=2
		-m 16,16 -D 1 --no-buffering --per-thread --max-size=1G --buildid-mmap
	EOF
	run -129 "$REC" --kcore -- true
	assert_contains "$output" "'--kcore'"
	for line in --symbols=some --switch-output=5 --switch-max-files=2 -m0 -z99 -D20-10 --synth=any; do
		run -129 "$REC" "$line" -- true
	done
}
