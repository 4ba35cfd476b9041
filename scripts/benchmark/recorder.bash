# shellcheck shell=bash disable=SC2034,SC2154 # Variables are shared with scripts/bench and its other parts.
# shellcheck disable=SC2015 # "A && B || fail" is meant: either may fail.
# Jobs that measure what a recording costs and holds, rather than how long a command takes.

background=()

# Each gets a process group, so that its children stop with it.
start_background() {
	setsid sh -c "$1" &>/dev/null &
	background+=($!)
}

stop_background() {
	local pid
	for pid in "${background[@]}"; do
		kill -- "-$pid" && wait "$pid"
	done 2>/dev/null
	background=()
}

on_every_core() {
	echo "for i in \$(seq $(nproc)); do $1 & done; wait"
}

# Runs rec, and sets `samples` and `lost` from its closing line.
record_and_count() {
	run_once 600 "rec -o out $1" >/dev/null
	read_closing_line && [ "$outcome" = ok ]
}

read_closing_line() {
	samples=$(tr -d , <errors | grep -oP '\d+(?= samples)' | tail -n 1)
	lost=$(tr -d , <errors | grep -oP '\d+(?= lost)' | tail -n 1)
	lost=${lost:-0}
	((${samples:-0} > 0))
}

# The share of the recording in `out` that is not under a [cut] frame.
judge_whole_stacks() {
	local share
	share=$(rep export --format folded -i out 2>errors |
		awk '{ all += $NF } !/\[cut\]/ { whole += $NF } END { if (!all) exit 1; printf "%.2f", 100 * whole / all }') ||
		{ fail && return; }
	judge "$share%" '' '' '' '' '' '99.9%' "$share >= 99.9"
}

# whole_stacks INPUT COMMAND
whole_stacks() {
	begin "Whole stacks with \`rec -g\`" "$1" || return 0
	record_and_count "-g -- $2" || { fail && return; }
	judge_whole_stacks
}

# bytes_per_sample TARGET OPTIONS INPUT COMMAND
bytes_per_sample() {
	local ours theirs
	begin "Bytes a sample with \`rec $2\`" "$3" || return 0
	record_and_count "$2 -- $4" || { fail && return; }
	ours=$(($(stat -c %s out) / samples))
	run_once 600 "perf-old/perf record -N -m 16M -o out $2 -- $4" >/dev/null
	[ "$outcome" = ok ] && samples=$(rep --stats -i out | awk '/ SAMPLE events/ { print $3; exit }') && ((samples > 0)) ||
		{ fail && return; }
	theirs=$(($(stat -c %s out) / samples))
	judge "$ours B" '' "${peer_names[perf-old]}" "$theirs B" '' "$(as_ratio "$theirs / $ours")" "$1× smaller" \
		"$theirs >= $1 * $ours"
}

# The workload times itself, since starting and finishing a recording do not slow it. The three take turns, and
# each counts with its median. slowdown INPUT SCRIPT
slowdown() {
	local timed=(/usr/bin/time -f %e -a -o) all_lost=0 alone ours theirs
	begin "Slowdown under \`rec --call-graph dwarf\`" "$1" || return 0
	rm -f slow.*
	for _ in 1 2 3 4 5 6 7; do
		"${timed[@]}" slow.alone sh -c "$2" && record_and_count "--call-graph dwarf -- ${timed[*]} slow.ours sh -c '$2'" &&
			perf-old/perf record -B -N -o out --call-graph dwarf -- "${timed[@]}" slow.theirs sh -c "$2" 2>errors ||
			{ fail && return; }
		all_lost=$((all_lost + lost))
	done
	read -r alone ours theirs < <(for _ in alone ours theirs; do sort -n "slow.$_" | sed -n 4p; done | xargs)
	judge "$(as_ratio "$ours / $alone"), $all_lost lost" '' "${peer_names[perf-old]}" "$(as_ratio "$theirs / $alone")" '' \
		"$(as_ratio "$theirs / $ours")" 'no more, none lost' "$ours <= $theirs && $all_lost == 0"
}

