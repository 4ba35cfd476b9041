#!/usr/bin/env bats
# The names that a recording carries.

load helpers
load recording
load elsewhere

@test "a report elsewhere is byte for byte that from the binaries, in a file, compressed and in a pipe" {
	build_split app
	"$REC" -q -g -o plain.data ./app 0.1
	"$REC" -q -g -z -o packed.data ./app 0.1
	"$REC" -q -g -o - ./app 0.1 >pipe.data
	for file in plain.data packed.data pipe.data; do
		views "$REP" -i $file >home.txt
		views elsewhere -i $file | cmp - home.txt
		grep -q 'spin (inlined)' home.txt
		grep -q 'spin.h:[1-9]' home.txt
		assert_perfs_agree $file
	done
	assert_contains "$(functions_in -i - < <(cat pipe.data))" "app_hot (app)"
}

@test "embedded names are the ones that the binaries give" {
	build_split app
	"$REC" -q -g --symbols=none sh -c './app 0.1; ls -lR /usr/include >/dev/null'
	"$REP" archive -q --names-only -o named.data
	views "$REP" >home.txt
	views elsewhere -i named.data | cmp - home.txt
}

@test "--symbols chooses less, and rep adds what it finds better" {
	build_split app
	"$REC" -q -g --symbols=names ./app 0.1
	assert_contains "$(functions_in)" "app_hot (app)"
	refute_contains "$(functions_in)" "(inlined)"
	assert_contains "$("$REP" script)" "spin+"

	"$REC" -q -g --symbols=none ./app 0.1
	refute_contains "$(functions_in)" app_hot
	assert_contains "$(elsewhere --stdio 2>&1 >/dev/null)" "$(readelf -n app | awk '/Build ID/ { print $3 }')"

	mkdir debug
	cp app debug/app
	strip app
	"$REC" -q ./app 0.1
	refute_contains "$(functions_in)" app_hot
	assert_contains "$(functions_in --debug-dir debug)" "app_hot (app)"
}

@test "builds that replace each other at one path keep their own names" {
	for id in sha1 none; do
		for name in first second third; do build_split $name -Wl,--build-id=$id; done
		cp first app
		"$REC" -q -g sh -c './app 0.15; cp second app; ./app 0.15; mv third app; ./app 0.15; rm app'
		run functions_in
		for name in first second third; do assert_contains "$output" "${name}_hot (app)"; done
		for name in first second third; do assert_between "$(share_of ${name}_hot)" 10 30; done
		assert_perfs_agree
	done
}

@test "a file without a build id is known by its content" {
	build_split app -Wl,--build-id=none
	build_split other -Wl,--build-id=none
	"$REC" -q --symbols=none ./app 0.1
	cp app copy
	rm app
	cp copy app
	assert_between "$(share_of app_hot)" 40 80
	cat other >app
	assert_equal "$(share_of other_hot)" 0
	assert_contains "$("$REP" --stdio 2>&1 >/dev/null)" "has changed since it was recorded"
}

@test "a process that ran already gets its build id, in its mapping and in the header" {
	build_split app
	id=$(readelf -n app | awk '/Build ID/ { print $3 }')
	start ./app 60
	eventually grep -q libc "/proc/$PID/maps"
	rm app
	"$REC" -q -p "$PID" -- sleep 0.3
	assert_contains "$("$REP" script --show-mmap-events)" "<$id>"
	assert_contains "$(functions_in)" app_hot
	require_perf
	assert_contains "$("$PERF" buildid-list)" "$id"
}

@test "a program from a memfd is named and unwound" {
	build_workload from_memory
	for id in sha1 none; do
		build_split app -Wl,--build-id=$id
		"$REC" -q -g ./from_memory app 0.2
		run functions_in
		assert_contains "$output" app_hot
		assert_contains "$output" "main (/memfd:program"
	done
}

