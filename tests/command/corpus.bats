#!/usr/bin/env bats
# Public recordings from many years, architectures and recorders.
load helpers

setup() {
	enter_test_folder
	require_corpus
}

# Periods by event, command and object, summed where two programs may rightly cut the rows differently.
# perf cuts a long command to the width of its heading. For a file that gives the kernel no bounds, it takes those of
# the machine that reads it, and calls the rest unknown, or gives it to a module whose address was hidden.
periods() {
	"$@" --stdio -f --no-children -g none --no-group --no-branch-stack --no-itrace -F period,comm,dso -t '|' 2>/dev/null </dev/null |
		awk -F '|' '
			/^# Samples: / { heading = 1 }
			!/^#/ && NF == 3 {
				event += heading; heading = 0
				comm = substr($2, 1, 7); sub(/ +$/, "", comm); sub(/ +$/, "", $3)
				if (other_recorder && ($3 == "[unknown]" || $3 == "[kernel.kallsyms]" || $3 ~ /^(hi_|hi35|\[pata_acpi)/)) $3 = "kernel"
				sum[event "|" comm "|" $3] += $1
			}
			END { for (key in sum) printf "%s|%.0f\n", key, sum[key] }' other_recorder="$other_recorder" | sort
}

@test "every recording reads, with the manifest's count of samples" {
	local file samples count=0
	while IFS=$'\t' read -r file samples _; do
		assert_equal "$file $("$REP" --stats -i "$CORPUS/$file" | awk '$1 == "SAMPLE" && !n { n = $3 } END { print n + 0 }')" \
			"$file $samples"
		"$REP" --stdio -i "$CORPUS/$file" >/dev/null
		"$REP" script -i "$CORPUS/$file" >/dev/null
		count=$((count + 1))
	done < <(tail -n +2 "$CORPUS/MANIFEST.tsv")
	[ "$count" -gt 0 ]
}

@test "periods by command and object are perf's" {
	require_new_perf
	local file readers peer other_recorder
	while IFS=$'\t' read -r file _ readers _; do
		[ "$readers" != none ] || continue
		peer=$PEERS/bin/perf-${readers#*,}
		other_recorder=$([[ $file == simpleperf/* || $file == hiperf/* ]] && echo 1 || echo 0)
		diff <(periods "$peer" report -i "$CORPUS/$file") <(periods "$REP" -i "$CORPUS/$file") || fail "$file differs"
	done < <(tail -n +2 "$CORPUS/MANIFEST.tsv")
}

@test "a recording gives the same report through standard input" {
	local file
	for file in perf_data_converter/perf.data.{piped.hw_and_sw-3.4,callgraph-3.8} linux-perf-data/fibo.compressed2.pipe.data; do
		# shellcheck disable=SC2002 # it must be a pipe
		diff <("$REP" -i "$CORPUS/$file") <(cat "$CORPUS/$file" | "$REP" -i -)
	done
}

@test "hardware trace data is skipped with one line" {
	run --separate-stderr -0 "$REP" -q -i "$CORPUS/perf_data_converter/perf.data.intel_pt-4.14"
	# shellcheck disable=SC2154 # run sets it
	assert_equal "${#stderr_lines[@]}" 1
	assert_contains "${stderr_lines[0]}" "hardware trace data"
}

@test "groups, branches and memory accesses have perf's tables" {
	require_new_perf
	table() {
		"$@" --stdio 2>/dev/null | grep -v '^#\( (Tip.*\| \.\..*\)\?$' | tr -s ' ' | sed 's/ $//; s/of events/of event/' | sort -u
	}
	same() {
		local file=$CORPUS/perf_data_converter/$1
		shift
		diff <(table "$PERF" report -i "$file" "$@") <(table "$REP" -i "$file" "$@")
	}
	same perf.data.group_desc-4.14 -n -s comm,dso
	same perf.data.group_desc-4.14 --no-group -s comm,dso
	same perf.data.branch-4.14 -s comm,dso
	same perf.data.branch-4.14 -s comm,dso_from,dso_to,mispredict
	same perf.data.weight_struct --mem-mode -s mem,local_weight,tlb,snoop,locked
}
