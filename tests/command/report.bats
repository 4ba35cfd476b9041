#!/usr/bin/env bats
# rep's table and call graphs, on a workload with a known split of time.
# shellcheck disable=SC2154 # run sets stderr
load helpers
load forge

setup_file() {
	require_recording
	cd "$BATS_FILE_TMPDIR" || return
	# Without debug information, on which the two perfs' inline frames would differ from ours and each other's.
	build_workload split -g0 -fno-omit-frame-pointer
	"$REC" -q --call-graph fp --sample-cpu -e cpu-clock:u -o stacks.data -- ./split 0.5
	"$REC" -q -e cpu-clock:u -o flat.data -- ./split 0.3
}

setup() {
	enter_test_folder
	cp "$BATS_FILE_TMPDIR/stacks.data" perf.data
	cp "$BATS_FILE_TMPDIR/flat.data" .
}

# Without the tip, and with one space for any run of them.
layout() {
	grep -v '^#\( (Tip.*\)\?$' | sed 's/  */ /g; s/ $//; s/ ,/,/g; s/\.\.\.*/../g' | cat -s
}

count() {
	"$REP" -q --no-children -g none -F sample -s comm "$@" | awk '{ sum += $1 } END { print sum + 0 }'
}

@test "shares are those of the workload" {
	assert_between "$(share_of sixty)" 52 68
	assert_between "$(share_of thirty)" 23 37
	assert_between "$(share_of ten)" 5 15
}

@test "children add up the callees" {
	run -0 "$REP" -q -g none -s sym
	assert_between "$(awk '$4 == "outer" { print $1 + 0 }' <<<"$output")" 95 100
	assert_between "$(awk '$4 == "outer" { print $2 + 0 }' <<<"$output")" 0 2
}

@test "tables and graphs have perf's layout" {
	require_new_perf
	local options
	while read -r -a options; do
		diff <("$PERF" report --stdio --no-inline --percent-limit 4 "${options[@]}" </dev/null 2>/dev/null | layout) \
			<("$REP" --stdio --no-inline --percent-limit 4 "${options[@]}" </dev/null | layout) || fail "with ${options[*]}"
	done <<-'END'
		--no-children
		--no-children -G -n --show-total-period
		--no-children -s sym
		--no-children -g flat
		--no-children -g folded,caller,count
		--no-children -g none -s pid,dso,sym
		--no-children -g none -t , -n
		--no-children -g none -F overhead,period,sample,sym
		--no-children -g none --comms split --dsos split
		-s comm -g graph,4,caller,function,period
		-s dso --symbols thirty -g none --no-children
		-i flat.data
		-i flat.data --time 10%/2,50%/2
		-i flat.data -s srcline -d split
		-i flat.data -s comm_nodigit,sym -w 10,3,6
		-i flat.data -F overhead,sample -s sym
		-i flat.data -s sym,overhead
		-i flat.data ixt
		-i flat.data -H -n
		-i flat.data -H -s {comm,dso},sym
		--no-call-graph --no-children -p ^outer -x
		--no-children --ignore-callees outer
	END
}

@test "both perfs give the same periods by command, object and symbol" {
	require_perf
	periods() {
		"$@" -q --stdio --no-children -g none -F period,comm,dso,sym 2>/dev/null | awk '$3 == "split" { print $1, $2, $5 }' | sort
	}
	[ -n "$(periods "$REP")" ]
	for peer in "${PERFS[@]}"; do
		diff <(periods "$peer" report) <(periods "$REP")
	done
}

@test "each level of a hierarchy counts a sample once, also with its callers" {
	run -0 "$REP" -q -H --children -g none -s comm,dso,sym
	assert_between "$(awk '$3 == "split" && /^      / { print $1 + 0 }' <<<"$output")" 95 100
	assert_between "$(awk '$4 == "outer" { print $1 + 0 }' <<<"$output")" 95 100
}

@test "the parent is a caller that matches, and the others can be left out" {
	run -0 "$REP" -q --no-children -g none -s parent -p '^(thirty|ten)$'
	assert_between "$(awk '$2 == "[other]" { print $1 + 0 }' <<<"$output")" 52 70
	run -0 "$REP" -q --no-children -g none -s parent -p '^(thirty|ten)$' -x --percentage relative
	assert_equal "$(awk 'NF { print $2 }' <<<"$output" | xargs)" "thirty ten"
	assert_between "$(awk '$2 == "thirty" { print $1 + 0 }' <<<"$output")" 62 88
}

@test "-U takes code without a name out of the total" {
	strip -N thirty "$BATS_FILE_TMPDIR/split" -o partly
	"$REC" -q -e cpu-clock:u -- ./partly 0.3
	assert_between "$(share_of sixty)" 52 68
	assert_between "$(share_of sixty -U)" 77 94
}

