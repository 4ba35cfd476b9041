#!/usr/bin/env bats
# rec trace and rep trace.
load helpers

setup() {
	enter_test_folder
	require_root
	build_workload calls
}

teardown() {
	[ -z "${started:-}" ] || kill "${started[@]}" 2>/dev/null || true
}

# The calls in FILE without times, task or padding.
calls_in() {
	sed -E 's/^ *[0-9.?]+ \([^)]*\): [^ ]+ //; s/\) +(=|\.\.\.)/) \1/' "$1"
}

@test "a call is one line in perf trace's layout, on standard error" {
	run --separate-stderr "$REC" trace -e openat --max-events=1 -- ./calls files
	assert_equal "$output" ""
	# shellcheck disable=SC2154 # run sets it
	[[ $stderr =~ ^\ *0\.000\ \([\ 0-9]+\.[0-9]{3}\ ms\):\ calls/[0-9]+\ openat\(dfd:\ CWD,\ filename:\ \"/etc/ld.so.cache\",\ flags:\ RDONLY\|CLOEXEC\)\ =\ [0-9]+$ ]] ||
		fail "$stderr"
}

@test "paths, flags, signals and errors are decoded, and a name stays text" {
	"$REC" trace -o out -- ./calls files
	local text
	text=$(calls_in out)
	assert_contains "$text" 'openat(dfd: CWD, filename: "made \x22here\x22\x0a\x1b[2J", flags: CLOEXEC|CREAT|TRUNC|WRONLY, mode: IRUGO|IWUSR) = '
	assert_contains "$text" ', offset: -2, whence: END) = 3'
	assert_contains "$text" 'newdfd: CWD, newname: "renamed", flags: NOREPLACE) = 0'
	assert_contains "$text" 'filename: "missing", flags: RDONLY|DIRECTORY) = -1 ENOENT (No such file or directory)'
	assert_contains "$text" ', sig: CONT) = 0'
	assert_contains "$text" 'mmap(len: 12288, prot: NONE, flags: PRIVATE|ANONYMOUS, fd: -1) = 0x'
	assert_contains "$text" 'len: 12288, prot: READ|WRITE) = 0'
	assert_contains "$text" 'rqtp: { .tv_sec: 0, .tv_nsec: 50000000 }) = 0'
	assert_equal "$(tail -n 1 <<<"$text")" 'exit_group(error_code: 0) = ?'
}

@test "the calls and their errors are those that strace sees" {
	require strace
	"$REC" trace -o ours -- ./calls files
	strace -qq -e signal=none -o theirs ./calls files
	outline() { sed -E 's/\(.*= (-1 E[A-Z]+)?.*/ \1/'; }
	diff <(calls_in ours | outline) <(outline <theirs)
}

@test "socket addresses of all three families are decoded" {
	local port port6 text
	read -r port port6 < <("$REC" trace -o out -e 'connect,getsock*' -- ./calls sockets | cat)
	eventually grep -q 'connect.*LOCAL' out
	text=$(calls_in out)
	assert_contains "$text" "uservaddr: { .family: INET, port: $port, addr: 127.0.0.1 }, addrlen: 16) = 0"
	assert_contains "$text" "usockaddr: { .family: INET, port: $port, addr: 127.0.0.1 }"
	assert_contains "$text" "uservaddr: { .family: LOCAL, path: own.socket }"
	[ "$port6" = 0 ] || assert_contains "$text" "uservaddr: { .family: INET6, port: $port6, addr: ::1 }, addrlen: 28) = 0"
}

@test "a string on a page that is not yet resident appears, even in an exec" {
	"$REC" trace -o out -e openat,execve -- ./calls cold
	assert_contains "$(calls_in out)" 'filename: "/dev/null"'
	assert_contains "$(calls_in out)" 'execve(filename: "/bin/true"'
}

@test "a 32-bit task is named from its own table" {
	require_x86_64
	build_workload calls_i386 -m32 -nostdlib -static -fno-pic -e start
	./calls_i386 || skip "this kernel runs no 32-bit programs"
	"$REC" trace -o out -e '!execve' -- ./calls_i386
	assert_equal "$(calls_in out)" 'open(filename: "/no/such/file", flags: RDONLY) = -1 ENOENT (No such file or directory)
getuid32() = 0
exit(error_code: 0) = ?'
}

@test "children are followed, unless --no-inherit" {
	"$REC" trace -o out -e mkdirat -- ./calls children
	assert_contains "$(cat out)" '"by-grandchild", mode: IRWXU)'
	"$REC" trace -o out --no-inherit -e mkdirat -- ./calls children
	assert_equal "$(cat out)" ""
}

@test "--failure, --duration and exclusions choose calls" {
	"$REC" trace -o out --failure -- ./calls files
	assert_contains "$(cat out)" '"missing"'
	assert_equal "$(grep -vc ' = -1 E' out)" 0
	"$REC" trace -o out --duration 45 -- ./calls files
	assert_contains "$(cat out)" nanosleep
	assert_equal "$(awk -F '[(]' '$2 + 0 < 45' out)" ""
	"$REC" trace -o out -e '!open*,close' -- ./calls files
	assert_contains "$(cat out)" ' lseek('
	assert_equal "$(grep -cE ' (openat|close)\(' out)" 0
}

@test "an unknown call is refused with the nearest name, before the command runs" {
	run -1 "$REC" trace -e opneat -- touch ran
	assert_contains "$output" "no system call matches 'opneat'; did you mean 'openat'"
	[ ! -e ran ]
	run -1 "$REC" trace -e sched:sched_switch -- true
	assert_contains "$output" "record a tracepoint with rec -e"
	run -129 "$REC" trace --filter 1 -- true
}

@test "the exit status is the command's, and a full disk is a failure" {
	run -3 "$REC" trace -o out -- sh -c 'exit 3'
	run -1 "$REC" trace -o /dev/full -- true
	assert_contains "$output" "No space left on device"
}

@test "the summary counts every call" {
	"$REC" trace -o out -s -- ./calls many 20000
	assert_equal "$(awk '$1 == "getppid" { print $2, $3 }' out)" "20000 0"
	refute_contains "$(cat out)" "getppid("
}

@test "calls that do not fit the ring are counted where they were lost" {
	# shellcheck disable=SC2016 # the inner shell expands it
	"$REC" trace -o out -m 1 -e getppid -- sh -c 'kill -STOP $PPID; ./calls many 100000; kill -CONT $PPID'
	assert_contains "$(cat out)" "LOST "
	assert_equal "$(awk '/^LOST/ { sum += $2; next } { sum++ } END { print sum }' out)" 100001 # one is the shell's
}

@test "-p follows a running process, and shows the call that it hangs in" {
	./calls blocked 3>&- &
	local traced=$!
	"$REC" trace -o out -p "$traced" 3>&- &
	started=("$traced" $!)
	eventually grep -qs '"go"' out
	touch go
	eventually grep -q '"go".* = 0' out
	eventually grep -q pipe "/proc/$traced/wchan"
	kill -TERM "${started[1]}"
	wait "${started[1]}"
	[[ $(tail -n 1 out) =~ calls/$traced\ read\(fd:.*\ \.\.\.$ ]] || fail "$(tail -n 3 out)"
}

@test "the whole machine is traced, but never rec itself" {
	./calls blocked 3>&- &
	local traced=$!
	"$REC" trace -o out -e 'faccessat*,write,*poll' 3>&- &
	started=("$traced" $!)
	eventually grep -qs "calls/$traced faccessat" out
	local threads=("/proc/${started[1]}/task/"*) thread
	kill -TERM "${started[1]}"
	wait "${started[1]}"
	for thread in "${threads[@]##*/}"; do
		assert_equal "$(grep -c "): [^ ]*/$thread " out)" 0
	done
}

@test "a trace of the whole machine leaves out the reader of its pipe, and its terminal" {
	require tmux
	local trace="'$REC' trace -o - -e read,getppid -a -- sh -c './calls many 3; sleep 0.5'"
	ln -s "$(command -v cat)" carrier
	mkfifo reading
	# rec starts only once the reader is in place.
	{ read -r _ <reading && eval "$trace"; } | { echo >reading && exec ./carrier; } >out
	assert_contains "$(grep -m 1 ' calls/.* getppid' out)" getppid
	assert_equal "$(grep -c ' carrier/' out)" 0

	tmux -S socket -f /dev/null new -d -x 200 'cat reading; '"$trace"'; echo finished; sleep 60' 3>&-
	started=("$(tmux -S socket display -p '#{pid}')")
	tmux -S socket pipe-pane 'cat >screen'
	echo >reading
	eventually grep -qs ^finished screen
	assert_contains "$(grep -m 1 ' calls/.* getppid' screen)" getppid
	assert_equal "$(grep -c "/${started[0]} " screen)" 0
}

@test "-G traces one cgroup, and the calls of others do not use up --max-events" {
	local root group
	root=$(findmnt -n -t cgroup2 -o TARGET | head -n 1) group=$root/trace-$$
	[ -n "$root" ] && mkdir "$group" || skip "cannot make a cgroup"
	ln -s calls inside
	# shellcheck disable=SC2016 # the inner shell expands it
	run "$REC" trace -G "trace-$$" -e getppid --max-events 2 -- \
		sh -c './calls many 5; echo $$ >"$0/cgroup.procs"; exec ./inside many 5' "$group"
	eventually rmdir "$group"
	assert_equal "$(grep -oE '[a-z]+/' <<<"$output" | xargs)" "inside/ inside/"
}

@test "with -a, a command is traced from its exec on, and rec's helpers are not" {
	"$REC" trace -o out -a -g --max-stack 1 -e 'execve,getppid' -- env ./calls many 1
	local pid
	pid=$(sed -nE 's|.*\): calls/([0-9]+) execve\(filename: "./calls".*|\1|p' out | tail -n 1)
	assert_equal "$(grep -oE "[^ ]+/$pid [a-z]+" out | xargs)" "env/$pid execve calls/$pid execve calls/$pid getppid"
}

@test "inside a pid namespace, tasks have the numbers of that namespace" {
	require unshare
	unshare -pf --mount-proc "$REC" trace -o out -e getppid,exit_group -- ./calls many 1
	[[ $(head -n 1 out) =~ calls/[0-9]{1,2}\ getppid\(\)\ +=\ 1$ ]] || fail "$(cat out)"
}

@test "-g gives whole stacks without frame pointers" {
	"$REC" trace -o out -g -e renameat2 -- ./calls files
	assert_contains "$(awk 'NR > 1 { print $1 }' out | xargs)" "use_files main"
	assert_equal "$(awk 'END { print $1 }' out)" _start
}

@test "rep trace prints a recorded trace as rec trace does, without the binary" {
	"$REC" trace -o live -g -e 'renameat2,unlinkat' -- ./calls files
	"$REC" trace --record -o calls.data -g -e 'renameat2,unlinkat' -- ./calls files
	rm calls
	"$REP" trace -i calls.data >replayed
	assert_contains "$(cat replayed)" use_files
	diff <(calls_in live) <(calls_in replayed)
	assert_equal "$("$REP" trace -i calls.data -e unlinkat --max-stack 1 | wc -l)" 2
}

@test "perf reads a recorded trace" {
	require_perf
	"$REC" trace --record -o calls.data -e getppid -- ./calls many 7
	for perf in "${PERFS[@]}"; do
		assert_equal "$("$perf" script -i calls.data -F comm | grep -c calls)" 7
	done
}

@test "a trace that an earlier release recorded prints the same" {
	diff <("$REP" trace -i "$FIXTURES/trace-v1.data") "$FIXTURES/trace-v1.txt"
}

@test "rep trace does not write over its recording" {
	cp "$FIXTURES/trace-v1.data" calls.data
	run -1 "$REP" trace -i calls.data -o ./calls.data
	assert_contains "$output" "is an input"
	cmp calls.data "$FIXTURES/trace-v1.data"
}

@test "rep trace refuses a profile" {
	"$REC" -q -o profile.data -- true
	run -1 "$REP" trace -i profile.data
	assert_contains "$output" "holds no trace of system calls"
}
