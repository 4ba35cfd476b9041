#!/usr/bin/env bats

load helpers
load forge

# Runs one scenario of tests/web/flame.mjs on ./flame.html.
browse() {
	require chromium node
	timeout 200 node "$ROOT/tests/web/flame.mjs" "$1"
}

# The width and the fill of the first box whose title starts with $1.
box() {
	sed -n "s|^<g><title>$1.* width=\"\\([0-9.]*\\)\" height=\"[0-9]*\" fill=\"\\([^\"]*\\)\".*|\\1 \\2|p" out.svg | head -1
}

@test "the page zooms, searches, inverts and filters, by keyboard and mouse, in light and dark" {
	forge_server
	run -0 "$REP" flame
	assert_contains "$output" "wrote flame.html"
	browse controls
}

@test "names stay text in the page" {
	forge_hostile '<i>.data'
	"$REP" flame -i '<i>.data'
	browse hostile
}

@test "the page shows a difference" {
	forge_server perf.data.old
	forge perf.data <<-EOF
		0 0 renamed 0 800 main;serve;parse.isra.0
		0 0 renamed 800 100 main;serve;reply;compress
	EOF
	"$REP" flame --diff perf.data.old
	browse difference
}

@test "the page works with 300,000 distinct stacks" {
	awk 'BEGIN { for (i = 0; i < 300000; i++)
		printf "0 %d many %d 1 main;a%d;b%d;c%d;d%d\n", i % 4, i, i % 10, i / 10 % 30, i / 300 % 100, i / 30000 }' | forge perf.data
	"$REP" flame
	browse large
}

@test "the picture has boxes as wide as their shares" {
	forge_server
	"$REP" flame -o out.svg
	assert_equal "$(box 'parse (40.00%)')" "471.30 $(box parse | cut -d' ' -f2)"
	assert_contains "$(box 'worker (30.00%)')" "353.30 "
	refute_contains "$(cat out.svg)" "<script"
}

@test "the picture of a difference is red for more and blue for less" {
	forge_server perf.data.old
	forge perf.data <<-EOF
		0 0 server 0 800 main;serve;parse
		0 0 server 800 100 main;serve;reply;compress
	EOF
	"$REP" flame --diff perf.data.old -o out.svg
	assert_contains "$(box 'parse (88.89%, +100.0% on before)')" "#f0665a"
	assert_contains "$(box 'compress (11.11%, -50.0% on before)')" "#5aa0f0"
}

@test "the picture is well-formed with hostile names, and with no samples" {
	require xmllint
	forge_hostile
	"$REP" flame -o out.svg
	assert_equal "$(xmllint --xpath 'count(//*[local-name() = "script" or local-name() = "img"])' out.svg)" 0
	assert_contains "$(xmllint --xpath 'string(/*)' out.svg)" "</script><script>alert(1)</script>"
	"$REP" flame -o out.svg --comms absent
	xmllint --noout out.svg
}
