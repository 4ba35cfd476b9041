#!/usr/bin/env bats
# rec probe on programs and libraries. Kernel probes are in modules.bats.
# shellcheck disable=SC2016 # $retval and $params are for rec

load helpers

PROBED=$WORKLOADS/probed

setup() {
	enter_test_folder
	# Probes belong to the whole machine, so each test has a group of its own.
	NAME=t$$_$BATS_TEST_NUMBER
	GROUP=probe_$NAME
}

teardown() {
	"$REC" probe -q --del "$GROUP:*" 2>/dev/null || true
}

require_uprobes() {
	require_root
	[ -d /sys/bus/event_source/devices/uprobe ] || skip "this kernel has no uprobes"
	"$REC" probe --list >/dev/null 2>&1 || skip "tracefs cannot be reached"
}

# build_server COMPILER FLAG...
build_server() {
	"$@" -g "$PROBED/server.c" "$PROBED/twin.c" -o "$NAME"
}

line_of() {
	grep -n "$1" "$PROBED/server.c" | cut -d: -f1
}

# trace 'PROBE'... -- ARGUMENT...: adds the probes, runs the program and leaves "EVENT ARGUMENT..." lines in ./hits.
trace() {
	local additions=()
	while [ "$1" != -- ]; do
		additions+=(--add "$1")
		shift
	done
	shift
	"$REC" probe -q -x "./$NAME" "${additions[@]}"
	"$REC" -q --symbols=none -e "$GROUP:*" -- "./$NAME" "$@"
	"$REC" probe -q --del "$GROUP:*"
	list_hits
}

list_hits() {
	"$REP" script -F event,trace | sed -E 's/^ *[^:]*:([^:]*): +\([^)]*\)/\1/; s/ +$//' >hits
}

# assert_hits COUNT LINE
assert_hits() {
	[ "$(grep -cxF -- "$2" hits)" = "$1" ] || fail "expected $1 times '$2' in:"$'\n'"$(<hits)"
}

check_five_sections() {
	require_uprobes
	require "ld.$1"
	cc -O2 -g -ffunction-sections -fuse-ld="$1" "${@:2}" "$PROBED/five.c" -o "$NAME"
	trace 'five=in_* id job->length job->label:string' -- 3
	for id in 1 2 3 4 5; do
		assert_hits $((3 * id)) "five id=$id length=${id}00 label=\"five\""
	done
	assert_equal "$(wc -l <hits)" 45
	"$REC" -q -e cpu-clock -- "./$NAME" 150 200000 # a round spans many samples, so each share is near to exact
	local share=0
	for function in in_text in_unlikely in_hot in_own in_custom; do
		share=$((share + 667))
		assert_between "$(share_of $function --no-inline)" $((share / 100 - 4)) $((share / 100 + 5))
	done
}

@test "functions in five kinds of section are probed and profiled, from GNU ld" {
	check_five_sections bfd -no-pie
}

@test "functions in five kinds of section are probed and profiled, from lld" {
	check_five_sections lld -Wl,-z,keep-text-section-prefix
}

@test "functions in five kinds of section are probed and profiled, from mold" {
	check_five_sections mold
}

check_arguments() {
	require_uprobes
	require "$1"
	build_server "$@"
	trace 'parse length request->method request->flags request->cookie request->headers[2].key served path:string' \
		'deep=parse request->headers[2].name:string request->grid[1][2] request->next->length' \
		"line=server.c:$(line_of 'with locals') length" 'parse%return result=$retval' 'many a f seventh' \
		'twin id' 'measure extra' --
	assert_hits 1 'parse length=4 method="GET" flags=99 cookie=-12 key=-3 served=1003 path="/index"'
	assert_hits 10 'deep name="Host" grid=12 length=77'
	assert_hits 1 'many a=1 f=6 seventh=7'
	for i in 1 2; do assert_hits 1 "twin id=$i"; done
	for i in 1 4 10; do
		assert_hits 1 "line length=$i"
		assert_hits 1 "measure extra=$i"
		assert_hits 1 "parse__return result=$((3 * i - 100))"
	done
	assert_equal "$(wc -l <hits)" 53
}

