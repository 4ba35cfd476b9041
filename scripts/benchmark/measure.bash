# shellcheck shell=bash disable=SC2034,SC2154 # Variables are shared with scripts/bench and its other parts.
# Measures commands, as whole processes with an empty home folder. Each function here leaves its result in
# `seconds`, `kilobytes` and `outcome`: ok, failed, or late if the command was stopped at its limit.

# No peer is waited for longer, in seconds. Its row then has a lower bound.
patience=${PATIENCE:-40}
reset='rm -rf home out out.*; mkdir home'
declare -A peer_names peer_results

calculate() {
	awk "BEGIN { OFMT = \"%.10g\"; print ($1) }"
}

holds() {
	awk "BEGIN { exit !($1) }"
}

# run_once LIMIT COMMAND. A status of $also_fine counts as success.
run_once() {
	local status user system
	sh -c "$reset"
	HOME=$work/home /usr/bin/time -q -o usage -f '%e %U %S %M' timeout -s KILL "$1" sh -c "$2" </dev/null 2>errors
	status=$?
	read -r wall_seconds user system kilobytes <usage
	seconds=$wall_seconds
	[ "$clock" = wall ] || seconds=$(calculate "$user + $system")
	case $status in
	0 | "${also_fine:-0}") outcome=ok ;;
	*) outcome=failed ;;
	esac
	if [ "$outcome" = failed ] && holds "$wall_seconds >= $1 - 0.01"; then
		outcome=late seconds=$1 kilobytes=0
	fi
}

# Refines the time of a command that has just run: repeat COMMAND LEAST_RUNS
repeat() {
	local runs shell=none statistic=.median
	runs=$(calculate "int(1 / ($wall_seconds + 0.03))")
	((runs >= $2)) || runs=$2
	((runs > 0)) || return 0
	[[ $1 != *[\|\<\;\&\$]* ]] || shell='sh'
	[ "$clock" = wall ] || statistic='.user + .system'
	HOME=$work/home hyperfine --shell "$shell" --runs "$runs" --prepare "sh -c '$reset'" --ignore-failure \
		--export-json times.json -- "$1" &>errors &&
		seconds=$(jq -e ".results[0] | select(.exit_codes - [0, ${also_fine:-0}] == []) | $statistic" times.json) ||
		outcome=failed
}

# Ours must also print or write something, which takes a run of its own, so that the timed ones pay for no pipe.
time_ours() {
	run_once 600 "$1" > >(wc -c >printed)
	wait $!
	[[ $(<printed) != 0 || -s out || -d home/.cache ]] || outcome=failed
	[ "$outcome" = ok ] || { outcome=failed && return; }
	repeat "$1" "$(calculate "$wall_seconds < 1 ? 3 : 1")"
}

# time_peer LIMIT COMMAND
time_peer() {
	run_once "$@" >/dev/null
	[ "$outcome" != ok ] || repeat "$2" 0
}

# The time until a percentage appears on a terminal: time_screen LIMIT COMMAND
time_screen() {
	local text pid start screen
	sh -c "$reset"
	mkfifo out
	pid=$(tmux -S tmux -f /dev/null set -s exit-empty off \; new-session -d -s job -x 160 -y 50 -P -F '#{pane_pid}' \
		"read -r _; HOME='$work/home' PATH='$PATH' exec $2" \; pipe-pane "cat >'$work/out'")
	exec {screen}<out
	tmux -S tmux send-keys -t job Enter
	read -r -u "$screen" _
	start=$EPOCHREALTIME
	outcome=failed
	while [ "$outcome" = failed ]; do
		read -r -u "$screen" -d % -t "$1" text || { (($? > 128)) && outcome=late; break; }
		[[ $text != *[0-9].[0-9][0-9] ]] || outcome=ok
	done
	wall_seconds=$(calculate "$EPOCHREALTIME - $start")
	seconds=$wall_seconds
	if [ "$outcome" != failed ]; then
		kilobytes=$(awk '/^VmHWM/ { print $2 }' "/proc/$pid/status")
		[ "$clock" = wall ] || seconds=$(cpu_seconds "$pid")
		kill -KILL "$pid"
	fi
	exec {screen}<&-
	tmux -S tmux kill-session -t job 2>/dev/null
}

time_our_screen() {
	time_screen "$patience" "$1" && time_screen "$patience" "$1"
	[ "$outcome" = ok ] || outcome=failed
}

# Also sets `peer` to the winner's name. The second perf is stopped once it has lost. time_perfs TIMER COMMAND
time_perfs() {
	local name limit=$patience best="failed 0 0 perf" best_seconds=
	for name in "${perfs[@]}"; do
		PATH=$work/$name:$PATH "$1" "$limit" "$2"
		[[ $outcome = ok || ($outcome = late && ! $best_seconds) ]] || continue
		[[ ! $best_seconds ]] || holds "$seconds < $best_seconds" || continue
		best="$outcome $seconds $kilobytes ${peer_names[$name]}"
		best_seconds=$seconds
		limit=$(calculate "$wall_seconds + 0.1")
	done
	read -r outcome seconds kilobytes peer <<<"$best"
}

# Several jobs stand against the same command of a peer's, which runs once. time_best_peer TIMER COMMAND
time_best_peer() {
	local key="$clock $*"
	if [ "${peer_results[$key]:-}" ]; then
		read -r outcome seconds kilobytes peer <<<"${peer_results[$key]}"
	elif [[ " $2" = *' perf '* ]]; then
		time_perfs "$@"
	else
		peer=${2%% *}
		"$1" "$patience" "$2"
		command -v "$peer" >/dev/null || outcome=absent
	fi
	peer_results[$key]="$outcome $seconds $kilobytes $peer"
}

# What processes and their ended children have used: cpu_seconds PID...
cpu_seconds() {
	local pid
	for pid; do cat "/proc/$pid/stat"; done |
		awk -v hz="$(getconf CLK_TCK)" '{ sub(/.*\) /, ""); ticks += $12 + $13 + $14 + $15 } END { print ticks / hz }'
}

# Links the recordings that the words name into the current folder, and makes what is derived from them.
provide() {
	local file name
	while read -r file; do
		name=${file%%.*}
		[ ! -e "$file" ] || continue
		"$parts/make-inputs" "$name" </dev/null && ln -sft . "$TRACES/$name".d* || return
		case $file in
		*.names) rep archive --names-only -i "$name.data" -o "$file" ;;
		*.tar.zst) rep archive -i "$name.data" -o "$file" ;;
		esac 2>errors || return
	done < <(grep -oE '[a-z0-9-]+\.(data|debug|names|tar\.zst)' <<<"$*" | sort -u)
}
