# For tests that ask rep about exact places in a binary, through recordings that sample_at writes.

build_sample_at() {
	cc -O1 "$WORKLOADS/sample_at.c" -o "$BATS_FILE_TMPDIR/sample_at"
}

sample_at() {
	"$BATS_FILE_TMPDIR/sample_at" "$@" >perf.data
}

build_id_of() {
	readelf -n "$1" 2>/dev/null | awk '/Build ID/ { id = $3 } END { print id ? id : "-" }'
}

# file_offset_of FILE ADDRESS: in hex, by the section that holds it, where rep goes by segments.
file_offset_of() {
	local address=$((16#$2)) start offset size
	while read -r start offset size; do
		if ((address >= 16#$start && address < 16#$start + 16#$size)); then
			printf '%x\n' $((address - 16#$start + 16#$offset))
		fi
	done < <(readelf -SW "$1" | sed 's/.*\] //' | awk '$2 == "PROGBITS" && $7 ~ /X/ { print $3, $4, $5 }')
}

address_of() {
	readelf -sW "$1" | awk -v name="$2" '$8 == name { address = $2 } END { print address }'
}

# sample_functions FILE FUNCTION...: records a sample at the start of each.
sample_functions() {
	local file=$1 name offsets=()
	shift
	for name; do offsets+=("$(file_offset_of "$file" "$(address_of "$file" "$name")")"); done
	sample_at "$PWD/$file" "$(build_id_of "$file")" "${offsets[@]}"
}

# names [OPTION...]: the report's symbols on one line, with "?" for each address. Messages go to ./messages.
names() {
	"$REP" --stdio --no-inline --no-children -g none -F overhead,sym "$@" 2>messages |
		sed -n 's/ *$//; s/\] 0x[0-9a-f]*$/] ?/; s/^ *[0-9.]*% *\[.\] //p' | paste -sd ' '
}

# assert_names EXPECTED [OPTION...]
assert_names() {
	local expected=$1
	shift
	assert_equal "$(names "$@")" "$expected"
}

# split_debug FILE DEBUG_FILE: strips FILE.
split_debug() {
	mkdir -p "$(dirname "$2")"
	objcopy --only-keep-debug "$1" "$2"
	strip "$1"
}

# by_id FOLDER FILE: where the build id of FILE leads under FOLDER.
by_id() {
	local id
	id=$(build_id_of "$2")
	echo "$1/.build-id/${id:0:2}/${id:2}"
}

# sample_the_store FILE: records a sample at the instruction that inline_chain.c inlines twice over.
sample_the_store() {
	local address
	address=$(objdump -d --no-show-raw-insn "$1" | awk '/0x1234567/ { sub(/:/, "", $1); print $1; exit }')
	sample_at "$PWD/$1" "$(build_id_of "$1")" "$(file_offset_of "$1" "$address")"
}

line_of() {
	grep -n "$1" "$WORKLOADS/inline_chain.c" | cut -d: -f1
}
