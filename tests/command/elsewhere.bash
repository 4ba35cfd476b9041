# For tests that read a recording as another machine would.

# elsewhere OPTION...: rep, with no binaries, debug files or caches; and as root, without this kernel's symbols.
elsewhere() {
	mkdir -p nothing
	if unshare -m true 2>/dev/null; then
		# shellcheck disable=SC2016 # for the inner shell
		unshare -m sh -c 'mount --bind /dev/null /proc/kallsyms && mount --bind /dev/null /sys/kernel/notes && exec "$@"' \
			sh "$REP" "$@" --symfs nothing
	else
		"$REP" "$@" --symfs nothing
	fi
}

# functions_in [OPTION...]: the functions of every frame, as "FUNCTION (OBJECT)", read elsewhere.
functions_in() {
	elsewhere script -F ip,sym,dso "$@" 2>/dev/null | sed -E 's/^\s*[0-9a-f]+ //; s|\(/[^ ]*/|(|' | sort -u
}

# build_split NAME [FLAG...]: split.c as ./NAME, with NAME_hot as its hottest function.
build_split() {
	cc -O2 -g "$WORKLOADS/split.c" -Dsixty="$1_hot" -o "$1" "${@:2}"
}

# views READER...: what rep prints in several views, where READER is the command and its options.
views() {
	"$1" report --stdio "${@:2}"
	"$1" report --stdio --no-children -g none -s dso,sym,srcline "${@:2}"
	"$1" script -F +srcline "${@:2}"
}
