# What every command test shares. Each test runs in an empty folder of its own, with a home of its own.
# shellcheck disable=SC2034 # the variables are for the tests that load this file

bats_require_minimum_version 1.5.0

ROOT=$(realpath "$BATS_TEST_DIRNAME/../..")
BUILD=$(cd "$ROOT" && realpath -m "${BUILD:-build}")
REC=$BUILD/rec
REP=$BUILD/rep
WORKLOADS=$ROOT/tests/workloads
FIXTURES=$ROOT/tests/fixtures
# Exported because each test changes HOME.
export PEERS=${PEERS:-$HOME/.cache/perf-peers}
export CORPUS=${CORPUS:-$ROOT/../shared/corpus}
export GUEST=${GUEST:-$HOME/.cache/rec-guest}

enter_test_folder() {
	cd "$BATS_TEST_TMPDIR" || return
	export HOME=$BATS_TEST_TMPDIR/home
	mkdir -p "$HOME"
	unset XDG_CACHE_HOME DEBUGINFOD_URLS
}

setup() {
	enter_test_folder
}

fail() {
	echo "$*" >&2
	return 1
}

require() {
	local program
	for program; do
		command -v "$program" >/dev/null || skip "$program is not installed"
	done
}

require_root() {
	[ "$(id -u)" = 0 ] || skip "needs root"
}

require_x86_64() {
	[ "$(uname -m)" = x86_64 ] || skip "its code, or what it expects, is for x86-64"
}

require_btf() {
	[ -r /sys/kernel/btf/vmlinux ] || skip "this kernel has no BTF"
}

require_mount_namespace() {
	unshare --mount true || skip "cannot make a mount namespace"
}

require_corpus() {
	[ -f "$CORPUS/MANIFEST.tsv" ] || skip "no corpus in $CORPUS"
}

# require_knocks [FLAG...]: builds ./knock, and sets KNOCK to the tracepoint that it hits.
require_knocks() {
	require_root
	KNOCK=syscalls:sys_enter_sched_rr_get_interval
	[ "$("$REC" list --raw-dump $KNOCK)" = "$KNOCK " ] || skip "this kernel has no system call tracepoints"
	build_workload knock "$@"
}

# For tests that record their own commands, which any user may do unless the kernel forbids it.
require_recording() {
	[ "$(id -u)" = 0 ] || [ "$(cat /proc/sys/kernel/perf_event_paranoid)" -le 2 ] ||
		skip "kernel.perf_event_paranoid forbids recording"
}

# Sets PERFS to the perfs at hand, oldest first, and PERF to the newest.
require_perf() {
	PERFS=()
	if perf --version >/dev/null 2>&1; then PERFS+=("$(command -v perf)"); fi
	if [ -x "$PEERS/bin/perf-new" ]; then PERFS+=("$PEERS/bin/perf-new"); fi
	[ ${#PERFS[@]} -gt 0 ] || skip "perf is not installed"
	PERF=${PERFS[-1]}
}

# For output that changed between releases, where we follow the newest.
require_new_perf() {
	require_perf
	[ -x "$PEERS/bin/perf-new" ] || skip "no perf-new in $PEERS/bin"
}

# build_workload NAME [FLAG...]: compiles tests/workloads/NAME.c to ./NAME.
build_workload() {
	local name=$1
	shift
	"${WORKLOAD_CC:-cc}" -O2 -g -pthread "$WORKLOADS/$name.c" -o "$name" "$@"
}

# eventually COMMAND...: waits until it succeeds.
eventually() {
	local deadline=$((SECONDS + 60))
	until "$@" >/dev/null 2>&1; do
		[ "$SECONDS" -lt "$deadline" ] || fail "never came true: $*" || return
		sleep 0.02
	done
}

assert_equal() {
	[ "$1" = "$2" ] || fail "expected '$2', got '$1'"
}

assert_contains() {
	[[ $1 == *"$2"* ]] || fail "expected '$2' in:"$'\n'"$1"
}

refute_contains() {
	[[ $1 != *"$2"* ]] || fail "did not expect '$2' in:"$'\n'"$1"
}

assert_between() {
	awk -v value="$1" -v low="$2" -v high="$3" 'BEGIN { exit !(value != "" && value + 0 >= low && value + 0 <= high) }' ||
		fail "expected $2 to $3, got '$1'"
}

# share_of SYMBOL [OPTION...]: the percentage of self time that rep gives SYMBOL.
share_of() {
	local symbol=$1
	shift
	"$REP" --stdio -q --no-children -g none -F overhead,sym -t '|' "$@" |
		awk -F '|' -v symbol="$symbol" '{ sub(/ +$/, "", $2) } substr($2, 5) == symbol { sum += $1 } END { print sum + 0 }'
}
