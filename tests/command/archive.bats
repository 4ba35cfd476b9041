#!/usr/bin/env bats
# rep archive, reading archives, and rep repair.
# shellcheck disable=SC2153 # PERF is set by require_perf

load helpers
load recording
load elsewhere

members() {
	tar -tf "$1"
}

# record_with_perf OPTION...
record_with_perf() {
	require_perf
	"$PERF" record -q -e cpu-clock -o perf.data "$@" || skip "perf cannot record here"
}

@test "an archive of stack dumps reads elsewhere as the recording does at home" {
	require zstd
	build_split app
	build_split unused
	record_with_perf -N -F 500 --call-graph dwarf ./app 0.1
	"$REP" archive -q -o run.tar.zst
	views "$REP" >home.txt
	grep -q app_hot home.txt
	mv app gone
	views elsewhere -i run.tar.zst | cmp - home.txt
	tar -xOf run.tar.zst perf.data | cmp - perf.data
	refute_contains "$(members run.tar.zst)" unused
	assert_equal "$(stat -c %a run.tar.zst)" 600
}

@test "unpacked into ~/.debug, it serves perf and rep" {
	require zstd
	require_perf
	build_split app
	"$REC" -q --symbols=none ./app 0.1
	"$REP" archive -q
	rm app
	mkdir ~/.debug
	tar -xf perf.data.tar.zst -C ~/.debug
	for perf in "${PERFS[@]}"; do assert_contains "$("$perf" report --stdio -i ~/.debug/perf.data)" app_hot; done
	assert_between "$(share_of app_hot)" 40 80
}

@test "several recordings, one from a pipe, share one copy of each build" {
	require zstd
	build_split app
	cp app twin
	"$REC" -q --symbols=none -o one.data ./app 0.1
	"$REC" -q --symbols=none -o - ./twin 0.1 | "$REP" archive -q -i one.data -i - -o both.tar.zst
	assert_equal "$(members both.tar.zst | grep -cE '/(app|twin)/[0-9a-f]+/elf$')" 1
	rm app twin
	run elsewhere --stdio -i both.tar.zst
	assert_equal "$(grep -c app_hot <<<"$output")" 2
}

@test "separate and split debug files, files without a build id and JIT names travel too" {
	build_split bare -Wl,--build-id=none
	objcopy --only-keep-debug bare bare.debug
	objcopy --strip-all --add-gnu-debuglink=bare.debug bare
	cc -O2 -g -gsplit-dwarf -c "$WORKLOADS/split.c" -Dsixty=parts_hot -o parts.o
	cc parts.o -o parts
	build_workload jit
	[ "$(uname -m)" = x86_64 ] || printf '#!/bin/sh\n' >jit
	"$REC" -q -g --symbols=none sh -c './bare 0.1; ./parts 0.1; ./jit map >written'
	"$REP" archive -q
	views "$REP" >home.txt
	grep -q bare_hot home.txt
	xargs rm bare* parts* jit <written
	views elsewhere -i perf.data.tar.zst | cmp - home.txt
}

@test "it says which binary it could not find, and replaces no input" {
	build_split app
	"$REC" -q ./app 0.05
	rm app
	run -0 "$REP" archive
	assert_contains "$output" "app is not in the archive: build id"
	assert_contains "$(functions_in -i perf.data.tar.zst)" app_hot
	run -1 "$REP" archive -o ./perf.data
	assert_contains "$output" "is an input"
	run -1 "$REP" archive -i missing.data -o never.tar.zst
	assert_equal "$(echo never*)" "never*"
}

@test "--names-only makes a perf recording small and self-contained" {
	build_split app
	echo 'exec env -i SECRET=in-the-environment ./app 0.1' >launch
	record_with_perf -N -F 500 --call-graph dwarf,16384 sh launch
	grep -qa in-the-environment perf.data
	"$REP" archive -q --names-only -o small.data
	run -1 grep -qa in-the-environment small.data
	"$REP" --stdio >home.txt
	grep -q app_hot home.txt
	rm app
	elsewhere --stdio -i small.data | cmp - home.txt
	assert_perfs_agree small.data
}

@test "the tarballs of perf archive are read, with the recording or beside it" {
	require bzip2
	build_split app
	record_with_perf ./app 0.1
	tar -cjf perf.data.tar.bz2 -C ~/.debug .
	rm -r app ~/.debug
	assert_contains "$(functions_in -i perf.data.tar.bz2)" app_hot
	mv perf.data.tar.bz2 perf.symbols.tar.bz2
	assert_contains "$(functions_in -i perf.symbols.tar.bz2 -i perf.data)" app_hot
	run -1 "$REP" --stdio -i perf.symbols.tar.bz2
	assert_contains "$output" "holds no recording"
	tar -czf all.tar.gz perf.data perf.symbols.tar.bz2
	assert_contains "$(functions_in -i all.tar.gz)" app_hot
}

@test "no member of an archive is written anywhere" {
	mkdir -p inside/deeper temporary
	cp "$FIXTURES/names-v1.data" perf.data
	echo text >file
	ln -s "$PWD" link
	tar -cPf bad.tar perf.data link --transform "s|^file|../escaped|" file
	tar -rPf bad.tar --transform "s|^file|$PWD/absolute|" file
	tar -rPf bad.tar --transform "s|^file|link/through|" file
	before=$(find . | sort)
	(cd inside/deeper && TMPDIR=../../temporary "$REP" --stdio -i ../../bad.tar | grep -q sixty)
	assert_equal "$(find . | sort)" "$before"
}

