#!/usr/bin/env bats
# rec: cgroups and pid namespaces.
# shellcheck disable=SC2016 # quoted scripts are for inner shells

load helpers
load recording

teardown() {
	end_started
	if [ -n "${POD:-}" ]; then eventually rmdir "$POD/docker-$ID.scope" "$POD"; fi
}

# Runs ./contained in a cgroup that is named as a container's, and ./split outside it.
start_container() {
	require_root
	local mount
	mount=$({ findmnt -n -t cgroup -O perf_event -o TARGET; findmnt -n -t cgroup2 -o TARGET; } | head -1)
	ID=$(echo "$BATS_TEST_TMPDIR" | sha256sum | cut -c 1-64)
	[ -n "$mount" ] || skip "no cgroup file system is mounted"
	mkdir -p "$mount/rec-test-$$/docker-$ID.scope" || skip "cannot make a cgroup"
	POD=$mount/rec-test-$$
	build_workload split
	cp split contained
	start ./split 100
	start sh -c 'echo $$ >"$0/cgroup.procs" && exec ./contained 100' "$POD/docker-$ID.scope"
	eventually grep -q contained "/proc/$PID/comm"
}

@test "-G takes a cgroup's path or the start of a container's id" {
	start_container
	for name in "${POD##*/}" "${ID:0:12}" "containerd://$ID"; do
		"$REC" -q -e cpu-clock -G "$name" -- sleep 0.2
		assert_equal "$(column_of comm)" contained
	done
	assert_between "$(share_of sixty)" 35 85
	run -1 "$REC" -G no-such-group -- true
	assert_contains "$output" "'no-such-group' is neither a cgroup under"
}

@test "--all-cgroups finds a container in a profile of the machine" {
	start_container
	"$REC" -q -a --all-cgroups -- sleep 0.3
	assert_equal "$(column_of cgroup --comms contained)" "/${POD##*/}/docker-$ID.scope"
	require_perf
	assert_contains "$("$PERF" report --stdio -q -s cgroup --comms contained)" "docker-$ID"
}

@test "rec works in a pid namespace, even with another's /proc" {
	require_root
	unshare -pf --mount-proc true || skip "cannot make a pid namespace"
	build_workload split
	for flags in "-pf --mount-proc" -pf; do
		# shellcheck disable=SC2086 # the flags are several words
		unshare $flags sh -c './split 100 & "$0" -q -g -p $! -- sleep 0.3' "$REC"
		assert_between "$(share_of sixty)" 35 85
	done
}

@test "-a in a pid namespace gives no outside task's name or code to another" {
	require_root
	unshare -pf --mount-proc true || skip "cannot make a pid namespace"
	build_workload split
	mkfifo begun ended
	start unshare -pf --mount-proc "$REC" -q -a -- sh -c 'echo >begun; cat ended'
	cat begun
	./split 0.1
	echo >ended
	wait "$PID"
	assert_equal "$(column_of comm --tid 0)" "[outside]"
	refute_contains "$(column_of dso)" split
}