@test "-U may leave a sample none of its frames" {
	forge perf.data <<-EOF
		0 0 server 0 30 ?;?;!serve
		0 0 server 30 10 main;serve
	EOF
	local order
	for order in caller callee; do
		run -0 "$REP" -q -U --no-children -s sym -g "folded,0,$order,count"
		assert_equal "$(xargs <<<"${output/serve;main/main;serve}")" "100.00% [.] serve 10 main;serve"
	done
}

@test "an empty result says why" {
	local command
	for command in report script; do
		run --separate-stderr -0 "$REP" $command --comms nobody
		assert_equal "$stderr" "rep: none of the $(count) samples passes the filters"
	done
	run --separate-stderr -0 "$REP" -q flat.data
	assert_contains "$stderr" "no row has a symbol that contains 'flat.data'; a recording is named with -i"
	"$REC" -q --no-samples -o none.data -- true
	run --separate-stderr -0 "$REP" -i none.data
	assert_equal "$stderr" "rep: 'none.data' has no samples"
}

@test "a name that perf takes for something else is never taken for one of ours" {
	diff <("$REP" -F overhead,comm,symbol) <("$REP" -F over,c,s)
	run -1 "$REP" -s addr
	assert_contains "$output" "'addr' is no sort key"
	run -129 "$REP" script -d -f
	assert_contains "$output" "-d: this option of perf's is not supported"
}

@test "a fractal graph is in shares of the parent" {
	run -0 "$REP" -q -g fractal -s sym --symbols sixty,thirty
	assert_between "$(grep -m 1 -o '[0-9.]*%--sixty' <<<"$output")" 58 75
}

@test "a filter keeps shares of the whole, unless they are to be relative" {
	assert_between "$(share_of ten --symbols ten,thirty)" 5 15
	assert_between "$(share_of ten --symbols ten,thirty --percentage relative)" 15 35
}

@test "a file of names is read however it was saved" {
	local text
	for text in 'ten\nthirty\n' '\xef\xbb\xbften\r\n\r\n thirty ' 'ten\rthirty\r'; do
		printf '%b' "$text" >names
		assert_equal "$(count --symbols file://names)" "$(count --symbols ten,thirty)"
	done
}

@test "slices of time and the CPUs each add up to the whole" {
	local all cpu sum=0
	all=$(count)
	assert_equal "$(($(count --time 25%/1,25%/2) + $(count --time 50%-100%)))" "$all"
	assert_between "$(count --time 10%/3)" 0 "$((all - 1))"
	for cpu in $("$REP" -q --no-children -g none -F cpu); do
		sum=$((sum + $(count --cpu "$((10#$cpu))")))
	done
	assert_equal "$sum" "$all"
}

@test "--time takes seconds, to the nanosecond" {
	local tenth
	tenth=$("$REP" script --ns -F time | sed -n '10s/[ :]//gp')
	assert_equal "$(count --time ",$tenth")" 10
	assert_equal "$(count --time "$tenth,")" "$(($(count) - 9))"
}

@test "--pid and --tid choose by number" {
	local pid
	pid=$("$REP" script -F pid | awk 'NF { pid = $1 } END { print pid }')
	assert_equal "$(count --pid "$pid" --tid "1,$pid")" "$(count)"
	assert_equal "$(count --pid 1 2>/dev/null)" 0
}

@test "--max-stack ends the chains" {
	run -0 "$REP" -q --no-children -g folded --max-stack 2
	assert_contains "$output" "sixty;outer"$'\n'
	assert_equal "$(share_of sixty --max-stack 0)" "$(share_of sixty)"
	refute_contains "$("$REP" -q --max-stack 0)" outer
	refute_contains "$("$REP" script --max-stack 0)" sixty
}

@test "--tasks shows who started whom, and --mmaps what they had mapped" {
	# shellcheck disable=SC2016 # for the inner shell
	"$REC" -q -e cpu-clock:u -- sh -c 'echo $$ >pid; "$0" 0.01; true' "$BATS_FILE_TMPDIR/split"
	run -0 "$REP" --tasks
	grep -qE "^ +$(<pid) +$(<pid) +-?[0-9]+ \| +sh$" <<<"$output"
	grep -qE "^ +[0-9]+ +[0-9]+ +$(<pid) \| +split$" <<<"$output"
	"$REP" --mmaps | sed -n '/| *split$/,$p' | grep -qE "^ +[0-9a-f]+-[0-9a-f]+ r-xp [0-9a-f]{8} [0-9a-f]+ /.*/split$"
}

@test "-T shows the counts of threads, and needs -s" {
	require_root
	build_workload knock
	run -1 "$REP" -T
	assert_contains "$output" "record with -s"
	"$REC" -q -s -e syscalls:sys_enter_sched_rr_get_interval -- sh -c './knock 70; ./knock 70; ./knock 70; true'
	# The kernel tells nothing of the one task that ends with the first counters, which pass from task to task.
	assert_equal "$("$REP" -T | awk '$1 != "#" && $3 { print $3 }' | sort -u)" 70
}

