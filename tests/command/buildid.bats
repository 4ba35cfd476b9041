#!/usr/bin/env bats
# rep buildid-list, rep buildid-cache and debuginfod.

load helpers
load naming

URL=http://127.0.0.1:8002

setup_file() {
	build_sample_at
}

setup() {
	enter_test_folder
	build_workload text_sections
	sample_functions text_sections in_text
	ID=$(build_id_of text_sections)
}

teardown() {
	if [ -n "${SERVER:-}" ]; then
		kill -KILL "$SERVER"
		wait "$SERVER" 2>/dev/null || true
	fi
}

# variant NAME: a copy of the program with a build id of its own.
variant() {
	cc -O1 "$WORKLOADS/text_sections.c" -o "$1" -Wl,--build-id="0x$(echo "$1" | sha1sum | cut -c1-40)"
}

stored() {
	"$REP" buildid-cache --list | awk '{ sub(/.*\//, "", $2); print $2 }' | paste -sd ' '
}

# OpenSSL, which the client library loads, never frees the state of a thread that outlives main().
beside_server() {
	nsenter --target "$SERVER" --user --net --preserve-credentials \
		env LSAN_OPTIONS=detect_leaks=0 no_proxy=127.0.0.1 DEBUGINFOD_URLS="${URLS-$URL}" "$@"
}

# Serves ./served, in a network namespace that has only its loopback.
start_server() {
	require debuginfod ip nsenter
	unshare -rn true || skip "cannot make a network namespace"
	unshare -rn sh -c 'ip link set lo up && exec debuginfod -v -p 8002 -d :memory: -F served' >server.log 2>&1 3>&- &
	SERVER=$!
	for _ in $(seq 300); do
		if grep -q 'started http server' server.log &&
			beside_server DEBUGINFOD_CACHE_PATH="$(mktemp -d -p .)" debuginfod-find debuginfo "$ID" >/dev/null 2>&1; then
			return
		fi
		sleep 0.1
	done
	fail "debuginfod did not start: $(<server.log)"
}

@test "buildid-list gives each id, and whether its binary is here" {
	assert_equal "$("$REP" buildid-list)" "$ID $PWD/text_sections (found, with debug information)"
	split_debug text_sections debug/text_sections.debug
	assert_equal "$("$REP" buildid-list -i - <perf.data)" "$ID $PWD/text_sections (found)"
	variant text_sections
	assert_equal "$("$REP" buildid-list)" "$ID $PWD/text_sections (missing)"
	assert_equal "$("$REP" buildid-list --debug-dir debug)" "$ID $PWD/text_sections (found, debug file only)"
}

@test "buildid-list prints the id of a binary" {
	assert_equal "$("$REP" buildid-list -i text_sections)" "$ID"
}

@test "buildid-list agrees with perf on perf's recording" {
	require_recording
	require_perf
	build_workload split
	"${PERFS[0]}" record -q -N -e cpu-clock -o perf.data ./split 0.05
	assert_equal "$("$REP" buildid-list | awk '{ print $1, $2 }' | sort)" "$("${PERFS[0]}" buildid-list -i perf.data | awk '{ print $1, $2 }' | sort)"
	assert_contains "$("$REP" buildid-list --with-hits)" "$(build_id_of split) $PWD/split (found"
}

@test "a stored binary names a recording after the original has been overwritten" {
	"$REP" buildid-cache --add text_sections
	assert_contains "$("$REP" buildid-cache --list)" "$ID $PWD/text_sections"
	: >text_sections
	assert_names in_text
	"$REP" buildid-cache --remove "${ID^^}"
	assert_names '?'
}

@test "adding a recording stores its binaries with their debug files" {
	split_debug text_sections text_sections.debug
	"$REP" buildid-cache --add perf.data
	rm text_sections*
	assert_names in_text
}

@test "a stripped copy does not replace the whole binary" {
	"$REP" buildid-cache --add text_sections
	strip text_sections
	"$REP" buildid-cache --add text_sections
	assert_names in_text
}

