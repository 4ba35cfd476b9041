#!/usr/bin/env bats
# What mapped files can and cannot do to rec, and how long it holds them.
# shellcheck disable=SC2153 # STATUS is set by finish

load helpers
load recording
load elsewhere

holds() {
	find "/proc/$1/fd" -lname "$2" | grep -q .
}

has_let_go() {
	! holds "$@"
}

@test "a stalled mount costs a name, but neither samples nor the exit" {
	require_root
	[ -w /dev/fuse ] && unshare -m true || skip "cannot mount a FUSE file system"
	build_workload stalled_mount
	build_split stuck
	build_split fine
	mkdir mount
	start unshare -m ./stalled_mount mount stuck "$REC" 2>server.log
	eventually test -x "/proc/$PID/root$PWD/mount/stuck"
	# Through a pipe, which a worker that cannot die must not keep open.
	run timeout -s KILL 60 nsenter -m -t "$PID" "$REC" -g -F 1000 -o "$PWD/perf.data" \
		sh -c "$PWD/mount/stuck 0.2; $PWD/fine 0.2"
	assert_equal "$status" 0
	grep -q stalled server.log
	assert_between "$(elsewhere script -F comm -G | grep -c stuck)" 120 280
	assert_contains "$(functions_in)" "fine_hot (fine)"
}

@test "damaged and truncated binaries cost at most their own names" {
	build_split fine
	build_split app
	RANDOM=1
	read -r start < <(readelf -SW app | sed 's/.*\] //' | awk '$1 == ".debug_info" { print $4 }')
	for copy in 1 2 3 4 5 6; do
		cp app "bad$copy"
		for _ in {1..20}; do
			printf '\xff\x7f' | dd of="bad$copy" bs=1 conv=notrunc status=none \
				seek=$((16#$start + RANDOM % ($(stat -c %s app) - 16#$start)))
		done
	done
	head -c "$((16#$start))" app >bad7
	cp app bad8
	truncate -s 100G bad8
	chmod +x bad*
	# shellcheck disable=SC2016 # for the inner shell
	"$REC" -q -g sh -c 'for bad in bad*; do ./$bad 0.02; : >$bad; done; ./fine 0.1'
	assert_contains "$(functions_in)" "fine_hot (fine)"
	assert_equal "$(column_of comm | grep -o 'bad[0-9]' | wc -l)" 8
}

@test "a user's binary cannot make root's rec copy names that the user cannot read" {
	become_nobody
	build_split app
	objcopy --only-keep-debug app app.debug
	objcopy --strip-all --add-gnu-debuglink=app.debug app
	"$REC" -q -g "${AS_NOBODY[@]}" ./app 0.2
	assert_contains "$(functions_in)" app_hot
	chmod 600 app.debug
	"$REC" -q -g "${AS_NOBODY[@]}" ./app 0.2
	assert_contains "$(functions_in)" "(app)"
	refute_contains "$(functions_in)" app_hot

	cc -O2 -g -gsplit-dwarf -c "$WORKLOADS/split.c" -o parts.o
	cc parts.o -o parts
	"$REC" -q -g "${AS_NOBODY[@]}" ./parts 0.1
	assert_contains "$(functions_in)" "spin (inlined)"
	chmod 600 parts.dwo
	"$REC" -q -g "${AS_NOBODY[@]}" ./parts 0.1
	refute_contains "$(functions_in)" "spin (inlined)"
}

@test "processes that live for a millisecond unwind" {
	build_split app
	# shellcheck disable=SC2016 # for the inner shell
	"$REC" -q -g -F 10000 sh -c 'for i in $(seq 100); do ./app 0.001; done'
	"$REP" export --format folded | grep app_hot >stacks
	assert_equal "$(grep -vc ';_start;.*;main;outer;app_hot' stacks)" 0
}

@test "programs that are deleted after a millisecond keep their names, with every CPU busy" {
	chrt -f 1 true || skip "needs the right to a real-time priority"
	build_split app
	for i in {1..60}; do cp app "brief$i"; done
	for _ in $(seq "$(nproc)"); do start ./app 100; done
	# shellcheck disable=SC2016 # for the inner shell
	"$REC" -q -F 10000 sh -c 'for program in brief*; do ./$program 0.001; rm $program; done'
	end_started
	assert_between "$(functions_in | grep -c '^\[unknown\] (brief')" 0 12
	assert_between "$(functions_in | grep -c '^app_hot (brief')" 10 60
}

@test "only the registers that were asked for reach the file" {
	require_x86_64
	build_split app
	"$REC" -q -g --user-regs=bx,ip ./app 0.05
	run "$REP" script -G -F ip,uregs
	assert_contains "$output" BX:
	refute_contains "$output" SP:
	assert_perfs_agree
}

@test "a deleted program is let go while rec runs, and keeps its names" {
	build_split app
	start "$REC" -q -g sh -c './app 0.1; rm app; exec sleep 100'
	eventually holds "$PID" '*rec-copy*'
	eventually has_let_go "$PID" '*rec-copy*'
	has_let_go "$PID" "$PWD/app*"
	finish "$PID"
	assert_contains "$(functions_in)" "app_hot (app)"
}

@test "more programs than descriptors are all named" {
	build_split app
	for i in {1..80}; do cp app "idle$i"; done
	# shellcheck disable=SC2016 # for the inner shell
	prlimit --nofile=$((96 + 4 * $(getconf _NPROCESSORS_CONF))) "$REC" -q \
		sh -c 'for program in idle*; do ./$program 0.005; done'
	assert_between "$(functions_in | grep -c '^app_hot (idle')" 72 80
}

workers_of() {
	pgrep -P "$1" -x rec-worker
}

@test "samples that cannot be unwound in time keep their frame pointers, under [cut]" {
	require_root
	require pgrep
	build_split app -fno-omit-frame-pointer
	# A frame that fills the whole dump makes the backlog grow fast. The time allows for a reader that loses most of it.
	cat >deep.c <<-END
		#define main work
		#include "$WORKLOADS/split.c"
		#undef main
		int main(int argc, char **argv) { volatile char room[70000] = { 0 }; return work(argc, argv) + room[0]; }
	END
	cc -O2 -fno-omit-frame-pointer deep.c -o deep
	mkfifo go
	start "$REC" --call-graph dwarf,65528 -F 10000 sh -c './app 0.02; read -r _ <go; ./deep 4; touch over' 2>log
	eventually has_samples 50
	mapfile -t workers < <(workers_of "$PID")
	# The first only opens files.
	kill -STOP "${workers[@]:1}"
	echo >go
	eventually test -e over
	kill -KILL "${workers[@]:1}" 2>/dev/null || true
	wait "$PID"
	assert_contains "$(cat log)" "frame-pointer"
	assert_contains "$("$REP" export --format folded)" "[cut];"
}

@test "Ctrl-C skips the embedding and leaves a whole file" {
	require_root
	require pgrep
	build_split app
	mkfifo go
	start "$REC" sh -c './app 0.1; read -r _ <go' 2>log
	eventually has_samples 50
	# Embedding now waits for the worker that has the kernel's names.
	workers_of "$PID" | xargs kill -STOP
	echo >go
	eventually sh -c "'$REP' buildid-list | grep -q kallsyms && '$REP' --header-only | grep -q 'time of last sample : [0-9.]*[1-9]'"
	finish "$PID"
	assert_equal "$STATUS" 0
	assert_contains "$(cat log)" interrupted
	assert_between "$(share_of app_hot)" 40 80
	assert_perfs_agree
}
