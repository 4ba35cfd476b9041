# What the tests of stacks share.
# shellcheck shell=bash

build_stacks() {
	build_workload stacks -fno-optimize-sibling-calls -fomit-frame-pointer "$@"
}

# record_stacks [OPTION...] -- COMMAND...
record_stacks() {
	"$REC" -q -e cpu-clock:u -F 2000 "$@"
}

# perf_record_stacks [OPTION...] -- COMMAND...: with perf's raw dumps of 8 KB.
perf_record_stacks() {
	"$PERF" record -q --no-buildid-cache --no-bpf-event -o perf.data -e cpu-clock:u -F 2000 -m 512 --call-graph dwarf "$@"
}

# One line for each distinct stack: "COMM;ROOT;...;LEAF SAMPLES".
fold_stacks() {
	"$REP" script -q --no-inline -F comm,ip,sym "$@" | awk -v RS= -F '\n' '
		{
			stack = $1
			gsub(/^ +| +$/, "", stack)
			for (i = NF; i > 1; i--) {
				sub(/^[ \t]*[0-9a-f]+ /, "", $i)
				stack = stack ";" $i
			}
			samples[stack]++
		}
		END { for (stack in samples) print stack, samples[stack] }'
}

# expect_stacks PERCENT CHOSEN WANTED [OPTION...]: of the folded stacks that match the regular expression CHOSEN, of which
# there must be some, at least PERCENT match WANTED.
expect_stacks() {
	local percent=$1 chosen=$2 wanted=$3
	shift 3
	fold_stacks "$@" >folded
	CHOSEN=$chosen WANTED=$wanted awk -v percent="$percent" '
		{ weight = $NF; sub(/ [0-9]+$/, "") }
		$0 ~ ENVIRON["CHOSEN"] { all += weight; if ($0 ~ ENVIRON["WANTED"]) good += weight }
		END { exit !(all > 0 && 100 * good >= percent * all) }' folded ||
		fail "under $percent% of '$chosen' match '$wanted':"$'\n'"$(awk '{ print $NF, $0 }' folded | sort -nr | cut -c 1-1000 | head -n 20)"
}

# expect_whole SHAPE TAIL [OPTION...]: the samples in leaf() go from _start through SHAPE, and then by TAIL.
expect_whole() {
	local shape=$1 tail=$2
	shift 2
	expect_stacks 99 ';leaf$' ";_start;.*;main;run;shape_$shape;$tail;leaf\$" "$@"
}
