#!/usr/bin/env bats
# make install, make deb and make static, each proven outside the checkout.
# shellcheck disable=SC2016 # for another shell

load helpers

# Uses the programs as they are built.
ship() {
	env -u MAKEFLAGS make -s -C "$ROOT" -o all BUILD="$(realpath --relative-to="$ROOT" "$BUILD")" "$@"
}

require_plain_build() {
	if grep -q __asan_init "$REC"; then skip "the sanitizers' build is not shipped"; fi
}

# check_profiles REC REP
check_profiles() {
	require_recording
	build_workload split
	"$1" -q -g -- ./split
	assert_between "$(REP=$2 share_of sixty --no-inline)" 45 75
}

@test "make install honours PREFIX and DESTDIR, and make uninstall leaves no file" {
	require lowdown
	local stage="$PWD/a root"
	ship install DESTDIR="$stage" PREFIX=/opt/x
	ship install DESTDIR="$stage" PREFIX=/opt/x
	cd "$stage/opt/x"
	assert_equal "$(ls bin)" $'rec\nrep'
	ls share/bash-completion/completions/{rec,rep} share/zsh/site-functions/_rec share/man/man7/rec-install.7
	grep -q '^\.TH "\?REC.*PROBE"\? "\?1' share/man/man1/rec-probe.1
	grep -q 'max.*probes' share/man/man1/rec-probe.1
	cd "$BATS_TEST_TMPDIR"
	check_profiles "$stage/opt/x/bin/rec" "$stage/opt/x/bin/rep"
	assert_contains "$("$stage/opt/x/libexec/rec/perf" report --stdio)" sixty
	ship uninstall DESTDIR="$stage" PREFIX=/opt/x
	assert_equal "$(find "$stage" ! -type d)" ""
}

@test "make install and uninstall leave another program called rec alone" {
	require lowdown
	mkdir bin
	echo sox >bin/rec
	run -2 ship install PREFIX="$PWD"
	assert_contains "$output" "belongs to another program"
	run -2 ship uninstall PREFIX="$PWD"
	assert_equal "$(<bin/rec)" sox
}

@test "the package has its dependencies and none of the files of sox or rep" {
	require lowdown dpkg-deb dpkg-shlibdeps
	require_plain_build
	ship deb
	local package
	package=$BUILD/rec-profiler_$("$REC" --version | awk '{ print $NF; exit }')_$(dpkg --print-architecture).deb
	for library in libc6 libdw1 libglib2.0 libtracefs1 libcapstone libarchive13 libpfm4; do
		assert_contains "$(dpkg-deb --field "$package" Depends)" $library
	done
	dpkg-deb --extract "$package" root
	assert_equal "$(ls root/usr/bin)" $'rec-profiler\nrep-profiler'
	assert_equal "$(find root/usr/share -name 're[cp]' -o -name 're[cp].1.gz')" ""
	check_profiles root/usr/bin/rec-profiler root/usr/bin/rep-profiler
}

@test "the static recorder unwinds and names in an empty root" {
	require_root
	require_plain_build
	require_mount_namespace
	[ -f "$(cc -print-file-name=libbz2.a)" ] || skip "the static libraries are not installed"
	ship static 2>link.log || fail "$(<link.log)"
	mkdir -p root/{proc,sys}
	build_workload split -static -fomit-frame-pointer
	mv split root
	cp "$BUILD/rec-static" root
	unshare --mount sh -ec 'mount --rbind /proc root/proc; mount --rbind /sys root/sys
		exec env -i "$(command -v chroot)" root /rec-static -q -g -- /split'
	rm root/split
	assert_between "$(share_of sixty --no-inline -i root/perf.data)" 45 75
	assert_contains "$("$REP" script -F ip,sym -i root/perf.data)" outer
}
