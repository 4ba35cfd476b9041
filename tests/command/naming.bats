#!/usr/bin/env bats
# From an address to the name of its function.

load helpers
load naming

FUNCTIONS=(in_text in_hot in_unlikely in_own_section in_own_segment main)
ALL=${FUNCTIONS[*]}
NONE='? ? ? ? ? ?'
FAR=-Wl,--section-start=faraway=0x4000000
KERNEL='[kernel.kallsyms]_text'
OTHER_ID=0123456789abcdef0123456789abcdef01234567

setup_file() {
	build_sample_at
}

sampled_program() {
	build_workload text_sections "$@"
	sample_functions text_sections "${FUNCTIONS[@]}"
}

# A program for any target, without its C library.
build_bare() {
	require clang ld.lld
	clang --target="$1" -O2 -g -fuse-ld=lld -nostdlib -Wl,--build-id "$WORKLOADS/text_sections.c" -o text_sections "${@:2}"
}

# Samples the entries that calls_imports calls, whatever the linker made of them.
sample_plt_calls() {
	local address offsets=()
	for address in $("$1" -d --no-show-raw-insn text_sections |
		awk '/<calls_imports>:/ { inside = 1 } /^$/ { inside = 0 } inside && $2 ~ /^(call|bl)/ && !/thunk|calls_imports/ { print $3 }'); do
		offsets+=("$(file_offset_of text_sections "${address#0x}")")
	done
	sample_at "$PWD/text_sections" "$(build_id_of text_sections)" "${offsets[@]}"
}

@test "every executable section is named, with each linker and each kind of output" {
	require ld.lld mold
	for linker in bfd lld mold; do
		for kind in -pie -no-pie -static '-shared -fPIC'; do
			echo "$linker $kind"
			# shellcheck disable=SC2086 # a kind may be two flags
			sampled_program -fuse-ld=$linker $kind -ffunction-sections "$FAR"
			assert_names "$ALL"
		done
	done
}

@test "32-bit and foreign binaries are named" {
	for target in i386-linux-gnu aarch64-linux-gnu aarch64_be-linux-gnu armv7-linux-gnueabihf powerpc-linux-gnu; do
		echo "$target"
		build_bare "$target" -static -Wl,-e,main
		sample_functions text_sections "${FUNCTIONS[@]}"
		assert_names "$ALL"
	done
}

@test "build ids of any length are checked, and a file without one is used by its path" {
	for id in 0x0102030405060708 md5 sha1 none; do
		sampled_program -Wl,--build-id=$id
		assert_names "$ALL"
	done
}

@test "a short build id is found although an old recording padded it" {
	build_workload text_sections -Wl,--build-id=md5
	offset=$(file_offset_of text_sections "$(address_of text_sections in_text)")
	sample_at /gone "$(build_id_of text_sections)00000000" "$offset"
	install -D text_sections "$(by_id "$HOME/.debug" text_sections)/elf"
	assert_names in_text
}

@test "a rebuilt binary is not used, and the message gives both build ids" {
	sampled_program
	recorded=$(build_id_of text_sections)
	build_workload text_sections -Wl,--build-id=0x$OTHER_ID
	assert_names "$NONE"
	assert_contains "$(<messages)" "build id $recorded was not found in $PWD/text_sections, /usr/lib/debug"
	assert_contains "$(<messages)" "has build id $OTHER_ID"
	build_workload text_sections -Wl,--build-id=none
	assert_names "$NONE"
}

@test "without a build id, perf's recording holds the file to its inode" {
	require_recording
	require_perf
	build_workload split -Wl,--build-id=none
	"${PERFS[0]}" record -q -N -e cpu-clock -o perf.data ./split 0.1
	assert_contains "$(names)" sixty
	cp split copy
	mv copy split
	refute_contains "$(names)" sixty
	assert_contains "$(<messages)" "its inode differs"
}

# Builds ./split, and ./successor with other names at other places.
build_two_splits() {
	build_workload split -Dsixty=renamed -Dthirty=renamed_too -falign-functions=256
	mv split successor
	build_workload split
}

# processes_in SYMBOL: how many processes were sampled in it.
processes_in() {
	"$REP" script -G -F pid,ip,sym --no-inline 2>messages | awk -v name="$1" '$3 ~ name { print $1 }' | sort -u | wc -l
}

@test "a file that replaced another while perf recorded lends it no names, and a later copy does" {
	require_recording
	require_perf
	[ "$(stat -c %W .)" != 0 ] || skip "this file system keeps no birth times"
	build_two_splits
	"${PERFS[0]}" record -q -N -e cpu-clock -o perf.data sh -c './split 0.1; cp successor new; mv new split; ./split 0.1'
	assert_equal "$(processes_in renamed)" 1
	assert_contains "$(<messages)" "no names for split"
	"${PERFS[0]}" record -q -N -e cpu-clock -o perf.data sh -c 'cp successor new; mv new split; ./split 0.1'
	assert_equal "$(processes_in renamed)" 1
	cp split copy
	mv copy split
	assert_equal "$(processes_in renamed)" 1
}

@test "of two files that perf saw at one path, only the one that is here is named" {
	require_root
	require_perf
	require_mount_namespace
	build_two_splits
	# perf reads the container's file only if the container is still there at the end.
	# shellcheck disable=SC2016 # for the inner shell
	"${PERFS[0]}" record -q -N -e cpu-clock -o perf.data sh -c './split 0.1
		unshare --mount sh -c "mount --bind successor split; exec ./split 30" & echo $! >pid; sleep 0.3' 3>&-
	kill "$(<pid)"
	assert_equal "$(processes_in sixty)" 1
}

@test "a container's program is named from its own root while it runs, and not once it has gone" {
	require_root
	require_mount_namespace
	build_two_splits
	mv split inside
	mkdir root
	unshare -m sh -c 'mount -t tmpfs none root && mv inside root/split && exec root/split 30' 3>&- &
	local pid=$!
	until [[ $(readlink "/proc/$pid/exe") = */root/split ]]; do sleep 0.05; done
	"$REC" -q --symbols=none -p "$pid" -- sleep 0.3
	cp successor root/split

	local running
	running=$(processes_in sixty)
	kill "$pid"
	wait "$pid" || true
	assert_equal "$running" 1
	assert_equal "$(processes_in sixty)" 0
	assert_equal "$(processes_in renamed)" 0
}

@test "what is no whole binary costs only the names" {
	sampled_program
	mv text_sections whole
	head -c 4200 whole >text_sections
	assert_names "$NONE"
	assert_contains "$(<messages)" "is cut short"
	rm text_sections
	mkfifo text_sections
	assert_names "$NONE"
	assert_contains "$(<messages)" "is no regular file"
	ln -sf whole text_sections
	assert_names "$ALL"
}

@test "a stripped library keeps the names in .dynsym, and lends them to nothing else" {
	sampled_program -shared -fPIC
	strip text_sections
	assert_names 'in_text in_hot ? ? ? main'
}

@test "a symbol without a size ends where a stripped function starts" {
	cc -O1 -shared -fPIC -fno-toplevel-reorder -x c - -o library.so <<-'EOF'
		__asm__(".text; .globl unsized; .type unsized, %function; unsized: nop; ret");
		__attribute__((used)) static int stripped(int value) { return value + 1; }
	EOF
	sample_functions library.so unsized stripped
	strip library.so
	assert_names 'unsized ?'
}

@test "MiniDebugInfo adds to .dynsym" {
	require xz
	sampled_program -shared -fPIC
	objcopy --only-keep-debug text_sections mini
	objcopy -S -K in_unlikely -K in_own_section -K in_own_segment mini
	xz mini
	strip text_sections
	objcopy --add-section .gnu_debugdata=mini.xz text_sections
	assert_names "$ALL"
}

@test "a debug link is followed, and without a build id its checksum must match" {
	sampled_program -Wl,--build-id=none
	split_debug text_sections names.dbg
	objcopy --add-gnu-debuglink=names.dbg text_sections
	assert_names "$ALL"
	mkdir .debug
	mv names.dbg .debug
	assert_names "$ALL"
	echo >>.debug/names.dbg
	assert_names "$NONE"
}

@test "a debug file is found in --debug-dir by build id or by name, and in ~/.debug" {
	sampled_program
	split_debug text_sections kept
	assert_names "$NONE"
	install -D kept "$(by_id by-id text_sections).debug"
	assert_names "$ALL" --debug-dir nowhere --debug-dir by-id
	install -D kept by-name/text_sections.debug
	assert_names "$ALL" --debug-dir by-name
	install -D kept "$(by_id "$HOME/.debug" text_sections)/debug"
	assert_names "$ALL"
}

@test "a debug file alone is enough, with each linker" {
	require ld.lld mold
	for linker in bfd lld mold; do
		sampled_program -fuse-ld=$linker
		split_debug text_sections debug/text_sections.debug
		rm text_sections
		assert_names "$ALL" --debug-dir debug
	done
}

@test "--symfs is a root for binaries and debug files" {
	sampled_program
	mkdir empty
	assert_names "$NONE" --symfs empty
	split_debug text_sections "$(by_id 'a root/usr/lib/debug' text_sections).debug"
	mkdir -p "a root$PWD"
	mv text_sections "a root$PWD"
	assert_names "$ALL" --symfs 'a root'
}

@test "PLT entries are named on x86-64, with each linker and each layout" {
	require ld.lld mold
	for linker in bfd lld mold; do
		for binding in -Wl,-z,lazy -Wl,-z,now -fcf-protection; do
			echo "$linker $binding"
			build_workload text_sections -DIMPORTS -shared -fPIC -nostdlib -fuse-ld=$linker $binding
			sample_plt_calls objdump
			strip text_sections
			assert_names 'imported@plt also_imported@plt'
		done
	done
}

@test "PLT entries are named on other machines" {
	require llvm-objdump
	for target in i386-linux-gnu aarch64-linux-gnu; do
		build_bare "$target" -DIMPORTS -shared -fPIC
		sample_plt_calls llvm-objdump
		assert_names 'imported@plt also_imported@plt'
	done
}

@test "a static program's PLT entries are named after their indirect functions" {
	require_x86_64
	echo '#include <string.h>
		int main(int argc, char **argv) { return strlen(argv[0]); }' | cc -O1 -static -x c - -o program
	address=$(objdump -d --no-show-raw-insn --disassemble=main program | awk '$2 == "call" { print $3 }')
	sample_at "$PWD/program" "$(build_id_of program)" "$(file_offset_of program "$address")"
	assert_names strlen@plt
}

@test "C++ and Rust names are demangled unless --no-demangle is given" {
	build_workload text_sections
	sample_functions text_sections in_text in_unlikely in_own_section
	mangled=(_ZN5space3BoxIiE4openEi _ZN4core3fmt5write17h0123456789abcdefE _RNvNtCs1234_7mycrate5parse4line)
	objcopy --redefine-sym "in_text=${mangled[0]}" --redefine-sym "in_unlikely=${mangled[1]}" \
		--redefine-sym "in_own_section=${mangled[2]}" text_sections
	assert_names 'space::Box<int>::open(int) core::fmt::write mycrate::parse::line'
	assert_names "${mangled[*]}" --no-demangle
}

@test "a control character in a symbol stays text" {
	build_workload text_sections
	sample_functions text_sections in_text
	objcopy --redefine-sym in_text=$'red\e[31m' text_sections
	assert_names 'red\x1b[31m'
}

# An emulated rep has another vdso than the recorded program.
# bats test_tags=native
@test "the vdso is named" {
	require_recording
	require_perf
	echo '#include <time.h>
		int main(void) { for (long i = 0; i < 100000000; i++) time(0); }' | cc -O1 -x c - -o clock
	"${PERFS[0]}" record -q -N -e cpu-clock:u -o perf.data ./clock
	assert_contains "$(names --dsos '[vdso]')" __vdso_time
}

@test "--kallsyms is moved by the kernel's slide, however it was saved" {
	printf '%s\n' 'ffffffff81000000 T _text' 'ffffffff81000a00 T first' 'ffffffff81000a00 t last_alias' \
		'ffffffff81000b00 W weak_one' 'ffffffff81000c00 T _etext' $'ffffffffc0000000 t other\t[module]' >clean
	sample_at "$KERNEL" $OTHER_ID ffffffff9a000000 ffffffff9a000a10 ffffffff9a000bff ffffffff9b000000
	sed 's/$/\r/' clean >crlf
	sed G clean >spaced
	sed 's/^[0-9a-f]*/0x\U&/' clean >upper
	tac clean | sed '/ first$/d' >reversed
	for list in clean crlf spaced upper reversed; do
		assert_names 'last_alias weak_one ?' --kallsyms $list
	done
}

@test "the running kernel names only its own build" {
	text=$(awk '$3 == "_text" { print $1 }' /proc/kallsyms)
	[[ $text == *[1-9a-f]* ]] || skip "kernel addresses are hidden"
	schedule=$(awk '$3 == "schedule" { print $1 }' /proc/kallsyms)
	sample_at "$KERNEL" "$("$REP" buildid-list -k)" "$text" "$schedule"
	assert_names schedule
	sample_at "$KERNEL" $OTHER_ID "$text" "$schedule"
	assert_names '?'
	assert_contains "$(<messages)" "build id $OTHER_ID was not found"
}

@test "a kernel's saved kallsyms is found in ~/.debug" {
	mkdir -p "$HOME/.debug/[kernel.kallsyms]/$OTHER_ID"
	printf '%s\n' 'ffffffff81000000 T _text' 'ffffffff81000100 T saved' >"$HOME/.debug/[kernel.kallsyms]/$OTHER_ID/kallsyms"
	sample_at "$KERNEL" $OTHER_ID ffffffff82000000 ffffffff82000110
	assert_names saved
}

@test "--vmlinux is moved by the kernel's slide, and refused if it is another build" {
	build_workload text_sections -no-pie -Wl,--defsym=_text=main
	slide=$((0xffffffff80000000))
	addresses=()
	for name in _text in_text; do addresses+=("$(printf %x $((16#$(address_of text_sections $name) + slide)))"); done
	sample_at "$KERNEL" "$(build_id_of text_sections)" "${addresses[@]}"
	assert_names in_text --vmlinux text_sections
	sample_at "$KERNEL" $OTHER_ID "${addresses[@]}"
	assert_names '?' --vmlinux text_sections
	assert_contains "$(<messages)" "--vmlinux is not used"
}

@test "simpleperf's recordings are named from the symbols that they carry" {
	require_corpus
	assert_contains "$(names -i "$CORPUS/simpleperf/runtest_two_functions_arm64_perf.data")" Function1
	assert_contains "$(names -i "$CORPUS/simpleperf/perf_with_trace_offcpu_v2.data")" art::interpreter::
	assert_contains "$(names -i "$CORPUS/simpleperf/perf_sched_stat_runtime.data")" update_curr
	assert_contains "$(names -i "$CORPUS/hiperf/dwarf.uncompress.data")" el0_svc
}

@test "a kernel is named from the kallsyms record of an older simpleperf" {
	sample_at "$KERNEL" $OTHER_ID 1000 1110
	{
		head -c 88 perf.data # up to the end of the attr
		printf '\x01\x80\0\0\0\0\x28\0\x1c\0\0\0%s\n%s\n' '1000 T _text' '1100 T carried'
		tail -c +89 perf.data
	} >with-record.data
	assert_names carried -i with-record.data
}

@test "code that the kernel made at run time is named as it was announced" {
	sample_at bpf_prog_0123456789abcdef_filter - ffffffffc0000000 ffffffffc0000010
	assert_names bpf_prog_0123456789abcdef_filter
}

@test "embedded names give way to a debug file that knows more" {
	require_recording
	build_workload split
	split_debug split debug/split.debug
	"$REC" -q -e cpu-clock -- ./split 0.1
	refute_contains "$(names)" sixty
	assert_contains "$(names --debug-dir debug)" sixty
}
