# shellcheck shell=bash
# The benchmark's jobs. table.bash and recorder.bash define their kinds, and make-inputs records their inputs.
# `perf` is whichever perf is faster at the job. Commands write to `out`.

report=('rep --stdio -i @.data' 'perf report --stdio -i @.data')
script=('rep script -i @.data' 'perf script -i @.data')
dwarf='dwarf-c dwarf-cpp dwarf-zstd'
hot=_PyEval_EvalFrameDefault
compile='g++ -c templates.cpp -o /dev/null'
million_calls='dd if=/dev/zero of=/dev/null bs=1 count=500000 status=none'

group floors
note="the kernel's names" alone - 'cat /proc/kallsyms'
note='starting' alone - 'echo'
note='starting' alone - 'rep --version'
note='starting' alone - 'rec --version'
note='decompressing' alone dwarf-zstd 'rep --stats -i @.data'
note='decompressing' alone clang 'zstd -qdc @.tar.zst'

group report
race 10/2 'flat spawn dwarf-c dwarf-cpp' "${report[@]}"
race 20/2 'fp dwarf-zstd' "${report[@]}"
race 8 syscalls "${report[@]}"
race 3 'small hotspot build processes clang' "${report[@]}"
race 10/2 fp 'rep --stdio --no-children -g none -i @.data' 'perf report --stdio --no-children -g none -i @.data'
race 2 dwarf-c 'rep --stdio --no-inline -i @.data' 'samply import --save-only -o out @.data'
race 3 small 'rep --stdio -g none -s srcline -i @.data' 'perf report --stdio -g none -s srcline -i @.data'
race 3 'small clang' 'rep --stdio --no-children -g folded -i @.data' 'perf report --stdio --no-children -g folded -i @.data'
race 3 'small flat' 'rep --stats -i @.data' 'perf report --stats -i @.data'
race 3 'small build' 'rep --header-only -i @.data' 'perf report --header-only -i @.data'
race 3 'small clang' 'rep -D -i @.data' 'perf report -D -i @.data'

# What is left when neither side waits for the kernel to print its names.
group copied
copied='--kallsyms kallsyms -i @.data'
race 3 small "rep --stdio $copied" "perf report --stdio $copied"
race 10/2 spawn "rep --stdio $copied" "perf report --stdio $copied"
race 10/2 fp "rep --stdio --no-children -g none $copied" "perf report --stdio --no-children -g none $copied"
race 3 small "rep script $copied" "perf script $copied"

group script
race 8/2 'flat fp' "${script[@]}"
race 8 "$dwarf syscalls" "${script[@]}"
race 3 'small hotspot build processes clang' "${script[@]}"
race 3 small 'rep script -F +srcline -i @.data' 'perf script -F +srcline -i @.data'

group views
race 10 "fp $dwarf" 'rep flame -i @.data -o out' "${script[1]}"
race 3 'small hotspot build' 'rep flame -i @.data -o out' "${script[1]}"
for format in folded pprof firefox; do
	race 10 "fp $dwarf" "rep export --format $format -i @.data -o out" "${script[1]}"
	race 3 small "rep export --format $format -i @.data -o out" "${script[1]}"
done
race 5 'small flat' "rep annotate --stdio -i @.data $hot" "perf annotate --stdio -i @.data $hot"
race 5 'small flat clang' 'rep diff @.data @.data' 'perf diff @.data @.data'
also_fine=2 alone 'small build' 'rep check -i @.data'

group terminal
race_screen 20 fp 'rep -i @.data' 'perf report -i @.data'
race_screen 3 'small processes' 'rep -i @.data' 'perf report -i @.data'
note='CPU time of 2 s' clock=cpu race 3 - 'rep top -d 1 --refreshes 2' 'sleep 3 | timeout --preserve-status -s INT 2.5 perf top --stdio -d 1'