@test "arguments are right from gcc -O2" {
	check_arguments gcc -O2
}

@test "arguments are right from gcc -O0 with DWARF 4" {
	check_arguments gcc -O0 -gdwarf-4
}

@test "arguments are right from clang -O2 with lld" {
	require ld.lld
	check_arguments clang -O2 -fuse-ld=lld
}

@test "arguments are right from clang -O0" {
	check_arguments clang -O0
}

@test "the DWARF may be split, compressed in a separate file, or from link-time optimization" {
	build_server gcc -O2
	local expected='^p:[^ ]+ [^ ]+ length=\+0\(%(di|x0)\):s32 served=@\+[0-9]+:s32$'
	objcopy --only-keep-debug --compress-debug-sections "$NAME" "$NAME.debug"
	objcopy --strip-all --add-gnu-debuglink="$NAME.debug" "$NAME"
	for flags in '' -gsplit-dwarf -flto; do
		[ -z "$flags" ] || build_server gcc -O2 "$flags"
		run -0 "$REC" probe -x "./$NAME" -D 'parse request->length served'
		[[ $output =~ $expected ]] || fail "with '$flags': $output"
		run -0 "$REC" probe -x "./$NAME" -D scale
		assert_equal "${#lines[@]}" 2
	done
}

@test "DWARF that dwz has moved to a shared file gives the same probes" {
	require gcc dwz
	local form expected request=(probe -x "./$NAME" -D 'scale amount'
		-D 'parse length request->flags request->headers[2].name:string request->grid[1][2] served')
	for form in --dwarf-5 --no-import-optimize; do
		build_server gcc -O2
		expected=$("$REC" "${request[@]}")
		cp "$NAME" twin
		dwz $form -m "$PWD/shared.debug" "$NAME" twin
		assert_equal "$("$REC" "${request[@]}")" "$expected"
	done
}

@test "every inlined copy is probed, with its own arguments" {
	require_uprobes
	build_server gcc -O0
	trace 'scale amount' 'count_down count' --
	for amount in {1..10} {101..110}; do assert_hits 1 "scale amount=$amount"; done
	assert_hits 1 'count_down count=5'
	assert_equal "$(wc -l <hits)" 21
}

@test "a clone matches its function's name, and a cold part only its own" {
	require_uprobes
	build_server gcc -O2
	run -0 "$REC" probe -x "./$NAME" --funcs='*.*'
	[[ $output == *measure.isra.0*parse.cold* ]] || skip "this gcc makes no such parts"
	trace 'pars*' 'parse.cold length' 'clone=measure.isra.0' 'scale' 'complain+0' 'text=parse;served++*' --
	assert_hits 10 parse
	assert_hits 1 'parse_cold length=4'
	assert_hits 10 clone
	assert_hits 20 scale
	assert_hits 1 complain
	assert_hits 10 text
}

@test "a function that is split or recursive counts each call once" {
	require_uprobes
	for flags in -O2 -O3 '-O2 -flto'; do
		# shellcheck disable=SC2086 # may be two flags
		gcc -g $flags "$PROBED/pieces.c" -o "$NAME"
		trace check depth --
		assert_hits 20 check
		assert_hits 6 depth
	done
}

@test "a line counts each time it runs, in a piece that was split off and at a function's head" {
	require_uprobes
	for flags in -O0 -O2 -O3 '-O2 -flto'; do
		# shellcheck disable=SC2086 # may be two flags
		gcc -g $flags "$PROBED/pieces.c" -o "$NAME"
		trace zero=check:0 brace=check:1 test=check:2 loop=check:7 by_file=pieces.c:8 'text=check;*stdout*' --
		for event in zero brace test by_file; do assert_hits 20 $event; done
		assert_hits 10 loop
		assert_hits 10 text
		assert_contains "$("$REC" probe -x "./$NAME" --line check)" $'  7  \t\tsink += fflush(stderr);'
	done
	trace name=pieces.c:7 --
	assert_hits 20 name
}