@test "a container that has gone is named, from the debug file in its own mounts" {
	require_root
	require_mount_namespace
	build_split app -static
	objcopy --only-keep-debug app app.debug
	objcopy --strip-all --add-gnu-debuglink=app.debug app
	mkdir root
	"$REC" -q -g unshare -m -p -f sh -c 'mount -t tmpfs none root && mkdir root/opt && mount -t tmpfs none root/opt &&
		mv app app.debug root/opt && exec chroot root /opt/app 0.2'
	run functions_in
	assert_contains "$output" "app_hot (app)"
	assert_contains "$output" "main (app)"
}

@test "JIT code is named after its files have gone, by time where an address is reused" {
	require_x86_64
	build_workload jit
	for kind in map dump; do
		"$REC" -q -g ./jit $kind >written
		xargs rm <written
		assert_between "$(share_of first_code)" 12 38
		assert_between "$(share_of second_code)" 55 88
	done
	assert_contains "$(elsewhere script -F +srcline)" script.toy:20
}

@test "a JIT in a container that has gone is named from its own /tmp, by its own pid" {
	require_x86_64
	require_root
	require_mount_namespace
	build_workload jit -static
	mkdir -p root/tmp
	mv jit root
	"$REC" -q unshare -m -p -f sh -c 'mount -t tmpfs none root/tmp && exec chroot root /jit map'
	assert_between "$(share_of second_code)" 50 88
}

@test "the kernel, the vdso and pointers in tracepoints are named elsewhere" {
	require_tracepoints
	cat >clock.c <<-'END'
		#include <time.h>
		int main(void) { for (struct timespec now; clock() < 100000;) for (int i = 0; i < 20; i++) clock_gettime(CLOCK_MONOTONIC, &now); }
	END
	cc -O2 clock.c -o clock
	"$REC" -q -g -e cpu-clock -e timer:hrtimer_start sh -c './clock; sleep 0.01'
	elsewhere script >far.txt
	"$REP" script | cmp - far.txt
	grep -q 'do_syscall_64\|el0_svc' far.txt
	grep -q 'clock_gettime.*\[vdso\]' far.txt
	grep -q 'function=hrtimer_wakeup' far.txt
}

@test "a BPF program that has gone is named elsewhere, in each rotated file" {
	require_root
	build_workload bpf_spin
	./bpf_spin && [ "$(cat /proc/sys/net/core/bpf_jit_enable)" != 0 ] || skip "the kernel compiles no BPF programs"
	"$REC" -q -g -e cpu-clock --switch-output=200ms -- ./bpf_spin 0.5
	for file in perf.data.2*; do
		functions_in -i "$file" | grep -m 1 '^bpf_prog_[0-9a-f]*_spinner ' || true
	done >named
	assert_between "$(wc -l <named)" 2 1000
}

@test "a recording of the first release reads as it did then" {
	views elsewhere -i "$FIXTURES/names-v1.data" >views.txt
	run elsewhere export -q --format folded -i "$FIXTURES/names-v1.data"
	assert_equal "$output" "$(cat "$FIXTURES/names-v1.folded")"
	grep -q 'spin.h:[1-9]' views.txt
}

@test "a 32-bit program's system calls are named and unwound through its own vdso" {
	cat >narrow.c <<-'END'
		__attribute__((noipa)) void call(void *entry) { int number = 20; __asm__ volatile("call *%1" : "+a"(number) : "r"(entry)); }
		__attribute__((noipa)) void work(long *stack)
		{
			for (stack += stack[0] + 2; *stack++;) {} /* past the environment */
			while (*stack != 32) stack += 2; /* AT_SYSINFO */
			for (int i = 0; i < 1500000; i++) call((void *)stack[1]);
		}
		__asm__(".text; .globl _start; _start: .cfi_startproc; .cfi_undefined %eip; push %esp; call work;"
			"mov $1, %eax; xor %ebx, %ebx; int $0x80; .cfi_endproc");
	END
	cc -m32 -O2 -static -nostdlib -fno-pie narrow.c -o narrow && ./narrow || skip "cannot run 32-bit x86 programs"
	"$REC" -q -g ./narrow
	assert_contains "$(elsewhere export -q --format folded)" "_start;work;call;__kernel_vsyscall"
}