group forms
for size in small clang; do
	race 3 "$size-directory $size-zstd $size-embedded" "${report[@]}"
	race 3 "$size-directory $size-zstd $size-embedded" "${script[@]}"
	race 3 "$size-pipe" 'cat @.data | rep --stdio -i -' 'cat @.data | perf report --stdio -i -'
	race 3 "$size-pipe" 'cat @.data | rep script -i -' 'cat @.data | perf script -i -'
	note='from an archive' race 3 "$size" 'rep --stdio -i @.tar.zst' "${report[1]}"
	note='from an archive' race 3 "$size" 'rep script -i @.tar.zst' "${script[1]}"
done
note='embedded names against binaries' race 1 'small flat clang' 'rep --stdio -i @.names' "${report[0]}"

group files
race 3 'small-cached clang-cached' 'rep archive -i @.data -o out' 'perf --buildid-dir @.debug archive @.data'
weigh "Size of \`rep archive\`" small-cached 1 small-cached.tar.zst 'perf archive' small-cached.data.tar.bz2 \
	'perf --buildid-dir small-cached.debug archive small-cached.data'
weigh 'Size with embedded names' flat 1.1 flat.names 'without them' flat.data
alone 'small hotspot' 'rep archive --names-only -i @.data -o out'
race 3 'small flat' 'rep repair -i @.data -o out' 'perf inject -i @.data -o out'
race 3 small 'rep buildid-list -i @.data' 'perf buildid-list -i @.data'
race 3 'small processes' 'rep buildid-list --with-hits -i @.data' 'perf buildid-list --with-hits -i @.data'
race 3 - 'rep buildid-cache --add python' 'perf buildid-cache --add python'

group scale
scale "\`rep --stdio\`, ten times the samples" steady 10 2 'rep --stdio -i steady-10x.data' 'rep --stdio -i steady.data'
scale "\`rep script\`, ten times the samples" steady 10 2 'rep script -i steady-10x.data' 'rep script -i steady.data'
scale "\`rep --stdio\`, 100 recordings merged" clang 60 3 "rep --stdio$(printf ' -i clang.data%.0s' {1..100})" 'rep --stdio -i clang.data'

group commands
race 8 - 'rec -a -o out -- true' 'perf record -a -o out -- true'
race 3 - 'rec -o out -- true' 'perf record -o out -- true'
race 3 - 'rec -g -o out -- true' 'perf record --call-graph dwarf -o out -- true'
race 3 - 'rec stat -o out -- true' 'perf stat -o out -- true'
race 3 - 'rec list' 'perf list'
race 2 hotspot "rec probe -x @.debug/jdk/lib/server/libjvm.so --definition 'JVM_IHashCode env handle'" \
	"perf probe -x @.debug/jdk/lib/server/libjvm.so --definition 'JVM_IHashCode env handle'"

group trace
race 2 - 'rec trace -e openat -o out -- true' 'perf trace -e openat -o out -- true'
race 10 - "rec trace -o out -- $million_calls" "perf trace -o out -- $million_calls"
traces_every_call 1000000 "$million_calls"
alone calls 'rep trace -i @.data -o out'

group recorder
bytes_per_sample 25 '--call-graph dwarf' Python './python interpreter.py 3'
bytes_per_sample 3 '--call-graph dwarf -z' Python './python interpreter.py 3'
whole_stacks Python './python interpreter.py 2'
whole_stacks gcc "$compile -O1"
slowdown 'gcc on one core' "$compile"
slowdown 'gcc on every core' "$(on_every_core "$compile")"
loses_nothing '-a -F 20000 --call-graph fp'
always_on '-a -g -F 99'
many_threads 5000

group huge long
fits 1024 huge 'rep --stdio -i @.data'

group churn long
steady_size '-a -g -F 99' "${CHURN_SECONDS:-600}"

group strace long
patience=300 race 2 - "rec trace -o out -- $million_calls" "strace -o out $million_calls"