@test "a bomb and a damaged archive are refused in one line" {
	require zstd
	truncate -s 1T huge
	tar -cSf - huge | zstd -q >sparse.tar.zst
	{ echo start && head -c 300M /dev/zero; } | zstd -q >plain.zst
	for bomb in sparse.tar.zst plain.zst; do
		run -1 "$REP" --stdio -i $bomb
		assert_equal "$output" "rep: cannot read '$bomb': it expands past 256 MiB, the limit for an archive of its size"
	done
	head -c 1000 "$FIXTURES/archive-v1.tar.zst" >cut.tar.zst
	run -1 "$REP" --stdio -i cut.tar.zst
	assert_contains "$output" "cannot read 'cut.tar.zst': the archive is damaged"
}

@test "a plain start of rep loads neither libarchive nor Capstone" {
	require ldd
	refute_contains "$(ldd "$REP")" libarchive
	refute_contains "$(ldd "$REP")" libcapstone
}

# shellcheck disable=SC2002 # it must be a pipe
@test "an archive reads from a pipe" {
	archive=$FIXTURES/archive-v1.tar.zst
	expected=$(cat "$FIXTURES/archive-v1.folded")
	assert_equal "$(cat "$archive" | "$REP" export -q)" "$expected"
	assert_equal "$("$REP" export -q -i - <"$archive")" "$expected"
	assert_equal "$("$REP" export -q -i <(cat "$archive"))" "$expected"
	assert_equal "$(gzip <"$FIXTURES/names-v1.data" | "$REP" export -q -i -)" "$(cat "$FIXTURES/names-v1.folded")"
}

@test "an archive of the first release reads as it did then" {
	run elsewhere export -q --format folded -i "$FIXTURES/archive-v1.tar.zst"
	assert_equal "$output" "$(cat "$FIXTURES/archive-v1.folded")"
}

# kill_perf OPTION...: leaves perf.data as a perf does that is killed in mid-recording.
kill_perf() {
	require_perf
	rm -f perf.data
	start "${PRIVATELY[@]}" "$PERF" record -q -N -m 8 -o perf.data "$@" sh -c 'echo $$ >pid; exec ./app 60'
	eventually has_samples 300
	finish "$PID" KILL
	kill "$(cat pid)"
}

@test "rep repair makes what a killed perf left readable by every perf" {
	build_split app
	for options in "-e cpu-clock" "-e cpu-clock -z --sample-cpu"; do
		# shellcheck disable=SC2086 # several options
		kill_perf $options
		run -0 "$REP" repair -o repaired.data
		assert_contains "$output" "wrote $(records_in SAMPLE) samples"
		assert_perfs_agree repaired.data
		for perf in "${PERFS[@]}"; do
			assert_contains "$("$perf" report --stdio -i repaired.data)" app_hot
			assert_equal "$("$perf" script -F cpu,time -i repaired.data 2>/dev/null | xargs)" \
				"$("$REP" script -F cpu,time 2>/dev/null | xargs)"
		done
	done
}

@test "rep repair keeps tracepoints whose formats were lost" {
	require_tracepoints
	build_split app
	require_perf
	PRIVATELY=(unshare -m) # perf mounts tracefs
	"${PRIVATELY[@]}" "$PERF" record -q -N -o /dev/null -e raw_syscalls:sys_enter true || skip "perf finds no tracepoints"
	kill_perf -e raw_syscalls:sys_enter
	run -0 "$REP" repair -o repaired.data
	assert_contains "$output" "lacks the formats"
	assert_perfs_agree repaired.data
	for perf in "${PERFS[@]}"; do assert_contains "$("$perf" script -i repaired.data)" "(format lost)"; done
}

@test "rep repair keeps the good start of a truncated file, and refuses what is no recording" {
	head -c 4000 "$FIXTURES/names-v1.data" >perf.data
	run -0 "$REP" repair -o repaired.data
	assert_between "$(records_in SAMPLE repaired.data)" 1 1000
	assert_perfs_agree repaired.data
	echo text >perf.data
	run -1 "$REP" repair -o other.data
	[ ! -e other.data ]
}

# big_endian SIZE VALUE...
big_endian() {
	local size=$1
	shift
	printf '%b' "$(printf "%0$((2 * size))x" "$@" | sed 's/../\\x&/g')"
}

@test "rep repair takes what a killed perf of the other byte order left" {
	{
		printf 2ELIFREP
		big_endian 8 104 80 104 80 184 0 0 0 0 0 0 0 # one event, and no size of the data
		big_endian 4 1 64
		big_endian 8 0 1000 3 0 0 0 0 0 0 # cpu-clock, with the ip and the thread
		for ip in 4096 8192 12288; do
			big_endian 4 9
			big_endian 2 2 24
			big_endian 8 $ip
			big_endian 4 7 7
		done
	} | head -c -5 >perf.data
	run -0 "$REP" repair -o repaired.data
	assert_contains "$output" "wrote 2 samples"
	assert_equal "$("$REP" script -q -F ip -i repaired.data 2>&1 | xargs)" "1000 2000"
	require_perf
	for perf in "${PERFS[@]}"; do assert_equal "$("$perf" script -F ip -i repaired.data | xargs)" "1000 2000"; done
}

@test "every perf reads every recording of the corpus once it is repaired" {
	require_perf
	require_corpus
	while IFS=$'\t' read -r file samples _; do
		"$REP" repair -q -i "$CORPUS/$file" -o repaired.data
		for perf in "${PERFS[@]}"; do
			read=$("$perf" report --stats -i repaired.data </dev/null | awk '$1 == "SAMPLE" && !n { n = $3 } END { print n + 0 }')
			assert_equal "$file $read" "$file $samples"
		done
	done < <(tail -n +2 "$CORPUS/MANIFEST.tsv")
}
