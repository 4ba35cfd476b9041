#!/usr/bin/env bats
# Profiles of kernel modules, and probes in the kernel and in modules. All share one boot of the guest.
# shellcheck disable=SC2016 # $retval and $arg1 are for rec
# shellcheck disable=SC2154 # guest_result sets $stderr

load helpers
load guest

guest_prepare() {
	mkdir module other
	cp "$WORKLOADS"/probed/{Kbuild,five.h,twin.c} module
	cp "$WORKLOADS/probed/five_module.c.in" module/five_module.c
	"$ROOT/scripts/in-guest" --modules module
	# Another build of the same name: one byte of the build id differs.
	objcopy --dump-section .note.gnu.build-id=id module/five.ko /dev/null
	printf 'xxxx' | dd of=id bs=1 seek=16 conv=notrunc status=none
	objcopy --update-section .note.gnu.build-id=id module/five.ko other/five.ko
	cat >five <<-'END'
		#!/bin/busybox sh
		echo "$1 $2" >/sys/module/five/parameters/run
	END
	sed -i "1s|/bin/busybox|$(command -v busybox)|" five
	chmod +x five
}

# A round spans many samples, so that each share is near to exact.
guest_profiles() {
	local record=("$REC" -e cpu-clock -F 999) run='./five 100 400000' installed
	installed=/lib/modules/$(uname -r)/five.ko
	cp module/five.ko "$installed"
	step visit "${record[@]}" -o visit.data -- \
		busybox sh -c "busybox insmod $installed start_steps=200000000; $run; busybox rmmod five"
	busybox insmod "$installed"
	cp /proc/kallsyms kallsyms
	step bare "${record[@]}" --symbols=none -o bare.data -- busybox sh -c "$run"
	step full "${record[@]}" -o full.data -- busybox sh -c "$run"
	rm "$installed"
	# From a folder without the .ko file, so that only the running kernel has the names.
	step unfiled env -C / "${record[@]}" -o "$PWD/unfiled.data" -- busybox sh -c "$PWD/$run"
	step live "$REP" -i bare.data --stdio -q -F overhead,sym
	if command -v perf >/dev/null; then
		# perf would look at every installed module, which takes minutes here.
		mount -t tmpfs hidden /lib/modules
		step perf perf record -N --no-bpf-event --buildid-mmap -e cpu-clock -F 999 -o perf.data -- busybox sh -c "$run"
		umount /lib/modules
	fi
}

guest_kill_recorder() {
	# shellcheck disable=SC2016 # the inner shell expands it
	"$REC" -q -e kprobe:vfs_read -o killed.data -- \
		busybox sh -c 'cat /sys/kernel/tracing/kprobe_events; kill -9 $PPID'
	for _ in $(seq 300); do
		grep -q . /sys/kernel/tracing/kprobe_events || break
		sleep 0.2
	done
}

guest_probes() {
	local module=(probe -m module/five.ko)
	step add "$REC" "${module[@]}" -a 'in_* id job->length job->label:string' -a 'twin id' -a 'in_own%return $retval' \
		-a 'line=run:8 rounds_done'
	step list "$REC" probe --list
	step hits "$REC" -q --symbols=none -e 'probe:*' -o hits.data -- ./five 3 1
	step del "$REC" probe --del 'probe:*'
	step by_name "$REC" probe -m five -D in_custom -D twin
	step other "$REC" probe -m other/five.ko in_text
	step partial "$REC" probe -a vfs_read -a 'vfs_write %nowhere'
	step duplicate "$REC" probe "$(awk '$2 == "t" && NF == 3 && $3 ~ /^[a-z_]+_show$/ && seen[$3]++ { print $3; exit }' kallsyms)"
	"$REC" probe -q --del 'probe:*_show'
	step once "$REC" -q --symbols=none -e 'kprobe:vfs_write%return $retval' -e 'kprobe:in_hot id=$arg1:s32' \
		-e kprobe:five:in_text -o once.data -- ./five 2 1
	step killed guest_kill_recorder
	step left cat /sys/kernel/tracing/kprobe_events
}

