#!/usr/bin/env bats
# rep annotate.

load helpers
load naming

setup_file() {
	build_sample_at
}

# Two thirds of the period at the inlined store, and one at the start of its function.
sampled_program() {
	local store start
	require_x86_64
	mkdir -p src
	cp -p "$WORKLOADS/inline_chain.c" src
	cc -O2 -g "$PWD/src/inline_chain.c" -o program
	store=$(objdump -d --no-show-raw-insn program | awk '/0x1234567/ { sub(/:/, "", $1); print $1; exit }')
	store=$(file_offset_of program "$store")
	start=$(file_offset_of program "$(address_of program holder)")
	sample_at "$PWD/program" "$(build_id_of program)" "$store" "$start" "$store"
}

# The addresses of the instructions in a listing, ours or objdump's.
addresses() {
	sed -n 's/^\( *[0-9.]* :\)\? *\([0-9a-f]\+\):\s.*/\2/p'
}

@test "instructions and source lines get their shares" {
	sampled_program
	run -0 "$REP" annotate --stdio -q holder
	assert_contains "$output" "Disassembly of program for cpu-clock"
	grep -E '^ +66\.67 : +[0-9a-f]+: +movl +.0x1234567' <<<"$output"
	grep -E "^ +66\.67 +inline_chain.c:$(line_of 'the store') +sink = 0x1234567;" <<<"$output"
	grep -E 'call.* <before>$' <<<"$output"
	grep -E 'j[a-z]+ .* <holder\+0x[0-9a-f]+>$' <<<"$output"
	refute_contains "$output" note:
	assert_equal "$(addresses <<<"$output")" "$(objdump -d --no-show-raw-insn --disassemble=holder program | addresses)"
}

@test "counts, Intel syntax and raw bytes" {
	sampled_program
	run -0 "$REP" annotate -q -n -M intel --asm-raw --no-source -s holder
	grep -E '^ +2 : .* 67 45 23 01 +mov +dword ptr .*, 0x1234567' <<<"$output"
	refute_contains "$output" inline_chain.c
}

@test "moved sources are found by --source-prefix, and CRLF changes nothing" {
	sampled_program
	expected=$("$REP" annotate -q holder)
	mkdir moved
	sed 's/$/\r/' src/inline_chain.c >moved/inline_chain.c
	touch -r src/inline_chain.c moved/inline_chain.c
	rm -r src
	assert_contains "$("$REP" annotate -q holder)" "src/inline_chain.c was not found; --source-prefix"
	assert_equal "$("$REP" annotate -q --source-prefix "$PWD/sr=wrong" --source-prefix "$PWD/src/=moved" holder)" "$expected"
}

@test "a source that is newer than the build is pointed out" {
	sampled_program
	touch -d '+1 minute' src/inline_chain.c
	assert_contains "$("$REP" annotate -q holder)" "inline_chain.c is newer than the build"
}

@test "a name that is mistyped or inlined leads to the right one" {
	sampled_program
	run -1 "$REP" annotate holdr
	assert_contains "$output" "did you mean 'holder'?"
	run -1 "$REP" annotate innermost
	assert_contains "$output" "'innermost' was inlined; annotate a function that holds it, such as 'holder'"
}

@test "a C++ function is found with its signature or without" {
	sampled_program
	objcopy --redefine-sym holder=_ZN5space6holderEi program
	for name in space::holder 'space::holder(int)' _ZN5space6holderEi; do
		assert_contains "$("$REP" annotate -q "$name")" '<space::holder(int)>:'
	done
}

@test "without the binary it says which build id is lacking" {
	sampled_program
	id=$(build_id_of program)
	split_debug program debug/program.debug
	rm program
	run -1 "$REP" annotate --debug-dir debug holder
	assert_contains "$output" "cannot annotate 'holder' in program: build id $id was not found"
}

@test "AArch64 code is shown on any host" {
	require clang ld.lld
	clang --target=aarch64-linux-gnu -O2 -g -fuse-ld=lld -nostdlib -static -Wl,-e,main "$WORKLOADS/inline_chain.c" -o program
	sample_functions program holder
	run -0 "$REP" annotate -q
	grep -E '^ +100\.00 : +[0-9a-f]+: +stp +x29, x30' <<<"$output"
	grep -E ' bl +.* <before>$' <<<"$output"
}

@test "instructions that Capstone lacks do not derail those that follow" {
	require_x86_64
	cc -shared -nostdlib -x assembler - -o program <<-'EOF'
		.type vector, @function
		vector: vpcmpeqb 0x20(%rdi,%rsi), %ymm16, %k1
		kmovd %k1, %eax
		vpternlogd $0xfe, vector(%rip), %ymm18, %ymm19
		vptestnmb %ymm17, %ymm17, %k0
		kortestd %k0, %k1
		vzeroupper
		ret
		.size vector, . - vector
	EOF
	sample_functions program vector
	assert_equal "$("$REP" annotate -q | addresses)" "$(objdump -d --no-show-raw-insn program | addresses)"
}

@test "the kernel's code comes from --vmlinux" {
	build_workload text_sections -no-pie -Wl,--defsym=_text=main
	addresses=()
	for name in _text in_text; do addresses+=("ffffffff8$(address_of text_sections $name | cut -c10-)"); done
	sample_at '[kernel.kallsyms]_text' "$(build_id_of text_sections)" "${addresses[@]}"
	assert_contains "$("$REP" annotate -q --vmlinux text_sections in_text)" 'return sink = value * 3;'
}

@test "a name that no program has is sought in the kernel" {
	sample_at '[kernel.kallsyms]_text' 00112233445566778899aabbccddeeff00112233 ffffffff81000000 ffffffff81000104
	printf 'ffffffff81000%s T %s\n' 000 _text 100 in_kernel 200 _etext >list
	run -1 "$REP" annotate --kallsyms list in_kernel
	assert_contains "$output" "cannot annotate 'in_kernel' in [kernel.kallsyms]: give --vmlinux"
}

@test "JIT code comes from its jitdump" {
	require_x86_64
	require_recording
	build_workload jit
	dump=$("$REC" -q -e cpu-clock ./jit dump)
	run -0 "$REP" annotate -q second_code
	grep -E '^ +100\.00 +script.toy:20$' <<<"$output"
	grep -E ' jne +0x[0-9a-f]+009 <second_code\+0x9>$' <<<"$output"
	rm "$dump"
	run -1 "$REP" annotate second_code
	assert_contains "$output" "no jitdump here holds it"
}