@test "--raw-trace shows a tracepoint's stored values" {
	require_root
	"$REC" -q -e sched:sched_switch -- sleep 0.05
	assert_contains "$("$REP" -q)" " ==> "
	run -0 "$REP" -q --raw-trace
	[[ $output =~ prev_state=[0-9].*\ next_comm= ]]
	refute_contains "$output" " ==> "
}

@test "repeated -i merges, and -s file splits again" {
	cp perf.data copy.data
	assert_equal "$(count -i perf.data -i copy.data -i perf.data)" "$((3 * $(count)))"
	run -0 "$REP" -q --no-children -g none -s file -i perf.data -i copy.data
	assert_equal "$(xargs <<<"$output")" "50.00% copy.data 50.00% perf.data"
}

@test "the report is the same on one core" {
	diff <("$REP" -i perf.data -i flat.data) <(taskset -c 0 "$REP" -i perf.data -i flat.data)
}

@test "perf's directory form reads" {
	require_perf
	"$PERF" record -q --threads -z -e cpu-clock:u -o threads.data -- "$BATS_FILE_TMPDIR/split" 0.3 ||
		skip "this perf cannot record with --threads"
	assert_equal "$(count -i threads.data)" "$("$PERF" script -i threads.data -F ip | wc -l)"
	assert_between "$(share_of sixty -i threads.data)" 50 70
}

@test "standard input is read if a recording is piped in, and not if the pipe ends without one" {
	# shellcheck disable=SC2002 # it must be a pipe
	assert_equal "$(cat flat.data | count)" "$(count -i flat.data)"
	assert_equal "$(true | count)" "$(count -i perf.data)"
}

@test "what is no recording gets one line with the file, the offset and the cause" {
	echo "not a recording at all" >text.data
	: >empty.data
	head -c 50 perf.data >short.data
	mkdir folder
	for case in "folder' is a folder" "text.data': offset 0: not a recording" "empty.data': offset 0: the file is empty" \
		"short.data': offset 0x32: the file ends inside its header" "absent.data': No such file"; do
		run -1 "$REP" -i "${case%%\'*}"
		assert_equal "${#lines[@]}" 1
		assert_contains "$output" "$case"
	done
}

@test "a cut file is reported up to where it ends" {
	head -c "$(($(stat -c %s perf.data) / 2))" perf.data >cut.data
	run --separate-stderr -0 "$REP" -q -i cut.data
	assert_contains "$stderr" "'cut.data': offset 0x"
	assert_contains "$stderr" "the file ends before its header says it does"
	assert_contains "$output" sixty
}

@test "a mistake is refused by name, with the nearest" {
	run -129 "$REP" --no-childern
	assert_contains "$output" "unknown option '--no-childern'; did you mean '--no-children'?"
	run -129 "$REP" flaem
	assert_contains "$output" "'flaem' is no command; did you mean 'flame'?"
	run -129 "$REP" --gtk
	assert_contains "$output" "unknown option '--gtk'"
	run -129 "$REP" --time 3,2
	assert_contains "$output" "--time: '3,2' is not a range"
	run -1 "$REP" -s smybol
	assert_contains "$output" "did you mean 'symbol'?"
	run -1 "$REP" -i flat.data -g folded
	assert_contains "$output" "record with -g"
	run -1 "$REP" -i flat.data --cpu 0
	assert_contains "$output" "record with --sample-cpu"
}

@test "a cell that repeats the one above, or only seems to, has its own value" {
	local long=a_name_that_is_too_long_for_a_cell_to_be_kept_from_one_line_to_the_next
	forge perf.data <<-EOF
		0 0 server 0 30 $long
		0 1 worker 30 30 $long
		0 1 worker 60 20 parse
		0 0 server 80 10 parse
		0 0 server 90 10 reply
		1 0 server 100 3 $long
		1 1 worker 103 1 $long
	EOF
	run -0 "$REP" -q --no-children -g none -t , -F overhead,sample,sym,comm
	assert_equal "$(grep . <<<"${output//$long/long}" | head -5 | tr -d ' ' | xargs)" \
		"30.00%,30,[.]long,server 30.00%,30,[.]long,worker 20.00%,20,[.]parse,worker 10.00%,10,[.]parse,server 10.00%,10,[.]reply,server"
	run -0 "$REP" -q --no-children -g none --group -F sample,sym,comm
	assert_equal "$(grep "$long" <<<"$output" | awk '{ print $1, $2, $NF }' | xargs)" "30 3 server 30 1 worker"
}

@test "a table of many parts is whole and in order" {
	seq 3000 | awk '{ print 0, 0, "server", 2 * $1, 1, "main;f" $1 }' | forge perf.data
	"$REP" -q -s sym -g graph,0,caller >table
	diff <(awk '$3 == "[.]" { print $4 }' table) <(echo main && seq -f f%g 3000)
	diff table <(taskset -c 0 "$REP" -q -s sym -g graph,0,caller)
}