@test "a variable that is optimized out is reported, and no global of its name is read instead" {
	build_server gcc -O2
	run -1 "$REC" probe -x "./$NAME" -D "server.c:$(line_of 'after the last use') lost"
	[[ $output == *"'lost' is optimized out" || $output == *"cannot read" ]] || fail "$output"
	run -0 "$REC" probe -x "./$NAME" --vars "server.c:$(line_of 'after the last use')"
	assert_contains "$output" "(No matched variables)"
}

@test "\$params, --vars and --line show what a function has" {
	build_server gcc -O0
	run -0 "$REC" probe -x "./$NAME" -D 'parse $params'
	[[ $output =~ \ request=[^\ ]+:x64\ length=[^\ ]+:s32\ path=[^\ ]+:x64$ ]] || fail "$output"
	run -0 "$REC" probe -x "./$NAME" --vars parse:5
	assert_contains "$output" $'\t\tstruct request*\trequest\n\t\tint\tlength\n\t\tchar*\tpath\n\t\tint\tdoubled'
	run -0 "$REC" probe -x "./$NAME" --line parse:2+3
	assert_equal "$output" "<parse@$PROBED/server.c:2>"$'\n      2  \tint doubled = 2 * length;\n         \n      4  \tUSE(path);'
}

@test "unknown names get the nearest ones" {
	build_server gcc -O0
	run -1 "$REC" probe -x "./$NAME" -D parze
	assert_contains "$output" "did you mean 'parse'"
	run -1 "$REC" probe -x "./$NAME" -D 'parse lenght'
	assert_contains "$output" "did you mean 'length'"
	run -1 "$REC" probe -x "./$NAME" -D 'parse request->metod'
	assert_contains "$output" "did you mean 'method'"
	run -1 "$REC" probe -x "./$NAME" -D parse:3
	assert_contains "$output" "the nearest lines that do are 2 and 4"
}

@test "a request that makes no sense gets one line" {
	build_server gcc -O0
	for request in 'parse:x' 'parse+1%return' 'parse+99999' 'a-b=parse' 'server.c' 'parse $retval' 'scale%return' \
		'parse%return length' 'parse length:string' 'parse request->next[x]' 'parse length->x' 'parse =' '%none'; do
		run -1 "$REC" probe -x "./$NAME" -D "$request"
		assert_equal "${#lines[@]}" 1
	done
	run -1 "$REC" probe -x "$PROBED/server.c" -D parse
	assert_contains "$output" "is not an ELF file"
}

@test "probes are listed and removed, and a failed request adds nothing" {
	require_uprobes
	build_server gcc -O2
	run -1 "$REC" probe -x "./$NAME" -a parse -a nothing
	run -1 "$REC" probe -x "./$NAME" -a parse -a 'twin %nowhere'
	assert_contains "$output" "the kernel refuses"
	assert_equal "$("$REC" probe --list "$GROUP:*")" ""

	"$REC" probe -x "./$NAME" parse length
	run -1 "$REC" probe -x "./$NAME" parse
	assert_contains "$output" "$GROUP:parse exists"
	"$REC" probe -f -x "./$NAME" parse
	run -0 "$REC" probe --list "$GROUP:*"
	assert_contains "${lines[0]}" "(on parse in $(realpath "$NAME") with length)"
	assert_contains "${lines[1]}" "$GROUP:parse_1 "
	"$REC" probe --del "$GROUP:*"
	assert_equal "$("$REC" probe --list "$GROUP:*")" ""
}