guest_main() {
	guest_profiles
	guest_probes
}

# assert_shares OPTION...: of the time in the five functions, each has its fifteenths.
assert_shares() {
	local report
	report=$("$REP" --stdio -q --no-children --no-inline -g none -F period,sym "$@")
	awk '$3 ~ /^in_/ { time[$3] += $1; total += $1 }
		END {
			split("in_text in_unlikely in_hot in_own in_custom", names)
			for (i = 1; i <= 5; i++) {
				error = total ? 100 * time[names[i]] / total - 100 * i / 15 : 100
				if (error > 5 || error < -5) exit 1
			}
		}' <<<"$report" || fail "wrong shares:"$'\n'"$report"
}

assert_source_lines() {
	local line
	line=$(grep -n 'the hot line' "$WORKLOADS/probed/five.h" | cut -d: -f1)
	assert_contains "$("$REP" --stdio -q -s srcline "$@" | head -n 3)" "five.h:$line"
}

# hits_in FILE: "COUNT EVENT ARGUMENT..." for each distinct hit.
hits_in() {
	"$REP" script -i "$GUEST_FOLDER/$1" -F event,trace | sed -E 's/^ *[^:]*:([^:]*): +\([^)]*\)/\1/; s/ +$//' |
		LC_ALL=C sort | uniq -c | sed 's/^ *//'
}

# install_module FOLDER: copies the module to where a system would have it, and prints that path.
install_module() {
	mkdir -p "$1/lib/modules/$GUEST_RELEASE/extra"
	cp "$GUEST_FOLDER/module/five.ko" "$1/lib/modules/$GUEST_RELEASE/extra"
	echo "$1/lib/modules/$GUEST_RELEASE/extra/five.ko"
}

@test "a recording names every section of a module by itself, with lines" {
	guest_result full
	assert_shares -i "$GUEST_FOLDER/full.data"
	assert_source_lines -i "$GUEST_FOLDER/full.data"
}

@test "a module whose file is gone is named all the same, and annotated once the file is given" {
	guest_result unfiled
	assert_shares -i "$GUEST_FOLDER/unfiled.data"
	run -1 "$REP" annotate --stdio -i "$GUEST_FOLDER/unfiled.data" in_custom
	assert_contains "$output" "cannot annotate 'in_custom' in [five]: build id"
	run -0 "$REP" annotate --stdio -i "$GUEST_FOLDER/unfiled.data" --debug-dir "$GUEST_FOLDER/module" in_custom
	assert_between "$(awk '/the hot line/ { print $1; exit }' <<<"$output")" 50 100
	assert_contains "$output" imul
	assert_contains "$output" '<__fentry__>'
}

@test "a module that comes and goes during the recording is named, with its init code" {
	guest_result visit
	assert_shares -i "$GUEST_FOLDER/visit.data"
	[[ $("$REP" --stdio -q -s sym --dsos '[five]' -i "$GUEST_FOLDER/visit.data") =~ five_start|init_module ]]
}

@test "the .ko file gives names, inline frames and lines: compressed, or with a separate debug file" {
	guest_result bare
	require xz zstd
	for compress in true gzip xz 'zstd -q --rm'; do
		rm -rf root
		$compress "$(install_module root)"
		assert_shares -i "$GUEST_FOLDER/bare.data" --symfs root
	done
	assert_source_lines -i "$GUEST_FOLDER/bare.data" --symfs root

	rm -rf root
	mkdir debug
	objcopy --only-keep-debug "$GUEST_FOLDER/module/five.ko" debug/five.ko.debug
	strip --strip-debug "$(install_module root)"
	assert_source_lines -i "$GUEST_FOLDER/bare.data" --symfs root --debug-dir debug
	assert_contains "$("$REP" annotate -i "$GUEST_FOLDER/bare.data" --symfs root --stdio in_custom)" imul
}

