# Recordings with exactly known samples, for the tests of views. tests/workloads/forge.c describes the input.

# forge FILE: reads stacks from standard input. The names are in /tmp, under a pid that no process can have.
forge() {
	local map
	[ -x "$BATS_FILE_TMPDIR/forge" ] || cc -O1 "$WORKLOADS/forge.c" -o "$BATS_FILE_TMPDIR/forge"
	until map=/tmp/perf-$((5000000 + RANDOM * 1000)).map && (set -C && : >"$map") 2>/dev/null; do :; done
	echo "$map" >>"$BATS_TEST_TMPDIR/forged-maps"
	"$BATS_FILE_TMPDIR/forge" "${map//[^0-9]/}" "$map" >"$1"
}

remove_forged_maps() {
	[ ! -e "$BATS_TEST_TMPDIR/forged-maps" ] || xargs rm -f <"$BATS_TEST_TMPDIR/forged-maps"
}

teardown() {
	remove_forged_maps
}

# Two threads and two events. Of 1,000 ms of cpu-clock, compress() has 200 under one caller and 300 under another.
forge_server() {
	forge "${1:-perf.data}" <<-EOF
		0 0 server 0 400 main;serve;parse
		0 0 server 400 200 main;serve;reply;compress
		0 0 server 600 100 main;serve
		0 1 worker 700 300 start;archive;compress
		1 1 worker 1000 150 start;allocate
	EOF
}

# Names that mean something to HTML, XML, JSON, a terminal or printf.
forge_hostile() {
	printf '0 0 <b>&"x 0 200 %s\n' '</script><script>alert(1)</script>' '<img src=x onerror=alert(2)>' \
		'<!--<script>' $'"\\ \e[31m%s%n\xff' $']]>&amp\xef\xbf\xbf' '@DATA@ 日本語' | forge "${1:-perf.data}"
}
