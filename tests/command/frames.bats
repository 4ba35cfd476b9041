#!/usr/bin/env bats
# Inline frames and lines, from each form that DWARF comes in.

load helpers
load naming

setup_file() {
	build_sample_at
}

setup() {
	enter_test_folder
	require_x86_64
	WHOLE="innermost $(line_of 'the store') middle $(line_of 'the inner call') holder $(line_of 'the outer call')"
	BARE="holder $(line_of 'the store')"
}

# The sample's frames as "FUNCTION LINE ...".
frames() {
	timeout 20 "$REP" script -F ip,sym,srcline "$@" 2>messages |
		sed -n 's/.*inline_chain\.c:\([0-9]*\).*/\1/p; s/^\t *[0-9a-f]* \([a-z_]*\).*/\1/p' | paste -sd ' '
}

# build COMPILER FLAG...: behind another unit, so that nothing in the one that is sampled starts at offset 0.
build() {
	local compiler=$1
	shift
	rm -f ./*.dwo
	"$compiler" -O2 -g -Dmain=other_main -Dsink=other_sink -c "$WORKLOADS/text_sections.c" "$@"
	"$compiler" -O2 -g -c "$WORKLOADS/inline_chain.c" "$@"
	"$compiler" -O2 -g -Wno-unused-command-line-argument text_sections.o inline_chain.o -o program "$@"
	sample_the_store program
}

@test "gcc and clang, DWARF 4 and 5, whole and split, in one section and in many" {
	require gcc clang
	for compiler in gcc clang; do
		for version in -gdwarf-4 -gdwarf-5; do
			for form in '' -gsplit-dwarf '-gsplit-dwarf -ffunction-sections' '-gsplit-dwarf -O1'; do
				echo "$compiler $version $form"
				# shellcheck disable=SC2086 # a form is any number of flags
				build $compiler $version $form
				assert_equal "$(frames)" "$WHOLE"
			done
		done
	done
}

@test "a file's path starts with the folder of its unit, also where that is relative" {
	mkdir -p tree/part/below
	cp "$WORKLOADS"/{inline_chain.c,spin.h} tree/part/below
	for version in -gdwarf-4 -gdwarf-5; do
		(cd tree/part && cc -O2 $version -fdebug-prefix-map="${PWD%/*}=." below/inline_chain.c -o ../../program)
		sample_the_store program
		assert_contains "$("$REP" script -F ip,sym,srcline --full-source-path)" ' ./part/below/inline_chain.c:'
	done
}

@test "link-time optimization" {
	require gcc clang ld.lld
	build gcc -flto
	assert_equal "$(frames)" "$WHOLE"
	build clang -flto -fuse-ld=lld -Wno-unused-command-line-argument
	assert_equal "$(frames)" "$WHOLE"
}

@test "32-bit and big-endian DWARF" {
	require clang ld.lld
	for target in i386-linux-gnu aarch64_be-linux-gnu powerpc-linux-gnu; do
		clang --target=$target -O2 -g -gz -fuse-ld=lld -nostdlib -static -Wl,-e,main "$WORKLOADS/inline_chain.c" -o program
		sample_functions program holder
		assert_equal "$(frames)" "holder $(($(line_of 'void holder') + 1))"
	done
}

@test "a unit is found without .debug_aranges" {
	build cc
	objcopy --remove-section .debug_aranges program
	assert_equal "$(frames)" "$WHOLE"
}

@test "compressed debug sections" {
	build cc
	mv program plain
	for codec in zlib zlib-gnu zstd; do
		objcopy --compress-debug-sections=$codec plain program || skip "objcopy lacks $codec"
		assert_equal "$(frames)" "$WHOLE"
	done
}

@test "a .dwp package" {
	require clang llvm-dwp
	for version in -gdwarf-4 -gdwarf-5; do
		build clang $version -gsplit-dwarf
		llvm-dwp -e program -o program.dwp
		rm ./*.dwo
		assert_equal "$(frames)" "$WHOLE"
	done
}

@test "a .dwo file that is stale or no file costs only the inline frames, and is named" {
	build cc -gsplit-dwarf
	cp text_sections.dwo inline_chain.dwo
	assert_equal "$(frames)" "$BARE"
	rm inline_chain.dwo
	mkfifo inline_chain.dwo
	assert_equal "$(frames)" "$BARE"
	assert_contains "$(<messages)" "no matching inline_chain.dwo"
}

@test "dwz, with the shared file at its path or in --debug-dir, and never a FIFO" {
	require dwz gcc
	for form in --dwarf-5 --no-import-optimize; do
		build gcc
		cp program twin
		dwz $form -m "$PWD/shared.debug" program twin
		assert_equal "$(frames)" "$WHOLE"
	done
	mkdir debug
	mv shared.debug debug
	mkfifo shared.debug
	assert_equal "$(frames --debug-dir debug)" "$WHOLE"
	assert_contains "$(frames)" holder
}

@test "a separate debug file, even without its binary" {
	build cc
	split_debug program "$(by_id debug program).debug"
	assert_equal "$(frames --debug-dir debug)" "$WHOLE"
	rm program
	assert_equal "$(frames --debug-dir debug)" "$WHOLE"
}

@test "code that the linker discarded lends its frames to nothing" {
	{
		echo 'extern volatile int sink; static inline __attribute__((always_inline)) void ghost(void) {'
		seq -f 'sink = %g;' 1000
		echo '} void unused(void) { ghost(); }'
	} >unused.c
	cc -O2 -g -ffunction-sections -Wl,--gc-sections "$WORKLOADS/inline_chain.c" unused.c -o program
	sample_the_store program
	assert_equal "$(frames)" "$WHOLE"
}

@test "code that the linker discarded lends its lines to nothing in its own unit" {
	{
		cat "$WORKLOADS/inline_chain.c"
		printf '#line 1000\nvoid unused(void) {\n%s\n}\n' "$(seq -f 'sink = %g;' 1000)"
	} >inline_chain.c
	cc -O2 -g -I"$WORKLOADS" -ffunction-sections -Wl,--gc-sections inline_chain.c -o program
	sample_the_store program
	assert_equal "$(frames)" "innermost ${WHOLE#innermost * }"
}

@test "a lambda, which gcc describes inside another function" {
	require g++
	g++ -O2 -g -x c++ - -o program <<-EOF
		#define main unused_main
		#define holder unused_holder
		#include "$WORKLOADS/inline_chain.c"
		#undef main
		int main() { [](int n) __attribute__((noinline)) { middle(n); }(sink); }
	EOF
	address=$(objdump -d program | awk '/>:$/ { inside = /Ul/ } inside && /0x1234567/ { sub(/:/, "", $1); print $1; exit }')
	sample_at "$PWD/program" "$(build_id_of program)" "$(file_offset_of program "$address")"
	assert_contains "$(frames)" "${WHOLE% holder*} main"
}
