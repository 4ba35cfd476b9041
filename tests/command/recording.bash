# What the tests of rec share.
# shellcheck disable=SC2034 # the variables are for the tests that load this file

GETPPID=syscalls:sys_enter_getppid

setup() {
	enter_test_folder
	require_recording
	STARTED=()
}

teardown() {
	end_started
}

# start COMMAND...: runs it in the background until the test ends, and sets PID.
start() {
	"$@" 3>&- &
	PID=$!
	STARTED+=("$PID")
}

end_started() {
	local pid
	for pid in $(jobs -p); do
		if [[ " ${STARTED[*]} " == *" $pid "* ]]; then kill -9 "$pid" 2>/dev/null || true; fi
	done
	wait "${STARTED[@]:-0}" 2>/dev/null || true
}

# finish PID [SIGNAL]: signals it, and sets STATUS to its exit status.
finish() {
	kill "-${2:-INT}" "$1"
	STATUS=0
	wait "$1" || STATUS=$?
}

# records_in TYPE [FILE [READER...]]: how many records of that type the file has.
records_in() {
	local type=$1 file=${2:-perf.data} reader=("${@:3}")
	"${reader[@]:-$REP}" --stats -i "$file" |
		awk -v type="$type" '$1 == type && $2 == "events:" && !seen++ { count = $3 } END { print count + 0 }'
}

has_samples() {
	[ "$(records_in SAMPLE "${2:-perf.data}")" -ge "$1" ]
}

# assert_perfs_agree [FILE]: every perf at hand reads it, and counts the samples that rep counts.
assert_perfs_agree() {
	local file=${1:-perf.data} perf
	require_perf
	for perf in "${PERFS[@]}"; do
		assert_equal "$(records_in SAMPLE "$file" "$perf" report -f)" "$(records_in SAMPLE "$file")"
	done
}

# column_of KEY [OPTION...]: the distinct values of a sort key, sorted, on one line.
column_of() {
	"$REP" --stdio -q --no-children -g none -F "$1" "${@:2}" | awk 'NF { print $1 }' | sort -u | xargs
}

require_tracepoints() {
	require_root
	"$REC" --dry-run -e "$GETPPID" || skip "the kernel has no system-call tracepoints"
}

# Moves to a folder that anyone can write, with a copy of rec, and sets AS_NOBODY to the prefix that drops root.
become_nobody() {
	require_root
	require setpriv
	[ "$(cat /proc/sys/kernel/perf_event_paranoid)" = 2 ] || skip "kernel.perf_event_paranoid is not 2"
	mkdir -m 777 open
	cd open || return
	chmod a+x "$BATS_RUN_TMPDIR"
	cp "$REC" rec
	AS_NOBODY=(setpriv --reuid 65534 --regid 65534 --clear-groups)
	"${AS_NOBODY[@]}" test -x "$PWD/rec" || skip "other users cannot reach $PWD"
}