# loses_nothing OPTIONS
loses_nothing() {
	begin "Samples lost by \`rec $1\`" 'every core busy' || return 0
	start_background "$(on_every_core './python interpreter.py 60')"
	clock=cpu record_and_count "$1 --symbols=none -- sleep 4"
	local status=$?
	stop_background
	((status == 0)) || { fail && return; }
	judge "$lost of $samples" "$(as_memory "$kilobytes")" '' '' '' '' none "$lost == 0"
	job="Samples per CPU second of \`rec $1\`"
	row "$(calculate "int($samples / ($seconds + 0.005))")" '' '' '' '' '' '' ''
}

# Every call that strace would show must be in the text. traces_every_call CALLS COMMAND
traces_every_call() {
	local lines
	begin "Calls lost by \`rec trace\`" "$1 calls" || return 0
	run_once 600 "rec trace -o out -- $2"
	[ "$outcome" = ok ] || { fail && return; }
	lines=$(grep -cE ' (read\(fd: 0|write\(fd: 1)' out)
	judge "$(($1 - lines))" '' '' '' '' '' none "$lines == $1"
}

family() {
	local child
	echo "$1"
	for child in $(pgrep -P "$1"); do family "$child"; done
}

# Sets `seconds` and `kilobytes` to the use so far of a process and its descendants. Shared pages count once.
weigh_family() {
	local pids
	mapfile -t pids < <(family "$1")
	seconds=$(cpu_seconds "${pids[@]}" 2>/dev/null)
	kilobytes=$(printf '/proc/%s/smaps_rollup\n' "${pids[@]}" | xargs cat 2>/dev/null | awk '/^Pss:/ { sum += $2 } END { print sum }')
}

# Weighs rec and its workers when they have settled and again later: watch_recorder OPTIONS SCRIPT SETTLE LATER
watch_recorder() {
	sh -c "$reset"
	start_background "$2"
	start_background "exec rec $1 -o out 2>errors"
	local recorder=$! status
	sleep "$3"
	weigh_family "$recorder"
	early_seconds=$seconds early_kilobytes=$kilobytes
	sleep "$4"
	weigh_family "$recorder"
	kill "$recorder" && wait "$recorder"
	status=$?
	stop_background
	((status == 0)) && read_closing_line
}

always_on() {
	local share
	begin "Cost of \`rec $1\`" 'every core busy' || return 0
	watch_recorder "$1" "$(on_every_core './python interpreter.py 60')" 2 8 || { fail && return; }
	share=$(calculate "100 * ($seconds - $early_seconds) / (8 * $(nproc))")
	judge "$(printf %.2f "$share")% of the CPUs" "$(as_memory "$kilobytes")" '' '' '' '' 'under 1% and 100 MB' \
		"$share < 1 && $kilobytes < 100 * 1024"
}

# steady_size OPTIONS SECONDS
steady_size() {
	begin "Size of \`rec $1\`" "$2 s of short processes" || return 0
	watch_recorder "$1" "$(on_every_core 'while :; do ls / | wc; done')" $(($2 / 5)) $(($2 * 4 / 5)) || { fail && return; }
	judge '' "$(as_memory "$kilobytes")" "ours, after $(($2 / 5)) s" '' "$(as_memory "$early_kilobytes")" \
		"$(as_ratio "$kilobytes / $early_kilobytes")" 'at most 1.1× the memory' "$kilobytes <= 1.1 * $early_kilobytes"
}

# many_threads COUNT
many_threads() {
	begin "\`rec -p\` with 1,024 descriptors" "$1 threads" || return 0
	rm -f ready
	start_background "exec ./python -c 'import threading, time
for _ in range($1): threading.Thread(target=time.sleep, args=[600]).start()
open(\"ready\", \"w\")
while True: pass'"
	local pid=$!
	while [[ ! -e ready && -d /proc/$pid ]]; do sleep 0.1; done
	run_once 600 "prlimit --nofile=1024: rec -p $pid -o out -- sleep 0.5"
	stop_background
	[ "$outcome" = ok ] && read_closing_line || { fail && return; }
	judge "$(as_time "$seconds")" "$(as_memory "$kilobytes")" '' '' '' '' 'none lost' "$lost == 0"
}