@test "C++ functions are found by any tail of their name" {
	require_uprobes
	require g++
	g++ -O1 -g "$PROBED/shapes.cpp" -o "$NAME"
	trace 'area factor' 'square=geometry::Square::area this->width this->sides' 'circle=Circle::area' \
		'twice' 'one=twice<int> value' 'geometry::touch' 'mangled=_ZNK8geometry6Circle4areaEi' --
	for hit in 'area factor=2' 'area factor=3' 'square width=6 sides=4' circle 'one value=4' touch mangled; do
		assert_hits 1 "$hit"
	done
	assert_hits 2 twice
}

@test "Rust functions are found by their path" {
	require_uprobes
	echo 'mod shop { #[inline(never)] pub fn sell(count: u32) -> u32 { count + 1 } }
		fn main() { for i in 0..3 { shop::sell(i); } }' >"$NAME.rs"
	HOME=$(getent passwd "$(id -u)" | cut -d: -f6) rustc -g "$NAME.rs" 2>/dev/null || skip "there is no working rustc"
	trace 'shop::sell count:u32' --
	assert_equal "$(<hits)" $'sell count=0\nsell count=1\nsell count=2'
}

@test "Go functions are found, stripped too, and a return probe on them is refused" {
	require go
	printf 'package main\n//go:noinline\nfunc work(n int) int { return n + 1 }\nfunc main() { work(1) }\n' >main.go
	go build -o "$NAME" main.go
	run -1 "$REC" probe -x "./$NAME" -D 'main.work%return'
	assert_contains "$output" "Go code"
	run -0 "$REC" probe -x "./$NAME" -D 'main.work n'
	assert_contains "$output" "/main_work "
	local place
	place=$(cut -d ' ' -f 2 <<<"$output")
	strip "$NAME"
	run -1 "$REC" probe -x "./$NAME" -D 'main.work%return'
	assert_contains "$output" "Go code"
	assert_contains "$("$REC" probe -x "./$NAME" -D main.work)" "$place"
}

@test "SDT markers come with their arguments and semaphores" {
	require_uprobes
	cc -O2 "$PROBED/markers.c" -o "$NAME" 2>/dev/null || skip "<sys/sdt.h> is not installed"
	trace "$GROUP:sale=%shop:sale" "$GROUP:audit=sdt_shop:audit" --
	assert_hits 1 'sale arg1=-2 arg2=42 arg3=60'
	assert_hits 3 'audit arg1=46'
}

@test "a library is probed through its separate debug file, and at a path with blanks" {
	require_uprobes
	mkdir 'a folder'
	cc -O2 -g -shared -fPIC -Dmain=serve "$PROBED/server.c" "$PROBED/twin.c" -o "a folder/libserver.so"
	echo 'int serve(int, char **); int main(void) { return serve(1, 0); }' >main.c
	cc main.c "$PWD/a folder/libserver.so" -o main
	"$REC" -q -e 'uprobe:a folder/libserver.so:parse length' -- ./main
	list_hits
	assert_hits 1 'parse length=10'
}

own_probes() {
	"$REC" probe --list | grep -F "/$NAME" || true
}

@test "a probe for one recording needs no other step, and leaves nothing" {
	require_uprobes
	build_server gcc -O2
	"$REC" -q -e "uprobe:./$NAME:parse length" -e "uretprobe:./$NAME:parse \$retval" -- "./$NAME"
	assert_contains "$("$REP" script -F event)" "$GROUP:parse:"
	list_hits
	assert_hits 1 'parse length=7'
	assert_hits 1 'parse__return arg1=-97'
	assert_equal "$(own_probes)" ""
}

@test "a probe for one recording is gone after kill -9" {
	require_uprobes
	build_server gcc -O2
	mkfifo started
	"$REC" -q -e "uprobe:./$NAME:parse" -- sh -c 'echo $$ >started; exec sleep 100' 3>&- &
	local recorder=$! workload
	workload=$(timeout 60 cat started)
	assert_contains "$(own_probes)" "on parse in"
	kill -9 "$recorder"
	for _ in {1..300}; do
		[ -n "$(own_probes)" ] || break
		sleep 0.1
	done
	kill "$workload" 2>/dev/null || true
	assert_equal "$(own_probes)" ""
}