@test "entries are removed by file, by path and all at once" {
	variant a
	variant b
	"$REP" buildid-cache --add a,b --add text_sections
	assert_equal "$(stored)" 'text_sections b a'
	"$REP" buildid-cache --remove b
	variant c
	mv c a
	"$REP" buildid-cache --add a
	assert_equal "$(stored)" 'a text_sections a'
	"$REP" buildid-cache --purge a
	assert_equal "$(stored)" text_sections
	"$REP" buildid-cache --purge-all
	assert_equal "$(stored)" ''
}

@test "what cannot be added or removed is named, and the rest is done" {
	cc "$WORKLOADS/text_sections.c" -o anonymous -Wl,--build-id=none
	run -1 "$REP" buildid-cache --add anonymous,absent,text_sections --remove 1234
	assert_contains "$output" "anonymous' has no build id"
	assert_contains "$output" "'absent': No such file"
	assert_contains "$output" "nothing for '1234'"
	assert_equal "$(stored)" text_sections
}

@test "the size limit lasts, and drops what was used least recently" {
	variant a
	variant b
	"$REP" buildid-cache --max-size $(($(stat -c %s text_sections) + $(stat -c %s a) + 100)) --add text_sections,a
	rm text_sections
	assert_names in_text
	"$REP" buildid-cache --add b
	assert_equal "$(stored)" 'b text_sections'
	run -1 "$REP" buildid-cache --max-size 1K --add a
	assert_contains "$output" "does not fit the store's limit"
	assert_equal "$(stored)" ''
}

@test "pruning removes what an interrupted writer left" {
	"$REP" buildid-cache --add text_sections
	entry=$(by_id "$HOME/.cache/rep/store-1" text_sections)
	touch "$entry/debug.A1B2C3"
	mkdir "${entry}00"
	"$REP" buildid-cache --prune
	assert_equal "$(cd "$entry/.." && echo */*)" "${ID:2}/elf ${ID:2}/origin"
	[ ! -e "${entry}00" ]
}

@test "several processes change and read the store at once" {
	variant a
	"$REP" buildid-cache --add text_sections
	mv text_sections moved
	writers=()
	for _ in 1 2 3 4 5 6; do
		"$REP" buildid-cache --add a,moved --prune &
		writers+=($!)
	done
	assert_names in_text
	for writer in "${writers[@]}"; do wait "$writer"; done
	assert_equal "$(stored)" 'text_sections a'
	cmp a "$(by_id "$HOME/.cache/rep/store-1" a)/elf"
}

@test "debuginfod is asked only when DEBUGINFOD_URLS is set" {
	mkdir served
	mv text_sections served
	start_server
	assert_contains "$(URLS='' beside_server "$REP" buildid-list)" missing
	[ ! -e "$HOME/.cache/debuginfod_client" ]
	assert_contains "$(beside_server "$REP" --stdio)" in_text
}

@test "a server that never answers costs one time-out and one line" {
	mkdir served
	mv text_sections served
	start_server
	kill -STOP "$SERVER"
	run -0 --separate-stderr beside_server DEBUGINFOD_TIMEOUT=1 timeout 60 "$REP" --stdio
	refute_contains "$output" in_text
	# shellcheck disable=SC2154 # run sets it
	assert_equal "$(grep -c "no answer from $URL within 1 s" <<<"$stderr")" 1
}

@test "no server is asked for a kernel that has no sample" {
	local kernel=0123456789abcdef0123456789abcdef01234567
	mkdir served
	mv text_sections served
	start_server
	# shellcheck disable=SC2046 # addresses outside the kernel, and enough of them to leave the time to ask
	sample_at '[kernel.kallsyms]_text' $kernel ffffffff81000000 $(seq 50000)
	beside_server "$REP" diff perf.data perf.data >/dev/null
	refute_contains "$(<server.log)" $kernel
	run -0 "$REP" diff --vmlinux served/text_sections perf.data perf.data
	refute_contains "$output" "--vmlinux is not used"
	sample_at '[kernel.kallsyms]_text' $kernel ffffffff81000000 ffffffff81000010
	beside_server "$REP" diff perf.data perf.data >/dev/null
	assert_contains "$(<server.log)" $kernel
}
