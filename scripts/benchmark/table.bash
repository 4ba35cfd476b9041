# shellcheck shell=bash disable=SC2034,SC2154 # Variables are shared with scripts/bench and its other parts.
# shellcheck disable=SC2015 # "A && B || fail" is meant: either may fail.
# The kinds of job, which of them are chosen, and the table that they print.

chosen_count=0 met_count=0 missed_count=0 failed_count=0
declare -A report_ratios=()

# group NAME [long]. A long group runs only when it is named.
group() {
	group=$1 is_long=${2:-}
}

# Whether the job is to run now. Its title and input are then those of the next rows. begin TITLE INPUT
begin() {
	local choice line="$group: $1${2:+ on $2}" chosen=
	job=$1 input=$2
	[[ ${#choices[@]} != 0 || ($is_long && ! $list) ]] || chosen=yes
	for choice in "${choices[@]}"; do
		if grep -qE "^group $choice( |\$)" "$parts/jobs.bash" || [ "$is_long" ]; then
			[ "$choice" != "$group" ] || chosen=yes
		elif [[ $line =~ $choice ]]; then
			chosen=yes
		fi
	done
	[ "$chosen" ] || return
	chosen_count=$((chosen_count + 1))
	[ -z "$list" ] || { echo "$line" && false; }
}

print_heading() {
	echo "$(rep --version) on $(nproc) CPUs ($(sed -n 's/^model name.*: //p;T;q' /proc/cpuinfo)), Linux $(uname -r), $clock time."
	echo
	echo '| Job | Input | Ours | Memory | Peer | Its result | Its memory | Ratio | Target | Met |'
	echo '| --- | --- | ---: | ---: | --- | ---: | ---: | ---: | --- | --- |'
}

# row OURS MEMORY PEER RESULT MEMORY RATIO TARGET VERDICT
row() {
	printf '| %s ' "${job//|/\\|}" "$input" "$@"
	echo '|'
}

# The cells of a row, but with an awk condition for its verdict.
judge() {
	if holds "$8"; then
		met_count=$((met_count + 1))
		row "${@:1:7}" yes
	else
		missed_count=$((missed_count + 1))
		row "${@:1:7}" '**no**'
	fi
}

fail() {
	failed_count=$((failed_count + 1))
	row '' '' '' '' '' '' '' "**${1:-failed}**"
	[ ! -s errors ] || tail -n 3 errors | sed 's/^/bench: /' >&2
}

as_time() {
	awk -v s="$1" 'BEGIN { if (s < 0.9995) printf "%.3g ms", s * 1000; else printf "%.3g s", s }'
}

as_memory() {
	[ "$1" = 0 ] || printf '%.0f MB' "$(calculate "$1 / 1024")"
}

as_ratio() {
	awk "BEGIN { r = $1; printf r < 3 ? \"%.2f×\" : r < 100 ? \"%.1f×\" : \"%.0f×\", r }"
}

# The job's title is our command without its input. The recordings it names are made ready.
begin_command() {
	begin "\`$(sed -E 's/ -i @[a-z.]*| -o out\b//g; s/@[^ ]*/FILE/g' <<<"$2")\`${note:+, $note}" "${1#-}" || return
	provide "${2//@/$1}" "${3//@/$1}" || { fail 'no input' && false; }
}

# race TARGET INPUTS OURS PEERS: for each input, our command against a peer's. `@` stands for the input's name.
# TARGET is how many times faster ours must be; with "/2" after it, in half the memory as well.
race() {
	local name ours our_seconds our_kilobytes ratio bound target condition
	for name in $2; do
		begin_command "$name" "$3" "$4" || continue
		"${our_timer:-time_ours}" "${3//@/$name}"
		[ "$outcome" = ok ] || { fail && continue; }
		our_seconds=$seconds our_kilobytes=$kilobytes
		ours=("$(as_time "$seconds")" "$(as_memory "$kilobytes")")
		[ "$4" ] || { row "${ours[@]}" '' '' '' '' '' '' && continue; }

		time_best_peer "${peer_timer:-time_peer}" "${4//@/$name}"
		[[ $outcome = ok || $outcome = late ]] || { row "${ours[@]}" "$peer" "$outcome" '' '' '' 'no peer' && continue; }
		ratio=$(calculate "$seconds / $our_seconds") bound=
		[ "$outcome" = ok ] || bound='over '
		target=${1%/2}× condition="$ratio >= ${1%/2}"
		[[ $1 != */2 ]] || target+=', half the memory' condition+=" && $our_kilobytes * 2 <= $kilobytes"
		judge "${ours[@]}" "$peer" "$bound$(as_time "$seconds")" "$(as_memory "$kilobytes")" \
			"$bound$(as_ratio "$ratio")" "$target" "$condition"
		[[ $3 != 'rep --stdio -i @.data' || $4 != perf* || $name = *-@(directory|pipe|zstd|embedded) && $name != dwarf-* ]] ||
			report_ratios[$name]=$ratio
	done
}

# For what perf has no command for: alone INPUTS OURS
alone() {
	race '' "$1" "$2" ''
}

# A race to the first screen of figures on a terminal.
race_screen() {
	note='first screen' our_timer=time_our_screen peer_timer=time_screen race "$@"
}

# How many times the time and memory of a smaller job a larger one may take: scale TITLE INPUT TIME MEMORY LARGE SMALL
scale() {
	local small_seconds small_kilobytes
	begin "$1" "$2" || return 0
	provide "$5" "$6" && time_ours "$6" && [ "$outcome" = ok ] || { fail && return; }
	small_seconds=$seconds small_kilobytes=$kilobytes
	time_ours "$5"
	[ "$outcome" = ok ] || { fail && return; }
	judge "$(as_time "$seconds")" "$(as_memory "$kilobytes")" 'ours, on one' "$(as_time "$small_seconds")" \
		"$(as_memory "$small_kilobytes")" "$(as_ratio "$seconds / $small_seconds")" "at most $3× the time, $4× the memory" \
		"$seconds <= $3 * $small_seconds && $kilobytes <= $4 * $small_kilobytes"
}

# fits MEGABYTES INPUT OURS
fits() {
	begin_command "$2" "$3" '' || return 0
	run_once 600 "${3//@/$2}" >/dev/null
	[ "$outcome" = ok ] || { fail && return; }
	input+=", $(as_memory "$(du -kL "$2.data" | cut -f 1)")"
	judge "$(as_time "$seconds")" "$(as_memory "$kilobytes")" '' '' '' '' "under $1 MB" "$kilobytes < $1 * 1024"
}

# The size of our file against another: weigh TITLE INPUT MOST_TIMES OURS OTHER_NAME OTHER_FILE [COMMAND_THAT_MAKES_IT]
weigh() {
	local ours other
	begin "$1" "$2" || return 0
	provide "$4" "$6" && sh -c "$reset; ${7:-}" &>errors && ours=$(stat -Lc %s "$4") && other=$(stat -Lc %s "$6") ||
		{ fail && return; }
	judge "$((ours / 1024)) KB" '' "$5" "$((other / 1024)) KB" '' "$(as_ratio "$ours / $other")" "at most $3× the size" \
		"$ours <= $3 * $other"
}

# print_mean WHICH INPUTS: over those of the inputs that were run.
print_mean() {
	local name mean count
	read -r mean count < <(for name in $2; do echo "${report_ratios[$name]:-}"; done |
		awk 'NF { sum += log($1); count++ } END { if (count) print exp(sum / count), count }') || return 0
	echo "Over $1 $count recordings, the geometric mean of \`rep --stdio\` is $(as_ratio "$mean") the faster perf."
}

print_summary() {
	echo
	print_mean 'the main' 'flat fp spawn dwarf-c dwarf-cpp dwarf-zstd syscalls'
	print_mean all "${!report_ratios[*]}"
	echo "$met_count met, $missed_count missed, $failed_count failed, in $SECONDS s."
	[ "$failed_count" = 0 ]
}