@test "kallsyms names a module, unless it is from another load" {
	guest_result live
	assert_contains "$output" in_custom
	assert_shares -i "$GUEST_FOLDER/bare.data" --kallsyms "$GUEST_FOLDER/kallsyms"
	sed '/\[five\]/s/^ffffffffc/ffffffffd/' "$GUEST_FOLDER/kallsyms" >moved
	refute_contains "$("$REP" --stdio -i "$GUEST_FOLDER/bare.data" --kallsyms moved)" in_custom
}

@test "a .ko file with another build id is not used" {
	guest_result bare
	run -0 "$REP" --stdio -i "$GUEST_FOLDER/bare.data" --debug-dir "$GUEST_FOLDER/other"
	assert_contains "$output" '[five]'
	refute_contains "$output" in_custom
}

@test "rep check lists an unnamed module once, with the cure for a module" {
	guest_result bare
	run -2 "$REP" check -i "$GUEST_FOLDER/bare.data" --debug-dir "$GUEST_FOLDER/other"
	assert_equal "$(grep -cF '%  [five]: ' <<<"$output")" 1
	assert_contains "$output" "with the folder of its .ko"
}

@test "perf's recording of the module is named from the .ko file and from kallsyms" {
	require perf
	guest_result perf
	assert_shares -i "$GUEST_FOLDER/perf.data" --debug-dir "$GUEST_FOLDER/module"
	assert_source_lines -i "$GUEST_FOLDER/perf.data" --debug-dir "$GUEST_FOLDER/module"
	assert_shares -i "$GUEST_FOLDER/perf.data" --kallsyms "$GUEST_FOLDER/kallsyms"
}

@test "perf reads our recordings of modules" {
	guest_result bare
	require_perf
	for perf in "${PERFS[@]}"; do
		assert_contains "$("$perf" report -f --stdio -s sym -i "$GUEST_FOLDER/bare.data" --kallsyms "$GUEST_FOLDER/kallsyms")" in_custom
		assert_contains "$("$perf" report -f --stdio -s dso -i "$GUEST_FOLDER/visit.data")" '[five]'
	done
}

@test "each function of the module is probed by name, with exact counts and arguments" {
	guest_result add
	assert_equal "$status" 0
	guest_result hits
	assert_equal "$(hits_in hits.data)" '15 in_custom id=5 length=500 label="five"
9 in_hot id=3 length=300 label="five"
12 in_own id=4 length=400 label="five"
12 in_own__return arg1=-4
3 in_text id=1 length=100 label="five"
6 in_unlikely id=2 length=200 label="five"
1 line rounds_done=0
1 line rounds_done=1
1 line rounds_done=2
3 twin id=1
3 twin id=2'
	guest_result list
	assert_contains "$output" '(on in_custom in five with id length label)'
	assert_contains "$output" '(on twin in five with id)'
	refute_contains "$output" 'in_text+'
}

@test "a name that is not unique is defined by a neighbour or by its address" {
	guest_result by_name
	assert_equal "${output%%$'\n'*}" 'p:probe/in_custom five:in_custom+0'
	assert_contains "$output" $'p:probe/twin five:in_text+64\np:probe/twin 0xffff'
	guest_result duplicate
	assert_equal "$status" 0
}

@test "another build of a loaded module is refused" {
	guest_result other
	assert_contains "$stderr" "another build"
}

@test "kernel probes for one recording work, and neither they, kill -9 nor a failed request leave anything" {
	guest_result once
	assert_equal "$(hits_in once.data)" $'6 in_hot id=3\n2 in_text\n1 vfs_write__return arg1=0x4'
	guest_result killed
	assert_contains "$output" vfs_read
	guest_result partial
	assert_equal "$status" 1
	guest_result left
	assert_equal "$output" ""
}
