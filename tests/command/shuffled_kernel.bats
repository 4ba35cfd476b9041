#!/usr/bin/env bats
# A kernel that shuffles its functions at boot. Linking the same code in another order gives its kallsyms.

load helpers
load naming

SOURCE=$WORKLOADS/probed/kernel.c

setup_file() {
	build_sample_at
}

# link_kernel FILE ADDRESS FUNCTION...
link_kernel() {
	local file=$1 address=$2
	shift 2
	echo "SECTIONS { . = $address; _text = .; .head : { LONG(0) } $(for name; do
		echo ".text.$name ALIGN(64) : { *(.text.$name) }"
	done) _etext = .; . = ALIGN(4096); .bss : { *(.bss) } .data..percpu : { *(.data..percpu) } }" >script
	ld --build-id --no-warn-rwx-segments -e alpha -T script kernel.o -o "$file"
}

setup() {
	enter_test_folder
	cc -O2 -g -ffunction-sections -fcf-protection=none -fno-asynchronous-unwind-tables -c "$SOURCE" -o kernel.o
	link_kernel vmlinux 0xffffffff81000000 alpha beta delta
	link_kernel booted 0xffffffff9a000000 delta alpha beta
	nm -n booted >kallsyms
}

@test "each function is matched to vmlinux by its own symbol, with its lines and inline frames" {
	local name line
	for name in alpha beta delta; do
		line=$(grep -n "in $name" "$SOURCE" | cut -d: -f1)
		sample_at '[kernel.kallsyms]_text' "$(build_id_of vmlinux)" ffffffff9a000000 "$(address_of booted $name)"
		assert_names $name --kallsyms kallsyms --vmlinux vmlinux
		assert_contains "$("$REP" --stdio -s srcline --kallsyms kallsyms --vmlinux vmlinux)" "kernel.c:$line"
	done
	assert_contains "$("$REP" annotate --stdio --kallsyms kallsyms --vmlinux vmlinux delta)" 'sink = 4'
}

@test "a probe is defined by its own symbol, not by its distance from _text" {
	assert_equal "$("$REC" probe -k vmlinux -D beta -D inlined)" $'p:probe/beta beta+0\np:probe/inlined delta+0'
	require_root
	run -1 "$REC" probe -k vmlinux beta
	assert_contains "$output" "is not the running kernel"
}

@test "a per-CPU variable is not read from its address, which is only an offset" {
	assert_equal "$("$REC" probe -k vmlinux -D 'beta sink')" 'p:probe/beta beta+0 sink=@sink+0:s32'
	run -1 "$REC" probe -k vmlinux -D 'beta per_cpu'
	assert_contains "$output" "a probe cannot read"
}

@test "the byte before a function, where an interrupted caller is looked up, is not its preamble's" {
	printf 'ffffffff9a000%s T %s\n' 000 _text 100 __pfx_caught 110 caught 200 __cfi_next 210 next 300 _etext >kallsyms
	sample_at '[kernel.kallsyms]_text' "$(build_id_of vmlinux)" ffffffff9a000000 ffffffff9a00010f
	assert_names caught --kallsyms kallsyms
	"$REP" archive --names-only --kallsyms kallsyms -o named.data
	assert_names caught -i named.data
	sample_at '[kernel.kallsyms]_text' "$(build_id_of vmlinux)" ffffffff9a000000 ffffffff9a000200
	assert_names __cfi_next --kallsyms kallsyms
}
