# For tests that need the distribution's kernel. A boot is slow, so all the tests of a file share one:
#
#	load helpers
#	load guest
#
#	guest_prepare() { build_workload split; }		# optional; runs here, before the boot
#	guest_main() { step record "$REC" -- ./split; }		# runs in the guest, as root
#
#	@test "it records" {
#		guest_result record				# sets $status, $output and $stderr
#		assert_equal "$status" 0
#	}
#
# Both functions run in $GUEST_FOLDER, which keeps what they write. The guest has every function whose name starts
# with guest_, and REC, REP, ROOT, BUILD and WORKLOADS.
# shellcheck disable=SC2034 # the variables are for the tests that load this file

GUEST_FOLDER=$BATS_FILE_TMPDIR/guest

# step NAME COMMAND...: runs a command in the guest, and keeps its result for guest_result.
step() {
	local name=$1
	shift
	"$@" >"$GUEST_FOLDER/results/$name.out" 2>"$GUEST_FOLDER/results/$name.err"
	echo $? >"$GUEST_FOLDER/results/$name.status"
}

# Sets GUEST_RELEASE, or skips the test.
require_guest() {
	local status=0
	GUEST_RELEASE=$("$ROOT/scripts/in-guest" --release 2>"$BATS_TEST_TMPDIR/no-guest") || status=$?
	[ "$status" != 77 ] || skip "$(tail -n 1 "$BATS_TEST_TMPDIR/no-guest")"
	[ "$status" = 0 ] || fail "$(<"$BATS_TEST_TMPDIR/no-guest")"
}

print_guest_script() {
	local functions
	mapfile -t functions < <(compgen -A function guest_)
	declare -p REC REP ROOT BUILD WORKLOADS GUEST_FOLDER
	declare -f step "${functions[@]}"
	echo 'guest_main; true'
}

# Boots for the first test of the file that asks.
guest_boot() {
	require_guest
	if mkdir "$GUEST_FOLDER" 2>/dev/null; then
		cd "$GUEST_FOLDER" || return
		mkdir results
		if declare -F guest_prepare >/dev/null; then guest_prepare; fi
		print_guest_script >script
		"$ROOT/scripts/in-guest" bash script 3>&-
		cd "$BATS_TEST_TMPDIR" || return
	fi
}

guest_result() {
	local result=$GUEST_FOLDER/results/$1
	guest_boot
	[ -s "$result.status" ] || fail "the guest did not finish the step '$1'"
	status=$(<"$result.status") output=$(<"$result.out") stderr=$(<"$result.err")
	printf '%s\n' "step $1: status $status" "$output" "$stderr" # shown if the test fails
}
