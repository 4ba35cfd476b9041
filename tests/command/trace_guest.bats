#!/usr/bin/env bats
# rec trace on the distribution's kernel, whose BPF verifier is older and stricter.
load helpers
load guest

guest_prepare() {
	build_workload calls
}

guest_main() {
	step cold "$REC" trace -o - -e openat,execve -- ./calls cold
	step children "$REC" trace -o - -g -e mkdirat -- ./calls children
}

@test "strings are read on the distribution's kernel" {
	guest_result cold
	assert_equal "$status" 0
	assert_contains "$output" 'openat(dfd: CWD, filename: "/dev/null"'
	assert_contains "$output" 'execve(filename: "/bin/true"'
}

@test "children and stacks are followed on the distribution's kernel" {
	guest_result children
	assert_contains "$output" 'pathname: "by-grandchild"'
	assert_contains "$output" " main ("
}
